"""What the report's methods say of the study's languages."""

from collections import Counter

from phasepanel.analysis.study_data import StudyData
from phasepanel.studies.definition.translations import ENGLISH
from phasepanel.studies.languages.locales import english_name
from phasepanel.studies.languages.overview import language_overview
from phasepanel.studies.languages.texts import StudyTexts


def language_methods(data: StudyData) -> str:
    """Sentences for the methods. There are none for a study that is only in English."""
    study = data.scope.study
    if study.definition.languages == (ENGLISH,):
        return ""
    texts = StudyTexts(study.definition, study.wording)
    rows = [row for row in language_overview(texts) if row.listed]
    readers = Counter(person.language for person in data.analysed.values() if person.language)
    consented = ", ".join(f"{english_name(code)} {n}" for code, n in readers.most_common())
    by_model = [f"{r.name} ({r.model_translated} of {r.texts})" for r in rows if r.model_translated]
    lacking = [f"{r.name} ({n})" for r in rows if (n := len(r.missing) + len(r.outdated))]
    sentences = [
        f"The survey was offered in {_listed([row.name for row in rows])}.",
        f"Those analysed consented in: {consented}." * (len(rows) > 1 and bool(readers)),
        f"Texts were model-translated, as shipped with PhasePanel, in {_listed(by_model)}."
        * bool(by_model),
        f"Some texts were left untranslated in {_listed(lacking)}." * bool(lacking),
    ]
    return " ".join(filter(None, sentences))


def language_departures(data: StudyData) -> list[str]:
    study = data.scope.study
    first = (study.frozen_definition or study.definition).languages
    added = [english_name(code) for code in study.definition.languages if code not in first]
    return [f"Languages added after the first live answer: {_listed(added)}."] * bool(added)


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
