"""Settings of one installation, read from `PHASEPANEL_*` environment variables."""

import re
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote, urlsplit

from pydantic import (
    Field,
    ModelWrapValidatorHandler,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict

from phasepanel.errors import UserError


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="PHASEPANEL_", env_ignore_empty=True, frozen=True)

    # The password files come first, as the addresses are completed from them.
    database_password_file: Path | None = None
    broker_password_file: Path | None = None
    database_url: str | None = Field(default=None, repr=False)
    broker_url: str | None = Field(default=None, repr=False)
    media_dir: Path = Path("media")
    recordings_dir: Path | None = None
    screening_weights: Path | None = None
    backup_dir: Path | None = None
    backup_every_hours: float = Field(default=1, ge=0, le=24 * 365)
    backup_keep_days: int = Field(default=14, ge=1, le=36_500)
    public_url: str | None = None
    trusted_proxies: str = "127.0.0.1,::1"
    # Both are lists of NAME=VALUE: the servers to which pictures may go, and their keys.
    receivers: str | None = None
    receiver_keys: str | None = Field(default=None, repr=False)

    @property
    def backups(self) -> Path:
        """Where scheduled backups go."""
        return self.backup_dir or self.media_dir / "backups"

    @property
    def receiver_urls(self) -> dict[str, str]:
        return {name: url.rstrip("/") for name, url in _by_name(self.receivers).items()}

    @property
    def keys_by_receiver(self) -> dict[str, str]:
        return _by_name(self.receiver_keys)

    def as_environment(self) -> dict[str, str]:
        """The variables that give a child process these same settings."""
        return {_variable(name): "" if value is None else str(value) for name, value in self}

    @field_validator("media_dir", "recordings_dir", "screening_weights", "backup_dir")
    @classmethod
    def _absolute(cls, path: Path | None) -> Path | None:
        return path and path.expanduser().resolve()

    @field_validator("database_url", "broker_url")
    @classmethod
    def _with_password(cls, url: str | None, info: ValidationInfo) -> str | None:
        file = info.data.get(str(info.field_name).replace("url", "password_file"))
        if url is None or file is None:
            return url
        try:
            password = quote(file.read_text().strip(), safe="")
        except OSError as error:
            raise ValueError(f"cannot read its password from {file}: {error.strerror}") from None
        parts = urlsplit(url)
        host = parts.netloc.rpartition("@")[2]
        return parts._replace(netloc=f"{parts.username or ''}:{password}@{host}").geturl()

    @field_validator("broker_url")
    @classmethod
    def _is_redis(cls, url: str | None) -> str | None:
        if url is not None and not _has_host(url, "redis", "rediss"):
            raise ValueError(
                "must look like redis://:PASSWORD@HOST:6379/0, with any / ? # in the password "
                "percent-encoded"
            )
        return url

    @field_validator("public_url")
    @classmethod
    def _is_web_address(cls, url: str | None) -> str | None:
        if url is not None and not (_has_host(url, "http", "https") and urlsplit(url).path in "/"):
            raise ValueError("must look like https://study.example.org, with no path")
        return url

    @field_validator("receivers")
    @classmethod
    def _are_servers(cls, text: str | None) -> str | None:
        urls = [url.rstrip("/") for url in _by_name(text).values()]
        if not all(map(is_server_address, urls)):
            raise ValueError("must look like lab=https://HOST/v1, without a password or a query")
        if len(set(urls)) < len(urls):
            raise ValueError("gives one address two names")
        return text

    @field_validator("receiver_keys")
    @classmethod
    def _belong_to_receivers(cls, text: str | None, info: ValidationInfo) -> str | None:
        if not _by_name(text).keys() <= _by_name(info.data.get("receivers")).keys():
            raise ValueError(f"has a key under a name that {_variable('receivers')} lacks")
        return text

    @model_validator(mode="wrap")
    @classmethod
    def _explained(cls, values: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        """Pydantic's own message quotes the value, which may hold a password."""
        try:
            return validate(values)
        except ValidationError as error:
            problems = (
                f"{_variable(found['loc'][0])}: {found['msg'].removeprefix('Value error, ')}."
                for found in error.errors()
            )
            raise UserError("\n".join(problems)) from None


def is_server_address(url: str) -> bool:
    """Whether it is a plain web address: one that hides no secret, and that can mean one host."""
    plain = r"https?://(\[[0-9a-f:]+\]|[\w.-]+)(:\d+)?(/[\w.~%:/-]*)?"
    return bool(re.fullmatch(plain, url, re.ASCII)) and _has_host(url, "http", "https")


def _by_name(text: str | None) -> dict[str, str]:
    """The values in a list such as `one=1,two=2`. Its error quotes none, as they may be keys."""
    entries = (text or "").replace(",", " ").split()
    matches = (re.fullmatch(r"([\w-]+)=([!-~]+)", entry) for entry in entries)
    found = {match[1]: match[2] for match in matches if match}
    if len(found) < len(entries):
        raise ValueError("must look like NAME=VALUE,NAME=VALUE, with each name once")
    return found


def _variable(name: object) -> str:
    return f"PHASEPANEL_{str(name).upper()}"


def _has_host(url: str, *schemes: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in schemes and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
