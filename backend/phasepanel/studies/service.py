"""Creating and changing studies, and their life cycle."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session, selectinload

from phasepanel.db.base import utcnow
from phasepanel.errors import Code, NotFoundError, UserError
from phasepanel.hashing import digest
from phasepanel.restrictions.kinds import Masked
from phasepanel.restrictions.record import restrict
from phasepanel.studies.definition.document import Definition
from phasepanel.studies.links import add_missing_links
from phasepanel.studies.models import Study, StudyStatus
from phasepanel.studies.wording import protocol_wording

NEXT_STATUSES = {
    StudyStatus.DRAFT: (StudyStatus.PILOT, StudyStatus.OPEN),
    StudyStatus.PILOT: (StudyStatus.DRAFT, StudyStatus.OPEN),
    StudyStatus.OPEN: (StudyStatus.PAUSED, StudyStatus.CLOSED),
    StudyStatus.PAUSED: (StudyStatus.OPEN, StudyStatus.CLOSED),
    # Closing may show participants the true phases, so nobody answers after it.
    StudyStatus.CLOSED: (),
}


def create_study(session: Session, *, definition: Definition) -> Study:
    if session.scalar(select(Study.id).where(Study.slug == definition.slug)):
        raise UserError(f"The study {definition.slug} exists already.", Code.STUDY_EXISTS)
    study = Study(slug=definition.slug, definition=definition, links=[])
    _stamp_protocol(study)
    add_missing_links(study)
    session.add(study)
    session.flush()
    _record_masks(session, study)
    return study


def list_studies(session: Session) -> Sequence[Study]:
    return session.scalars(select(Study).order_by(Study.slug)).all()


def get_study(session: Session, *, slug: str) -> Study:
    named = select(Study).where(Study.slug == slug).options(selectinload(Study.links))
    study = session.scalar(named) if slug.isprintable() else None
    if study is None:
        raise no_such_study(slug)
    return study


def no_such_study(slug: str) -> NotFoundError:
    return NotFoundError(f"There is no study {slug!r}. Check its slug against the list of studies.")


def lock_study(session: Session, *, study_id: int) -> Study:
    """Reread the study, and hold back others who lock it until this transaction ends.

    Whatever hands out or changes procedures, items or predictions takes this lock first.
    """
    session.flush()
    lock = {"key_share": True}  # FOR NO KEY UPDATE: rows that refer to the study are not held up.
    return session.get_one(Study, study_id, with_for_update=lock, populate_existing=True)


def set_definition(session: Session, *, study: Study, definition: Definition) -> None:
    """Replace the study file, unless that would change what live participants have met.

    The study keeps every mask that it has, whether or not the new file names it.
    """
    masks = study.definition.picture.masks
    added = dict.fromkeys(mask for mask in definition.picture.masks if mask not in masks)
    definition = definition.with_masks((*masks, *added))
    before, after = study.definition.protocol(), definition.protocol()
    changed = [section for section in before if before[section] != after[section]]
    picture = ["picture"] if definition.picture != study.definition.picture else []
    if study.frozen_at and (frozen := changed + picture):
        raise UserError(
            f"Live participants have answered, so these cannot change: {', '.join(frozen)}. "
            "Undo those changes, or create a new study under another slug."
        )
    if changed and study.status == StudyStatus.OPEN:
        raise UserError("Participants may be answering now. Pause the study, then change it.")
    study.consent_confirmed &= definition.texts.consent == study.definition.texts.consent
    study.definition = definition
    if changed:
        _stamp_protocol(study)
    _record_masks(session, study)


def _record_masks(session: Session, study: Study) -> None:
    masks = (Masked(**dict(mask)) for mask in study.definition.picture.masks)
    restrict(session, study.key, study.key, *masks)


def _stamp_protocol(study: Study) -> None:
    """Give the study this release's wording, and a hash of all that its participants meet."""
    study.wording = protocol_wording()
    study.protocol_hash = digest(study.definition.protocol(), study.wording)


def set_status(*, study: Study, status: StudyStatus) -> None:
    if status == study.status:
        return
    allowed = NEXT_STATUSES[study.status]
    if status not in allowed:
        fix = f"It can become {' or '.join(allowed)}." if allowed else "Closing is final."
        raise UserError(
            f"The study {study.slug} is {study.status}, so it cannot be {status}. {fix}"
        )
    if (
        study.status == StudyStatus.DRAFT
        and not study.frozen_at
        and study.wording != protocol_wording()
    ):
        _stamp_protocol(study)
    study.status, study.status_changed_at = status, utcnow()


def freeze(session: Session, *, study: Study) -> None:
    """Keep the protocol and the analysis plan of this moment. Call it for each live response."""
    if study.frozen_definition is None:
        study = lock_study(session, study_id=study.id)
    if study.frozen_definition is None:
        study.frozen_definition, study.frozen_at = study.definition, utcnow()
