"""When a figure as a writer rounded it agrees with an exact value."""

import re
from functools import lru_cache
from math import isclose

from core.engine.check.figures.entries import Entry
from core.engine.check.figures.mentions import Mention
from core.engine.check.figures.vocabulary import words_of
from core.text.figures import SUMS, Figure, as_printed, rounds, same

_DIGITS = re.compile(r"\d[\d,]*(?:\.(\d+))?|\.(\d+)")
_SCALES = (1e3, 1e6, 1e9)


@lru_cache(4096)
def digits(written: str) -> str:
    found = _DIGITS.search(written)
    return found[0].rstrip(",") if found else ""


def last_place(mention: Mention) -> float:
    """What the last digit that was written is worth: 0.1 million in "$2.0 million"."""
    found = _DIGITS.search(mention.written)
    number = float(found[0].replace(",", "")) if found else 0
    if not found or not number:
        return mention.figure.step
    return abs(mention.figure.value) / number / 10.0 ** len(found[1] or found[2] or "")


def multiplier(mention: Mention) -> float:
    """A million for "$2.0 million"."""
    number = float(digits(mention.written).replace(",", "") or 0)
    return abs(mention.figure.value) / number if number else 1


def is_near(mention: Mention, value: float) -> bool:
    """Sizes only: signs are a matter of wording."""
    figure, value = mention.figure, abs(value)
    claimed = abs(figure.value)
    gap, place = abs(claimed - value), last_place(mention)
    if figure.hedge in ("over", "under"):
        reach = min(claimed / 2, max(figure.step, claimed / 5)) if digits(mention.written) else 0
        reach = reach or (claimed if figure.kind == "multiple" else claimed / 4)
        if figure.kind == "multiple" and figure.hedge == "under" and claimed > 1:
            reach = min(reach, 1)
        # To more than halve is to end below a half.
        is_over = (figure.hedge == "over") != (figure.kind == "multiple" and claimed < 1)
        return (value >= claimed) == is_over and gap <= reach
    if figure.hedge:
        allowed = max(place * 0.75, min(figure.step * 0.75, value * 0.06))
    else:
        allowed = max(place * 0.5001, min(figure.step / 2, value * 0.01))
    return gap <= (allowed if figure.kind in ("share", "points") else min(allowed, value * 0.12))


def is_far(mention: Mention, value: float) -> bool:
    """Too far for a figure that was cut short, or worked out from rounded ones."""
    figure = mention.figure
    gap = abs(abs(figure.value) - abs(value))
    if figure.hedge in ("over", "under"):
        return (abs(value) >= abs(figure.value)) != (figure.hedge == "over") and figure.value >= 1
    step = min(figure.step, abs(value) / 10)
    return gap >= max(last_place(mention), step) * (1.5 if figure.hedge else 0.99)


def is_comparable(claimed: Figure, given: Figure) -> bool:
    kinds = {claimed.kind, given.kind}
    if "multiple" in kinds:
        return False
    return len(kinds) == 1 or ("" in kinds and not kinds & {"share", "points"})


def scales(mention: Mention, entry: Entry) -> list[float]:
    """What a value in the entry's unit may be multiplied by, to be read as the mention is."""
    if mention.figure.kind not in SUMS:
        # A table may keep its unit in a heading.
        is_bare = not entry.figure.kind and mention.figure.kind not in ("share", "points")
        return [mention.figure.unit if is_bare and not entry.figure.scale else 1]
    if entry.figure.unit != 1 and not mention.figure.kind:
        return [1 / entry.figure.unit]
    if entry.is_unscaled:
        return [1, *_SCALES]
    if entry.figure.scale and entry.figure.value and round(multiplier(mention)) == 1:
        # A claim may repeat a cell without its scale.
        return [1, as_printed(entry.figure).value / entry.figure.value]
    return [1]


def agrees(mention: Mention, entry: Entry) -> bool:
    claimed, given = mention.figure, entry.figure
    if claimed.kind in ("share", "points") and not given.scale:
        # A table prints points as percentages, and may leave the sign to its first row.
        kinds = ("", "share", "points") if claimed.kind == "points" else ("", "share")
        is_bare = not given.kind and (
            entry.mention or digits(mention.written) != digits(entry.printed)
        )
        return given.kind in kinds and not is_bare and is_near(mention, given.value)
    if (claimed.kind in SUMS) != (given.kind in SUMS):
        # A table may keep its unit in a heading.
        is_bare = "" in (claimed.kind, given.kind) and not given.scale
        is_bare = is_bare or bool(words_of(mention.written) & entry.line.label)
        return is_bare and isclose(abs(claimed.value / claimed.unit), abs(given.value / given.unit))
    if claimed.kind not in SUMS or claimed.doubt or given.doubt:
        return same(claimed, given) or rounds(claimed, given)
    return is_comparable(claimed, given) and any(
        is_near(mention, given.value * scale) for scale in scales(mention, entry)
    )
