"""`scripts/recipe.json`: the measurements that `reproduce.sh` can repeat, and where each one's files lie."""

from collections.abc import Iterator
from itertools import chain, zip_longest
from typing import Any, NamedTuple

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


class _Entry(NamedTuple):
    measurement: Measurement
    arm: str
    folder: str  # For those of its files that the bundle does not hold yet.
    experiment: str = ""


def shipped_by(state: RunState) -> Node | None:
    """Whose files are the bundle's `code/`. A candidate whose gain was not confirmed lies with the other nodes."""
    return state.winner or (state.subject if state.plan and state.plan.study else state.tree.baseline)


class Recipe:
    def __init__(self, state: RunState, blobs: Blobs) -> None:
        assert state.plan is not None and state.subject is not None
        self._state, self.shipped = state, shipped_by(state)
        self._plans = {"": state.plan} | {one.experiment.name: one.experiment.protocol for one in state.outcomes}
        self._cells = ClaimedCells(state, blobs)
        self._places: dict[tuple[str, str], str] = {}
        self._hidden = {path for path, file in state.inputs.items() if file.access == "hidden"}
        confirmation, tree = state.confirmation, state.tree
        tested = tree[confirmation.node] if confirmation and confirmation.node else state.subject
        self._main = _distinct(tested, None if state.plan.study else tree.baseline)
        telling = (node for node in tree if node.label in ("ablation", "validation") and not node.serves)
        likeliest_stated_first = (*tree.ranking[:10], *tree.ancestors(tested), *telling, *tree.ranking)
        # Kept outputs can be of any size, so only the main nodes bring theirs.
        others = (node for node in likeliest_stated_first if node.measurement and not node.measurement.kept)
        self._nodes = _distinct(self.shipped, *self._main, *others)
        self.content = self._write()

    @property
    def blobs(self) -> dict[str, str]:
        """The files that the trials need, each once: place in the bundle to blob."""
        return {place: blob for (_, blob), place in self._places.items()}

    def _write(self) -> Json:
        state = self._state
        if not state.runs_code:
            return {"budget": 0, "trials": [], "claims": [], "protocols": {}}
        searched = {node.id: self._entry(node, node.measurement) for node in self._nodes if node.measurement}
        for entry in searched.values():  # First, so that a node's own files lie under its name.
            self._place_all(candidate_contents(state, entry.measurement.changes, entry.measurement.kept), entry.folder)
        usual = self._layout(next(iter(searched.values())))
        trials: dict[str, Json] = {}
        for entry, essential in self._by_priority(searched):
            if entry.measurement.id not in trials:
                trials[entry.measurement.id] = self._trial(entry, usual, essential)
        return {
            "budget": max(LEAST_BUDGET, round(READER_SHARE * measuring_seconds(state))),
            "timeout": max(LEAST_TIMEOUT, round(10 * max(trial["seconds"] for trial in trials.values()))),
            "hides": bool(self._hidden),
            "places": state.goal.places,
            "folders": state.goal.folders,
            "tools": list(state.goal.tools),
            "own_imports": state.environment.own_imports if state.environment else (),
            "shared": sorted(path for path, file in state.inputs.items() if file.shared),
            "executable": sorted(path for path, file in state.inputs.items() if file.executable),
            "protocols": {name: self._protocol(name, trials) for name in self._plans},
            "files": usual,
            "trials": list(trials.values()),
            "claims": claims_of(state, self._cells, self._nodes, self._main),
        }

    def _protocol(self, experiment: str, trials: dict[str, Json]) -> Json:
        """How the search measures, under the empty name, or an experiment."""
        state, plan = self._state, self._plans[experiment]
        own = [state.measurements[name] for name, trial in trials.items() if trial["protocol"] == experiment]
        return {
            "run_timer": RUN_SECONDS if RUN_SECONDS in plan.metrics else None,
            "withheld_from_scoring": stage(state, plan, {}, {}, "confirm").withheld_from_scoring,
            "build": plan.build,
            "vary": plan.vary,
            "reading": reading_of(state, plan)._asdict(),
            "rows": self._cells.for_recipe(plan, own),
        }

    def _entry(self, node: Node, measurement: Measurement) -> _Entry:
        folder = "code" if node is self.shipped else "baseline" if node.parent is None else f"nodes/{node.name}"
        return _Entry(measurement, node.name, folder)

    def _repeats(self) -> Iterator[list[list[_Entry]]]:
        """Of the conclusion and of each experiment: its rounds."""
        state, result = self._state, self._state.confirmation
        if result:
            sides = (result.node, result.candidate_measurements), (result.baseline_node, result.baseline_measurements)
            pooled = ((one.node, one.measurements) for one in result.series)
            series = {node: ids for node, ids in (*sides, *pooled) if node and ids}
            yield _rounds(
                [[self._entry(state.tree[n], state.measurements[m]) for m in ids] for n, ids in series.items()]
            )
        for name, findings in ((one.experiment.name, one.findings) for one in state.outcomes if one.findings):
            yield _rounds(
                [
                    [
                        _Entry(state.measurements[used], f"{one.arm} in {name}", f"experiments/{name}/{number}", name)
                        for used in one.measurements
                    ]
                    for number, one in enumerate(findings.series, 1)
                ]
            )

    def _by_priority(self, searched: dict[str, _Entry]) -> Iterator[tuple[_Entry, bool]]:
        """With whether it is repeated whatever the cost, as one seed of every declared comparison is."""
        result, tables = self._state.confirmation, list(self._repeats())
        exact = result is not None and result.basis == "exact" and not result.contrasts
        firsts = (rounds[0] for rounds in tables[exact:] if rounds)
        yield from ((entry, True) for entry in chain((searched[node.id] for node in self._main), *firsts))
        by_seed = [[entry for one in same_seed for entry in one] for same_seed in zip_longest(*tables, fillvalue=())]
        early = 1 if exact else FIRST_PAIRS
        yield from ((entry, False) for entry in chain(*by_seed[:early], searched.values(), *by_seed[early:]))

    def _trial(self, entry: _Entry, usual: Json, essential: bool) -> Json:
        measurement, own = entry.measurement, self._layout(entry)
        return {
            **self._cells.added_to(measurement).model_dump(
                include={"id", "commands", "seed", "split", "values", "from_file"}
            ),
            "rows": measurement.rows and measurement.rows.model_dump(include={"factors", "step", "scored"}),
            "configuration": entry.arm,
            "protocol": entry.experiment,
            "essential": essential,
            "confirms": measurement.split == "confirm",
            "seconds": round(measurement.seconds, 3),
            # Only how it differs from the usual files; None: it has no such file.
            "files": {
                step: {
                    path: files.get(path)
                    for path in sorted({*files, *usual[step]})
                    if files.get(path) != usual[step].get(path)
                }
                for step, files in own.items()
            },
        }

    def _layout(self, entry: _Entry) -> dict[str, dict[str, str]]:
        found = entry.measurement
        staging = stage(self._state, self._plans[entry.experiment], found.changes, found.kept, found.split)
        if staging.run is None:
            return {"run": {}, "score": self._place_all(staging.score, entry.folder)}
        # Whatever the scoring step has beyond the candidate's files is the user's original.
        return {"run": self._place_all(staging.run, entry.folder), "score": self._place_all(staging.score, "originals")}

    def _place_all(self, contents: Contents, folder: str) -> dict[str, str]:
        places = {path: data_place(path) for path in contents.links}
        for path, blob in sorted(contents.copies.items()):
            hidden = path in self._hidden and blob == self._state.inputs[path].sha256
            places[path] = data_place(path) if hidden else self._places.setdefault((path, blob), f"{folder}/{path}")
        return places


def _rounds(series: list[list[_Entry]]) -> list[list[_Entry]]:
    return [[entry for entry in one if entry] for one in zip_longest(*series)]


def _distinct(*nodes: Node | None) -> list[Node]:
    return list({node.id: node for node in nodes if node and node.valid}.values())
