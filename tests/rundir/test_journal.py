import asyncio
import json
import os
import subprocess
import time
from pathlib import Path

import pytest

from ari import api
from ari.config.keys import Keys, read_env_files
from ari.config.settings import Settings, environment_layers
from ari.errors import BadInput, Stopped
from ari.machine import Machine
from ari.rundir.journal import Journal
from ari.rundir.lease import STALE_AFTER
from ari.rundir.paths import RunDir, find_run
from ari.rundir.reader import JournalReader
from support.bare_run import bare_run
from support.goals import researcher, solver
from support.model_server import call


async def test_keys_never_enter_the_journal_or_its_blobs(tmp_path):
    async with bare_run(tmp_path, keys={"SOME_TOKEN": "secret-0123456789"}) as run:
        run.journal.notice("It said secret-0123456789.")
        run.blobs.put_text("secret-0123456789")
    assert run.state.notices[0].text == "It said [key]."
    assert not [file for file in tmp_path.rglob("*") if file.is_file() and b"secret-0" in file.read_bytes()]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text.replace('"format":2', '"format":3'), "Upgrade ARI"),
        (lambda text: text.replace("notice", "?", 1), "line 2, is damaged"),
    ],
)
async def test_a_damaged_or_newer_journal_is_refused_untouched(tmp_path, damage, message):
    async with bare_run(tmp_path) as run:
        run.journal.notice("one")
        run.journal.notice("two")
    journal = run.dir / "events.jsonl"
    journal.write_text(damaged := damage(journal.read_text()))
    with pytest.raises(BadInput, match=message):
        Journal(run.dir)
    assert journal.read_text() == damaged


async def test_a_holder_on_another_host_keeps_the_lease_while_its_heart_beats(tmp_path, monkeypatch):
    async with bare_run(tmp_path) as run:
        monkeypatch.setattr("socket.gethostname", lambda: "another")
        with pytest.raises(BadInput, match="already running"):
            Journal(run.dir)
        os.utime(run.dir / ".lease/1", (0, time.time() - STALE_AFTER - 1))
        with Journal(run.dir) as second:
            second.notice("mine now")
            with pytest.raises(Stopped, match="taken this run over"):
                run.journal.notice("too late")
    assert [notice.text for notice in JournalReader(run.dir).state.notices] == ["mine now"]


def test_runs_started_in_one_second_get_folders_of_their_own(tmp_path):
    runs = [RunDir.create(tmp_path, "Déjà vu / 研究?") for _ in range(3)]
    assert len({run.id for run in runs}) == 3
    assert all("_Deja_vu" in run.id for run in runs)
    for run in runs:
        run.write("events.jsonl", "")
    with pytest.raises(BadInput, match="Several runs match"):
        find_run("Deja", tmp_path)


def test_the_diff_applies_to_the_users_files(search, tmp_path):
    run = search(
        [
            call("write_code", path="solve.py", content=solver(1.4).strip()),
            call("write_code", path="lib/a b.py", content="x = 1\n"),
        ]
    )
    subprocess.run(["git", "apply"], input=run.diff(), text=True, cwd=tmp_path / "goal", check=True)

    assert (tmp_path / "goal/solve.py").read_text() == solver(1.4).strip()
    assert (tmp_path / "goal/lib/a b.py").read_text() == "x = 1\n"


def test_flags_beat_variables_which_beat_env_files(tmp_path, monkeypatch):
    (tmp_path / ".env").write_bytes(
        b'\xef\xbb\xbfexport ARI_MAX_NODES = "7"\r\nARI_PARALLEL=2 # two\r\n'
        b"ARI_MAX_TIME=1h30m\r\nARI_MODEL_JUDGE=openai/j\r\n"
    )
    monkeypatch.setenv("ARI_PARALLEL", "3")
    monkeypatch.setenv("ARI_MAX_TIME", "5")
    settings = Settings.of({"max_time": "2m", "parallel": None}, *environment_layers([tmp_path]))

    assert (settings.max_nodes, settings.parallel, settings.max_time) == (7, 3, 120)
    assert settings.role_models == {"judge": "openai/j"}
    assert settings.with_profile().max_nodes == 7


def test_a_broken_env_line_is_named_and_not_quoted(tmp_path):
    (tmp_path / ".env").write_text("A=1\nOPENAI_API_KEY: sk-0123456789\n")
    with pytest.raises(BadInput, match="line 2") as caught:
        read_env_files([tmp_path])
    assert "sk-" not in str(caught.value)


@pytest.mark.parametrize("slip", ["ARI_MAX_COSTS", "ari_max_csot", "ARI_MAXCOST", "ARI-MAX-COST"])
def test_a_misspelt_variable_is_refused_and_an_unrelated_one_is_not(tmp_path, slip):
    (tmp_path / ".env").write_text(
        "ARI_SEED=1\nARI_RECURSION_DEPTH=1\nARI_REGISTRY_TOKEN=x\nARI_MCP_TOKEN=x\nMAX_COST=1\n"
    )
    assert environment_layers([tmp_path])[1] == {}

    (tmp_path / ".env").write_text(f"{slip}=1\n")
    with pytest.raises(BadInput, match="Did you mean ARI_MAX_COST"):
        environment_layers([tmp_path])


def test_the_nearest_env_file_gives_the_key(tmp_path):
    for name in ("near", "far"):
        (tmp_path / name).mkdir()
        (tmp_path / name / ".env").write_text(f"OPENAI_API_KEY={name}")
    assert Keys.load([tmp_path / "near", tmp_path / "far"]).get("OPENAI_API_KEY") == "near"


async def test_an_exclusive_user_has_the_machine_alone_and_is_not_starved():
    machine, log = Machine(), []

    async def use(name, exclusive=False):
        async with machine.use(exclusive=exclusive):
            log.append(f"+{name}")
            await asyncio.sleep(0.01)
            log.append(f"-{name}")

    tasks = [asyncio.create_task(use(name, name.isupper())) for name in "abXYc"]
    await asyncio.sleep(0)
    tasks[3].cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
    assert log == ["+a", "+b", "-a", "-b", "+X", "-X", "+c", "-c"]


def test_a_run_stored_in_format_1_opens_whole_and_goes_on(model, tmp_path):
    stored, folder = Path(__file__).with_name("format_1"), RunDir(tmp_path / "checkpoints" / "stored")
    folder.write("events.jsonl", (stored / "events.jsonl").read_bytes())
    for digest, text in json.loads((stored / "blobs.json").read_text()).items():
        folder.write(f"blobs/{digest}", text)

    run = api.open_run(folder.path)
    assert (run.status, run.summary().verdict, run.summary().best.value) == ("done", "improved", abs(1.4 - 2**0.5))
    assert [node["status"] for node in run.nodes()] == ["success", "success", "failed"]
    assert '+open("answer.txt", "w").write("1.4")' in run.diff()

    model.script = researcher(1.41)
    assert api.resume(folder.path, max_nodes=4, max_pairs=5, **model.settings).summary().best.value == abs(
        1.41 - 2**0.5
    )
