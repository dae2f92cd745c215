"""Schedulers as their stand-ins answer, and their replies as recorded."""

import asyncio
import itertools
import json

import pytest

from ari.errors import BadInput
from ari.executors.cluster.lsf import Lsf
from ari.executors.cluster.pbs import Pbs
from ari.executors.protocol import Step
from ari.protocol.goal import Resources
from support.needs import outside_data
from support.places import KEY, StandIn, alive, eventually, marked_sleep

PROBE, FIRST, SECOND = "4711", "4712", "4713"


@pytest.fixture
def cluster(tmp_path, monkeypatch, make_place):
    def make(kind, goal=None, **settings):
        scheduler = StandIn(tmp_path / "scheduler", kind, monkeypatch)
        return scheduler, make_place(scheduler.settings | settings, goal)

    return make


def test_recorded_listings_are_understood():
    pro = Pbs().parse(outside_data("pbs/qstat-f-pbspro.txt").read_text())
    torque = Pbs(torque=True).parse(outside_data("pbs/qstat-f-torque.txt").read_text())
    lsf = Lsf().parse(outside_data("lsf/bjobs-delimited.txt").read_text())

    assert pro[0][:3] == ("68350.mycluster", "cell-Qnormal", "active")
    assert {entry.state for entry in pro} == {"active"}
    assert torque[0][:3] == ("549159", "somejob", "active")
    assert "finished" in {entry.state for entry in torque}
    assert [entry.state for entry in lsf] == ["timeout", *["active"] * 5, "finished"]


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("slurm", "--partition=main|--account=lab|--cpus-per-task=4|--mem=1536M|--nodes=2|--time=01:30:01|--exclusive"),
        ("pbs", "-q main|-A lab|-l select=2:ncpus=4:mem=1536mb|-l walltime=01:30:01|-l place=scatter:excl"),
        ("torque", "-q main|-A lab|-l nodes=2:ppn=4|-l mem=1536mb|-l walltime=01:30:01|-n"),
        ("lsf", '-q main|-P lab|-n 8|-R "span[ptile=4] rusage[mem=1536MB]"|-M 1536MB|-W 91|-x'),
    ],
)
async def test_resources_come_from_the_settings_and_else_from_the_goal(kind, expected, cluster):
    resources = Resources(partition="other", account="lab", cpus=4, memory_gb=1.5, hosts=2, walltime=5401)
    scheduler, place = cluster(kind, {"resources": resources}, partition="main", directives=["--extra=1"])

    result = await place.executor.run(place.job(Step("echo $OMP_NUM_THREADS", place.folder(), 60), exclusive=True))

    assert {*expected.split("|"), "--extra=1"} <= set(scheduler.directives(FIRST))
    assert result.steps[0].stdout == "4\n"
    assert KEY not in (scheduler.home / f"{FIRST}.sh").read_text() + (scheduler.home / f"{FIRST}.job").read_text()


@pytest.mark.parametrize(("kind", "reason"), [("slurm", "no partition 'nope'.*main"), ("pbs", "Unknown queue")])
async def test_an_unknown_queue_is_bad_input(kind, reason, cluster):
    with pytest.raises(BadInput, match=reason):
        await cluster(kind, partition="nope")[1].executor.start()


async def test_a_notice_is_no_failure_and_accounting_is_never_needed(cluster):
    scheduler, place = cluster("slurm")

    assert (await place.run("exit 3")).exit_code == 3
    assert scheduler.submitted == [PROBE, FIRST]
    assert place.notices.count("sbatch: notice: 300 hours left") == 1
    assert not scheduler.calls("sacct")


async def test_quick_commands_do_not_queue(cluster):
    scheduler, place = cluster("slurm")

    result = await place.executor.run(place.job(Step("echo here", place.folder(), 60), queued=False))

    assert (result.steps[0].stdout, scheduler.submitted) == ("here\n", [PROBE])


@pytest.mark.parametrize("kind", ["slurm", "pbs", "torque", "lsf"])
async def test_the_schedulers_endings_are_told_from_faults_and_a_lost_job_starts_clean(kind, cluster):
    scheduler, place = cluster(kind)
    await place.executor.start()
    runs = []
    for reason in ("timeout", "memory", "cancelled", "lost"):
        sleep = marked_sleep()
        # It takes a signal as a reason to succeed. Once `go` exists it ends at once, and tells what it found.
        command = f"trap 'exit 0' TERM; ls; touch half; [ -e {place.home}/data/go ] || {sleep}; true"
        (place.home / "data").mkdir(exist_ok=True)
        run = asyncio.create_task(place.run(command, place.folder(source=""), readable=[place.home / "data"]))
        runs.append((reason, sleep, run))
        await eventually(lambda: len(scheduler.submitted) == len(runs) + 1)
    await eventually(lambda: all(alive(sleep) for _, sleep, _ in runs))
    (place.home / "data" / "go").touch()

    for number, (reason, _, _) in zip(scheduler.submitted[1:], runs, strict=True):
        scheduler.end(number, reason)
    results = await asyncio.gather(*(run for _, _, run in runs))

    assert [result.ending for result in results] == ["timeout", "memory", "cancelled", "exited"]
    assert results[3].stdout == "source\n"
    assert len(scheduler.submitted) == 6


async def test_a_job_that_the_scheduler_has_forgotten_is_judged_by_its_record(cluster):
    scheduler, place = cluster("pbs", filesystem_delay=0.5)
    scheduler.set("forget")

    assert (await place.run("exit 5")).exit_code == 5

    scheduler.set("never_run")
    run = asyncio.create_task(place.run("true"))
    await eventually(lambda: SECOND in scheduler.submitted)
    scheduler.end(SECOND, "cancelled")
    assert (await run).ending == "cancelled"


async def test_failing_status_commands_fail_no_job_and_warn_once(cluster):
    scheduler, place = cluster("lsf")
    scheduler.set("down")

    run = asyncio.create_task(place.run("until [ -e go ]; do sleep 0.1; done", folder := place.folder()))
    await eventually(lambda: FIRST in scheduler.submitted and len(scheduler.calls("bjobs")) >= 3)
    (folder / "go").touch()

    assert (await run).ok
    assert sum("bjobs failed" in notice for notice in place.notices) == 1


@pytest.mark.parametrize("kind", ["slurm", "pbs"])
async def test_a_job_whose_receipt_was_lost_is_found_by_name(kind, cluster):
    scheduler, place = cluster(kind)
    await place.executor.start()
    scheduler.set("lose_receipt")

    assert (await place.run("true")).ok
    assert scheduler.submitted == [PROBE, FIRST]


async def test_records_and_outputs_that_show_late_are_waited_for(cluster):
    scheduler, place = cluster("slurm", filesystem_delay=60)
    folder = place.folder()
    job = place.job(Step("echo 1 >results.json", folder, 60))
    await place.executor.run(job)
    ticket = json.loads((place.run_dir / f"jobs/{job.key}/ticket.json").read_text())
    late = [place.run_dir / f"jobs/.ended/{ticket['name']}", folder / "results.json"]
    for file in late:
        file.rename(place.home / file.name)

    run = asyncio.create_task(place.new_executor().run(job))
    listings = len(scheduler.calls("squeue"))
    await eventually(lambda: len(scheduler.calls("squeue")) > listings + 1)
    for file in late:
        await asyncio.sleep(0.5)
        assert not run.done()
        (place.home / file.name).rename(file)

    assert (await run).steps[0].ok
    assert scheduler.submitted == [PROBE, FIRST]


async def test_modules_are_loaded_and_their_software_is_seen_in_the_sandbox(cluster, tmp_path, monkeypatch):
    tool = tmp_path / "apps" / "solver" / "bin" / "solver"
    tool.parent.mkdir(parents=True)
    tool.write_text('#!/bin/sh\necho "solved $SOLVER_MODE"')
    tool.chmod(0o755)
    (tmp_path / "init").mkdir()
    load = f"export PATH={tool.parent}:$PATH SOLVER_MODE=fast"
    (tmp_path / "init" / "bash").write_text(f'module() {{ [ "$2" = solver/1 ] && {load} || ! echo "no module $2"; }}')
    monkeypatch.setenv("MODULESHOME", str(tmp_path))
    _, place = cluster("pbs", modules=["solver/1"])

    assert (await place.run("solver")).stdout == "solved fast\n"
    with pytest.raises(BadInput, match="no module absent"):
        await place.new_executor(modules=["absent"]).start()


async def test_the_queue_is_capped(cluster):
    scheduler, place = cluster("slurm", max_queued_jobs=2)
    await place.executor.start()
    scheduler.set("never_run")
    runs = [asyncio.create_task(place.run("true")) for _ in range(3)]
    await eventually(lambda: len(scheduler.submitted) == 3)
    listings = len(scheduler.calls("squeue"))
    await eventually(lambda: len(scheduler.calls("squeue")) > listings + 1)

    assert len(scheduler.submitted) == 3
    scheduler.end(FIRST, "cancelled")
    await eventually(lambda: len(scheduler.submitted) == 4)
    assert sum(run.done() for run in runs) == 1


async def test_200_jobs_share_one_status_command_every_two_seconds(cluster):
    scheduler, place = cluster("slurm", max_queued_jobs=200, poll_interval=2)
    await place.executor.start()
    scheduler.set("never_run")
    runs = [asyncio.create_task(place.run("true")) for _ in range(200)]
    await eventually(lambda: len(scheduler.submitted) == 201 and len(scheduler.calls("squeue")) >= 3, 250)

    await place.executor.close()

    times = [time for time, _ in scheduler.calls("squeue")]
    assert min(later - earlier for earlier, later in itertools.pairwise(times)) >= 2
    assert sorted(job for _, jobs in scheduler.calls("scancel") for job in jobs) == scheduler.submitted[1:]
    assert all(run.cancelled() for run in runs)
