"""Access tokens. Only their hashes are stored, so the database is of no use to whoever reads it."""

import secrets
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ari.errors import BadInput
from ari.records import sha256

_SCHEMA = """CREATE TABLE IF NOT EXISTS tokens (
    id TEXT PRIMARY KEY, user TEXT NOT NULL, token_hash TEXT NOT NULL UNIQUE, created_at TEXT NOT NULL, revoked_at TEXT
)"""


class Tokens:
    def __init__(self, data: Path) -> None:
        self._file = data / "tokens.db"
        try:
            data.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._query(_SCHEMA)
        except (OSError, sqlite3.Error) as error:
            raise BadInput(f"Cannot keep a registry in {data} ({error}). Name another with --data-dir.") from error

    def issue(self, user: str) -> tuple[str, str]:
        """A new token's id, and the token, which cannot be shown again."""
        if not user.strip() or not user.isprintable():
            raise BadInput("Name the user whom the token is for.")
        token_id, token = secrets.token_hex(6), f"ari_{secrets.token_urlsafe(32)}"
        self._query("INSERT INTO tokens VALUES (?, ?, ?, ?, NULL)", token_id, user, sha256(token.encode()), _now())
        return token_id, token

    def revoke(self, token_id: str) -> None:
        if not self._query("SELECT 1 FROM tokens WHERE id = ?", token_id):
            raise BadInput("No token has that id. `ari registry token list` shows them.")
        self._query("UPDATE tokens SET revoked_at = ? WHERE id = ? AND revoked_at IS NULL", _now(), token_id)

    def listing(self) -> list[tuple[str, str, str, str | None]]:
        return self._query("SELECT id, user, created_at, revoked_at FROM tokens ORDER BY rowid")

    def user_of(self, token: str) -> str | None:
        rows = self._query(
            "SELECT user FROM tokens WHERE token_hash = ? AND revoked_at IS NULL", sha256(token.encode())
        )
        return rows[0][0] if rows else None

    def _query(self, statement: str, *values: str) -> list[Any]:
        with closing(sqlite3.connect(self._file)) as database, database:
            return database.execute(statement, values).fetchall()


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
