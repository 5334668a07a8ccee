"""Suggestions, second rounds, and predictions for any prompt"""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "suggestions",
        sa.Column("question_id", sa.Integer(), nullable=False),
        sa.Column("prompt", sa.Text(), nullable=False),
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.Column("probability", sa.Double()),
        sa.ForeignKeyConstraint(
            ["question_id"],
            ["questions.id"],
            op.f("fk_suggestions_question_id"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], op.f("fk_suggestions_run_id")),
        sa.PrimaryKeyConstraint("question_id", "prompt", name=op.f("pk_suggestions")),
    )
    op.create_index(op.f("ix_suggestions_run_id"), "suggestions", ["run_id"])
    with op.batch_alter_table("predictions") as batch:
        batch.add_column(sa.Column("prompt", sa.Text(), server_default="phase", nullable=False))
        batch.drop_constraint(op.f("pk_predictions"), type_="primary")
        batch.create_primary_key(op.f("pk_predictions"), ["run_id", "item_id", "prompt"])
    outcome = sa.Enum(
        "answered", "cannot_tell", "failed", name="outcome", native_enum=False, length=32
    )
    op.add_column("responses", sa.Column("second_outcome", outcome))
    op.add_column("responses", sa.Column("second_response_ms", sa.Integer()))
