"""The numbers that a bundle claims, each with the rule by which a new measurement of it is judged."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean, stdev
from typing import Any

from ari.analysis.statistics import interval, same
from ari.bundle.cells import ClaimedCells, Declared, Side
from ari.protocol.expressions import names_in
from ari.protocol.measurement import Confirmation, Interval, Measurement
from ari.records import fingerprint
from ari.rundir.state import RunState
from ari.tree import Node

FALSE_ALARM = 0.01

Claim = dict[str, Any]

_CLOCKED = re.compile(
    r"time|second|latency|duration|elapsed|throughput|speed|flops|(?:^|[\W_])[mµun]?s(?:ecs?)?$", re.I
)


def claims_of(state: RunState, cells: ClaimedCells, nodes: Sequence[Node], main: Sequence[Node]) -> list[Claim]:
    """Every declared comparison, and the goal's metrics in the search. Those of the `main` nodes decide."""
    sheet = _Sheet(state, cells)
    claims = list(sheet.confirmed(state.confirmation)) if state.confirmation else []
    if len(main) == 2 and not any(claim["second"] for claim in claims):
        claims += sheet.search_ratio(*main)
    claims += filter(None, map(sheet.declared_contrast, cells.declared))
    claims += [claim for node in nodes for claim in sheet.searched(node, decides=node in main)]
    has_ratio = any(claim["rule"] == "ratio" for claim in claims)
    for claim in claims:
        claim["decides"] &= claim["rule"] != "timing" or (claim["primary"] and not has_ratio)
    alpha = FALSE_ALARM / max(sum(claim["decides"] for claim in claims), 1)
    for claim in claims:
        noise = claim.pop("noise")
        needed = claim["rule"] in ("noisy", "ratio") and len(noise) > 1
        claim["spread"] = float(f"{interval(0, stdev(noise), len(noise), alpha)[1]:.4g}") if needed else 0.0
    return claims


class _Sheet:
    def __init__(self, state: RunState, cells: ClaimedCells) -> None:
        assert state.plan is not None
        self.state, self.plan = state, state.plan
        self.cells = cells
        conditions = state.confirmation.conditions if state.confirmation else ()
        self.conditions = [row.cell.metric for row in conditions if row.cell and not row.cell.levels]
        contrasted = (side[0] for one in cells.declared for side in (one.first, one.second))
        self.primary = {self.plan.metric, *self.conditions, *contrasted}
        self.timed = {s[0] for one in cells.declared for s in (one.first, one.second) if one.protocol.exclusive}
        checked = (name for check in self.plan.correctness for name in names_in(check))
        self.declared = {*self.primary, *(metric.name for metric in self.plan.other_metrics), *checked}
        groups: dict[tuple[str, str], list[Measurement]] = defaultdict(list)
        for measurement in state.measurements.values():
            if measurement.valid and measurement.purpose not in ("warmup", "control", "experiment"):
                groups[_files(measurement), measurement.split].append(cells.added_to(measurement))
        # For each set of files, its longest series of repeats.
        self.repeats = {
            files: group for (files, _), group in sorted(groups.items(), key=lambda g: len(g[1])) if group[1:]
        }
        self._borrowed: dict[str, list[float]] = {}  # By metric; most nodes have no repeats of their own.

    def searched(self, node: Node, *, decides: bool) -> Iterator[Claim]:
        assert node.measurement is not None
        for name in (name for name in node.values if name in (self.declared if decides else self.primary)):
            noise = self._noise(name, node.measurement)
            label = f"{name} of {node.name} in the search"
            yield self._claim(label, node.name, name, [node.measurement], noise, decides=decides)

    def search_ratio(self, ours: Node, theirs: Node) -> list[Claim]:
        """Timings that were never confirmed still need a comparison that holds on another machine."""
        assert ours.measurement and theirs.measurement
        name = self.plan.metric
        if self.plan.study or self._rule(name, self._noise(name, ours.measurement), [ours.values[name]]) != "timing":
            return []
        sides = (name, [ours.measurement]), (name, [theirs.measurement])
        return [self._comparison(f"{name} of {ours.name} minus {theirs.name} in the search", ours.name, *sides, None)]

    def confirmed(self, result: Confirmation) -> Iterator[Claim]:
        tree, name = self.state.tree, result.metric
        ours = [self.cells.added_to(self.state.measurements[used]) for used in result.candidate_measurements]
        theirs = [self.cells.added_to(self.state.measurements[used]) for used in result.baseline_measurements]
        if result.node and ours:
            node = tree[result.node]
            if theirs:
                sides = (name, ours), (name, theirs)
                label = f"{name} of {node.name} minus baseline, confirmed"
                yield self._comparison(label, node.name, *sides, result.interval, result.difference)
            for measured in self.conditions or [name]:
                if any(measured in repeat.values for repeat in ours):
                    yield self._mean(node.name, measured, ours)
        if result.baseline_node and theirs:
            yield self._mean(tree[result.baseline_node].name, name, theirs)

    def declared_contrast(self, one: Declared) -> Claim | None:
        contrast, (first, ours), (second, theirs) = one.contrast, one.first, one.second
        if not any(first in a.values and second in b.values for a, b in zip(ours, theirs, strict=False)):
            return None
        metric = contrast.cells[0].metric
        of = "" if contrast.first == metric else f"{metric} of "
        label = (
            f"{of}{contrast.first} minus {contrast.second}, {f'in {one.experiment}' if one.experiment else 'confirmed'}"
        )
        arm = self.state.tree[ours[0].node].name
        return self._comparison(label, arm, one.first, one.second, contrast.interval, contrast.difference)

    def _mean(self, arm: str, name: str, repeats: list[Measurement]) -> Claim:
        repeats = [repeat for repeat in repeats if name in repeat.values]
        noise = _values(name, repeats) if repeats[1:] else self._noise(name, repeats[0])
        return self._claim(f"{name} of {arm}, confirmed", arm, name, repeats, noise, decides=True)

    def _comparison(
        self, label: str, arm: str, first: Side, second: Side, bounds: Interval | None, stated: float | None = None
    ) -> Claim:
        """`stated` is the difference as the paper has it."""
        pairs = [
            (a, b) for a, b in zip(first[1], second[1], strict=False) if first[0] in a.values and second[0] in b.values
        ]
        ours, theirs = [a for a, _ in pairs], [b for _, b in pairs]
        values = list(zip(_values(first[0], ours), _values(second[0], theirs), strict=True))
        rules = {self._mean(arm, name, side)["rule"] for name, side in ((first[0], ours), (second[0], theirs))}
        if "timing" in rules and min(map(min, values)) > 0:
            rule, noise = "ratio", [math.log(a / b) for a, b in values]
        else:
            rule = "exact" if rules == {"exact"} else "noisy" if pairs[1:] else "unrepeated"
            noise = [a - b for a, b in values]
        return self._claim(label, arm, first[0], ours, noise, decides=True) | {
            "rule": rule,
            "recorded": fmean(a - b for a, b in values) if stated is None else stated,
            "second": {"name": second[0], "trials": [measurement.id for measurement in theirs]},
            "significant": bool(bounds and bounds[0] * bounds[1] > 0),
            "null": bool(bounds and bounds[0] * bounds[1] <= 0),
            # A difference of nearly equal values has fewer sound digits than either of them.
            "rounding": 0.0 if rule == "ratio" else 1e-9 * max(abs(value) for pair in values for value in pair),
        }

    def _claim(
        self, label: str, arm: str, name: str, trials: list[Measurement], noise: list[float], *, decides: bool
    ) -> Claim:
        return {
            "label": label,
            "configuration": arm,
            "recorded": fmean(_values(name, trials)),
            "first": {"name": name, "trials": [measurement.id for measurement in trials]},
            "second": None,
            "rule": self._rule(name, noise, _values(name, trials)),
            "noise": noise,
            "rounding": 0.0,
            "significant": False,
            "primary": name in self.primary,
            "decides": decides,
        }

    def _noise(self, name: str, measurement: Measurement) -> list[float]:
        """Repeats of these very files, else the most scattered repeats of any others."""
        if own := self.repeats.get(_files(measurement)):
            return _most_scattered(name, [own])
        if name not in self._borrowed:
            self._borrowed[name] = _most_scattered(name, self.repeats.values())
        return self._borrowed[name]

    def _rule(self, name: str, noise: list[float], values: list[float]) -> str:
        confirmation, primary = self.state.confirmation, name in self.primary
        found_exact = name == self.plan.metric and confirmation and confirmation.basis in ("exact", "held_out", "items")
        if same(noise) if noise else found_exact:
            return "exact"
        clocked = (
            _CLOCKED.search(name)
            or name in self.timed
            or (primary and (self.plan.exclusive or _CLOCKED.search(self.plan.unit)))
        )
        return "timing" if clocked and min(values) > 0 else "noisy" if noise else "unrepeated"


def _most_scattered(name: str, groups: Iterable[Sequence[Measurement]]) -> list[float]:
    series = (_values(name, group) for group in groups)
    return max((values for values in series if values[1:]), key=stdev, default=[])


def _files(measurement: Measurement) -> str:
    return fingerprint([measurement.changes, measurement.kept])


def _values(name: str, measurements: Sequence[Measurement]) -> list[float]:
    return [measurement.values[name] for measurement in measurements if name in measurement.values]
