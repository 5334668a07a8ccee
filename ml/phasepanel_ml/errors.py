"""The errors that are shown to the user as they are, without a traceback."""


class InputError(Exception):
    """Something that is the user's to fix. The message names the cause and the fix."""


class WeightsError(InputError):
    """The weights that screening needs can be neither downloaded nor read."""
