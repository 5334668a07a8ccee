"""The phases, and how annotators' labels lead to them."""

from pydantic import Field

from phasepanel.studies.definition.base import Name, Prose, Section


class Phase(Section):
    name: Name = Field(description="What participants see the phase called.")
    description: Prose = Field(default="", description="What participants read about the phase.")
    aliases: tuple[Name, ...] = Field(
        default=(),
        description="Other labels that the annotations use for the phase. Labels match a name or "
        "an alias whatever their case, spaces and punctuation.",
    )


class Labels(Section):
    exclude: tuple[Name, ...] = Field(
        default=("out of body", "idle"),
        description="Spans with these labels are never shown, trained on or scored.",
    )
    ignore: tuple[Name, ...] = Field(default=(), description="Rows with these labels are skipped.")
