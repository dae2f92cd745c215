"""What the journal says about earlier passes through the workflow, and what it means for the files on disk."""

from collections.abc import Iterable

from ari.context import RunContext
from ari.rundir import edits
from ari.rundir.events import StageFinished, StageStarted
from ari.workflow.definition import Workflow
from ari.workflow.digests import MAX_HASHED, digest_of, digests_in
from ari.workflow.entries import Stage

MET = ("done", "skipped")


class History:
    """Several stages rewrite the paper in turn, and then its user does. The paper is what `drafts:` stages write."""

    def __init__(self, run: RunContext, workflow: Workflow) -> None:
        self._run, self._stages, self._graph = run, workflow.stages, workflow.graph
        self._drafters = [name for name in self._graph.order if self._stages[name].drafts]
        self.paper = {file for name in self._drafters for file in self._stages[name].files}
        self.succeeded = {
            event.stage: event
            for event in run.journal.events
            if isinstance(event, StageFinished) and event.status in MET
        }
        self._before = dict(self.succeeded)

    def record(self, finished: StageFinished) -> None:
        if self._run.state.stages.get(finished.stage) != finished:
            fields = {name: value for name, value in finished if name != "at"}
            self._run.journal.record(StageFinished(**fields))
        if finished.status in MET:
            self.succeeded[finished.stage] = self._run.state.finished_stages[finished.stage]

    def is_current(self, stage: Stage, inputs: str) -> bool:
        """Whether it succeeded on these inputs, and what it left is still there."""
        last, latest = self.succeeded.get(stage.name), self._run.state.stages.get(stage.name)
        if last is None or last.inputs != inputs or not isinstance(latest, StageFinished) or latest.status == "failed":
            return False
        if not all((self._run.dir / name).exists() for name in last.outputs):
            return False
        later = [self.succeeded[name] for name in self._graph.descendants(stage.name) if name in self.succeeded]
        # An earlier stage may have put its own version of the paper back.
        return self._run.state.paper_edited or all(
            digest_of(self._run.dir / name) in {finished.outputs.get(name) for finished in (last, *later)}
            for name in self.paper & set(last.outputs)
        )

    def store(self, outputs: Iterable[str]) -> None:
        """Any file that a stage left may have to be put back."""
        for file in (self._run.dir / name for name in outputs):
            if file.is_file() and file.stat().st_size <= MAX_HASHED:
                self._run.blobs.put_file(file)

    def store_all_outputs(self) -> None:
        self.store({name for finished in self.succeeded.values() for name in finished.outputs})

    def go_back(self, stage: str) -> bool:
        """Return a stage and its files to its last success before this pass. False if there is none, or one is lost."""
        if (finished := self._before.get(stage)) is None:
            return False
        for name, digest in finished.outputs.items():
            self._put_back(name, digest)
        self.record(finished)
        return all((self._run.dir / name).exists() for name in finished.outputs)

    def restore_missing(self, finished: StageFinished) -> None:
        for name, digest in finished.outputs.items():
            if not (self._run.dir / name).exists():
                self._put_back(name, digest)

    def shapes_paper(self, stage: Stage) -> bool:
        """Whether it is one of the drafting stages or feeds one."""
        return stage.drafts or any(stage.name in self._graph.ancestors(name) for name in self._drafters)

    def restore_draft(self, stage: Stage) -> None:
        """A review or revision that runs again starts from the draft, as it did the first time."""
        earlier = [name for name in self._drafters if name in self._graph.ancestors(stage.name) & set(self.succeeded)]
        if earlier and self.shapes_paper(stage) and not self._run.state.paper_edited:
            for name, digest in self.succeeded[earlier[-1]].outputs.items():
                self._put_back(name, digest)

    def notice_edits(self) -> None:
        def is_settled(name: str) -> bool:
            """Not if a stage that writes it was cut short."""
            events = [event for stage, event in latest.items() if name in self._stages[stage].files]
            return bool(events) and not any(isinstance(event, StageStarted) for event in events)

        latest = {stage: event for stage, event in self._run.state.stages.items() if stage in self._stages}
        edits.notice_edits(self._run.journal, filter(is_settled, self._paper_files()))

    def yields_to_edit(self, stage: Stage) -> bool:
        """An edited paper is not drafted again while it is about the same search."""
        last = self.succeeded.get(stage.name)
        same_search = last is not None and last.inputs.startswith(f"{self._run.state.revision}:")
        return (
            stage.drafts
            and self._run.state.paper_edited
            and same_search
            and any((self._run.dir / f).exists() for f in stage.files[:1])
        )

    def make_way_for(self, drafter: Stage) -> None:
        edits.set_edits_aside(self._run.journal, self._paper_files())
        if drafter.name == self._drafters[0]:
            edits.clear_stage_versions(self._run.journal, self._paper_files())

    def _paper_files(self) -> list[str]:
        return list(digests_in(self._run.dir.path, self.paper))

    def _put_back(self, name: str, digest: str) -> None:
        file = self._run.dir / name
        if self._run.blobs.path(digest).exists() and not (file.exists() and digest_of(file) == digest):
            self._run.dir.write(name, self._run.blobs.get(digest))
