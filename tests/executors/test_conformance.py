"""What every executor must do. Commands keep to plain `sh`, because the test image has nothing else."""

import asyncio
import socket

import pytest

from ari.executors.protocol import Handover, Step
from support.places import KEY, alive, eventually, marked_sleep


@pytest.fixture(params=["bwrap", "landlock", "apptainer", "podman", "slurm", "pbs", "torque", "lsf"])
def place(request, make_place, settings_for):
    return make_place(settings_for(request.param) | {"max_output_mb": 2, "max_processes": 24})


async def results_of(place, *steps):
    return (await place.executor.run(place.job(*steps))).steps


async def test_steps_run_in_order_and_report_what_happened(place):
    environment = await place.executor.start()
    work, score = place.folder(old="old", edited="a"), place.folder(trusted="mine")
    outputs = "echo b >edited; mkdir d; echo new >d/new; echo x >trusted; ln -s /etc/passwd link; mkfifo pipe"
    job = place.job(
        Step(f'echo "$GIVEN"; echo warning >&2; cat; {outputs}', work, 60, env={"GIVEN": "a, 'b' $c"}),
        Step("ls; cat edited d/new trusted; exit 3", score, 60, handover=Handover("^trusted$"), needs_previous=True),
        Step("touch ran", score, 60, needs_previous=True),
        Step(r"printf '\377\376\201精度 ok'", work, 60),
    )

    result = await place.executor.run(job)

    first, second, third, fourth = result.steps
    assert (first.exit_code, first.stdout, first.stderr) == (0, "a, 'b' $c\n", "warning\n")
    assert (second.ending, second.exit_code) == ("exited", 3)
    assert second.stdout.split() == ["d", "edited", "trusted", "b", "new", "mine"]
    assert third.ending == "skipped"
    assert not (score / "ran").exists()
    assert fourth.stdout == "\ufffd" * 3 + "精度 ok"
    assert result.host.sandbox == environment.host.sandbox != "none"
    assert result.host.executor == place.settings.get("executor", "local")
    assert ("@sha256:" in (result.host.container or "")) == ("container_image" in place.settings)


async def test_a_step_sees_its_own_folder_and_its_inputs_and_nothing_else(place):
    data, sibling, own = place.home / "data", place.folder(notes="private"), place.folder()
    data.mkdir()
    (data / "rows").write_text("shared")
    (own / "data").symlink_to(data)
    private = [place.home / "answers", data / ".env", place.run_dir / "events.jsonl", sibling / "notes"]
    for file in private:
        file.write_text("private")
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        reading, writing, leaving, finding = await results_of(
            place,
            Step("; ".join(f"cat '{file}'" for file in [*private, "data/rows"]), own, 60, [data]),
            Step(
                f"echo x >data/rows; echo x >'{sibling}/notes'; echo x >../new; echo x >$TMPDIR/left", own, 60, [data]
            ),
            Step(f"nc -w 1 127.0.0.1 {port}; bash -c ': <>/dev/tcp/127.0.0.1/{port}'", own, 60),
            Step("env; cat /proc/[0-9]*/environ; cat $TMPDIR/left", own, 60),
        )
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()

    assert reading.stdout == "shared"
    assert writing.ok
    assert [(data / "rows").read_text(), (sibling / "notes").read_text()] == ["shared", "private"]
    assert not (own.parent / "new").exists()
    assert not leaving.ok
    assert "PYTHONUNBUFFERED" in finding.stdout
    assert KEY not in finding.output
    assert "left" in finding.stderr  # Each step has a /tmp of its own.
    assert not any(KEY.encode() in file.read_bytes() for file in place.run_dir.path.rglob("*") if file.is_file())


async def test_limits_end_the_whole_tree_and_the_job_goes_on(place):
    sleep, folder = marked_sleep(), place.folder()

    looping, daemon, flood, forking = await results_of(
        place,
        Step(f"setsid {sleep} & echo line; {sleep}", folder, 4 if "container_image" in place.settings else 2),
        Step(f"(setsid {sleep} &); echo done", folder, 60),
        Step("yes", folder, 60),
        Step(f"for i in $(seq 40); do {sleep} & done; wait", folder, 60),
    )

    assert (looping.ending, looping.exit_code, looping.stdout) == ("timeout", None, "line\n")
    assert (daemon.exit_code, daemon.stdout) == (0, "done\n")
    assert flood.ending == "output"
    assert len(flood.stdout) < 400_000
    assert forking.ending == "processes"
    assert not alive(sleep)


async def test_cancelling_or_closing_ends_our_jobs(place):
    first, second = marked_sleep(), marked_sleep()
    runs = [asyncio.create_task(place.run(f"setsid {sleep} & {sleep}")) for sleep in (first, second)]
    await eventually(lambda: len(alive(first)) == len(alive(second)) == 2)

    runs[0].cancel()
    await asyncio.wait(runs[:1])
    await eventually(lambda: not alive(first))
    assert len(alive(second)) == 2

    await place.executor.close()
    await eventually(lambda: not alive(second))
    assert all(run.cancelled() for run in runs)
    assert not any(place.executor.has(f"job-{number}") for number in range(4))
