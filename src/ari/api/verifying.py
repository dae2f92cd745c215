"""Checking a paper against its evidence. Only `read=True` needs a model."""

from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from ari.api.reading import Place, Run, open_run
from ari.bundle.manifest import MANIFEST
from ari.config.keys import env_folders
from ari.config.review import ComparisonScope
from ari.config.settings import Settings, environment_layers
from ari.errors import BadInput, PaperRefused, ToolError
from ari.paper.files import PDF
from ari.paper.gate.findings import Finding
from ari.paper.gate.papers import Papers, papers_of_run
from ari.paper.gate.readings import Readings, file_of
from ari.paper.gate.report import Report
from ari.paper.gate.verification import papers_of_bundle, verify_bundle, verify_run
from ari.paper.gate.vouching import vouched

if TYPE_CHECKING:
    from ari.context import RunContext


def verify(
    reference: Place | None = None,
    workspace: Place | None = None,
    paper: Place | None = None,
    *,
    read: bool = False,
    **settings: Any,
) -> Report:
    """Check a run's paper, or the `paper` given, against the run or cloned bundle that `reference` names.

    With `read`, the model in `settings` first reads what is unread. Against a bundle it reads all again.
    """
    if settings and not read:
        raise BadInput(f"{next(iter(settings))} is a setting of the model that reads the paper. Add --read.")
    file, failures = _file(paper), list[str]()
    if _is_bundle(reference, file):
        assert reference is not None and file is not None

        def reread(papers: Papers) -> Papers:
            return _read_again(papers, settings, failures) if read else papers

        report = verify_bundle(Path(reference), file, _scope({}), reread)
    else:
        run = open_run(reference, workspace)
        if read:
            failures.append(_read(run, file, settings))
            run.refresh()
        report = verify_open(run, file)
    told = tuple(Finding("reader_failed", 0, text, severity="warning") for text in failures if text)
    return report.model_copy(update={"warnings": report.warnings + told})


def verify_open(run: Run, paper: Path | None = None) -> Report:
    return verify_run(run, _scope(run.state.settings), paper)


def vouch(
    sentence: str,
    reference: Place | None = None,
    workspace: Place | None = None,
    paper: Place | None = None,
    *,
    reason: str = "",
    reading: str = "",
) -> Report:
    """Answer for the sentence with this key: give the `reading` that is to be tested, or a `reason` to test none."""
    file = _file(paper)
    if _is_bundle(reference, file):
        assert reference is not None and file is not None
        vouched(papers_of_bundle(Path(reference), file), sentence, reason, reading).store(file)
        return verify(reference, paper=file)
    from ari.api.launching import blocking, session

    stored = open_run(reference, workspace)

    async def work() -> None:
        async with session(stored.dir.path) as run:
            papers = papers_of_run(run.journal, file)
            vouched(papers, sentence, reason, reading).store(papers.file)
            deed = f"gave the reading {reading}" if reading else f"vouched for it: {reason}"
            run.journal.notice(f"Sentence {sentence} of {papers.file.name}: the author {deed}")
            await _mark_anew(run, file)

    blocking(work())
    return verify(stored.dir.path, paper=file)


def _file(paper: Place | None) -> Path | None:
    return Path(paper).expanduser().absolute() if paper else None


def _is_bundle(reference: Place | None, file: Path | None) -> bool:
    found = reference is not None and (Path(reference) / MANIFEST).exists()
    if found and file is None:
        raise BadInput(f"{reference} is a bundle, and holds no paper. Name the paper's .tex with --paper FILE.")
    return found


def _read(stored: Run, file: Path | None, settings: dict[str, Any]) -> str:
    # These are slow to load, and a plain check needs none.
    from ari.api.launching import blocking, session
    from ari.paper.gate.asking import read_papers
    from ari.paper.writing.proofs import read_own_paper

    async def work() -> str:
        async with session(stored.dir.path, **settings) as run:
            if file is None:
                _, failure = await read_own_paper(run)
            else:
                papers, failure = await read_papers(run.models, papers_of_run(run.journal, file))
                papers.readings.store(file)
            await _mark_anew(run, file)
            return failure

    return blocking(work())


async def _mark_anew(run: RunContext, file: Path | None) -> None:
    """The PDF says what is unread and what the author answers for. If the paper is now refused, the PDF goes."""
    from ari.paper.outputs import compile_paper

    if file is None and (run.dir / PDF).exists():
        with suppress(PaperRefused, ToolError):  # The PDF is then set aside, and the report or `ari paper` says why.
            await compile_paper(run)


def _read_again(papers: Papers, settings: dict[str, Any], failures: list[str]) -> Papers:
    """A stranger trusts no stored reading, and changes none. What the author vouched for is counted, as always."""
    from ari.api.launching import blocking, create, session
    from ari.paper.gate.asking import read_papers

    async def work(folder: Path) -> tuple[Papers, str]:
        async with session(folder) as run:
            return await read_papers(run.models, papers.with_readings(Readings(vouched=papers.readings.vouched)))

    with TemporaryDirectory(prefix="ari-read-") as scratch:  # A model is called through a run, which is thrown away.
        goal = Path(scratch, "goal.md")
        goal.write_text("Read a paper.\n")
        read, failure = blocking(work(create(goal, **settings | {"workspace": Path(scratch, "runs")}).dir.path))
    failures.append(failure)
    if not file_of(papers.file).exists():
        read.readings.store(papers.file)
    return read


def _scope(stored: dict[str, object]) -> ComparisonScope:
    layers = [*environment_layers(env_folders()), stored]
    return Settings.of(*({"comparison_scope": layer.get("comparison_scope")} for layer in layers)).comparison_scope
