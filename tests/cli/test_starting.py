import re
import runpy
import subprocess
import sys
from pathlib import Path

import typer

from ari.api import Summary
from ari.cli import build_app
from ari.cli.output import SUMMARY_KEYS
from ari.protocol.reading import read_goal
from ari.version import __version__
from support.goal_files import access_of, lay_out
from support.needs import REPOSITORY


def test_help_loads_no_heavy_library():
    script = "import sys; from ari.cli import execute; execute(['--help']); print(*sys.modules, file=sys.stderr)"

    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)

    assert "resume" in result.stdout
    assert not {"pydantic", "rich", "asyncio", "httpx", "yaml", "ari.api"} & set(result.stderr.split())


def test_version(ari):
    assert ari("--version").out == f"ari {__version__}\n"


def test_the_starter_goal_reads_cleanly_as_it_is_and_with_its_template(ari):
    assert ari("init").code == 0
    file = Path("goal.md")
    assert (read_goal(file).evaluate, read_goal(file).notes) == (None, ())

    lay_out(Path(), ["solve.py", "evaluate.py", "answers.csv", "data/x"])
    file.write_text(re.sub("<!--|-->", "", file.read_text()))
    assert access_of(read_goal(file))["answers.csv"] == "hidden"


def test_init_never_overwrites(ari):
    Path("goal.md").write_text("Mine.")

    assert ari("init").code == 2
    assert Path("goal.md").read_text() == "Mine."


def test_doctor_says_how_to_mend_a_missing_key_and_shows_none(ari, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-ant-0123456789")

    result = ari("doctor", "--model", "openai/gpt-5")

    assert re.search(r"no +model +openai/gpt-5\n.*Set OPENAI_API_KEY", result.out)
    assert re.search(r"ok +keys +ANTHROPIC_API_KEY", result.out)
    assert "0123456789" not in result.out


def test_the_settings_page_is_current():
    generator = runpy.run_path(str(REPOSITORY / "docs" / "write_settings.py"))

    assert generator["PAGE"].read_text() == generator["page"](), "run `make settings`"


def test_the_manual_names_every_command_and_every_flag_of_run():
    page = (REPOSITORY / "docs" / "commands.md").read_text()
    commands = typer.main.get_command(build_app()).commands
    flags = [parameter.opts[0] for parameter in commands["run"].params if parameter.opts[0].startswith("--")]

    assert [name for name in commands if not re.search(rf"`(ari )?{name}\b", page)] == []
    assert [flag for flag in flags if flag not in page] == []


def test_a_failure_a_run_and_the_manual_have_the_same_keys():
    (example,) = re.findall(r"(?s)```json\n(.*?)```", (REPOSITORY / "docs" / "commands.md").read_text())

    assert tuple(Summary.model_validate_json(example).model_dump()) == SUMMARY_KEYS
