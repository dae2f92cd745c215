"""An agent that sees only the paper's text writes `reproduce.sh`, which is then run from a clean start."""

import asyncio
import json
from pathlib import Path
from typing import Any

from ari.agent.coding import save
from ari.agent.loop import Ending, react
from ari.context import RunContext
from ari.errors import ModelFailed, ToolError, ToolsUnsupported
from ari.executors.protocol import Job, Step
from ari.llm.messages import user
from ari.llm.replies import code_blocks
from ari.measure.files import read_regular, remove_tree, walk, write_regular
from ari.prompts import prompt
from ari.protocol.code_files import is_code
from ari.records import Record, fingerprint, sha256
from ari.reproduce.rerun import execution_record
from ari.reproduce.rubric import LOG, SCRIPT, Contract
from ari.tools.catalog import tools_of
from ari.tools.tool import Caller, Tool, relative_path

ROLE = "replicate"
SANDBOX = "repro_sandbox"
MAX_FILES = 200
MAX_FILE_BYTES = 2**20


class Replica(Record):
    """`ors_replicator.json`. Files are given as path to blob."""

    paper_sha256: str
    model: str
    ending: str
    sources: dict[str, str]
    outputs: dict[str, str]  # The start of each file that running the script made or changed.
    log: str | None  # None: there was no script to run.
    missing: tuple[str, ...]  # Of the rubric's expected artifacts.
    execution: dict[str, Any]


@Tool
async def submit(caller: Caller, summary: str) -> str:
    """Hand in your folder, once reproduce.sh works. This ends your work."""
    if read_regular(caller.folder, SCRIPT, MAX_FILE_BYTES) is None:
        raise ToolError(f"There is no {SCRIPT} in your folder. Write it, then submit again.")
    return "Submitted."


async def replicate(run: RunContext, paper: str, contract: Contract) -> Replica:
    key = "replica-" + fingerprint([paper, contract, run.models.name(ROLE)])[:16]
    written = await run.journal.once(f"{key}/written", lambda: _write(run, key, paper, contract), dict[str, Any])
    ran = await run.journal.once(f"{key}/ran", lambda: _execute(run, key, written["sources"], contract), dict[str, Any])
    run.executor.forget(key)
    replica = Replica(paper_sha256=sha256(paper.encode()), model=run.models.name(ROLE), **written, **ran)
    await asyncio.to_thread(_lay_out, run, replica, key)
    return replica


async def _write(run: RunContext, key: str, paper: str, contract: Contract) -> dict[str, Any]:
    caller = Caller(run, run.dir.scratch(f"{key}-agent"))
    caller.folder.mkdir(parents=True, exist_ok=True)
    environment = run.state.environment
    facts = {"paper": paper, "contract": contract, "environment": environment, "network": run.state.goal.network}
    ending = await _with_tools(caller, key, facts) if run.models.can_call_tools(ROLE) else None
    ending = ending or await _in_one_reply(caller, facts)
    if ending.kind == "model_failed":  # Not the paper's fault, so it must not become a score of nothing.
        raise ModelFailed(f"The replicating model failed: {ending.reason}")
    by_tool = caller.written | _written_earlier(caller, key)
    # Results left by its trial runs stay out: only what the script makes from a clean start is evidence.
    paths = [
        path
        for path, _ in walk(caller.folder)
        if path in by_tool or (is_code(path) and "site-packages" not in path and "/." not in f"/{path}")
    ]
    wanted = sorted(set(paths) - {*contract.expected_artifacts, LOG}, key=lambda path: (path not in by_tool, path))
    files = {path: read_regular(caller.folder, path, MAX_FILE_BYTES) for path in wanted[:MAX_FILES]}
    sources = {path: run.blobs.put(data) for path, data in files.items() if data is not None}
    return {"ending": f"{ending.kind}. {ending.reason}".strip(". "), "sources": sources}


async def _with_tools(caller: Caller, key: str, facts: dict[str, Any]) -> Ending | None:
    settings = caller.run.settings
    try:
        return await react(
            caller,
            role=ROLE,
            key=key,
            messages=[user(prompt("reproduce/replicate", tools=True, **facts))],
            tools=[*tools_of("coding").values(), submit],
            final_tool=submit.name,
            max_steps=settings.replicator_steps,
            timeout=settings.timeout_node,
        )
    except ToolsUnsupported:
        return None


async def _in_one_reply(caller: Caller, facts: dict[str, Any]) -> Ending:
    reply = await caller.run.models.chat(ROLE, [user(prompt("reproduce/replicate", tools=False, **facts))])
    if not (blocks := code_blocks(reply.content)):
        return Ending("stuck", "Its reply held no code.")
    save(caller, "main.py", max((block.code for block in blocks), key=len))
    save(caller, SCRIPT, "#!/bin/sh\npython main.py\n")
    return Ending("submitted")


def _written_earlier(caller: Caller, key: str) -> set[str]:
    """After a resume its tool calls are not made again, so the journal must say which files they wrote."""
    calls = (call for name, call in caller.run.state.tool_calls.items() if name.startswith(key) and not call.failed)
    arguments = (json.loads(caller.run.blobs.get(call.arguments)) for call in calls if call.tool == "write_code")
    return {relative_path(caller, given["path"]) for given in arguments}


async def _execute(run: RunContext, key: str, sources: dict[str, str], contract: Contract) -> dict[str, Any]:
    if SCRIPT not in sources:
        execution = {"executed": False, "skipped_reason": f"There is no {SCRIPT}."}
        return {"outputs": {}, "log": None, "missing": contract.expected_artifacts, "execution": execution}
    folder = run.dir.scratch(key)
    if not run.executor.has(key):
        _fill(run, folder, sources)
    step = Step(f"bash {SCRIPT}", folder, contract.max_runtime_sec, network=run.state.goal.network)
    result = await run.executor.run(Job(key, [step], queued=True, exclusive=run.plan.exclusive))
    outputs = await asyncio.to_thread(_outputs, run, folder, sources, contract)
    log = f"{result.steps[0].output}\n[{SCRIPT} {result.steps[0].problem or 'exited with status 0'}]"
    return {
        "outputs": outputs,
        "log": run.blobs.put_text(log.lstrip()),
        "missing": [path for path in contract.expected_artifacts if path not in outputs],
        "execution": execution_record(result),
    }


def _outputs(run: RunContext, folder: Path, sources: dict[str, str], contract: Contract) -> dict[str, str]:
    paths = [path for path, _ in walk(folder) if "__pycache__" not in path and "/." not in f"/{path}"]
    paths.sort(key=lambda path: (path not in contract.expected_artifacts, path.count("/")))
    files = {path: read_regular(folder, path, MAX_FILE_BYTES, start=0) for path in paths[: len(sources) + MAX_FILES]}
    return {path: run.blobs.put(data) for path, data in files.items() if data and sha256(data) != sources.get(path)}


def _fill(run: RunContext, folder: Path, files: dict[str, str]) -> None:
    remove_tree(folder)
    folder.mkdir(parents=True)
    for path, blob in files.items():
        data = run.blobs.get(blob)
        write_regular(folder, path, data, executable=data.startswith(b"#!"))


def _lay_out(run: RunContext, replica: Replica, key: str) -> None:
    """Leave the replica's code where the user can read it."""
    _fill(run, run.dir / SANDBOX, replica.sources | ({LOG: replica.log} if replica.log else {}))
    for name in (key, f"{key}-agent"):
        remove_tree(run.dir.scratch(name))
