"""The `ari` command, thin over `ari.api`.

Each module adds its commands with `register(app)`. So that `ari --help` is instant, those modules import the rest of
ARI inside the command that needs it.
"""

import gc
import io
import sys
import threading
from collections.abc import Sequence
from typing import Annotated, NoReturn

import typer

from ari.cli import dashboard, extending, inspecting, publishing, running, starting, verifying
from ari.cli.output import print_failure, say
from ari.errors import AriError, BadInput
from ari.version import __version__

UNCOLLECTED_SECONDS = 1.0
_MODULES = (running, inspecting, verifying, starting, publishing, dashboard, extending)


def _show_version(wanted: bool) -> None:
    if wanted:
        say(f"ari {__version__}")
        raise typer.Exit


def _ari(
    version: Annotated[bool, typer.Option("--version", help="Print the version.", callback=_show_version)] = False,
) -> None:
    """From a research goal in plain text to measured experiments and a paper whose numbers can be checked.

    Begin with `ari init`, then `ari run goal.md`. RUN is a run's folder or id, and by default the newest run.
    """


def build_app() -> typer.Typer:
    app = typer.Typer(
        callback=_ari,
        add_completion=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    for module in _MODULES:
        module.register(app)
    return app


def execute(arguments: Sequence[str]) -> int:
    """Run one command line and return its exit code. A command ends early by raising `AriError` or `typer.Exit`."""
    command = typer.main.get_command(build_app())
    try:
        code = command.main(arguments or ["--help"], prog_name="ari", standalone_mode=False)
    except typer.TyperException as error:
        context = getattr(error, "ctx", None)
        print_failure(
            f"{error.format_message()}\nSee `{context.command_path if context else 'ari'} --help`.", arguments
        )
        return BadInput.exit_code
    except AriError as error:
        print_failure(str(error), arguments)
        return error.exit_code
    except OSError as error:
        print_failure(f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}.", arguments)
        return AriError.exit_code
    return code if isinstance(code, int) else 0


def main() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    _collect_later()
    code = execute(sys.argv[1:])
    gc.freeze()  # Or the interpreter would look through a whole journal for garbage on its way out.
    sys.exit(code)


def _collect_later() -> None:
    """Importing and reading a journal make many objects and no garbage; looking for some takes a fifth of the time."""
    gc.disable()
    timer = threading.Timer(UNCOLLECTED_SECONDS, gc.enable)
    timer.daemon = True
    timer.start()
