"""A procedure's timeline as a small picture: a row for each phase, with the items marked."""

from collections.abc import Sequence
from html import escape

from sqlalchemy.orm import Session

from phasepanel.items.models import Item, ItemStatus
from phasepanel.items.service import items_of
from phasepanel.procedures.models import Procedure
from phasepanel.procedures.service import recording_of, timeline_of
from phasepanel.studies.models import Study
from phasepanel.timeline import Span, Timeline

_LEFT, _PLOT, _RIGHT, _TOP, _ROW = 250, 680, 30, 40, 22
# Where the time axis starts and how long it is, in fractions of the picture's width.
PLOT = tuple(part / (_LEFT + _PLOT + _RIGHT) for part in (_LEFT, _PLOT))
_LONGEST_LABEL = 36
_INK, _RULE, _BAR, _EXCLUDED = "#15232a", "#dbe2e5", "#7fbfc4", "#e69f00"
_TICKS_S = (10, 30, 60, 120, 300, 600, 1200, 1800, 3600, 7200)


def timeline_svg(session: Session, *, study: Study, procedure: Procedure) -> str:
    return chart_svg(
        procedure.name,
        timeline_of(procedure),
        phases=study.definition.phase_names,
        duration_s=recording_of(procedure, study.definition).duration_s,
        items=items_of(session, procedure_id=procedure.id),
    )


def chart_svg(
    name: str,
    timeline: Timeline,
    *,
    phases: Sequence[str],
    duration_s: float,
    items: Sequence[Item] = (),
) -> str:
    """It has no script and no style sheet, so it can be served under a strict content policy."""
    rows = [
        _row(
            phase,
            [span for span in timeline.segments if span.label == phase],
            [item for item in items if item.phase == phase],
            duration_s,
            _BAR,
        )
        for phase in phases
        if timeline.segments or not items or any(item.phase == phase for item in items)
    ]
    if (others := [item for item in items if item.phase not in phases]) or not rows:
        label = "Without a phase" if rows else "Recording"
        whole = [] if rows else [Span(label, 0, duration_s)]
        rows.append(_row(label, whole, others, duration_s, _RULE))
    if timeline.excluded:
        rows.append(_row("Excluded", timeline.excluded, [], duration_s, _EXCLUDED))
    bottom = _TOP + len(rows) * _ROW
    width, height = _LEFT + _PLOT + _RIGHT, bottom + 44
    name, legend = escape(name), "● item\u2003○ redrawn or withdrawn" if items else ""
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" role="img" '
            f'font-family="system-ui, sans-serif" font-size="12" fill="{_INK}">',
            f"<title>Timeline of {name}</title>",
            f'<rect width="{width}" height="{height}" fill="#fff"/>',
            f'<text x="{_LEFT}" y="22" font-size="14" font-weight="600">{name}</text>',
            f'<text x="{_LEFT + _PLOT}" y="22" text-anchor="end">{legend}</text>',
            *_axis(duration_s, bottom),
            *(
                f'<g transform="translate(0 {_TOP + (number + 0.5) * _ROW})">{row}</g>'
                for number, row in enumerate(rows)
            ),
            "</svg>\n",
        ]
    )


def _x(time_s: float, duration_s: float) -> float:
    return round(_LEFT + _PLOT * min(time_s / duration_s, 1), 1)


def _row(
    label: str, spans: Sequence[Span], items: Sequence[Item], duration_s: float, colour: str
) -> str:
    short = label if len(label) <= _LONGEST_LABEL else f"{label[: _LONGEST_LABEL - 1]}…"
    shapes = [f'<text x="{_LEFT - 10}" y="4" text-anchor="end">{escape(short)}</text>']
    for span in spans:
        left, right = _x(span.start_s, duration_s), _x(span.end_s, duration_s)
        shapes.append(
            f'<rect x="{left}" y="-7" width="{max(right - left, 1):.1f}" height="14" '
            f'fill="{colour}"><title>{escape(span.label)}: {span.start_s:.0f} to '
            f"{span.end_s:.0f} s</title></rect>"
        )
    for item in items:
        fill = _INK if item.status == ItemStatus.ACTIVE else "#fff"
        shapes.append(
            f'<circle cx="{_x(item.second, duration_s)}" r="3.5" fill="{fill}" stroke="{_INK}">'
            f"<title>{item.second} s, {item.status}</title></circle>"
        )
    return "".join(shapes)


def _axis(duration_s: float, bottom: int) -> list[str]:
    step_s = next((step for step in _TICKS_S if duration_s / step <= 12), _TICKS_S[-1])
    unit_s, unit = (60, "minutes") if step_s >= 60 else (1, "seconds")
    centred = 'text-anchor="middle"'
    shapes = [f'<text x="{_LEFT + _PLOT / 2}" y="{bottom + 34}" {centred}>Time ({unit})</text>']
    for time_s in range(0, int(duration_s) + 1, step_s):
        x = _x(time_s, duration_s)
        shapes.append(
            f'<path d="M{x} {_TOP}V{bottom}" stroke="{_RULE}"/>'
            f'<text x="{x}" y="{bottom + 16}" {centred}>{time_s // unit_s}</text>'
        )
    return shapes
