"""What can be found wrong with a skill or a stage by reading the file."""

import re
from collections.abc import Mapping
from typing import Any

from ari.config.settings import Settings
from ari.errors import BadInput
from ari.tools.catalog import ORCHESTRATOR, SKILLS, tools_of
from ari.workflow.document import unknown
from ari.workflow.entries import CONFIRMATION, SEARCH, SET_UP, React, Skill, Stage
from ari.workflow.templates import VARIABLE, names_in
from ari.workflow.variables import Open

PHASES = {"bfts", "paper", "reproduce", "all", "none"}
_SECRET_NAME = re.compile(r"(key|token|secret|password|authorization|cookie)$", re.IGNORECASE)
_SECRET_IN_TEXT = re.compile(
    r"(?:api[-_]?key|token|secret|password)[= ]([^\s&]+)|://[^/\s:@]*:([^/\s@]+)@", re.IGNORECASE
)


def check_skill(skill: Skill, stages: Mapping[str, Stage], *, as_shipped: bool) -> None:
    ways = [key for key in ("path", "command", "url") if getattr(skill, key)]
    if len(ways) > 1:
        raise skill.problem(ways[1], f"give only one of `{ways[0]}:` and `{ways[1]}:`.")
    if skill.name in SKILLS and ways:
        raise skill.problem("name", f"{skill.name!r} is a built-in skill. Give yours another name.")
    if skill.name not in SKILLS and not ways:
        missing = unknown("built-in skill", skill.name, SKILLS)
        raise skill.problem("name", f"{missing} A skill of your own needs `path:`, `command:` or `url:`.")
    for key, fitting in {"args": "path command", "env": "path command", "cwd": "command", "headers": "url"}.items():
        if getattr(skill, key) and not set(ways) & set(fitting.split()):
            raise skill.problem(key, f"`{key}:` goes with `{':` or `'.join(fitting.split())}:`. Remove it.")
    if skill.url and not re.match(r"https?://|\$\{", skill.url):
        raise skill.problem("url", "the address must start with http:// or https://.")
    phases = PHASES | {stage.react.agent_phase for stage in stages.values() if stage.react}
    for phase in set(skill.phase) - phases:
        raise skill.problem("phase", unknown("phase", phase, phases))
    for name in names_in([skill.path, skill.command, skill.cwd, skill.url, list(skill.args), skill.env, skill.headers]):
        raise skill.problem("name", f"{{{{{name}}}}} has no value in a skill. Only {{{{workflow_dir}}}} has.")
    if skill.built_in and skill.tools and not as_shipped:
        for name in set(skill.tools) - set(tools_of(skill.name)):
            raise skill.problem("tools", unknown(f"tool of {skill.name}", name, tools_of(skill.name)))
    _refuse_secrets(skill)


def _refuse_secrets(skill: Skill) -> None:
    written = [
        (key, text)
        for key in ("env", "headers")
        for name, text in getattr(skill, key).items()
        if _SECRET_NAME.search(name)
    ]
    for key, text in (("url", skill.url or ""), ("args", " ".join(skill.args))):
        written += [(key, match[1] or match[2]) for match in _SECRET_IN_TEXT.finditer(text)]
    for key, text in written:
        if text and not VARIABLE.search(text):
            advice = "Put the secret in a .env file as NAME=..., and write ${NAME} here."
            raise skill.problem(key, f"this file is copied into every run, so it may hold no secret. {advice}")


def check_stage(stage: Stage, skills: Mapping[str, Skill], variables: Mapping[str, Any], *, as_shipped: bool) -> None:
    if stage.name in (SET_UP, SEARCH, CONFIRMATION) and not (as_shipped and stage.enabled and stage.when is None):
        advice = "To do less, use --until or --max-nodes; to do more, add a stage under another name."
        raise stage.problem("stage", f"every run needs {stage.name} as it is. {advice}")
    if bool(stage.tool) == bool(stage.react):
        advice = "To change a default stage, spell its name as the default workflow does."
        raise stage.problem("stage", f"{stage.name} needs either `tool:` or `react:`. {advice}")
    for key, tool in stage.tools.items():
        if key != "tool" and not stage.react:
            raise stage.problem(key, f"`{key}:` goes with `react:`. Make it a stage of its own.")
        if not stage.skill:
            raise stage.problem(key, f"say with `skill:` whose tool {tool!r} is.")
        if stage.skill not in skills or stage.skill == ORCHESTRATOR:
            raise stage.problem("skill", unknown("skill for stages", stage.skill, set(skills) - {ORCHESTRATOR}))
        if stage.skill in SKILLS and not as_shipped and tool not in tools_of(stage.skill):
            raise stage.problem(key, unknown(f"tool of {stage.skill}", tool, tools_of(stage.skill)))
    for name in set(stage.load_inputs) - set(stage.arguments):
        raise stage.problem("load_inputs", unknown("input", name, stage.arguments))
    for key in ("when", "enabled_by"):
        if (setting := getattr(stage, key)) is not None and setting not in Settings.model_fields:
            raise stage.problem(key, unknown("setting", setting, Settings.model_fields))
    for key in ("inputs", "params"):
        for name, value in getattr(stage, key).items():
            _check_templates(value, variables, stage.where(key, name))
    if stage.react:
        _check_agent(stage, stage.react, skills, variables)


def _check_agent(stage: Stage, agent: React, skills: Mapping[str, Skill], variables: Mapping[str, Any]) -> None:
    phases = PHASES - {"all", "none"} | {phase for skill in skills.values() for phase in skill.phase}
    if agent.agent_phase not in phases:
        raise BadInput(f"{stage.where('react', 'agent_phase')}: {unknown('phase', agent.agent_phase, phases)}")
    own = {name.removesuffix("_from"): Open() for name in stage.arguments} | {"sandbox": None}
    own |= {"pre": Open()} if stage.pre_tool else {}
    for key in ("system_prompt", "user_prompt"):
        _check_templates(getattr(agent, key), {**variables, **own}, stage.where("react", key))


def check_settings_named(stage: Stage) -> None:
    for name in stage.settings:
        if name not in Settings.model_fields:
            raise stage.problem("settings", unknown("setting", name, Settings.model_fields))


def _check_templates(value: Any, variables: Mapping[str, Any], place: str) -> None:
    for name in names_in(value):
        known: Any = variables
        for step in name.split("."):
            if isinstance(known, Open):
                break
            if not isinstance(known, Mapping) or step not in known:
                choices = known if isinstance(known, Mapping) else ()
                raise BadInput(f"{place}: in {{{{{name}}}}}, {unknown('variable', step, choices)}")
            known = known[step]
