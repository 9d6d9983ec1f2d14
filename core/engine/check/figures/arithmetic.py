"""Verifies a figure that is worked out: a change, a share, a ratio, a sum or an average.

Operands come only from what the sentence names, and the operation from its wording. Among the
thousands of figures in a filing, almost any number is the difference of some two.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, pairwise, permutations
from typing import NamedTuple

from core.engine.check.figures.binding import (
    Outcome,
    State,
    best_named,
    is_named,
    is_sure,
    naming,
    ranked,
)
from core.engine.check.figures.entries import Entries, Entry
from core.engine.check.figures.mentions import Mention
from core.engine.check.figures.rounding import (
    digits,
    is_comparable,
    is_far,
    is_near,
    multiplier,
    scales,
)
from core.engine.check.figures.vocabulary import LIGHT, REPORTING, fit, order, words_of

AVERAGE = re.compile(r"(?<!weighted[ -])\b(?:averag\w+|mean)\b", re.IGNORECASE)
_SUM = re.compile(
    r"\b(?:combined|together|sum|add\w*|total\w*|across|cumulativ\w+|plus|over)\b", re.I
)
_PLAINLY_SUM = re.compile(r"\b(?:combined|together|sum|add\w* +to)\b", re.IGNORECASE)
_VERSUS = re.compile(r"\b(?:compared|versus|vs|than|difference|gap|exceed\w*|minus|less|net of)\b")
_OF = re.compile(r"\b(?:of|than|as (?:much|large|high) as|times|to|exceed\w*)\b")
_RATIO = re.compile(r"\b(?:ratio|proportion|per|cover\w*|turnover|multiple)\b", re.IGNORECASE)
_OF_A_SHARE = re.compile(r"\b(?:percentage of|proportion|share of|ratio)\b")
_OVER = re.compile(r"\b(?:as an? \w+ of|divided by|relative to|over)\b(?= +[^@ ])")
_RATIO_OF = re.compile(
    r"\b(?:ratio|proportion|percentage|share)\b(?>.{0,200}? of ).{0,200}?\b(to|in)\b(?= [^@])"
)
_MOST_ROWS = 6
_REVENUE = words_of("revenue")

Bound = Sequence[tuple[Mention, Entry]]


class Sum(NamedTuple):
    """`ways` are the directions that a change may be said to have."""

    value: float
    text: str
    operands: Sequence[Entry]
    is_relative: bool = False
    ways: frozenset[int] = frozenset((1, -1))
    is_sure: bool = False


def work_out(mention: Mention, bound: Bound, entries: Entries) -> Outcome:
    """`bound` are the sentence's other figures that were found in the sources."""
    sums = [
        *_from_stated(mention, bound),
        *_from_named(mention, entries),
        *_from_prose(mention, entries),
    ]
    for each in sums:
        for scale in scales_of(mention, each):
            if is_near(mention, each.value * scale) or _as_rounded(mention, each, bound):
                working = working_of(mention, each)
                if not _is_reversed(mention, each):
                    return Outcome("right", each.operands, working=working)
    for each in (each for each in sums if each.is_sure):
        scale = min(scales_of(mention, each), key=lambda s: _misfit(mention, each.value * s))
        rivals = {round(abs(other.value), 6) for other in sums if other.is_sure}
        is_reversed = _is_reversed(mention, each)
        result = _result(mention, each)
        if is_reversed:
            note = f"The source shows a {'fall' if mention.direction > 0 else 'rise'} of "
            note += f"{result.lstrip('−')}."
        else:
            note = f"The source's figures give {result}, not {mention.written}."
        is_certain = len(rivals) == 1 and (is_reversed or is_far(mention, each.value * scale))
        if not each.is_relative and not each.operands[0].figure.scale and not is_reversed:
            # The source may state its scale on a page that is not among the passages.
            is_certain = is_certain and not is_near(mention, each.value * multiplier(mention))
        state: State = "wrong" if is_certain else "doubtful"
        return Outcome(state, each.operands, note, working_of(mention, each))
    return Outcome("unknown")


def _is_reversed(mention: Mention, each: Sum) -> bool:
    if not mention.figure.value and not each.value:
        return False
    if mention.figure.value < 0 and each.operands[0].figure.value < each.operands[-1].figure.value:
        return False
    return mention.role == "change" and mention.direction not in (0, *each.ways)


def _misfit(mention: Mention, value: float) -> float:
    sizes = sorted((abs(mention.figure.value), abs(value)))
    return sizes[1] / (sizes[0] or 1)


def scales_of(mention: Mention, each: Sum) -> list[float]:
    return [1] if each.is_relative else scales(mention, each.operands[0])


def _as_rounded(mention: Mention, each: Sum, bound: Bound) -> bool:
    """A writer may work from the rounded figures in the sentence."""
    if len(each.operands) != 2 or not each.is_sure:
        return False
    stated = {entry: other.figure for other, entry in bound}
    if not all(entry in stated for entry in each.operands):
        return False
    new, old = (replace(entry, figure=stated[entry]) for entry in each.operands)
    again = change(mention, new, old) if mention.role == "change" else _quotient(mention, new, old)
    return bool(again and is_near(mention, again.value))


def _result(mention: Mention, each: Sum) -> str:
    kind = mention.figure.kind
    first = next((e for e in each.operands if e.figure.value), each.operands[0])
    places = len(digits(mention.written).partition(".")[2])
    if each.is_relative or kind in ("share", "points"):
        unit = {"share": "%", "points": " points"}.get(kind, "")
        text = f"{each.value:,.{max(places, 1 if unit else 2)}f}{unit}"
    else:
        size = _size(first) or 1
        text = f"{each.value / size:,.3f}".rstrip("0").rstrip(".")
        named = re.search(r"thousand|million|billion", first.printed)
        text = f"{text} {first.figure.scale or (named[0] if named else '')}".strip()
    return text.replace("-", "−")


def working_of(mention: Mention, each: Sum) -> str:
    return f"{each.text} = {_result(mention, each)}"


def shown(entry: Entry, *others: Entry) -> str:
    """Its digits, and its scale only if the others have another."""
    is_alike = all(round(_size(entry) / _size(other), 3) == 1 for other in others if _size(other))
    return digits(entry.printed) if is_alike or not _size(entry) else entry.in_full


def _size(entry: Entry) -> float:
    number = float(digits(entry.printed).replace(",", "") or 0)
    return abs(entry.figure.value) / number if number else 0


def ways(new: Entry, old: Entry) -> frozenset[int]:
    """A loss that deepens from 4 to 6 has both grown and fallen, unless its name is a cost's."""
    a, b = new.figure.value, old.figure.value
    signed, by_size = (a > b) - (a < b), (abs(a) > abs(b)) - (abs(a) < abs(b))
    if a <= 0 and b <= 0 and not new.line.label & words_of("income cash margin"):
        return frozenset((by_size,))
    return frozenset((signed, by_size) if a * b >= 0 else (signed,))


def change(mention: Mention, new: Entry, old: Entry) -> Sum | None:
    a, b = new.figure.value, old.figure.value
    left, right = shown(new, old), shown(old, new)
    if a <= 0 and b <= 0:
        a, b = -a, -b
    text = f"{'−' * (a < 0)}{left} {'+' if b < 0 else '−'} {right}"
    kind, are_shares = mention.figure.kind, new.figure.kind == "share"
    if mention.role == "multiple":
        return _quotient(mention, new, old)
    if kind == "share":
        growth = (a - b) / abs(b) * 100 if b else None
        if are_shares and (growth is None or is_near(mention, a - b)):
            return Sum(a - b, text, (new, old), True, ways(new, old))
        if growth is None:
            return None
        return Sum(growth, f"({text}) ÷ {right}", (new, old), True, ways(new, old))
    if are_shares != (kind == "points") and (kind or not are_shares):
        return None
    if not are_shares and not is_comparable(mention.figure, new.figure):
        return None
    return Sum(a - b, text, (new, old), are_shares, ways(new, old))


def _quotient(mention: Mention, part: Entry, whole: Entry) -> Sum | None:
    if not whole.figure.value or not is_comparable(part.figure, whole.figure):
        return None
    value = abs(part.figure.value / whole.figure.value)
    text = f"{shown(part, whole)} ÷ {shown(whole, part)}"
    return Sum(value * (100 if mention.figure.kind == "share" else 1), text, (part, whole), True)


def _total(mention: Mention, parts: Sequence[Entry]) -> Sum | None:
    kinds = {each.figure.kind == "share" for each in parts}
    if len(parts) < 2 or kinds != {mention.figure.kind == "share"}:
        return None
    total = added(parts, parts)
    return mean(total, len(parts)) if AVERAGE.search(mention.clause) else total


def added(parts: Sequence[Entry], operands: Sequence[Entry]) -> Sum:
    """Costs in brackets add up by their size. `operands` are all that the whole sum uses."""
    flip = -1 if all(each.figure.value <= 0 for each in parts) else 1
    terms = [(each.figure.value * flip, shown(each, *operands)) for each in parts]
    text = " ".join(f"{'−' if value < 0 else '+'} {written}" for value, written in terms)
    return Sum(sum(value for value, _ in terms), text.removeprefix("+ "), operands)


def mean(total: Sum, count: int) -> Sum:
    return total._replace(value=total.value / count, text=f"({total.text}) ÷ {count}")


def _sure(found: Sum | None, is_sure: bool) -> list[Sum]:
    return [found._replace(is_sure=is_sure)] if found else []


def is_over_time(mention: Mention) -> bool:
    """What has doubled is compared with itself, and never with another row."""
    return mention.role == "multiple" and mention.written.endswith(("ed", "ing"))


def _is_quotient(mention: Mention) -> bool:
    if mention.role == "level" and not mention.figure.kind and multiplier(mention) == 1:
        return bool(_RATIO.search(mention.clause))
    return (mention.role == "multiple" and not is_over_time(mention)) or (
        mention.figure.kind == "share" and mention.role != "change"
    )


def _from_stated(mention: Mention, bound: Bound) -> Iterator[Sum]:
    levels = [(other, entry) for other, entry in bound if other.role in ("level", "base")]
    levels = levels[:_MOST_ROWS]
    is_pair = len(levels) == 2
    for (one, a), (other, b) in permutations(levels, 2):
        if not is_comparable(a.figure, b.figure):
            continue
        is_later = a.period and b.period and order(a.period) > order(b.period)
        is_at_once = not (a.period and b.period) or order(a.period) == order(b.period)
        is_one_measure = a.line is b.line and (a.mention or a.column == b.column)
        is_step = (other.role, one.role) == ("base", "level") or (is_later and one.role != "base")
        if mention.role in ("change", "multiple") and is_step:
            is_its_own = not mention.subject - a.words - one.own - other.own
            yield from _sure(change(mention, a, b), bool(is_pair and is_one_measure and is_its_own))
        elif (
            is_at_once
            and not is_over_time(mention)
            and (mention.role == "change" or _VERSUS.search(mention.clause))
        ):
            yield from _sure(change(mention, a, b), False)
        if _is_quotient(mention) and a.figure.kind != "share":
            is_part = abs(a.figure.value) < abs(b.figure.value) and mention.after.startswith(" of ")
            is_sure = is_pair and is_part and is_at_once and mention.role == "level"
            yield from _sure(_quotient(mention, a, b), is_sure)
    if mention.role == "level":
        is_plain = AVERAGE.search(mention.clause) or _PLAINLY_SUM.search(mention.clause)
        yield from _sure(_total(mention, [entry for _, entry in levels]), bool(is_plain))


def _from_named(mention: Mention, entries: Entries) -> Iterator[Sum]:
    is_change = mention.role in ("change", "multiple")
    if is_change:
        for new, old, is_firm in steps(mention, entries):
            is_firm = is_firm and not AVERAGE.search(mention.clause)
            is_firm = is_firm and not (
                _OF_A_SHARE.search(mention.before) and new.figure.kind != "share"
            )
            yield from _sure(
                change(mention, new, old), is_firm and is_sure(_timeless(mention), new)
            )
    if is_over_time(mention):
        return
    if is_change or _is_quotient(mention) or _VERSUS.search(mention.clause):
        yield from _between_rows(mention, entries)
    if mention.role == "level" and [period.months for period in mention.periods] == [12]:
        for series in measures(mention, entries):
            year = [
                e
                for e in series
                if e.period and (e.period.year, e.period.months) == (mention.periods[0].year, 3)
            ]
            yield from _sure(_total(mention, year), False) if len(year) == 4 else ()
    if mention.role == "level" and (AVERAGE.search(mention.clause) or _SUM.search(mention.clause)):
        yield from _totals(mention, entries)


def _from_prose(mention: Mention, entries: Entries) -> Iterator[Sum]:
    """The figures of one sentence of a source, if it has all of the claim's subject."""
    subject = mention.subject
    for line in entries.origin:
        if line.sentence.row or not subject or not subject <= line.context:
            continue
        levels = [(e.mention, e) for e in line.entries if e.mention and not e.is_change]
        if mention.role == "change":
            levels = [(m, e) for m, e in levels if subject & e.column]
        dated = [e for _, e in levels if e.period]
        if len(levels) > _MOST_ROWS or (mention.periods and dated and not within(mention, dated)):
            continue
        for each in _from_stated(mention, levels):
            spans_time = len({e.period and order(e.period) for e in each.operands}) > 1
            is_named = all(subject & e.column for e in each.operands) or mention.is_worked_out
            is_timely = (
                not (dated and mention.periods)
                or within(mention, each.operands[:1])
                or mention.is_since
            )
            if is_named and is_timely and (mention.is_worked_out or not spans_time):
                yield each._replace(is_sure=False)


def _timeless(mention: Mention) -> Mention:
    return replace(mention, periods=(), is_earlier=False)


def measures(mention: Mention, entries: Entries) -> list[list[Entry]]:
    """Each series that the sentence names best, earliest period first."""
    found: list[list[Entry]] = []
    dated, timeless = [each for each in entries.levels if each.period], _timeless(mention)
    best = best_named(timeless, dated)
    # A total has no name of its own to be named better by.
    subject = mention.subject
    totals = (e for e in dated if e.line.is_total and subject and subject <= e.line.section)
    for entry in (*best, *totals):
        if len(found) < _MOST_ROWS and not any(entry in series for series in found):
            found.append(in_order(entries.series(entry)))
    return found


def in_order(series: Sequence[Entry]) -> list[Entry]:
    return sorted(series, key=lambda each: order(each.period) if each.period else ())


def within(mention: Mention, series: Sequence[Entry]) -> list[Entry]:
    return [each for each in series if any(fit(period, each.period) for period in mention.periods)]


def steps(mention: Mention, entries: Entries) -> Iterator[tuple[Entry, Entry, bool]]:
    """The later and earlier cell of each change that may be meant, and if no other can be."""
    for series in measures(mention, entries):
        yield from steps_in(mention, series)


def steps_in(mention: Mention, series: Sequence[Entry]) -> Iterator[tuple[Entry, Entry, bool]]:
    years = {order(period) for period in mention.periods if any(order(period))}
    named, pairs = within(mention, series), list(pairwise(series))
    if len(years) > 1:
        is_firm = len(named) == len(years) == 2
        yield from ((new, old, is_firm) for old, new in combinations(named, 2))
    elif years and mention.is_since:
        yield from (
            (new, old, series[-2] is old) for old, new in combinations(series, 2) if old in named
        )
    elif years:
        is_longer = " years" in mention.clause
        yield from (
            (new, old, len(named) == 1 and not is_longer) for old, new in pairs if new in named
        )
        yield from ((new, series[0], False) for new in series[2:] if is_longer and new in named)
        if "over @" in mention.clause:
            yield from ((new, old, False) for old, new in pairs if old in named)
        # A quarter is also compared with the same one a year before.
        yield from (
            (new, old, False) for old, new in zip(series, series[4:], strict=False) if new in named
        )
    else:
        yield from ((new, old, len(series) == 2 and not mention.periods) for old, new in pairs)
        yield from ((series[-1], series[0], False) for _ in series[2:3])


def _between_rows(mention: Mention, entries: Entries) -> Iterator[Sum]:
    """A share, ratio or gap: the words before the figure name one cell, and those after another."""
    said = mention.said
    is_points = mention.figure.kind == "points"
    cells = [e for e in entries.levels if is_points or e.figure.kind != "share"]
    subject = words_of(mention.before)
    subject = subject if subject - REPORTING else mention.own
    first = replace(mention, own=subject, near=said - subject)
    other = words_of(mention.after) if _OF.search(mention.after) else frozenset()
    if not other - REPORTING and (
        over := _OVER.search(mention.before) or _RATIO_OF.search(mention.before)
    ):
        subject, other = (
            words_of(e) for e in (mention.before[: over.end()], mention.before[over.end() :])
        )
        first = replace(mention, own=subject, near=frozenset())
    if "margin" in said and not other - REPORTING:
        first, other = replace(first, own=subject - {"margin"} | words_of("income")), _REVENUE
    second = replace(mention, own=other, near=said - other - first.own)
    parts = best_named(first, cells)[:_MOST_ROWS]
    named = [e for _, e in ranked(mention, (e for e in cells if is_named(mention, e)))[:_MOST_ROWS]]
    wholes = best_named(second, cells)[:_MOST_ROWS] if other - REPORTING else []
    for part in parts if other - REPORTING or "total" in said else dict.fromkeys(parts + named):
        totals = [each for each in entries.column(part) if each.line.is_total]
        later = [each for each in totals if each.line.sentence.start > part.line.sentence.start]
        if wholes:
            later = [each for each in later if naming(second, each) > naming(second, wholes[0]) - 1]
        is_of_whole = mention.figure.kind == "share" and mention.role != "change"
        others = [*wholes, *later * is_of_whole, *([] if wholes else named)]
        for whole in dict.fromkeys(others):
            if whole is part or (
                part.period and whole.period and not fit(part.period, whole.period)
            ):
                continue
            if part.line.table == whole.line.table and not _are_alike(mention, part, whole):
                continue
            is_firm = (parts, wholes) == ([part], [whole]) and "margin" not in said
            is_firm = is_firm and is_sure(first, part) and is_sure(second, whole)
            if _is_quotient(mention):
                yield from _sure(_quotient(mention, part, whole), is_firm)
            elif whole in wholes or _VERSUS.search(mention.clause):
                if part.figure.value > 0 > whole.figure.value:
                    # A cost in brackets is compared by its size.
                    size = replace(whole.figure, value=-whole.figure.value)
                    yield from _sure(change(mention, part, replace(whole, figure=size)), False)
                yield from _sure(change(mention, part, whole), is_firm and mention.role == "change")


def _are_alike(mention: Mention, one: Entry, other: Entry) -> bool:
    """Two cells of a table are compared along a row or a column, and subtracted in one unit."""
    is_in_line = one.line is other.line or one.column == other.column
    is_in_line = is_in_line and bool(one.period) == bool(other.period)
    is_one_unit = bool(one.figure.scale) == bool(other.figure.scale)
    return is_in_line and (is_one_unit or _is_quotient(mention))


def _totals(mention: Mention, entries: Entries) -> Iterator[Sum]:
    is_plain = bool(AVERAGE.search(mention.clause) or _PLAINLY_SUM.search(mention.clause))
    years = sorted({period.year for period in mention.periods if period.year})
    for series in measures(mention, entries):
        named = within(mention, series)
        is_firm = is_plain and is_sure(_timeless(mention), series[0]) if series else False
        if len(years) > 1 and len(named) == len(years):
            spanned = series[series.index(named[0]) : series.index(named[-1]) + 1]
            yield from _sure(_total(mention, named), is_firm and named == spanned)
            yield from _sure(_total(mention, spanned), False)
        elif len(years) < 2 and (not years or not named or "quarters" in mention.clause):
            yield from _sure(_total(mention, series), False)
        elif len(named) == 1 and AVERAGE.search(mention.clause) and (at := series.index(named[0])):
            yield from _sure(_total(mention, series[at - 1 : at + 1]), False)
    said = mention.said
    tops = ranked(mention, (e for e in entries.levels if said & e.words - REPORTING))[:_MOST_ROWS]
    for top in {(e.line.table, e.heading): e for _, e in reversed(tops)}.values():
        column = [each for each in entries.column(top) if not each.line.is_total]
        rows = [e for _, e in ranked(mention, column) if said & e.line.label - REPORTING - LIGHT]
        for size in (2, 3, 4) if re.search(r"\b(?:and|plus)\b", mention.clause) else ():
            for parts in combinations(rows[:_MOST_ROWS], size):
                if _are_all_named(mention, parts, rows):
                    parts = tuple(sorted(parts, key=column.index))
                    is_firm = len(rows) == size and all(e.line.core <= said for e in parts)
                    if is_plain or is_firm:
                        is_firm = is_firm and is_plain and "total" not in said
                        yield from _sure(_total(mention, parts), is_firm)
        if is_plain:
            for line in {e.line for _, e in ranked(mention, entries.column(top))[:3]}:
                beside = [e for e in line.entries if said & e.column and not e.is_change]
                yield from _sure(_total(mention, beside), False)
            alike = [e for e in rows if said & e.line.label == said & rows[0].line.label]
            yield from _sure(_total(mention, sorted(alike, key=column.index)), False)
        for section in {each.line.section for each in column}:
            if section and len(section & said) * 2 > len(section):
                members = [each for each in column if each.line.section == section]
                yield from _sure(_total(mention, members), False)


def _are_all_named(mention: Mention, parts: Sequence[Entry], rows: Sequence[Entry]) -> bool:
    """Each has a word of its own in the sentence, and no row that it names is left out."""
    names = [mention.own & (each.line.label | each.line.section) for each in parts]
    if any(one <= other for one, other in permutations(names, 2)):
        return False
    covered = frozenset[str]().union(*(each.words for each in parts))
    return all(mention.own & each.line.label - REPORTING - LIGHT <= covered for each in rows)
