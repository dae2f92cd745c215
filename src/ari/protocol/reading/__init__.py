"""Reads a goal file. What cannot be read is an error or a note; nothing is guessed in silence."""

from pathlib import Path

from ari.errors import BadInput
from ari.protocol.goal import Goal, Metric, Resources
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


def parse_goal(text: str, file: Path) -> Goal:
    """The goal in `text`, with paths taken from the folder of `file`, which need not exist."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    try:
        return _parse(text, file.parent.resolve() / file.name)
    except BadInput as error:
        raise BadInput(f"{file}: {error}") from error
    except OSError as error:
        raise BadInput(f"{file}: cannot read {error.filename}: {error.strerror}.") from error


def _parse(text: str, file: Path) -> Goal:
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
    goal = Goal(
        text=text, title=page.title or file.stem, file=str(file), metrics=metrics, resources=resources, **stated
    )
    if (goal.run or goal.confirm) and not goal.evaluate:
        notes.append("There is no `Evaluate:` line, so the model will write the evaluator.")
    if resources.hosts:
        notes.append("`Nodes:` is the number of hosts for one job. The size of the search is --max-nodes.")
    references = read_references(page, file.parent, notes)
    goal = with_files(goal, rest, notes)
    return goal.model_copy(update={"references": references, "notes": tuple(dict.fromkeys(notes))})


def _factors(marked: tuple[str, ...], metrics: tuple[Metric, ...]) -> dict[str, object]:
    names = tuple(dict.fromkeys(name.removesuffix(STEP_MARK) for name in marked))
    steps = [name for name in names if name + STEP_MARK in marked]
    if len(steps) > 1:
        raise BadInput(f"curves run along one factor, and `Factors:` marks {' and '.join(steps)}. Keep one (step).")
    for name in {metric.name for metric in metrics}.intersection(names):
        raise BadInput(f"{name} is both a metric and a factor. Keep it in one of the two lines.")
    return {"factors": names, "step": next(iter(steps), None)}
