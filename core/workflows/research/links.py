"""The names in a passage, and how strongly they lead to another for one question."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache

from core.engine.walk.quoting import sentences_of
from core.retrieval.search import context_of
from core.retrieval.terms import language_of, terms
from core.text.superscripts import levelled
from core.types import Hit

_LONGEST_NAME = 80
_WORD = re.compile(r"\w+(?:[-'’.&]\w+)*")
_QUOTED = re.compile(r'["“„«`《「『]\s?(\w[^"“”„«»`《》「」『』\n]{1,60}?)[,.\s]?["”“»`》」』]')
_IDENTIFIER = re.compile(r"(?a)\b[A-Za-z]\w*(?:_\w+|-?\d\w*)\b")
_PARTICLES = frozenset(
    ["of", "the", "de", "del", "der", "di", "da", "du", "la", "le", "van", "von", "al", "y", "&"]
)
_NO_LEAD = re.compile(
    "January|February|March|April|May|June|July|August|September|October|November|December"
    "|He|She|His|Her"
)
_POSSESSIVE = re.compile(r"['’]s$")
# "Gull (ferry)", "Skarn, Westmark" and "gull.md" are mentioned without their endings.
_QUALIFIER = re.compile(r"[(,（].*|\.[a-z]{2,4}$|\s[-–—|]\s.*")
_SIGNS = re.compile(r"[\W_]+")
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
_MOST_NAMES = 40
# Search services take 400 characters.
_LONGEST_HALF = 195
_QUERY_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]{1,2}|[^\s,;?!\"“”()，。？]+")


def names_in(sentence: str, language: str) -> list[str]:
    """Runs of capitalised words, quoted phrases and identifiers. They need not all be names."""
    runs: list[list[int]] = []
    for word in _WORD.finditer(sentence):
        if not word[0][0].isupper():
            continue
        before = sentence[runs[-1][0] : runs[-1][1]] if runs else ""
        gap = sentence[runs[-1][1] : word.start()] if runs else ""
        after_initial = gap == ". " and len(before.split()[-1]) <= 2
        if runs and (after_initial or ("\n" not in gap and _PARTICLES.issuperset(gap.split()))):
            runs[-1][1] = word.end()
        else:
            runs.append([word.start(), word.end()])
    found = [_trimmed(sentence[start:end], language) for start, end in runs]
    found += _QUOTED.findall(sentence) + _IDENTIFIER.findall(sentence)
    fitting = (name for name in dict.fromkeys(found) if 1 < len(name) <= _LONGEST_NAME)
    return [name for name in fitting if terms(name, language) and not _NO_LEAD.fullmatch(name)]


def _trimmed(run: str, language: str) -> str:
    """Without the "In" or "The" that opened the sentence."""
    words = _POSSESSIVE.sub("", run).split()
    while words and not terms(words[0], language):
        del words[0]
    return " ".join(words)


def subjects_of(hit: Hit) -> list[str]:
    """What a passage is filed under: its document's title and its nearest heading."""
    labels = (hit.title, hit.heading.split(" > ")[-1])
    names = (" ".join(_QUALIFIER.sub("", label).replace("_", " ").split()) for label in labels)
    return list(dict.fromkeys(name for name in names if 1 < len(name) <= _LONGEST_NAME))


def mentions(text: str, name: str) -> bool:
    wanted = folded(name)
    return bool(wanted.strip()) and wanted in folded(text)


@lru_cache(2048)
def folded(text: str) -> str:
    """Lower-case words without accents, each between spaces."""
    letters = unicodedata.normalize("NFKD", _UNSPACED.sub(r" \g<0> ", levelled(text)).casefold())
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return f" {_SIGNS.sub(' ', plain).strip()} "


def whole_text(hit: Hit) -> str:
    return f"{context_of(hit)}\n{hit.text}"


def shared_name(names: Iterable[str], hit: Hit) -> str:
    """The first of `names` that the passage mentions, if any."""
    return next((name for name in names if mentions(whole_text(hit), name)), "")


class Links:
    """Rarity is judged among the passages seen so far, so it needs no index and suits the web."""

    def __init__(self, question: str, first: Sequence[Hit]) -> None:
        self.question = question
        self.language = language_of(" ".join(hit.text for hit in first[:3]))
        self.terms = cache(lambda text: frozenset(terms(text, self.language)))
        self.wanted = self.terms(question)
        self._seen: dict[str, frozenset[str]] = {}
        self._lower_case: set[str] = set()
        self.see(first)

    def see(self, hits: Iterable[Hit]) -> None:
        for hit in hits:
            if (text := whole_text(hit)) not in self._seen:
                self._seen[text] = self.terms(text)
                self._lower_case.update(filter(str.islower, hit.text.split()))

    def query(self, names: str, open_terms: frozenset[str]) -> str:
        """`names`, then the question's own words for the terms that are still open."""
        words = (
            word for word in _QUERY_WORD.findall(self.question) if self.terms(word) & open_terms
        )
        rest = " ".join(dict.fromkeys(words))
        return f"{names[:_LONGEST_HALF]} {rest[:_LONGEST_HALF]}".strip()

    def names(self, hit: Hit) -> list[str]:
        """Those that the question lacks, first from the sentences that are closest to it."""
        asked = self.wanted - self.terms(hit.title)
        sentences = sorted(sentences_of(hit), key=lambda s: -len(self.terms(s.text) & asked))
        found = [
            name
            for sentence in sentences
            for name in names_in(sentence.text, self.language)
            # Any word has a capital when it opens a sentence.
            if not (sentence.text.startswith(name) and name.lower() in self._lower_case)
        ]
        names = dict.fromkeys([*subjects_of(hit), *found])
        return [name for name in names if not self.terms(name) <= self.wanted][:_MOST_NAMES]

    def rarities(self, hit: Hit) -> dict[str, float]:
        """Its names, rarest first: 1 for a name in one passage, near 0 for one in all of them."""
        holders = {
            name: sum(mentions(text, name) for text in self._seen) or 1 for name in self.names(hit)
        }
        return {
            name: 1 - math.log(holders[name]) / math.log(len(self._seen) + 1)
            for name in sorted(holders, key=holders.__getitem__)
        }

    def weights(self, open_terms: frozenset[str]) -> dict[str, float]:
        """Shares that add up to 1, the largest for the rarest term."""
        seen = self._seen.values()
        rarity = {
            term: math.log((len(seen) + 1) / (0.5 + sum(term in held for held in seen)))
            for term in sorted(open_terms)
        }
        return {term: value / sum(rarity.values()) for term, value in rarity.items()}

    def subject_named(self, source: Hit | None, target: Hit) -> str:
        """The target's title or heading, if the question or the source's text names it."""
        own = subjects_of(source) if source else []
        for subject in subjects_of(target):
            named = mentions(self.question, subject) or (source and mentions(source.text, subject))
            if named and subject not in own and self.terms(subject):
                return subject
        return ""
