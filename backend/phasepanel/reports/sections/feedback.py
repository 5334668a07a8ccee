"""What participants wrote: landmarks, the snippets' length and comments."""

from collections import Counter
from collections.abc import Iterable

from phasepanel.analysis.feedback import FeedbackRow
from phasepanel.analysis.landmarks import landmark_finder
from phasepanel.analysis.study_data import StudyData
from phasepanel.reports.content import Block, Field, Pivot, Row, Table, count, or_missing
from phasepanel.reports.naming import every_condition
from phasepanel.reports.prose import Gap, say
from phasepanel.reports.sections.groups import Sides, between_readers
from phasepanel.reports.sections.people_figures import LENGTH, snippet_length

TRANSLATED = " and, for other languages, model-translated terms where PhasePanel has them."


def blocks(data: StudyData) -> list[Block]:
    sent = [row for row in data.feedback if row.participant_id in data.analysed]
    some = (sent, "No participant in the analysis has sent feedback.")
    lexicon = (data.definition.analysis.landmarks, "The study file has no analysis.landmarks.")
    judged = [row for row in sent if row.length_sufficient is not None]
    asked = (judged, "No participant in the analysis has judged the snippets' length.")
    if not any(condition.length_s for condition in data.definition.conditions):
        asked = ([], "The study has no snippets.")
    landmarks, unmatched = _landmarks(data, sent)
    comments, own = _comments(data, sent), _own_questions(data, sent)
    tests = between_readers(
        data, "tests_length", "by whether the snippets were found long enough", _length_pairs(data)
    )
    return [
        or_missing(landmarks, lexicon, some),
        or_missing(unmatched, some, (unmatched.rows, "Every phrase matched a landmark.")),
        or_missing(snippet_length(data, judged), asked),
        *[or_missing(tests, asked)] * data.scope.scores_phase,
        or_missing(comments, (comments.rows, "No participant in the analysis left a comment.")),
        or_missing(own, (data.definition.feedback, "The study file has none."), some),
    ]


def _conditions(data: StudyData) -> list[str]:
    """Every section ends with feedback, whether or not it was assisted."""
    return [condition.name for condition in data.definition.conditions]


def _landmarks(data: StudyData, sent: list[FeedbackRow]) -> tuple[Table, Table]:
    find = landmark_finder(data.definition)
    found: Counter[tuple[str, str]] = Counter()
    unmatched: Counter[str] = Counter()
    for row in sent:
        match = find(row)
        found.update((landmark, row.condition) for landmark in match.landmarks)
        unmatched.update(match.unmatched)
    rows: list[Row] = []
    for category, names in data.definition.analysis.landmarks.items():
        for name in sorted(names, key=lambda name: -sum(found[name, c] for c in _conditions(data))):
            counts = {f"n_{condition}": found[name, condition] for condition in _conditions(data)}
            rows.append({"category": category, "landmark": name} | counts)
    senders = Counter(row.condition for row in sent)
    fields = [Field("Category", "category"), Field("Landmark", "landmark")]
    fields += [
        Field(f"{name} (n = {senders[c]})", f"n_{c}", count)
        for c, name in every_condition(data).items()
    ]
    return Table(
        "table2_landmarks",
        "Visual landmarks that participants named",
        fields,
        rows,
        "Counted once per participant and condition, by matching a lexicon"
        + ("." if all(row.language == "en" for row in sent) else TRANSLATED)
        + " Landmarks that nobody named are left out.",
        prints=lambda row: any(row[f"n_{condition}"] for condition in _conditions(data)),
        file_only=not found,
    ), Table(
        "landmarks_unmatched",
        "Phrases that matched no landmark",
        [Field("Phrase", "phrase", prose=True), Field("Texts", "n", count)],
        [{"phrase": p, "n": n} for p, n in sorted(unmatched.items(), key=lambda x: (-x[1], x[0]))],
        "Add those that matter to analysis.landmarks in the study file.",
        file_only=True,
    )


def _length_pairs(data: StudyData) -> Iterable[Sides]:
    for condition in filter(data.definition.length_of, data.conditions):
        for group in data.groups_and_everyone:
            readers = data.readers(group, condition)
            yes, no = (
                [r for r in readers if r.feedback and r.feedback.length_sufficient == view]
                for view in LENGTH
            )
            yield condition, f"{group}: yes", yes, f"{group}: no", no


def _comments(data: StudyData, sent: list[FeedbackRow]) -> Table:
    rows = [
        {"group": group, "comment": row.comment}
        for group in data.groups
        for row in sent
        if row.comment and data.analysed[row.participant_id].group == group
    ]
    return Table(
        "tableS6_comments",
        "Participants' comments",
        [Field("Group", "group"), Field("Comment", "comment", prose=True)],
        rows,
        say("As typed. {check}", check=Gap("check that no comment identifies a person")),
        folded=True,
    )


def _own_questions(data: StudyData, sent: list[FeedbackRow]) -> Table:
    rows: list[Row] = []
    for question in data.definition.feedback:
        for condition in _conditions(data):
            counts = Counter(dict.fromkeys(question.options, 0))
            given = (row.answers.get(question.key) for row in sent if row.condition == condition)
            counts.update(answer for answer in given if answer)
            start = {"question": question.label, "condition": condition}
            rows += [start | {"answer": answer, "n": n} for answer, n in counts.items()]
    fields = [
        Field("Question", "question"),
        Field("Condition", "condition", names=every_condition(data)),
    ]
    fields += [Field("Answer", "answer", prose=True), Field("n", "n", count)]
    pivot = Pivot(down="question answer", across="condition")
    title = "The study's own feedback questions"
    return Table("own_questions", title, fields, rows, folded=True, pivot=pivot)
