"""A real one-node Slurm for tests, with its own key, ports and state, and no accounting database."""

import contextlib
import os
import secrets
import socket
import subprocess
import tempfile
import time
from pathlib import Path

from support.needs import need, need_programs

_CONFIGURATION = """\
ClusterName=ari
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={controller_port}
SlurmdPort={node_port}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket={home}/munge
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/controller.pid
SlurmdPidFile={home}/node.pid
PlugStackConfig=/dev/null
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
SlurmdParameters=config_overrides
ReturnToService=2
KillWait=2
MinJobAge=86400
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
NodeName=n1 NodeHostname={host} NodeAddr=127.0.0.1 CPUs=8 RealMemory=16000
PartitionName=main Nodes=n1 Default=YES MaxTime=INFINITE PriorityTier=1
PartitionName=short Nodes=n1 MaxTime=10 PriorityTier=1
PartitionName=urgent Nodes=n1 MaxTime=INFINITE PriorityTier=2
"""


def wait_until(condition, what, seconds=90):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return value


class Slurm:
    def __init__(self, home):
        self.variables = {"SLURM_CONF": str(home / "slurm.conf")}
        self.env = {"PATH": os.environ["PATH"], **self.variables}

    def command(self, *argv):
        return subprocess.run(argv, env=self.env, capture_output=True, text=True, check=False).stdout.strip()

    def jobs(self, states="all"):
        """Id to (state, folder), of every job since the start: this cluster forgets none."""
        rows = self.command("squeue", "-h", "-t", states, "-o", "%i|%T|%Z").splitlines()
        return {job: (state, Path(folder)) for job, state, folder in (row.split("|") for row in rows)}

    def unfinished(self):
        return self.jobs("pending,running,completing,configuring")


@contextlib.contextmanager
def running_slurm():
    need_programs("munged", "slurmctld", "slurmd", "sbatch")
    need(os.geteuid() == 0, "root, to start Slurm")
    host = socket.gethostname().partition(".")[0]
    need(socket.gethostbyname(socket.gethostname()).startswith("127."), "a host name on loopback, for Slurm to bind")
    with contextlib.ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm-")))  # Short: sockets lie in it.
        with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
            ports = {"controller_port": first.getsockname()[1], "node_port": second.getsockname()[1]}
        (home / "slurm.conf").write_text(_CONFIGURATION.format(host=host, home=home, **ports))
        for name in ("state", "spool"):
            (home / name).mkdir()
        (home / "key").touch(0o600)
        (home / "key").write_bytes(secrets.token_bytes(64))
        slurm, log = Slurm(home), stack.enter_context((home / "log").open("w"))

        def start(*argv):
            daemon = stack.enter_context(subprocess.Popen(argv, env=slurm.env, stdout=log, stderr=log))
            stack.callback(daemon.terminate)

        files = [f"--{name}={home}/{file}" for name, file in _MUNGE_FILES.items()]
        start("munged", "--foreground", "--force", "--origin=127.0.0.1", *files)
        wait_until((home / "munge").exists, "munged")
        start("slurmctld", "-D", "-c")
        wait_until((home / "state" / "clustername").exists, "slurmctld")
        start("slurmd", "-D", "-c", "-N", "n1")
        wait_until(lambda: slurm.command("sinfo", "-h", "-p", "main", "-o", "%T") == "idle", "an idle node")
        try:
            yield slurm
        finally:
            if left := slurm.unfinished():
                slurm.command("scancel", *left)
                wait_until(lambda: not slurm.unfinished(), "the queue to empty")


_MUNGE_FILES = {"socket": "munge", "key-file": "key", "pid-file": "munge.pid", "seed-file": "seed"}
