"""What a sentence says of each of its numbers: whose it is, of what, when it was measured, which way it points."""

import re
from dataclasses import dataclass, field, replace
from itertools import pairwise

from ari.paper.gate import wording
from ari.paper.gate.findings import Finding
from ari.paper.gate.ledger import Ledger
from ari.paper.gate.mentions import Mention, NumberScanner
from ari.paper.gate.names import Cue, Names, names_of, squeezed
from ari.paper.gate.sentences import REACH, Sentence, directions_in
from ari.paper.gate.units import NONE, PERCENT, RATIO, is_known, unit_named

SMALL = 12  # A bare integer up to this is ordinary prose, unless it is offered as a result.
NO_RESULTS = ("label", "count", "level")
INTERVAL_PARTS = ("low", "high", "margin")
_RANGE = re.compile(r"\s*(?:to|and|,|;|-+|–|→)\s*")


@dataclass(eq=False)
class Statement:
    sentence: Sentence
    number: Mention
    role: str = ""  # One of NO_RESULTS or INTERVAL_PARTS, "from" or "to"; empty for any other number.
    before: str = ""  # Back to the result before it.
    after: str = ""  # To the end of its clause, or to the next result.
    owners: Names | None = None  # Whose value it is said to be.
    # In a comparison: what is compared, and with what.
    first: Names | None = None
    second: Names | None = None
    metrics: Names = frozenset()
    direction: str | None = None  # A key of `wording.DIRECTIONS`.
    confirmed: bool = False
    searched: bool = False
    reported: bool = False  # It is offered as a result, so that equalling some constant is no excuse.
    partner: Statement | None = field(default=None, repr=False)  # An interval's estimate, or the "from" of a "to".

    @property
    def line(self) -> int:
        return self.sentence.line(self.number.start)

    @property
    def written(self) -> str:
        return self.sentence.source[self.number.start : self.number.end]

    @property
    def preceding(self) -> str:
        return self.sentence.text[max(self.number.start - 100, 0) : self.number.start]

    @property
    def following(self) -> str:
        return self.sentence.text[self.number.end : self.number.end + 80]

    def finding(self, kind: str, message: str, measured: str = "") -> Finding:
        source, start, end = self.sentence.source, self.number.start, self.number.end
        stop = source.find(" ", end + 25)
        around = source[source.rfind(" ", 0, max(start - 40, 0)) + 1 : stop if stop > 0 else None]
        return Finding(kind, self.line, message, " ".join(around.split())[:200], measured)


class StatementReader:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger, self.names = ledger, ledger.names
        self.scanner = NumberScanner(frozenset(fact.unit for fact in ledger.facts.values()))
        self._own_words = ledger.goal + squeezed(" ".join([*ledger.metrics, *ledger.conditions, ledger.plan.rationale]))

    def read(self, sentence: Sentence) -> list[Statement]:
        statements = [Statement(sentence, number) for number in self.scanner.scan(sentence.text)]
        for statement in statements:
            statement.role = _role(statement)
        for left, right in pairwise(statements):
            _pair(left, right)
        # An interval's parts take the context of their estimate, whose own context reaches past them.
        groups: list[list[Statement]] = []
        for statement in statements:
            if statement.role in INTERVAL_PARTS and groups:
                groups[-1].append(statement)
            elif statement.role not in NO_RESULTS:
                groups.append([statement])
        self._read_groups(sentence, groups)
        for head, *parts in groups:
            for part in parts:
                estimate = None if head.role == "low" else head
                vars(part).update(vars(replace(head, number=part.number, role=part.role, partner=estimate)))
        return statements

    def _read_groups(self, sentence: Sentence, groups: list[list[Statement]]) -> None:
        text, start = sentence.text, 0
        stops = [group[0].number.start for group in groups[1:]] + [len(text)]
        for group, stop in zip(groups, stops, strict=False):
            head, end = group[0], group[-1].number.end
            head.before = text[start : head.number.start][-REACH:]
            head.after = wording.CLAUSE_BREAK.split(text[end:stop][:REACH], maxsplit=1)[0]
            start = end + self._read_context(head)
            if sentence.passage.kind == "cell" and len(re.findall(r"[^\W\d]{3,}", text)) <= 2:
                self._read_cell(group)
        if len(groups) > 1 and "respectively" in text:
            cues, metrics = self.names.holders_in(text), names_of(self.names.metrics_in(text))
            for index, (head, *_) in enumerate(groups):
                head.owners, head.metrics = cues[index].names if len(cues) == len(groups) else None, metrics

    def _read_context(self, statement: Statement) -> int:
        """Returns how much of the text after the number was used to name its owner."""
        before, after = statement.before, statement.after
        earlier, later = self.names.holders_in(before), self.names.holders_in(after)
        link = wording.OWNED_BY_NEXT.fullmatch(after[: later[0].start]) if later else None
        owned = bool(link and (not link[1] or after[later[0].end :].startswith(")")))
        statement.owners = later[0].names if owned else _owners(statement, earlier)
        self._read_comparison(statement, earlier, later)
        statement.metrics = self._unmeasured(statement) or self._metrics(before, after)
        _read_stage(statement)
        pointed = statement.direction and (statement.number.unit != NONE or statement.metrics)
        statement.reported = bool(pointed or _names_a_result(after) or wording.REPORTS.search(before[-100:]))
        if statement.role == "to" and (start := statement.partner):
            statement.direction = start.direction or statement.direction
            statement.metrics, statement.reported = statement.metrics or start.metrics, start.reported
        return later[0].end if owned else 0

    def _read_comparison(self, statement: Statement, earlier: list[Cue], later: list[Cue]) -> None:
        before = statement.before
        hedge = wording.OVER.search(before[-20:]) or wording.UNDER.search(before[-20:])
        leading = directions_in(before[: -len(hedge[0])] if hedge else before)[-1:]
        if leading and wording.CLAUSE_BREAK.search(re.sub(", (?:by|from) $", "", before[leading[0][1] :])):
            leading = []
        trailing = [found for found in directions_in(statement.following) if found[0] <= 1]
        own = directions_in(statement.written) if statement.number.figure_of_speech else []
        statement.direction = next((key for _, _, key in (*trailing, *own, *leading)), None)
        subjects = [cue for cue in earlier if not cue.is_object and not before[cue.end :].startswith("'s")]
        objects = [cue for cue in (*later, *reversed(earlier)) if cue.is_object]
        statement.second = objects[0].names if objects else None
        # "Between A and B" orders nothing, and "the baseline was improved by 5%" is about the candidate.
        alone = len(subjects) == 1 and self.ledger.evidence.baseline not in subjects[0].names
        if subjects and (objects or trailing or alone) and not wording.ANOTHER.search(_to_object(before, subjects[-1])):
            statement.first = subjects[-1].names

    def _unmeasured(self, statement: Statement) -> Names:
        """What is said to be halved or doubled, if the run never measured it: half the cost is not half the time."""
        match = wording.SHARE_OF.match(statement.following) or wording.MEASURE_CHANGED.search(statement.preceding)
        quantity = match["quantity"] if match and statement.number.figure_of_speech else None
        if not quantity or squeezed(quantity) in self._own_words:
            return frozenset()
        timed = any(map(self.ledger.is_a_time, [*self.ledger.metrics, *self.ledger.conditions]))
        return frozenset() if timed and wording.TIME.fullmatch(quantity) else frozenset([quantity])

    def _metrics(self, before: str, after: str) -> Names:
        """The metrics that it may be of. One that was never measured appears under its own name."""
        next_to = [c for c in self.names.metrics_in(after) if re.fullmatch(r"\s*(?:\w+ (?:in )?)?", after[: c.start])]
        if named := names_of(next_to + self.names.metrics_in(before)):
            return named
        clause = " ".join([*wording.CLAUSE_BREAK.split(before)[-1].split()[-5:], *after.split()[:2]])
        return frozenset(word for word in wording.QUANTITIES.findall(clause) if squeezed(word) not in self._own_words)

    def _read_cell(self, group: list[Statement]) -> None:
        head, cell, names = group[0], group[0].sentence.passage, self.names
        above, beside = names.holders_in(cell.column), names.holders_in(cell.row.split(" | ")[0])
        subjects = [cue for cue in above + beside if not cue.is_object]
        head.before = f"{cell.column} | {cell.row} | {head.before}"
        head.first = head.owners = head.owners or (subjects[0].names if subjects else None)
        head.second = next((cue.names for cue in above + beside if cue.is_object), None)
        head.metrics = names_of(names.metrics_in(cell.column) or names.metrics_in(cell.row.split(" | ")[0]))
        head.direction = head.direction or next((key for _, _, key in directions_in(cell.column)), None)
        stages = (text for text in (cell.column, cell.caption) if _speaks_of_a_stage(text))
        head.searched = bool(wording.SEARCHED.search(stage := next(stages, "")))
        head.confirmed = bool(stage) and not head.searched
        head.reported = bool(head.metrics or above)
        unit = re.search(r"[(\[]([^()\[\],]{1,20})[)\],]", cell.column)
        for statement in group:
            if statement.number.unit == NONE and unit and is_known(unit[1].strip()):
                statement.number.unit = unit_named(unit[1].strip())


def _speaks_of_a_stage(text: str) -> bool:
    return bool(wording.CONFIRMED.search(text) or wording.SEARCHED.search(text))


def _to_object(before: str, subject: Cue) -> str:
    """The words after the subject, as far as they may bring in something else that goes unnamed."""
    return re.split(r"\b(?:than|against|versus|vs|compared)\b", before[subject.end :])[0]


def _role(statement: Statement) -> str:
    number, before, after = statement.number, statement.preceding, statement.following
    if number.unit == PERCENT and (wording.LEVEL.match(after) or before.endswith(("level of ", "jointly at "))):
        return "level"
    if before.rstrip().endswith(("±", "+/-")):
        return "margin"
    if number.figure_of_speech:
        return "" if _describes_a_result(statement) else "label"
    if number.unit != NONE:
        return ""
    if wording.LABEL.search(before[-40:]) and not statement.written.startswith("0."):
        return "label"
    noun = re.match(r"[ -]([^\W\d_]+)", after)
    counts = noun and not wording.FUNCTION_WORD.fullmatch(noun[1]) and not _names_a_result(after)
    wins = wording.COUNTED["wins"].match(after) or wording.WINS.search(before)
    return "count" if number.whole and (counts or wins or statement.written.lower() == "one") else ""


def _names_a_result(after: str) -> bool:
    return bool(wording.NAMES_RESULT.match(after)) or any(start == 1 for start, _, _ in directions_in(after[:30]))


def _describes_a_result(statement: Statement) -> bool:
    """Tells "twice as fast" and "halves the error" from "measured twice" and "half of the candidates"."""
    before, after = statement.preceding, statement.following
    if wording.HEDGE.search(before) or before.endswith((" first ", " second ")):
        return False
    changed = statement.written != "twice" and wording.MEASURE_CHANGED.search(before[-60:])
    return bool(wording.MULTIPLE_OF.match(after) or wording.SHARE_OF.match(after) or changed)


def _pair(left: Statement, right: Statement) -> None:
    """Mark them if they are the two ends of an interval, or of a change "from A to B"."""
    if left.role or right.role not in ("", "count"):
        return
    between = left.sentence.text[left.number.end : right.number.start]
    opening = f"{left.sentence.passage.column[-30:]} {left.preceding[-60:]}"
    joined = _RANGE.fullmatch(between)
    bracketed = re.search(r"[\[(]\s*$", opening) and re.match(r"\s*[\])]", right.following) and "→" not in between
    bracketed = bracketed and not all(end.number.whole and abs(end.number.value) <= SMALL for end in (left, right))
    if joined and (bracketed or wording.INTERVAL.search(re.split(r"[)\]](?!\s*$)", opening)[-1])):
        left.role, right.role = "low", "high"
    elif wording.SPREAD.search(left.preceding):
        pass
    elif between.strip() == "→" or (opening.lower().endswith("from ") and between.endswith(" to ")):
        left.role, right.role, right.partner = "from", "to", left
    if joined and left.number.unit == NONE and (left.role or (right.number.unit != RATIO and between != ", ")):
        left.number.unit = right.number.unit


def _owners(statement: Statement, cues: list[Cue]) -> Names | None:
    before = statement.before
    if not cues or statement.role in ("from", "to") or before.endswith((" to ", " from ")):
        return None
    between = before[cues[-1].end :]
    # In "slower than B (3 against 2)" the first number is not B's.
    if wording.OWNS_NEXT.fullmatch(between) and not (cues[-1].is_object and wording.OPPOSED.match(statement.following)):
        return cues[-1].names
    if all(cue.is_object for cue in cues) or wording.ANOTHER.search(between):
        return None
    listed = len(cues) > 1 and re.fullmatch(r",? (?:and|or) (?:the )?", before[cues[-2].end : cues[-1].start])
    return names_of(cues) if cues[-1].is_object or listed else cues[-1].names


def _read_stage(statement: Statement) -> None:
    """Of the words for the search and for the confirmation, the last up to the end of its clause count."""
    text = f"{statement.sentence.text[: statement.number.start][-REACH:]} {statement.after}"
    confirmed, searched = (
        max((match.start() for match in words.finditer(text)), default=-1)
        for words in (wording.CONFIRMED, wording.SEARCHED)
    )
    claimed = confirmed > searched or wording.AS_CONFIRMED.search(statement.following)
    statement.confirmed = bool(claimed and not wording.IN_SEARCH.search(statement.before + statement.after))
    statement.searched = bool(wording.SEARCHED.search(statement.sentence.text))
