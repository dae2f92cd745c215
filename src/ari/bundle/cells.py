"""The declared contrasts that a bundle claims. To the recipe each side is one more named value of a measurement."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from ari.measure.scoring import cells_of
from ari.protocol.measurement import Cell, Contrast, Findings, Measurement, Series
from ari.protocol.plan import Plan
from ari.protocol.rows import LAST, Key, value_at
from ari.rundir.blobs import Blobs
from ari.rundir.state import RunState

Side = tuple[str, list[Measurement]]  # The name of a value, and the repeats that have it.


class Declared(NamedTuple):
    experiment: str  # Empty for the conclusion's own.
    contrast: Contrast
    first: Side
    second: Side
    protocol: Plan


class ClaimedCells:
    def __init__(self, state: RunState, blobs: Blobs) -> None:
        assert state.plan is not None
        self._state, self._plan, self._blobs = state, state.plan, blobs
        self.keys: dict[str, tuple[str, Key]] = {}
        self._known: dict[str, Measurement] = {}
        named = list(self._named())  # It fills `keys`, which the rest needs whole.
        self.declared = [
            Declared(name, contrast, self._side(*first), self._side(*second), protocol)
            for name, contrast, (first, second), protocol in named
        ]

    def _named(self) -> Iterator[tuple[str, Contrast, list[tuple[str, Series]], Plan]]:
        state, result = self._state, self._state.confirmation
        tables: list[tuple[str, Findings, dict[str, str], Plan]] = (
            [("", result.findings, {}, self._plan)] if result else []
        )
        for one in state.outcomes:
            # A cell has its own level of any other factor, or none if its metric was not reported by that factor.
            only = {name: level for name, level in one.experiment.only.items() if name in one.experiment.averaged}
            tables += [(one.experiment.name, one.findings, only, one.experiment.protocol)] if one.findings else []
        for name, findings, only, protocol in tables:
            for contrast in findings.contrasts:
                series = [findings.series[index] for index in contrast.series] if findings.series else self._as_issued()
                # A mean over the cells that all arms have is no value of any one measurement.
                if series and not (findings.design.unshared and contrast.cells[0].metric in findings.design.averaged):
                    sides = zip(contrast.cells, series, strict=True)
                    yield name, contrast, [(self._name(cell, one, only), one) for cell, one in sides], protocol

    def _as_issued(self) -> list[Series]:
        """The sides of a contrast that was recorded without them."""
        result = self._state.confirmation
        assert result is not None
        sides = result.candidate_measurements, result.baseline_measurements or result.candidate_measurements
        return [Series(arm="", node=result.node or "", measurements=ids) for ids in sides]

    def _name(self, cell: Cell, series: Series, only: dict[str, str]) -> str:
        """The arm and its parameters are no part of it: those say which measurements have it."""
        first = self._state.measurements[series.measurements[0]] if series.measurements else None
        rows = first.rows if first else None
        levels = {name: level for name, level in (only | cell.levels).items() if rows and name in rows.factors}
        if not (first and levels):
            return cell.metric
        own = Cell(metric=cell.metric, levels=levels)
        reported = cells_of(self._blobs, first).get(cell.metric, {}) if own.ends_a_curve else {}
        has_plain_values = any(LAST not in dict(key).values() for key in reported)
        name = f"{cell.metric} [{own.name(with_end=has_plain_values)}]"
        self.keys[name] = cell.metric, tuple(sorted(levels.items()))
        return name

    def _side(self, name: str, series: Series) -> Side:
        return name, [self.added_to(self._state.measurements[used]) for used in series.measurements]

    def added_to(self, measurement: Measurement) -> Measurement:
        if not (self.keys and measurement.rows and measurement.split == "confirm"):
            return measurement
        if measurement.id not in self._known:
            cells, values = cells_of(self._blobs, measurement), dict(measurement.values)
            for name, (metric, key) in self.keys.items():
                with suppress(KeyError):
                    values[name] = value_at(cells[metric], key, geometric=metric in self._plan.geometric)
            finite = {name: value for name, value in values.items() if math.isfinite(value)}
            self._known[measurement.id] = measurement.model_copy(update={"values": finite})
        return self._known[measurement.id]

    def for_recipe(self, plan: Plan, measurements: Sequence[Measurement]) -> dict[str, Any]:
        """How `reproduce.sh` is to read rows under this protocol."""
        state = self._state
        tables = [found.rows for found in measurements if found.rows]
        searched = plan.serves == "search" and not plan.study
        baseline = state.tree.baseline.measurement if state.tree.baseline and searched else None
        # Listing the baseline's cells is needed only where some candidate has others too.
        differ = baseline and len({table.cells for table in tables}) > 1
        ranked = cells_of(self._blobs, baseline) if baseline and differ else {}
        return {
            "binding": bool(state.goal.factors) and plan.serves != "own_program",
            "geometric": plan.geometric,
            "cells": self.keys,
            "ranked_over": {metric: list(cells) for metric, cells in ranked.items()},
        }
