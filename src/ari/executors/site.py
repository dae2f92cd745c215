"""All that a machine needs to know to run a job's steps. It travels to compute nodes, so it holds no key."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Limits:
    """For one step's whole process tree. Sizes are in bytes."""

    processes: int
    disk: int
    output: int
    memory: int | None = None  # None: most of the machine's.


@dataclass(frozen=True)
class Toolchain:
    """The software that a step sees beside the system's."""

    roots: tuple[Path, ...] = ()
    path: tuple[str, ...] = ()  # Searched for programs before the system's folders.
    env: Mapping[str, str] = field(default_factory=dict)
    python: str | None = None
    own_imports: tuple[str, ...] = ()  # Relative to a step's folder.
    home_links: Mapping[str, str] = field(default_factory=dict)  # From a path in a step's HOME to one of `roots`.
    setup: str = ""  # Shell lines that run before the command.


@dataclass(frozen=True)
class Container:
    engine: str
    image: str
    options: tuple[str, ...] = ()
    digest: str = ""  # Once it is identified. A bare container has none, and shows the host's system.


@dataclass(frozen=True)
class Share:
    """One job's part of a machine."""

    cores: int
    gpus: tuple[str, ...] = ()  # As CUDA_VISIBLE_DEVICES names them.


@dataclass(frozen=True)
class Site:
    sandbox: str  # bwrap, landlock, none or container; `auto` until one has passed its test.
    limits: Limits
    private: tuple[Path, ...] = ()  # Out of sight even where they lie in a readable folder.
    toolchain: Toolchain = Toolchain()
    container: Container | None = None
    project: Path | None = None  # The goal's folder. What Python would import from there, it takes from a step's copy.
