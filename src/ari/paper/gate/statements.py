"""What a sentence says about each of its numbers: whose it is, of what, when it was measured and which way it points."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise

from ari.paper.gate import wording
from ari.paper.gate.ledger import Cue, Ledger
from ari.paper.gate.mentions import Mention, NumberScanner
from ari.paper.gate.reader import Passage
from ari.paper.gate.units import NONE, PERCENT, RATIO, unit_named

REACH = 240  # Characters on either side of a number that can bear on it.
_MAX_SENTENCE = 1500
_SENTENCE_END = re.compile(
    r"(?<!\bvs)(?<!\be\.g)(?<!\bi\.e)(?<!\bal)(?<!\b[FE][iq])(?<!\bFig)(?<!\bSec)(?<!\bcf)(?<!\bNo)(?<!approx)[.!?]['\")]*\s+(?![a-z]{1,4}\b)"
)
_RANGE = re.compile(r"\s*(?:to|and|,|;|-+|–|→)\s*")

Names = frozenset[str]


@dataclass(frozen=True)
class Sentence:
    passage: Passage
    start: int
    text: str

    def line(self, position: int = 0) -> int:
        return self.passage.lines[self.start + position]

    @property
    def in_summary(self) -> bool:
        return self.passage.kind == "title" or bool(wording.SUMMARY_SECTION.search(self.passage.section))

    @property
    def cited(self) -> list[str]:
        """The keys that it cites, or that the text just before it does."""
        positions = range(max(self.start - REACH, 0), self.start + len(self.text))
        return [key for position in positions for key in self.passage.citations.get(position, ())]


@dataclass
class Statement:
    sentence: Sentence
    number: Mention
    role: str = ""  # label, count, level, margin (after ±), low, high, from or to.
    before: str = ""  # Back to the result before it.
    after: str = ""  # Up to the result after it.
    owners: Names | None = None  # Whose value it is said to be.
    # In a comparison: what is compared, and with what.
    first: Names | None = None
    second: Names | None = None
    metrics: Names = frozenset()
    direction: str | None = None  # A key of `wording.DIRECTIONS`.
    confirmed: bool = False
    searched: bool = False
    reported: bool = False  # It is offered as a result, so that equalling some constant is no excuse.
    partner: "Statement | None" = field(default=None, repr=False)  # An interval's estimate, or the "from" of a "to".

    @property
    def line(self) -> int:
        return self.sentence.line(self.number.start)

    @property
    def written(self) -> str:
        return self.sentence.text[self.number.start : self.number.end]

    @property
    def preceding(self) -> str:
        return self.sentence.text[max(self.number.start - 80, 0) : self.number.start]

    @property
    def following(self) -> str:
        return self.sentence.text[self.number.end : self.number.end + 80]


def sentences_of(passage: Passage) -> Iterator[Sentence]:
    text, start = passage.text, 0
    breaks = re.finditer("\n", text) if passage.kind == "code" else _SENTENCE_END.finditer(text)
    for end in [*(match.end() for match in breaks), len(text)]:
        while start < end:
            cut = end if end - start <= _MAX_SENTENCE else text.rfind(" ", start + 1, start + _MAX_SENTENCE)
            cut = cut if cut > start else start + _MAX_SENTENCE
            yield Sentence(passage, start, text[start:cut])
            start = cut


def directions_in(text: str) -> list[tuple[int, int, str]]:
    text = wording.NO_DIRECTION.sub(lambda match: "_" * len(match[0]), text)
    return sorted((*match.span(), name) for name, words in wording.DIRECTIONS.items() for match in words.finditer(text))


def names_of(cues: list[Cue]) -> Names:
    return frozenset(name for cue in cues for name in cue.names)


def _blanked(text: str, cues: list[Cue], sign: str, keep_length: bool = False) -> str:
    for cue in reversed(cues):
        text = text[: cue.start] + sign * (cue.end - cue.start if keep_length else 1) + text[cue.end :]
    return text


class StatementReader:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self.scanner = NumberScanner({fact.unit for fact in ledger.evidence.facts.values()})

    def read(self, sentence: Sentence) -> list[Statement]:
        if not any(self.scanner.scan(sentence.text)):
            return []
        names = self.ledger.holders_in(sentence.text) + self.ledger.metrics_in(sentence.text)
        numbers = self.scanner.scan(_blanked(sentence.text, names, "_", keep_length=True))
        statements = [Statement(sentence, number) for number in numbers]
        for statement in statements:
            statement.role = self._role(statement)
        _pair(statements)
        self._read_results([found for found in statements if found.role not in ("label", "count", "level")])
        for statement in statements:
            if sentence.passage.kind == "cell":
                self._read_cell(statement)
        return statements

    def _role(self, statement: Statement) -> str:
        number, before, after = statement.number, statement.preceding, statement.following
        if number.unit == PERCENT and (wording.LEVEL.match(after) or re.search(r"(?:level of|jointly at) $", before)):
            return "level"
        if before.rstrip().endswith(("±", "+/-")):
            return "margin"
        if number.figure_of_speech:
            return "" if self._describes_a_result(statement) else "label"
        if number.unit != NONE:
            return ""
        if wording.LABEL.search(before) and not statement.written.startswith("0."):
            return "label"
        noun = re.match(r"[ -]([^\W\d_]+)", after)
        counted = noun and not wording.FUNCTION_WORD.fullmatch(noun[1]) and not self._names_a_result(after)
        return "count" if number.whole and (counted or statement.written.lower() == "one") else ""

    def _names_a_result(self, after: str) -> bool:
        starts = [cue.start for cue in self.ledger.metrics_in(after)] + [found[0] for found in directions_in(after)]
        return 1 in starts or after.startswith(" point")

    def _describes_a_result(self, statement: Statement) -> bool:
        """Tells "twice as fast" and "halves the error" from "measured twice" and "half of the candidates"."""
        before, after = statement.preceding[-40:], statement.following[:40]
        if wording.HEDGE.search(statement.preceding):
            return False
        if re.match(
            r" (?:as (?:fast|slow|good|long|high|low|large|accurate|quick)|\w+er than|faster|slower|better)", after
        ):
            return True
        measure = r"(?:@|(?:run(?:ning)? ?)?time|speed|performance|score)"
        after, before = (_blanked(text, self.ledger.metrics_in(text), "@") for text in (after, before))
        if re.match(rf"(?: of)?(?: the| its)?(?: \w+'s| mean)? (?:\w+er )?{measure}(?!\w)", after):
            return True
        return bool(re.search(rf"{measure}(?: \w+){{0,2}} (?:by |in |to )?$", before)) and statement.written != "twice"

    def _read_results(self, results: list[Statement]) -> None:
        """An interval's ends take the context of their estimate, whose own context reaches past them."""
        groups: list[list[Statement]] = []
        for statement in results:
            if statement.role in ("low", "high", "margin") and groups:
                groups[-1].append(statement)
            else:
                groups.append([statement])
        start = 0
        for index, (head, *ends) in enumerate(groups):
            text, last = head.sentence.text, (ends or [head])[-1].number.end
            stop = groups[index + 1][0].number.start if index + 1 < len(groups) else len(text)
            head.before, head.after = text[start : head.number.start][-REACH:], text[last:stop][:REACH]
            start = last + self._read_context(head, text[head.number.end : head.number.end + REACH])
            for end in ends:
                estimate = head if head.role != "low" else None
                vars(end).update(vars(replace(head, number=end.number, role=end.role, partner=estimate)))
        self._read_respectively([head for head, *_ in groups])

    def _read_context(self, statement: Statement, rest: str) -> int:
        """Returns how much of the text after the number was used to name its owner."""
        before, ledger = statement.before, self.ledger
        tail = wording.CLAUSE_BREAK.split(statement.after, maxsplit=1)[0]
        cues, later = ledger.holders_in(before), ledger.holders_in(tail)
        link = later and wording.OWNED_BY_NEXT.fullmatch(tail[: later[0].start])
        owned = bool(link and (not link[1] or tail[later[0].end :].startswith(")")))
        statement.owners = later[0].names if owned else self._owners(statement, cues)
        self._read_comparison(statement, cues, later, rest)
        statement.metrics = self._metrics(before, tail)
        stage = statement.sentence.text[: statement.number.start][-REACH:] + " " + tail
        latest = [
            max((m.start() for m in words.finditer(stage)), default=-1)
            for words in (wording.CONFIRMED, wording.SEARCHED)
        ]
        statement.confirmed = latest[0] > latest[1] and not wording.IN_SEARCH.search(before + tail)
        statement.searched = bool(wording.SEARCHED.search(statement.sentence.text))
        statement.reported = self._is_reported(statement, cues, tail)
        if statement.role == "to" and (start := statement.partner):
            statement.direction = start.direction or statement.direction
            statement.metrics, statement.reported = statement.metrics or start.metrics, start.reported
        return later[0].end if owned else 0

    def _owners(self, statement: Statement, cues: list[Cue]) -> Names | None:
        if not cues or statement.role in ("from", "to") or statement.before.endswith((" to ", " from ")):
            return None
        between = statement.before[cues[-1].end :]
        if wording.OWNS_NEXT.fullmatch(_blanked(between, self.ledger.metrics_in(between), "@")):
            return cues[-1].names
        subjects = [cue for cue in cues if not cue.is_object]
        if not subjects or re.search(r"\b(?:against|versus|vs|compared|than|parent|others?|ablation)\b", between):
            return None
        listed = len(cues) > 1 and re.fullmatch(
            r",? (?:and|or) (?:the )?", statement.before[cues[-2].end : cues[-1].start]
        )
        return names_of(cues) if cues[-1].is_object or listed else cues[-1].names

    def _read_comparison(self, statement: Statement, cues: list[Cue], later: list[Cue], rest: str) -> None:
        number, before = statement.number, statement.before
        hedge = wording.OVER.search(before) or wording.UNDER.search(before)
        earlier = directions_in(before[: hedge.start()] if hedge else before)
        next_words = [found for found in directions_in(rest[:60]) if found[0] <= 1]
        own = directions_in(statement.written) if number.figure_of_speech else []
        if earlier and (
            wording.CLAUSE_BREAK.search(before[earlier[-1][1] :].removesuffix(", by ").removesuffix(", from "))
        ):
            earlier = []
        statement.direction = next((found[2] for found in (*next_words, *own, *reversed(earlier))), None)
        subjects = [cue for cue in cues if not cue.is_object and not before[cue.end :].startswith("'s")]
        objects = [cue for cue in (*later, *reversed(cues)) if cue.is_object]
        statement.second = objects[0].names if objects else None
        if subjects and (objects or next_words or self.ledger.evidence.baseline not in subjects[-1].names):
            pair = len(subjects) > 1 and not objects and not next_words
            statement.first = None if pair else subjects[-1].names

    def _metrics(self, before: str, tail: str) -> Names:
        """The metrics that it may be of. One that was never measured appears under its own name."""
        near = " ".join(tail.split(" ")[:4])
        adjacent = [
            cue for cue in self.ledger.metrics_in(near) if re.fullmatch(r"\s*(?:\w+ (?:in )?)?", near[: cue.start])
        ]
        if named := names_of(adjacent + self.ledger.metrics_in(before)):
            return named
        clause = wording.CLAUSE_BREAK.split(before)[-1][-40:] + " " + " ".join(tail.split()[:2])
        known = self.ledger.goal + " ".join(self.ledger.metrics).lower() + self.ledger.plan.rationale.lower()
        return frozenset(
            word for word in wording.QUANTITIES.findall(clause) if word.lower().replace(" ", "") not in known
        )

    def _is_reported(self, statement: Statement, cues: list[Cue], tail: str) -> bool:
        before = _blanked(statement.before, cues, "§")
        before = wording.QUANTITIES.sub("@", _blanked(before, self.ledger.metrics_in(before), "@"))
        pointed = statement.direction and (statement.number.unit != NONE or statement.metrics)
        named = self._names_a_result(tail) or wording.QUANTITIES.match(tail.lstrip())
        return bool(pointed or named or wording.REPORTS.search(before[-100:]))

    def _read_respectively(self, heads: list[Statement]) -> None:
        if len(heads) < 2 or "respectively" not in heads[0].sentence.text:
            return
        cues = self.ledger.holders_in(heads[0].sentence.text)
        for index, head in enumerate(heads):
            head.owners = cues[index].names if len(cues) == len(heads) else None
            head.metrics = names_of(self.ledger.metrics_in(head.sentence.text))

    def _read_cell(self, statement: Statement) -> None:
        cell, ledger, number = statement.sentence.passage, self.ledger, statement.number
        if statement.role in ("label", "count", "level") or len(re.findall(r"[^\W\d]{3,}", cell.text)) > 2:
            return
        heads = f"{cell.column} | {cell.row}"
        cues = ledger.holders_in(cell.column) + ledger.holders_in(cell.row.split(" | ")[0])
        subjects, objects = [cue for cue in cues if not cue.is_object], [cue for cue in cues if cue.is_object]
        statement.before = f"{heads} {statement.before}"
        statement.owners = statement.owners or (subjects[0].names if subjects else None)
        statement.first, statement.second = statement.owners, objects[0].names if objects else None
        statement.metrics = names_of(ledger.metrics_in(cell.column) or ledger.metrics_in(cell.row))
        statement.direction = statement.direction or next((found[2] for found in directions_in(cell.column)), None)
        stage = next(
            (text for text in (heads, cell.caption) if wording.CONFIRMED.search(text) or wording.SEARCHED.search(text)),
            "",
        )
        statement.searched = bool(wording.SEARCHED.search(stage))
        statement.confirmed = bool(stage) and not statement.searched
        statement.reported = bool(statement.metrics or (subjects and ledger.holders_in(cell.column)))
        if number.unit == NONE and (unit := re.search(r"[(\[]([^()\[\],]{1,20})[)\],]", cell.column)):
            known = unit_named(unit[1].strip())
            if known.dimension != unit[1].strip() or known.dimension in ("s", "m", "g", "B", "%", "×"):
                number.unit = known


def _pair(statements: list[Statement]) -> None:
    """Mark the two ends of each interval, and of each change "from A to B"."""
    for left, right in pairwise(statements):
        text, cell = left.sentence.text, left.sentence.passage
        between = text[left.number.end : right.number.start]
        if left.role or right.role not in ("", "count"):
            continue
        opening = left.preceding[-45:] if cell.kind != "cell" else f"{cell.column[-30:]} {left.preceding[-15:]}"
        joined = _RANGE.fullmatch(between)
        bracketed = re.search(r"[\[(]\s*$", opening) and re.match(r"\s*[\])]", right.following) and "→" not in between
        if joined and (bracketed or wording.INTERVAL.search(re.split(r"[)\]](?!\s*$)", opening)[-1])):
            left.role, right.role = "low", "high"
        elif wording.SPREAD.search(left.preceding):
            pass
        elif between.strip() == "→" or (opening.lower().endswith("from ") and between.endswith(" to ")):
            left.role, right.role, right.partner = "from", "to", left
        if joined and left.number.unit == NONE and (left.role or right.number.unit != RATIO) and between != ", ":
            left.number.unit = right.number.unit
