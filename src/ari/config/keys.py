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
# Keys that this process was never given, in shapes too particular to occur by chance.
_SHAPES = (
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?:\s|\\n)+[A-Za-z0-9+/][A-Za-z0-9+/=\s\\]*",
    r"sk-(?<![\w-]sk-)(?=[\w-]{0,200}\d)(?:(?:proj|ant|or)-[\w-]{20,}|[A-Za-z0-9]{32,})",
    r"gh[opsur]_[A-Za-z0-9]{36,}",
    r"github_pat_\w{40,}",
    r"AKIA(?<!\wAKIA)[A-Z0-9]{16}\b",
    r"AIza(?<![\w+/-]AIza)[\w-]{35}(?![\w-])",
    r"hf_(?<!\whf_)[A-Za-z]{34}\b",
    r"ari_(?<!\wari_)(?=[\w-]{0,42}[A-Z])[\w-]{43}(?![\w-])",
)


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

    def for_others(self, text: str) -> str:
        """As it may leave the run, in a prompt or a paper: also without whatever has the shape of a key."""
        for shape in _SHAPES:
            text = re.sub(shape, MASK, text, flags=re.ASCII)
        return self.mask(text)

    def would_leak(self, data: bytes) -> bool:
        return self.found_in(data) or any(re.search(shape.encode(), data) for shape in _SHAPES)
