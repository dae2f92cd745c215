"""What the gate reports."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    type: str
    line: int  # In the .tex; 0 where it concerns the whole paper or another file.
    message: str
    written: str = ""
    measured: str = ""
    severity: Literal["error", "warning"] = "error"

    def __str__(self) -> str:
        place = f"line {self.line}: " if self.line else ""
        written = f' Written: "{self.written}".' if self.written else ""
        measured = f" Measured: {self.measured}." if self.measured else ""
        return f"{place}{self.message}{written}{measured} [{self.type}]"
