"""What the model wrote, and the whole Markdown that it makes together with the evidence."""

import re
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
    """A draft set into the template. A section that fails the gate as a whole is set again with less in it."""

    def __init__(self, account: Account, draft: Draft, *, brief: bool = False) -> None:
        self._account, self._draft, self._brief = account, draft, brief
        self._kinds = section_kinds()
        self._subtitle = str(self._macros().subtitle()).strip()
        self.title = self._title()
        self.sections = {name: self._section(name) for name in self._kinds if name != "statement"}
        self.authorship = self._authorship()

    def markdown(self) -> str:
        parts = self.authorship["sections"]
        headings = {"title": "the title"} | {name: kind.heading for name, kind in self._kinds.items()}
        statement = self._rendered(
            "statement",
            "",
            share=round(100 * self.authorship["model_share"]),
            by_model=[headings[name] for name, part in parts.items() if part["model_words"]],
            trimmed=[headings[name] for name, part in parts.items() if part["outcome"] == "trimmed"],
        )
        texts = self.sections | {"statement": statement}
        body = [f"## {kind.heading}\n\n{texts[name]}" for name, kind in self._kinds.items() if texts[name]]
        said_twice = all("no detectable gain" in line.lower() for line in (self.title, self._subtitle))
        subtitle = "" if said_twice else self._subtitle
        return "\n\n".join(piece for piece in (f"# {self.title}", subtitle, *body) if piece) + "\n"

    def _title(self) -> str:
        account = self._account
        for title in (self._draft.title, account.plain(account.state.goal.title).rstrip(". ")):
            if title and "…" not in title and not account.checker.gate_findings(f"{title} {self._subtitle}", "Title"):
                return title
        return f"An automated study of {account.metric(account.evidence.plan.metric)}"

    def _macros(self, **about: Any) -> Any:
        variables = {"run": self._account, "descriptions": self._draft.descriptions, "quoting": True, **about}
        return templates.get_template("paper.md").make_module(variables)

    def _rendered(self, name: str, text: str, **about: Any) -> str:
        thin = self._brief or word_count(text) < THIN_WORDS
        return str(getattr(self._macros(**about), name)(text, thin)).strip()

    def _section(self, name: str) -> str:
        text = self._draft.texts.get(name, Text()).markdown
        for kept, quoting in dict.fromkeys([(text, True), (text, False), ("", True), ("", False)]):
            whole = self._rendered(name, kept, quoting=quoting)
            if not (problems := self._account.checker.gate_findings(whole, self._kinds[name].heading)):
                break
            if kept and not quoting:
                self._draft = self._draft.with_texts({name: Text(outcome="unusable", problems=tuple(problems))})
        # Blank lines that the template left over go, and those inside a code block stay.
        return re.sub(r"(^(`{3,}).*?^\2$)|\n{3,}", lambda found: found[1] or "\n\n", whole, flags=re.S | re.M)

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
