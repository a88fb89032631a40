from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from .base import Model, Now


class ReleaseRow(Model):
    """A release whose SQL functions are installed, and when it last needed them."""

    __tablename__ = "relay_releases"

    suffix: Mapped[str] = mapped_column(primary_key=True)
    migrated_at: Mapped[Now]
    served_at: Mapped[datetime | None]
