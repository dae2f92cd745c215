"""The local executor under each sandbox, on experiments that misbehave in small, bounded ways."""

import asyncio
import itertools
import os
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pytest

from ari.errors import BadInput
from ari.executors.factory import diagnose
from ari.executors.protocol import Handover, Step
from ari.protocol.goal import ProvidedFile
from support.needs import need_programs
from support.places import KEY, alive, eventually, marked_sleep

confining = pytest.mark.parametrize("sandbox", ["bwrap", "landlock"])
every_sandbox = pytest.mark.parametrize("sandbox", ["bwrap", "landlock", "none"])


@confining
async def test_secrets_stay_out_of_sight_inside_a_readable_folder(sandbox, make_place, tmp_path):
    project = tmp_path / "project"
    (project / "data").mkdir(parents=True)
    answers = project / "data" / "answers.csv"
    (tmp_path / "alias").symlink_to(project)
    hidden = ProvidedFile(path="answers.csv", source=str(answers), access="hidden")
    goal = {"environment": (str(tmp_path / "alias"),), "files": (hidden,)}
    place = make_place({"sandbox": sandbox}, goal, project / "goal")
    secrets = [answers, project / ".env", place.home / "goal.md", place.run_dir / "log", place.folder() / "sibling"]
    for file in secrets:
        file.write_text("secret")
    (project / "data" / "rows.csv").write_text("public")
    files = [file.relative_to(project) for file in (*secrets, project / "data" / "rows.csv")]

    reading = await place.run("; ".join(f"cat '{tmp_path}/{top}/{f}'" for top in ("project", "alias") for f in files))
    scoring = await place.run(f"cat {answers}", readable=[answers])

    assert reading.stdout == "public" * 2
    assert scoring.stdout == "secret"


def test_the_goals_own_folder_cannot_be_the_environment(make_place, tmp_path):
    with pytest.raises(BadInput, match="must not see"):
        make_place(goal={"environment": (str(tmp_path / "goal"),)})


async def test_a_protected_file_is_read_only_and_a_link_in_its_place_is_not_followed(make_place):
    place = make_place({"sandbox": "bwrap"})
    folder = place.folder(evaluator="honest")
    (place.home / "answers").write_text("secret")
    (folder / "swapped").symlink_to(place.home / "answers")

    readable = [folder / "evaluator", folder / "swapped"]
    result = await place.run("echo x >evaluator; rm -f evaluator; cat evaluator swapped", folder, readable=readable)

    assert result.stdout == "honest"


async def test_a_handover_writes_through_no_link_and_refuses_a_huge_sparse_file(make_place):
    place = make_place({"max_disk_gb": 0.01})
    work, score, outside = place.folder(), place.folder(), place.folder(kept="kept")
    (score / "data").symlink_to(outside)
    (score / "kept").symlink_to(outside / "kept")
    scoring = Step("ls -p", score, 60, handover=Handover("^$"))
    writing = "mkdir data; echo x >data/kept; echo x >kept; echo x >fine; echo x >locked; chmod 0 locked"

    first = await place.executor.run(place.job(Step(writing, work, 60), scoring))
    second = await place.executor.run(place.job(Step("truncate -s 1G big", work, 60), scoring))

    assert "fine" in first.steps[1].stdout
    assert (outside / "kept").read_text() == "kept"
    assert second.steps[1].ending == "disk"


@confining
@pytest.mark.parametrize(
    ("command", "ending"),
    [
        ("for i in 1 2 3; do python -c 'import time; a = b\"x\" * 40_000_000; time.sleep(99)' & done; wait", "memory"),
        ("head -c 30000000 /dev/urandom >big; sleep 99", "disk"),
    ],
)
async def test_the_limits_count_all_processes_together(sandbox, command, ending, make_place):
    place = make_place({"sandbox": sandbox, "memory_gb": 0.1, "max_disk_gb": 0.02})

    assert (await place.run(command)).ending == ending


async def test_files_in_the_private_tmp_count_as_memory(make_place):
    place = make_place({"sandbox": "bwrap", "memory_gb": 0.1})

    assert (await place.run("head -c 120000000 /dev/zero >/tmp/big; sleep 99")).ending == "memory"


async def test_long_output_keeps_its_start_and_a_long_last_line(make_place):
    result = await make_place().run("echo first; seq 300000; python -c 'print(\"r\" * 250_000)'")

    assert result.stdout.startswith("first\n")
    assert "bytes cut" in result.stdout
    assert result.stdout.splitlines()[-1] == "r" * 250_000


@pytest.mark.parametrize("command", ["echo \0", "echo " + "x" * 200_000, "echo \ud800"], ids=["nul", "long", "half"])
async def test_a_command_that_cannot_start_is_a_result(command, make_place):
    result = await make_place().run(command)

    assert (result.exit_code, result.stderr[:11]) == (126, "The command")


_RUN_AND_HANG = """
import asyncio, pathlib, sys
from support.places import Place
asyncio.run(Place(pathlib.Path(sys.argv[1]), {"sandbox": sys.argv[2]}).run(sys.argv[3]))
"""


@every_sandbox
async def test_nothing_of_ours_survives_kill_9_and_a_bystander_does(sandbox, tmp_path):
    ours, theirs = marked_sleep(), marked_sleep()
    env = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
    argv = [sys.executable, "-c", _RUN_AND_HANG, tmp_path, sandbox, f"(setsid {ours} &); {ours}; true"]
    with subprocess.Popen(theirs.split()) as bystander, subprocess.Popen(argv, env=env) as ari:
        try:
            await eventually(lambda: len(alive(ours)) == 2)
            ari.kill()
            await eventually(lambda: not alive(ours))
            assert bystander.poll() is None
        finally:
            ari.kill()
            bystander.kill()


@confining
async def test_a_step_cannot_signal_ari(sandbox, make_place):
    assert not (await make_place({"sandbox": sandbox}).run(f"kill -0 {os.getpid()}")).ok


@confining
async def test_the_network_opens_only_when_the_step_asks(sandbox, make_place):
    place, heard = make_place({"sandbox": sandbox}), []

    class Listener(asyncio.DatagramProtocol):
        def datagram_received(self, data, _):
            heard.append(data)

    server, _ = await asyncio.get_running_loop().create_datagram_endpoint(Listener, ("127.0.0.1", 0))
    port = server.get_extra_info("sockname")[1]
    await place.run(f"printf closed >/dev/udp/127.0.0.1/{port}")
    await place.run(f"printf open >/dev/udp/127.0.0.1/{port}", network=True)

    assert await eventually(lambda: heard) == [b"open"]
    server.close()


@confining
async def test_compilers_and_multiprocessing_work(sandbox, make_place):
    need_programs("gcc")
    place = make_place({"sandbox": sandbox})
    folder = place.folder(**{"a.c": "int main() { return 7; }"})

    pool = "python3 -c 'import multiprocessing as m; print(m.Pool(2).map(abs, [-1]))'"
    result = await place.run(f"{pool} && gcc a.c && ./a.out", folder)

    assert (result.stdout, result.exit_code) == ("[1]\n", 7)


def put_first_on_path(monkeypatch, folder, **scripts):
    folder.mkdir()
    for name, script in scripts.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")


async def test_a_bubblewrap_that_does_not_confine_is_passed_over_or_refused(make_place, tmp_path, monkeypatch):
    lax = 'while [ "$1" != --chdir ]; do shift; done; cd "$2"; shift 3; exec "$@"'
    put_first_on_path(monkeypatch, tmp_path / "bin", bwrap=lax)

    assert (await make_place().executor.start()).host.sandbox == "landlock"
    with pytest.raises(BadInput, match=r"(?s)bwrap: it let a file outside be read.*--sandbox none"):
        await make_place({"sandbox": "bwrap"}).executor.start()


async def test_apptainer_serves_as_a_sandbox_where_nothing_else_does(make_place, monkeypatch):
    need_programs("apptainer")
    monkeypatch.setattr("ari.executors.probe._SANDBOXES", ("apptainer",))
    place = make_place()
    (place.home / "answers").write_text("secret")

    host = (await place.executor.start()).host
    result = await place.run(f"python -c 'import pydantic; print(1)'; cat {place.home}/answers")

    assert (host.sandbox, host.container, result.stdout) == ("apptainer", None, "1\n")


def write_wheel(folder, name):
    folder.mkdir(exist_ok=True)
    info = f"{name}-1.0.dist-info"
    with zipfile.ZipFile(folder / f"{name}-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{name}.py", "VALUE = 42")
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/RECORD", "")


async def test_packages_go_once_into_a_layer_over_the_users_environment(make_place, tmp_path, monkeypatch):
    theirs = tmp_path / "goal" / "venv"
    venv.create(theirs, symlinks=True)  # With no pip.
    site_packages = next(theirs.glob("lib/*/site-packages"))
    (site_packages / "their_own.py").write_text("VALUE = 1")
    write_wheel(tmp_path / "wheels", "extra")
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    (tmp_path / "pip.conf").write_text(f"[global]\nno-index = true\nfind-links = {tmp_path / 'wheels'}\n")
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    place = make_place(goal={"environment": (str(theirs),)})

    environment = await place.executor.install(["extra>=1"], wheels_only=True)
    (tmp_path / "wheels" / "extra-1.0-py3-none-any.whl").unlink()
    again = await place.new_executor().install(["extra>=1"], wheels_only=True)
    script = "-c 'import extra, their_own; print(extra.VALUE + their_own.VALUE)'"
    result = await place.run(f"python {script}; python3 {script}")

    assert environment.packages["extra"] == again.packages["extra"] == "1.0"
    assert {"extra", "their_own", "json"} <= set(environment.modules)
    assert "pydantic" not in environment.modules
    assert result.stdout == "43\n43\n"
    assert [file.name for file in site_packages.iterdir()] == ["their_own.py"]
    with pytest.raises(BadInput, match="No matching distribution found for absent"):
        await place.executor.install(["absent"], wheels_only=True)


@pytest.mark.parametrize("name", ["--index-url=x", "a; rm b", "a @ file:///b", "../a", "a.whl", "git+file:///a", ""])
async def test_only_plain_requirements_are_installed(name, make_place):
    with pytest.raises(BadInput, match="not a package name"):
        await make_place().executor.install([name], wheels_only=True)


async def test_our_own_python_plots_and_cannot_spoil_the_font_cache(make_place):
    place = make_place()
    spoil = 'for f in "$MPLCONFIGDIR"/*.json; do echo spoilt >"$f"; done'

    plotting = await place.run(f"python -c 'import matplotlib.font_manager' && env && {spoil}", python="ari")
    later = await place.run('head -c 1 "$MPLCONFIGDIR"/fontlist*.json', python="ari")

    assert plotting.ok, plotting.output
    assert KEY not in plotting.output
    assert later.stdout[-1] == "{"


async def test_an_exclusive_job_runs_alone_with_every_core(make_place):
    place = make_place({"parallel": 256})
    step = Step("date +%s.%N; sleep 0.2; date +%s.%N; echo $OMP_NUM_THREADS", place.folder(), 60)
    await place.executor.start()

    results = await asyncio.gather(*(place.executor.run(place.job(step, exclusive=n == 1)) for n in range(3)))

    before, alone, after = ([float(word) for word in result.steps[0].stdout.split()] for result in results)
    assert before[1] < alone[0] < alone[1] < after[0]
    assert [before[2], alone[2]] == [1, results[1].host.cpus]
    assert results[2].waited > results[0].waited


LISTING = """\
GPU 0: Card A (UUID: GPU-aaaa)
GPU 1: Card B (UUID: GPU-bbbb)
  MIG 1g.10gb     Device  0: (UUID: MIG-b0)
  MIG 1g.10gb     Device  1: (UUID: MIG-b1)
"""


async def test_jobs_that_need_a_gpu_never_share_one(make_place, tmp_path, monkeypatch):
    put_first_on_path(monkeypatch, tmp_path / "bin", **{"nvidia-smi": f"echo '{LISTING}'"})
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0,MIG-b1")
    place = make_place({"gpus": 1})
    step = Step("echo $CUDA_VISIBLE_DEVICES; date +%s.%N; sleep 0.3; date +%s.%N", place.folder(), 60)

    results = await asyncio.gather(*(place.executor.run(place.job(step, owner=str(n))) for n in range(4)))

    uses = sorted(result.steps[0].stdout.split() for result in results)
    assert {use[0] for use in uses} == {"GPU-aaaa", "MIG-b1"}
    assert all(a[0] != b[0] or a[2] < b[1] for a, b in itertools.pairwise(uses))
    assert {result.host.gpus for result in results} == {("Card A",), ("Card B MIG 1g.10gb",)}
    assert (await place.run("echo cuda >/proc/self/comm")).ok  # CUDA does not start unless it can name its threads.
    with pytest.raises(BadInput, match=r"needs 3 GPU\(s\) and this machine has 2"):
        await make_place({"gpus": 3}).executor.start()


async def test_a_machine_without_a_gpu_says_so(make_place, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    place = make_place()

    assert (await place.executor.start()).host.gpus == ()
    assert (await place.run('echo "[$CUDA_VISIBLE_DEVICES]"')).stdout == "[]\n"


def test_the_doctor_is_told_which_sandbox_works():
    sandbox = diagnose()[0]

    assert (sandbox.name, sandbox.ok) == ("sandbox", True)
    assert "self-test" in sandbox.detail
