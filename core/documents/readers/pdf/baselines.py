"""Sets a page's spans of words into lines, with their raised marks, fractions and roots."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise

from core.documents import glyphs
from core.documents.readers.pdf.page import Line, Rule, Word
from core.documents.readers.pdf.spans import SPACED_GAP, WORD_GAP, Span

# How far a line's bottom lies below its baseline, in ems.
_DESCENT = 0.2
# Text that runs up the margin counts as small print, however large it is.
_STAMP_SIZE = 5.0
_LONGEST_MARK = 24
_FOOTNOTE_MARKS = re.compile(
    r"(?:\(?(?:\d{1,3}(?!\d)|(?:[ivx]{2,4}|[a-zA-Z])(?![a-zA-Z])|[*†‡§])\)?[,–-]?)+"
)
# The spans that make one formula, and the one that is written in their place.
_Found = tuple[list[Span], Span] | None

# In points. A longer line rules a table.
_LONGEST_BAR = 160
_REACH = 22


def lines_of(spans: list[Span], is_bold: Callable[[int], bool]) -> list[Line]:
    rows: list[list[Span]] = []
    for span in _without_marks(_drawn_once(spans)):
        if rows and _is_initial(rows[-1][-1], span):
            initial = rows[-1][-1]
            initial.baseline, initial.size = span.baseline, span.size
            initial.right = initial.words[-1].right = span.left
        if rows and _runs_on(rows[-1][-1], span):
            rows[-1].append(span)
        else:
            rows.append([span])
    return [_line(row, is_bold) for row in rows]


def _text(span: Span) -> str:
    return "".join([word.text for word in span.words])


def _drawn_once(spans: list[Span]) -> Iterator[Span]:
    """Without the words that are drawn again on top of themselves, for bold or a shadow."""
    bands: dict[int, list[Span]] = defaultdict(list)
    for span in spans:
        band, reach = int(span.baseline // 4), span.size * 0.15
        for near in (band - 1, band, band + 1):
            for other in bands.get(near, ())[-60:]:
                if (
                    other.left < span.right - reach
                    and span.left < other.right - reach
                    and abs(other.baseline - span.baseline) < reach
                    and not span.aslant
                ):
                    _drop_repeats(span, other, reach)
        if span.words:
            bands[band].append(span)
            yield span


def _drop_repeats(span: Span, other: Span, reach: float) -> None:
    lefts, kept = [word.left for word in other.words], []
    for word, start in zip(span.words, span.starts, strict=True):
        at = bisect_left(lefts, word.left - reach)
        twin = other.words[at] if at < len(lefts) and lefts[at] < word.left + reach else None
        if not twin or twin.text != word.text:
            kept.append((word, start))
    if len(kept) < len(span.words):
        span.words, span.starts = [word for word, _ in kept], [start for _, start in kept]
        if kept:
            span.left, span.right, span.spaced = span.words[0].left, span.words[-1].right, True


def _without_marks(found: Iterator[Span]) -> list[Span]:
    """Hand each mark to the span that it stands beside. Browsers may draw them after all else."""
    spans = list(found)
    levels: dict[tuple[float, float], list[Span]] = defaultdict(list)
    for span in spans:
        if not span.aslant:
            levels[round(span.baseline, 1), span.size].append(span)
    keys = sorted(levels)
    marks = set()
    for (baseline, size), level in levels.items():
        first = bisect_left(keys, (baseline - size * 1.3,))
        hosts = [
            host
            for key in keys[first : bisect_right(keys, (baseline + size * 0.8,))][:40]
            if _is_offset(baseline - key[0], size, key[1])
            for host in levels[key][:200]
        ]
        if not hosts:
            continue
        stands_alone = all(_FOOTNOTE_MARKS.fullmatch(_text(span)) for span in level)
        for span in level:
            if host := _host(span, hosts, stands_alone):
                host.marks.append(span)
                marks.add(id(span))
    return [span for span in spans if id(span) not in marks]


def _is_offset(rise: float, size: float, host_size: float) -> bool:
    if 0.4 < size / host_size < 0.9:
        return 0.15 < rise / host_size < 0.68 or -0.45 < rise / host_size < -0.07
    return size == host_size and 0.25 < rise / host_size < 0.55


def _host(span: Span, hosts: list[Span], stands_alone: bool) -> Span | None:
    text = _text(span)
    if len(text) > _LONGEST_MARK:
        return None
    best, least = None, 9.0
    for host in hosts:
        after, before = (span.left - host.right) / host.size, (host.left - span.right) / host.size
        gap = max(after, before)
        if gap >= least:
            continue
        if span.size == host.size:
            fits = -0.2 < after < WORD_GAP and len(text) < 4 and text[-1].isdigit()
        elif gap < -0.35:
            # In a space that was left for it.
            fits = not any(w.left + 1 < span.right and span.left < w.right - 1 for w in host.words)
        elif span.baseline < host.baseline:
            fits = gap < WORD_GAP
        elif stands_alone and span.size < host.size * 0.82:
            fits = gap < (2.5 if after > before else 1.2)
        else:
            fits = gap < (0.5 if _FOOTNOTE_MARKS.fullmatch(text) else 0.25)
        if fits:
            best, least = host, gap
    return best


def _is_initial(span: Span, following: Span) -> bool:
    """A capital that is dropped beside the first lines of its paragraph."""
    return (
        span.size > following.size * 1.9
        and following.size * 0.8 < following.baseline - span.baseline < span.size * 0.8
        and -0.3 < (following.left - span.right) / following.size < 0.8
        and len(_text(span)) == 1
        and _text(span).isupper()
    )


def _runs_on(last: Span, span: Span) -> bool:
    size = max(last.size, span.size)
    gap, shift = (span.left - last.right) / size, abs(span.baseline - last.baseline) / size
    is_level = shift < (0.5 if gap < 0.5 else 0.3)
    return is_level and gap > -0.6 and span.left >= last.left and not (last.aslant or span.aslant)


def _line(row: list[Span], is_bold: Callable[[int], bool]) -> Line:
    main = row[0]
    if any(span.size != main.size or span.baseline != main.baseline for span in row):
        widths: Counter[float] = Counter()
        for span in row:
            widths[span.size] += len(_text(span))
        size = max(widths, key=lambda size: widths[size] * size**2)
        # Small capitals are as large as the full one that they begin with.
        is_capital = len(_text(main)) == 1 and _text(main).isupper() and not row[1].spaced
        if not (is_capital and size < main.size < size * 1.6):
            main = max((s for s in row if s.size == size), key=lambda span: span.right - span.left)
    words = _words(row)
    for word in words:
        if "\ufffe" in word.text:
            # Only the hyphen that ends the line may have broken a word.
            kept = 1 if word is words[-1] and len(word.text) > 1 else 0
            cut = len(word.text) - kept
            word.text = word.text[:cut].replace("\ufffe", "-") + word.text[cut:]
    size = _STAMP_SIZE if main.aslant else main.size
    bold = all(is_bold(start) for span in row for start in span.starts)
    return Line(words, main.baseline - size * _DESCENT, size, bold)


def _marks(span: Span) -> Iterator[Span]:
    for mark in span.marks:
        yield mark
        yield from _marks(mark)


def _words(row: list[Span]) -> list[Word]:
    if any(span.marks or span.struck for span in row):
        row = _with_marks(row)
    words = row[0].words
    for last, span in pairwise(row):
        first = span.words[0]
        gap = (first.left - words[-1].right) / max(last.size, span.size)
        if gap < (SPACED_GAP if span.spaced else WORD_GAP) and not (last.struck or span.struck):
            words[-1].text += first.text
            words[-1].right = max(words[-1].right, first.right)
            words += span.words[1:]
        else:
            words += span.words
    return words


def _with_marks(row: list[Span]) -> list[Span]:
    """A span for each word, from left to right, with the marks written into them."""
    pieces: list[tuple[Span, int]] = []
    for span in row:
        for number, word in enumerate(span.words):
            pieces.append((_alone(word, span, span.spaced or number > 0), 0))
        for mark in _marks(span):
            word = Word(_text(mark), mark.left, mark.right)
            side = 1 if mark.baseline > span.baseline else -1
            pieces.append((_alone(word, span, mark.spaced, mark.struck), side))
    pieces.sort(key=lambda piece: piece[0].left)
    runs: list[tuple[Span, int]] = []
    for span, side in pieces:
        last, last_side = runs[-1] if runs else (span, None)
        is_same = side == last_side and span.struck == last.struck
        if is_same and (side or span.struck) and span.left - last.right < span.size:
            last.words[0].text += ("" if side else " ") + span.words[0].text
            last.right = last.words[0].right = span.right
        else:
            runs.append((span, side))
    written: list[Span] = []
    for number, (span, side) in enumerate(runs):
        word = span.words[0]
        if side:
            word.text = word.text.replace("TM", "™")
            word.text = (glyphs.raised if side > 0 else glyphs.lowered)(word.text)
        if span.struck:
            word.text = glyphs.struck(word.text)
        before = span.left - written[-1].right if written else span.size * 9
        after = runs[number + 1][0].left - span.right if number + 1 < len(runs) else span.size * 9
        if side and before < span.size * 2.5 and before < max(after, span.size * WORD_GAP) + 0.5:
            host = written[-1]
            host.words[0].text += word.text
            # A mark in a cell of its own must not move its figure out of the column.
            if before < span.size * 0.6:
                host.right = host.words[0].right = max(host.right, span.right)
        else:
            written.append(span)
    # The mark that opens a footnote is no part of its first word, as an isotope's number is.
    if runs[0][1] > 0 and len(written) > 1 and len(written[1].words[0].text.strip(",.")) > 2:
        written[0].words[0].right = min(written[0].right, written[1].left - written[1].size * 0.2)
    return written


def _alone(word: Word, span: Span, spaced: bool, struck: bool = False) -> Span:
    place = word.left, word.right, span.baseline, span.size
    return Span([word], [], *place, spaced, span.struck or struck, False)


def with_formulas(spans: list[Span], rules: list[Rule]) -> list[Span]:
    """Left apart, 3 over 4 reads as two figures."""
    spans = _with_whole_bars(spans)
    bars = [rule for rule in rules if rule.right - rule.left < _LONGEST_BAR]
    by_height = sorted((s for s in spans if not s.aslant), key=lambda s: s.baseline) if bars else []
    heights = [span.baseline for span in by_height]
    written: dict[int, Span | None] = {}
    for bar in bars:
        low, high = (bisect_left(heights, bar.height + side) for side in (-_REACH, _REACH))
        near = [
            span
            for span in by_height[low:high]
            if span.left < bar.right + _REACH
            and bar.left - _REACH < span.right
            and id(span) not in written
        ]
        if found := _root(bar, near) or _fraction(bar, near):
            written |= dict.fromkeys(map(id, found[0]))
            written[id(found[0][0])] = found[1]
    return [kept for span in spans if (kept := written.get(id(span), span))] if written else spans


def _with_whole_bars(spans: list[Span]) -> list[Span]:
    """TeX builds a tall | from short ones, which overlap."""
    kept: list[Span] = []
    top = foot = 0.0
    for span in spans:
        if (
            kept
            and span.words[0].text in ("|", "‖")
            and span.words == kept[-1].words
            and 0 < foot - span.baseline < span.size * 0.7
        ):
            # Each piece hangs below its own baseline.
            kept[-1].baseline = (top + span.baseline) / 2 - span.size * 0.55
        else:
            kept.append(span)
            top = span.baseline
        foot = span.baseline
    return kept


def _root(bar: Rule, near: list[Span]) -> _Found:
    signs = (s for s in near if abs(s.right - bar.left) < 1 and s.words[-1].text == "√")
    if not (sign := next(signs, None)) or len(sign.words) > 1:
        return None
    under = [
        span
        for span in sorted(near, key=lambda span: span.left)
        if bar.left - 1 < span.left < bar.right - 1 and 0 < bar.height - span.baseline < sign.size
    ]
    if not under:
        return None
    # The sentence may go on in the span that ends the root.
    last = under[-1]
    count = sum(word.left < bar.right - 1 for word in last.words)
    text = _formula_text([*under[:-1], replace(last, words=last.words[:count])])
    terms = text.rstrip(".,;:")
    word = Word(f"√{glyphs.grouped(terms)}{text[len(terms) :]}", sign.left, bar.right)
    root = _written(word, sign, max(under, key=lambda span: span.size))
    root.words += last.words[count:]
    root.starts += last.starts[count:]
    root.right = max(root.right, last.right)
    return [sign, *under], root


def _fraction(bar: Rule, near: list[Span]) -> _Found:
    if not (host := next((span for span in near if _leads_to(span, bar)), None)):
        return None
    own = _along(bar, near)
    above = [s for s in own if 0 < s.baseline - bar.height < host.size * 0.95]
    below = [s for s in own if 0.3 * s.size < bar.height - s.baseline < host.size * 1.3]
    if not (above and below and _fits(bar, above, below, host.size)):
        return None
    # A whole number before it must not run into it.
    left = max(bar.left, host.right + host.size * WORD_GAP) if host.left < bar.left else bar.left
    word = Word(
        glyphs.fraction(_formula_text(above), _formula_text(below)), left, max(left, bar.right)
    )
    return above + below, _written(word, replace(above[0], spaced=True), host)


def _along(bar: Rule, near: list[Span]) -> list[Span]:
    own = (span for span in near if bar.left - 1 < span.left and span.right < bar.right + 1)
    return sorted(own, key=lambda span: span.left)


def _written(word: Word, first: Span, level: Span) -> Span:
    place = word.left, word.right, level.baseline, level.size
    return Span([word], first.starts[:1], *place, first.spaced, first.struck, False)


def _leads_to(span: Span, bar: Rule) -> bool:
    """A fraction's bar is level with its line's minus signs, where a table's rule lies between."""
    return (
        0.15 < (bar.height - span.baseline) / span.size < 0.45
        and -0.1 < max(bar.left - span.right, span.left - bar.right) / span.size < 0.7
    )


def _fits(bar: Rule, above: list[Span], below: list[Span], size: float) -> bool:
    """Both parts are centred, and the bar is as long as the longer."""
    margins = [(part[0].left - bar.left, bar.right - part[-1].right) for part in (above, below)]
    is_centred = all(abs(left - right) < size * 0.3 for left, right in margins)
    return is_centred and min(left + right for left, right in margins) < size * 0.7


def _formula_text(part: list[Span]) -> str:
    main, text, reach = max(part, key=lambda span: span.size), "", part[0].left
    for span in part:
        words, rise = " ".join(word.text for word in span.words), span.baseline - main.baseline
        if span.size < main.size and abs(rise) > main.size * 0.08:
            words = glyphs.raised(words) if rise > 0 else glyphs.lowered(words)
        text += " " * (span.left - reach > main.size * WORD_GAP) + words
        reach = span.right
    return text
