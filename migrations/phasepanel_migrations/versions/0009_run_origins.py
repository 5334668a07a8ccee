"""What a run's model was shown, and what it was pretrained on"""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("runs", sa.Column("asked_length_s", sa.Integer()))
    op.add_column("runs", sa.Column("pretrained_on", sa.Text()))
