"""The paper as Typst source, for machines without TeX."""

import re
from collections.abc import Sequence

from tex2typst import tex2typst

from ari.paper.evidence import Fact
from ari.paper.render.document import Renderer, Table, code_pieces, number_parts
from ari.paper.render.maths import respelt
from ari.paper.templating import templates


def _string(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


class Typst(Renderer):
    wrappers = {
        "paragraph": ("", "\n\n"),
        "softbreak": (" ", ""),
        "strong": ("#strong[", "];"),
        "em": ("#emph[", "];"),
        "hardbreak": ("#linebreak();", ""),
        "blockquote": ("#quote(block: true)[", "]\n\n"),
        "bullet_list": ("#list(\n", ")\n\n"),
        "ordered_list": ("#enum(\n", ")\n\n"),
        "list_item": ("[", "],\n"),
    }
    sets_maths = True

    def document(self) -> str:
        paper, about = self.sections(), self.manuscript
        return templates.get_template("paper.typ").render(
            paper=paper,
            layout=about.layout,
            author=self.text(about.author),
            availability=about.availability,
            mark=self.text(about.mark),
            code=self.code,
            bibliography=[self.source_line(source) for source in paper.cited],
        )

    def text(self, text: str) -> str:
        return re.sub(r"[-#$*+./<=>@\[\\\]_`~\"'(;]", r"\\\g<0>", text).replace("\n", " ")

    def code(self, text: str) -> str:
        return "#box();".join(f"#raw({_string(piece)});" for piece in code_pieces(text))

    def listing(self, text: str) -> str:
        return f"#raw({_string(text)}, block: true)\n\n"

    def maths(self, tex: str, *, block: bool) -> str:
        try:
            converted = tex2typst(respelt(tex)).strip() if self.sets_maths else ""
        except ValueError:
            converted = ""
        return self.code(tex) if not converted else f"$ {converted} $\n" if block else f"${converted}$"

    def link(self, url: str, content: str) -> str:
        return f"#link({_string(url)})[{content}];"

    def heading(self, level: int, content: str) -> str:
        return f"#heading(level: {level})[{content}]\n\n"

    def figure(self, name: str, caption: str) -> str:
        return f'#figure(fitted(image("{name}.pdf")), kind: image, caption: [{caption}])\n\n'

    def table(self, table: Table) -> str:
        widths = "".join({"wrap": "19em, ", "narrow": "11em, "}.get(kind, "auto, ") for kind in table.alignments)
        aligned = "".join("right, " if kind in ("right", "narrow") else "left, " for kind in table.alignments)
        header, *rows = ("".join(f"[{cell}], " for cell in row) for row in (table.header, *table.rows))
        caption = f", caption: [{table.caption}]" if table.label else ""
        return (
            f"#figure(fitted(table(columns: ({widths}), align: ({aligned}), table.hline(), table.header({header}), "
            f"table.hline(stroke: 0.5pt), {' '.join(rows)} table.hline())), kind: table{caption})\n\n"
        )

    def citation(self, keys: Sequence[str]) -> str:
        return self.text(f"[{', '.join(map(str, self.cited_as(keys)))}]")

    def pointer(self, label: str, kind: str, number: int) -> str:
        return f"{kind}~{number}"

    def number(self, fact: Fact, unit: str) -> str:
        digits, power, unit = number_parts(fact, unit)
        scaled = f"×10#super(typographic: false)[{power}];" if power else ""
        return f"#box[{self.text(digits)}{scaled}{self.text(unit)}];"
