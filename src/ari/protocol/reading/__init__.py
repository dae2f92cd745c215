"""Reads a goal file. What cannot be read is an error or a note; nothing is guessed in silence."""

from dataclasses import replace
from math import prod
from pathlib import Path
from typing import Any

from ari.errors import BadInput
from ari.protocol.cells import MAX_CELLS, blanks_in
from ari.protocol.goal import Goal, Metric, Resources
from ari.protocol.reading.additions import Additions
from ari.protocol.reading.metrics import listed_metrics, merge_metrics
from ari.protocol.reading.outline import outline
from ari.protocol.reading.provided import with_files
from ari.protocol.reading.references import read_references
from ari.protocol.reading.statements import read_statements
from ari.protocol.reading.values import STEP_MARK

MAX_GOAL_BYTES = 200_000

_TOO_LONG = f"it is over {MAX_GOAL_BYTES:,} bytes, and every prompt holds the whole goal. List data as Provided Files."


def read_goal(path: Path) -> Goal:
    try:
        if not path.is_file():
            problem = "is not a file" if path.exists() else "does not exist"
            raise BadInput(f"The goal {path} {problem}. Name a text file; `ari init` writes one to start from.")
        if path.stat().st_size > MAX_GOAL_BYTES:
            raise BadInput(f"{path}: {_TOO_LONG}")
        return parse_goal(path.read_text(encoding="utf-8-sig"), path)
    except UnicodeDecodeError as error:
        raise BadInput(f"The goal {path} is not UTF-8 text. Save it again as UTF-8.") from error
    except OSError as error:
        raise BadInput(f"Cannot read the goal {path}: {error.strerror}.") from error


def parse_goal(text: str, file: Path, added: Additions | None = None) -> Goal:
    """The goal in `text`, with paths taken from the folder of `file`, which need not exist."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    try:
        return _parse(text, file.parent.resolve() / file.name, added or Additions())
    except BadInput as error:
        raise BadInput(f"{file}: {error}") from error
    except OSError as error:
        raise BadInput(f"{file}: cannot read {error.filename}: {error.strerror}.") from error


def _parse(text: str, file: Path, added: Additions) -> Goal:
    if len(text) > MAX_GOAL_BYTES:
        raise BadInput(_TOO_LONG)
    if "\0" in text:
        raise BadInput("it is not UTF-8 text. Save it again as UTF-8.")
    page = outline(text)
    if not any(any(map(str.isalnum, line.text)) for line in page.lines):
        raise BadInput("the goal is empty. Say in a few sentences what you want to find out or improve.")
    notes: list[str] = []
    stated, rest = read_statements(page.lines, file.parent, notes)
    metrics = merge_metrics([*stated.pop("metrics", ()), *listed_metrics(rest)], stated.pop("direction", None), text)
    resources = Resources(**{name: stated.pop(name) for name in Resources.model_fields if name in stated})
    stated |= _factors(stated.get("factors", ()), metrics)
    added = replace(added, lines={key: value for key, value in added.lines.items() if key not in stated})
    stated = added.lines | stated | _varied(stated.get("vary", ()))
    if (stated.get("results") or stated.get("patterns")) and "run" in stated and "evaluate" not in stated:
        raise BadInput("the step that reports is `Evaluate:`. Add that line, or use it in place of `Run:`.")
    if stated.get("run") and stated["run"] == added.lines.get("evaluate"):  # The candidate scores itself.
        del stated["run"]
    if added.build_steps and "run" in stated:
        *built, stated["run"] = stated["run"].split(" && ", added.build_steps)
        stated["build"] = " && ".join(built)
    goal = Goal(
        text=text, title=page.title or file.stem, file=str(file), metrics=metrics, resources=resources, **stated
    )
    _check_blanks(goal)
    if metrics and metrics[0].held_back:
        raise BadInput(
            f"the search ranks on the first metric, so {metrics[0].name} cannot be held back. Put another first."
        )
    if (goal.run or goal.confirm) and not goal.evaluate:
        notes.append("There is no `Evaluate:` line, so the model will write the evaluator.")
    if resources.hosts:
        notes.append("`Nodes:` is the number of hosts for one job. The size of the search is --max-nodes.")
    references = read_references(page, file.parent, notes)
    goal = with_files(goal, rest, notes, added)
    return goal.model_copy(update={"references": references, "notes": tuple(dict.fromkeys(notes))})


def _factors(marked: tuple[str, ...], metrics: tuple[Metric, ...]) -> dict[str, object]:
    names = tuple(dict.fromkeys(name.removesuffix(STEP_MARK) for name in marked))
    steps = [name for name in names if name + STEP_MARK in marked]
    if len(steps) > 1:
        raise BadInput(f"curves run along one factor, and `Factors:` marks {' and '.join(steps)}. Keep one (step).")
    for name in {metric.name for metric in metrics}.intersection(names):
        raise BadInput(f"{name} is both a metric and a factor. Keep it in one of the two lines.")
    return {"factors": names, "step": next(iter(steps), None)}


def _varied(factors: tuple[tuple[str, tuple[str, ...]], ...]) -> dict[str, Any]:
    if len(dict(factors)) < len(factors):
        raise BadInput("`Vary:` names a factor twice. List all its levels in one place.")
    return {"vary": dict(factors)} if factors else {}


def _check_blanks(goal: Goal) -> None:
    if prod(map(len, goal.vary.values())) > MAX_CELLS:
        raise BadInput(f"`Vary:` makes more than {MAX_CELLS:,} cells, which is the limit. Vary less.")
    for name in goal.vary.keys() & {metric.name for metric in goal.metrics}:
        raise BadInput(f"{name} is both a metric and a factor. Keep it in one of the two lines.")
    for scoring in filter(None, (goal.evaluate, goal.confirm)):
        for name in sorted(goal.vary.keys() - blanks_in(f"{goal.build} {goal.run} {scoring}")):
            raise BadInput(f"`Vary:` names {name}, and no command has {{{name}}}. Put that where its level belongs.")
