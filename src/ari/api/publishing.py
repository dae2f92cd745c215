"""Publishing a run's bundle, cloning one, and checking that it reproduces."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Any, get_args

from ari.api.launching import Listener, blocking, session
from ari.api.reading import Place, Run, open_run
from ari.bundle import cloning, publishing
from ari.bundle.curation import curate
from ari.bundle.ear import build_ear
from ari.bundle.manifest import Manifest
from ari.bundle.policy import Backend, Visibility
from ari.bundle.publishing import Publication
from ari.config.keys import Keys, env_folders
from ari.config.publishing import PublishingSettings
from ari.config.settings import Settings, environment_layers
from ari.context import RunContext
from ari.errors import BadInput, PaperRefused
from ari.paper.files import TEX
from ari.paper.publishing import refuse_unsound_paper
from ari.reproduce.report import REPORT
from ari.reproduce.rerun import ask_again
from ari.run.creation import WORKFLOW_COPY
from ari.rundir.paths import RunDir
from ari.workflow.definition import Workflow, load_workflow
from ari.workflow.engine import run_workflow
from ari.workflow.toolbox import Toolbox

_RERUN = "ors_run_reproduce"
_CHECK_PAPER = ("finalize_paper", "link_paper_claims_final", "claim_evidence_hard_gate_final")
_RENEW_PAPER = (*_CHECK_PAPER, "render_paper")
_REPLICATE = ("ors_generate_rubric", "ors_build_reproduce", "ors_grade", "render_paper_replicated")


def current_settings(given: Mapping[str, Any], *folders: Path) -> Settings:
    """The given settings over those of the environment, with no run's stored ones."""
    return Settings.of(given, *environment_layers(env_folders(*folders)))


def publish(reference: Place | None = None, to: str | None = None, **settings: Any) -> Publication:
    """Stage the bundle with a backend (by default publish.yaml's), and name it in the paper.

    That the run was made offline does not stand in the way; `offline` given here or in the environment does.
    """
    backend = _one_of(Backend, to, "backend")
    return _publishing(reference, settings, lambda run, offline: publishing.publish(run, backend, offline=offline))


def promote(reference: Place | None = None, target: str | None = None, **settings: Any) -> Publication:
    """Widen who can see the staged bundle."""
    wanted = _one_of(Visibility, target, "visibility")
    return _publishing(reference, settings, lambda run, offline: publishing.promote(run, wanted, offline=offline))


def clone(
    ref: str, dest: Place | None = None, *, expect_sha256: str | None = None, token: str | None = None, **settings: Any
) -> tuple[Path, Manifest]:
    """Fetch a bundle into a new or empty folder, checking every file."""
    folder, keys = Path(dest) if dest else cloning.default_destination(ref), Keys.load(env_folders())
    return folder, blocking(cloning.clone(ref, folder, current_settings(settings), keys, expect_sha256, token))


def reproduce(reference: Place | None = None, *, on_event: Listener | None = None, **settings: Any) -> dict[str, Any]:
    """Re-run the bundle afresh and, with `replicate=True`, replicate the paper. Returns the report."""
    stored = _concluded(reference, settings)
    current = _for_today(stored, settings)
    replicate = current_settings(current).replicate
    if _RERUN not in _workflow_of(stored.dir).stages:
        raise BadInput(f"{stored.dir / WORKFLOW_COPY} has no stage {_RERUN}. Copy it there from the default workflow.")

    async def work() -> None:
        async with session(stored.dir.path, on_event=on_event, **current) as run:
            await _renew_bundle(run)
            if packages := run.plan.packages:  # Their layer may not have come along with a copied run.
                await run.executor.install(packages, wheels_only=packages != run.state.goal.packages)
            ask_again(run)
            after = (*_CHECK_PAPER, *_REPLICATE) if replicate else _RENEW_PAPER if stored.paper else ()
            await _run_stages(run, _RERUN, *after)

    blocking(work())
    return dict(json.loads((stored.dir / REPORT).read_bytes()))


def _publishing(
    reference: Place | None, settings: dict[str, Any], act: Callable[[RunContext, bool], Awaitable[Publication]]
) -> Publication:
    stored = _concluded(reference, settings)
    if stored.status == "refused":
        raise PaperRefused(
            "The claim gate refused this paper, so nothing is published. Correct it, and run `ari paper`."
        )
    offline, has_paper = current_settings(settings).offline, (stored.dir / TEX).exists()

    async def work() -> Publication:
        async with session(stored.dir.path, **_for_today(stored, settings)) as run:
            digest = await _renew_bundle(run)
            if has_paper:
                await asyncio.to_thread(refuse_unsound_paper, run)
                unchanged = digest.encode() in (run.dir / TEX).read_bytes()
                await _run_stages(run, *(_CHECK_PAPER if unchanged else (_RERUN, *_RENEW_PAPER)))
            earlier = publishing.read_publication(run.dir)
            try:
                return await act(run, offline)
            finally:  # Staging may have succeeded where an automatic promotion then failed.
                if has_paper and publishing.read_publication(run.dir) != earlier:
                    await _run_stages(run, *_RENEW_PAPER)

    return blocking(work())


def _concluded(reference: Place | None, settings: dict[str, Any]) -> Run:
    run = open_run(reference, settings.pop("workspace", None))
    if not run.live and (run.state.subject is None or run.state.confirmation is None):
        raise BadInput(f"{run.id} has no finished search with a valid result, so it has no bundle. Try `ari resume`.")
    return run


def _for_today(run: Run, settings: dict[str, Any]) -> dict[str, Any]:
    """Where to publish is seldom known when a run begins, so for those settings today's environment counts."""
    today = current_settings({}, run.dir.path, Path(run.state.goal.file).parent).given()
    return {name: value for name, value in today.items() if name in PublishingSettings.model_fields} | settings


async def _renew_bundle(run: RunContext) -> str:
    """Take up changes to ear/ and publish.yaml. Returns the digest."""
    await _run_stages(run, "transform_data")
    await asyncio.to_thread(build_ear, run)
    digest = (await asyncio.to_thread(curate, run.journal, run.keys)).bundle_sha256
    if (earlier := publishing.read_publication(run.dir)) and earlier.bundle_sha256 != digest:
        run.journal.notice(f"The bundle now differs from the one at {earlier.ref}, and needs publishing.", "warning")
    return digest


def _workflow_of(folder: RunDir) -> Workflow:
    return load_workflow(folder / WORKFLOW_COPY if (folder / WORKFLOW_COPY).exists() else None)


async def _run_stages(run: RunContext, *names: str) -> None:
    workflow = _workflow_of(run.dir)
    async with Toolbox(workflow, run) as skills:
        await run_workflow(run, workflow, skills, only=[name for name in names if name in workflow.stages])


def _one_of(choices: Any, given: str | None, what: str) -> Any:
    if given is not None and given not in get_args(choices):
        raise BadInput(f"There is no {what} {given!r}. Choose one of: {', '.join(get_args(choices))}.")
    return given
