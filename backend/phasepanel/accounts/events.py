"""What the audit log can hold. An event is stored as its kind, its fields and its sentence."""

import re
from typing import ClassVar

from pydantic import BaseModel


class Event(BaseModel, frozen=True):
    """`text` is the sentence, with fields in braces. The class's name gives the stored kind."""

    text: ClassVar[str]

    @classmethod
    def kind(cls) -> str:
        return re.sub(r"(?<=.)([A-Z])", r"_\1", cls.__name__).lower()

    def __str__(self) -> str:
        words = {k: ", ".join(v) or "nothing" if isinstance(v, list) else v for k, v in self}
        return self.text.format_map(words)


# The study and its file


class StudyCreated(Event, frozen=True):
    text = "Created the study"


class StudyEdited(Event, frozen=True):
    text = "Edited the study file: {sections}"
    sections: list[str]


class LanguageAdded(Event, frozen=True):
    text = "Amended the study: added the language {language}"
    language: str


class TranslationCompleted(Event, frozen=True):
    text = "Amended the study: translated texts of the protocol that were lacking in {language}"
    language: str


class StatusSet(Event, frozen=True):
    text = "Set the status to {status}"
    status: str


class ConsentConfirmed(Event, frozen=True):
    text = "Confirmed that the consent text is the approved one"


class DeIdentificationConfirmed(Event, frozen=True):
    text = "Confirmed that the pictures identify nobody"


class LinkReplaced(Event, frozen=True):
    text = "Replaced the link's code"


class QuotasSet(Event, frozen=True):
    text = "Set the quotas to: {quotas}"
    quotas: list[str]


class PersonalLinksMade(Event, frozen=True):
    text = "Made batch {batch} of personal links: {count:,}"
    batch: int
    count: int


class PersonalLinksRevoked(Event, frozen=True):
    text = "Revoked the personal links of {invitations}"
    invitations: list[str]


class PersonalLinksReplaced(Event, frozen=True):
    text = "Replaced the personal links of {invitations}"
    invitations: list[str]


class StudyDeleted(Event, frozen=True):
    text = "Deleted the study {slug}"
    slug: str


# Procedures and items


class UploadBegun(Event, frozen=True):
    text = "Began uploading {name}"
    name: str


class UploadRemoved(Event, frozen=True):
    text = "Removed the upload {name}"
    name: str


class ImportChecked(Event, frozen=True):
    text = "Checked an import"


class Imported(Event, frozen=True):
    text = "Started an import"


class AttributesSet(Event, frozen=True):
    text = "Set attributes. Procedures named: {procedures}"
    procedures: int


class CropSet(Event, frozen=True):
    text = "Set the crop of {procedure}"
    procedure: str


class MasksAdded(Event, frozen=True):
    text = "Masked {where}"
    where: str


class ProcedureRemoved(Event, frozen=True):
    text = "Removed the procedure {procedure}"
    procedure: str


class Prepared(Event, frozen=True):
    text = "Prepared items"


class ItemsListed(Event, frozen=True):
    text = "Listed items: {added:,} new, and {updated:,} with other references"
    added: int
    updated: int


class ItemUnlisted(Event, frozen=True):
    text = "Took {procedure} at {second} s off the list of items"
    procedure: str
    second: int


class ItemListCleared(Event, frozen=True):
    text = "Dropped the list of items"


class ItemRedrawn(Event, frozen=True):
    text = "Redrew the item {item}"
    item: str


class StretchLeftOut(Event, frozen=True):
    text = "Left {procedure} out from {start_s:.10g} to {end_s:.10g} s"
    procedure: str
    start_s: float
    end_s: float


class RestrictionLifted(Event, frozen=True):
    text = "Lifted the restriction {restriction}: {what}"
    restriction: str
    what: str


# Screening


class ScreeningRequested(Event, frozen=True):
    text = "Had the stimuli screened"


class SignedOff(Event, frozen=True):
    text = "Signed {procedure} off by eye, in place of screening. Items looked at: {items}"
    procedure: str
    items: int


class FlagsAccepted(Event, frozen=True):
    text = "Found flags in {procedure} fine: {flags}"
    procedure: str
    flags: list[str]


class AllFlagsAccepted(FlagsAccepted, frozen=True):
    text = "Accepted all open flags at once. Those in {procedure}: {flags}"


class FlagsReopened(FlagsAccepted, frozen=True):
    text = "Took back the decision on flags in {procedure}: {flags}"


class FlagMasked(Event, frozen=True):
    text = "Chose a mask for the flag {flag} in {procedure}"
    procedure: str
    flag: str


class FlagLeftOut(FlagMasked, frozen=True):
    text = "Chose to leave out the stretch of the flag {flag} in {procedure}"


# Amendments: changes to what live participants may have met


class MasksAmended(Event, frozen=True):
    text = "Amendment: masked {where}. {reason}"
    where: str
    reason: str


class MaskLifted(Event, frozen=True):
    text = "Amendment: lifted the restriction {restriction}: {what}"
    restriction: str
    what: str


class StretchAmended(StretchLeftOut, frozen=True):
    text = "Amendment: left {procedure} out from {start_s:.10g} to {end_s:.10g} s. {reason}"
    reason: str


class ItemWithdrawn(Event, frozen=True):
    text = "Amendment: withdrew the item {item}. {reason}"
    item: str
    reason: str


class ProcedureWithdrawn(Event, frozen=True):
    text = "Amendment: withdrew {procedure}. {reason}"
    procedure: str
    reason: str


class LabelCorrected(Event, frozen=True):
    text = "Amendment: corrected the item {item} to {phase}. {reason}"
    item: str
    phase: str
    reason: str


# Participants


class PreviewStarted(Event, frozen=True):
    text = "Previewed the survey"


class Simulated(Event, frozen=True):
    text = "Simulated participants: {participants}"
    participants: int


class ParticipantExcluded(Event, frozen=True):
    text = "Excluded {participant}. {reason}"
    participant: str
    reason: str


class ParticipantIncluded(Event, frozen=True):
    text = "Included {participant} again"
    participant: str


# Runs, jobs and results


class TrainingStarted(Event, frozen=True):
    text = "Started training"


class RunImported(Event, frozen=True):
    text = "Imported the run {run}"
    run: str


class ModelsChosen(Event, frozen=True):
    text = "Chose the models that readers are compared with: {choices}"
    choices: list[str]


class FeaturesImported(Event, frozen=True):
    text = "Imported the features of {trunk}"
    trunk: str


class FeaturesDeleted(Event, frozen=True):
    text = "Deleted the features of {trunk}"
    trunk: str


class FeaturesExported(Event, frozen=True):
    text = "Exported the trunk's features"


class ModelAsked(Event, frozen=True):
    text = "Asked {destination} about the {stimuli}, as {run}"
    run: str
    stimuli: str
    destination: str


class SendingBegan(Event, frozen=True):
    text = "Began to send pictures to {destination}, for {run}. Items: {items}"
    run: str
    run_id: str
    items: int
    destination: str


class PicturesSent(Event, frozen=True):
    text = "Sent pictures to {destination}, for {run}. Requests: {requests}, pictures: {pictures}"
    run: str
    run_id: str
    pictures: int
    requests: int
    destination: str


class SuggestionsFixed(Event, frozen=True):
    text = "Fixed the suggestions under {condition}: the answers of {run}, run {run_id}"
    condition: str
    run: str
    run_id: str


class RunCancelled(Event, frozen=True):
    text = "Cancelled the run {run}"
    run: str


class RunRetried(Event, frozen=True):
    text = "Retried the run {run}"
    run: str


class RunDeleted(Event, frozen=True):
    text = "Deleted the run {run}"
    run: str


class JobCancelled(Event, frozen=True):
    text = "Cancelled the job {job}"
    job: str


class JobRetried(Event, frozen=True):
    text = "Retried the job {job}"
    job: str


class StillsRequested(Event, frozen=True):
    text = "Asked for a report with stills, on the {cohort} cohort"
    cohort: str


class Downloaded(Event, frozen=True):
    text = "Downloaded {name}"
    name: str


# The team


class Invited(Event, frozen=True):
    text = "Invited a researcher as {role}"
    role: str


class InvitationCancelled(Event, frozen=True):
    text = "Cancelled an invitation"


class Joined(Event, frozen=True):
    text = "Joined as {role}"
    role: str


class RoleChanged(Event, frozen=True):
    text = "Made {member} {role}"
    member: str
    role: str


class MemberRemoved(Event, frozen=True):
    text = "Removed {member}"
    member: str


# The installation


class SignedIn(Event, frozen=True):
    text = "Signed in with {how}"
    how: str


class WrongPassword(Event, frozen=True):
    text = "Gave a wrong password"


class CredentialsSet(Event, frozen=True):
    text = "Set their name and password"


class PasswordVoided(Event, frozen=True):
    text = "Voided the password of {researcher}"
    researcher: str


class SignInLinkMade(Event, frozen=True):
    text = "Made a sign-in link for {researcher}"
    researcher: str


class TokenMade(Event, frozen=True):
    text = "Made the API token {name}"
    name: str


class TokenRevoked(Event, frozen=True):
    text = "Revoked the API token {name}"
    name: str


class BackupTaken(Event, frozen=True):
    text = "Wrote the backup {name}"
    name: str


class BackupRestored(Event, frozen=True):
    text = "Restored from the backup {name}"
    name: str
