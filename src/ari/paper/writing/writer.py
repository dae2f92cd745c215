"""Asks the model for text, and lets through only what passes the checks."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from pydantic import BaseModel, Field

from ari.context import RunContext
from ari.errors import ModelFailed
from ari.llm.messages import Message, assistant, system, user
from ari.paper.briefing import listing, looked_up
from ari.paper.render.latex import Latex
from ari.paper.writing.account import Account
from ari.paper.writing.checks import sentences
from ari.paper.writing.dossier import dossier
from ari.paper.writing.draft import Assembly, section_kinds, word_count
from ari.paper.writing.replies import by_heading, tidied
from ari.prompts import prompt
from ari.protocol.draft import Draft, Text
from ari.tasks import all_finished
from ari.text import cut_middle, one_line
from ari.venues.rubric import load_rubric

ROLE = "write"
MIN_WORDS = 5
BRIEF_CHARACTERS, BRIEF_TOKENS = 480, 200


class Change(BaseModel):
    name: str
    description: str


class Outline(BaseModel):
    title: str
    outline: str
    changes: list[Change]


class Query(BaseModel):
    metric: str
    levels: list[str]


class OutlineWithQueries(Outline):
    look_up: list[Query]


class Revision(BaseModel):
    section: str
    feedback: str


class Review(BaseModel):
    revisions: list[Revision]


class Sentences(BaseModel):
    # Only the schema has the limit: it stops a small model in time, and a longer reply is no fault.
    text: str = Field(json_schema_extra={"maxLength": BRIEF_CHARACTERS})


class Writer:
    def __init__(self, run: RunContext) -> None:
        self._run, self.account, self.kinds = run, Account(run), section_kinds()
        self._checker = self.account.checker
        self._plain = Assembly(self.account, Draft()).sections
        self._checker.labels = Latex(self.account.manuscript.of("\n\n".join(self._plain.values()))).labels

    @property
    def _asked(self) -> list[str]:
        """With no record to cite, there is no related work to write about."""
        return [
            name for name, kind in self.kinds.items() if kind.task and (name != "related_work" or self.account.sources)
        ]

    @cached_property
    def _dossier(self) -> Message:
        hint = load_rubric(self._run.settings.venue).prompt_overrides.author_hint
        return system(dossier(self.account, self._plain, hint))

    async def draft(self) -> Draft:
        if self._run.settings.writing == "plain":
            return Draft(worded=False)
        if self._run.settings.writing == "brief":
            return _without_repeats(Draft(texts={n: await self._brief(n) for n, k in self.kinds.items() if k.brief}))
        draft = await self._outline()
        names = self._asked
        replies = await self._together(names, self._request(names, draft))
        texts = await all_finished(
            self._checked(name, self._request([name], draft), replies.get(name)) for name in names
        )
        draft = _without_repeats(draft.with_texts(dict(zip(names, texts, strict=True))))
        for _ in range(self._run.settings.max_revision_rounds):
            feedback = await self.review({name: text.markdown for name, text in draft.texts.items() if text.markdown})
            draft, earlier = await self.revised(draft, feedback), draft
            if draft == earlier:
                break
        return draft

    async def section(self, name: str, draft: Draft, context: str = "") -> Text:
        return await self._checked(name, self._request([name], draft, context))

    async def review(self, texts: Mapping[str, str]) -> dict[str, str]:
        """Feedback by section."""
        if not texts:
            return {}
        try:
            request = user(prompt("paper/review_draft", texts=texts))
            review = await self._run.models.structured(ROLE, [self._dossier, request], Review)
        except ModelFailed:
            return {}
        return self.by_section([(revision.section, revision.feedback) for revision in review.revisions])

    def by_section(self, remarks: list[tuple[str, str]]) -> dict[str, str]:
        """Remarks gathered under the sections that they name, however those are spelt."""
        gathered = {}
        for name in self.kinds:
            stem = name.partition("_")[0].removesuffix("s")
            if lines := [f"- {remark}" for place, remark in remarks if stem in place.lower() and remark.strip()]:
                gathered[name] = "\n".join(lines)
        return gathered

    async def revised(self, draft: Draft, feedback: Mapping[str, str]) -> Draft:
        names = [name for name in feedback if draft.texts.get(name, Text()).markdown]
        replies = await self._together(names, self._revision_request({n: feedback[n] for n in names}, draft))
        texts = await all_finished(self.revision(n, draft, feedback[n], replies.get(n)) for n in names)
        return _without_repeats(draft.with_texts(dict(zip(names, texts, strict=True))))

    async def revision(self, name: str, draft: Draft, feedback: str, reply: str | None = None) -> Text:
        """The revised text, or the earlier one if the revision is faulty or guts it."""
        earlier = draft.texts[name]
        text = await self._checked(name, self._revision_request({name: feedback}, draft), reply)
        gutted = 4 * word_count(text.markdown) <= word_count(earlier.markdown)
        sound = text.outcome in ("accepted", "repaired") and not gutted
        return text if sound else earlier

    def _request(self, names: Sequence[str], draft: Draft, context: str = "") -> list[Message]:
        request = prompt(
            "paper/sections",
            kinds={name: self.kinds[name] for name in names},
            study=self.account.has_cells and "confirmed_candidate" not in self.account.evidence.facts,
            limitations=self._plain["limitations"],
            draft=draft,
            context=context,
        )
        return [self._dossier, user(request)]

    def _revision_request(self, feedback: Mapping[str, str], draft: Draft) -> list[Message]:
        remarks = {self.kinds[name].heading: text for name, text in feedback.items()}
        texts = {self.kinds[name].heading: draft.texts[name].markdown for name in feedback}
        written = [f"## {heading}\n\n{text}" if len(texts) > 1 else text for heading, text in texts.items()]
        asked = user(prompt("paper/revise", remarks=remarks))
        return [*self._request(list(feedback), draft), assistant("\n\n".join(written)), asked]

    async def _together(self, names: Sequence[str], messages: list[Message]) -> dict[str, str]:
        """Several sections from one reply, so that the dossier is sent once. It may lack any of them."""
        if len(names) < 2:
            return {}
        try:
            reply = (await self._run.models.chat(ROLE, messages)).content
        except ModelFailed:
            return {}
        texts = by_heading(reply, [kind.heading for kind in self.kinds.values()])
        return {name: texts[heading] for name in names if (heading := self.kinds[name].heading) in texts}

    async def _checked(self, name: str, messages: list[Message], reply: str | None = None) -> Text:
        """`reply` stands in for the first answer to `messages`."""
        heading, text, problems = self.kinds[name].heading, "", ["The model gave no reply."]
        for attempt in range(self._run.settings.paper_repairs + 1):
            try:
                if attempt or not reply:
                    reply = (await self._run.models.chat(ROLE, messages)).content
            except ModelFailed as error:
                problems = problems if text else [str(error)]
                break
            text, earlier = self._checker.with_quotations(tidied(reply, heading)), text
            if text == earlier:
                break
            problems = self._checker.problems(text)
            if word_count(text) < MIN_WORDS:
                problems = ["The reply is no section of a paper."]
            if not problems:
                return Text(markdown=text, outcome="repaired" if attempt else "accepted")
            messages = [*messages, assistant(reply), user(prompt("paper/repair", problems=problems))]
        return self._salvaged(text, problems)

    def _salvaged(self, text: str, problems: list[str]) -> Text:
        rest = self._checker.trimmed(text)
        if word_count(rest) < MIN_WORDS:
            return Text(outcome="unusable", problems=tuple(problems[:10]))
        return Text(markdown=rest, outcome="trimmed" if problems else "accepted", problems=tuple(problems[:10]))

    async def _outline(self) -> Draft:
        names = [config.name for config in self.account.shown] if self.account.search_metrics else []
        headings = [self.kinds[name].heading for name in self._asked]
        can_look_up = listing(self.account.evidence).left_out > 0
        try:
            request = user(prompt("paper/outline", names=names, headings=headings, can_look_up=can_look_up))
            shape = OutlineWithQueries if can_look_up else Outline
            plan = await self._run.models.structured(ROLE, [self._dossier, request], shape)
        except ModelFailed:
            return Draft()
        described = {c.name: self._phrase(c.description, 2, 16) for c in plan.changes if c.name in names}
        queries = (
            [(query.metric, query.levels) for query in plan.look_up] if isinstance(plan, OutlineWithQueries) else []
        )
        found = looked_up(self.account.evidence, queries) or ["There are no such estimates."]
        return Draft(
            title=self._phrase(plan.title, 3, 24),
            outline=cut_middle(plan.outline, 4000)
            + ("\n- ".join(["\n\nThe facts that you asked for:", *found]) if queries else ""),
            descriptions={name: text for name, text in described.items() if text},
        )

    def _phrase(self, text: str, fewest: int, most: int) -> str:
        phrase = self.account.plain(text).rstrip(". ")
        fits = fewest <= word_count(phrase) <= most and len(phrase) <= 12 * most and "{{" not in text
        return phrase if fits and not self._checker.problems(phrase) else ""

    async def _brief(self, name: str) -> Text:
        account, kind = self.account, self.kinds[name]
        code = "\n".join(account.code[path] for path, _, _ in account.listings) if name == "method" else ""
        if name == "method" and not code:
            return Text()
        goal = account.goal or account.state.goal.title
        request = user(prompt("paper/brief", kind=kind, goal=one_line(goal, 1000), code=code))
        try:
            reply = await self._run.models.structured(ROLE, [request], Sentences, max_tokens=BRIEF_TOKENS)
        except ModelFailed as error:
            return Text(outcome="unusable", problems=(str(error),))
        # The limit may have cut the last sentence short, and a small model likes to repeat the question.
        whole = [s for s in dict.fromkeys(sentences(reply.text)) if s[-1] in ".。" and s not in request.content]
        text = account.plain(" ".join(whole[:4]))
        return self._salvaged(text, self._checker.problems(text))


def _without_repeats(draft: Draft) -> Draft:
    """A model that gives every section the same text has written one section at most."""
    seen, repeated = set(), {}
    for name in sorted(draft.texts, key=lambda name: name != "introduction"):
        markdown = draft.texts[name].markdown
        if markdown and markdown in seen:
            repeated[name] = Text(outcome="unusable", problems=("It repeats another section.",))
        seen.add(markdown)
    return draft.with_texts(repeated)
