"""The kinds of restriction. Each holds the details that are stored beside its subject.

The record outlives deleted studies and withdrawn participants, so no kind holds a name or
anything that a person typed about another.
"""

from dataclasses import dataclass
from typing import ClassVar

KINDS: dict[str, type["Hidden"]] = {}


@dataclass(frozen=True)
class Hidden:
    """`kind` is the stored name, and `text` describes it with its details filled in."""

    kind: ClassVar[str]
    text: ClassVar[str]

    def __init_subclass__(cls, *, kind: str, text: str) -> None:
        cls.kind, cls.text, KINDS[kind] = kind, text, cls

    def __str__(self) -> str:
        return self.text.format_map(vars(self))


# The subject of these is `Study.key_of(procedure)`. For a mask on all procedures it is `Study.key`.


@dataclass(frozen=True)
class Masked(Hidden, kind="mask", text="Mask at {x:.4g},{y:.4g}, size {width:.4g} × {height:.4g}"):
    x: float
    y: float
    width: float
    height: float


@dataclass(frozen=True)
class RejectedSecond(Hidden, kind="rejected_second", text="Redrawn item at {second} s"):
    second: int


@dataclass(frozen=True)
class ExcludedStretch(
    Hidden, kind="excluded_stretch", text="Excluded from {start_s:.10g} to {end_s:.10g} s ({label})"
):
    label: str
    start_s: float
    end_s: float


@dataclass(frozen=True)
class WithdrawnItem(Hidden, kind="withdrawn_item", text="Withdrawn item at {second} s"):
    second: int


class WithdrawnProcedure(Hidden, kind="withdrawn_procedure", text="Withdrawn procedure"):
    pass


class RemovedProcedure(Hidden, kind="removed_procedure", text="Removed procedure"):
    pass


# The subject of these is the participant's public id.


class ExcludedParticipant(Hidden, kind="excluded_participant", text="Excluded participant"):
    pass


class WithdrawnParticipant(Hidden, kind="withdrawn_participant", text="Participant who withdrew"):
    pass


# The subject of these is `Study.key`.


class ClosedStudy(Hidden, kind="closed_study", text="Closed study"):
    pass


class DeletedStudy(Hidden, kind="deleted_study", text="Deleted study"):
    pass


@dataclass(frozen=True)
class RemovedMember(Hidden, kind="removed_member", text="Removed or demoted researcher"):
    """The subject is the researcher's public id. `role` is what they keep, if anything."""

    role: str | None


class OldLink(Hidden, kind="old_link", text="Replaced link"):
    """The subject is a digest of the link's code."""


class RevokedLink(Hidden, kind="revoked_link", text="Revoked or replaced personal link"):
    """The subject is a digest of the link's code."""


class SpentLink(Hidden, kind="spent_link", text="Used personal link"):
    """The subject is a digest of the link's code.

    It is never listed to researchers: its place in the record tells when its holder consented.
    """


class OldToken(Hidden, kind="old_token", text="Revoked API token"):
    """The subject is the token's public id."""


class OldPassword(Hidden, kind="old_password", text="Replaced password"):
    """The subject is a digest of the password's salted hash."""
