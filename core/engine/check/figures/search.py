"""Looks for the sum behind a figure whose wording did not tell which, in one step or two.

The search is bounded: it must use the rows, columns and periods that the sentence names, and no
others. It can confirm a figure, and never refutes one.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, permutations
from typing import Literal, NamedTuple

from core.engine.check.figures.arithmetic import (
    AVERAGE,
    Sum,
    added,
    in_order,
    is_over_time,
    mean,
    scales_of,
    shown,
    steps_in,
    ways,
    within,
    working_of,
)
from core.engine.check.figures.binding import Outcome, in_period
from core.engine.check.figures.entries import Entries, Entry
from core.engine.check.figures.mentions import EXCLUDING, Mention
from core.engine.check.figures.rounding import is_comparable, is_near, last_place, multiplier
from core.engine.check.figures.vocabulary import LIGHT, REPORTING, Words, direction, order, words_of

_MOST_TABLES, _MOST_MEASURES, _MOST_PARTS = 3, 7, 4
# How often a wrong figure may be expected to match one of the sums that were tried.
_CHANCE = 0.1
_EITHER_ORDER = re.compile(r"\b(?:difference|gap|spread|apart|range|between(?! +@))\b")
_GAP = re.compile(
    r"\b(?:by +#|than|ahead|behind|short|after|net of|minus|less|left|leav\w+|remain\w+|non-)|"
    + _EITHER_ORDER.pattern,
    re.IGNORECASE,
)
_COMPOUND = re.compile(
    r"\b(?:compound\w*|cagr|annuali[sz]ed|annually|(?:a|per) year)\b", re.IGNORECASE
)
_OF_A_SHARE = re.compile(r"\b(?:margin|share|percent\w*|proportion|ratio|rate|mix)\b", re.I)
_LEVEL = re.compile(r"(?<!amounted )(?<!came )\b(?:to|from|at)\s*$")


class Formula(NamedTuple):
    """`parts` are added up. `other` is then taken from them, or divides them."""

    parts: tuple[Entry, ...]
    sign: Literal["", "−", "÷"] = ""
    other: tuple[Entry, ...] = ()

    @property
    def cells(self) -> tuple[Entry, ...]:
        return self.parts + self.other


def search(mention: Mention, mask: str, entries: Entries) -> Outcome:
    """`mask` is the whole sentence, with its figures and periods hidden."""
    if not mention.figure.kind and mention.after.startswith(" point"):
        mention = replace(mention, figure=replace(mention.figure, kind="points"))
    said = mention.said - REPORTING - LIGHT
    tables = [[e for e in t if not e.mention and not e.is_change] for t in entries.tables.values()]
    tables.sort(key=lambda cells: -len(said & _names(cells)))
    sums = [
        each
        for cells in tables[:_MOST_TABLES]
        for formula in _formulas(mention, mask, cells)
        for each in _in_time(mention, mask, formula, entries)
    ]
    values = [(abs(each.value * s), each) for each in sums for s in scales_of(mention, each)]
    found = next((each for value, each in values if is_near(mention, value)), None)
    if not found:
        return Outcome("unknown")
    as_simple = [value for value, each in values if len(each.operands) <= len(found.operands)]
    if _may_be_chance(mention, as_simple):
        return Outcome("unknown")
    return Outcome("right", found.operands, working=working_of(mention, found))


def _may_be_chance(mention: Mention, values: Sequence[float]) -> bool:
    """A round figure matches too easily, if many results are of its size."""
    claimed = abs(mention.figure.value)
    rivals = {f"{each:.6g}" for each in values if claimed / 3 < each < claimed * 3}
    is_bound = mention.figure.hedge in ("over", "under")
    width = max(last_place(mention), mention.figure.step * is_bound) / (claimed or 1)
    return (len(rivals) - 1) * width / 2 > _CHANCE


def _name(entry: Entry) -> Words:
    return entry.line.label | entry.line.section | entry.column


def _names(cells: Sequence[Entry]) -> Words:
    return frozenset[str]().union(*map(_name, cells))


def _is_whole(entry: Entry) -> bool:
    return entry.line.is_total or "total" in entry.line.label


def _formulas(mention: Mention, mask: str, cells: Sequence[Entry]) -> Iterator[Formula]:
    """Those that account for what the sentence names, simplest first."""
    known = frozenset[str]().union(*(each.words for each in cells))
    if not cells or len(mention.subject & known) * 3 < len(mention.subject):
        return
    named = _named(mention, cells)
    groups = [
        group
        for size in range(1, _MOST_PARTS + 1)
        for group in combinations(named, size)
        if size == 1 or _are_addends(group, mention.said)
    ]
    found = [Formula(group) for group in groups]
    for one, other in permutations(named, 2):
        if _are_aligned((one, other)) and one.figure.scale == other.figure.scale:
            found.append(Formula((one,), "−", (other,)))
    found += [
        Formula(group, "÷", (whole,))
        for group in groups
        for whole in named
        if whole not in group and _are_aligned((*group, whole)) and whole.figure.kind != "share"
    ]
    yield from (
        each
        for each in found
        if _accounts_for(mention, each, named) and _is_in_order(mention, mask, each)
    )


def _named(mention: Mention, cells: Sequence[Entry]) -> list[Entry]:
    """One cell of each measure that the sentence may mean, in the latest period that it names."""
    said = mention.said
    telling = said - REPORTING - LIGHT
    timely = [e for e in cells if not mention.periods or in_period(mention, e) is not None]
    if mention.is_since:
        timely = list(cells)
    dates = [order(each.period) for each in timely if each.period and in_period(mention, each)]
    dates = dates or [order(each.period) for each in timely if each.period]
    timely = [each for each in timely if not each.period or order(each.period) == max(dates)]
    is_lone = len({each.line for each in timely}) == 1
    has_column = any(telling & each.column for each in timely)

    def is_meant(entry: Entry) -> bool:
        line = entry.line
        is_row = is_lone or _is_whole(entry) or bool(telling & line.label)
        is_row = is_row or bool(not line.label and in_period(mention, entry))
        is_row = is_row or ("margin" in said and line.core == words_of("revenue"))
        is_column = said & entry.column or not entry.column - LIGHT or not has_column
        return bool(is_row and is_column)

    def merit(entry: Entry) -> float:
        unsaid = (entry.line.core | entry.column) - said - LIGHT
        return len(telling & _name(entry)) - len(unsaid) / 3 + _is_whole(entry) / 2

    best = sorted(filter(is_meant, timely), key=merit, reverse=True)[:_MOST_MEASURES]
    return [each for each in timely if each in best]


def _are_aligned(cells: Sequence[Entry]) -> bool:
    in_line = len({e.line for e in cells}) == 1 or len({e.heading for e in cells}) == 1
    return in_line and all(is_comparable(cells[0].figure, each.figure) for each in cells)


def _are_addends(cells: Sequence[Entry], said: Words) -> bool:
    """Each is named by a word of its own, or all by the same words."""
    names = [said & _name(each) - REPORTING - LIGHT for each in cells]
    has_total = any("total" in each.column for each in cells) and len({e.line for e in cells}) == 1
    return (
        _are_aligned(cells)
        and len({(each.figure.scale, _is_whole(each)) for each in cells}) == 1
        and (all(names) or not any(said & e.column - REPORTING for e in cells[0].line.entries))
        and (all(names) or set(cells) == set(_beside(cells[0])))
        and not has_total
        and not any(one < other for one, other in permutations(names, 2))
    )


def _beside(entry: Entry) -> list[Entry]:
    return [e for e in entry.line.entries if e.period == entry.period and not e.is_change]


def _accounts_for(mention: Mention, formula: Formula, named: Sequence[Entry]) -> bool:
    """No cell that the sentence names is left out, and none stands in for a better named one."""
    said, used = mention.said, formula.cells
    subject = mention.subject
    covered = frozenset[str]().union(*(each.words for each in used))
    for other in (each for each in named if each not in used):
        core = other.line.core - LIGHT
        is_said = len(core & said) * 2 >= len(core)
        if subject & (other.line.label if is_said else frozenset()) - covered:
            return False
        if subject & other.column - covered:
            return False
        if is_said and any(_is_outdone(mention, each, other, formula) for each in used):
            return False
    if not formula.other:
        return True
    ours, theirs = _names(formula.parts), _names(formula.other)
    is_part_named = subject & ours - theirs or _is_whole(formula.parts[0]) or "margin" in said
    is_part_named = is_part_named or "total" in formula.parts[0].column
    return bool(is_part_named) and (
        bool(said & theirs - ours - LIGHT) or _is_its_whole(said, formula)
    )


def _is_outdone(mention: Mention, entry: Entry, other: Entry, formula: Formula) -> bool:
    said = mention.said
    subject = mention.subject - entry.line.context
    core = entry.line.core - LIGHT
    if _is_whole(entry) and not core and ("total" in said or formula.other):
        return False
    if "total" in entry.column and other.line is entry.line and formula.other:
        return False
    mine, theirs = subject & _name(entry), subject & _name(other)
    if not mine and core and core <= said:
        return False
    is_closer = other.line.core - LIGHT <= said and not core <= said
    return mine < theirs or (mine == theirs and is_closer and len(formula.parts) == 1)


def _is_its_whole(said: Words, formula: Formula) -> bool:
    """What a share is of may go without saying."""
    part, whole = formula.parts[-1], formula.other[0]
    if "margin" in said:
        return whole.line.core == words_of("revenue")
    if part.line is whole.line:
        return "total" in whole.column
    is_below = whole.line.sentence.start > part.line.sentence.start
    return whole.line.core - LIGHT <= said if not _is_whole(whole) else is_below


def _is_in_order(mention: Mention, mask: str, formula: Formula) -> bool:
    """What is compared is named before what it is compared with."""
    if not formula.other:
        return True
    part, other = formula.parts[0], formula.other[0]
    first, second = places(mask, formula.parts, formula.other)
    if formula.sign == "−" and (left_out := EXCLUDING.search(mask)):
        return bool(words_of(left_out[0]) & _name(other) - _name(part))
    if formula.sign == "−":
        return second is not None and (first is None or first < second)
    is_part = mention.figure.kind in ("share", "points") and abs(part.figure.value) < abs(
        other.figure.value
    )
    return is_part or (first is not None and second is not None and first < second)


def places(mask: str, ones: Sequence[Entry], others: Sequence[Entry]) -> list[int | None]:
    """Where the sentence first names each side by a word that the other lacks."""
    words = [words_of(word) - REPORTING for word in mask.split()]
    names = _names(ones) - _names(others), _names(others) - _names(ones)
    return [next((at for at, word in enumerate(words) if word & name), None) for name in names]


def _evaluated(formula: Formula) -> Sum | None:
    cells = formula.cells
    value, text, *_ = added(formula.parts, cells)
    is_share = cells[0].figure.kind == "share"
    if not formula.other:
        return Sum(value, text, cells, is_share)
    other, right = abs(formula.other[0].figure.value), shown(formula.other[0], *cells)
    if formula.sign == "−":
        return Sum(value - other, f"{text} − {right}", cells, is_share)
    # A margin that is a loss keeps its sign.
    if "incom" in cells[0].line.label and all(each.figure.value <= 0 for each in formula.parts):
        value, text = -value, f"−{_bracketed(text)}"
    return Sum(value / other * 100, f"{_bracketed(text)} ÷ {right}", cells, True) if other else None


def _bracketed(text: str) -> str:
    return f"({text})" if " " in text else text


def _in_time(mention: Mention, mask: str, formula: Formula, entries: Entries) -> Iterator[Sum]:
    """The formula in the period named, and its change, total and mean over those named."""
    kind, first = mention.figure.kind, formula.parts[0]
    is_relative = formula.sign == "÷" or first.figure.kind == "share"
    is_ratio = mention.role == "multiple" or (not kind and multiplier(mention) == 1)
    is_alike = kind in ("share", "points") if is_relative else _is_amount(mention, first)
    years = {each.year for each in mention.periods if each.year}
    series = in_order(entries.series(first))
    is_spread = len(years) > 1 and len(series) > 1
    if len(formula.cells) > 1 and not is_spread and (once := _evaluated(formula)):
        if formula.sign == "−":
            way = mention.direction or 1
            is_gap = mention.role == "change" or _GAP.search(mask) or EXCLUDING.search(mask)
            if is_alike and is_gap and (once.value * way > 0 or _EITHER_ORDER.search(mask)):
                yield once
        elif formula.sign and is_ratio:
            yield from [] if is_over_time(mention) else [once._replace(value=once.value / 100)]
        elif is_alike and mention.role != "change" and kind != "points":
            yield mean(once, len(formula.parts)) if _is_mean(mention, formula) else once
    if formula.sign == "−" and not (_EITHER_ORDER.search(mask) or EXCLUDING.search(mask)):
        return
    dated = [
        {order(each.period): each for each in entries.series(cell) if each.period}
        for cell in formula.cells
    ]
    at: dict[Entry, Sum] = {}
    for each in series:
        cells = tuple(d[key] for d in dated if each.period and (key := order(each.period)) in d)
        cut = len(formula.parts)
        if len(cells) == len(dated) and (
            found := _evaluated(Formula(cells[:cut], formula.sign, cells[cut:]))
        ):
            at[each] = found
    series = [each for each in series if each in at]
    way = mention.direction or direction(mention.clause, mention.own) or direction(mask)
    may_move = (
        mention.role == "level" and bool(way or is_spread) and not _LEVEL.search(mention.before)
    )
    if kind == "share" and mention.role != "change" and not is_relative:
        # In "growth slowed to 4%", the level is itself a change.
        may_move = may_move or "growth" in mask.lower() or bool(_COMPOUND.search(mask))
        way = 1 if "growth" in mask.lower() else way
    may_move = may_move or mention.role in ("change", "multiple")
    if may_move and (formula.sign != "÷" or kind == "points" or _OF_A_SHARE.search(mask)):
        for new, old, _ in steps_in(mention, series):
            a, b = at[new], at[old]
            moved = ways(new, old) if len(formula.cells) == 1 else {1 if a.value > b.value else -1}
            if way in (0, *moved):
                apart = (
                    order(new.period)[0] - order(old.period)[0] if new.period and old.period else 1
                )
                yield from _changes(mention, a, b, is_alike, apart)
    if mention.role == "level" and is_alike and len(years) != 1:
        named = within(mention, series) if years else series
        if len(named) >= max(len(years), 2):
            run = [at[e] for e in series[series.index(named[0]) : series.index(named[-1]) + 1]]
            text = " + ".join(_bracketed(each.text) for each in run)
            operands = [cell for each in run for cell in each.operands]
            total = Sum(sum(each.value for each in run), text, operands, is_relative)
            if AVERAGE.search(mask):
                yield mean(total, len(run))
            elif not is_relative:
                yield total


def _is_amount(mention: Mention, entry: Entry) -> bool:
    return mention.role != "multiple" and is_comparable(mention.figure, entry.figure)


def _is_mean(mention: Mention, formula: Formula) -> bool:
    return not formula.sign and bool(AVERAGE.search(mention.clause))


def _changes(mention: Mention, new: Sum, old: Sum, is_alike: bool, years: int) -> Iterator[Sum]:
    left, right = _bracketed(new.text), _bracketed(old.text)
    gap = Sum(new.value - old.value, f"{left} − {right}", [*new.operands, *old.operands])
    if is_alike:
        gap = gap._replace(is_relative=new.is_relative)
        is_yearly = years > 1 and AVERAGE.search(mention.clause)
        yield mean(gap, years) if is_yearly else gap
    if not old.value or (new.is_relative and len(new.operands) > 1):
        return
    ratio, relative = new.value / old.value, gap._replace(is_relative=True)
    if mention.role == "multiple" and ratio > 0:
        yield relative._replace(value=ratio, text=f"{left} ÷ {right}")
    elif mention.figure.kind == "share" and _COMPOUND.search(mention.clause):
        if ratio > 0 and years > 1:
            text = f"({left} ÷ {right})^(1/{years}) − 1"
            yield relative._replace(value=(ratio ** (1 / years) - 1) * 100, text=text)
    elif mention.figure.kind == "share":
        growth = gap.value / abs(old.value) * 100
        yield relative._replace(value=growth, text=f"({gap.text}) ÷ {right}")
