"""One candidate under one set of conditions: its steps in each cell, and what they left."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ari.context import RunContext
from ari.executors.protocol import Handover, Step, StepResult
from ari.measure.building import Build, build, written_since
from ari.measure.files import read_regular, remove_tree
from ari.measure.sources import kept_files
from ari.measure.staging import Contents, candidate_contents, fill, stage
from ari.measure.steps import SEARCH_SEED, link, neighbours, step_in, with_room_above
from ari.protocol.cells import cells_in, filled
from ari.protocol.code_files import is_code
from ari.protocol.measurement import Changes, Host, Purpose, Split
from ari.protocol.plan import Plan
from ari.protocol.report.reader import MAX_REPORT_BYTES, report_pattern
from ari.records import fingerprint
from ari.tree import Node

MOST_WRITTEN = 40
_STRICT_PIPES = "(set -o pipefail) 2>/dev/null && set -o pipefail; "
# A call, an assignment, words in a row or a shell's signs: what is more than numbers and labels could be a program.
_MORE_THAN_DATA = re.compile(rb"[A-Za-z_][ \t]*[(=]|[A-Za-z_]{2} +[A-Za-z_]|[$`\\<>&\0]|\A#!")


@dataclass(frozen=True)
class Request:
    node: str
    changes: Changes
    kept: Mapping[str, str] = field(default_factory=dict)
    seed: int = SEARCH_SEED
    split: Split = "search"
    purpose: Purpose = "search"
    repeat: int = 0  # Tells apart measurements under the very same conditions.
    # For the set-up's tests:
    scoring_seed: int | None = None
    scoring_changes: Mapping[str, str] = field(default_factory=dict)
    spare: tuple[str, ...] = ()
    replaceable: tuple[str, ...] | None = None
    observing: bool = False

    @classmethod
    def again(cls, node: Node, seed: int, split: Split, purpose: Purpose) -> Request:
        """The very files that a finished node was measured on, under other conditions."""
        return cls(node.id, node.changes, node.measurement.kept if node.measurement else {}, seed, split, purpose)


@dataclass(frozen=True)
class Ran:
    """What one cell's commands did. It can be read in another way without running them again."""

    steps: Sequence[tuple[str, StepResult]]  # With their commands. A build is among them only if it failed.
    host: Host
    build_failed: bool = False
    printed: str = ""
    reports: Mapping[str, str] = field(default_factory=dict)  # The files that it reported in, a character a byte.
    written: Sequence[str] = ()  # Some of the files that the steps made.
    rewritten: Sequence[str] = ()
    handed_data_only: bool = True
    fault: str | None = None  # Why its files make it invalid, whatever it reported.
    produced: Mapping[str, str] = field(default_factory=dict)
    artifacts: Mapping[str, str] = field(default_factory=dict)
    scorers_artifacts: Mapping[str, str] = field(default_factory=dict)


class Trial:
    def __init__(self, run: RunContext, plan: Plan, request: Request, keep: Collection[str]) -> None:
        assert plan.evaluate is not None, "nothing is measured before there is an evaluator"
        self.run, self.plan, self.request, self.keep = run, plan, request, keep
        scoring = plan.scoring(request.split)
        self.commands: tuple[str, ...] = (plan.run, scoring) if plan.run else (scoring,)
        self.staging = stage(
            run.state,
            plan,
            request.changes,
            request.kept,
            request.split,
            request.replaceable,
            observing=request.observing,
        )
        conditions = (self.commands, request.seed, request.split, plan.packages, plan.evaluator_author)
        program = plan.serves == "own_program" and [plan.build, plan.metrics, plan.results]
        more = filter(None, (plan.vary, request.repeat, program))
        self.id = "m_" + fingerprint([request.changes, request.kept, plan.evaluator_files, conditions, *more])[:12]
        self.levels = cells_in(plan.vary)

    def blanks(self, index: int) -> dict[str, str]:
        return {**self.levels[index], "seed": str(self.request.seed), "split": self.request.split}


class TrialCell:
    def __init__(self, trial: Trial, index: int, folder: Path) -> None:
        self.trial, self.run, self.folder = trial, trial.run, folder
        self.blanks, self.staging = trial.blanks(index), trial.staging
        score = replace(self.staging.score, copies={**self.staging.score.copies, **trial.request.scoring_changes})
        parts = {"run": self.staging.run, "score": score}
        self.contents = {name: replace(own, spare=trial.request.spare) for name, own in parts.items() if own}
        self.folders = {name: with_room_above(folder / name, self.run.state.goal) for name in self.contents}
        self.builds: dict[str, Build] = {}
        self.failed_build: Build | None = None

    async def build(self) -> None:
        """With `Run:`, the scoring step gets what the user's originals build, and nothing of the candidate's build."""
        if self.trial.plan.build is None:
            return
        command, node, hidden = (
            filled(self.trial.plan.build, self.blanks),
            self.trial.request.node,
            set(self.staging.hidden),
        )
        own = next(iter(self.contents.values()))
        copies, links = ({path: part[path] for path in part if path not in hidden} for part in (own.copies, own.links))
        built = await build(self.run, command, Contents(copies, links, spare=own.spare), node)
        if not built.result.ok:
            self.failed_build = built
            return
        self.builds[next(iter(self.contents))] = built
        if self.staging.run:
            provided = replace(candidate_contents(self.run.state, {}, {}), spare=own.spare)
            originals = await build(self.run, command, provided, node)
            self.builds |= {"score": originals} if originals.result.ok else {}

    @property
    def steps(self) -> list[Step]:
        if self.failed_build:
            return []
        request = self.trial.request
        seed = request.seed if request.scoring_seed is None else request.scoring_seed
        scoring = replace(self._step("score", self.trial.commands[-1], seed), stdout_file=self.folder / "printed")
        if self.staging.run is None:
            return [scoring]
        built = "".join(f"|^{re.escape(path)}$" for path in self._built_for_scoring)
        handover = Handover(self.staging.withheld_from_scoring + built)
        return [
            self._step("run", self.trial.commands[0], request.seed),
            replace(scoring, handover=handover, needs_previous=True),
        ]

    @property
    def _built_for_scoring(self) -> Sequence[str]:
        return self.builds["score"].products if "score" in self.builds else ()

    def _step(self, name: str, command: str, seed: int) -> Step:
        folder = self.folders[name]
        readable = [*self.contents[name].readable(folder), *neighbours(folder, self.run.state.goal)]
        readable += [self.builds[name].folder] if name in self.builds else []
        command = filled(command, self.blanks | {"seed": str(seed)})
        command = _STRICT_PIPES * self.trial.plan.strict_pipes + command
        return step_in(self.run, folder, command, readable, seed, self.trial.request.split)

    def prepare(self) -> None:
        remove_tree(self.folder)
        for name, contents in self.contents.items():
            fill(self.folders[name], contents, self.run.state, self.run.blobs)
            if name in self.builds:
                self.builds[name].copy_into(self.folders[name], contents, self.staging.never_built)
            link(neighbours(self.folders[name], self.run.state.goal))
        (self.folder / "staged").touch()

    def collect(self, results: Sequence[StepResult], host: Host) -> Ran:
        if self.failed_build:
            return Ran([(self.failed_build.command, self.failed_build.result)], host, build_failed=True)
        written = {name: written_since(self.folder / "staged", folder) for name, folder in self.folders.items()}
        everything = dict.fromkeys(path for paths in written.values() for path in paths)
        built = [path for made in self.builds.values() for path in made.products]
        score, printed = self.folders["score"], self.folder / "printed"
        reports = re.compile(report_pattern(self.trial.plan.results))
        handed = set(written.get("run", ())).intersection(written["score"])
        artifacts = {name: self._artifacts(name) for name in self.folders}
        ran = artifacts.get("run", {})
        return Ran(
            steps=[
                (step.command.removeprefix(_STRICT_PIPES), result)
                for step, result in zip(self.steps, results, strict=True)
            ],
            host=host,
            printed=printed.read_text("utf-8", "replace") if printed.exists() else "",
            reports={
                path: _start_of(score, path).decode("latin-1") for path in written["score"] if reports.search(path)
            },
            written=list(written.get("run", ()) if self.staging.hidden else everything)[:MOST_WRITTEN],
            rewritten=[path for path in dict.fromkeys([*everything, *built]) if path in self.run.state.inputs],
            handed_data_only=all(_is_data(path, _start_of(score, path)) for path in handed),
            fault=self._fault(written, handed),
            produced=self._produced() if self.trial.keep and results[0].ok else {},
            artifacts=ran,
            scorers_artifacts={path: blob for path, blob in artifacts["score"].items() if ran.get(path) != blob},
        )

    def _fault(self, written: Mapping[str, list[str]], handed: set[str]) -> str | None:
        score, request = self.contents["score"], self.trial.request
        touched = set(written["score"])
        if changed := [path for path in score.locked if path in touched or not (self.folders["score"] / path).exists()]:
            return f"The protected {changed[0]} was changed while it was scored."
        in_vain = [path for path in written.get("run", ()) if path in score.copies]
        if in_vain and not (handed or request.observing):
            return (
                f"`Run:` wrote only over the provided {in_vain[0]}, whose original the scoring step gets. "
                "If that is an old output, its owner must delete it or take it off the goal's list."
            )
        return None

    def _produced(self) -> dict[str, str]:
        name = next(iter(self.contents))
        if name == "score" and self.staging.hidden:
            return {}
        sources = self.contents[name].copies.keys() - self.trial.request.kept.keys()
        return kept_files(self.run.blobs, self.folders[name], self.trial.keep, sources, self.run.settings.max_disk_gb)

    def _artifacts(self, name: str) -> dict[str, str]:
        patterns, room, contents = self.run.state.goal.artifacts, self.run.settings.max_disk_gb, self.contents[name]
        found = kept_files(self.run.blobs, self.folders[name], patterns, contents.locked, room)
        return {path: blob for path, blob in found.items() if contents.copies.get(path) != blob}


def _start_of(folder: Path, path: str) -> bytes:
    return read_regular(folder, path, MAX_REPORT_BYTES + 1, start=0) or b""


def _is_data(path: str, content: bytes) -> bool:
    if content.startswith(b"\x93NUMPY"):
        return b"|O" not in content[:4096]  # An array of objects is a pickle.
    return not is_code(path) and len(content) <= MAX_REPORT_BYTES and not _MORE_THAN_DATA.search(content)
