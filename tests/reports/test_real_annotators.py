"""Three real annotations of each of two POEM operations, against a separate computation."""

from itertools import combinations
from statistics import fmean, median
from xml.etree import ElementTree

import pytest
from sklearn.metrics import cohen_kappa_score

from phasepanel.analysis.scope import Scope
from phasepanel.analysis.study_data import StudyData
from phasepanel.procedures.models import Procedure, RecordingPart
from phasepanel.procedures.timelines import keep_written_spans, set_timeline
from phasepanel.reports.sections import annotators
from tests.annotations.reading import resolved
from tests.reports.reading import row
from tests.support.studies import add_study

pytestmark = pytest.mark.real_data

PHASES = ["submuc_inject", "muc_incis", "tunnel", "myotomy", "mucos_close"]
# Read off the files: the seconds between shared transitions, and how many only one of the two has.
APART = {
    ("01", "02"): ([4, 149, 5, 34, 58, 2], 3),
    ("01", "03"): ([1, 145, 0, 38, 1, 29, 0, 16], 0),
    ("02", "03"): ([5, 4, 5, 4, 59, 14], 3),
}


def by_second(folder, annotator):
    """Both operations, one after the other. A second with two phases has none."""
    found = []
    for path in sorted(folder.glob(f"*_{annotator}.anvil")):
        spans = [
            (e[0].text, e.get("start"), e.get("end")) for e in ElementTree.parse(path).iter("el")
        ]
        for second in range(5000):
            given = [phase for phase, start, end in spans if float(start) <= second < float(end)]
            found.append(given[0] if len(given) == 1 else "")
    return found


def test_agreement_and_boundaries(store, real_data):
    folder = real_data / "annotations/anvil"
    study = add_study(store, phases=[{"name": name} for name in PHASES])
    with store.write() as session:
        for name, found in resolved(folder, majority=True).items():
            part = RecordingPart(position=0, path=name, hash=name, duration_s=5000)
            session.add(procedure := Procedure(study_id=study.id, name=name, parts=[part]))
            keep_written_spans(procedure, found.copies)
            set_timeline(session, study=study, procedure=procedure, timeline=found.timeline)
    with store.read() as session:
        data = StudyData(Scope.of(session, study))
        tables = {table.name: table.rows for table in annotators.blocks(data)}
        numbers = {each.name: each.number for each in data.annotators}
    for pair in combinations(sorted(numbers), 2):
        name = " and ".join(map(str, sorted(numbers[each] for each in pair)))
        seconds = [*filter(any, zip(*(by_second(folder, each) for each in pair), strict=True))]
        agreed = row(tables["annotator_agreement"], annotators=name)
        assert agreed["seconds"] == len(seconds)
        assert agreed["agreement"] == pytest.approx(fmean(a == b for a, b in seconds))
        assert agreed["kappa"] == pytest.approx(cohen_kappa_score(*zip(*seconds, strict=True)))
        (apart_s, alone), found = APART[pair], row(tables["annotator_boundaries"], annotators=name)
        assert (found["matched"], found["unmatched"]) == (len(apart_s), alone)
        assert (found["median_s"], found["mean_s"]) == (median(apart_s), fmean(apart_s))
