"""PBS Pro, OpenPBS and Torque. The text of `qstat -f` is read: all three have it, and their JSON can be invalid."""

import re
from collections.abc import Sequence

from ari.executors.cluster.scheduler import Entry, Request, Scheduler, State, clock_time, megabytes
from ari.protocol.goal import Resources

_LIMITS: dict[int, State] = {-26: "memory", -27: "memory", -28: "timeout", -29: "timeout"}
_TORQUE_LIMITS: dict[int, State] = {-10: "memory", -11: "timeout", -12: "timeout"}


class Pbs(Scheduler):
    name = "pbs"
    prefix = "#PBS"
    programs = ("qsub", "qstat", "qdel")
    variables = ("PBS_CONF_FILE", "PBS_SERVER", "PBS_DEFAULT")
    receipt = r"^(\d+(?:\.\S+)?)$"

    def __init__(self, *, torque: bool = False) -> None:
        self._torque = torque
        self._history = not torque

    async def inspect(self, resources: Resources) -> float | None:
        reply = await self.ask(["qsub", "--version"])
        self._torque = "pbs_version" not in reply.stdout + reply.stderr
        self._history = not self._torque  # To Torque, -x means XML.
        return None

    def options(self, request: Request) -> list[str]:
        wanted = request.resources
        hosts, cpus = wanted.hosts or 1, wanted.cpus or 1
        if self._torque:
            size = [f"-l nodes={hosts}:ppn={cpus}" + (f":gpus={wanted.gpus}" if wanted.gpus else "")]
            size += [f"-l mem={megabytes(wanted)}mb"] if wanted.memory_gb else []
            size += ["-n"] if request.exclusive else []
        else:
            chunk = f"ncpus={cpus}" + (f":mem={megabytes(wanted)}mb" if wanted.memory_gb else "")
            size = [f"-l select={hosts}:{chunk}" + (f":ngpus={wanted.gpus}" if wanted.gpus else "")]
            size += [f"-l place=scatter{':excl' * request.exclusive}"] if request.exclusive or hosts > 1 else []
        values = {"N": request.name, "o": request.log.name, "q": wanted.partition, "A": wanted.account}
        named = [f"-{flag} {value}" for flag, value in values.items() if value]
        return [*named, *size, f"-l walltime={clock_time(request.seconds)}", "-j oe", "-r n", "-S /bin/bash"]

    async def listing(self, ids: Sequence[str] | None) -> list[Entry] | str:
        reply = await self.ask(["qstat", "-f", *(["-x"] if ids and self._history else []), *(ids or ())])
        if "not configured to maintain job history" in reply.stdout + reply.stderr:
            self._history = False
            return ""
        # It also fails when only some of the jobs have ended or are forgotten.
        complaints = [line for line in reply.stderr.splitlines() if line.strip()]
        forgotten = complaints and all(re.search("Unknown Job Id|Job has finished", line) for line in complaints)
        return reply.stderr if reply.returncode and not forgotten else self.parse(reply.stdout)

    def parse(self, text: str) -> list[Entry]:
        entries = []
        for block in re.split(r"^Job Id: *", text.replace("\n\t", ""), flags=re.M)[1:]:
            fields = {key.lower(): value for key, value in re.findall(r"^ +([\w.]+) = (.*)$", block, re.M)}
            state = self._state(fields)
            entries.append(Entry(block.split()[0], fields.get("job_name", ""), state, fields.get("comment", "")))
        return entries

    def _state(self, fields: dict[str, str]) -> State:
        comment = fields.get("comment", "").lower()
        if fields.get("job_state") not in ("F", "C"):
            return "stuck" if comment.startswith("can never run") else "active"
        if "preempt" in comment:
            return "lost"
        if "exit_status" not in fields:
            return "cancelled"  # Deleted before it ran.
        status = int(fields["exit_status"])
        if status < 0:
            return (_TORQUE_LIMITS if self._torque else _LIMITS).get(status, "lost")
        return "finished"
