"""Sets fractions, roots and tall bars on their line. Left apart, 3 over 4 reads as two figures."""

from bisect import bisect_left
from dataclasses import replace

from core.documents import glyphs
from core.documents.readers.pdf.page import Rule, Word
from core.documents.readers.pdf.spans import WORD_GAP, Span

# The spans that make one formula, and the one that is written in their place.
_Found = tuple[list[Span], Span] | None

# In points. A longer line rules a table.
_LONGEST_BAR = 160
_REACH = 22


def with_formulas(spans: list[Span], rules: list[Rule]) -> list[Span]:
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
    text = _text([*under[:-1], replace(last, words=last.words[:count])])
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
    word = Word(glyphs.fraction(_text(above), _text(below)), left, max(left, bar.right))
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


def _text(part: list[Span]) -> str:
    main, text, reach = max(part, key=lambda span: span.size), "", part[0].left
    for span in part:
        words, rise = " ".join(word.text for word in span.words), span.baseline - main.baseline
        if span.size < main.size and abs(rise) > main.size * 0.08:
            words = glyphs.raised(words) if rise > 0 else glyphs.lowered(words)
        text += " " * (span.left - reach > main.size * WORD_GAP) + words
        reach = span.right
    return text
