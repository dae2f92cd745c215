"""What the set-up adds to a goal. It can tighten what the user stated, and never loosen it."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Additions:
    """Paths are as a goal would list them."""

    lines: dict[str, Any] = field(default_factory=dict)  # Fields of the goal. One that the user stated stays.
    editable: tuple[str, ...] = ()
    protected: tuple[str, ...] = ()
    hidden: tuple[str, ...] = ()
    needed: tuple[str, ...] = ()  # Files that nobody named, and that the baseline fails without.
    outputs: tuple[str, ...] = ()  # Left over from earlier runs of the project.
    without_hidden: bool = False  # No scoring step of the user's needs them.
    ignored: tuple[str, ...] = ()  # What does not come along with a folder, unless the user listed that.
    build_steps: int = 0  # So many steps at the start of `Run:` only build.
