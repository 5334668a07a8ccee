"""What to do about an error, in a terminal's words."""

from phasepanel.errors import Code, UserError

_LEAVE_OUT = "\nTo go on without those procedures, add --allow-exclusions."
ADVICE = {
    Code.STUDY_EXISTS: " Change it with `phasepanel study update`, or choose another slug.",
    Code.NOT_TOML: " `phasepanel study template blank` prints an example.",
    Code.NO_SUCH_PROCEDURE: " `phasepanel procedures list {slug}` shows them.",
    Code.NO_SUCH_ITEM: " `phasepanel items review {slug}` shows them.",
    Code.NO_SUCH_JOB: " `phasepanel jobs list` shows them.",
    Code.NO_SUCH_RUN: " `phasepanel runs list` shows them.",
    Code.NO_SUCH_RESTRICTION: " `phasepanel restrictions list {slug}` shows those in force.",
    Code.NO_PROCEDURES: " Add them with `phasepanel import`.",
    Code.NO_ITEMS_LISTED: " List them with `phasepanel items add {slug} TABLE`.",
    Code.NOTHING_TO_TRAIN_ON: " `phasepanel runs import {slug}` takes your own model's answers.",
    Code.TOO_MANY_LEFT_OUT: _LEAVE_OUT,
    Code.OTHER_SETTINGS_PROPOSED: (
        "\nPut them in the study file and run `phasepanel study update FILE`." + _LEAVE_OUT
    ),
    Code.HAS_PILOT_ANSWERS: " Then give --with-pilot to delete those participants too.",
    Code.CONSENT_NOT_TRANSLATED: (
        " Translate it under [translations.{language}] in the study file, or take the language "
        "out of `languages`. `phasepanel study languages` lists the texts."
    ),
    Code.NOT_SCREENED: " `phasepanel screen {slug}` screens what is left, and lists the flags.",
    Code.NO_SUCH_FLAG: " `phasepanel screen {slug}` lists the open ones.",
    Code.NEEDS_REASON: " Give it with --reason.",
    Code.NOT_CONFIRMED: " To do so, add --confirm.",
}


def with_advice(error: UserError) -> str:
    return str(error) + ADVICE.get(error.code, "").format_map(error.values)


def explained(error: Exception) -> str | None:
    """The message for an error that the user can mend. None for one that is our own fault."""
    if isinstance(error, UserError):
        return with_advice(error)
    from sqlalchemy.exc import OperationalError

    from phasepanel.disk import disk_advice
    from phasepanel.settings import Settings

    if isinstance(error, OperationalError):
        return f"The database failed: {error.orig}." + disk_advice(Settings().media_dir)
    return str(error) if isinstance(error, OSError) else None
