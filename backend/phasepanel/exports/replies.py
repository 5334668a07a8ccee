"""The table of what asked models replied, word for word."""

from phasepanel.analysis.scope import Scope
from phasepanel.exports.table import Column, Table, clock_time, table_of
from phasepanel.runs.asking.replies import reply_rows
from phasepanel.runs.models import Run


def replies_table(scope: Scope) -> Table:
    columns = (
        Column("run_id", str, "As in runs."),
        Column("model", str, "The run's model."),
        Column("length_s", int, "The length of the stimulus that it was shown. 0 is the still."),
        Column("item_id", str, "As in items."),
        Column("procedure", str, "The item's procedure."),
        Column("prompt", str, "The prompt's key."),
        Column(
            "verdict",
            str,
            "answered, or else why the reply counts as wrong: abstained, unusable (not exactly "
            "one option) or cut_off (by the server's limit or filter).",
            lambda row: str(row.verdict),
        ),
        Column("answer", str, "The option that was read from the reply."),
        # A model may describe a patient's picture, or read out a name that screening missed.
        Column(
            "reply",
            str,
            "The reply as it came. Empty if the item's picture has changed since.",
            "text",
            private=True,
        ),
        Column("served_by", str, "The model that the server said had replied.", private=True),
        Column("received_at", str, "When it came.", clock_time("received_at"), private=True),
    )
    is_complete = Run.completed_at.is_not(None)
    return table_of(columns, lambda: reply_rows(scope.session, is_complete, study=scope.study))
