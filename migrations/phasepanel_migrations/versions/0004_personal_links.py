"""Personal links"""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "personal_links",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("public_id", sa.Text(), nullable=False),
        sa.Column("study_id", sa.Integer(), nullable=False),
        sa.Column("batch", sa.Integer(), nullable=False),
        sa.Column("group", sa.Text()),
        sa.Column("code", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("opened", sa.Boolean(), nullable=False),
        sa.Column("consented", sa.Boolean(), nullable=False),
        sa.Column("finished", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["study_id"], ["studies.id"], op.f("fk_personal_links_study_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_personal_links")),
        sa.UniqueConstraint("key", name=op.f("uq_personal_links_key")),
        sa.UniqueConstraint("public_id", name=op.f("uq_personal_links_public_id")),
    )
    op.create_index(op.f("ix_personal_links_study_id"), "personal_links", ["study_id"])
    with op.batch_alter_table("participants") as batch:
        batch.add_column(sa.Column("personal_link_id", sa.Integer()))
        batch.create_index(op.f("ix_participants_personal_link_id"), ["personal_link_id"])
        name = op.f("fk_participants_personal_link_id")
        batch.create_foreign_key(
            name, "personal_links", ["personal_link_id"], ["id"], ondelete="SET NULL"
        )
