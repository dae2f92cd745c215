"""Writing the paper and rendering it. Sections are Markdown, with numbers as references to the evidence."""

from typing import Any

from ari.agent.tool import Caller, Tool
from ari.config.paper import Template
from ari.errors import ToolError
from ari.paper import outputs
from ari.paper.files import PDF
from ari.paper.render.latex import skeleton
from ari.paper.render.pdf import page_count
from ari.paper.templating import layouts
from ari.paper.writing.draft import Draft, Text, section_kinds
from ari.paper.writing.stage import refine_paper, write_paper
from ari.paper.writing.writer import Writer


async def list_venues(caller: Caller) -> dict[str, Any]:
    """The paper's layouts, with their page limits."""
    return {"venues": [{"id": name, **layout.model_dump()} for name, layout in layouts().items()]}


async def get_template(caller: Caller, venue: Template) -> dict[str, Any]:
    """An empty LaTeX paper in this layout."""
    headings = [kind.heading for name, kind in section_kinds().items() if name not in ("abstract", "appendix")]
    return {"venue": venue, "latex": skeleton(layouts()[venue], headings)}


async def generate_section(caller: Caller, section: str, context: str = "") -> Text:
    """Write and check one section, with `context` as further guidance. The run's paper is left as it is."""
    return await Writer(caller.run).section(_known(section), Draft(), context)


async def review_section(caller: Caller, section: str, markdown: str) -> dict[str, Any]:
    """What the checks and the model find wrong with the text of one section."""
    writer, name = Writer(caller.run), _known(section)
    return {
        "problems": writer.account.checker.problems(markdown, writer.kinds[name].heading),
        "feedback": (await writer.review({name: markdown})).get(name, ""),
    }


async def revise_section(caller: Caller, section: str, markdown: str, feedback: str) -> dict[str, Any]:
    """Revise the text of one section. It comes back unchanged if the revision is faulty or exchanges a number."""
    draft = Draft(texts={_known(section): Text(markdown=markdown)})
    revised = await Writer(caller.run).revision(section, draft, feedback)
    return {"markdown": revised.markdown, "changed": revised.markdown != markdown}


async def write_paper_iterative(caller: Caller) -> dict[str, Any]:
    """Outline, write, check and revise the paper: full_paper.md, full_paper.tex and refs.bib."""
    return await write_paper(caller.run)


async def paper_refine(caller: Caller) -> dict[str, Any]:
    """Revise the paper by review_merge_log.json. No value can change."""
    return await refine_paper(caller.run)


async def inject_code_availability(caller: Caller) -> dict[str, Any]:
    """Bring full_paper.tex up to date with full_paper.md and with the bundle's digest and address."""
    availability = outputs.update_latex(caller.run).availability
    return {"injected": availability is not None, **(availability.model_dump() if availability else {})}


async def compile_paper(caller: Caller) -> dict[str, Any]:
    """Make full_paper.pdf and full_paper.html."""
    return await outputs.render_outputs(caller.run)


async def check_format(caller: Caller, venue: Template) -> dict[str, Any]:
    """Whether full_paper.pdf, with its references and appendix, keeps to the venue's page limit."""
    if not (pdf := caller.run.dir / PDF).exists():
        raise ToolError(f"There is no {PDF} yet. Call compile_paper first.")
    pages, limit = page_count(pdf.read_bytes()), layouts()[venue].page_limit
    return {"ok": limit is None or pages <= limit, "pages": pages, "page_limit": limit}


def _known(section: str) -> str:
    names = [name for name, kind in section_kinds().items() if kind.task]
    if section not in names:
        raise ToolError(f"{section!r} is no section that a model writes. Name one of: {', '.join(names)}.")
    return section


_FUNCTIONS = (
    *(list_venues, get_template, generate_section, review_section, revise_section, write_paper_iterative),
    *(paper_refine, inject_code_availability, compile_paper, check_format),
)
TOOLS = {"paper": [Tool(function) for function in _FUNCTIONS]}
