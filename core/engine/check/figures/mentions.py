"""Reads what a sentence says of each of its figures: of what, for when, and in which role."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import Literal

from core.engine.check.figures.vocabulary import (
    LIGHT,
    MOVEMENT,
    MOVES,
    PARTICLE,
    REPORTING,
    Words,
    blanked,
    direction,
    periods_in,
    words_of,
)
from core.engine.check.sources import figures_in
from core.text.figures import Figure
from core.text.periods import Period

# "base" is a level that another is compared with, and "multiple" is as in "doubled".
Role = Literal["level", "base", "change", "multiple"]

_NAME_NUMBER = re.compile(
    r"(?:(?:(?<=\w )|(?<=\())[A-Z][a-z]+ |^(?!In |At |By |Of )[A-Z][a-z]+ |#|No\. |\baged? )$"
)
# "The three years shown" counts a table's own columns, and "due in 1-3 years" names one.
_COUNTED = re.compile(
    r"(?i)\b(?:the|these|all|its) (?:last |past )?"
    r"(two|three|four|five|six|\d(?=[ -](?:year|quarter)))\b(?![ -](?:[mb]illion|per|times))"
)
_BRAND = re.compile(r"(?<![\w$€£.,])\d[A-Z]\b")
_AGE = re.compile(r"\b\d+-year-old")
_TERM = re.compile(
    r"\b(?:in|within|after|than|beyond) ((?:\d\d?|[a-z]+)(?:[-–]| to ))?(?:\d\d?|[a-z]+) years?\b"
)
_BREAK = re.compile(
    r"(?<![a-z]),|,(?! (?!and )\w+(?: \w+)?,? and [a-z][^#]{0,600}+$)|[;:(—=|]| [–-] "
    r"|\b(?:while|whereas|but|versus|vs|against|compared|out of|than|or|so)\b"
)
_JOINT = re.compile(r"\b(?:and|from|to|on|of|at|with)\b(?: an?| the)?[\s~]*$|(?<!- )\band\b")
_LAST_JOINT = re.compile(r"\b(?:and|from|to|on|of|at)\s*$")
# In "5 on net sales of 7", the words between are the second figure's.
_NAMES_NEXT = re.compile(r" (?:(?:in|for) @+ )?(?=(?:on|and|with) [^@,;]+ of\s*$)")
# What follows these words qualifies a figure, and names something else.
_ASIDE = re.compile(
    r"\b(?:(?:after|before)(?![ -](?:\w+ ){0,2}tax)|excluding|including|net of|due to|driven by"
    r"|because|reflecting|thanks to|owing to|despite|helped by|led by|as a result of)\b[^,;#]*",
    re.IGNORECASE,
)
EXCLUDING = re.compile(
    r"\b(?:excluding|outside|without|(?:apart|aside) from|other than|stripping out)\b[^,;#]*", re.I
)
_RANGE = re.compile(r"\b(?:ran|runs?|rang\w+|varie[sd]|spanned) from +#+ +to +#+")
_BASE = re.compile(
    r"\b(?:from|versus|vs\.?|against|compared (?:with|to)|than|(?:up|down) on)\s*$", re.I
)
_CHANGE_BEFORE = re.compile(
    rf"\b(?:(?:{MOVES}|differ\w+|moved|exceed\w*|outpaced)\b"
    r"(?:(?: \w+ly| just| some| another| a further| an? \w+)?"
    r"|(?:(?! to | from | at )[^#,;]){0,80}\b(?:by|of))"
    r"|(?:growth|increase|decrease|decline|change|rise|drop|difference)\b[^#;]{0,160} (?:was|is))"
    r"\s*$",
    re.IGNORECASE,
)
_CHANGE_AFTER = re.compile(
    r" (?:year[ -]o\w+[ -]year )?(?:more|less|fewer|higher|lower|above|below|larger|smaller|greater"
    r"|increase|decrease|decline|rise|drop|jump|fall|growth|reduction|improvement)\b"
)
_MORE = re.compile(r" (?:(?P<up>more|above|larger|greater)|less|fewer|below|smaller)\b")
ADDED = re.compile(r"\badded(?: an?(?: \w+)?)?\s*$")
_EITHER_WAY = re.compile(r"increase\W+(?:or )?decrease|decrease\W+(?:or )?increase")
_SEVERAL = re.compile(r"@(?:,? and | to | through |, | ?[-–] ?)@")
_GAIN = re.compile(r"\bgain of\s*$")
EARLIER = re.compile(
    r"\b(?:(?:prior|previous|preceding)[ -](?:fiscal )?(?:year|quarter|period)|year[ -]ago"
    r"|(?:year|quarter)[ -](?:earlier|before)|last year|(?:start|beginning) of)\b"
    r"|\b(?:began|opened|started) (?:the year|@)"
)
_NO_BOUND = re.compile(rf"\b(?:add\w*|sum\w*|went|moved|{MOVES}) up to $")
_SINCE = re.compile(
    r"\b(?:from|since|than|versus|vs\.?|against|compared (?:with|to))(?: in| at)? $", re.I
)
_WORKED_OUT = re.compile(
    r"\b(?:(?<!weighted[ -])averag\w+|mean|combined|together|sum|add(?:s|ed)?|across|ratio"
    r"|proportion|percentage|per(?! (?:\w+ )?share))\b",
    re.IGNORECASE,
)
_A_MOVE = re.compile(rf"\b(?:the|an?|its) (?:{MOVES}) in\b", re.IGNORECASE)
_MULTIPLES = {"doubl": 2, "twice": 2, "tripl": 3, "quadr": 4, "halve": 0.5}
_FRACTIONS = {"half": 50, "third": 100 / 3, "quarter": 25, "fifth": 20, "tenth": 10}
_IN_WORDS = re.compile(
    r"\b(?P<hedge>(?:more than|over|less than|nearly|almost|about|roughly) )?"
    r"(?:(?P<multiple>doubl(?:ed|ing)|twice|tripl(?:ed|ing)|quadrupled|halved"
    r"|(?:double|triple|quadruple)(?= (?:the|its|their|that|those|what)\b))"
    r"|(?:a |one[ -]|(?P<two>two[ -]))?(?P<part>half|third|quarter|fifth|tenth)s?)\b"
)
_HEDGES = {"more": "over", "over": "over", "less": "under"}


@dataclass(frozen=True)
class Mention:
    """`own` are the words that say what it measures, and `near` those that help to.

    `before` and `after` are its clause on either side. `periods` are its own or, failing that,
    the sentence's; `is_earlier` then says that it belongs to the time before them.
    """

    figure: Figure
    written: str
    role: Role = "level"
    own: Words = frozenset()
    near: Words = frozenset()
    periods: tuple[Period, ...] = ()
    is_earlier: bool = False
    # For a change: only the period that it is measured from is named.
    is_since: bool = False
    direction: int = 0
    before: str = ""
    after: str = ""
    start: int = 0
    end: int = 0
    # It is one of a list whose items could not be told apart.
    is_vague: bool = False
    # Its clause names no subject, so `own` is a neighbour's.
    is_borrowed: bool = False

    @property
    def said(self) -> Words:
        return self.own | self.near

    @property
    def subject(self) -> Words:
        return self.own - REPORTING - LIGHT

    @property
    def clause(self) -> str:
        return f"{self.before} # {self.after}"

    @property
    def is_worked_out(self) -> bool:
        is_spread = len({period.year for period in self.periods if period.year}) > 1
        return (
            is_spread
            or self.role in ("change", "multiple")
            or bool(_WORKED_OUT.search(self.clause))
            or bool(EXCLUDING.search(self.clause))
            or bool(_A_MOVE.search(self.before))
        )


def amounts_in(text: str, figures: Sequence[Figure] | None = None) -> list[Figure]:
    """The figures that measure something: not dates, periods or the 12 of "Store 12"."""
    names = [(period.start, period.end) for period in periods_in(text)]
    names += [
        match.span()
        for pattern in (_COUNTED, _TERM, _BRAND, _AGE)
        for match in pattern.finditer(text)
    ]
    worded = list(_in_words(text))
    names += [(each.start, each.end) for each in worded]
    found = [
        each
        for each in (figures_in(text) if figures is None else figures)
        if not (each.loose or each.moment or each.kind in ("decade", "ordinal"))
        and not any(start <= each.start < end for start, end in names)
        and not (
            text[each.start : each.end].isdecimal()
            and _NAME_NUMBER.search(text[: each.start][-40:])
        )
    ]
    found = [replace(each, kind="") if each.kind == "year" else each for each in found]
    found = [
        replace(each, hedge="", hedge_start=each.start)
        if _NO_BOUND.search(text[: each.start][-24:])
        else each
        for each in found
    ]
    return sorted([*found, *worded], key=lambda each: each.start)


def _in_words(text: str) -> Iterator[Figure]:
    for match in _IN_WORDS.finditer(text):
        hedge = _HEDGES.get(match["hedge"].split()[0], "about") if match["hedge"] else "about"
        start = match.end("hedge") if match["hedge"] else match.start()
        place = Figure(start, match.end(), "", hedge=hedge, hedge_start=match.start())
        if match["multiple"]:
            value = _MULTIPLES[match["multiple"][:5]]
            yield replace(place, kind="multiple", value=value, step=value / 5)
        elif text.endswith("by ", 0, match.start()):
            value = _FRACTIONS[match["part"]] * (2 if match["two"] else 1)
            yield replace(place, kind="share", value=value, step=5)


def masked(text: str, figures: Sequence[Figure]) -> str:
    """With "@" in place of each period and "#" in place of each figure, at the same length."""
    text = blanked(text, [(each.start, each.end) for each in periods_in(text)], "@")
    text = blanked(text, [match.span(1) for match in PARTICLE.finditer(text)])
    text = blanked(text, [match.span(1) for match in _COUNTED.finditer(text)])
    text = blanked(text, [(each.hedge_start, each.start) for each in figures])
    text = blanked(text, [(each.start, each.end) for each in figures], "#")
    return re.sub(r"\b[A-Z]{1,2}(?=#)", lambda prefix: " " * len(prefix[0]), text)


def subject_words(text: str) -> Words:
    return words_of(MOVEMENT.sub(" ", _ASIDE.sub(" ", text)))


def mentions_in(text: str, figures: Sequence[Figure]) -> list[Mention]:
    if not figures:
        return []
    mask = masked(text, figures)
    cuts = [_cut(mask, left.end, right.start) for left, right in pairwise(figures)]
    tail = _BREAK.search(mask, figures[-1].end)
    if tail and not subject_words(mask[: tail.start()]) - REPORTING:
        tail = None
    edges = [0, *cuts, tail.start() if tail else len(text)]
    found = [
        _mention(text, mask, figure, start, end)
        for figure, (start, end) in zip(figures, pairwise(edges), strict=True)
    ]
    if "respectively" in text:
        found = _in_turn(found, text, mask)
    found = _completed(_in_parallel(found), periods_in(text), mask)
    for span in _RANGE.finditer(mask):
        # The ends of a range are in no order of time.
        ends = [at for at, e in enumerate(found) if span.start() <= e.figure.start < span.end()]
        for at in ends:
            found[at] = replace(
                found[at], role="level", is_vague=True, is_earlier=False, direction=0
            )
    return [_spanning(each, found, text) for each in found]


@lru_cache(256)
def worked_out_in(text: str) -> set[int]:
    """Where the figures start that are given as a change or sum, which no level can contradict."""
    return {each.figure.start for each in mentions_in(text, amounts_in(text)) if each.is_worked_out}


def _spanning(mention: Mention, found: Sequence[Mention], text: str) -> Mention:
    """A change also has the period that it is measured from, wherever that is named."""
    if mention.role not in ("change", "multiple"):
        return mention
    changes = [each for each in found if each.role == mention.role and each is not mention]
    bases = [
        period
        for period in periods_in(text)
        if _SINCE.search(text[: period.start][-24:])
        and not any(each.start <= period.start < each.end for each in changes)
    ]
    bases += [
        p for each in found if each.role == "base" and not each.is_earlier for p in each.periods
    ]
    periods = tuple(dict.fromkeys([*mention.periods, *bases * (not changes or len(bases) == 1)]))
    return replace(mention, periods=periods, is_since=set(periods) <= set(bases), is_earlier=False)


def _cut(mask: str, start: int, end: int) -> int:
    """Where one figure's clause gives way to the next one's."""
    found = (each.search(mask, start, end) for each in (_BREAK, _LAST_JOINT, _JOINT))
    pause, last, joint = found
    if not pause and (lead := _NAMES_NEXT.match(mask, start, end)):
        return lead.end()
    # "5 and R&D, which is new, was 4"
    if pause and joint and not mask[start : joint.start()].strip():
        return joint.start()
    return next((each.start() for each in (pause, last, joint) if each), start)


def _mention(text: str, mask: str, figure: Figure, start: int, end: int) -> Mention:
    before, after = mask[start : figure.start], mask[figure.end : end]
    written = text[figure.start : figure.end]
    role: Role = "level"
    follows = _CHANGE_AFTER.match(after)
    is_gain = figure.kind in ("share", "points") and _GAIN.search(before)
    way = direction(before, words_of(before)) or bool(is_gain)
    if _EITHER_WAY.search(before):
        way = 0
    is_times = written.endswith("x") and not written[-2:].isalpha()
    if figure.kind == "multiple" or after.startswith(" times") or is_times:
        role = "multiple"
    elif follows or is_gain or ADDED.search(before) or _CHANGE_BEFORE.search(before):
        role = "change"
    elif _BASE.search(before):
        role = "base"
    elif figure.kind == "points":
        role = "change"
    if follows:
        more = _MORE.match(after)
        way = (1 if more["up"] else -1) if more else direction(follows[0]) or way
    periods = tuple(each for each in periods_in(text) if start <= each.start < end)
    later = tuple(each for each in periods if each.start > figure.start)
    if role in ("level", "base") and later and mask[figure.end : later[0].start].count(" ") < 6:
        periods = later[:1] if later[0].year and not _SEVERAL.search(after) else periods
    elif role == "base" and not later:
        periods = ()
    return Mention(
        figure,
        written,
        role,
        subject_words(f"{before} {after}"),
        periods=periods,
        is_earlier=role != "change" and bool(EARLIER.search(before + after)),
        direction=-1 if role == "change" and figure.value < 0 else way,
        before=before,
        after=after,
        start=start,
        end=end,
    )


def _in_turn(found: list[Mention], text: str, mask: str) -> list[Mention]:
    """In "5 and 4 in 2019 and 2018, respectively", each figure has the item in its place."""
    periods = [each for each in periods_in(text) if each.year]
    everything = frozenset[str]().union(*(each.own for each in found))
    if len(periods) == len(found):
        return [
            replace(each, periods=(period,), own=everything)
            for each, period in zip(found, periods, strict=True)
        ]
    items = re.split(r", and |, | and ", mask[: found[0].figure.start].rpartition("@,")[2])
    if len(items) == len(found) and len(periods) < 2:
        return [
            replace(each, own=subject_words(item), periods=tuple(periods))
            for each, item in zip(found, items, strict=True)
        ]
    return [replace(each, own=everything, periods=tuple(periods), is_vague=True) for each in found]


def _in_parallel(found: list[Mention]) -> list[Mention]:
    """In "5 on sales of 7, compared with 4 on sales of 6", 4 measures what 5 does."""
    first, second = found[: len(found) // 2], found[len(found) // 2 :]
    pairs, dated = list(zip(first, second, strict=False)), {e.periods for e in second} - {()}
    is_mirrored = all(b.subject <= a.subject and a.figure.kind == b.figure.kind for a, b in pairs)
    roles = ["base", *(each.role for each in first[1:])]
    if len(first) < 2 or len(dated) > 1 or not is_mirrored or [e.role for e in second] != roles:
        return found
    when = next(iter(dated), ())
    return first + [replace(b, own=a.own, periods=when, is_earlier=not when) for a, b in pairs]


def _completed(found: list[Mention], periods: Sequence[Period], mask: str) -> list[Mention]:
    """A clause that names no subject or no period takes its neighbour's."""
    done: list[Mention] = []
    subject = subject_words(mask)
    unclaimed = words_of(mask).difference(*(words_of(each.clause) for each in found))
    for place, each in enumerate(found):
        neighbours = [*done[::-1], *found[place + 1 :]]
        own, is_borrowed = each.own, not each.own - REPORTING - LIGHT
        if is_borrowed and done and re.fullmatch(r"\W*(?:out )?of (?:an?|the)?\s*", each.before):
            own, each = words_of("total"), replace(each, is_vague=True)
        elif is_borrowed:
            own |= next((other.own for other in neighbours if other.own - REPORTING), subject)
        near = unclaimed.union(words_of(each.clause), *(e.own for e in done[:1] + done[-1:]))
        each = replace(each, own=own, near=near - own, is_borrowed=is_borrowed and bool(done))
        if not each.periods:
            dated = [other for other in neighbours if other.periods and not other.is_earlier]
            level = next((other.periods for other in dated if other.role != "base"), None)
            is_whole = each.role in ("change", "multiple")
            is_same = not neighbours or any(
                own - REPORTING <= other.own or not other.own - REPORTING for other in neighbours
            )
            is_earlier = each.is_earlier or (each.role == "base" and (is_borrowed or is_same))
            each = replace(each, periods=level or tuple(periods), is_earlier=is_earlier)
            if not level and not is_earlier and not is_whole and dated:
                # "rose from 4 in 2018 to 5"
                each = replace(each, periods=())
        done.append(each)
    return done
