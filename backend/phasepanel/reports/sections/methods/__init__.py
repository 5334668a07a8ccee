"""What was really done: a module for each sub-heading of the methods, and the CHERRIES checklist.

A module's `paragraphs` gives its prose. Empty paragraphs and headings without any are dropped.
"""

from collections.abc import Callable, Sequence

from phasepanel.analysis.study_data import StudyData
from phasepanel.reports.content import Block, Text
from phasepanel.reports.prose import Heading, Paragraph
from phasepanel.reports.sections import asked
from phasepanel.reports.sections.methods import (
    design,
    items,
    models,
    participants,
    reading,
    recordings,
    reference,
    statistics,
)
from phasepanel.reports.sections.methods.cherries import checklist
from phasepanel.reports.sections.methods.departures import departures
from phasepanel.reports.sections.methods.sources import with_citations

_HEADINGS: dict[str, Callable[[StudyData], Sequence[Paragraph]]] = {
    "Design and ethics": design.paragraphs,
    "Recordings": recordings.paragraphs,
    "Reference standard": reference.paragraphs,
    "Items": items.paragraphs,
    "Participants": participants.paragraphs,
    "Reading task": reading.paragraphs,
    "Models": models.paragraphs,
    "Statistical analysis": statistics.paragraphs,
}


def blocks(data: StudyData) -> list[Block]:
    paragraphs: list[Paragraph] = []
    for heading, write in _HEADINGS.items():
        if own := [each for each in write(data) if each]:
            paragraphs += [Heading(heading), *own]
    paragraphs, references = with_citations(paragraphs)
    return [
        Text("departures", "Departures from the analysis plan", departures(data)),
        Text("methods", "Design, data and analysis", paragraphs),
        Text("references", "References", references),
        checklist(data),
        *asked.blocks(data),
    ]
