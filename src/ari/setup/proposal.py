"""Asks a model for what the goal left open, and takes from its reply what can be checked."""

import re
from dataclasses import replace
from typing import Any

from ari.agent.briefing import LISTED_FILES, ShownFiles, installed_packages, output_of
from ari.errors import BadInput
from ari.llm.messages import Message, assistant, user
from ari.measure.held_back import shown_text
from ari.measure.measuring import Tried
from ari.measure.validity import holds
from ari.prompts import prompt
from ari.protocol.code_files import is_code
from ari.protocol.expressions import names_in
from ari.protocol.goal import Margin, Metric
from ari.protocol.plan import RUN_SECONDS, Claim, Plan
from ari.protocol.reading import values as line_values
from ari.protocol.reading.additions import Additions
from ari.protocol.reading.commands import steps_of
from ari.protocol.report import units
from ari.setup.draft import Draft
from ari.setup.file_choice import checked, with_access
from ari.setup.replies import ClaimReading, CommandsReading, FullReading, ProjectReading, Reading, Verdict
from ari.text import cut_middle, first_of, one_line

MOST_METRICS = 12
SHOWN_CHARACTERS, SHOWN_BESIDE_COMMANDS, SHOWN_OF_DATA = 40_000, 6000, 400
_HOW_MEASURED = ("Metrics", "Vary", "Build", "Run", "Evaluate", "Results", "Pattern")
_TEXT_SUFFIXES = (".md", ".rst", ".toml", ".yaml", ".yml", ".ini", ".cfg", "README", "package.json", "pom.xml")


class Conversation:
    def __init__(self, draft: Draft) -> None:
        self.draft, self.run = draft, draft.run
        self.reading: Reading | None = None
        self.files = ShownFiles()
        self._messages: list[Message] = []

    async def ask(self, tried: Tried | None, problem: str | None) -> None:
        """Raises ModelFailed."""
        draft, facts = self.draft, self._facts(tried) | {"problem": problem}
        if self._messages:
            self._messages.append(user(prompt("setup/mend", **facts)))
        else:
            self.files = self._files(wanted=draft.stated.evaluate is None or problem is not None)
            self._messages.append(
                user(prompt("setup/plan", **facts, files=self.files, asked=self._schema().model_fields))
            )
        reported = list(tried.measurement.values) if tried and not draft.has_own_commands else []

        def check(reading: Reading) -> None:
            self._additions(reading)
            named = isinstance(reading, ProjectReading) and (reading.labels or reading.results or reading.patterns)
            if named or draft.stated.metrics or (tried and tried.report and reading.metric in tried.report.offered):
                return
            if len(reported) == 1 and not (reading.metric == RUN_SECONDS and draft.goal.run):
                reading.metric = reported[0]
            if reported and not self._is_study(reading, tried) and reading.metric not in (*reported, RUN_SECONDS):
                raise ValueError(f"`metric` must be one of {first_of(reported, 60)}")

        self.reading = await self.run.models.structured("plan", self._messages, self._schema(), check=check)
        self._messages.append(assistant(self.reading.model_dump_json()))
        await draft.adopt(self._additions(self.reading))
        draft.scored_by = self.reading.scored_by if isinstance(self.reading, ProjectReading) else ""
        draft.decided = {}  # An earlier reply's do not count as stated.
        draft.decided = self._decided(self.reading, tried, reported)

    async def doubt_about(self, tried: Tried) -> str | None:
        """Shown what its own commands gave, a model may see that it is the wrong number. Raises ModelFailed."""
        request = user(prompt("setup/check", **self._facts(tried)))
        verdict = await self.run.models.structured("plan", [request], Verdict)
        return None if verdict.measures_what_the_goal_means == "yes" else one_line(verdict.reason, 400)

    def _schema(self) -> type[Reading]:
        stated = self.draft.stated
        if self.run.settings.is_light:
            return Reading
        if stated.closed or not (self.run.state.inputs or stated.evaluate):
            return FullReading
        return ProjectReading if stated.evaluate else CommandsReading

    def _facts(self, tried: Tried | None) -> dict[str, Any]:
        run, draft, plan = self.run, self.draft, self.draft.plan
        baseline, report = (tried.measurement, tried.report) if tried else (None, None)
        open_report = report if report and not run.state.hides else None
        lines = draft.lines
        code = list(filter(is_code, run.state.inputs))
        return {
            "goal": draft.stated,
            "plan": plan,
            "lines": lines,
            "commands": [line for line in lines if line.partition(":")[0] in _HOW_MEASURED],
            "uses_python": any(path.endswith(".py") for path in code) or not code,
            "entries": [line for line in lines if line.startswith("- ")],
            "baseline": baseline,
            "reported": first_of(list(baseline.values), 60) if baseline else "",
            "offered": first_of(list(open_report.offered), 40) if open_report else "",
            "quote": plan.masked(report.quotes.get(plan.metric, ("", ""))[not run.state.hides], ()) if report else "",
            "written": first_of(tried.cells[0].written, 20) if tried else "",
            "output": output_of(run, baseline, 2500),
            "hides": run.state.hides,
            "environment": run.state.environment,
            "installed": first_of(installed_packages(run), 40) if not (baseline and baseline.valid) else "",
        }

    def _files(self, *, wanted: bool) -> ShownFiles:
        sources, shown = self.run.state.sources({}), ShownFiles()
        room = 0 if self.run.settings.is_light else SHOWN_CHARACTERS if wanted else SHOWN_BESIDE_COMMANDS
        asked = [path for path in self.draft.to_read if path in sources]
        paths = list(dict.fromkeys([*asked, *filter(is_code, sources)]))
        for path in paths:
            most = room if is_code(path) or path.endswith(_TEXT_SUFFIXES) else SHOWN_OF_DATA
            if room < SHOWN_OF_DATA or (
                path not in asked and (len(asked) > 1 or self.run.state.inputs[path].size > room)
            ):
                continue
            if "\0" not in (text := self.run.blobs.text(sources[path])):
                shown[path] = cut_middle(
                    shown_text(self.run, path, text, self.draft.plan), min(most, SHOWN_CHARACTERS // 3)
                )
                room -= len(shown[path])
        shown.left_out = first_of([path for path in paths if path not in shown], LISTED_FILES)
        return shown

    def _additions(self, reading: Reading) -> Additions:
        """Raises ValueError."""
        added = self.draft.added
        if not isinstance(reading, ProjectReading):
            return added
        lines = {key: value for key, value in added.lines.items() if key in ("timeout", "seeds", "environment")}
        if isinstance(reading, CommandsReading) and reading.measured_by != "a_new_evaluator":
            lines |= _commands(reading)
        if self.draft.stated.evaluate or "evaluate" in lines:
            results = tuple(glob for text in reading.results for glob in line_values.result_files(f"`{text}`"))
            patterns = tuple(pattern for text in reading.patterns for pattern in line_values.pattern(text))
            lines |= {key: value for key, value in (("results", results), ("patterns", patterns)) if value}
        return checked(self.draft, with_access(self.draft, replace(added, lines=lines), reading.files))

    def _is_study(self, reading: Reading, tried: Tried | None) -> bool:
        goal = self.draft.stated
        if goal.study is not None:
            return goal.study
        has_conditions = tried is None or len(tried.measurement.values) != 1 or tried.measurement.rows is not None
        return reading.kind == "study" and has_conditions and not (goal.metrics and goal.metrics[0].direction)

    def _decided(self, reading: Reading, tried: Tried | None, reported: list[str]) -> dict[str, Any]:
        goal, stated = self.draft.stated, self.draft.plan
        direction = goal.metrics[0].direction if goal.metrics else None

        def name_of(text: str) -> str:
            return text if text in (*reported, *stated.metrics) else _name(text)

        metric = stated.metric or name_of(reading.metric)
        if direction and direction != reading.direction:
            self.run.journal.notice(f"The model would {reading.direction} {metric}; the goal's `{direction}` holds.")
        decided: dict[str, Any] = {
            "metric": metric,
            "direction": direction or reading.direction,
            "rationale": one_line(reading.rationale, 300),
            "study": self._is_study(reading, tried),
            "exclusive": reading.timing == "timing" if goal.exclusive is None else goal.exclusive,
        }
        if metric == RUN_SECONDS:
            decided |= {"direction": "minimize", "unit": "s", "exclusive": goal.exclusive is not False}
        if not isinstance(reading, FullReading):
            return decided
        bounded = [other.name for other in stated.other_metrics if other.is_bounded]
        held = [re.sub(r"[^\w*./]+", "_", text.strip())[:60] for text in reading.held_back]
        held = [name for name in held[:MOST_METRICS] if name.strip("*_") and name not in (metric, *bounded)]
        others = [name_of(text) for text in reading.other_metrics[:MOST_METRICS]] + [n for n in held if "*" not in n]
        new = [Metric(name=name) for name in dict.fromkeys(others) if name not in (metric, *stated.metrics)]
        spelled = {
            name_of(text): text for text in (reading.metric, *reading.other_metrics) if re.search(r"[.*/@]", text)
        }
        pinned = {name_of(own.metric): own.label for own in getattr(reading, "labels", ()) if own.label}
        known = (metric, *stated.metrics, *others)
        labels = {
            name: one_line(label, 200) for name, label in (spelled | pinned).items() if name in known and label != name
        }
        return decided | {
            "other_metrics": (*stated.other_metrics, *new),
            "held_back": tuple(dict.fromkeys([*stated.held_back, *held])),
            "labels": labels | stated.labels,
            "shows": tuple(one_line(text, 200) for text in reading.shows[:MOST_METRICS]),
        }

    def completed(self, plan: Plan, tried: Tried | None) -> Plan:
        """With the units and the contract, which are taken as far as the baseline bears them out."""
        pins = tried.measurement.pins if tried else {}
        others = [
            metric.model_copy(update={"unit": metric.unit or pins[metric.name].unit}) if metric.name in pins else metric
            for metric in plan.other_metrics
        ]
        printed = pins[plan.metric].unit if plan.metric in pins else ""
        unit = plan.unit or printed or (_attested_unit(self.draft.stated.text, self.reading) if self.reading else "")
        plan = plan.model_copy(update={"unit": unit, "other_metrics": tuple(others)})
        plan = plan.model_copy(update={"margin": _in_unit(self.draft.stated.margin, unit)})
        measured = tried.measurement.values if tried and tried.measurement.valid else {}
        return _with_contract(plan, self.reading, measured) if isinstance(self.reading, FullReading) else plan


def _commands(reading: CommandsReading) -> dict[str, Any]:
    commands = {key: getattr(reading, key).strip() for key in ("build", "run", "evaluate", "confirm")}
    for key, command in commands.items():
        if "\n" in command or len(command) > 2000:
            raise ValueError(f"`{key}` must be one short line")
        steps_of(command)
    if not commands["evaluate"]:
        raise ValueError("`evaluate` is the command that reports the metric; with only one command, put it there")
    vary = {factor.name: tuple(dict.fromkeys(factor.levels)) for factor in reading.vary if factor.levels}
    if odd := [name for name in vary if not name.isidentifier() or name in ("seed", "split")]:
        raise ValueError(f"{odd[0]} cannot be varied; the harness fills {{seed}} and {{split}} itself")
    return {key: value for key, value in (commands | {"vary": vary}).items() if value}


def _name(text: str) -> str:
    return re.sub(r"\W+", "_", text.strip()).strip("_")[:60] or "score"


def _in_unit(margin: Margin | None, unit: str) -> Margin | None:
    """For a metric in percent, `Margin: 2%` is two points."""
    if margin is None or not margin.unit or (margin.relative and unit != "%"):
        return margin
    scale = 100 if margin.relative else units.factor(margin.unit, unit)
    if scale is None:
        theirs = f"is in {unit}" if unit else "has no unit"
        raise BadInput(f"`Margin:` is in {margin.unit}, and the metric {theirs}. Write it as the metric is reported.")
    return Margin(amount=margin.amount * scale)


def _attested_unit(goal: str, reading: Reading) -> str:
    """A unit is printed beside every number, so the model may pick one out of the goal but not guess it."""
    unit = reading.unit.strip()
    named = 0 < len(unit) <= 16 and re.search(rf"(?<![^\W_]){re.escape(unit)}(?![^\W_])", f"{goal} {reading.metric}")
    return unit if named and unit not in reading.metric.split("_")[:1] else ""


def _with_contract(plan: Plan, reading: FullReading, values: dict[str, float]) -> Plan:
    """Conditions over reported names count only if the baseline meets them."""

    def sound(conditions: list[str]) -> tuple[str, ...]:
        return tuple(
            condition for condition in conditions[:5] if holds(condition, values, plan.metric) and names_in(condition)
        )

    # A check on the score alone would cap the very thing that is searched for.
    correctness = tuple(check for check in sound(reading.correctness) if names_in(check) - {plan.metric, "value"})
    claims = [claim for claim in reading.claims[:5] if _is_checkable(claim)]
    return plan.model_copy(
        update={
            "correctness": correctness,
            "invariants": sound(reading.invariants),
            "required_measured": tuple(name for name in reading.measured_ceilings if name in values),
            "claims": tuple(
                Claim(claim=one_line(c.claim, 300), required_evidence=tuple(c.required_evidence[:8])) for c in claims
            ),
        }
    )


def _is_checkable(claim: ClaimReading) -> bool:
    names = claim.required_evidence
    return bool(names) and all(map(str.isidentifier, names)) and len(claim.claim.split()) > 2
