"""Which models stand against the readers of each condition, as primary or secondary."""

from dataclasses import dataclass
from functools import cached_property

from phasepanel.runs.choice import Chooser
from phasepanel.runs.models import Run
from phasepanel.studies.definition.sampling import Condition
from phasepanel_spec.models import MODELS


@dataclass(frozen=True, slots=True)
class Place:
    """A model against the readers of one condition."""

    # The name by which the plan knows it.
    model: str
    condition: str
    # At least one group's comparison with it is primary.
    primary: bool
    # Its answers rest on more seconds of video than these readers saw.
    sees_more: bool


@dataclass(frozen=True)
class Panel:
    """Every model that the plan names or that has a complete run, and where each stands."""

    chooser: Chooser

    @cached_property
    def models(self) -> list[str]:
        """The plan's models, and then the others from the oldest on. Each has one name."""
        definition, full_names = self.chooser.definition, self.chooser.full_names
        plan = definition.analysis
        found = [c.model for c in definition.conditions if c.model]
        found += [model for _, _, model in definition.primary_comparisons]
        taken = {full_names[run.id] for model in found for run in self.runs_of(model)}
        for model in (*plan.secondary, *plan.runs, *plan.names):
            own = {full_names[run.id] for run in self.runs_of(model)}
            if model in plan.secondary or not own or own - taken:
                found.append(model)
                taken |= own
        for run in self.chooser.complete:
            if (full := full_names[run.id]) not in taken:
                taken.add(full)
                found.append(self._shortest_name(run))
        return list(dict.fromkeys(found))

    def runs_of(self, model: str) -> list[Run]:
        """The runs that speak for a model: one, or one for each length at which it was asked."""
        found = (self.chooser.run_for(model, s) for s in self.chooser.definition.lengths_s)
        return list(dict.fromkeys(run for run in found if run))

    def run_under(self, model: str, condition: Condition) -> Run | None:
        """The model's run for a condition. That whose answers readers were shown never changes."""
        shown = (self.chooser.study.suggesting_runs or {}).get(condition.name)
        fixed = (r for r in self.chooser.complete if r.public_id == shown)
        own = next(fixed, None) if model == condition.model else None
        return own or self.chooser.run_for(model, condition.length_s)

    @cached_property
    def places(self) -> dict[Place, Run | None]:
        """Each place with its run, by condition. No run is secondary where it stands already."""
        definition, found = self.chooser.definition, {}
        for condition in definition.conditions:
            is_read_alone = condition.assist != "with"
            primary = definition.primary_models(condition.name) if is_read_alone else []
            others = [m for m in self.models if condition.name in self.secondary_conditions(m)]
            planned = [*primary, *filter(None, [condition.model])]
            standing: set[Run] = set()
            for model in dict.fromkeys([*planned, *others]):
                run = self.run_under(model, condition)
                if model in planned or run not in standing:
                    sees_more = self.sees_more(model, condition)
                    found[Place(model, condition.name, model in primary, sees_more)] = run
                    standing |= {run} if run else set()
        return found

    def secondary_conditions(self, model: str) -> list[str]:
        """The conditions that the plan lists for a model, or else those that suit it."""
        definition = self.chooser.definition
        read_alone = [c for c in definition.conditions if c.assist != "with"]
        if (listed := definition.analysis.secondary.get(model)) is not None:
            return [c.name for c in read_alone if c.name in listed]
        runs = self.runs_of(model)
        if any(run.asked_length_s is not None for run in runs):
            return [c.name for c in read_alone if self.run_under(model, c)]
        own = [c.name for c in definition.conditions if c.model == model]
        own += [c for _, c, primary in definition.primary_comparisons if primary == model]
        head = MODELS.get(self._head(model))
        alike = [c.name for c in read_alone if head and head.sees_s == max(c.length_s, 1)]
        return [c.name for c in read_alone if not (own or alike) or c.name in (own or alike)]

    def sees_more(self, model: str, condition: Condition) -> bool:
        """Whether it is known to see more video than the readers. An imported one never is."""
        head = MODELS.get(self._head(model))
        return bool(head and (head.sees_s is None or head.sees_s > max(condition.length_s, 1)))

    def _head(self, model: str) -> str:
        """The built-in model behind a name, trained or not. Other models give their own names."""
        meant = self.chooser.definition.analysis.meaning(model)
        return next((run.model for run in self.runs_of(model)), meant.partition("@")[0])

    def _shortest_name(self, run: Run) -> str:
        """The first of its head, its full name and its id that leads to this run's model."""
        full_names = self.chooser.full_names
        for name in (run.model, full_names[run.id]):
            if {full_names[each.id] for each in self.runs_of(name)} == {full_names[run.id]}:
                return name
        return run.public_id
