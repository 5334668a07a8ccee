"""Adding to a study's own list of items, and taking items off it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from phasepanel.accounts import events
from phasepanel.actions.change import Caller, Change, changing
from phasepanel.annotations.options import ReadOptions
from phasepanel.annotations.problems import MAX_PROBLEMS_PER_FILE, Findings, at
from phasepanel.errors import Code, ConflictError, NotFoundError, UserError
from phasepanel.items.list_table import ListTable
from phasepanel.items.listed import (
    MOST_LISTED,
    MOST_PER_PROCEDURE,
    Given,
    Limits,
    ListReader,
    given_for,
    has_list,
    set_given,
)
from phasepanel.items.updating import forget_draws
from phasepanel.procedures.models import Procedure
from phasepanel.procedures.service import get_procedure, list_procedures, was_shown
from phasepanel.runs.predictions import add_predictions
from phasepanel.studies.models import Study
from phasepanel.studies.prompts import PHASE


@dataclass
class Listed:
    """How many of a table's items were new, got other references, or were listed as they are."""

    added: int = 0
    updated: int = 0
    unchanged: int = 0

    def summary(self) -> str:
        return f"{self.added:,} added, {self.updated:,} updated, {self.unchanged:,} unchanged."


def add_items(caller: Caller, path: Path, *, findings: Findings, options: ReadOptions) -> Listed:
    """Put a table's rows on the list. With a problem in `findings`, nothing is stored.

    The first table ends sampling in the study. For an item that is listed already, the table's
    columns replace its references, and prompts without a column keep theirs.
    """
    with caller.store.read() as session:  # Reading can be slow, so the study is not locked yet.
        study = session.get_one(Study, caller.study_id)
        reader = ListReader(session, study)
        limits = {one.name: reader.limits(one) for one in list_procedures(session, study=study)}
    if not limits:
        raise UserError(f"The study {study.slug} has no procedures yet.", Code.NO_PROCEDURES)
    rows = ListTable(path, reader.values, findings, encoding=options.encoding).entries(limits)
    done = Listed()
    with changing(caller) as change:
        session, study = change.session, change.study
        if not has_list(session, study=study):
            _require_not_live(change, "Its items were sampled, and a list would replace them")
        procedures = {one.name: one for one in list_procedures(session, study=study)}
        reader = ListReader(session, study)
        if not {name for name, _ in rows} <= procedures.keys():
            raise ConflictError("A procedure was removed meanwhile. Add the table again.")
        limits = {name: reader.limits(one) for name, one in procedures.items()}
        lists = {name: given_for(one) for name, one in procedures.items()}
        for (name, second), (row, given) in rows.items():
            old = lists[name].get(second)
            new = lists[name][second] = _merged(old or {}, given)
            if new == old:
                done.unchanged += 1
                continue
            done.added += old is None
            done.updated += old is not None
            why = _refusal(procedures[name], limits[name], second, is_new=old is None)
            if why and len(findings.problems) < MAX_PROBLEMS_PER_FILE:
                findings.problems.append(at(path, row, f"{name} at {second:,} s {why}"))
        findings.problems += _beyond_limits(path, lists)
        if findings.problems or not (done.added or done.updated):
            return done
        for name, procedure in procedures.items():
            set_given(procedure, lists[name])
        change.record(events.ItemsListed(added=done.added, updated=done.updated))
        change.reconcile()
        ids = [procedures[name].id for name in {name for name, _ in rows}]
        add_predictions(session, study=study, media_dir=caller.store.media_dir, procedure_ids=ids)
    return done


def remove_items(caller: Caller, name: str, seconds: Sequence[int]) -> None:
    """Take these seconds of a procedure off the list. Nothing is sampled in their place."""
    with changing(caller, procedures=[name]) as change:
        procedure = get_procedure(change.session, study=change.study, name=name)
        entries = given_for(procedure)
        for second in dict.fromkeys(seconds):
            if entries.pop(second, None) is None:
                raise NotFoundError(f"{name} at {second:,} s is not on the list of items.")
            change.record(events.ItemUnlisted(procedure=name, second=second))
        if procedure.shown:
            raise UserError(
                f"A live participant has been given {name}, so its items stay on the list. "
                "Withdraw the item by an amendment instead."
            )
        set_given(procedure, entries)


def clear_list(caller: Caller) -> None:
    """Drop the whole list, so that the study samples its items or takes another list."""
    with changing(caller) as change:
        if not has_list(change.session, study=change.study):
            raise NotFoundError("The study has no list of items.")
        _require_not_live(change, "Its list of items stays")
        procedures = list_procedures(change.session, study=change.study)
        for procedure in procedures:
            procedure.listed = None
        forget_draws(change.session, [procedure.id for procedure in procedures])
        change.record(events.ItemListCleared())


def _merged(old: Given, given: Given) -> Given:
    return {key: value for key, value in (old | given).items() if value or key == PHASE}


def _refusal(procedure: Procedure, limits: Limits, second: int, *, is_new: bool) -> str | None:
    """Why a new or changed entry is refused, as the end of a sentence about it."""
    if procedure.withdrawn:
        return "cannot be listed: the procedure is withdrawn. Remove the row."
    if procedure.shown:
        what = "cannot be added" if is_new else "cannot get other references"
        return f"{what}: a live participant has been given the procedure."
    if is_new and (obstacle := limits.obstacle(second, is_new=True)):
        is_reformatted = second >= limits.seconds and second % 60 == 0 and second >= 3600
        hint = " Spreadsheets turn a typed 12:30 into 12:30:00; write 0:12:30." * is_reformatted
        return f"cannot be an item: {obstacle}. Correct or remove the row.{hint}"
    return None


def _beyond_limits(path: Path, lists: dict[str, dict[int, Given]]) -> list[str]:
    sizes = [(name, len(entries), MOST_PER_PROCEDURE) for name, entries in lists.items()]
    sizes.append(("the study", sum(map(len, lists.values())), MOST_LISTED))
    return [
        f"{path}: {name} would have {size:,} items, and the limit is {most:,}. List fewer."
        for name, size, most in sizes
        if size > most
    ]


def _require_not_live(change: Change, consequence: str) -> None:
    if change.study.frozen_at or was_shown(change.session, study=change.study):
        raise UserError(
            f"Live participants have started this study. {consequence}. For other items, create "
            "a new study."
        )
