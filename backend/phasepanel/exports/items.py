"""The tables of procedures, their timelines and their items."""

from collections.abc import Callable
from functools import cache

from phasepanel.analysis.annotators import Annotator, compared_annotators
from phasepanel.analysis.items import ItemRow, item_rows, stimulus_paths
from phasepanel.analysis.procedures import procedure_rows
from phasepanel.analysis.scope import Scope
from phasepanel.analysis.timelines import segment_rows
from phasepanel.exports.table import Column, Table, entry, flag, table_of


def procedures_table(scope: Scope) -> Table:
    rows = procedure_rows(scope.session, study=scope.study)
    columns = (
        Column("procedure", str, "The procedure's name.", "name"),
        Column("duration_s", float, "The recording's length in seconds."),
        Column("in_pool", int, "1 if it can be assigned to a participant.", flag("in_pool")),
        Column("shortfall", str, "Why it is left out of the pool.", private=True),
        Column("items_redrawn", int, "Items that a researcher had drawn again.", "redrawn_items"),
        Column(
            "items_unusable",
            int,
            "Items drawn again because their picture was blank.",
            "unusable_items",
        ),
        *(
            Column(
                key, str, "An attribute given at import.", entry("attributes", key), private=True
            )
            for key in sorted({key for row in rows for key in row.attributes})
        ),
    )
    return table_of(columns, lambda: rows)


def segments_table(scope: Scope) -> Table:
    columns = (
        Column("procedure", str, "As in procedures."),
        Column("label", str, "The phase, or the reason for an excluded span."),
        Column("start_s", float, "The start in seconds, inclusive."),
        Column("end_s", float, "The end in seconds, exclusive."),
        Column(
            "excluded",
            int,
            "1 for a span that is never shown, trained on or scored.",
            flag("excluded"),
        ),
    )
    return table_of(columns, lambda: segment_rows(scope))


def items_table(scope: Scope) -> Table:
    paths = cache(lambda: stimulus_paths(scope))

    def path_at(length_s: int | None) -> Callable[[ItemRow], str | None]:
        return lambda item: None if length_s is None else paths()[item.id].get(length_s)

    def phase_from(annotator: Annotator) -> Callable[[ItemRow], str | None]:
        return lambda item: annotator.phase_at(item.procedure, item.second)

    shortest_s, *longer_s = scope.definition.snippet_lengths_s or [None]
    columns = (
        Column("item_id", str, "A random id.", "id"),
        Column("procedure", str, "As in procedures."),
        # The draw is seeded by the procedure's name, so the seconds could confirm a guessed name.
        Column(
            "timestamp_s",
            int,
            "The second of the still, on which each snippet ends.",
            "second",
            private=True,
        ),
        Column("phase", str, "The annotated phase."),
        Column("still_path", str, "Relative to the media folder.", path_at(0), private=True),
        Column(
            "snippet_path",
            str,
            "The shortest snippet, likewise.",
            path_at(shortest_s),
            private=True,
        ),
        Column("status", str, "active, withdrawn, or why it was retired after this cohort saw it."),
        Column("corrected_phase", str, "A later correction, for the sensitivity analysis."),
        *(
            Column(f"snippet_{s}s_path", str, "A longer snippet.", path_at(s), private=True)
            for s in longer_s
        ),
        Column(
            "disputed",
            int,
            "1 if an annotator gives it another phase, or none. Empty without two annotators.",
            flag("disputed"),
        ),
        *(
            Column(
                f"annotator_{each.number}_phase",
                str,
                "The phase that this annotator gives it, if any.",
                phase_from(each),
            )
            for each in compared_annotators(scope)
        ),
    )
    return table_of(columns, lambda: item_rows(scope))
