"""Words, names, quotations and negations, as the exact checks see them."""

import re
import unicodedata
from itertools import pairwise
from typing import NamedTuple

from core.retrieval.terms import language_of, terms
from core.text.dates import MONTHS
from core.text.superscripts import levelled

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
_WIDE = re.compile(f"[{_UNSPACED}\uac00-\ud7af]")
_RAISED = "⁰¹²³⁴-⁹"
_TOKEN = re.compile(
    rf"[{_UNSPACED}]|(?:(?<![^\s(])[-−])?\d+(?:[.,]\d+)*(?![^\W{_UNSPACED}{_RAISED}])"
    rf"|[^\W_{_UNSPACED}{_RAISED}]+(?:['’]t\b|\+\+|#)?|⁻?[{_RAISED}]+|[%$€£¥<>≤≥=≠]"
)
_QUOTATION = re.compile(r'"([^"]+)"|“([^“”]+)”')
_NEGATIONS = "not no never neither nor none nobody nothing cannot without"
_COMMON = """
the of and to in is was are were that for with as by on from at it its this which has have had be
been or their they he she his her not but can will would also than these those who
"""
_NOT_NAMES = """
i a an we you our your there here some many most all each both other another such when while after
before during since if although though because however mr mrs ms dr prof sir one what how why where
yes true false
"""
_FOREIGN_GRAMMAR = re.compile(r" (?:de[lrs]?|l[aeo]s?|el|en|una?|que|die|das|und|het|il|di|da) ")
NEGATIONS, _ENGLISH = frozenset(_NEGATIONS.split()), frozenset(_COMMON.split())
_PLAIN = _ENGLISH | NEGATIONS | frozenset(_NOT_NAMES.split())


class Word(NamedTuple):
    """`key` is the word without case or accents."""

    key: str
    start: int
    end: int


def fold(word: str) -> str:
    if word.isascii():
        return word.lower()
    if not levelled(word).strip():
        return word
    letters = unicodedata.normalize("NFKD", word.replace("’", "'").replace("−", "-")).casefold()
    return re.sub("[\u0300-\u036f]", "", letters)


def words(text: str) -> list[Word]:
    return [Word(fold(match[0]), *match.span()) for match in _TOKEN.finditer(text)]


def keys(text: str) -> list[str]:
    return [fold(word) for word in _TOKEN.findall(text)]


def phrase(text: str) -> str:
    """The words alone, padded so that `in` matches whole words."""
    return f" {' '.join(keys(text))} "


def stems(text: str) -> list[str]:
    return terms(re.sub(r"(?<=\d),(?=\d{3})", "", text))


def width(text: str) -> int:
    """Length in Latin letters. A Chinese character says, and costs a model, about three."""
    return len(text) if text.isascii() else len(text) + 2 * len(_WIDE.findall(text))


def is_negation(key: str) -> bool:
    return key in NEGATIONS or key.endswith("n't")


def has_negation(text: str) -> bool:
    return any(map(is_negation, keys(text)))


def name_words(text: str) -> list[Word]:
    """Capitalised words and codes such as p53. A first word counts only if its shape shows it."""
    found = words(text)
    named = []
    for index, word in enumerate(found):
        written = text[word.start : word.end]
        if len(written) < 2 or not written[0].isalpha() or is_negation(word.key):
            continue
        if word.key in _PLAIN and not written.isupper():
            continue
        gap = text[found[index - 1].end : word.start] if index else ":"
        opens = bool(re.search(r'[:|“]|\s"', gap))
        leads_name = bool(re.match(r" [A-Z]|['’]s\b", text[word.end : word.end + 3]))
        shaped = any(letter.isupper() or letter.isdigit() for letter in written[1:])
        if shaped or (written[0].isupper() and (not opens or leads_name)):
            named.append(word)
    return named


def quotations(text: str) -> list[str]:
    """Quoted runs of three words or more, cut where the quotation leaves something out."""
    quoted = (match[1] or match[2] for match in _QUOTATION.finditer(text))
    parts = (part for each in quoted for part in re.split(r"\.\.\.|…|\[[^\[\]]*\]", each))
    # A title in quotation marks is a name, of which a source may give a shorter form.
    spoken = (part for part in parts if len(name_words(f"by {part}")) * 2 < len(keys(part)))
    return [part.strip(" ,.") for part in spoken if len(keys(part)) >= 3]


def language(text: str) -> str:
    """Foreign names and formulas fool the identifier, so English grammar words overrule it."""
    sample = keys(text[:3000])
    grammar = [key for key in sample if key in _ENGLISH]
    if len(set(grammar) - {"in", "was", "is", "to", "on", "he", "also", "will", "of"}) >= 2 and (
        len(grammar) >= len(sample) / 8
    ):
        return "en"
    # One sentence leaves the identifier torn between neighbours, such as Spanish and Galician.
    if not grammar and len(sample) > 4 and _FOREIGN_GRAMMAR.search(text[:3000]):
        return language_of(text, sure=0.3)
    return language_of(text)


def count_names(text: str) -> int:
    """Proper names, each of one or several words. Codes, acronyms and months are not counted."""
    found = [word for word in name_words(text) if text[word.start : word.end].istitle()]
    found = [word for word in found if text[word.start : word.end] not in MONTHS]
    gaps = (text[one.end : other.start] for one, other in pairwise(found))
    return len(found) - sum(gap in (" ", "-", " of ", " & ", ". ") for gap in gaps)
