"""Which stage waits for which."""

from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from ari.workflow.document import unknown
from ari.workflow.entries import EXPERIMENTS, PARTS, Stage
from ari.workflow.templates import names_in


class Graph:
    """Raises BadInput for an unknown stage, a cycle, or a loop that cannot work."""

    def __init__(self, stages: Mapping[str, Stage]) -> None:
        self._stages = stages
        for stage in stages.values():
            self._check_names(stage)
        # What must have succeeded, and what must merely be over.
        self.needs = {name: {*stage.depends_on, *_quoted(stage)} & set(stages) for name, stage in stages.items()}
        self.waits = {name: self.needs[name] | set(stage.after) for name, stage in stages.items()}
        for name, stage in stages.items():
            self.waits[name] |= {other.name for other in stages.values() if _rank(other) < _rank(stage)}
        self._keep_file_order()
        self.order = self._sorted()
        self.loops: dict[str, list[str]] = {}  # A stage that loops back, to all that is repeated, in order.
        for stage in stages.values():
            if stage.loop_back_to:
                self._add_loop(stage, stage.loop_back_to)
        self.order = self._sorted()

    def ancestors(self, name: str) -> set[str]:
        found: set[str] = set()
        front = self.waits[name]
        while front := front - found:
            found |= front
            front = set().union(*(self.waits[other] for other in front))
        return found

    def descendants(self, name: str) -> set[str]:
        return {other for other in self.waits if name in self.ancestors(other)}

    def loop_of(self, name: str) -> str | None:
        return next((last for last, body in self.loops.items() if name in body), None)

    def _check_names(self, stage: Stage) -> None:
        loop = [stage.loop_back_to] if stage.loop_back_to else []
        for key, names in (("depends_on", stage.depends_on), ("after", stage.after), ("loop_back_to", loop)):
            for name in names:
                if name not in self._stages:
                    raise stage.problem(key, unknown("stage", name, self._stages))

    def _keep_file_order(self) -> None:
        """A stage that says nothing about its place comes after all before it, except those that wait for it."""
        names = list(self._stages)
        for index, (name, stage) in enumerate(self._stages.items()):
            if not stage.model_fields_set & {"depends_on", "after"}:
                self.waits[name] |= set(names[:index]) - self.descendants(name)

    def _sorted(self) -> list[str]:
        try:
            return list(TopologicalSorter({name: sorted(waits) for name, waits in self.waits.items()}).static_order())
        except CycleError as error:
            cycle = error.args[1][::-1]
            lines = [f"  {self._stages[a].where(self._edge(a, b))}: {a} waits for {b}" for a, b in pairwise(cycle)]
            message = "these stages form a cycle. Remove one of its links:\n" + "\n".join(lines)
            raise self._stages[max(cycle, key=list(self._stages).index)].problem("stage", message) from error

    def _edge(self, name: str, other: str) -> str:
        return "after" if other in self._stages[name].after else "depends_on"

    def _add_loop(self, stage: Stage, first: str) -> None:
        upstream = self.ancestors(stage.name) | {stage.name}
        if first not in upstream:
            raise stage.problem("loop_back_to", f"{stage.name} does not come after {first}. Add it to `depends_on:`.")
        if stage.loop_threshold is None and stage.loop_when_result_key is None:
            raise stage.problem("loop_back_to", "say when to loop, with `loop_threshold:` or `loop_when_result_key:`.")
        body = upstream & (self.descendants(first) | {first})
        if other := next(filter(None, map(self.loop_of, body)), None):
            raise stage.problem("loop_back_to", f"this loop shares stages with that of {other}. Keep one of them.")
        self.loops[stage.name] = [name for name in self._sorted() if name in body]
        # Nothing may build on what the loop could still replace.
        for name, waits in self.waits.items():
            if name not in body and waits & body:
                waits.add(stage.name)


def _quoted(stage: Stage) -> list[str]:
    paths = (name.split(".") for name in names_in([stage.arguments, stage.prompts]))
    return [path[1] for path in paths if path[0] == "stages" and len(path) > 1 and path[1] != stage.name]


def _rank(stage: Stage) -> tuple[int, bool]:
    return PARTS.index(stage.part), stage.name != EXPERIMENTS
