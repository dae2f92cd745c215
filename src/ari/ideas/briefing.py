"""What every participant in the debate reads first. It is the same for all, so that a provider's cache can hit."""

from ari.agent.briefing import LISTED_FILES, ShownFiles
from ari.context import RunContext
from ari.ideas.survey import Survey
from ari.measure.held_back import shown_text
from ari.prompts import prompt
from ari.protocol.code_files import is_code
from ari.rundir.paths import JOURNAL, RunDir
from ari.rundir.reader import JournalReader
from ari.text import cut_middle, first_of

_MOST_FILES = 12
_LARGEST_FILE = 200_000
_MOST_PAPERS = 30
_FILE_CHARACTERS, _LIGHT_FILE_CHARACTERS = 40_000, 2400  # Of all the files together.


def briefing(run: RunContext, survey: Survey, topic: str) -> str:
    light = run.settings.is_light
    return prompt(
        "ideas/briefing",
        goal=run.state.goal.text.strip(),
        topic=topic,
        plan=run.plan,
        host=run.state.environment.host if run.state.environment and not light else None,
        files=_shown_files(run, _LIGHT_FILE_CHARACTERS if light else _FILE_CHARACTERS),
        papers=survey.papers[: run.settings.survey_papers if light else _MOST_PAPERS],
        earlier_ideas=_ancestors_titles(run),
        guidance=run.state.guidance,
        light=light,
    )


def _shown_files(run: RunContext, characters: int) -> ShownFiles:
    wanted = {
        file.path + " (read-only)" * (file.access == "protected"): file
        for file in run.state.inputs.values()
        if file.access == "editable"
        or (file.access == "protected" and is_code(file.path) and not run.settings.is_light)
    }
    texts = {
        name: shown_text(run, file.path, text)
        for name, file in wanted.items()
        if not file.shared and file.size <= _LARGEST_FILE and "\0" not in (text := run.blobs.text(file.sha256))
    }
    names = list(texts)[:_MOST_FILES]
    shown = ShownFiles({name: cut_middle(texts[name], characters // len(names)) for name in names})
    shown.left_out = first_of([name for name in wanted if name not in shown], LISTED_FILES)
    return shown


def _ancestors_titles(run: RunContext) -> list[str]:
    titles: list[str] = []
    parent = run.state.started.parent_run
    for _ in range(run.state.started.recursion_depth):
        if not parent or not ((folder := RunDir(run.dir.path.parent / parent)) / JOURNAL).exists():
            break
        state = JournalReader(folder).state
        titles += [idea.title for idea in state.ideas.ideas] if state.ideas else []
        parent = state.started.parent_run
    return titles
