"""What the root of a follow-up run starts with."""

from ari.errors import BadInput
from ari.measure.sources import is_locked
from ari.protocol.measurement import Changes
from ari.rundir.state import RunState


def inherited_changes(state: RunState) -> Changes:
    """The earlier run's winner, as it differs from the files that this run's goal provides. Raises BadInput."""
    start, changes = state.started.follows, Changes()
    if start is None:
        return changes
    for path, blob in start.changes.items():
        now = state.inputs[path].sha256 if path in state.inputs else None
        if now == blob:
            continue  # The user has applied it.
        theirs = f"{start.arm} of {start.run} changed {path}"
        if is_locked(state, path):
            raise BadInput(f"{theirs}, which this goal does not let change. Mark it (editable), or leave out --from.")
        if now not in (None, start.replaced.get(path)):
            raise BadInput(
                f"{theirs}, and so have you. Bring the two together (`ari diff {start.run} --node {start.arm}` shows "
                "its change) and leave out --from, or restore your file."
            )
        changes[path] = blob
    return changes if state.inputs else {**start.unchanged, **changes}
