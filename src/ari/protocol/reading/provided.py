"""Which files a goal provides, and who may change each: what it lists, then what its commands and prose imply."""

import re
from pathlib import Path

from ari.errors import BadInput
from ari.protocol.goal import Goal, ProvidedFile
from ari.protocol.reading.entries import Mark, read_entries
from ari.protocol.reading.folders import expand, is_key_file
from ari.protocol.reading.outline import Line
from ari.protocol.reading.spelling import locate
from ari.protocol.reading.usage import Usage, helpers_of, usage_of
from ari.text import first_of

Entries = dict[Path, Mark | None]

_NAMED_PATH = re.compile(r"`([^`]{1,200})`|(?<![\w./:~-])([\w.~/-]{1,200})", re.ASCII)
_DATA_FILE = re.compile(r".*\w\.(csv|tsv|jsonl?|parquet|np[yz]|h5|hdf5|xlsx?|txt|dat|pkl|pt|fasta|nc|sqlite|gz|zip)")
_STRAY_MARK = re.compile(r"([^\s`*]{1,200})[`* ]{0,4}[(（](hidden|protected|read-only)[)）]", re.IGNORECASE)


def with_files(goal: Goal, lines: list[Line], notes: list[str]) -> Goal:
    """The goal with the files that it provides, and the data files that it only names."""
    folder = Path(goal.file).parent
    entries = read_entries(lines, folder)
    prose = [line for line in lines if line.section not in ("files", "references") and not line.code]
    _refuse_stray_marks(prose, entries, folder)
    _add_commands(goal, entries, notes)
    absent = _add_prose(goal, prose, entries, notes, listed=any(line.section == "files" for line in lines))
    files = expand(entries, Path(goal.file), notes)
    _check_hidden(goal, files)
    _check_environment(goal, files)
    if goal.evaluate and all(file.access != "editable" for file in files):
        notes.append("No provided file is editable, so a node can only add files.")
    return goal.model_copy(update={"files": files, "absent": tuple(absent)})


def _covering(path: Path, entries: Entries) -> Path | None:
    return next((entry for entry in (path, *path.parents) if entry in entries), None)


def _mark_of(path: Path, entries: Entries) -> Mark | None:
    return next(filter(None, map(entries.get, (path, *path.parents))), None)


def _names(paths: list[Path], folder: Path) -> str:
    return first_of([str(path.relative_to(folder)) for path in dict.fromkeys(paths)], 8)


def _refuse_stray_marks(prose: list[Line], entries: Entries, folder: Path) -> None:
    for line in prose:
        for name, mark in _STRAY_MARK.findall(line.text):
            if (path := locate(name, folder)) and _mark_of(path, entries) != mark.lower():
                raise line.error(f"({mark}) counts only in a list under the heading `## Provided Files`. Put it there.")


def _add_commands(goal: Goal, entries: Entries, notes: list[str]) -> None:
    folder = Path(goal.file).parent
    run, evaluate, confirm = (usage_of(command, folder) for command in (goal.run, goal.evaluate, goal.confirm))
    for key, usage in (("Run", run), ("Evaluate", evaluate), ("Confirm", confirm)):
        _refuse_unreachable(goal, key, usage)
    notes += [f"`Run:` runs {name}, which does not exist yet; the model will write it." for name in run.missing]

    candidate = [*run.scripts, *helpers_of(run.scripts, folder)]
    scoring = [*evaluate.scripts, *confirm.scripts]
    scoring += helpers_of(scoring, folder)
    outputs = [*run.outputs, *evaluate.outputs, *confirm.outputs]  # Left over from trying the commands by hand.
    used = [*candidate, *scoring, *run.arguments, *evaluate.arguments]
    held_out = [path for path in confirm.arguments if path not in used and goal.run]
    unlisted = [
        path
        for path in (*used, *confirm.arguments)
        if not (_covering(path, entries) or path in outputs or is_key_file(path.name) or _is_runtime(path, goal))
    ]
    entries |= {path: "hidden" if path in held_out else None for path in unlisted}
    if unlisted:
        notes.append(f"Provided because the commands use them: {_names(unlisted, folder)}.")

    for path in _scorers(goal, [evaluate, confirm], scoring, candidate):
        if _covering(path, entries) and entries.get(path) is None and _mark_of(path, entries) in (None, "editable"):
            entries[path] = "protected"
    if open_to_change := [path for path in scoring if _mark_of(path, entries) in (None, "editable")]:
        notes.append(
            f"The scoring step uses {_names(open_to_change, folder)}, which nodes may change. "
            "Mark as (protected) any that is not the candidate."
        )


def _refuse_unreachable(goal: Goal, key: str, usage: Usage) -> None:
    folder = Path(goal.file).parent
    if outside := [path for path in usage.elsewhere if not _is_runtime(path, goal)]:
        raise BadInput(f"`{key}:` runs {outside[0]}, out of a node's reach. Keep it in {folder}, by a relative path.")
    built_by_run = ("./",) if goal.run else ()
    if key != "Run" and (absent := [name for name in usage.missing if not name.startswith(built_by_run)]):
        raise BadInput(f"`{key}:` runs {absent[0]}, which is not in {folder}. Put it there, or correct the line.")


def _scorers(goal: Goal, usages: list[Usage], scoring: list[Path], candidate: list[Path]) -> list[Path]:
    """What is protected unless the user says otherwise."""
    last_steps = [script for usage in usages for step in usage.steps[-1:] for script in step]
    # Without `Run:`, the candidate is among what the scoring command runs first or imports.
    return last_steps + [path for path in scoring if goal.run and path not in candidate]


def _is_runtime(path: Path, goal: Goal) -> bool:
    return any(path.is_relative_to(folder) for folder in goal.environment) or path == Path(goal.file)


def _add_prose(goal: Goal, prose: list[Line], entries: Entries, notes: list[str], *, listed: bool) -> list[str]:
    """Returns the named data files that no node will have."""
    folder = Path(goal.file).parent
    matches = (match for line in prose for match in _NAMED_PATH.finditer(line.text))
    names = dict.fromkeys((match[1] or match[2]).rstrip(".") for match in matches)
    found, absent = [], []
    for name in (name for name in names if re.search(r"\w[./]", name)):
        path = locate(name, folder)
        if path is None:
            if _DATA_FILE.fullmatch(name) and name != "results.json" and "://" not in name:
                notes.append(f"The goal names {name}, which does not exist. If it is an input, no node will have it.")
                absent.append(name)
        elif not (_covering(path, entries) or is_key_file(path.name) or _is_runtime(path, goal)):
            # A mention is too little to go by for a file from elsewhere on the machine.
            if listed or folder not in path.parents:
                notes.append(f"The goal names {name}, but no node will have it unless it is under Provided Files.")
                absent += [name] if _DATA_FILE.fullmatch(name) else []
            else:
                found.append(path)
    entries |= dict.fromkeys(found)
    if found:
        notes.append(f"Provided because the goal names them: {_names(found, folder)}.")
    return absent


def _check_hidden(goal: Goal, files: tuple[ProvidedFile, ...]) -> None:
    hidden = [file for file in files if file.access == "hidden"]
    if hidden and not (goal.run and goal.evaluate):
        raise BadInput(
            f"{hidden[0].path} is hidden, which needs both a `Run:` line (the candidate, which never sees it) "
            "and an `Evaluate:` line (the scoring step, which does). Add what is missing."
        )


def _check_environment(goal: Goal, files: tuple[ProvidedFile, ...]) -> None:
    for folder in map(Path, goal.environment):
        hidden = [file.path for file in files if file.access == "hidden" and Path(file.source).is_relative_to(folder)]
        if exposed := hidden + [path.name for path in folder.iterdir() if is_key_file(path.name)]:
            raise BadInput(
                f"every node can read `Environment:` {folder}, and it holds {exposed[0]}. Name a narrower one."
            )
