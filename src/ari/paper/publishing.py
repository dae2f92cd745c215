"""Publishing as a stage: only a paper that the gate would pass has its bundle sent out."""

import asyncio
from typing import Any

from ari.bundle.ear import EAR
from ari.bundle.policy import Backend, read_policy
from ari.bundle.publishing import publish
from ari.bundle.transfer import TransferFailed
from ari.context import RunContext
from ari.errors import BadInput, PaperRefused, PaperUnread, ToolError
from ari.paper.files import MARKDOWN, TEX
from ari.paper.gate.verification import verify_run
from ari.paper.writing.proofs import read_own_paper
from ari.rundir.edits import is_edited
from ari.tools.catalog import tool


@tool("transform")
async def publish_ear(run: RunContext, backend: Backend | None = None) -> dict[str, Any]:
    """Stage the curated bundle with a backend; by default the one in publish.yaml."""
    if (run.dir / TEX).exists() and run.state.ended is None and run.settings.claim_gate_mode == "strict":
        await read_own_paper(run)
    await asyncio.to_thread(refuse_unsound_paper, run)
    try:
        publication = await publish(run, backend, offline=run.settings.offline)
    except (BadInput, TransferFailed) as error:
        if read_policy(run.dir / EAR).required:
            raise ToolError(str(error)) from error
        run.journal.notice(f"The bundle was not published. {error}", "warning")
        return {"skipped": str(error)}
    return publication.model_dump(mode="json")


def refuse_unsound_paper(run: RunContext) -> None:
    """The final gate comes later, once the paper names the bundle; so only the digest may still be wrong."""
    if (run.dir / TEX).exists() and run.settings.claim_gate_mode == "strict":
        report = verify_run(run.journal, run.settings.comparison_scope, pdf=False)
        if errors := [error for error in report.errors if error.type != "digest_mismatch"]:
            raise PaperRefused(f"The claim gate refuses the paper, so nothing is published. {errors[0]}")
        # A paper that an earlier ARI wrote and passed has no readings, and may still be published.
        if report.unread and any(is_edited(run.journal, name) for name in (MARKDOWN, TEX)):
            raise PaperUnread(f"Nothing is published until your edits are read, by `ari paper`. {report.unread[0]}")
