"""The facts as a prompt lists them. Of many cells it lists a part, and says so."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from ari.paper.cell_facts import condition_ids, prefix_of
from ari.paper.evidence import Evidence, Fact
from ari.protocol.measurement import Cell, Design, Findings

MOST_CELLS, MOST_POINTS, MOST_LOOKED_UP = 200, 100, 120
POINTS_OF_A_CURVE = 5


class Listing(NamedTuple):
    lines: list[str]
    left_out: int  # Estimates that are facts too.


def listing(evidence: Evidence, wanted: Collection[str] = ()) -> Listing:
    """The conclusion's facts, the contrasts before the cells. Any `wanted` cell or single value is among them."""
    cells = _cells(evidence)
    samples = (_sample(found.design, _cells_of(found, name)) for name, found in evidence.findings.items())
    shown = dict.fromkeys(
        [*(name for sample in samples for name in sample), *(name for name in wanted if name in cells)]
    )
    values = [name for name in wanted if name in evidence.facts and evidence.facts[name].kind == "value"]
    general = [fact for fact in evidence.facts.values() if fact.kind not in ("value", "bound", "margin")]
    facts = [fact for fact in general if fact.id not in cells and fact.id.removesuffix("_n") not in cells]
    facts += [evidence.facts[name] for name in (*shown, *values)]
    return Listing([line_of(evidence, fact) for fact in facts], len(cells) - len(shown))


def looked_up(evidence: Evidence, queries: Sequence[tuple[str, Sequence[str]]]) -> list[str]:
    """For each metric and levels, the estimates that are of that metric and at all those levels."""
    found = [
        line_of(evidence, evidence.facts[name])
        for name, cell in _cells(evidence).items()
        if any(metric == cell.metric and set(levels) <= set(cell.levels.values()) for metric, levels in queries)
    ]
    return found[:MOST_LOOKED_UP] + [f"and {len(found) - MOST_LOOKED_UP} more"] * (len(found) > MOST_LOOKED_UP)


def line_of(evidence: Evidence, fact: Fact) -> str:
    ends, repeats = evidence.interval(fact), evidence.facts.get(f"{fact.id}_n")
    span = f" [{ends[0].text}, {ends[1].text}]" if ends else ""
    n = f" of {repeats.text} repeats" if repeats and fact.levels else ""
    meaning = (
        "" if fact.id.startswith(f"{prefix_of(fact.experiment)}mean_") else f" ({fact.meaning})"
    )  # Such an id says it all.
    return f"{fact.id} = {fact.text}{span} {fact.unit}".rstrip() + n + meaning


def _cells(evidence: Evidence) -> dict[str, Cell]:
    return {fact: cell for name, found in evidence.findings.items() for fact, cell in _cells_of(found, name).items()}


def _cells_of(findings: Findings, experiment: str) -> dict[str, Cell]:
    pairs = zip(condition_ids(findings, experiment), findings.conditions, strict=True)
    return {name: row.cell for name, row in pairs if row.cell}


def _sample(design: Design, cells: dict[str, Cell]) -> list[str]:
    """What the tables hold, and evenly spaced points of each curve."""
    curves = defaultdict(list)
    for name, cell in cells.items():
        if design.is_plotted(cell):
            axis = design.axes[cell.metric]
            curves[cell.metric, *(item for item in cell.levels.items() if item[0] != axis)].append(name)
    of_first = sum(key[0] == next(iter(curves))[0] for key in curves)
    each = max(POINTS_OF_A_CURVE, MOST_POINTS // max(of_first, 1))
    points = [
        names[index]
        for names in curves.values()
        for index in dict.fromkeys(round(n * (len(names) - 1) / (each - 1)) for n in range(each))
    ]
    return [name for name, cell in cells.items() if not design.is_plotted(cell)][:MOST_CELLS] + points[:MOST_POINTS]
