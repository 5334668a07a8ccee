"""From invitation to analysis, with the rates of the CHERRIES checklist for online surveys."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import func, select

from phasepanel.analysis.participants import ParticipantRow, group_names
from phasepanel.analysis.scope import Scope
from phasepanel.analysis.standing import Standing
from phasepanel.studies.languages.locales import english_name
from phasepanel.studies.models import Cohort, PersonalLink
from phasepanel.studies.personal_links import is_revoked
from phasepanel.survey.models import ParticipantStatus

# The group of links that were made for none, and the group and language of those who withdrew.
UNKNOWN = "Unknown"


class LinkCounts(NamedTuple):
    invited: int
    opened: int
    consented: int


@dataclass(frozen=True, slots=True)
class Stages:
    """How many reached each stage. What cannot be known is None.

    The first three count personal links, and the next three participants by any link.
    """

    invited: int | None
    opened: int | None
    links_used: int | None
    consented: int
    finished: int
    analysed: int
    # Opened of invited, links used of opened, and finished of consented.
    view_rate: float | None
    participation_rate: float | None
    completion_rate: float | None


@dataclass(frozen=True)
class Funnel:
    total: Stages
    by_group: dict[str, Stages]
    # By each language's code.
    by_language: dict[str, Stages]
    # What the numbers mean, and what is not known.
    notes: list[str]


def funnel(scope: Scope, people: Sequence[ParticipantRow]) -> Funnel:
    links = link_counts(scope)
    groups = [*group_names(scope, people), *sorted(links.keys() - {UNKNOWN})]
    if UNKNOWN in links or any(person.group is None for person in people):
        groups.append(UNKNOWN)
    languages = {person.language for person in people}
    return Funnel(
        total=_stages(people, links.values()),
        by_group={
            group: _stages(
                [person for person in people if (person.group or UNKNOWN) == group],
                [links[group]] if group in links else [],
            )
            for group in groups
        },
        by_language={
            language or UNKNOWN: _stages([p for p in people if p.language == language], [])
            for language in sorted(languages, key=lambda code: (code is None, code))
        },
        notes=_notes(has_links=bool(links), has_unknown=UNKNOWN in groups),
    )


def language_name(key: str) -> str:
    """What a key of `Funnel.by_language` is called in English."""
    return key if key == UNKNOWN else english_name(key)


def link_counts(scope: Scope) -> dict[str, LinkCounts]:
    """The personal links by the group that they were made for. Only the live cohort has any."""
    if scope.cohort != Cohort.LIVE:
        return {}
    link = PersonalLink
    counts = func.count(), func.count().filter(link.opened), func.count().filter(link.consented)
    sent = link.study_id == scope.study.id, link.opened | ~is_revoked(scope.study)
    rows = scope.session.execute(select(link.group, *counts).where(*sent).group_by(link.group))
    return {group or UNKNOWN: LinkCounts(*numbers) for group, *numbers in rows}


def _stages(people: Sequence[ParticipantRow], links: Collection[LinkCounts]) -> Stages:
    invited, opened, used = map(sum, zip(*links, strict=True)) if links else (None, None, None)
    finished = sum(person.status == ParticipantStatus.FINISHED for person in people)
    return Stages(
        invited=invited,
        opened=opened,
        links_used=used,
        consented=len(people),
        finished=finished,
        analysed=sum(person.standing == Standing.ANALYSED for person in people),
        view_rate=_rate(opened, invited),
        participation_rate=_rate(used, opened),
        completion_rate=_rate(finished, len(people)),
    )


def _rate(part: int | None, whole: int | None) -> float | None:
    return part / whole if part is not None and whole else None


def _notes(*, has_links: bool, has_unknown: bool) -> list[str]:
    notes = [
        "The completion rate is the share of those who consented, by any link, who finished. "
        "Someone who answered every question and left before the last form is analysed, but has "
        "not finished.",
        "No address is stored, so nobody knows how many people received or opened a shared link, "
        "and it has no view or participation rate.",
    ]
    if has_links:
        notes += [
            "Invited counts the personal links made, less those revoked unopened; whether they "
            "were delivered is not known. Opened means that someone touched the consent page. The "
            "view rate is opened of invited, and the participation rate is links used of opened. "
            "Whoever was turned away by a quota has opened a link and not used it.",
            "People give their group and language only when they consent. So links count under the "
            "group that they were made for and under no language, and participants by their own "
            "profile.",
        ]
    if has_unknown:
        notes.append(
            f"{UNKNOWN} holds any links that were made for no group, and those who withdrew, whose "
            "profile is deleted."
        )
    return notes
