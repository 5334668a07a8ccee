import pytest

from tests.ml.trunks import write_tiny_trunk
from tests.runs.studies import write_videos


@pytest.fixture(scope="session")
def trunk_file(tmp_path_factory):
    return write_tiny_trunk(tmp_path_factory.mktemp("trunk"))


@pytest.fixture(scope="session")
def videos(tmp_path_factory):
    return write_videos(tmp_path_factory.mktemp("videos"), count=4)


@pytest.fixture
def in_process(monkeypatch):
    """The same training code on the same JSON, without seconds of start-up for each job."""
    from pydantic import TypeAdapter

    from phasepanel.errors import UserError
    from phasepanel.runs import activation, estimates, folds, jobs, recognition
    from phasepanel_ml import tasks
    from phasepanel_ml.errors import InputError
    from phasepanel_spec.tasks import Task

    def perform(task, progress, on_event=lambda _: None):
        def report(event):
            if event.event == "progress":
                progress(event.fraction, event.message)
            else:
                on_event(event)

        try:
            parsed = TypeAdapter(Task).validate_json(task.model_dump_json())
            return tasks.perform(parsed, report)
        except InputError as error:
            raise UserError(str(error)) from error

    for module in (activation, estimates, folds, jobs, recognition):
        monkeypatch.setattr(module, "perform", perform)
