"""What the model wrote, and the whole Markdown that it makes together with the evidence."""

import re
from typing import Any, Literal

from ari.paper import markup
from ari.paper.templating import data_file, templates
from ari.paper.writing.account import Account
from ari.records import Record

THIN_WORDS = 30  # With fewer, the model's text is set beside the plain rendering, not in its place.

Outcome = Literal["accepted", "repaired", "trimmed", "unusable", "not_asked"]


class SectionKind(Record):
    heading: str
    words: int = 0
    task: str = ""
    brief: str = ""


class Text(Record):
    """A model's checked text for one section."""

    markdown: str = ""
    outcome: Outcome = "not_asked"
    problems: tuple[str, ...] = ()  # Why it was trimmed or unusable.


class Draft(Record):
    title: str = ""
    outline: str = ""
    descriptions: dict[str, str] = {}  # By the name of a configuration.
    texts: dict[str, Text] = {}

    def with_texts(self, texts: dict[str, Text]) -> "Draft":
        return self.model_copy(update={"texts": self.texts | texts})


def section_kinds() -> dict[str, SectionKind]:
    return {name: SectionKind(**fields) for name, fields in data_file("sections.yaml").items()}


def word_count(markdown: str) -> int:
    return len(re.findall(r"[\u3040-\u9fff]|[^\W_][^\s\u3040-\u9fff]*", markup.REFERENCE.sub("N", markdown)))


class Assembly:
    """A draft set into the template."""

    def __init__(self, account: Account, draft: Draft, *, brief: bool = False) -> None:
        self._account, self._draft, self._brief = account, draft, brief
        self._kinds = section_kinds()
        macros = self._macros()
        self.sections = {name: self._section(macros, name) for name in self._kinds if name != "statement"}
        self.authorship = self._authorship()

    def markdown(self) -> str:
        parts = self.authorship["sections"]
        headings = {"title": "the title"} | {name: kind.heading for name, kind in self._kinds.items()}
        macros = self._macros(
            share=round(100 * self.authorship["model_share"]),
            by_model=[headings[name] for name, part in parts.items() if part["model_words"]],
            trimmed=[headings[name] for name, part in parts.items() if part["outcome"] == "trimmed"],
        )
        sections = self.sections | {"statement": self._section(macros, "statement")}
        body = [f"## {self._kinds[name].heading}\n\n{text}" for name, text in sections.items() if text]
        pieces = [f"# {self.title}", macros.subtitle().strip(), *body, macros.appendix().strip()]
        return "\n\n".join(piece for piece in pieces if piece) + "\n"

    @property
    def title(self) -> str:
        account = self._account
        stated = account.plain(account.state.goal.title).rstrip(". ")
        if self._draft.title or (stated and "…" not in stated and not account.checker.problems(stated, "Title")):
            return self._draft.title or stated
        return f"An automated study of {account.metric(account.evidence.plan.metric)}"

    def _macros(self, **about: Any) -> Any:
        variables = {"run": self._account, "descriptions": self._draft.descriptions, **about}
        return templates.get_template("paper.md").make_module(variables)

    def _section(self, macros: Any, name: str) -> str:
        text = self._draft.texts.get(name, Text()).markdown
        # The model's text goes in last, so that tidying the template's blank lines cannot touch its code.
        rendered = getattr(macros, name)("\0" if text else "", self._brief or word_count(text) < THIN_WORDS)
        return re.sub(r"\n{3,}", "\n\n", str(rendered)).strip().replace("\0", text)

    def _authorship(self) -> dict[str, Any]:
        account, draft = self._account, self._draft
        besides = {
            "introduction": [account.hypothesis],
            "results": [*draft.descriptions.values(), *(caption for _, caption in account.figures("model"))],
        }
        title = Text(markdown=draft.title, outcome="accepted" if draft.title else "not_asked")
        parts = {}
        for name, whole in {"title": self.title, **self.sections}.items():
            text = title if name == "title" else draft.texts.get(name, Text())
            written = sum(word_count(piece) for piece in (text.markdown, *besides.get(name, ())) if piece in whole)
            words = word_count(whole)
            author = "evidence" if not written else "model" if written >= words else "both"
            about = {"outcome": text.outcome, "problems": text.problems}
            parts[name] = {"author": author, "model_words": written, "words": words, **about}
        written, words = (sum(part[key] for part in parts.values()) for key in ("model_words", "words"))  # type: ignore[misc]
        return {"model_share": round(written / words, 3), "model_words": written, "words": words, "sections": parts}
