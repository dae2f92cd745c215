"""Repeats one measurement as the harness took it: `Run:` in one folder, and `Evaluate:` on its outputs in another."""

from __future__ import annotations

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from ari.measure.metrics import MAX_REPORT_BYTES, RESULTS_FILE, Report, read_metrics, under_names
from ari.protocol.rows import Said, columns_of, final_cells, own_names, score, tabulate

Json = dict[str, Any]

_LONG_AGO = 10**9  # As a file's time of change, it shows any later write, however coarse the clock.


class TrialFailed(Exception):
    pass


class Bench:
    def __init__(self, bundle: Path, recipe: Json, work: Path, supply: Path | None) -> None:
        self.bundle, self.recipe, self.work, self.supply = bundle, recipe, work, supply
        self.artifacts: set[str] = set()  # Names of the files that the steps produced.
        self._path = os.environ.get("PATH", os.defpath)
        if not shutil.which("python"):  # Many systems have only `python3`.
            (work / "bin").mkdir(exist_ok=True)
            with contextlib.suppress(FileExistsError):
                (work / "bin" / "python").symlink_to(sys.executable)
            self._path += os.pathsep + str(work / "bin")

    def missing(self, trial: Json, *steps: str) -> list[str]:
        files = {path: place for step in steps for path, place in self._files(trial, step).items()}
        return [path for path, place in files.items() if not self._source(path, place).exists()]

    def run(self, trial: Json) -> None:
        """Run the candidate, and set aside what it made. A later process may score that."""
        if len(trial["commands"]) == 1:
            return
        folder, outputs = self._fill(trial, "run"), self._outputs(trial)
        before, started = _stamps(folder), time.monotonic()
        try:
            self._execute(trial["commands"][0], folder, trial, secret=False)
            outcome: Json = {"seconds": time.monotonic() - started}
        except TrialFailed as failure:
            outcome = {"error": str(failure)}
        outputs.mkdir(parents=True, exist_ok=True)
        for path, stamp in _stamps(folder).items():
            if before.get(path) != stamp and not re.search(self.recipe["withheld_from_scoring"], path):
                (outputs / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / path).rename(outputs / path)
        outputs.with_suffix(".json").write_text(json.dumps(outcome), encoding="utf-8")
        shutil.rmtree(folder, ignore_errors=True)

    def score(self, trial: Json) -> dict[str, float]:
        outputs, outcome = self._outputs(trial), {}
        if len(trial["commands"]) > 1:
            outcome = json.loads(outputs.with_suffix(".json").read_text(encoding="utf-8"))
        if "error" in outcome:
            raise TrialFailed(outcome["error"])
        folder = self._fill(trial, "score")
        try:
            for path in _stamps(outputs):
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                (outputs / path).replace(folder / path)
                self.artifacts.add(path)
            stdout = self._execute(trial["commands"][-1], folder, trial, secret=self.recipe["hides"])
            self.artifacts.update([RESULTS_FILE] if (folder / RESULTS_FILE).exists() else [])
            report = read_metrics((folder / RESULTS_FILE).read_bytes() if trial["from_file"] else None, stdout)
            from_rows = self._from_rows(report, trial["rows"]) if trial["rows"] else {}
        except (OSError, ValueError) as error:
            raise TrialFailed(f"The scoring step's report cannot be read ({type(error).__name__}).") from error
        finally:
            shutil.rmtree(folder, ignore_errors=True)
        timed = {self.recipe["run_timer"]: outcome["seconds"]} if self.recipe["run_timer"] and outcome else {}
        return {**from_rows, **under_names(report.values, list(trial["values"])), **timed}

    def _from_rows(self, report: Report, recorded: Json) -> dict[str, float]:
        how = self.recipe["rows"]
        said = Said(list(recorded["factors"]), recorded["step"], recorded["scored"], how["binding"])
        cells = final_cells(own_names(tabulate(columns_of(report.rows), said)))
        values = {}
        for name, (metric, key) in how["cells"].items():
            with contextlib.suppress(KeyError):  # A value that does not come back is reported as failed.
                values[name] = cells[metric][tuple(map(tuple, key))]
        for name in recorded["scored"]:
            over = [tuple(map(tuple, key)) for key in how["ranked_over"].get(name, ())] or None
            with contextlib.suppress(KeyError):
                values[name] = score(cells[name], over, geometric=name in how["geometric"])
        return values

    def _outputs(self, trial: Json) -> Path:
        return self.work / "outputs" / str(trial["id"])

    def _files(self, trial: Json, step: str) -> dict[str, str]:
        """Each file's path in the step's folder, and its place in the bundle."""
        files = {**self.recipe["files"][step], **trial["files"][step]}
        return {path: place for path, place in files.items() if place}

    def _source(self, path: str, place: str) -> Path:
        # A shared folder may be in the bundle only in part, so there the supplied one goes first.
        wanted = path in self.recipe["shared"] or not (self.bundle / place).exists()
        if self.supply and wanted and (self.supply / path).exists():
            return self.supply / path
        return self.bundle / place

    def _fill(self, trial: Json, step: str) -> Path:
        folder = Path(tempfile.mkdtemp(prefix=f"{step}-", dir=self.work))
        for path, place in self._files(trial, step).items():
            source, target = self._source(path, place), folder / path
            target.parent.mkdir(parents=True, exist_ok=True)
            if path in self.recipe["shared"]:
                target.symlink_to(source)
                continue
            shutil.copyfile(source, target)
            os.utime(target, (_LONG_AGO, _LONG_AGO))
            with target.open("rb") as file:
                if file.read(2) in (b"#!", b"\x7fE") or path in self.recipe["executable"]:
                    target.chmod(0o755)
        return folder

    def _execute(self, command: str, folder: Path, trial: Json, *, secret: bool) -> str:
        env = {**os.environ, "PATH": self._path, "ARI_SEED": str(trial["seed"]), "ARI_SPLIT": trial["split"]}
        shell = [shutil.which("bash") or "sh", "-c", command]
        with tempfile.TemporaryFile(dir=self.work) as out, tempfile.TemporaryFile(dir=self.work) as err:
            process = subprocess.Popen(
                shell, cwd=folder, env=env, stdin=subprocess.DEVNULL, stdout=out, stderr=err, start_new_session=True
            )
            problem = _wait(process, self.recipe["timeout"])
            if problem:  # What a step with hidden files prints may give them away.
                raise TrialFailed(f"`{command}` {problem}." + ("" if secret else f"\n{_tail(err, 1500)}".rstrip()))
            return _tail(out, MAX_REPORT_BYTES)


def _wait(process: subprocess.Popen[bytes], timeout: float) -> str | None:
    """How it failed, if it did. Nothing of its process group is left."""

    def expire(*_: object) -> None:
        raise TimeoutError

    signal.signal(signal.SIGALRM, expire)  # `wait(timeout)` polls, which would blur a timing.
    signal.setitimer(signal.ITIMER_REAL, timeout)
    try:
        return f"exited with status {process.returncode}" if process.wait() else None
    except TimeoutError:
        return "timed out"
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        with contextlib.suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _tail(stream: Any, limit: int) -> str:
    stream.seek(max(stream.seek(0, os.SEEK_END) - limit, 0))
    return str(stream.read().decode(errors="replace"))


def _stamps(folder: Path) -> dict[str, tuple[int, int, int]]:
    """Tells which regular files a step made or changed."""
    files = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    stats = {
        file.relative_to(folder).as_posix(): file.stat() for file in files if file.is_file() and not file.is_symlink()
    }
    return {path: (stat.st_ino, stat.st_size, stat.st_mtime_ns) for path, stat in stats.items()}
