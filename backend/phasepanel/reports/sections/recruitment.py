"""The recruitment funnel, by group and by language."""

from dataclasses import asdict

from phasepanel.analysis.funnel import funnel, language_name
from phasepanel.analysis.study_data import StudyData
from phasepanel.reports.content import Block, Field, Table, count, or_missing, percent
from phasepanel.studies.definition.analysis import EVERYONE

_LINKS = [
    Field("Invited", "invited", count),
    Field("Opened", "opened", count),
    Field("Links used", "links_used", count),
]
_PEOPLE = [
    Field("Consented", "consented", count),
    Field("Finished", "finished", count),
    Field("Analysed", "analysed", count),
]
_LINK_RATES = [
    Field("View rate, %", "view_rate", percent),
    Field("Participation rate, %", "participation_rate", percent),
]
_COMPLETION = Field("Completion rate, %", "completion_rate", percent)


def blocks(data: StudyData) -> list[Block]:
    found = funnel(data.scope, data.participants)
    stages = _PEOPLE if found.total.invited is None else [*_LINKS, *_PEOPLE, *_LINK_RATES]
    groups = found.by_group | {EVERYONE: found.total}
    languages = Table(
        "recruitment_languages",
        "Recruitment by language",
        [Field("Language", "name"), *_PEOPLE, _COMPLETION],
        [
            {"name": language_name(code), "language": code} | asdict(row)
            for code, row in found.by_language.items()
        ],
        "Participants choose their language at consent, so earlier stages have none.",
    )
    several = len(data.definition.languages) > 1, "The survey was offered in one language."
    return [
        Table(
            "recruitment",
            "Recruitment by group",
            [Field("Group", "group"), *stages, _COMPLETION],
            [{"group": group} | asdict(row) for group, row in groups.items()],
            " ".join(["The rates are those of the CHERRIES checklist.", *found.notes]),
            prints=lambda row: row["consented"] or row["invited"],
        ),
        or_missing(languages, (found.by_language, "Nobody has consented yet."), several),
    ]
