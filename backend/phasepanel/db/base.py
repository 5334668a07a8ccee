"""The declarative base, and column types that behave alike on SQLite and PostgreSQL."""

import secrets
from datetime import UTC, datetime
from enum import StrEnum
from typing import Annotated, Any

from sqlalchemy import JSON, DateTime, Dialect, Enum, MetaData, Text, TypeDecorator
from sqlalchemy.orm import DeclarativeBase, mapped_column

_JSON = JSON(none_as_null=True)


def utcnow() -> datetime:
    return datetime.now(UTC)


def random_id() -> str:
    """A random id for links and exports, which tells nothing of a row's place in its table.

    The leading letter keeps spreadsheets from reading it as a number.
    """
    return "x" + secrets.token_hex(8)


class UtcDateTime(TypeDecorator[datetime]):
    """A column of times in UTC. SQLite drops the time zone, so it is put back on reading."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


Id = Annotated[int, mapped_column(primary_key=True)]
PublicId = Annotated[str, mapped_column(unique=True, default=random_id)]
Created = Annotated[datetime, mapped_column(default=utcnow)]


class Base(DeclarativeBase):
    # Named constraints let a migration alter them on SQLite.
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ck": "ck_%(table_name)s_%(constraint_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map = {  # noqa: RUF012
        str: Text,
        datetime: UtcDateTime,
        dict[str, Any]: _JSON,
        list[Any]: _JSON,
        StrEnum: Enum(
            StrEnum,
            native_enum=False,
            length=32,
            values_callable=lambda members: [*map(str, members)],
        ),
    }
