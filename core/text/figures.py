"""Numbers in text, with their units, and when two of them agree."""

import math
import re
from dataclasses import dataclass, replace

from core.tables import Unit
from core.text.dates import Moment, find_moments
from core.text.numbers import Mark, decimal_mark, in_point_style, reads_both_ways
from core.text.superscripts import normalised, without_marks
from core.text.units import CURRENCIES, CURRENCY, UNIT, unit_named

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth
thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"""
BELOW_TWENTY = {word: value for value, word in enumerate(_SMALL.split())}
_CARDINAL = BELOW_TWENTY | {word: 10 * tens for tens, word in enumerate(_TENS.split(), 2)}
ORDINAL = {word: value for value, word in enumerate(_ORDINALS.split(), 1)}
_PARTS = {"half": 2, "third": 3, "quarter": 4, "fifth": 5, "tenth": 10}
_SCALES = {
    "dozen": 12, "hundred": 1e2, "thousand": 1e3, "lakh": 1e5, "million": 1e6, "crore": 1e7,
    "billion": 1e9, "trillion": 1e12, "k": 1e3, "m": 1e6, "mn": 1e6, "b": 1e9, "bn": 1e9,
    "mm": 1e6, "tn": 1e12,
}  # fmt: skip
_SCALES_ELSEWHERE = {
    1e3: "tausend|tsd.|tsd|mille|mila|mil|duizend|тыс.|тысяч|тысячи",
    1e6: "millionen|mio.|mio|millions|millones|millón|milioni|milione|milhões|milhão|miljoen|mln"
         "|млн|миллиона|миллионов",
    1e9: "milliarden|milliarde|mrd.|mrd|milliards|milliard|mil millones|miliardi|miliardo|bilhões"
         "|bilhão|mil milhões|miljard|mld|млрд|миллиарда|миллиардов",
    1e12: "billionen|billones|billón|трлн",
}  # fmt: skip
_FOREIGN = {word: size for size, words in _SCALES_ELSEWHERE.items() for word in words.split("|")}
# These multiply each other: 千万 is ten million.
_MYRIADS = {
    "百": 1e2, "千": 1e3, "천": 1e3, "万": 1e4, "萬": 1e4, "만": 1e4, "亿": 1e8, "億": 1e8,
    "억": 1e8, "兆": 1e12, "조": 1e12,
}  # fmt: skip
# In 千米 and 兆瓦, the first character belongs to the unit.
_MYRIAD = "[百千천]?[万萬만]?[亿億억]|[百千천]?[万萬만]|[千천兆조](?![米克瓦卡焦伏赫升帕字])"
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_LETTER = rf"[^\W{_UNSPACED}]"
_COUNTS_ELSEWHERE = (
    "zwei drei vier fünf sechs sieben acht neun zehn - zwölf",
    "- tres cuatro cinco seis siete ocho nueve diez - doce",
    "deux trois quatre cinq - - huit neuf dix onze douze",
)
_CARDINAL |= {
    word: value
    for words in _COUNTS_ELSEWHERE
    for value, word in enumerate(words.split(), 2)
    if word != "-"
}
_TENS_ELSEWHERE = (
    "zwanzig dreißig vierzig fünfzig sechzig siebzig achtzig neunzig",
    "veinte treinta cuarenta cincuenta sesenta setenta ochenta noventa",
)
_CARDINAL |= {w: 10 * n for words in _TENS_ELSEWHERE for n, w in enumerate(words.split(), 2)}
_HEDGES = {
    "about": "about|around|roughly|approximately|approx.|nearly|almost|some|close to|circa|~"
    "|rund|etwa|knapp|ungefähr|ca.|unos|unas|casi|cerca de|alrededor de|environ|près de|约|近",
    "over": "more than|over|above|at least|upwards of|in excess of|greater than|no fewer than"
    "|mehr als|über|mindestens|más de|plus de|超过",
    "under": "less than|fewer than|under|below|at most|up to|no more than"
    "|weniger als|unter|bis zu|menos de|moins de",
}
_HEDGE_KIND = {word: kind for kind, words in _HEDGES.items() for word in words.split("|")}
_HEDGE = re.compile(
    rf"(?<!{_LETTER})(?:just |well )?({'|'.join(map(re.escape, _HEDGE_KIND))}) ?$", re.IGNORECASE
)
_SCALE_WORD = "dozen|hundred|thousand|lakh|million|crore|billion|trillion"
_WORD = rf"(?:{'|'.join(_CARDINAL)})\b"
_FIGURE = re.compile(
    rf"""
    (?:(?P<currency>{CURRENCY})\s?
      | (?<!{_LETTER})(?<!\.) (?<!\d,(?=\d{{3}}\b)) (?<![^\W\d]-(?=\d|zero)) )
    (?: (?P<sign>(?(currency)|(?<![^\s(=]))(?:−−|[-−]))?
        (?P<digits> (?:\d{{1,3}}(?:,\d{{3}}){{1,6}} | \d\d?(?:,\d\d){{1,4}},\d{{3}})
                    (?!\d)(?:[.·]\d{{1,12}})?
                  | \d{{1,18}}(?:[.·]\d{{1,12}})? | \.\d{{1,12}} ) (?!\.?\d)
        (?: (?:(?P<times>\s?[×x]\s?10) | (?<=10)(?<![\d.,]10) | (?<=2)(?<![\d.,]2))
            (?P<power> [⁺⁻]?[⁰¹²³⁴-⁹]{{1,2}} | \^[-−]?\d{{1,2}} | \^\([-−]?\d{{1,2}}\)
                     | (?(times)\([-−]?\d{{1,2}}\)|(?!)) ) )?
        (?P<suffix>st|nd|rd|th|'?s)?
      | (?:(?P<count>a|one|two|three|four)[\s-](?P<part>third|quarter|fifth|tenth)s?(?=\sof\b)
          | (?<!first\s)(?<!second\s)(?P<half>half)(?=\s(?:of|the|its|their|all)\b))
      | (?P<ordinal>(?:(?:{_TENS.replace(" ", "|")})-)?(?:{"|".join(ORDINAL)}))
      | (?P<words> (?:{_WORD} | (?:half\s)?a(?=\s(?:{_SCALE_WORD})\b))
          (?: [\s-](?:{_SCALE_WORD})\b (?:(?:\sand)?\s{_WORD})?
            | (?<=ty)(?:\s-\s|[\s-]){_WORD} | \sand\sa\shalf ){{0,12}} )
    )
    (?P<scale> [\s-]?(?:{_SCALE_WORD})\b | \s?(?:bn|mn|tn|(?-i:MM))\b | k\b
      | (?(currency)(?:mm?|b)\b|(?-i:M)\b) | \s?[多余]?(?:{_MYRIAD})
      | \s?(?:{"|".join(map(re.escape, sorted(_FOREIGN, key=len, reverse=True)))})(?!\w) )?
    (?: (?(scale)(?:\sde\s|\sd['’]|\sdi\s|[\s-])?|[\s-]?) (?P<unit>{UNIT}) | x )?
    (?: (?!{_LETTER}) | (?<=[{_UNSPACED}]) )
    """,
    re.VERBOSE | re.IGNORECASE,
)
# Matching without case would take these for plain letters.
_LOOKALIKES = str.maketrans("ſİı\u212a％．٫", "sIiK%..")
_HAS_MARK = re.compile(r"\d[., ]\d")
_LABEL = re.compile(r"\b(?:passage|source|document)(?: ID)? $", re.IGNORECASE)
_RANGE = re.compile(r"\s?[-–—/]\s?| to | and | or | bis | und | auf | a | à |[至到~]")
# How far a round figure may lie from the exact one: bare, and after "about".
_ROUNDING, _HEDGED = 0.05, 0.12
# The kinds of figure that may be a sum of money.
SUMS = ("", *CURRENCIES)
_UNSIGNED = r"(?P<number>\d[\d,]{0,24}(?:\.\d{1,12})?|\.\d{1,12})"
_BRACKETED = re.compile(
    rf"(?P<outer>(?:{CURRENCY}) ?)?\((?P<inner>(?:{CURRENCY}) ?)?{_UNSIGNED}(?P<unit> ?%)?\)"
)
_SIGNED = re.compile(rf"(?<![^\s(=])(?<!\d )[-−–](?P<currency>(?:{CURRENCY}) ?)?(?=\.?\d)")
# Elsewhere, brackets hold an aside: "12 patients (4.6%)".
_STATES_IT = re.compile(r"(?:[:=|]|\b(?:is|are|was|were|of|to|from|by|at)) $")
_YEAR = re.compile(r"(?:1\d|20)\d\d")
_DOWN = (
    r"los[st]\w*|deficits?|negative|minus|down|lower|less|f[ae]ll\w*|drop\w*|declin\w+|decreas\w+"
    r"|reduc\w+|shr[aiu]nk\w*|cuts?|use[ds]?|outflows?|spen[dt]\w*|paid|pay\w*|repa[iy]\w*|bought"
    r"|(?:re)?purchas\w+|expen\w+|capex|costs?|charges?|invested|dividends|depreciation|allowance"
)
_UP = r"gr[eo]w\w*|r[io]se\w*|increas\w+|gain\w*|up|higher|positive|inflows?|provided|generated"
# "Income (loss)" says nothing of the sign.
_DIRECTION = re.compile(rf"\b(?=[a-z])(?<!\()(?:(?P<down>{_DOWN})|{_UP})\b(?!\))", re.IGNORECASE)
_FOLLOWS = re.compile(rf" (?:\w+ )?(?:{_DOWN})\b", re.IGNORECASE)
_REACH = 160


@dataclass(frozen=True)
class Figure:
    """`kind` is a dimension, "year", "decade", "ordinal", "date", or "" for a plain number.

    `value` and `step`, the place of the last digit that counts, are in the dimension's base unit.
    """

    start: int
    end: int
    kind: str
    value: float = 0
    step: float = 0
    unit: float = 1
    hedge: str = ""
    hedge_start: int = 0
    moment: Moment | None = None
    # "One" and "first" are more often words than figures, and "source 2" is a citation.
    loose: bool = False
    # Its sign may stand in the words around it.
    either_sign: bool = False
    # Such as "million", if its value takes in a scale that is stated elsewhere.
    scale: str = ""
    # If nothing settles the decimal mark of 1.250, its other reading is this many times `value`.
    doubt: float = 0
    # What its own scale word multiplies it by.
    multiple: float = 1


def in_scale(figure: Figure, unit: Unit, currency: str = "") -> Figure:
    if figure.kind not in ("", "year", *CURRENCIES):
        return figure
    scale, kind = unit.removesuffix("s"), figure.kind if figure.kind in CURRENCIES else currency
    value, step = figure.value * _SCALES[scale], figure.step * _SCALES[scale]
    return replace(figure, kind=kind, value=value, step=step, scale=scale)


def as_printed(figure: Figure) -> Figure:
    multiple = _SCALES.get(figure.scale, 1)
    return replace(figure, value=figure.value / multiple, step=figure.step / multiple, scale="")


def _readings(claimed: Figure, given: Figure) -> list[Figure]:
    """A claim may repeat a cell without its scale, or put its sign into words."""
    readings = [given]
    if given.scale:
        # A table prints its currency once, if at all.
        kind = claimed.kind if comparable(claimed, given) and claimed.kind in SUMS else given.kind
        readings = [replace(given, kind=kind)]
        # $10.2 million is no rounding of 10,208,580 thousands.
        readings += [as_printed(given)] * (claimed.multiple == 1)
    for factor in {given.doubt, claimed.doubt and 1 / claimed.doubt} - {0}:
        readings += [replace(r, value=r.value * factor, step=r.step * factor) for r in readings[:2]]
    if (claimed.either_sign and given.value < 0) or (given.either_sign and claimed.value < 0):
        readings += [replace(each, value=-each.value) for each in readings]
    return readings


def find_figures(text: str, mark: Mark | None = None) -> list[Figure]:
    """`mark` is the decimal mark of the text's document. Without it, the text itself decides."""
    text = without_marks(text)
    if mark is None:
        mark = decimal_mark(text, "en") if _HAS_MARK.search(text) else "."
    moments = find_moments(text)
    pieces, position = [], 0
    for moment in moments:
        pieces += [text[position : moment.start], "\0" * (moment.end - moment.start)]
        position = moment.end
    masked = "".join([*pieces, text[position:]]).translate(_LOOKALIKES)
    masked = _with_minus_signs(in_point_style(masked, mark))
    matches = list(_FIGURE.finditer(masked))
    found = [_figure(match) for match in matches]
    for index in range(len(matches) - 1):
        if _RANGE.fullmatch(masked, matches[index].end(), matches[index + 1].start()):
            ends = matches[index], matches[index + 1], found[index], found[index + 1]
            found[index : index + 2] = _as_range(*ends)
    if mark == "?":
        found = [_in_doubt(text, *pair) for pair in zip(matches, found, strict=True)]
    found = _with_myriads_joined(matches, found)
    found += [Figure(each.start, each.end, "date", moment=each) for each in moments]
    return sorted(found, key=lambda figure: figure.start)


def _in_doubt(text: str, match: re.Match[str], figure: Figure) -> Figure:
    is_open = match["digits"] and reads_both_ways(text[match.start("digits") : match.end("digits")])
    return replace(figure, doubt=1e-3) if is_open else figure


def _with_myriads_joined(matches: list[re.Match[str]], found: list[Figure]) -> list[Figure]:
    """3亿5000万 is one figure."""
    joined = found[:1]
    for before, figure in zip(matches, found[1:], strict=False):
        last, scale = joined[-1], before["scale"] or ""
        goes_on = last.end == figure.start and scale[-1:] in _MYRIADS and not before["unit"]
        if goes_on and figure.value / figure.unit < _multiple(scale):
            kind = last.kind or ("" if figure.kind == "year" else figure.kind)
            value = last.value * figure.unit + math.copysign(figure.value, last.value)
            whole = replace(last, end=figure.end, kind=kind, value=value)
            joined[-1] = replace(whole, step=figure.step, unit=figure.unit)
        else:
            joined.append(figure)
    return joined


def _multiple(scale: str) -> float:
    word = scale.strip().strip("-").lower()
    return _SCALES.get(word) or _FOREIGN.get(word) or math.prod(_MYRIADS.get(c, 1) for c in word)


def _figure(match: re.Match[str], scale: str = "", unit: str = "") -> Figure:
    multiple = _multiple(match["scale"] or scale)
    kind, size = unit_named(match["currency"] or (match["unit"] or unit).replace("-", " "))
    loose, step = False, 1.0
    if digits := match["digits"]:
        whole, _, decimals = re.sub(r"[^\d.]", "", digits.replace("·", ".")).partition(".")
        value = float(f"{whole}.{decimals}0") * (-1 if match["sign"] else 1)
        step = 10.0 ** (-len(decimals) or len(whole) - len(whole.rstrip("0") or "0"))
        if match["power"]:
            exponent = int(
                re.sub(r"[^\d-]", "", normalised(f"10{match['power']}")[2:].replace("−", "-"))
            )
            times = 10.0**exponent if match["times"] else abs(value) ** (exponent - 1)
            value, step = value * times, step * times
        elif suffix := match["suffix"]:
            kind, size = "decade" if suffix.lower().lstrip("'") == "s" else "ordinal", 1
            if kind == "decade" and value % 10:
                kind = "year" if value > 1000 else "time"
        elif digits.isdigit() and 1000 <= value <= 2100 and not kind and multiple == 1:
            kind = "year"
    elif match["ordinal"]:
        value = sum((ORDINAL | _CARDINAL).get(w, 0) for w in match["ordinal"].lower().split("-"))
        kind, size, loose = "ordinal", 1, value < 3
    elif match["words"]:
        value = _spelled(match["words"].lower())
        step = 10.0 ** (len(str(int(value))) - len(str(int(value)).rstrip("0") or "0"))
        loose = value == 1 and not kind
    else:
        count = _CARDINAL.get((match["count"] or "").lower(), 1)
        value = 100 * count / _PARTS.get((match["part"] or "").lower(), 2)
        kind, size, step = "share", 1, 5
    loose = loose or bool(_LABEL.search(match.string, max(0, match.start() - 12), match.start()))
    hedge = _HEDGE.search(match.string, max(0, match.start() - 24), match.start())
    if kind in ("year", "decade", "ordinal"):
        hedge = None
    return Figure(
        *match.span(),
        kind,
        value * multiple * size,
        step * multiple * size,
        size,
        _HEDGE_KIND.get(hedge[1].lower(), "") if hedge else "",
        hedge.start() if hedge else match.start(),
        loose=loose,
        multiple=multiple,
        either_sign=value > 0 and _may_be_negative(match.string, *match.span()),
    )


def _spelled(words: str) -> float:
    total = group = 0.0
    for word in re.split(r"[\s-]", words.replace("half a ", "half ").replace(" a half", " half")):
        if word in ("hundred", "dozen"):
            group = (group or 1) * _SCALES[word]
        elif word in _SCALES:
            total, group = total + (group or 1) * _SCALES[word], 0
        else:
            group += 0.5 if word == "half" else _CARDINAL.get(word, 0)
    return total + group


def _as_range(left: re.Match[str], right: re.Match[str], low: Figure, high: Figure) -> list[Figure]:
    """The ends of "3 to 5 million", "$3-5" and "1914–18" share what only one of them shows."""
    if low.kind == "year":
        short = len(right[0]) == 2 and right[0].isdigit() and right.start() - left.end() == 1
        year = low.value // 100 * 100 + high.value
        if short and year > low.value:
            high = replace(high, kind="year", value=year)
    elif high.kind not in ("year", "decade", "ordinal") and not (left["scale"] or low.loose):
        wide = _figure(left, right["scale"] or "", right["unit"] or "")
        if not left["unit"] and (not right["scale"] or wide.value <= high.value):
            low = wide
        if left["currency"] and not high.kind and right.start() - left.end() == 1:
            high = replace(high, kind=low.kind)
    return [low, high]


def comparable(claimed: Figure, given: Figure) -> bool:
    """Whether the two could stand for the same thing. A table may keep the unit in its header."""
    kinds = {claimed.kind, given.kind}
    return len(kinds) == 1 or ("" in kinds and not kinds & {"date", "decade", "ordinal", "year"})


def same(claimed: Figure, given: Figure) -> bool:
    return any(_same(claimed, reading) for reading in _readings(claimed, given))


def _same(claimed: Figure, given: Figure) -> bool:
    if claimed.moment or given.moment:
        if claimed.moment and given.moment:
            return claimed.moment.within(given.moment)
        readings = given.moment.readings if given.moment and claimed.kind == "year" else ()
        return any(len(reading) == 3 and reading[0] == claimed.value for reading in readings)
    if claimed.kind == given.kind == "decade":
        return (
            claimed.value in (given.value, given.value % 100) or claimed.value % 100 == given.value
        )
    if claimed.kind == given.kind:
        return _equal(claimed.value, given.value)
    unitless = {claimed.kind, given.kind} & {"", "ordinal"}
    return bool(unitless) and _equal(claimed.value / claimed.unit, given.value / given.unit)


def _equal(a: float, b: float) -> bool:
    return math.isclose(a, b, rel_tol=1e-14)


def rounds(claimed: Figure, given: Figure) -> bool:
    """Whether `claimed` is a fair rounding, conversion or bound of `given`."""
    return any(_rounds(claimed, reading) for reading in _readings(claimed, given))


def _rounds(claimed: Figure, given: Figure) -> bool:
    if claimed.kind == "decade":
        year = given.moment.readings[0][0] if given.moment else given.value
        span = 100 if claimed.value % 100 == 0 and claimed.value < 2000 else 10
        return given.kind in ("year", "date") and 0 <= year - claimed.value < span
    value = given.value
    if (claimed.kind, given.kind) == ("fahrenheit", "celsius"):
        value = value * 1.8 + 32
    elif (claimed.kind, given.kind) == ("celsius", "fahrenheit"):
        value = (value - 32) / 1.8
    elif claimed.kind != given.kind or claimed.kind in ("date", "year", "ordinal"):
        return False
    return _near(claimed, value) and {claimed.hedge, given.hedge} != {"over", "under"}


def _near(claimed: Figure, value: float) -> bool:
    gap = abs(claimed.value - value)
    if claimed.hedge in ("over", "under"):
        on_side = (value >= claimed.value) == (claimed.hedge == "over")
        return on_side and gap <= abs(claimed.value) / 2
    if claimed.hedge:
        return gap <= min(max(claimed.step * 0.99, abs(value) * 0.02), abs(value) * _HEDGED)
    return gap <= min(claimed.step * 0.5001, abs(value) * _ROUNDING)


def _with_minus_signs(text: str) -> str:
    """`(4.6)`, `$(4.6)` and `-$4.6` with the sign before the digits, at the same length."""

    def unbracketed(match: re.Match[str]) -> str:
        start, end = match.span()
        is_alone = not (text[:start].strip() or text[end:].strip()) if len(text) < 60 else False
        is_stated = _STATES_IT.search(text, max(0, start - 6), start) and (
            len(match["number"]) > 1 and not text[end : end + 2].strip().isdecimal()
        )
        is_amount = match["outer"] or text.startswith("%", end)
        if is_amount or ((is_alone or is_stated) and not _YEAR.fullmatch(match["number"])):
            currency = (match["outer"] or "") + (match["inner"] or "")
            return f"{currency}−−{match['number']}{match['unit'] or ''}"
        return match[0]

    return _SIGNED.sub(lambda m: f"{m['currency'] or ''}−", _BRACKETED.sub(unbracketed, text))


def _may_be_negative(text: str, start: int, end: int) -> bool:
    """Whether words or brackets may carry the figure's sign, as in "a loss of 4.6"."""
    if text[start - 1 : start] == "(" and text.startswith(")", end):
        return True
    before = list(_DIRECTION.finditer(text, max(0, start - _REACH), start))
    return bool((before and before[-1]["down"]) or _FOLLOWS.match(text, end))
