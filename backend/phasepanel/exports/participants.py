"""The table of participants."""

from phasepanel.analysis.participants import participant_rows
from phasepanel.analysis.scope import Scope
from phasepanel.exports.table import Column, Table, clock_time, question_columns, table_of

# The columns of every study. One for each of the study's profile questions follows them.
PARTICIPANT_COLUMNS = (
    Column("participant_id", str, "A random id.", "id"),
    Column("cohort", str, "live, pilot or simulated."),
    Column(
        "status",
        str,
        "started, finished, abandoned (assignment taken back), ineligible (the plan excluded their "
        "profile at consent) or withdrawn.",
    ),
    Column("standing", str, "analysed, or else incomplete, abandoned, withdrawn or excluded."),
    Column(
        "exclusion",
        str,
        "Why the participant is excluded.",
        lambda person: person.exclusion and person.exclusion.text,
        private=True,
    ),
    Column("group", str, "Their group under the analysis plan."),
    Column(
        "procedure",
        str,
        "The procedure that they were assigned. Empty if they had several, which responses lists.",
    ),
    Column(
        "conditions",
        str,
        "Their conditions in the order met, separated by spaces.",
        lambda person: " ".join(person.conditions),
    ),
    Column(
        "questions",
        int,
        "Their questions, without practice and withdrawn items.",
        "counted_questions",
    ),
    Column(
        "responses",
        int,
        "Their responses to those, with failures and without late ones.",
        "counted_responses",
    ),
    Column("protocol_hash", str, "Identifies the protocol that they met.", private=True),
    Column("started_at", str, "When they consented (UTC).", clock_time("started_at"), private=True),
    Column(
        "finished_at", str, "When they finished (UTC).", clock_time("finished_at"), private=True
    ),
    Column("language", str, "The code of the language that they read the survey in.", private=True),
)


def participants_table(scope: Scope) -> Table:
    profile = question_columns(scope.definition.profile, "profile")
    return table_of([*PARTICIPANT_COLUMNS, *profile], lambda: participant_rows(scope))
