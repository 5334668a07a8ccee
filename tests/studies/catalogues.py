"""Brings the shipped catalogues into line with the English texts.

    python -m tests.studies.catalogues

A new or reworded text gets an empty entry, on which the tests fail until it is translated.
"""

from babel.messages.catalog import Catalog
from babel.messages.pofile import read_po, write_po

from phasepanel.studies.languages.catalogues import FOLDER, MODEL_TRANSLATED
from phasepanel.studies.languages.own_texts import preset_texts
from phasepanel.studies.languages.phrases import COUNTERS, forms_of, placeholders
from phasepanel.studies.wording import WORDS


def english_entries():
    """Each text's context and id. A text that counts has two forms as its id."""
    for phrase in (phrase for page in WORDS.values() for phrase in page.values()):
        one, other = forms_of(phrase.message).get("one", str(phrase)), str(phrase)
        yield phrase.key, (one, other) if placeholders(other) & COUNTERS else other
    yield from ((None, text) for text in preset_texts() if any(map(str.isalpha, text)))


def read(language):
    with (FOLDER / f"{language}.po").open("rb") as file:
        return read_po(file)


def renew(language):
    catalogue, template = read(language), Catalog()
    for context, id_ in english_entries():
        template.add(id_, context=context)
    catalogue.update(template, no_fuzzy_matching=True, update_creation_date=False)
    write(catalogue)


def write(catalogue):
    with (FOLDER / f"{catalogue.locale}.po").open("wb") as file:
        write_po(file, catalogue, width=0, ignore_obsolete=True)


if __name__ == "__main__":
    for each in MODEL_TRANSLATED:
        renew(each)
