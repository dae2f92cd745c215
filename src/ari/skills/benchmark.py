"""Summaries, plots and tests of result files. Every node turn pays for these schemas, so they are terse."""

import asyncio
from importlib import import_module
from types import ModuleType
from typing import Any, Literal

from ari.agent.tool import Caller, Tool


async def analyze_results(caller: Caller, result_path: str, metrics: list[str]) -> Any:
    """Summary statistics of columns (or [] for all) in a CSV, JSON or NPY file."""
    return await asyncio.to_thread(lambda: _analysis().summarise(caller.folder, result_path, metrics))


async def plot(
    caller: Caller,
    data: dict[str, Any],
    plot_type: Literal["bar", "line", "scatter", "heatmap"],
    output_path: str,
    title: str = "",
    xlabel: str = "",
    ylabel: str = "",
) -> Any:
    """Save a plot of {x, y} or {values: rows}."""
    labels = {"title": title, "xlabel": xlabel, "ylabel": ylabel}
    return await asyncio.to_thread(lambda: _analysis().draw(caller.folder, output_path, data, plot_type, labels))


async def statistical_test(
    caller: Caller, data_a: list[float], data_b: list[float], test: Literal["ttest", "mannwhitney", "wilcoxon"]
) -> Any:
    """Two-sided p-value."""
    return await asyncio.to_thread(lambda: _analysis().compare(data_a, data_b, test))


def _analysis() -> ModuleType:
    return import_module("ari.skills.analysis")  # It loads numpy and matplotlib.


TOOLS = {"benchmark": [Tool(analyze_results), Tool(plot), Tool(statistical_test)]}
