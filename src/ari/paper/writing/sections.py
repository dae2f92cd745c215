"""Single sections, for a program that puts a paper together itself. Numbers are references to the evidence."""

from typing import Any

from ari.config.paper import Template
from ari.context import RunContext
from ari.errors import ToolError
from ari.paper.render.latex import skeleton
from ari.paper.templating import layouts
from ari.paper.writing.draft import section_kinds
from ari.paper.writing.writer import Writer
from ari.protocol.draft import Draft, Text
from ari.tools.catalog import tool


@tool("paper", runless=True)
async def get_template(run: RunContext, venue: Template) -> dict[str, Any]:
    """An empty LaTeX paper in this layout."""
    headings = [kind.heading for name, kind in section_kinds().items() if name not in ("abstract", "appendix")]
    return {"venue": venue, "latex": skeleton(layouts()[venue], headings)}


@tool("paper")
async def generate_section(run: RunContext, section: str, context: str = "") -> Text:
    """Write and check one section, with `context` as further guidance. The run's paper is left as it is."""
    return await Writer(run).section(_known(section), Draft(), context)


@tool("paper")
async def review_section(run: RunContext, section: str, markdown: str) -> dict[str, Any]:
    """What the checks and the model find wrong with the text of one section."""
    writer, name = Writer(run), _known(section)
    return {
        "problems": writer.account.checker.problems(markdown),
        "feedback": (await writer.review({name: markdown})).get(name, ""),
    }


@tool("paper")
async def revise_section(run: RunContext, section: str, markdown: str, feedback: str) -> dict[str, Any]:
    """Revise the text of one section. It comes back unchanged if the revision is faulty."""
    draft = Draft(texts={_known(section): Text(markdown=markdown)})
    revised = await Writer(run).revision(section, draft, feedback)
    return {"markdown": revised.markdown, "changed": revised.markdown != markdown}


def _known(section: str) -> str:
    names = [name for name, kind in section_kinds().items() if kind.task]
    if section not in names:
        raise ToolError(f"{section!r} is no section that a model writes. Name one of: {', '.join(names)}.")
    return section
