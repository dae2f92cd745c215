"""Immutable records, and the two ways they are turned into bytes."""

import hashlib
import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict
from pydantic_core import to_json, to_jsonable_python


class Record(BaseModel):
    # Validators are built on first use, so that a command pays only for the records it touches.
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def hash_file(file: Path, algorithm: str = "sha256") -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, algorithm).hexdigest()


def fingerprint(value: Any) -> str:
    """SHA-256 of the canonical JSON of `value`: sorted keys, no spaces, UTF-8."""
    plain = to_jsonable_python(value)
    return sha256(json.dumps(plain, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode())


def pretty_json(value: Any) -> bytes:
    """Strict JSON for people to read: a non-finite number becomes null."""
    return to_json(value, indent=2, inf_nan_mode="null") + b"\n"
