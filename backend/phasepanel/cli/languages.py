"""How far a study is translated."""

from typing import Annotated

import typer

from phasepanel.cli.common import Slug, print_table, reading, say


def languages(
    slug: Slug,
    language: Annotated[
        str | None,
        typer.Argument(help="Print this language's texts, as a section for the study file."),
    ] = None,
) -> None:
    """List a study's languages with what is untranslated, or print the texts of one."""
    from phasepanel.studies.languages.overview import language_overview
    from phasepanel.studies.languages.sheet import known_language, sheet_text
    from phasepanel.studies.service import texts_to_edit

    with reading(slug) as (_, study):
        texts = texts_to_edit(study)
    if language:
        return typer.echo(sheet_text(texts, known_language(language)), nl=False)
    rows = [
        (
            row.code,
            row.name,
            "yes" if row.listed else "no",
            "yes" if row.has_consent else "no",
            *map(str, (row.model_translated, len(row.missing), len(row.outdated))),
        )
        for row in language_overview(texts)
    ]
    titles = ("code", "language", "offered", "consent", "model-translated", "missing", "outdated")
    return print_table(titles, rows)


def say_what_is_untranslated(slug: str) -> None:
    """Name the languages that lack texts, and those that are translated but not offered."""
    from phasepanel.studies.languages.overview import language_overview
    from phasepanel.studies.service import texts_to_edit

    with reading(slug) as (_, study):
        rows = language_overview(texts_to_edit(study))
    for row in rows:
        if not row.listed:
            say(f"{row.name} is not in `languages`. The study keeps its translations.")
        elif count := len(row.missing) + len(row.outdated):
            say(
                f"Texts that are missing or outdated in {row.name}: {count}"
                f"{'' if row.has_consent else ', the consent among them'}. "
                f"`phasepanel study languages {slug} {row.code}` shows them."
            )
