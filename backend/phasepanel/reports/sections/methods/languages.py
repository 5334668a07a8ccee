"""What the methods and the departures say of the study's languages."""

from collections import Counter

from phasepanel.analysis.study_data import StudyData
from phasepanel.reports.phrases import listed
from phasepanel.reports.prose import Prose, joined, say
from phasepanel.studies.definition.translations import ENGLISH
from phasepanel.studies.languages.locales import english_name
from phasepanel.studies.languages.overview import language_overview
from phasepanel.studies.languages.texts import StudyTexts


def language_methods(data: StudyData) -> Prose:
    """Sentences for the methods. There are none for a study that is only in English."""
    study = data.scope.study
    if study.definition.languages == (ENGLISH,):
        return Prose()
    texts = StudyTexts(study.definition, study.wording)
    rows = [row for row in language_overview(texts) if row.listed]
    readers = Counter(person.language for person in data.analysed.values() if person.language)
    consented = (say("{name} {n}", name=english_name(c), n=n) for c, n in readers.most_common())
    by_model = listed(
        say("{name} ({n} of {all})", name=row.name, n=row.model_translated, all=row.texts)
        for row in rows
        if row.model_translated
    )
    lacking = listed(
        say("{name} ({n})", name=row.name, n=n)
        for row in rows
        if (n := len(row.missing) + len(row.outdated))
    )
    return say(
        "The survey was offered in {offered}."
        + " Those analysed consented in: {consented}." * (len(rows) > 1 and bool(readers))
        + " Texts were model-translated, as shipped with PhasePanel, in {by_model}."
        * bool(by_model)
        + " Some texts were left untranslated in {lacking}." * bool(lacking),
        offered=listed(row.name for row in rows),
        consented=joined(consented, ", "),
        by_model=by_model,
        lacking=lacking,
    )


def language_departures(data: StudyData) -> list[Prose]:
    study = data.scope.study
    first = (study.frozen_definition or study.definition).languages
    added = listed(english_name(code) for code in study.definition.languages if code not in first)
    return [say("Languages added after the first live answer: {added}.", added=added)] * bool(added)
