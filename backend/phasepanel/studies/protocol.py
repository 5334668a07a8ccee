"""A study's protocol and analysis plan in words, for an ethics committee or a registry."""

from phasepanel.studies.file import templates
from phasepanel.studies.models import Study
from phasepanel.studies.wording import words_of


def protocol_text(study: Study) -> str:
    """Markdown. Once live participants have answered, the plan is the one of that moment."""
    return templates.get_template("protocol.md").render(
        study=study,
        words=words_of(study),
        definition=study.definition,
        planned=study.frozen_definition or study.definition,
    )
