"""The models that the results use, each described from its run's own record."""

from phasepanel.analysis.assistance import runs_shown
from phasepanel.analysis.runs import RunRow
from phasepanel.analysis.study_data import StudyData
from phasepanel.reports.phrases import listed, share
from phasepanel.reports.prose import Bullets, Gap, Paragraph, Prose, Ref, joined, say
from phasepanel.reports.sections.methods import training
from phasepanel.reports.sections.methods.training import Trained
from phasepanel.runs.models import Origin
from phasepanel.runs.service import get_run


def paragraphs(data: StudyData) -> list[Paragraph]:
    if not (rows := list(dict.fromkeys([*data.compared_runs, *runs_shown(data)]))):
        return ["No model had a complete run." * any(c.model for c in data.definition.conditions)]
    trained = {
        row: Trained(row, get_run(data.scope.session, public_id=row.id), data.held_out[row.id])
        for row in rows
        if not row.is_external
    }
    described = [
        joined(
            [
                f"{row.title}:",
                training.model(trained[row]) if row in trained else _external(row),
                row.pretraining_warning or "",
            ]
        )
        for row in rows
    ]
    return [
        (
            "A trained model is an image network (the trunk) followed by a head. Its name gives "
            "the recipe of its training in brackets."
        )
        * bool(trained),
        Bullets(described),
        *training.paragraphs(list(trained.values())),
        _smaller_fractions(data, rows),
    ]


def _external(row: RunRow) -> Prose:
    seen = training.pretraining(row)
    if row.origin == Origin.ASKED:
        return say(
            "a model{seen} that was prompted with the participants' stimuli, as described under "
            "{how}.",
            seen=seen,
            how=Ref("asking_methods"),
        )
    return say(
        "imported predictions{trunk}{seen}. Its training was not verified. {gap}",
        trunk=f" of a model on {row.trunk}" * bool(row.trunk),
        seen=seen,
        gap=Gap("the model, how it was trained, and whether it had seen these procedures"),
    )


def _smaller_fractions(data: StudyData, described: list[RunRow]) -> Prose:
    others = (run for run in data.runs if not run.is_external and run not in described)
    fractions = sorted({run.fraction for run in others if run.fraction < 1})
    template = "Further runs were trained on {shares} of each fold's training procedures."
    return say(template, shares=listed(map(share, fractions))) * bool(fractions)
