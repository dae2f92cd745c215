"""Small text helpers that prompts, logs and terminals share."""

import re
from collections.abc import Sequence

_DURATION_PART = re.compile(r"(\d+(?:\.\d+)?)\s*(d(?:ays?)?|h(?:(?:ou)?rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)")
_SECONDS_IN = {"d": 86400, "h": 3600, "m": 60, "s": 1}


def cut_middle(text: str, limit: int) -> str:
    """Shorten to about `limit` characters, keeping the start and the end, where logs say most."""
    if len(text) <= limit:
        return text
    half = max(limit // 2, 1)
    return f"{text[:half]}\n[... {len(text) - 2 * half} characters cut ...]\n{text[-half:]}"


def one_line(text: str, limit: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def first_of(items: Sequence[str], limit: int) -> str:
    """The items with commas between, up to `limit`, and how many more there are."""
    return ", ".join(items[:limit]) + (f" and {len(items) - limit} more" if len(items) > limit else "")


def parse_duration(text: str) -> float:
    """Seconds in `90`, `90s`, `2 hours`, `1h30m` or `01:30:00`."""
    spelled = text.strip().lower()
    if re.fullmatch(r"\d+(\.\d+)?", spelled):
        return float(spelled)
    if clock := re.fullmatch(r"(\d+):(\d\d):(\d\d)", spelled):
        return float(int(clock[1]) * 3600 + int(clock[2]) * 60 + int(clock[3]))
    parts = _DURATION_PART.findall(spelled)
    if not parts or _DURATION_PART.sub("", spelled).strip():
        raise ValueError(f"{text!r} is not a duration; write it like 90s, 15m or 2h")
    return sum(float(amount) * _SECONDS_IN[unit[0]] for amount, unit in parts)


def format_duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.1f}s" if seconds < 10 else f"{seconds:.0f}s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}m{rest:02d}s" if minutes < 60 else f"{minutes // 60}h{minutes % 60:02d}m"
