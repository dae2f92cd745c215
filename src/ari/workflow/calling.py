"""Calls a stage's tool, and saves what it returns."""

from collections.abc import Container, Mapping
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from ari.context import RunContext
from ari.errors import ToolError
from ari.records import pretty_json
from ari.tools.catalog import folder_for
from ari.tools.tool import Caller, Tool
from ari.workflow.entries import Stage, file_argument
from ari.workflow.templates import as_text
from ari.workflow.toolbox import Toolbox

MAX_LOADED = 16 * 1024 * 1024


def with_files_loaded(
    run: RunContext, stage: Stage, arguments: Mapping[str, Any], parameters: Container[str]
) -> dict[str, Any]:
    loaded = {}
    for name, value in arguments.items():
        target = file_argument(name, parameters)
        loaded[target or name] = _text_of(run.dir / str(value)) if target or name in stage.load_inputs else value
    return loaded


def _text_of(file: Path) -> str:
    if not file.is_file() or file.stat().st_size > MAX_LOADED:
        raise ToolError(f"Cannot load {file}: it must be a file of at most {MAX_LOADED >> 20} MB.")
    return file.read_text(encoding="utf-8-sig", errors="replace")


async def call_tool(run: RunContext, skills: Toolbox, stage: Stage, tool: Tool, arguments: Mapping[str, Any]) -> Any:
    """The result as JSON data. A number or a mapping goes as text to a parameter that takes text."""
    parameters = tool.spec.parameters.get("properties", {})
    texts = {name for name, schema in parameters.items() if isinstance(schema, dict) and schema.get("type") == "string"}
    fitted = {name: as_text(value) if name in texts else value for name, value in arguments.items()}
    caller = Caller(run, folder_for(run, stage.skill), node_tools=skills.node_tools)
    return to_jsonable_python(await tool.call(caller, fitted), inf_nan_mode="null")


def save_result(run: RunContext, stage: Stage, result: Any, written: Container[str]) -> None:
    """Write the files under `outputs:`, except those that the tool has `written` itself."""
    for key, name in stage.outputs.items():
        if name in written or name in stage.writes:
            continue
        content = _part_for(key, name, result)
        if isinstance(content, bytes):
            run.dir.write(name, content)
        elif content is not None:
            plain = isinstance(content, str) and not name.endswith(".json")
            run.dir.write(name, run.keys.mask(content if plain else pretty_json(content).decode()))


def _part_for(key: str, name: str, result: Any) -> Any:
    """What the entry `key: name` of `outputs:` takes of a result."""
    fields = result if isinstance(result, dict) else {}
    if key != "file":
        return fields.get("bib" if key == "bib_file" else key)
    if name.endswith(".pdf") and (pdf := Path(str(fields.get("pdf_path")))).is_file():
        return pdf.read_bytes()
    return fields.get("latex", result) if name.endswith(".tex") else result
