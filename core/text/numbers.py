"""Digits with their groupers and decimal mark: 1,250.5, 1.250,5, 1 250,5 and 1'250.5."""

import re
from collections import Counter
from collections.abc import Iterable
from decimal import Decimal
from typing import Literal

from core.errors import BadInput

# "?": nothing settles it, so 1.250 and 1,250 may each be read both ways.
Mark = Literal[".", ",", "?"]

_SPACES = " \xa0\u2009\u202f"
_STYLES: dict[Mark, re.Pattern[str]] = {
    ".": re.compile(
        rf"^(?:(?!0)\d{{1,3}}(?:[,'’{_SPACES}]\d{{3}})+|(?!0)\d\d?(?:,\d\d)+,\d{{3}}|\d+)(?:\.\d+)?"
        r"|^\.\d+"
    ),
    ",": re.compile(rf"^(?:(?!0)\d{{1,3}}(?:[.'’{_SPACES}]\d{{3}})+|\d+)(?:,\d+)?"),
}
_RUN = re.compile(r"(?<!\d)(?<!\d[.,])\d++(?:[.,]\d++|['’\xa0\u2009\u202f]\d{3}(?!\d))++")
_SPACED = re.compile(r"(?<!\d)(?<!\d[ .,/:–-])(?!0)\d{1,3}(?: \d{3}(?!\d)){1,6}+(?! \d)")
_GROUPED = re.compile(r"\d[.,]\d{3}(?!\d)")
# Beside one of these, 3.1 is no section's number, and 1,2 no list.
_MEASURES = re.compile(r"\s?(?:[%€$£]|(?i:mi[lo]|mrd|bil|bn|per ?cent|prozent|eur|k[gm]\b))")
_POINT_WORDS = "the of and to is are were for with from by that which its had has at or than"
_COMMA_WORDS = """der das und den dem von mit für auf ist sind wurde wurden im zum zur bei eine
einer einen nicht betrug hatte sich aus nach rund les des une est dans pour avec sont du au aux
sur il della dei che nel sono gli het een zijn voor werd não uma são foi em och är för og til
się jest oraz ve bir"""
# Spain writes 1,5 and Mexico 1.5.
_EITHER_WORDS = "el los las del por una fue con para que millones"
_WORDS: dict[str, Mark] = {
    **dict.fromkeys(_POINT_WORDS.split(), "."),
    **dict.fromkeys(_COMMA_WORDS.split(), ","),
    **dict.fromkeys(_EITHER_WORDS.split(), "?"),
}
_WORD = re.compile(
    r"(?P<comma>[а-яё]{3,}|\b(?:Mio|Mrd|Millionen|Milliarden|Prozent)\b)"
    r"|(?P<point>[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]{2}|[$£] ?\d)|[^\W\d_]+"
)
_COMMA_LANGUAGES = (
    "af az be bg bs ca cs da de el et eu fi fr gl hr hu id is it ka kk lt lv mk nb nl nn no pl pt "
    "ro ru sk sl sq sr sv tr uk vi"
)
_SAMPLE, _MANY = 20_000, 3
_LONGEST_TYPED = 40
# Bounded: a typed number has at most 40 characters.
_TYPED = re.compile(r"(?:([-−–])|\+)?\s?(.+?)\.?(?:[eE]([-+]?\d{1,3}))?")
_DOLLARS = re.compile(r"(?i)(?:US)?\$|USD")


def read_number(written: str, mark: Mark) -> Decimal | None:
    """None unless it is a well-formed number with that decimal mark."""
    if mark == "?" or not _STYLES[mark].fullmatch(written):
        return None
    return Decimal(re.sub(rf"[^\d{mark}]", "", written).replace(",", "."))


def marks_of(written: str) -> list[Mark]:
    """The decimal marks with which it is a number."""
    return [mark for mark, style in _STYLES.items() if style.fullmatch(written)]


def reads_both_ways(written: str) -> bool:
    return len(marks_of(written)) == 2 and bool(_GROUPED.search(written))


def typed_number(
    typed: str,
    least: float = 0,
    most: float = 10**18,
    *,
    whole: bool = True,
    dollars: bool = False,
    mark: Mark = "?",
) -> Decimal:
    """What a person meant by a field or option, or an error that says why that is not known.

    1,250 and 1.250 are both 1250 if it must be `whole`. If not they are refused, unless what
    they hold is the decimal `mark`.
    """
    text, shown = typed.strip(), f"“{typed.strip()[:_LONGEST_TYPED]}”"
    if not text:
        raise BadInput("Enter a number.")
    text = (_DOLLARS.sub("", text, 1).strip() if dollars else text).replace("_", "")
    parts = _TYPED.fullmatch(text) if len(text) <= _LONGEST_TYPED else None
    if parts is None or not (marks := marks_of(written := parts[2])):
        raise BadInput(f"{shown} is not {'an amount in US dollars' if dollars else 'a number'}.")
    readings = {each: read_number(written, each) or Decimal(0) for each in marks}
    value = max(readings.values())
    if reads_both_ways(written) and (parts[3] or not whole):
        if mark not in written:
            small = f"{min(readings.values()).normalize():f}"
            raise BadInput(f"{shown} can be read in two ways. Write {value} or {as_typed(small)}.")
        value = readings[mark]
    value = (-value if parts[1] else value).scaleb(int(parts[3] or 0))
    if not Decimal(str(least)) <= value <= Decimal(str(most)):
        bound = f"less than {least:,}" if value < Decimal(str(least)) else f"more than {most:,}"
        raise BadInput(f"{shown} cannot be used: it is {bound}.")
    if whole and value != int(value):
        raise BadInput(f"{shown} is not a whole number.")
    return value


def as_typed(number: float | str) -> str:
    """Written so that `typed_number` reads it in one way only."""
    text = f"{Decimal(str(number)).normalize():f}"
    return text + "0" * reads_both_ways(text)


def mark_shown_by(numbers: Iterable[str]) -> Mark:
    """What most of those say that can be read in one way only."""
    return _most(marks[0] for marks in map(marks_of, numbers) if len(marks) == 1)


def mark_of_language(language: str) -> Mark:
    if language in ("", "es"):
        return "?"
    return "," if language in _COMMA_LANGUAGES.split() else "."


def decimal_mark(text: str, language: str = "") -> Mark:
    """By the text's figures, or else by its words, or else by `language`, a two-letter code.

    An identifier often takes an English table for French, so `language` alone never makes a
    decimal mark of the comma in 1,250.
    """
    runs = list(_RUN.finditer(text))
    # With the likes of 3,104,563 among them, one mistyped amount does not decide.
    telling = (run[0] for run in runs if _is_amount(run) or run[0].count(",") > 1)
    if (sure := mark_shown_by(telling)) != "?":
        return sure
    shown = [marks[0] for run in runs if len(marks := marks_of(run[0])) == 1]
    likely = _most(shown)
    if (worded := _mark_of_words(text)) and worded != "?":
        is_belied = len(shown) >= _MANY and worded not in shown
        return "?" if is_belied else worded
    if likely != "?" or worded:
        return likely
    return "." if mark_of_language(language) == "." else "?"


def _is_amount(run: re.Match[str]) -> bool:
    before = run.string[max(0, run.start() - 2) : run.start()].rstrip()
    has_both = "." in run[0] and "," in run[0]
    return has_both or before.endswith(tuple("$€£")) or bool(_MEASURES.match(run.string, run.end()))


def _mark_of_words(text: str) -> Mark | None:
    votes: Counter[Mark] = Counter()
    for word in _WORD.finditer(text, 0, _SAMPLE):
        if word.lastgroup:
            votes["," if word.lastgroup == "comma" else "."] += 1
        elif mark := _WORDS.get(word[0].lower()):
            # A capital may make a name: Las Vegas, Du Pont.
            votes.update([mark] if word[0].islower() or not (word.start() or mark == "?") else [])
    return _most(votes.elements()) if votes else None


def _most(marks: Iterable[Mark]) -> Mark:
    ranked = Counter(marks).most_common(2)
    is_tied = len(ranked) == 2 and ranked[0][1] == ranked[1][1]
    return ranked[0][0] if ranked and not is_tied else "?"


def in_point_style(text: str, mark: Mark) -> str:
    """Every number as 1,250.5, at the same length. A number that reads one way only is read so.

    With no known mark, 1.250 and 1,250 are both taken for the likelier, 1250.
    """

    def restyled(run: re.Match[str]) -> str:
        marks = marks_of(run[0])
        # In English, 1,2 is a list and 10.100.200.250 an address.
        is_comma = marks == [","] and (mark != "." or _is_amount(run))
        is_grouped = mark == "?" and "." in run[0] and reads_both_ways(run[0])
        if is_comma or is_grouped or (mark == "," and "," in marks):
            return re.sub(r"\D", lambda each: "." if each[0] == "," else ",", run[0])
        return re.sub(r"[^\d.]", ",", run[0]) if marks else run[0]

    def joined(run: re.Match[str]) -> str:
        start, end = run.span()
        in_prose = text[max(0, start - 2) : start].islower() and text[end : end + 2].islower()
        # Otherwise they may be the cells of a row.
        is_one = " 0" in run[0] or (not has_other_grouper and (mark != "." or in_prose))
        return run[0].replace(" ", "\xa0") if is_one else run[0]

    has_other_grouper = bool(_GROUPED.search(text))
    return _RUN.sub(restyled, _SPACED.sub(joined, text))
