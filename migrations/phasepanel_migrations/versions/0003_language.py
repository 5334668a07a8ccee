"""Participants have a language"""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    language = sa.Column("language", sa.Text(), nullable=False, server_default="en")
    op.add_column("participants", language)
