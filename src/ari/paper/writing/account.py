"""A run as the paper's template and the writer's prompts see it. Every text from here is Markdown."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property

from ari.context import RunContext
from ari.errors import ToolError
from ari.measure.inheritance import inherited_changes
from ari.paper import markup
from ari.paper.citations import read_literature
from ari.paper.evidence import Configuration
from ari.paper.facts import presented_sources
from ari.paper.figures.stage import BY_MODEL
from ari.paper.files import FIGURES
from ari.paper.gate.contract import untested_claims
from ari.paper.outputs import manuscript_of, read_json
from ari.paper.tables import Table, contrast_tables, estimate_tables, labelled
from ari.paper.templating import capital
from ari.paper.writing.chapters import Chapter
from ari.paper.writing.checks import Checker, sentences
from ari.paper.writing.listings import Listing, listings_of
from ari.protocol.conditions import short_name
from ari.protocol.measurement import level_name
from ari.protocol.plan import RUN_SECONDS
from ari.protocol.reading.statements import names_a_setting
from ari.protocol.rows import LAST

MAX_ROWS = 14  # Of a search.
MAX_STEPS = 7
TABLE_METRICS = 4
MAX_QUOTED = 900
_ORIGINS = {"improve": "refines", "debug": "repairs", "ablation": "ablates", "validation": "repeats", "merge": "merges"}


class Account:
    def __init__(self, run: RunContext) -> None:
        self.state, self.journal = run.state, run.journal
        self.manuscript = manuscript_of(run, "")
        self.code = presented_sources(run.journal)
        self.evidence, self.checker = self.manuscript.evidence, Checker(self.manuscript)
        if not self.evidence.presented:
            raise ToolError("No node has a valid measurement, so there is no result to write about.")
        self._presented = self.evidence.configurations[self.evidence.presented]
        self.literature, self.sources = read_literature(run.dir), list(self.manuscript.sources.values())
        self.measured = self.evidence.measurements[self._presented.measurement]
        self.with_intervals = {name for name, fact in self.evidence.facts.items() if self.evidence.interval(fact)}
        self.repeated = any(not self.evidence.facts[name].experiment for name in self.with_intervals)
        self.all_clear = {name for name in self.with_intervals if self.evidence.is_clear(self.evidence.facts[name])}
        self.idea = self.state.idea_of(self.state.subject) if self.state.subject else None
        self.holds_data_out = self.evidence.ran and self.evidence.plan.holds_data_out
        result = self.evidence.confirmation
        self.has_cells = bool(result and result.conditions)
        self.estimate_tables = estimate_tables(result.findings) if result else []
        self.contrast_tables = contrast_tables(result.findings) if result else []
        self.inherits = bool(inherited_changes(self.state))
        self.by_user = [c.id for c in self.evidence.configurations.values() if self.state.tree[c.node].by_user]
        self.pooled = (
            [self.state.tree[one.node].name for one in result.series[1:]]
            if result and result.verdict == "study"
            else []
        )
        self.experiments = [Chapter(self.evidence, one) for one in self.evidence.experiments if one.findings]
        self.provided = list(self.state.inputs)[:8]
        self.hidden = [path for path, file in self.state.inputs.items() if file.access == "hidden"]
        self._manifest = read_json(run, FIGURES)
        self.drawn: dict[str, str] = self._manifest.get("contents", {})  # What each of the model's figures holds.

    @cached_property
    def lopsided(self) -> set[str]:
        """The estimates that do not lie in the middle of their intervals, so that no ± can give those."""
        facts = self.evidence.facts
        spans = ((name, facts[f"{name}_low"].value, facts[f"{name}_high"].value) for name in self.with_intervals)
        return {name for name, low, high in spans if abs(low + high - 2 * facts[name].value) > (high - low) / 1000}

    @property
    def scored_over(self) -> list[str]:
        """The factors over whose cells the score is a mean."""
        rows, plan = self.measured.rows, self.evidence.plan
        return [name for name in rows.factors if name != rows.step] if rows and plan.metric in rows.scored else []

    def name(self, config: str | None) -> str:
        if config is None:
            return "the candidate"
        name = markup.escaped(self.evidence.configurations[config].name)
        return "the baseline" if name == "baseline" else name

    def names(self, configs: Sequence[str]) -> list[str]:
        return list(map(self.name, configs))

    def metric(self, name: str) -> str:
        """A name as words, unless digits or signs in it would then read as something else."""
        name = "run time" if name == RUN_SECONDS else name
        return (
            markup.escaped(name.replace("_", " ")) if re.fullmatch(r"[^\W\d]+( [^\W\d]+)*", name) else markup.code(name)
        )

    def column(self, metric: str) -> str:
        unit = next(self.evidence.facts[c.facts[metric]].unit for c in self.shown if metric in c.facts)
        return capital(self.metric(metric)) + (f" ({markup.escaped(unit)})" if unit else "")

    def origin(self, config: Configuration) -> str:
        if self.state.tree[config.node].by_user:
            return "the user's"
        if config.id == self.evidence.baseline and self.inherits:
            return "an earlier run"
        if config.parent is None:
            return "provided" if config.id == self.evidence.baseline and not self.evidence.baseline_by_model else "new"
        parent = self.evidence.configurations[config.parent]
        direct = self.state.tree[config.node].parent == parent.node
        return f"{_ORIGINS.get(config.label, 'from') if direct else 'from'} {parent.name}"

    def level(self, factor: str, text: str, table: Table | None = None) -> str:
        """A table's label. Where the conditions are names of metrics, those are code."""
        if factor != "metric":
            return markup.escaped(text.replace("_", " ")) or "–"
        if (table or self.evidence).design.compared != "metric":
            return self.metric(text)
        return " minus ".join(
            markup.code(short_name(name, self.evidence.plan.metric)) for name in text.split(" minus ")
        )

    def quantity(self, table: Table) -> str:
        """What a table's values are of; empty if that differs from row to row."""
        names = [self.evidence.facts[name].metric or "" for name in table.ids]
        if table.design.compared != "metric":
            return self.metric(names[0]) if len(set(names)) == 1 else ""
        alike = all(map(self.evidence.plan.is_a_condition, names))
        return self.metric(self.evidence.plan.metric) if alike else ""

    @property
    def labelled_tables(self) -> dict[str, Table]:
        stem = "table_cells" if "confirmed_candidate" in self.evidence.facts else "table_estimates"
        return labelled(stem, self.estimate_tables) | labelled("table_contrasts", self.contrast_tables)

    @property
    def contrasts(self) -> list[str]:
        return [name for table in self.contrast_tables for name in table.ids]

    @property
    def largest(self) -> list[str]:
        """The two largest contrasts, in the table's order."""
        ranked = sorted(self.contrasts, key=lambda name: abs(self.evidence.facts[name].value))
        return [name for name in self.contrasts if name in ranked[-2:]]

    @property
    def undivided(self) -> list[str]:
        """The first table's values from the lowest up, if it is a plain list of conditions."""
        first = self.estimate_tables[0] if self.estimate_tables else None
        if (
            first is None
            or first.row_factors != [self.evidence.design.compared]
            or first.column_factor not in ("", "metric")
        ):
            return []
        names = first.column(first.columns[0])
        return sorted(names, key=lambda name: self.evidence.facts[name].value)

    @cached_property
    def _factors_with(self) -> Counter[str]:
        """A level such as `all` may belong to several."""
        return Counter(level for _, level in {item for f in self.evidence.facts.values() for item in f.levels.items()})

    def row(self, name: str) -> str:
        """Whose value a fact is, and where."""
        fact, compared = self.evidence.facts[name], self.evidence.design.compared
        sides = [self.level(compared, side) for side in fact.conditions]
        sides = sides or [markup.escaped(self.evidence.configurations[c].name) for c in fact.configurations]
        where = [
            self.level("", f"{factor} = {level}" if self._factors_with[level] > 1 else level_name(factor, level))
            for factor, level in fact.levels.items()
            if level != LAST
        ]
        return " minus ".join(sides) + (f" ({', '.join(where)})" if where else "")

    def units(self, facts: Sequence[str]) -> list[str]:
        return list({self.evidence.facts[name].unit for name in facts})

    def rows(self, facts: Sequence[str]) -> list[str]:
        return [self.row(name) for name in facts]

    @property
    def clear(self) -> list[str]:
        """The contrasts whose intervals exclude zero."""
        return [name for name in self.contrasts if name in self.all_clear]

    @property
    def grade(self) -> str:
        grade = self.measured.grade
        return f"The values {'come from' if grade.author in ('user', 'model') else 'were'} {grade}."

    def brief_grade(self, table: Table | None = None) -> str:
        """For a table's caption."""
        grade = (table and self.evidence.facts[table.ids[0]].grade) or self.measured.grade
        who = {"user": "the user's", "model": "model-written"}.get(grade.author)
        return f"Evaluator: {who}, {'isolated' if grade.isolated else 'not isolated'}." if who else self.grade

    @property
    def confirming_commands(self) -> tuple[str, ...]:
        """Those of the measurements behind the verdict, unless they are the search's."""
        result = self.evidence.confirmation
        used = result.candidate_measurements if result else ()
        commands = self.state.measurements[used[0]].commands if used else ()
        return () if commands == self.measured.commands else commands

    @property
    def seeded(self) -> bool:
        """Whether the score varied from seed to seed in the confirmation."""
        if (result := self.evidence.confirmation) is None:
            return False
        estimates = (result.candidate, result.baseline, *result.conditions)
        return result.basis == "paired" or any(estimate and estimate.interval for estimate in estimates)

    @property
    def confirmed_others(self) -> dict[str, dict[str, str]]:
        """For each of the goal's other metrics, the id of its fact beside each side of the verdict."""
        evidence, found = self.evidence, defaultdict[str, dict[str, str]](dict)
        for fact in evidence.facts.values():
            if fact.metric and fact.id.startswith("confirmed_cfg"):
                side = "confirmed_candidate" if fact.configurations == (evidence.candidate,) else "confirmed_baseline"
                found[fact.metric][side] = fact.id
        return dict(list(found.items())[: TABLE_METRICS - 1])

    @cached_property
    def shown(self) -> list[Configuration]:
        """In order of creation: the baseline, the largest steps to the candidate, its ablations, and the leaders."""
        everything = self.evidence.configurations
        steps = sorted(self.evidence.lineage(self.evidence.candidate), key=self._step_size, reverse=True)
        wanted = [self.evidence.baseline, self.evidence.presented, self.evidence.candidate]
        wanted += self.by_user
        wanted += [config.id for config in steps[:MAX_STEPS]]
        wanted += [name for config in self.ablations for name in (config.id, config.parent)]
        wanted += [f"cfg{node.number}" for node in self.state.tree.ranking[:MAX_ROWS]]
        chosen = list(dict.fromkeys(name for name in wanted if name))[:MAX_ROWS]
        return [config for name, config in everything.items() if name in chosen]

    def _step_size(self, config: Configuration) -> float:
        evidence = self.evidence
        ends = [
            c.facts.get(evidence.plan.metric) for c in (config, evidence.configurations[config.parent or config.id])
        ]
        return abs(evidence.facts[ends[0]].value - evidence.facts[ends[1]].value) if ends[0] and ends[1] else 0.0

    @cached_property
    def ablations(self) -> list[Configuration]:
        line = [config.id for config in self.evidence.lineage(self.evidence.candidate)]
        found = [c for c in self.evidence.configurations.values() if c.label == "ablation" and c.parent in line]
        return [] if self.evidence.plan.study else found[-3:]

    @property
    def steps(self) -> list[str]:
        return [config.name for config in self.evidence.lineage(self.evidence.presented)[1:-1]]

    @cached_property
    def search_metrics(self) -> list[str]:
        """The columns of the table of the search. A study has none: its nodes are different experiments."""
        plan = self.evidence.plan
        measured = dict.fromkeys(metric for config in (self._presented, *self.shown) for metric in config.facts)
        metrics = sorted(measured, key=lambda name: (name != plan.metric, name not in plan.metrics))
        return [] if plan.study and self.has_cells else metrics[:3]

    def figures(self, subject: str) -> list[tuple[str, str]]:
        """The names and captions of the figures on this subject. A model's caption may be empty."""
        found = []
        for name in self._manifest.get("figures", {}):
            if self._manifest.get("subjects", {}).get(name, "model") == subject:
                caption = self._manifest.get("captions", {}).get(name, "")
                found.append((name, self._model_caption(caption) if subject in BY_MODEL else caption))
        return found

    def _model_caption(self, caption: str) -> str:
        text = self.checker.with_quotations(" ".join(re.sub(r"[\[\]]", "", caption).split()).strip("#>-* "))
        return self.checker.trimmed(text).rstrip(".")

    def words(self, text: str) -> str:
        """A model's, as far as they are in form."""
        return self.checker.trimmed(self.checker.with_quotations(self.plain(text)))

    @cached_property
    def goal(self) -> str:
        """The goal's opening prose."""
        root = markup.parse(re.sub(r"<!--.*?-->", "", self.evidence.goal, flags=re.S))
        paragraphs = [part.children[0].content for part in root.children if part.type == "paragraph"][:3]
        lines = (line for paragraph in paragraphs for line in paragraph.split("\n") if not names_a_setting(line))
        return _opening(self.plain(" ".join(lines)))

    @cached_property
    def hypothesis(self) -> str:
        text = self.checker.trimmed(_opening(self.plain(self.idea.description if self.idea else "")))
        return f"“{text}”" if len(text.split()) > 5 and text not in self.evidence.goal else ""

    @cached_property
    def reason(self) -> str:
        result = self.evidence.confirmation
        if result is None:
            return ""
        # For pairs, its first sentence only says again what the set-up and the finding do.
        news = sentences(result.reason)[result.basis == "paired" :]
        return self.plain(" ".join(news))

    def plain(self, text: str) -> str:
        """Text from outside on one line, with no markup but code and maths."""
        pieces = []
        for part in markup.walk(markup.parse(" ".join(text.split())), "text", "code_inline", "math_inline"):
            if part.type != "text":
                pieces.append(markup.code(part.content) if part.type == "code_inline" else f"${part.content}$")
            else:
                pieces.append(markup.escaped(part.content))
        return "".join(pieces)

    @property
    def untested(self) -> list[tuple[str, str]]:
        """The evidence that each such claim lacks, and the claim in the model's words."""
        return [
            (", ".join(map(markup.code, claim.required_evidence)), self.words(claim.claim).rstrip("."))
            for claim in untested_claims(self.evidence)
        ]

    @property
    def software(self) -> list[str]:
        found = self.evidence.environment
        if found is None:
            return []
        packages = [f"{name} {found.packages[name]}" for name in self.evidence.plan.packages if name in found.packages]
        return [
            name for name in (self.measured.host.system, found.python and f"Python {found.python}", *packages) if name
        ]

    @cached_property
    def listings(self) -> list[Listing]:
        return listings_of(self.journal, self.journal.keys)


def _opening(text: str) -> str:
    kept = ""
    for sentence in sentences(text):
        if kept and len(kept + sentence) > MAX_QUOTED:
            break
        kept += f" {sentence}"
    return kept.strip()[: 4 * MAX_QUOTED]
