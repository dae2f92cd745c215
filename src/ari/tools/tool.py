"""A tool is a typed async function. Nodes, workflow stages and MCP clients all call it through this class."""

import copy
import inspect
import os
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from ari.context import RunContext
from ari.errors import ToolError
from ari.llm.messages import ToolSpec
from ari.llm.schemas import lean
from ari.tools.clock import Clock

MAX_PATH = 400  # Bytes. A file with a longer relative path is no part of a candidate.

Condition = Callable[[RunContext], bool]
Amendment = Callable[[list["Tool"]], Awaitable[list["Tool"]]]


async def _unamended(tools: list[Tool]) -> list[Tool]:
    return tools


@dataclass
class Caller:
    """On whose behalf a tool runs. A model cannot choose any of this."""

    run: RunContext
    folder: Path  # Relative paths start here, and a model's paths may not leave it.
    node: str | None = None
    readable: tuple[Path, ...] = ()  # Shared inputs that the folder links to.
    written: set[str] = field(default_factory=set)  # Files that its tools wrote: sources, whatever their kind.
    clock: Clock = field(default_factory=Clock)  # Paused while a tool waits for a queued job.
    node_tools: Amendment = _unamended  # For a stage: gives a node's own tools as the workflow amends them.


class Tool:
    """Made from `async def name(caller: Caller, ...)`, or `name(run: RunContext, ...)` if that is all it needs.

    The docstring describes it to the model. It returns text or anything that pydantic can turn into JSON, and raises
    ToolError for a failure that its caller could mend.
    """

    usable: Condition | None = None  # Whether it can work in this run; by default always.
    done: Condition | None = None  # For one that keeps its own progress in the journal: whether nothing is left to do.
    runless = False  # It needs no particular run.

    def __init__(
        self,
        function: Callable[..., Awaitable[Any]],
        *,
        usable: Condition | None = None,
        done: Condition | None = None,
        runless: bool = False,
    ) -> None:
        self.function, self.usable, self.done, self.runless = function, usable, done, runless
        self.name: str = function.__name__

    def works_in(self, run: RunContext) -> bool:
        return self.usable is None or self.usable(run)

    @cached_property
    def _arguments(self) -> type[BaseModel]:
        _, *parameters = inspect.signature(self.function, eval_str=True).parameters.values()
        fields: dict[str, Any] = {
            p.name: (p.annotation, ... if p.default is p.empty else p.default) for p in parameters
        }
        return create_model(self.name, __config__=ConfigDict(extra="forbid"), **fields)

    @cached_property
    def spec(self) -> ToolSpec:
        description = " ".join((self.function.__doc__ or "").split())
        return ToolSpec(name=self.name, description=description, parameters=lean(self._arguments.model_json_schema()))

    def given(self, first: object) -> Tool:
        """This tool with `first` in the caller's place. It shares the schema, which is slow to make."""
        twin = copy.copy(self)
        twin.spec, twin._arguments = self.spec, self._arguments
        twin.function = lambda caller, **arguments: self.function(first, **arguments)
        return twin

    async def call(self, caller: Caller, arguments: Mapping[str, Any]) -> Any:
        try:
            checked = self._arguments.model_validate(arguments)
        except ValidationError as error:
            problems = "; ".join(
                f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}" for problem in error.errors()
            )
            expected = ", ".join(self._arguments.model_fields)
            raise ToolError(f"Bad arguments for {self.name}({expected}). {problems}") from error
        takes_run = next(iter(inspect.signature(self.function).parameters)) == "run"
        return await self.function(caller.run if takes_run else caller, **dict(checked))


def relative_path(caller: Caller, path: str) -> str:
    """`path` as a plain path within the caller's folder."""
    if not path.isprintable() or len(path.removeprefix(str(caller.folder)).encode()) > MAX_PATH:
        raise ToolError(f"That is no usable file name. Give one of up to {MAX_PATH} printable characters.")
    full = Path(os.path.normpath(caller.folder / path))
    if not full.is_relative_to(caller.folder) or full == caller.folder:
        raise ToolError(f"{path!r} is not a file in your folder. Use a relative path such as `main.py`.")
    return full.relative_to(caller.folder).as_posix()
