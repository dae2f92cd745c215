"""Prompts are Jinja templates kept beside the code that uses them, in `<package>/prompts/<name>.md`."""

import re
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from ari.text import cut_middle

# Unicode non-characters fence the parts of a prompt that may be shortened to fit a window.
MATERIAL_START, MATERIAL_END = "\ufdd0", "\ufdd1"


def material(text: str) -> str:
    """Mark `text` as something the model layer may shorten. Goals and instructions are never marked."""
    return MATERIAL_START + re.sub(f"[{MATERIAL_START}{MATERIAL_END}]", "", text) + MATERIAL_END


def fenced(text: str, language: str = "") -> str:
    """A code block that no backticks inside `text` can close."""
    longest = max((len(run) for run in re.findall(r"`+", text)), default=0)
    fence = "`" * max(3, longest + 1)
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


_templates = Environment(
    loader=PackageLoader("ari", "."), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, auto_reload=False
)
_templates.filters.update(material=material, fenced=fenced, cut_middle=cut_middle)


def prompt(name: str, /, **variables: Any) -> str:
    """Render a prompt: `prompt("search/judge")` reads `ari/search/prompts/judge.md`."""
    package, _, template = name.rpartition("/")
    return _templates.get_template(f"{package}/prompts/{template}.md").render(variables).strip()
