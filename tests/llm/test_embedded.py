"""Real inference, on the smallest chat model."""

import asyncio
import os
import subprocess
import sys
import time
from typing import Literal

import psutil
import pytest
from pydantic import BaseModel

from ari.errors import BadInput, ModelFailed, ToolsUnsupported
from ari.llm.messages import ToolSpec, user
from ari.machine import Machine
from support.bare_run import bare_run

SMALLEST = "HuggingFaceTB/SmolLM2-135M-Instruct"


class Answer(BaseModel):
    city: Literal["Paris", "Rome"]


def workers():
    return [child for child in psutil.Process().children() if "embedded_worker" in str(child.as_dict(["cmdline"]))]


async def test_it_answers_within_a_grammar_without_keys_noise_or_cost(tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-very-secret")
    machine = Machine()
    async with bare_run(tmp_path, model=f"local/{SMALLEST}", machine=machine) as run:
        async with machine.use(exclusive=True):
            asking = asyncio.create_task(run.models.structured("idea", [user("Name a city.")], Answer))
            await asyncio.sleep(0.2)
            assert not workers()
        assert isinstance(await asking, Answer)
        (worker,) = workers()
        assert "OPENAI_API_KEY" not in worker.environ()

        with pytest.raises(ModelFailed, match="output limit"):
            await run.models.chat("write", [user("Write a long story.")], max_tokens=2)
        with pytest.raises(ModelFailed, match="overflow"):
            await run.models.chat("write", [user("1234567890" * 1000)])
        with pytest.raises(ToolsUnsupported):
            await run.models.chat("node", [user("Go.")], tools=[ToolSpec(name="a", description="", parameters={})])

        writing = asyncio.create_task(run.models.chat("write", [user("Tell a long story. " * 300)]))
        await asyncio.sleep(0.2)
        writing.cancel()
        await asyncio.wait([writing])
        assert not worker.is_running()

    assert run.state.cost_usd == 0
    assert capfd.readouterr().out == ""


async def test_a_worker_that_has_grown_too_much_is_replaced(tmp_path, monkeypatch):
    async def worker_of(run, question):
        await run.models.structured("idea", [user(question)], Answer)
        return workers()

    async with bare_run(tmp_path, model=f"local/{SMALLEST}") as run:
        (first,) = await worker_of(run, "Name a city.")
        assert await worker_of(run, "Name a capital.") == [first]
        monkeypatch.setattr("ari.llm.backends.embedded.MOST_GROWTH", 0)
        (second,) = await worker_of(run, "Name a town.")

    assert second != first


def test_it_dies_with_its_parent():
    starter = (
        "import os, subprocess, sys\n"
        f"command = [sys.executable, '-m', 'ari.llm.backends.embedded_worker', '{SMALLEST}', str(os.getpid())]\n"
        "worker = subprocess.Popen(command, stdout=subprocess.PIPE)\n"
        "print(worker.stdout.readline(), flush=True)\n"
        "worker.wait()"
    )
    # The worker shares this pipe, which stays open: only the parent's death can end it.
    with subprocess.Popen([sys.executable, "-c", starter], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        said = parent.stdout.readline()
        assert b"loaded" in said
        parent.kill()
        with pytest.raises(BrokenPipeError):
            while True:  # Until nobody is left to read. Blanks are no request.
                os.write(parent.stdin.fileno(), b" " * 4096)
                time.sleep(0.05)


async def test_a_folder_that_holds_no_model_is_bad_input(tmp_path):
    (tmp_path / "config.json").write_text("{}")

    async with bare_run(tmp_path, model=f"local/{tmp_path}") as run:
        with pytest.raises(BadInput, match="cannot be loaded"):
            await run.models.chat("idea", [user("Hello.")])
