"""Hashing and checking passwords. It is slow on purpose: do it outside write transactions."""

import secrets
import threading
from functools import cache

from pwdlib import PasswordHash

from phasepanel.errors import UserError

SHORTEST = 12

_hasher = PasswordHash.recommended()
# Each hash takes 64 MB and a core, which a burst of sign-ins must not take from the survey.
_one_at_a_time = threading.Lock()


def hash_password(password: str) -> str:
    if len(password) < SHORTEST:
        raise UserError(f"A password needs at least {SHORTEST} characters. A few words will do.")
    with _one_at_a_time:
        return _hasher.hash(password)


def matches(password: str, password_hash: str | None) -> bool:
    """Whether the password fits the hash.

    It takes as long without a hash, so that the time does not tell which names exist.
    """
    password_hash = password_hash or _decoy()
    with _one_at_a_time:
        return _hasher.verify(password, password_hash)


@cache
def _decoy() -> str:
    return hash_password(secrets.token_hex())
