"""The tables of what participants gave: their responses and their feedback."""

from functools import cache

from phasepanel.analysis.feedback import feedback_rows
from phasepanel.analysis.landmarks import landmark_finder
from phasepanel.analysis.participants import ParticipantRow, participant_rows
from phasepanel.analysis.scope import Scope
from phasepanel.analysis.trials import people_trials, read_with_delivery
from phasepanel.exports.table import Column, Table, clock_time, flag, question_columns, table_of


def responses_table(scope: Scope) -> Table:
    @cache
    def people() -> dict[str, ParticipantRow]:
        return {person.id: person for person in participant_rows(scope)}

    columns = (
        Column("participant_id", str, "As in participants.", "reader"),
        Column("item_id", str, "As in items.", "item"),
        Column("procedure", str, "The item's procedure."),
        Column("condition", str, "The condition under which the item was shown."),
        Column("position", int, "The question's place in the participant's survey, from 1."),
        Column("outcome", str, "answered, cannot_tell, or failed (the stimulus would not load)."),
        Column("phase", str, "The annotated phase.", "reference"),
        Column("answer", str, "The chosen phase."),
        Column(
            "correct",
            int,
            "1 or 0. cannot_tell is 0. Empty for a failure, and where no phase is scored.",
            "score",
        ),
        Column("confidence", int, "From 1 (a guess) to 5 (very confident)."),
        Column("response_ms", int, "Milliseconds from showing the stimulus to the answer."),
        _cohort(scope),
        Column("group", str, "The participant's group.", lambda t: people()[t.reader].group),
        Column("role", str, "main, anchor (for agreement only) or practice."),
        Column(
            "section",
            int,
            "1 in the participant's first section, 2 in their second.",
            lambda trial: people()[trial.reader].section_of(trial.condition),
        ),
        Column(
            "analysed",
            int,
            "1 for a main question of an analysed participant, unless its item is withdrawn or "
            "failed for them in any condition. If order is counterbalanced, main results use "
            "section 1 only.",
            flag("analysed"),
        ),
        Column("replays", int, "How often the snippet was played again."),
        Column(
            "late",
            int,
            "1 if its first answer came after the assignment was taken back or the study closed.",
            flag("late"),
        ),
        Column(
            "served_at",
            str,
            "When the server sent the stimulus (UTC).",
            clock_time("served_at"),
            private=True,
        ),
        Column(
            "received_at",
            str,
            "When the server stored the response (UTC).",
            clock_time("received_at"),
            private=True,
        ),
    )
    first_round = Column(
        "round",
        str,
        "alone, or assisted where the model's answer came with the picture. "
        "Second answers, and other prompts, are in trials.",
    )
    return table_of(
        [*columns, *[first_round] * bool(scope.assisted())],
        lambda: read_with_delivery(scope, people_trials(scope, [*people().values()])),
    )


def feedback_table(scope: Scope) -> Table:
    find = landmark_finder(scope.definition)
    columns = (
        Column("participant_id", str, "As in participants."),
        Column("condition", str, "The section that the feedback is about."),
        Column("difficulty", int, "From 1 (difficult) to 5 (easy)."),
        Column("landmarks", str, "The visual landmarks used, as typed.", private=True),
        Column(
            "length_sufficient",
            int,
            "1 if the snippets were long enough, else 0.",
            flag("length_sufficient"),
        ),
        Column("comment", str, "The closing comment, as typed.", private=True),
        _cohort(scope),
        Column(
            "landmarks_found",
            str,
            "The lexicon's landmarks in the text, separated by |.",
            lambda row: "|".join(sorted(find(row).landmarks)),
        ),
        *question_columns(scope.definition.feedback, "answers"),
    )
    return table_of(columns, lambda: feedback_rows(scope))


def _cohort(scope: Scope) -> Column:
    return Column("cohort", str, "live, pilot or simulated.", lambda _: scope.cohort)
