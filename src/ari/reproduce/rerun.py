"""Runs the bundle's own `reproduce.sh` in a clean sandbox, as a stranger would. No model takes part."""

import asyncio
import json
import re
import shlex
import shutil
from pathlib import Path, PurePosixPath
from typing import Any

from ari.bundle.curation import PUBLISHED
from ari.bundle.kit.comparing import choose
from ari.bundle.manifest import Manifest, check_bundle
from ari.bundle.recipe import RECIPE, data_place, measuring_seconds
from ari.context import RunContext
from ari.executors.protocol import Handover, Job, JobResult, Step
from ari.measure.files import read_regular, remove_tree
from ari.records import fingerprint
from ari.reproduce.rubric import LOG, SCRIPT
from ari.rundir.events import Input, RerunRequested
from ari.text import one_line

LEAST_BUDGET = 2.0
MAX_REPORT_BYTES = 64 * 2**20

Json = dict[str, Any]


def ask_again(run: RunContext) -> None:
    """Have the next re-run measure afresh, with a reader's budget, and keep to what the paper states.

    A run's own re-run does not wait for the paper: it takes the configurations in the bundle's order.
    """
    run.journal.record(RerunRequested(stated=_stated(run)))


async def rerun(run: RunContext) -> Json:
    manifest = await asyncio.to_thread(check_bundle, run.dir / PUBLISHED)
    if not {SCRIPT, RECIPE} <= set(manifest.paths):
        summary = "publish.yaml leaves reproduce.sh or scripts/ out of the bundle, so it cannot be run."
        return {"verdict": "not_run", "summary": summary, "bundle_sha256": manifest.bundle_sha256, "executed": False}
    request = run.state.rerun_request
    key, stated = (
        "rerun-" + fingerprint([manifest.bundle_sha256, request or {}])[:16],
        request.stated if request else None,
    )
    folder = run.dir.scratch(key)
    result: Json = await run.journal.once(key, lambda: _Rerun(run, key, manifest, stated).execute(), Json)
    run.executor.forget(key)
    await asyncio.to_thread(remove_tree, folder)
    run.dir.write(LOG, run.blobs.get(result["log"]))
    return {name: value for name, value in result.items() if name != "log"} | {"log_path": LOG}


def _stated(run: RunContext) -> tuple[str, ...] | None:
    """The configurations whose numbers the paper states; None, which means all, if there is no paper."""
    paper = run.dir / "full_paper.tex"
    if not paper.exists():
        return None
    anchors = " ".join(re.findall(r"% CLAIM:.*", paper.read_text("utf-8", errors="replace")))
    return tuple(f"C{n}" if n else "baseline" for n in sorted(set(map(int, re.findall(r"\bcfg(\d+)_", anchors)))))


def _lacking(run: RunContext, manifest: Manifest) -> list[Input]:
    """The shared and hidden inputs of which the bundle holds nothing."""
    bundled = {str(place) for path in map(PurePosixPath, manifest.paths) for place in (path, *path.parents)}
    optional = (file for file in run.state.inputs.values() if file.shared or file.access == "hidden")
    return [file for file in optional if data_place(file.path) not in bundled]


class _Rerun:
    def __init__(self, run: RunContext, key: str, manifest: Manifest, stated: tuple[str, ...] | None) -> None:
        self.run, self.key, self.manifest, self.stated = run, key, manifest, stated
        self.folder = run.dir.scratch(key)
        recipe = json.loads((run.dir / PUBLISHED / RECIPE).read_bytes())
        self.budget = max(LEAST_BUDGET, run.settings.rerun_share * measuring_seconds(run.state))
        if run.state.rerun_request:
            self.budget = max(self.budget, recipe["budget"])
        # Each command has its own limit. This one leaves room for a slow machine, and for one command that hangs.
        self.timeout = 10 * sum(trial["seconds"] for trial in choose(recipe, self.budget, stated)) + run.timeout + 60
        self.lacking = _lacking(run, manifest)

    async def execute(self) -> Json:
        if not self.run.executor.has(self.key):
            await asyncio.to_thread(self._prepare)
        job = Job(self.key, self._steps(), queued=True, exclusive=self.run.plan.exclusive)
        return self._conclude(await self.run.executor.run(job))

    def _supplied(self, step: str) -> list[Input]:
        return [file for file in self.lacking if step == "score" or file.access != "hidden"]

    def _prepare(self) -> None:
        remove_tree(self.folder)
        shutil.copytree(self.run.dir / PUBLISHED, self.folder / "bundle")
        for step in ("run", "score"):
            (self.folder / step).mkdir()
            (self.folder / f"supply-{step}").mkdir()
            for file in self._supplied(step):
                target = self.folder / f"supply-{step}" / file.path
                target.parent.mkdir(parents=True, exist_ok=True)
                if file.shared:
                    target.symlink_to(file.source)
                else:
                    shutil.copyfile(self.run.blobs.path(file.sha256), target)

    def _steps(self) -> list[Step]:
        if not any(file.access == "hidden" for file in self.lacking):
            return [self._step("score")]
        # The candidate must not see hidden files now either, so each half gets a sandbox of its own.
        return [
            self._step("run", "--step", "run"),
            self._step("score", "--step", "score", handover=Handover("^(?!outputs/)")),
        ]

    def _step(self, name: str, *options: str, handover: Handover | None = None) -> Step:
        bundle, supply = self.folder / "bundle", self.folder / f"supply-{name}"
        command = [
            *("sh", str(bundle / SCRIPT), *options, "--work", ".", "--report", "report.json"),
            *("--supply", str(supply), "--budget", str(self.budget)),
            *(() if self.stated is None else ("--only", *self.stated)),
        ]
        readable = [bundle, supply, *(Path(file.source) for file in self._supplied(name) if file.shared)]
        network = self.run.state.goal.network
        return Step(
            shlex.join(command),
            self.folder / name,
            self.timeout,
            readable,
            network=network,
            handover=handover,
            needs_previous=handover is not None,
        )

    def _conclude(self, result: JobResult) -> Json:
        last = next((step for step in result.steps if not step.ok), result.steps[-1])
        try:
            report = dict(json.loads(read_regular(self.folder / "score", "report.json", MAX_REPORT_BYTES) or b""))
        except ValueError:
            summary = f"reproduce.sh {last.problem or 'left no report'}. {one_line(last.stderr[-300:], 300)}".strip()
            report = {"verdict": "not_run" if last.exit_code == 3 else "not_reproduced", "summary": summary}
        numbers = report.pop("numbers", [])
        needs = [file.path for file in self.lacking]
        if needs and report["verdict"] != "needs_withheld_files":
            report["summary"] += (
                f" The bundle needs files that are withheld, and this run supplied: {', '.join(needs)}."
            )
        stated = [n for n in numbers if self.stated is None or n["decides"] or n["configuration"] in self.stated]
        return report | {
            "bundle_sha256": self.manifest.bundle_sha256,
            "withheld_files": needs,
            "numbers": [number for number in numbers if number["status"] != "not_rerun"],
            "not_rerun": [number["label"] for number in stated if number["status"] == "not_rerun"],
            **execution_record(result),
            "log": self.run.blobs.put_text("\n".join(step.output for step in result.steps) + "\n"),
        }


def execution_record(result: JobResult) -> Json:
    """How a `reproduce.sh` ran, in the shape of `ors_phase1.json`."""
    return {
        "executed": True,
        "exit_code": next((step.exit_code for step in result.steps if not step.ok), 0),
        "timed_out": any(step.ending == "timeout" for step in result.steps),
        "elapsed_sec": round(sum(step.seconds for step in result.steps), 3),
        "sandbox_kind": result.host.sandbox,
        "executor": result.host.executor,
    }
