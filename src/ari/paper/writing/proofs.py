"""Takes ARI's own paper through the gate: marks what templates rendered, has the rest read, and strikes what fails."""

import asyncio
from contextlib import suppress
from dataclasses import replace

from ari.context import RunContext
from ari.paper.availability import read_availability
from ari.paper.files import MARKDOWN, TEX
from ari.paper.gate.asking import read_papers, read_unread
from ari.paper.gate.check import Audit, Text
from ari.paper.gate.papers import Papers, papers_of_run
from ari.paper.gate.reader import read_paper
from ari.paper.gate.readings import Readings
from ari.paper.gate.sources import sources_of_run
from ari.paper.render.document import Unrenderable
from ari.paper.render.latex import Latex
from ari.paper.writing.account import Account
from ari.paper.writing.draft import Assembly
from ari.paper.writing.striking import line_by_line, struck
from ari.protocol.draft import Draft

READINGS_OF_A_REVISION = 2


class Proofs:
    def __init__(self, run: RunContext, account: Account) -> None:
        self._run, self.account = run, account
        self._manuscript = replace(account.manuscript, availability=read_availability(run.dir))
        self._sources = sources_of_run(run.journal, account.evidence)
        self.readings = Readings.beside(run.dir / TEX)

    def assembled(self, draft: Draft) -> Assembly:
        return Assembly(self.account, draft, brief=self._run.settings.writing == "brief")

    def audit(self, paper: Assembly) -> Audit:
        """A sentence is rendered if no model wrote its line, and the templates give it without a model's words too."""
        text, lines = self._set(markdown := paper.markdown())
        plain = {(one.passage.kind, one.form) for one in self._set(paper.without_model())[0].sentences}
        own = {line.strip() for part in paper.texts.values() for line in part.split("\n")} - {""}
        written = {number for number, line in enumerate(markdown.split("\n"), 1) if line.strip() in own}
        keys = {
            one.key
            for one in text.sentences
            if one.passage.kind == "reference"
            or ((one.passage.kind, one.form) in plain and written.isdisjoint(lines[n - 1] for n in one.lines))
        }
        readings = self.readings.with_rendered(keys, self.account.evidence)
        return Audit(text, self._sources, readings, MARKDOWN, lines)

    def store(self, paper: Assembly) -> None:
        self.audit(paper).readings.store(self._run.dir / TEX)

    async def verified(self, draft: Draft) -> Draft:
        """Without the model's sentences that are false, unsupported or unread.

        A sentence is read after those before it. So once no reading is left, it goes when one of those has gone.
        """
        whole, draft, readings_left = draft, line_by_line(draft), READINGS_OF_A_REVISION
        while True:
            paper = self.assembled(draft)
            audit = self.audit(paper)
            if audit.unread and readings_left:
                outcome = await read_unread(self._run.models, audit, rounds=1)
                audit, readings_left = outcome.audit, 0 if outcome.failure else readings_left - 1
                self.readings = self.readings.model_copy(update={"read": audit.readings.read})
                if outcome.failure:
                    self._run.journal.notice(
                        f"{outcome.failure} What it had to read is left out of the paper.", "warning"
                    )
            faults = _faulty_lines(audit, paper.markdown(), unread=not readings_left)
            if not faults and not audit.unread:
                return whole if draft == line_by_line(whole) else draft
            if (rest := struck(draft, faults)) == draft and faults:
                return Draft(texts=struck(draft, faults, everything=True).texts, worded=False)
            draft = rest

    def _set(self, markdown: str) -> tuple[Text, list[int]]:
        renderer = Latex(self._manuscript.of(markdown))
        return Text(read_paper(renderer.document("")), self.account.evidence), renderer.source_lines


def _faulty_lines(audit: Audit, markdown: str, *, unread: bool) -> dict[str, str]:
    """Each line of the Markdown that holds such a sentence, with what is wrong."""
    lines = ["", *markdown.split("\n")]
    failed = [one for one in audit.checked if one.finding and (unread or one.standing == "refused")]
    faults = {
        lines[audit.source_lines[line - 1]]: str(replace(one.finding, line=0, sentence=""))
        for one in failed
        for line in one.sentence.lines
        if one.finding
    }
    empty = (lines[audit.source_lines[one.line - 1]] for one in audit.paper.headings if not one.filled)
    return faults | dict.fromkeys((line for line in empty if line.startswith("###")), "Nothing is left under it.")


async def read_own_paper(run: RunContext, *, rounds: int = 2) -> tuple[Papers, str]:
    """Have what is unread in the paper on disk read, and store the readings. Also gives why that failed, if it did.

    With no `rounds`, only what templates rendered is marked, and no model is asked.
    """
    papers = await asyncio.to_thread(papers_of_run, run.journal)
    if any(audit.unread for audit in papers.audits) and run.state.drafts:
        proofs = Proofs(run, Account(run))  # The authors' line and the bundle's digest are newer than the draft.
        with suppress(Unrenderable):  # The draft is of earlier evidence.
            proofs.store(proofs.assembled(next(reversed(run.state.drafts.values()))))
        papers = papers.with_readings(Readings.beside(papers.file))
    papers, failure = await read_papers(run.models, papers, rounds=rounds)
    papers.readings.store(papers.file)
    if failure and rounds > 1:
        run.journal.notice(failure, "warning")
    return papers, failure
