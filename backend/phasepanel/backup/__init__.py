"""Taking backups, and restoring them."""
