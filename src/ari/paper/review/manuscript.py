"""The paper as a reviewer reads it: the text of the .tex, with no markup to pay for."""

from ari.paper.gate.reader import CITED, Passage, read_paper


def plain_text(tex: str) -> str:
    text, previous = "", None
    for passage in read_paper(tex).passages:
        if passage.kind == "cell":
            # A row's first cell has no label; in the head, none has.
            goes_on = previous is not None and previous.kind == "cell" and (passage.row or not passage.column)
            text += f"{' | ' if goes_on else chr(10)}{passage.text.strip()}"
        elif passage.kind != "byline":
            starts_abstract = passage.section == "abstract" and passage.kind == "prose" and "## Abstract" not in text
            prefix = {"title": "# ", "heading": "## ", "caption": "Caption: ", "note": "Note: "}.get(passage.kind, "")
            text += "\n\n## Abstract" * starts_abstract + f"\n\n{prefix}{_with_citations(passage).strip()}"
        previous = passage
    return text.strip()


def _with_citations(passage: Passage) -> str:
    cited = {position: f"[{', '.join(keys)}]" for position, keys in passage.citations.items()}
    return "".join(
        cited.get(index, c) if c == CITED else "(ref)" if c == "§" else c for index, c in enumerate(passage.text)
    )
