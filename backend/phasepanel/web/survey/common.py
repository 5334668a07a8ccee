"""The survey's cookies, and what all its pages show."""

from functools import cached_property
from typing import Annotated, Any

from fastapi import Depends, Request, Response
from fastapi.responses import RedirectResponse
from sqlalchemy.orm import Session

from phasepanel.errors import NotFoundError
from phasepanel.studies.languages.reading import Reading, offered_languages
from phasepanel.studies.models import Cohort, Study
from phasepanel.studies.service import get_study
from phasepanel.studies.wording import WORDS
from phasepanel.survey.access import Reason, RefusedError, admit
from phasepanel.survey.codes import code_from, is_ticket, tidy
from phasepanel.survey.forms import LONGEST_TEXT, FormError
from phasepanel.survey.models import Participant, ParticipantStatus
from phasepanel.survey.service import find_participant
from phasepanel.web.context import absolute_url, page, set_cookie
from phasepanel.web.survey.language import (
    LANGUAGE_COOKIE,
    asked_for,
    choose_language,
    language_values,
)

PREFIX = "/s/{slug}"
# The private code of whoever is signed in.
PRIVATE_COOKIE = "participant"
# The code of the link that they came by, for the next person at a shared computer.
LINK_COOKIE = "link"
# The tickets of the consent forms shown lately. They find a participant whose reply was lost.
TICKETS_COOKIE = "tickets"
# The public id of the last participant who withdrew here. It signs nobody in.
WITHDRAWN_COOKIE = "withdrawn"

_KEPT_S = 400 * 24 * 3600
_MOST_TICKETS = 8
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
        try:
            self.study: Study = get_study(session, slug=slug)
        except NotFoundError as error:
            raise NotFoundError(WORDS["no_study"]["text"]) from error
        self.root = PREFIX.format(slug=self.study.slug)
        self.code = tidy(request.cookies.get(PRIVATE_COOKIE, "") if code is None else code)
        self.participant: Participant | None = (
            find_participant(session, study=self.study, code=self.code) if self.code else None
        )
        self.cohort = self.participant.cohort if self.participant else None
        # They have been admitted by a personal link.
        self.is_invited = False

    @property
    def has_participant(self) -> bool:
        """Whether the code belongs to a participant who has not withdrawn."""
        return bool(self.participant and self.participant.status != ParticipantStatus.WITHDRAWN)

    @cached_property
    def languages(self) -> tuple[str, ...]:
        """Those that the visitor can choose."""
        return offered_languages(self.study)

    @cached_property
    def reading(self) -> Reading:
        """The study's texts in the visitor's language."""
        of_consent = self.participant.language if self.participant else None
        language = choose_language(self.request, self.languages, of_consent=of_consent)
        return Reading(self.study, language)

    def read_in(self, language: str) -> bool:
        """Answer a form in the language that it was shown in. False if that is not offered."""
        if language in self.languages:
            self.reading = Reading(self.study, language)
        return language in self.languages

    def explain(self, error: FormError) -> str:
        """A mistake in the consent form, in the visitor's language."""
        question = self.reading.profile.get(error.question)
        values = error.values | ({"label": question.label} if question else {})
        return self.reading.phrase(error.phrase.key).format(**values)

    @property
    def tickets(self) -> list[str]:
        """The tickets of the consent forms that this browser was shown, newest first."""
        kept = self.request.cookies.get(TICKETS_COOKIE, "").split(".")
        return [*filter(is_ticket, kept)][:_MOST_TICKETS]

    @property
    def withdrawn_id(self) -> str:
        """The public id of the last participant who had a procedure here and withdrew, or ""."""
        if self.participant and self.participant.arm and not self.has_participant:
            return self.participant.public_id  # They withdrew on another device.
        return self._plain_cookie(WITHDRAWN_COOKIE)

    def admit(self, session: Session, link_code: str) -> Cohort:
        """The cohort that the link admits the visitor to. Refuses if there is none just now."""
        cohort, link = admit(session, study=self.study, link_code=link_code)
        self.is_invited = link is not None
        return cohort

    def recover(self, session: Session) -> None:
        """Take for the visitor whoever consented in this browser without getting the reply."""
        for code in map(code_from, self.tickets):
            found = find_participant(session, study=self.study, code=code)
            if found and found.status != ParticipantStatus.WITHDRAWN:
                self.code, self.participant, self.cohort = code, found, found.cohort
                return

    def page(self, name: str, *, status: int = 200, **values: Any) -> Response:
        shared = {
            **language_values(self.request, self.languages, self.reading.language),
            "words": self.reading.words,
            "reading": self.reading,
            "protocol_hash": self.study.protocol_hash,
            "study": self.reading.definition,
            "root": self.root,
            "is_pilot": self.cohort == Cohort.PILOT,
            "is_signed_out": self.participant is None,
            "holder": None,
            "error": None,
            "longest_text": LONGEST_TEXT,
        }
        return self._keep_language(page(f"survey/{name}.html", shared | values, status=status))

    def own_page(self, name: str, **values: Any) -> Response:
        """A page for the signed-in participant. It asks who is there after a long silence."""
        assert self.participant
        resume_url = absolute_url(self.request, f"{self.root}/resume")
        holder = {"id": self.participant.public_id, "code": self.code, "resume_url": resume_url}
        return self.page(name, holder=holder, **values)

    def refusal(self, reason: Reason) -> Response:
        return self.page("refused", reason=reason, status=_STATUSES.get(reason, 200))

    def go(self, path: str = "/go") -> Response:
        return self._keep_language(RedirectResponse(self.root + path, 303))

    def go_to_link(self) -> Response:
        """Redirect to the link that this browser came by."""
        code = self._plain_cookie(LINK_COOKIE)
        return self.go(f"?code={code}" if code else "")

    def welcome_again(self, session: Session) -> Response:
        """What a signed-out visitor gets: the link, unless this browser has no valid one."""
        try:
            self.admit(session, self._plain_cookie(LINK_COOKIE))
        except RefusedError as refused:
            if refused.reason in (Reason.LINK, Reason.USED_LINK):
                return self.refusal(Reason.SIGNED_OUT)
        return self.go_to_link()

    def sign_in(self, response: Response, code: str) -> Response:
        """Make this private code the browser's. An empty one signs the browser out."""
        return self.remember(self.remember(response, TICKETS_COOKIE, ""), PRIVATE_COOKIE, code)

    def remember(self, response: Response, name: str, value: str) -> Response:
        """Set one of the survey's cookies. An empty value deletes it."""
        age_s = _KEPT_S if value else 0
        set_cookie(self.request, response, name, value, path=self.root, max_age_s=age_s)
        return response

    def _keep_language(self, response: Response) -> Response:
        chosen = asked_for(self.request, self.languages)
        return self.remember(response, LANGUAGE_COOKIE, chosen) if chosen else response

    def _plain_cookie(self, name: str) -> str:
        """The cookie's value, or "" if it holds more than letters and digits."""
        value = self.request.cookies.get(name, "")
        return value if value.isascii() and value.isalnum() else ""
