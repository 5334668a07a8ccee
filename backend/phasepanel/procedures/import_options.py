"""What an import is told besides how to read the annotations. Help imports this: keep it light."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from phasepanel.annotations.declared import About, declared_options
from phasepanel.annotations.options import READ_OPTIONS


@dataclass(frozen=True, slots=True, kw_only=True)
class ImportOptions:
    videos: Annotated[
        Path, About("Recordings", "The folder of recordings. They are read in place.")
    ]
    annotations: Annotated[
        Path | None,
        About(
            "Annotations",
            "An annotation file, or a folder of them. A study that does not ask for the phase "
            "needs none.",
        ),
    ] = None
    unannotated: Annotated[
        bool,
        About(
            "Recordings without annotations",
            "Take those too, although the study asks for the phase: you will list the items.",
        ),
    ] = False
    attributes: Annotated[
        Path | None,
        About("Table of attributes", "A table of centre, surgeon and the like, by procedure."),
    ] = None
    dry_run: Annotated[bool, About("Dry run", "Show what matches what, and change nothing.")] = (
        False
    )


IMPORT_OPTIONS = declared_options(ImportOptions) | READ_OPTIONS
FORM_LABELS = {name: option.label for name, option in IMPORT_OPTIONS.items()}
