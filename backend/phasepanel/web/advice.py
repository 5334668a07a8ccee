"""What to do about an error, in the dashboard's words."""

import re

from phasepanel.errors import Code, UserError

ADVICE = {
    Code.STUDY_EXISTS: " Choose another name.",
    Code.NO_SUCH_RESTRICTION: " It may have been lifted already: reload the page.",
    Code.NOT_SCREENED: " See to that under Screening.",
    Code.FILES_CHANGED: " Check again, then import.",
    Code.CONSENT_NOT_TRANSLATED: " Translate it under Languages, or do without that language.",
    Code.NO_PROCEDURES: " Add them under Recordings.",
    Code.NO_ITEMS_LISTED: " Add a table under Recordings, “List your own items”.",
    Code.NOTHING_TO_TRAIN_ON: " Import your own model's answers under Models.",
    Code.HAS_PILOT_ANSWERS: " Then set `with_pilot` to delete those participants too.",
}

# Fields of the request that get past the error when set to true, with their buttons' labels.
_LEAVE_OUT = {"allow_exclusions": "Leave them out"}
REMEDIES = {
    Code.TOO_MANY_LEFT_OUT: _LEAVE_OUT,
    Code.OTHER_SETTINGS_PROPOSED: {"adopt_proposal": "Use these settings"} | _LEAVE_OUT,
}


# The folders of an absolute path. A folder's name may be several words, as in "My studies".
_FOLDERS = re.compile(r"""(?<![^\s"'“(])/(?:(?:[^\s/]+|[\w-]+(?: [\w-]+){1,3})/)+""")


def with_advice(error: UserError) -> str:
    return without_paths(str(error)) + ADVICE.get(error.code, "").format_map(error.values)


def without_paths(text: str) -> str:
    """The text with each of the server's paths cut down to its file's name."""
    return _FOLDERS.sub("", text)
