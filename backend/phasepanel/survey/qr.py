"""A link as a QR code, for slides, posters and cards."""

from base64 import b64encode
from io import BytesIO
from typing import Literal

import segno

from phasepanel.errors import UserError


def qr_image(link: str, *, kind: Literal["svg", "png"] = "svg") -> bytes:
    try:
        code = segno.make_qr(link, error="m")
    except segno.DataOverflowError as error:
        raise UserError("The link is too long for a QR code. Use a shorter address.") from error
    image = BytesIO()
    # On white, since phones cannot read a transparent code on a dark slide.
    code.save(image, kind=kind, scale=24, light="white", **_OPTIONS[kind])
    return image.getvalue()


def qr_data_uri(link: str) -> str:
    """The code as the source of an image, for a page that must be one file."""
    return "data:image/svg+xml;base64," + b64encode(qr_image(link)).decode()


_OPTIONS: dict[str, dict[str, bool]] = {"svg": {"omitsize": True}, "png": {}}
