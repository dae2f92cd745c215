"""The paper as a replicator and a judge get it."""

import re

from ari.errors import ToolError
from ari.rundir.paths import RunDir

# The anchors and the bundle's address would lead to the authors' evidence and code.
_AVAILABILITY = re.compile(r"% ari-code-availability:begin.*?% ari-code-availability:end", re.DOTALL)
_ANCHOR = re.compile(r" ?% CLAIM:.*\n")
# With the code itself before it, a replicator would test nothing about the text.
_CODE_APPENDIX = re.compile(r"\\section\*?\{Appendix: The Code\}.*(?=\\end\{document\})", re.DOTALL)
_BIBLIOGRAPHY = re.compile(r"\\begin\{thebibliography\}.*?\\end\{thebibliography\}", re.DOTALL)


def paper_text(run: RunDir) -> str:
    try:
        tex = (run / "full_paper.tex").read_text("utf-8-sig", errors="replace")
    except FileNotFoundError as error:
        raise ToolError("There is no paper to replicate yet. Write it with `ari paper`.") from error
    body = tex[max(tex.find("\\title{"), 0) :]
    body = _CODE_APPENDIX.sub("[The appendix with the authors' code is withheld.]\n", body)
    body = _ANCHOR.sub(" ", _BIBLIOGRAPHY.sub("", _AVAILABILITY.sub("", body)))
    return re.sub(r"\n{3,}", "\n\n", body).strip()


def words_of(text: str) -> list[str]:
    """Its words and numbers, with neither case nor TeX's commands."""
    return re.findall(r"[^\W_]+", re.sub(r"\\[A-Za-z]+", " ", text).casefold())
