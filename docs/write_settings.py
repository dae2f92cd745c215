"""Writes settings.md from the fields of the settings model. `make settings` runs it."""

import json
from pathlib import Path
from typing import Literal, get_args, get_origin

from pydantic_core import to_jsonable_python

from ari.config.section import Light
from ari.config.settings import Settings

PAGE = Path(__file__).with_name("settings.md")
INTRODUCTION = """\
# Settings

<!-- Written by `make settings`. Change the fields in src/ari/config, not this page. -->

A setting such as `max_nodes` can be given in four places. The first that has it counts:

1. a flag: `--max-nodes 20` for the [common ones](commands.md), `--set max_nodes=20` for any;
2. the variable `ARI_MAX_NODES`;
3. that variable in a `.env` file: the run's folder, the goal's, the current one, then home;
4. the workflow file.

Times are seconds, or like `90s`, `15m` and `2h`. Lists and maps are JSON. `ARI_MODEL_<ROLE>` names the model for one
role. *Light* is the default under the profile for small models.
"""


def spelled(value):
    plain = to_jsonable_python(value)
    return "unset" if plain is None else f"`{plain if plain and isinstance(plain, str) else json.dumps(plain)}`"


def row(name, field):
    light = "".join(spelled(mark.value) for mark in field.metadata if isinstance(mark, Light))
    choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
    meaning = field.description + (f" One of {', '.join(map(spelled, choices))}." if choices else "")
    cells = f"`{name}`", spelled(field.get_default(call_default_factory=True)), light, meaning
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def page():
    sections = Settings.__bases__[::-1]
    general = [name for name in Settings.model_fields if not any(name in one.model_fields for one in sections)]
    groups = {"General": general} | {one.__name__.removesuffix("Settings"): one.model_fields for one in sections}
    lines = [INTRODUCTION]
    for title, names in groups.items():
        lines += [f"## {title}", "", "| Setting | Default | Light | Meaning |", "|---|---|---|---|"]
        lines += [*(row(name, Settings.model_fields[name]) for name in names), ""]
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
