"""The `jobs` group."""

from typing import TYPE_CHECKING, Annotated

import typer

from phasepanel.cli.common import Slug, print_table, reading, say, store

if TYPE_CHECKING:
    from phasepanel.actions.change import Caller

app = typer.Typer(help="Follow, cancel and retry jobs.", no_args_is_help=True)

JobId = Annotated[str, typer.Argument(help="From `phasepanel jobs list`.")]


@app.command(name="list")
def list_(slug: Slug) -> None:
    """List a study's jobs, newest first."""
    from phasepanel.jobs.service import jobs_of

    with reading(slug) as (session, study):
        rows = [
            (job.public_id, job.title, job.status, f"{job.progress:.0%}", job.message)
            for job in session.scalars(jobs_of(study_id=study.id))
        ]
    print_table(("id", "job", "status", "done", "message"), rows)


@app.command()
def log(job_id: JobId) -> None:
    """Print a job's log."""
    from phasepanel.jobs.service import get_job

    with store().read() as session:
        typer.echo(get_job(session, public_id=job_id).log, nl=False)


@app.command()
def cancel(job_id: JobId) -> None:
    """Cancel a job, and those that wait for it."""
    from phasepanel.actions.jobs import cancel_job

    job = cancel_job(_caller_for(job_id), job_id)
    say(f"{job.title}: {job.status}")


@app.command()
def retry(job_id: JobId) -> None:
    """Run a failed or cancelled job again, and those that wait for it."""
    from phasepanel.actions.jobs import retry_job
    from phasepanel.cli.progress import wait

    wait(retry_job(_caller_for(job_id), job_id))


def _caller_for(job_id: str) -> "Caller":
    from phasepanel.actions.change import Caller
    from phasepanel.jobs.service import get_job

    with store().read() as session:
        return Caller(store(), get_job(session, public_id=job_id).study_id)
