"""What the `restore` command says once it is done."""

import shlex
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from phasepanel.backup.lost_files import PutBack
from phasepanel.backup.restore import Restored
from phasepanel.db.base import utcnow
from phasepanel.operations.doctor import in_words
from phasepanel.restrictions.copies import FILE
from phasepanel.studies.models import StudyStatus

_TIME = "%Y-%m-%d %H:%M UTC"


def after_restoring(done: Restored, *, backup: Path) -> Iterator[str]:
    yield (
        f"Restored the backup of {done.taken_at:{_TIME}}. The "
        f"{in_words(utcnow() - done.taken_at)} since then are missing: answers, and changes such "
        "as an edit, an import or a crop."
    )
    yield from _restrictions(done)
    for slug in done.left_out:
        command = f"phasepanel restore {shlex.quote(str(backup))} --replace --undelete {slug}"
        yield f"{slug} was left out, because it has been deleted. To bring it back: `{command}`."
    for slug in done.new_links:
        yield (
            f"{slug} has a new link, because the backup's had been replaced. Hand out the one on "
            "the study's dashboard."
        )
    for name in done.voided_passwords:
        yield (
            f"{name} has no password, because the backup's had been replaced. Give them a link "
            f"from `phasepanel sign-in --name {shlex.quote(name)}`, with which they choose one."
        )
    yield from _damaged(done.damaged_files)
    if done.missing_stimuli:
        yield f"It lacked {done.missing_stimuli} stimuli. `phasepanel prepare` cuts them again."
    if done.replaced:
        yield f"What was here before is kept in {done.replaced}."
    if done.set_aside:
        yield f"Recordings uploaded to studies that are now gone lie in {done.set_aside}."
    for slug, status in done.stopped.items():
        command = f"phasepanel study {'open' if status == StudyStatus.PAUSED else 'pilot'} {slug}"
        yield f"{slug} is now {status}. Redo the missing changes, then run `{command}`."


def after_putting_back(done: PutBack) -> Iterator[str]:
    yield f"Put back {done.files} files."
    yield from _damaged(done.damaged_files)
    for damage in done.damage:
        yield f"Warning: {damage} The database's own record of restrictions was used."
    if done.unknown_restrictions:
        yield (
            f"Warning: the database lacks {done.unknown_restrictions} of the entries in {FILE}. "
            "No file that they hide was put back. To apply them to the database too, take a "
            "backup and restore it with --replace."
        )


def _damaged(names: list[str]) -> Iterator[str]:
    if names:
        yield (
            f"Warning: {len(names)} of the backup's files are damaged, and were left out: "
            f"{', '.join(names[:5])}{' and more' * (len(names) > 5)}. `phasepanel restore --files` "
            "takes them from another backup. Otherwise prepare or train again."
        )


def _restrictions(done: Restored) -> Iterator[str]:
    made = Counter(entry.kind.replace("_", " ") for entry in done.added if not entry.lifts)
    counts = ", ".join(f"{kind} ({count})" for kind, count in sorted(made.items()))
    yield f"Restrictions made since, and applied: {counts or 'none'}."
    if lifted := len(done.added) - made.total():
        yield f"Restrictions lifted since: {lifted}."
    for damage in done.damage:
        yield (
            f"Warning: {damage} A restriction that only this file held is not in force. If you "
            "have an intact copy, put it beside the backup and restore again with --replace. "
            "Otherwise check masks and withdrawals before you open a study."
        )
    if done.is_elsewhere:
        reach = done.newest_restriction_at
        yield (
            f"The newest restriction that was found dates from {reach:{_TIME}}."
            if reach
            else f"The record of restrictions is only as recent as the backup: "
            f"{done.taken_at:{_TIME}}."
        )
        yield (
            "Whatever was masked, withdrawn or revoked later is back. Fetch the newest "
            f"{FILE} (and withdrawals.txt, if there is one) from the old media folder or backup "
            "folder, put it beside the backup, and restore again now with --replace."
        )
