"""What to do about an error, in the dashboard's words."""

from phasepanel.errors import Code, UserError

ADVICE = {
    Code.STUDY_EXISTS: " Choose another name.",
    Code.NO_SUCH_RESTRICTION: " It may have been lifted already: reload the page.",
    Code.NO_PROCEDURES: " Add them under Recordings.",
    Code.HAS_PILOT_ANSWERS: " Then set `with_pilot` to delete those participants too.",
}

# Fields of the request that get past the error when set to true, with their buttons' labels.
_LEAVE_OUT = {"allow_exclusions": "Leave them out"}
REMEDIES = {
    Code.TOO_MANY_LEFT_OUT: _LEAVE_OUT,
    Code.OTHER_SETTINGS_PROPOSED: {"adopt_proposal": "Use these settings"} | _LEAVE_OUT,
}


def with_advice(error: UserError) -> str:
    return str(error) + ADVICE.get(error.code, "").format_map(error.values)
