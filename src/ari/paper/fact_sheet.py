"""Works out a run's configurations and facts. `ari.paper.facts` lists their ids."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import count, product
from statistics import mean, median_low
from typing import Any

from ari.evidence.selection import select_nodes
from ari.experiment.measurement import Confirmation, Contrast, Estimate, Interval
from ari.paper.conditions import is_kind_of
from ari.paper.evidence import Configuration, Fact, sense_of
from ari.paper.numbers import EXACT_DIGITS, digits_to_tell_apart, printed, printed_alike, printed_like, printed_within
from ari.rundir.state import RunState
from ari.tree import Node


def config_id(node: Node | None) -> str | None:
    return f"cfg{node.number}" if node and node.valid else None


class FactSheet:
    """Collects a run's configurations and facts."""

    def __init__(self, state: RunState, *, other_metrics: bool = True) -> None:
        assert state.plan is not None
        self.state, self.plan, self.tree = state, state.plan, state.tree
        self.supplied = any(m.grade.author == "user_supplied" for m in state.measurements.values())
        self.units = {m.name: m.unit for m in self.plan.other_metrics} | {self.plan.metric: self.plan.unit}
        self.exact = bool(state.confirmation and state.confirmation.basis == "exact")
        self.nodes = select_nodes(self.tree, "synthesis")
        self.facts: dict[str, Fact] = {}
        self.configurations: dict[str, Configuration] = {}
        tested = self.tree[state.confirmation.node] if state.confirmation and state.confirmation.node else state.winner
        self.candidate = tested if self.plan.study or tested is not self.tree.baseline else None
        self._add_configurations()
        if state.confirmation:
            self._add_confirmation(state.confirmation)
        if other_metrics and not self.plan.study:
            self._add_other_metrics()
        self._add_counts()

    def headline(self) -> tuple[str, ...]:
        if study := tuple(name for name in self.facts if re.fullmatch(r"(condition|contrast)\d+", name)):
            return study
        for name in ("confirmed_difference", "confirmed_candidate"):
            if name in self.facts:
                return tuple(part for part in (name, f"{name}_low", f"{name}_high") if part in self.facts)
        winner = self.configurations.get(config_id(self.state.winner) or "")
        names = winner.facts if winner else {}  # A study's nodes need not report the plan's metric.
        return (names[self.plan.metric],) if self.plan.metric in names else tuple(names.values())[:1]

    def _add(self, name: str, value: float, text: str, **fields: Any) -> None:
        self.facts[name] = Fact(id=name, value=value, text=text, **fields)

    def _name(self, node: Node) -> str:
        if self.supplied:
            return node.direction
        return "baseline" if node.parent is None else f"C{node.number}"

    def _add_configurations(self) -> None:
        metrics = list(dict.fromkeys(metric for node in self.nodes for metric in node.values))
        slugs = _slugs(metrics)
        texts = {metric: self._printed_column(metric) for metric in metrics}
        for node in self.nodes:
            assert node.measurement is not None
            config, name = f"cfg{node.number}", self._name(node)
            for metric, value in node.values.items():
                self._add(
                    f"{config}_{slugs[metric]}",
                    value,
                    texts[metric][value],
                    unit=self._unit(metric),
                    kind="value",
                    meaning=f"{metric} of {name}, {'as supplied' if self.supplied else 'measured once in the search'}",
                    metric=metric,
                    configurations=(config,),
                    basis="supplied" if self.supplied else "search",
                    grade=node.measurement.grade,
                    measurements=(node.measurement.id,),
                )
            self.configurations[config] = Configuration(
                id=config,
                name=name,
                node=node.id,
                parent=config_id(self._valid_ancestor(node)),
                label=node.label,
                measurement=node.measurement.id,
                facts={metric: f"{config}_{slugs[metric]}" for metric in node.values},
            )
        if self.candidate and self.candidate.valid and self.tree.baseline and not self.plan.study:
            pair = [
                self.facts[f"{config_id(n)}_{slugs[self.plan.metric]}"] for n in (self.candidate, self.tree.baseline)
            ]
            self._add_relative("search", pair[0], pair[1])

    def _valid_ancestor(self, node: Node) -> Node | None:
        while node.parent is not None:
            if (node := self.tree[node.parent]).valid:
                return node
        return None

    def _unit(self, metric: str) -> str:
        return self.units.get(
            metric, self.plan.unit if self.plan.study and is_kind_of(metric, self.plan.metric) else ""
        )

    def _printed_column(self, metric: str, *more: float) -> dict[float, str]:
        """How the search's values of a metric are printed, with `more` of them beside."""
        is_primary = metric == self.plan.metric
        leaders = [*self.tree.ranking[:2], self.tree.baseline] if is_primary else []
        digits = digits_to_tell_apart([*(n.values[metric] for n in leaders if n and metric in n.values), *more])
        values = [node.values[metric] for node in self.nodes if metric in node.values]
        return printed_alike([*values, *more], max(digits, EXACT_DIGITS) if is_primary and self.exact else digits)

    def _printed_sides(self, result: Confirmation) -> dict[float, str]:
        """How the two sides of a comparison and their difference are printed, where no interval decides it."""
        means = [side.mean for side in (result.candidate, result.baseline) if side]
        if self.exact:
            texts = self._printed_column(result.metric, *means)
        else:
            texts = printed_alike(means, digits_to_tell_apart(means))
        if means and result.difference is not None and result.difference not in means:
            texts[result.difference] = printed_like(result.difference, texts[means[0]])
        return texts

    def _add_confirmation(self, result: Confirmation) -> None:
        ours, theirs = result.candidate_measurements, result.baseline_measurements
        first, second = (
            config_id(self.candidate),
            config_id(self.tree[result.baseline_node] if result.baseline_node else None),
        )
        name = self._name(self.candidate) if self.candidate else "the candidate"
        texts = self._printed_sides(result)

        def add(fact: str, value: float, interval: Interval | None, **fields: Any) -> None:
            fields = {"metric": result.metric, **fields}
            self._add_estimate(fact, value, interval, fields, result.interval, texts.get(value, ""))

        if result.candidate and first:
            about = {"meaning": f"mean {result.metric} of {name} on re-measurement", "configurations": (first,)}
            add("confirmed_candidate", result.candidate.mean, result.candidate.interval, measurements=ours, **about)
        if result.baseline and second:
            about = {"meaning": f"mean {result.metric} of the baseline on re-measurement", "configurations": (second,)}
            add("confirmed_baseline", result.baseline.mean, result.baseline.interval, measurements=theirs, **about)
        if result.difference is not None and first and second:
            add(
                "confirmed_difference",
                result.difference,
                result.interval,
                meaning=f"{result.metric} of {name} minus that of the baseline, on re-measurement",
                configurations=(first, second),
                measurements=ours + theirs,
            )
        if {"confirmed_candidate", "confirmed_baseline"} <= self.facts.keys():
            self._add_relative("confirmed", self.facts["confirmed_candidate"], self.facts["confirmed_baseline"])
        self._add_study(result)
        if result.n:
            what = {"paired": "pairs of re-runs", "items": "held-out items"}.get(result.basis, "re-runs")
            self._add_count("confirmed_n", result.n, f"number of {what} behind the verdict")
        self._add("confidence_level", 95, "95", unit="%", kind="setup", meaning="level of the confidence intervals")

    def _add_other_metrics(self) -> None:
        """The goal's other metrics in the measurements behind the verdict. They are described, and not tested."""
        sides = [self.facts[name] for name in ("confirmed_baseline", "confirmed_candidate") if name in self.facts]
        for side, metric in product(sides, (other.name for other in self.plan.other_metrics)):
            config = self.configurations[side.configurations[0]]
            rows = [self.state.measurements[used].values for used in side.measurements]
            if metric != side.metric and metric in config.facts and rows and all(metric in row for row in rows):
                value = mean(row[metric] for row in rows)
                self._add(
                    f"confirmed_{config.facts[metric]}",
                    value,
                    self._printed_column(metric, value)[value],
                    unit=self._unit(metric),
                    kind="mean",
                    meaning=f"{metric} of {config.name} on re-measurement; a description, with no test behind it",
                    metric=metric,
                    configurations=side.configurations,
                    basis=side.basis,
                    grade=side.grade,
                    measurements=side.measurements,
                )

    def _add_study(self, result: Confirmation) -> None:
        by_name = {config.name: config for config in self.configurations.values()}

        def about(*conditions: str) -> dict[str, Any]:
            if self.supplied:  # Each condition is a configuration of its own.
                configs = [by_name[name] for name in conditions]
                ids, measurements = [c.id for c in configs], tuple(c.measurement for c in configs)
            else:
                ids, measurements = (
                    [name for name in [config_id(self.candidate)] if name],
                    result.candidate_measurements,
                )
            metric = conditions[0] if len(conditions) == 1 and not self.supplied else result.metric
            unit, *others = {self._unit(result.metric if self.supplied else name) for name in conditions}
            place = {"configurations": tuple(ids), "conditions": conditions}
            return {"metric": metric, "unit": "" if others else unit, "measurements": measurements, **place}

        for number, row in enumerate(result.conditions, 1):
            fields = about(row.name) | {"meaning": f"mean of {row.name}"}
            self._add_estimate(f"condition{number}", row.mean, row.interval, fields, _shared(row, result.conditions))
            self._add_count(f"condition{number}_n", row.n, f"number of repeats of {row.name}")
        for number, contrast in enumerate(result.contrasts, 1):
            fields = about(contrast.first, contrast.second) | {"meaning": f"{contrast.first} minus {contrast.second}"}
            precision = _shared(contrast, result.contrasts)
            self._add_estimate(f"contrast{number}", contrast.difference, contrast.interval, fields, precision)

    def _add_estimate(
        self,
        name: str,
        value: float,
        interval: Interval | None,
        fields: Any,
        precision: Interval | None = None,
        text: str = "",
    ) -> None:
        """`precision` gives the sides of a comparison the decimals of their difference; `text` is for want of any."""
        precision = precision or interval
        compares = len(fields["configurations"]) == 2 or len(fields.get("conditions", ())) == 2
        fields = {
            "unit": self.plan.unit,
            "basis": "supplied" if self.supplied else "confirmed",
            "grade": next((self.state.measurements[used].grade for used in fields["measurements"]), None),
            **fields,
        }
        whole = float(value).is_integer() and abs(value) >= 10
        text = (
            printed_within(value, precision) if precision else text or (printed(value, 1) if whole else printed(value))
        )
        sense = sense_of(value) if compares else None
        self._add(name, value, text, kind="difference" if compares else "mean", sense=sense, **fields)
        if interval and precision:
            for end, bound in zip(("low", "high"), interval, strict=True):
                meaning = {"meaning": f"{end} end of the interval of {name}"}
                self._add(f"{name}_{end}", bound, printed_within(bound, precision), kind="bound", **fields | meaning)

    def _add_relative(self, prefix: str, ours: Fact, theirs: Fact) -> None:
        sense = sense_of(ours.value - theirs.value)
        if not sense or abs(theirs.value) < 1e-300:
            return
        name = self.configurations[ours.configurations[0]].name
        when = "in the search, unconfirmed" if prefix == "search" else "on re-measurement"
        fields = {
            "metric": ours.metric,
            "configurations": ours.configurations + theirs.configurations,
            "sense": sense,
            "basis": ours.basis,
            "grade": ours.grade,
            "measurements": ours.measurements + theirs.measurements,
        }
        percent = 100 * abs((ours.value - theirs.value) / theirs.value)
        meaning = f"how much {sense} {ours.metric} is for {name} than for the baseline, {when}"
        text = printed(percent, digits_to_tell_apart([percent, 100]) if 99.9 < percent < 100 else 3)
        self._add(f"{prefix}_percent", percent, text, unit="%", kind="percent", meaning=meaning, **fields)
        smaller, larger = sorted((ours.value, theirs.value))
        if prefix == "confirmed" and smaller > 0 and 1.1 <= larger / smaller < 1e12:
            ratio = larger / smaller
            meaning = f"how many times {sense} {ours.metric} is for {name} than for the baseline, {when}"
            self._add("confirmed_ratio", ratio, printed(ratio, 3), unit="×", kind="ratio", meaning=meaning, **fields)

    def _add_count(self, name: str, number: int, meaning: str) -> None:
        self._add(name, number, str(number), kind="count", meaning=meaning)

    def _add_counts(self) -> None:
        if self.supplied:
            self._add_count("n_configurations", len(self.configurations), "number of configurations in the table")
            return
        tried = [n for n in self.tree if n.finished and n is not self.tree.baseline and n.label != "validation"]
        lost = [node for node in tried if not node.valid]
        rejected = sum(bool(node.disqualified) for node in lost)
        unchanged = sum(node.sterile and not node.disqualified for node in lost)
        self._add_count("n_nodes", len(self.tree), "number of nodes in the search, the root and validations included")
        self._add_count("n_candidates", len(tried), "number of candidates tried, the baseline aside")
        self._add_count("n_valid", len(tried) - len(lost), "number of candidates with a valid measurement")
        self._add_count(
            "n_failed", len(lost) - rejected - unchanged, "number of candidates that failed or were invalid"
        )
        self._add_count("n_unchanged", unchanged, "number of candidates that changed no file")
        self._add_count("n_rejected", rejected, "number of candidates whose measurement was not trusted")
        if self.state.winner and self.state.winner.measurement:
            host = self.state.winner.measurement.host
            if host.cpus:
                self._add("cpus", host.cpus, str(host.cpus), kind="setup", meaning="number of processor cores")
            if host.memory_gb:
                text = printed(host.memory_gb, 2)
                self._add("memory_gb", host.memory_gb, text, unit="GB", kind="setup", meaning="memory of the machine")


def _shared(row: Estimate | Contrast, table: Sequence[Estimate | Contrast]) -> Interval | None:
    """The interval that sets a row's decimals: the table's median one, unless its own is of another order."""
    if row.interval is None:
        return None
    typical = median_low(other.interval[1] - other.interval[0] for other in table if other.interval)
    return (0, typical) if typical / 10 < row.interval[1] - row.interval[0] < typical * 10 else row.interval


def _slugs(names: Sequence[str]) -> dict[str, str]:
    """A different ASCII identifier for each name."""
    slugs: dict[str, str] = {}
    for name in names:
        plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
        stem = re.sub(r"[\W_]+", "_", plain).strip("_") or "metric"
        slugs[name] = next(s for s in (f"{stem}_{n}" if n > 1 else stem for n in count(1)) if s not in slugs.values())
    return slugs
