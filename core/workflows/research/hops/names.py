"""The names in a text, and whether a text mentions one."""

import re
import unicodedata
from functools import lru_cache

from core.retrieval.terms import terms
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
