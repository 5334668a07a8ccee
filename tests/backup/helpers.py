"""What the tests of backups share."""

from phasepanel.backup.writing import write_backup


def backed_up(store, name="backup.zip"):
    write_backup(store, out=store.media_dir.parent / name)
    return store.media_dir.parent / name


def files(store):
    """The bytes of each file of each study, keyed by its path in the media folder."""
    paths = (path for path in store.media_dir.glob("studies/**/*") if path.is_file())
    return {path.relative_to(store.media_dir).as_posix(): path.read_bytes() for path in paths}
