"""The search tree: immutable, with everything derivable (depth, rank, best) computed on demand."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from itertools import takewhile
from typing import Literal

from ari.protocol.measurement import Changes, Measurement
from ari.protocol.plan import Plan
from ari.records import Record

Label = Literal["improve", "draft", "debug", "ablation", "validation", "merge", "other"]
PLANNED, ASKED = "planned", "asked"  # What a node can serve: the run's own experiments, or one that the user asked for.
Status = Literal["pending", "running", "success", "failed"]


class Judgement(Record):
    """A model's opinion of a node. It breaks ties, and never overrides a measurement."""

    score: float
    axis_scores: dict[str, float]
    rationales: dict[str, str] = {}
    comparison_found: bool = False
    summary: str = ""


@dataclass(frozen=True, slots=True)
class Node:
    id: str
    number: int  # Order of creation; the root is 0.
    parent: str | None
    depth: int
    label: Label
    raw_label: str
    direction: str
    created_at: datetime
    idea: int = 0  # Index of the idea that its branch pursues.
    merged: str | None = None  # The second parent of a merge.
    given_name: str = ""
    by_user: bool = False  # It came by `ari add`.
    serves: str = ""  # PLANNED or ASKED, if it was made for an experiment after the search. It is then no candidate.
    guidance: tuple[str, ...] = ()  # What the user had said by `ari steer` when it was created.
    started_at: datetime | None = None
    finished_at: datetime | None = None
    changes: Changes = field(default_factory=dict)
    changed_lines: int = 0  # Against the provided files.
    kept: Mapping[str, str] = field(default_factory=dict)  # `Keep:` files for its children.
    measurement: Measurement | None = None
    summary: str = ""  # The model's own words: never a source of numbers.
    error: str | None = None
    sterile: bool = False  # It changed no file.
    disqualified: str | None = None  # Why its measurement is not trusted.
    judgement: Judgement | None = None

    # The policy reads these for every node at every move, so they are worked out once.
    finished: bool = field(init=False)
    valid: bool = field(init=False)
    values: Mapping[str, float] = field(init=False)

    def __post_init__(self) -> None:
        measured = self.measurement if not (self.sterile or self.disqualified) else None
        object.__setattr__(self, "finished", self.finished_at is not None)
        object.__setattr__(self, "valid", measured is not None and measured.valid)
        object.__setattr__(self, "values", measured.values if measured and self.valid else {})

    @property
    def name(self) -> str:
        """What the evidence, the paper and the bundle call it."""
        return self.given_name or ("baseline" if self.parent is None else f"C{self.number}")

    @property
    def status(self) -> Status:
        if self.finished:
            return "success" if self.valid else "failed"
        return "running" if self.started_at else "pending"


@dataclass(frozen=True)
class Tree:
    plan: Plan | None = None
    by_id: Mapping[str, Node] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.by_id)

    def __iter__(self) -> Iterator[Node]:
        return iter(self.by_id.values())

    def __getitem__(self, node_id: str) -> Node:
        return self.by_id[node_id]

    def with_node(self, node: Node) -> Tree:
        return replace(self, by_id={**self.by_id, node.id: node})

    @property
    def root(self) -> Node | None:
        return next(iter(self), None)

    def children(self, node: Node) -> list[Node]:
        return self._children.get(node.id, [])

    @cached_property
    def _children(self) -> dict[str | None, list[Node]]:
        children: dict[str | None, list[Node]] = {}
        for node in self:
            children.setdefault(node.parent, []).append(node)
        return children

    def ancestors(self, node: Node) -> list[Node]:
        """From the root down to the parent."""
        line = []
        while node.parent is not None:
            node = self[node.parent]
            line.append(node)
        return line[::-1]

    def value(self, node: Node) -> float | None:
        return node.values.get(self.plan.metric) if self.plan else None

    def merit(self, node: Node) -> float:
        """Larger is better: the signed metric, or in a study the judge's score. For valid nodes."""
        return self._merit_by_id[node.id]

    @cached_property
    def _merit_by_id(self) -> dict[str, float]:
        if self.plan is None or self.plan.study:
            return {node.id: node.judgement.score if node.judgement else 0.0 for node in self}
        sign, metric = self.plan.sign, self.plan.metric
        return {node.id: sign * node.values.get(metric, math.nan) for node in self if node.valid}

    def beats(self, node: Node, other: Node) -> bool:
        """By the margin or more. For valid nodes."""
        if self.plan is None or self.plan.study:
            return self.merit(node) > self.merit(other)
        return self.plan.beats(node.values[self.plan.metric], other.values[self.plan.metric])

    @cached_property
    def ranking(self) -> list[Node]:
        """The valid candidates, best first. Of those that the highest score does not beat, the simplest leads."""

        def simplicity(node: Node) -> tuple[bool, int, float, int]:
            judged = node.judgement.score if node.judgement else 0.0
            return node.parent is None, -node.changed_lines, judged, -node.number

        candidates = (node for node in self if node.valid and not node.serves and node.label != "validation")
        ranked = sorted(candidates, key=lambda node: (self.merit(node), simplicity(node)), reverse=True)
        equals = list(takewhile(lambda node: not self.beats(ranked[0], node), ranked))
        if self.baseline:  # A gain is not given up for a simpler node that is none.
            equals = [node for node in equals if self.beats(node, self.baseline)] or equals
        leader = max(equals, key=simplicity, default=None)
        return sorted(ranked, key=lambda node: node is not leader)

    @property
    def best(self) -> Node | None:
        return self.ranking[0] if self.ranking else None

    @property
    def baseline(self) -> Node | None:
        return self.root if self.root and self.root.valid else None

    def score(self, node: Node) -> float:
        """The share of candidates that a valid node equals or beats; 0 for any other node."""
        if not node.valid or node.serves or not self._merits:
            return 0.0
        return bisect_right(self._merits, self.merit(node)) / len(self._merits)

    @cached_property
    def _merits(self) -> list[float]:
        return sorted(map(self.merit, self.ranking))
