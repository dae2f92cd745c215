"""Stands in for the commands of PBS Pro, Torque, LSF and Slurm. Its replies are cut from recordings of the real ones.

Called as `scheduler_stand_in.py HOME COMMAND ARGUMENTS...`. It really runs the scripts that it is given. Files in
HOME change its behaviour: `hold` keeps jobs pending, `forget` drops ended jobs from listings, `down` fails listings,
`lose_receipt` accepts one job but reports a failure, and `N.verdict` gives job N's reason for ending.
"""

import contextlib
import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

HOME, COMMAND, ARGUMENTS = Path(sys.argv[1]), sys.argv[2], sys.argv[3:]
CONFIG = json.loads((HOME / "config.json").read_text())
KIND = CONFIG["kind"]
_LAUNCH = 'while [ -e "$0/hold" ]; do sleep 0.2; done; trap : TERM; bash "$0/$1.sh"; echo $? >"$0/$1.tmp"; mv "$0/$1.tmp" "$0/$1.exit"'  # noqa: E501


def recorded(name):
    return (Path(CONFIG["data"]) / name).read_text()


def fail(message, status=1):
    print(message, file=sys.stderr)
    sys.exit(status)


def submit():
    script = sys.stdin.read() if COMMAND == "bsub" else Path(ARGUMENTS[-1]).read_text()
    options = "\n".join(re.findall(r"^#(?:PBS|BSUB|SBATCH) (.*)", script, re.M))
    if re.search(r"^-q (?!main$)", options, re.M):
        fail("qsub: Unknown queue" if COMMAND == "qsub" else "No such queue. Job not submitted.", 255)
    if ("select=" if KIND == "torque" else "ppn=") in options:
        fail("qsub: Job rejected by all possible destinations")
    number = 4711 + len(list(HOME.glob("*.sh")))
    (HOME / f"{number}.sh").write_text(script)
    job = {"name": re.search(r"^(?:-[NJ] |--job-name=)(.*)", options, re.M)[1], "env": dict(os.environ), "pid": None}
    if not (HOME / "never_run").exists():
        with Path("job.log").open("a") as log:
            # PBS starts a job at home with next to no environment.
            place = {"cwd": "/", "env": {"PATH": "/usr/bin:/bin"}} if COMMAND == "qsub" else {}
            argv = ["sh", "-c", _LAUNCH, HOME, str(number)]
            job["pid"] = subprocess.Popen(argv, stdout=log, stderr=log, start_new_session=True, **place).pid
    (HOME / f"{number}.new").write_text(json.dumps(job))
    (HOME / f"{number}.new").rename(HOME / f"{number}.job")
    if (HOME / "lose_receipt").exists():
        (HOME / "lose_receipt").unlink()
        fail("Socket timed out on send/recv operation")
    if COMMAND == "sbatch":
        print("notice: 300 hours left", file=sys.stderr)
        print(number)
    elif COMMAND == "qsub":
        print(recorded("pbs/qsub.txt").replace("1", str(number)), end="")
    else:
        print(recorded("lsf/bjobs-pending-after-noise.txt").splitlines()[0])
        print(recorded("lsf/bsub.txt").replace("764254593", str(number)), end="")


def jobs():
    """Number to (name, ending): None while it lives, else an exit status or a reason."""
    found = {}
    for file in sorted(HOME.glob("*.job")):
        job, exited, verdict = json.loads(file.read_text()), file.with_suffix(".exit"), file.with_suffix(".verdict")
        ending = verdict.read_text() if verdict.exists() else exited.read_text().strip() if exited.exists() else None
        if ending is None or not (HOME / "forget").exists():
            found[file.stem] = (job["name"], ending)
    return found


def qstat():
    if "-x" in ARGUMENTS and (KIND == "torque" or (HOME / "forget").exists()):
        return print("<Data></Data>" if KIND == "torque" else "PBS is not configured to maintain job history")
    known, status = jobs(), 0
    text = recorded("pbs/qstat-f-torque.txt" if KIND == "torque" else "pbs/qstat-f-pbspro.txt")
    template = "Job Id:" + text.split("Job Id:")[1].rstrip() + "\n"
    codes = {"timeout": -11, "memory": -10} if KIND == "torque" else {"timeout": -29, "memory": -27}
    for number in [word.partition(".")[0] for word in ARGUMENTS if word[0] != "-"] or known:
        if number not in known:
            print(f"qstat: Unknown Job Id {number}.pbs", file=sys.stderr)
            status = 153
            continue
        name, ending = known[number]
        state = "R" if ending is None else "C" if KIND == "torque" else "F"
        block = re.sub(r"Job Id: .*", f"Job Id: {number}.pbs.example", template)
        block = re.sub(r"job_state = .*", f"job_state = {state}", re.sub(r"Job_Name = .*", f"Job_Name = {name}", block))
        code = (codes | {"cancelled": 271, "lost": -14}).get(ending, ending)
        print(block + (f"    {'e' if KIND == 'torque' else 'E'}xit_status = {code}\n" if ending else ""))
    return sys.exit(status)


def bjobs():
    reasons = {
        "timeout": recorded("lsf/bjobs-delimited.txt").split("|")[2],
        "cancelled": json.loads(recorded("lsf/bjobs-killed.json"))["RECORDS"][0]["EXIT_REASON"],
        "memory": "TERM_MEMLIMIT: job killed after reaching LSF memory usage limit",
        "lost": "TERM_PREEMPT: job killed after preemption",
    }
    print(recorded("lsf/bjobs-pending-after-noise.txt").splitlines()[0])
    for number, (name, ending) in (known := jobs()).items():
        print(f"{number}|{'RUN' if ending is None else 'DONE' if ending == '0' else 'EXIT'}|", end="")
        print(f"{reasons.get(ending, '-')}|{name}")
    if not known:
        fail("No job found", 255)


def squeue():
    states = {None: "RUNNING", "0": "COMPLETED", "cancelled": "CANCELLED", "lost": "NODE_FAIL"}
    states |= {"timeout": "TIMEOUT", "memory": "OUT_OF_MEMORY"}
    for number, (name, ending) in jobs().items():
        print(f"{number}|{states.get(ending, 'FAILED')}|None|{name}")


def end(number, verdict, how=signal.SIGTERM):
    file = HOME / f"{number}.job"
    if file.with_suffix(".exit").exists() or file.with_suffix(".verdict").exists():
        return
    if pid := json.loads(file.read_text())["pid"]:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(pid, how)
    file.with_suffix(".verdict").write_text(verdict)


with (HOME / "calls").open("a") as calls:
    print(time.time(), COMMAND, *ARGUMENTS, file=calls)
if ARGUMENTS == ["--version"]:
    print("Version: 6.1.3" if KIND == "torque" else "pbs_version = 23.06.06")
elif COMMAND in ("qsub", "bsub", "sbatch"):
    submit()
elif COMMAND in ("qdel", "bkill", "scancel"):
    for word in ARGUMENTS:
        end(word.partition(".")[0], "cancelled")
elif COMMAND == "end":  # As the scheduler itself would.
    end(ARGUMENTS[0], ARGUMENTS[1], signal.SIGKILL if ARGUMENTS[1] == "lost" else signal.SIGTERM)
elif COMMAND == "sinfo":
    print("main*|infinite")
elif COMMAND == "sacct":
    fail("Slurm accounting storage is disabled")
elif (HOME / "down").exists():
    fail("Cannot connect to the server")
else:
    {"qstat": qstat, "bjobs": bjobs, "squeue": squeue}[COMMAND]()
