"""The figures of participants alone: who they were, and what they said of themselves."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from phasepanel.analysis.feedback import FeedbackRow
from phasepanel.analysis.participants import NOT_STATED
from phasepanel.analysis.study_data import Reader, StudyData
from phasepanel.reports.charts.bars import MOST_ANSWERS, Bars, Counts, bars
from phasepanel.reports.charts.distributions import Column, Panel, Scale, distributions, pages
from phasepanel.reports.charts.style import GREY
from phasepanel.reports.content import Plot
from phasepanel.reports.contrasts import uncertainty
from phasepanel.reports.naming import colour_of, shown_as, stimuli_of
from phasepanel.reports.plots import paged
from phasepanel.reports.sections.accuracy import ACCURACY, accuracy_column, dots_caption
from phasepanel.stats.clustered import Estimate, clustered_mean
from phasepanel.stats.means import Mean, mean_of
from phasepanel.studies.definition.analysis import EVERYONE

LENGTH = {True: "Long enough", False: "Too short"}
_OTHERS = "All others"
_RATINGS = range(1, 6)


def participants(data: StudyData) -> Plot:
    """The groups, then a profile question by group, then another by that question."""
    people, key = data.analysed.values(), data.definition.analysis.group_by
    questions = [q for q in data.definition.profile if q.options and q.key != key][:2]
    by, split = "group", _limited(data.groups, [str(person.group) for person in people])
    colours = {group: colour_of(data, group) for group in split[0]}
    everyone = [EVERYONE], [EVERYONE] * len(people)
    charts = [_bars("Group", split, everyone, colours)] * (len(data.groups) > 1 or not questions)
    caption = "The participants in the analysis, by their own description."
    for question in questions:
        given = [person.profile.get(question.key) or NOT_STATED for person in people]
        answers, name = _limited(question.options, given), question.key.replace("_", " ")
        title = name.capitalize() + f", by {by}" * (len(split[0]) > 1)
        charts.append(_bars(title, answers, split, colours))
        caption += f" The question on {name} was “{question.label}”."
        by, split, colours = name, answers, {}
    return Plot("figure1_participants", "Participants", caption, partial(bars, charts))


def snippet_length(data: StudyData, judged: Sequence[FeedbackRow]) -> Plot:
    charts = []
    for condition in (c for c in data.definition.conditions if c.length_s):
        rows = [row for row in judged if row.condition == condition.name]
        views = list(LENGTH.values()), [LENGTH[bool(row.length_sufficient)] for row in rows]
        groups = _limited(data.groups, [str(data.analysed[r.participant_id].group) for r in rows])
        title = stimuli_of(condition.length_s) + ", assisted" * bool(condition.assist)
        charts.append(_bars(title, views, groups, {g: colour_of(data, g) for g in groups[0]}))
    return Plot(
        "figureS6_snippet_length",
        "Participants' judgement of the snippets' length",
        "Numbers of participants, by their answer after the snippets.",
        partial(bars, charts),
    )


def who_said(data: StudyData, answer: str, condition: str) -> list[Reader]:
    key = data.definition.analysis.group_by or ""
    return [r for r in data.readers(EVERYONE, condition) if r.person.profile.get(key) == answer]


def unmerged(data: StudyData) -> list[Plot]:
    groups = data.definition.analysis.group_of_answer(data.definition.profile)
    panels = [
        Panel(
            answer,
            colour_of(data, group),
            [
                accuracy_column(name, who_said(data, answer, c))
                for c, name in shown_as(data).items()
            ],
        )
        for answer, group in (groups or {EVERYONE: EVERYONE}).items()
    ]
    title, caption = "Accuracy before groups are merged", dots_caption(panels, uncertainty(data))
    draw = partial(distributions, scale=ACCURACY)
    shown = pages(panels)
    repeats = sum(map(len, shown)) <= len({person.group for person in data.analysed.values()})
    return paged("figureS5_accuracy_unmerged", title, caption, draw, shown, file_only=repeats)


def confidence(data: StudyData) -> list[Plot]:
    panels = _panels(data, _confidence)
    scale = Scale("Mean confidence\n(1 = a guess, 5 = very confident)", _RATINGS)
    caption, draw = dots_caption(panels, uncertainty(data)), partial(distributions, scale=scale)
    return paged("figure3_confidence", "Confidence", caption, draw, pages(panels))


def difficulty(data: StudyData) -> list[Plot]:
    panels = _panels(data, _difficulty)
    scale = Scale("Rating of the condition\n(1 = difficult, 5 = easy)", _RATINGS)
    caption, draw = dots_caption(panels, "t over participants"), partial(distributions, scale=scale)
    return paged("figure4_difficulty", "Perceived difficulty", caption, draw, pages(panels))


def _panels(data: StudyData, column: Callable[[str, Sequence[Reader]], Column]) -> list[Panel]:
    return [
        Panel(
            group,
            colour_of(data, group),
            [column(name, data.readers(group, c)) for c, name in shown_as(data).items()],
        )
        for group in data.groups
    ]


def _confidence(name: str, readers: Sequence[Reader]) -> Column:
    values = {r.person.id: r.confidence for r in readers if r.confidence is not None}
    mean = mean_of(((t, t.confidence) for r in readers for t in r.trials), most=_RATINGS[-1])
    return Column(name, values, _on_the_scale(mean))


def _difficulty(name: str, readers: Sequence[Reader]) -> Column:
    """A participant rates a whole section once, whichever procedures it had."""
    values = {r.person.id: float(r.difficulty) for r in readers if r.difficulty is not None}
    mean = Mean(len(values), sum(values.values()) / len(values) if values else None)
    if isinstance(found := clustered_mean([*values.values()], [*values], [*values]), Estimate):
        mean = Mean(len(values), found.mean, *found.interval(bound=_RATINGS[-1]))
    return Column(name, values, _on_the_scale(mean))


def _on_the_scale(mean: Mean) -> Mean:
    return mean if mean.low is None else replace(mean, low=max(mean.low, _RATINGS[0]))


# The possible answers in order, and each participant's.
_Answers = tuple[Sequence[str], Sequence[str]]


def _limited(options: Sequence[str], given: Sequence[str]) -> _Answers:
    """With the rarest answers taken together, if there are more than a chart holds."""
    options = list(dict.fromkeys([*options, *given]))
    if len(options) <= MOST_ANSWERS:
        return options, given
    counts = Counter(given)
    kept = {name for name, _ in counts.most_common(MOST_ANSWERS - (len(counts) > MOST_ANSWERS))}
    shown = [name if name in kept else _OTHERS for name in given]
    return [name for name in dict.fromkeys([*options, _OTHERS]) if name in shown], shown


def _bars(title: str, rows: _Answers, columns: _Answers, colours: Mapping[str, str]) -> Bars:
    counts = Counter(zip(rows[1], columns[1], strict=True))
    return Bars(
        title,
        rows[0],
        [
            Counts(
                name,
                [colours.get(row if name == EVERYONE else name, GREY) for row in rows[0]],
                [counts[row, name] for row in rows[0]],
            )
            for name in columns[0]
            if name in columns[1] or not columns[1]
        ],
    )
