"""Answers, references, links and restrictions become records; stimuli go by length"""

import sqlalchemy as sa
from alembic import op

from phasepanel_migrations import abstentions_0002, rows_0002

revision = "0002"
down_revision = "0001"

_TIME = sa.DateTime(timezone=True)
_ENUM = sa.String(32)
_JSON = sa.JSON(none_as_null=True)

# The new columns of each table. They are filled before they become required.
_REQUIRED: dict[str, dict[str, sa.types.TypeEngine]] = {  # type: ignore[type-arg]
    "studies": {
        "protocol_hash": sa.Text(),
        "wording": _JSON,
        "allocation": _ENUM,
        "consent_confirmed": sa.Boolean(),
    },
    "audit_events": {"kind": sa.Text(), "details": _JSON},
    "procedures": {"withdrawn": sa.Boolean()},
    "draws": {"folder": sa.Text(), "rejected": _JSON, "confirmed": sa.Boolean()},
    "questions": {"condition": sa.Text()},
}
_DROPPED = {
    "studies": ("code", "pilot_code", "revision"),
    "items": ("phase", "corrected_phase"),
    "responses": ("answer", "confidence"),
}


def upgrade() -> None:
    _create_tables()
    for table, columns in _REQUIRED.items():
        for name, kind in columns.items():
            op.add_column(table, sa.Column(name, kind))
    op.add_column("procedures", sa.Column("annotations", _JSON))
    with op.batch_alter_table("participants") as batch:
        batch.alter_column("conditions", new_column_name="arm")
        batch.add_column(sa.Column("preview_id", sa.Integer()))
        name = op.f("fk_participants_preview_id")
        batch.create_foreign_key(name, "links", ["preview_id"], ["id"], ondelete="CASCADE")

    rows_0002.convert(op.get_bind())

    for table in dict.fromkeys([*_REQUIRED, *_DROPPED]):
        _finish(table)
    with op.batch_alter_table("stimuli") as batch:
        batch.drop_constraint(op.f("uq_stimuli_item_id_condition"), type_="unique")
        batch.drop_column("condition")
        batch.create_unique_constraint(op.f("uq_stimuli_item_id_length_s"), ["item_id", "length_s"])
    with op.batch_alter_table("predictions") as batch:
        batch.alter_column("answer", nullable=True)
    abstentions_0002.add_abstentions(op.get_bind())


def _finish(table: str) -> None:
    """Require the table's new columns, and drop those whose values have moved."""
    bind = op.get_bind()
    # Rebuilding the table would forget that a deleted study's id must never come back.
    keeps_ids = table == "studies" and bind.dialect.name == "sqlite"
    last_id = sa.text("SELECT seq FROM sqlite_sequence WHERE name = 'studies'")
    highest = bind.scalar(last_id) if keeps_ids else None
    with op.batch_alter_table(table, table_kwargs={"sqlite_autoincrement": keeps_ids}) as batch:
        for name in _REQUIRED.get(table, ()):
            batch.alter_column(name, nullable=False)
        for name in _DROPPED.get(table, ()):
            batch.drop_column(name)
    if highest:
        op.execute("DELETE FROM sqlite_sequence WHERE name = 'studies'")
        op.execute(f"INSERT INTO sqlite_sequence VALUES ('studies', {highest:d})")


def _create_tables() -> None:
    op.create_table(
        "links",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("study_id", sa.Integer(), nullable=False),
        sa.Column("cohort", _ENUM, nullable=False),
        sa.Column("code", sa.Text()),
        sa.Column("researcher_id", sa.Integer()),
        sa.Column("created_at", _TIME, nullable=False),
        sa.Column("revoked_at", _TIME),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_links")),
        _reference("links", "study_id", "studies.id", ondelete="CASCADE"),
        _reference("links", "researcher_id", "researchers.id"),
    )
    op.create_index(op.f("ix_links_study_id"), "links", ["study_id"])
    op.create_table(
        "restrictions",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("public_id", sa.Text(), nullable=False),
        sa.Column("at", _TIME, nullable=False),
        sa.Column("study", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("details", _JSON, nullable=False),
        sa.Column("lifts", sa.Text()),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_restrictions")),
        sa.UniqueConstraint("public_id", name=op.f("uq_restrictions_public_id")),
    )
    op.create_index(op.f("ix_restrictions_study_kind"), "restrictions", ["study", "kind"])
    op.create_index(op.f("ix_restrictions_subject"), "restrictions", ["subject"])
    op.create_index(op.f("ix_restrictions_lifts"), "restrictions", ["lifts"])
    op.create_table(
        "item_references",
        sa.Column("item_id", sa.Integer(), nullable=False),
        sa.Column("prompt", sa.Text(), nullable=False),
        sa.Column("source", _ENUM, nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("item_id", "prompt", "source", name=op.f("pk_item_references")),
        _reference("item_references", "item_id", "items.id", ondelete="CASCADE"),
    )
    op.create_table(
        "answers",
        sa.Column("question_id", sa.Integer(), nullable=False),
        sa.Column("prompt", sa.Text(), nullable=False),
        sa.Column("round", _ENUM, nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("question_id", "prompt", "round", name=op.f("pk_answers")),
        _reference("answers", "question_id", "responses.question_id", ondelete="CASCADE"),
    )


def _reference(
    table: str, column: str, target: str, ondelete: str | None = None
) -> sa.ForeignKeyConstraint:
    name = op.f(f"fk_{table}_{column}")
    return sa.ForeignKeyConstraint([column], [target], name=name, ondelete=ondelete)
