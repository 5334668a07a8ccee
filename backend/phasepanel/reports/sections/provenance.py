"""How the methods name a run's trunk, its source, and what it had seen before."""

from phasepanel.analysis.runs import RunRow


def trunk_words(run: RunRow) -> str:
    """Follows "with", for a run that was trained here: `a frozen resnet50.tv_in1k trunk`."""
    if run.on_imported_features:
        return f"imported features of {run.trunk}{pretraining_words(run)}"
    state = "frozen" if run.recipe == "frozen" else "fine-tuned"
    file = f" from the checkpoint {run.trunk_file}" if run.trunk_file else ""
    return f"a {state} {run.trunk} trunk{file}{pretraining_words(run)}"


def pretraining_words(run: RunRow) -> str:
    """A remark in brackets that follows the trunk's name. Empty if there is nothing to say."""
    if run.pretrained_on:
        return f" (pretrained on {run.pretrained_on})"
    return " (pretraining data not recorded)" if run.pretraining_warning else ""
