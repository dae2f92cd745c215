"""What a journal adds up to. Running, resuming and reading a run all build it the same way: by applying events."""

import threading
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from ari.protocol.draft import Draft
from ari.protocol.experiments import Experiment, Omission, Result
from ari.protocol.goal import Goal
from ari.protocol.ideas import Idea, IdeaSet
from ari.protocol.measurement import Changes, Confirmation, Environment, Measurement
from ari.protocol.plan import Plan
from ari.records import fingerprint
from ari.rundir import events as e
from ari.text import cut_middle
from ari.tree import Node, Tree

REVISING = {"planned", "ideas_chosen", "node_created", "node_finished", "node_judged", "node_disqualified", "confirmed"}


class RunState:
    def __init__(self, started: e.RunStarted) -> None:
        self.started = started
        self.goal: Goal = started.goal
        self.inputs: dict[str, e.Input] = {file.path: file for file in started.inputs}
        self.settings: dict[str, Any] = started.settings
        self.ended: e.RunEnded | None = None
        self.environment: Environment | None = None
        self.plan: Plan | None = None
        self.ideas: IdeaSet | None = None
        self.measurements: dict[str, Measurement] = {}
        self.model_calls: list[e.ModelCalled] = []
        self.replies: dict[str, str] = {}  # Key to blob.
        self.tool_calls: dict[str, e.ToolCalled] = {}
        self.tools_abandoned = False
        self.cached: dict[str, Any] = {}
        self.notices: list[e.Notice] = []
        self._steered: tuple[str, ...] = ()
        self.memory_log: list[e.MemoryUsed] = []
        self.notes: dict[str, list[e.MemoryUsed]] = {}  # By node.
        self.decisions: list[e.LineageDecided] = []
        self.sub_runs: dict[int, str] = {}  # By decision.
        self.sub_experiments: dict[int, e.SubExperimentEnded] = {}
        self.tests: list[e.ComparisonBegun] = []
        self.open_test: e.ComparisonBegun | None = None
        self.compared: dict[str, e.ComparisonEnded] = {}  # Each finalist's latest test.
        self.asked: list[str] = []
        self.answers: dict[int, e.ExperimentsPlanned] = {}  # By the request's place in `asked`.
        self.evaluations: list[e.ExperimentsPlanned] = []  # The run's own plans.
        self.results: dict[str, Result] = {}  # By experiment, also of plans that no longer hold.
        self.progress: e.Progressed | None = None  # Of the repeats that are under way.
        self.stages: dict[str, e.StageStarted | e.StageFinished] = {}  # Each stage's latest event.
        self.finished_stages: dict[str, e.StageFinished] = {}  # Each stage's latest result.
        self.loops: dict[str, e.LoopMoved] = {}
        self.written: set[str] = set()  # Digests of the editable files as ARI wrote them.
        self.left_by_stages: set[tuple[str, str]] = set()  # Each file and digest that a stage ended with.
        self.paper_edited = False
        self.drafts: dict[str, Draft] = {}  # By the digest of the Markdown.
        self.rerun_request: e.RerunRequested | None = None
        self.deposits: dict[str, str] = {}
        self.revision = 0  # Grows with each change to what a paper would be about.
        self.known_cost_usd = 0.0
        self.unpriced_calls = 0
        self.finished_nodes = 0
        self.searched_nodes = 0  # Those of them that are candidates.
        self.seconds = 0.0  # Spent running, up to the latest event.
        self.last_event_at: datetime = started.at
        self._confirmation: Confirmation | None = None
        # A node is made when the tree is asked for, and not at each of its events: a long journal opens sooner.
        self._fields: dict[str, dict[str, Any]] = {}
        self._changed: dict[str, dict[str, Any]] = {}
        self._nodes: dict[str, Node] = {}
        self._tree: Tree | None = None
        self._building = threading.Lock()  # Servers read a run from several threads.

    @property
    def guidance(self) -> tuple[str, ...]:
        """An earlier run's findings, less what this one holds back, and then the user's notes."""
        if (start := self.started.follows) is None:
            return self._steered
        open_to_it = [line for metric, line in start.results if self.plan and not self.plan.is_held_back(metric)]
        return (cut_middle("\n".join([start.findings, *open_to_it]), 4000), *self._steered)

    @property
    def tree(self) -> Tree:
        with self._building:
            if self._tree is None:
                self._nodes = self._nodes | {node: Node(id=node, **fields) for node, fields in self._changed.items()}
                self._tree, self._changed = Tree(self.plan, self._nodes), {}
            return self._tree

    @property
    def cost_usd(self) -> float | None:
        return None if self.unpriced_calls else self.known_cost_usd

    @property
    def confirmation(self) -> Confirmation | None:
        """The conclusion about the tree as it is now; extending the search voids an earlier one."""
        current = self._confirmation and self._confirmation.searched_nodes == self.searched_nodes
        return self._confirmation if current else None

    @property
    def winner(self) -> Node | None:
        """The node whose gain was confirmed."""
        result = self.confirmation
        return self.tree[result.node] if result and result.node and result.verdict == "improved" else None

    @property
    def subject(self) -> Node | None:
        """The node that the paper is about, whether or not it won. The baseline, if no candidate even led."""
        result, tree = self.confirmation, self.tree
        if result is None or result.node is None or (result.before_experiments and not self.winner):
            return tree.best
        node = tree[result.node]
        return (
            node
            if self.winner or not tree.baseline or result.verdict == "study" or tree.beats(node, tree.baseline)
            else tree.baseline
        )

    @property
    def omissions(self) -> list[Omission]:
        """What was wanted and no experiment has. A refused request of the user's is not among them."""
        answers = (answer for answer in self.answers.values() if answer.experiments)
        return [omission for plan in (*filter(None, [self.evaluation]), *answers) for omission in plan.omissions]

    @property
    def evaluation(self) -> e.ExperimentsPlanned | None:
        """The run's own latest plan, while it is about the present subject."""
        latest, subject = next(reversed(self.evaluations), None), self.subject
        return latest if latest and subject and latest.subject == subject.id else None

    @property
    def experiments(self) -> list[Experiment]:
        """Those that belong in the paper: of the plan that holds, and all that the user asked for."""
        plans = (*filter(None, [self.evaluation]), *self.answers.values())
        return list({experiment.name: experiment for plan in plans for experiment in plan.experiments}.values())

    @property
    def outcomes(self) -> list[Result]:
        return [self.results[experiment.name] for experiment in self.experiments if experiment.name in self.results]

    @property
    def hides(self) -> bool:
        """Whether the search's scoring step sees hidden files."""
        return any(file.access == "hidden" and not file.held_out for file in self.inputs.values())

    @property
    def runs_code(self) -> bool:
        """False where the results came as a table: then nothing can be searched or measured again."""
        return all(measurement.commands for measurement in islice(self.measurements.values(), 1))

    def next_node_id(self) -> str:
        node_id = "node_" + fingerprint([self.started.at, len(self._fields)])[:8]
        while node_id in self._fields:
            node_id = "node_" + fingerprint(node_id)[:8]
        return node_id

    def seconds_now(self) -> float:
        """Time spent running, for a run that is live."""
        return self.seconds + (datetime.now(UTC) - self.last_event_at).total_seconds()

    def idea_of(self, node: Node) -> Idea | None:
        return self.ideas.ideas[node.idea] if self.ideas and node.idea < len(self.ideas.ideas) else None

    def sources(self, changes: Changes) -> dict[str, str]:
        """A candidate's files, path to blob: all that is neither hidden nor shared, the evaluator included."""
        provided = {
            path: file.sha256 for path, file in self.inputs.items() if file.access != "hidden" and not file.shared
        }
        frozen = self.plan.evaluator_files if self.plan else {}
        return {path: blob for path, blob in {**provided, **changes, **frozen}.items() if blob is not None}

    def apply(self, event: e.Event) -> None:
        if not isinstance(event, e.RunResumed) and self.ended is None:
            self.seconds += max((event.at - self.last_event_at).total_seconds(), 0.0)
        self.last_event_at = event.at
        self.revision += event.kind in REVISING
        _APPLY[event.kind](self, event)

    def _on_run_resumed(self, event: e.RunResumed) -> None:
        self.settings, self.ended, self.progress = event.settings, None, None

    def _on_run_ended(self, event: e.RunEnded) -> None:
        self.ended = event

    def _on_notice(self, event: e.Notice) -> None:
        self.notices.append(event)

    def _on_cached(self, event: e.Cached) -> None:
        self.cached[event.key] = event.result

    def _on_environment_probed(self, event: e.EnvironmentProbed) -> None:
        self.environment = event.environment

    def _on_goal_completed(self, event: e.GoalCompleted) -> None:
        self.goal, self.inputs = event.goal, {file.path: file for file in event.inputs}

    def _on_planned(self, event: e.Planned) -> None:
        self.plan, self._tree = event.plan, None

    def _on_ideas_chosen(self, event: e.IdeasChosen) -> None:
        self.ideas = event.ideas

    def _on_model_called(self, event: e.ModelCalled) -> None:
        self.model_calls.append(event)
        if event.reply is not None:
            self.replies[event.key] = event.reply
        self._spend(event.cost_usd)

    def _on_tools_abandoned(self, event: e.ToolsAbandoned) -> None:
        self.tools_abandoned = True

    def _on_tool_called(self, event: e.ToolCalled) -> None:
        self.tool_calls[event.key] = event

    def _on_node_created(self, event: e.NodeCreated) -> None:
        self._fields[event.node] = {"number": len(self._fields)}
        self._update(
            event.node,
            parent=event.parent,
            depth=self._fields[event.parent]["depth"] + 1 if event.parent else 0,
            label=event.label,
            raw_label=event.raw_label or event.label,
            direction=event.direction,
            created_at=event.at,
            idea=event.idea,
            merged=event.merged,
            given_name=event.name,
            by_user=event.by_user,
            serves=event.serves,
            guidance=self.guidance,
        )

    def _on_node_started(self, event: e.NodeStarted) -> None:
        self._update(event.node, started_at=event.at)

    def _on_measured(self, event: e.Measured) -> None:
        self.measurements[event.measurement.id] = event.measurement

    def _on_node_finished(self, event: e.NodeFinished) -> None:
        self.finished_nodes += 1
        self.searched_nodes += not self._fields[event.node]["serves"]
        self._update(
            event.node,
            finished_at=event.at,
            changes=event.changes,
            changed_lines=event.changed_lines,
            kept=event.kept,
            measurement=self.measurements[event.measurement] if event.measurement else None,
            summary=event.summary,
            error=event.error,
            sterile=event.sterile,
        )

    def _on_node_judged(self, event: e.NodeJudged) -> None:
        self._update(event.node, judgement=event.judgement)

    def _on_node_disqualified(self, event: e.NodeDisqualified) -> None:
        self._update(event.node, disqualified=event.reason, error=event.reason)
        self.open_test = None if self.open_test and self.open_test.node == event.node else self.open_test

    def _on_memory_used(self, event: e.MemoryUsed) -> None:
        self.memory_log.append(event)
        if event.operation == "add":
            self.notes.setdefault(event.node, []).append(event)
        elif event.operation == "clear":
            self.notes.pop(event.node, None)

    def _on_steered(self, event: e.Steered) -> None:
        self._steered += (event.text,)

    def _on_lineage_decided(self, event: e.LineageDecided) -> None:
        self.decisions.append(event)

    def _on_sub_experiment_started(self, event: e.SubExperimentStarted) -> None:
        self.sub_runs[event.decision] = event.run

    def _on_sub_experiment_ended(self, event: e.SubExperimentEnded) -> None:
        self.sub_experiments[event.decision] = event
        self._spend(event.cost_usd)

    def _on_comparison_begun(self, event: e.ComparisonBegun) -> None:
        self.tests.append(event)
        self.open_test = event

    def _on_comparison_ended(self, event: e.ComparisonEnded) -> None:
        assert event.result.node is not None
        self.open_test, self.compared[event.result.node] = None, event

    def _on_comparison_abandoned(self, event: e.ComparisonAbandoned) -> None:
        self.open_test = None

    def _on_confirmed(self, event: e.Confirmed) -> None:
        result = self._confirmation = event.confirmation
        if result.before_experiments and result.node and result.baseline_measurements:  # Its test has no events.
            self.tests.append(
                e.ComparisonBegun(at=event.at, node=result.node, pairs=result.n, most_pairs=result.n, steady=False)
            )
            self.compared[result.node] = e.ComparisonEnded(at=event.at, result=result)

    def _on_experiment_asked(self, event: e.ExperimentAsked) -> None:
        self.asked.append(event.text)

    def _on_experiments_planned(self, event: e.ExperimentsPlanned) -> None:
        if event.asked is None:
            self.evaluations.append(event)
            self.revision += bool(event.experiments or event.omissions)
        else:
            self.answers[event.asked] = event

    def _on_experiment_ended(self, event: e.ExperimentEnded) -> None:
        self.results[event.result.experiment.name] = event.result
        self.revision += 1

    def _on_progressed(self, event: e.Progressed) -> None:
        self.progress = event if event.done < event.total else None

    def _on_stage_started(self, event: e.StageStarted) -> None:
        self.stages[event.stage] = event

    def _on_stage_finished(self, event: e.StageFinished) -> None:
        self.stages[event.stage] = self.finished_stages[event.stage] = event
        self.left_by_stages.update(event.outputs.items())

    def _on_loop_moved(self, event: e.LoopMoved) -> None:
        self.loops[event.last] = event

    def _on_file_written(self, event: e.FileWritten) -> None:
        self.written.add(event.sha256)

    def _on_paper_edited(self, event: e.PaperEdited) -> None:
        self.paper_edited = event.edited

    def _on_paper_drafted(self, event: e.PaperDrafted) -> None:
        self.drafts.pop(event.markdown, None)  # The latest comes last.
        self.drafts[event.markdown] = event.draft

    def _on_rerun_requested(self, event: e.RerunRequested) -> None:
        self.rerun_request = event

    def _on_deposited(self, event: e.Deposited) -> None:
        self.deposits[event.place] = event.item

    def _update(self, node_id: str, **fields: Any) -> None:
        with self._building:
            self._fields[node_id] |= fields
            self._changed[node_id], self._tree = self._fields[node_id], None

    def _spend(self, cost_usd: float | None) -> None:
        self.known_cost_usd += cost_usd or 0.0
        self.unpriced_calls += cost_usd is None


_APPLY = {name.removeprefix("_on_"): method for name, method in vars(RunState).items() if name.startswith("_on_")}
