"""What a model is asked for. `experiments/prompts/plan.md` says what each field means."""

from pydantic import BaseModel

from ari.experiments.contrasts import Pair
from ari.protocol.experiments import Kind


class Edit(BaseModel):
    path: str
    old: str
    new: str


class ArmDraft(BaseModel):
    name: str
    node: int
    description: str = ""
    edits: list[Edit] = []
    task: str = ""
    stands_for: list[int] = []


class ParameterDraft(BaseModel):
    name: str
    path: str
    context: str
    literal: str
    values: list[str | int | float]


class Levels(BaseModel):
    factor: str
    levels: list[str | int | float]


class Level(BaseModel):
    factor: str
    level: str | int | float


class FileDraft(BaseModel):
    path: str
    content: str = ""
    copy_of: str = ""


class ProgramDraft(BaseModel):
    name: str
    files: list[FileDraft] = []
    edits: list[Edit] = []
    build: str = ""
    run: str = ""
    command: str = ""
    results: list[str] = []
    timing: bool = False


class ExperimentDraft(BaseModel):
    name: str
    question: str
    kind: Kind
    arms: list[ArmDraft]
    metrics: list[str] = []
    parameters: list[ParameterDraft] = []
    vary: list[Levels] = []
    program: str = ""
    only: list[Level] = []
    average_over: list[str] = []
    compare: str = ""
    contrasts: list[Pair] = []


class Impossible(BaseModel):
    what: str
    why: str


class EvaluationPlan(BaseModel):
    programs: list[ProgramDraft]
    experiments: list[ExperimentDraft]
    impossible: list[Impossible]
