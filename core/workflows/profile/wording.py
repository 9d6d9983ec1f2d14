"""A visitor's words, made comparable with the owner's."""

import re
import unicodedata
from collections.abc import Iterable

from core.engine.check.wording import fold
from core.errors import BadInput
from core.retrieval.terms import terms
from core.types.profile import LONGEST_QUESTION, TOO_LONG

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
# They frame a question and say nothing of its subject. The index's own stop words are fewer.
_FILLER = frozenset(
    terms(
        "am any some anything something please tell describe explain give show list share say "
        "yourself yours ever just really actually also bit little more much many kind sort type "
        "possible option way "
        "so ok okay hi hello hey thanks up out over all us them he she his her him d ll m re ve"
    )
)
_PREAMBLE = re.compile(
    r"(?i)((?:hi|hello|hey|dear|good|i|we|our|my)\b.*(?:\w\w[.!]|wondering|to know|curious))"
    r" (.*\w.*)"
)
_WISH = re.compile(
    r"(?i)\byou(?:'d like|(?: \w+ly| most)? (?:want|prefer|wish|hope|plan|intend|rather)\b)"
    r"|\bwould you(?: \w+ly| most)? (?:like|love)\b"
)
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
    return rf"(?<![\w@./-])(?:{whole}|{alone})(?![\w@-]|\.\w)('s\b|'(?= ))?"


def without_preamble(question: str) -> str:
    """Drops what visitors say of themselves first, unless it bears on the person."""
    found = _PREAMBLE.fullmatch(question)
    return found[2] if found and not re.search(r"(?i)\byour?\b", found[1]) else question


def asks_a_wish(question: str) -> bool:
    """Where you live does not say where you would like to."""
    return bool(_WISH.search(question))


def untagged(question: str) -> str:
    """Without a label such as [draft] at its end, which no visitor would type."""
    return re.sub(r"(?<=\S) \[[\w ]{1,20}\]$", "", question)


def keywords(text: str) -> list[str]:
    """Stems in their order. C++ and Node.js stay whole, so that they are not C and Node."""
    found: list[str] = []
    for word in _WORD.findall(text.replace("’", "'")):
        if re.search(r"[+#]", word):
            found.append(word.lower())
        elif re.fullmatch(r"(?:[A-Za-z]{1,2}\.)+[A-Za-z]{1,2}", word):
            found.append(word.lower().replace(".", ""))
        else:
            found += terms(word.replace(".", " "))
    return list(dict.fromkeys(stem for stem in found if stem not in _FILLER))


def listed(items: Iterable[str]) -> str:
    *others, last = items
    comma = "; " if any("," in item for item in (*others, last)) else ", "
    return f"{comma.join(others)}{comma if comma != ', ' else ' '}and {last}" if others else last
