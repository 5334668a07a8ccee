"""Which blocks make the report's short main part. All others are in the supplement."""

import re
from collections.abc import Mapping, Sequence

from phasepanel.analysis.scope import Scope
from phasepanel.reports.content import Block

Sections = dict[str, list[Block]]


def main_part(scope: Scope) -> dict[str, list[str]]:
    """The names of the main part's blocks, in order, under each of its headings."""
    if scope.assisted():
        results = ["figure_assistance", "assistance"]
    elif scope.scores_phase:
        results = ["figure2_accuracy", "figure_people_models"]
    else:
        results = ["prompts_choice", "prompts_yes_no", "prompts_scale", "prompts_agreement"]
    return {
        "Results": ["answer", "figure_flow", "profiles", *results],
        "Methods": ["methods", "departures", "references"],
    }


def divided(sections: Sections, main: Mapping[str, Sequence[str]]) -> tuple[Sections, Sections]:
    """The main part, of those named blocks that the study has, and the sections without them.

    A figure brings its further pages, whose names end in their numbers.
    """
    rest = {block.name: block for blocks in sections.values() for block in blocks}

    def take(name: str) -> list[Block]:
        return [rest.pop(each) for each in [*rest] if re.fullmatch(rf"{name}(_\d+)?", each)]

    first = {title: [b for name in names for b in take(name)] for title, names in main.items()}
    return first, {title: [b for b in own if b.name in rest] for title, own in sections.items()}
