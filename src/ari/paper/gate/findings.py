"""What the gate reports."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    type: str
    line: int  # In `file`; 0 where it concerns the whole paper or the evidence.
    message: str
    written: str = ""
    measured: str = ""
    severity: Literal["error", "unread", "warning"] = "error"
    sentence: str = ""  # Its key, where the author can correct its reading or vouch for it.
    file: str = ""

    def __str__(self) -> str:
        place = f"{self.file}{', ' if self.file else ''}line {self.line}: " if self.line else ""
        written = f' Written: "{self.written}".' if self.written else ""
        measured = f" Measured: {self.measured}." if self.measured else ""
        return f"{place}{self.message}{written}{measured} [{f'{self.type} {self.sentence}'.strip()}]"
