"""Works out a run's configurations and facts. `ari.paper.facts` lists their ids."""

from collections.abc import Iterable
from itertools import product
from statistics import mean
from typing import Any

from ari.measure.selection import select_nodes
from ari.paper.cell_facts import ConclusionFacts, ExperimentFacts, condition_ids, estimate_facts, slugs
from ari.paper.evidence import POINTS, Configuration, Fact, sense_of
from ari.paper.numbers import EXACT_DIGITS, digits_to_tell_apart, printed, printed_alike, printed_like
from ari.paper.ratios import has_ratios
from ari.protocol.experiments import Result
from ari.protocol.measurement import Confirmation, Interval
from ari.rundir.state import RunState
from ari.tree import Node


def config_id(node: Node | None) -> str | None:
    return f"cfg{node.number}" if node and node.valid else None


class FactSheet:
    """Collects a run's configurations and facts."""

    def __init__(self, state: RunState, *, other_metrics: bool = True) -> None:
        assert state.plan is not None
        self.state, self.plan, self.tree = state, state.plan, state.tree
        self.exact = bool(state.confirmation and state.confirmation.basis == "exact")
        self.nodes = select_nodes(self.tree, "synthesis")
        self.facts: dict[str, Fact] = {}
        self.configurations: dict[str, Configuration] = {}
        tested = self.tree[state.confirmation.node] if state.confirmation and state.confirmation.node else state.subject
        self.candidate = tested if self.plan.study or tested is not self.tree.baseline else None
        self.as_issued = bool(state.confirmation and state.confirmation.before_experiments)
        self._add_configurations()
        if state.confirmation:
            self._add_confirmation(state.confirmation)
        for result in state.outcomes:
            self._add_experiment(result)
        if other_metrics and not self.plan.study:
            self._add_other_metrics()
        self._add_counts()

    def headline(self) -> tuple[str, ...]:
        for name in ("confirmed_difference", "confirmed_candidate"):
            if name in self.facts:
                return tuple(part for part in (name, f"{name}_low", f"{name}_high") if part in self.facts)
        if (result := self.state.confirmation) and result.conditions:
            shown = result.findings.main_conditions[:1]
            main = (
                name
                for name, row in zip(condition_ids(result.findings), result.conditions, strict=True)
                if row in shown
            )
            return tuple(f"contrast{n}" for n in range(1, len(result.contrasts) + 1)) or tuple(main)
        winner = self.configurations.get(config_id(self.state.subject) or "")
        names = winner.facts if winner else {}  # A study's nodes need not report the plan's metric.
        return (names[self.plan.metric],) if self.plan.metric in names else tuple(names.values())[:1]

    def _add(self, name: str, value: float, text: str, **fields: Any) -> None:
        self.facts[name] = Fact(id=name, value=value, text=text, **fields)

    def _add_all(self, facts: Iterable[Fact]) -> None:
        for fact in facts:
            of_a_difference = fact.kind == "difference" or (
                fact.kind in ("bound", "margin") and self.facts[fact.id.rpartition("_")[0]].kind == "difference"
            )
            in_points = of_a_difference and fact.unit == "%" and not self.as_issued
            self.facts[fact.id] = fact.model_copy(update={"unit": POINTS}) if in_points else fact

    def _values(self, node: Node) -> dict[str, float]:
        """A mean over cells means something only where it ranks the nodes."""
        rows = node.measurement.rows if node.measurement and self.plan.study else None
        return {name: value for name, value in node.values.items() if not (rows and name in rows.scored)}

    def _add_configurations(self) -> None:
        metrics = list(dict.fromkeys(metric for node in self.nodes for metric in self._values(node)))
        ids = dict(zip(metrics, slugs(metrics), strict=True))
        how, basis = ("measured once in the search", "search") if self.state.runs_code else ("as supplied", "supplied")
        texts = {metric: self._printed_column(metric) for metric in metrics}
        for node in self.nodes:
            assert node.measurement is not None
            config, name = f"cfg{node.number}", node.name
            for metric, value in self._values(node).items():
                self._add(
                    f"{config}_{ids[metric]}",
                    value,
                    texts[metric][value],
                    unit=self.plan.unit_of(metric),
                    kind="value",
                    meaning=f"{metric} of {name}, {how}",
                    metric=metric,
                    configurations=(config,),
                    basis=basis,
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
                facts={metric: f"{config}_{ids[metric]}" for metric in self._values(node)},
            )
        if self.candidate and self.candidate.valid and self.tree.baseline and not self.plan.study:
            pair = [self.facts[f"{config_id(n)}_{ids[self.plan.metric]}"] for n in (self.candidate, self.tree.baseline)]
            self._add_relative("search", pair[0], pair[1])

    def _valid_ancestor(self, node: Node) -> Node | None:
        while node.parent is not None:
            if (node := self.tree[node.parent]).valid:
                return node
        return None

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
        name = self.candidate.name if self.candidate else "the candidate"
        texts = self._printed_sides(result)

        def add(fact: str, value: float, interval: Interval | None, **fields: Any) -> None:
            grade = next((self.state.measurements[used].grade for used in fields["measurements"]), None)
            fields |= {"metric": result.metric, "unit": self.plan.unit, "basis": "confirmed", "grade": grade}
            found = estimate_facts(fact, value, interval, fields, result.interval, texts.get(value, ""))
            self._add_all(found)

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
        self._add_all(
            ConclusionFacts(result, self.plan, list(self.configurations.values()), self.state.measurements).facts()
        )
        self._add_caveats(result)
        if len(repeats := {row.n for row in result.conditions}) > 1:
            self._add_count("n_fewest_repeats", min(repeats), "number of repeats of the condition that has the fewest")
            self._add_count("n_most_repeats", max(repeats), "number of repeats of the condition that has the most")
        if len(result.contrasts) > 2:
            clear = sum(bool(row.interval and row.interval[0] * row.interval[1] > 0) for row in result.contrasts)
            self._add_count("n_contrasts", len(result.contrasts), "number of declared contrasts")
            self._add_count("n_contrasts_clear", clear, "number of those whose interval excludes zero")
        if result.n:
            what = {"paired": "pairs of re-runs", "items": "held-out items"}.get(result.basis, "repeats")
            self._add_count("confirmed_n", result.n, f"number of {what} behind the verdict")
        self._add("confidence_level", 95, "95", unit="%", kind="setup", meaning="level of the confidence intervals")

    def _add_caveats(self, result: Confirmation) -> None:
        def share(name: str, value: float, digits: int, meaning: str) -> None:
            self._add(name, 100 * value, f"{100 * value:.{digits}g}", unit="%", kind="setup", meaning=meaning)

        if result.tests:
            self._add_count("n_tests", result.tests, "number of tests of a finalist against the baseline in this run")
        if result.interval and result.confidence > 0.95:
            share("confirmed_level", result.confidence, 4, "level of the interval of confirmed_difference")
        if result.unseen_rate:
            share("unseen_rate", result.unseen_rate, 2, "share of seeds on which unseen failures are not ruled out")
        if result.load is not None:
            self._add(
                "machine_load",
                100 * result.load,
                f"{100 * result.load:.0f}",
                unit="%",
                kind="setup",
                meaning="share of the machine that other work took during the timed pairs",
            )
        if result.margin:
            unit, meaning = POINTS if self.plan.unit == "%" else self.plan.unit, "smallest difference that counts"
            self._add("margin", result.margin, printed(result.margin, 3), unit=unit, kind="setup", meaning=meaning)

    def _add_experiment(self, result: Result) -> None:
        if result.findings:
            name = result.experiment.name
            self._add_all(ExperimentFacts(result, self.state.measurements).facts())
            self._add_count(f"{name}__n", result.seeds, f"number of seeds of the experiment {name}")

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
                    unit=self.plan.unit_of(metric),
                    kind="mean",
                    meaning=f"{metric} of {config.name} on re-measurement; a description, with no test behind it",
                    metric=metric,
                    configurations=side.configurations,
                    basis=side.basis,
                    grade=side.grade,
                    measurements=side.measurements,
                )

    def _add_relative(self, prefix: str, ours: Fact, theirs: Fact) -> None:
        sense = sense_of(ours.value - theirs.value)
        if not sense or abs(theirs.value) < 1e-300 or not (self.as_issued or self._has_a_ratio(ours, theirs)):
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

    def _has_a_ratio(self, ours: Fact, theirs: Fact) -> bool:
        plan, measured = self.plan, self.state.measurements.values()
        values = (found.values[plan.metric] for found in measured if found.valid and plan.metric in found.values)
        tied = abs(ours.value - theirs.value) < plan.model_copy(update={"margin": None}).margin_at(
            ours.value, theirs.value
        )
        return not tied and has_ratios(plan.metric, plan.unit, [ours.value, theirs.value, *values])

    def _add_count(self, name: str, number: int, meaning: str) -> None:
        self._add(name, number, str(number), kind="count", meaning=meaning)

    def _add_counts(self) -> None:
        result = self.state.confirmation
        if not self.state.runs_code:
            arms = (
                {row.cell.level(result.design.compared) for row in result.conditions if row.cell} if result else set()
            )
            count = max(len(self.configurations), len(arms - {None}))
            self._add_count("n_configurations", count, "number of configurations that are compared")
            return
        tried = [
            n
            for n in self.tree
            if n.finished and n is not self.tree.baseline and n.label != "validation" and not n.serves
        ]
        lost = [node for node in tried if not node.valid]
        rejected = sum(bool(node.disqualified) for node in lost)
        unchanged = sum(node.sterile and not node.disqualified for node in lost)
        self._add_count("n_nodes", len(self.tree), "number of nodes in the tree, the root included")
        self._add_count("n_candidates", len(tried), "number of candidates tried, the baseline aside")
        self._add_count("n_valid", len(tried) - len(lost), "number of candidates with a valid measurement")
        self._add_count(
            "n_failed", len(lost) - rejected - unchanged, "number of candidates that failed or were invalid"
        )
        self._add_count("n_unchanged", unchanged, "number of candidates that changed no file")
        self._add_count("n_rejected", rejected, "number of candidates whose measurement was not trusted")
        if self.state.subject and self.state.subject.measurement:
            host = self.state.subject.measurement.host
            if host.cpus:
                self._add("cpus", host.cpus, str(host.cpus), kind="setup", meaning="number of processor cores")
            if host.memory_gb:
                text = printed(host.memory_gb, 2)
                self._add("memory_gb", host.memory_gb, text, unit="GB", kind="setup", meaning="memory of the machine")
