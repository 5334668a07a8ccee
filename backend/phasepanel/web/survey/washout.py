"""The wait between two sections: its page, and a calendar entry for its end."""

import re
from datetime import datetime, timedelta

from babel.dates import format_datetime
from fastapi import APIRouter, Request, Response

from phasepanel.db.base import utcnow
from phasepanel.studies.languages.locales import locale_of
from phasepanel.survey.access import next_section_opens_at
from phasepanel.web.context import StoreDep, absolute_url, attachment
from phasepanel.web.survey.common import PREFIX, Visit

router = APIRouter(prefix=PREFIX)

# A line of a calendar file has at most 75 bytes, and a character up to four.
_FOLD = re.compile(r"[ -~]{19,74}|.{1,18}")


def waiting_page(visit: Visit, opens_at: datetime) -> Response:
    """The time is in UTC until the page's script has put it into the reader's own zone."""
    shown = _next_minute(opens_at)
    return visit.own_page(
        "washout",
        opens_at=shown,
        opens_text=format_datetime(shown, "long", locale=locale_of(visit.reading.language)),
        wait_ms=round((opens_at - utcnow()).total_seconds() * 1000),
    )


@router.get("/reminder")
def reminder(request: Request, store: StoreDep, slug: str) -> Response:
    """A calendar entry with the private code, for the moment at which the next section opens."""
    with store.read() as session:
        visit = Visit(request, session, slug)
        participant = visit.participant
        opens_at = next_section_opens_at(visit.study, participant) if participant else None
    if participant is None or opens_at is None:
        return visit.go()
    words, address = visit.reading.words, absolute_url(request, f"{visit.root}/resume")
    title = _escaped(words["washout"]["reminder"].format(title=visit.reading.definition.title))
    note = f"{words['code']['title']}: {visit.code}\n{words['code']['where']} {address}"
    lines = (
        *("BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:-//PhasePanel//Reminder//EN", "BEGIN:VEVENT"),
        f"UID:{participant.public_id}-{participant.section}",
        f"DTSTAMP:{utcnow():%Y%m%dT%H%M%SZ}",
        f"DTSTART:{_next_minute(opens_at):%Y%m%dT%H%M%SZ}",
        f"SUMMARY:{title}",
        f"DESCRIPTION:{_escaped(note)}",
        *("BEGIN:VALARM", "ACTION:DISPLAY", "TRIGGER:PT0S", f"DESCRIPTION:{title}", "END:VALARM"),
        *("END:VEVENT", "END:VCALENDAR"),
    )
    text = "".join("\r\n ".join(_FOLD.findall(line)) + "\r\n" for line in lines)
    return Response(text, headers=attachment("reminder.ics"), media_type="text/calendar")


def _next_minute(moment: datetime) -> datetime:
    """Rounded up, so that whoever comes at the time that they were told gets in."""
    return moment.replace(second=0, microsecond=0) + timedelta(minutes=1)


def _escaped(text: str) -> str:
    return "\\n".join(re.sub(r"[\\;,]", r"\\\g<0>", text).splitlines())
