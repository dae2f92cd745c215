"""Measures the user's own files, and learns from that which of them are needed and which are old outputs."""

from collections.abc import Awaitable, Callable, Sequence

from ari.errors import BadInput
from ari.measure.measuring import Tried
from ari.protocol.code_files import is_code
from ari.setup.draft import Draft
from ari.text import first_of

MOST_SOUGHT = 200
MOST_TRIED_SINGLY = 8


async def measure_baseline(draft: Draft) -> Tried:
    draft.replaceable, draft.has_rewritten_inputs = (), False
    tried = await draft.measure()
    if _timed_out(tried) and draft.added.lines.get("timeout") and not draft.stated.timeout:
        draft.run.journal.notice(
            f"The provided files take longer than the {draft.goal.timeout:g} s that the goal's prose seems to allow, "
            "so that limit is not enforced. A `Timeout:` line would be.",
            "warning",
        )
        await draft.add(lines={key: value for key, value in draft.added.lines.items() if key != "timeout"})
        tried = await draft.measure()
    if tried.measurement.exit_code and not draft.has_own_commands and await _add_needed_code(draft):
        tried = await draft.measure()
    rewritten = [path for path in _rewritten(tried) if not is_code(path)]
    return await _without_old_outputs(draft, rewritten, tried) if _rewritten(tried) else tried


async def without_unneeded_secrets(draft: Draft, tried: Tried) -> Tried:
    """What the model found to be secret, and the score is the same without, need not lie beside a candidate's code."""
    own = draft.added.hidden and not any(file.access == "hidden" for file in draft.run.state.started.inputs)
    if not (own and tried.measurement.valid) or draft.plan.holds_data_out or draft.plan.run:
        return tried
    hidden = [path for path, file in draft.run.state.inputs.items() if file.access == "hidden"]

    async def scores() -> list[dict[str, float] | None]:
        found = [await draft.measure(split=split) for split in ("search", "confirm")]
        return [one.measurement.values if one.measurement.valid else None for one in found]

    before = await scores()
    await draft.add(without_hidden=True)
    after = await scores()
    if not all(old and new and old.items() <= new.items() for old, new in zip(before, after, strict=True)):
        await draft.add(without_hidden=False)
    elif hidden:
        draft.run.journal.notice(
            f"Left out, as they are secret and the score does not need them: {first_of(hidden, 8)}."
        )
    return await draft.measure()


def _timed_out(tried: Tried) -> bool:
    return any(result.ending == "timeout" for cell in tried.cells for _, result in cell.steps)


def _rewritten(tried: Tried) -> list[str]:
    return list(dict.fromkeys(path for cell in tried.cells for path in cell.rewritten))


async def _runs(draft: Draft) -> bool:
    return (await draft.measure(draft.plan.in_one_cell())).measurement.exit_code == 0


async def _without_old_outputs(draft: Draft, rewritten: list[str], before: Tried) -> Tried:
    """An old output would be scored for a candidate that fails to write it. One that is also read has to stay."""
    known = draft.added.outputs
    singly = [[path] for path in rewritten[:MOST_TRIED_SINGLY]] if len(rewritten) > 1 else []
    for paths in (rewritten, *singly):
        await draft.add(outputs=(*known, *paths))
        if before.measurement.exit_code != 0 or await _runs(draft):
            known = draft.added.outputs
            if paths is rewritten:
                break
    await draft.add(outputs=known)
    inputs = draft.run.state.inputs
    if dropped := [path for path in rewritten if path not in inputs]:
        draft.run.journal.notice(f"Left out, as the commands write them anew: {first_of(dropped, 8)}.")
    draft.replaceable = tuple(path for path in rewritten if path in inputs and inputs[path].access == "editable")
    draft.has_rewritten_inputs = any(path in inputs for path in _rewritten(before))
    return await draft.measure()


async def _add_needed_code(draft: Draft) -> bool:
    """The project's code that the commands fail without, and no other: the rest could be anything, even a solution."""
    known = draft.added.needed
    spare = [path for path in draft.project.files if is_code(path) and path not in draft.run.state.inputs]

    async def runs_with(paths: Sequence[str]) -> bool:
        try:
            await draft.add(needed=(*known, *paths))
        except BadInput:
            return False
        return await _runs(draft)

    found = await _fewest(spare, [], runs_with) if 0 < len(spare) <= MOST_SOUGHT and await runs_with(spare) else []
    await draft.add(needed=(*known, *found))
    if found:
        access = [f"{path} ({draft.run.state.inputs[path].access})" for path in found if path in draft.run.state.inputs]
        draft.run.journal.notice(f"Provided because the commands fail without them: {first_of(access, 12)}.")
    return bool(found)


async def _fewest(paths: list[str], beside: list[str], works: Callable[[list[str]], Awaitable[bool]]) -> list[str]:
    """Of `paths`, which work together with `beside`, a part from which nothing more can be left out."""
    if await works(beside):
        return []
    if len(paths) == 1:
        return paths
    first, second = paths[: len(paths) // 2], paths[len(paths) // 2 :]
    first = await _fewest(first, beside + second, works)
    return first + await _fewest(second, beside + first, works)
