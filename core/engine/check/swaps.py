"""Finds where a claim has the source's words around another figure, name or polarity."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher

from core.engine.check.selection import Sentence
from core.engine.check.wording import (
    is_negation,
    name_words,
    stems,
    words,
)
from core.text.figures import Figure, comparable, rounds, same
from core.text.figures import find_figures as figures_in
from core.text.units import CURRENCIES

_AUXILIARIES = frozenset(("do", "does", "did"))


def is_rival(claimed: Figure, given: Figure) -> bool:
    if given.loose or same(claimed, given) or same(given, claimed) or rounds(claimed, given):
        return False
    if claimed.hedge in ("over", "under") and claimed.kind == given.kind:
        return (given.value > claimed.value) != (claimed.hedge == "over")
    if given.scale and claimed.kind in ("", *CURRENCIES):
        return comparable(claimed, given)
    return claimed.kind == given.kind or (
        bool(claimed.kind and given.kind)
        and claimed.value / claimed.unit == given.value / given.unit
    )


@dataclass(frozen=True)
class _Token:
    key: str
    text: str
    figure: Figure | None = None
    is_name: bool = False


def _tokens(text: str, figures: list[Figure]) -> list[_Token]:
    """Words by their stems, each figure as one token, and every negation as "not"."""
    names = {word.start for word in name_words(text)}
    placed = [
        (each.start, _Token(f"#{each.moment and each.moment.readings}{each.kind}{each.value:.9g}",
                            f"{text[each.start : each.end]} {each.scale}".rstrip(), each))
        for each in figures
    ]  # fmt: skip
    for key, start, end in words(text):
        if key in _AUXILIARIES or any(each.start <= start < each.end for each in figures):
            continue
        if is_negation(key) and not re.match(r" only\b|\.? ?\d", text[end : end + 6]):
            placed.append((start, _Token("not", text[start:end])))
        else:
            stem = (stems(key) or [key])[0]
            placed.append((start, _Token(stem, text[start:end], is_name=start in names)))
    return [token for _, token in sorted(placed, key=lambda pair: pair[0])]


def swaps(claim: str, evidence: list[Sentence]) -> Iterator[str]:
    """Lines the claim up with the sentence that it follows most closely, and reads the gaps."""
    mine = _tokens(claim, figures_in(claim))
    own = [token.key for token in mine]
    lined_up = []
    for sentence in evidence:
        theirs = _tokens(sentence.text, sentence.figures)
        matcher = SequenceMatcher(None, own, [token.key for token in theirs], autojunk=False)
        lined_up.append(
            (sum(block.size for block in matcher.get_matching_blocks()), theirs, matcher)
        )
    if not lined_up:
        return
    matched, theirs, matcher = max(lined_up, key=lambda each: each[0])
    if matched < max(3, len(own) * 0.6):
        return
    edits = matcher.get_opcodes()
    for index, (action, a, b, c, d) in enumerate(edits):
        beside = edits[max(0, index - 1) : index] + edits[index + 1 : index + 2]
        if action == "equal" or sum(edit[2] - edit[1] for edit in beside) < 3:
            continue
        # At either end of the claim, the source's sentence may run on.
        if action == "replace" and (a == 0 or b == len(own)):
            c, d = (max(c, d - (b - a)), d) if a == 0 else (c, min(d, c + b - a))
        if note := _swap(mine[a:b], theirs[c:d], mine, theirs, inside=0 < a < len(own)):
            yield note


def _swap(
    new: list[_Token], old: list[_Token], mine: list[_Token], theirs: list[_Token], inside: bool
) -> str | None:
    def negations(tokens: list[_Token]) -> int:
        return sum(token.key == "not" for token in tokens)

    if [token.key for token in new + old] == ["not"] and negations(mine) != negations(theirs):
        if new:
            return f"The source says this without “{new[0].text}”."
        return f"The source says “{old[0].text}” here." if inside else None
    if not new or not old:
        return None
    says = f"The source says {' '.join(t.text for t in old)}, not {' '.join(t.text for t in new)}."
    if len(new) == len(old) == 1 and (claimed := new[0].figure) and (given := old[0].figure):
        differs = is_rival(claimed, given) or (
            given.loose and comparable(claimed, given) and not same(claimed, given)
        )
        return says if differs and not claimed.loose else None
    if all(token.is_name for token in new + old):
        # A list in another order, or another form of the same name, is no change.
        moved = {t.key for t in new} <= {t.key for t in theirs} and (
            {t.key for t in old} <= {t.key for t in mine}
        )
        return None if moved or _alike(new, old) or _alike(old, new) else says
    return None


def _alike(one: list[_Token], other: list[_Token]) -> bool:
    if "".join(t.text[0] for t in one) in other[0].text and other[0].text.isupper():
        return True
    return all(a.key.isalpha() and any(a.key[:4] == b.key[:4] for b in other) for a in one)
