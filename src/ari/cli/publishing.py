"""Commands for bundles: publish, promote, clone, the registry, and the reproducibility checks."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ari.cli.options import Json, RunArgument, setting_flags
from ari.cli.output import print_json, say, table

if TYPE_CHECKING:
    from ari.bundle.publishing import Publication
    from ari.registry.tokens import Tokens

Registry = Annotated[str | None, typer.Option(metavar="NAME|URL", help="A configured registry, or its address.")]
DataDir = Annotated[Path | None, typer.Option(metavar="DIR", help="The registry's folder; by default ~/.ari/registry.")]


def register(app: typer.Typer) -> None:
    for command in (reproduce, publish, promote, clone, grade):
        app.command()(command)
    tokens = typer.Typer(help="Issue, list and revoke the registry's tokens.", rich_markup_mode=None)
    for name, action in (("issue", issue_token), ("list", list_tokens), ("revoke", revoke_token)):
        tokens.command(name)(action)
    registry = typer.Typer(help="Keep a registry of bundles.", rich_markup_mode=None)
    registry.command()(serve)
    registry.add_typer(tokens, name="token")
    app.add_typer(registry, name="registry")


@setting_flags("replicate", "workspace", "model", "base_url", "max_cost", "executor", "partition", "sandbox", "offline")
def reproduce(run: RunArgument = None, as_json: Json = False, **settings: Any) -> None:
    """Run the bundle afresh and compare its numbers with the paper's. Exits 1 if they do not come back."""
    from ari.api import publishing
    from ari.cli.progress import progress

    with progress(as_json) as on_event:
        report = publishing.reproduce(run, on_event=on_event, **settings)
    if as_json:
        print_json(report)
    else:
        results = (("Re-run", report["rerun"]), ("Replication", report["replication"]))
        say(*table([(name, result["summary"]) for name, result in results if result]))
    if report["rerun"]["verdict"] == "not_reproduced":
        raise typer.Exit(1)


@setting_flags("workspace", "offline")
def publish(
    run: RunArgument = None,
    to: Annotated[
        str | None, typer.Option(metavar="BACKEND", help="local-tarball, ari-registry, gh or zenodo.")
    ] = None,
    registry: Registry = None,
    repo: Annotated[str | None, typer.Option(metavar="OWNER/NAME", help="For gh: a new repository.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="For local-tarball: where to write it.")] = None,
    as_json: Json = False,
    **settings: Any,
) -> None:
    """Stage a run's bundle where only you can see it, and name it in the paper."""
    from ari.api import publishing

    places = {"registry_name": registry, "gh_repo": repo, "local_tarball_out": out}
    given = {name: value for name, value in places.items() if value is not None}
    _show(publishing.publish(run, to, **settings | given), as_json)


@setting_flags("workspace", "offline")
def promote(
    run: RunArgument = None,
    target: Annotated[
        str | None, typer.Option(metavar="VISIBILITY", help="unlisted, private-token or, by default, public.")
    ] = None,
    as_json: Json = False,
    **settings: Any,
) -> None:
    """Let others see a staged bundle. This cannot be undone."""
    from ari.api import publishing

    _show(publishing.promote(run, target, **settings), as_json)


def _show(publication: Publication, as_json: bool) -> None:
    if as_json:
        print_json(publication)
        return
    private = publication.visibility == "staged" and publication.backend != "local-tarball"
    rows = [
        ("Bundle", publication.ref),
        ("Visibility", publication.visibility + ("; `ari promote` lets others see it" if private else "")),
        ("Digest", publication.bundle_sha256),
    ]
    say(*table(rows))


def clone(
    ref: Annotated[str, typer.Argument(help="A path, https://URL, ari://ID, gh:OWNER/REPO or doi:DOI.")],
    dest: Annotated[Path | None, typer.Argument(help="A new or empty folder; by default named after REF.")] = None,
    expect_sha256: Annotated[str | None, typer.Option(metavar="H", help="The digest that the paper prints.")] = None,
    registry: Registry = None,
    token: Annotated[str | None, typer.Option(help="A bearer token for the download.")] = None,
) -> None:
    """Fetch a bundle, and check every file in it."""
    from ari.api import publishing

    folder, manifest = publishing.clone(ref, dest, expect_sha256=expect_sha256, token=token, registry_name=registry)
    checked = "as expected" if expect_sha256 else "compare it with the paper's"
    say(f"Cloned {len(manifest.files)} files into {folder}", f"Digest {manifest.bundle_sha256} ({checked})")


def grade(
    rubric: Annotated[Path, typer.Argument(help="A PaperBench rubric, or a run's ors_rubric.json.")],
    grades: Annotated[Path, typer.Argument(help='JSON: {"leaf id": 0 or 1}, for every leaf.')],
) -> None:
    """Print the weighted score, from 0 to 1, of a graded rubric."""
    from ari.reproduce.rubric import read_grades, read_rubric

    tree = read_rubric(rubric)
    say(f"{tree.score(read_grades(grades, tree)):.4f}")


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8290,
    data_dir: DataDir = None,
) -> None:
    """Serve bundles over HTTP, and print the registry's URL."""
    from ari.api.publishing import current_settings
    from ari.registry import server

    settings = current_settings({"registry_data": data_dir})
    server.serve(settings.registry_data.expanduser(), host, port, settings.max_bundle_mb, say)


def issue_token(
    user: Annotated[str, typer.Argument(help="Who will own its bundles.")], data_dir: DataDir = None
) -> None:
    """Print a new token. It is shown only this once."""
    token_id, token = _tokens(data_dir).issue(user)
    say(f"Issued {token_id} to {user}, who sets ARI_REGISTRY_TOKEN to:", err=True)
    say(token)


def list_tokens(data_dir: DataDir = None) -> None:
    """List the tokens' ids and users."""
    rows = [(*row, revoked or "") for *row, revoked in _tokens(data_dir).listing()]
    say(*table([("Id", "User", "Issued", "Revoked"), *rows]))


def revoke_token(token_id: Annotated[str, typer.Argument(help="As listed.")], data_dir: DataDir = None) -> None:
    """End a token's access at once."""
    _tokens(data_dir).revoke(token_id)
    say(f"Revoked {token_id}.")


def _tokens(data_dir: Path | None) -> Tokens:
    from ari.api.publishing import current_settings
    from ari.registry.tokens import Tokens

    return Tokens(current_settings({"registry_data": data_dir}).registry_data.expanduser())
