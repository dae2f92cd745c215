"""Finds the files that the commands use and that nobody named, by running them with the rest of the project.

An evaluator may pass over a missing module or folder in silence, so it is not enough that the commands succeed.
"""

import re
from collections.abc import Awaitable, Callable, Sequence
from pathlib import PurePosixPath

from ari.errors import BadInput
from ari.measure.measuring import Tried
from ari.protocol.code_files import is_code
from ari.protocol.report.reader import report_pattern
from ari.setup.draft import Draft
from ari.setup.probes import SLOW_SECONDS
from ari.text import first_of

MOST_SOUGHT, MOST_BYTES = 500, 50_000_000
_MANIFESTS = ("pyproject.toml", "setup.cfg", "pytest.ini", "package.json", "Cargo.lock", "pom.xml", "tsconfig.json")


async def add_needed_files(draft: Draft) -> bool:
    """Code is added. Data could be the answers, so they are only named. Returns whether anything was added."""
    draft.lacking, spare = None, _spare_files(draft)
    if not spare:
        return False
    bare = await _with(draft, ())
    if bare.measurement.valid and bare.measurement.seconds > SLOW_SECONDS and any(bare.measurement.values.values()):
        return False
    whole = await _with(draft, spare)
    if _outcome(bare) == _outcome(whole) or (bare.measurement.valid and whole.measurement.exit_code != 0):
        return False
    again = _outcome(await _with(draft, spare, repeat=1))
    steady = {key: value for key, value in _outcome(whole).items() if again.get(key) == value}

    async def suffices(paths: Sequence[str]) -> bool:
        return steady.items() <= _outcome(await _with(draft, paths)).items()

    found = await _fewest(spare, [], suffices)
    code = [path for path in found if _is_program(path)]
    if data := [path for path in found if path not in code]:
        draft.lacking = (
            f"The commands give another result with {first_of(data, 8)}, which no node would have. "
            "List what they need under `## Provided Files`, and delete any old output among these."
        )
    try:
        await draft.add(needed=(*draft.added.needed, *code))
    except BadInput:
        return False
    inputs = draft.run.state.inputs
    if access := [f"{path} ({inputs[path].access})" for path in code if path in inputs]:
        draft.run.journal.notice(f"Provided because the commands need them: {first_of(access, 12)}.")
    return bool(code)


def _is_program(path: str) -> bool:
    return is_code(path) or PurePosixPath(path).name in _MANIFESTS


def _spare_files(draft: Draft) -> list[str]:
    taken = {*draft.run.state.inputs, *draft.added.outputs, *draft.added.hidden}
    reports = re.compile(report_pattern(draft.plan.results))
    sizes = {
        path: size
        for path, size in draft.project.files.items()
        if taken.isdisjoint(map(str, (path, *PurePosixPath(path).parents))) and not reports.search(path)
    }
    for paths in (sorted(sizes, key=_is_program), list(filter(_is_program, sizes))):
        if len(paths) <= MOST_SOUGHT and sum(sizes[path] for path in paths) <= MOST_BYTES:
            return paths
    return []


async def _with(draft: Draft, paths: Sequence[str], repeat: int = 0) -> Tried:
    return await draft.measure(draft.plan.in_one_cell(), spare=tuple(sorted(paths)), repeat=repeat)


def _outcome(tried: Tried) -> dict[str, object]:
    """What can tell two runs apart. Of a failure, that is its last line, less the folder that it ran in."""
    found = tried.measurement
    failed = [result.output for cell in tried.cells for _, result in cell.steps if result.exit_code]
    last = re.sub(r"/\S+", "", "".join(failed).strip().rpartition("\n")[2])
    return {"": (found.exit_code, last), **found.values, **{f"{name} is 0": not v for name, v in found.values.items()}}


async def _fewest(paths: list[str], beside: list[str], works: Callable[[list[str]], Awaitable[bool]]) -> list[str]:
    """Of `paths`, which work together with `beside`, a part from which nothing more can be left out."""
    if await works(beside):
        return []
    if len(paths) == 1:
        return paths
    first, second = paths[: len(paths) // 2], paths[len(paths) // 2 :]
    first = await _fewest(first, beside + second, works)
    return first + await _fewest(second, beside + first, works)
