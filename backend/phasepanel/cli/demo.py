import threading
from typing import TYPE_CHECKING, Annotated

import typer

from phasepanel.cli.common import begin_here, print_table, reading, say, store
from phasepanel.cli.serve import Host, Port, serving
from phasepanel.errors import UserError

if TYPE_CHECKING:
    from phasepanel.studies.models import Study

app = typer.Typer()


@app.command()
def demo(
    serve: Annotated[bool, typer.Option(help="Keep serving the survey and the dashboard.")] = True,
    host: Host = "127.0.0.1",
    port: Port = 8000,
) -> None:
    """Run a whole study on synthetic video, with simulated participants."""
    if not serve:
        _compare(_open())
        say("Run `phasepanel serve` to use the links.")
        return
    with serving(host, port) as run:
        threading.Thread(target=_compare_while_serving, args=[_open()], daemon=True).start()
        run()


def _open() -> "Study":
    from phasepanel.accounts.service import installation_owner, sign_in_link
    from phasepanel.cli.progress import wait
    from phasepanel.operations import demo
    from phasepanel.studies.links import survey_link
    from phasepanel.studies.service import get_study
    from phasepanel.video.ffmpeg import find_ffmpeg

    find_ffmpeg()
    begin_here()
    say("Making synthetic recordings, and cutting and screening their stills and snippets.")
    study, job_ids = demo.set_up(store())
    wait(job_ids)
    demo.open_survey(store(), study=study)
    settings = store().settings
    with store().write() as session:
        study = get_study(session, slug=study.slug)
        survey = survey_link(session, study=study, settings=settings)
        sign_in = sign_in_link(session, researcher=installation_owner(session), settings=settings)
    typer.echo(f"\nTake the survey: {survey}")
    typer.echo(f"Sign in, once:   {sign_in}&next=/admin/studies/{study.slug}?cohort=simulated\n")
    return study


def _compare(study: "Study") -> None:
    from phasepanel.analysis.overview import overview
    from phasepanel.analysis.participants import participant_rows
    from phasepanel.analysis.scope import Scope
    from phasepanel.cli.progress import wait
    from phasepanel.operations import demo
    from phasepanel.studies.models import Cohort

    say("Adding the other synthetic recordings.")
    wait(demo.add_recordings(store(), study=study))
    demo.open_survey(store(), study=study)
    say("Simulating participants and training models. The first run downloads ImageNet weights.")
    wait(demo.start_comparison(store(), study_id=study.id))
    with reading(study.slug) as (session, study):
        scope = Scope.of(session, study, Cohort.SIMULATED)
        accuracies = overview(scope, participant_rows(scope)).accuracies
    typer.echo("\nSimulated participants against models, on the same items of synthetic video:")
    print_table(
        ("Group", "Condition", "Readers", "People", "Model", ""),
        (
            (
                a.group,
                a.condition,
                a.readers,
                f"{a.paired_people:.1%}",
                f"{a.paired_model:.1%}",
                a.title,
            )
            for a in accuracies
            if a.paired_model is not None
        ),
    )


def _compare_while_serving(study: "Study") -> None:
    try:
        _compare(study)
    except UserError as error:
        say(f"Error: {error}")
    say("\nStill serving. Stop with Ctrl+C.")
