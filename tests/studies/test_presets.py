"""The `rapn` preset means by each phase what the published study told its participants."""

import tomllib

import pytest

from tests.support.installations import Installation

# In the order of the paper's Table S5: what a description must mention, and what belongs elsewhere.
PUBLISHED = {
    "Port Insertion and Surgical Access": (["trocars", "instruments", "adhesions"], []),
    "Colon Mobilization": (["mesenteric line", "toldt"], ["spleen"]),
    "General Hilar Control": (["main renal artery", "loop"], ["vein"]),
    "Selective Hilar Control": (["secondary", "loop"], ["clamp"]),
    "Kidney Mobilization": (["gerota", "fat"], ["tumor"]),
    "Tumor Identification": (["ultrasound", "coagulation"], []),
    "Hilar Clamping": (["bulldog", "main renal artery", "secondary"], ["vein"]),
    "Tumor Excision": (["parenchyma"], []),
    "Specimen Retrieval and Deposition": (["later"], ["bag"]),
    "Inner Renorrhaphy": (["medulla", "collecting system"], []),
    "Hilar Unclamping": (["bulldog"], ["bleeding"]),
    "Outer Renorrhaphy": (["cortex", "clips"], []),
    "Specimen Removal": (["into an endobag"], ["port"]),
    "Retroperitonealization of the Kidney": (["parietal peritoneum"], ["gerota"]),
    "Instrument Removal": (["loops", "bulldog", "sutures", "instruments"], []),
}


@pytest.fixture(scope="module")
def phases(tmp_path_factory):
    printed = Installation(tmp_path_factory.mktemp("preset")).run("study", "template", "rapn")
    return tomllib.loads(printed.stdout)["phases"]


def called(phases, label):
    (phase,) = (each for each in phases if label in (each["name"], *each.get("aliases", ())))
    return phase


def test_the_phases_have_the_published_names_and_order(phases):
    assert [phase["name"] for phase in phases] == list(PUBLISHED)


@pytest.mark.parametrize("name", PUBLISHED)
def test_a_phase_has_its_published_meaning(phases, name):
    description, (needed, foreign) = called(phases, name)["description"].lower(), PUBLISHED[name]
    assert [words for words in needed if words not in description] == []
    assert [words for words in foreign if words in description] == []


@pytest.mark.parametrize(
    ("label", "name"),
    [
        ("Colon (and Spleen) Mobilization", "Colon Mobilization"),
        ("Specimen Retrieval", "Specimen Retrieval and Deposition"),
        ("Specimen Removal and Closing", "Specimen Removal"),
    ],
)
def test_annotations_may_use_another_name_of_a_phase(phases, label, name):
    assert called(phases, label)["name"] == name
