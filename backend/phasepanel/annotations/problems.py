"""What is wrong with annotation files, gathered so that one run lists all of it."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from phasepanel.errors import NotFoundError, UserError

MAX_FILE_BYTES = 200_000_000
MAX_SPANS_PER_FILE = 1_000_000
MAX_PROBLEMS_PER_FILE = 50


class ProblemsError(UserError):
    def __init__(self, problems: Sequence[str]) -> None:
        self.problems = list(problems)
        listed = "".join(f"\n- {problem}" for problem in problems)
        super().__init__(
            problems[0] if len(problems) == 1 else f"{len(problems)} problems:{listed}"
        )


class NotAnnotationsError(UserError):
    """The file holds something else. In a folder it is skipped; named by itself, it is refused."""


@dataclass(slots=True)
class Findings:
    """What reading has to tell the user. Problems stop the work; warnings and skips do not."""

    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    read_as: dict[str, list[str]] = field(default_factory=dict)
    """Each way in which files were read, with the files that were read so."""

    def say_read(self, source: str, how: str) -> None:
        sources = self.read_as.setdefault(how, [])
        if source not in sources[-1:]:
            sources.append(source)

    def statements(self) -> list[str]:
        """All but the problems, as lines for a person."""
        lines = []
        for how, sources in self.read_as.items():
            names = ", ".join(dict.fromkeys(Path(source).name for source in sources))
            which = names if len(sources) == 1 else f"{len(sources)} files ({names})"
            lines.append(f"Read {which}: {how}.")
        lines += [f"Skipped {line}" for line in self.skipped]
        return lines + [f"Warning: {line}" for line in self.warnings]

    def raise_problems(self) -> None:
        if self.problems:
            raise ProblemsError(list(dict.fromkeys(self.problems)))


def check_file(path: Path) -> None:
    """Refuse a file that is missing, unreadable or too large."""
    if not path.is_file():
        raise NotFoundError(f"{path}: there is no such file. Check the path.")
    try:
        with path.open("rb") as file:
            size = file.seek(0, io.SEEK_END)
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}. Make the file readable.") from None
    if size > MAX_FILE_BYTES:
        raise UserError(
            f"{path}: the file has {size / 1e6:.0f} MB and the limit is "
            f"{MAX_FILE_BYTES / 1e6:.0f} MB. Split it into one file per procedure."
        )


def check_span_count(count: int) -> None:
    if count > MAX_SPANS_PER_FILE:
        raise UserError(
            f"it has over {MAX_SPANS_PER_FILE:,} spans, which is the limit. Sort its rows by "
            "video and time, or split it by procedure."
        )


@contextmanager
def located(source: Path | str, row: int | None = None) -> Iterator[None]:
    """Put the file, and the row if one is given, before an error's message that lacks them."""
    try:
        yield
    except UserError as error:
        if str(error).startswith((f"{source}:", f"{source}, ")):
            raise
        message = f"{source}: {error}" if row is None else at(source, row, str(error))
        raise type(error)(message) from None


def at(source: Path | str, row: int, message: str) -> str:
    """The message with its file and row in front.

    In JSON and XML, which have no rows, the number counts the entries of the tier.
    """
    counted = (
        "entry" if str(source).lower().endswith((".json", ".eaf", ".anvil", ".xml")) else "row"
    )
    return f"{source}, {counted} {row}: {message}"


def quoted(value: object) -> str:
    """A user's value inside a message: short, and with control characters spelled out."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")
