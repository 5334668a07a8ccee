import io
import json
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from typer.testing import CliRunner

from phasepanel.cli import app
from phasepanel.errors import UserError
from phasepanel.exports.archive import write_archive
from phasepanel.studies.models import Cohort, Study
from tests.exports.panels import add_readers, add_run, exported
from tests.reports.reading import results, row
from tests.support.studies import add_study

HEADER = "reader,kind,item,answer,reference\n"
RESULT = ("difference", "low", "high", "p")


def printed(path, *options):
    return CliRunner().invoke(app, ["compare", str(path), *options], catch_exceptions=False).stdout


@pytest.fixture
def compare(tmp_path):
    def compared(table, *options):
        table = table.to_csv(index=False) if isinstance(table, pd.DataFrame) else table
        (tmp_path / "t.csv").write_bytes(table.encode() if isinstance(table, str) else table)
        return json.loads(printed(tmp_path / "t.csv", "--json", *options))

    return compared


def panel(readers=4, cases=30, seed=0, **columns):
    """Simulated grades of people who read every case, and of one model."""
    rng = np.random.default_rng(seed)
    truth = np.random.default_rng(0).integers(1, 6, cases)
    return pd.DataFrame(
        {"reader": name, "kind": "person" if number else "model", "item": f"c{case}"}
        | {"answer": grade if rng.random() < 0.7 else grade % 5 + 1, "reference": grade, **columns}
        for number, name in enumerate(["net", *(f"r{i}" for i in range(readers))])
        for case, grade in enumerate(truth)
    )


def right(table):
    scored = table.assign(score=table.answer == table.reference)
    return scored.pivot(index="reader", columns="item", values="score").astype(int)


def obuchowski_rockette(differences):
    readers, cases = differences.shape
    s, mean = differences.mean(axis=1).var(ddof=1), differences.mean()
    c = max(np.cov(differences)[np.triu_indices(readers, 1)].mean() / cases, 0)
    t = stats.t((readers - 1) * (s + readers * c) ** 2 / s**2, scale=np.sqrt(s / readers + c))
    return pytest.approx([mean, mean + t.ppf(0.025), mean + t.ppf(0.975), 2 * t.sf(abs(mean))])


@pytest.mark.real_data
def test_the_parkland_grades(real_data):
    file = real_data / "statistics/parkland_trials.csv"
    found = json.loads(printed(file, "--ordinal", "--json"))
    assert {r["reader"]: (r["accuracy"], r["alpha"]) for r in found["readers"]} == {
        "second_surgeon": pytest.approx((0.65641, 0.82044), abs=5e-6),
        "model_direct": pytest.approx((0.50256, 0.63804), abs=5e-6),
        "model_combined": pytest.approx((0.50769, 0.70185), abs=5e-6),
    }
    assert "about that person alone" in printed(file)


def test_a_crossed_panel_gets_obuchowski_rockette(compare):
    early, late = panel(condition="still"), panel(seed=1, condition="clip").query("kind != 'model'")
    early.loc[early.kind == "model", "condition"] = None
    found = compare(pd.concat([early, late]))
    model, before, after = right(early).loc["net"], right(early).drop("net"), right(late)
    for condition, people in (("still", before), ("clip", after)):
        lead = row(found["people_models"], condition=condition)
        assert [lead[key] for key in RESULT] == obuchowski_rockette((people - model).to_numpy())
    (gain,) = found["conditions"]
    assert [gain[key] for key in RESULT] == obuchowski_rockette((after - before).to_numpy())
    assert (gain["first"], gain["second"]) == ("still", "clip")


def test_one_person_is_tested_over_cases(compare):
    table = panel(readers=1)
    (lead,) = compare(table)["people_models"]
    test = stats.ttest_rel(right(table).loc["r0"], right(table).loc["net"])
    assert (lead["low"], lead["high"], lead["p"]) == pytest.approx(
        (*test.confidence_interval(), test.pvalue)
    )
    assert "that person alone" in lead["remark"]


def test_prompts_and_rounds_are_never_pooled_and_only_analysed_rows_count(compare):
    parts = [
        panel(seed=1, prompt="a", round="alone", analysed=1),
        panel(seed=2, prompt="b", round="alone", analysed=1),
        panel(seed=3, prompt="a", round="assisted", analysed=1).query("kind != 'model'"),
        panel(seed=4, prompt="a", round="alone", analysed=0),
    ]
    found = compare(pd.concat(parts))
    assert len(found["people_models"]) == 3
    assert found["people_models"][:2] == [compare(p)["people_models"][0] for p in parts[:2]]
    (gain,) = found["rounds"]
    differences = right(parts[2]) - right(parts[0]).drop("net")
    assert [gain[key] for key in RESULT] == obuchowski_rockette(differences.to_numpy())


def test_rounds_are_known_in_any_case_and_only_the_later_one_is_reliance(compare):
    alone, assisted = panel(seed=1, round="alone"), panel(seed=2, round="assisted")
    shown = dict(zip(alone["item"][:30], alone.answer[:30], strict=True))
    assisted = assisted.query("kind != 'model'").assign(suggestion=lambda t: t["item"].map(shown))
    table = pd.concat([assisted, alone])
    clean = compare(table)
    assert len(clean["reliance"]) == 5
    assert compare(table.assign(round=table["round"].str.title())) == clean
    assert compare(table.assign(suggestion=table["item"].map(shown))) == clean
    named = table.assign(suggestion=table["item"].map(shown)).replace({"round": {"alone": "early"}})
    followed = row(compare(named)["reliance"], measure="wrong_followed", round="assisted")
    assert followed == row(clean["reliance"], measure="wrong_followed")


def test_labels_that_differ_in_a_comparison_sign_are_different(compare):
    rows = ["r,person,1,<5 mm,>5 mm", "r,person,2,< 5 mm,<5mm", "r,person,3,>=5,≥5"]
    rows.append("r,person,4,>5,≥5")
    assert compare(HEADER + "\n".join(rows))["readers"][0]["accuracy"] == 0.5


def test_a_scored_reference_is_a_label_even_if_it_reads_like_a_blank(compare):
    rows = ["r,1,N/A,N/A,1", "r,2,Hook,N/A,0", "r,3,Cannot tell,Cannot tell,1", "r,4,Hook,NA,NA"]
    (found,) = compare("reader,item,answer,reference,score\n" + "\n".join(rows))["readers"]
    assert (found["n"], found["abstentions"], found["accuracy"]) == (3, 0, 2 / 3)


def test_answers_that_a_paired_test_leaves_out_are_counted(compare):
    early, late = panel(condition="still"), panel(readers=2, seed=1, condition="clip")
    (gain,) = compare(pd.concat([early, late]))["conditions"]
    assert (gain["n_first"], gain["unpaired"]) == (2, 60)
    (gain,) = compare(pd.concat([early, late]).rename(columns={"condition": "round"}))["rounds"]
    assert gain["unpaired"] == 60


def test_one_person_with_other_cases_in_each_condition_is_tested_over_cases(compare):
    table = panel(readers=1).query("kind == 'person'").assign(condition=["a"] * 12 + ["b"] * 18)
    scores = (table.answer == table.reference).to_numpy(float)
    (gain,) = compare(table)["conditions"]
    t = stats.ttest_ind(scores[12:], scores[:12], equal_var=False).statistic
    assert gain["p"] == pytest.approx(2 * stats.t.sf(abs(t), 11))
    assert "that person alone" in gain["remark"]


@pytest.mark.parametrize(
    ("model", "warning"),
    [
        ("m,model,1,yes,yes,a", ""),
        ("m,model,1,yes,yes,", ""),
        ("m,model,1,yes,yes,b", "'m' is compared with nobody"),
        ("m,model,1.jpg,yes,yes,", "'m' is compared with nobody"),
        ("m,model,1,true,yes,", "no answer of 'm' is among the references"),
    ],
)
def test_a_likely_slip_gets_a_warning(tmp_path, model, warning):
    (tmp_path / "t.csv").write_text(f"{HEADER.strip()},condition\nr,person,1,yes,yes,a\n{model}")
    said = CliRunner().invoke(app, ["compare", str(tmp_path / "t.csv"), "--json"]).stderr
    assert warning in said
    assert bool(said) == bool(warning)


def test_without_a_reference_there_is_agreement_alone(compare):
    found = compare(panel().assign(reference=None), "--ordinal")
    assert found["people_models"] == found["readers"] == []
    assert found["agreement"] == compare(panel(), "--ordinal")["agreement"]
    assert 0 < found["agreement"][0]["alpha"] < 1


def test_a_table_as_spreadsheets_and_people_save_it_gives_the_same(compare):
    table = panel().astype({"answer": "Int64"})
    table.loc[[3, 40], "answer"] = None
    clean = compare(table, "--ordinal")
    assert row(clean["readers"], reader="net")["abstentions"] == 1
    floats = table.astype({"answer": float})
    typed = table.rename(columns=str.title).assign(Kind=table.kind.str.upper() + " ")
    for saved in (
        floats.to_csv(index=False, sep=";", decimal=",", lineterminator="\r\n").encode("utf-8-sig"),
        floats.to_csv(na_rep="NA").encode(),
        ("Grades\n\n" + typed.to_csv(index=False, sep="\t", na_rep="Cannot tell")).encode("utf-16"),
    ):
        assert compare(saved, "--ordinal") == clean


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("reader,item,answer\nr,1,2\n", "no column 'reference'"),
        ("", "no column 'reader'"),
        (HEADER, "no row to analyse"),
        ("reader,item,answer,Answer,reference\n", "two columns are the 'answer'"),
        (HEADER + "r,robot,1,2,2\n", "row 2: kind is 'robot'"),
        (HEADER + "r,person,1,2,2\n,person,2,2,2\n", "row 3: the reader is blank"),
        (HEADER + "r,person,1,2,2\nR,person,1,3,2\n", "row 3: 'r' also answers this item in row 2"),
        (HEADER + "r,person,1,2,2\ns,person,1,2,3\n", "row 3: the item has another reference"),
        (HEADER + "r,person,1,2,2\nr,model,2,2,2\n", "row 3: 'r' is of another kind"),
        (HEADER + "r,person,1,2,2\nr,person,2,3a,2\n", "row 3: '3a' is no number"),
        (HEADER + "r,person,1,mild,mild\n", "--ordinal needs answers that are numbers"),
        (HEADER + "r,person,1,2,mild\n", "one side is numbers and the other words"),
        ("reader,item,answer,reference,analysed\nr,1,2,2,\n", "row 2: analysed is ''"),
        (
            "reader,item,answer,reference,condition\nr,1,2,2,a\nr,2,2,2,\n",
            "row 3: the condition is",
        ),
    ],
)
def test_a_bad_table_gets_its_cause(compare, table, message):
    with pytest.raises(UserError, match=message):
        compare(table, "--ordinal")


@pytest.mark.parametrize(
    ("procedures", "changes"), [(24, {}), (5, {}), (24, {"design": {"order": "counterbalanced"}})]
)
def test_exported_trials_give_the_reports_rows(store, compare, procedures, changes):
    study = add_study(store, procedures=procedures, **changes)
    add_readers(store, study, 24)
    for model, fraction in [("resnet50", 0.5), ("resnet50", 1.0), ("lstm10", 1.0)]:
        add_run(store, study, model, fraction=fraction)
    with store.read() as session:
        fresh, out = session.get(Study, study.id), io.BytesIO()
        write_archive(session, study=fresh, cohort=Cohort.LIVE, public=True, out=out)
    report = results(store, study)
    for table in (exported(store, study, "trials"), ZipFile(out).read("trials.csv")):
        for group, options in (("All participants", []), ("Consultants", ["--group=Consultants"])):
            found = compare(table, *options)
            assert len(found["people_models"]) == 2
            pairs = [
                (lead, row(report["people_models"], group=group, condition=lead["condition"]))
                for lead in found["people_models"]
            ]
            pairs.append((*found["conditions"], row(report["tests_conditions"], group=group)))
            for ours, theirs in pairs:
                assert [ours[key] for key in RESULT] == pytest.approx([theirs[k] for k in RESULT])
