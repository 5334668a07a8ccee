"""How items were chosen, which phases they cover, and which were replaced or withdrawn."""

from collections import Counter
from collections.abc import Sequence

from phasepanel.analysis.items import CURRENT, ItemRow
from phasepanel.analysis.study_data import StudyData
from phasepanel.items.models import ItemStatus
from phasepanel.reports.phrases import between, listed, out_of, share, some, was
from phasepanel.reports.prose import Gap, Prose, See, joined, say
from phasepanel.reports.sections import screening


def paragraphs(data: StudyData) -> list[Prose]:
    items = [i for i in data.items.values() if i.procedure in data.pool and i.status in CURRENT]
    if not items:
        return [say("No procedure had its items yet.")]
    is_sampled = bool(data.definition.phases) and not data.is_listed
    chosen = [_sampled(data), _coverage(data, items)] if is_sampled else [_listed(data, items)]
    return [joined(chosen), joined([screening.methods(data), _replaced(data)])]


def _listed(data: StudyData, items: Sequence[ItemRow]) -> Prose:
    return say(
        "The researchers chose {items}, each one second of a recording, from {pool}. {how}",
        items=some(len(items), "item"),
        pool=out_of(len(data.pool), len(data.procedures), "procedure"),
        how=Gap("how these moments were chosen, and by whom"),
    )


def _sampled(data: StudyData) -> Prose:
    sampling, lengths_s = data.definition.sampling, data.definition.snippet_lengths_s
    out = [procedure for procedure in data.procedures if procedure.name not in data.pool]
    unfit = sum(bool(procedure.shortfall) for procedure in out)
    reasons = {"stayed out, for too few usable seconds or another shortfall": unfit}
    reasons["had not been prepared"] = len(out) - unfit
    inside = f", late enough for the {'shortest ' * (len(lengths_s) > 1)}snippet to lie inside it"
    return say(
        "An item is one second of a recording. Seconds were drawn at random from the central "
        "{central} of a phase segment{inside}, by a normal distribution around its midpoint (SD "
        "{sd} of its length) and at least {spacing} s apart. As far as there was room, each phase "
        "got one item, and further items went to the phases with the most time per item, first to "
        "those over {long} s. This gave {items} each in {pool}" + "; {out}" * bool(out) + "{see}.",
        central=share(sampling.central_fraction),
        inside=inside * bool(lengths_s),
        sd=share(sampling.sd_fraction),
        spacing=sampling.spacing_s,
        long=sampling.long_phase_s,
        pool=out_of(len(data.pool), len(data.procedures), "procedure"),
        items=some(sampling.items, "item"),
        out=listed(say("{n} {why}", n=n, why=why) for why, n in reasons.items() if n),
        see=See("flow_procedures"),
    )


def _coverage(data: StudyData, items: Sequence[ItemRow]) -> Prose:
    """How many of the pool's phases have an item. Withdrawn procedures have no timeline left."""
    sampled = {(item.procedure, item.phase) for item in items}
    whole = [
        all((procedure.name, segment.label) in sampled for segment in timeline.segments)
        for procedure, timeline in zip(data.procedures, data.timelines, strict=True)
        if procedure.name in data.pool and timeline.segments
    ]
    counts, phases = Counter(item.phase for item in items), data.definition.phase_names
    covered = [counts[phase] for phase in phases if counts[phase]]
    lacking = listed((phase for phase in phases if not counts[phase]), "or")
    if not covered:
        return Prose()
    return say(
        "The {items} covered {covered}, with {range} in each"
        + " (none in {lacking})" * bool(lacking)
        + ". In {whole}, every phase that occurred had an item.",
        items=some(len(items), "item"),
        covered=out_of(len(covered), len(phases), "phase"),
        range=between(covered),
        lacking=lacking,
        whole=out_of(sum(whole), len(whole), "procedure"),
    )


def _replaced(data: StudyData) -> Prose:
    counts = {
        "replaced for a blank picture": sum(p.unusable_items for p in data.procedures),
        "replaced by a researcher": sum(p.redrawn_items for p in data.procedures),
        "later withdrawn, for participants and models alike": len(data.withdrawn_items),
    }
    happened = listed(
        say("{n} {was} {what}", n=n, was=was(n), what=what) for what, n in counts.items() if n
    )
    kept = {item.procedure for item in data.items.values() if item.status == ItemStatus.ACTIVE}
    emptied = len({item.procedure for item in data.withdrawn_items} - kept)
    return say(
        "Of the items, {happened}." + " That left {emptied} without any." * bool(emptied),
        happened=happened,
        emptied=some(emptied, "procedure"),
    ) * bool(happened)
