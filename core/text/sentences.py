"""Where sentences begin and end, by rules alone: every passage and claim goes through here."""

import re
from collections.abc import Iterator

# Followed by a name or an example, so they never end a sentence. Case matters: "5 ms." does.
_LEADING = """
Mr Mrs Ms Mx Dr Drs Prof Rev Fr Hon Gov Sen Rep Pres Gen Col Maj Capt Lt Sgt Adm Supt Messrs
St Mt Ft vs v cf Cf viz approx Approx incl excl esp resp e.g E.g i.e I.e a.k.a w.r.t eg ie
Hr Hrn Dipl Ing bzw ca Ca vgl Vgl ggf evtl inkl zzgl exkl sog bspw geb gest bzgl insb lt z.B
Z.B d.h D.h u.a z.T u.U v.a i.d.R
Sra Srta Sres Dra Dña Lic Avda Sta Sto ej p.ej aprox EE
MM Mme Mmes Mlle Mgr Pr Ste env p.ex c.-à-d av apr
"""
# Also ordinary words or sentence endings: abbreviations only when a number follows.
_BEFORE_NUMBER = """
no nos nr n p pp fig figs eq eqs vol vols ch chap sec sect art para ref refs tab ver ed op est c
tel ext abs abb bd kap s pág págs núm cap t min max
jan feb mar apr jun jul aug sep sept oct nov dec okt dez ene abr dic janv févr avr juil déc
"""
# These end a sentence only when a word that usually opens one comes next.
_EITHER = """
etc al inc ltd co corp bros jr sr dept univ ave blvd rd usw mio mrd chr jh str ud uds uu cía j.-c
"""
_OPENERS = """
The A An This That These Those It Its He She They We You I His Her Their Our There Then In On At
But However If When While After Before As For Each Some Many Most All What Which Who How Why
Der Die Das Ein Eine Er Sie Es Wir Ich Im Am Dann Danach Dies Diese Dieser Aber Doch Nach Bei Mit
El La Los Las Un Una En Este Esta Pero Sin Por Su Le Les Une Il Elle Ils Nous Ce Cette Mais Dans
"""
_AFTER_ORDINAL = """
Januar Februar März April Mai Juni Juli August September Oktober November Dezember Jahrhundert
Jahrhunderts Jh Auflage Platz Klasse Stock Mal Geburtstag Lebensjahr Kapitel
"""
_BEFORE_ORDINAL = "am im vom zum zur beim der dem den des das ihrem ihren seinem seinen"

LEADING, BEFORE_NUMBER, EITHER, OPENERS, AFTER_ORDINAL, BEFORE_ORDINAL = (
    frozenset(words.split())
    for words in (_LEADING, _BEFORE_NUMBER, _EITHER, _OPENERS, _AFTER_ORDINAL, _BEFORE_ORDINAL)
)

_BOUNDARY = re.compile(
    r"""
      [\n\r\u2028\u2029]
    | [。！？｡।؟]++ [」』）】》”’"')]*+
    | (?<![.!?…]) (?P<stop>[.!?…]++) (?:["'”’“‘»«)\]*_]|\s»(?=\s|$))*+
      (?:\[\d{1,3}\])*+ (?=\s)
    | [!?](?=[\u3040-\u30ff\u4e00-\u9fff])
    """,
    re.VERBOSE,
)
_NEXT_WORD = re.compile(r"""\s*+["'“‘„«»(\[¿¡*_]*+\s?(\w+\.?|\S)""")
_DOTTED = re.compile(r"(?:[^\W\d_]{1,2}\.-?)+[^\W\d_]")
_LIST_NUMBER = re.compile(r"\d{1,3}(?:\.\d{1,3})*|[IVX]{1,5}|[a-z]")
_LOOK_BACK = 40
_LONGEST_PIECE = 600


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """The start and end of each sentence. Only white space lies between them."""
    spans: list[tuple[int, int]] = []
    start = 0
    for boundary in _BOUNDARY.finditer(text):
        if _ends_sentence(text, start, boundary):
            _add_span(spans, text, start, boundary.end())
            start = boundary.end()
    _add_span(spans, text, start, len(text))
    return spans


def split_sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]


def short_spans(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """A sentence in pieces that a small model can read, cut at the strongest late pause."""
    while end - start > _LONGEST_PIECE:
        window = (start + _LONGEST_PIECE // 2, start + _LONGEST_PIECE)
        cuts = (text.rfind(mark, *window) + 1 for mark in (". ", "; ", ", ", " "))
        cut = next((cut for cut in cuts if cut), window[1])
        yield start, cut
        start = cut
    yield start, end


def _add_span(spans: list[tuple[int, int]], text: str, start: int, end: int) -> None:
    piece = text[start:end].lstrip()
    if piece:
        first = end - len(piece)
        spans.append((first, first + len(piece.rstrip())))


def _ends_sentence(text: str, start: int, boundary: re.Match[str]) -> bool:
    if boundary["stop"] is None:
        # Japanese carries on after a closed quotation: 「はい。」と言った。
        return not (boundary[0][-1] in "」』" and text.startswith(("と", "って"), boundary.end()))
    following = _NEXT_WORD.match(text, boundary.end())
    if following is None:
        return True
    after = following[1]
    words = text[max(start, boundary.start() - _LOOK_BACK) : boundary.start()].split()
    word = words[-1].lstrip("\"'“‘„«([¿¡*_") if words else ""
    if after[0] in ".,;:" or boundary["stop"] != ".":
        return not (after[0].islower() or after[0] in ".,;:")
    if word in LEADING:
        return False
    if after[0].islower():
        # Names such as "pg_dump" and "mRNA" open sentences; a short word may be an abbreviation.
        return boundary[0] == "." and len(word) > 5 and word.isalpha() and word.islower()
    if boundary[0] != ".":
        return True
    if after[0].isdigit() and word.lower() in BEFORE_NUMBER:
        return False
    if len(words) == 1 and _LIST_NUMBER.fullmatch(word):
        return False
    if word.isdigit() and len(word) <= 3:
        before = words[-2].lower() if len(words) > 1 else ""
        is_ordinal = after.rstrip(".") in AFTER_ORDINAL or before in BEFORE_ORDINAL
        return not is_ordinal or after in OPENERS
    if len(word) == 1 and word.isalpha():
        is_initial = word.isupper() or (len(after) == 2 and after.endswith("."))
        return after in OPENERS or not is_initial
    if word.lower() in EITHER or ("." in word and _DOTTED.fullmatch(word)):
        return after in OPENERS
    return True
