"""IBM Spectrum LSF. The delimited form of `bjobs` is read, which versions without JSON have too."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

from ari.executors.cluster.scheduler import Entry, Request, Scheduler, State, megabytes

_REASONS: dict[State, str] = {
    "timeout": "RUNLIMIT|CPULIMIT|DEADLINE",
    "memory": "MEMLIMIT|SWAP",
    "cancelled": "OWNER|ADMIN|FORCE|EXTERNAL_SIGNAL|BUCKET_KILL",
    "lost": "PREEMPT|HOST|ZOMBIE|LOAD|WINDOW|PRE_EXEC_FAIL|RC_RECLAIM",
}


class Lsf(Scheduler):
    name = "lsf"
    prefix = "#BSUB"
    programs = ("bsub", "bjobs", "bkill")
    variables = ("LSF_", "EGO_", "LSB_DEFAULT")
    receipt = r"Job <(\d+)> is submitted"

    def options(self, request: Request) -> list[str]:
        wanted = request.resources
        hosts, cpus = wanted.hosts or 1, wanted.cpus or 1
        span = "hosts=1" if hosts == 1 else f"ptile={cpus}"
        # The unit is spelled out because the default differs from site to site.
        memory = f"{megabytes(wanted)}MB" if wanted.memory_gb else None
        values = {
            "J": request.name,
            "o": request.log.name,
            "W": math.ceil(request.seconds / 60),
            "n": hosts * cpus,
            "R": f'"span[{span}]' + (f' rusage[mem={memory}]"' if memory else '"'),
            "M": memory,
            "gpu": wanted.gpus and f'"num={wanted.gpus}"',
            "q": wanted.partition,
            "P": wanted.account,
        }
        return ["-rn", *["-x"] * request.exclusive, *(f"-{flag} {value}" for flag, value in values.items() if value)]

    def submit_command(self, script: Path) -> list[str]:
        return ["/bin/sh", "-c", 'exec bsub <"$0"', str(script)]  # Directives are read only on standard input.

    async def listing(self, ids: Sequence[str] | None) -> list[Entry] | str:
        reply = await self.ask(["bjobs", "-a", "-noheader", "-o", "jobid stat exit_reason job_name delimiter='|'"])
        entries = self.parse(reply.stdout)
        said = reply.stdout + reply.stderr
        return entries if entries or re.search(r"No (\w+ )?job found", said) else said

    def parse(self, text: str) -> list[Entry]:
        entries = []
        for job, status, reason, name in re.findall(r"^\s*(\d+)\|(\w+)\|([^|]*)\|(.*)$", text, re.M):
            causes = (state for state, names in _REASONS.items() if re.match(f"TERM_({names})", reason))
            state: State = next(causes, "finished") if status in ("DONE", "EXIT") else "active"
            entries.append(Entry(job, name, state, reason))
        return entries
