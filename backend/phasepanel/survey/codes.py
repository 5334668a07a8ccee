"""The private code with which a participant resumes or withdraws."""

import re
import secrets

from phasepanel.hashing import digest, seed_from

# Crockford's base 32 has no two characters that look alike. 16 of them are 80 bits.
_ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
_LENGTH = 16
_LOOKALIKES = str.maketrans("OIL", "011")


def new_ticket() -> str:
    """A secret for one consent form. Sending the form twice then leads to one participant."""
    return secrets.token_hex(16)


def is_ticket(text: str) -> bool:
    return re.fullmatch("[0-9a-f]{32}", text) is not None


def code_from(ticket: str) -> str:
    """The private code of whoever consents with this ticket."""
    number = seed_from("private code", ticket)
    return tidy("".join(_ALPHABET[number >> 5 * place & 31] for place in range(_LENGTH)))


def tidy(typed: str) -> str:
    """The code as it is shown, whatever case, spaces or dashes it was typed with."""
    plain = "".join(filter(str.isalnum, typed)).upper().translate(_LOOKALIKES)
    return "-".join(plain[start : start + 4] for start in range(0, len(plain), 4))


def code_hash(code: str, *, slug: str) -> str:
    """What is stored in place of a private code, and finds its participant."""
    return digest(slug, tidy(code))
