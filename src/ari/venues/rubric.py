"""A venue's rubric: one of those in `rubrics/`, or the user's own file of the same shape."""

import re
from functools import cache
from pathlib import Path
from typing import Any, Literal, Self

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from ari.errors import BadInput
from ari.records import sha256

MAX_BYTES = 200_000

_BUNDLED = Path(__file__).with_name("rubrics")
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class _Part(BaseModel):
    # Rubrics written for the published ARI hold keys that have no job here.
    model_config = ConfigDict(frozen=True, extra="ignore", defer_build=True, coerce_numbers_to_str=True)


class Dimension(_Part):
    name: str = Field(min_length=1)
    scale: tuple[int, int]
    description: str = ""

    @field_validator("scale")
    @classmethod
    def _ascends(cls, scale: tuple[int, int]) -> tuple[int, int]:
        if scale[0] >= scale[1]:
            raise ValueError("a scale is [lowest, highest]")
        return scale

    def clamp(self, score: float) -> float:
        return min(max(score, self.scale[0]), self.scale[1])


class PlanAxis(_Part):
    """The judge scores `axis` if the experiment plan matches `pattern`, a regular expression, in any letter case."""

    pattern: str
    axis: str
    description: str = ""

    @field_validator("pattern")
    @classmethod
    def _compiles(cls, pattern: str) -> str:
        try:
            re.compile(pattern)
        except re.error as error:
            raise ValueError(f"not a regular expression: {error}") from error
        return pattern


class TextSection(_Part):
    name: str
    required: bool = False

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        return {"name": value} if isinstance(value, str) else value


class Decision(_Part):
    type: Literal["binary", "categorical"] = "binary"
    options: tuple[str, ...] = Field(("accept", "reject"), min_length=2)  # Best first.
    threshold_dimension: str = "overall"
    threshold_value: float = 6


class Params(_Part):
    num_reviews_ensemble: int = Field(1, ge=1, le=20)
    num_reflections: int = Field(0, ge=0, le=20)


class Hints(_Part):
    system_hint: str = ""  # For the reviewer.
    author_hint: str = ""  # For the writer.


class Rubric(_Part):
    id: str
    venue: str
    version: str = "1"
    domain: str = "Any"
    score_dimensions: tuple[Dimension, ...] = Field(min_length=1)
    text_sections: tuple[TextSection, ...] = Field(
        ("summary", "strengths", "weaknesses", "questions", "limitations"),
        validate_default=True,
    )
    decision: Decision = Field(default_factory=Decision)
    params: Params = Field(default_factory=Params)
    prompt_overrides: Hints = Field(default_factory=Hints)
    plan_keyword_axes: tuple[PlanAxis, ...] = ()  # Those of every field, then the rubric's own.
    lineage_thresholds: dict[str, int | float] = {}
    sha256: str  # Of the file.

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        if len({dimension.name for dimension in self.score_dimensions}) < len(self.score_dimensions):
            raise ValueError("two score_dimensions have the same name")
        return self

    @property
    def deciding(self) -> Dimension:
        """The dimension that decides; the last, in a rubric that lacks the one it names."""
        named = (found for found in self.score_dimensions if found.name == self.decision.threshold_dimension)
        return next(named, self.score_dimensions[-1])

    def decide(self, score: float) -> str:
        """The decision that follows from a score on the deciding dimension."""
        options, (lowest, highest) = self.decision.options, self.deciding.scale
        if self.decision.type == "binary":
            return options[0] if score >= self.decision.threshold_value else options[-1]
        steps = int((self.deciding.clamp(score) - lowest) * (len(options) - 1) / (highest - lowest))
        return options[-1 - steps]


def rubric_ids() -> list[str]:
    return sorted(file.stem for file in _BUNDLED.glob("*.yaml"))


def load_rubric(venue: str) -> Rubric:
    """The rubric with this id, or in this YAML file."""
    if venue.lower() in rubric_ids():
        return _bundled(venue.lower())
    file = Path(venue).expanduser()
    if file.suffix.lower() not in (".yaml", ".yml"):
        raise BadInput(f"There is no venue {venue!r}. Name a rubric's YAML file, or one of: {', '.join(rubric_ids())}.")
    return _read(file)


@cache
def _bundled(venue: str) -> Rubric:
    return _read(_BUNDLED / f"{venue}.yaml")


def _read(file: Path) -> Rubric:
    try:
        if file.stat().st_size > MAX_BYTES:
            raise BadInput(f"The rubric {file} is larger than {MAX_BYTES:,} bytes. Shorten it.")
        data = file.read_bytes()
        # The quick loader is in C, where deep nesting would overflow the stack.
        fields = yaml.load(data, _LOADER) if file.parent == _BUNDLED else yaml.safe_load(data)
    except OSError as error:
        raise BadInput(f"Cannot read the rubric {file}: {error.strerror}. Check the path.") from error
    except yaml.YAMLError as error:
        raise BadInput(f"The rubric {file} is not YAML. Correct it: {error}") from error
    except RecursionError as error:
        raise BadInput(f"The rubric {file} nests too deeply. See docs/review.md for its shape.") from error
    if not isinstance(fields, dict):
        raise BadInput(f"The rubric {file} must hold `id`, `venue` and `score_dimensions`. See docs/review.md.")
    inherited = _inherited(file, fields.get("extends"))
    given = {str(name): value for name, value in fields.items() if value is not None}
    try:
        rubric = Rubric.model_validate(inherited | {"plan_keyword_axes": ()} | given | {"sha256": sha256(data)})
    except ValidationError as error:
        problems = "; ".join(f"{'.'.join(map(str, found['loc']))}: {found['msg']}" for found in error.errors()[:5])
        raise BadInput(f"The rubric {file} cannot be used. {problems}. See docs/review.md.") from error
    axes = (*map(PlanAxis.model_validate, inherited["plan_keyword_axes"]), *rubric.plan_keyword_axes)
    return rubric.model_copy(update={"plan_keyword_axes": tuple({axis.axis: axis for axis in axes}.values())})


def _inherited(file: Path, parent: object) -> dict[str, Any]:
    if parent is None:
        return {"plan_keyword_axes": yaml.load(_BUNDLED.with_name("plan_axes.yaml").read_bytes(), _LOADER)}
    if parent not in rubric_ids():
        raise BadInput(f"The rubric {file} extends {parent!r}. It can extend one of: {', '.join(rubric_ids())}.")
    return _bundled(str(parent)).model_dump(exclude={"id"})
