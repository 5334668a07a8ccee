"""Where people and models err alike, where they differ, and where the label may be what errs."""

from collections import Counter
from statistics import fmean

from phasepanel.analysis.comparisons import compare_with_models
from phasepanel.analysis.study_data import StudyData
from phasepanel.reports.content import (
    Block,
    Field,
    Row,
    Table,
    count,
    fixed,
    or_missing,
    percent,
)
from phasepanel.reports.contrasts import mean_row, share_field, uncertainty
from phasepanel.reports.naming import (
    BY_GROUP,
    MODEL,
    NO_READERS,
    NO_RUN,
    condition_field,
    group_and_condition,
    run_names,
)
from phasepanel.reports.sections.comparison import NO_PAIRS
from phasepanel.reports.sections.phases import LEAST_ANSWERS
from phasepanel.stats.grouping import grouped
from phasepanel.stats.means import mean_of
from phasepanel.studies.definition.analysis import EVERYONE
from phasepanel.studies.prompts import Choice
from phasepanel.survey.models import Round

CONFUSIONS_SHOWN = 5


def blocks(data: StudyData) -> list[Block]:
    overlap, confusions, suspects = _overlap(data), _confusions(data), _suspects(data)
    readers, pairs = (data.main, NO_READERS), (overlap.rows, NO_PAIRS)
    agreed = (
        suspects.rows,
        "There is no item on which participants and models agree against its label.",
    )
    return [
        or_missing(overlap, readers, pairs),
        or_missing(confusions, readers, pairs, (confusions.rows, "No phase was mistaken.")),
        or_missing(suspects, readers, (data.phase_runs, NO_RUN), agreed),
    ]


def _overlap(data: StudyData) -> Table:
    outcomes = {
        "both_right": (1, 1),
        "people_only": (1, 0),
        "model_only": (0, 1),
        "neither": (0, 0),
    }
    rows = []
    for each in compare_with_models(data):
        if pairs := each.pairs:
            row: Row = {"group": each.group, "condition": each.condition, "pairs": len(pairs)}
            row |= run_names(each.run) if each.run else {}
            for key, outcome in outcomes.items():
                row |= mean_row(key, mean_of((r, (r.score, p.score) == outcome) for r, p in pairs))
            missed = [(r, p) for r, p in pairs if not (r.score or p.score)]
            alike = mean_of((r, p.answer is not None and r.answer == p.answer) for r, p in missed)
            rows.append(row | mean_row("same_mistake", alike))
    several = any(
        len({data.model_of(c), *data.definition.primary_models(c)}) > 1 for c in data.conditions
    )
    fields = [
        *group_and_condition(data),
        *[MODEL] * several,
        Field("Pairs", "pairs", count),
        share_field("Both right", "both_right"),
        share_field("Only the participant", "people_only"),
        share_field("Only the model", "model_only"),
        share_field("Both wrong", "neither"),
        share_field("Of those, same answer", "same_mistake"),
    ]
    return Table(
        "errors_overlap",
        "Who was right",
        fields,
        rows,
        f"Pooled over pairs of an answer and a prediction. Intervals are {uncertainty(data)}.",
        pivot=BY_GROUP,
    )


def _confusions(data: StudyData) -> Table:
    rows: list[Row] = []
    for condition in data.conditions:
        pairs = data.pairs(EVERYONE, condition)
        shown = Counter(response.reference for response, _ in pairs)
        people = Counter((r.reference, r.answer) for r, _ in pairs if r.answer and not r.score)
        model = Counter((p.reference, p.answer) for _, p in pairs if p.answer and not p.score)
        mistakes = [mistake for mistake, _ in (people + model).most_common()]
        for kind in ("both", "mostly people", "mostly the model"):
            theirs = [m for m in mistakes if _made_by(people[m], model[m]) == kind]
            for phase, answer in theirs[:CONFUSIONS_SHOWN]:
                rows.append(
                    {
                        "condition": condition,
                        "made_by": kind,
                        "phase": phase,
                        "answer": answer,
                        "pairs": shown[phase],
                        "people": people[phase, answer] / shown[phase],
                        "model": model[phase, answer] / shown[phase],
                    }
                )
    fields = [
        condition_field(data),
        Field("Made by", "made_by", names={"mostly people": "mostly participants"}),
        Field("Annotated", "phase"),
        Field("Taken for", "answer"),
        Field("Pairs", "pairs", count),
        Field("Participants, %", "people", percent),
        Field("Model, %", "model", percent),
    ]
    note = (
        "All groups together, as a share of the annotated phase's pairs. “Mostly” is at least "
        "twice as often. These are the largest of many counts, and untested."
    )
    title, few = "The commonest mistakes", all(row["pairs"] < LEAST_ANSWERS for row in rows)
    return Table("errors_confusions", title, fields, rows, note, file_only=few)


def _made_by(people: int, model: int) -> str:
    if people >= 2 * model:
        return "mostly people"
    return "mostly the model" if model >= 2 * people else "both"


def _suspects(data: StudyData) -> Table:
    predicted = [data.predictions[run.id] for run in data.phase_runs]
    usable = (t for t in data.trials if t.analysed and t.round == Round.ALONE and t.reference)
    rows: list[Row] = []
    for item_id, responses in grouped(usable, lambda response: response.item).items():
        item = data.items[item_id]
        ((answer, votes),) = Counter(response.answer for response in responses).most_common(1)
        models = [
            predictions[item_id].answer for predictions in predicted if item_id in predictions
        ]
        majorities = 2 * votes > len(responses) and 2 * models.count(answer) > len(models)
        if majorities and answer and not Choice.score(answer, str(item.phase)):
            ratings = [r.confidence for r in responses if r.answer == answer and r.confidence]
            rows.append(
                {
                    "item_id": item_id,
                    "procedure": item.procedure,
                    "timestamp_s": item.second,
                    "phase": item.phase,
                    "answer": answer,
                    "responses_agreeing": votes,
                    "responses": len(responses),
                    "models_agreeing": models.count(answer),
                    "models": len(models),
                    "confidence": fmean(ratings) if ratings else None,
                }
            )
    rows.sort(
        key=lambda r: (-r["responses_agreeing"] - r["models_agreeing"], -(r["confidence"] or 0))
    )
    fields = [
        Field("Procedure", "procedure"),
        Field("Second", "timestamp_s", count),
        Field("Annotated", "phase"),
        Field("Agreed answer", "answer"),
        Field("Answers", "responses_agreeing responses", count, form="{} of {}"),
        Field("Models", "models_agreeing models", count, form="{} of {}"),
        Field("Confidence", "confidence", fixed(1)),
    ]
    note = (
        "Most answers and most models chose the same phase, and it is not the annotated one. "
        "Some of these agree by chance, so they are candidates for review and no more."
    )
    title, few = "Possible annotation errors", all(row["responses"] == 1 for row in rows)
    return Table("label_errors", title, fields, rows, note, folded=True, file_only=few)
