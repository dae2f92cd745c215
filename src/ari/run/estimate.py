"""A dry run: how the goal is understood, the baseline measured once, and what the real run would take."""

from collections.abc import Mapping
from typing import Any

from ari.agent.briefing import SHOWN_FILES_BYTES, output_of
from ari.agent.node import driver_of
from ari.budget import PAPER_TOKENS
from ari.context import Approval, RunContext
from ari.experiments.comparison import CHEAP_PAIRS, FEWEST_PAIRS, PILOT, USUAL_PAIRS
from ari.experiments.sampling import CHEAP_SECONDS, OVERHEAD_SECONDS
from ari.protocol.code_files import is_code
from ari.protocol.goal import Goal
from ari.protocol.measurement import Measurement
from ari.protocol.plan import Plan
from ari.records import Record
from ari.run.creation import WORKFLOW_COPY, begin_run, discard
from ari.run.session import Listener, open_session
from ari.rundir.events import Input
from ari.workflow.definition import load_workflow
from ari.workflow.engine import run_workflow
from ari.workflow.entries import SET_UP
from ari.workflow.toolbox import Toolbox

# Round guesses, which the estimate states.
TURNS = 1.5
ARMS = 8  # In the experiments after the search.
REPLY_TOKENS = 800
LIGHT_PAPER_TOKENS = (5000, 1200)
TOKENS_PER_SECOND = (60, 8)  # A capable model, and the embedded one.
UNKNOWN_MEASUREMENT_SECONDS = 10.0


class Estimate(Record):
    goal: Goal
    plan: Plan
    inputs: tuple[Input, ...]
    model: str
    driver: str
    sandbox: str
    max_nodes: int
    parallel: int
    baseline: Measurement | None  # None where the model has yet to write the evaluator.
    baseline_output: str
    seconds: float
    cost_usd: float | None
    assumptions: str


async def estimate(
    goal: Goal, options: Mapping[str, Any], listener: Listener | None, approve: Approval | None
) -> Estimate:
    folder = begin_run(goal, options)
    try:
        workflow = load_workflow(folder / WORKFLOW_COPY)
        async with open_session(folder, {}, listener, approve=approve) as run, Toolbox(workflow, run) as skills:
            run.dry = True
            await skills.check()
            await run_workflow(run, workflow, skills, only=[SET_UP])
            return _estimate(run, next(iter(run.state.measurements.values()), None))
    finally:
        discard(folder)


def _estimate(run: RunContext, baseline: Measurement | None) -> Estimate:
    state, settings, driver = run.state, run.settings, driver_of(run)
    code = sum(file.size for path, file in state.inputs.items() if is_code(path) and file.access != "hidden")
    context = (len(state.goal.text) + min(code, SHOWN_FILES_BYTES)) // 4 + (200 if settings.is_light else 1500)
    turns, evaluations = (TURNS, 1.5) if driver == "react" else (1, 1)
    calls = turns + (settings.judge + (settings.selection == "model")) / 2  # Nodes share those calls.
    children = settings.max_nodes - 1
    paper = LIGHT_PAPER_TOKENS if settings.is_light else PAPER_TOKENS
    paper_in, paper_out = paper if settings.until == "paper" else (0, 0)
    tokens_in, tokens_out = (
        round(children * calls * context) + paper_in,
        round(children * calls * REPLY_TOKENS) + paper_out,
    )

    speed = TOKENS_PER_SECOND[settings.is_light]
    at_once = min(settings.parallel, max(children, 1))
    each = baseline.seconds if baseline else UNKNOWN_MEASUREMENT_SECONDS
    pairs = max(min(CHEAP_PAIRS, int(CHEAP_SECONDS / 2 / (each + OVERHEAD_SECONDS))), USUAL_PAIRS)
    planned = settings.until == "paper" and not settings.is_light
    measurements = round(children * evaluations) + 2 * (PILOT + pairs) + planned * ARMS * FEWEST_PAIRS
    measuring = measurements * each
    return Estimate(
        goal=state.goal,
        plan=run.plan,
        inputs=tuple(state.inputs.values()),
        model=settings.model,
        driver=driver,
        sandbox=state.environment.host.sandbox if state.environment else "",
        max_nodes=settings.max_nodes,
        parallel=settings.parallel,
        baseline=baseline,
        baseline_output=output_of(run, baseline, 2000),
        seconds=tokens_out / speed / at_once + measuring / (1 if run.plan.exclusive else at_once),
        cost_usd=run.models.price("node", tokens_in, tokens_out),
        assumptions=(
            f"{calls:g} model calls a node, with {context} tokens in and {REPLY_TOKENS} out at {speed} tokens/s; "
            f"{measurements} measurements, each {'as long as the baseline' if baseline else 'of 10 s'}."
        ),
    )
