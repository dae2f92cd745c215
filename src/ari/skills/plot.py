"""The paper's figures."""

from typing import Any

from ari.agent.tool import Caller, Tool
from ari.paper.figures.stage import make_figures


async def generate_figures(caller: Caller) -> dict[str, Any]:
    """Draw the standard figures from the measurements, with no model, and write figures_manifest.json."""
    return _summary(await make_figures(caller.run, 0))


async def generate_figures_llm(caller: Caller, vlm_feedback: str = "") -> dict[str, Any]:
    """Draw the standard figures, and have the model add its own. `vlm_feedback` is a review of the last attempt."""
    return _summary(await make_figures(caller.run, caller.run.settings.model_figures, vlm_feedback))


def _summary(manifest: dict[str, Any]) -> dict[str, Any]:
    return {key: manifest[key] for key in ("figures", "authors", "failures")}


TOOLS = {"plot": [Tool(generate_figures), Tool(generate_figures_llm)]}
