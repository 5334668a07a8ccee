"""Creating a study, editing its file, and deleting it."""

import shutil
from collections.abc import Mapping
from typing import NamedTuple

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from phasepanel.accounts import audit, events, members
from phasepanel.accounts.models import Researcher, StudyRole
from phasepanel.actions.change import NO_PROCEDURE, Caller, Change, changing
from phasepanel.db.store import Store, after_commit
from phasepanel.errors import ConflictError, ForbiddenError, UserError
from phasepanel.hashing import digest
from phasepanel.items.screening.states import end_carrying_over
from phasepanel.jobs.models import Job, JobStatus
from phasepanel.procedures.service import list_procedures
from phasepanel.procedures.timelines import relabel, stretches_without_label
from phasepanel.restrictions.kinds import DeletedStudy, OldLink
from phasepanel.restrictions.record import restrict
from phasepanel.studies import service
from phasepanel.studies.definition.document import Definition
from phasepanel.studies.file import validate
from phasepanel.studies.folders import study_folder
from phasepanel.studies.links import shared_links
from phasepanel.studies.models import Cohort, Study, StudyStatus
from phasepanel.survey.models import Participant
from phasepanel.survey.service import release_outdated, require_seats_for_quotas


class Kept(NamedTuple):
    """How many restrictions stay in force although a study file no longer calls for them."""

    masks: int
    excluded_stretches: int


def create_study(
    store: Store, definition: Definition, *, researcher: Researcher | None = None
) -> Study:
    """Create a draft study, owned by the researcher who creates it."""
    with store.write() as session:
        if researcher and not members.may_create_studies(session, researcher=researcher):
            raise ForbiddenError("Only owners create studies. Ask one to invite you.")
        study = service.create_study(session, definition=definition)
        if researcher:
            members.grant(session, researcher=researcher, study_id=study.id, role=StudyRole.OWNER)
        Change(Caller(store, study.id, researcher), session, study).record(events.StudyCreated())
    return study


def update_study(caller: Caller, definition: Definition, *, based_on: str = "") -> Kept:
    """Replace the study file, and say what stays hidden although the new file would show it.

    With `based_on`, the hash of the file that was edited, nobody else's edit is overwritten.
    """
    with changing(caller) as change:
        if based_on not in ("", change.study.definition.hash):
            raise ConflictError("Someone changed the study meanwhile. Reload, and edit it again.")
        replace_definition(change, _with_quotas(definition, change.study))
        stretches = stretches_without_label(change.session, study=change.study)
    return Kept(
        len(set(change.study.definition.picture.masks) - set(definition.picture.masks)), stretches
    )


def _with_quotas(definition: Definition, study: Study) -> Definition:
    """A file that says nothing of quotas leaves the study's as they are."""
    if "quotas" in definition.access.model_fields_set:
        return definition
    quotas = study.definition.access.quotas
    if lost := quotas.keys() - definition.analysis.group_names(definition.profile):
        raise UserError(
            f"The study has a quota for {min(lost)!r}, and this file has no such group. Give the "
            "file quotas of its own, or write `quotas = {}` under [access] to have none."
        )
    access = definition.access.model_copy(update={"quotas": quotas})
    return definition.model_copy(update={"access": access})


def map_labels(
    caller: Caller, *, aliases: Mapping[str, str], exclude: list[str], ignore: list[str]
) -> None:
    """Write into the study file what unknown labels mean. `aliases` gives each label's phase."""
    with changing(caller) as change:
        definition = change.study.definition
        if unknown := set(aliases.values()) - set(definition.phase_names):
            raise UserError(f"The study has no phase {min(unknown)!r}.")
        document = definition.model_dump(mode="json")
        for phase in document["phases"]:
            phase["aliases"] += [label for label, name in aliases.items() if name == phase["name"]]
        document["labels"]["exclude"] += exclude
        document["labels"]["ignore"] += ignore
        replace_definition(change, validate(document, name="The study file"))


def set_quotas(caller: Caller, quotas: Mapping[str, object]) -> None:
    """Replace the study file's quotas, in any status. A group that is left out has none."""
    with changing(caller, procedures=NO_PROCEDURE) as change:
        document = change.study.definition.model_dump(mode="json")
        document["access"]["quotas"] = quotas
        replace_definition(change, validate(document, name="The study file"))


def replace_definition(change: Change, definition: Definition) -> None:
    """The step that every action which edits the study file shares."""
    session, study = change.session, change.study
    before, protocol_hash = study.definition, study.protocol_hash
    if definition.slug != study.slug:
        raise UserError(f"A study keeps its slug. Write {study.slug!r}, or create a new study.")
    is_new_file = definition.training.trunk_file not in (None, before.training.trunk_file)
    if is_new_file and not change.caller.owns_installation:
        raise ForbiddenError("Only the installation's owner names files on the server.")
    for language in service.set_definition(session, study=study, definition=definition):
        is_new = language not in before.languages
        amendment = events.LanguageAdded if is_new else events.TranslationCompleted
        change.record(amendment(language=language))
    if (quotas := definition.access.quotas) != before.access.quotas:
        # A draft may still gain procedures, so its quotas are checked when it opens.
        is_raised = sum(quotas.values()) > sum(before.access.quotas.values())
        if is_raised and study.status != StudyStatus.DRAFT:
            require_seats_for_quotas(session, study=study)
        change.record(events.QuotasSet(quotas=[f"{group} {n}" for group, n in quotas.items()]))
    is_turned_off = definition.access.link == "personal" and before.access.link != "personal"
    if is_turned_off and study.status != StudyStatus.DRAFT:
        # On record, so that neither an older file nor a restore lets that link's holders in again.
        change.restrict(digest(shared_links(study)[Cohort.LIVE].code), OldLink())
    if study.protocol_hash != protocol_hash:
        release_outdated(session, study=study)
    if (before.phases, before.labels) != (definition.phases, definition.labels):
        procedures = list_procedures(session, study=study, written=True)
        relabel(session, study=study, procedures=procedures, before=before)
    # Another eye, or a longer snippet, shows pictures that nobody has checked.
    if before.picture.eye != definition.picture.eye or before.lengths_s != definition.lengths_s:
        end_carrying_over(session, [p.id for p in list_procedures(session, study=study)])
    sections = [name for name, section in study.definition if section != getattr(before, name)]
    change.record(events.StudyEdited(sections=sections))


def delete_study(caller: Caller) -> None:
    """Delete its rows, derived files and uploads. Recordings that were read in place stay."""
    with caller.store.write() as session:
        study = service.lock_study(session, study_id=caller.study_id)
        if study.status == StudyStatus.OPEN:
            raise UserError(
                f"The study {study.slug} is open. Pause or close it before deleting it."
            )
        at_work = select(Job.id).where(Job.study_id == study.id, Job.status == JobStatus.RUNNING)
        if session.scalar(at_work.limit(1)):
            raise UserError(
                "A job of this study is running, and would leave files behind. Cancel it or let "
                "it end."
            )
        audit.record(session, events.StudyDeleted(slug=study.slug), actor=caller.name)
        restrict(session, study.key, study.key, DeletedStudy())
        erase(session, study=study)


def erase(session: Session, *, study: Study) -> None:
    """Delete the study's rows now, and its folder after the commit."""
    session.flush()
    # Questions first: they hold on to their stimuli, so that no other change can lose an answer.
    session.execute(delete(Participant).where(Participant.study_id == study.id))
    session.execute(delete(Study).where(Study.id == study.id))

    def remove_files(store: Store) -> None:
        if (folder := study_folder(store.media_dir, study.id)).exists():
            shutil.rmtree(folder)

    after_commit(session, remove_files)
