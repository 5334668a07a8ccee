"""Reading a study file, and writing one from a preset."""

import re
import tomllib
from pathlib import Path
from typing import Any

import tomli_w
from jinja2 import Environment, PackageLoader, StrictUndefined
from pydantic import ValidationError

from phasepanel.annotations.problems import Findings
from phasepanel.annotations.text import read_text
from phasepanel.errors import Code, UserError
from phasepanel.files import decode_text
from phasepanel.studies.comments import setting_comment
from phasepanel.studies.definition.document import Definition
from phasepanel.studies.mistakes import MistakesError, mistakes_of

# Each preset's name, and the operation whose phases, roles and landmarks it takes.
PRESETS = {
    "rapn": "rapn",
    "cholec80": "cholec80",
    "blank": "blank",
    "assisted": "cholec80",
    "cvs": "cholec80",
}
LARGEST_FILE_BYTES = 1_000_000

templates = Environment(
    loader=PackageLoader("phasepanel.studies", "presets"),
    undefined=StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)


def preset_text(name: str) -> str:
    """The preset as a study file, with each setting's description as a comment above it."""
    if name not in PRESETS:
        raise UserError(f"There is no preset {name!r}. Choose from {', '.join(PRESETS)}.")
    return templates.get_template("study.toml").render(
        preset=name, operation=PRESETS[name], about=setting_comment
    )


def study_file_text(definition: Definition) -> str:
    """The definition as a study file without comments."""
    document = definition.model_dump(mode="json", exclude_none=True)
    if not definition.access.quotas:  # Else this file would remove any that are set later.
        del document["access"]["quotas"]
    # Reading takes a no-break space for a slip of copying and pasting, unless it is spelled out.
    return tomli_w.dumps(document).replace("\N{NO-BREAK SPACE}", r"\u00A0")


def read_study_file(path: Path, findings: Findings, *, encoding: str | None) -> Definition:
    """The study file's definition. `findings` names its encoding if that is not Unicode."""
    with path.open("rb") as file:
        data = file.read(LARGEST_FILE_BYTES + 1)
    _refuse_large(data, path.name)
    return _parse(read_text(path, findings, encoding=encoding), path.name)


def parse_study_file(data: bytes, *, name: str) -> Definition:
    _refuse_large(data, name)
    decoded = decode_text(data)
    if decoded is None:
        raise UserError(f"{name} is not a text file. Save it as plain text in UTF-8.")
    return _parse(decoded[1], name)


def is_unicode(data: bytes) -> bool:
    """False for a study file that `parse_study_file` reads as Windows-1252, perhaps wrongly."""
    decoded = decode_text(data)
    return decoded is not None and decoded[0].startswith("utf")


def _refuse_large(data: bytes, name: str) -> None:
    if len(data) > LARGEST_FILE_BYTES:
        raise UserError(f"{name} is over 1 MB, the limit for a study file. Is it the right file?")


def _parse(text: str, name: str) -> Definition:
    try:
        document = tomllib.loads(re.sub(r"\r\n?", "\n", text).replace("\N{NO-BREAK SPACE}", " "))
    except (ValueError, RecursionError) as error:
        raise UserError(
            f'{name} is not valid TOML: {error}. Text needs straight quotes ("), and decimals '
            "a point.",
            Code.NOT_TOML,
        ) from error
    return validate(document, name=name)


def validate(document: dict[str, Any], *, name: str) -> Definition:
    """The definition, or an error that lists every mistake in the file called `name`."""
    try:
        return Definition.model_validate(document)
    except ValidationError as error:
        raise MistakesError(name, mistakes_of(error.errors())) from error
