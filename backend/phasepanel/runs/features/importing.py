"""Storing the features of a researcher's own encoder."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from safetensors.numpy import save_file
from sqlalchemy.orm import Session

from phasepanel.annotations.problems import Findings
from phasepanel.db.store import Store
from phasepanel.disk import RESERVED_BYTES
from phasepanel.errors import UserError
from phasepanel.hashing import digest
from phasepanel.runs.features.arrays import common_width, files_by_procedure, read_rows
from phasepanel.runs.features.service import discard_files, feature_sets, runs_on
from phasepanel.runs.inputs import Files, sources_of
from phasepanel.runs.models import FeatureSet
from phasepanel.studies.models import Study
from phasepanel_spec.models import PAPER_TRUNK


@dataclass(frozen=True)
class Staged:
    """Features that have passed every check, and wait in a hidden folder."""

    name: str
    width: int
    # As `FeatureSet.contents`. Each file in the folder is named after its values' digest.
    contents: dict[str, list[str]]
    folder: Path


@contextmanager
def staged(
    store: Store, *, study_id: int, name: str, folder: Path, findings: Findings
) -> Iterator[Staged | None]:
    """Check and convert the folder's files. Yields None if `findings` then has problems."""
    if name == PAPER_TRUNK:
        raise UserError(f"{name} is the default trunk. Give these features a name of their own.")
    with store.read() as session:
        sources = sources_of(session, study=session.get_one(Study, study_id))
    if not sources:
        raise UserError("No recording has phase annotations, so nothing could train on features.")
    seconds = {one: source.recording.seconds for one, source in sources.items()}
    paths = files_by_procedure(folder, sources, findings)
    width = common_width(paths, seconds, findings)
    if findings.problems:
        yield None
        return
    root = Files(store.media_dir, study_id).root
    root.mkdir(parents=True, exist_ok=True)
    if (size := 2 * width * sum(seconds.values())) > shutil.disk_usage(root).free - RESERVED_BYTES:
        raise UserError(f"These features take {size / 1e6:,.0f} MB. Make room in the media folder.")
    with TemporaryDirectory(dir=root, prefix=".features") as scratch:
        owners: dict[str, str] = {}
        for procedure, path in paths.items():
            try:
                rows = read_rows(path, seconds[procedure])
            except UserError as error:
                findings.problems.append(str(error))
                continue
            values = hashlib.sha256(rows.data).hexdigest()[:32]
            if (twin := owners.setdefault(values, procedure)) != procedure:
                findings.problems.append(f"{path.name} is a copy of {paths[twin].name}.")
            save_file({"features": rows}, Path(scratch, values), {"precision": "imported"})
        contents = {one: [sources[one].recording.key, values] for values, one in owners.items()}
        yield None if findings.problems else Staged(name, width, contents, Path(scratch))


def store_features(
    session: Session,
    *,
    study: Study,
    media_dir: Path,
    new: Staged,
    pretrained_on: str | None,
    findings: Findings,
) -> FeatureSet:
    """Add the features, in place of any of that name. The caller holds the study's lock."""
    now = {one: source.recording.key for one, source in sources_of(session, study=study).items()}
    if now != {one: key for one, (key, _) in new.contents.items()}:
        raise UserError("The study's procedures changed during the import. Import again.")
    files = Files(media_dir, study.id)
    whole = digest(new.name, {one: values for one, (_, values) in new.contents.items()})
    stored = feature_sets(session, study_id=study.id).get(new.name)
    if stored is None:
        session.add(stored := FeatureSet(study_id=study.id, name=new.name))
    else:
        findings.warnings += _changes(stored, new, whole)
        if stored.digest != whole:
            discard_files(session, stored)
    stored.width, stored.digest, stored.contents = new.width, whole, new.contents
    stored.pretrained_on = pretrained_on or stored.pretrained_on
    for run in runs_on(session, stored):
        run.pretrained_on = stored.pretrained_on
    for key, values in new.contents.values():
        target = files.imported_features(key, whole)
        target.parent.mkdir(parents=True, exist_ok=True)
        (new.folder / values).replace(target)
    return stored


def _changes(stored: FeatureSet, new: Staged, whole: str) -> Iterator[str]:
    if stored.digest != whole:
        yield f"These replace the earlier features of {new.name}. Runs on those are now outdated."
    before = {one: stored.contents[one] for one in new.contents if one in stored.contents}
    if unchanged := [
        one
        for one, (key, values) in before.items()
        if key != new.contents[one][0] and values == new.contents[one][1]
    ]:
        yield (
            f"The recording, crop or masks of {', '.join(unchanged)} have changed, and the "
            "features have not. A model on them may use what readers do not see."
        )
