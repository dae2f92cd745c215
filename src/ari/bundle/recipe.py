"""`scripts/recipe.json`: the measurements that `reproduce.sh` can repeat, and where each one's files lie."""

from collections.abc import Iterator
from itertools import chain, zip_longest
from typing import Any

from ari.bundle.cells import ClaimedCells
from ari.bundle.claims import claims_of
from ari.measure.reporting import reading_of
from ari.measure.staging import Contents, candidate_contents, stage
from ari.protocol.measurement import Measurement
from ari.protocol.plan import RUN_SECONDS
from ari.rundir.blobs import Blobs
from ari.rundir.state import RunState
from ari.tree import Node

RECIPE = "scripts/recipe.json"
LEAST_BUDGET = 60.0  # Seconds that a reader's re-run may take, however quick the search was.
READER_SHARE = 0.2
LEAST_TIMEOUT = 600  # For one command. It comes from no setting, so that none can change the digest.
FIRST_PAIRS = 5  # These are repeated before the other nodes, and the rest after them.

Json = dict[str, Any]


def data_place(path: str) -> str:
    """Where a shared or hidden input lies, if it is in the bundle at all."""
    return f"data/{path}"


def measuring_seconds(state: RunState) -> float:
    return sum(measurement.seconds for measurement in state.measurements.values())


class Recipe:
    def __init__(self, state: RunState, blobs: Blobs, winner: Node) -> None:
        assert state.plan is not None
        self._state, self._plan, self._winner = state, state.plan, winner
        self._cells = ClaimedCells(state, blobs)
        self._places: dict[tuple[str, str], str] = {}
        self._hidden = {path for path, file in state.inputs.items() if file.access == "hidden"}
        confirmation, tree = state.confirmation, state.tree
        tested = tree[confirmation.node] if confirmation and confirmation.node else winner
        self._main = _distinct(tested, None if self._plan.study else tree.baseline)
        telling = (node for node in tree if node.label in ("ablation", "validation"))
        likeliest_stated_first = (*tree.ranking[:10], *tree.ancestors(tested), *telling, *tree.ranking)
        # Kept outputs can be of any size, so only the main nodes bring theirs.
        others = (node for node in likeliest_stated_first if node.measurement and not node.measurement.kept)
        self._nodes = _distinct(winner, *self._main, *others)
        self.content = self._write()

    @property
    def blobs(self) -> dict[str, str]:
        """The files that the trials need, each once: place in the bundle to blob."""
        return {place: blob for (_, blob), place in self._places.items()}

    def _write(self) -> Json:
        state, plan, presented = self._state, self._plan, self._winner.measurement
        assert presented is not None
        if not state.runs_code:
            return {"budget": 0, "trials": [], "claims": []}
        self._place_all(candidate_contents(state, presented.changes, presented.kept), self._winner)
        usual = self._layout(presented, self._winner)
        trials: dict[str, Json] = {}
        for measurement, node, essential in self._by_priority():
            trials.setdefault(measurement.id, self._trial(measurement, node, usual, essential))
        timed = RUN_SECONDS in (plan.metric, *(metric.name for metric in plan.other_metrics))
        return {
            "budget": max(LEAST_BUDGET, round(READER_SHARE * measuring_seconds(state))),
            "timeout": max(LEAST_TIMEOUT, round(10 * max(trial["seconds"] for trial in trials.values()))),
            "hides": bool(self._hidden),
            "run_timer": RUN_SECONDS if timed else None,
            "withheld_from_scoring": stage(state, plan, {}, {}, "confirm").withheld_from_scoring,
            "build": plan.build,
            "vary": plan.vary,
            "reading": reading_of(state, plan)._asdict(),
            "places": state.goal.places,
            "folders": state.goal.folders,
            "tools": list(state.goal.tools),
            "own_imports": state.environment.own_imports if state.environment else (),
            "shared": sorted(path for path, file in state.inputs.items() if file.shared),
            "executable": sorted(path for path, file in state.inputs.items() if file.executable),
            "rows": self._cells.for_recipe([state.measurements[name] for name in trials]),
            "files": usual,
            "trials": list(trials.values()),
            "claims": claims_of(state, self._cells, self._nodes, self._main),
        }

    def _by_priority(self) -> Iterator[tuple[Measurement, Node, bool]]:
        """Each measurement, its node, and whether it is repeated whatever the cost."""
        state, result = self._state, self._state.confirmation
        searched = {node.id: (node.measurement, node) for node in self._nodes if node.measurement}
        pairs: list[list[tuple[Measurement, Node]]] = []
        if result:
            sides = (result.node, result.candidate_measurements), (result.baseline_node, result.baseline_measurements)
            series = [[(state.measurements[used], state.tree[node]) for used in ids] for node, ids in sides if node]
            pairs = [[side for side in pair if side] for pair in zip_longest(*series)]
        exact = result is not None and result.basis == "exact"
        early = 1 if exact else FIRST_PAIRS
        for measurement, node in chain((searched[node.id] for node in self._main), *([] if exact else pairs[:1])):
            yield measurement, node, True
        for measurement, node in chain(*pairs[:early], searched.values(), *pairs[early:]):
            yield measurement, node, False

    def _trial(self, measurement: Measurement, node: Node, usual: Json, essential: bool) -> Json:
        own = self._layout(measurement, node)
        return {
            **self._cells.added_to(measurement).model_dump(
                include={"id", "commands", "seed", "split", "values", "from_file"}
            ),
            "rows": measurement.rows and measurement.rows.model_dump(include={"factors", "step", "scored"}),
            "configuration": node.name,
            "essential": essential,
            "confirms": measurement != node.measurement,
            "seconds": round(measurement.seconds, 3),
            # Only how it differs from the presented configuration; None: it has no such file.
            "files": {
                step: {
                    path: files.get(path)
                    for path in sorted({*files, *usual[step]})
                    if files.get(path) != usual[step].get(path)
                }
                for step, files in own.items()
            },
        }

    def _layout(self, measurement: Measurement, node: Node) -> dict[str, dict[str, str]]:
        staging = stage(self._state, self._plan, measurement.changes, measurement.kept, measurement.split)
        if staging.run is None:
            return {"run": {}, "score": self._place_all(staging.score, node)}
        run, root = self._place_all(staging.run, node), self._state.tree.root
        # Whatever the scoring step has beyond the candidate's files is the user's original.
        return {"run": run, "score": self._place_all(staging.score, None if root and root.changes else root)}

    def _place_all(self, contents: Contents, node: Node | None) -> dict[str, str]:
        folder = "originals" if node is None else "baseline" if node.parent is None else f"nodes/{node.name}"
        folder = "code" if node is self._winner else folder
        places = {path: data_place(path) for path in contents.links}
        for path, blob in sorted(contents.copies.items()):
            hidden = path in self._hidden and blob == self._state.inputs[path].sha256
            places[path] = data_place(path) if hidden else self._places.setdefault((path, blob), f"{folder}/{path}")
        return places


def _distinct(*nodes: Node | None) -> list[Node]:
    return list({node.id: node for node in nodes if node and node.valid}.values())
