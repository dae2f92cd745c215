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
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ari.protocol.cells import cells_in, filled
from ari.protocol.report.reader import (
    MAX_REPORT_BYTES,
    Output,
    Pin,
    Reading,
    Report,
    each_report,
    joined,
    report_pattern,
)
from ari.protocol.rows import Said, columns_of, final_cells, own_names, score, tabulate, value_at

Json = dict[str, Any]

_LEVELS = 3  # Room for what the code expects beside its folder, such as ../data.
_LONG_AGO = 10**9  # As a file's time of change, it shows any later write, however coarse the clock.


class TrialFailed(Exception):
    pass


class Bench:
    def __init__(self, bundle: Path, recipe: Json, work: Path, supply: Path | None) -> None:
        self.bundle, self.recipe, self.work, self.supply = bundle, recipe, work, supply
        self.artifacts: set[str] = set()  # Names of the files that the steps produced.
        self._builds: dict[str, Path | None] = {}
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
        for index, blanks in enumerate(self._blanks(trial) if len(trial["commands"]) > 1 else ()):
            outputs = self._outputs(trial, index)
            outputs.mkdir(parents=True, exist_ok=True)
            try:
                with self._filled(trial, "run", blanks) as folder:
                    before, started = _stamps(folder), time.monotonic()
                    self._execute(trial["commands"][0], folder, blanks, secret=False)
                    outcome: Json = {"seconds": time.monotonic() - started}
                    for path in _written(folder, before):
                        if not re.search(self.recipe["withheld_from_scoring"], path):
                            (outputs / path).parent.mkdir(parents=True, exist_ok=True)
                            (folder / path).rename(outputs / path)
            except TrialFailed as failure:
                outcome = {"error": str(failure)}
            outputs.with_suffix(".json").write_text(json.dumps(outcome), encoding="utf-8")

    def score(self, trial: Json) -> dict[str, float]:
        how = Reading(**self.recipe["reading"])
        how = how._replace(pins={name: Pin(*pin) for name, pin in how.pins.items()})
        blanks = self._blanks(trial)
        try:
            scored = [self._score_cell(trial, index, own) for index, own in enumerate(blanks)]
            parts = list(each_report(zip(blanks, (output for output, _ in scored)), how))
            for part, (_, timed) in zip(parts, scored):
                part.values.update(timed)
            report = joined(list(zip(cells_in(self.recipe["vary"]), parts))) if self.recipe["vary"] else parts[0]
            return {**(self._from_rows(report, trial["rows"]) if trial["rows"] else {}), **report.values}
        except (OSError, ValueError) as error:
            raise TrialFailed(f"The scoring step's report cannot be read ({type(error).__name__}).") from error

    def _score_cell(self, trial: Json, index: int, blanks: dict[str, str]) -> tuple[Output, dict[str, float]]:
        outputs, outcome, results = self._outputs(trial, index), {}, self.recipe["reading"]["results"]
        if len(trial["commands"]) > 1:
            outcome = json.loads(outputs.with_suffix(".json").read_text(encoding="utf-8"))
        if "error" in outcome:
            raise TrialFailed(outcome["error"])
        with self._filled(trial, "score", blanks) as folder:
            for path in set(_stamps(outputs)).difference(set(_stamps(folder)) - set(self._files(trial, "score"))):
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                (outputs / path).replace(folder / path)
                self.artifacts.add(path)
            before = _stamps(folder)
            stdout, stderr = self._execute(trial["commands"][-1], folder, blanks, secret=self.recipe["hides"])
            reports = [path for path in _written(folder, before) if re.search(report_pattern(results), path)]
            self.artifacts.update(reports)
            files = {path: (folder / path).read_bytes() for path in reports if results or trial["from_file"]}
        timed = {self.recipe["run_timer"]: outcome["seconds"]} if self.recipe["run_timer"] and outcome else {}
        return Output(files, stdout, stderr), timed

    def _blanks(self, trial: Json) -> list[dict[str, str]]:
        return [{**cell, "seed": str(trial["seed"]), "split": trial["split"]} for cell in cells_in(self.recipe["vary"])]

    def _built(self, trial: Json, step: str, blanks: dict[str, str]) -> Path | None:
        """The step's files after `Build:`, which runs once for given sources."""
        key = json.dumps([self._files(trial, step), filled(self.recipe["build"], blanks)], sort_keys=True)
        if key not in self._builds:
            folder = self._new_folder()
            self._fill(trial, step, folder)
            try:
                self._execute(self.recipe["build"], folder, blanks, secret=False)
                self._builds[key] = folder
            except TrialFailed:
                if step == "run" or len(trial["commands"]) == 1:
                    raise
                self._builds[key] = None  # These are the originals, which the scoring step may not need built.
        return self._builds[key]

    def _from_rows(self, report: Report, recorded: Json) -> dict[str, float]:
        how = self.recipe["rows"]
        said = Said(list(recorded["factors"]), recorded["step"], recorded["scored"], how["binding"])
        cells = final_cells(own_names(tabulate(columns_of(report.rows), said)))
        values = {}
        for name, (metric, key) in how["cells"].items():
            with contextlib.suppress(KeyError):  # A value that does not come back is reported as failed.
                values[name] = value_at(cells[metric], tuple(map(tuple, key)), geometric=metric in how["geometric"])
        for name in recorded["scored"]:
            over = [tuple(map(tuple, key)) for key in how["ranked_over"].get(name, ())] or None
            with contextlib.suppress(KeyError):
                values[name] = score(cells[name], over, geometric=name in how["geometric"])
        return values

    def _outputs(self, trial: Json, cell: int) -> Path:
        return self.work / "outputs" / f"{trial['id']}-{cell}"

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

    def _new_folder(self) -> Path:
        top = Path(tempfile.mkdtemp(prefix="step-", dir=self.work))
        folder = top.joinpath(*["project_"] * _LEVELS)
        folder.mkdir(parents=True)
        for place, path in self.recipe["places"].items():
            link = Path(os.path.normpath(top / place if place.startswith("~") else folder / place))
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(folder / path)
        return folder

    @contextlib.contextmanager
    def _filled(self, trial: Json, step: str, blanks: dict[str, str]) -> Iterator[Path]:
        built, folder = self.recipe["build"] and self._built(trial, step, blanks), self._new_folder()
        try:
            if built:
                shutil.copytree(built, folder, symlinks=True, dirs_exist_ok=True)
            else:
                self._fill(trial, step, folder)
            yield folder
        finally:
            shutil.rmtree(folder.parents[_LEVELS - 1], ignore_errors=True)

    def _fill(self, trial: Json, step: str, folder: Path) -> None:
        for path in self.recipe["folders"]:
            (folder / path).mkdir(parents=True, exist_ok=True)
        for path in self.recipe["tools"]:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).symlink_to(sys.prefix)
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

    def _execute(self, command: str, folder: Path, blanks: dict[str, str], *, secret: bool) -> tuple[str, str]:
        env = {**os.environ, "PATH": self._path, "ARI_SEED": blanks["seed"], "ARI_SPLIT": blanks["split"]}
        if self.recipe["own_imports"]:
            env["PYTHONPATH"] = os.pathsep.join(str(folder / path) for path in self.recipe["own_imports"])
        if any(place[0] == "~" and not Path(place).expanduser().exists() for place in self.recipe["places"]):
            env["HOME"] = str(folder.parents[_LEVELS - 1] / "~")
        command = filled(command, blanks)
        shell = [shutil.which("bash") or "sh", "-c", command]
        with tempfile.TemporaryFile(dir=self.work) as out, tempfile.TemporaryFile(dir=self.work) as err:
            process = subprocess.Popen(
                shell, cwd=folder, env=env, stdin=subprocess.DEVNULL, stdout=out, stderr=err, start_new_session=True
            )
            problem = _wait(process, self.recipe["timeout"])
            if problem:  # What a step with hidden files prints may give them away.
                raise TrialFailed(f"`{command}` {problem}." + ("" if secret else f"\n{_tail(err, 1500)}".rstrip()))
            return _tail(out, MAX_REPORT_BYTES), _tail(err, MAX_REPORT_BYTES)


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


def _written(folder: Path, before: dict[str, tuple[int, int, int]]) -> list[str]:
    return [path for path, stamp in _stamps(folder).items() if before.get(path) != stamp]


def _stamps(folder: Path) -> dict[str, tuple[int, int, int]]:
    """Tells which regular files a step made or changed."""
    files = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    stats = {
        file.relative_to(folder).as_posix(): file.stat() for file in files if file.is_file() and not file.is_symlink()
    }
    return {path: (stat.st_ino, stat.st_size, stat.st_mtime_ns) for path, stat in stats.items()}
