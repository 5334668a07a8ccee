"""Choosing among the tiers, tracks or sheets of a file."""

from collections.abc import Iterable

from phasepanel.annotations.labels import label_key
from phasepanel.annotations.option_names import option
from phasepanel.annotations.problems import quoted
from phasepanel.errors import UserError


def choose_tier(source: str, names: Iterable[str], wanted: str | None) -> str:
    names = list(names)
    if wanted in names:
        return str(wanted)
    fitting = [name for name in names if wanted is None or label_key(name) == label_key(wanted)]
    if len(fitting) == 1:
        return fitting[0]
    cause = "several tiers could serve" if wanted is None else f"it has no tier {quoted(wanted)}"
    listed = ", ".join(map(quoted, names[:30]))
    raise UserError(f"{source}: {cause}. Choose with {option('tier')} among {listed}.")
