"""What a model wrote of a paper, once it was checked."""

from typing import Literal

from ari.records import Record

Outcome = Literal["accepted", "repaired", "trimmed", "unusable", "not_asked"]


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
    worded: bool = True  # Whether the paper may repeat a model's words from elsewhere, such as a caption.
    struck: tuple[str, ...] = ()  # Lines of the paper in which the gate did not pass such words.

    def with_texts(self, texts: dict[str, Text]) -> Draft:
        return self.model_copy(update={"texts": self.texts | texts})
