import pytest
from sqlalchemy import select

from phasepanel.annotations.options import ReadOptions
from phasepanel.annotations.problems import Findings
from phasepanel.errors import UserError
from phasepanel.items.models import Item
from phasepanel.runs.external import import_predictions
from phasepanel.runs.outdated import mark_outdated_and_drop_stale
from phasepanel.runs.scores import run_scores
from phasepanel.studies.models import Study
from tests.runs.studies import PHASES, add_filmed_study, outdated, predictions_of, procedure_named


@pytest.fixture
def study(store, videos):
    return add_filmed_study(store, videos, "no trunk is needed")


@pytest.fixture
def imported(store, study, tmp_path):
    def imported(text, *, name="mine", encoding="utf-8", **options):
        path = tmp_path / "predictions.csv"
        path.write_text(text, encoding=encoding)
        findings = Findings()
        run = import_predictions(
            store,
            study_id=study.id,
            name=name,
            path=path,
            options=ReadOptions(**options),
            findings=findings,
        )
        findings.raise_problems()
        return run, findings.warnings

    return imported


@pytest.fixture
def item_ids(store, study):
    with store.read() as session:
        return session.scalars(select(Item.public_id).order_by(Item.id)).all()


def per_second(*, seconds=36, step=1):
    """Right in the first phase only, beside a column with the truth."""
    rows = [f"OP 01,{t * step},{PHASES[t // 12]},{PHASES[0].upper()}" for t in range(seconds)]
    return "\n".join(["video,second,phase,prediction", *rows])


def answers_of(store, run):
    return [one.answer for _, one in sorted(predictions_of(store, run).items())]


def test_a_table_per_second_gives_predictions_and_scores(store, study, imported):
    run, warnings = imported(per_second())

    predictions = predictions_of(store, run)
    assert {key: (one.answer, one.fold, one.probability) for key, one in predictions.items()} == {
        ("op1", second): (PHASES[0], None, None) for second in (6, 18, 30)
    }
    with store.read() as session:
        assert run_scores(session, run=run).by_procedure["op1"].counts[:3, 0].tolist() == [12] * 3
    assert (run.recipe, warnings) == ("external", ["Without predictions: op2, op3, op4."])
    assert imported(per_second())[0].id == run.id


def test_seconds_without_a_prediction_count_as_wrong(store, imported):
    run, warnings = imported(per_second(seconds=28))

    assert answers_of(store, run) == [PHASES[0], PHASES[0], None]
    with store.read() as session:
        assert run_scores(session, run=run).by_procedure["op1"].undecided.sum() == 8
    assert any("8 labelled seconds have no prediction" in warning for warning in warnings)


def test_rule_10_an_external_run_is_outdated_only_by_the_procedures_it_covers(
    store, study, imported
):
    run, _ = imported(per_second())

    for name, expected in (("op2", set()), ("op1", {run.id})):
        with store.write() as session:
            procedure_named(session, name).segments[0].end_s = 10
            session.flush()
            mark_outdated_and_drop_stale(session, study=study)
        assert outdated(store, study) == expected


def test_a_table_per_item_as_a_spreadsheet_saves_it(store, imported, item_ids):
    text = (
        "My results;;;\nItem ID;Phase;Answer;Probability\n"
        f"{item_ids[0]};{PHASES[0]}; {PHASES[1].lower()} ;0,875\n"
        f"{item_ids[1]};{PHASES[1]};{PHASES[1]};50%\n{item_ids[2]};{PHASES[2]};;\n"
    )

    run, warnings = imported(text, encoding="utf-16")

    assert {k: (one.answer, one.probability) for k, one in predictions_of(store, run).items()} == {
        ("op1", 6): (PHASES[1], 0.875),
        ("op1", 18): (PHASES[1], 0.5),
        ("op1", 30): (None, None),
    }
    assert [warning.partition(".")[0] for warning in warnings] == [
        "9 of the study's 12 items are not in the table",
        "The model gave no answer on 1 of its 3 items",
    ]


ABSTENTIONS = ["cannot tell", "cannot_tell", "Abstain", ""]


@pytest.mark.parametrize("abstention", ABSTENTIONS)
def test_an_abstention_on_an_item_is_stored_without_an_answer(
    store, imported, item_ids, abstention
):
    rows = [f"{item_ids[0]},{PHASES[0]},0.9", f"{item_ids[1]},{abstention},nan", ",,"]

    run, _ = imported("\n".join(["item_id,answer,probability", *rows]))

    assert answers_of(store, run) == [PHASES[0], None]


@pytest.mark.parametrize("abstention", ABSTENTIONS)
def test_an_abstention_on_a_second_is_stored_without_an_answer(store, imported, abstention):
    rows = [f"op1,{t},{abstention if 12 <= t < 24 else PHASES[t // 12]}" for t in range(36)]

    run, _ = imported("\n".join(["video,second,prediction", *rows]))

    assert answers_of(store, run) == [PHASES[0], None, PHASES[2]]
    with store.read() as session:
        assert run_scores(session, run=run).by_procedure["op1"].undecided.sum() == 12


def test_a_phase_that_leaves_and_comes_back_costs_a_run_no_wrong_answer(
    store, study, imported, item_ids
):
    whole = study.definition
    run, _ = imported(f"item_id,answer\n{item_ids[0]},{whole.phases[-1].name}")

    for phases, expected in ((whole.phases[:-1], {run.id}), (whole.phases, set())):
        with store.write() as session:
            stored = session.get_one(Study, study.id)
            stored.definition = whole.model_copy(update={"phases": phases})
            mark_outdated_and_drop_stale(session, study=stored)
        assert outdated(store, study) == expected

    assert answers_of(store, run) == [whole.phases[-1].name]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("item_id,phase\n{0},Preparation", "Call it `answer`"),
        ("item_id,answer\nx123,Preparation", "row 2: the study has no item 'x123'"),
        ("item_id,answer\n{0},Lunch", "'Lunch' is no phase"),
        ("item_id,answer,probability\n{0},Preparation,87", "from 0 to 1"),
        ("item_id,answer\n{0},Preparation\n{0},{1}", "one model at a time"),
        ("item_id,answer\n{0},", "every answer is blank"),
        ("item_id,answer\n", "none of the study's current items"),
        (per_second(step=25), "its video lasts"),
        (per_second().replace("OP 01", "other"), "names no procedure"),
        (per_second().replace(PHASES[0].upper(), "Lunch"), "unknown label 'Lunch'"),
    ],
    ids=range(10),
)
def test_a_bad_table_is_refused_with_its_cause(imported, item_ids, text, message):
    with pytest.raises(UserError, match=message):
        imported(text.format(item_ids[0], PHASES[1]))


@pytest.mark.parametrize("name", ["ResNet50", "lstm10", " ", "a\nb"])
def test_an_external_model_needs_a_name_of_its_own(imported, name):
    with pytest.raises(UserError, match="name of its own"):
        imported(per_second(), name=name)


def test_a_table_per_item_with_totals_and_full_width_digits(store, imported, item_ids):
    probability = "\uff10.\uff15"
    run, _ = imported(
        f"item_id,answer,probability\n{item_ids[0]},{PHASES[0]},{probability}\nTotal,,1"
    )

    assert [one.probability for one in predictions_of(store, run).values()] == [0.5]


def test_the_truth_beside_a_pred_phase_column_is_not_stored_as_the_model(store, imported):
    run, _ = imported(per_second().replace("phase,prediction", "true_phase,pred_phase"))

    assert answers_of(store, run) == [PHASES[0]] * 3
    with pytest.raises(UserError, match=r"could both hold the predictions.*--label-column"):
        imported(per_second().replace("prediction", "resnet"))


@pytest.mark.parametrize(
    "rows",
    [
        ["second", *(f"op1,{PHASES[0]},{t}\nop2,,{t}" for t in range(36))],
        ["start,end", f"op1,{PHASES[0]},0,36", "op2,,0,36"],
    ],
)
def test_a_procedure_with_only_blank_answers_abstains(store, imported, rows):
    text = "video,prediction," + "\n".join(rows)
    run, _ = imported(text)

    assert answers_of(store, run) == [PHASES[0]] * 3 + [None] * 3
    with pytest.raises(UserError, match="every answer is blank"):
        imported(text.replace(PHASES[0], ""))
