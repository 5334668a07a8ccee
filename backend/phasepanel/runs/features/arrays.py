"""Reading a folder of `PROCEDURE.npy` files, and holding each against its recording."""

from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path
from tokenize import TokenError

import numpy as np
from numpy.typing import NDArray

from phasepanel.annotations.naming import Names, recording_name
from phasepanel.annotations.problems import Findings
from phasepanel.errors import UserError

WIDEST = 16_384
# Features are kept in 16 bits, which hold no more than this, and little of what is below that.
_LARGEST, _SMALLEST = 65_504, 1e-3


def files_by_procedure(folder: Path, names: Collection[str], findings: Findings) -> dict[str, Path]:
    """Each named procedure's file in the folder. A procedure without one is a problem."""
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        raise UserError(
            f"{folder} is no folder that can be read ({error.strerror}). Give one with a "
            "PROCEDURE.npy for each procedure."
        ) from error
    known, found, strangers = Names(names), dict[str, Path](), []
    for path in paths:
        if path.suffix.lower() != ".npy" or path.name.startswith("."):
            continue
        if (name := known.find(recording_name(path.stem))) is None:
            strangers.append(path.name)
        elif found.setdefault(name, path) != path:
            findings.problems.append(f"{found[name].name} and {path.name} are both for {name}.")
    if strangers:
        findings.warnings.append(
            f"Left out, since no procedure that models train on is so named: {_some(strangers)}."
        )
    if lacking := sorted(set(names) - found.keys()):
        findings.problems.append(
            f"{folder} has no features for {len(lacking)} of the {len(names)} annotated "
            f"procedures: {_some(lacking)}. Each needs a file such as {lacking[0]}.npy."
        )
    return found


def common_width(files: Mapping[str, Path], seconds: Mapping[str, int], findings: Findings) -> int:
    """The width of the files, from their headers alone. Each misfit is a problem."""
    widths, adjusted = {}, []
    for name, path in files.items():
        try:
            rows, widths[path] = _opened(path, seconds[name]).shape
            adjusted += [path.name] * (rows != seconds[name])
        except UserError as error:
            findings.problems.append(str(error))
    if adjusted:
        findings.warnings.append(
            f"One row more or less than the recording has seconds: {_some(adjusted)}. Row 0 is "
            "taken as second 0, and the last row is dropped or repeated."
        )
    width = max(counts := Counter(widths.values()), key=counts.__getitem__, default=0)
    if others := [f"{path.name} has {own}" for path, own in widths.items() if own != width]:
        findings.problems.append(
            f"The files have {width} values a second, but {_some(others)}. All must come from one "
            "encoder."
        )
    return width


def read_rows(path: Path, seconds: int) -> NDArray[np.float16]:
    """Exactly one row for each second."""
    given = _opened(path, seconds)[:seconds]
    if not (finite := np.isfinite(given).all(axis=1)).all():
        raise UserError(
            f"{path.name} holds NaN or infinity, first at second {finite.argmin()}. Compute it "
            "again, in float32 if the encoder overflowed."
        )
    largest = max(float(given.max()), -float(given.min()))
    if not _SMALLEST <= largest <= _LARGEST:
        raise UserError(
            f"{path.name}: its largest value is {largest:g} in size. Features are kept in 16 bits, "
            f"so that must be from {_SMALLEST:g} to {_LARGEST:,}. Scale all files by one factor."
        )
    rows = np.empty((seconds, given.shape[1]), np.float16)
    rows[: len(given)], rows[len(given) :] = given, given[-1]
    return rows


def _opened(path: Path, seconds: int) -> NDArray[np.floating]:
    """The file's array, if it has the right form. Its values are not read, nor ever unpickled."""
    try:
        array: NDArray[np.floating] = np.lib.format.open_memmap(path, mode="r")
    except (OSError, ValueError, OverflowError, TokenError) as error:
        raise UserError(
            f"{path.name} is no whole NumPy array of numbers. Pickles and archives are not read: "
            "write it with numpy.save(path, array)."
        ) from error
    if array.dtype.kind not in "fiub":
        raise UserError(f"{path.name} holds {array.dtype}, and must hold real numbers.")
    if array.ndim != 2 or not array.size:
        raise UserError(
            f"{path.name} has the shape {array.shape}, and must be seconds × width. Pool or "
            "reshape it to one row for each second."
        )
    rows, width = array.shape
    if abs(rows - seconds) > 1:
        raise UserError(
            f"{path.name} has {rows:,} rows, and its recording has {seconds:,} seconds. "
            + _length_advice(rows, width, seconds)
        )
    if width > WIDEST:
        raise UserError(f"{path.name} has {width:,} values a second. Pool them to {WIDEST:,}.")
    return array


def _length_advice(rows: int, width: int, seconds: int) -> str:
    if abs(width - seconds) <= 1:
        return "It looks transposed: save array.T."
    if rows >= 1.9 * seconds:
        return (
            f"That is about {rows / seconds:.0f} a second. Keep only the frames that are on the "
            "screen at seconds 0, 1, 2 and so on."
        )
    return "Give one row for each second of the whole recording, with or without a label."


def _some(names: list[str]) -> str:
    return ", ".join(names[:10]) + (" and more" if len(names) > 10 else "")
