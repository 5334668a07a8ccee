"""Finding out quickly that published weights cannot be downloaded."""

from contextlib import suppress

_WEIGHT_FILES = ("model.safetensors", "pytorch_model.bin")
_TIMEOUT_S = 20


def require_hub_or_copy(repository: str | None) -> None:
    """Raise the hub client's error, unless the hub answers or the weights were downloaded before.

    A hospital's firewall often drops connections without a word. Left to itself, timm would then
    wait and try again for about a quarter of an hour.
    """
    # Imported here, since folds that train only a head start faster without it.
    from huggingface_hub import get_hf_file_metadata, hf_hub_url, try_to_load_from_cache
    from huggingface_hub.errors import EntryNotFoundError

    if not repository:
        return
    if any(isinstance(try_to_load_from_cache(repository, name), str) for name in _WEIGHT_FILES):
        return
    with suppress(EntryNotFoundError):  # The hub answers, and timm knows the file's other names.
        get_hf_file_metadata(hf_hub_url(repository, _WEIGHT_FILES[0]), timeout=_TIMEOUT_S)
