"""A synthetic study, one way to make each kind of restriction in it, and what it then shows."""

from dataclasses import replace

from sqlalchemy import select

from phasepanel.accounts import tokens
from phasepanel.accounts.models import Membership, Researcher, StudyRole
from phasepanel.accounts.service import find_researcher
from phasepanel.actions import accounts, items, life_cycle, participants, pictures, procedures, team
from phasepanel.actions.change import Caller, changing
from phasepanel.actions.personal_links import make_links, revoke_links
from phasepanel.actions.restrictions import lift_restrictions
from phasepanel.actions.studies import create_study, delete_study
from phasepanel.analysis.restrictions import list_restrictions
from phasepanel.items.service import items_of
from phasepanel.procedures.service import get_procedure, list_procedures, timeline_of
from phasepanel.procedures.timelines import set_timeline
from phasepanel.studies.links import shared_links
from phasepanel.studies.models import PersonalLink, StudyStatus
from phasepanel.studies.personal_links import restrictions_on, spend
from phasepanel.studies.service import get_study, list_studies
from phasepanel.survey.models import Assignment, Participant
from phasepanel.timeline import Span
from phasepanel.video.recording import Rect
from tests.db.sample import SLUG, fill, put
from tests.support.studies import definition

NAME_BOX, BAR = Rect(0, 0, 0.3, 0.1), Rect(0.5, 0.5, 1 / 3, 0.2)
WHY = {"reason": "Synthetic"}
_PERSONAL_LINKS = select(PersonalLink).order_by(PersonalLink.id)


class Site:
    """An open study with two readers and three members, and a draft called `spare`.

    Each procedure has items at 50 and 150 s. `unshown` names those that no live reader has.
    """

    def __init__(self, store):
        self.store = store
        self.study, self.readers = fill(store, procedures=8)
        self.caller = Caller(store, self.study.id)
        make_links(self.caller, count=2)
        self.spare = create_study(store, definition(slug="spare"))
        put(store, f"studies/{self.spare.id}/uploads/annotations/a.csv")
        for name in ("Ada", "Bo", "Cy"):
            self.join(name, StudyRole.EDITOR)
        with store.write() as session:
            found = list_procedures(session, study=self.study)
            self.shown = [one.name for one in found if one.shown]
            self.unshown = [one.name for one in found if not one.shown]
            for name in ("revoked", "kept"):
                accounts.make_token(
                    session, find_researcher(session, name="Cy"), name=name, actor=""
                )

    def join(self, name, role):
        secret = team.invite(self.caller, role)
        given = {"researcher": self.researcher(name), "name": name, "password_hash": f"{name} 1"}
        team.accept_invitation(self.store, secret, **given)

    def researcher(self, name):
        with self.store.read() as session:
            return find_researcher(session, name=name)

    def item(self, procedure, index=0):
        with self.store.read() as session:
            row = get_procedure(session, study=self.study, name=procedure)
            return items_of(session, procedure_id=row.id)[index].public_id

    def lift(self, *kinds):
        with self.store.read() as session:
            rows = list_restrictions(session, study=self.study)
        lifted = [row.id for row in rows if row.kind in kinds]
        assert lifted
        lift_restrictions(self.caller, lifted)

    def mask(self):
        pictures.add_masks(self.caller, self.shown[0], [NAME_BOX], **WHY)

    def mask_all(self):
        pictures.add_masks(self.caller, self.shown[0], [BAR], all_procedures=True, **WHY)

    def rejected_second(self):
        items.redraw_items(self.caller, [self.item(self.unshown[0])])

    def excluded_stretch(self, procedure=None):
        with changing(self.caller) as change:
            session, study = change.session, change.study
            row = get_procedure(session, study=study, name=procedure or self.unshown[1])
            timeline = replace(timeline_of(row), excluded=(Span("out of body", 42, 45),))
            set_timeline(session, study=study, procedure=row, timeline=timeline)

    def withdrawn_item(self):
        items.withdraw_item(self.caller, self.item(self.shown[1]), **WHY)

    def withdrawn_procedure(self):
        procedures.withdraw_procedure(self.caller, self.unshown[2], **WHY)

    def removed_procedure(self):
        procedures.remove_procedure(self.caller, self.unshown[3])

    def excluded_participant(self):
        participants.exclude_participant(self.caller, self.readers[0].public_id, **WHY)

    def withdrawn_participant(self):
        participants.withdraw_participant(self.store, self.readers[1])

    def removed_member(self):
        team.set_role(self.caller, self.researcher("Ada").public_id, None)
        team.set_role(self.caller, self.researcher("Bo").public_id, StudyRole.VIEWER)

    def old_link(self):
        life_cycle.replace_links(self.caller)

    def revoked_link(self):
        with self.store.read() as session:
            first, _ = session.scalars(_PERSONAL_LINKS)
        revoke_links(self.caller, [first.public_id])

    def spent_link(self):
        with changing(self.caller) as change:
            _, second = change.session.scalars(_PERSONAL_LINKS)
            spend(change.session, study=change.study, link=second)

    def old_token(self):
        with self.store.read() as session:
            revoked, _ = tokens.api_tokens(session, researcher=self.researcher("Cy"))
        accounts.revoke_token(self.store, self.researcher("Cy"), revoked.public_id)

    def old_password(self):
        accounts.set_credentials(self.store, self.researcher("Cy"), name="Cy", password_hash="Cy 2")

    def closed_study(self):
        life_cycle.set_status(self.caller, StudyStatus.CLOSED)

    def deleted_study(self):
        delete_study(Caller(self.store, self.spare.id))


def visible(store):
    """All that a restriction can change, but for passwords and links."""
    with store.read() as session:
        study = get_study(session, slug=SLUG)
        seated = set(
            session.scalars(select(Assignment.participant_id).filter_by(taken_back_at=None))
        )
        return {
            "studies": {s.slug: s.status == StudyStatus.CLOSED for s in list_studies(session)},
            "masks on all": study.definition.picture.masks,
            "procedures": {
                one.name: _procedure(session, one) for one in list_procedures(session, study=study)
            },
            "participants": {
                one.public_id: (
                    one.status,
                    one.profile,
                    bool(one.excluded_reason),
                    one.id in seated,
                )
                for one in session.scalars(select(Participant))
            },
            "personal links": [
                restrictions_on(session, study=study, link=link)
                for link in session.scalars(_PERSONAL_LINKS).all()
            ],
            "members": {m.researcher.name: m.role for m in session.scalars(select(Membership))},
            "tokens": {
                token.public_id
                for who in session.scalars(select(Researcher)).all()
                for token in tokens.api_tokens(session, researcher=who)
            },
            "restrictions": sorted(
                (row.id, row.procedure) for row in list_restrictions(session, study=study)
            ),
        }


def _procedure(session, procedure):
    drawn = [
        (item.second, item.status, sorted(s.path for s in item.stimuli if s.path))
        for item in items_of(session, procedure_id=procedure.id)
    ]
    excluded = timeline_of(procedure).excluded
    return {"masks": procedure.masks, "gone": procedure.withdrawn, "out": excluded, "items": drawn}


def secrets(store):
    """The study's link codes, and each researcher's password hash."""
    with store.read() as session:
        codes = {link.code for link in shared_links(get_study(session, slug=SLUG)).values()}
        return codes, dict(session.execute(select(Researcher.name, Researcher.password_hash)).all())
