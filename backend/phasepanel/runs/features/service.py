"""Finding and deleting a study's imported features."""

from collections.abc import Mapping
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from phasepanel.db.store import Store, after_commit
from phasepanel.errors import NotFoundError, UserError
from phasepanel.runs.inputs import Files, Source
from phasepanel.runs.models import FeatureSet, Run
from phasepanel.runs.settings import RunTrunk
from phasepanel_spec.tasks import Imported


def feature_sets(session: Session, *, study_id: int) -> dict[str, FeatureSet]:
    """The study's imported features, keyed by the name of their trunk."""
    ours = select(FeatureSet).where(FeatureSet.study_id == study_id).order_by(FeatureSet.name)
    return {one.name: one for one in session.scalars(ours)}


def feature_set_named(session: Session, *, study_id: int, name: str) -> FeatureSet:
    sets = feature_sets(session, study_id=study_id)
    if name not in sets:
        known = f"Choose {' or '.join(sets)}" if sets else "Use `phasepanel runs features` first"
        raise NotFoundError(f"The study has no imported features called {name!r}. {known}.")
    return sets[name]


def as_trunk(features: FeatureSet, *, sources: Mapping[str, Source], media_dir: Path) -> RunTrunk:
    """The trunk of a run on these features, which must fit each procedure as it is now."""
    files = Files(media_dir, features.study_id)
    if lacking := [
        name
        for name, source in sources.items()
        if features.contents.get(name, [None])[0] != source.recording.key
        or not files.imported_features(source.recording.key, features.digest).exists()
    ]:
        raise UserError(
            f"The imported features of {features.name} do not cover {', '.join(lacking[:10])}. A "
            "procedure has none when it is new, was withdrawn, or has another recording, crop or "
            "mask. Import them again with `phasepanel runs features`."
        )
    imported = Imported(digest=features.digest, width=features.width)
    return RunTrunk(name=features.name, imported=imported)


def runs_on(session: Session, features: FeatureSet) -> list[Run]:
    """The runs that are trained on these very values."""
    runs = session.scalars(select(Run).where(Run.study_id == features.study_id))
    return [run for run in runs if run.imported and run.imported.digest == features.digest]


def discard_files(session: Session, features: FeatureSet) -> None:
    """Delete the files that the features have now, once the transaction has committed."""
    study_id, digest = features.study_id, features.digest

    def discard(store: Store) -> None:
        pattern = Files(store.media_dir, study_id).imported_features("*", digest)
        for path in pattern.parents[1].glob(f"*/{pattern.name}"):
            path.unlink(missing_ok=True)

    after_commit(session, discard)
