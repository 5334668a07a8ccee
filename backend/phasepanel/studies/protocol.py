"""A study's protocol and analysis plan in words, for an ethics committee or a registry."""

from phasepanel.studies.file import templates
from phasepanel.studies.languages.overview import language_overview
from phasepanel.studies.languages.reading import Reading
from phasepanel.studies.languages.texts import StudyTexts
from phasepanel.studies.models import Study


def protocol_text(study: Study, *, is_listed: bool = False) -> str:
    """Markdown. Once live participants have answered, the plan is the one of that moment.

    `is_listed` says that a researcher lists the study's items, so that none is sampled.
    """
    languages = language_overview(StudyTexts(study.definition, study.wording))
    return templates.get_template("protocol.md").render(
        study=study,
        is_listed=is_listed,
        languages=[(each, Reading(study, each.code)) for each in languages if each.listed],
        definition=study.definition,
        planned=study.frozen_definition or study.definition,
    )
