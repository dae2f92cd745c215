"""Keeps the values of held-back metrics out of what the search's model reads."""

import re
from functools import lru_cache
from pathlib import Path

from ari.context import RunContext
from ari.measure.files import read_regular, walk
from ari.protocol.code_files import is_code
from ari.protocol.plan import Plan
from ari.protocol.report.masking import by_name
from ari.protocol.report.reader import report_pattern

RECENT = 20
MOST_BYTES = 2**21
MOST_VALUES = 500


def without_held_back(run: RunContext, text: str, plan: Plan | None = None, folder: Path | None = None) -> str:
    """By their names, and by the values that the baseline, the latest nodes and the reports in `folder` have."""
    plan = plan or run.state.plan
    if plan is None or not plan.held_back:
        return text
    tables = [found.rows for found in run.state.measurements.values() if found.rows and found.split == "search"]
    stored = (_values_in(run.blobs.path(rows.blob)) for rows in (*tables[:1], *tables[1:][-RECENT:]))
    values = [value for own in stored for name in own if plan.is_held_back(name) for value in own[name]]
    reports = [path for path, _ in walk(folder) if re.search(report_pattern(plan.results), path)] if folder else []
    for path in reports[:RECENT]:
        report = read_regular(folder or Path(), path, MOST_BYTES) or b""
        values += by_name(report.decode(errors="replace"), plan.held_back)[1]
    return plan.masked(text, values)


def shown_text(run: RunContext, path: str, text: str, plan: Plan | None = None) -> str:
    """A provided file for a prompt. A README or a log may hold old scores."""
    return text if is_code(path) else without_held_back(run, text, plan)


@lru_cache(maxsize=2 * RECENT)
def _values_in(table: Path) -> dict[str, list[float]]:
    from ari.analysis.storage import from_parquet

    columns = from_parquet(table).group_by("metric").tail(MOST_VALUES).group_by("metric").agg("value")
    return dict(columns.iter_rows())
