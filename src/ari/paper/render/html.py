"""The paper as one HTML file, in which each number opens the command, code, seed and log behind it."""

import base64
import html
from collections.abc import Sequence
from typing import Any

from ari.bundle.ear import EAR
from ari.bundle.policy import read_policy
from ari.paper.evidence import Fact
from ari.paper.render.document import Manuscript, Renderer, Table, number_parts
from ari.paper.render.maths import mathml
from ari.paper.templating import templates
from ari.rundir.journal import Journal
from ari.text import cut_middle

MAX_LOG = 6_000
MAX_FILE = 60_000
MAX_FILES = 20


class Html(Renderer):
    wrappers = {
        "paragraph": ("<p>", "</p>\n"),
        "softbreak": ("\n", ""),
        "strong": ("<strong>", "</strong>"),
        "em": ("<em>", "</em>"),
        "hardbreak": ("<br>", ""),
        "blockquote": ("<blockquote>", "</blockquote>\n"),
        "bullet_list": ("<ul>", "</ul>\n"),
        "ordered_list": ("<ol>", "</ol>\n"),
        "list_item": ("<li>", "</li>\n"),
    }

    def __init__(self, manuscript: Manuscript) -> None:
        super().__init__(manuscript)
        self.stated: dict[str, Fact] = {}

    def document(self, run: Journal, source_sha256: str, notes: Sequence[str]) -> str:
        """`notes` stand above the abstract."""
        paper, about = self.sections(), self.manuscript
        return templates.get_template("paper.html").render(
            paper=paper,
            author=about.author,
            notes=notes,
            source_sha256=source_sha256,
            availability=about.availability,
            code=self.code,
            bibliography=[self.source_line(source) for source in paper.cited],
            provenance=self._provenance(run),
        )

    def _provenance(self, run: Journal) -> dict[str, Any]:
        texts: dict[str, str] = {}

        def text_of(blob: str, limit: int) -> str:
            if blob not in texts:
                size = run.blobs.path(blob).stat().st_size
                text = run.blobs.text(blob) if size < 100 * limit else "\0"
                texts[blob] = (
                    f"[{size} bytes, not shown]" if "\0" in text else cut_middle(run.keys.for_others(text), limit)
                )
            return blob

        names = {config.node: config.name for config in self.manuscript.evidence.configurations.values()}
        measurements, policy = {}, read_policy(run.dir / EAR)
        for name in dict.fromkeys(name for fact in self.stated.values() for name in fact.measurements):
            measured = self.manuscript.evidence.measurements[name]
            files = sorted(run.state.sources(measured.changes).items(), key=lambda f: f[0] not in measured.changes)
            files = [file for file in files if policy.shows(file[0], run.state.tree[measured.node].name)]
            measurements[name] = {
                **measured.model_dump(include={"node", "purpose", "commands", "split", "values"}),
                "name": names.get(measured.node, ""),
                "seed": str(measured.seed),  # JavaScript would round a large one.
                "log": text_of(measured.output, MAX_LOG),
                "files": [(path, text_of(blob, MAX_FILE)) for path, blob in files[:MAX_FILES]],
            }
        facts = {
            name: {
                **fact.model_dump(include={"value", "unit", "meaning", "measurements"}),
                "grade": str(fact.grade or ""),
            }
            for name, fact in self.stated.items()
        }
        return {
            "facts": facts,
            "measurements": measurements,
            "texts": texts,
            "ran": self.manuscript.evidence.ran,
        }

    def text(self, text: str) -> str:
        return html.escape(text)

    def code(self, text: str) -> str:
        return f"<code>{html.escape(text)}</code>"

    def listing(self, text: str) -> str:
        return f"<pre>{html.escape(text)}</pre>\n"

    def maths(self, tex: str, *, block: bool) -> str:
        return mathml(tex, block=block)

    def link(self, url: str, content: str) -> str:
        return f'<a href="{html.escape(url)}" rel="noreferrer">{content}</a>'

    def heading(self, level: int, content: str) -> str:
        return f"<h{level + 1}>{content}</h{level + 1}>\n"

    def figure(self, name: str, caption: str) -> str:
        image = base64.b64encode((self.manuscript.folder / f"{name}.png").read_bytes()).decode()
        title = "{} {}".format(*self.labels[name])
        return (
            f'<figure id="{name}"><img alt="{title}" src="data:image/png;base64,{image}">'
            f"<figcaption><b>{title}:</b> {caption}</figcaption></figure>\n"
        )

    def table(self, table: Table) -> str:
        def row(cells: Sequence[str], tag: str) -> str:
            aligned = zip(cells, table.alignments, strict=True)
            return "<tr>" + "".join(f'<{tag} class="{kind}">{cell}</{tag}>' for cell, kind in aligned) + "</tr>\n"

        title = "{} {}".format(*self.labels[table.label]) if table.label else ""
        caption = f"<figcaption><b>{title}:</b> {table.caption}</figcaption>" if title else ""
        rows = row(table.header, "th") + "".join(row(cells, "td") for cells in table.rows)
        return f'<figure id="{table.label}">{caption}<div class="scrolls"><table>{rows}</table></div></figure>\n'

    def citation(self, keys: Sequence[str]) -> str:
        return "[" + ", ".join(f'<a href="#reference-{n}">{n}</a>' for n in self.cited_as(keys)) + "]"

    def pointer(self, label: str, kind: str, number: int) -> str:
        return f'<a href="#{label}">{kind}&nbsp;{number}</a>'

    def number(self, fact: Fact, unit: str) -> str:
        self.stated[fact.id] = fact
        digits, power, unit = number_parts(fact, unit)
        shown = digits + (f"×10<sup>{power}</sup>" if power else "") + html.escape(unit)
        return f'<a class="fact" href="#evidence" data-fact="{html.escape(fact.id)}">{shown}</a>'
