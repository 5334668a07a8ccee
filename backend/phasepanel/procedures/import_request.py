"""The import's options as the REST API takes them and as an import job stores them."""

from collections.abc import Callable
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import (
    Field,
    SerializerFunctionWrapHandler,
    StringConstraints,
    create_model,
    model_serializer,
)

from phasepanel.annotations.declared import Option
from phasepanel.annotations.options import READ_OPTIONS, ReadOptions, read_options_from
from phasepanel.jobs.models import Queue
from phasepanel.jobs.payloads import Payload
from phasepanel.procedures.import_options import IMPORT_OPTIONS
from phasepanel.studies.definition.base import Name, Section

Folder = Annotated[str, StringConstraints(max_length=1000, pattern=r"^[^\x00-\x1f]*$")]

# A rate comes as text, so that it can be 30000/1001. A path is the name of an uploaded table.
_SENT_AS: dict[type, Any] = {
    str: Name,
    Fraction: Name,
    Path: Name,
    int: Annotated[int, Field(ge=0, le=10**9)],
}
# Options that release 0.1 lacked.
_ADDED = ("ends", "encoding", "separator", "whole_parts", "checked", "unannotated")
_FOLDER = "A folder below PHASEPANEL_RECORDINGS_DIR to take the {} from, in place of the uploads."


def option_field(option: Option) -> Any:
    """The option as a field for pydantic's `create_model`."""
    kind = _SENT_AS.get(option.kind, option.kind)
    described = option.help + (" Give its name as uploaded." if option.kind is Path else "")
    return (
        kind | None if option.default is None else kind,
        Field(option.default, title=option.label, description=described),
    )


if TYPE_CHECKING:

    class _DeclaredOptions(Section):
        """The fields that code reads by name. A type checker cannot follow `create_model`."""

        dry_run: bool = False
        unannotated: bool = False
        attributes: str | None = None
        label_names: str | None = None

else:
    # Recordings and annotations are paths on the caller's machine, which a request cannot give.
    _DeclaredOptions = create_model(
        "DeclaredOptions",
        __base__=Section,
        **{
            name: option_field(o)
            for name, o in IMPORT_OPTIONS.items()
            if name not in ("videos", "annotations")
        },
    )


class ImportRequest(_DeclaredOptions, Payload):
    """Uploads are taken unless a folder is named. The rest are the options of `import`."""

    kind = "import"
    queue = Queue.MEDIA

    videos_folder: Folder | None = Field(None, description=_FOLDER.format("recordings"))
    annotations_folder: Folder | None = Field(None, description=_FOLDER.format("annotations"))
    checked: Name | None = Field(
        None,
        description="The `files` of a dry run's result. With it, nothing is imported if any of "
        "those files has been added, replaced or removed since.",
    )

    @model_serializer(mode="wrap")
    def _without_unset_additions(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """A job's key is a digest of these fields, and must stay what it was before an upgrade."""
        fields = serialize(self).items()
        return {name: value for name, value in fields if value or name not in _ADDED}

    def read_options(self, uploaded_table: Callable[[str | None], Path | None]) -> ReadOptions:
        """`uploaded_table` finds the file that a table's name stands for."""
        given = self.model_dump(include=set(READ_OPTIONS))
        return read_options_from(given | {"label_names": uploaded_table(self.label_names)})
