"""A study without video, and visitors who speak HTTP to it."""

from fastapi.testclient import TestClient
from sqlalchemy import select

from phasepanel.db.base import utcnow
from phasepanel.studies.links import survey_path
from phasepanel.studies.models import Study, StudyStatus
from phasepanel.survey.models import Assignment, Participant
from phasepanel.web.app import create_app
from tests.support.participants import HttpParticipant, write_stimuli
from tests.support.researchers import client_of, ok
from tests.support.studies import add_study
from tests.survey.readers import SMALL, change, rows


class Site:
    def __init__(self, store, *, procedures=3, status="open", **changes):
        self.store, self.app = store, create_app(store)
        self.study = add_study(store, procedures=procedures, status=status, **SMALL | changes)
        write_stimuli(store)

    def visitor(self, link=None, **client):
        return HttpParticipant(TestClient(self.app, **client), link or survey_path(self.study))

    def reader(self, **client):
        reader = self.visitor(**client)
        assert reader.consent(), reader.page
        reader.begin()
        return reader

    def set_status(self, status):
        change(self.store, Study, status=StudyStatus(status), status_changed_at=utcnow())

    def api(self, method, path, json=None):
        """A request of the installation's owner, under the study's address."""
        owner = client_of(self.store, app=self.app)
        return ok(owner.request(method, f"/api/v1/studies/{self.study.slug}{path}", json=json))

    @property
    def participants(self):
        """Their rows, in the order in which they consented."""
        return rows(self.store, select(Participant).order_by(Participant.id))

    @property
    def held(self):
        """The id of the procedure of each seat that is held, oldest first."""
        held = select(Assignment.procedure_id).filter_by(taken_back_at=None)
        return rows(self.store, held.order_by(Assignment.participant_id))
