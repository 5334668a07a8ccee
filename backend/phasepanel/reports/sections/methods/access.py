"""How people got in: the links and quotas that held while they were recruited.

Both may be edited at any time, also after the study has closed. So the present settings count only
where the audit log shows that they held.
"""

from dataclasses import dataclass

from phasepanel.accounts import audit
from phasepanel.accounts.events import StudyEdited
from phasepanel.analysis.funnel import funnel
from phasepanel.analysis.study_data import StudyData
from phasepanel.reports.phrases import listed, some, was
from phasepanel.reports.prose import Gap, Prose, joined, say
from phasepanel.studies.definition.survey import Access
from phasepanel.studies.models import Cohort

_SHARED = {"open": "a public link", "coded": "a shared link with an access code"}


@dataclass(frozen=True)
class _History:
    """The settings at the first answer, and at the last consent if those are known."""

    first: Access
    last: Access | None
    # Whether they were, or may have been, edited between the first consent and the last.
    changed: bool

    @property
    def ends(self) -> tuple[Access, Access | None]:
        return self.first, self.last


def _history(data: StudyData) -> _History:
    study = data.scope.study
    now = study.definition.access
    consents = [person.started_at for person in data.participants]
    if data.scope.cohort != Cohort.LIVE or not consents:
        return _History(now, now, changed=False)
    first = (study.frozen_definition or study.definition).access
    moments = [*consents, *filter(None, [study.frozen_at])]
    events = data.scope.session.scalars(audit.events(study_id=study.id, kind=StudyEdited))
    edits = [event.at for event in events if "access" in event.details["sections"]]
    edits = [at for at in edits if at >= min(moments)]
    if not edits:  # An earlier release's edits are not on record by section.
        is_same = (first.link, first.quotas) == (now.link, now.quotas)
        return _History(first, now if is_same else None, changed=not is_same)
    if min(edits) > max(moments):
        return _History(first, first, changed=False)
    return _History(first, now if max(edits) <= max(moments) else None, changed=True)


def shared_link(data: StudyData) -> Prose:
    """The kinds of shared link that people could come by, in words. Empty if there was none."""
    if data.scope.cohort != Cohort.LIVE:
        return say("the pilot's link")
    history, total = _history(data), funnel(data.scope, data.participants).total
    first, last = (_SHARED.get(each.link, "") if each else "" for each in history.ends)
    if not (first or last):
        return say("a shared link") * (total.consented > (total.links_used or 0))
    if history.last is None or history.last.link == history.first.link:
        return say(first)
    return listed([f"{first} at first" * bool(first), f"{last} later" * bool(last)], "and by")


def links(data: StudyData) -> Prose:
    total, shared = funnel(data.scope, data.participants).total, shared_link(data)
    personal = "personal links that each admitted one person" * bool(total.invited or not shared)
    changes = Gap(
        "the settings for access were edited after recruitment began; say how the link or the "
        "quotas changed, and when"
    )
    return say(
        "Access was by {links}."
        + " Of {invited}, {opened} {was} opened and {used} led to consent. The researchers knew "
        "who had which link, so these participants were pseudonymous."
        * bool(total.invited)
        + " {changes}" * _history(data).changed,
        links=listed([shared, personal], "and by"),
        invited=some(total.invited or 0, "personal link"),
        opened=total.opened or 0,
        was=was(total.opened or 0),
        used=total.links_used or 0,
        changes=changes,
    )


def quotas(data: StudyData) -> Prose:
    """Empty if no quota is known to have held."""
    history = _history(data)
    first, last = (
        joined((say("{group} {n}", group=g, n=n) for g, n in each.quotas.items()), ", ")
        if each
        else Prose()
        for each in history.ends
    )
    if first == last or history.last is None:
        when = "At the first answer, groups" if history.last is None else "Groups"
        return say(when + " were limited by quotas ({first}).", first=first) * bool(first)
    return say(
        "The groups' quotas were changed, from {first} at the first answer to {last} at the last "
        "consent.",
        first=first or "none",
        last=last or "none",
    )
