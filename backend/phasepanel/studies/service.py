"""Creating and changing studies, and their life cycle."""

from collections.abc import Mapping, Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session, selectinload

from phasepanel.db.base import utcnow
from phasepanel.errors import Code, NotFoundError, UserError
from phasepanel.hashing import digest
from phasepanel.restrictions.kinds import Masked
from phasepanel.restrictions.record import restrict
from phasepanel.studies.definition.document import Definition
from phasepanel.studies.languages.checks import check_translations, require_consent
from phasepanel.studies.languages.merging import merged
from phasepanel.studies.languages.texts import CONSENT_KEYS, StudyTexts
from phasepanel.studies.links import add_missing_links
from phasepanel.studies.models import Study, StudyStatus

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
    study = Study(slug=definition.slug, links=[])
    given = StudyTexts.of_this_release(definition)
    texts = merged(given, given)
    check_translations(texts, known={})
    _stamp_protocol(study, texts)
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


def set_definition(session: Session, *, study: Study, definition: Definition) -> list[str]:
    """Replace the study file, unless that would change what live participants have met.

    The study keeps every mask and translation that it has, whether or not the new file names it.
    Outside a draft, a new language or a translation that was lacking is an amendment, which keeps
    the protocol's hash. Returns the languages that were amended so.
    """
    masks = study.definition.picture.masks
    added = dict.fromkeys(mask for mask in definition.picture.masks if mask not in masks)
    definition = definition.with_masks((*masks, *added))
    old = texts_to_edit(study)
    new = merged(old, StudyTexts(definition, old.wording)).with_copies()
    before, after = study.definition.protocol(), definition.protocol()
    said, says = old.protocol(), new.protocol()
    changed = [name for name in before | after if before.get(name) != after.get(name)]
    if not changed and any(says.get(text) != message for text, message in said.items()):
        dropped = [k for k in old.definition.languages if k not in new.definition.languages]
        changed = [f"languages (keep {', '.join(dropped)})" if dropped else "translations"]
    picture = ["picture"] if definition.picture != study.definition.picture else []
    if study.frozen_at and (frozen := changed + picture):
        raise UserError(
            f"Live participants have answered, so these cannot change: {', '.join(frozen)}. "
            "Undo those changes, or create a new study under another slug."
        )
    if changed and study.status == StudyStatus.OPEN:
        raise UserError("Participants may be answering now. Pause the study, then change it.")
    amended = sorted({language for language, _ in says.keys() - said.keys()})
    is_draft = study.status == StudyStatus.DRAFT and not study.frozen_at
    if changed or (is_draft and (amended or new.wording != study.wording)):
        new, amended = _taken_up(new), []
        _stamp_protocol(study, new)
    study.definition, study.wording = new.definition, dict(new.wording)
    check_translations(new, known=old.definition.translations)
    if study.frozen_at or study.status == StudyStatus.OPEN:
        require_consent(new)
    else:
        study.consent_confirmed &= _consent(said) == _consent(says)
    _record_masks(session, study)
    return amended


def texts_to_edit(study: Study) -> StudyTexts:
    """The study's texts. A draft's have the wording that it will take up when it moves on."""
    texts = StudyTexts(study.definition, study.wording)
    return _taken_up(texts) if study.status == StudyStatus.DRAFT and not study.frozen_at else texts


def _taken_up(texts: StudyTexts) -> StudyTexts:
    """With this release's wording. Translations of what it words anew become outdated."""
    return merged(texts, StudyTexts.of_this_release(texts.definition))


def _consent(protocol: Mapping[tuple[str, str], object]) -> dict[tuple[str, str], object]:
    return {text: message for text, message in protocol.items() if text[1] in CONSENT_KEYS}


def _record_masks(session: Session, study: Study) -> None:
    masks = (Masked(**dict(mask)) for mask in study.definition.picture.masks)
    restrict(session, study.key, study.key, *masks)


def _stamp_protocol(study: Study, texts: StudyTexts) -> None:
    """Give the study these texts, and a hash of all that its participants meet."""
    study.definition, study.wording = texts.definition, dict(texts.wording)
    study.protocol_hash = digest(
        study.definition.protocol(), study.wording, *texts.own_protocol_translations()
    )


def set_status(*, study: Study, status: StudyStatus) -> None:
    if status == study.status:
        return
    allowed = NEXT_STATUSES[study.status]
    if status not in allowed:
        fix = f"It can become {' or '.join(allowed)}." if allowed else "Closing is final."
        raise UserError(
            f"The study {study.slug} is {study.status}, so it cannot be {status}. {fix}"
        )
    texts = texts_to_edit(study)
    if status in (StudyStatus.PILOT, StudyStatus.OPEN):
        require_consent(texts)
    if texts.wording != study.wording:
        _stamp_protocol(study, texts)
    study.status, study.status_changed_at = status, utcnow()


def freeze(session: Session, *, study: Study) -> None:
    """Keep the protocol and the analysis plan of this moment. Call it for each live response."""
    if study.frozen_definition is None:
        study = lock_study(session, study_id=study.id)
    if study.frozen_definition is None:
        study.frozen_definition, study.frozen_at = study.definition, utcnow()
