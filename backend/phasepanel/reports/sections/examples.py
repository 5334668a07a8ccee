"""What the study looked like: its phases as described, its stills, and models' timelines."""

from functools import partial

from phasepanel.analysis.predicted import examples
from phasepanel.analysis.stills import OF_EACH_KIND, Still, clearest_and_hardest
from phasepanel.analysis.study_data import StudyData
from phasepanel.reports.charts.ribbons import ribbons
from phasepanel.reports.charts.stills import contact_sheet
from phasepanel.reports.content import Block, Field, Missing, Plot, Table, or_missing
from phasepanel.reports.prose import say
from phasepanel.reports.stored import STILLS
from phasepanel.stats.unavailable import Unavailable
from phasepanel.studies.languages.locales import english_name
from phasepanel.studies.languages.own_texts import phase_key
from phasepanel.studies.languages.texts import StudyTexts

RUNS_A_FIGURE = 2
TIMELINES = "Annotated and predicted timelines"


def descriptions(data: StudyData) -> list[Block]:
    """The phases in each of the study's languages. Their wording cannot change once it is live."""
    study = data.scope.study
    if not (study.definition.design.ask_phase and study.definition.phases):
        return []
    texts, languages = StudyTexts(study.definition, study.wording), study.definition.languages
    rows = []
    for language in languages:
        shown = texts.shown(language)
        for phase in study.definition.phases:
            name, description = (
                shown.get(phase_key(phase.name, p)) for p in ("name", "description")
            )
            row = {"language": language, "phase": phase.name}
            row["shown_as"] = str(name.message) if name else phase.name
            rows.append(row | {"description": str(description.message) if description else ""})
    fields = [Field("Phase", "shown_as"), Field("Description", "description", prose=True)]
    earlier = sum(p.protocol_hash != study.protocol_hash for p in data.analysed.values())
    note = say(
        "As participants read them before the first question, in this order."
        + " Analysed participants who met an earlier protocol, perhaps worded otherwise: {earlier}."
        * bool(earlier),
        earlier=earlier,
    )
    first = [row for row in rows if row["language"] == languages[0]]
    tables: list[Block] = [
        Table("phase_descriptions", "The phases as described to participants", fields, first, note)
    ]
    if others := rows[len(first) :]:
        language_field = Field(
            "Language", "language", names={k: english_name(k) for k in languages}
        )
        title = "The phases as described in the other languages"
        fields = [language_field, *fields]
        tables.append(Table("phase_descriptions_translated", title, fields, others, file_only=True))
    return tables


def timelines(data: StudyData) -> list[Block]:
    """The best, median and worst procedure of each run in a primary comparison."""
    planned = data.definition.primary_comparisons
    named = (data.standing_against(each.condition).get(each.model) for each in planned)
    found = {run.title: examples(data, run) for run in {r.id: r for r in named if r}.values()}
    drawn = [(title, own) for title, own in found.items() if not isinstance(own, Unavailable)]
    caption = (
        "Held-out procedures, ranked by the share of their seconds that the model got right. "
        "Numbers are those of the phases below. White is time that is excluded or unlabelled, or "
        "for which the model named no phase. The strip under each pair is dark where they differ."
    )
    blocks: list[Block] = []
    for start in range(0, len(drawn), RUNS_A_FIGURE):
        runs = dict(drawn[start : start + RUNS_A_FIGURE])
        name = "figure_timelines" + f"_{start // RUNS_A_FIGURE + 1}" * bool(start)
        draw = partial(ribbons, runs, data.definition.phase_names)
        blocks.append(Plot(name, TIMELINES + ", continued" * bool(start), caption, draw))
    if reasons := [own.reason for own in found.values() if isinstance(own, Unavailable)]:
        name = "figure_timelines" + "_others" * bool(drawn)
        blocks.append(Missing(name, TIMELINES, " ".join(reasons)))
    return blocks


def stills(data: StudyData) -> list[Block]:
    """Patients' pictures, so a report has them only on request."""
    clear, hard = clearest_and_hardest(data)
    sets = {"(a) Clearest": clear, "(b) Hardest": hard}
    pictures = {
        heading: [(still.path, _caption(still)) for still in own]
        for heading, own in sets.items()
        if own
    }
    caption = say(
        "Stills that most participants got right (a) or wrong (b): at most {most} of each, and one "
        "for each annotated phase. They are ranked by right answers and then by confidence, so a "
        "still with one answer is an example and no more. Only screened stills with an undisputed "
        "label are used, masked as participants now see them."
        + " These are patients' pictures: look at each, and check that the consent covers "
        "publishing it." * (not data.definition.synthetic_video),
        most=OF_EACH_KIND,
    )
    plot = Plot(
        STILLS, "The clearest and hardest stills", caption, partial(contact_sheet, pictures)
    )
    return [or_missing(plot, (pictures, "No screened still in use has an analysed answer."))]


def _caption(still: Still) -> str:
    rated = "" if still.confidence is None else f", confidence {still.confidence:.1f}"
    return f"{still.phase}\n{still.right} of {still.answers} right{rated}"
