import json
import re

from phasepanel.reports.content import Text
from phasepanel.reports.document import Results
from phasepanel.reports.files import as_json
from phasepanel.reports.service import build_results, write_report
from phasepanel.studies.models import Cohort, Study
from tests.exports.panels import add_readers, add_run
from tests.support.studies import add_study


def paper_like(store, readers=24, procedures=None, **changes):
    study = add_study(store, procedures=procedures or readers, **changes)
    add_readers(store, study, readers)
    for condition in study.definition.conditions:
        add_run(store, study, condition.model)
    return study


def results(store, study, cohort="live", **options):
    """What results.json would hold, with each table as its rows and the methods as one text.

    It never holds a NaN.
    """
    with store.read() as session:
        fresh = session.get(Study, study.id)
        built = build_results(session, study=fresh, cohort=Cohort(cohort), **options)
    text = json.dumps(as_json(built), allow_nan=False)
    assert not re.search(r"\b(nan|inf|None)\b", text)
    document = json.loads(text)
    tables = {name: table["rows"] for name, table in document["tables"].items()}
    return document | tables | {"methods": " ".join(document["texts"]["methods"])}


def written(store, study, out, cohort="live"):
    with store.read() as session:
        write_report(session, study=session.get(Study, study.id), cohort=Cohort(cohort), out=out)
    return (out / "report.html").read_text()


def row(rows, **values):
    (found,) = (each for each in rows if values.items() <= each.items())
    return found


def printed(blocks):
    """The plain words of these blocks' texts, as one string."""
    report = Results("slug", "Title", "live", [], "", {"Methods": blocks}, {})
    return " ".join(line for b in blocks if isinstance(b, Text) for line in report.lines(b))
