"""Large bodies (files, prompts, logs), stored once under their SHA-256."""

import secrets
import shutil
from pathlib import Path

from ari.config.keys import Keys
from ari.records import hash_file, sha256
from ari.rundir.paths import RunDir, write_atomically


class Blobs:
    def __init__(self, run: RunDir, keys: Keys | None = None) -> None:
        self._folder = run / "blobs"
        self._keys = keys or Keys({})

    def path(self, digest: str) -> Path:
        return self._folder / digest

    def put(self, data: bytes) -> str:
        digest = sha256(data)
        if not (path := self.path(digest)).exists():
            write_atomically(path, data)
        return digest

    def put_text(self, text: str) -> str:
        return self.put(self._keys.mask(text).encode(errors="replace"))

    def put_file(self, file: Path) -> str:
        """Store a file of any size without holding it in memory."""
        digest = hash_file(file)
        if not self.path(digest).exists():
            self._folder.mkdir(exist_ok=True)
            shutil.copyfile(file, partial := self._folder / f".{secrets.token_hex(6)}.partial")
            partial.replace(self.path(digest))
        return digest

    def get(self, digest: str) -> bytes:
        return self.path(digest).read_bytes()

    def text(self, digest: str) -> str:
        return self.get(digest).decode(errors="replace")
