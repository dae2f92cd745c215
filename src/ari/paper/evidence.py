"""The shape of `evidence.json`: all that is needed to check a paper without the run's journal."""

import ast
import json
from contextlib import suppress
from typing import Literal

from ari.paper.numbers import LITERAL, literal_value, printed
from ari.protocol import expressions
from ari.protocol.experiments import Omission, Result
from ari.protocol.measurement import Confirmation, Design, Environment, Findings, Grade, Measurement
from ari.protocol.plan import Plan
from ari.records import Record
from ari.rundir.format_1 import evidence_from_format_1
from ari.tree import Label

EVIDENCE = "evidence.json"
POINTS = "percentage points"  # The unit of a difference between two percentages.

_SCALES = (100, 1000)

Kind = Literal[
    "value", "mean", "difference", "bound", "margin", "percent", "ratio", "count", "setup", "formula", "quote"
]
Basis = Literal["search", "confirmed", "supplied", "none"]
Sense = Literal["lower", "higher"]


def sense_of(difference: float) -> Sense | None:
    return None if difference == 0 else "higher" if difference > 0 else "lower"


class Fact(Record):
    """One number that a paper may state."""

    id: str  # An ASCII identifier; for a formula or a quotation, the reference itself.
    value: float
    text: str  # As printed, without its unit. `float` reads it.
    unit: str = ""  # `%` and `×` are set without a space.
    kind: Kind
    meaning: str
    metric: str | None = None
    # Whose value it is. A comparison names two of either kind, and is the first against the second.
    configurations: tuple[str, ...] = ()
    conditions: tuple[str, ...] = ()
    levels: dict[str, str] = {}  # Where it was measured: the levels of the factors that are not compared.
    sense: Sense | None = None  # In a comparison: the first is lower or higher than the second.
    basis: Basis = "none"  # `confirmed`: from the re-runs after the search, whatever their verdict.
    grade: Grade | None = None
    measurements: tuple[str, ...] = ()
    experiment: str = ""  # The one after the search that it is of. Its `conditions` may then be that one's arms.

    @property
    def described(self) -> str:
        unit = self.unit if self.unit in ("", "%", "×") else f" {self.unit}"
        return f"{self.text}{unit} ({self.meaning})"


class Configuration(Record):
    """A node with a valid measurement."""

    id: str  # `cfg` and the node's number; the root is `cfg0`.
    name: str  # What the paper calls it: `baseline`, `C` and the node's number, or the name in a supplied table.
    node: str
    parent: str | None  # The id of its nearest ancestor that is a configuration.
    label: Label
    measurement: str
    facts: dict[str, str]  # Metric to fact id.


class Evidence(Record):
    format: int = 2
    run_id: str
    goal: str
    plan: Plan
    environment: Environment | None
    confirmation: Confirmation | None
    experiments: tuple[Result, ...] = ()
    omissions: tuple[Omission, ...] = ()
    # Ids of configurations.
    baseline: str | None
    candidate: str | None  # The one that the verdict is about.
    winner: str | None  # The one whose gain was confirmed.
    presented: str | None  # The one whose code the paper describes. It may be the baseline.
    leader: str | None = None  # The search's best.
    baseline_by_model: bool
    configurations: dict[str, Configuration]
    facts: dict[str, Fact]
    headline: tuple[str, ...]  # Ids of the facts that a paper must state.
    measurements: dict[str, Measurement]  # Those behind the facts, with no host name and no withheld output.
    quotable: dict[
        str, tuple[str, ...]
    ]  # `goal`, `code`, `setup`, `levels` or `@cite_key` to the numbers written there.
    citations: tuple[str, ...]  # The keys that may be cited.

    @classmethod
    def stored(cls, data: bytes) -> Evidence:
        """In any format that ARI has written. Raises ValueError."""
        document = json.loads(data)
        if isinstance(document, dict) and document.get("format") == 1:
            with suppress(KeyError, TypeError, AttributeError):  # Then it is refused below.
                document = evidence_from_format_1(document)
        return cls.model_validate(document)

    @property
    def ran(self) -> bool:
        """Whether the harness took the measurements, as it has not those of a supplied table."""
        return any(measurement.commands for measurement in self.measurements.values())

    @property
    def design(self) -> Design:
        return self.confirmation.design if self.confirmation else Design()

    @property
    def findings(self) -> dict[str, Findings]:
        """By experiment; the conclusion's own are under the empty name."""
        own = {"": self.confirmation.findings} if self.confirmation else {}
        return own | {one.experiment.name: one.findings for one in self.experiments if one.findings}

    @property
    def unchanged_arms(self) -> dict[tuple[str, str], str]:
        """By experiment and arm: the configuration that the arm is another name for."""
        found, by_node = {}, {config.node: config for config in self.configurations.values()}
        for experiment in (result.experiment for result in self.experiments):
            for arm in (arm for arm in experiment.arms if not arm.edited and arm.node in by_node):
                found[experiment.name, arm.name] = by_node[arm.node].id
        return found

    @property
    def exact(self) -> bool:
        """Whether repeats gave the same score."""
        return self.confirmation is not None and self.confirmation.basis == "exact"

    def interval(self, estimate: Fact) -> tuple[Fact, Fact] | None:
        low, high = self.facts.get(f"{estimate.id}_low"), self.facts.get(f"{estimate.id}_high")
        return (low, high) if low and high and low.kind == "bound" else None

    def is_clear(self, difference: Fact) -> bool:
        """Whether it has an interval that excludes zero."""
        ends = self.interval(difference)
        return bool(ends and (ends[0].value > 0 or ends[1].value < 0))

    def lineage(self, config: str | None) -> list[Configuration]:
        """From the first valid ancestor down to `config` itself."""
        line = []
        while config:
            line.append(self.configurations[config])
            config = line[-1].parent
        return line[::-1]

    def resolve(self, reference: str) -> Fact:
        """The number that `id`, `= formula` or `source: number` stands for. Raises ValueError, saying why not."""
        reference = reference.strip()
        if reference.startswith("="):
            return self.formula(reference[1:])
        source, colon, literal = reference.rpartition(":")
        if colon:
            return self.quote(source.strip(), literal.strip())
        if reference not in self.facts:
            raise ValueError(f"there is no fact named {reference!r}")
        return self.facts[reference]

    def formula(self, expression: str) -> Fact:
        operands = [self.resolve(name) for name in sorted(expressions.names_in(expression))]
        tree = ast.parse(expression.strip(), mode="eval")
        if not operands or not _is_plain_arithmetic(tree.body):
            raise ValueError(
                "a formula is arithmetic over facts, of which one may stand twice; "
                "its only constants are a single 1, and 100 or 1000 as a factor"
            )
        value = expressions.evaluate(expression, {fact.id: fact.value for fact in operands})
        counted = all(fact.kind == "count" for fact in operands) and value.is_integer()
        bases, metrics = {fact.basis for fact in operands}, {fact.metric for fact in operands}
        return Fact(
            id="=" + ast.unparse(tree).replace(" ", ""),
            value=value,
            text=f"{value:.0f}" if counted else printed(value, 3),
            kind="formula",
            meaning=ast.unparse(tree),
            metric=metrics.pop() if len(metrics) == 1 else None,
            configurations=tuple(dict.fromkeys(name for fact in operands for name in fact.configurations)),
            conditions=tuple(dict.fromkeys(name for fact in operands for name in fact.conditions)),
            basis="search" if "search" in bases else next((f.basis for f in operands if f.basis != "none"), "none"),
            grade=next((fact.grade for fact in operands if fact.grade), None),
            measurements=tuple(dict.fromkeys(name for fact in operands for name in fact.measurements)),
        )

    def quote(self, source: str, literal: str) -> Fact:
        """A number that stands in the goal, the baseline's or the winner's code, the set-up or a cited record."""
        if source not in self.quotable:
            raise ValueError(f"numbers can be quoted from goal, code, setup, levels or @cite_key, not from {source!r}")
        unsigned = literal.removeprefix("-")
        if not LITERAL.fullmatch(unsigned) or not self.is_quotable(unsigned, source):
            raise ValueError(f"{literal} is not written in {source}")
        return Fact(
            id=f"{source}:{literal}",
            value=literal_value(literal),
            text=literal.rstrip("%").replace(",", "").replace("_", ""),
            unit="%" if literal.endswith("%") else "",
            kind="quote",
            meaning=f"quoted from {source}",
        )

    def without_results(self, text: str) -> str:
        """A model's own words, without the numbers that it may have made up."""
        return LITERAL.sub(lambda n: n[0] if self.is_quotable(n[0], "goal", "code") else "[number]", text)

    def has_number(self, source: str, value: float) -> bool:
        return any(literal_value(known) == abs(value) for known in self.quotable.get(source, ()))

    def is_quotable(self, literal: str, *sources: str) -> bool:
        """Whether an equal number is written in one of the sources: as a percentage there if it is one here."""
        wanted = literal_value(literal), literal.endswith("%")
        return any(
            (literal_value(known), known.endswith("%")) == wanted
            for source in sources
            for known in self.quotable.get(source, ())
        )


def _is_plain_arithmetic(formula: ast.expr) -> bool:
    """Constants, or a fact set against itself, could be made to give any number."""
    parts = list(ast.walk(formula))
    steps = [part for part in parts if isinstance(part, ast.BinOp)]
    factors = {side for step in steps if isinstance(step.op, ast.Mult | ast.Div) for side in (step.left, step.right)}
    called = {part.func for part in parts if isinstance(part, ast.Call)}
    names = [part.id for part in parts if isinstance(part, ast.Name) and part not in called]
    constants = [part for part in parts if isinstance(part, ast.Constant)]
    return (
        not any(isinstance(part, ast.Compare | ast.BoolOp | ast.IfExp | ast.Not | ast.comprehension) for part in parts)
        and {ast.unparse(name) for name in called}.isdisjoint({"len", "all", "any"})
        and [part.value for part in constants if not (part in factors and part.value in _SCALES)] in ([], [1])
        and len(names) <= len(set(names)) + 1
        and all(ast.dump(step.left) != ast.dump(step.right) for step in steps)
    )
