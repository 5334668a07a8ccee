"""What the database holds about the installation itself."""

from datetime import datetime

from sqlalchemy.orm import Mapped

from phasepanel.db.base import Base, Id


class Installation(Base):
    """The table whose one row describes this installation.

    Its mark is also a file in the media folder, which ties the two together.
    """

    __tablename__ = "installation"

    id: Mapped[Id]
    mark: Mapped[str]
    served_url: Mapped[str | None]
    served_at: Mapped[datetime | None]
