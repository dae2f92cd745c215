"""Takes sentences out of a draft."""

from collections.abc import Mapping

from ari.paper.writing.checks import blocks_of, without_dangling
from ari.protocol.draft import Draft, Text


def line_by_line(draft: Draft) -> Draft:
    """With each sentence on a line of its own, so that a line of the paper tells which is meant."""
    texts = {name: text.model_copy(update={"markdown": _kept(text.markdown, {})}) for name, text in draft.texts.items()}
    return draft.with_texts(texts)


def struck(draft: Draft, faults: Mapping[str, str], *, everything: bool = False) -> Draft:
    """`faults` has lines of the paper, each with what is wrong there."""
    texts, known = {}, {line.strip(): why for line, why in faults.items() if line.strip()}
    for name, text in draft.texts.items():
        rest = "" if everything else _kept(text.markdown, known)
        if rest != text.markdown:
            problems = (known[line] for line in map(str.strip, text.markdown.split("\n")) if line in known)
            outcome = "trimmed" if rest else "unusable"
            texts[name] = Text(markdown=rest, outcome=outcome, problems=tuple(dict.fromkeys(problems))[:10])
    own = {line.strip() for text in draft.texts.values() for line in text.markdown.split("\n")}
    others = tuple(dict.fromkeys([*draft.struck, *(line for line in known if line not in own)]))
    return draft.with_texts(texts).model_copy(update={"struck": others})


def _kept(markdown: str, faults: Mapping[str, str]) -> str:
    blocks = [
        "\n".join(piece for piece in pieces if faults.keys().isdisjoint(map(str.strip, piece.split("\n"))))
        for pieces, _ in blocks_of(markdown)
    ]
    return without_dangling(blocks) if faults else "\n\n".join(blocks)
