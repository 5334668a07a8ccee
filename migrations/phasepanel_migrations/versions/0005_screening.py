"""Stimuli are screened, which takes the place of confirming each procedure"""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_ENUM = sa.String(32)
_JSON = sa.JSON(none_as_null=True)


def upgrade() -> None:
    _create_tables()
    op.add_column("items", sa.Column("clearance", _ENUM))
    op.add_column("items", sa.Column("carried_over", sa.Boolean()))
    op.execute(
        """
        UPDATE items SET clearance = 'unscreened', carried_over = procedure_id IN (
            SELECT draws.procedure_id FROM draws
            JOIN procedures ON procedures.id = draws.procedure_id
            JOIN studies ON studies.id = procedures.study_id
            WHERE draws.confirmed AND studies.status IN ('open', 'paused', 'closed')
        )
        """
    )
    with op.batch_alter_table("items") as batch:
        batch.alter_column("clearance", nullable=False)
        batch.alter_column("carried_over", nullable=False)
    with op.batch_alter_table("draws") as batch:
        batch.drop_column("confirmed")


def _create_tables() -> None:
    op.create_table(
        "screenings",
        *_of_a_procedure("screenings"),
        sa.Column("key", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("procedure_id", "key", name=op.f("pk_screenings")),
    )
    op.create_table(
        "sign_offs",
        sa.Column("id", sa.Integer(), nullable=False),
        *_of_a_procedure("sign_offs"),
        sa.Column("seconds", _JSON, nullable=False),
        sa.Column("view", sa.Text(), nullable=False),
        sa.Column("masks", _JSON, nullable=False),
        sa.Column("length_s", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_sign_offs")),
    )
    op.create_table(
        "flags",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("public_id", sa.Text(), nullable=False),
        *_of_a_procedure("flags"),
        sa.Column("second", sa.Integer(), nullable=False),
        sa.Column("view", sa.Text(), nullable=False),
        sa.Column("masks", _JSON, nullable=False),
        sa.Column("kind", _ENUM, nullable=False),
        sa.Column("start_s", sa.Double(), nullable=False),
        sa.Column("end_s", sa.Double(), nullable=False),
        sa.Column("frame_s", sa.Double(), nullable=False),
        sa.Column("score", sa.Double(), nullable=False),
        sa.Column("rectangle", _JSON),
        sa.Column("fine_with", _JSON),
        sa.Column("in_bulk", sa.Boolean(), nullable=False),
        sa.Column("restriction", sa.Text()),
        sa.Column("state", _ENUM, nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_flags")),
        sa.UniqueConstraint("public_id", name=op.f("uq_flags_public_id")),
    )
    for table in ("sign_offs", "flags"):
        op.create_index(op.f(f"ix_{table}_procedure_id"), table, ["procedure_id"])


def _of_a_procedure(table: str) -> tuple[sa.Column[int], sa.ForeignKeyConstraint]:
    name = op.f(f"fk_{table}_procedure_id")
    return (
        sa.Column("procedure_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["procedure_id"], ["procedures.id"], name, ondelete="CASCADE"),
    )
