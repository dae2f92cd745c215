"""The two ways to a PDF: TeX in the sandbox, and Typst from its wheel."""

import re
import shlex
import shutil
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from ari.context import RunContext
from ari.errors import ToolError
from ari.executors.protocol import Step
from ari.measure.files import read_regular
from ari.paper.gate.papers import included
from ari.paper.gate.reader import read_paper
from ari.paper.render.document import Manuscript
from ari.paper.render.latex import escape
from ari.paper.render.typst_markup import Typst
from ari.paper.sandboxed import MAX_OUTPUT, run_in_scratch

TEX_SECONDS = 180
_TEX_VARIABLES = {"openin_any": "p", "openout_any": "p", "max_print_line": "1000", "MKTEXTFM": "0", "MKTEXPK": "0"}
_TEX_INPUTS = ("fig_*.pdf", "fig_*.png", "refs.bib", "*.sty", "*.cls", "*.bst")
_TEX_ERROR = re.compile(r"^(?:\./full_paper\.tex:(\d+):|!|\S+:\d+:) *(.*)", re.M)
_TEX_LOSS = re.compile(
    r"Missing character: There is no (.*?) in font|(?:Citation|Reference) `(.*?)' on page \S+ undefined"
)


class Pdf(NamedTuple):
    data: bytes
    engine: str
    repairs: tuple[str, ...] = ()  # What differs from the source, for the user to know.


def tex_program(tex: str) -> str:
    named = re.match(r"% *!TeX program *= *((?:pdf|xe)latex)", tex)
    return named[1] if named else "xelatex" if "{fontspec" in tex else "pdflatex"


async def with_tex(run: RunContext, tex: str, mark: str) -> Pdf:
    """Raises ToolError for an error, and for what TeX passes over: a lost character, an unknown citation."""
    name = tex_program(tex)
    if not (program := shutil.which(name)):
        raise ToolError(f"{name} is not installed")
    files = {path.name: path.read_bytes() for pattern in _TEX_INPUTS for path in run.dir.path.glob(pattern)}
    brought_in = read_paper(tex, partial(included, run.dir.path)).files
    files |= {name: (run.dir / name).read_bytes() for name, _ in brought_in}
    if mark:  # On the first line, so that the lines keep their numbers.
        tex = rf"\AddToHook{{shipout/foreground}}{{\put(36,-24){{\normalfont\small\bfseries {escape(mark)}}}}}" + tex
    date = {"SOURCE_DATE_EPOCH": f"{run.state.started.at.timestamp():.0f}"}  # The same source gives the same bytes.
    step = Step(_passes(program), Path(), TEX_SECONDS, env=_TEX_VARIABLES | date)
    async with run_in_scratch(run, step, files | {"full_paper.tex": tex.encode()}) as (result, folder):
        log = (read_regular(folder, "full_paper.log", MAX_OUTPUT) or b"").decode(errors="replace")
        data = read_regular(folder, "full_paper.pdf", MAX_OUTPUT)
    if not result.ok or not data:
        error = _TEX_ERROR.search(log)
        place = f" at line {error[1]} of full_paper.tex" if error and error[1] else ""
        raise ToolError(f"{name} stopped{place}: {error[2] if error else result.problem or 'it made no page'}")
    if lost := sorted({character or label for character, label in _TEX_LOSS.findall(log)}):
        raise ToolError(f"{name} has no glyph or no target for {', '.join(lost[:10])}")
    return Pdf(data, name)


def _passes(program: str) -> str:
    """The first pass only collects the labels, and so writes no PDF."""
    tex = f"{shlex.quote(program)} -no-shell-escape -interaction=batchmode -halt-on-error -file-line-error"
    draft = "-no-pdf" if program.endswith("xelatex") else "-draftmode"
    bibtex = shlex.quote(str(Path(program).with_name("bibtex")))
    return (
        f"{tex} {draft} full_paper && {{ ! grep -q bibdata full_paper.aux || {bibtex} full_paper || true; }} && "
        f"{tex} full_paper && {{ ! grep -aqE 'Rerun|undefined' full_paper.log || {tex} full_paper; }}"
    )


def with_typst(manuscript: Manuscript) -> Pdf:
    """The source is our own, with all text escaped, and Typst reads nothing outside the run's folder."""
    import typst

    repairs = []
    root: Any = str(manuscript.folder)  # Its stubs want the root to be of the same type as the source.
    if missing := _without_glyph(Typst(manuscript).document()):
        repairs.append(f"No installed font has {' '.join(missing[:10])}; the PDF gives their code points instead.")
    spelled = {ord(character): f"⟨U+{ord(character):04X}⟩" for character in missing}
    for sets_maths in (True, False):
        renderer = Typst(manuscript)
        renderer.sets_maths = sets_maths
        source = renderer.document().translate(spelled)
        try:
            data = typst.compile(source.encode(), root=root)
        except typst.TypstError as error:
            if not sets_maths:
                raise ToolError(f"Typst stopped: {error}") from error
            repairs.append(f"Typst could not set the maths ({error}); the PDF shows its source instead.")
        else:
            break
    return Pdf(data, "typst", tuple(repairs))


def _without_glyph(source: str) -> list[str]:
    """Typst draws a box for a character that no font has, and complains only when asked for PDF/A."""
    import typst

    def search(characters: list[str]) -> list[str]:
        try:
            typst.compile(" ".join(characters).encode(), pdf_standards="a-2b", font_paths=fonts)
        except typst.TypstError:
            half = len(characters) // 2
            return search(characters[:half]) + search(characters[half:]) if half else characters
        return []

    unusual = sorted(set(re.sub("[\0-\u017f\u2010-\u2027\u2212]", "", source)))
    if not unusual:
        return []
    fonts = typst.Fonts()
    return search(unusual)


def page_count(pdf: bytes) -> int:
    import pypdfium2

    with pypdfium2.PdfDocument(pdf) as document:
        return len(document)
