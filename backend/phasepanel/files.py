"""Reading users' text, and writing files so that a crash never leaves half of one."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def written_aside(path: Path) -> Iterator[Path]:
    """Yield a path beside `path`, with the same suffix, that replaces it once the block ends."""
    path.parent.mkdir(parents=True, exist_ok=True)
    aside = path.with_name(f".{secrets.token_hex(8)}{path.suffix}")
    try:
        yield aside
        with aside.open("rb+") as written:
            os.fsync(written.fileno())
        aside.replace(path)
    finally:
        aside.unlink(missing_ok=True)


def decode_text(data: bytes, encoding: str | None = None) -> tuple[str, str] | None:
    """The encoding and the text; None if it is neither Unicode nor `encoding` (Windows-1252)."""
    from charset_normalizer import from_bytes

    # Tables do not look like prose. Judged by its looks, UTF-8 with a "≥" passes for Windows-1252,
    # so the library is shown next to nothing of the text, and goes by which encoding is valid.
    candidates = ["utf_8", "utf_16", encoding or "cp1252"]
    match = from_bytes(data, cp_isolation=candidates, threshold=100, steps=1, chunk_size=1).best()
    return None if match is None else (match.encoding, str(match))
