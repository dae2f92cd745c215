"""Measures the user's own files, and learns from that which of them are old outputs."""

from ari.measure.measuring import Tried
from ari.protocol.code_files import is_code
from ari.setup.draft import Draft
from ari.setup.needed_files import add_needed_files
from ari.text import first_of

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
    if await add_needed_files(draft):
        tried = await draft.measure()
    if tried.measurement.exit_code and draft.added.build_steps:  # A step may have needed what an earlier one set.
        await draft.add(build_steps=0)
        return await measure_baseline(draft)
    if tried.measurement.exit_code and draft.plan.strict_pipes:  # As with `| head`, a part may fail as it should.
        draft.strict_pipes = False
        lenient = await draft.measure()
        draft.strict_pipes = not lenient.measurement.valid
        if not draft.strict_pipes:
            tried = lenient
            draft.run.journal.notice(
                "A part of a pipe fails for the provided files, so only the last part's exit status counts.", "warning"
            )
    rewritten = list(
        dict.fromkeys(path for one in await _on_each_split(draft) for cell in one.cells for path in cell.rewritten)
    )
    return await _without_old_outputs(draft, rewritten, tried) if rewritten else tried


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


async def _on_each_split(draft: Draft) -> list[Tried]:
    """What only the confirmation names is taken for held-out data, unless it turns out to be written."""
    also = draft.plan.run and any(file.held_out for file in draft.run.state.inputs.values())
    return [await draft.measure(split=split) for split in (("search", "confirm") if also else ("search",))]


async def _runs(draft: Draft) -> bool:
    return all(tried.measurement.exit_code == 0 for tried in await _on_each_split(draft))


async def _without_old_outputs(draft: Draft, rewritten: list[str], before: Tried) -> Tried:
    """An old output would be scored for a candidate that fails to write it. One that is also read has to stay."""
    known, failed = draft.added.outputs, before.measurement.exit_code != 0
    everything, rewritten = rewritten, [path for path in rewritten if not (failed and is_code(path))]
    singly = [[path] for path in rewritten[:MOST_TRIED_SINGLY]] if len(rewritten) > 1 else []
    for paths in (rewritten, *singly):
        await draft.add(outputs=(*known, *paths))
        if failed or await _runs(draft):
            known = draft.added.outputs
            if paths is rewritten:
                break
    await draft.add(outputs=known)
    inputs = draft.run.state.inputs
    if dropped := [path for path in rewritten if path not in inputs]:
        draft.run.journal.notice(f"Left out, as the commands write them anew: {first_of(dropped, 8)}.")
    kept = (path for path in rewritten if path in inputs and not is_code(path))
    draft.replaceable = tuple(path for path in kept if inputs[path].access == "editable")
    draft.has_rewritten_inputs = any(path in inputs for path in everything)
    return await draft.measure()
