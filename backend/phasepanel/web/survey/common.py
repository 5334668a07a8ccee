"""The cookie that names a participant, and what all their pages show."""

from typing import Annotated, Any

from fastapi import Depends, Request, Response
from fastapi.responses import RedirectResponse
from sqlalchemy.orm import Session

from phasepanel.studies.models import Cohort, Study
from phasepanel.studies.service import get_study
from phasepanel.studies.wording import words_of
from phasepanel.survey.access import Reason
from phasepanel.survey.codes import tidy
from phasepanel.survey.forms import LONGEST_TEXT
from phasepanel.survey.models import Participant
from phasepanel.survey.service import find_participant
from phasepanel.web.context import absolute_url, page, set_cookie

PREFIX = "/s/{slug}"
PRIVATE_COOKIE = "participant"
# The code of the link that they came by, for the next person at a shared computer.
LINK_COOKIE = "link"

_KEPT_S = 400 * 24 * 3600
_STATUSES = {Reason.LINK: 403, Reason.BUSY: 429}


async def _form(request: Request) -> dict[str, str]:
    async with request.form() as form:
        return {name: value for name, value in form.items() if isinstance(value, str)}


FormDep = Annotated[dict[str, str], Depends(_form)]


class Visit:
    """A request's study, and the participant whose private code came with it."""

    def __init__(
        self, request: Request, session: Session, slug: str, code: str | None = None
    ) -> None:
        self.request = request
        self.study: Study = get_study(session, slug=slug)
        self.root = PREFIX.format(slug=self.study.slug)
        self.code = tidy(request.cookies.get(PRIVATE_COOKIE, "") if code is None else code)
        self.participant: Participant | None = (
            find_participant(session, study=self.study, code=self.code) if self.code else None
        )
        self.cohort = self.participant.cohort if self.participant else None

    def page(self, name: str, *, status: int = 200, **values: Any) -> Response:
        shared = {
            "words": words_of(self.study),
            "protocol_hash": self.study.protocol_hash,
            "study": self.study.definition,
            "root": self.root,
            "is_pilot": self.cohort == Cohort.PILOT,
            "is_signed_out": self.participant is None,
            "holder": None,
            "error": None,
            "longest_text": LONGEST_TEXT,
        }
        return page(f"survey/{name}.html", shared | values, status=status)

    def own_page(self, name: str, **values: Any) -> Response:
        """A page that shows the private code, and so asks who is there after a long silence."""
        assert self.participant
        resume_url = absolute_url(self.request, f"{self.root}/resume")
        holder = {"id": self.participant.public_id, "code": self.code, "resume_url": resume_url}
        return self.page(name, holder=holder, **values)

    def refusal(self, reason: Reason) -> Response:
        return self.page("refused", reason=reason, status=_STATUSES.get(reason, 200))

    def go(self, path: str = "/go") -> Response:
        return RedirectResponse(self.root + path, 303)

    def go_to_link(self) -> Response:
        code = self.request.cookies.get(LINK_COOKIE, "")
        return self.go(f"?code={code}" if code.isascii() and code.isalnum() else "")

    def remember(self, response: Response, name: str, value: str) -> Response:
        """An empty value deletes the cookie."""
        age_s = _KEPT_S if value else 0
        set_cookie(self.request, response, name, value, path=self.root, max_age_s=age_s)
        return response
