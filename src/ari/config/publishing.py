"""Bundles, publishing and the reproducibility check."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from ari.config.section import Duration, Light, Section


class PublishingSettings(Section):
    publish: bool = Field(False, description="Also stage the bundle as a part of the run, with publish.yaml's backend.")
    local_tarball_out: Path | None = Field(None, description="Where `local-tarball` writes; by default the run folder.")
    registry_url: str | None = Field(None, description="An ARI registry; its token is the key `ARI_REGISTRY_TOKEN`.")
    registry_name: str | None = Field(None, description="Which of the configured registries to use.")
    registries_file: Path | None = Field(None, description="A list of registries, in place of `.ari/registries.yaml`.")
    registry_data: Path = Field(Path("~/.ari/registry"), description="Where `ari registry` keeps tokens and bundles.")
    gh_repo: str | None = Field(None, description="The new repository that `gh` publishes to, as OWNER/NAME.")
    github_url: str = Field("https://github.com", description="Where `gh:` references are cloned from.")
    zenodo_url: str = Field("https://zenodo.org/api", description="Zenodo's API; its token is the key `ZENODO_TOKEN`.")
    zenodo_creators: tuple[str, ...] = Field(("ARI",), description="The creators of a Zenodo record: Family, Given.")
    max_bundle_mb: float = Field(2048, gt=0, description="The largest bundle, packed or unpacked, cloned or served.")
    transfer_timeout: Duration = Field(60, description="How long an upload or download may stall.")

    rerun_share: float = Field(
        0.2, ge=0, description="Time for re-running the bundle, as a share of all the time spent measuring."
    )
    replicate: bool = Field(False, description="Also have an agent replicate the paper from its text, and grade that.")
    rubric_leaves: Annotated[int, Light(4)] = Field(
        0, ge=0, le=400, description="Criteria in the replication rubric; 0 is one for 75 words, from 50 to 400."
    )
    judge_runs: Annotated[int, Light(1)] = Field(3, ge=1, le=15, description="How often each criterion is judged.")
    replicator_steps: int = Field(60, ge=1, description="Model turns for the agent that replicates.")
