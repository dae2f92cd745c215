"""What an entry of `skills:` or `pipeline:` may hold."""

from collections.abc import Container
from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, Field, PrivateAttr, ValidationError

from ari.config.section import Duration
from ari.config.settings import Settings
from ari.errors import BadInput
from ari.records import Record
from ari.workflow.document import Located, unknown
from ari.workflow.templates import in_run

Part = Literal["ideas", "search", "paper"]
PARTS: tuple[Part, ...] = get_args(Part)
SET_UP, SEARCH, CONFIRMATION = "set_up_experiment", "search_tree", "confirm_result"  # No run can do without these.
EXPERIMENTS = "run_experiments"  # `--until search` leaves it out, and every other stage of the paper waits for it.


def _as_list(value: Any) -> Any:
    return [
        str(part) if type(part) is int else part for part in (value if isinstance(value, list | tuple) else [value])
    ]


def _as_variables(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: str(text).lower() if isinstance(text, bool | int) else text for name, text in value.items()}
    return {str(name): f"${{{name}}}" for name in _as_list(value)}


def skill_name(name: Any) -> Any:
    return name.removesuffix("-skill") if isinstance(name, str) else name


Name = Annotated[str, Field(pattern=r"^[\w-]{1,64}$")]
Names = Annotated[tuple[str, ...], BeforeValidator(_as_list)]
RunFile = Annotated[str, BeforeValidator(in_run)]
RunFiles = Annotated[tuple[RunFile, ...], BeforeValidator(_as_list)]
Variables = Annotated[dict[str, str], BeforeValidator(_as_variables)]


class Entry(Record):
    description: str = ""
    _source: Located = PrivateAttr()

    def where(self, *path: str) -> str:
        return self._source.where(*path)

    def problem(self, key: str, message: str) -> BadInput:
        return self._source.problem(key, message)


class Skill(Entry):
    name: Annotated[Name, BeforeValidator(skill_name)]
    phase: Names = ("all",)
    tools: Names | None = None  # Those that agents are shown; by default all.
    path: str | None = None
    command: str | None = None
    args: Names = ()
    cwd: str | None = None
    env: Variables = {}
    url: str | None = None
    headers: Variables = {}
    timeout: Duration = 300
    start_timeout: Duration = 60

    @property
    def built_in(self) -> bool:
        return not (self.path or self.command or self.url)

    def serves(self, phase: str) -> bool:
        return phase in self.phase or "all" in self.phase


class React(Record):
    system_prompt: str
    user_prompt: str
    agent_phase: str = "reproduce"
    final_tool: Name = "report_metric"
    max_steps: int = Field(40, ge=1, le=1000)
    timeout: Duration = 7200
    sandbox: RunFile | None = None


class Stage(Entry):
    stage: Name
    skill: Annotated[str, BeforeValidator(skill_name)] = ""
    tool: str = ""
    phase: str = ""  # A label for readers.
    part: Part = "paper"  # The first value of `--until` that includes it. It comes after all stages of earlier parts.
    enabled: bool = True
    enabled_by: str | None = None  # A setting that overrides `enabled: false`.
    when: str | None = None  # A setting that must be on.
    depends_on: Names = ()
    after: Names = ()  # It waits for these too, but runs whether or not they succeed.

    inputs: dict[str, Any] = {}
    params: dict[str, Any] = {}
    load_inputs: Names = ()
    reads: RunFiles = ()
    settings: Names = ()
    outputs: dict[str, RunFile] = {}  # Where its result is saved.
    writes: RunFiles = ()  # What its tool writes by itself.
    drafts: bool = False  # It writes the text that users edit.
    rebuildable: bool = False  # A replay runs it again.

    loop_back_to: str | None = None
    loop_threshold: float | None = None
    loop_when_result_key: str | None = None
    loop_max_iterations: int = Field(2, ge=0, le=20)

    react: React | None = None
    pre_tool: str | None = None
    post_tool: str | None = None

    @property
    def name(self) -> str:
        return self.stage

    @property
    def arguments(self) -> dict[str, Any]:
        return self.params | self.inputs

    @property
    def prompts(self) -> list[str]:
        return [self.react.system_prompt, self.react.user_prompt] if self.react else []

    def is_on(self, settings: Settings) -> bool:
        enabled = self.enabled or (self.enabled_by is not None and bool(getattr(settings, self.enabled_by)))
        return enabled and (self.when is None or bool(getattr(settings, self.when)))

    @property
    def files(self) -> list[str]:
        """All that it leaves in the run folder, as globs; the first is its `output`."""
        return [*self.outputs.values(), *self.writes]

    @property
    def tools(self) -> dict[str, str]:
        """The tools that it names, by key."""
        return {key: name for key in ("pre_tool", "tool", "post_tool") if (name := getattr(self, key))}


def read_entry[E: Entry](kind: type[E], source: Located) -> E:
    try:
        entry = kind.model_validate({key: value for key, value in source.items() if value is not None})
    except ValidationError as error:
        raise BadInput("\n".join(_explain(kind, source, problem) for problem in error.errors())) from error
    entry._source = source
    return entry


def _explain(kind: type[Entry], source: Located, problem: Any) -> str:
    path = problem["loc"]
    key, place = next(step for step in reversed(path) if isinstance(step, str)), source.where(*path)
    if problem["type"] == "extra_forbidden":
        holder = kind if len(path) == 1 else get_args(kind.model_fields[path[0]].annotation)[0]
        return f"{place}: {unknown('key', key, holder.model_fields)}"
    if problem["type"] == "missing":
        return f"{place}: `{key}:` is missing. Add it."
    reasons = {"string_pattern_mismatch": "use up to 64 letters, digits, _ and -", "string_type": "write it in quotes"}
    reason = reasons.get(problem["type"], problem["msg"].removeprefix("Value error, "))
    return f"{place}: `{key}:` cannot be {problem['input']!r}: {reason}."


def file_argument(name: str, parameters: Container[str]) -> str | None:
    """`x_from: FILE` gives `x` the file's text, unless the tool itself takes `x_from`."""
    return name.removesuffix("_from") if name.endswith("_from") and name not in parameters else None
