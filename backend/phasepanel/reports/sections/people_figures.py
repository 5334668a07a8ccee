"""The figures of participants alone: who they were, and what they said of themselves."""

from collections import Counter
from collections.abc import Sequence

from matplotlib import colormaps
from matplotlib.colors import to_hex

from phasepanel.analysis.feedback import FeedbackRow
from phasepanel.analysis.participants import NOT_STATED, ParticipantRow
from phasepanel.analysis.study_data import Reader, StudyData
from phasepanel.reports.charts.bars import Bars, Layer, stacked_bars
from phasepanel.reports.charts.distributions import Violins, violins
from phasepanel.reports.content import Plot
from phasepanel.reports.naming import colour_of, shown_as
from phasepanel.reports.sections.conditions import VIOLINS, accuracy_violins
from phasepanel.studies.definition.analysis import EVERYONE
from phasepanel.studies.definition.survey import FormQuestion

LENGTH = {True: "Long enough", False: "Too short"}


def participants(data: StudyData) -> Plot:
    return Plot(
        "figure1_participants",
        "Participants",
        "The participants in the analysis, by their own description.",
        lambda: stacked_bars(_profile_bars(data)),
    )


def confidence(data: StudyData) -> Plot:
    label = "Mean confidence\n(1 = a guess, 5 = very confident)"
    return _ratings(data, "figure3_confidence", "Confidence", "confidence", label)


def difficulty(data: StudyData) -> Plot:
    label = "Rating of the section\n(1 = difficult, 5 = easy)"
    return _ratings(data, "figure4_difficulty", "Perceived difficulty", "difficulty", label)


def snippet_length(data: StudyData, judged: list[FeedbackRow]) -> Plot:
    counts = Counter(
        (row.condition, data.analysed[row.participant_id].group, row.length_sufficient)
        for row in judged
    )
    charts = [
        Bars(
            f"Snippets of {condition.length_s} s" + ", assisted" * bool(condition.assist),
            list(LENGTH.values()),
            [
                Layer(
                    group,
                    colour_of(data, group),
                    [counts[condition.name, group, v] for v in LENGTH],
                )
                for group in data.groups
            ],
        )
        for condition in data.definition.conditions
        if condition.length_s
    ]
    return Plot(
        "figureS6_snippet_length",
        "Were the snippets long enough?",
        "Participants' answers after the snippets.",
        lambda: stacked_bars(charts),
    )


def who_said(data: StudyData, answer: str, condition: str) -> list[Reader]:
    key = data.definition.analysis.group_by or ""
    return [r for r in data.readers(EVERYONE, condition) if r.person.profile.get(key) == answer]


def unmerged(data: StudyData) -> Plot:
    groups = data.definition.analysis.group_of_answer(data.definition.profile)
    panels = [
        Violins(
            answer,
            colour_of(data, group),
            {
                name: [100 * r.accuracy for r in who_said(data, answer, c)]
                for c, name in shown_as(data).items()
            },
        )
        for answer, group in groups.items()
    ]
    title = "Accuracy before groups are merged"
    return Plot("figureS5_accuracy_unmerged", title, VIOLINS, lambda: accuracy_violins(panels))


def _ratings(data: StudyData, name: str, title: str, measure: str, label: str) -> Plot:
    def values(group: str, condition: str) -> list[float]:
        ratings = (getattr(reader, measure) for reader in data.readers(group, condition))
        return [rating for rating in ratings if rating is not None]

    panels = [
        Violins(
            group,
            colour_of(data, group),
            {name: values(group, c) for c, name in shown_as(data).items()},
        )
        for group in data.groups
    ]
    return Plot(
        name,
        title,
        VIOLINS,
        lambda: violins(panels, label=label, ticks=range(1, 6)),
    )


def _profile_bars(data: StudyData) -> list[Bars]:
    """Up to three charts: the groups, then a question by group, then another by that question."""
    people = list(data.analysed.values())
    colours = {group: colour_of(data, group) for group in data.groups}
    split = [person.group for person in people]
    charts = [_bars("Group", data.groups, split, colours, split)]
    others = [q for q in _choices(data) if q.key != data.definition.analysis.group_by]
    for question in others[:2]:
        options, answers = _options(data, question), [_answer(p, question) for p in people]
        charts.append(_bars(question.label, options, answers, colours, split))
        shades = (
            colormaps["Purples"](0.3 + 0.7 * (i + 1) / len(options)) for i in range(len(options))
        )
        colours, split = dict(zip(options, map(to_hex, shades), strict=True)), list(answers)
    return charts


def _bars(
    title: str,
    categories: Sequence[str],
    answers: Sequence[str | None],
    colours: dict[str, str],
    split: Sequence[str | None],
) -> Bars:
    counts = Counter(zip(answers, split, strict=True))
    layers = [
        Layer(name, colour, [counts[category, name] for category in categories])
        for name, colour in colours.items()
    ]
    return Bars(title, categories, layers)


def _choices(data: StudyData) -> list[FormQuestion]:
    return [question for question in data.definition.profile if question.options]


def _answer(person: ParticipantRow, question: FormQuestion) -> str:
    return person.profile.get(question.key) or NOT_STATED


def _options(data: StudyData, question: FormQuestion) -> list[str]:
    given = (_answer(person, question) for person in data.analysed.values())
    return list(dict.fromkeys([*question.options, *given]))
