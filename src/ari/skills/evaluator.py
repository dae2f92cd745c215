"""What a run measures."""

from typing import Any

from ari.agent.tool import Caller, Tool
from ari.errors import ToolError


@Tool
async def make_metric_spec(caller: Caller) -> dict[str, Any]:
    """The run's metrics and their contract, which were fixed before its first node."""
    plan = caller.run.state.plan
    if plan is None:
        raise ToolError("This run has not settled its metric yet. Take it further with `ari resume`.")
    names = dict.fromkeys([plan.metric, *(metric.name for metric in plan.other_metrics)])
    return {"expected_metrics": list(names), "metric_keyword": plan.metric, "metric_contract": plan}


TOOLS = {"evaluator": [make_metric_spec]}
