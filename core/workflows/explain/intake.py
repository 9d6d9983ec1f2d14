"""Wave 1's tests that need no model: thin material, and what the source has verbatim."""

import re
from collections.abc import Iterable

from core.engine.check.judge.source_text import SourceText, flattened
from core.engine.check.wording import keys
from core.text.figures import find_figures
from core.types.explain import Anchors
from core.workflows.explain.shapes import Rejection

NEEDED = 3
FEWEST_WORDS = 40
_FEWEST_DIFFERENT_WORDS = 25
_SHORTEST_QUOTATION = 5
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*|[〇一二两三四五六七八九十百千万亿]{2,}")
_LIST_NUMBER = re.compile(r"^[^\w\n]*+\d{1,2}[.)] |\[\d{1,3}\]", re.MULTILINE)

ADD_FIGURES = (
    f"Add at least {NEEDED} specific figures, such as counts, percentages, amounts or dates, "
    "each with what it measures."
)
OR_QUOTATIONS = (
    "If the material is rich but has no figures, such as a policy or a history, opt for three "
    'verbatim quotations instead: `--quotations`, or "anchors": "quotations" in `config`.'
)
ADD_SUBSTANCE = (
    "Add the full text, not a note or a summary: what was done or decided, by whom, what came of "
    "it, and its limits."
)


def plainly_thin(source: SourceText, anchors: Anchors) -> Rejection | None:
    found = keys(source.text[:20_000])
    lacks_figures = anchors == "figures" and len(_numbers(source.text)) < NEEDED
    add = [ADD_FIGURES, OR_QUOTATIONS] if lacks_figures else []
    if len(found) < FEWEST_WORDS:
        reason = f"The material is too short to explain: it needs at least {FEWEST_WORDS} words."
    elif len(set(found)) < _FEWEST_DIFFERENT_WORDS:
        reason = "The material only repeats a few words."
    elif lacks_figures:
        reason = f"The material has fewer than {NEEDED} figures to hold an explanation to."
        return Rejection(reason=reason, what_to_add=add, quotations_may_do=True)
    else:
        return None
    return Rejection(reason=reason, what_to_add=[ADD_SUBSTANCE, *add])


def too_few(confirmed: int, anchors: Anchors) -> Rejection:
    reason = (
        f"Of the briefing's {anchors}, {confirmed} could be found verbatim in the source; "
        f"{NEEDED} are needed."
    )
    retry = "If the source does have them, try a stronger model as LLM_MODEL_SMALL."
    if anchors == "quotations":
        return Rejection(reason=reason, what_to_add=[ADD_SUBSTANCE, retry])
    add = [ADD_FIGURES, OR_QUOTATIONS, retry]
    return Rejection(reason=reason, what_to_add=add, quotations_may_do=True)


def distinct_figures(figures: Iterable[str]) -> int:
    """Counts "38%" and "38 percent" as one."""
    return len({frozenset(_numbers(figure)) for figure in figures})


def distinct_quotations(quotations: Iterable[str]) -> int:
    """A part of another quotation does not count."""
    found = {" ".join(keys(quotation)) for quotation in quotations}
    return sum(not any(one in other for other in found - {one}) for one in found)


def has_quotation(source: SourceText, quotation: str) -> bool:
    return len(keys(quotation)) >= _SHORTEST_QUOTATION and bool(source.find(quotation))


def has_figure(source: SourceText, figure: str) -> bool:
    """Verbatim, or with a unit that the source gives once for several: "12 and 24 weeks"."""
    numbers = _numbers(figure)
    if not numbers:
        return False
    text, written = source.flat, flattened(figure).strip(" .,;")
    if re.search(_whole(written), text):
        return True
    if len(numbers) > 1:
        return False
    (number,) = numbers
    before, _, after = (part.strip() for part in written.partition(number))
    kinds = {each.kind for each in find_figures(figure)}
    for found in re.finditer(_whole(number), text):
        start = max(0, found.start() - 120)
        around = text[start : found.end() + 120]
        own = [
            each
            for each in find_figures(around)
            if each.start <= found.start() - start < each.end and each.kind not in ("", "year")
        ]
        has_units = all(key in keys(around) for key in keys(f"{before} {after}"))
        if has_units and all(each.kind in kinds for each in own) and _is_bare(text, found):
            return True
    return False


def _is_bare(text: str, number: re.Match[str]) -> bool:
    """Whether the source leaves the number's unit out, as opposed to giving it another."""
    rest = text[number.end() : number.end() + 12]
    return bool(re.match(r"\s*(?:[^\w\s%]|$|\d|(?:and|or|to|vs|versus|of|in|for|with|at)\b)", rest))


def _whole(written: str) -> str:
    """Not within a longer number: 38 is not in 138, 3.38 or 38,000."""
    before = r"(?<![\d])(?<!\d[.,])" if written[0].isdigit() else r"(?<![a-z])"
    after = r"(?!\d|[.,]\d)" if written[-1].isdigit() else r"(?![a-z]{2})"
    return before + re.escape(written) + after


def _numbers(text: str) -> set[str]:
    text = flattened(_LIST_NUMBER.sub(" ", text))
    found = set(_NUMBER.findall(text))
    if len(found) < NEEDED:
        spelled = (text[each.start : each.end] for each in find_figures(text) if not each.loose)
        found |= {written.split()[0] for written in spelled if not _NUMBER.search(written)}
    return found
