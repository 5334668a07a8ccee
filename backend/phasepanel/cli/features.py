"""Commands that bring features in and out."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from phasepanel.annotations.problems import Findings
from phasepanel.cli.annotations import report
from phasepanel.cli.common import Slug, caller, say

app = typer.Typer()

TrunkName = Annotated[str, typer.Option(metavar="NAME", help="What results call the encoder.")]
PretrainedOn = Annotated[
    str | None,
    typer.Option(metavar="DATA", help="The data that it has seen, such as 'ImageNet, Cholec80'."),
]


@app.command()
def features(
    slug: Slug,
    folder: Annotated[Path, typer.Argument(help="It holds PROCEDURE.npy, seconds x width.")],
    trunk: TrunkName,
    pretrained_on: PretrainedOn = None,
) -> None:
    """Import any encoder's features, for the built-in heads to train on."""
    from phasepanel.actions.features import import_features

    findings = Findings()
    stored = import_features(
        caller(slug), folder, trunk=trunk, pretrained_on=pretrained_on, findings=findings
    )
    report(findings)
    assert stored
    say(stored.summary)
    if not stored.pretrained_on:
        say("Add --pretrained-on, or the report will warn that this is unknown.")
    say(f"Train on them with: phasepanel train {slug} --features {shlex.quote(stored.name)}")


@app.command()
def export_features(
    slug: Slug, folder: Annotated[Path, typer.Argument(help="Where to write PROCEDURE.npy.")]
) -> None:
    """Write the frozen features of the study's trunk, computing those that are not cached."""
    from phasepanel.actions.features import request_export
    from phasepanel.cli.progress import wait
    from phasepanel.runs.features.exporting import write_export

    copies, jobs = request_export(caller(slug), folder)
    if jobs:
        wait([job.id for job in jobs])
    write_export(copies)
    say(f"Wrote the features of {len(copies)} procedures to {folder}.")


@app.command()
def delete_features(
    slug: Slug,
    trunk: TrunkName,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Delete imported features. Finished runs on them keep their answers."""
    from phasepanel.actions import features as actions

    if not yes:
        typer.confirm(f"Delete the features of {trunk} from {slug}?", abort=True, err=True)
    actions.delete_features(caller(slug), trunk)
    say(f"Deleted the features of {trunk}.")
