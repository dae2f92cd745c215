"""Tells the paper as ARI wrote it from the paper as its user changed it. An edit is never written over."""

from collections.abc import Iterable
from pathlib import Path

from ari.records import hash_file, sha256
from ari.rundir.events import FileWritten, PaperEdited
from ari.rundir.journal import Journal
from ari.rundir.reader import JournalReader


def is_edited(run: JournalReader, name: str) -> bool:
    """Whether the file was changed, by the user or by a stage of theirs."""
    return (run.dir / name).is_file() and hash_file(run.dir / name) not in run.state.written


def announce(journal: Journal, name: str, data: bytes) -> None:
    """Called before the file is written: after a kill, it must not look like an edit."""
    if (digest := sha256(data)) not in journal.state.written:
        journal.record(FileWritten(name=name, sha256=digest))


def notice_edits(journal: Journal, names: Iterable[str]) -> None:
    """Copy aside each of these files that neither ARI nor a stage left as it is now."""
    for name in names:
        if is_edited(journal, name) and not _left_by_a_stage(journal, name):
            _copy_aside(journal, name)
            if not journal.state.paper_edited:
                journal.record(PaperEdited(edited=True))


def set_edits_aside(journal: Journal, names: Iterable[str]) -> None:
    """Make way for a new draft."""
    if journal.state.paper_edited:
        for name in (name for name in names if is_edited(journal, name)):
            _copy_aside(journal, name)  # Later stages may have added to the version that was noticed.
            (journal.dir / name).unlink()
        journal.notice("The paper is written anew. Your edited versions are kept in edits/.", "warning")
        journal.record(PaperEdited(edited=False))


def clear_stage_versions(journal: Journal, names: Iterable[str]) -> None:
    """What the user's own stages made of an earlier draft, they make again of the new one."""
    for name in names:
        if is_edited(journal, name) and _left_by_a_stage(journal, name):
            _copy_aside(journal, name)
            (journal.dir / name).unlink()


def _left_by_a_stage(run: JournalReader, name: str) -> bool:
    return (name, hash_file(run.dir / name)) in run.state.left_by_stages


def _copy_aside(journal: Journal, name: str) -> None:
    data = (journal.dir / name).read_bytes()
    journal.dir.write(f"edits/{Path(name).with_stem(f'{Path(name).stem}.{sha256(data)[:8]}')}", data)
