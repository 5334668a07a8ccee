"""Choosing which models stand against the readers of each condition."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from phasepanel.accounts import events
from phasepanel.actions.change import NO_PROCEDURE, Caller, changing
from phasepanel.actions.studies import replace_definition
from phasepanel.analysis.model_list import Part, panel_of, parts_of
from phasepanel.analysis.panel import Panel
from phasepanel.errors import ConflictError, UserError
from phasepanel.studies.definition.analysis import Planned
from phasepanel.studies.definition.document import Definition
from phasepanel.studies.file import validate


class ModelChoice(NamedTuple):
    """What to change about one model. A condition that is left out keeps its part."""

    model: str
    parts: Mapping[str, Part]
    # A name of the researcher's own, by which the plan and the results then know it.
    name: str | None = None


def choose_models(caller: Caller, choices: Sequence[ModelChoice], *, based_on: str = "") -> None:
    """Write these choices into the study file's plan. A model needs no run yet.

    With `based_on`, the hash of the file that was looked at, nobody else's edit is overwritten.
    """
    with changing(caller, procedures=NO_PROCEDURE) as change:
        before = change.study.definition
        if based_on not in ("", before.hash):
            raise ConflictError("Someone changed the study meanwhile. Reload, and choose again.")
        panel = panel_of(change.session, study=change.study)
        wanted, changed = {}, []
        for model, parts, name in choices:
            model = _listed_as(panel, model)
            _check(panel, model, parts)
            if name and name != model:
                panel, model = _under(panel, _named(panel, model, name)), name
            had = parts_of(panel, model)
            if differing := {c: part for c, part in parts.items() if part != had[c]}:
                wanted[model] = had | differing
                changed += [f"{model} {part} under {c}" for c, part in differing.items()]
        definition = panel.chooser.definition
        if wanted:
            definition = _with_primary(definition, wanted)
        for model, parts in wanted.items():
            definition = _with_secondary(panel, definition, model, parts)
        if definition != before:
            replace_definition(change, definition)
        if changed:
            change.record(events.ModelsChosen(choices=changed))


def _under(panel: Panel, definition: Definition) -> Panel:
    """The same runs, placed by another plan."""
    return Panel(replace(panel.chooser, definition=definition))


def _edited(definition: Definition, **settings: Any) -> Definition:
    document = definition.model_dump(mode="json")
    document["analysis"] |= settings
    return validate(document, name="The analysis plan")


def _listed_as(panel: Panel, model: str) -> str:
    """The name under which the panel has this model already, or else the name as given."""
    if model in panel.models:
        return model
    plan, runs = panel.chooser.definition.analysis, panel.runs_of(model)
    same = (m for m in panel.models if plan.meaning(m) == model or panel.runs_of(m) == runs != [])
    return next(same, model)


def _named(panel: Panel, model: str, name: str) -> Definition:
    """The study file in which the model goes by this name wherever the plan speaks of it."""
    definition, plan = panel.chooser.definition, panel.chooser.definition.analysis
    if name in panel.models or panel.runs_of(name):
        raise UserError(f"The study has a model called {name} already. Choose another name.")
    if own := [c.name for c in definition.conditions if c.model == model]:
        raise UserError(
            f"{model} is the model of the condition {own[0]}, and keeps the name that it has there."
        )

    def renamed(by_model: Mapping[str, object]) -> dict[str, object]:
        return {name if key == model else key: value for key, value in by_model.items()}

    return _edited(
        definition,
        names=renamed(plan.names) | {name: plan.meaning(model)},
        primary=[dict(c) | ({"model": name} if c.model == model else {}) for c in plan.primary],
        secondary=renamed(plan.secondary),
        runs=renamed(plan.runs),
    )


def _check(panel: Panel, model: str, parts: Mapping[str, Part]) -> None:
    definition, known = panel.chooser.definition, parts_of(panel, model)
    if unknown := parts.keys() - known.keys():
        raise UserError(
            f"The study has no condition {min(unknown)!r} with unassisted answers. Choose from "
            f"{', '.join(known) or 'none'}."
        )
    for each in definition.conditions:
        if each.model == model and parts.get(each.name) == Part.OFF:
            raise UserError(
                f"{model} is the model of the condition {each.name}, so it is always compared "
                "there. Make it secondary, or change the condition's model in the study file."
            )


def _with_primary(definition: Definition, wanted: Mapping[str, Mapping[str, Part]]) -> Definition:
    """A model that becomes primary meets the groups that the plan's other models meet."""
    before = definition.primary_comparisons
    planned = [
        c for c in before if wanted.get(c.model, {}).get(c.condition) in (None, Part.PRIMARY)
    ]
    for model, parts in wanted.items():
        for condition in (c for c, part in parts.items() if part == Part.PRIMARY):
            if model not in definition.primary_models(condition):
                others = [c for c in before if c.condition == condition] or before
                groups = dict.fromkeys(c.group for c in others)
                everyone = definition.analysis.group_names(definition.profile)
                planned += [Planned(group, condition, model) for group in groups or everyone]
    if set(planned) == set(before):
        return definition
    # The plain forms are written where they will do, so that undoing a change restores the plan.
    by_default = _edited(definition, primary=[])
    if set(planned) == set(by_default.primary_comparisons):
        return by_default
    if not planned:
        raise UserError("At least one comparison must be primary. Make another model primary too.")
    own = {condition.name: condition.model for condition in definition.conditions}
    listed = [
        c._asdict() | ({"model": None} if c.model == own[c.condition] else {}) for c in planned
    ]
    return _edited(definition, primary=listed)


def _with_secondary(
    panel: Panel, definition: Definition, model: str, parts: Mapping[str, Part]
) -> Definition:
    """The model's conditions are listed only if it would not stand against just those anyway."""
    others = {key: each for key, each in definition.analysis.secondary.items() if key != model}
    unlisted = _edited(definition, secondary=others)
    if parts_of(_under(panel, unlisted), model) == parts:
        return unlisted
    listed = [condition for condition, part in parts.items() if part == Part.SECONDARY]
    return _edited(definition, secondary={**definition.analysis.secondary, model: listed})
