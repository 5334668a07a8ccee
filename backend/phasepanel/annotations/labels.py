"""The form in which labels are compared."""

import unicodedata

BLANK_ANSWER = "(no answer)"
"""The label of a row of predictions that has a time and no label."""


def label_key(text: str) -> str:
    """The text without case, spaces and punctuation: `CalotTriangle` equals `calot-triangle`."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))
