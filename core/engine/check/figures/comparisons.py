"""Verifies what a sentence says of a table without giving a figure: rose, more than, largest."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from core.engine.check.figures.arithmetic import in_order, measures, steps, ways, within
from core.engine.check.figures.binding import Outcome, State, best_named, is_sure
from core.engine.check.figures.entries import Entries, Entry, tells_of_change
from core.engine.check.figures.mentions import EARLIER, Mention, subject_words
from core.engine.check.figures.rounding import digits, is_comparable
from core.engine.check.figures.vocabulary import (
    LIGHT,
    MOVEMENT,
    REPORTING,
    direction,
    periods_in,
    words_of,
)
from core.text.figures import Figure

_EXTREME = re.compile(
    r"(?<!at )(?<!fourth[ -])(?<!fifth[ -])(?<!next[ -])(?<!of the )"
    r"\b(?:(?P<place>second|third)[ -])?(?P<loose>(?=longest|shortest|strongest|weakest))?"
    r"(?:(?P<top>largest|biggest|highest|greatest|longest|strongest|peak(?:ed)?"
    r"|the most(?! recent))|smallest|lowest|shortest|weakest|the least|the fewest|bottomed)\b"
)
# With more words than this that no table has, a sentence is about something else too.
_STRANGE = 2
_PLACES = ("", "second", "third")
_EVERY_PERIOD = re.compile(r"\b(?:in|at) (?:both|each|every|all)\b")
_THAN = re.compile(
    r"\b(?:(?P<more>more|higher|greater|larger|bigger|faster|longer)"
    r"|less|lower|smaller|fewer|slower|shorter"
    r"|(?P<over>exceed(?:ed|s)?|outweigh(?:ed|s)|surpass(?:ed|es)|topped|outstripped|overtook"
    r"|dwarfed|(?:above|ahead of)(?= (?:its|their|the|that|those|@)))"
    r"|(?P<under>trailed|lagged|(?:below|short of)(?= (?:its|their|the|that|those|@))))\b"
    r"(?(over)|(?(under)|(?P<between>[^,;#]{0,80}?)\bthan\b))",
    re.IGNORECASE,
)
_EACH = re.compile(r"\b(?:both|each|every|steadily|consecutive|straight|in a row)\b")
_SINCE = re.compile(r"\b(?:from|since|versus|compared (?:with|to)) @", re.IGNORECASE)
# "Highest in 2024" compares periods, and "the largest category in 2024" rows.
_WHEN = re.compile(
    r"(?: level| point)? (?:in|at|during|for) (?:the )?(?:\w+ )?@|.* (?:was|came|occurred) "
    r"(?:in |during )?(?:the )?(?:\w+ )?@"
    r"| (?:of|in) the +(?:fiscal )?(?:year|quarter|period)"
)
_DATED_SUBJECT = re.compile(r"\W*(?:[Tt]he @*)?@ (?:was|had|saw)")
_FASTEST = re.compile(
    r"(?<!second[ -])(?<!of the )\b(?:(?P<rate>fastest|steepest|sharpest)"
    r"|(?:largest|biggest)(?= (?:\w+ )?(?:increase|decrease|decline|rise|drop|growth)))\b"
)
_FLAT = re.compile(r"(?<!ly )(?<!almost )(?<!about )\b(?:unchanged|held steady|stayed the same)\b")
_ALL_ROWS = re.compile(
    r"\b(?:all|every|each)\b(?! +(?:of the +)?(?:fiscal )?(?:year|quarter|period))"
)
_ONLY = re.compile(r"\bthe only\b")
_NIL = re.compile(r"\b(?:was|were|had|has|recorded|reported|booked|held|made|paid|incurred) no\b")
_TURN = re.compile(r"\b(?:while|whereas|but|before|after|and|then|even as|although)\b|[,;]")
_DENIED = re.compile(r"\b(?:not|no|never|neither|nor|would|could|if|expect\w*)\b|n't")
# Words of a comparison itself, which no table has.
COMPARING = words_of(
    """fastest steepest sharpest growing
    largest biggest highest greatest peak peaked most smallest lowest least bottomed greater
    larger bigger faster smaller fewer slower exceeded outweighed surpassed topped every steadily
    second third longest shortest strongest weakest fewest longer shorter outstripped overtook
    dwarfed trailed lagged
    consecutive straight row among one two three four five component categories single whose"""
)


def compare(text: str, mask: str, stated: Sequence[Mention], entries: Entries) -> list[Outcome]:
    """`mask` is the text with its periods and figures hidden, and `stated` are its figures."""
    whole = _side(text, mask, 0, len(text))
    if not stated and _NIL.search(mask) and len(_DENIED.findall(mask)) == 1:
        return _nil(whole, entries)
    if _DENIED.search(mask):
        return []
    has_change = any(each.role in ("change", "multiple") for each in stated)
    if (pace := _FASTEST.search(mask)) and MOVEMENT.search(mask.replace("-", " ")):
        return [_fastest(whole, pace, entries)]
    if extreme := _EXTREME.search(mask):
        return [_extreme(whole, extreme, entries)]
    if has_change:
        return []
    if (than := _THAN.search(mask)) and not _ALL_ROWS.search(mask.lower()):
        found = _than(text, mask, than, entries)
        # "Above" may tell of a place on the page.
        is_open = found.state == "wrong" and than[0].lower() in ("above", "below", "ahead of")
        return [found._replace(state="doubtful") if is_open else found]
    if _FLAT.search(mask):
        return [_flat(whole, entries)]
    moves = list(MOVEMENT.finditer(mask))
    if len(moves) > 1 and not stated:
        return _trends(text, mask, moves, entries)
    if len(moves) == 1 and not any(each.role == "base" for each in stated):
        pauses = re.finditer(r"[,;]|\b(?:before|after|but|then) (?=\w+(?:ing|ed)\b)", mask)
        end = next((m.start() for m in pauses if m.start() > moves[0].end()), 0)
        end = len(text) if "#" in mask[:end] or not end else end
        return [_trend(_side(text, mask, 0, end), entries)]
    return []


def rests_on_cells(mask: str, entries: Entries) -> bool:
    """It ranks or compares rows of a table, and no prose says anything of the kind about them."""
    if not (_EXTREME.search(mask) or _THAN.search(mask) or _FASTEST.search(mask)):
        return False
    subject = subject_words(mask) - COMPARING - REPORTING - LIGHT
    cells = [each for each in entries.all if not each.mention]
    if not any(each.line.core and each.line.core <= subject for each in cells):
        return False
    if len(subject.difference(*(each.words for each in cells))) > _STRANGE:
        return False
    prose = (each.text for source in entries.sources for each in source.sentences if not each.row)
    return not any(
        len(subject & words_of(text)) * 2 >= len(subject)
        and any(pattern.search(text) for pattern in (_EXTREME, _THAN, MOVEMENT))
        for text in prose
    )


def _side(text: str, mask: str, start: int, end: int) -> Mention:
    own = subject_words(mask[start:end]) - COMPARING
    periods = tuple(each for each in periods_in(text) if start <= each.start < end)
    near = words_of(mask) - own - COMPARING
    is_since = len(periods) == 1 and bool(_SINCE.search(mask[start:end]))
    side = Mention(Figure(0, 0, ""), "", "level", own, near, periods, is_since=is_since)
    return replace(side, before=mask[start:end])


def _state(holds: bool, *named: tuple[Mention, Entry]) -> State:
    sure = all(is_sure(replace(side, periods=()), entry) for side, entry in named)
    if holds or sure:
        return "right" if holds else "wrong"
    strange = max(len(side.own - entry.words - REPORTING) for side, entry in named)
    return "doubtful" if strange <= 1 else "unknown"


def _listed(entries: Sequence[Entry], sign: str) -> str:
    is_mixed = len({each.figure.value < 0 for each in entries}) > 1
    shown = ("−" * (is_mixed and e.figure.value < 0) + digits(e.printed) for e in entries)
    return f" {sign} ".join(shown)


def _sizes(entries: Sequence[Entry]) -> list[float]:
    """Costs in brackets compare by size."""
    values = [each.figure.value for each in entries]
    return [abs(each) for each in values] if max(values) <= 0 else values


def _peers(entry: Entry, entries: Entries) -> list[Entry]:
    """The rows that it is one of: its section's, as far as their total, or the other totals."""
    column = [e for e in entries.column(entry) if is_comparable(e.figure, entry.figure)]
    if entry.line.is_total:
        return [
            each
            for each in column
            if each.line.is_total and each.line.section and each.line.core & each.line.section
        ]
    runs: list[list[Entry]] = [[]]
    for each in (each for each in column if each.line.section == entry.line.section):
        sizes = [other.figure.value for other in runs[-1]]
        is_sum = len(sizes) > 1 and abs(sum(sizes) - each.figure.value) <= abs(sum(sizes)) / 500
        if each.line.is_total or is_sum:
            runs.append([])
        else:
            runs[-1].append(each)
    return next((run for run in runs if entry in run), [])


def _extreme(side: Mention, word: re.Match[str], entries: Entries) -> Outcome:
    if MOVEMENT.search(side.before):
        return Outcome("unknown")
    subject = subject_words(side.before[: word.start()]) - COMPARING
    best = best_named(side, entries.levels)
    if subject - REPORTING and len({(e.line, e.column) for e in best}) != 1:
        # In "A was the largest part of B", it is A that is ranked.
        best = best_named(replace(side, own=subject, near=side.own - subject), entries.levels)
    if len({(e.line.label, e.line.section, e.column) for e in best}) != 1:
        return Outcome("unknown")
    over_time = _WHEN.match(side.before, word.end()) or _DATED_SUBJECT.match(side.before)
    is_throughout = _EACH.search(side.before) or len(side.periods) > 1
    if len(best) > 1 and (
        (over_time and not _EVERY_PERIOD.search(side.before)) or not is_throughout
    ):
        if over_time or not all(each.period for each in best):
            return Outcome("unknown")
        best = in_order(best)[-1:]
    found = []
    for entry in best:
        if (over_time and len(best) == 1) or "peak" in word[0]:
            group = entries.series(entry)
        elif subject & entry.column and not subject & entry.line.label - LIGHT:
            group = _across(entry)
        else:
            group = _peers(entry, entries)
        found.append(_ranked(side, word, entry, group))
    return _all_of(found)


def _across(entry: Entry) -> list[Entry]:
    """The columns that it is one of, as when each is a region."""
    return [
        each
        for each in entry.line.entries
        if each.period == entry.period
        and not (each.is_change or "total" in each.column)
        and is_comparable(each.figure, entry.figure)
    ]


def _ranked(side: Mention, word: re.Match[str], entry: Entry, group: list[Entry]) -> Outcome:
    place = _PLACES.index(word["place"] or "")
    if len(group) < place + 2 or entry not in group:
        return Outcome("unknown")
    sizes = dict(zip(group, _sizes(group), strict=True))
    group = sorted(group, key=sizes.__getitem__, reverse=bool(word["top"]))
    end = f"{_PLACES[place]} {'largest' if word['top'] else 'smallest'}".strip()
    note = f"The source's {end} is {group[place].in_full} {group[place].place}."
    shown = list(dict.fromkeys([*group[:3], entry]))
    state = _state(sizes[group[place]] == sizes[entry], (side, entry))
    is_across = entry.column and all(each.line is entry.line for each in group)
    # Which cells are ranked, or by what, is less sure here.
    if state == "wrong" and (place or is_across or word["loose"] is not None):
        state = "doubtful"
    return Outcome(state, shown, note, _listed(shown, "≥" if word["top"] else "≤"))


def _all_of(found: Sequence[Outcome]) -> Outcome:
    """What is said of several periods, or may be read in several ways, must hold of each."""
    if failed := next((each for each in found if each.state != "right"), None):
        is_open = failed.state == "wrong" and len(found) > 1
        return failed._replace(state="doubtful") if is_open else failed
    cells = list(dict.fromkeys(entry for each in found for entry in each.entries))
    working = "; ".join(dict.fromkeys(each.working for each in found))
    return Outcome("right", cells, working=working) if found else Outcome("unknown")


def _than(text: str, mask: str, word: re.Match[str], entries: Entries) -> Outcome:
    cut = word.end()
    left, right = _side(text, mask, 0, cut), _side(text, mask, cut, len(text))
    left = replace(left, periods=left.periods or right.periods)
    right = replace(right, periods=right.periods or left.periods)
    left, right = (replace(side, near=frozenset()) for side in (left, right))
    subject = subject_words(mask[: word.start()])
    if subject - REPORTING and best_named(replace(left, own=subject), entries.levels):
        # In "A earned more interest than B", the two are A and B.
        measure = left.own - subject
        left, right = replace(left, own=subject, near=measure), replace(right, near=measure)
    if EARLIER.search(right.before):
        right = replace(right, own=left.own, near=left.near, is_earlier=True)
    elif not right.own - REPORTING or not best_named(right, entries.levels):
        right = replace(right, own=left.own)
    is_more = bool(word["more"] or word["over"])
    if MOVEMENT.search(mask[: word.start()]) and not (word["over"] or word["under"]):
        return _paces(left, right, is_more, entries)
    ones, others = best_named(left, entries.levels), best_named(right, entries.levels)
    pairs = [(a, b) for a in ones for b in others if a is not b]
    pairs = [(a, b) for a, b in pairs if a.line is b.line or a.heading == b.heading]
    pairs = [(a, b) for a, b in pairs if is_comparable(a.figure, b.figure)]
    if len({(a.line.label, a.column, b.line.label, b.column) for a, b in pairs}) != 1:
        return Outcome("unknown")
    if len(pairs) > 1 and any(a.line is b.line and a.column == b.column for a, b in pairs):
        return Outcome("unknown")
    if not left.periods and not _EACH.search(mask) and all(a.period for a, _ in pairs):
        latest = in_order([a for a, _ in pairs])[-1]
        found = _all_of([_larger(left, right, a, b, is_more) for a, b in pairs if a is latest])
        # No period is named, so the latest is only likely.
        is_open = found.state == "wrong" and len(pairs) > 1
        return found._replace(state="doubtful") if is_open else found
    return _all_of([_larger(left, right, a, b, is_more) for a, b in pairs])


def _larger(left: Mention, right: Mention, a: Entry, b: Entry, is_more: bool) -> Outcome:
    x, y = _sizes([a, b]) if a.line is b.line else (abs(a.figure.value), abs(b.figure.value))
    note = f"The source gives {a.in_full} {a.place}, and {b.in_full} {b.place}."
    state = _state(x != y and (x > y) == is_more, (left, a), (right, b))
    sign = ">" if x > y else "<" if x < y else "="
    working = (
        _listed([a, b], sign)
        if a.line is b.line
        else f"{digits(a.printed)} {sign} {digits(b.printed)}"
    )
    return Outcome(state, (a, b), note, working)


def _paces(left: Mention, right: Mention, is_more: bool, entries: Entries) -> Outcome:
    """ "A fell faster than B". Unless the sentence says how, amounts and rates must agree."""
    pairs = [step for side in (left, right) if (step := _step(side, entries))]
    if len(pairs) < 2 or pairs[0] == pairs[1] or not all(old.figure.value for _, old in pairs):
        return Outcome("unknown")
    gaps = [abs(new.figure.value - old.figure.value) for new, old in pairs]
    rates = [gap / abs(old.figure.value) for gap, (_, old) in zip(gaps, pairs, strict=True)]
    is_rate = re.search(r"percent|faster|slow|sharp|steep|quick|rate", left.before + right.before)
    if not is_rate and (gaps[0] > gaps[1]) != (rates[0] > rates[1]):
        return Outcome("unknown")
    holds = (rates[0] > rates[1]) == is_more and direction(
        left.before.partition(" than")[0]
    ) in ways(*pairs[0])
    working = "; ".join(
        f"({_listed(pair, '−')}) ÷ {digits(pair[1].printed)} = "
        f"{pair[0].figure.value / pair[1].figure.value - 1:.1%}".replace("-", "−")
        for pair in pairs
    )
    one, other = (new.line.name for new, _ in pairs)
    note = f"“{one}” moved by {rates[0]:.1%}, and “{other}” by {rates[1]:.1%}."
    state = _state(holds, (left, pairs[0][0]), (right, pairs[1][0]))
    return Outcome(state, [*pairs[0], *pairs[1]], note, working)


def _trend(side: Mention, entries: Entries) -> Outcome:
    way = direction(side.before, side.own)
    found = measures(side, entries)
    if not way or len(found) != 1 or not found[0] or tells_of_change(found[0][0]):
        return Outcome("unknown")
    series, named = found[0], within(side, found[0])
    if _ALL_ROWS.search(side.before.lower()):
        return _all_rows(side, way, entries)
    if _EACH.search(side.before):
        is_span = re.search(r"\b(?:from|between|since) @", side.before)
        run = series[series.index(named[0]) :] if is_span and named else series
        pairs = [(new, old) for old, new in pairwise(run) if is_span or not named or new in named]
    else:
        pairs = [(new, old) for new, old, is_firm in steps(side, entries) if is_firm]
    if not pairs:
        return Outcome("unknown")
    for new, old in pairs:
        if way not in ways(new, old):
            note = f"The source gives {old.in_full} {old.place}, then {new.in_full}."
            return Outcome(_state(False, (side, new)), (old, new), note, _listed((old, new), "→"))
    shown = list(dict.fromkeys(entry for new, old in pairs for entry in (old, new)))
    if _ONLY.search(side.before):
        return _alone(side, way, pairs[-1], entries)
    return Outcome("right", shown, working=_listed(shown, "→"))


def _trends(
    text: str, mask: str, moves: Sequence[re.Match[str]], entries: Entries
) -> list[Outcome]:
    """ "A fell while B rose", or "A fell in 2024 and rose in 2025"."""
    turns = [_TURN.search(mask, one.end(), other.start()) for one, other in pairwise(moves)]
    if not all(turns):
        return []
    edges = [0, *(turn.start() for turn in turns if turn), len(text)]
    sides = [_side(text, mask, start, end) for start, end in pairwise(edges)]
    found = []
    for side in sides:
        own = side.own if side.subject else sides[0].own
        side = replace(side, own=own, near=frozenset(), periods=side.periods or periods_in(text))
        found.append(_trend(side, entries))
    outcome = _all_of(found)
    return [outcome] if all(each.state != "unknown" for each in found) else []


def _nil(side: Mention, entries: Entries) -> list[Outcome]:
    """ "There was no goodwill in 2024", where the cell is a dash or a zero."""
    best = best_named(side, entries.levels)
    if not best or any(each.figure.value or not each.line.core <= side.own for each in best):
        return []
    return [Outcome("right", best)]


def _step(side: Mention, entries: Entries) -> tuple[Entry, Entry] | None:
    found = [(new, old) for new, old, is_firm in steps(side, entries) if is_firm]
    return found[0] if len(found) == 1 else None


def _moves(rows: Sequence[Entry], old: Entry, entries: Entries) -> list[tuple[Entry, Entry]]:
    """Each row's cell in the column of `old`, and then its own."""
    earlier = {each.line: each for each in entries.column(old) if each.figure.value}
    return [(earlier[each.line], each) for each in rows if each.line in earlier]


def _flat(side: Mention, entries: Entries) -> Outcome:
    if not (step := _step(side, entries)):
        return Outcome("unknown")
    new, old = step
    note = f"The source gives {old.in_full} {old.place}, then {new.in_full}."
    gap = abs(new.figure.value - old.figure.value)
    if 0 < gap < abs(old.figure.value) / 100:
        return Outcome("unknown")
    return Outcome(_state(not gap, (side, new)), (old, new), note, _listed((old, new), "→"))


def _all_rows(side: Mention, way: int, entries: Entries) -> Outcome:
    if not (step := _step(side, entries)):
        return Outcome("unknown")
    rows = [each for each in entries.column(step[0]) if not each.line.is_total]
    pairs = _moves(rows, step[1], entries)
    if len(pairs) < 2 or any(way not in ways(new, old) for old, new in pairs):
        return Outcome("unknown")
    working = "; ".join(_listed(pair, "→") for pair in pairs)
    return Outcome("right", [each for pair in pairs for each in pair], working=working)


def _fastest(side: Mention, word: re.Match[str], entries: Entries) -> Outcome:
    way = direction(side.before.replace("-", " "))
    subject = subject_words(side.before[: word.start()]) - COMPARING
    step = _step(side, entries) or _step(replace(side, own=subject, near=frozenset()), entries)
    if not (way and step) or len(pairs := _moves(_peers(step[0], entries), step[1], entries)) < 2:
        return Outcome("unknown")

    def size(pair: tuple[Entry, Entry]) -> float:
        old, new = (abs(each.figure.value) for each in pair)
        return way * (new - old) / (old if word["rate"] or "percent" in side.before else 1)

    best = max(pairs, key=size)
    shown = list(dict.fromkeys([(step[1], step[0]), best]))
    working = "; ".join(_listed(pair, "→") for pair in shown)
    state = _state(best[1] is step[0], (side, step[0]))
    note = f"“{best[1].line.name}” moved further."
    return Outcome(state, [each for pair in shown for each in pair], note, working)


def _alone(side: Mention, way: int, step: tuple[Entry, Entry], entries: Entries) -> Outcome:
    new, old = step
    earlier = {each.line: each for each in entries.column(old)}
    others = [each for each in _peers(new, entries) if each is not new and each.line in earlier]
    for other in (each for each in others if way in ways(each, earlier[each.line])):
        pair = earlier[other.line], other
        note = f"“{other.line.name}” moved the same way."
        return Outcome("doubtful", pair, note, _listed(pair, "→"))
    pairs = [(old, new), *((earlier[each.line], each) for each in others)]
    working = "; ".join(_listed(pair, "→") for pair in pairs)
    return Outcome("right" if others else "unknown", [e for p in pairs for e in p], "", working)
