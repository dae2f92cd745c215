"""A command of the experiment as a step, which finds the project's files where its code expects them."""

import os
from collections.abc import Iterable
from pathlib import Path

from ari.context import RunContext
from ari.executors.protocol import Step
from ari.measure.staging import Contents, candidate_contents, fill
from ari.protocol.goal import Goal

SEARCH_SEED = 0


def step_in(
    run: RunContext,
    folder: Path,
    command: str,
    readable: Iterable[Path],
    seed: int = SEARCH_SEED,
    split: str = "search",
) -> Step:
    goal, env = run.state.goal, {"ARI_SEED": str(seed), "ARI_SPLIT": split}
    in_home = {place[2:]: path for place, path in goal.places.items() if place.startswith("~/")}
    return Step(command, folder, run.timeout, tuple(readable), env, goal.network, home_links=in_home)


def with_room_above(folder: Path, goal: Goal) -> Path:
    """A step's folder, so deep within `folder` that all which the goal expects beside it is within that too."""
    return folder.joinpath(*["project_"] * max((place.count("../") for place in goal.places), default=0))


def neighbours(folder: Path, goal: Goal) -> dict[Path, Path]:
    """Each link that is to lie beside a step's folder, and the step's own copy that it leads to."""
    places = {place: path for place, path in goal.places.items() if place.startswith("../")}
    return {Path(os.path.normpath(folder / place)): folder / path for place, path in places.items()}


def link(links: dict[Path, Path]) -> None:
    for place, target in links.items():
        if target.exists() and not os.path.lexists(place):
            place.parent.mkdir(parents=True, exist_ok=True)
            place.symlink_to(os.path.relpath(target, place.parent))


def link_beside_nodes(run: RunContext) -> list[Path]:
    """Nodes' folders lie side by side, so they share these links, which lead to the originals."""
    goal, originals = run.state.goal, run.dir.scratch("neighbours")
    landed = {place: path for place, path in goal.places.items() if place.count("../") == 1}
    if landed and not originals.exists():
        provided = candidate_contents(run.state, {}, {})
        copies = {path: blob for path, blob in provided.copies.items() if path.partition("/")[0] in landed.values()}
        fill(originals, Contents(copies, provided.links), run.state, run.blobs)
    links = {run.dir.experiments / place.removeprefix("../"): originals / path for place, path in landed.items()}
    link(links)
    return list(links)
