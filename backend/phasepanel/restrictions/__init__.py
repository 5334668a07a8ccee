"""The append-only record of what has been hidden or revoked."""
