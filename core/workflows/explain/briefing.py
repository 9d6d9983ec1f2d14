"""Wave 1: a briefing from every part of the source, checked by its model and then by code."""

import re
from collections.abc import Iterable, Sequence
from functools import partial

from core.engine.check.judge.source_text import SourceText, flattened
from core.engine.check.wording import keys
from core.engine.citations.delimiting import delimited
from core.errors import ModelFailed
from core.llm import Model
from core.text.figures import find_figures
from core.text.hashing import digest
from core.types import Passage
from core.types.explain import Anchors, InputCheck
from core.workflows.explain.shapes import (
    Briefing,
    BriefingCheck,
    BriefingOfFigures,
    Dossier,
    Rejection,
)
from core.workflows.explain.tools import Tools, ask, enough, fixed_cost

MOST_PARTS = 300
# A briefing's usual size at most. The self-check reads one beside the source.
_BRIEFING_TOKENS = 2500
_LONGEST_FOR_WRITERS = 6000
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


def compile_briefing(dossier: Dossier, tools: Tools) -> None:
    anchors, source = tools.config.anchors, tools.source
    if dossier.briefing:
        return
    if thin := plainly_thin(source, anchors):
        dossier.input, dossier.rejection = InputCheck(anchors=anchors), thin
        return
    model = tools.model("small")
    parts = briefing_parts(tools, model)
    names = [f"{number} {stage_key(part)}" for number, part in enumerate(parts)]
    notes = [_part_note(number, len(parts)) for number in range(len(parts))]
    drafts = tools.steps.together(
        Briefing,
        {
            f"briefing {name}": partial(_brief, tools, model, part, note)
            for name, part, note in zip(names, parts, notes, strict=True)
        },
    )
    checks = tools.steps.together(
        BriefingCheck,
        {
            f"self-check {name}": partial(_self_check, model, part, note, draft)
            for name, part, note, draft in zip(names, parts, notes, drafts, strict=True)
        },
    )
    if len(parts) > 1:
        dossier.notices.append(
            f"The source is longer than the window of {model.name}, so the briefing was compiled "
            f"from {len(parts)} parts."
        )
    checked = [_corrected(draft, check) for draft, check in zip(drafts, checks, strict=True)]
    whole = _joined(checked)
    kept = _verbatim_only(whole, tools)
    given, confirmed = _anchors(whole, tools), _anchors(kept, tools)
    others = [each for each in given if each not in confirmed]
    dossier.input = InputCheck(
        anchors=anchors, confirmed=confirmed, unconfirmed=others, parts=len(parts)
    )
    distinct = distinct_figures if anchors == "figures" else distinct_quotations
    if not any(check.enough for check in checks) or not kept.facts:
        wanted = list(dict.fromkeys(line for check in checks for line in check.what_to_add))
        dossier.rejection = Rejection(
            reason=f"{model.name} found too little substance in the material to explain it.",
            what_to_add=wanted[:6] or [ADD_SUBSTANCE],
        )
    elif distinct(confirmed) < NEEDED:
        dossier.rejection = too_few(distinct(confirmed), anchors)
    else:
        dossier.briefing = _fitted([_verbatim_only(each, tools) for each in checked], tools, model)


def briefing_parts(tools: Tools, model: Model) -> list[str]:
    fixed = max(
        fixed_cost(model, "briefing", Briefing) + model.count(tools.focus),
        fixed_cost(model, "self_check", BriefingCheck) + min(_BRIEFING_TOKENS, model.window // 6),
    )
    parts = tools.source.in_parts(model, enough(model.prompt_budget() - fixed, model))
    return within_bounds(parts, model)


def within_bounds(parts: list[str], model: Model) -> list[str]:
    if len(parts) > MOST_PARTS:
        raise ModelFailed(
            f"The source fills the window of {model.name} {len(parts):,} times, and Explain reads "
            f"at most {MOST_PARTS}. Choose a model with a larger window, or a shorter source."
        )
    return parts


def stage_key(*texts: str) -> str:
    """Names a checkpoint by its input, since another model may cut the source elsewhere."""
    return digest(*texts)[:16]


def as_text(briefing: Briefing) -> str:
    groups = {
        "Facts": briefing.facts,
        "Figures": [f"{each.figure}: {each.meaning}".rstrip(": ") for each in briefing.figures],
        "Quotations": briefing.quotations,
        "Limitations": briefing.limitations,
    }
    lists = [f"{name}:\n- " + "\n- ".join(lines) for name, lines in groups.items() if lines]
    return delimited(1, f"Briefing: {briefing.topic}", [Passage(text="\n".join(lists))])


def _part_note(number: int, parts: int) -> str:
    return f"This is part {number + 1} of {parts} of the source." if parts > 1 else ""


def _brief(tools: Tools, model: Model, part: str, note: str) -> Briefing:
    focus = tools.focus and f"Favour what bears on the reader's question: {tools.focus}"
    wanted, shape = "Give 3 to 5 quotations.", Briefing
    if tools.config.anchors == "figures":
        wanted = "Give every key figure, at least 3 if there are so many. Leave `quotations` empty."
        # One part of several may have none.
        shape = Briefing if note else BriefingOfFigures
    return ask(model, "briefing", shape, "briefing", part, note, focus, wanted)


def _items(briefing: Briefing) -> list[str]:
    figures = [f"{each.figure}: {each.meaning}" for each in briefing.figures]
    return [*briefing.facts, *figures, *briefing.limitations]


def _self_check(model: Model, part: str, note: str, briefing: Briefing) -> BriefingCheck:
    listed = "\n".join(f"{n}. {item}" for n, item in enumerate(_items(briefing), 1))
    return ask(model, "self_check", BriefingCheck, "self-check", part, note, f"Briefing:\n{listed}")


def _corrected(briefing: Briefing, check: BriefingCheck) -> Briefing:
    right = iter([n not in check.wrong for n in range(1, len(_items(briefing)) + 1)])
    return Briefing(
        topic=briefing.topic,
        facts=[each for each in briefing.facts if next(right)] + check.missing,
        figures=[each for each in briefing.figures if next(right)],
        limitations=[each for each in briefing.limitations if next(right)],
        quotations=briefing.quotations,
    )


def _verbatim_only(briefing: Briefing, tools: Tools) -> Briefing:
    figures = [each for each in briefing.figures if has_figure(tools.source, each.figure)]
    quotations = [each for each in briefing.quotations if has_quotation(tools.source, each)]
    return briefing.model_copy(update={"figures": figures, "quotations": quotations})


def _anchors(briefing: Briefing, tools: Tools) -> list[str]:
    if tools.config.anchors == "quotations":
        return briefing.quotations
    return list(dict.fromkeys(each.figure for each in briefing.figures))


def _joined(briefings: Sequence[Briefing]) -> Briefing:
    return Briefing(
        topic=next((each.topic for each in briefings if each.topic), ""),
        facts=[fact for each in briefings for fact in each.facts],
        figures=[figure for each in briefings for figure in each.figures],
        quotations=[quotation for each in briefings for quotation in each.quotations],
        limitations=[limitation for each in briefings for limitation in each.limitations],
    )


def _fitted(briefings: list[Briefing], tools: Tools, model: Model) -> Briefing:
    """The parts' briefings, merged until later waves have room for them beside a draft."""
    windows = (tools.model("mid").window, tools.model("strong").window)
    longest = min(_LONGEST_FOR_WRITERS, min(windows) // 4)
    room = model.prompt_budget() - fixed_cost(model, "merge", Briefing)
    while len(briefings) > 1 and model.count(as_text(_joined(briefings))) > longest:
        groups: list[list[str]] = [[]]
        for text in map(as_text, briefings):
            # At least two to a group, so that the rounds come to an end.
            if len(groups[-1]) > 1 and model.count("\n\n".join([*groups[-1], text])) > room:
                groups.append([])
            groups[-1].append(text)
        merged = tools.steps.together(
            Briefing,
            {
                f"merge {stage_key(*group)}": partial(
                    ask, model, "merge", Briefing, "merge", *group
                )
                for group in groups
            },
        )
        briefings = [_verbatim_only(each, tools) for each in merged]
    return _joined(briefings)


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
