"""`import`, and the `procedures` group."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from phasepanel.annotations.options import ReadOptions
from phasepanel.annotations.problems import Findings
from phasepanel.cli.annotations import report
from phasepanel.cli.common import (
    Slug,
    caller,
    print_table,
    progress_bar,
    reading,
    say,
    store,
)
from phasepanel.cli.read_options import Encoding, with_import_options, with_read_options
from phasepanel.procedures.import_options import ImportOptions

if TYPE_CHECKING:
    from phasepanel.actions.importing import Preview

app = typer.Typer()
group = typer.Typer(help="List, correct and remove a study's procedures.", no_args_is_help=True)
app.add_typer(group, name="procedures")

Name = Annotated[str, typer.Argument(help="The procedure's name.")]
_RECTANGLE = "X,Y,WIDTH,HEIGHT in fractions of the whole picture"


@app.command("import")
@with_read_options
@with_import_options
def import_(slug: Slug, *, given: ImportOptions, options: ReadOptions) -> None:
    """Bring recordings and their annotations into a study. It is safe to repeat."""
    from phasepanel.accounts.events import Imported
    from phasepanel.actions import importing
    from phasepanel.items.listed import awaits_list

    by = caller(slug)
    with progress_bar("Checking") as progress:
        plan = importing.plan_import(
            store(),
            study_id=by.study_id,
            videos=given.videos,
            annotations=given.annotations,
            unannotated=given.unannotated,
            attributes=given.attributes,
            options=options,
            progress=progress,
        )
    if given.dry_run and plan.procedures:
        _print_preview(importing.preview(plan))
    if given.dry_run or plan.findings.problems:
        plan.findings.problems += [f"{name}: {cause}" for name, cause in plan.failures.items()]
    report(plan.findings)
    if given.dry_run:
        say("Nothing was changed. To import, run the command again without --dry-run.")
        return
    by.note(Imported())
    with progress_bar("Importing") as progress:
        outcome = importing.apply_import(
            store(), study_id=by.study_id, plan=plan, progress=progress
        )
    typer.echo(outcome.summary())
    if outcome.added or outcome.updated:
        with reading(slug) as (session, study):
            is_listed = plan.is_listed or awaits_list(session, study=study)
        command = f"items add {slug} TABLE" if is_listed else f"prepare {slug}"
        say(f"Next: phasepanel {command}")
    importing.raise_failures(outcome.failures)


@group.command("list")
def list_(slug: Slug) -> None:
    """Print the procedures, and how long each phase lasts."""
    from phasepanel.procedures.service import (
        format_rect,
        list_procedures,
        recording_of,
        timeline_of,
    )
    from phasepanel.stats.durations import phase_durations
    from phasepanel.stats.unavailable import Unavailable

    with reading(slug) as (session, study):
        procedures = list_procedures(session, study=study)
    if not procedures:
        say(f"There are no procedures yet. Add them with `phasepanel import {slug}`.")
        return
    keys = sorted({key for procedure in procedures for key in procedure.attributes})
    rows = []
    for procedure in procedures:
        recording = recording_of(procedure, study.definition)
        rows.append(
            [
                procedure.name,
                f"{recording.duration_s / 60:.1f}",
                len(recording.parts),
                recording.crop and format_rect(recording.crop),
                " ".join(map(format_rect, recording.masks)),
                "yes" if procedure.shown else "no",
                *map(procedure.attributes.get, keys),
            ]
        )
    print_table(["Procedure", "Minutes", "Parts", "Crop", "Masks", "Shown", *keys], rows)
    annotated = [timeline for timeline in map(timeline_of, procedures) if timeline.segments]
    durations = phase_durations(annotated, study.definition.phase_names)
    if not annotated or isinstance(durations, Unavailable):
        return
    typer.echo("\nMinutes per procedure, with an absent phase as 0:")
    print_table(
        ["Phase", "Mean", "SD", "Occurs in"],
        [
            [
                d.phase,
                f"{d.mean_min:.2f}",
                "" if d.sd_min is None else f"{d.sd_min:.2f}",
                d.procedures,
            ]
            for d in durations
        ],
    )


@group.command()
def attributes(
    slug: Slug,
    table: Annotated[Path, typer.Argument(help="A row per procedure, a column per attribute.")],
    video_pattern: Annotated[
        str | None, typer.Option(help="The procedure's name from the table's id: 'case_{id}'.")
    ] = None,
    encoding: Encoding = None,
) -> None:
    """Set centre, surgeon, patient and other attributes from a table."""
    from phasepanel.actions.procedures import set_attributes

    findings = Findings()
    options = ReadOptions(video_pattern=video_pattern, encoding=encoding)
    count = set_attributes(caller(slug), table, findings=findings, options=options)
    report(findings)
    typer.echo(f"Attributes were set for {count} procedures.")


@group.command()
def picture(
    slug: Slug,
    name: Name,
    out: Annotated[Path, typer.Option(help="The JPEG file to write.")],
    second: Annotated[int | None, typer.Option(min=0, help="By default, the middle one.")] = None,
    whole: Annotated[bool, typer.Option("--whole", help="Leave it uncropped.")] = False,
) -> None:
    """Save one frame as participants would see it, to check the crop and the masks."""
    from dataclasses import replace

    from phasepanel.procedures.service import get_procedure, recording_of
    from phasepanel.video.cut import cut

    if out.suffix.lower() not in (".jpg", ".jpeg"):
        raise typer.BadParameter("the name must end in .jpg", param_hint="--out")
    with reading(slug) as (session, study):
        recording = recording_of(get_procedure(session, study=study, name=name), study.definition)
    at = recording.seconds // 2 if second is None else second
    cut(replace(recording, crop=None) if whole else recording, at, still=out, snippets={})


@group.command()
def crop(
    slug: Slug,
    name: Name,
    rectangle: Annotated[str, typer.Argument(help=f"What to keep: {_RECTANGLE}; or 'none'.")],
) -> None:
    """Correct the crop that the import found."""
    from phasepanel.actions.pictures import set_crop
    from phasepanel.procedures.service import parse_rect

    kept = None if rectangle == "none" else parse_rect(rectangle)
    set_crop(caller(slug), name, kept)
    say(f"The crop is set. Next: phasepanel prepare {slug}")


@group.command()
def masks(
    slug: Slug,
    name: Name,
    rectangles: Annotated[
        list[str], typer.Argument(help=f"What to black out, each {_RECTANGLE}; or 'none'.")
    ],
) -> None:
    """Add masks to a procedure. With 'none', lift all its own masks; the study's stay."""
    from phasepanel.actions.pictures import add_masks, lift_own_masks
    from phasepanel.procedures.service import parse_rect

    if rectangles == ["none"]:
        lift_own_masks(caller(slug), name)
        say(f"The own masks of {name} are lifted. Next: phasepanel prepare {slug}")
    else:
        add_masks(caller(slug), name, [parse_rect(text) for text in rectangles])
        say(f"The masks are added, and earlier ones stay. Next: phasepanel prepare {slug}")


@group.command()
def remove(
    slug: Slug,
    name: Name,
    with_pilot: Annotated[
        bool, typer.Option("--with-pilot", help="Also delete pilot participants who met it.")
    ] = False,
) -> None:
    """Remove a procedure that no live participant has seen. Imports skip it from then on."""
    from phasepanel.actions.procedures import remove_procedure

    gone = remove_procedure(caller(slug), name, with_pilot=with_pilot)
    others = f", with {gone} simulated or pilot participants who met it" if gone else ""
    say(f"{name} is removed{others}.")


def _print_preview(rows: "list[Preview]") -> None:
    print_table(
        ["Procedure", "Video", "Annotations", "Minutes", "Change", "Items", "Shortfall"],
        [
            [
                row.name,
                ", ".join(row.videos),
                ", ".join(row.annotations),
                f"{row.duration_s / 60:.1f}",
                ", ".join(row.changes) or "none",
                row.items,
                row.shortfall,
            ]
            for row in rows
        ],
    )
    if sampled := [row for row in rows if row.items is not None]:
        whole = sum(not row.shortfall for row in sampled)
        say(f"{whole} of {len(rows)} procedures give all their items.")
