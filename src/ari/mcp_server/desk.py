"""What a client may start and see. A client is often a model, so it gets less than the user at the terminal."""

import secrets
import shutil
import threading
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from ari import api
from ari.api.shelf import Shelf
from ari.config.settings import Settings
from ari.errors import BadInput, ToolError
from ari.measure.files import is_dotted, read_regular, walk
from ari.protocol.goal import Goal
from ari.protocol.reading import read_goal
from ari.records import sha256
from ari.rundir.paths import JOURNAL, RunDir, list_runs

GOAL_FILE = "experiment.md"
PATCH_FILE = "candidate.patch"
MAX_FILES = 200
MAX_READ = 8 * 1024 * 1024
_SHOWN_FOLDERS = ("evaluation", "ear", "ear_published")  # Others may hold hidden files, or what scoring printed.


@dataclass
class Desk:
    settings: Settings  # Those of every run. Its limits are ceilings for what a client asks.
    budget: float  # Dollars for all the runs that this server starts.
    max_running: int
    models: tuple[str, ...] = ()  # That a client may choose besides the server's.
    folders: tuple[Path, ...] = ()  # Whose files a goal may name.
    network: bool = False  # Whether a goal may ask for the network, packages or modules.
    shelf: Shelf = field(default_factory=Shelf)
    _started: list[tuple[api.Run, float]] = field(default_factory=list)  # Each with its cap.
    _starting: threading.Lock = field(default_factory=threading.Lock)

    def find(self, run_id: str) -> RunDir:
        """By its whole id, never by a path."""
        for folder in list_runs(self.settings.workspace):
            if folder.id == run_id:
                return folder
        raise ToolError(f"There is no run {run_id!r} in this workspace. list_runs names them.")

    def open(self, run_id: str) -> AbstractContextManager[api.Run]:
        return self.shelf.open(self.find(run_id))

    def start(
        self, text: str, files: Mapping[str, str], earlier: Mapping[str, str | None], asked: Mapping[str, Any]
    ) -> api.Run:
        """`earlier` names the runs that it comes from."""
        related = {name: self.find(run_id).id for name, run_id in earlier.items() if run_id}
        folder = self.settings.workspace / "goals" / secrets.token_hex(6)
        with self._starting:
            settings = self._granted({name: value for name, value in asked.items() if value is not None})
            try:
                self._check_goal(read_goal(_write_goal(folder, text, files)), folder)
                run = api.start(folder / GOAL_FILE, **settings, **related)
            except BadInput, ToolError:
                shutil.rmtree(folder, ignore_errors=True)
                raise
            self._started.append((run, settings["max_cost"]))
        return run

    def add(self, run_id: str, name: str, files: Mapping[str, str], *, conclude: bool) -> api.Run:
        """To go on, a run counts against this server's limits as a new one does."""
        place, folder = self.find(run_id).path, self.settings.workspace / "goals" / secrets.token_hex(6)
        with self._starting:
            spent = api.open_run(place).state.known_cost_usd
            granted = self._granted({}) if conclude else {}
            try:
                _write_goal(folder, "", files).unlink()
                run = api.add(place, folder / PATCH_FILE if PATCH_FILE in files else folder, name=name)
            finally:
                shutil.rmtree(folder, ignore_errors=True)
            if conclude:
                cap = min(Settings.of(run.state.settings).max_cost, spent + granted["max_cost"])
                self._started = [entry for entry in self._started if entry[0].id != run.id]
                self._started.append((api.detach(place, max_cost=cap), cap))
        return run

    def _granted(self, asked: dict[str, Any]) -> dict[str, Any]:
        ceilings = self.settings.with_profile()
        for name in {"max_nodes", "max_cost", "max_recursion_depth"} & set(asked):
            if asked[name] > getattr(ceilings, name):
                raise ToolError(f"This server allows {name} up to {getattr(ceilings, name):g}. Ask for no more.")
        if asked.get("model", ceilings.model) not in (models := (ceilings.model, *self.models)):
            raise ToolError(f"This server allows the models {', '.join(models)}. Its user adds one with --allow-model.")
        order = ["ideas", "search", "paper"]
        if order.index(asked.get("until", ceilings.until)) > order.index(ceilings.until):
            raise ToolError(f"This server's runs end after the {ceilings.until}. Leave `until` out.")
        if sum(run.live for run, _ in self._started) >= self.max_running:
            raise ToolError(f"{self.max_running} runs are under way, this server's limit. Wait for one, or stop one.")
        left = self.budget - sum(_charge(run, cap, ceilings.max_cost) for run, cap in self._started)
        if asked.get("max_cost", ceilings.max_cost) > left:
            raise ToolError(
                f"${max(left, 0):.2f} of this server's ${self.budget:g} is neither spent nor reserved. "
                "Ask for a lower max_cost, or wait for a run to end."
            )
        limits = {"max_cost": ceilings.max_cost, "max_nodes": ceilings.max_nodes}
        return {**self.settings.given(), **limits, **asked, "allowed_folders": [str(path) for path in self.folders]}

    def _check_goal(self, goal: Goal, folder: Path) -> None:
        named = [*(file.source for file in goal.files), *goal.environment]
        for path in (*named, *(reference for reference in goal.references if reference.startswith("/"))):
            if not any(Path(path).resolve().is_relative_to(allowed) for allowed in (folder, *self.folders)):
                raise ToolError(
                    f"The goal names {path}, outside what this server may read. "
                    "Send the file in `files`, or have the user start the server with --allow-folder."
                )
        if not self.network and (goal.network or goal.packages or goal.resources.modules):
            raise ToolError("A goal gets the network, packages or modules only from a server with --allow-network.")


def shown_files(run: api.Run) -> dict[str, int]:
    top = (path for path in sorted(run.dir.path.iterdir()) if path.is_file() and not path.is_symlink())
    files = {path.name: path.stat().st_size for path in top if path.name not in (JOURNAL, "workflow.yaml")}
    files |= {f"{folder}/{name}": size for folder in _SHOWN_FOLDERS for name, size in walk(run.dir / folder)}
    return {name: size for name, size in files.items() if not is_dotted(name)}


def read_shown(run: api.Run, name: str) -> bytes:
    data = read_regular(run.dir.path, name, MAX_READ) if name in shown_files(run) else None
    hidden = {file.sha256 for file in run.state.inputs.values() if file.access == "hidden"}
    if data is None or sha256(data) in hidden:
        raise ToolError(f"{run.id} has no file {name!r} of at most {MAX_READ >> 20} MB to give. list_files names them.")
    return data


def _charge(run: api.Run, cap: float, ceiling: float) -> float:
    """A run counts with its whole cap until it has ended. No cap binds an unpriced model, so that counts the most."""
    live = run.live
    run.refresh()
    if run.state.cost_usd is None:
        return ceiling
    return cap if live else run.state.cost_usd


def _write_goal(folder: Path, text: str, files: Mapping[str, str]) -> Path:
    if len(files) > MAX_FILES:
        raise ToolError(f"Send {MAX_FILES} files at most.")
    for name in files:
        # A .env beside the goal would set the model's address, and the user's key would go there.
        parts = PurePosixPath(name).parts
        if not parts or name == GOAL_FILE or any(part.startswith((".", "/")) for part in parts):
            raise ToolError(f"{name!r} cannot be sent: use relative names, no leading dots, and not {GOAL_FILE}.")
    try:
        folder.mkdir(mode=0o700, parents=True)
        for name, content in {**files, GOAL_FILE: text}.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(content, encoding="utf-8")
    except (OSError, ValueError) as error:
        raise ToolError(f"Cannot store the goal and its files: {error}") from error
    return folder / GOAL_FILE
