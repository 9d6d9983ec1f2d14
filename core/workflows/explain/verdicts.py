"""Wave 5: a strong model rules on every sentence. Code confirms its word, or the claim fails."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Annotated, Self

from pydantic import model_validator

from core.engine.check.judge.rulings import RULING_TOKENS, Listed, Ruling, numbered, up_to
from core.engine.check.judge.source_text import SourceText
from core.engine.check.wording import keys
from core.llm import Model
from core.llm.model import MAX_OUTPUT
from core.types.explain import CheckedClaim, Level
from core.workflows.explain.briefing import stage_key, within_bounds
from core.workflows.explain.local_check import (
    LocalCheck,
    may_be_a_label,
    only_admits_a_gap,
    style_of_draft,
)
from core.workflows.explain.sentences import Sentence, sentences_of
from core.workflows.explain.shapes import Dossier, Rejection
from core.workflows.explain.tools import Tools, ask, enough, fixed_cost, prompt

_SHORTEST_QUOTE = 4
_NO_EVIDENCE = "The judge gave no evidence for it, and it states something."
_HOW_TO_ADMIT = " To admit a gap, begin “The source does not say”, name one thing, and stop."
_UNREAD = (
    "Explain's local check reads only English. Here it compared the numbers written in digits and "
    "confirmed that the quoted evidence is in the source. The model alone judged the meaning."
)
_WHAT_TO_DO = [
    "Revise and check again: the failed claims are corrected or removed, and the rest is kept.",
    "If a failed claim is true, add the passage that supports it to the source.",
    "If it fails again, set a stronger model as LLM_MODEL_MID or LLM_MODEL_STRONG.",
]


def check_claims(dossier: Dossier, tools: Tools) -> None:
    local = LocalCheck(tools.source, tools.checker)
    # Before any call is paid for: nothing is approved without the local check.
    tools.checker.load()
    levels = [level for level in tools.config.levels if level not in dossier.claims]
    drafts = {level: sentences_of(dossier.drafts[level]) for level in levels}
    benches = {level: _Bench(level, drafts[level], tools.source, local) for level in levels}
    doubted: dict[Level, list[Sentence]] = {}
    for level, rulings in hear(drafts, tools).items():
        claims = [benches[level].rule(each, rulings[each.number]) for each in drafts[level]]
        dossier.claims[level] = claims
        failed = {claim.number for claim in claims if claim.fails}
        # A slip in copying is worth one more question, unless the level has failed anyway.
        if failed and failed <= benches[level].misquoted:
            doubted[level] = [each for each in drafts[level] if each.number in failed]
    for level, rulings in hear(doubted, tools, again=True).items():
        for each in doubted[level]:
            dossier.claims[level][each.number - 1] = benches[level].rule(each, rulings[each.number])
    if any(bench.unread for bench in benches.values()) and _UNREAD not in dossier.notices:
        dossier.notices.append(_UNREAD)
    every = [claim for claims in dossier.claims.values() for claim in claims]
    if count := sum(claim.fails for claim in every):
        reason = f"{count} of {len(every)} claims did not pass the check against the source."
        dossier.rejection = Rejection(reason=reason, what_to_add=_WHAT_TO_DO)


class _Bench:
    """Rules on one level's sentences. `misquoted` are those that failed only for their quotes."""

    def __init__(
        self, level: Level, sentences: Sequence[Sentence], source: SourceText, local: LocalCheck
    ) -> None:
        self.level, self.source, self.local = level, source, local
        self.objections = local.objections(sentences)
        language, self.mark = style_of_draft(sentences)
        self.english = language == "en"
        self.translated = source.languages != {language}
        self.unread = not (self.english and source.is_english)
        self.misquoted: set[int] = set()

    def rule(self, sentence: Sentence, rulings: Sequence[Ruling]) -> CheckedClaim:
        """`rulings` has one from each part of the source. Any part may show a distortion."""
        order = ("distorted", "supported", "unsupported", "gap", "no_claim")
        rulings = sorted(rulings, key=lambda each: order.index(each.verdict))
        first = rulings[0]
        claim = CheckedClaim(
            level=self.level,
            number=sentence.number,
            place=sentence.place,
            text=sentence.text,
            verdict="unsupported",
            judge=first.verdict,
        )
        if objection := self.objections[sentence.number - 1]:
            claim.verdict = objection.verdict
            return self._with(claim, objection.reason, objection.sentences)
        if first.verdict == "distorted":
            claim.verdict = "distorted"
            reason = first.reason or "It says something other than the source."
            return self._with(claim, reason, self.source.find_all(first.quotes, sentence.text))
        fault = ""
        for ruling in (each for each in rulings if each.verdict == "supported"):
            quoted = self.source.find_all(ruling.quotes, sentence.text)
            if not (fault := self._fault(sentence, ruling, quoted)):
                claim.verdict = "supported"
                return self._with(claim, "The source says this.", quoted)
        return self._without_evidence(claim, sentence, rulings, fault)

    def _without_evidence(
        self, claim: CheckedClaim, sentence: Sentence, rulings: Sequence[Ruling], fault: str
    ) -> CheckedClaim:
        # A part that has nothing on a topic calls its heading unsupported.
        accepted = any(each.verdict != "unsupported" for each in rulings)
        if accepted and sentence.place in ("title", "heading"):
            invented = any(r.quotes and not self.source.find_all(r.quotes) for r in rulings)
            is_topic = any(each.verdict in ("no_claim", "gap") for each in rulings) or not invented
            if is_topic and may_be_a_label(sentence.text, self.source):
                claim.verdict, claim.basis = "supported", "label"
                return self._with(claim, "It only names a topic.")
            claim.basis = "left_out"
            return self._with(claim, "It may state something, has no evidence, and was replaced.")
        silent = all(each.verdict in ("gap", "no_claim") for each in rulings)
        may_admit = silent and (self.english or sentence.place == "limitation")
        if may_admit and only_admits_a_gap(sentence.text, english=self.english):
            claim.verdict, claim.basis = "supported", "silence"
            return self._with(claim, "The judge found that the source does not cover this.")
        if accepted:
            self.misquoted.add(sentence.number)
            fault = fault or _NO_EVIDENCE + _HOW_TO_ADMIT * (rulings[0].verdict == "gap")
        reason = fault or next((each.reason for each in rulings if each.reason), "")
        return self._with(claim, reason or "The source does not say this.")

    def _fault(self, sentence: Sentence, ruling: Ruling, quoted: list[int]) -> str:
        if not ruling.quotes:
            return "The judge quoted no evidence."
        if not quoted:
            return "The judge's evidence is not in the source."
        evidence = self.source.said(quoted)
        longest = max(len(keys(quote)) for quote in ruling.quotes)
        if longest < min(_SHORTEST_QUOTE, len(keys(evidence))):
            return "The judge's evidence is too short to show anything."
        if self.unread and (lacking := self.local.lacking(sentence, self.mark, quoted)):
            return f"The judge's evidence does not give {lacking}."
        if not (self.translated or self.local.bears_on(sentence, quoted)):
            return "The judge's evidence is about something else."
        return ""

    def _with(self, claim: CheckedClaim, reason: str, quoted: Sequence[int] = ()) -> CheckedClaim:
        claim.reason, claim.spans = reason[:500], self.source.spans(quoted)
        claim.evidence = self.source.said(quoted).replace("\n", " ") or None
        return claim


class Rulings(Listed):
    claims: list[Ruling]


def _rulings_on(numbers: Sequence[int]) -> type[Rulings]:
    class Verdicts(Rulings):
        claims: Annotated[list[Ruling], up_to(len(numbers), len(numbers))]

        @model_validator(mode="after")
        def _one_for_each(self) -> Self:
            given = [ruling.id for ruling in self.claims]
            faults = {
                "missing": [n for n in numbers if n not in given],
                "repeated": sorted({n for n in given if given.count(n) > 1}),
                "not in the list": sorted(set(given) - set(numbers)),
            }
            if told := [f"ids {how}: {ids[:20]}" for how, ids in faults.items() if ids]:
                raise ValueError(f"each id needs exactly one verdict ({'; '.join(told)})")
            return self

    return Verdicts


def hear(
    drafts: Mapping[Level, Sequence[Sentence]], tools: Tools, *, again: bool = False
) -> dict[Level, dict[int, list[Ruling]]]:
    """For each sentence, its ruling from each part of the source."""
    model = tools.model("strong")
    works: dict[str, Callable[[], Rulings]] = {}
    whose: list[Level] = []
    for level, sentences in drafts.items():
        batches, parts = sittings(sentences, tools.source, model)
        for batch in batches:
            for number, part in enumerate(parts):
                notes = [prompt("judge_part")] * (len(parts) > 1) + [prompt("judge_again")] * again
                request = (part, *notes, _listed(batch))
                shape, purpose = _rulings_on([each.number for each in batch]), f"check {level}"
                name = f"{purpose} {number} {stage_key(*request)}"
                works[name] = partial(ask, model, "judge", shape, purpose, *request)
                whose.append(level)
    heard: dict[Level, dict[int, list[Ruling]]] = {level: {} for level in drafts}
    for level, rulings in zip(whose, tools.steps.together(Rulings, works), strict=True):
        for ruling in rulings.claims:
            heard[level].setdefault(ruling.id, []).append(ruling)
    return heard


def sittings(
    sentences: Sequence[Sentence], source: SourceText, model: Model
) -> tuple[list[Sequence[Sentence]], list[str]]:
    """Batches of sentences, and parts of the source: one of each wherever the window allows."""
    free = model.window - fixed_cost(model, "judge", Rulings)

    def cost(batch: Sequence[Sentence]) -> int:
        return model.count(_listed(batch)) + RULING_TOKENS * len(batch)

    # The source keeps what it needs, up to half of the window.
    allowed = max(free - model.count(source.text) * 11 // 10, free // 2)
    batches: list[list[Sentence]] = [[]]
    for sentence in sentences:
        grown = [*batches[-1], sentence]
        if batches[-1] and (cost(grown) > allowed or len(grown) * RULING_TOKENS > MAX_OUTPUT):
            batches.append([])
        batches[-1].append(sentence)
    room = enough(free - max(map(cost, batches)), model)
    return [*batches], within_bounds(source.in_parts(model, room), model)


def _listed(sentences: Sequence[Sentence]) -> str:
    numbers = {each.number for each in sentences}
    return numbered(
        (each.number, f"[{each.place}] {each.text}", each.before * (each.number - 1 not in numbers))
        for each in sentences
    )
