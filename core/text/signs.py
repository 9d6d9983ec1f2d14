"""The ways in which a figure is shown to be negative."""

import re

from core.text.units import CURRENCY

_NUMBER = r"(?P<number>\d[\d,]{0,24}(?:\.\d{1,12})?|\.\d{1,12})"
_BRACKETED = re.compile(
    rf"(?P<outer>(?:{CURRENCY}) ?)?\((?P<inner>(?:{CURRENCY}) ?)?{_NUMBER}(?P<unit> ?%)?\)"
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
_DIRECTION = re.compile(rf"(?<!\()\b(?:(?P<down>{_DOWN})|{_UP})\b(?!\))", re.IGNORECASE)
_FOLLOWS = re.compile(rf" (?:\w+ )?(?:{_DOWN})\b", re.IGNORECASE)
_REACH = 160


def with_minus_signs(text: str) -> str:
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


def may_be_negative(text: str, start: int, end: int) -> bool:
    """Whether words or brackets may carry the figure's sign, as in "a loss of 4.6"."""
    if text[start - 1 : start] == "(" and text.startswith(")", end):
        return True
    before = list(_DIRECTION.finditer(text, max(0, start - _REACH), start))
    return bool((before and before[-1]["down"]) or _FOLLOWS.match(text, end))
