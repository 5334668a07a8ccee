"""Predictions of a researcher's own model, stored as a run like any other."""

from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from phasepanel.annotations.fit import Pairing, check_fit
from phasepanel.annotations.naming import Names
from phasepanel.annotations.option_names import option
from phasepanel.annotations.options import AnswerColumn, ReadOptions, Unit
from phasepanel.annotations.problems import Findings, check_file
from phasepanel.annotations.read import read_annotations
from phasepanel.annotations.resolve import by_procedure, resolve
from phasepanel.annotations.vocabulary import unknown_labels
from phasepanel.db.base import utcnow
from phasepanel.db.store import Store
from phasepanel.errors import UserError
from phasepanel.files import written_aside
from phasepanel.hashing import digest
from phasepanel.items.models import Item, ItemStatus
from phasepanel.procedures.models import Procedure
from phasepanel.procedures.timelines import vocabulary_of
from phasepanel.runs.abstentions import allowing_abstentions
from phasepanel.runs.inputs import Files, Source, sources_of
from phasepanel.runs.item_table import ItemAnswer, ItemTables
from phasepanel.runs.labels import checked_text
from phasepanel.runs.models import EXTERNAL, HeldOut, Prediction, Run
from phasepanel.runs.outdated import described
from phasepanel.runs.predictions import Answers, add_predictions, count_answers
from phasepanel.runs.service import reusable_runs
from phasepanel.studies.models import Study
from phasepanel.studies.prompts import PHASE
from phasepanel.studies.service import lock_study
from phasepanel.video.probe import probe
from phasepanel_spec.models import MODELS
from phasepanel_spec.tasks import UNLABELLED

_LONGEST_NAME = 100


@dataclass(frozen=True)
class _Model:
    """What the researcher says of the model."""

    name: str
    trunk: str | None
    pretrained_on: str | None


def import_predictions(
    store: Store,
    *,
    study_id: int,
    name: str,
    path: Path,
    options: ReadOptions,
    findings: Findings,
    trunk: str | None = None,
    pretrained_on: str | None = None,
) -> Run | None:
    """Store a file's predictions as a run. Return None if `findings` then has problems.

    Importing the same predictions again changes only `trunk` and `pretrained_on`, if given.
    A table by item may answer any prompt. Anything else is read as phase annotations are.
    """
    name = own_name(name)
    model = _Model(
        name,
        trunk and checked_text(trunk, "the trunk's name"),
        pretrained_on and checked_text(pretrained_on, "what it was pretrained on"),
    )
    with store.read() as session:
        study = session.get_one(Study, study_id)
        sources = sources_of(session, study=study, unannotated=True)
        items: dict[str, list[Item]] = {}
        ours = select(Procedure.name, Item).join(Item).where(Procedure.study_id == study_id)
        for procedure, item in session.execute(ours):
            items.setdefault(procedure, []).append(item)
    seconds = {one: source.recording.seconds for one, source in sources.items()}
    tables = ItemTables(study.definition, items, seconds, options, findings)
    if table := tables.table_in(path):
        if not (by_item := tables.answers(table)) and not findings.problems:
            findings.problems.append(f"{path} answers none of the study's current items.")
        if findings.problems:
            return None
        in_use = sum(item.status == ItemStatus.ACTIVE for own in items.values() for item in own)
        return _import_items(store, study, sources, model, by_item, findings, in_use=in_use)
    if not study.definition.phases:
        check_file(path)
        raise UserError(
            f"{path}: this study has no phases, so a model answers by item. The table needs the "
            "column item_id, or procedure and second."
        )
    answers = _read_seconds(study, sources, path, options, findings)
    if findings.problems:
        return None
    phases = study.definition.phase_names
    counts = {one: count_answers(sources[one], answers[one], phases) for one in answers}
    if unanswered := sum(row[-1] for table in counts.values() for row in table):
        findings.warnings.append(
            f"{unanswered} labelled seconds have no prediction. They count as wrong, and so do "
            "the items on them."
        )
    content = {one: digest(seconds.tolist()) for one, seconds in answers.items()}
    with store.write() as session:
        covered = [sources[one] for one in answers]
        run, is_new = _find_or_add_run(session, study, model, "second", covered, content, [PHASE])
        if is_new:
            for source in covered:
                with written_aside(
                    Files(store.media_dir, study_id).answers(run, source.name)
                ) as to:
                    np.save(to, answers[source.name])
            session.add_all(
                HeldOut(run_id=run.id, procedure_id=one.procedure_id, counts=counts[one.name])
                for one in covered
            )
            run.answered, ids = len(covered), [one.procedure_id for one in covered]
            add_predictions(session, study=study, media_dir=store.media_dir, procedure_ids=ids)
    return run


def own_name(name: str) -> str:
    """The name of a model that was not trained here, trimmed. Raises if it cannot be one."""
    name = name.strip()
    is_built_in = name.lower().partition("@")[0] in MODELS
    if is_built_in or not (0 < len(name) <= _LONGEST_NAME and name.isprintable()):
        raise UserError(
            f"Give the model a name of its own, of 1 to {_LONGEST_NAME} characters, so that "
            "results never take it for a built-in one: for example my-resnet50."
        )
    return name


def _read_seconds(
    study: Study, sources: dict[str, Source], path: Path, options: ReadOptions, findings: Findings
) -> dict[str, Answers]:
    options = replace(options, answers=AnswerColumn(options.label_column, "label_column"))
    vocabulary = allowing_abstentions(vocabulary_of(study.definition))
    index: dict[str | None, int] = {p: n for n, p in enumerate(study.definition.phase_names)}
    names, answers, pairings, strangers = Names(sources), {}, [], []
    for written, group in by_procedure(read_annotations([path], options, findings)).items():
        if (name := names.find(written)) is None:
            strangers.append(written)
            continue
        recording = sources[name].recording
        in_frames = any(one.unit == Unit.FRAMES for one in group)
        fps = probe(recording.parts[0].path).fps if in_frames else Fraction(1)
        pairings += [Pairing(one, recording.duration_s, fps) for one in group]
        if found := resolve(
            name,
            group,
            vocabulary,
            options,
            findings,
            video_fps=fps,
            duration_s=recording.duration_s,
        ):
            phases = found.timeline.phases_by_second(recording.seconds)
            answers[name] = np.array([index.get(one, UNLABELLED) for one in phases], np.int16)
    findings.problems += unknown_labels((one.annotation for one in pairings), vocabulary)
    check_fit(pairings, findings, partial=options.partial)
    if strangers:
        findings.warnings.append(f"Left out, not in the study: {', '.join(strangers)}.")
    if answers and (lacking := sources.keys() - answers.keys()):
        findings.warnings.append(f"Without predictions: {', '.join(sorted(lacking))}.")
    if not answers and not findings.problems:
        findings.problems.append(
            f"{path} names no procedure of this study. Name them alike, or use "
            f"{option('video_pattern')}."
        )
    return answers


def _import_items(
    store: Store,
    study: Study,
    sources: dict[str, Source],
    model: _Model,
    answers: dict[Item, dict[str, ItemAnswer]],
    findings: Findings,
    *,
    in_use: int,
) -> Run:
    if lacking := in_use - len(answers):
        findings.warnings.append(
            f"{lacking} of the study's {in_use} items are not in the table. They are left out "
            "when this model is scored and compared."
        )
    keys = list(next(iter(answers.values())))
    for key in keys:
        if abstained := sum(own[key].answer is None for own in answers.values()):
            findings.warnings.append(
                f"The model gave no answer{f' to {key}' * (key != PHASE)} on {abstained} of its "
                f"{len(answers)} items. They count as wrong."
            )
    answered = {item.procedure_id for item in answers}
    covered = [source for source in sources.values() if source.procedure_id in answered]
    # Phases alone keep the digest that such a run has always had.
    content = {i.public_id: own[PHASE] if keys == [PHASE] else own for i, own in answers.items()}
    with store.write() as session:
        run, is_new = _find_or_add_run(session, study, model, "item", covered, content, keys)
        if is_new:
            session.add_all(
                Prediction(run_id=run.id, item_id=item.id, prompt=key, **one._asdict())
                for item, own in answers.items()
                for key, one in own.items()
            )
    return run


def _find_or_add_run(
    session: Session,
    study: Study,
    model: _Model,
    per: str,
    covered: list[Source],
    content: object,
    keys: list[str],
) -> tuple[Run, bool]:
    """Find the run with these very predictions, or add it. The flag says whether it is new."""
    now = sources_of(session, study=lock_study(session, study_id=study.id), unannotated=True)
    if any(now.get(source.name) != source for source in covered):
        raise UserError("The study's procedures changed during the import. Import again.")
    asked = select(Run.id).where(Run.study_id == study.id, Run.asked_length_s.is_not(None))
    if session.scalar(asked.where(Run.model == model.name).limit(1)):
        raise UserError(f"A model that was asked is called {model.name}. Choose another name.")
    inputs = {source.name: source.digests for source in covered}
    phases = list(study.definition.phase_names) if PHASE in keys else []
    prompts = {p.key: described(p.prompt) for p in study.definition.prompts if p.key in keys}
    key = digest(EXTERNAL, model.name, phases, inputs, content, *filter(None, [prompts]))
    trunk = {"trunk": model.trunk} if model.trunk else {}
    if known := reusable_runs(session, study=study).get(key):
        known.settings = known.settings | trunk
        known.pretrained_on = model.pretrained_on or known.pretrained_on
        return known, False
    run = Run(
        study_id=study.id,
        model=model.name,
        recipe=EXTERNAL,
        fraction=1,
        settings={"per": per} | ({"prompts": prompts} if prompts else {}) | trunk,
        pretrained_on=model.pretrained_on or None,
        phases=phases,
        inputs=inputs,
        key=key,
        completed_at=utcnow(),
    )
    session.add(run)
    session.flush()
    return run, True
