"""Checks a paper's text against the evidence and the stored readings. It asks no model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from ari.config.review import ComparisonScope
from ari.paper.evidence import Evidence, Fact
from ari.paper.facts import without_boasts
from ari.paper.gate.anchors import Anchoring
from ari.paper.gate.contract import check_contract, machines_behind, untested_claims
from ari.paper.gate.estimates import plain
from ari.paper.gate.findings import Finding
from ari.paper.gate.judging import Judgement, judge
from ari.paper.gate.numerals import numerals_in
from ari.paper.gate.reader import Paper
from ari.paper.gate.readings import Readings
from ari.paper.gate.sentences import Sentence, key_of, sentences_of, squeezed
from ari.paper.gate.sources import PRESENTED, Sources
from ari.paper.gate.tokens import normalized
from ari.paper.gate.vocabulary import Knowledge
from ari.protocol.expressions import Steps
from ari.text import one_line

MAX_SENTENCES = 20_000
STEPS_OF_A_PAPER = 10_000_000
QUOTED = 240  # Characters of a sentence in a finding.

Standing = Literal["rendered", "true", "no_claim", "explanation", "vouched", "refused", "unread"]


@dataclass(frozen=True)
class Checked:
    sentence: Sentence
    standing: Standing
    finding: Finding | None = None
    judgement: Judgement | None = None


class Text:
    """A paper cut into sentences, with its anchors checked."""

    def __init__(self, paper: Paper, evidence: Evidence) -> None:
        self.paper, self.evidence = paper, evidence
        numerals = {one: [] if one.kind == "reference" else list(numerals_in(one)) for one in paper.passages}
        self.anchoring = Anchoring(paper, (numeral for own in numerals.values() for numeral in own), evidence)
        self.sentences = list(sentences_of(numerals, self.anchoring))


@dataclass
class Audit:
    text: Text
    sources: Sources = field(default_factory=dict)
    readings: Readings = field(default_factory=Readings)
    file: str = ""
    source_lines: Sequence[int] = ()  # Where the LaTeX was made from Markdown: that file's line for each of its own.
    foreign: bool = False  # ARI did not write it, so it may cite what ARI never retrieved.

    @property
    def paper(self) -> Paper:
        return self.text.paper

    @property
    def evidence(self) -> Evidence:
        return self.text.evidence

    @cached_property
    def known(self) -> Knowledge:
        return Knowledge.of(self.evidence, self.sources)

    @cached_property
    def checked(self) -> list[Checked]:
        rendered, steps = self.readings.rendered_for(self.evidence), Steps(STEPS_OF_A_PAPER)
        return [self._check(sentence, rendered, steps) for sentence in self.text.sentences[:MAX_SENTENCES]]

    @property
    def unread(self) -> list[Checked]:
        return [one for one in self.checked if one.standing == "unread"]

    @cached_property
    def _code_lines(self) -> set[str]:
        code = without_boasts(self.sources.get(PRESENTED) or "")
        return {squeezed(normalized(line)) for line in code.split("\n")}

    def _check(self, sentence: Sentence, rendered: set[str], steps: Steps) -> Checked:
        anchoring, key, written = self.text.anchoring, sentence.key, one_line(sentence.text, QUOTED)

        def failed(kind: str, message: str, judgement: Judgement | None = None, measured: str = "") -> Checked:
            standing: Standing = "unread" if kind == "unread" else "refused"
            finding = Finding(
                kind, sentence.line, message, written, measured, "unread" if kind == "unread" else "error", key
            )
            return Checked(sentence, standing, finding, judgement)

        if wrong := next((anchoring.refused[one] for one in sentence.numerals if one in anchoring.refused), None):
            return Checked(sentence, "refused", replace(wrong, written=written))
        if key in rendered or (sentence.passage.kind == "code" and squeezed(sentence.text) in self._code_lines):
            return Checked(sentence, "rendered")
        if key in self.readings.vouched:
            return Checked(sentence, "vouched")
        if (reading := self.readings.read.get(key)) is None:
            return failed("unread", "This has not been read.")
        found = judge(reading.test, sentence, anchoring.facts, self.known, steps)
        match found.status:
            case "unusable":
                return failed(
                    "unread", f"Its reading, {one_line(reading.test, QUOTED)}, is of no use: {found.shown}.", found
                )
            case "false":
                return failed(
                    "contradicted", f"The evidence says otherwise. Taken to claim: {found.claim}.", found, found.shown
                )
            case "unsupported":
                claim = f" Taken to claim: {found.claim}." if found.claim else ""
                return failed(
                    "unsupported", f"Nothing in the evidence supports this: {found.shown.rstrip('.')}.{claim}", found
                )
            case status:
                return Checked(sentence, status, judgement=found)

    @cached_property
    def stated(self) -> dict[str, Fact]:
        """The facts that its anchors and its sound readings rest on."""
        rows = (row for one in self.checked if one.judgement for row in one.judgement.rows)
        facts = (*self.text.anchoring.facts.values(), *(row.fact for row in rows if row.fact))
        return {fact.id: fact for fact in facts}

    def findings(self, scope: ComparisonScope = "any") -> list[Finding]:
        found = [
            *self._unreadable(),
            *self.text.anchoring.findings,
            *(one.finding for one in self.checked if one.finding),
            *self._unknown_citations(),
            *self._unlike_machines(scope),
            *self._empty_sections(),
            *check_contract(self.evidence, self.stated.values()),
        ]
        if not self.evidence.configurations:
            found.append(
                Finding("missing_evidence", 0, "The run measured no valid result, so there is nothing to report.")
            )
        if not (self.unread or self.paper.unreadable):  # Else what seems to be missing may be there.
            found += [*self._missing_headline(), *self._undisclosed()]
        return [self.placed(finding) for finding in sorted(found, key=lambda finding: finding.line)]

    def placed(self, finding: Finding) -> Finding:
        """With its line in the file that the user edits."""
        if not finding.line:
            return finding
        file, line = self.paper.place_of(finding.line)
        line = self.source_lines[line - 1] if self.source_lines else line
        return replace(finding, file=file or self.file, line=line)

    @cached_property
    def _unfollowed(self) -> list[Finding]:
        """The TeX that the gate cannot follow, each piece with a key by which to vouch for it."""
        own = enumerate(self.paper.unreadable)
        return [
            one if one.severity == "error" else replace(one, sentence=key_of(one.written, str(n))) for n, one in own
        ]

    @property
    def vouched_commands(self) -> int:
        return sum(one.sentence in self.readings.vouched for one in self._unfollowed if one.sentence)

    def _unreadable(self) -> Iterator[Finding]:
        yield from (one for one in self._unfollowed if not (one.sentence and one.sentence in self.readings.vouched))
        if len(self.text.sentences) > MAX_SENTENCES:
            yield Finding(
                "unreadable", 0, f"The paper has more than {MAX_SENTENCES:,} sentences and cells. Shorten it."
            )

    def _unknown_citations(self) -> Iterator[Finding]:
        for key, line in self.paper.names("cite") + self.paper.names("bibitem"):
            if key in self.evidence.citations or key == "*":
                continue
            if self.foreign:
                message = "ARI never retrieved this work, so neither its entry nor what is said of it is checked."
                yield Finding("citation_unknown", line, message, key, severity="warning")
            else:
                yield Finding("citation_unknown", line, "No retrieved record has this key. Remove the citation.", key)

    def _unlike_machines(self, scope: ComparisonScope) -> Iterator[Finding]:
        anchored = self.text.anchoring.facts
        for one in self.checked:
            groups = [[anchored[numeral]] for numeral in one.sentence.numerals if numeral in anchored]
            groups += [[row.fact for row in one.judgement.rows if row.fact]] if one.judgement else []
            if machines := next(
                (found for facts in groups if len(found := machines_behind(facts, self.evidence)) > 1), None
            ):
                yield Finding(
                    "environment_mismatch",
                    one.sentence.line,
                    "This combines measurements from unlike machines.",
                    one_line(one.sentence.text, QUOTED),
                    " and ".join(sorted(machines)),
                    "error" if scope == "same_environment" else "warning",
                )

    def _missing_headline(self) -> Iterator[Finding]:
        """A contrast is stated by its difference, or by both its sides."""
        if any(one.standing == "refused" for one in self.checked):
            return
        stated = set(self.stated)
        for table in self.known.tables.values():
            for contrast in (row for row in table.contrasts if row.fact and row.fact.id in self.evidence.headline):
                sides = [table.at(table.rows_of(contrast.metric, arm), contrast.levels) for arm in contrast.arms]
                if contrast.fact and all(side and side[0].fact and side[0].fact.id in stated for side in sides):
                    stated.add(contrast.fact.id)
        stated |= {"confirmed_difference"} if stated & {"confirmed_percent", "confirmed_ratio"} else set()
        for fact in (self.evidence.facts[name] for name in self.evidence.headline if name not in stated):
            if fact.kind != "bound":
                message = f"The paper leaves out a headline result, {fact.id}. State it."
                yield Finding("headline_missing", 0, message, measured=fact.described)

    def _undisclosed(self) -> Iterator[Finding]:
        """A sentence that asserts such a claim is unsupported. So one that names it and stands must disclose it."""
        texts = [passage.text.casefold().replace("_", " ") for passage in self.paper.passages]
        for claim in untested_claims(self.evidence):
            if not any(all(str(plain(name)) in text for name in claim.required_evidence) for text in texts):
                lacking = ", ".join(claim.required_evidence)
                message = f'Say that the declared claim "{claim.claim}" is untested, and name what it needs: {lacking}.'
                yield Finding("claim_undisclosed", 0, message)

    def _empty_sections(self) -> Iterator[Finding]:
        for heading in self.paper.headings:
            if not heading.filled and heading.level <= 2:
                yield Finding(
                    "empty_section", heading.line, "The section has no text. Write or remove it.", heading.title
                )
