"""The one error that is shown to the user as it is, without a traceback."""


class InputError(Exception):
    """Something that is the user's to fix. The message names the cause and the fix."""
