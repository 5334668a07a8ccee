"""The size and rate of each recording, for the report's methods"""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.add_column("recording_parts", sa.Column("width", sa.Integer()))
    op.add_column("recording_parts", sa.Column("height", sa.Integer()))
    op.add_column("recording_parts", sa.Column("fps", sa.Double()))
