"""Looking after an installation."""

from pathlib import Path
from typing import Annotated

import typer

from phasepanel.cli.common import print_table, record, say, store
from phasepanel.errors import UserError

app = typer.Typer()


@app.command()
def backup(out: Annotated[Path, typer.Option(help="The ZIP file to write.")]) -> None:
    """Write the database, stimuli and trained models into one file. The study may be running."""
    from phasepanel.accounts.events import BackupTaken
    from phasepanel.backup.writing import write_backup

    written = write_backup(store(), out=out)
    record(BackupTaken(name=out.name))
    megabytes = out.stat().st_size / 1e6
    say(f"Wrote {out}: the database and {written.files} files, {megabytes:.1f} MB.")
    say("It holds patient video and participants' answers, and is not encrypted.")
    if written.missing:
        say(f"Warning: {written.missing} stimuli were not on the disk. Run `phasepanel doctor`.")


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A backup.")],
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace the studies here, after backing them up.")
    ] = False,
    files: Annotated[
        bool, typer.Option("--files", help="Only put back lost files; keep the database as it is.")
    ] = False,
) -> None:
    """Restore a backup into this installation, on SQLite or PostgreSQL."""
    from phasepanel.accounts.events import BackupRestored
    from phasepanel.backup import restore as restoring
    from phasepanel.db.base import utcnow
    from phasepanel.operations.doctor import in_words
    from phasepanel.settings import Settings

    if files and replace:
        raise UserError("--files and --replace exclude each other. Give one of them.")
    if files:
        say(f"Put back {restoring.restore_files(store(), backup=file)} files.")
    else:
        done = restoring.restore(Settings(), backup=file, replace=replace)
        say(
            f"Restored the backup of {done.taken_at:%Y-%m-%d %H:%M} UTC. The "
            f"{in_words(utcnow() - done.taken_at)} since then are missing: answers, and any "
            "change such as a closing, a new link or password, a crop, or a removed procedure or "
            "researcher."
        )
        say(f"Restrictions that were made since, and hold again: {len(done.added)}.")
        if done.missing_stimuli:
            say(f"It lacked {done.missing_stimuli} stimuli. `phasepanel prepare` cuts them again.")
        if done.replaced:
            say(f"What was here before is kept in {done.replaced}.")
        if done.set_aside:
            say(f"Recordings uploaded to studies that are now gone lie in {done.set_aside}.")
        for slug, status in done.stopped.items():
            again = f"phasepanel study {'open' if status == 'paused' else 'pilot'} {slug}"
            say(f"{slug} is now {status}. Redo such changes, then run `{again}`.")
    record(BackupRestored(name=file.name))


@app.command()
def doctor(
    worker: Annotated[
        bool, typer.Option("--worker", help="Only check that a worker runs on this machine.")
    ] = False,
) -> None:
    """Check the database, broker, workers, ffmpeg, disk space, files and backups."""
    if worker:
        return _check_worker()
    from phasepanel.operations.doctor import examine

    findings = list(examine(store()))
    rows = [(found.subject, "ok" if found.well else "PROBLEM", found.text) for found in findings]
    print_table(("Check", "State", "Finding"), rows)
    if not all(found.well for found in findings):
        raise typer.Exit(1)
    return None


def _check_worker() -> None:
    import socket

    from phasepanel.db.schema import open_store
    from phasepanel.jobs.presence import served_queues
    from phasepanel.settings import Settings

    with open_store(Settings(), migrate=False).read() as session:
        queues = served_queues(session, host=socket.gethostname())
    if not queues:
        raise UserError("No worker runs on this machine. Start `phasepanel worker`.")
    typer.echo(f"A worker here takes {' and '.join(sorted(queues))} jobs.")
