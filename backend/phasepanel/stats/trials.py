"""Comparisons from a plain list of trials, by the same tests as a study's report."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean
from typing import NamedTuple

from phasepanel.stats.agreement import krippendorff
from phasepanel.stats.assistance import reliance
from phasepanel.stats.clustered import Estimate, mean_by_design
from phasepanel.stats.contrasts import Contrast, is_shared
from phasepanel.stats.grouping import grouped
from phasepanel.stats.plain import ALONE, ASSISTED, PlainTrial, accuracy_contrast, complete
from phasepanel.stats.unavailable import Unavailable

Row = dict[str, object]

ONE_PERSON = "There is one person, so this tests over cases, and is about that person alone."
THREE_READERS = "With three participants or fewer, this test finds a difference somewhat too often."
FEW_CASES = "With fewer than ten procedures, this test finds a difference somewhat too often."


@dataclass(frozen=True)
class Comparisons:
    """Rows of results, as fractions. No row pools prompts, rounds or conditions."""

    people_models: list[Row]
    conditions: list[Row]
    rounds: list[Row]
    reliance: list[Row]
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
        conditions=[*_between_conditions(people, shared=shared)],
        rounds=[*_between_rounds(people, shared=shared)],
        reliance=[*_reliance(people)],
        readers=[*_readers(scored, ordinal=ordinal)],
        agreement=[*_agreement([t for t in trials if not t.is_model], ordinal=ordinal)],
    )


def caveat(estimate: Estimate, *, readers: int) -> str | None:
    """What must be said beside a result that rests on very few readers, or a panel's few cases."""
    if estimate.cases is None:
        return None
    if readers <= 3:
        return ONE_PERSON if readers == 1 else THREE_READERS
    return FEW_CASES if estimate.cases < 10 else None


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


def _between_conditions(people: Sequence[PlainTrial], *, shared: bool) -> Iterator[Row]:
    """Later minus earlier, for each pair of conditions in their order of appearance.

    They are compared in each round that both have. Two that have none in common, such as an
    assisted condition and its unassisted arm, are compared in their first rounds.
    """
    order = dict.fromkeys(t.condition for t in people)
    for prompt, own in grouped(people, lambda t: t.prompt).items():
        sides = {name: _by_round(its) for name, its in grouped(own, lambda t: t.condition).items()}
        for first, second in combinations((name for name in order if name in sides), 2):
            a, b = sides[first], sides[second]
            for early, late in [(r, r) for r in a if r in b] or [(next(iter(a)), next(iter(b)))]:
                round_ = early if early == late else f"{early}, then {late}"
                found = accuracy_contrast(a[early], b[late], shared=shared)
                names: Row = {"first": first, "second": second}
                names |= {"prompt": prompt, "round": round_}
                cells = Counter((t.reader, t.procedure) for t in a[early])
                others = Counter((t.reader, t.procedure) for t in b[late])
                lone = sum(cells[key] + others[key] for key in cells.keys() ^ others.keys())
                yield names | _row(found, unpaired=lone if found.is_paired else None)


def _between_rounds(people: Sequence[PlainTrial], *, shared: bool) -> Iterator[Row]:
    for (prompt, condition), own in grouped(people, lambda t: (t.prompt, t.condition)).items():
        for (first, early), (second, late) in combinations(_by_round(own).items(), 2):
            names: Row = {"first": first, "second": second}
            before, after = complete(early, late)
            found = accuracy_contrast(before, after, shared=shared)
            lone = len(early) + len(late) - len(before) - len(after)
            names |= {"prompt": prompt, "condition": condition}
            yield names | _row(found, unpaired=lone if found.is_paired else None)


def _by_round(trials: Sequence[PlainTrial]) -> dict[str | None, list[PlainTrial]]:
    """Rounds in their order of appearance, except that the assisted one is last."""
    return grouped(sorted(trials, key=lambda t: t.round == ASSISTED), lambda t: t.round)


def _reliance(people: Sequence[PlainTrial]) -> Iterator[Row]:
    """Changes are counted from the condition's own unassisted round, or else from the only one."""
    for asked in grouped(people, lambda t: t.prompt).values():
        alone = grouped((t for t in asked if t.round == ALONE), lambda t: t.condition)
        only = next(iter(alone.values())) if len(alone) == 1 else []
        shown = (t for t in asked if t.suggestion is not None and t.round != ALONE)
        for cell, own in grouped(shown, _cell).items():
            for name, share in vars(reliance(alone.get(cell.condition, only), own)).items():
                names: Row = {**cell._asdict(), "measure": name}
                interval = {"share_low": share.low, "share_high": share.high, "remark": None}
                if share.n:
                    yield names | {"n": share.n, "share": share.mean} | interval


def _row(found: Contrast, *, unpaired: int | None) -> Row:
    """`unpaired` counts the answers that a paired test leaves out."""
    row: Row = {"n_first": len(found.first), "n_second": len(found.second), "unpaired": unpaired}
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
        errors = [t.error for t in own if t.error is not None]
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


def _mean(values: Sequence[float]) -> float | None:
    return fmean(values) if values else None
