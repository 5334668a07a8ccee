"""How an imported model says that it has no answer. That counts as wrong, as a reader's does."""

from dataclasses import replace

from phasepanel.annotations.labels import BLANK_ANSWER
from phasepanel.annotations.vocabulary import Vocabulary, identity

# Case, spaces and punctuation do not count, so `cannot_tell` is among these.
CANNOT_TELL = frozenset(map(identity, ("cannot tell", "I cannot tell", "abstain")))
ABSTENTIONS = CANNOT_TELL | {identity(""), identity(BLANK_ANSWER)}


def allowing_abstentions(vocabulary: Vocabulary) -> Vocabulary:
    """The vocabulary in which an abstention is no phase, unless the study has one of that name."""
    return replace(vocabulary, ignored=vocabulary.ignored | ABSTENTIONS)
