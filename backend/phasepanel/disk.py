"""How much room a disk has left."""

import shutil
from pathlib import Path

# The database may be on the same disk, and nothing else must be why an answer finds no room.
RESERVED_BYTES = 200 * 10**6


def disk_advice(folder: Path) -> str:
    """A sentence to add to a failure, if the folder's disk is nearly full. Otherwise nothing."""
    free = shutil.disk_usage(folder).free if folder.is_dir() else RESERVED_BYTES
    if free >= RESERVED_BYTES:
        return ""
    return f" The disk of the media folder is nearly full ({free / 1e6:.0f} MB free). Make room."
