"""The one definition of an outdated run: one that no longer fits the study as it is now."""

from enum import StrEnum, auto
from functools import partial
from typing import Any

from sqlalchemy import ColumnElement, func, select, update
from sqlalchemy.orm import Session

from phasepanel.db.store import after_commit
from phasepanel.runs.asking.needs import needs_of
from phasepanel.runs.asking.settings import Asking
from phasepanel.runs.caches import discard_stale_files
from phasepanel.runs.features.service import feature_sets
from phasepanel.runs.groups import groupings
from phasepanel.runs.inputs import source_names, sources_of
from phasepanel.runs.models import EXTERNAL, FeatureSet, HeldOut, Run
from phasepanel.studies.models import Study
from phasepanel.studies.prompts import Choice, Prompt, Scale


class Outdated(StrEnum):
    """Why a run is outdated. Where several reasons hold, the first of these is given."""

    GROUPS_PARTED = auto()
    PROCEDURES_CHANGED = auto()
    PHASES_CHANGED = auto()
    PROMPTS_CHANGED = auto()
    PICTURES_OR_LABELS_CHANGED = auto()
    FEATURES_CHANGED = auto()
    # These two are the only reasons for an asked run.
    WORDING_CHANGED = auto()
    STIMULI_CHANGED = auto()

    @property
    def sentence(self) -> str:
        return _SENTENCES[self]


_SENTENCES = {
    Outdated.GROUPS_PARTED: "Its folds part procedures that the study now keeps in one fold.",
    Outdated.PROCEDURES_CHANGED: "Procedures have been added, removed or withdrawn since this run.",
    Outdated.PHASES_CHANGED: "The phases have changed since this run.",
    Outdated.PROMPTS_CHANGED: "A prompt that it answers has changed or gone since this run.",
    Outdated.PICTURES_OR_LABELS_CHANGED: "Pictures or labels have changed since this run.",
    Outdated.FEATURES_CHANGED: "Other features have been imported under its trunk's name.",
    Outdated.WORDING_CHANGED: "What readers are asked has changed since this run.",
    Outdated.STIMULI_CHANGED: "Items have been added, redrawn or cut again since this run.",
}


def outdated_runs(session: Session, *, study: Study) -> dict[int, Outdated]:
    """The reason for each outdated run of the study, keyed by the run's id.

    Comparing pictures and labels means reading every timeline, which is too slow for a page. So
    `mark_outdated_and_drop_stale` does that after each change. The rest is compared here.
    """
    names, phases = source_names(session, study=study), set(study.definition.phase_names)
    everything = source_names(session, study=study, unannotated=True)
    prompts = {each.key: described(each.prompt) for each in study.definition.prompts}
    attribute = study.definition.training.group_folds_by
    grouped = groupings(session, study_id=study.id, attribute=attribute) if attribute else {}
    columns = (Run.id, Run.recipe, Run.phases, Run.inputs, Run.inputs_changed, Run.settings)
    whole = has_all_its_answers().label("is_whole")
    outdated = _outdated_asked_runs(session, study)
    not_asked = (Run.study_id == study.id) & Run.asked_length_s.is_(None)
    # Row by row: all runs' inputs at once are enough objects to set off a full garbage collection.
    runs = session.connection().execute(select(*columns, whole).where(not_asked))
    features = feature_sets(session, study_id=study.id)
    for run in runs:
        # An imported run never claimed to cover every procedure.
        own = run.inputs.keys()
        covers = own <= everything if run.recipe == EXTERNAL else own == names
        if run.id in grouped and grouped[run.id].parts_a_group:
            outdated[run.id] = Outdated.GROUPS_PARTED
        elif not (covers and run.is_whole):
            outdated[run.id] = Outdated.PROCEDURES_CHANGED
        elif run.phases and set(run.phases) != phases:
            outdated[run.id] = Outdated.PHASES_CHANGED
        elif not run.settings.get("prompts", {}).items() <= prompts.items():
            outdated[run.id] = Outdated.PROMPTS_CHANGED
        elif run.inputs_changed:
            outdated[run.id] = Outdated.PICTURES_OR_LABELS_CHANGED
        elif run.recipe != EXTERNAL and _is_replaced(run.settings.get("trunk", {}), features):
            outdated[run.id] = Outdated.FEATURES_CHANGED
    return outdated


def _is_replaced(trunk: dict[str, Any], features: dict[str, FeatureSet]) -> bool:
    """Whether a run's stored trunk is imported features whose name now stands for others."""
    now = features.get(trunk["name"]) if "imported" in trunk else None
    return now is not None and now.digest != trunk["imported"]["digest"]


def _outdated_asked_runs(session: Session, study: Study) -> dict[int, Outdated]:
    """The complete runs to which asking again would add or change a reply. Labels do not matter."""
    outdated = {}
    asked = select(Run).where(Run.asked_length_s.is_not(None), Run.completed_at.is_not(None))
    for run in session.scalars(asked.where(Run.study_id == study.id)).all():
        length_s = run.asked_length_s or 0
        needs = needs_of(
            session, study=study, length_s=length_s, asking=Asking.of(run), run_id=run.id
        )
        if run.settings["wording"] != {key: one.text for key, one in needs.wordings.items()}:
            outdated[run.id] = Outdated.WORDING_CHANGED
        elif needs.lacking or length_s not in study.definition.lengths_s:
            outdated[run.id] = Outdated.STIMULI_CHANGED
    return outdated


def described(prompt: Prompt) -> str:
    """What a prompt can be answered with, by which a run notices a change. Its label is no part."""
    match prompt:
        case Choice():
            return " | ".join(sorted(prompt.options))
        case Scale():
            return f"{prompt.lowest} to {prompt.highest}"
    return "points"


def has_all_its_answers() -> ColumnElement[bool]:
    """The condition that no procedure which a run has answered for was removed afterwards."""
    return Run.answered == select(func.count()).where(HeldOut.run_id == Run.id).scalar_subquery()


def mark_outdated_and_drop_stale(session: Session, *, study: Study) -> None:
    """Call this under the study's lock after every change to the study.

    It marks the runs whose pictures or labels differ from the study's, and unmarks the others.
    After the commit it deletes the files made from pictures that are gone. Predictions stay, even
    of a phase that is gone: if that comes back, the run is current again and must be whole.
    """
    ours = Run.study_id == study.id
    runs = session.execute(select(Run.id, Run.inputs).where(ours)).all()
    sources = sources_of(session, study=study, unannotated=True) if runs else {}
    now = {name: source.digests for name, source in sources.items()}
    changed = [run_id for run_id, inputs in runs if not inputs.items() <= now.items()]
    session.execute(update(Run).where(ours).values(inputs_changed=Run.id.in_(changed)))
    after_commit(session, partial(discard_stale_files, study_id=study.id))
