"""The workspace as the dashboard sees it: runs kept open between requests, and no way out by a link."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ari.api import Run
from ari.api.shelf import Shelf
from ari.config.keys import Keys, env_folders
from ari.errors import BadInput
from ari.rundir.blobs import Blobs
from ari.rundir.paths import JOURNAL, RunDir, list_runs
from ari.web.access import is_direct


class Missing(BadInput):
    """There is no such thing, or it is not to be shown; the answer does not say which."""


class _OwnBlobs(Blobs):
    """A run may have come from anyone, so its journal is not trusted to name only blobs."""

    def path(self, digest: str) -> Path:
        path = super().path(digest)
        if not (digest.isalnum() and is_direct(path, path.parent) and path.is_file()):
            raise Missing("A stored file of this run is missing. Restore its blobs/ folder from a backup.")
        return path


class Library:
    def __init__(self, workspace: Path) -> None:
        self.workspace = workspace
        self._shelf = Shelf()
        self.reload_keys()

    def reload_keys(self) -> Keys:
        """A run reads the `.env` files when it starts, so whoever checks its settings must see them as they are."""
        self.keys = Keys.load(env_folders())
        return self.keys

    def folders(self) -> list[RunDir]:
        """Oldest first."""
        return [folder for folder in list_runs(self.workspace) if self._holds(folder)]

    def read_ahead(self) -> None:
        """The newest run is the likeliest to be opened, and can be read while the browser starts."""
        for folder in self.folders()[-1:]:
            with suppress(BadInput, OSError), self.open(folder.id):  # A request will say what is wrong.
                pass

    def folder(self, run_id: str) -> RunDir:
        folder = RunDir(self.workspace / "checkpoints" / run_id)
        if not self._holds(folder):
            raise Missing(f"There is no run {run_id} in {self.workspace}.")
        return folder

    def _holds(self, folder: RunDir) -> bool:
        return is_direct(folder / JOURNAL, self.workspace) and (folder / JOURNAL).is_file()

    @contextmanager
    def open(self, run_id: str) -> Iterator[Run]:
        with self._shelf.open(self.folder(run_id)) as run:
            run.blobs = _OwnBlobs(run.dir)
            yield run
