"""What a run's model had seen before, and whether that may include the study's recordings."""

import re

from phasepanel.runs.models import Run
from phasepanel.studies.definition.document import Definition
from phasepanel_spec.tasks import HUB, Trunk

# The data sets that the tags of timm's weights stand for.
_TAGS = {
    "in1k": "ImageNet-1k",
    "in12k": "ImageNet-12k",
    "in21k": "ImageNet-21k",
    "in22k": "ImageNet-22k",
    "lvd142m": "LVD-142M",
    "lvd1689m": "LVD-1689M",
    "laion400m": "LAION-400M",
    "laion2b": "LAION-2B",
    "datacomp1b": "DataComp-1B",
    "openai": "WIT-400M",
    "webli": "WebLI",
    "yfcc15m": "YFCC-15M",
    "yfcc100m": "YFCC-100M",
    "ig1b": "Instagram-1B",
    "jft": "JFT-300M",
}
# Tags that name only a method, which was run on ImageNet-1k.
_ON_IMAGENET = ("mae", "dino", "fcmae")
# All that a text may hold if it names only collections of everyday pictures, or no data.
_GENERAL = re.compile(
    r"(?:image ?net|lvd|laion|datacomp|wit|webli|yfcc|instagram|jft|coco|kinetics"
    r"|in|nothing|none|and|then|only|\d+[kmb]?|[\W_])*+",
    re.IGNORECASE,
)
# For each source of recordings, the names of the data sets and models that may hold some of them.
_SHARING = {
    "Cholec80": r"cholec\W?(80|120|t\d\d|seg|track|instanceseg)|m2cai|endoscapes"
    r"|endo\W?700k|endovit|surgenet",
    "HeiChole": r"heichole|surgenet",
    "HeiCo": r"heico|robust\W?mis|endo\W?700k|endovit",
    "MultiBypass140": r"(multi|bern|stras)bypass|surgenet",
    "PSI-AVA": r"psi\W?ava|grasp|endo\W?700k|endovit|surgenet",
    "ESAD": r"\besad|endo\W?700k|endovit|surgenet",
    "DSAD": r"dsad|dresden surgical|endo\W?700k|endovit|surgenet",
    "hSDB": r"hsdb|endo\W?700k|endovit|surgenet",
    "LapGyn4": r"lapgyn|endo\W?700k|endovit|surgenet",
    "GLENDA": r"glenda|endo\W?700k|endovit|surgenet",
    "videos on the web": r"youtube|lemon|surg\W?3m|surgenet",
}


def published_pretraining(trunk: Trunk) -> str | None:
    """The data that the name of a trunk tells of. A name says nothing of a file's weights."""
    if trunk.name.startswith(f"{HUB}facebook/dinov2-") and not trunk.file:
        return _TAGS["lvd142m"]
    if not _is_from_timm(trunk):
        return None
    tag = trunk.name.partition("@")[0].partition(".")[2]
    words = ["in1k"] if tag in _ON_IMAGENET else tag.split("_")
    return ", ".join(dict.fromkeys(_TAGS[word] for word in words if word in _TAGS)) or None


def _is_from_timm(trunk: Trunk) -> bool:
    is_elsewhere = trunk.name.startswith(HUB) and not trunk.name.startswith(f"{HUB}timm/")
    return not (trunk.file or trunk.imported or is_elsewhere)


def pretraining_of(run: Run) -> str | None:
    """What the run records, or else what its trunk's name tells."""
    if run.pretrained_on or run.is_external:
        return run.pretrained_on
    return published_pretraining(run.training.trunk)


def pretraining_warning(run: Run, definition: Definition) -> str | None:
    """A sentence on why the run's model may have seen the study's recordings, if it may have."""
    seen, source = pretraining_of(run), definition.training.recordings_from
    if definition.synthetic_video:
        return None
    if seen is None:
        # Of bare predictions, every text says already that their training is unknown.
        is_foreign = run.trunk_name if run.is_external else not _is_from_timm(run.training.trunk)
        unknown = "What it was pretrained on is not recorded, and may include these recordings."
        return unknown if is_foreign else None
    if _GENERAL.fullmatch(seen):
        return None
    if source is None:
        return (
            f"It was pretrained on {seen}. If the study's recordings are among those, it has seen "
            "them, and its accuracy may be too high."
        )
    if _collections(seen) & _collections(source) or _words(seen) & _words(source):
        return (
            f"It was pretrained on {seen}, which may include the study's recordings from {source}. "
            "Its accuracy may be too high."
        )
    return None


def _collections(text: str) -> set[str]:
    return {name for name, pattern in _SHARING.items() if re.search(pattern, text, re.IGNORECASE)}


def _words(text: str) -> set[str]:
    """The words by which two texts could name the same source."""
    words = re.findall(r"\w{3,}", text.casefold())
    return {word for word in words if not _GENERAL.fullmatch(word)} - {"the", "from", "videos"}
