"""Files from Hugging Face: downloaded once, or soon found to be out of reach."""

from contextlib import suppress
from pathlib import Path

_TIMEOUT_S = 20


def hub_file(source: str, *names: str) -> Path:
    """The first of these files that `owner/name` or `owner/name@revision` has.

    A copy from an earlier download is used without asking, so a name keeps its weights. Raises
    the hub client's error if the hub does not answer.
    """
    # Imported here, since folds that train only a head start faster without it.
    from huggingface_hub import (
        get_hf_file_metadata,
        hf_hub_download,
        hf_hub_url,
        try_to_load_from_cache,
    )
    from huggingface_hub.errors import EntryNotFoundError

    repository, _, revision = source.partition("@")
    revision = revision or "main"
    for name in names:
        if isinstance(copy := try_to_load_from_cache(repository, name, revision=revision), str):
            return Path(copy)
    for name in names:
        with suppress(EntryNotFoundError):
            # A hospital's firewall often drops connections without a word. Left to itself, the
            # client would then wait and try again for about a quarter of an hour.
            url = hf_hub_url(repository, name, revision=revision)
            get_hf_file_metadata(url, timeout=_TIMEOUT_S)
            return Path(hf_hub_download(repository, name, revision=revision))
    raise FileNotFoundError(f"{repository} has no {' or '.join(names)}")
