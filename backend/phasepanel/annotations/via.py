"""The VGG Image Annotator's CSV export of temporal segments."""

from phasepanel.annotations.exports import Export, Exported, choose_tier
from phasepanel.annotations.json_values import parse_json
from phasepanel.annotations.labels import label_key
from phasepanel.annotations.options import ReadOptions, Unit
from phasepanel.annotations.problems import NotAnnotationsError, at
from phasepanel.annotations.rows import Table
from phasepanel.annotations.times import decimal_mark
from phasepanel.errors import UserError

_COLUMNS = ("filelist", "temporalsegmentstart", "temporalsegmentend", "metadata")


def is_via(header: list[str]) -> bool:
    return {"filelist", "metadata"} <= set(map(label_key, header))


def read_via(table: Table, source: str, options: ReadOptions) -> Export:
    """Each attribute of the segments is a tier."""
    keys = [label_key(name) for name in table.header or ()]
    if not set(_COLUMNS) <= set(keys):
        raise UserError(f"{source}: in VIA, export only the temporal segments as CSV instead.")
    tiers: dict[str, list[Exported]] = {}
    for row, cells in table.rows:
        files, start, end, metadata = (cells[keys.index(name)] for name in _COLUMNS)
        if not label_key(files + metadata):  # a row of units or totals
            continue
        videos, attributes = (
            parse_json(text, f"{source}, row {row}") for text in (files, metadata)
        )
        if not (isinstance(videos, list) and len(videos) == 1 and isinstance(attributes, dict)):
            message = "it does not name one video and its labels as VIA does. Export it again."
            raise UserError(at(source, row, message))
        for name, label in attributes.items():
            span = Exported(row, str(videos[0]), str(label).strip(), start, end)
            tiers.setdefault(name, []).append(span)
    if not tiers:
        raise NotAnnotationsError(f"{source}: no segment has a label.")
    spans = tiers[tier := choose_tier(source, tiers, options.tier)]
    decimal = options.decimal or decimal_mark(t for s in spans for t in (s.start, s.end))
    return Export(f"VIA attribute {tier!r}", Unit.SECONDS, spans, decimal)
