"""Has a model write a rubric from the paper, and brings it into PaperBench's closed vocabularies."""

import difflib
import math
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Annotated, Any, get_args

from pydantic import BaseModel, BeforeValidator, Field
from pydantic_core import to_jsonable_python

from ari.bundle.manifest import is_inside
from ari.context import RunContext
from ari.errors import ModelFailed
from ari.llm.messages import user
from ari.prompts import prompt
from ari.records import fingerprint, sha256
from ari.reproduce.paper_text import words_of
from ari.reproduce.rubric import LOG, SCRIPT, USUAL_RUNTIME, Category, Contract, Envelope, FineCategory, Rationale, Task
from ari.tasks import together

ROLE = "rubric"
LEAVES_PER_CALL = 25
SHORTEST_RUNTIME, LONGEST_RUNTIME = 60, 43_200


def _nearest(vocabulary: Sequence[str]) -> BeforeValidator:
    """Reads `result_analysis`, `Execution` or `Evaluation metrics` as the term that was meant."""
    terms = {" ".join(words_of(term)): term for term in vocabulary}

    def normalise(given: Any) -> str:
        words = words_of(str(given))

        def likeness(term: str) -> tuple[int, float]:
            shared = {word[:5] for word in words} & {word[:5] for word in term.split()}
            return len(shared), difflib.SequenceMatcher(None, " ".join(words), term).ratio()

        return terms[max(terms, key=likeness)]

    return BeforeValidator(normalise)


class Criterion(BaseModel):
    requirements: str = Field(min_length=10)
    weight: int = Field(ge=1, le=10)
    task_category: Annotated[Category, _nearest(get_args(Category))]
    finegrained_task_category: Annotated[FineCategory, _nearest(get_args(FineCategory))]
    section: str
    quote: str


class Criteria(BaseModel):
    criteria: list[Criterion] = Field(min_length=1)


class Part(BaseModel):
    requirements: str = Field(min_length=10)
    weight: int = Field(ge=1, le=10)
    criteria: list[Criterion]


class Draft(BaseModel):
    parts: list[Part] = Field(min_length=1, max_length=20)
    expected_artifacts: list[str]
    max_runtime_sec: int


def leaf_target(run: RunContext, paper: str) -> int:
    return run.settings.rubric_leaves or min(max(len(paper.split()) // 75, 50), 400)


async def draft_rubric(run: RunContext, paper: str) -> Envelope:
    target = leaf_target(run, paper)
    request = prompt("reproduce/rubric", paper=paper, leaves=target, outline=target > LEAVES_PER_CALL, part=None)
    generator = {"model": run.models.name(ROLE), "prompt_sha256": sha256(request.encode())}
    try:
        draft = await _ask(run, paper, request, target)
    except ModelFailed as error:
        run.journal.notice(f"The model wrote no usable rubric, so a plain one is used. {error}", "warning")
        draft, generator["model"] = _plain_draft(run), "none: a plain rubric from the evidence"

    async def now() -> str:
        return str(to_jsonable_python(datetime.now(UTC)))

    # The time is part of the hash, which a resume must not change.
    generated_at = await run.journal.once(f"rubric/generated_at/{fingerprint(draft)}", now, str)
    artifacts = (path.strip().removeprefix("./") for path in draft.expected_artifacts)
    return Envelope(
        paper_sha256=sha256(paper.encode()),
        generator=generator | {"generated_at": generated_at},
        reproduce_contract=Contract(
            max_runtime_sec=min(max(draft.max_runtime_sec, SHORTEST_RUNTIME), LONGEST_RUNTIME),
            expected_artifacts=tuple(dict.fromkeys(p for p in artifacts if is_inside(p) and p not in (SCRIPT, LOG))),
        ),
        rubric=_tree(draft),
    ).sealed()


async def _ask(run: RunContext, paper: str, request: str, target: int) -> Draft:
    def check(draft: Draft) -> None:
        count = sum(len(part.criteria) for part in draft.parts)
        if target <= LEAVES_PER_CALL and not 0 < count <= 2 * target:
            raise ValueError(f"the parts hold {count} criteria in all, and should hold {target}")

    draft = await run.models.structured(ROLE, [user(request)], Draft, check=check)
    if target <= LEAVES_PER_CALL:
        return draft

    async def filled(part: Part) -> Part:
        share = math.ceil(target * part.weight / sum(other.weight for other in draft.parts))
        asked = prompt("reproduce/rubric", paper=paper, leaves=share, outline=False, part=part, draft=draft)
        found = await run.models.structured(ROLE, [user(asked)], Criteria)
        return part.model_copy(update={"criteria": found.criteria[: 2 * share]})

    return draft.model_copy(update={"parts": await together(map(filled, draft.parts))})


def _plain_draft(run: RunContext) -> Draft:
    metric = run.plan.metric or "the measured quantities"
    wanted = {
        "Code Development": ("The code implements the method that the paper presents.", "Method Implementation"),
        "Code Execution": (f"Running {SCRIPT} measures {metric} for the paper's method.", "Evaluation"),
        "Result Analysis": (f"The run's output supports the paper's main result on {metric}.", "Analysis"),
    }
    criteria = [
        {"requirements": text, "task_category": category, "finegrained_task_category": fine}
        | {"weight": 1, "section": "", "quote": ""}
        for category, (text, fine) in wanted.items()
    ]
    part = {"requirements": "The main result has been replicated.", "weight": 1, "criteria": criteria}
    return Draft.model_validate(
        {"parts": [part], "expected_artifacts": ["results.json"], "max_runtime_sec": USUAL_RUNTIME}
    )


def _tree(draft: Draft) -> Task:
    def leaf(name: str, criterion: Criterion) -> Task:
        rationale = Rationale(section=criterion.section, quote=criterion.quote)
        return Task(id=name, rationale_from_paper=rationale, **criterion.model_dump(exclude={"section", "quote"}))

    parts = tuple(
        Task(
            id=f"{number}",
            requirements=part.requirements,
            weight=part.weight,
            sub_tasks=tuple(leaf(f"{number}.{index}", one) for index, one in enumerate(part.criteria, 1)),
        )
        for number, part in enumerate((part for part in draft.parts if part.criteria), 1)
    )
    return Task(id="root", requirements="The paper's core results have been replicated.", weight=1, sub_tasks=parts)
