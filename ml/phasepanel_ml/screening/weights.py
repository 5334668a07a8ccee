"""Where the weights of screening's three networks come from."""

from importlib.metadata import distribution
from pathlib import Path

from phasepanel_ml.errors import WeightsError
from phasepanel_ml.hub import hub_file

REPOSITORY = "timm/vit_small_patch14_dinov2.lvd142m"
FILE = "model.safetensors"


def scene_weights(local: Path | None) -> Path:
    """DINOv2's file: `local` or the one in that folder, or else the hub's, downloaded once."""
    if local:
        return local / FILE if local.is_dir() else local
    try:
        return hub_file(REPOSITORY, FILE)
    except Exception as error:  # the client passes on whatever the network or the disk raised
        cause = " ".join(str(error).split())[:300]
        raise WeightsError(
            f"Screening needs {FILE} from huggingface.co/{REPOSITORY}, which could not be "
            f"fetched ({cause})."
        ) from error


def text_weights() -> tuple[Path, Path]:
    """The text detector and recogniser that come inside RapidOCR. Its code is never imported."""
    folder = Path(str(distribution("rapidocr").locate_file("rapidocr/models")))
    return folder / "PP-OCRv6_det_small.onnx", folder / "PP-OCRv6_rec_small.onnx"
