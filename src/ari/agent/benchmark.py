"""Summaries, plots and tests of result files. Every node turn pays for these schemas, so they are terse.

NumPy, SciPy and matplotlib are imported on first use, in a thread: every search loads this module.
"""

import asyncio
import io
import math
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from ari.errors import ToolError
from ari.measure.files import write_regular
from ari.tools.catalog import tool
from ari.tools.tool import Caller

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

MAX_POINTS = 100_000


@tool("benchmark", runless=True)
async def analyze_results(caller: Caller, result_path: str, metrics: list[str]) -> Any:
    """Summary statistics of columns (or [] for all) in a CSV, JSON or NPY file."""

    def summary() -> dict[str, Any]:
        from ari.agent.result_files import summarise

        return summarise(caller.folder, result_path.removeprefix(f"{caller.folder}/"), metrics)

    return await asyncio.to_thread(summary)


@tool("benchmark", runless=True)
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
    return await asyncio.to_thread(_draw, caller.folder, output_path, data, plot_type, labels)


@tool("benchmark", runless=True)
async def statistical_test(
    caller: Caller, data_a: list[float], data_b: list[float], test: Literal["ttest", "mannwhitney", "wilcoxon"]
) -> Any:
    """Two-sided p-value."""
    return await asyncio.to_thread(_compare, data_a, data_b, test)


def _compare(a: list[float], b: list[float], test: str) -> dict[str, Any]:
    import numpy as np
    from scipy import stats

    first, second = _series(a, "data_a"), _series(b, "data_b")
    if min(len(a), len(b)) < 2 or (test == "wilcoxon" and len(a) != len(b)):
        raise ToolError("Each sample needs two values or more, and wilcoxon needs them in pairs.")
    if not (first - second).any() if test == "wilcoxon" else not (np.ptp(first) or np.ptp(second)):
        raise ToolError("The values do not vary, so there is nothing to test.")
    tests: dict[str, Any] = {
        "ttest": lambda a, b: stats.ttest_ind(a, b, equal_var=False),
        "mannwhitney": stats.mannwhitneyu,
        "wilcoxon": stats.wilcoxon,
    }
    with np.errstate(all="ignore"):
        found = tests[test](first, second)
        numbers = {
            "statistic": found.statistic,
            "p_value": found.pvalue,
            "mean_a": first.mean(),
            "mean_b": second.mean(),
        }
    if not all(map(math.isfinite, numbers.values())):
        raise ToolError("The values are too large or too small to be tested; scale them.")
    name = "Welch's t-test, unpaired" if test == "ttest" else test
    return {"test": name, **{key: float(value) for key, value in numbers.items()}}


def _series(values: Any, name: str, dimensions: int = 1) -> NDArray[np.float64]:
    import numpy as np

    shape = "a list" if dimensions == 1 else "equally long rows"
    problem = ToolError(f"{name} must be {shape} of finite numbers, 1 to {MAX_POINTS} in all.")
    try:
        array = np.array(values, dtype=float)
    except (TypeError, ValueError, OverflowError) as error:
        raise problem from error
    if array.ndim != dimensions or not 0 < array.size <= MAX_POINTS or not np.isfinite(array).all():
        raise problem
    return array


def _draw(folder: Path, path: str, data: dict[str, Any], kind: str, labels: dict[str, str]) -> dict[str, str]:
    from matplotlib.figure import Figure

    suffix = Path(path).suffix.lower()
    if suffix not in (".png", ".pdf", ".svg"):
        raise ToolError("output_path must end in .png, .pdf or .svg.")
    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.add_subplot()
    axes.set(**{name: _plain(text) for name, text in labels.items()})
    if kind == "heatmap":
        figure.colorbar(axes.imshow(_series(data.get("values"), "data.values", 2), aspect="auto"))
    else:
        y = _series(data.get("y"), "data.y")
        x = data.get("x", list(range(len(y))))
        named = isinstance(x, list) and any(isinstance(value, str) for value in x)
        x = [_plain(str(value)) for value in x] if named else _series(x, "data.x")
        if len(x) != len(y) or (len(y) > 500 and (named or kind == "bar")):
            raise ToolError("data.x and data.y must be equally long; bars or names may number 500 at most.")
        {"bar": axes.bar, "line": axes.plot, "scatter": axes.scatter}[kind](x, y)  # type: ignore[operator]
    image = io.BytesIO()
    try:
        figure.savefig(image, format=suffix[1:])
        write_regular(folder, path.removeprefix(f"{folder}/"), image.getvalue())
    except (OSError, ValueError, OverflowError) as error:
        raise ToolError(f"Cannot write {path} in your folder: {error}") from error
    return {"saved": path}


def _plain(text: str) -> str:
    return text[:200].replace("$", r"\$")  # Dollar signs would start a formula.
