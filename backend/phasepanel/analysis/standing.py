"""Who counts in the analysis. This is the only place where that is decided."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import NamedTuple

from phasepanel.studies.definition.analysis import Exclusions
from phasepanel.survey.models import ParticipantStatus


class Standing(StrEnum):
    """Whether a participant is in the analysis, and if not, why not. Each has exactly one."""

    ANALYSED = auto()
    INCOMPLETE = auto()  # they have questions left to answer
    ABANDONED = auto()  # their assignment was taken back
    WITHDRAWN = auto()
    EXCLUDED = auto()


class Reason(StrEnum):
    """Why a participant is excluded."""

    RESEARCHER = auto()
    PROFILE = auto()
    ITEMS_WITHDRAWN = auto()  # all of their own items, usually with the whole procedure
    OTHER_PROTOCOL = auto()  # they met prompts or conditions that the study no longer has
    FAILURES = auto()
    TOO_FAST = auto()


@dataclass(frozen=True, slots=True)
class Exclusion:
    """Programs go by the `reason`. The `text` is for people, and may quote a researcher."""

    reason: Reason
    text: str


class Progress(NamedTuple):
    """How far one participant got with the questions that count: not practice, not withdrawn."""

    questions: int = 0
    # Those about their own procedures, as opposed to anchor items.
    main_questions: int = 0
    # With technical failures, and without responses that came late.
    responses: int = 0
    failures: int = 0


def decide(
    rules: Exclusions,
    *,
    status: ParticipantStatus,
    profile: Mapping[str, str],
    researchers_reason: str | None,
    progress: Progress,
    met_other_protocol: bool,
    median_response_ms: float | None,
) -> tuple[Standing, Exclusion | None]:
    """A participant's standing, with the exclusion if there is one.

    An exclusion by a researcher or by the profile holds whether or not the person finished. The
    rules on answers judge only those who have given them all.
    """
    if status == ParticipantStatus.WITHDRAWN:
        return Standing.WITHDRAWN, None
    if researchers_reason:
        text = f"By a researcher: {researchers_reason}"
        return Standing.EXCLUDED, Exclusion(Reason.RESEARCHER, text)
    if exclusion := _by_profile(rules, status, profile):
        return Standing.EXCLUDED, exclusion
    if status == ParticipantStatus.ABANDONED:
        return Standing.ABANDONED, None
    if progress.main_questions == 0:
        text = "All their items were withdrawn"
        return Standing.EXCLUDED, Exclusion(Reason.ITEMS_WITHDRAWN, text)
    if progress.responses < progress.questions:
        return Standing.INCOMPLETE, None
    if met_other_protocol:
        text = "They met phases or conditions that the study no longer has"
        return Standing.EXCLUDED, Exclusion(Reason.OTHER_PROTOCOL, text)
    exclusion = _by_answers(rules, progress, median_response_ms)
    return Standing.EXCLUDED if exclusion else Standing.ANALYSED, exclusion


def _by_profile(
    rules: Exclusions, status: ParticipantStatus, profile: Mapping[str, str]
) -> Exclusion | None:
    if key := rules.excluding_question(profile):
        return Exclusion(Reason.PROFILE, f"Their answer to {key} is {profile[key]}")
    if status == ParticipantStatus.INELIGIBLE:
        # They were given no questions, so a later plan cannot bring them in.
        return Exclusion(Reason.PROFILE, "The plan excluded their profile when they consented")
    return None


def _by_answers(
    rules: Exclusions, progress: Progress, median_response_ms: float | None
) -> Exclusion | None:
    if progress.failures == progress.questions:
        return Exclusion(Reason.FAILURES, "Every question ended in a technical failure")
    if progress.failures > rules.failures_over_fraction * progress.questions:
        text = f"Technical failures on over {rules.failures_over_fraction:.0%} of questions"
        return Exclusion(Reason.FAILURES, text)
    if median_response_ms is not None and median_response_ms < rules.median_response_under_ms:
        text = f"Median response time under {rules.median_response_under_ms} ms"
        return Exclusion(Reason.TOO_FAST, text)
    return None
