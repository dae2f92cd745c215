"""Arguments and flags that several commands share."""

import functools
import inspect
import json
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from ari.errors import BadInput

Command = Callable[..., None]

RunArgument = Annotated[
    str | None, typer.Argument(metavar="[RUN]", help="A run's folder or id; by default the newest.", show_default=False)
]
Workspace = Annotated[
    Path | None, typer.Option("--workspace", metavar="DIR", help="The folder that holds runs; by default ./workspace.")
]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before running commands that a model chose.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON on stdout; progress goes to stderr.")]

# A setting's placeholder (None for a switch) and help. The settings model checks the values, whatever their source.
_FLAGS = {
    "model": ("PROVIDER/NAME", "The model; by default a small embedded one."),
    "base_url": ("URL", "The server of an OpenAI-compatible or Ollama model."),
    "max_nodes": ("N", "Nodes in all, the root included."),
    "parallel": ("N", "Nodes at once, their commands included."),
    "workspace": ("DIR", "The folder that holds runs; by default ./workspace."),
    "until": ("ideas|search|paper", "The last part to run; search includes the confirmation."),
    "offline": (None, "No literature, web or publishing."),
    "venue": ("ID", "The venue whose rubric guides and reviews the paper."),
    "executor": ("local|slurm|pbs|lsf", "Where measurements run."),
    "partition": ("NAME", "The scheduler's partition or queue."),
    "sandbox": ("auto|bwrap|landlock|none", "What confines model-written code."),
    "driver": ("react|rewrite", "Tool calls, or one rewritten file a turn; by default what the model can do."),
    "max_cost": ("USD", "What the run may spend on models; by default 10."),
    "max_time": ("DURATION", "How long the run may take, such as 90m or 8h."),
    "workflow": ("FILE", "A workflow file to lay over the default."),
    "replicate": (None, "Also have a model rebuild the result from the paper alone, and grade it."),
}
_Set = Annotated[
    list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Any other setting; may be repeated.")
]


def setting_flags(*names: str) -> Callable[[Command], Command]:
    """Give a command these flags (by default all) and `--set`. It gets those that were used as `**settings`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_settings(assignments: list[str] | None, **given: Any) -> None:
            flags = {name: value for name in names or _FLAGS if (value := given.pop(name)) is not None}
            command(**given, **(_assigned(assignments or []) | flags))

        added = {name: _annotation(name) for name in names or _FLAGS} | {"assignments": _Set}
        own = [one for one in inspect.signature(command).parameters.values() if one.kind != one.VAR_KEYWORD]
        more = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
            for name, kind in added.items()
        ]
        with_settings.__signature__ = inspect.Signature([*own, *more])  # type: ignore[attr-defined]
        with_settings.__annotations__ = {one.name: one.annotation for one in (*own, *more)}
        return with_settings

    return decorate


def _annotation(name: str) -> Any:
    placeholder, text = _FLAGS[name]
    flag = name.replace("_", "-")
    if placeholder is None:
        return Annotated[bool | None, typer.Option(f"--{flag}/--no-{flag}", help=text, show_default=False)]
    return Annotated[str | None, typer.Option(f"--{flag}", metavar=placeholder, help=text)]


def _assigned(assignments: list[str]) -> dict[str, Any]:
    from ari.config.settings import Settings

    values = {}
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        name = name.strip().lower().replace("-", "_")
        if not equals:
            raise BadInput(f"--set {assignment} has no value. Write it as --set name=value.")
        if name not in Settings.model_fields:
            Settings.of({name: text})  # Raises, with the nearest name.
        try:
            values[name] = json.loads(text) if text.startswith(("[", "{")) else text
        except ValueError as error:
            raise BadInput(f"--set {name} starts like JSON but is not ({error}).") from error
    return values
