"""The CHERRIES checklist for web surveys, in its order and in our own words.

The answers that hold for every study are facts about the product: see docs/ethics.md and
docs/survey.md, and change both together.
"""

from phasepanel.analysis.funnel import funnel
from phasepanel.analysis.study_data import StudyData
from phasepanel.reports.content import Field, Table, percent
from phasepanel.reports.phrases import between, listed, some
from phasepanel.reports.prose import Gap, Part, Prose, Value, Words, joined, say
from phasepanel.reports.sections.methods import access, design, participants, reading
from phasepanel.reports.sections.methods.sources import Source
from phasepanel.reports.stored import CHERRIES
from phasepanel.studies.models import Cohort
from phasepanel.survey.models import ParticipantStatus

# How long the survey asks a browser to keep its cookie.
COOKIE_DAYS = 400

# Each topic of a part of the checklist, with the sentences that answer it.
Answers = dict[str, list[Prose | Part]]


def checklist(data: StudyData) -> Table:
    parts = {
        "Design": _design(data),
        "Approval and consent": _ethics(data),
        "Development": _development(),
        "Recruitment": _recruitment(data),
        "Running the survey": _circumstances(data) | _questions(data),
        "Response rates": _rates(data),
        "Repeated entries": _repeats(data),
        "Analysis": _analysis(data),
    }
    rows = [
        {"part": part, "topic": topic, "answer": joined(answer)}
        for part, answers in parts.items()
        for topic, answer in answers.items()
    ]
    fields = [Field("Part", "part"), Field("Topic", "topic"), Field("Answer", "answer", prose=True)]
    note = say(
        "The topics are those of this checklist, in our own words: {source}", source=Source.CHERRIES
    )
    return Table(CHERRIES, "CHERRIES checklist", fields, rows, note, file_only=True)


def _design(data: StudyData) -> Answers:
    who = Gap(
        "the population, whom invitations could reach, and whether it is a convenience sample"
    )
    is_simulated = data.scope.cohort == Cohort.SIMULATED
    return {
        "Population and sample": [
            f"This was {design.kind_of_study(data)}.",
            design.SIMULATED if is_simulated else who,
        ]
    }


def _ethics(data: StudyData) -> Answers:
    texts = data.definition.texts
    told: list[Words] = [
        "the aim" * bool(texts.aim),
        say("the expected time ({minutes})", minutes=some(texts.minutes, "minute")),
        "what is stored",
        "how long it is kept" * bool(texts.retention),
        "whom to contact" * bool(texts.contact),
        "how to withdraw",
    ]
    untold = {"the aim": texts.aim, "how long data are kept": texts.retention}
    untold["who ran the study"] = texts.contact
    missing = ", ".join(what for what, text in untold.items() if not text)
    return {
        "Ethics review": [design.approval(data)],
        "Consent": [
            design.SIMULATED if data.scope.cohort == Cohort.SIMULATED else design.CONSENT,
            say("The first page gave {told}.", told=listed(told)),
            Gap(f"where else participants were told {missing}") if missing else "",
        ],
        "Protection of data": [
            design.privacy(data),
            "Answers were stored under a random id on the researchers' own installation, whose "
            "dashboard needs a sign-in.",
            Gap("where the server stood, and how it and its backups were protected"),
        ],
    }


def _development() -> Answers:
    gap = Gap("who wrote the questions and descriptions, and any pilot or other test of the survey")
    return {"How the survey was made and tried": ["It was built with PhasePanel.", gap]}


def _recruitment(data: StudyData) -> Answers:
    kind = "Closed."
    if access.shared_link(data):
        kind = "Open to anyone who had the link, which could be passed on."
    return {
        "Open or closed": [kind, access.links(data)],
        "First contact": [Gap("whether people were first approached online or otherwise")],
        "Announcements": [Gap("where the study was announced, and in which words")],
    }


def _circumstances(data: StudyData) -> Answers:
    dates = participants.dates(data) * (data.scope.cohort != Cohort.SIMULATED)
    return {
        "Medium": ["A website, which stored each answer in a database as it was given."],
        "Setting": [
            "The survey had a site of its own, with no other content.",
            Gap("any site or list that carried the link, and whom it reaches"),
        ],
        "Voluntary or required": [
            "The site asked for consent, and nobody had to take part to reach anything else.",
            Gap("confirm that no course or employer required it"),
        ],
        "Rewards": [Gap("any payment, prize or credit")],
        "Dates": [dates or "No person has taken part."],
    }


def _questions(data: StudyData) -> Answers:
    definition, settings = data.definition, data.definition.design
    counts = [person.questions for person in data.analysed.values()]
    after = bool(data.scope.assisted("after"))
    return {
        "Random order": [
            reading.allocation(data),
            reading.order(data),
            "The options kept their order.",
        ],
        "Questions that depend on answers": [
            "The items did not depend on earlier answers.",
            "A profile that the plan excludes ended the survey before the first item."
            * any(person.status == ParticipantStatus.INELIGIBLE for person in data.participants),
        ],
        "Questions on a screen": [
            say(
                "One item a screen, with {asked}. The consent page had {profile}.",
                asked=some(len(definition.asked), "question"),
                profile=some(len(definition.profile), "profile question"),
            )
        ],
        "Screens": [
            say("Those analysed had {n} screens with an item.", n=between(counts or [0]))
            * bool(counts),
            say(
                "The other pages were for consent, instructions, {forms} and the end.",
                forms=some(definition.section_count, "feedback form"),
            ),
        ],
        "Check for missing answers": [
            "An item had to be answered before the next, and the server checked each answer.",
            "“Cannot tell” was offered." if settings.cannot_tell else "Items had no opt-out.",
            "An item could be skipped only if it failed to load.",
        ],
        "Changing an answer": [
            "There was no way back to an earlier item, and no summary to correct.",
            "After a model's suggestion, a second answer was stored beside the first." * after,
            "Finishers could look at their answers, and not change them." * settings.review,
        ],
    }


def _rates(data: StudyData) -> Answers:
    total = funnel(data.scope, data.participants).total
    unknown = "Not known, since visits to a shared link were not counted."
    by_link = bool(total.invited)
    shared = "Visitors by the shared link are not included." * bool(
        by_link and access.shared_link(data)
    )
    if not (by_link or access.shared_link(data)):
        unknown = "No personal link has been made."

    def rate(value: float | None, part: int | None, whole: int | None, what: str) -> Prose:
        if value is None:
            return say("Not defined, since nobody came that far.")
        return say(
            "{rate}%: {part} of {whole} {what}.",
            rate=Value(value, percent),
            part=part or 0,
            whole=whole or 0,
            what=what,
        )

    viewed = rate(total.view_rate, total.opened, total.invited, "personal links were opened")
    used = rate(
        total.participation_rate, total.links_used, total.opened, "opened links led to consent"
    )
    return {
        "Counting visitors": [
            "A visitor was a personal link whose consent page someone had touched."
            if by_link
            else "Visitors were not counted.",
            shared,
        ],
        "View rate": [viewed if by_link else unknown, shared],
        "Participation rate": [used if by_link else unknown, shared],
        "Completion rate": [
            rate(
                total.completion_rate,
                total.finished,
                total.consented,
                "who consented reached the end",
            )
        ],
    }


def _repeats(data: StudyData) -> Answers:
    is_shared = bool(access.shared_link(data))
    has_personal = bool(funnel(data.scope, data.participants).total.invited) or not is_shared
    return {
        "Cookies": [
            say(
                "A cookie, set on consent for {days}, led a browser back to its participant.",
                days=some(COOKIE_DAYS, "day"),
            ),
            "It did not stop someone from starting again by a shared link." * is_shared,
            "An answer that was sent twice was stored once.",
        ],
        "IP addresses": ["Not used: PhasePanel neither stores nor logs them."],
        "Server logs": ["Not used: PhasePanel keeps no log of participants' requests."],
        "Sign-in": [
            "There were no accounts. A private code let a participant go on from another device.",
            "Each personal link admitted one person, once." * has_personal,
            "With a shared link, nothing tied an entry to a person." * is_shared,
        ],
    }


def _analysis(data: StudyData) -> Answers:
    limit_ms = data.definition.analysis.exclude.median_response_under_ms
    too_fast = say(
        "Those with a median response time under {ms} ms were left out. {why}",
        ms=limit_ms,
        why=Gap("how this limit was chosen"),
    )
    return {
        "Unfinished surveys": [
            participants.exclusion_rules(data),
            "Leaving before the last feedback form was no reason for that.",
            participants.numbers(data),
        ],
        "Unusual timing": [too_fast if limit_ms else "The plan had no rule on speed."],
        "Weighting": ["No weights or other adjustments were made for who took part."],
    }
