"""What runs are made from, as plain values, and where their files live."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session, subqueryload

from phasepanel.hashing import digest
from phasepanel.items.withdrawn import withdrawn_procedures
from phasepanel.procedures.models import Procedure, Segment
from phasepanel.procedures.service import recording_of
from phasepanel.runs.models import Run
from phasepanel.runs.settings import RunTrunk
from phasepanel.studies.folders import study_folder
from phasepanel.studies.models import Study
from phasepanel.timeline import Span, Timeline
from phasepanel.video.recording import Recording
from phasepanel_spec.tasks import UNLABELLED


@dataclass(frozen=True, slots=True)
class Source:
    """A procedure as a model meets it: its pictures, its labels and its attributes."""

    procedure_id: int
    name: str
    attributes: dict[str, Any]
    recording: Recording
    timeline: Timeline

    @property
    def digests(self) -> list[str]:
        """A digest of its pictures and one of its labels, by which a run notices a change."""
        spans = [
            sorted((span.start_s, span.end_s, span.label) for span in layer)
            for layer in (self.timeline.segments, self.timeline.excluded)
        ]
        return [self.recording.key, digest(spans)]

    def labels(self, phases: Sequence[str]) -> list[int]:
        """For each second, the index of its phase in `phases`, or UNLABELLED."""
        index: dict[str | None, int] = {phase: number for number, phase in enumerate(phases)}
        by_second = self.timeline.phases_by_second(self.recording.seconds)
        return [index.get(phase, UNLABELLED) for phase in by_second]


def _is_usable(study: Study) -> ColumnElement[bool]:
    """The condition that a procedure may train models. Being outside the pool is no bar."""
    return (Procedure.study_id == study.id) & Procedure.id.not_in(withdrawn_procedures())


def usable_procedures(session: Session, *, study: Study) -> Sequence[Procedure]:
    """The study's procedures that are not withdrawn, by name, with their parts loaded."""
    return session.scalars(
        select(Procedure)
        .where(_is_usable(study))
        .options(subqueryload(Procedure.parts))
        .order_by(Procedure.name)
    ).all()


def source_names(session: Session, *, study: Study, unannotated: bool = False) -> set[str]:
    """The names that `sources_of` would give, found without reading any timeline."""
    names = select(Procedure.name).where(_is_usable(study))
    has_phase = Procedure.segments.any(~Segment.excluded)
    return set(session.scalars(names if unannotated else names.where(has_phase)).all())


def sources_of(session: Session, *, study: Study, unannotated: bool = False) -> dict[str, Source]:
    """The procedures that models train on, keyed by name: not withdrawn, and with some phase.

    `unannotated` adds those without a phase, on which an imported model can answer too.
    """
    # As plain rows, since there can be 50,000 of these.
    columns = (Segment.label, Segment.start_s, Segment.end_s)
    rows = session.connection().execute(
        select(Segment.procedure_id, Segment.excluded, *columns)
        .join(Procedure)
        .where(Procedure.study_id == study.id)
        .order_by(Segment.start_s, Segment.id)
    )
    spans: dict[tuple[int, bool], list[Span]] = defaultdict(list)
    for procedure_id, excluded, label, start_s, end_s in rows.all():
        spans[procedure_id, excluded].append(Span(label, start_s, end_s))
    return {
        one.name: Source(
            one.id,
            one.name,
            one.attributes,
            recording_of(one, study.definition),
            Timeline(tuple(spans[one.id, False]), tuple(spans[one.id, True])),
        )
        for one in usable_procedures(session, study=study)
        if unannotated or spans[one.id, False]
    }


@dataclass(frozen=True, slots=True)
class Files:
    """Where a study's caches, weights and answers are kept.

    Whatever is made from a recording's pictures is in a folder named by their key, so that it can
    be found and deleted when they change.
    """

    media_dir: Path
    study_id: int

    @property
    def root(self) -> Path:
        return study_folder(self.media_dir, self.study_id)

    def frames(self, recording_key: str, image_size: int) -> Path:
        return self.root / "frames" / recording_key / f"{image_size}.zip"

    def imported_features(self, recording_key: str, values_digest: str) -> Path:
        """These lie apart from the caches, since nothing here can make them again."""
        return self.root / "imported-features" / recording_key / f"{values_digest}.safetensors"

    def frozen_features(self, recording_key: str, trunk: RunTrunk) -> Path:
        if trunk.imported:
            return self.imported_features(recording_key, trunk.imported.digest)
        name = digest(trunk.name, trunk.file_hash, trunk.image_size, *trunk.mean, *trunk.std)
        name += "-int8" if trunk.int8 else ""
        return self.root / "features" / recording_key / f"{name}.safetensors"

    def features(self, recording_key: str, run: Run, fold: int) -> Path:
        if run.recipe == "frozen":
            return self.frozen_features(recording_key, run.training.trunk)
        name = f"{(run.base or run).public_id}-fold{fold}.safetensors"
        return self.root / "features" / recording_key / name

    def activation_map(self, recording_key: str, run: Run, second: int) -> Path:
        return self.root / "features" / recording_key / f"{run.public_id}-activation{second}.jpg"

    def run(self, run: Run) -> Path:
        return self.root / "runs" / run.public_id

    def fold(self, run: Run, number: int) -> Path:
        return self.run(run) / f"fold{number}"

    def answers(self, run: Run, procedure_name: str) -> Path:
        return self.run(run) / "answers" / f"{digest(procedure_name)}.npy"
