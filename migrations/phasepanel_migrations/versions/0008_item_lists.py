"""A researcher's own list of items"""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("procedures", sa.Column("listed", sa.JSON(none_as_null=True)))
    op.add_column("draws", sa.Column("list_key", sa.Text()))
