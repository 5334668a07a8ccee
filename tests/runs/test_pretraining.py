"""What runs are called, what they had seen, and when that is a warning."""

import pytest

from phasepanel.analysis.notices import notices
from phasepanel.analysis.runs import run_rows
from phasepanel.analysis.scope import Scope
from phasepanel.reports.content import Text
from phasepanel.reports.sections.methods.training import Trained, model
from phasepanel.runs.inputs import Files
from phasepanel.runs.labels import _label
from phasepanel.runs.models import Run
from phasepanel.runs.pretraining import pretraining_of, pretraining_warning
from phasepanel.runs.scores import RunScores
from phasepanel.runs.settings import RunTrunk
from phasepanel.studies.models import Study
from tests.reports.reading import printed
from tests.runs.studies import PHASES, add_filmed_study, request
from tests.support.commands import run
from tests.support.researchers import client_of
from tests.support.studies import definition


def trained(name, pretrained_on=None, **trunk):
    settings = {"trunk": {"name": name, **trunk}}
    return Run(
        model="tecno", recipe="frozen", fraction=1, settings=settings, pretrained_on=pretrained_on
    )


def external(length_s=None, **settings):
    return Run(
        model="mine", recipe="external", fraction=1, settings=settings, asked_length_s=length_s
    )


@pytest.mark.parametrize(
    ("one", "label"),
    [
        (trained("hf-hub:facebook/dinov2-small"), "tecno on dinov2-small (frozen)"),
        (external(), "mine (imported)"),
        (external(trunk="Mine"), "mine (imported)"),
        (external(trunk="ViT-B/16"), "mine on ViT-B/16 (imported)"),
        (external(trunk="in"), "mine on in (imported)"),
        (
            trained("ViT-L/14", imported={"digest": "0", "width": 8}),
            "tecno on ViT-L/14 (imported features)",
        ),
        (external(0, trunk="lab/SmolVLM"), "mine on SmolVLM (asked, stills)"),
        (external(10, trunk="x" * 99), f"mine on {'x' * 31}… (asked, 10 s snippets)"),
    ],
)
def test_a_label_names_the_trunk_and_the_source(one, label):
    assert _label(one) == label


@pytest.mark.parametrize(
    ("one", "seen", "warns"),
    [
        (trained("resnet50.tv_in1k"), "ImageNet-1k", False),
        (trained("convnext_tiny.fb_in22k_ft_in1k"), "ImageNet-22k, ImageNet-1k", False),
        (trained("hf-hub:timm/vit_base_patch16_224.mae"), "ImageNet-1k", False),
        (trained("hf-hub:facebook/dinov2-small"), "LVD-142M", False),
        (trained("resnet18"), None, False),
        (trained("resnet50.tv_in1k", file="surgvlp.pth"), None, True),
        (trained("hf-hub:lab/resnet50.tv_in1k"), None, True),
        (trained("x.in1k", imported={"digest": "0", "width": 1}), None, True),
        (external(0, trunk="SmolVLM"), None, True),
        (external(), None, False),
    ],
)
def test_a_name_tells_of_published_weights_only(one, seen, warns):
    assert pretraining_of(one) == seen
    assert bool(pretraining_warning(one, definition())) == warns


@pytest.mark.parametrize(
    ("seen", "source", "warning"),
    [
        ("imagenet21k, then ImageNet-1K", None, None),
        ("nothing", None, None),
        ("ImageNet and Cholec80", None, "If the study's recordings are among those"),
        ("our operations of 2019", None, "If the study's recordings are among those"),
        ("CholecT50", "cholec80", "may include"),
        ("CholecSeg8k", "M2CAI16", "may include"),
        ("Endo700k", "Cholec 80", "may include"),
        ("SurgeNetXL", "HeiChole", "may include"),
        ("LEMON", "YouTube", "may include"),
        ("ImageNet, Ghent 2019", "Ghent", "may include"),
        ("Cholec80", "our hospital", None),
        ("LEMON", "Cholec80", None),
    ],
)
def test_the_warning_goes_by_where_the_recordings_come_from(seen, source, warning):
    one, study = trained("own", seen), definition(training={"recordings_from": source})

    found = pretraining_warning(one, study)

    assert warning in found if warning else found is None
    assert not pretraining_warning(one, study.model_copy(update={"synthetic_video": True}))


def test_colour_statistics_join_the_keys_only_when_they_are_set(tmp_path):
    plain, own = RunTrunk(), RunTrunk(mean=(0.3, 0.2, 0.2), std=(0.2, 0.2, 0.2))
    files = Files(tmp_path, 1)

    assert plain.model_dump().keys() == {"name", "file", "image_size", "file_hash"}
    assert files.frozen_features("key", plain) != files.frozen_features("key", own)
    assert own.for_task(tmp_path).mean == own.mean


def test_pages_and_notices_tell_what_a_run_had_seen(store, videos, trunk_file, tmp_path):
    study = add_filmed_study(store, videos, trunk_file, pretrained_on="<b>CholecT50</b>")
    (own,), _ = request(store, study, models=["resnet50"])
    (table := tmp_path / "mine.csv").write_text(f"procedure,second,answer\nop1,6,{PHASES[0]}\n")
    command = ("runs", "import", "cholec80", table, "--name", "mine")
    run(store, *command, "--pretrained-on", "ImageNet")

    assert "mine on ViT-B (imported)" in run(store, *command, "--trunk", "ViT-B").stdout

    with store.read() as session:
        scope = Scope.of(session, session.get_one(Study, study.id))
        ours, theirs = rows = run_rows(scope)
        (notice,) = notices(scope, rows)
        stored = session.get_one(Run, own.id)
        told = printed([Text("model", "", [model(Trained(ours, stored, RunScores()))])])
    assert (theirs.source, theirs.trunk, theirs.pretrained_on) == ("imported", "ViT-B", "ImageNet")
    assert notice.text.startswith(f"{ours.title}: It was pretrained on <b>CholecT50")
    assert "from the checkpoint tiny-trunk.safetensors pretrained on <b>CholecT50" in told
    page = client_of(store).get(f"/admin/studies/cholec80/runs/{own.public_id}").text
    assert "It was pretrained on &lt;b&gt;CholecT50" in page
