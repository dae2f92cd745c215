"""Has the model draw a figure, as a script or a diagram, and lets through only a sound one."""

import asyncio
import json
import re
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Any

from ari.context import RunContext
from ari.errors import ModelFailed
from ari.executors.protocol import Step
from ari.llm.messages import assistant, user
from ari.llm.replies import code_blocks
from ari.measure.files import read_regular
from ari.paper.evidence import Evidence
from ari.paper.facts import presented_sources
from ari.paper.figures import diagrams
from ari.paper.numbers import LITERAL
from ari.paper.sandboxed import MAX_OUTPUT, run_in_scratch
from ari.paper.spending import KEPT_FOR_TEXT, can_spare
from ari.paper.templating import font_families, template_text
from ari.prompts import prompt
from ari.records import sha256
from ari.text import cut_middle, first_of, one_line

ROLE = "figure"
SCRIPT_SECONDS = 120
MAX_CONTENT = 1500


@dataclass(frozen=True)
class Drawn:
    files: dict[str, bytes]  # By file type.
    caption: str  # Markdown.
    subject: str  # `estimates`, `cells`, `EXPERIMENT__cells`, `progress` or `ranking`; or `model` or `diagram`.
    content: str = ""  # What one of the model's holds, in words.


class Unaffordable(ValueError):
    pass


@dataclass(frozen=True)
class Illustrator:
    run: RunContext
    evidence: Evidence
    data: dict[str, Any]

    async def figures(self, wanted: int, captions: list[str], feedback: str) -> tuple[list[Drawn], list[str]]:
        """Figures to follow those with these captions, and why there are fewer than wanted."""
        figures: list[Drawn] = []
        for _ in range(wanted):
            try:
                figures.append(await self._figure([*captions, *(figure.caption for figure in figures)], feedback))
            except (ModelFailed, ValueError) as error:
                if feedback and isinstance(error, Unaffordable):  # The first attempt is paid for, and stands.
                    return await self.figures(wanted, captions, "")
                return figures, [str(error)]
        return figures, []

    async def _figure(self, others: list[str], feedback: str) -> Drawn:
        """Raises ValueError, with the last fault, if the repairs run out."""
        request = prompt(
            "paper/figure",
            goal=self.evidence.goal,
            data=self.data,
            keys=list(dict.fromkeys(key for config in self.data["configurations"] for key in config["values"])),
            others=others,
            sources=presented_sources(self.run.journal) if self.evidence.ran else {},
            factors=_factors(self.data["cells"]),
            experiments=[
                (one.experiment, _factors(self.data["experiments"][one.experiment.name]))
                for one in self.evidence.experiments
                if one.findings
            ],
            shows=self.evidence.plan.shows,
            feedback=feedback,
        )
        messages = [user(request)]
        while await can_spare(self.run, ROLE, messages):
            reply = (await self.run.models.chat(ROLE, messages)).content
            try:
                return await self._drawn_from(reply)
            except ValueError as error:
                if len(messages) > 2 * self.run.settings.paper_repairs:
                    raise
                again = f"{error}\n\nReply again in full: the caption line and one code block."
                messages += [assistant(reply), user(again)]
        raise Unaffordable(f"The model drew no figure, since {KEPT_FOR_TEXT}.")

    async def _drawn_from(self, reply: str) -> Drawn:
        blocks = [block for block in code_blocks(reply) if block.language in ("python", "py", "svg", "xml", "")]
        if not blocks:
            raise ValueError("The reply has no python or svg code block.")
        found = re.search(r"^\W*caption\W+(.+)", reply, re.I | re.M)
        caption, code = found[1].strip() if found else "", blocks[-1].code
        return await (self._diagram if code.lstrip().startswith("<") else self._plot)(code, caption)

    async def _diagram(self, code: str, caption: str) -> Drawn:
        svg, text = diagrams.sanitised(code)
        typed = [n for n in LITERAL.findall(text) if len(n) > 1 and not self.evidence.is_quotable(n, "goal", "code")]
        if typed:
            raise ValueError(f"A diagram may show no results, and these are not in the goal or the code: {typed}.")
        return Drawn(await asyncio.to_thread(diagrams.converted, svg), caption, "diagram", one_line(text, MAX_CONTENT))

    async def _plot(self, script: str, caption: str) -> Drawn:
        files = {
            "plot.py": script.encode(),
            "runner.py": (resources.files(__package__) / "runner.py").read_bytes(),
            "data.json": json.dumps(self.data).encode(),
            "quotable.txt": " ".join(["95%", *self.evidence.quotable["goal"]]).encode(),
            "figure.mplstyle": f"{template_text('figure.mplstyle')}font.family: {', '.join(font_families())}".encode(),
        }
        # A repair or a review may bring the same script back.
        key = "paper/plot/" + sha256(b"".join(files.values()))
        outcome = await self.run.journal.once(key, lambda: _outcome_of(self.run, files), dict[str, str] | str)
        if isinstance(outcome, str):
            raise ValueError(outcome)
        made = {kind: self.run.blobs.get(blob) for kind, blob in outcome.items()}
        content = one_line(made.pop("txt").decode(errors="replace"), MAX_CONTENT)
        return Drawn(made | {"py": script.encode()}, caption, "model", content)


async def _outcome_of(run: RunContext, files: dict[str, bytes]) -> dict[str, str] | str:
    """The figure's blobs by file type, or what went wrong."""
    step = Step("python -W ignore runner.py", Path(), SCRIPT_SECONDS)
    async with run_in_scratch(run, step, files) as (result, folder):
        made = {kind: read_regular(folder, f"figure.{kind}", MAX_OUTPUT) or b"" for kind in ("pdf", "png", "txt")}
    if not result.ok:
        return f"The script {result.problem}:\n{cut_middle(result.stderr.strip(), 2000)}"
    if not (made["pdf"].startswith(b"%PDF") and made["png"].startswith(b"\x89PNG")):
        return "The script ended without leaving a figure open."
    return {kind: run.blobs.put(data) for kind, data in made.items()}


def _factors(cells: list[dict[str, Any]]) -> dict[str, dict[str, str]]:
    """For each metric, the levels that each of its factors takes."""
    found: dict[str, dict[str, dict[str, None]]] = {}
    for cell in cells:
        found.setdefault(cell["metric"], {})
        for name, level in cell["levels"].items():
            found[cell["metric"]].setdefault(name, {})[level] = None
    return {metric: {name: first_of(list(levels), 40) for name, levels in own.items()} for metric, own in found.items()}
