"""Two hundred people consent at the same moment."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from sqlalchemy import select

from phasepanel.actions.change import Caller
from phasepanel.actions.personal_links import make_links
from phasepanel.studies.links import shared_links
from phasepanel.studies.models import PersonalLink
from phasepanel.survey.access import RefusedError
from phasepanel.survey.codes import new_ticket
from phasepanel.survey.models import Assignment, Participant
from phasepanel.survey.service import consent
from tests.support.studies import add_study
from tests.survey.readers import SMALL, rows

CROWD = 200


def race(store, study, link_code, professions):
    """Each consents in a thread of their own. Counts who started, and the reasons of the others."""
    barrier, first = Barrier(CROWD), {q.key: q.options[0] for q in study.definition.profile}

    def one(number):
        barrier.wait()
        try:
            with store.write() as session:
                consent(
                    session,
                    study_id=study.id,
                    link_code=link_code,
                    ticket=new_ticket(),
                    protocol_hash=study.protocol_hash,
                    profile=first | {"profession": professions[number % len(professions)]},
                )
        except RefusedError as refused:
            return refused.reason
        return "started"

    with ThreadPoolExecutor(CROWD) as threads:
        return Counter(threads.map(one, range(CROWD)))


def test_one_personal_link_gives_one_participant(each_store):
    study = add_study(each_store, procedures=3, status="open", **SMALL)
    make_links(Caller(each_store, study.id), count=1)
    (code,) = rows(each_store, select(PersonalLink.code))
    assert race(each_store, study, code, ["Fellow"]) == {"started": 1, "used_link": CROWD - 1}
    assert len(rows(each_store, select(Participant))) == 1


def test_quotas_hold_and_keep_their_seats(each_store):
    access = {"quotas": {"Medical Students": 2, "Consultants": 4}}
    design = {"readers_per_procedure": 3}
    study = add_study(
        each_store, procedures=3, status="open", access=access, design=design, **SMALL
    )
    code = shared_links(study)["live"].code
    outcomes = race(each_store, study, code, ["Medical Student", "Resident"])
    assert outcomes == {"started": 5, "group_full": CROWD - 5}
    profiles = rows(each_store, select(Participant.profile).join(Assignment))
    assert Counter(each["profession"] for each in profiles) == {"Medical Student": 2, "Resident": 3}
