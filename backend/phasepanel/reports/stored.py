"""The reports that are kept for the dashboard, since drawing one takes seconds."""

import shutil
from enum import StrEnum, auto
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from pydantic import ValidationError
from sqlalchemy.orm import Session

from phasepanel.analysis.inputs import Inputs, inputs_of
from phasepanel.analysis.scope import Scope
from phasepanel.db.store import Store, after_commit
from phasepanel.errors import NotFoundError
from phasepanel.studies.folders import study_folder
from phasepanel.studies.models import Cohort

PAGE = "report.html"
WORD = "report.docx"
LATEX = "report.tex"
# The one figure with patients' pictures. A report has it only on request.
STILLS = "figure_stills"
# The table that is also written as a checklist in Markdown.
CHERRIES = "cherries"


class Freshness(StrEnum):
    """How a stored report relates to the study as it is now."""

    MISSING = auto()
    CURRENT = auto()
    # People have consented or answered since, and nothing else has changed. It may be downloaded.
    BEHIND = auto()
    # Something else has changed. It is not shown or handed out.
    OUTDATED = auto()


def report_file(media_dir: Path, *, study_id: int, cohort: Cohort) -> Path:
    """Where a cohort's report is kept: a ZIP file of all that `report` writes."""
    return study_folder(media_dir, study_id) / "reports" / f"{cohort}.zip"


def note_inputs(report: Path, inputs: Inputs) -> None:
    """Write what the report was made from into its ZIP comment, so that the two never part."""
    with ZipFile(report, "a") as packed:
        packed.comment = inputs.model_dump_json().encode()


def freshness(scope: Scope, media_dir: Path) -> Freshness:
    try:
        with ZipFile(
            report_file(media_dir, study_id=scope.study.id, cohort=scope.cohort)
        ) as packed:
            then = Inputs.model_validate_json(packed.comment)
            packed.getinfo(WORD)
    except FileNotFoundError:
        return Freshness.MISSING
    except (BadZipFile, KeyError, ValidationError):  # Damaged, or an earlier release made it.
        return Freshness.OUTDATED
    now = inputs_of(scope, participants=then.participants)
    if (now.study, now.cohort) != (then.study, then.cohort):
        return Freshness.OUTDATED
    return Freshness.CURRENT if now.answers == then.answers else Freshness.BEHIND


def report_to_hand_out(scope: Scope, media_dir: Path) -> tuple[Path, Freshness]:
    """The stored report, which is current or behind. A missing or outdated one is refused."""
    state = freshness(scope, media_dir)
    if state == Freshness.MISSING:
        raise NotFoundError("There is no report on this cohort now. Make it first.")
    if state == Freshness.OUTDATED:
        raise NotFoundError("The report is out of date, since the study has changed. Update it.")
    return report_file(media_dir, study_id=scope.study.id, cohort=scope.cohort), state


def word_file(report: Path) -> bytes:
    with ZipFile(report) as packed:
        return packed.read(WORD)


def has_stills(report: Path) -> bool:
    with ZipFile(report) as packed:
        return f"figures/{STILLS}.png" in packed.namelist()


def delete_reports(session: Session, *, study_id: int) -> None:
    """Delete the study's reports once the transaction has committed."""

    def delete(store: Store) -> None:
        shutil.rmtree(study_folder(store.media_dir, study_id) / "reports", ignore_errors=True)

    after_commit(session, delete)
