"""Keys come from the environment or a `.env` file, stay in memory, and are masked in all that ARI stores."""

import io
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from dotenv.parser import parse_stream

from ari.errors import BadInput

_SECRET_NAME = re.compile(r"(?:^|_)(?:API_?KEY|KEY|TOKEN|SECRET|PASSWORD)$", re.IGNORECASE)
# Placeholders ("none", "password", "00000000") and the paths of key files are ordinary text elsewhere.
_NO_SECRET = re.compile(r".{0,7}|[A-Za-z]{0,15}|\d{0,19}|[/~][\w./-]*\.\w+|[/~]\S*/\.\S+")
MASK = "[key]"


def env_folders(*nearest: Path) -> list[Path]:
    """Where `.env` files are looked for, the strongest first."""
    return [*nearest, Path.cwd(), Path.home()]


def read_env_files(folders: Sequence[Path]) -> dict[str, str]:
    values: dict[str, str] = {}
    for file in (folder / ".env" for folder in reversed(folders)):
        if not file.is_file():
            continue
        try:
            text = file.read_text(encoding="utf-8-sig")
        except (OSError, UnicodeDecodeError) as error:
            raise BadInput(f"Cannot read {file} ({type(error).__name__}). Save it as UTF-8 text.") from error
        for binding in parse_stream(io.StringIO(text)):
            if binding.error or (binding.key and binding.value is None):
                # The line may hold a key, so it is not quoted.
                raise BadInput(f"{file}, line {binding.original.line}: write it as NAME=value, or start it with #.")
            if binding.key and binding.value:
                values[binding.key.upper()] = binding.value
    return values


class Keys:
    def __init__(self, variables: Mapping[str, str]) -> None:
        self._variables = dict(variables)
        secrets = {value.strip() for name, value in variables.items() if _SECRET_NAME.search(name)}
        self._secrets = sorted(
            (secret for secret in secrets if not _NO_SECRET.fullmatch(secret)), key=len, reverse=True
        )

    @classmethod
    def load(cls, folders: Sequence[Path]) -> Keys:
        return cls(read_env_files(folders) | {name: value for name, value in os.environ.items() if value})

    def get(self, name: str) -> str | None:
        return self._variables.get(name, "").strip() or None

    def mask(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, MASK)
        return text

    def found_in(self, data: bytes) -> bool:
        return any(secret.encode() in data for secret in self._secrets)
