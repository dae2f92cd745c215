"""The README's example paper, which a released ARI wrote: every later one must still be able to check it."""

import re
import shlex
import shutil

import pytest

from ari.cli import execute
from support.needs import REPOSITORY

COMMANDS = re.findall(r"^ari .*showcase.*", (REPOSITORY / "README.md").read_text(), re.MULTILINE)


@pytest.fixture(autouse=True)
def checkout(tmp_path, monkeypatch):
    shutil.copytree(REPOSITORY / "docs/showcase", tmp_path / "docs/showcase")
    monkeypatch.chdir(tmp_path)


def exit_codes():
    return [execute(shlex.split(command, comments=True)[1:]) for command in COMMANDS]


def test_the_readme_s_commands_verify_the_paper():
    assert exit_codes() == [0, 0]


def test_without_its_readings_only_its_anchored_numbers_are_checked(tmp_path, capsys):
    (tmp_path / "docs/showcase/full_paper.readings.json").unlink()

    assert exit_codes() == [0, 5]
    assert "55 anchored numbers hold" in capsys.readouterr().out


def test_a_better_packing_than_was_measured_is_refused(tmp_path):
    paper = tmp_path / "docs/showcase/full_paper.tex"
    before, _, after = paper.read_text().partition("was 2.635983")
    assert after
    paper.write_text(f"{before}was 2.635993{after}")

    assert exit_codes() == [0, 4]
