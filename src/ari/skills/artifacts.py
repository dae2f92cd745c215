"""Tools that build, publish, fetch and re-run the artifact bundle."""

import asyncio
from typing import Any

from ari.agent.coding import relative_path
from ari.agent.tool import Caller, Tool
from ari.bundle.cloning import clone
from ari.bundle.curation import curate
from ari.bundle.ear import EAR, build_ear
from ari.bundle.policy import Backend, read_policy
from ari.bundle.publishing import publish, read_publication
from ari.bundle.transfer import TransferFailed
from ari.context import RunContext
from ari.errors import BadInput, PaperRefused, ToolError
from ari.paper.files import TEX
from ari.paper.gate.verification import verify_run
from ari.reproduce.report import RERUN, write_report
from ari.reproduce.rerun import rerun


@Tool
async def generate_ear(caller: Caller) -> dict[str, Any]:
    """Assemble ear/: the code, the evidence, and a script that reproduces the result."""
    return {"ear_dir": EAR, "files": len(await asyncio.to_thread(build_ear, caller.run))}


@Tool
async def curate_ear(caller: Caller) -> dict[str, Any]:
    """Copy what publish.yaml allows from ear/ into ear_published/, and fix its digest."""
    manifest = await asyncio.to_thread(curate, caller.run.journal, caller.run.keys)
    return {"files": len(manifest.files), **manifest.model_dump(include={"bundle_sha256", "excluded_count"})}


@Tool
async def publish_ear(caller: Caller, backend: Backend | None = None) -> dict[str, Any]:
    """Stage the curated bundle with a backend; by default the one in publish.yaml."""
    run = caller.run
    await asyncio.to_thread(_refuse_unsound_paper, run)
    try:
        publication = await publish(run, backend, offline=run.settings.offline)
    except (BadInput, TransferFailed) as error:
        if read_policy(run.dir / EAR).required:
            raise ToolError(str(error)) from error
        run.journal.notice(f"The bundle was not published. {error}", "warning")
        return {"skipped": str(error)}
    return publication.model_dump(mode="json")


def _refuse_unsound_paper(run: RunContext) -> None:
    """The final gate comes later, once the paper names the bundle; so only the digest may still be wrong."""
    if (run.dir / TEX).exists() and run.settings.claim_gate_mode == "strict":
        report = verify_run(run.journal, run.settings.comparison_scope, pdf=False)
        if errors := [error for error in report.errors if error.type != "digest_mismatch"]:
            raise PaperRefused(f"The claim gate refuses the paper, so nothing is published. {errors[0]}")


@Tool
async def fetch_code_bundle(caller: Caller, ref: str = "", sha256: str = "", dest: str = "bundle") -> dict[str, Any]:
    """Clone a bundle into a new folder and check its digest; by default the one that this run published."""
    run = caller.run
    if not ref:
        if (publication := read_publication(run.dir)) is None:
            return {"populated": False, "skipped": "Nothing is published yet."}
        ref, sha256 = publication.ref, sha256 or publication.bundle_sha256
    destination = caller.folder / relative_path(caller, dest)
    if not destination.resolve().is_relative_to(caller.folder.resolve()):
        raise ToolError(f"{dest} is a link out of your folder. Name another.")
    try:
        manifest = await clone(ref, destination, run.settings, run.keys, sha256 or None)
    except (BadInput, TransferFailed) as error:
        raise ToolError(str(error)) from error
    return {"populated": True, "dest": dest, "bundle_sha256": manifest.bundle_sha256, "files": len(manifest.files)}


@Tool
async def run_reproduce(caller: Caller) -> dict[str, Any]:
    """Run the bundle's reproduce.sh in a clean sandbox, and compare each number with the recorded one."""
    run = caller.run
    result = await rerun(run)
    run.dir.write_json(RERUN, result)
    write_report(run.dir)
    if result["verdict"] in ("not_reproduced", "partly_reproduced"):
        run.journal.notice(f"The bundle was re-run. {result['summary']} See reproduce.log.", "warning")
    return {name: result[name] for name in ("verdict", "summary")}


TOOLS = {"transform": [generate_ear, curate_ear, publish_ear], "paper-re": [fetch_code_bundle, run_reproduce]}
