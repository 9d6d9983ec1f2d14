"""Holds a figure to the cell or clause that the sentence names. Rows are never pooled."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from core.engine.check.figures.entries import Entries, Entry, tells_of_change
from core.engine.check.figures.mentions import ADDED, Mention
from core.engine.check.figures.rounding import agrees, digits, is_comparable, is_far, scales
from core.engine.check.figures.vocabulary import (
    LIGHT,
    OUTLAY,
    REPORTING,
    SPAN_OF_YEARS,
    Words,
    bracketed_side,
    fit,
    order,
    sides,
    words_of,
)

# "loose": the source has the figure, under a name that the sentence does not use.
# "doubtful": it seems to be something else's. "wrong": the very cell was found, and differs.
State = Literal["right", "loose", "unknown", "doubtful", "wrong"]

_NEAR, _SECTION, _CONTEXT = 0.35, 0.9, 0.6
# What a word of a label costs if the sentence lacks it, and what the right period earns.
_UNSAID, _PERIOD = 0.3, 0.5
MARGIN = 0.25
_OTHER_SIGN = "The sign differs."
_AGAINST = re.compile(r"\b(?:against|versus|vs|compared|than)\b")


class Outcome(NamedTuple):
    """If there is a `working`, `entries` are its operands."""

    state: State
    entries: Sequence[Entry] = ()
    note: str = ""
    working: str = ""


def in_period(mention: Mention, entry: Entry) -> float | None:
    """As `fit`, for the best of the mention's periods."""
    is_undated = mention.periods and not entry.period
    if is_undated and (
        span := SPAN_OF_YEARS.search(entry.heading) or SPAN_OF_YEARS.fullmatch(entry.line.name)
    ):
        first, last = map(int, span.groups())
        return 1 if any(first <= each.year <= last for each in mention.periods) else None
    if not mention.periods or not entry.period:
        return 0
    if mention.is_earlier:
        latest = max(mention.periods, key=order)
        if latest.year and fit(latest, entry.period) and not 0 < entry.period.month < 3:
            return None
        return float(latest.year - entry.period.year <= 1)
    fits = (fit(period, entry.period) for period in mention.periods)
    return max((each for each in fits if each is not None), default=None)


def naming(mention: Mention, entry: Entry) -> float:
    """How well the sentence's words name the entry, whatever its period."""
    line, score = entry.line, 0.0
    # A neighbour's words may complete a name, but are not one by themselves.
    is_begun = mention.is_borrowed or mention.own & (line.label | entry.column) - REPORTING
    near = mention.near if is_begun else mention.near - line.label
    for words, weight in ((mention.own, 1.0), (near, _NEAR)):
        for word in words & entry.words:
            if word in line.label or word in entry.column:
                worth = 1.0
            else:
                worth = _SECTION if word in line.section or line.is_total else _CONTEXT
            score += weight * worth * (0.4 if word in LIGHT else 0.7 if word in REPORTING else 1)
    said = mention.said
    unsaid = len(line.core - said - LIGHT) + len(entry.column - said - REPORTING) / 2
    unsaid += min(len(line.qualifier - said), 2) / 2
    return score - min(unsaid, 4) * _UNSAID - 0.3 * (entry.is_change and mention.role != "change")


def ranked(mention: Mention, entries: Iterable[Entry]) -> list[tuple[float, Entry]]:
    """Those in the mention's period, best named first."""
    fits = ((in_period(mention, entry), entry) for entry in entries)
    scored = [(naming(mention, e) + _PERIOD * at, e) for at, e in fits if at is not None]
    return sorted(scored, key=lambda pair: -pair[0])


def best_named(mention: Mention, entries: Iterable[Entry]) -> list[Entry]:
    scored = ranked(mention, (each for each in entries if is_named(mention, each)))
    return [entry for score, entry in scored if score >= scored[0][0] - MARGIN]


def is_named(mention: Mention, entry: Entry) -> bool:
    """Half of its name is in the sentence, or half of the sentence's subject in its name."""
    line, said = entry.line, mention.said
    name = (line.core if line.sentence.row else entry.column) - {"total"}
    if not name:
        return (
            bool(said & entry.words - REPORTING)
            or "total" in said
            or bool(line.label - name) < (not mention.own - REPORTING)
        )
    subject = mention.subject
    shared = said & (line.label | entry.column) - LIGHT or said & name
    covers = len(subject & (entry.words if line.sentence.row else name)) * 2 >= len(subject)
    return bool(shared) and (len(said & name) * 2 >= len(name) or covers)


def is_sure(mention: Mention, entry: Entry) -> bool:
    """The sentence names this entry, and says nothing that might make it another measure."""
    said, line = mention.said, entry.line
    name = line.core if line.sentence.row else entry.column
    return (
        not mention.is_vague
        # A row with no label may be one subtotal of several or, if undated, no total at all.
        and bool(line.label or line.period or not line.sentence.row or not line.section)
        and bool(line.label or entry.column or entry.period or not line.sentence.row)
        and bool(mention.own & (name | entry.column or entry.words) - REPORTING)
        and len(name & said) * 3 >= len(name) * 2
        and mention.subject <= entry.words
        and (not line.sentence.row or entry.column - REPORTING <= said)
        and (not mention.periods or bool(in_period(mention, entry)))
        and not _may_be_next_year(mention, entry)
    )


def _may_be_next_year(mention: Mention, entry: Entry) -> bool:
    """Where the last year shown ended in January 2023, "fiscal 2023" may be the one to come."""
    given = entry.period
    if not given or not 0 < given.month < 3:
        return False
    is_last = not any(e.period and e.period.year > given.year for e in entry.line.entries)
    return is_last and any(each.year == given.year and not each.month for each in mention.periods)


def bind(mention: Mention, entries: Entries) -> Outcome:
    """Looks at each place that has the figure."""
    outcome = _bound(mention, entries)
    if outcome.state != "right" and mention.is_earlier and _AGAINST.search(mention.before):
        # It may be another row of the same period.
        at_once = _bound(replace(mention, is_earlier=False), entries)
        return at_once if at_once.state == "right" else outcome
    return outcome


def _bound(mention: Mention, entries: Entries) -> Outcome:
    places = [entry for entry in entries.all if agrees(mention, entry)]
    places = [entry for entry in places if _may_be(mention, entry)]
    places.sort(key=lambda entry: (not entry.line.sentence.row, -naming(mention, entry)))
    outcomes = [_at(mention, entry, entries) for entry in places[:40]]
    is_inflow = ADDED.search(mention.before) or set(sides(mention.clause)) == {"above"}
    faults = (
        o for o in outcomes if o.state == "wrong" or (is_inflow and o.note.endswith(_OTHER_SIGN))
    )
    if any(not each.entries[0].mention for each in faults):
        # A sentence that shares only some of the words does not outweigh the very cell.
        outcomes = [
            each
            for each, entry in zip(outcomes, places, strict=False)
            if not entry.mention
            or mention.own - LIGHT - (frozenset() if is_inflow else REPORTING) <= entry.words
        ]
    for state in ("right", "loose", "wrong", "doubtful"):
        for outcome in (each for each in outcomes if each.state == state):
            return _unless_named(mention, outcome, entries) if state == "loose" else outcome
    return Outcome("unknown")


def _unless_named(mention: Mention, loose: Outcome, entries: Entries) -> Outcome:
    """The figure may go by a synonym, unless the sources have a row of the very name used."""
    entry, said = loose.entries[0], mention.own - REPORTING
    if named_cell := _named_cell(mention, entries):
        # Another table may have one row for what this one lists under a section of that name.
        is_part = named_cell.line.table != entry.line.table and said & entry.line.section - LIGHT
        return loose if is_part else Outcome("unknown")
    around = said | mention.near
    if not (entry.mention or mention.is_vague or around & entry.column) and entry.column - LIGHT:
        for other in entry.line.entries:
            if not other.is_change and other.column - LIGHT and other.column - LIGHT <= around:
                note = f"The source gives {entry.in_full} {entry.place}, not “{other.heading}”."
                return Outcome("doubtful", [entry], note)
    if entry.mention or mention.is_vague or said & (entry.line.label - LIGHT):
        return loose
    others = (e for e in entries.all if not e.mention and said & e.line.label - LIGHT)
    if not (named := best_named(replace(mention, periods=()), others)):
        return loose
    note = f"The source gives {entry.in_full} {entry.place}, not for “{named[0].line.name}”."
    return Outcome("doubtful", [entry], note)


def _may_be(mention: Mention, entry: Entry) -> bool:
    """A rise is not a level that happens to have its digits."""
    if mention.role != "change" or entry.mention or tells_of_change(entry):
        return True
    return not entry.period or (mention.figure.kind == "share" and not is_named(mention, entry))


def _at(mention: Mention, entry: Entry, entries: Entries) -> Outcome:
    pool = [
        each
        for each in (entry.line.entries if entry.mention else entries.tables[entry.line.table])
        if is_comparable(each.figure, entry.figure)
        and each.is_change == entry.is_change
        and (bool(entry.mention) or ("pershar" in each.line.label) <= ("pershar" in entry.words))
    ]
    scored = ranked(mention, pool)
    own = next((score for score, each in scored if each is entry), None)
    rivals = [each for score, each in scored if own is None or score > own + MARGIN]
    if entry.mention:
        rivals = [each for each in rivals if _outbids(mention, each, entry, own is None)]
    if rivals and not (mention.is_vague and own is not None):
        is_said = entry.line.core and entry.line.core <= mention.said
        if own is None or not (
            mention.is_borrowed and is_said and rivals[0].line is not entry.line
        ):
            mine = _matched(mention, entry)
            rival = next((each for each in rivals if mine <= _matched(mention, each)), rivals[0])
            return _beaten(mention, entry, rival, scored, is_elsewhen=own is None)
    if own is None:
        return _elsewhen(mention, entry)
    if not is_named(mention, entry) and len(pool) > len(entry.line.entries) * (not entry.mention):
        return Outcome("loose", [entry])
    return _signed(mention, entry)


def _elsewhen(mention: Mention, entry: Entry) -> Outcome:
    # So many digits do not match by chance, whatever the row is called.
    is_precise = len(re.sub(r"\D", "", digits(mention.written)).strip("0")) > 3
    if entry.mention or not (is_precise or is_named(mention, entry)):
        return Outcome("unknown")
    note = f"The source gives {entry.in_full} {entry.place}, which is another period."
    return Outcome("doubtful", [entry], note)


def _outbids(mention: Mention, rival: Entry, entry: Entry, is_elsewhen: bool) -> bool:
    """Clauses are read less surely than cells, so the sentence must follow the other closely."""
    if not is_sure(mention, rival) or (rival.mention and rival.mention.is_vague):
        return False
    return is_elsewhen or mention.own & entry.column < mention.own & rival.column


def _beaten(
    mention: Mention,
    entry: Entry,
    rival: Entry,
    scored: list[tuple[float, Entry]],
    *,
    is_elsewhen: bool,
) -> Outcome:
    if agrees(mention, rival):
        return Outcome("unknown")
    if not is_elsewhen and words_of(mention.written) & entry.line.core - rival.line.label:
        # Its unit names the row, as in "109 yen".
        return Outcome("loose", [entry])
    if not is_named(mention, rival) or not (
        is_elsewhen or rival.line.label or rival.line.is_total or rival.mention
    ):
        return _elsewhen(mention, entry) if is_elsewhen else Outcome("loose", [entry])
    if is_elsewhen and rival.line is not entry.line and not is_sure(mention, rival):
        return _elsewhen(mention, entry)
    note = f"The source gives {rival.in_full} {rival.place}, not {mention.written}."
    if not entry.mention:
        note += f" It gives {entry.in_full} {entry.place}."
    is_alone = all(score < scored[0][0] - MARGIN for score, _ in scored[1:])
    is_alone = is_alone and rival is scored[0][1]
    mine, theirs = (_matched(mention, each) for each in (entry, rival))
    differs = is_elsewhen or mine < theirs
    is_certain = is_alone and differs and is_sure(mention, rival) and _far(mention, rival)
    if is_certain or is_elsewhen or mine <= theirs or not is_named(mention, entry):
        return Outcome("wrong" if is_certain else "doubtful", [rival], note)
    return Outcome("loose", [entry])


def _matched(mention: Mention, entry: Entry) -> Words:
    return mention.own & (entry.line.label | entry.line.section | entry.column) - REPORTING


def _far(mention: Mention, entry: Entry) -> bool:
    return all(is_far(mention, entry.figure.value * scale) for scale in scales(mention, entry))


def _named_cell(mention: Mention, entries: Entries) -> Entry | None:
    """The one cell that the sentence names, if all that are named as well agree with it."""
    if mention.is_worked_out:
        return None
    cells = (e for e in entries.all if not e.mention and is_comparable(mention.figure, e.figure))
    best = best_named(mention, cells)
    values = {abs(entry.figure.value) for entry in best}
    return best[0] if len(values) == 1 and is_sure(mention, best[0]) else None


def against_named(mention: Mention, entries: Entries) -> Outcome:
    """For a figure that is nowhere in the sources: what they have in its place."""
    entry = _named_cell(mention, entries)
    if not entry or agrees(mention, entry):
        return Outcome("unknown")
    note = f"The source says {entry.in_full}, not {mention.written}, {entry.place}."
    figure = entry.figure
    # The source may state its scale on a page that is not among the passages.
    lacks_scale = not figure.scale and any(
        agrees(mention, replace(entry, figure=replace(figure, value=figure.value * scale)))
        for scale in (1e3, 1e6, 1e9)
    )
    is_count = (
        mention.figure.kind in ("", "time")
        and abs(mention.figure.value / mention.figure.unit) < 100
    )
    if is_count and (figure.scale or figure.kind != mention.figure.kind):
        return Outcome("unknown")
    is_certain = _far(mention, entry) and not lacks_scale and not mention.is_borrowed
    return Outcome("wrong" if is_certain else "doubtful", [entry], note)


def _signed(mention: Mention, entry: Entry) -> Outcome:
    says = f"The source says {entry.in_full}, not {mention.written}, {entry.place}."
    state: State = "wrong" if is_sure(mention, entry) else "doubtful"
    if entry.mention:
        is_reversed = mention.direction * entry.mention.direction < 0
        if mention.role == "change" and entry.is_change and is_reversed:
            way = "rise" if entry.mention.direction > 0 else "fall"
            return Outcome(state, [entry], f"The source gives {entry.printed} as a {way}.")
    elif mention.role == "change":
        if entry.figure.value < 0 and ADDED.search(mention.before) and "cost" not in entry.words:
            return Outcome("doubtful", [entry], f"{says} {_OTHER_SIGN}")
        if mention.direction and mention.direction not in _ways(entry):
            way = "fall" if mention.direction > 0 else "rise"
            return Outcome(
                state, [entry], f"The source gives {entry.in_full} {entry.place}: a {way}."
            )
    elif (is_wrong := _has_other_sign(mention, entry)) is not False:
        note = f"{says} {_OTHER_SIGN}"
        return Outcome(state if is_wrong else "doubtful", [entry], note)
    return Outcome("right", [entry])


def _ways(entry: Entry) -> set[int]:
    """A cost printed in brackets rises as its figure falls."""
    way = -1 if entry.figure.value < 0 else 1
    levels = [each for each in entry.line.entries if not each.is_change]
    is_deduction = entry.is_change and any(each.figure.value < 0 for each in levels)
    # A cash flow statement prints a rise in an asset as money spent.
    is_flow = not entry.is_change and entry.figure.kind not in ("share", "points")
    names_fall = re.search(
        r"(?i)(?<!\()\b(?:decreas|declin|reduc)|favou?rable", f"{entry.line.name} {entry.heading}"
    )
    return {1, -1} if is_deduction or is_flow or names_fall or not entry.figure.value else {way}


def _has_other_sign(mention: Mention, entry: Entry) -> bool | None:
    """None if the cell is negative and the sentence says nothing that would make it so."""
    is_negative, name = entry.figure.value < 0, entry.line.name
    said = sides(" ".join(mention.after.split()[:2]))[:1] or sides(mention.before)[-1:]
    side, named = "".join(said), sides(name)
    row = entry.line.sentence.row
    around = f"{name} {entry.heading} {row.table.caption if row else ''}"
    negative_is = bracketed_side(name) or ("" if named else bracketed_side(around))
    if mention.figure.value < 0:
        return not is_negative and set(named) <= {"above"}
    if negative_is and side:
        is_as_bracketed = (side == "above") == (negative_is == "above")
        # "Income (loss) before tax expense" may be quoted whole.
        return (
            is_as_bracketed != is_negative
            and (not bracketed_side(mention.clause) or bool(re.search(r" of\s*$", mention.before)))
            and (
                len(set(sides(mention.clause))) == 1 or bool(re.search(r" of\s*$", mention.before))
            )
        )
    if side and named and side not in named and "above" in (side, named[-1]):
        if named[-1] == "above":
            return side == "below" and not is_negative
        if re.search(r"(?:asset|gain|profit) of\s*$", mention.before):
            return True
        is_opposed = set(named) == {"below"} and set(sides(mention.clause)) == {"above"}
        return None if is_opposed and (is_negative or "gain" in mention.own) else False
    if not is_negative:
        return side == "below" and "used" not in mention.clause and "loss" not in entry.words
    is_deduction = all(each.figure.value <= 0 for each in entry.line.entries if not each.is_change)
    if named[-1:] == ["above"] and side == "above" and not is_deduction:
        return not mention.figure.either_sign
    is_said = mention.figure.either_sign or set(sides(mention.clause)) - {"above"}
    is_usual = is_deduction and (len(entry.line.entries) > 1 or named)
    return False if is_said or is_usual or OUTLAY.search(name) or set(named) - {"above"} else None
