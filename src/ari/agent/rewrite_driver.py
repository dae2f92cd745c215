"""The `rewrite` driver, for models that cannot call tools: a reply is one whole file, or edits to a long one."""

import asyncio
import re
from pathlib import PurePosixPath
from typing import Any

from ari.agent.authoring import EVALUATOR, SOLVER
from ari.agent.briefing import run_facts
from ari.agent.coding import edited, save
from ari.agent.loop import Ending
from ari.agent.workbench import Workbench
from ari.errors import ModelFailed, ToolError
from ari.llm.messages import Message, system, user
from ari.llm.replies import CodeBlock, code_blocks
from ari.measure.files import read_regular
from ari.measure.sources import MAX_SOURCE_BYTES, is_locked
from ari.prompts import prompt
from ari.protocol.code_files import is_code
from ari.text import one_line

SPARE_TOKENS = 120  # Beyond about one and a half times the file's own.

LONG_FILE = 1500  # Characters, past which writing a file out again takes longer than all else.

_EDIT_START = "<<<<< SEARCH"
_EDIT = re.compile(r"^<{5,9} SEARCH *\n(.*?)^={5,9} *\n(.*?)^>{5,9} REPLACE", re.MULTILINE | re.DOTALL)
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
    """The file to rewrite: the one that the node's direction, the goal or the commands name, in that order."""
    state, plan = bench.run.state, bench.run.plan
    command = bench.authoring.command if bench.authoring else plan.run or plan.evaluate or ""
    texts = (bench.node.direction, state.goal.text, command)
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
    variables |= {"light": light, "language": _language(path), "by_edits": len(current or "") > LONG_FILE}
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
        try:
            content = _new_content(reply.content.replace("\r\n", "\n"), path, current)
        except ToolError as error:
            messages += [reply, user(f"{error} Reply with all of {path} in one code block.")]
            continue
        save(bench.caller, path, content)
        return one_line(re.sub(r"(`{3,}).*?\1", " ", _EDIT.sub(" ", reply.content), flags=re.DOTALL), 600)
    raise ModelFailed(f"The model did not return {path} in a code block.")


def _new_content(reply: str, path: str, current: str | None) -> str:
    if current is not None and (edits := _EDIT.findall(reply)):
        if len(edits) < reply.count(_EDIT_START):
            raise ToolError("One of those edits is not complete.")
        for old, new in edits:
            try:
                current = edited(path, current if current.endswith("\n") else current + "\n", old, new)
            except ToolError as error:
                raise ToolError("Each SEARCH part must occur exactly once in the file, and one does not.") from error
        return current
    if (block := _the_file(code_blocks(reply), path)) and _EDIT_START not in block.code:
        return block.code
    raise ToolError("That has no complete code block.")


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
