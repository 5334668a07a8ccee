"""The `screen` job: the ML process looks at the stimuli, and its findings become flags."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from phasepanel.errors import Code, UserError
from phasepanel.hashing import digest
from phasepanel.items.folders import screening_folder
from phasepanel.items.models import Clearance, Flag, Item, Screening, Stimulus
from phasepanel.items.screening.findings import flag_for, news
from phasepanel.items.screening.gate import items_in_use
from phasepanel.items.screening.pictures import Picture
from phasepanel.items.screening.requests import ScreenJob
from phasepanel.items.screening.states import update_states
from phasepanel.jobs.attempts import Attempt
from phasepanel.ml_process import perform
from phasepanel.procedures.models import Procedure
from phasepanel.procedures.service import list_procedures
from phasepanel.studies.models import Study
from phasepanel.studies.service import lock_study
from phasepanel.video.probe import probe
from phasepanel_spec.screening import Screen, Screened, StimulusFile

# Results are stored after so many items, so that the review can begin and a stop loses little.
_BATCH_ITEMS = 400


@dataclass(frozen=True)
class _CutItem:
    procedure: str
    second: int
    picture: Picture
    # By length in seconds.
    files: dict[int, Path]
    is_unscreened: bool

    @property
    def key(self) -> str:
        return self.picture.key_at(self.second)

    @property
    def is_there(self) -> bool:
        return all(path.is_file() for path in self.files.values())

    def key_of(self, length_s: int) -> str:
        return digest(self.procedure, self.key, length_s)


def screen(attempt: Attempt, job: ScreenJob) -> None:
    """Go on until nothing is left, since stimuli may be cut again meanwhile."""
    done = 0
    while True:
        with attempt.store.read() as session:
            study = session.get_one(Study, attempt.study_id)
            cut = _cut_items(session, study, attempt.store.media_dir)
        there = [item for item in cut if item.is_there]
        if not (left := [item for item in there if item.is_unscreened]):
            break
        batch = left[:_BATCH_ITEMS]
        total = done + len(left)
        try:
            screened = _detect(attempt, there, batch, (done / total, len(batch) / total))
            found = [_flags_in(item, screened) for item in batch]
        except (UserError, OSError, RuntimeError) as error:
            if not all(item.is_there for item in there):
                continue  # A mask or a redraw deleted files under it.
            if isinstance(error, UserError) and error.code == Code.NO_WEIGHTS:
                raise _without_weights(error, study.slug) from None
            raise
        with attempt.write() as session:
            _store(session, lock_study(session, study_id=attempt.study_id), batch, found)
        done += len(batch)
    if lost := sum(item.is_unscreened for item in cut):
        raise UserError(f"Files of {lost} of the items are missing. Prepare the items again.")


def _cut_items(session: Session, study: Study, media_dir: Path) -> list[_CutItem]:
    pictures = {
        procedure.name: Picture.of(procedure, study.definition)
        for procedure in list_procedures(session, study=study)
    }
    stimuli = items_in_use(study).join(Stimulus).where(Stimulus.path.is_not(None))
    columns = (Procedure.name, Item.second, Item.clearance, Stimulus.length_s, Stimulus.path)
    items: dict[tuple[str, int], _CutItem] = {}
    for name, second, clearance, length_s, path in session.execute(
        stimuli.with_only_columns(*columns).order_by(Procedure.name, Item.second)
    ):
        item = _CutItem(name, second, pictures[name], {}, clearance == Clearance.UNSCREENED)
        items.setdefault((name, second), item).files[length_s] = media_dir / str(path)
    return list(items.values())


def _detect(
    attempt: Attempt,
    items: Sequence[_CutItem],
    batch: Sequence[_CutItem],
    share: tuple[float, float],
) -> Screened:
    """Judge the batch against all the items. `share` is the job's part before it, and its own."""
    store, judged = attempt.store, {(item.procedure, item.second) for item in batch}
    task = Screen(
        stimuli=[
            StimulusFile(
                key=item.key_of(length_s),
                procedure=item.procedure,
                item=str(item.second),
                path=path,
                kind="snippet" if length_s else "still",
                judged=(item.procedure, item.second) in judged,
            )
            for item in items
            for length_s, path in sorted(item.files.items())
        ],
        cache=store.media_dir / screening_folder(attempt.study_id),
        weights=store.settings.screening_weights,
    )
    return perform(task, lambda done, text: attempt.progress(share[0] + done * share[1], text))


def _flags_in(item: _CutItem, screened: Screened) -> list[list[Flag]]:
    """Those of each of its stimuli, longest first."""
    flags = []
    for length_s, path in sorted(item.files.items(), reverse=True):
        findings = screened.findings[item.key_of(length_s)]
        fps = probe(path).base_fps if findings and length_s else None
        own = [
            flag_for(finding, item.picture, second=item.second, length_s=length_s, fps=fps)
            for finding in findings
        ]
        flags.append(own)
    return flags


def _store(
    session: Session, study: Study, batch: Sequence[_CutItem], found: Sequence[list[list[Flag]]]
) -> None:
    """Results are kept under the picture that was judged, whatever has changed since."""
    procedures = list_procedures(session, study=study, names={item.procedure for item in batch})
    ids = {procedure.name: procedure.id for procedure in procedures}
    for item, flags in zip(batch, found, strict=True):
        procedure_id = ids.get(item.procedure)
        if procedure_id is None:
            continue
        if session.get(Screening, (procedure_id, item.key)) is not None:
            continue
        session.add(Screening(procedure_id=procedure_id, key=item.key))
        known = select(Flag).filter_by(procedure_id=procedure_id, second=item.second)
        for flag in news(flags, session.scalars(known).all() if any(flags) else (), item.picture):
            flag.procedure_id = procedure_id
            session.add(flag)
    update_states(session, study=study, procedures=procedures)


def _without_weights(error: UserError, slug: str) -> UserError:
    return UserError(
        f"{error} There are two ways on. Copy that file to this machine, and name it in "
        "PHASEPANEL_SCREENING_WEIGHTS. Or look at each procedure's stills and snippets yourself "
        "and sign it off: under Screening in the dashboard, or with "
        f"`phasepanel screen {slug} --sign-off PROCEDURE`."
    )
