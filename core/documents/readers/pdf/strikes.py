"""Finds the characters that are struck out."""

import numpy as np

from core.documents.readers.pdf.characters import Characters
from core.documents.readers.pdf.native import Flags, Indexes
from core.documents.readers.pdf.page import Rule
from core.documents.readers.pdf.view import View


def struck_out(rules: list[Rule], strikes: list[Rule], view: View, found: Characters) -> Flags:
    """`rules` strike out only text that they fit; a reviewer's `strikes` all that they cross."""
    struck, lines = np.zeros(len(found), bool), rules + strikes
    if not lines:
        return struck
    waists = found.baseline + found.size * 0.3
    order, heights = np.argsort(waists), np.array([line.height for line in lines])
    reach = np.median(found.size) * 0.25
    lows, highs = (np.searchsorted(waists[order], heights + side) for side in (-reach, reach))
    for number in np.flatnonzero(highs > lows).tolist():
        line, near = lines[number], order[lows[number] : highs[number]]
        middle = (found.left[near] + found.right[near]) / 2
        rise = (line.height - found.baseline[near]) / found.size[near]
        near = near[(line.left < middle) & (middle < line.right) & (rise > 0.14) & (rise < 0.5)]
        if len(near) and (
            number >= len(rules) or (_fits(line, found, near) and view.shows_strike(line))
        ):
            struck[near] = True
    return struck & ~found.aslant


def _fits(rule: Rule, found: Characters, crossed: Indexes) -> bool:
    """A chart's grid line or a table's rule may cross text too, but does not end with it."""
    lefts, rights, size = found.left[crossed], found.right[crossed], found.size[crossed[0]]
    return bool(
        -size * 0.25 < lefts.min() - rule.left < size * 0.8
        and -size * 0.25 < rule.right - rights.max() < size * 0.8
        and (rights - lefts).sum() > (rule.right - rule.left) * 0.3
    )
