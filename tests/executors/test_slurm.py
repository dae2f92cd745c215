"""Whole runs and single jobs on a real Slurm."""

import asyncio
import json
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from ari.errors import BadInput
from ari.executors.protocol import Step
from support.goals import researcher, write_goal
from support.needs import need_programs
from support.places import KEY, alive, eventually, marked_sleep
from support.projects import project
from support.slurm import wait_until

ARI = [sys.executable, "-m", "ari"]


def jobs_in(slurm, folder, states="all"):
    return {job: facts for job, facts in slurm.jobs(states).items() if facts[1].is_relative_to(folder)}


@pytest.mark.timeout(900)
def test_a_run_killed_midway_resumes_with_no_job_submitted_twice(slurm, model, tmp_path):
    model.script = researcher()
    workspace = tmp_path / "workspace"
    flags = ["--workspace", workspace, "--executor", "slurm", "--max-nodes", "20", "--until", "search", *model.flags]
    flags += ["--set", "evidence_share=0"]
    with subprocess.Popen([*ARI, "run", write_goal(tmp_path / "goal"), *flags], stdout=subprocess.DEVNULL) as first:
        try:
            wait_until(lambda: len(jobs_in(slurm, workspace)) >= 10 and slurm.unfinished(), "half of the jobs", 400)
        finally:
            first.kill()
    orphans = {folder for _, folder in slurm.jobs().values() if (folder / "ticket.json").exists()}

    resumed = subprocess.run([*ARI, "resume", "--workspace", workspace, "--json"], capture_output=True, text=True)

    assert resumed.returncode == 0, resumed.stderr
    (run_dir,) = (workspace / "checkpoints").iterdir()
    nodes = json.loads((run_dir / "tree.json").read_text())["nodes"]
    assert len(nodes) == 20
    for node in nodes:
        solver = (workspace / "experiments" / run_dir.name / node["id"] / "solve.py").read_text()
        assert node["metrics"]["error"] == abs(float(solver.split('"')[-2]) - 2**0.5)
    assert len({node["metrics"]["error"] for node in nodes}) == 20
    assert any(folder.parent.parent == run_dir and "probe" not in folder.name for folder in orphans)
    wait_until(lambda: not slurm.unfinished(), "Slurm to notice that the last job ended", 20)
    jobs = jobs_in(slurm, workspace).values()
    assert len(jobs) > 20  # The probe, each node, and the confirmation.
    assert set(Counter(folder for _, folder in jobs).values()) == {1}
    assert {state for state, _ in jobs} == {"COMPLETED"}
    assert not any(KEY.encode() in file.read_bytes() for file in workspace.rglob("*") if file.is_file())


def test_the_build_and_each_cell_of_a_sweep_are_jobs(slurm, model, tmp_path):
    lines = "Vary: n = 1, 2, 6\nBuild: `echo 10 > built`\nEvaluate: `echo error: $(($(cat built) * {n} + $(cat add)))`"
    text = f"Lower.\nMetric: error (minimize)\nExclusive: no\n{lines}\n## Files\n- add (editable)"
    goal, workspace = project(tmp_path / "p", text, {"add": "1"}), tmp_path / "ws"
    flags = ["--workspace", workspace, "--executor", "slurm", "--dry-run", "--json", *model.flags]

    result = subprocess.run([*ARI, "run", goal, *flags], capture_output=True, text=True)

    assert json.loads(result.stdout)["baseline"] == 31, result.stderr
    names = [folder.name for _, folder in jobs_in(slurm, workspace).values()]
    assert len(names) == len(set(names)) and any(name.startswith("build-") for name in names)
    assert max(Counter(name.partition("-")[0] for name in names).values()) == 3


def test_ctrl_c_cancels_our_jobs_and_no_others(slurm, model, tmp_path):
    sleep = marked_sleep()
    goal = write_goal(tmp_path / "goal", solve_py=f"import subprocess; subprocess.run({sleep.split()})")
    other = slurm.command("sbatch", "--parsable", "-D", tmp_path, "--wrap", "sleep 300")
    with subprocess.Popen([*ARI, "run", goal, "--executor", "slurm", *model.flags], stdout=subprocess.DEVNULL) as run:
        try:
            wait_until(lambda: alive(sleep), "the baseline's job")
        finally:
            run.send_signal(signal.SIGINT)

    assert run.returncode == 130
    wait_until(lambda: set(slurm.unfinished()) == {other}, "our job to end")
    slurm.command("scancel", other)
    assert not alive(sleep)


async def test_a_job_cancelled_from_outside_is_never_a_success(slurm, make_place):
    place, sleep = make_place({"executor": "slurm"}), marked_sleep()
    run = asyncio.create_task(place.run(f"trap 'exit 0' TERM; {sleep} & wait"))
    await eventually(lambda: alive(sleep))

    slurm.command("scancel", *jobs_in(slurm, place.home, "running"))

    assert ((await run).ending, (await run).ok) == ("cancelled", False)


@pytest.mark.parametrize("mishap", ["pre-emption", "node failure"])
async def test_a_lost_job_is_submitted_again(mishap, slurm, make_place, tmp_path):
    place, sleep, switch = make_place({"executor": "slurm"}), marked_sleep(), tmp_path / "switch"
    switch.mkdir()
    run = asyncio.create_task(place.run(f"ls; touch half; [ -e {switch}/go ] || {sleep}", readable=[switch]))
    await eventually(lambda: alive(sleep))
    (switch / "go").touch()

    if mishap == "pre-emption":
        slurm.command("sbatch", "-p", "urgent", "-c", "8", "-D", tmp_path, "--wrap", "true")
    else:
        slurm.command("scontrol", "update", "NodeName=n1", "State=DOWN", "Reason=test")
        slurm.command("scontrol", "update", "NodeName=n1", "State=RESUME")
    result = await run

    assert (result.ok, result.stdout) == (True, "")
    assert {"PREEMPTED", "NODE_FAIL"} & {state for state, _ in jobs_in(slurm, place.home).values()}


async def test_a_short_partition_caps_the_wall_time_and_the_evidence_names_the_job(slurm, make_place):
    place = make_place({"executor": "slurm", "partition": "short"})

    host = (await place.executor.run(place.job(Step("true", place.folder(), 7200), exclusive=True))).host

    assert host.partition == "short"
    assert slurm.command("squeue", "-h", "-t", "all", "-j", host.job_id, "-o", "%l %C") == "10:00 8"


async def test_a_container_wraps_a_job_and_supplies_its_python(slurm, make_place, settings_for):
    # The image is too small to hold a Python, so it borrows the system's.
    need_programs("/usr/bin/python3")
    system = tuple(folder for folder in ("/usr", "/lib", "/lib64") if Path(folder).exists())
    place = make_place({"executor": "slurm"} | settings_for("apptainer"), {"environment": system})
    step = Step("python -c 'import sys; print(sys.executable)'; readlink /bin/ls", place.folder(), 60)

    result = await place.executor.run(place.job(step))

    assert result.steps[0].stdout.split() == ["/usr/bin/python3", "busybox"]
    assert (result.host.executor, result.host.sandbox) == ("slurm", "apptainer")
    assert "@sha256:" in result.host.container
    assert (await place.run("python -c 'import pydantic'", python="ari")).ok


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"gpus": 1}, "gres"),
        ({"partition": "short", "walltime": "1h"}, "allows 10m"),
        ({"hosts": 2}, "never start|refused"),
        ({"account": "a\n#SBATCH --x"}, "cannot be the name"),
    ],
)
async def test_resources_that_the_cluster_lacks_are_refused_at_the_start(settings, reason, slurm, make_place):
    place = make_place({"executor": "slurm"} | settings)

    with pytest.raises(BadInput, match=reason):
        await place.executor.start()
    await eventually(lambda: not jobs_in(slurm, place.home, "pending"))


def test_inside_an_allocation_the_local_executor_keeps_to_it(slurm, model, tmp_path):
    flags = ["--workspace", tmp_path / "workspace", "--max-nodes", "2", "--until", "search", *model.flags]
    model.script = researcher()
    salloc = ["salloc", "-Q", "-c", "1", "--mem", "3G", "srun"]

    subprocess.run([*salloc, *ARI, "run", write_goal(tmp_path / "goal"), *flags], check=True, capture_output=True)

    events = map(json.loads, next(tmp_path.glob("workspace/checkpoints/*/events.jsonl")).read_text().splitlines())
    hosts = [event["measurement"]["host"] for event in events if event["kind"] == "measured"]
    assert {(host["cpus"], host["memory_gb"], host["job_id"] in slurm.jobs()) for host in hosts} == {(1, 3.0, True)}
