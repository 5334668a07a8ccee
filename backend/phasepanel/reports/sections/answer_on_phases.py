"""The opening's paragraphs for a study of unassisted reading of the phase."""

from collections.abc import Iterator, Mapping, Sequence

from phasepanel.analysis.comparisons import ModelComparison, compare_with_models
from phasepanel.analysis.study_data import StudyData
from phasepanel.reports.content import Row, Table, points
from phasepanel.reports.naming import in_a_sentence, shown_as, what_they_are
from phasepanel.reports.phrases import listed, some
from phasepanel.reports.prose import Prose, See, Value, Words, joined, say
from phasepanel.reports.quoting import (
    coefficient_words,
    difference_words,
    points_words,
    share_words,
)
from phasepanel.reports.verdicts import interval_words
from phasepanel.stats.grouping import grouped
from phasepanel.stats.verdicts import Interval, Verdict
from phasepanel.studies.definition.analysis import EVERYONE

Tables = Mapping[str, Table]

# By the verdict in short. Groups with the same one share a sentence.
_CLAIMS = {
    "more": "{who} were more accurate than the model",
    "less": "{who} were less accurate than the model",
    "more, within the margin": "{who} were more accurate than the model, within {margin} points",
    "less, within the margin": "{who} were less accurate than the model, within {margin} points",
    "equivalent": "{who} were as accurate as the model to within {margin} points",
    "inconclusive": (
        "For {who}, neither a difference from the model nor equivalence within {margin} points was "
        "shown"
    ),
}


def paragraphs(data: StudyData, tables: Tables, who: Words) -> Iterator[Words]:
    """The verdicts without their numbers, then `who` took part, and then the numbers."""
    table = tables.get("people_models")
    # In the order of that table's rows.
    comparisons = compare_with_models(data) if table else []
    yield joined([*_in_short(data, comparisons), _too_few(comparisons)])
    yield who
    yield what_they_are(each.run for each in comparisons if each.run and each.pairs)
    for condition in data.conditions:
        sentences = [_accuracies(data, tables["table3_performance"], condition)]
        own = [n for n, each in enumerate(comparisons) if each.condition == condition]
        for positions in grouped(own, lambda n: comparisons[n].name).values():
            assert table
            sentences += _against_model(data, table, {n: comparisons[n] for n in positions})
        yield joined(sentences)
    yield _on_verdicts(comparisons)
    yield joined([*_gains(data, tables)])
    yield _agreement(data, tables)


def _in_short(data: StudyData, comparisons: Sequence[ModelComparison]) -> Iterator[Prose]:
    """A sentence for each condition and model, on the verdicts alone."""
    judged = [(c, c.verdict) for c in comparisons if isinstance(c.verdict, Verdict)]
    models = grouped(judged, lambda each: (each[0].condition, each[0].name))
    for n, ((condition, _), own) in enumerate(models.items()):
        run, several = own[0][0].run, sum(c == condition for c, _ in models) > 1
        findings = grouped(own, lambda each: each[1].in_short("more", "less"))
        clauses = (
            say(
                "the comparison with the model was inconclusive for {who}"
                if finding == "inconclusive"
                else _CLAIMS[finding],
                who=listed(c.group.replace(EVERYONE, "participants") for c, _ in theirs),
                margin=Value(data.definition.analysis.margin_points),
            )
            for finding, theirs in sorted(findings.items(), key=lambda f: f[0] == "inconclusive")
        )
        yield say(
            "{start} {stimuli}{model}, {clauses}.",
            start="On" if n else "In naming the surgical phase on",
            stimuli=in_a_sentence(shown_as(data)[condition]),
            model=f", against “{run.title}”" if run and several else "",
            clauses=joined(clauses, "; "),
        )


def _accuracies(data: StudyData, table: Table, condition: str) -> Prose:
    rows = {r["group"]: r for r in table.rows if r["condition"] == condition and r["participants"]}
    if not rows:
        return Prose()
    groups = [
        say("{group} in {share}", group=group, share=share_words(table, row, "accuracy"))
        for group, row in rows.items()
        if group != EVERYONE
    ]
    # A group of one has no interval, and says nothing of others.
    by_group = len(groups) > 1 and all(row["participants"] > 1 for row in rows.values())
    return say(
        "On {stimuli}, participants named the right phase in {share} of their answers"
        + ": {groups}" * by_group
        + ".",
        stimuli=in_a_sentence(shown_as(data)[condition]),
        share=share_words(table, rows[EVERYONE], "accuracy"),
        groups=listed(groups),
    )


def _against_model(
    data: StudyData, table: Table, comparisons: Mapping[int, ModelComparison]
) -> Iterator[Prose]:
    """On one model under one condition. The comparisons are keyed by their rows' positions."""
    (overall,) = (table.rows[n] for n, each in comparisons.items() if each.group == EVERYONE)
    if not overall["pairs"]:
        yield Prose() + overall["remark"]
        return
    yield say(
        "On the same items, “{model}”"
        + ", which sees more of the video," * overall["sees_more"]
        + " was right in {share}.",
        model=overall["title"],
        share=share_words(table, overall, "model_accuracy"),
    )
    judged = {n: c.verdict for n, c in comparisons.items() if isinstance(c.verdict, Verdict)}
    for finding, positions in grouped(judged, lambda n: judged[n].in_short("more", "less")).items():
        groups = [table.rows[n]["group"] for n in positions]
        claim = _CLAIMS[finding]
        if groups == [EVERYONE]:
            claim = claim.replace("For {who}, neither", "Neither")
        yield say(
            claim + " ({sizes}).",
            who=listed(groups) if groups != [EVERYONE] else "Participants",
            margin=Value(data.definition.analysis.margin_points),
            sizes=joined((_size(table, n, judged[n]) for n in positions), "; "),
        )
    if not judged:
        size = difference_words(table, overall)
        yield say(
            "In a secondary comparison, participants' accuracy minus the model's was {size}.",
            size=size,
        )


def _size(table: Table, position: int, verdict: Verdict) -> Prose:
    """Both accuracies and their difference, with the intervals from which the verdict follows.

    The interval of equivalence is added where the other alone would suggest another verdict.
    """
    row, at = table.rows[position], (table.name, position)
    name = "equivalent" if verdict.finding == "equivalent" else "differ"
    shown: Interval = getattr(verdict, name)
    looks_equivalent = -verdict.margin < shown.low and shown.high < verdict.margin
    return say(
        "{people}% v {model}%: {size} points, {interval}"
        + ", and for equivalence {other}"
        * (looks_equivalent != verdict.finding.endswith("equivalent")),
        people=table.value(row, "people"),
        model=table.value(row, "model_accuracy"),
        size=table.value(row, "difference", points),
        interval=interval_words(shown, f"{name}_", at),
        other=interval_words(verdict.equivalent, "equivalent_", at),
    )


def _too_few(comparisons: Sequence[ModelComparison]) -> Prose:
    primary = [each for each in comparisons if each.verdict and each.pairs]
    if not (untested := sum(not isinstance(each.verdict, Verdict) for each in primary)):
        return Prose()
    which = some(untested, "primary comparison")
    return say(
        "There are too few participants, or their results vary too little, to test {which}.",
        which="any primary comparison" if untested == len(primary) else which,
    )


def _on_verdicts(comparisons: Sequence[ModelComparison]) -> Prose:
    if not comparisons:
        return say("No model is compared with the participants.")
    primary = [each.verdict for each in comparisons if each.verdict]
    return say(
        "Each group is compared with the model on that group's own items. The interval of each "
        "difference is at the level of its test"
        + ", which is corrected for {n} primary comparisons" * (len(primary) > 1)
        + "{see}.",
        n=len(primary),
        see=See("figure_people_models", "people_models"),
    ) * any(isinstance(each, Verdict) for each in primary)


def _gains(data: StudyData, tables: Tables) -> Iterator[Words]:
    """What each longer stimulus added to the shortest, for participants and for the models."""
    if not (table := tables.get("tests_conditions")):
        return
    names = {key: in_a_sentence(name) for key, name in shown_as(data).items()}
    rows = [r for r in table.rows if r["first"] == data.conditions[0] and r["n_second"]]
    rows = [row for row in rows if row["group"] == EVERYONE and row["n_first"]]
    for row in rows:
        yield say(
            "From {first} to {second}, participants' accuracy changed by {size}{see}.",
            first=names[row["first"]],
            second=names[row["second"]],
            size=difference_words(table, row),
            see=See(table.name),
        )
        if row.get("p_adjusted") not in (None, row["p"]):
            yield say("The corrected p is {p}.", p=table.value(row, "p_adjusted"))
        yield row.get("remark", "") * (row["p"] is not None)
        if gains := tables.get("snippet_gains"):
            yield _models_gain(data, gains, row)
    if rows and not data.order_varies:
        yield "Order was fixed, so participants' change includes that of seeing the items again."


def _models_gain(data: StudyData, table: Table, of: Row) -> Prose:
    """Between the two conditions' own models."""
    runs = [run and run.id for run in map(data.paired_runs.get, (of["first"], of["second"]))]
    own = (
        row
        for row in table.rows
        if [row["run_id_first"], row["run_id_second"]] == runs
        and (row["group"], row["condition"]) == (EVERYONE, of["second"])
    )
    if not (row := next(own, None)) or row["gain_model"] is None:
        return Prose()
    gain = points_words(table, row, "gain_model")
    return say("The models' accuracy changed by {gain}{see}.", gain=gain, see=See(table.name))


def _agreement(data: StudyData, tables: Tables) -> Prose:
    if not (table := tables.get("agreement")):
        return Prose()
    kappas = [
        coefficient_words(table, row, "kappa") + f" on {in_a_sentence(shown_as(data)[c])}"
        for row in table.rows
        if row["group"] == EVERYONE and "kappa" in row and (c := row["condition"])
    ]
    words = "Agreement between participants, as Fleiss' kappa, was {kappas}{see}."
    return say(words, kappas=listed(kappas), see=See(table.name)) * bool(kappas)
