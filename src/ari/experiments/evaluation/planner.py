"""Has a model write the evaluation plan, and sends back to it what fails when it is tried out."""

from ari import budget
from ari.context import RunContext
from ari.errors import ModelFailed
from ari.experiments.evaluation import trying
from ari.experiments.evaluation.arms import arms_of, candidates_of, completed
from ari.experiments.evaluation.briefing import planning_facts
from ari.experiments.evaluation.nodes import Programmers
from ari.experiments.evaluation.plain import plain_drafts
from ari.experiments.evaluation.programs import identifier, program_of, protocol_of
from ari.experiments.evaluation.replies import EvaluationPlan, ExperimentDraft
from ari.experiments.evaluation.schedule import allowance_of
from ari.llm.messages import assistant, user
from ari.measure.scoring import cells_of
from ari.prompts import prompt
from ari.protocol.experiments import Experiment, Omission
from ari.protocol.measurement import Measurement
from ari.rundir.events import ExperimentsPlanned
from ari.text import one_line
from ari.tools.tool import Amendment

ROLE = "experiments"
REPAIRS = 2
MOST_EXPERIMENTS = 8
_RESERVED = ("search", "pilot", "confirmation", "supplied")


class Planner:
    """For the run's own plan, or for the user's request of this number."""

    def __init__(self, run: RunContext, node_tools: Amendment, asked: int | None = None) -> None:
        state = run.state
        assert state.subject is not None
        self.run, self.asked, self.subject = run, asked, state.subject
        self.programmers = Programmers(run, node_tools, asked=asked is not None)
        earlier = state.evaluation.experiments if state.evaluation and asked is None else ()
        self.kept = [one for one in earlier if one.kind != "methods"]  # That table is made anew, with the new nodes.
        self.done = [one for one in state.experiments if one in self.kept or one not in earlier]
        self.programs = {one.program.name: one.program for one in self.done if one.program}
        self.made: dict[str, tuple[Experiment, list[Measurement]] | None] = {}  # By the model's name for each.
        self.problems: dict[str, str] = {}
        self._drafts: dict[str, ExperimentDraft] = {}
        self._unsound: dict[str, str] = {}  # What is wrong with the latest reply's programs.
        self.omissions: list[Omission] = []

    async def plan(self) -> ExperimentsPlanned:
        run, request = self.run, self.asked is not None
        is_wanted = not run.settings.is_light and (self.subject.changes or run.plan.shows or run.plan.study)
        if request or (is_wanted and budget.has_money_for_experiments(run)):
            await self._ask()
        elif is_wanted:
            self.omissions.append(Omission(what="Further experiments", why="The money was kept for the paper."))
        planned = (*self.kept, *(made[0] for made in self.made.values() if made))
        kinds = {one.kind for one in planned if one.kind != "ablation" or one.arms[0].node == self.subject.id}
        room = self.programmers.room if budget.has_money_for_experiments(run) else 0
        for draft in () if request else plain_drafts(run, self.subject, kinds, room):
            await self._take(draft)
        made = list(filter(None, self.made.values()))
        for experiment, tried in made:
            for arm, found in zip(experiment.arms, tried, strict=False):
                await self.programmers.show(experiment, arm, found)
        failed = (name for name in self.problems if name in self.made and not self.made[name])
        self.omissions += [Omission(what=name, why=one_line(self.problems[name], 400)) for name in failed]
        new = sorted((experiment for experiment, _ in made), key=lambda one: one.kind != "methods")
        return ExperimentsPlanned(
            asked=self.asked,
            subject=self.subject.id,
            candidates=tuple(node.id for node in candidates_of(run)),
            experiments=(*new, *self.kept),
            omissions=tuple(self.omissions),
        )

    async def _ask(self) -> None:
        run, state = self.run, self.run.state
        key = f"asked/{self.asked}" if self.asked is not None else f"{len(state.evaluations)}/{state.searched_nodes}"
        facts = planning_facts(run, None if self.asked is None else state.asked[self.asked], self.programs)
        messages = [user(prompt("experiments/plan", **facts, done=self.done, programmers=self.programmers.room))]
        for attempt in range(1 + REPAIRS):
            try:
                reply = await run.models.structured(ROLE, messages, EvaluationPlan, key=f"{ROLE}/{key}/{attempt}")
            except ModelFailed as error:
                run.journal.notice(f"The model gave no usable plan of experiments. {error}", "warning")
                self.omissions += [Omission(what="Further experiments", why="The model gave no usable plan.")] * (
                    not attempt
                )
                return
            await self._take_reply(reply)
            if not self.problems or not (self.asked is not None or budget.has_money_for_experiments(run)):
                return
            mend = prompt("experiments/mend", problems=self.problems)
            messages += [assistant(reply.model_dump_json(exclude_defaults=True)), user(mend)]

    async def _take_reply(self, reply: EvaluationPlan) -> None:
        """An experiment replaces an earlier one of its name. One whose program was mended is tried again."""
        for one in reply.impossible[:MOST_EXPERIMENTS]:
            self.omissions.append(Omission(what=one_line(one.what, 200), why=one_line(one.why, 400)))
        self.omissions = list(dict.fromkeys(self.omissions))
        readable = self.run.state.sources(self.subject.changes)
        readable |= {path: blob for program in self.programs.values() for path, blob in program.files.items()}
        self._unsound = {}
        for program in reply.programs:
            try:
                self.programs[program.name] = program_of(self.run, program, readable)
            except ValueError as error:
                self._unsound[program.name] = str(error)
        mended = {draft.name for draft in reply.programs}
        again = {name: draft for name, draft in self._drafts.items() if draft.program in mended}
        given = {draft.name: draft for draft in reply.experiments}
        for name, draft in (again | given).items():
            if name in self.made or len(self.made) < MOST_EXPERIMENTS:
                self._drafts[name] = draft
                await self._take(draft)
        for name in self.problems.keys() - again.keys() - given.keys():  # The model has given it up.
            why = self.problems.pop(name)
            self.omissions += [Omission(what=name, why=one_line(why, 400))] * (not self.made[name])

    async def _take(self, draft: ExperimentDraft) -> None:
        self.problems.pop(draft.name, None)
        self.made.setdefault(draft.name, None)
        try:
            self.made[draft.name] = await self._tried(draft)
        except ValueError as error:
            self.problems[draft.name] = f"{str(error).rstrip('.')}."

    async def _tried(self, draft: ExperimentDraft) -> tuple[Experiment, list[Measurement]]:
        run, program = self.run, self.programs.get(draft.program)
        if draft.program in self._unsound or (draft.program and not program):
            raise ValueError(f"its program {draft.program[:40]!r}: {self._unsound.get(draft.program, 'there is none')}")
        protocol, metrics = protocol_of(run, draft, program)
        self._check_time(draft)
        arms, left_out, now = await arms_of(run, draft, program, self.programmers)
        if not draft.metrics and run.plan.study and self.subject.measurement:
            reported = [*self.subject.values, *cells_of(run.blobs, self.subject.measurement)]
            metrics = metrics if metrics[0] in reported else tuple(reported[:1])
        tried = await trying.try_arms(run, arms, protocol)
        failures = {arm.label: trying.failure_of(run, found, metrics) for arm, found in zip(arms, tried, strict=True)}
        sound = [(arm, found) for arm, found in zip(arms, tried, strict=True) if not failures[arm.label]]
        failed = left_out | {label: why for label, why in failures.items() if why}
        told = "\n".join(f"{label}: {why}" for label, why in list(failed.items())[:3])
        lacks_the_whole = draft.kind == "ablation" and arms and failures[arms[0].label]
        if len(sound) < min(len(arms) + len(left_out), 2) or lacks_the_whole:
            raise ValueError(told)
        experiment = Experiment(
            name=self._free_name(draft.name),
            question=one_line(draft.question, 300),
            kind=draft.kind,
            arms=tuple(arm.model_copy(update={"seconds": found.seconds}) for arm, found in sound),
            protocol=protocol,
            metrics=metrics,
            program=program,
            left_out={label: one_line(why.partition("\n")[0], 300) for label, why in failed.items()},
        )
        tried = [found for _, found in sound]
        experiment = trying.declared(run, experiment, draft, tried, now)
        await trying.check_program(run, experiment)
        if any(failures.values()):
            self.problems[draft.name] = f"These arms fail, and will be left out:\n{told}"
        return experiment, tried

    def _check_time(self, draft: ExperimentDraft) -> None:
        """Even trying it out would be too dear. A program's time is not known before it has run."""
        run, variants = self.run, len(completed(self.run, draft, asked=self.asked is not None))
        for parameter in {one.name: one for one in draft.parameters}.values():
            variants *= len(parameter.values)
        each = self.subject.measurement.seconds if self.subject.measurement and not draft.program else 0.0
        if not draft.vary and variants * each > allowance_of(run, asked=self.asked is not None):
            raise ValueError("there is no time even to try it out; the setting experiment_time gives more")

    def _free_name(self, wanted: str) -> str:
        stem = identifier(wanted) or "experiment"
        stem = f"on_{stem}" if stem.startswith(_RESERVED) or stem[0].isdigit() else stem
        others = (made[0] for name, made in self.made.items() if made and name != wanted)
        plans = (*self.run.state.evaluations, *self.run.state.answers.values())
        taken = {one.name for one in (*others, *(one for plan in plans for one in plan.experiments))}
        return next(name for n in range(1, len(taken) + 2) if (name := f"{stem}_{n}" if n > 1 else stem) not in taken)
