"""The facts that a journal holds. A field described as a blob holds a digest in the run's blob store."""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pydantic import Field, JsonValue

from ari.protocol.draft import Draft
from ari.protocol.experiments import Experiment, Omission, Result, Start
from ari.protocol.goal import Goal, ProvidedFile
from ari.protocol.ideas import IdeaSet
from ari.protocol.measurement import Changes, Confirmation, Environment, Measurement
from ari.protocol.plan import Plan
from ari.records import Record
from ari.tree import Judgement, Label

FORMAT = 2

Outcome = Literal["done", "failed", "stopped", "refused", "unread", "interrupted"]
StageStatus = Literal["done", "failed", "blocked", "skipped"]
LineageAction = Literal["continue", "switch_to_idea", "fanout", "terminate"]


class Fact(Record):
    at: datetime = Field(default_factory=lambda: datetime.now(UTC))


class Input(ProvidedFile):
    """A provided file as it was when the run began."""

    sha256: str  # A blob, unless it is shared; then a digest of its names, sizes and times of change.
    size: int
    executable: bool = False


class RunStarted(Fact):
    kind: Literal["run_started"] = "run_started"
    format: int = FORMAT
    version: str
    goal: Goal  # Its `files` are empty: `inputs` holds them.
    inputs: tuple[Input, ...]
    settings: dict[str, Any]  # What the user chose.
    parent_run: str | None = None
    recursion_depth: int = 0
    follows: Start | None = None


class RunResumed(Fact):
    """A process took the run up, for the first time or again."""

    kind: Literal["run_resumed"] = "run_resumed"
    settings: dict[str, Any]


class RunEnded(Fact):
    kind: Literal["run_ended"] = "run_ended"
    outcome: Outcome
    reason: str = ""


class Notice(Fact):
    """Something that the user should see."""

    kind: Literal["notice"] = "notice"
    level: Literal["info", "warning"] = "info"
    text: str


class Cached(Fact):
    """The result of a step that must not be paid for twice. Only `Journal.once` reads it."""

    kind: Literal["cached"] = "cached"
    key: str
    result: JsonValue


class EnvironmentProbed(Fact):
    kind: Literal["environment_probed"] = "environment_probed"
    environment: Environment


class GoalCompleted(Fact):
    """The set-up added to what the user stated: commands, files, limits."""

    kind: Literal["goal_completed"] = "goal_completed"
    goal: Goal
    inputs: tuple[Input, ...]


class Planned(Fact):
    kind: Literal["planned"] = "planned"
    plan: Plan


class IdeasChosen(Fact):
    kind: Literal["ideas_chosen"] = "ideas_chosen"
    ideas: IdeaSet


class ModelCalled(Fact):
    kind: Literal["model_called"] = "model_called"
    key: str  # A later request with this key is answered from here.
    role: str
    node: str | None = None
    model: str
    request: tuple[str, ...]  # A blob for each message, so that a shared prefix is stored once.
    reply: str | None  # Blob; None if the call failed.
    error: str | None = None
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost_usd: float | None = None  # None: the price is unknown.
    seconds: float = 0.0


class ToolsAbandoned(Fact):
    """The model turned out not to call tools."""

    kind: Literal["tools_abandoned"] = "tools_abandoned"


class ToolCalled(Fact):
    kind: Literal["tool_called"] = "tool_called"
    key: str
    node: str | None = None
    tool: str
    arguments: str  # Blob.
    result: str  # Blob.
    failed: bool = False
    seconds: float = 0.0


class NodeCreated(Fact):
    kind: Literal["node_created"] = "node_created"
    node: str
    parent: str | None
    label: Label
    raw_label: str = ""
    direction: str = ""
    idea: int = 0
    merged: str | None = None
    name: str = ""  # What its arm is called, if not by its number.
    by_user: bool = False
    serves: str = ""


class NodeStarted(Fact):
    """The node's folder is ready."""

    kind: Literal["node_started"] = "node_started"
    node: str


class Measured(Fact):
    kind: Literal["measured"] = "measured"
    measurement: Measurement


class NodeFinished(Fact):
    kind: Literal["node_finished"] = "node_finished"
    node: str
    changes: Changes = {}
    changed_lines: int = 0
    kept: dict[str, str] = {}
    measurement: str | None = None
    summary: str = ""
    error: str | None = None
    sterile: bool = False


class NodeJudged(Fact):
    kind: Literal["node_judged"] = "node_judged"
    node: str
    judgement: Judgement


class NodeDisqualified(Fact):
    kind: Literal["node_disqualified"] = "node_disqualified"
    node: str
    reason: str


class MemoryUsed(Fact):
    kind: Literal["memory_used"] = "memory_used"
    node: str
    operation: Literal["add", "clear", "search", "get"]
    text: str = ""  # The note, the query, or the id of the node that was read.
    metadata: dict[str, Any] = {}


class Steered(Fact):
    kind: Literal["steered"] = "steered"
    text: str


class LineageDecided(Fact):
    kind: Literal["lineage_decided"] = "lineage_decided"
    trigger: str
    action: LineageAction
    finished_nodes: int
    max_nodes: int  # The budget that it was made under.
    idea: int | None = None
    question: str | None = None  # What a sub-experiment is to ask.
    nodes: int = 0  # The part of the budget that it takes.
    rationale: str = ""


class SubExperimentStarted(Fact):
    kind: Literal["sub_experiment_started"] = "sub_experiment_started"
    decision: int
    run: str


class SubExperimentEnded(Fact):
    kind: Literal["sub_experiment_ended"] = "sub_experiment_ended"
    decision: int  # Index of the decision that began it.
    run: str
    outcome: Outcome
    nodes: int
    cost_usd: float | None


class ComparisonBegun(Fact):
    """A finalist is about to be tested against the baseline. Its share of the error is spent, whatever follows."""

    kind: Literal["comparison_begun"] = "comparison_begun"
    node: str
    pairs: int
    most_pairs: int  # What would be a gain must hold over this many.
    steady: bool  # The pilot saw no noise and so chose nothing: its pairs are the first of these.


class ComparisonEnded(Fact):
    kind: Literal["comparison_ended"] = "comparison_ended"
    result: Confirmation
    misled: bool = False  # It led by a score that seemed steady and is not, so the next in line may be tested.


class ComparisonAbandoned(Fact):
    """The baseline failed. The test's share of the error is spent, and its finalist may have another."""

    kind: Literal["comparison_abandoned"] = "comparison_abandoned"


class Confirmed(Fact):
    kind: Literal["confirmed"] = "confirmed"
    confirmation: Confirmation


class ExperimentAsked(Fact):
    kind: Literal["experiment_asked"] = "experiment_asked"
    text: str


class ExperimentsPlanned(Fact):
    kind: Literal["experiments_planned"] = "experiments_planned"
    asked: int | None = None  # Which request of the user's it answers; None for the run's own plan.
    subject: str  # The node that it is about.
    candidates: tuple[str, ...] = ()  # The valid nodes that it knew of.
    experiments: tuple[Experiment, ...] = ()  # The most important first.
    omissions: tuple[Omission, ...] = ()


class ExperimentEnded(Fact):
    kind: Literal["experiment_ended"] = "experiment_ended"
    result: Result


class Progressed(Fact):
    """How far a series of repeated measurements has come."""

    kind: Literal["progressed"] = "progressed"
    what: str
    done: int
    total: int


class StageStarted(Fact):
    kind: Literal["stage_started"] = "stage_started"
    stage: str


class StageFinished(Fact):
    kind: Literal["stage_finished"] = "stage_finished"
    stage: str
    status: StageStatus
    inputs: str = ""  # Fingerprint of all that it read.
    outputs: dict[str, str] = {}  # File in the run folder to its SHA-256.
    result: str | None = None  # Blob: what its tool returned, as JSON.
    reason: str = ""


class LoopMoved(Fact):
    """A `loop_back_to:` began, or went into another round."""

    kind: Literal["loop_moved"] = "loop_moved"
    last: str  # A loop is known by its last stage.
    begun: str = ""  # The digest of its first stage's inputs, before any feedback.
    round: int = 0
    feedback: str = ""


class FileWritten(Fact):
    """ARI is about to write a file that its user may edit."""

    kind: Literal["file_written"] = "file_written"
    name: str
    sha256: str


class PaperEdited(Fact):
    """The user's edit of the paper was found, or was set aside for a new draft."""

    kind: Literal["paper_edited"] = "paper_edited"
    edited: bool


class PaperDrafted(Fact):
    kind: Literal["paper_drafted"] = "paper_drafted"
    markdown: str  # The SHA-256 of what it made together with the evidence.
    draft: Draft


class RerunRequested(Fact):
    kind: Literal["rerun_requested"] = "rerun_requested"
    stated: tuple[str, ...] | None  # The arms whose numbers the paper states; None for all.


class Deposited(Fact):
    """This run put something at a place where bundles are published, and so may replace it."""

    kind: Literal["deposited"] = "deposited"
    place: str
    item: str  # What is there: a deposition's id, or a shipment's digest.


Event = Annotated[
    RunStarted
    | RunResumed
    | RunEnded
    | Notice
    | Cached
    | EnvironmentProbed
    | GoalCompleted
    | Planned
    | IdeasChosen
    | ModelCalled
    | ToolsAbandoned
    | ToolCalled
    | NodeCreated
    | NodeStarted
    | Measured
    | NodeFinished
    | NodeJudged
    | NodeDisqualified
    | MemoryUsed
    | Steered
    | LineageDecided
    | SubExperimentStarted
    | SubExperimentEnded
    | ComparisonBegun
    | ComparisonEnded
    | ComparisonAbandoned
    | Confirmed
    | ExperimentAsked
    | ExperimentsPlanned
    | ExperimentEnded
    | Progressed
    | StageStarted
    | StageFinished
    | LoopMoved
    | FileWritten
    | PaperEdited
    | PaperDrafted
    | RerunRequested
    | Deposited,
    Field(discriminator="kind"),
]
