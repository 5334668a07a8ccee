"""The rows of format 0001, as format 0002 holds them.

A migration must give the same result in every later release, so this imports nothing from the
application and spells out the digests of its day.
"""

import hashlib
import json
from collections import defaultdict
from datetime import UTC, datetime
from importlib.resources import files
from typing import Any

import sqlalchemy as sa

_PLAIN = (
    """INSERT INTO item_references (item_id, prompt, source, value)
       SELECT id, 'phase', 'annotation', phase FROM items""",
    """INSERT INTO item_references (item_id, prompt, source, value)
       SELECT id, 'phase', 'correction', corrected_phase FROM items
       WHERE corrected_phase IS NOT NULL""",
    """INSERT INTO answers (question_id, prompt, round, value)
       SELECT question_id, 'phase', 'alone', answer FROM responses WHERE answer IS NOT NULL""",
    """INSERT INTO answers (question_id, prompt, round, value)
       SELECT question_id, 'confidence', 'alone', CAST(confidence AS TEXT) FROM responses
       WHERE confidence IS NOT NULL""",
    """UPDATE questions
       SET condition = (SELECT condition FROM stimuli WHERE stimuli.id = questions.stimulus_id)""",
    # A condition that was renamed left a second stimulus of its length. The one with a file stays.
    """CREATE TEMPORARY TABLE kept AS
       SELECT item_id, length_s,
       COALESCE(MAX(CASE WHEN path IS NOT NULL THEN id END), MAX(id)) AS id
       FROM stimuli GROUP BY item_id, length_s HAVING COUNT(*) > 1""",
    """CREATE TEMPORARY TABLE twins AS
       SELECT stimuli.id AS old_id, kept.id AS new_id FROM stimuli JOIN kept
       ON kept.item_id = stimuli.item_id AND kept.length_s = stimuli.length_s
       WHERE kept.id != stimuli.id""",
    "UPDATE questions SET stimulus_id = new_id FROM twins WHERE stimulus_id = old_id",
    "DELETE FROM stimuli WHERE id IN (SELECT old_id FROM twins)",
    "DROP TABLE twins",
    "DROP TABLE kept",
    "UPDATE audit_events SET kind = 'untyped', details = '{}'",
    """UPDATE audit_events SET kind = 'masks_amended' WHERE action LIKE 'Amendment: masked%'""",
    # Someone whom a researcher has excluded holds no seat.
    """UPDATE assignments SET taken_back_at = CURRENT_TIMESTAMP WHERE taken_back_at IS NULL
       AND participant_id IN (SELECT id FROM participants WHERE excluded_reason IS NOT NULL)""",
)
_SIDES = ("x", "y", "width", "height")


def convert(connection: sa.Connection) -> None:
    for statement in _PLAIN:
        connection.execute(sa.text(statement))
    tables = sa.MetaData()
    tables.reflect(connection)
    for study in connection.execute(tables.tables["studies"].select()).all():
        _Study(connection, tables, study).convert()


def _digest(*values: object) -> str:
    text = json.dumps(values, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()[:32]


class _Study:
    """Converts the rows of one study."""

    def __init__(self, connection: sa.Connection, tables: sa.MetaData, row: Any) -> None:
        self.connection, self.tables, self.row = connection, tables.tables, row
        self.definition = json.loads(row.definition)
        created_at: datetime = row.created_at
        self.created_at = created_at if created_at.tzinfo else created_at.replace(tzinfo=UTC)
        self.restrictions: dict[str, dict[str, Any]] = {}

    def convert(self) -> None:
        self._protocol()
        self._links()
        for mask in self.definition["picture"]["masks"]:
            self._restrict(self._key(None), "mask", **{side: float(mask[side]) for side in _SIDES})
        if self.row.status == "closed":
            self._restrict(self._key(None), "closed_study")
        for procedure in self._rows("procedures", study_id=self.row.id):
            self._procedure(procedure)
        for person in self._rows("participants", study_id=self.row.id):
            self._participant(person)
        if self.restrictions:
            self.connection.execute(
                self.tables["restrictions"].insert(), [*self.restrictions.values()]
            )

    def _protocol(self) -> None:
        """The study keeps its hash and wording. Once frozen, it keeps its allocation rule too."""
        definition = self.definition
        sections = ("seed", "sampling", "texts", "design", "profile", "feedback")
        protocol = {
            "phases": [[phase["name"], phase["description"]] for phase in definition["phases"]],
            "conditions": [[one["name"], one["length_s"]] for one in definition["conditions"]],
            **{section: definition[section] for section in sections},
        }
        wording = files("phasepanel_migrations").joinpath("wording_0001.json").read_bytes()
        self._update(
            "studies",
            {"id": self.row.id},
            protocol_hash=_digest(protocol),
            wording=json.loads(wording),
            allocation="fullest_first" if self.row.frozen_at else "balanced",
            consent_confirmed=self.row.status not in ("draft", "pilot"),
        )

    def _links(self) -> None:
        self._add_link(cohort="live", code=self.row.code)
        self._add_link(cohort="pilot", code=self.row.pilot_code)

    def _procedure(self, procedure: Any) -> None:
        key, own = self._key(procedure.name), {"procedure_id": procedure.id}
        for mask in procedure.masks:
            self._restrict(key, "mask", **dict(zip(_SIDES, map(float, mask), strict=True)))
        for span in self._rows("segments", **own, excluded=True):
            if span.label != "overlap":
                stretch = {"label": span.label, "start_s": span.start_s, "end_s": span.end_s}
                self._restrict(key, "excluded_stretch", **stretch)
        seconds = defaultdict(list)
        for item in self._rows("items", **own):
            seconds[item.status].append(item.second)
        is_withdrawn = bool(seconds["withdrawn"]) and not seconds["active"]
        if is_withdrawn:
            self._restrict(key, "withdrawn_procedure")
            seconds["withdrawn"] = []
        for status, kind in (("redrawn", "rejected_second"), ("withdrawn", "withdrawn_item")):
            for second in seconds[status]:
                self._restrict(key, kind, second=second)
        self._update("procedures", {"id": procedure.id}, withdrawn=is_withdrawn)
        lengths_s = sorted(condition["length_s"] for condition in self.definition["conditions"])
        for draw in self._rows("draws", **own):
            draw_key = f"1:{draw.key}"
            self._update(
                "draws",
                own,
                key=draw_key,
                cut_key=f"2:{_digest(draw_key, self._recording_key(procedure), lengths_s)}",
                folder=draw.cut_key,
                rejected=seconds["redrawn"] + seconds["withdrawn"],
                confirmed=self.row.status != "draft",
            )

    def _recording_key(self, procedure: Any) -> str:
        picture = self.definition["picture"]
        crop = procedure.crop if procedure.crop_eye == picture["eye"] else None
        masks = [*([mask[side] for side in _SIDES] for mask in picture["masks"]), *procedure.masks]
        return _digest(
            [part.hash for part in self._rows("recording_parts", procedure_id=procedure.id)],
            [*map(float, crop)] if crop else None,
            [[*map(float, mask)] for mask in masks],
            picture["eye"],
        )

    def _participant(self, person: Any) -> None:
        if person.status == "withdrawn":
            self._restrict(person.public_id, "withdrawn_participant")
        elif person.excluded_reason is not None:
            self._restrict(person.public_id, "excluded_participant")
        # Nobody noted whose a preview was, so all of them end. Their only sign is an empty profile.
        if person.cohort == "pilot" and person.status != "withdrawn" and not person.profile:
            link = self._add_link(cohort="pilot", revoked_at=datetime.now(UTC))
            self._update("participants", {"id": person.id}, preview_id=link)

    def _key(self, procedure_name: str | None) -> str:
        return _digest(self.row.slug, self.created_at.timestamp(), procedure_name)

    def _restrict(self, subject: str, kind: str, **details: object) -> None:
        """Its id follows from what it hides, so that a backup's copy of it is known as the same."""
        public_id = "x" + _digest(subject, kind, details)[:16]
        self.restrictions[public_id] = {
            "public_id": public_id,
            "at": self.created_at,
            "study": self._key(None),
            "subject": subject,
            "kind": kind,
            "details": details,
        }

    def _add_link(self, **values: object) -> int:
        links = self.tables["links"]
        added = links.insert().values(study_id=self.row.id, created_at=self.created_at, **values)
        return int(self.connection.scalars(added.returning(links.c.id)).one())

    def _rows(self, name: str, /, **values: object) -> list[Any]:
        table = self.tables[name]
        query = table.select().filter_by(**values).order_by(*table.primary_key)
        return list(self.connection.execute(query))

    def _update(self, name: str, where: dict[str, object], /, **values: object) -> None:
        self.connection.execute(self.tables[name].update().filter_by(**where).values(**values))
