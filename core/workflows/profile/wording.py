"""A visitor's words, made comparable with the owner's."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

import yaml

from core.config import ROOT
from core.engine.check.wording import fold
from core.errors import BadInput
from core.retrieval.terms import terms
from core.types.profile import LONGEST_QUESTION, TOO_LONG

LEXICON_FILE = ROOT / "data" / "profile-topics.yaml"
LEXICON = yaml.safe_load(LEXICON_FILE.read_text(encoding="utf-8"))

_UNREADABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f\ud800-\udfff]")
_AGREEING = {"does": "do", "is": "are", "has": "have", "was": "were"}
_SHORT_FORMS = {
    r"\bu\b(?![.\-])": "you",
    r"\bur\b": "your",
    r"\b(what|where|who|how|when)'?s\b": r"\1 is",
    r"\b(?:the|this) (?:candidate|applicant|person)'s\b": "your",
    r"\b(?:the|this) (?:candidate|applicant|person)\b": "he",
    r"\b(?:he|she)'s\b": "you are",
    r"\b(?:he|she)\b": "he",
    r"\bhis\b": "your",
    r"\b(?:himself|herself)\b": "yourself",
    r"\bhim\b|\bher\b(?= *(?:[?.!,]|$|(?:to|a|an|the|for|on|at|by|as|in)\b))": "you",
    r"\bher\b": "your",
}
_OPENS = re.compile(r"[.?!:]\W{0,8}$")
_WORD = re.compile(r"[^\W_]+(?:\.[^\W_]+)*(?:\+\+|#)?")


def checked_question(text: str) -> str:
    if len(text) > LONGEST_QUESTION:
        raise BadInput(TOO_LONG)
    if _UNREADABLE.search(text):
        raise BadInput("The question holds a control character or broken Unicode.")
    if not (question := " ".join(text.split())):
        raise BadInput("The question is empty.")
    if not _WORD.search(question):
        raise BadInput("The question holds no words.")
    return unicodedata.normalize("NFC", question)


def same_words(text: str) -> str:
    """Equal for questions that differ only in case, accents, spacing or punctuation."""
    return " ".join(_WORD.findall(fold(text)))


def to_second_person(question: str, name: str = "") -> str:
    """Turns "Where does Ada live?" and "Where does she live?" into "Where do you live?"."""
    text = question.replace("’", "'")
    if parts := [part for part in name.split() if len(part.strip(".")) > 1]:
        text = re.sub(_naming(parts), lambda found: "your" if found[1] else "he", text)
    for pattern, plain in _SHORT_FORMS.items():
        text = re.sub(pattern, plain, text, flags=re.IGNORECASE)
    return re.sub(
        r"\b(?:(does|is|has|was)(n't)? )?he\b",
        lambda found: f"{_AGREEING[found[1].lower()]}{found[2] or ''} you" if found[1] else "you",
        text,
        flags=re.IGNORECASE,
    )


def _naming(parts: list[str]) -> str:
    """Will and Fields are also words, and "Fields Consulting" or an address is not the person."""
    first, last = re.escape(parts[0]), re.escape(parts[-1])
    whole = rf"(?i:{re.escape(' '.join(parts))}|{first} {last})"
    typed = f"(?i:{first})" if len(parts[0]) > 4 else first
    alone = rf"(?:{typed}|{last})(?! (?:you|s?he|[A-Z]\w+)\b)"
    title = r"(?:(?:Mr|Mrs|Ms|Mx|Dr)\.? )?"
    return rf"(?<![\w@./-]){title}(?:{whole}|{alone})(?![\w@-]|\.\w)('s\b|'(?= ))?"


def untagged(question: str) -> str:
    """Without a label such as [draft] at its end, which no visitor would type."""
    return re.sub(r"(?<=\S) \[[\w ]{1,20}\]$", "", question)


def words_in(text: str) -> list[re.Match[str]]:
    return list(_WORD.finditer(text))


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """C++ and Node.js stay whole, so that they are not C and Node."""
    plain = fold(word[:-1] if re.fullmatch(r"[A-Z]{2,}s", word) else word).replace(".", "")
    return plain if re.search(r"[+#.]", word) else next(iter(terms(plain)), plain)


def stems(text: str) -> list[str]:
    return [stem(word) for word in _WORD.findall(text)]


def _any_of(phrases: str) -> re.Pattern[str]:
    """The shortest keep their case: US is not us, and Go is not go."""
    each = sorted(phrases.split(", "), key=len, reverse=True)
    cased = (re.escape(p) if len(p) <= 3 else f"(?i:{re.escape(p)})" for p in each)
    return re.compile(rf"(?<!\w)(?:{'|'.join(cased)})(?!\w)")


_FILLER = frozenset(stems(LEXICON["filler"]))
_QUALIFIERS = frozenset(stems(LEXICON["qualifiers"]))
_ROWS = [row.partition(" > ") for row in LEXICON["synonyms"]]
_SYNONYMS = [(_any_of(names), names.split(", ")[0]) for names, _, _ in _ROWS]
_KINDS = [(_any_of(kinds), names.split(", ")[0]) for names, _, kinds in _ROWS if kinds]


@lru_cache(maxsize=1000)
def _usual_names(text: str) -> str:
    for others, usual in _SYNONYMS:
        text = others.sub(usual, text)
    return text


@lru_cache(maxsize=20_000)
def names_in(text: str) -> frozenset[str]:
    """The stems of figures, qualifiers, and capitalised words after a sentence's first."""
    text = f". {_usual_names(text)}"
    return _QUALIFIERS.intersection(stems(text)) | frozenset(
        stem(word[0])
        for word in words_in(text)
        if word[0] not in ("I", "OK", "CV")
        and (word[0] != word[0].lower() or word[0].isdigit())
        and not (
            word[0].istitle()
            and word[0].isalpha()
            and _OPENS.search(text, word.start() - 8, word.start())
        )
    )


@lru_cache(maxsize=20_000)
def keywords(text: str) -> frozenset[str]:
    """The stems that say what a text is about."""
    return frozenset(stems(_usual_names(text))) - _FILLER | names_in(text)


@lru_cache(maxsize=20_000)
def vocabulary(text: str) -> frozenset[str]:
    """All that a text may be asked about. One that names AWS speaks of the cloud, too."""
    general = (stem(usual) for kinds, usual in _KINDS if kinds.search(text))
    return frozenset([*stems(text), *stems(_usual_names(text)), *general])


def listed(items: Iterable[str]) -> str:
    *others, last = items
    comma = "; " if any("," in item for item in (*others, last)) else ", "
    return f"{comma.join(others)}{comma if comma != ', ' else ' '}and {last}" if others else last
