"""Accounts for each figure of a sentence: as a cell, as a sum spelled out, or as one implied."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from core.engine.check.figures.arithmetic import ways, work_out
from core.engine.check.figures.binding import Outcome, against_named, bind, in_period, naming
from core.engine.check.figures.comparisons import compare
from core.engine.check.figures.entries import Entries, Entry
from core.engine.check.figures.mentions import EXCLUDING, Mention, amounts_in, masked, mentions_in
from core.engine.check.figures.rounding import agrees, digits, is_far, is_near, multiplier
from core.engine.check.figures.search import places, search
from core.engine.check.figures.vocabulary import (
    MOVEMENT,
    REPORTING,
    Words,
    blanked,
    direction,
    order,
    periods_in,
    words_of,
)
from core.engine.check.figures.written_sums import CONSTANTS, WrittenSum, written_sums
from core.engine.check.statements import plain

_LONGEST_NAME = 8
_ADDS_UP = re.compile(r"\b(?:add|sum)\w*   +to\s*$")
_EXCEEDS = re.compile(r"\b(?:exceed|outweigh|outstrip|surpass|topp)\w*+(?=.{0,400} by\s*$)")
_LONG_SPAN = re.compile(r"\b(?:years|since|period|\w+-year(?<!over-year)(?<!on-year))\b")


class Result(NamedTuple):
    """A sum that was verified, for other sentences to build on."""

    mention: Mention
    outcome: Outcome
    words: Words


class SentenceCheck(NamedTuple):
    """`outcomes` are those of `figures`, and of what the sentence says without a figure."""

    mask: str
    figures: list[tuple[Mention, Outcome]]
    outcomes: list[Outcome]
    explained: Words
    compares: bool
    has_checked_moves: bool

    @property
    def states_scale(self) -> bool:
        return any(multiplier(mention) > 1 for mention, _ in self.figures)


def check_sentence(text: str, topic: str, entries: Entries, sums: Sequence[str]) -> SentenceCheck:
    results = _results([each for each in map(plain, sums) if each != text], text, entries)
    spelled, own_results = _spelled_out(text, entries, results)
    mentions, mask = _mentions(text, topic)
    found = {m: spelled.get(m.figure.start) or bind(m, entries) for m in mentions}
    bound = [(m, o.entries[0]) for m, o in found.items() if o.state == "right" and not o.working]
    bound += [(r.mention, _as_entry(r)) for r in own_results if r.outcome.entries]
    explained = frozenset[str]().union(*(each.words for each in own_results))
    for mention, outcome in found.items():
        if outcome.state == "right" or mention.figure.start in spelled:
            continue
        if result := _carried(mention, results):
            found[mention], explained = (
                result.outcome,
                explained.union(*(each.words for each in results)),
            )
            bound.append((mention, _as_entry(result)))
    for mention, outcome in found.items():
        if outcome.state == "right" and mention.role == "change" and not outcome.working:
            worked = work_out(mention, bound, entries) if outcome.entries[0].mention else outcome
            if worked.state == "right" and not worked.entries[0].mention:
                found[mention] = worked
            elif worked.state == "wrong" and _skips_a_year(mention):
                # Prose that gives a change seldom says that it is on the year before.
                is_dated = outcome.entries[0].mention and _skips_a_year(outcome.entries[0].mention)
                found[mention] = outcome if is_dated else worked._replace(state="doubtful")
        elif outcome.state != "right" and mention.figure.start not in spelled:
            found[mention] = _otherwise(mention, outcome, bound, entries, mask)
    taken = {entry for _, entry in bound}
    for mention, outcome in found.items():
        # A cell that has answered for one figure is not what another one means.
        if (
            outcome.state == "doubtful"
            and not outcome.working
            and taken.intersection(outcome.entries)
        ):
            found[mention] = Outcome("unknown")
    operands = [e for o in found.values() if o.state == "right" and o.working for e in o.entries]
    for mention, outcome in found.items():
        if outcome.state != "right" and mention.is_borrowed and mention.role != "change":
            same = [
                e
                for e in operands
                if agrees(mention, e) and (mention.is_earlier or in_period(mention, e) is not None)
            ]
            found[mention] = Outcome("right", same[:1]) if same else outcome
    for mention, outcome in found.items():
        if _is_too_early(mention, outcome) and not _LONG_SPAN.search(mask):
            note = f"The source gives {mention.written} {outcome.entries[0].place}, years before."
            found[mention] = Outcome("doubtful", outcome.entries, note)
        elif outcome.state == "right" and " − " in outcome.working and EXCLUDING.search(mask):
            explained |= words_of("excluding outside apart aside other stripping")
        elif (exceeds := _EXCEEDS.search(mention.before)) and outcome.state == "right":
            if (is_larger := _names_larger_first(mask, outcome)) is False:
                found[mention] = outcome._replace(state="doubtful", note="The other is the larger.")
            explained |= words_of(exceeds[0] if is_larger else "")
    figures = [(m, o) for m, o in found.items() if o.state != "unknown" or not _counts(m, found)]
    compared = [] if spelled else compare(text, mask, mentions, entries)
    steps = [*_steps(bound), *_worked_steps(figures)]
    if compared and compared[0].state == "right":
        moves = len(compared[0].entries) - 1
        figures = [(m, o) for m, o in figures if not _counts_moves(m, moves)]
    # Its own figures say more surely what is meant than its words do.
    if (
        bound
        and compared
        and not {e.line for _, e in bound} & {e.line for e in compared[0].entries}
    ):
        compared = [Outcome("unknown")]
    outcomes = [*(outcome for _, outcome in figures), *steps, *compared]
    moved = sum(each.role == "change" or bool(each.direction and steps) for each in mentions)
    has_checked_moves = bool(compared) or moved >= min(len(MOVEMENT.findall(mask)), 1)
    return SentenceCheck(mask, figures, outcomes, explained, bool(compared), has_checked_moves)


def _counts_moves(mention: Mention, moves: int) -> bool:
    is_run = mention.after.startswith((" straight", " consecutive"))
    return is_run and mention.figure.value == moves


def _names_larger_first(mask: str, outcome: Outcome) -> bool | None:
    """Of the two operands of a gap. None if the sentence does not name both."""
    if not outcome.working or len(outcome.entries) != 2:
        return None
    smaller, larger = sorted(outcome.entries, key=lambda each: abs(each.figure.value))
    first, second = places(mask, [larger], [smaller])
    return None if first is None or second is None else first < second


def _is_too_early(mention: Mention, outcome: Outcome) -> bool:
    """In "rose from 4 to 5 in 2025", 4 is the year before's, if the table has that year."""
    if outcome.state != "right" or outcome.working or not mention.is_earlier:
        return False
    entry, years = outcome.entries[0], {period.year for period in mention.periods}
    if entry.mention or not entry.period or len(years) != 1:
        return False
    between = range(entry.period.year + 1, years.pop() - (0 < entry.period.month < 4))
    return any(each.period and each.period.year in between for each in entry.line.entries)


def _skips_a_year(mention: Mention) -> bool:
    years = [period.year for period in mention.periods if period.year]
    return bool(years) and max(years) - min(years) > 1


def _results(others: Sequence[str], text: str, entries: Entries) -> list[Result]:
    """What the other sentences have worked out. They are verified too, never taken on trust."""
    sums = (each for sentence in (*others, text) for each in written_sums(sentence))
    wanted = {digits(operand.written) for each in sums for operand in each.operands}
    if wanted:
        wanted -= {digits(entry.printed) for entry in entries.all}
    results: list[Result] = []
    for other in others:
        if any(written_sums(other)):
            results += _spelled_out(other, entries, results)[1]
        elif wanted.intersection(re.findall(r"\d+(?:[.,]\d+)+|\d{2,}", other)):
            results += [
                Result(mention, outcome, frozenset())
                for mention, outcome in check_sentence(other, "", entries, ()).figures
                if outcome.state == "right" and outcome.working
            ]
    return results


def _mentions(text: str, topic: str = "") -> tuple[list[Mention], str]:
    """A sum's operands are no statements of their own."""
    hidden = blanked(text, [(each.start, each.end) for each in written_sums(text)])
    figures, context = amounts_in(hidden), words_of(topic)
    mentions = [replace(each, near=each.near | context) for each in mentions_in(hidden, figures)]
    return mentions, masked(hidden, figures)


def _counts(mention: Mention, found: dict[Mention, Outcome]) -> bool:
    """It is part of a name, as in "the 53 weeks" of a column or the row "Level 3"."""
    used = (entry for outcome in found.values() for entry in outcome.entries)
    number = digits(mention.written)
    return any(number in re.findall(r"\d+", f"{each.heading} {each.line.name}") for each in used)


def _otherwise(
    mention: Mention,
    outcome: Outcome,
    bound: list[tuple[Mention, Entry]],
    entries: Entries,
    mask: str,
) -> Outcome:
    is_faulted = outcome.state in ("wrong", "doubtful")
    if is_faulted and not mention.is_worked_out:
        # The very cell has it with another sign, which the sum of its parts cannot mend.
        cell = outcome.entries[0]
        if cell.figure.value < 0 and agrees(mention, cell) and in_period(mention, cell):
            return outcome
    worked, way = work_out(mention, bound, entries), direction(mask)
    if worked.state == "unknown" and mention.figure.kind == "share" and way:
        # "Grew fastest, at 30%"
        moved = work_out(replace(mention, role="change", direction=way), bound, entries)
        worked = moved if moved.state == "right" and not direction(mention.before) else worked
    if worked.state != "right" and (outcome.state == "unknown" or mention.is_worked_out):
        searched = search(mention, mask, entries)
        worked = searched if searched.state == "right" else worked
    if worked.state == "right" or (worked.state != "unknown" and outcome.state != "wrong"):
        # The source may give the very figure, in words that were not understood.
        is_stated = outcome.state == "loose" and outcome.entries[0].mention
        return outcome if is_stated and worked.state != "right" else worked
    if outcome.state == "unknown" and _ADDS_UP.search(mention.before):
        # The model would take "up to" for a bound, which any smaller figure meets.
        note = f"The source does not give {mention.written}, and no sum for it was found."
        return Outcome("doubtful", note=note)
    return against_named(mention, entries) if outcome.state == "unknown" else outcome


def _steps(bound: Sequence[tuple[Mention, Entry]]) -> list[Outcome]:
    """ "Rose from 4 to 5" must rise, and run forwards in time."""
    found = []
    for place, (base, old) in enumerate(bound):
        beside = [*bound[place + 1 : place + 2], *bound[max(0, place - 1) : place]]
        for level, new in beside if base.role == "base" else ():
            is_pair = level.role == "level" and level.own - REPORTING == base.own - REPORTING
            if not is_pair or (new.mention and not old.mention):
                continue
            way = direction(base.before, base.own) or level.direction
            is_step = bool(re.search(r"\bfrom\s*$", base.before))
            is_backwards = (
                is_step
                and way
                and new.period
                and old.period
                and order(new.period) < order(old.period)
            )
            says = f"The source gives {old.in_full} {old.place}, and {new.in_full} {new.place}."
            if is_step and way and (way not in ways(new, old) or is_backwards):
                found.append(
                    Outcome(
                        "wrong" if new.line is old.line and not new.mention else "doubtful",
                        (old, new),
                        says,
                    )
                )
            else:
                found.append(Outcome("right"))
            break
    return found


def _worked_steps(figures: Sequence[tuple[Mention, Outcome]]) -> list[Outcome]:
    """ "The margin widened from 4% to 5%", where both were worked out."""
    shares = [(m, o) for m, o in figures if m.figure.kind == "share" and m.role != "change"]
    if len(shares) != 2 or not all(o.state == "right" and o.working for _, o in shares):
        return []
    (base, old), (level, new) = sorted(shares, key=lambda pair: pair[0].role != "base")
    way = direction(base.before, base.own) or level.direction
    if (base.role, level.role) != ("base", "level") or not way or "growth" in level.clause:
        return []
    if (level.figure.value - base.figure.value) * way >= 0:
        return [Outcome("right")]
    note = f"From {base.written} to {level.written} is a {'fall' if way > 0 else 'rise'}."
    return [Outcome("doubtful", [*old.entries, *new.entries], note)]


def _as_entry(result: Result) -> Entry:
    """A result stands where its first operand does."""
    first, figure = result.outcome.entries[0], result.mention.figure
    return replace(first, figure=figure, is_unscaled=False, worked_out=result.mention.written)


def _carried(mention: Mention, results: Sequence[Result]) -> Result | None:
    """A headline gives a result whose sum comes in another sentence."""
    for result in results:
        theirs = result.mention.figure
        is_alike = theirs.kind == mention.figure.kind or "" in (theirs.kind, mention.figure.kind)
        values = {theirs.value, theirs.value * multiplier(mention)}
        if is_alike and any(is_near(mention, value) for value in values):
            operands = result.outcome.entries
            is_reversed = mention.role == "change" and mention.direction * _way(result) < 0
            if (
                operands
                and not is_reversed
                and any(in_period(mention, e) is not None for e in operands)
            ):
                return result
    return None


def _way(result: Result) -> int:
    return result.mention.direction or (-1 if result.mention.figure.value < 0 else 0)


def _spelled_out(
    text: str, entries: Entries, earlier: Sequence[Result]
) -> tuple[dict[int, Outcome], list[Result]]:
    """The outcome of each sum by where its result starts, and those that hold."""
    outcomes: dict[int, Outcome] = {}
    results: list[Result] = []
    if not (found := list(written_sums(text))):
        return outcomes, results
    mentions, mask = _mentions(text)
    for each in found:
        result = next((m for m in mentions if m.figure.start == each.result.start), None)
        if not result:
            continue
        outcome = _checked(text, each, result, mentions, entries, [*earlier, *results])
        outcomes[each.result.start] = outcome
        if outcome.state == "right":
            # The writer may call the result of a sum by any name.
            name = words_of(result.clause) | words_of(mask.partition(":")[0] * (":" in mask))
            name = name if len(name - REPORTING) <= _LONGEST_NAME else frozenset()
            results.append(Result(result, outcome, name))
    return outcomes, results


def _checked(
    text: str,
    found: WrittenSum,
    result: Mention,
    mentions: Sequence[Mention],
    entries: Entries,
    earlier: Sequence[Result],
) -> Outcome:
    expression = text[found.start : found.end]
    if re.fullmatch(r"\([^()]*\)", expression):
        expression = expression[1:-1]
    operands: list[Entry] = []
    steps = []
    for operand in found.operands:
        stated = (m for m in mentions if digits(m.written) == digits(operand.written))
        named = next(stated, replace(operand, own=words_of(text), periods=periods_in(text)))
        same = (r for r in earlier if digits(r.mention.written) == digits(operand.written))
        if prior := next(same, None):
            operands += prior.outcome.entries
            steps.append(prior.outcome.working)
        elif operand.figure.value in CONSTANTS and not operand.figure.kind:
            continue
        elif entry := _source_of(operand, named, entries):
            operands.append(entry)
        else:
            return Outcome("doubtful", operands, f"The source does not give {operand.written}.")
    if not operands or not (values := found.readings(result)):
        return Outcome("unknown")
    if found.comes_to(result):
        sign = "−" * text.endswith(("−", "-"), 0, result.figure.start)
        return Outcome(
            "right", operands, working="; ".join([*steps, f"{expression} = {sign}{result.written}"])
        )
    places = len(digits(result.written).partition(".")[2])
    number = f"{values[0] / multiplier(result):,.{places}f}".replace("-", "−")
    right = result.written.lstrip("-−").replace(digits(result.written) or result.written, number)
    is_stated = (
        "=" in text[found.end : result.figure.start] or "≈" in text[found.end : result.figure.start]
    )
    is_certain = is_stated and all(is_far(result, value) for value in values)
    note = f"The sum comes to {right}, not {result.written}."
    return Outcome("wrong" if is_certain else "doubtful", operands, note, f"{expression} = {right}")


def _source_of(operand: Mention, named: Mention, entries: Entries) -> Entry | None:
    """Where an operand is printed. A rounded one must be named too, or it would match by chance."""
    number = digits(operand.written)
    bare = (
        replace(operand, figure=replace(operand.figure, kind=""))
        if operand.figure.kind == "year"
        else operand
    )
    places = [
        entry
        for entry in entries.all
        if (digits(entry.printed) == number and (multiplier(operand) == 1 or agrees(bare, entry)))
        or (multiplier(operand) > 1 and agrees(bare, entry) and naming(named, entry) > 0.5)
    ]
    return max(
        places,
        key=lambda e: (in_period(named, e) is not None, naming(named, e) + (not e.mention)),
        default=None,
    )
