"""The report's opening: what the study found, in the sentences of an abstract.

Its results are quoted from the tables of the other sections, so that it cannot differ from them.
"""

from collections import Counter
from collections.abc import Iterator, Mapping

from phasepanel.analysis.study_data import StudyData
from phasepanel.reports.content import Block, Table, Text
from phasepanel.reports.naming import COUNTED_ONCE, NO_READERS
from phasepanel.reports.phrases import listed, some, was
from phasepanel.reports.prose import Paragraph, Prose, See, say
from phasepanel.reports.sections import answer_on_phases, answer_on_prompts
from phasepanel.studies.definition.analysis import EVERYONE


def text(data: StudyData, blocks: Mapping[str, Block]) -> Text:
    """`blocks` are all others of the report, by their names."""
    paragraphs = [*filter(None, _paragraphs(data, blocks))] if data.counted else [NO_READERS]
    return Text("answer", "Main findings", paragraphs)


def _paragraphs(data: StudyData, blocks: Mapping[str, Block]) -> Iterator[Paragraph]:
    tables = {name: block for name, block in blocks.items() if isinstance(block, Table)}
    if isinstance(findings := blocks.get("assistance_findings"), Text):
        yield _who(data)
        yield from findings.paragraphs
    elif "table3_performance" in tables:
        yield from answer_on_phases.paragraphs(data, tables, _who(data))
    else:
        yield _who(data)
        yield from answer_on_prompts.paragraphs(data, tables)
        return
    if further := [name for name in answer_on_prompts.TABLES if name in tables]:
        yield say("The supplement has the study's other prompts{see}.", see=See(*further))


def _who(data: StudyData) -> Prose:
    sizes = Counter(person.group for person in data.analysed.values())
    groups = [group for group in data.groups if group != EVERYONE]
    present = [say("{group} (n = {n})", group=g, n=sizes[g]) for g in groups if sizes[g]]
    who = say(
        "Of {started} who started, {analysed} {were} analysed"
        + ": {groups}" * bool(present)
        + ". The results rest on {answers} to {items} from {procedures}"
        + ", all of which every participant read" * (data.is_crossed and len(data.analysed) > 1)
        + "{see}. An item is one moment of a recording."
        + COUNTED_ONCE * bool(data.scope.assisted("after")),
        started=some(len(data.participants), "participant"),
        were=was(len(data.analysed)),
        analysed=len(data.analysed),
        groups=listed(present),
        answers=some(len(data.counted), "answer"),
        items=some(len({trial.item for trial in data.counted}), "item"),
        procedures=some(len({trial.procedure for trial in data.counted}), "procedure"),
        see=See("figure_flow", "profiles"),
    )
    absent = listed(group for group in groups if not sizes[group])
    return who + say(" The analysis has nobody from {absent}.", absent=absent) * bool(absent)
