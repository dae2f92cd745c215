"""Has a model read a paper's unread sentences. It is shown the evidence's names, and none of its values."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import batched, groupby

from pydantic import BaseModel

from ari.errors import ModelFailed
from ari.llm.client import Models
from ari.llm.messages import user
from ari.paper.facts import COMMENT
from ari.paper.gate.check import Audit, Checked
from ari.paper.gate.estimates import Row, Table
from ari.paper.gate.judging import MAX_READING, NONE
from ari.paper.gate.papers import Papers
from ari.paper.gate.planted import misread, planted
from ari.paper.gate.reader import Passage
from ari.paper.gate.readings import Reading
from ari.paper.gate.sentences import Sentence, with_numbers
from ari.prompts import prompt
from ari.protocol.rows import LAST
from ari.tasks import all_finished
from ari.text import first_of

ROLE = "review"
SENTENCES_A_CALL = 250
MOST_NAMES, MOST_NUMBERS, MAX_CODE = 60, 24, 30_000


class Answer(BaseModel):
    id: int
    test: str


class Overclaim(BaseModel):
    id: int
    problem: str
    suggestion: str


class Reply(BaseModel):
    readings: list[Answer]
    no_claim: list[int]
    overclaims: list[Overclaim]


@dataclass(frozen=True)
class Outcome:
    audit: Audit  # With the new readings.
    failure: str = ""  # Why the model's are not used.


async def read_papers(models: Models, papers: Papers, *, rounds: int = 2) -> tuple[Papers, str]:
    """With readings of what was unread, and why there are none if the model failed."""
    for index in range(len(papers.audits)):
        outcome = await read_unread(models, papers.audits[index], rounds=rounds)
        if outcome.audit.readings != papers.readings:
            papers = papers.with_readings(outcome.audit.readings)
        if outcome.failure:
            return papers, outcome.failure
    return papers, ""


async def read_unread(models: Models, audit: Audit, *, rounds: int = 2) -> Outcome:
    """Each further round asks again for the readings that were of no use, saying why."""
    for _ in range(rounds):
        unread = list({one.sentence.key: one for one in audit.unread}.values())
        parts = batched(unread, SENTENCES_A_CALL, strict=False)
        replies = await all_finished(_read(models, audit, part) for part in parts)
        if read := {key: one for reply in replies if isinstance(reply, dict) for key, one in reply.items()}:
            audit = replace(audit, readings=audit.readings.with_read(read))
        if failure := next((reply for reply in replies if isinstance(reply, str)), ""):
            return Outcome(audit, failure)
    return Outcome(audit)


async def _read(models: Models, audit: Audit, unread: Sequence[Checked]) -> dict[str, Reading] | str:
    pilot, exam = planted()
    asked, model = [*exam, *(one.sentence for one in unread)], models.name(ROLE)
    cited = {f"@{key}" for one in unread for key in one.sentence.passage.citations}
    question = prompt(
        "paper/gate/read",
        tables=[(table, list(_metrics(table))) for table in (*audit.known.tables.values(), pilot)],
        known=audit.known,
        e=audit.evidence,
        sources=audit.sources,
        code=COMMENT.sub("", audit.sources.get("code") or ""),
        max_code=MAX_CODE,
        records={name: audit.sources.get(name) for name in sorted(cited)},
        text=_Excerpts(audit, asked, unread).text(exam),
        listed=_listed,
    )
    try:
        reply = await models.structured(ROLE, [user(question)], Reply)
    except ModelFailed as error:
        return f"{model} gave no readings: {error}"
    keys = {number: sentence.key for number, sentence in enumerate(asked, 1)}
    tests = dict.fromkeys(reply.no_claim, NONE) | {
        one.id: one.test.strip()[: MAX_READING + 1] for one in reply.readings
    }
    if wrong := misread({keys[number]: test for number, test in tests.items() if number in keys}):
        return f"{model} misread {len(wrong)} of {len(exam)} planted sentences, so it is not trusted as a reader."
    doubts = {one.id: {"overclaim": one.problem, "suggestion": one.suggestion} for one in reply.overclaims}
    return {
        keys[number]: Reading(test=test, by=model, **doubts.get(number, {}))
        for number, test in tests.items()
        if number in keys and number > len(exam)
    }


def _listed(names: Iterable[object]) -> str:
    own = list(names)
    if len(own) > MOST_NUMBERS and all(isinstance(name, float) for name in own):
        return f"{', '.join(map(_quoted, own[:3]))}, …, {_quoted(own[-1])}"
    return first_of(list(map(_quoted, own)), MOST_NAMES)


def _quoted(name: object) -> str:
    return f"{name:g}" if isinstance(name, float) else f'"{name}"'


def _where(contrast: Row) -> str:
    return f" at each {' and '.join(contrast.levels)}" if contrast.levels else ""


def _metrics(table: Table) -> Iterator[str]:
    """Those with the same factors and contrasts share a line."""
    pairs: dict[str, dict[str, None]] = defaultdict(dict)
    for row in table.contrasts:
        pairs[row.metric][f"{row.arms[0]} vs {row.arms[1]}{_where(row)}"] = None
    alike: dict[str, list[str]] = defaultdict(list)
    for metric, factors in table.levels.items():
        by = (
            f" by {name} = {_listed(one for one in own if one != LAST) or 'its last'};" for name, own in factors.items()
        )
        tested = f" tested: {first_of(list(pairs[metric]), MOST_NAMES)}" if pairs[metric] else ""
        alike["".join(by) + tested].append(_quoted(metric) + (f" ({unit})" if (unit := table.units[metric]) else ""))
    return (first_of(metrics, MOST_NAMES) + rest for rest, metrics in list(alike.items())[:MOST_NAMES])


class _Excerpts:
    """The sentences to be read, numbered, in their paragraphs and tables, each after the paragraph before it."""

    def __init__(self, audit: Audit, asked: Sequence[Sentence], unread: Sequence[Checked]) -> None:
        self._audit = audit
        self._numbers = {sentence: number for number, sentence in enumerate(asked, 1)}
        self._faults: Mapping[Sentence, str] = {
            one.sentence: f" (Your reading `{one.judgement.claim}` was of no use: {one.judgement.shown}.)"
            for one in unread
            if one.judgement
        }

    def text(self, exam: list[Sentence]) -> str:
        blocks = [exam, *(list(own) for _, own in groupby(self._audit.text.sentences, lambda one: _block(one.passage)))]
        wanted = [any(sentence in self._numbers for sentence in block) for block in blocks]
        lines, heading = [], ""
        for block, own, next_one in zip(blocks, wanted, [*wanted[1:], False], strict=True):
            first = block[0].passage
            if own or (next_one and first.kind == "prose"):
                if first.heading not in ("", heading):
                    lines.append(f"## {(heading := first.heading)}")
                lines.append(self._table(block) if first.cell else self._paragraph(block))
        return "\n\n".join(lines)

    def _paragraph(self, block: list[Sentence]) -> str:
        kind = block[0].passage.kind
        return ("" if kind == "prose" else f"({kind}) ") + "\n".join(map(self._shown, block))

    def _table(self, block: list[Sentence]) -> str:
        rows: dict[int, dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
        for sentence in block:
            assert sentence.passage.cell is not None
            rows[sentence.passage.cell.row][sentence.passage.cell.column].append(self._shown(sentence))
        lines = (" | ".join(" ".join(row.get(at, ())) for at in range(max(row) + 1)) for row in rows.values())
        return "\n".join([f"(table) {block[0].passage.caption}", *lines])

    def _shown(self, sentence: Sentence) -> str:
        if sentence not in self._numbers:  # Its values might give away those that the others should have.
            results = [
                one for one in sentence.numerals if one in self._audit.text.anchoring.facts or not one.may_be_label
            ]
            return with_numbers(sentence.text, sentence.start, dict.fromkeys(results, "#"))
        numbers = ", ".join(f"n{number}={one.value:.12g}" for number, one in enumerate(sentence.numerals, 1))
        braced = numbers and f" {{{numbers}}}"
        return f"[{self._numbers[sentence]}] {sentence.text}{braced}{self._faults.get(sentence, '')}"


def _block(passage: Passage) -> object:
    return passage.cell.table if passage.cell else passage
