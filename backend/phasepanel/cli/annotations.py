"""Commands on annotation files that need no study."""

import json
import math
import re
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from phasepanel.annotations.options import ReadOptions, Unit, parse_rate
from phasepanel.annotations.problems import Findings
from phasepanel.cli.common import print_table, say
from phasepanel.cli.read_options import with_read_options

app = typer.Typer()


@app.command()
@with_read_options
def annotations(
    paths: Annotated[list[Path], typer.Argument(help="Annotation files, or folders of them.")],
    *,
    options: ReadOptions,
) -> None:
    """Print annotations of any form as CSV, in seconds, and say how they were read."""
    from phasepanel.annotations.read import read_annotations
    from phasepanel.annotations.resolve import resolve_all
    from phasepanel.annotations.vocabulary import Vocabulary
    from phasepanel.exports.formats import csv_lines

    findings = Findings()
    found = read_annotations(paths, options, findings)
    resolved = resolve_all(found, Vocabulary.as_written(found), options, findings)
    report(findings)
    rows = [
        [procedure, _label(span.label), _seconds(span.start_s), _seconds(span.end_s)]
        for procedure, result in resolved.items()
        for span in result.written
    ]
    lines = csv_lines([["procedure", "phase", "start_s", "end_s"], *rows])
    typer.echo(lines.replace(b"\r\n", b"\n"), nl=False)


@app.command()
@with_read_options
def score(
    *,
    truth: Annotated[Path, typer.Option(help="The annotations: a file or a folder.")],
    predictions: Annotated[Path, typer.Option(help="The predictions, in any annotation form.")],
    prediction_column: Annotated[
        str | None,
        typer.Option(help="The column of predicted phases, if it is not the label column."),
    ] = None,
    prediction_fps: Annotated[
        str | None, typer.Option(help="The rate of the predictions' frames, if it is not --fps.")
    ] = None,
    prediction_unit: Annotated[
        Unit | None, typer.Option(help="The unit of the predictions' times, if it is not --unit.")
    ] = None,
    prediction_first_frame: Annotated[
        int | None,
        typer.Option(min=0, help="The predictions' first frame, if it is not --first-frame."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, in fractions.")] = False,
    options: ReadOptions,
) -> None:
    """Score any predictions against any annotations, second by second."""
    from phasepanel.operations.scoring import score_files
    from phasepanel.operations.sides import PredictionOptions

    findings = Findings()
    own = PredictionOptions(
        column=prediction_column,
        fps=None if prediction_fps is None else parse_rate(prediction_fps),
        unit=prediction_unit,
        first_frame=prediction_first_frame,
    )
    result = score_files(
        truth=truth, predictions=predictions, options=options, findings=findings, own=own
    )
    report(findings)
    assert result is not None
    if as_json:
        videos = {name: asdict(scores) for name, scores in result.videos.items()}
        phases = [asdict(phase) for phase in result.phases]
        typer.echo(
            json.dumps(asdict(result.pooled) | {"phases": phases, "videos": videos}, indent=2)
        )
        return
    print_table(
        [
            *("Procedure", "Seconds", "Accuracy", "Balanced accuracy", "Weighted F1", "Spread"),
            *("Macro F1", "Jaccard"),
        ],
        [
            [
                name,
                s.seconds,
                *(f"{share:.1%}" for share in (s.accuracy, s.balanced_accuracy, s.f1_weighted)),
                None if s.spread is None else f"{s.spread:.3f}",
                *(f"{share:.1%}" for share in (s.f1_macro, s.jaccard)),
            ]
            for name, s in [*result.videos.items(), ("All, pooled", result.pooled)]
        ],
    )
    typer.echo(f"Accuracy, mean over videos: {result.pooled.accuracy_video_mean:.1%}")
    typer.echo(f"Macro F1, mean over videos: {result.pooled.f1_macro_video_mean:.1%}")
    typer.echo(f"Jaccard, mean over videos: {result.pooled.jaccard_video_mean:.1%}")
    say("Macro F1 and Jaccard are strict, and average the phases that a video's annotation has.")


def report(findings: Findings) -> None:
    """How the files were read comes first even when there are problems: it often explains them."""
    for line in findings.statements():
        say(line)
    findings.raise_problems()


def _label(label: str) -> str | int:
    """An id such as -1 is no formula, and stays as written."""
    return int(label) if re.fullmatch(r"-[1-9][0-9]{0,9}", label) else label


def _seconds(time_s: float) -> str:
    return "" if math.isinf(time_s) else f"{time_s:.6f}".rstrip("0").rstrip(".")
