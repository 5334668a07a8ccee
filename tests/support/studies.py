"""Studies made straight in the database, for tests that need no video."""

import tomllib

from phasepanel.items.models import Draw, Item, Stimulus
from phasepanel.items.screening.by_eye import record_sign_off, unscreened_pictures
from phasepanel.items.service import cut_key, draw_key
from phasepanel.procedures.models import Procedure, RecordingPart, Segment
from phasepanel.studies.file import preset_text, validate
from phasepanel.studies.models import StudyStatus
from phasepanel.studies.service import create_study

SEGMENT_S = 100


def definition(preset="cholec80", **changes):
    """A preset with some values replaced; a dict is merged into the section of its name."""
    document = tomllib.loads(preset_text(preset))
    for key, value in changes.items():
        document[key] = document.get(key, {}) | value if isinstance(value, dict) else value
    return validate(document, name=preset)


def add_study(store, *, procedures=0, status="draft", preset="cholec80", **changes):
    """A study whose procedures are signed off. Their stimuli are stimuli/test.jpg and .mp4."""
    with store.write() as session:
        study = create_study(session, definition=definition(preset, **changes))
        study.status, study.consent_confirmed = StudyStatus(status), status != "draft"
        rows = [_procedure(study, number) for number in range(procedures)]
        session.add_all(rows)
        session.flush()
        for row in rows:
            key = draw_key(row, study.definition, is_short=False)
            keys = {"key": key, "cut_key": cut_key(row, study.definition, key)}
            session.add(Draw(procedure_id=row.id, ready=True, **keys))
            session.add_all(_item(study, segment) for segment in row.segments)
            seen = unscreened_pictures(session, study=study, procedure=row)
            record_sign_off(session, study=study, procedure=row, seen=seen)
    return study


def _procedure(study, number):
    name, phases = f"case{number:03}", study.definition.phase_names
    segments = [
        Segment(label=phases[i % len(phases)], start_s=i * SEGMENT_S, end_s=(i + 1) * SEGMENT_S)
        for i in range(study.definition.sampling.items)
    ]
    part = RecordingPart(position=0, path=f"/{name}.mp4", hash=name, duration_s=segments[-1].end_s)
    return Procedure(study_id=study.id, name=name, parts=[part], segments=segments)


def _item(study, segment):
    stimuli = [
        Stimulus(length_s=length_s, path="stimuli/test.mp4" if length_s else "stimuli/test.jpg")
        for length_s in study.definition.lengths_s
    ]
    second = int(segment.start_s) + SEGMENT_S // 2
    return Item(
        procedure_id=segment.procedure_id, second=second, phase=segment.label, stimuli=stimuli
    )
