"""`ari skills` and `ari mcp`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ari.cli.options import Json, Workspace, setting_flags
from ari.cli.output import print_json, say
from ari.errors import BadInput

RUNS_IN_BUDGET = 5


def register(app: typer.Typer) -> None:
    group = typer.Typer(callback=skills, invoke_without_command=True, rich_markup_mode=None)
    group.command()(serve)
    app.add_typer(group, name="skills")
    app.command()(setting_flags()(mcp))


def skills(
    context: typer.Context,
    workflow: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Check this file, and list its skills too.")
    ] = None,
    as_json: Json = False,
) -> None:
    """List the skills and their tools, or serve one over MCP."""
    if context.invoked_subcommand:
        return
    import textwrap

    from ari.tools.catalog import SKILLS, tools_of
    from ari.workflow.definition import load_workflow

    listed: list[dict[str, Any]] = [
        {
            "name": name,
            "description": SKILLS[name].description if skill.built_in else skill.description,
            "phase": skill.phase,
            "tools": list(tools_of(name)) if skill.built_in else skill.tools,
            "server": skill.path or skill.command or skill.url,
        }
        for name, skill in sorted(load_workflow(workflow).skills.items())
    ]
    if as_json:
        print_json({"skills": listed})
        return
    for skill in listed:
        phases = "stages only" if skill["phase"] == ("none",) else ", ".join(skill["phase"])
        say(f"{skill['name']} ({phases})  {skill['description']}")
        tools = f"served by {skill['server']}" if skill["server"] else ", ".join(skill["tools"])
        say(textwrap.fill(tools, 100, initial_indent="    ", subsequent_indent="    "))


def serve(
    name: Annotated[str, typer.Argument(metavar="NAME", help="A built-in skill.")],
    run: Annotated[str | None, typer.Option("--run", metavar="RUN", help="The run that its tools work on.")] = None,
    node: Annotated[str | None, typer.Option("--node", metavar="NODE", help="The node whose memory they use.")] = None,
    workspace: Workspace = None,
) -> None:
    """Serve a built-in skill over MCP, on stdio."""
    import asyncio

    from ari.mcp_server.skills import serve_skill
    from ari.tools.catalog import ORCHESTRATOR, SKILLS
    from ari.workflow.document import unknown

    name = name.removesuffix("-skill")
    if name not in SKILLS:
        raise BadInput(f"Among the built-in ones, {unknown('skill', name, SKILLS)}")
    if name == ORCHESTRATOR:
        mcp(workspace=workspace)
    else:
        asyncio.run(serve_skill(name, run, node, workspace))


def mcp(
    http: Annotated[bool, typer.Option("--http", help="Serve streamable HTTP on loopback, with a token.")] = False,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port for --http; 0 picks a free one.")] = 9890,
    budget: Annotated[
        float | None, typer.Option(min=0, metavar="USD", help="For all runs together; by default 5 times --max-cost.")
    ] = None,
    max_running: Annotated[int, typer.Option(min=1, metavar="N", help="Runs at once.")] = 2,
    allow_model: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A model that clients may pick.")
    ] = None,
    allow_folder: Annotated[list[Path] | None, typer.Option(metavar="DIR", help="A folder that goals may use.")] = None,
    allow_network: Annotated[
        bool, typer.Option("--allow-network", help="Let goals ask for the network, packages and modules.")
    ] = False,
    **flags: Any,
) -> None:
    """Serve ARI over MCP, on stdio by default. The settings hold for every run; a client may only lower the limits."""
    import asyncio

    from ari.mcp_server import serving
    from ari.mcp_server.desk import Desk

    settings = serving.server_settings(flags)
    desk = Desk(
        settings,
        budget=RUNS_IN_BUDGET * settings.max_cost if budget is None else budget,
        max_running=max_running,
        models=tuple(allow_model or ()),
        folders=tuple(folder.expanduser().resolve() for folder in allow_folder or ()),
        network=allow_network,
    )
    asyncio.run(serving.serve(desk, port if http else None, lambda text: print(text, flush=True)))
