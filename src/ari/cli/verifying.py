"""`ari verify` and `ari vouch`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ari.cli.options import Json, RunArgument, Workspace, setting_flags
from ari.cli.output import print_json, say

if TYPE_CHECKING:
    from ari.paper.gate.report import Report

MOST_UNREAD = 40  # That are listed.
_Paper = Annotated[
    Path | None,
    typer.Option("--paper", metavar="FILE", help="Another .tex or .md; needed if RUN is a cloned bundle."),
]
_Read = Annotated[bool, typer.Option("--read", help="Have a model read what is unread; against a bundle, everything.")]
_Sentence = Annotated[str, typer.Argument(metavar="KEY", help="The sentence's key, from the end of its finding.")]
_Reading = Annotated[str, typer.Option("--reading", metavar="TEST", help="What the sentence claims, to be tested.")]
_Reason = Annotated[str, typer.Option("--reason", metavar="TEXT", help="Why it stands with no test.")]


def register(app: typer.Typer) -> None:
    app.command()(verify)
    app.command()(vouch)


@setting_flags("model", "base_url", "max_cost", "offline")
def verify(
    run: RunArgument = None,
    workspace: Workspace = None,
    paper: _Paper = None,
    read: _Read = False,
    as_json: Json = False,
    **settings: Any,
) -> None:
    """Check the paper, as it is on disk, against the evidence. Exits 4 if refused, and 5 if a sentence is unread."""
    from ari.api import verifying

    if not read:
        settings.pop("offline", None)
    _tell(verifying.verify(run, workspace, paper, read=read, **settings), as_json=as_json)


def vouch(
    sentence: _Sentence,
    run: RunArgument = None,
    workspace: Workspace = None,
    paper: _Paper = None,
    reading: _Reading = "",
    reason: _Reason = "",
    as_json: Json = False,
) -> None:
    """Correct the reading of a sentence, or vouch for it. The paper says how many were. Then it is checked again."""
    from ari.api import verifying

    _tell(verifying.vouch(sentence, run, workspace, paper, reason=reason, reading=reading), as_json=as_json)


def _tell(report: Report, *, as_json: bool) -> None:
    if as_json:
        print_json(report)
    else:
        more = len(report.unread) - MOST_UNREAD
        unread = [*report.unread[:MOST_UNREAD], *([f"and {more} more; --json lists all"] if more > 0 else [])]
        warnings = (f"warning: {warning}" for warning in report.warnings)
        say(report.paper, *(f"  {line}" for line in (*report.errors, *unread, *warnings)))
        say(f"{_outcome(report)} {report.authors_part}".strip())
    raise typer.Exit(report.exit_code)


def _outcome(report: Report) -> str:
    from ari.paper.gate.report import counted
    from ari.paper.gate.verification import TEX_OUTDATED

    if report.errors:
        remedy = " If a sentence was misread, see `ari vouch`." if any(one.sentence for one in report.errors) else ""
        return f"Refused: {counted(len(report.errors), 'finding')}. Correct the paper and check again.{remedy}"
    count = {name: int(number) for name, number in report.metrics.items()}
    if report.unread:
        return (
            f"Unread: {counted(len(report.unread), 'sentence')}. Nothing was refused, and "
            f"{count['numeric_reproducible']} anchored numbers hold. Add --read, or use `ari vouch`."
        )
    if any(warning.type == TEX_OUTDATED for warning in report.warnings):
        return "Out of date: no finding, but the paper lacks your edits to the Markdown. See the warning."
    return (
        f"Verified: {count['sentences_rendered']} sentences, cells and lines of code come from the evidence, "
        f"{count['sentences_true']} were read and hold, {count['sentences_no_claim']} claim nothing, and "
        f"{count['sentences_explanation']} offer an explanation."
    )
