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
    if written.kept:
        say(
            f"Warning: {out} was a backup of another installation, and is kept as {written.kept}. "
            "Check the folder that this runs in, and PHASEPANEL_MEDIA_DIR."
        )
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
    undelete: Annotated[
        list[str] | None,
        typer.Option(metavar="SLUG", help="Bring back this deleted study. May be repeated."),
    ] = None,
) -> None:
    """Restore a backup into this installation. What was hidden or revoked since stays so."""
    from phasepanel.accounts.events import BackupRestored
    from phasepanel.backup.lost_files import restore_files
    from phasepanel.backup.restore import restore as restore_all
    from phasepanel.cli.restoring import after_putting_back, after_restoring
    from phasepanel.settings import Settings

    if files and (replace or undelete):
        other = "--replace" if replace else "--undelete"
        raise UserError(f"--files and {other} exclude each other. Give one of them.")
    if files:
        lines = after_putting_back(restore_files(store(), backup=file))
    else:
        done = restore_all(Settings(), backup=file, replace=replace, undelete=undelete or ())
        lines = after_restoring(done, backup=file)
    for line in lines:
        say(line)
    record(BackupRestored(name=file.name))


@app.command()
def doctor(
    worker: Annotated[
        bool, typer.Option("--worker", help="Only check that a worker runs on this machine.")
    ] = False,
    gpu: Annotated[bool, typer.Option("--gpu", help="Only check this machine's GPU.")] = False,
) -> None:
    """Check the database, broker, workers, ffmpeg, disk space, files, backups and GPU."""
    if worker:
        return _check_worker()
    from phasepanel.backup.schedule import check_last_backup
    from phasepanel.operations.doctor import examine
    from phasepanel.operations.gpu import examine_gpu

    findings = [
        *(() if gpu else examine(store(), {"Last backup": check_last_backup})),
        examine_gpu(),
    ]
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

    with open_store(Settings(), migrate=False, create=False).read() as session:
        queues = served_queues(session, host=socket.gethostname())
    if not queues:
        raise UserError("No worker runs on this machine. Start `phasepanel worker`.")
    typer.echo(f"A worker here takes {' and '.join(sorted(queues))} jobs.")
