"""The cells whose contrasts a bundle claims. To the recipe each is one more named value of a measurement."""

import math
from typing import Any

from ari.measure.scoring import cells_of
from ari.protocol.measurement import Cell, Measurement
from ari.rundir.blobs import Blobs
from ari.rundir.state import RunState


def value_name(cell: Cell) -> str:
    """An arm is no part of it: that says which measurements have it."""
    levels = {name: level for name, level in cell.levels.items() if name != "arm"}
    return f"{cell.metric} [{Cell(metric=cell.metric, levels=levels).name()}]" if levels else cell.metric


class ClaimedCells:
    def __init__(self, state: RunState, blobs: Blobs) -> None:
        self._state, self._blobs = state, blobs
        result = state.confirmation
        # A mean over the cells that all arms have is no cell of any one measurement.
        self.contrasts = [
            contrast
            for contrast in (result.contrasts if result else ())
            if result and contrast.cells[0].metric not in result.design.averaged
        ]
        cells = (cell for contrast in self.contrasts for cell in contrast.cells if value_name(cell) != cell.metric)
        self.keys = {
            value_name(cell): (cell.metric, tuple(sorted(item for item in cell.levels.items() if item[0] != "arm")))
            for cell in cells
        }
        self._known: dict[str, Measurement] = {}

    def added_to(self, measurement: Measurement) -> Measurement:
        if not (self.keys and measurement.rows and measurement.split == "confirm"):
            return measurement
        if measurement.id not in self._known:
            cells = cells_of(self._blobs, measurement)
            found = {name: cells.get(metric, {}).get(key, math.nan) for name, (metric, key) in self.keys.items()}
            values = measurement.values | {name: value for name, value in found.items() if math.isfinite(value)}
            self._known[measurement.id] = measurement.model_copy(update={"values": values})
        return self._known[measurement.id]

    def for_recipe(self, measurements: list[Measurement]) -> dict[str, Any]:
        """How `reproduce.sh` is to read rows."""
        state, plan = self._state, self._state.plan
        assert plan is not None
        tables = [found.rows for found in measurements if found.rows]
        baseline = state.tree.baseline.measurement if state.tree.baseline and not plan.study else None
        # Listing the baseline's cells is needed only where some candidate has others too.
        differ = baseline and len({table.cells for table in tables}) > 1
        ranked = cells_of(self._blobs, baseline) if baseline and differ else {}
        return {
            "binding": bool(state.goal.factors),
            "geometric": plan.geometric,
            "cells": self.keys,
            "ranked_over": {metric: list(cells) for metric, cells in ranked.items()},
        }
