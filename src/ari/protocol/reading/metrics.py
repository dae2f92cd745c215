"""Metrics as people write them: `seconds (lower is better), max_error (<= 1e-6)`."""

import math
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ari.errors import BadInput
from ari.protocol.goal import Direction, Metric
from ari.protocol.reading.outline import MAX_LINE, Line
from ari.protocol.reading.spelling import has_sentence_words, nearest, plain, unwrap
from ari.protocol.reading.values import Prose, number
from ari.protocol.report.units import is_unit

_BETTER = r"(?: values?)?(?: is| are| the| =)? better"
_DIRECTIONS = {
    "minimize": rf"\b(?:to )?minimi[sz](?:ed?|ing)\b|\b(?:the )?(?:lower|smaller|less|shorter|fewer){_BETTER}|↓|最小化",
    "maximize": rf"\b(?:to )?maximi[sz](?:ed?|ing)\b|\b(?:the )?(?:higher|larger|more|bigger|longer){_BETTER}|↑|最大化",
}
_SHORT_DIRECTIONS = {
    **dict.fromkeys(["min", "minimum", "minimize", "lower", "lowest", "smaller", "smallest", "decrease"], "minimize"),
    **dict.fromkeys(["max", "maximum", "maximize", "higher", "highest", "larger", "largest", "increase"], "maximize"),
}
_BOUND = re.compile(
    r"(?:must (?:be|stay) )?(?:(?P<at_most><=?|≤|at most|no more than|below|under)"
    r"|(?P<at_least>>=?|≥|at least|no less than|above|over)) ?(?P<value>[-+−]?\.?\d(?:[\w.^+−-]|,\d)*(?: ?%)?)",
    re.IGNORECASE,
)
_REMARK = re.compile(r"\(([^()]*)\)|\[([^\[\]]*)\]")
_LABEL = re.compile(r"""(?<=[(,;]) ?from ("[^"]+"|`[^`]+`|“[^”]+”|[^\s,;()]+(?=[,;)]))""")
_MARKS = {
    **dict.fromkeys(["geomean", "geometric mean"], "geometric"),
    **dict.fromkeys(["held back", "held-back", "heldback"], "held_back"),
}
_DESCRIPTION = re.compile(r": | [-–—]+ |—")


def parse_metrics(text: str) -> tuple[Metric, ...]:
    entries: list[str] = []
    text = re.sub(r"(?<=\w)\[(-?\d+|\*)\]", r".\1", unicodedata.normalize("NFKC", text))  # A list's entry in a path.
    for part in _split(unwrap(text)):
        only_qualifies = not _without_qualifiers(part).strip(" .") or _short_direction(part)
        if entries and (only_qualifies or _DESCRIPTION.search(_REMARK.sub("", entries[-1]))):
            entries[-1] += f" ({part})" if only_qualifies else f", {part}"
        else:
            entries.append(part)
    return tuple(map(_metric, entries))


def parse_direction(text: str) -> str:
    with suppress(ValueError):
        if direction := _metric(f"metric ({text})").direction:
            return direction
    raise Prose("write minimize or maximize")


def listed_metrics(lines: list[Line]) -> Iterator[Metric]:
    """Those under `## Success Metrics`. A line there that is a sentence is left to the model."""
    for line in lines:
        if line.section == "metrics" and not (line.heading or line.code) and len(line.text) < MAX_LINE:
            try:
                yield from parse_metrics(line.text)
            except Prose:
                continue
            except ValueError as error:
                raise line.error(f"{error}.") from error


def merge_metrics(metrics: list[Metric], direction: Direction | None, goal_text: str) -> tuple[Metric, ...]:
    """Each name once, with all that was said about it. With no metric stated, that of `metric_keyword`."""
    if not metrics and (keyword := re.search(r"metric_keyword: *(\w+)", goal_text)):
        metrics = [Metric(name=keyword[1])]
    if metrics and direction:
        metrics = [*metrics, Metric(name=metrics[0].name, direction=direction)]
    merged: dict[str, dict[str, Any]] = {}
    for metric in metrics:
        for field, value in metric.model_dump(exclude_defaults=True).items():
            if merged.setdefault(metric.name, {}).setdefault(field, value) != value:
                raise BadInput(f"the metric {metric.name} is stated twice, with another {field}. Keep one.")
    return tuple(Metric(**fields) for fields in merged.values())


def _split(text: str) -> list[str]:
    """At commas and semicolons outside brackets and numbers."""
    parts, depth = [""], 0
    for piece in re.split(r"([()\[\];、]|(?<!\d),|,(?!\d))", text):
        depth += (piece in ("(", "[")) - (piece in (")", "]"))
        if depth == 0 and piece in (",", ";", "、"):
            parts.append("")
        else:
            parts[-1] += piece
    if depth:
        raise ValueError("a bracket is not closed")
    return [part.strip().removeprefix("and ") for part in parts if part.strip()]


def _metric(entry: str) -> Metric:
    labels = [unwrap(found[1]) for found in _LABEL.finditer(entry)]
    entry = _LABEL.sub("", entry)
    remarks = [
        part.strip()
        for match in _REMARK.finditer(entry)
        for part in re.split(r"[,;](?!\d)", match[1] or match[2] or "")
    ]
    head, *described = _DESCRIPTION.split(_REMARK.sub("(", entry), maxsplit=1)
    name, implied = _name(head)
    remarks += implied
    directions = {way for way, pattern in _DIRECTIONS.items() if re.search(pattern, entry, re.IGNORECASE)}
    directions |= {way for remark in remarks + described if (way := _short_direction(remark))}
    if len(directions) > 1:
        raise ValueError(f"{name} is both to be minimized and maximized")
    marks = {_MARKS[plain(remark)]: True for remark in remarks if plain(remark) in _MARKS}
    unit = _unit([remark for remark in remarks if plain(remark) not in _MARKS])
    # A number in the description is a hope, and no constraint.
    fields: dict[str, Any] = {"direction": next(iter(directions), None), **_bounds(" ; ".join([head, *remarks]))}
    metric = Metric(name=name, unit=unit, label="".join(labels[:1]), **marks, **fields)
    if metric.held_back and metric.is_bounded:
        raise ValueError(f"a bound on {name} would steer the search, so it cannot also be held back")
    return metric


def _name(head: str) -> tuple[str, list[str]]:
    """The bare name, and the unit or direction that was written after it with no brackets."""
    name = unwrap(_without_qualifiers(head).partition("(")[0].strip(" .。:").removeprefix("the "))
    remarks = []
    if unit := re.fullmatch(r"(.+) in (\S+)", name):
        name, remarks = unwrap(unit[1]), [unit[2]]
    words = name.split()
    if len(words) > 3 or (len(words) > 1 and has_sentence_words(words)):
        raise Prose("write a name, like tour_length (minimize)")
    if not re.fullmatch(r"[\w*][\w ./@%^*+-]*", name):
        raise ValueError("name the metric as the evaluator reports it, like tour_length (minimize)")
    if len(words) > 1 and (short := _short_direction(words[-1])):
        return " ".join(words[:-1]), [*remarks, short]
    return name, remarks


def _short_direction(remark: str) -> str | None:
    word = unwrap(remark).lower().strip(" .")
    if word not in _SHORT_DIRECTIONS and len(word) > 5 and _without_qualifiers(word) == word:
        meant = nearest(word, ["minimize", "maximize", "lower is better", "higher is better"])
        if meant:
            raise ValueError(f"did you mean {meant}")
    return _SHORT_DIRECTIONS.get(word)


def _without_qualifiers(text: str) -> str:
    return re.sub("|".join(_DIRECTIONS.values()), "", _BOUND.sub("", text), flags=re.IGNORECASE)


def _bounds(text: str) -> dict[str, float]:
    bounds = {}
    for match in _BOUND.finditer(text):
        side = "at_most" if match["at_most"] else "at_least"
        value = number(match["value"].rstrip("."))
        strict = match[side].lower() in ("<", ">", "below", "under", "above", "over")
        bounds[side] = math.nextafter(value, -math.inf if side == "at_most" else math.inf) if strict else value
    if re.search(r"[<>≤≥]|\bat (least|most)\b", _BOUND.sub("", text)):
        raise ValueError("write a bound like (<= 1e-6) or (at least 0.9)")
    if bounds.get("at_least", -math.inf) > bounds.get("at_most", math.inf):
        raise ValueError("no value lies within these bounds")
    return bounds


def _unit(remarks: list[str]) -> str:
    """What is left of the remarks beside directions and bounds. There is nothing else that one could be."""
    units = []
    for remark in remarks:
        rest = unwrap(re.sub(r"^(?:in |unit:? )", "", _without_qualifiers(remark).strip()))
        if rest in ("", "primary", "and") or _short_direction(rest):
            continue
        if " " in rest or (_BOUND.search(remark) and not is_unit(rest)) or nearest(plain(rest), [*_MARKS, "hidden"]):
            raise ValueError(
                f"`{remark}` is not understood. A metric's brackets take minimize or maximize, a unit, geomean, held "
                'back, from "a label", and bounds like <= 1e-6. Put any other words after the brackets and a colon'
            )
        units.append(rest)
    return next(iter(units), "")
