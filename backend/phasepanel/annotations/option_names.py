"""How a message names an option: by its flag, unless the interface at work has a form."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

_form_labels: ContextVar[Mapping[str, str] | None] = ContextVar("form_labels", default=None)


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def option(name: str) -> str:
    """`--fps` on the command line, and “Frames per second” in a form."""
    labels = _form_labels.get()
    return flag(name) if labels is None else f"“{labels[name]}”"


def option_values(**values: object) -> str:
    """`--unit frames` on the command line, and frames as “Unit” in a form."""
    if _form_labels.get() is None:
        return " ".join(f"{option(name)} {value}" for name, value in values.items())
    return " and ".join(f"{value} as {option(name)}" for name, value in values.items())


@contextmanager
def options_named_by(labels: Mapping[str, str]) -> Iterator[None]:
    """Messages that this thread words within the block name options by these form labels."""
    token = _form_labels.set(labels)
    try:
        yield
    finally:
        _form_labels.reset(token)
