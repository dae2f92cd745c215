"""A protocol as the lines of a goal, which a user can paste and change."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path, PurePosixPath

from ari.protocol.goal import Goal, Metric, ProvidedFile
from ari.protocol.plan import Plan

PROTOCOL_FILE = "protocol.md"
MOST_NAMED_SINGLY = 4  # More files of one folder, all with the same mark, go by its name.


def protocol_lines(goal: Goal, plan: Plan, files: Collection[ProvidedFile], *, settled: bool = True) -> list[str]:
    """Until it is `settled`, it is not known whether the score stands for unseen data."""
    folder = Path(goal.file).parent
    settings = {
        "Metrics": ", ".join(_metrics(plan)),
        "Study": "yes" * plan.study,
        "Vary": "; ".join(f"{name} = {', '.join(map(_level, levels))}" for name, levels in plan.vary.items()),
        **command_lines(plan),
        "Results": ", ".join(plan.results),
        "Factors": ""
        if plan.vary and not goal.factors
        else ", ".join(n + " (step)" * (n == plan.step) for n in plan.factors),
        "Seeds": str(goal.seeds or ""),
        "Margin": _margin(plan),
        "Target": "" if goal.target is None else repr(goal.target),
        "Exclusive": "yes" if plan.exclusive else "no",
        "Exact": "" if plan.study or not settled else "no" if plan.fixed_test_set else "yes",
        "Environment": ", ".join(_spelled(Path(path), folder) for path in goal.environment),
        "Packages": ", ".join(plan.packages),
        "Network": "yes" * goal.network,
        "Timeout": f"{goal.timeout:g}s" if goal.timeout else "",
        "Keep": ", ".join(goal.keep),
        "Artifacts": ", ".join(goal.artifacts),
    }
    lines = [f"{key}: {value}" for key, value in settings.items() if value]
    lines += [f"Pattern: {_quoted(pattern)}" for pattern in plan.patterns]
    entries = [f"- {entry}" for entry in _entries(goal, files)]
    return [*lines, "", "## Provided Files", *entries] if entries else lines


def command_lines(plan: Plan) -> dict[str, str]:
    commands = {"Build": plan.build, "Run": plan.run, "Evaluate": plan.evaluate, "Confirm": plan.confirm}
    return {key: _quoted(command) for key, command in commands.items() if command}


def _margin(plan: Plan) -> str:
    if plan.margin is None:
        return ""
    return f"{100 * plan.margin.amount:g}%" if plan.margin.relative else repr(plan.margin.amount)


def _quoted(text: str) -> str:
    return text if "`" in text else f"`{text}`"


def _level(level: str) -> str:
    return f'"{level}"' if " " in level else level


def _metrics(plan: Plan) -> Iterator[str]:
    others = {metric.name: metric for metric in plan.other_metrics}
    for name in dict.fromkeys([*plan.metrics, *plan.held_back]):
        metric = others.get(name, Metric(name=name))
        remarks = [
            plan.direction if name == plan.metric and not plan.study else metric.direction,
            plan.unit_of(name, named_by_condition=False),
            "geomean" * (name in plan.geometric),
            metric.at_least is not None and f">= {metric.at_least!r}",
            metric.at_most is not None and f"<= {metric.at_most!r}",
            "held back" * plan.is_held_back(name),
            name in plan.labels and f'from "{plan.labels[name]}"',
        ]
        yield f"{name} ({', '.join(map(str, filter(None, remarks)))})" if any(remarks) else name


def _spelled(path: Path, folder: Path) -> str:
    relative = os.path.relpath(path, folder)
    return relative if relative.count("../") < 3 else str(path)


def _holds_only(project: Path, name: str, paths: Collection[str]) -> bool:
    """A folder's name would also bring what was left out of it."""
    for parent, folders, files in (project / name).walk():
        folders[:] = [f for f in folders if f != "__pycache__" and str((parent / f).relative_to(project)) not in paths]
        if any(str((parent / file).relative_to(project)) not in paths for file in files):
            return False
    return (project / name).is_dir()


def _entries(goal: Goal, files: Collection[ProvidedFile]) -> Iterator[str]:
    """What only `Confirm:` has needs no entry, and one would give it to the search's scoring step too."""
    origins = {path: place for place, path in goal.places.items()}
    marks = {f.path: "read-only" if f.shared and f.access != "hidden" else f.access for f in files if not f.held_out}
    within: dict[str, list[str]] = defaultdict(list)
    for path, mark in marks.items():
        for parent in PurePosixPath(path).parents[:-1]:
            within[str(parent)].append(mark)
    whole = {name for name, own in within.items() if len(set(own)) == 1 and len(own) > MOST_NAMED_SINGLY}
    whole = {name for name in whole if _holds_only(Path(goal.file).parent, name, marks)}
    entries = {}
    for file in (file for file in files if file.path in marks):
        name = next((f"{up}/" for up in reversed(PurePosixPath(file.path).parents) if str(up) in whole), file.path)
        top, slash, rest = name.partition("/")
        if not os.path.lexists(Path(goal.file).parent / top):
            name = origins[top] + slash + rest if top in origins else file.source
        entries[name] = marks[file.path]
    return (f"{name} ({mark})" for name, mark in entries.items())
