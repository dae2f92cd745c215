"""Runs the paper's own stages over a finished run, and scripts a model that writes well."""

import re
from contextlib import asynccontextmanager

import pypdfium2

from ari.config.keys import Keys
from ari.config.settings import Settings
from ari.context import RunContext
from ari.executors.factory import make_executor
from ari.llm.client import Models
from ari.machine import Machine
from ari.paper.gate.papers import papers_of_run
from ari.rundir.journal import Journal
from ari.rundir.reader import JournalReader
from ari.tools.catalog import load_tool
from ari.tools.tool import Caller
from support.reading import reader

PLOT = """\
Caption: Solve time against tour length for each valid node

```python
import matplotlib.pyplot as plt
fig, ax = plt.subplots()
for c in data["configurations"]:
    point = c["values"]["solve_time"], c["values"]["tour_length"]
    ax.scatter(*point, color="C0")
    ax.annotate(c["name"], point, xytext=(5, 3), textcoords="offset points")
ax.set(xlabel="solve time (s)", ylabel="tour length")
ax.set_xticks([0.5, 1.5, 2.5])
plt.savefig("mine.png")
plt.close()
```
"""
FILLING = (
    "Local search spends most of its time on moves that cannot shorten the tour, because they join cities that lie far "
    "apart. A solver that looks only at nearby cities can skip those moves and still reach a tour of similar quality."
)


@asynccontextmanager
async def opened(folder, model, **settings):
    chosen, keys, machine = Settings.of(settings, model.settings).with_profile(), Keys({}), Machine()
    with Journal(folder, keys) as journal:
        models = Models(chosen, keys, journal, machine)
        executor = make_executor(chosen, journal.state.goal, folder, machine, journal.notice)
        try:
            yield RunContext(chosen, keys, journal, models, executor)
        finally:
            await models.close()
            await executor.close()


async def use(run, name, **arguments):
    skill = "plot" if "figures" in name else "transform" if name.startswith("nodes") else "paper"
    return await load_tool(skill, name).call(Caller(run, run.dir.path), arguments)


async def stages(folder, model, *names, **settings):
    """Call these tools in turn, and give the last one's result."""
    async with opened(folder, model, **settings) as run:
        return [await use(run, name) for name in names][-1]


def findings(folder):
    """What refuses the text. A draft's own sentences may still be unread."""
    [audit] = papers_of_run(JournalReader(folder), folder / "full_paper.tex").audits
    return [str(finding) for finding in audit.findings() if finding.severity != "unread"]


def pdf_text(folder):
    with pypdfium2.PdfDocument(folder / "full_paper.pdf") as document:
        return " ".join(" ".join(page.get_textpage().get_text_range() for page in document).split())


def sections_asked(request):
    return re.findall(r'Write the section "(.*?)"', request.text)


def section_asked(request):
    """The one section that a request is about, if it is about one."""
    headings = sections_asked(request)
    return headings[0] if len(headings) == 1 else None


def author(sections=None, *, title="Neighbour Lists for Local Search on Tours", figure=PLOT, revisions=(), tests=None):
    """`sections` maps a heading to its text, or to a list: the reply, then the replies to repairs and revisions."""

    def text_of(heading, turn):
        replies = (sections or {}).get(heading, f"{FILLING} That bears on the {heading.lower()}.")
        return replies if isinstance(replies, str) else replies[min(turn, len(replies) - 1)]

    def script(request):
        if request.role == "figure":
            return figure(request) if callable(figure) else figure
        if request.role != "write":
            return None
        if request.schema and "title" in request.schema["properties"]:
            changes = [
                {"name": "C1", "description": "Caches distances"},
                {"name": "C3", "description": "Adds neighbour lists"},
            ]
            return {"title": title, "outline": "Say what was tried.", "changes": changes}
        if request.schema:
            return request.dull(
                **({"revisions": list(revisions)} if "revisions" in request.schema["properties"] else {})
            )
        texts = {heading: text_of(heading, request.turn) for heading in sections_asked(request)}
        return texts.get(section_asked(request), "\n\n".join(f"## {name}\n\n{text}" for name, text in texts.items()))

    return reader(tests, others=script)
