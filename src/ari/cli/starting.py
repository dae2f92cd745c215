"""Commands for before the first run."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from ari.cli.options import Json, setting_flags
from ari.cli.output import print_json, say, table
from ari.errors import BadInput


def register(app: typer.Typer) -> None:
    for command in (init, doctor):
        app.command()(command)


def init(
    path: Annotated[Path, typer.Argument(metavar="[PATH]", help="A file, or a folder for goal.md.")] = Path("goal.md"),
) -> None:
    """Write a starter goal."""
    file = path / "goal.md" if path.is_dir() or not path.suffix else path
    if file.exists():
        raise BadInput(f"{file} exists already. Name another file.")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(Path(__file__).with_name("starter_goal.md").read_bytes())
    except OSError as error:
        raise BadInput(f"Cannot write {file}: {error.strerror}. Name another place.") from error
    say(f"Wrote {file}. Edit it, then see how it is understood:", f"  ari run {shlex.quote(str(file))} --dry-run")


@setting_flags("model", "base_url", "workspace")
def doctor(as_json: Json = False, **settings: Any) -> None:
    """Say what this machine can do, and how to mend the rest."""
    from ari.cli.checkup import check_machine

    checks = check_machine(settings)
    if as_json:
        print_json({"checks": checks})
        return
    rows = [
        ("ok", one.name, one.detail) if one.ok else ("no", one.name, f"{one.detail}\n{one.remedy}".strip())
        for one in checks
    ]
    say(*table(rows))
