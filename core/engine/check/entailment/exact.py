"""Exact checks of a claim's figures, dates, names, quotations and negations against its sources."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal

from core.engine.check.entailment.evidence import Selection
from core.engine.check.figures.mentions import worked_out_in
from core.engine.check.judgement import Span
from core.engine.check.sources import Sentence, Source, figures_in, is_stated
from core.engine.check.wording import (
    is_negation,
    keys,
    name_words,
    phrase,
    quotations,
    stems,
    words,
)
from core.text.dates import MONTHS
from core.text.figures import Figure, comparable, rounds, same
from core.text.units import CURRENCIES

# "swapped": the source has the claim's words around a different figure, name or polarity.
# "stranger": a proper name of which no part is in the sources; "name": any other that they lack.
# "computed": a change, sum or share that the sources lack and that could not be worked out.
Kind = Literal["swapped", "figure", "quotation", "stranger", "name", "computed"]
_AUXILIARIES = frozenset(("do", "does", "did"))


@dataclass(frozen=True)
class Finding:
    """`rival` says that the evidence gives something else in its place."""

    kind: Kind
    note: str
    rival: bool = False


@dataclass(frozen=True)
class Comparison:
    """`restated` spells each figure that agrees as the source does: models are poor at sums."""

    findings: list[Finding]
    restated: str
    rounded: bool
    cells: list[Span]


def compare(claim: str, selection: Selection, sources: Sequence[Source]) -> Comparison:
    evidence = [sentence for _, sentence in selection.chosen]
    near = [(sentence, figure) for sentence in evidence for figure in sentence.figures]
    claimed = figures_in(claim)
    findings = [Finding("swapped", note, rival=True) for note in _swaps(claim, evidence)]
    restated, rounded, cells = claim, False, []
    for figure in reversed(claimed):
        if figure.loose:
            continue
        if equal := next((pair for pair in near if same(figure, pair[1])), None):
            cells += _cells(claim, figure, selection, same)
            is_alike = equal[1].kind == figure.kind != "date" or equal[1].scale
            if is_alike and not _in_range(claim, figure, *equal):
                restated = restated[: figure.start] + _text(*equal) + restated[figure.end :]
        elif close := next((pair for pair in near if rounds(figure, pair[1])), None):
            rounded = True
            cells += _cells(claim, figure, selection, rounds)
            if figure.kind != "decade":
                exact = close[0].text[close[1].hedge_start : close[1].end]
                restated = restated[: figure.hedge_start] + exact + restated[figure.end :]
        elif not is_stated(
            figure, claim[figure.start : figure.end], _all_figures(sources), sources
        ):
            findings.append(_unstated(claim, figure, claimed, near))
    findings += [
        Finding("quotation", f"The source does not have the words “{quoted}”.")
        for quoted in quotations(claim)
        if not any(phrase(quoted) in source.phrase for source in sources)
    ]
    findings += [
        Finding(_absence(name, claim, sources), f"The source does not mention {name}.")
        for name in _unknown_names(claim, sources)
    ]
    return Comparison(findings, restated, rounded, sorted(set(cells)))


def _cells(
    claim: str, figure: Figure, selection: Selection, agrees: Callable[[Figure, Figure], bool]
) -> list[Span]:
    """The cell that has the figure. Of several, the one whose row and column the claim names."""
    own, found = set(stems(claim)), []
    for index, sentence in selection.chosen:
        for given in (each for each in sentence.figures if agrees(figure, each)):
            cells = sentence.row.cells() if sentence.row else []
            cell = next((each for each in cells if each.start <= given.start < each.end), None)
            fit = (
                len(own & sentence.stems),
                len(own.intersection(stems(cell.column) if cell else ())),
            )
            span = cell and (index, sentence.start + cell.start, sentence.start + cell.end)
            found.append((fit, span))
    span = max(found, key=lambda pair: pair[0])[1]
    return [span] if span else []


def _text(sentence: Sentence, figure: Figure) -> str:
    return sentence.text[figure.start : figure.end]


def _in_range(claim: str, figure: Figure, sentence: Sentence, given: Figure) -> bool:
    """The end of a range borrows its unit or century, so it cannot be moved by itself."""
    return any(
        re.search(r"[-–—/]$", text[: each.start])
        or re.match(r"\s?[-–—/]| (?:to|and|or) \d", text[each.end :])
        for text, each in ((claim, figure), (sentence.text, given))
    )


def _all_figures(sources: Sequence[Source]) -> list[Figure]:
    return [
        f for source in sources for each in (source.title, *source.sentences) for f in each.figures
    ]


def _unstated(
    claim: str, figure: Figure, claimed: list[Figure], near: list[tuple[Sentence, Figure]]
) -> Finding:
    written = claim[figure.start : figure.end]

    def around(text: str, each: Figure) -> set[str]:
        return {*stems(text[: each.start])[-3:], *stems(text[each.end :])[:3]}

    def shared(pair: tuple[Sentence, Figure]) -> int:
        return len(around(claim, figure) & around(pair[0].text, pair[1]))

    rivals = [
        (sentence, given)
        for sentence, given in near
        if _is_rival(figure, given) and not any(same(each, given) for each in claimed)
    ]
    # The same digits in another unit or scale, or with another sign, are what was meant.
    twins = [pair for pair in rivals if _digits(_text(*pair)) == _digits(written)]
    # Whether a table's cell is the one that is meant was settled before.
    rivals = twins or [pair for pair in rivals if not (pair[0].row or pair[0].text[0] == "|")]
    if is_sum := not twins and figure.start in worked_out_in(claim):
        # Beside a table, it may be another sum than the one that the text gives.
        is_prose = not any(sentence.row for sentence, _ in near)
        rivals = [
            pair for pair in rivals if is_prose and pair[1].start in worked_out_in(pair[0].text)
        ]
    if rivals and (shared(best := max(rivals, key=shared)) or len(rivals) == 1):
        says = f"{_text(*best)} {best[1].scale}".rstrip()
        return Finding("figure", f"The source says {says}, not {written}.", rival=True)
    if is_sum:
        return Finding(
            "computed", f"The source does not give {written}, and no sum for it was found."
        )
    return Finding("figure", f"The source does not give {written}.")


def _digits(text: str) -> list[int]:
    return [unicodedata.digit(each) for each in text if each.isdigit()]


def _unknown_names(claim: str, sources: Sequence[Source]) -> list[str]:
    runs: list[list[int]] = []
    figures = figures_in(claim)
    for word in name_words(claim):
        if any(each.start <= word.start < each.end for each in figures):
            continue
        if runs and claim[runs[-1][1] : word.start] in (" ", "-", " of "):
            runs[-1][1] = word.end
        else:
            runs.append([word.start, word.end])
    names = [claim[start:end] for start, end in runs]
    return [name for name in dict.fromkeys(names) if not _mentioned(name, sources)]


def _absence(name: str, claim: str, sources: Sequence[Source]) -> Kind:
    """Codes such as Q2, months, and roles such as "the Company" have other spellings."""
    parts = [part for part in name.split() if part != "of"]
    is_role = len(parts) == 1 and f"the {name.lower()}" in claim.lower()
    if is_role or name in MONTHS or any(map(str.isdigit, name)):
        return "name"
    unheard_of = name.istitle() and not any(_mentioned(part, sources) for part in parts)
    return "stranger" if unheard_of else "name"


def _mentioned(name: str, sources: Sequence[Source]) -> bool:
    def known(key: str) -> bool:
        # The start of a long word is enough: "Norwegian" for "Norway".
        start = f" {key[: max(4, len(key) - 5)]}" if len(key) > 5 and key.isalpha() else f" {key} "
        return any(
            start in source.phrase or any(source.counts[stem] for stem in stems(key))
            for source in sources
        )

    parts = [key for key in keys(name) if key != "of"]
    if all(map(known, parts)) or (len(parts) > 1 and known("".join(parts))):
        return True
    initials = "".join(part[0] for part in parts)
    if len(parts) > 1:
        pattern = r"\b" + r"\.?".join(map(re.escape, initials.upper())) + r"\b"
    elif name.isupper():
        pattern = r"\b" + r"[\w.]*[ .-](?:(?:of|and|for|the) )*".join(map(re.escape, name))
    else:
        return False
    return any(re.search(pattern, source.text) for source in sources)


def _is_rival(claimed: Figure, given: Figure) -> bool:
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


def _swaps(claim: str, evidence: list[Sentence]) -> Iterator[str]:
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
        differs = _is_rival(claimed, given) or (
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
