"""Several procedures for a reader, washouts, and the runs that give suggestions"""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.drop_index("uq_assignments_live_seat", "assignments")
    with op.batch_alter_table("assignments") as batch:
        batch.drop_constraint(op.f("pk_assignments"), type_="primary")
        batch.create_primary_key(op.f("pk_assignments"), ["participant_id", "procedure_id"])
    is_held = sa.text("taken_back_at IS NULL")
    op.create_index(
        "uq_assignments_live_seat",
        "assignments",
        ["procedure_id", "seat"],
        unique=True,
        sqlite_where=is_held,
        postgresql_where=is_held,
    )
    op.add_column("participants", sa.Column("section_ended_at", sa.DateTime(timezone=True)))
    op.add_column("studies", sa.Column("suggesting_runs", sa.JSON(none_as_null=True)))
