"""What `ari init` writes."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from ari.api.launching import blocking
from ari.cli.output import say
from ari.cli.views import understanding
from ari.config.keys import env_folders
from ari.config.settings import Settings, environment_layers
from ari.protocol.lines import protocol_lines
from ari.protocol.reading import parse_goal
from ari.protocol.reading.project import Project, look_into

MOST_ENTRIES = 30


def first_goal(file: Path, about: str | None, settings: dict[str, Any], approve: Callable[[str], bool] | None) -> str:
    project = look_into(file)
    if not project.files:
        starter = Path(__file__).with_name("starter_goal.md").read_text(encoding="utf-8")
        return f"{about}\n" if about else starter
    prose = about or f"Improve the main result that the project {file.parent.name} reports."
    if Settings.of(settings, *environment_layers(env_folders(file.parent))).is_light:
        say("With a capable --model, `ari init` also works out the commands and tests them.")
        return _from_names(prose, project)
    from ari.run.estimate import estimate

    found = blocking(estimate(parse_goal(prose, file), settings, None, approve))
    say(*understanding.reading(found.plan, found.baseline))
    return "\n".join([prose, "", *protocol_lines(found.goal, found.plan, found.inputs), ""])


def _from_names(prose: str, project: Project) -> str:
    """Only what is known without reading a file. The rest is left to the set-up, or to the user."""
    tops = dict.fromkeys("".join(path.partition("/")[:2]) for path in project.files)
    entries = "".join(f"- {name.replace('-->', '')} (protected)\n" for name in list(tops)[:MOST_ENTRIES])
    environment = "".join(f"\nEnvironment: {folder}\n" for folder in project.environments[:1])
    return f"""{prose}
{environment}
<!--
Say above what you want to find out, how the project is run, and what must not be touched or seen.
A model then works out the rest and shows you. To state it yourself, move these lines out of this comment,
fill them in, and mark what may change as (editable) and what is secret as (hidden):

Metric: NAME (minimize)
Build: `COMMAND`
Evaluate: `COMMAND`

## Provided Files
{entries}-->
"""
