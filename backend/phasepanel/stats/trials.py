"""Comparisons from a plain list of trials, by the same tests as a study's report."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean
from typing import NamedTuple

from phasepanel.stats.agreement import krippendorff
from phasepanel.stats.clustered import Estimate, mean_by_design
from phasepanel.stats.contrasts import Contrast, Values, contrast, is_shared, values_by_cell
from phasepanel.stats.grouping import grouped
from phasepanel.stats.unavailable import Unavailable

Value = str | float
Row = dict[str, object]

ALONE = "alone"
ONE_PERSON = "There is one person, so this tests over cases, and is about that person alone."
THREE_READERS = "With three readers or fewer, this test finds a difference somewhat too often."


class PlainTrial(NamedTuple):
    """One answer by one reader. An answer of None is an abstention, which counts as wrong."""

    reader: str
    is_model: bool
    group: str | None
    procedure: str
    item: str
    condition: str | None
    prompt: str | None
    round: str | None
    answer: Value | None
    reference: Value | None

    @property
    def key(self) -> tuple[str, str]:
        """What tells its item from all others, also where each procedure numbers its own."""
        return self.procedure, self.item

    @property
    def score(self) -> int:
        return int(self.answer == self.reference)


@dataclass(frozen=True)
class Comparisons:
    """Rows of results, as fractions. No row pools prompts, rounds or conditions."""

    people_models: list[Row]
    conditions: list[Row]
    rounds: list[Row]
    readers: list[Row]
    agreement: list[Row]


def compare(
    trials: Sequence[PlainTrial], *, ordinal: bool, group: str | None = None
) -> Comparisons:
    """With a group, only its people count. Whether procedures are shared is judged on everyone."""
    shared = is_shared({(t.reader, t.procedure) for t in trials if not t.is_model})
    trials = [t for t in trials if t.is_model or group in (None, t.group)]
    scored = [t for t in trials if t.reference is not None]
    people = [t for t in scored if not t.is_model]
    return Comparisons(
        people_models=[*_people_models(people, [t for t in scored if t.is_model])],
        conditions=[*_between(people, "condition", within="round", shared=shared)],
        rounds=[*_between(people, "round", within="condition", shared=shared)],
        readers=[*_readers(scored, ordinal=ordinal)],
        agreement=[*_agreement([t for t in trials if not t.is_model], ordinal=ordinal)],
    )


def caveat(estimate: Estimate, *, readers: int) -> str | None:
    """What must be said beside a result that rests on very few readers."""
    if estimate.method == "Clustered t" or readers > 3:
        return None
    return ONE_PERSON if readers == 1 else THREE_READERS


def _people_models(people: Sequence[PlainTrial], models: Sequence[PlainTrial]) -> Iterator[Row]:
    runs = grouped(models, lambda t: (t.reader, t.prompt))
    for cell, theirs in grouped(people, _cell).items():
        for (model, prompt), own in runs.items():
            if prompt != cell.prompt or not (answers := _answers_under(cell, own)):
                continue
            pairs = [(t, answers[t.key]) for t in theirs if t.key in answers]
            leads = [person.score - run.score for person, run in pairs]
            readers = [person.reader for person, _ in pairs]
            estimate = mean_by_design(leads, readers, [person.procedure for person, _ in pairs])
            yield {
                "model": model,
                **cell._asdict(),
                "readers": len(set(readers)),
                "pairs": len(pairs),
                "unpaired": len(theirs) - len(pairs),
                "people": _mean([person.score for person, _ in pairs]),
                "model_accuracy": _mean([run.score for _, run in pairs]),
                "difference": _mean(leads),
                **_uncertainty(estimate, len(set(readers))),
            }


def _answers_under(cell: "_Cell", run: Sequence[PlainTrial]) -> dict[tuple[str, str], PlainTrial]:
    """A model's answers for these people: those without a condition, unless it has the very one."""
    fitting = (
        t
        for t in run
        if t.condition in (None, cell.condition) and t.round in (None, ALONE, cell.round)
    )
    ranked = sorted(fitting, key=lambda t: (t.condition == cell.condition, t.round == cell.round))
    return {t.key: t for t in ranked}


def _between(
    people: Sequence[PlainTrial], field: str, *, within: str, shared: bool
) -> Iterator[Row]:
    """Later minus earlier, for each pair of this field's values in their order of appearance."""
    order = dict.fromkeys(getattr(t, field) for t in people)
    for (prompt, held), own in grouped(people, lambda t: (t.prompt, getattr(t, within))).items():
        sides = grouped(own, lambda t: getattr(t, field))
        for first, second in combinations((name for name in order if name in sides), 2):
            found = contrast(_scores(sides[first]), _scores(sides[second]), shared=shared)
            yield {"first": first, "second": second, "prompt": prompt, within: held} | _row(found)


def _row(found: Contrast) -> Row:
    row: Row = {"n_first": len(found.first), "n_second": len(found.second)}
    row |= {"difference": found.difference} | _uncertainty(found.estimate, len(found.first))
    if isinstance(found.result, Unavailable):
        return row | {"p": None, "test": None, "remark": found.result.reason}
    return row | {"p": found.result.p, "test": found.test}


def _uncertainty(estimate: Estimate | Unavailable, readers: int) -> Row:
    if isinstance(estimate, Unavailable):
        return dict.fromkeys(("low", "high", "p", "test")) | {"remark": estimate.reason}
    low, high = estimate.interval()
    remark = caveat(estimate, readers=readers)
    return {"low": low, "high": high, "p": estimate.p, "test": estimate.test, "remark": remark}


def _readers(trials: Sequence[PlainTrial], *, ordinal: bool) -> Iterator[Row]:
    for (reader, cell), own in grouped(trials, lambda t: (t.reader, _cell(t))).items():
        pairs = [(t.answer, t.reference) for t in own if t.answer is not None]
        errors = [abs(a - b) for a, b in pairs if isinstance(a, float) and isinstance(b, float)]
        yield {
            "reader": reader,
            "kind": "model" if own[0].is_model else "person",
            **cell._asdict(),
            "n": len(own),
            "abstentions": len(own) - len(pairs),
            "accuracy": fmean(t.score for t in own),
            "mean_absolute_error": _mean(errors) if ordinal else None,
            **_alpha(pairs, ordinal=ordinal and bool(errors)),
        }


def _agreement(people: Sequence[PlainTrial], *, ordinal: bool) -> Iterator[Row]:
    for cell, own in grouped((t for t in people if t.answer is not None), _cell).items():
        items = [[t.answer for t in its] for its in grouped(own, lambda t: t.key).values()]
        if shared := sum(len(answers) > 1 for answers in items):
            alpha = _alpha(items, ordinal=ordinal and isinstance(own[0].answer, float))
            yield {**cell._asdict(), "items": shared, **alpha}


def _alpha(items: Iterable[Sequence[object]], *, ordinal: bool) -> Row:
    alpha = krippendorff(items, ordinal=ordinal)
    if isinstance(alpha, Unavailable):
        return {"alpha": None, "remark": alpha.reason}
    return {"alpha": alpha, "remark": None}


class _Cell(NamedTuple):
    """What no result pools over."""

    condition: str | None
    prompt: str | None
    round: str | None


def _cell(trial: PlainTrial) -> _Cell:
    return _Cell(trial.condition, trial.prompt, trial.round)


def _scores(trials: Iterable[PlainTrial]) -> Values:
    return values_by_cell((t.reader, t.procedure, t.score) for t in trials)


def _mean(values: Sequence[float]) -> float | None:
    return fmean(values) if values else None
