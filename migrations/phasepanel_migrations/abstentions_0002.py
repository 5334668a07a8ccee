"""Predictions without an answer, for the runs that format 0001 imported second by second.

Format 0001 stored nothing for an item on a second without an answer, so the item left the run's
score instead of counting as wrong.
"""

import sqlalchemy as sa

_UNANSWERED = sa.text(
    """SELECT runs.id AS run_id, items.id AS item_id, item_references.value AS phase,
              runs.phases, held_out.counts
       FROM runs
       JOIN held_out ON held_out.run_id = runs.id
       JOIN items ON items.procedure_id = held_out.procedure_id
       JOIN item_references ON item_references.item_id = items.id
       WHERE runs.recipe = 'external' AND items.status = 'active'
       AND item_references.prompt = 'phase' AND item_references.source = 'annotation'
       AND NOT EXISTS (SELECT 1 FROM predictions WHERE run_id = runs.id AND item_id = items.id)"""
).columns(phases=sa.JSON, counts=sa.JSON)
_ADD = sa.text("INSERT INTO predictions (run_id, item_id) VALUES (:run_id, :item_id)")


def add_abstentions(connection: sa.Connection) -> None:
    """The answers are in files, which a migration cannot reach, so it goes by their counts.

    A prediction can also be missing because its item was drawn a moment ago. So an abstention is
    added only where the run left seconds of the item's phase unanswered: the counts' last column.
    """
    rows = [
        {"run_id": row.run_id, "item_id": row.item_id}
        for row in connection.execute(_UNANSWERED)
        if row.phase in row.phases and row.counts[row.phases.index(row.phase)][-1]
    ]
    if rows:
        connection.execute(_ADD, rows)
