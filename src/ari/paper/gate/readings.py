"""The readings of a paper's sentences, as they are stored beside it."""

from pathlib import Path
from typing import Literal

from ari.errors import BadInput
from ari.paper.evidence import Evidence
from ari.records import Record, fingerprint, pretty_json
from ari.rundir.paths import write_atomically

MAX_BYTES = 50_000_000


class Reading(Record):
    test: str
    by: str  # The model; empty for the author.
    overclaim: str = ""  # A reviewer's doubt, which refuses nothing.
    suggestion: str = ""


class Readings(Record):
    """By the keys of sentences. Those of earlier wordings stay, so that an edit can be taken back at no cost."""

    format: Literal[1] = 1
    rendered_from: str = ""  # The measurements that the `rendered` sentences speak of.
    rendered: tuple[str, ...] = ()
    read: dict[str, Reading] = {}
    vouched: dict[str, str] = {}  # The author's reasons.

    @classmethod
    def beside(cls, paper: Path) -> Readings:
        file = file_of(paper)
        try:
            if file.exists() and file.stat().st_size > MAX_BYTES:
                raise ValueError("too large")
            return cls.model_validate_json(file.read_text("utf-8-sig")) if file.exists() else cls()
        except (OSError, ValueError) as error:
            raise BadInput(
                f"{file} holds no readings that this ARI knows. Delete it, and have the paper read again."
            ) from error

    def store(self, paper: Path) -> None:
        if self != Readings.beside(paper):
            write_atomically(file_of(paper), pretty_json(self.model_dump(exclude_defaults=True) | {"format": 1}))

    def rendered_for(self, evidence: Evidence) -> set[str]:
        return set(self.rendered) if self.rendered_from == _stamp(evidence) else set()

    def with_rendered(self, keys: set[str], evidence: Evidence) -> Readings:
        rendered = tuple(sorted(self.rendered_for(evidence) | keys))
        return self.model_copy(update={"rendered": rendered, "rendered_from": _stamp(evidence)})

    def with_read(self, read: dict[str, Reading]) -> Readings:
        return self.model_copy(update={"read": self.read | read})

    def over(self, other: Readings) -> Readings:
        """A copy of a paper has the readings of the original, until it has its own."""
        merged = {"read": other.read | self.read, "vouched": other.vouched | self.vouched}
        return (other if other.rendered else self).model_copy(update=merged)


def file_of(paper: Path) -> Path:
    """One file serves a paper's Markdown and its LaTeX."""
    return paper.with_suffix(".readings.json")


def _stamp(evidence: Evidence) -> str:
    """Not of all the evidence, since a later ARI may derive more facts from the same measurements."""
    verdict = evidence.confirmation and evidence.confirmation.verdict
    return fingerprint([sorted(evidence.measurements), verdict, evidence.candidate, evidence.presented])[:16]
