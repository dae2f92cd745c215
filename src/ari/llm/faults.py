"""What a server's refusal means."""

import json
import re
from collections.abc import Mapping
from typing import Any, Literal

from ari.http import retry_after
from ari.text import one_line

Kind = Literal[
    "unreachable",
    "busy",  # A rate limit.
    "down",
    "garbled",  # The server answered, but not with a reply.
    "quota",
    "key",
    "model",
    "overflow",
    "refused",  # This request, as it is.
]

_NO_QUOTA = re.compile(
    r"insufficient_quota|credit balance is too low|billing_hard_limit|PerDay|limit: 0\b"
    r"|enforced_spend_limit_reached|reached your specified [\w ]*usage limits"
)
_BAD_KEY = re.compile(r"API_KEY_INVALID|invalid_api_key|API key not valid")
_NO_MODEL = re.compile(r"model_not_found|invalid.model|not a valid model|model not exist", re.IGNORECASE)
_OVERFLOW = re.compile(
    r"context.(length|window|limit|size)|prompt is too long|maximum number of tokens allowed|too many tokens"
    r"|maximum (model|sequence) length|sequence length is greater|request too large",
    re.IGNORECASE,
)
_STATED_WINDOW = re.compile(
    r"(?:context (?:length|window|size)(?: is| of)?|tokens allowed|tokens >|\d >|greater than) \(?(\d{4,8})\b",
    re.IGNORECASE,
)
_LACKS = re.compile(r"not (support|implement)|unsupported|no endpoints found|requires --jinja", re.IGNORECASE)
_FEATURE = re.compile(r"tool|image|response.?format|schema", re.IGNORECASE)
_RETRY_DELAY = re.compile(r"retryDelay\W+(\d+(?:\.\d+)?)s")


class Fault(Exception):
    """One request failed."""

    def __init__(self, kind: Kind, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.kind, self.wait = kind, wait

    @property
    def stated_window(self) -> int | None:
        stated = _STATED_WINDOW.search(str(self))
        return int(stated[1]) if stated else None


def http_fault(status: int, body: str, headers: Mapping[str, str]) -> Fault:
    delay = _RETRY_DELAY.search(body)
    wait = float(delay[1]) if delay else retry_after(headers)
    return Fault(_kind(status, body), f"HTTP {status}: {one_line(_explanation(body), 600)}", wait)


def _kind(status: int, body: str) -> Kind:
    if status == 402 or (status in (400, 403, 429) and _NO_QUOTA.search(body)):
        return "quota"
    if status == 429:
        # A request larger than a whole minute's allowance never passes, however long it waits.
        return "overflow" if "Request too large" in body else "busy"
    if status in (401, 403) or _BAD_KEY.search(body):
        return "key"
    if status == 413 or _OVERFLOW.search(body):
        return "overflow"
    if _LACKS.search(body) and _FEATURE.search(body):  # Said with a 404 or a 500 too.
        return "refused"
    if status in (404, 405) or status < 400 or _NO_MODEL.search(body):
        return "model"
    if "error parsing tool call" in body or "tool_use_failed" in body:
        return "garbled"
    return "down" if status in (408, 409) or status >= 500 else "refused"


def _explanation(body: str) -> str:
    try:
        inner: Any = json.loads(body)
    except ValueError, RecursionError:
        return body
    if isinstance(inner, list) and inner:
        inner = inner[0]
    for name in ("error", "message"):
        if isinstance(inner, dict):
            inner = inner.get(name, inner)
    return inner if isinstance(inner, str) else body
