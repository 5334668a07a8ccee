"""Errors that are the user's to fix. Every interface shows their message and no traceback."""

from enum import StrEnum, auto


class Code(StrEnum):
    """What went wrong, for programs. Each interface words its own advice for the specific ones."""

    REFUSED = auto()
    NOT_FOUND = auto()
    FORBIDDEN = auto()
    CONFLICT = auto()
    INVALID = auto()

    STUDY_EXISTS = auto()
    NOT_TOML = auto()
    NO_SUCH_PROCEDURE = auto()
    NO_SUCH_ITEM = auto()
    NO_SUCH_JOB = auto()
    NO_SUCH_RUN = auto()
    NO_SUCH_RESTRICTION = auto()
    NO_PROCEDURES = auto()
    NO_ITEMS_LISTED = auto()
    NOTHING_TO_TRAIN_ON = auto()
    TOO_MANY_LEFT_OUT = auto()
    OTHER_SETTINGS_PROPOSED = auto()
    HAS_PILOT_ANSWERS = auto()
    NOT_CONFIRMED = auto()
    NOT_SCREENED = auto()
    NO_SUCH_FLAG = auto()
    NO_WEIGHTS = auto()
    NEEDS_REASON = auto()
    CONSENT_NOT_TRANSLATED = auto()
    DISCARDS_ITEMS = auto()
    FILES_CHANGED = auto()


class UserError(Exception):
    """The message names the cause, and the fix too where that is the same in every interface.

    Where the fix is a command in a terminal and a button on a page, give a `code` and the `values`
    that the advice needs: see `cli.advice` and `web.advice`.
    """

    code = Code.REFUSED

    def __init__(self, message: str, code: Code | None = None, **values: str | int) -> None:
        super().__init__(message)
        self.code, self.values = code or self.code, values


class NotFoundError(UserError):
    """What the user named does not exist."""

    code = Code.NOT_FOUND


class ForbiddenError(UserError):
    """Someone with more rights could do this."""

    code = Code.FORBIDDEN


class ConflictError(UserError):
    """Something else changed it meanwhile. Looking again and repeating the request may work."""

    code = Code.CONFLICT
