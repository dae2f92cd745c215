"""The `rewrite` driver: the model returns one whole file in a code block. For models that cannot call tools."""

import asyncio
import re
from pathlib import PurePosixPath
from typing import Any

from ari.agent.authoring import EVALUATOR, SOLVER
from ari.agent.briefing import run_facts
from ari.agent.coding import save
from ari.agent.loop import Ending
from ari.agent.workbench import Workbench
from ari.errors import ModelFailed, ToolError
from ari.evidence.files import read_regular
from ari.evidence.sources import MAX_SOURCE_BYTES, is_code, is_locked
from ari.llm.messages import Message, system, user
from ari.llm.replies import CodeBlock, code_blocks
from ari.prompts import prompt
from ari.text import one_line

SPARE_TOKENS = 120  # Beyond about one and a half times the file's own.

_FILE_NAME = re.compile(r"[\w./-]+\.\w+")
_FIRST_SIGNATURE = re.compile(r"[^`]*?^def [^`\n]*:\n", re.MULTILINE)
_NOT_FILES = ("text", "output", "console", "plaintext", "diff")


async def drive(bench: Workbench, facts: dict[str, Any], timeout: float) -> Ending:
    main = _main_file(bench, facts["editable"])
    try:
        async with asyncio.timeout(timeout):
            summaries = [
                await _rewrite(bench, facts, path) for path in ([main, EVALUATOR] if bench.authoring else [main])
            ]
    except TimeoutError:
        return Ending("timeout", "It ran out of time.")
    except (ModelFailed, ToolError) as error:
        return Ending("model_failed", str(error))
    return Ending("submitted", arguments={"summary": summaries[0]})


def _main_file(bench: Workbench, editable: list[str]) -> str:
    """The file to rewrite: the one that the node's direction, the commands or the goal names, in that order."""
    state, plan = bench.run.state, bench.run.plan
    command = bench.authoring.command if bench.authoring else plan.run or plan.evaluate or ""
    texts = (bench.node.direction, command, state.goal.text)
    named = [name.removeprefix("./") for text in texts for name in _FILE_NAME.findall(text)]
    to_create = [name for name in named if is_code(name) and not is_locked(state, name) and name != EVALUATOR]
    existing = [name for name in (*named, *editable) if name in editable and name != EVALUATOR]
    if bench.authoring:
        return next((name for name in _FILE_NAME.findall(command) if is_code(name)), SOLVER)
    return next(iter([*filter(is_code, existing), *existing, *to_create]), SOLVER)


async def _rewrite(bench: Workbench, facts: dict[str, Any], path: str) -> str:
    run, node = bench.run, bench.node
    # From the parent, not the folder: after a resume the folder may hold this very reply already.
    blob = run.state.sources(bench.inherited.changes).get(path)
    current = run.blobs.text(blob) if blob else None
    solver = read_regular(bench.caller.folder, _main_file(bench, facts["editable"]), MAX_SOURCE_BYTES) or b""
    variables = run_facts(run) | facts | {"path": path, "current": current, "solver": solver.decode(errors="replace")}
    light = run.settings.is_light
    variables |= {"light": light, "language": _language(path)}
    messages: list[Message] = [
        system(prompt("agent/rewrite", **variables)),
        user(prompt("agent/rewrite_light" if light else "agent/rewrite_task", **variables)),
    ]
    # Left to itself, a small model spends half its time on explaining the code, or rambles for minutes.
    room = SPARE_TOKENS + len(current) // 2 if light and current else None
    code_alone = reply_pattern(path, current if node.label != "debug" else None)
    for attempt in range(2):
        key = f"{node.id}/rewrite/{path}/{attempt}"
        reply = await run.models.chat("node", messages, node=node.id, key=key, pattern=code_alone, max_tokens=room)
        if block := _the_file(code_blocks(reply.content), path):
            save(bench.caller, path, block.code)
            return one_line(re.sub(r"(`{3,}).*?\1", " ", reply.content, flags=re.DOTALL), 600)
        messages += [reply, user(f"That has no complete code block. Reply with all of {path} in one code block.")]
    raise ModelFailed(f"The model did not return {path} in a code block.")


def reply_pattern(path: str, current: str | None) -> str:
    """One code block and nothing else. Told to keep a function's name, a small model renames it every other time."""
    start = ""
    if path.endswith(".py") and (head := _FIRST_SIGNATURE.match(current or "")):
        literal = re.sub(r"[\\.^$*+?()\[\]{}|]", r"\\\g<0>", head[0])  # re.escape's "\ " is unknown to the grammar.
        start = f"(import [a-z]+\n\n?){{0,2}}{literal}"
    return f"```{re.escape(_language(path))}\n{start}([^`]|`[^`])+```"


def _the_file(blocks: list[CodeBlock], path: str) -> CodeBlock | None:
    """Replies often add a usage example or some output; the file itself is the longest block."""
    files = [
        block for block in blocks if block.code.strip() and (block.language not in _NOT_FILES or not is_code(path))
    ]
    return max(files, key=lambda block: len(block.code), default=None)


def _language(path: str) -> str:
    suffix = PurePosixPath(path).suffix.removeprefix(".")
    return "python" if suffix == "py" else suffix
