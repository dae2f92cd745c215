"""The stage that plans the experiments, and runs those that are still to do."""

from ari.context import RunContext
from ari.experiments.evaluation.arms import candidates_of
from ari.experiments.evaluation.planner import Planner
from ari.experiments.evaluation.running import carry_out
from ari.experiments.evaluation.schedule import allowance_of, limits_of, seeds_for
from ari.measure.readiness import prepare
from ari.protocol.experiments import Experiment, Result
from ari.rundir.events import ExperimentEnded, ExperimentsPlanned
from ari.tools.catalog import OWN_STAGES, tool
from ari.tools.tool import Caller


def _needs_a_plan(run: RunContext) -> bool:
    """A plan holds while its subject does, unless a table of methods would lack a newer node."""
    state, plan = run.state, run.state.evaluation
    if not state.runs_code or state.confirmation is None or state.confirmation.before_experiments:
        return False
    if plan is None:
        return True
    new = [node for node in candidates_of(run) if node.id not in plan.candidates]
    lists_methods = any(one.kind == "methods" for one in plan.experiments)
    return any(node.by_user or lists_methods or (run.plan.study and run.plan.vary) for node in new)


def _unanswered(run: RunContext) -> list[int]:
    return [number for number in range(len(run.state.asked)) if number not in run.state.answers]


def _is_due(run: RunContext, experiment: Experiment) -> bool:
    result = run.state.results.get(experiment.name)
    return result is None or result.allowance not in (None, limits_of(run))


def _is_over(run: RunContext) -> bool:
    return not (_needs_a_plan(run) or _unanswered(run) or any(_is_due(run, one) for one in run.state.experiments))


@tool(OWN_STAGES, done=_is_over)
async def run_experiments(caller: Caller) -> None:
    """Declare the experiments that the paper needs or the user asked for, and run them on fresh seeds."""
    run, state = caller.run, caller.run.state
    await prepare(run)
    if _needs_a_plan(run):
        run.journal.record(await Planner(run, caller.node_tools).plan())
    if state.evaluation:
        await _run_plan(run, state.evaluation)
    for number in range(len(state.asked)):
        if number not in state.answers:
            run.journal.record(await Planner(run, caller.node_tools, number).plan())
        await _run_plan(run, state.answers[number])


async def _run_plan(run: RunContext, plan: ExperimentsPlanned) -> None:
    if not (due := [one for one in plan.experiments if _is_due(run, one)]):
        return

    async def share_out() -> dict[str, int]:
        return seeds_for(run, due, allowance_of(run, asked=plan.asked is not None))

    # Journaled, so that a resume cannot change a sample size after some of its results were seen.
    seeds: dict[str, int] = await run.journal.once(f"seeds/{plan.at}/{limits_of(run)}", share_out, dict[str, int])
    for experiment in due:
        if count := seeds.get(experiment.name):
            result = await carry_out(run, experiment, count)
        else:
            result = Result(experiment=experiment, allowance=limits_of(run))
        run.journal.record(ExperimentEnded(result=result))
