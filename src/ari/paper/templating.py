"""The paper's data files: layouts, and templates whose delimiters leave braces to TeX and to references."""

from collections.abc import Iterable
from functools import cache
from importlib import resources
from typing import Any

import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined

from ari.config.settings import Settings
from ari.paper import markup
from ari.records import Record

templates = Environment(
    loader=PackageLoader("ari.paper"),
    block_start_string="<%",
    block_end_string="%>",
    variable_start_string="<<",
    variable_end_string=">>",
    comment_start_string="<#",
    comment_end_string="#>",
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
    auto_reload=False,
    optimized=False,  # Folding constants takes longer than it could ever save.
    autoescape=lambda name: bool(name and name.endswith(".html")),
)


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def listed(items: Iterable[str]) -> str:
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


templates.filters.update(capital=capital, listed=listed, escaped=markup.escaped, code=markup.code)


class Layout(Record):
    name: str
    page_limit: int | None
    columns: int
    font_size: int
    margin: int
    paper: str


@cache
def data_file(name: str) -> Any:
    return yaml.safe_load(template_text(name))


def template_text(name: str) -> str:
    return (resources.files("ari.paper") / "templates" / name).read_text(encoding="utf-8")


def font_families() -> list[str]:
    """For plots. Those that are not installed are to be left out."""
    return ["DejaVu Sans", *data_file("fonts.yaml")["cjk"]]


def layouts() -> dict[str, Layout]:
    return {name: Layout(**fields) for name, fields in data_file("venues.yaml").items()}


def layout_of(settings: Settings) -> Layout:
    known = layouts()
    return known.get(settings.template or settings.venue, known["arxiv"])
