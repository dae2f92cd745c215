"""A dry run: how the goal is understood, the baseline measured once, and what the real run would take."""

from ari.experiment.goal import Goal
from ari.experiment.measurement import Measurement
from ari.experiment.plan import Plan
from ari.records import Record
from ari.rundir.events import Input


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
