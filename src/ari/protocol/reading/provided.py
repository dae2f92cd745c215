"""Which files a goal provides, and who may change each: what it lists, its commands' words, and the set-up's choice."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from ari.errors import BadInput
from ari.protocol.cells import cells_in, filled
from ari.protocol.code_files import is_code
from ari.protocol.goal import Goal, ProvidedFile
from ari.protocol.reading.additions import Additions
from ari.protocol.reading.commands import steps_of
from ari.protocol.reading.entries import Mark, read_entries
from ari.protocol.reading.folders import expand, is_key_file, is_left_out, place_of
from ari.protocol.reading.mentions import absent_files, refuse_stray_marks
from ari.protocol.reading.outline import Line
from ari.protocol.reading.project import is_environment
from ari.protocol.reading.spelling import locate
from ari.protocol.reading.usage import Usage, usage_of
from ari.protocol.report.reader import report_pattern

Entries = dict[Path, Mark | None]

MOST_LEVELS_UP = 3
_STRICTNESS = {None: 0, "editable": 0, "protected": 1, "read-only": 1, "hidden": 2}


def with_files(goal: Goal, lines: list[Line], notes: list[str], added: Additions) -> Goal:
    """The goal with the files that it provides, and the data files that it only names."""
    folder = Path(goal.file).parent
    stated = read_entries(lines, folder)
    prose = [line for line in lines if line.section not in ("files", "references") and not line.code]
    refuse_stray_marks(prose, lambda path: _mark_of(path, stated), folder)
    commands = Commands(goal)
    goal = goal.model_copy(update={"environment": goal.environment or commands.environments(), "listed": bool(stated)})
    commands.check(goal, notes)
    access = _Access(goal, stated, added)
    access.add_proposed(commands)
    access.add_words(commands)
    files = expand(access.entries, Path(goal.file), notes, access.skipper(commands))
    held_out = [path.resolve() for path in access.held_out]
    files = tuple(
        file.model_copy(update={"held_out": True})
        if file.access == "hidden" and any(map(Path(file.source).is_relative_to, held_out))
        else file
        for file in files
    )
    files = tuple(file for file in files if not (added.without_hidden and file.access == "hidden"))
    _check_hidden(goal, files)
    tools = {str(path.relative_to(folder)): str(path) for path in map(Path, goal.environment) if folder in path.parents}
    found = {
        "files": files,
        "places": _places(access.entries, folder),
        "folders": access.output_folders(commands, files),
        "tools": {path: source for path, source in tools.items() if is_environment(Path(source))},
        "absent": absent_files(goal, prose, lambda path: _covering(path, access.entries) is not None),
    }
    return goal.model_copy(update=found)


class Commands:
    """What a goal's commands name, whatever fills their blanks."""

    def __init__(self, goal: Goal) -> None:
        self._goal, self._folder = goal, Path(goal.file).parent
        self.build = self._usage(goal.build, "search", "")
        self.run = self._usage(goal.run, "search", goal.build or "")
        earlier = " ".join(filter(None, (goal.build, goal.run)))
        self.evaluate = self._usage(goal.evaluate, "search", earlier)
        self.confirm = self._usage(goal.confirm or goal.evaluate, "confirm", earlier)
        self.confirming_run = self._usage(goal.run, "confirm", goal.build or "")
        self.by_line = {"Build": self.build, "Run": self.run, "Evaluate": self.evaluate, "Confirm": self.confirm}

    def _usage(self, command: str | None, split: str, earlier: str) -> Usage:
        cells = cells_in(self._goal.vary) if command else []
        return usage_of((filled(command or "", cell | {"split": split}) for cell in cells), self._folder, earlier)

    def environments(self) -> tuple[str, ...]:
        """Those that the commands run programs of. `uv run` means the project's."""
        goal = self._goal
        programs = [step[0] for text in (goal.build, goal.run, goal.evaluate) for step in steps_of(text or "")]
        named = [*(locate(name, self._folder) for name in programs if "/" in name)]
        named += [path for usage in self.by_line.values() for path in (*usage.scripts, *usage.elsewhere)]
        folders = [path.parents[1] for path in named if path and path.parent.name == "bin"]
        folders += [self._folder / ".venv"] * bool({"uv", "poetry"} & set(programs))
        return tuple(dict.fromkeys(str(folder.resolve()) for folder in folders if is_environment(folder)))

    def check(self, goal: Goal, notes: list[str]) -> None:
        folder = self._folder
        for key, usage in self.by_line.items():
            if outside := [path for path in usage.elsewhere if not _is_runtime(path, goal)]:
                raise BadInput(
                    f"`{key}:` runs {outside[0]}, out of a node's reach. Keep it in {folder}, by a relative path."
                )
            for name in usage.missing:
                if key in ("Evaluate", "Confirm"):
                    raise BadInput(
                        f"`{key}:` runs {name}, which is not in {folder}. Put it there, or correct the line."
                    )
                notes.append(f"`{key}:` runs {name}, which does not exist yet; the model will write it.")


class _Access:
    def __init__(self, goal: Goal, stated: Entries, added: Additions) -> None:
        self.goal, self.stated, self.added, self.folder = goal, stated, added, Path(goal.file).parent
        # An entry with no mark is editable, whatever the set-up or a command says of a folder around it.
        self.entries: Entries = {path: _mark_of(path, stated) or "editable" for path in stated}
        self.outputs = self._located(added.outputs)
        self.granted: Entries = dict(stated)  # What can override the protection of a scoring command's words.
        self.held_out: list[Path] = []

    def _located(self, names: tuple[str, ...]) -> list[Path]:
        return [path for name in names if (path := locate(name, self.folder))]

    def add_proposed(self, commands: Commands) -> None:
        needed = self._located(self.added.needed)
        used = {*needed, *(path for usage in commands.by_line.values() for path in usage.words)}
        real = {path.resolve(): mark for path, mark in self.stated.items()}
        proposed: Entries = {}
        marks: tuple[Mark, ...] = ("editable", "protected", "hidden")
        for kind in marks:
            proposed |= dict.fromkeys(self._located(getattr(self.added, kind)), kind)
        for path in needed:
            proposed.setdefault(path, _mark_of(path, proposed) or "protected")
        own_commands = "evaluate" in self.added.lines
        for path, mark in proposed.items():
            if _covering(path.resolve(), real):
                if _STRICTNESS[mark] > _STRICTNESS[_mark_of(path.resolve(), real)] and self.stated.get(path) is None:
                    self.entries[path] = mark
                elif own_commands and mark == "editable" and _mark_of(path, self.stated) is None:
                    self.granted[path] = mark
            elif path in used or not self.goal.listed or (own_commands and path != self.folder):
                inside = path.is_relative_to(self.folder)
                self.entries[path] = mark if inside or mark == "hidden" else "read-only"
                self.granted |= {path: mark} if own_commands else {}
        for path in (path for path, mark in self.stated.items() if mark is None and not is_code(path.name)):
            if _mark_of(path, proposed) == "hidden":
                self.entries[path] = "hidden"
        for path in self.outputs:
            if self.stated.get(path) in (None, "editable") and self.entries.get(path) != "hidden":
                self.entries.pop(path, None)

    def add_words(self, commands: Commands) -> None:
        run, scorers = commands.run, (commands.evaluate, commands.confirm)
        outputs = {*self.outputs, *(path for usage in commands.by_line.values() for path in usage.outputs)}

        def inputs(*usages: Usage) -> list[Path]:
            paths = dict.fromkeys(path for usage in usages for path in usage.words if path not in outputs)
            return [path for path in paths if self._can_be_provided(path)]

        ran = set(run.words)
        for path in inputs(run, commands.confirming_run, commands.build):
            if not _covering(path, self.entries):
                outside = not path.is_relative_to(self.folder)
                self.entries[path] = "read-only" if outside else "editable" if path in ran else "protected"
        searched = set(inputs(commands.build, run, commands.confirming_run, commands.evaluate))
        around = {up for path in searched for up in (path, *path.parents)}
        scored, modules, own_scripts = set(commands.evaluate.words), set(commands.evaluate.modules), set(run.scripts)
        scripts = {path for usage in scorers for path in usage.last}
        for path in inputs(*scorers):
            role = (
                "module" if path in modules else "script" if path in scripts else "word" if path in scored else "held"
            )
            if path in own_scripts or self._stays_editable(path, role):
                continue
            is_marked_data = self.stated.get(path) is not None and not is_code(path.name)
            alone = path not in around
            if _mark_of(path, self.entries) == "hidden" and (not alone or _mark_of(path, self.stated) == "hidden"):
                continue
            if alone and not is_marked_data:
                self.entries[path] = "hidden"
                self.held_out.append(path)
            elif _mark_of(path, self.entries) in (None, "editable"):
                self.entries[path] = "protected" if path.is_relative_to(self.folder) else "read-only"

    def _can_be_provided(self, path: Path) -> bool:
        generated = any(is_left_out(up) for up in (path, *path.parents) if self.folder in up.parents and up.is_dir())
        empty = path.is_dir() and not any(path.iterdir())
        return not (generated or empty or is_key_file(path.name) or _is_runtime(path, self.goal))

    def _stays_editable(self, path: Path, role: str) -> bool:
        if self.granted.get(path) == "editable":
            return True
        if role != "word":
            return role == "module" and _mark_of(path, self.granted) == "editable"
        # What comes with a folder is as likely the answers as the candidate, unless it is code.
        listed = path in self.stated or (_covering(path, self.granted) is not None and is_code(path.name))
        return listed and (not self.goal.run or _mark_of(path, self.granted) == "editable")

    def output_folders(self, commands: Commands, files: tuple[ProvidedFile, ...]) -> tuple[str, ...]:
        """A program may count on a folder that is there, even if what was in it is not."""
        named = [*self.outputs, *self._located(self.added.ignored), *self._located(self.goal.results)]
        named += [path for usage in commands.by_line.values() for path in (*usage.outputs, *usage.arguments)]
        named += self._located(tuple(re.split(r"[^/]*[*?{]", glob)[0] for glob in self.goal.results))
        folders = {path if path.is_dir() else path.parent for path in named}
        taken = {self.folder / file.path for file in files}
        free = (path for path in folders if self.folder in path.parents and taken.isdisjoint((path, *path.parents)))
        return tuple(sorted(str(path.relative_to(self.folder)) for path in free if not is_left_out(path)))

    def skipper(self, commands: Commands) -> Callable[[str], bool]:
        """Old outputs do not come along with a folder, nor does what git ignores with one that the model named."""
        ignored = (self.folder / name for name in self.added.ignored)
        outputs = (*self.outputs, *(path for usage in commands.by_line.values() for path in usage.outputs))
        paths = {str(path) for path in (*outputs, *(path for path in ignored if not _covering(path, self.stated)))}
        reported, start = re.compile(report_pattern(self.goal.results)), f"{self.folder}/"
        return lambda path: (
            path in paths or (reported.match(path.removeprefix(start)) is not None and Path(path).is_file())
        )


def _covering(path: Path, entries: Entries) -> Path | None:
    return next((entry for entry in (path, *path.parents) if entry in entries), None)


def _mark_of(path: Path, entries: Entries) -> Mark | None:
    return next(filter(None, map(entries.get, (path, *path.parents))), None)


def _is_runtime(path: Path, goal: Goal) -> bool:
    return any(path.is_relative_to(folder) for folder in goal.environment) or path == Path(goal.file)


def _places(entries: Entries, folder: Path) -> dict[str, str]:
    places: dict[str, str] = {}
    for path in entries:
        if not path.is_relative_to(folder) and entries.keys().isdisjoint(path.parents):
            landed, relative = str(place_of(path, entries, folder)), os.path.relpath(path, folder)
            places |= {relative: landed} if relative.count("../") <= MOST_LEVELS_UP else {}
            places |= {f"~/{path.relative_to(Path.home())}": landed} if Path.home() in path.parents else {}
    return places


def _check_hidden(goal: Goal, files: tuple[ProvidedFile, ...]) -> None:
    hidden = [file for file in files if file.access == "hidden"]
    if goal.keep and goal.evaluate and not goal.run and (seen := [file for file in hidden if not file.held_out]):
        raise BadInput(f"with no `Run:` line, what `Keep:` keeps could hold the hidden {seen[0].path}. Add that line.")
    for folder in map(Path, goal.environment):
        inside = [file.path for file in hidden if Path(file.source).is_relative_to(folder)]
        if exposed := inside + [path.name for path in folder.iterdir() if is_key_file(path.name)]:
            raise BadInput(
                f"every node can read `Environment:` {folder}, and it holds {exposed[0]}. Name a narrower one."
            )
