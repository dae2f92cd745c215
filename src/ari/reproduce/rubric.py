"""A rubric in PaperBench's format: a weighted tree whose leaves pass or fail, and the file that holds one."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import ConfigDict, Field, ValidationError, model_validator
from pydantic_core import from_json

from ari.errors import BadInput
from ari.records import Record, fingerprint

MAX_FILE_BYTES = 16 * 2**20
SCRIPT, LOG = "reproduce.sh", "reproduce.log"
USUAL_RUNTIME = 21_600

Category = Literal["Code Development", "Code Execution", "Result Analysis"]
FineCategory = Literal[
    "Environment & Infrastructure Setup",
    "Dataset and Model Acquisition",
    "Data Processing & Preparation",
    "Method Implementation",
    "Experimental Setup",
    "Evaluation, Metrics & Benchmarking",
    "Logging, Analysis & Presentation",
]
Flag = Literal["unverifiable", "duplicate", "no_paper_evidence", "vague_qualifier"]


class Rationale(Record):
    section: str = ""
    quote: str = ""


class Task(Record):
    model_config = ConfigDict(extra="ignore")

    id: str
    requirements: str
    weight: int | float = Field(ge=0)
    sub_tasks: tuple[Task, ...] = ()
    task_category: Category | None = None
    finegrained_task_category: FineCategory | None = None
    rationale_from_paper: Rationale | None = None
    flags: tuple[Flag, ...] = ()

    @model_validator(mode="after")
    def _only_leaves_have_a_category(self) -> Self:
        if bool(self.sub_tasks) == bool(self.task_category):
            raise ValueError(f"task {self.id} needs either sub_tasks or a task_category")
        return self

    def lines(self) -> Iterator[tuple[Task, ...]]:
        """For each leaf, the tasks from this one down to it."""
        if not self.sub_tasks:
            yield (self,)
        for child in self.sub_tasks:
            yield from ((self, *line) for line in child.lines())

    @property
    def leaves(self) -> list[Task]:
        return [line[-1] for line in self.lines()]

    def score(self, grades: Mapping[str, float]) -> float:
        if not self.sub_tasks:
            return grades[self.id]
        total = math.fsum(child.weight for child in self.sub_tasks)
        return math.fsum(child.weight * child.score(grades) for child in self.sub_tasks) / total if total else 0.0


class Contract(Record):
    script_path: str = SCRIPT
    max_runtime_sec: int = USUAL_RUNTIME
    expected_artifacts: tuple[str, ...] = ()


class Envelope(Record):
    """`ors_rubric.json`."""

    version: str = "3"
    paper_sha256: str
    rubric_sha256: str = ""
    generator: dict[str, Any]
    reproduce_contract: Contract
    audit: dict[str, Any] | None = None
    rubric: Task

    def sealed(self) -> Envelope:
        return self.model_copy(
            update={"rubric_sha256": fingerprint(self.model_dump(exclude={"rubric_sha256", "audit"}))}
        )


def read_rubric(file: Path) -> Task:
    """The tree in a PaperBench `rubric.json`, or in an `ors_rubric.json`."""
    content = _read_object(file)
    try:
        rubric = Task.model_validate(content.get("rubric", content))
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"])) or "the root"
        raise BadInput(f"{file} is not a PaperBench rubric. At {place}: {problem['msg']}.") from error
    [(commonest, count)] = Counter(leaf.id for leaf in rubric.leaves).most_common(1)
    if count > 1:
        raise BadInput(f"{file} has {count} leaves with the id {commonest!r}. Give each its own.")
    return rubric


def read_grades(file: Path, rubric: Task) -> dict[str, float]:
    grades, leaves = _read_object(file), {leaf.id for leaf in rubric.leaves}
    faults = {
        "no leaf of the rubric": grades.keys() - leaves,
        "without a grade": leaves - grades.keys(),
        "graded neither 0 nor 1": {leaf for leaf, grade in grades.items() if grade not in (0, 1)},
    }
    for fault, ids in faults.items():
        if ids:
            raise BadInput(f"{file}: {len(ids)} id(s) are {fault}, such as {min(ids)!r}. Give every leaf a 0 or a 1.")
    return {leaf: float(grade) for leaf, grade in grades.items()}


def _read_object(file: Path) -> dict[str, Any]:
    try:
        if file.stat().st_size > MAX_FILE_BYTES:
            raise BadInput(f"{file} is larger than 16 MiB, which is the limit.")
        content = from_json(file.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise BadInput(f"Cannot read {file}: {error.strerror}. Check the path.") from error
    except ValueError as error:
        raise BadInput(f"{file} is not JSON in UTF-8 ({error}). Correct it.") from error
    if not isinstance(content, dict):
        raise BadInput(f"{file} must hold one JSON object.")
    return content
