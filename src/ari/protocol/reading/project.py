"""The files of the project that a goal lies in, as git would see them. Only their names and sizes are read."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from pathspec import GitIgnoreSpec

from ari.protocol.code_files import is_code
from ari.protocol.reading.folders import MAX_DEPTH, is_key_file, is_left_out

MOST_LISTED = 20_000
MOST_IN_A_FOLDER = 500


@dataclass
class Project:
    """Paths are relative to the goal's folder."""

    files: dict[str, int] = field(default_factory=dict)  # With their sizes; the shallowest come first.
    ignored: list[str] = field(
        default_factory=list
    )  # By a .gitignore, or with nothing to list. A folder's name ends in a slash.
    environments: list[str] = field(default_factory=list)
    complete: bool = True


def look_into(goal_file: Path) -> Project:
    project, top = Project(), goal_file.parent
    if Path.home().is_relative_to(top):  # That is no project, and the names in it are nobody's business.
        return project
    waiting: list[tuple[str, list[tuple[str, GitIgnoreSpec]]]] = [("", [])]
    for prefix, outer in waiting:
        folder = top / prefix
        if len(project.files) + len(waiting) > MOST_LISTED or not os.access(folder, os.R_OK | os.X_OK):
            project.complete = False
            continue
        listed = 0
        rules = [*outer, *((prefix, rule) for rule in _rules(folder))]
        for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
            name = prefix + entry.name + "/" * entry.is_dir()
            if is_key_file(entry.name) or not name.isprintable() or entry.path == str(goal_file):
                continue
            if entry.is_dir() and is_left_out(Path(entry)):
                project.environments += [name[:-1]] * is_environment(Path(entry))
            elif _is_ignored(name, rules) or (entry.is_dir() and (entry.is_symlink() or _is_empty(entry))):
                project.ignored.append(name)
            elif entry.is_dir() and name.count("/") < MAX_DEPTH:
                waiting.append((name, rules))
            elif entry.is_file() and (is_code(name) or (listed := listed + 1) <= MOST_IN_A_FOLDER):
                project.files[name] = entry.stat().st_size
        project.complete &= listed <= MOST_IN_A_FOLDER
    return project


def is_environment(folder: Path) -> bool:
    return (folder / "pyvenv.cfg").is_file() or (folder / "conda-meta").is_dir()


def _is_empty(folder: os.DirEntry[str]) -> bool:
    return os.access(folder, os.R_OK) and not any(Path(folder).iterdir())


def _rules(folder: Path) -> list[GitIgnoreSpec]:
    file = folder / ".gitignore"
    if not (file.is_file() and os.access(file, os.R_OK)):
        return []
    try:
        return [GitIgnoreSpec.from_lines(file.read_text("utf-8-sig", "replace").splitlines())]
    except ValueError:  # A line that is no pattern.
        return []


def _is_ignored(name: str, rules: list[tuple[str, GitIgnoreSpec]]) -> bool:
    verdicts = (rule.check_file(name.removeprefix(prefix)).include for prefix, rule in reversed(rules))
    return next((verdict for verdict in verdicts if verdict is not None), False)
