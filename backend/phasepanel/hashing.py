"""Digests that are the same on every machine: cache keys, protocol hashes and seeds."""

import hashlib
import json


def digest(*values: object) -> str:
    """32 hex digits that identify these JSON-serialisable values."""
    text = json.dumps(values, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def inputs_key(version: int, *inputs: object) -> str:
    """What something derived stores of its inputs. Raise the version to have it all made again."""
    return f"{version}:{digest(*inputs)}"


def seed_from(*values: object) -> int:
    """The seed of a random stream that depends on these values and on nothing else."""
    return int(digest(*values), 16)
