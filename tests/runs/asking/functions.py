"""Models for `runs ask --python`."""

from itertools import count

_calls = count(1)


def first_option(pictures, prompt, options):
    assert {picture.mode for picture in pictures} == {"RGB"}
    assert all(option in prompt for option in options)
    return options[0] if len(pictures) == 1 else None


def breaks_after_three(pictures, prompt, options):
    if next(_calls) > 3:
        raise MemoryError("no room")
    return options[0]
