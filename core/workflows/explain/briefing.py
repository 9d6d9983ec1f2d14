"""Wave 1: a briefing from every part of the source, checked by its model and then by code."""

from collections.abc import Sequence
from functools import partial

from core.engine.citations.delimiting import delimited
from core.errors import ModelFailed
from core.llm import Model
from core.text.hashing import digest
from core.types import Passage
from core.types.explain import InputCheck
from core.workflows.explain import intake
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


def compile_briefing(dossier: Dossier, tools: Tools) -> None:
    anchors, source = tools.config.anchors, tools.source
    if dossier.briefing:
        return
    if thin := intake.plainly_thin(source, anchors):
        dossier.input, dossier.rejection = InputCheck(anchors=anchors), thin
        return
    model = tools.model("small")
    parts = briefing_parts(tools, model)
    names = [f"{number} {stage_key(part)}" for number, part in enumerate(parts)]
    notes = [_part_note(number, len(parts)) for number in range(len(parts))]
    drafts = tools.each(
        Briefing,
        {
            f"briefing {name}": partial(_brief, tools, model, part, note)
            for name, part, note in zip(names, parts, notes, strict=True)
        },
    )
    checks = tools.each(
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
    distinct = intake.distinct_figures if anchors == "figures" else intake.distinct_quotations
    if not any(check.enough for check in checks) or not kept.facts:
        wanted = list(dict.fromkeys(line for check in checks for line in check.what_to_add))
        dossier.rejection = Rejection(
            reason=f"{model.name} found too little substance in the material to explain it.",
            what_to_add=wanted[:6] or [intake.ADD_SUBSTANCE],
        )
    elif distinct(confirmed) < intake.NEEDED:
        dossier.rejection = intake.too_few(distinct(confirmed), anchors)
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
    figures = [each for each in briefing.figures if intake.has_figure(tools.source, each.figure)]
    quotations = [each for each in briefing.quotations if intake.has_quotation(tools.source, each)]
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
        merged = tools.each(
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
