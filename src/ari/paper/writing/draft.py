"""What the model wrote, and the whole Markdown that it makes together with the evidence."""

import re
from collections.abc import Callable
from typing import Any

from ari.paper import markup
from ari.paper.templating import data_file, templates
from ari.paper.writing.account import Account
from ari.protocol.draft import Draft, Text
from ari.records import Record

THIN_WORDS = 30  # With fewer, the model's text is set beside the plain rendering, not in its place.


class SectionKind(Record):
    heading: str
    words: int = 0
    task: str = ""
    study_task: str = ""
    brief: str = ""


def section_kinds() -> dict[str, SectionKind]:
    return {name: SectionKind(**fields) for name, fields in data_file("sections.yaml").items()}


def word_count(markdown: str) -> int:
    return len(re.findall(r"[\u3040-\u9fff]|[^\W_][^\s\u3040-\u9fff]*", markup.REFERENCE.sub("N", markdown)))


class Assembly:
    """A draft set into the template."""

    def __init__(self, account: Account, draft: Draft, *, brief: bool = False) -> None:
        self._account, self._draft, self._brief = account, draft, brief
        self._kinds = section_kinds()
        self.texts = {name: draft.texts.get(name, Text()).markdown for name in self._kinds if name != "statement"}
        self.title = self._said(draft.title) or self._plain_title()
        self.sections = self._sections(self.texts, self._said)
        self.authorship = self._authorship()

    def markdown(self) -> str:
        return self._whole(self.title, self.sections)

    def without_model(self) -> str:
        """All that the templates give to this paper, with a stand-in where a model's text is."""
        stand_ins = {name: text and "Text." for name, text in self.texts.items()}
        return self._whole(self._plain_title(), self._sections(stand_ins, lambda _: ""))

    def _said(self, words: str) -> str:
        """A model's words from outside its sections, unless the gate did not pass them."""
        passed = self._draft.worded and not any(words in line for line in self._draft.struck)
        return words if passed else ""

    def _plain_title(self) -> str:
        """A goal's own title may claim anything, and so is quoted."""
        account = self._account
        title = account.plain(account.state.goal.title).rstrip(". ")
        if title and "…" not in title:
            return f"A report on “{title}”"
        return f"An automated study of {account.metric(account.evidence.plan.metric)}"

    def _whole(self, title: str, sections: dict[str, str]) -> str:
        parts = self.authorship["sections"]
        headings = {"title": "the title"} | {name: kind.heading for name, kind in self._kinds.items()}
        macros = self._macros(
            self._said,
            share=round(100 * self.authorship["model_share"]),
            by_model=[headings[name] for name, part in parts.items() if part["model_words"]],
            trimmed=[headings[name] for name, part in parts.items() if part["outcome"] == "trimmed"],
        )
        texts, subtitle = sections | {"statement": macros.statement().strip()}, macros.subtitle().strip()
        body = [f"## {kind.heading}\n\n{texts[name]}" for name, kind in self._kinds.items() if texts[name]]
        said_twice = all("no detectable gain" in line.lower() for line in (title, subtitle))
        return "\n\n".join(piece for piece in (f"# {title}", "" if said_twice else subtitle, *body) if piece) + "\n"

    def _macros(self, said: Callable[[str], str], **about: Any) -> Any:
        descriptions = {name: text for name, text in self._draft.descriptions.items() if said(text)}
        variables = {"run": self._account, "descriptions": descriptions, "said": said, **about}
        return templates.get_template("paper.md").make_module(variables)

    def _sections(self, texts: dict[str, str], said: Callable[[str], str]) -> dict[str, str]:
        macros, sections = self._macros(said), {}
        for name, text in texts.items():
            whole = str(getattr(macros, name)(text, self._brief or word_count(self.texts[name]) < THIN_WORDS)).strip()
            # Blank lines that the template left over go, and those inside a code block stay.
            sections[name] = re.sub(
                r"(^(`{3,}).*?^\2$)|\n{3,}", lambda found: found[1] or "\n\n", whole, flags=re.S | re.M
            )
        return sections

    def _authorship(self) -> dict[str, Any]:
        account, draft = self._account, self._draft
        besides = {
            "abstract": [draft.descriptions.get(account.name(account.evidence.candidate), "")],
            "introduction": [account.hypothesis],
            "method": [caption for _, caption in account.figures("diagram")],
            "results": [*draft.descriptions.values(), *(caption for _, caption in account.figures("model"))],
        }
        title = Text(markdown=self.title, outcome="accepted") if self.title == draft.title else Text()
        parts: dict[str, dict[str, Any]] = {}
        for name, whole in {"title": self.title, **self.sections}.items():
            if name == "appendix":
                continue
            text = title if name == "title" else draft.texts.get(name, Text())
            if text.markdown[:30] not in whole:
                text = Text(outcome="unusable", problems=("It is too short to stand as this section.",))
            written = word_count(" ".join([text.markdown, *(p for p in besides.get(name, ()) if p in whole)]))
            words = word_count(whole)
            author = "evidence" if not written else "model" if written == words else "both"
            about = {"outcome": text.outcome, "problems": text.problems}
            parts[name] = {"author": author, "model_words": written, "words": words, **about}
        written, words = (sum(part[key] for part in parts.values()) for key in ("model_words", "words"))
        return {"model_share": round(written / words, 3), "model_words": written, "words": words, "sections": parts}
