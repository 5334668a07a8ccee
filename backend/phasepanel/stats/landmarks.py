"""Finding a lexicon's landmarks in participants' free text."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import regex

Words = tuple[str, ...]

# These scripts put no space between words, or none before a particle. Each of their characters
# counts as a word, so that a term is found wherever it stands.
UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Line_Break=SA}]")
WORD = regex.compile(
    rf"{UNSPACED.pattern}\p{{M}}*|[[\p{{L}}\p{{N}}\p{{M}}]--{UNSPACED.pattern}]+", regex.V1
)
# Arabic joins "the" to its noun, and "and", "with", "like" or "for" to that.
ARABIC_ARTICLE = regex.compile(r"^[وف]?(?:[بك]?ال|لل)(?:ال)?(?=...)")
CLAUSE_END = regex.compile(r"[\p{Terminal_Punctuation}()\n]")
FILLER = regex.compile(
    "a|also|an|and|any|are|as|at|being|but|by|e|etc|for|from|g|i|in|is|it|its|like|mainly|mostly"
    "|of|on|or|s|some|such|that|the|their|to|used|was|were|with"
)


@dataclass(frozen=True, slots=True)
class Match:
    """The landmarks that a text names, and its phrases that match none."""

    landmarks: set[str]
    unmatched: set[str]


class Lexicon:
    """Terms match whole words, whatever their case, accents, hyphens and regular plurals.

    The longest term wins its words, so a "vessel loop" is not also a vessel. `filler` has another
    language's small words, which are not worth listing as unmatched.
    """

    def __init__(
        self, terms_by_landmark: Mapping[str, Sequence[str]], *, filler: Iterable[str] = ()
    ) -> None:
        self._filler = frozenset(filler)
        self._landmarks: dict[Words, set[str]] = {}
        for landmark, terms in terms_by_landmark.items():
            for term in terms:
                self._landmarks.setdefault(_stems(WORD.findall(_plain(term))), set()).add(landmark)
        self._lengths = sorted({len(term) for term in self._landmarks if term}, reverse=True)

    def match(self, text: str) -> Match:
        match = Match(set(), set())
        for clause in CLAUSE_END.split(_plain(text)):
            words = WORD.findall(clause)
            stems = _stems(words)
            free = [True] * len(words)
            for length in self._lengths:
                for start in range(len(words) - length + 1):
                    span = slice(start, start + length)
                    if stems[span] in self._landmarks and all(free[span]):
                        match.landmarks.update(self._landmarks[stems[span]])
                        free[span] = [False] * length
            match.unmatched.update(_leftovers(words, free, self._filler))
        return match


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()


def _leftovers(words: Sequence[str], free: Sequence[bool], filler: frozenset[str]) -> list[str]:
    """The runs of unmatched words, without filler at either end."""
    runs: list[list[str]] = [[]]
    for word, is_free in zip(words, free, strict=True):
        if is_free and word not in ("and", "or"):
            runs[-1].append(word)
        else:
            runs.append([])
    phrases = []
    for run in runs:
        telling = [i for i, w in enumerate(run) if not (w in filler or FILLER.fullmatch(w))]
        if telling:
            phrase = " ".join(run[telling[0] : telling[-1] + 1])
            phrases.append(
                regex.sub(rf"(?<={UNSPACED.pattern}\p{{M}}*) (?={UNSPACED.pattern})", "", phrase)
            )
    return phrases


def _stems(words: Sequence[str]) -> Words:
    return tuple(_stem(word) for word in words)


def _stem(word: str) -> str:
    if UNSPACED.match(word):
        return word  # Their marks are no accents: バッグ is a bag, and パック a pack.
    letters = unicodedata.normalize("NFKD", word.casefold())
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    plain = ARABIC_ARTICLE.sub("", plain)
    if len(plain) <= 3:
        return plain
    return regex.sub(r"(?<=ch|sh|ss)es$|(?<=x)es$|(?<!s)s$", "", regex.sub(r"ies$", "y", plain))
