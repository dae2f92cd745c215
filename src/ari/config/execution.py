"""Where commands run, and within which limits."""

from typing import Annotated, Literal

from pydantic import Field

from ari.config.section import Duration, Light, Section

_Line = Annotated[str, Field(pattern=r"^[^\x00-\x1f]+$")]


class ExecutionSettings(Section):
    executor: Literal["local", "slurm", "pbs", "lsf"] = Field("local", description="Where measurements run.")
    sandbox: Literal["auto", "bwrap", "landlock", "none"] = Field(
        "auto", description="What confines model-written code."
    )
    command_timeout: Annotated[Duration, Light(60)] = Field(
        1800, description="Limit for one command or measurement, unless the goal has `Timeout:`."
    )
    max_processes: int = Field(1024, ge=8, description="Processes that one command may have at once.")
    max_disk_gb: float = Field(50, gt=0, description="What one command may write to disk.")
    max_output_mb: float = Field(256, gt=0, description="What one command may print before it is ended.")

    # What one job gets. The goal's own lines count where these are not set.
    cpus: int | None = Field(None, ge=1, description="Cores for one job. Locally: an equal share for each node.")
    gpus: int | None = Field(None, ge=0, description="GPUs that one job has to itself; 0 hides them all.")
    memory_gb: float | None = Field(None, gt=0, description="Memory for one job. Locally: 80% of the machine's.")
    partition: str | None = Field(None, description="The scheduler's partition or queue.")
    account: str | None = Field(None, description="The account or project that the scheduler charges.")
    hosts: int | None = Field(None, ge=1, description="Compute nodes for one job. Its commands start on the first.")
    walltime: Duration | None = Field(
        None, description="Wall time to ask for. By default: the sum of the job's time limits, plus a minute."
    )
    modules: tuple[str, ...] = Field((), description="Environment modules that each job loads.")
    directives: tuple[_Line, ...] = Field(
        (), description='Further scheduler options, one per `#SBATCH`, `#PBS` or `#BSUB` line: `["--qos=short"]`.'
    )
    max_queued_jobs: int = Field(50, ge=1, description="Jobs that a run has in the scheduler's queue at once.")
    poll_interval: Duration = Field(2, description="The least time between two status commands to the scheduler.")
    filesystem_delay: Duration = Field(
        90, description="How long to wait for an ended job's exit record to show on a shared file system."
    )

    container_image: _Line | None = Field(
        None, description="Run experiments in this image: a name for Podman or Docker, a file or folder for Apptainer."
    )
    container_mode: Literal["auto", "apptainer", "singularity", "podman", "docker"] = Field(
        "auto", description="The container engine; `auto` takes the first that is installed and suits the image."
    )
    container_options: tuple[str, ...] = Field(
        (), description="Further options for the engine's `run` or `exec`. They can weaken the confinement."
    )
    container_tools: bool = Field(False, description="Offer the `singularity_*` tools to nodes.")
    allowed_folders: tuple[str, ...] | None = Field(
        None, description="If set, a run takes files from no other folders than these and the goal's own."
    )
