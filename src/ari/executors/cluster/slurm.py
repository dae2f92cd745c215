"""Slurm. Only `squeue` is asked about jobs, so no accounting database is needed."""

import os
import re
from collections.abc import Sequence

from ari.errors import BadInput
from ari.executors.cluster.scheduler import Entry, Request, Scheduler, State, clock_time, megabytes
from ari.protocol.goal import Resources
from ari.text import format_duration, one_line

_FINAL: dict[str, State] = {
    "COMPLETED": "finished",
    "FAILED": "finished",
    "CANCELLED": "cancelled",
    "TIMEOUT": "timeout",
    "DEADLINE": "timeout",
    "OUT_OF_MEMORY": "memory",
    "PREEMPTED": "lost",
    "NODE_FAIL": "lost",
    "BOOT_FAIL": "lost",
}
# Slurm accepts such a job and leaves it pending for ever.
_NEVER_STARTS = re.compile(
    r"Partition(Time|Node)Limit|PartitionConfig|BadConstraints|Invalid(Account|QOS)|Max\w+PerJob"
)


class Slurm(Scheduler):
    name = "slurm"
    prefix = "#SBATCH"
    programs = ("sbatch", "squeue", "scancel")
    variables = ("SLURM_CONF",)
    receipt = r"^(?:Submitted batch job )?(\d+)(?:;\S+)?$"

    def options(self, request: Request) -> list[str]:
        wanted = request.resources
        values = {
            "job-name": request.name,
            "output": request.log.name,  # Relative to where sbatch runs; a full path might hold a % or a space.
            "time": clock_time(request.seconds),
            "nodes": wanted.hosts or 1,
            "ntasks-per-node": 1,
            "cpus-per-task": wanted.cpus,
            "mem": wanted.memory_gb and f"{megabytes(wanted)}M",
            "gres": wanted.gpus and f"gpu:{wanted.gpus}",
            "partition": wanted.partition,
            "account": wanted.account,
        }
        flags = ["--parsable", "--no-requeue", *["--exclusive"] * request.exclusive]
        return [*flags, *(f"--{name}={value}" for name, value in values.items() if value)]

    async def listing(self, ids: Sequence[str] | None) -> list[Entry] | str:
        # By user and not by id: one id that Slurm has forgotten would fail the whole command.
        reply = await self.ask(["squeue", "-h", "-a", "-t", "all", "-u", str(os.getuid()), "-o", "%i|%T|%r|%j"])
        if reply.returncode:
            return reply.stderr
        rows = re.findall(r"^\s*(\d+)\|(\w+)\|([^|]*)\|(.*)$", reply.stdout, re.M)
        return [
            Entry(job, name, "stuck", reason)
            if state == "PENDING" and _NEVER_STARTS.search(reason)
            else Entry(job, name, _FINAL.get(state, "active"), state)
            for job, state, reason, name in rows
        ]

    async def inspect(self, resources: Resources) -> float | None:
        reply = await self.ask(["sinfo", "-h", "-a", "-o", "%P|%l"])
        if reply.returncode:
            raise BadInput(f"Slurm does not answer: {one_line(reply.stderr, 300)}. Run ARI where `sinfo` works.")
        limits = dict(re.findall(r"^(\S+)\|(\S+)$", reply.stdout, re.M))
        default = next((name for name in limits if name.endswith("*")), "").rstrip("*")
        limits = {name.rstrip("*"): limit for name, limit in limits.items()}
        chosen = resources.partition.split(",") if resources.partition else []
        if unknown := [name for name in chosen if name not in limits]:
            raise BadInput(f"Slurm has no partition {unknown[0]!r}. Name one of these: {', '.join(limits)}.")
        name = chosen[0] if chosen else default
        limit = re.fullmatch(r"(?:(\d+)-)?(?:(\d+):)?(\d+):(\d+)", limits.get(name, ""))
        if limit is None:
            return None
        longest = sum(int(part or 0) * unit for part, unit in zip(limit.groups(), (86400, 3600, 60, 1), strict=True))
        if (resources.walltime or 0) > longest:
            raise BadInput(f"The partition {name} allows {format_duration(longest)} at most. Ask for less wall time.")
        return longest
