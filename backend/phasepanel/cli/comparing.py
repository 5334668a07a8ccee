"""The command that analyses a table of trials, with no study."""

import json
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from phasepanel.cli.annotations import report
from phasepanel.cli.common import print_table
from phasepanel.cli.read_options import Encoding
from phasepanel.errors import UserError

app = typer.Typer()

TITLES = {
    "people_models": "People minus model, in points",
    "conditions": "Second condition minus first, in points",
    "rounds": "Second round minus first, in points",
    "reliance": "What people did with the suggestions",
    "readers": "Each reader against the reference",
    "agreement": "Agreement between people",
}
SHOWN: dict[str, Callable[[Any], str]] = {
    **dict.fromkeys(("people", "model_accuracy", "accuracy"), "{:.1%}".format),
    **dict.fromkeys(("share", "share_low", "share_high"), "{:.1%}".format),
    **dict.fromkeys(("difference", "low", "high"), lambda share: f"{100 * share:+z.1f}"),
    **dict.fromkeys(("alpha", "mean_absolute_error"), "{:z.3f}".format),
    "p": lambda p: "<0.0001" if p < 1e-4 else f"{p:.4f}",
}
HEADINGS = {"low": "95% low", "high": "95% high", "p": "p", "n": "n"}
HEADINGS |= {"share_low": "95% low", "share_high": "95% high"}


@app.command()
def compare(
    trials: Annotated[
        Path,
        typer.Argument(help="CSV or XLSX with the columns reader, item, answer and reference."),
    ],
    ordinal: Annotated[
        bool, typer.Option("--ordinal", help="Numbers are grades, so near misses count for less.")
    ] = False,
    group: Annotated[str | None, typer.Option(help="Count only the people of this group.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, in fractions.")] = False,
    encoding: Encoding = None,
) -> None:
    """Compare people with models, and conditions with each other, in any table of answers."""
    from phasepanel.annotations.options import ReadOptions
    from phasepanel.annotations.problems import Findings
    from phasepanel.operations.trial_tables import read_trial_table
    from phasepanel.stats import trials as plain

    findings, encoding = Findings(), ReadOptions(encoding=encoding).encoding
    rows = read_trial_table(trials, findings, ordinal=ordinal, encoding=encoding)
    report(findings)
    groups = dict.fromkeys(row.group for row in rows if row.group and not row.is_model)
    if group is not None and group not in groups:
        raise UserError(f"The table has no group {group!r}. It has: {', '.join(groups) or 'none'}.")
    results = asdict(plain.compare(rows, ordinal=ordinal, group=group))
    if as_json:
        typer.echo(json.dumps(results, indent=2))
        return
    for name, found in results.items():
        if found:
            _print(TITLES[name], found)
    typer.echo("No p value is corrected for the number of comparisons.")


def _print(title: str, rows: list[dict[str, Any]]) -> None:
    keys = [key for key in rows[0] if key != "remark" and any(r[key] is not None for r in rows)]
    typer.echo(title)
    print_table(
        [HEADINGS.get(key, key.replace("_", " ").capitalize()) for key in keys],
        [[None if r[key] is None else SHOWN.get(key, str)(r[key]) for key in keys] for r in rows],
    )
    typer.echo("".join(f"{r}\n" for r in dict.fromkeys(row["remark"] for row in rows) if r))
