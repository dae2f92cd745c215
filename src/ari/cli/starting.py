"""Commands for before the first run."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from ari.cli.asking import approval
from ari.cli.options import Json, Yes, setting_flags
from ari.cli.output import print_json, say, table
from ari.errors import BadInput


def register(app: typer.Typer) -> None:
    for command in (init, doctor):
        app.command()(command)


@setting_flags("model", "base_url", "workspace", "offline", "sandbox")
def init(
    path: Annotated[Path, typer.Argument(metavar="[PATH]", help="A file, or a folder for goal.md.")] = Path("goal.md"),
    about: Annotated[str | None, typer.Option(metavar="TEXT", help="What you want to find out or improve.")] = None,
    yes: Yes = False,
    **settings: Any,
) -> None:
    """Write a goal for the project in a folder, or a starter goal where there is none."""
    from ari.cli.first_goal import first_goal

    file = path / "goal.md" if path.is_dir() or not path.suffix else path
    if file.exists():
        raise BadInput(f"{file} exists already. Name another file.")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(first_goal(file.parent.resolve() / file.name, about, settings, approval(yes)), encoding="utf-8")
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
