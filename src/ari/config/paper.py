"""How the paper and its figures are written."""

from typing import Annotated, Literal

from pydantic import Field

from ari.config.section import Light, Section

Template = Literal["arxiv", "neurips", "icpp", "acm", "sc", "isc"]


class PaperSettings(Section):
    author_name: str = Field("", description="The authors' line of the paper; by default it names ARI and the model.")
    template: Template | None = Field(
        None, description="The paper's layout; by default the one named like the venue, else `arxiv`."
    )
    pdf_engine: Literal["auto", "tex", "typst"] = Field(
        "auto", description="What makes the PDF; `auto` is TeX where it is installed and works, else Typst."
    )
    writing: Annotated[Literal["full", "brief", "plain"], Light("plain")] = Field(
        "full", description="What the model writes: every section, a few sentences, or nothing."
    )
    paper_repairs: Annotated[int, Light(0)] = Field(
        2, ge=0, le=10, description="Times that a faulty section or figure goes back to the model."
    )
    max_revision_rounds: Annotated[int, Light(0)] = Field(
        2, ge=0, le=10, description="Rounds of the writer's own review and revision; 0 also turns off refining."
    )
    model_figures: Annotated[int, Light(0)] = Field(
        1, ge=0, le=5, description="Figures that the model draws, beside the standard ones."
    )
