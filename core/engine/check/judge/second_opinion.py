"""The strong tier judges claims, all in one call. Code verifies its quotations and its sums."""

from collections.abc import Sequence
from itertools import groupby

from pydantic import BaseModel

from core.config import USUAL_KEY_NAMES, Settings
from core.engine.check.figures.written_sums import working_for
from core.engine.check.judge.rulings import (
    RULING_TOKENS,
    ClaimNumber,
    Finding,
    Lines,
    Listed,
    Quotes,
    Text,
    numbered,
)
from core.engine.check.judge.source_text import Excerpt, Excerpts, SourceText
from core.engine.check.verify import text_before
from core.engine.check.wording import keys
from core.engine.citations.delimiting import delimited
from core.errors import ModelFailed
from core.llm import Message, Meter, Model, configured_models, count_prompt
from core.prompts import prompt_in
from core.types import Claim, EvidenceSpan, PassageRef, Source

CLAIMS_A_CALL = 40
# Tokens of source text in a call. Up to the first, the judge is simply shown all that there is.
_PLENTY, MOST_READ = 6000, 30_000
_SHORTEST_QUOTE = 3
_FOR_THE_SCHEMA = 500


class _Ruling(BaseModel):
    id: ClaimNumber
    quotes: Quotes = []
    sums: Lines = []
    reason: Text = ""
    verdict: Finding


class Rulings(Listed):
    claims: list[_Ruling]


def judges_every_claim(settings: Settings) -> bool:
    """A model on one's own machine may be too weak or too slow, so its owner has to say so."""
    is_hosted = settings.llm_provider in USUAL_KEY_NAMES
    return settings.check_judge == "model" or (settings.check_judge == "auto" and is_hosted)


def is_wanted(settings: Settings, asked: bool | None = None) -> bool:
    """`asked` is one question's own choice. An explicit no always means no call."""
    if asked is None and "check_second_opinion" in settings.model_fields_set:
        asked = settings.check_second_opinion
    wanted = judges_every_claim(settings) if asked is None else asked
    return wanted and bool(configured_models(settings))


class Judge(Model):
    """The strong tier. It has a say on every claim that code left open, or only on close calls."""

    def __init__(self, settings: Settings, meter: Meter | None = None) -> None:
        super().__init__(settings, "strong", None, meter)
        self.every_claim = judges_every_claim(settings)

    def has_a_say(self, claim: Claim) -> bool:
        if claim.refuted or (claim.checked_by in ("repeat", "figures") and not claim.uncertain):
            return False
        return self.every_claim or bool(claim.uncertain and claim.spans)


def with_second_opinions(
    text: str,
    claims: Sequence[Claim],
    sources: Sequence[Source],
    model: Judge,
    grounds: Sequence[Claim] = (),
) -> tuple[list[Claim], list[str]]:
    """The claims, and notices. The local score stays, and so does a verdict that it cannot mend.

    `grounds` are checked claims that these were drawn from, so the judge sees their evidence too.
    """
    revised, unproved = list(claims), 0
    places = [at for at, claim in enumerate(claims) if model.has_a_say(claim)]
    if not places:
        return revised, []
    excerpts = Excerpts(sources)
    size = max(1, min(CLAIMS_A_CALL, model.window // (12 * RULING_TOKENS)))
    for first in range(0, len(places), size):
        batch = places[first : first + size]
        try:
            judged = _judged(text, [claims[at] for at in batch], excerpts, model, grounds)
        except ModelFailed as error:
            whose = "Some claims have" if first else "There is"
            return revised, [f"{whose} no second opinion. {error}"]
        for at, claim in zip(batch, judged, strict=True):
            revised[at], unproved = claim or claims[at], unproved + (claim is None)
    if not unproved:
        return revised, []
    return revised, [
        f"For {unproved} of {len(places)} claims, {model.name} gave no evidence that holds, so the "
        "local verdict stands."
    ]


def _judged(
    text: str, claims: Sequence[Claim], excerpts: Excerpts, model: Model, grounds: Sequence[Claim]
) -> list[Claim | None]:
    listed = numbered(_entries(text, claims))
    room = model.prompt_budget() - count_prompt(_request([], listed)) - _FOR_THE_SCHEMA
    shown = excerpts.within([*claims, *grounds], min(room, MOST_READ), _PLENTY, model)
    if not shown:
        raise ModelFailed(f"The window of {model.name} leaves no room for the sources.")
    rulings = model.structured(_request(shown, listed), Rulings, purpose="second opinion").claims
    by_number, evidence = {ruling.id: ruling for ruling in rulings}, _RulingCheck(shown, model.name)
    return [
        evidence.rule(claim, by_number[number]) if number in by_number else None
        for number, claim in enumerate(claims, 1)
    ]


def _entries(text: str, claims: Sequence[Claim]) -> list[tuple[int, str, str]]:
    entries, previous = [], ""
    for number, claim in enumerate(claims, 1):
        before = " ".join(text_before(text, claim).split())[-300:]
        is_listed = bool(previous) and keys(before)[-4:] == keys(previous)[-4:]
        entries.append((number, " ".join(claim.text.split()), "" if is_listed else before))
        previous = claim.text
    return entries


def _request(shown: Sequence[Excerpt], listed: str) -> list[Message]:
    quoted = [
        delimited(n, title, [each.passage for each in run])
        for (n, title), run in groupby(shown, lambda each: (each.source.n, each.source.title))
    ]
    return [
        {"role": "system", "content": prompt_in(__file__)("second_opinion")},
        {"role": "user", "content": "\n\n".join([*quoted, listed])},
    ]


class _RulingCheck:
    """Turns a ruling into a verdict, if its evidence holds."""

    def __init__(self, shown: Sequence[Excerpt], judge: str) -> None:
        self._shown, self._judge = shown, judge
        self._text = SourceText(
            [Source(n=0, name="", title="", passages=[e.passage for e in shown])]
        )

    def rule(self, claim: Claim, ruling: _Ruling) -> Claim | None:
        decided = {"uncertain": False, "second_opinion": self._judge, "checked_by": "model"}
        reason = f" {ruling.reason[:300]}".rstrip()
        if ruling.verdict in ("gap", "no_claim"):
            return claim
        if ruling.verdict == "unsupported":
            note = f"In the opinion of {self._judge}, the sources do not say this.{reason}"
            return claim.model_copy(update=decided | {"verdict": "unsupported", "note": note})
        if not (sentences := self._quoted(claim, ruling.quotes)):
            return None
        found = self._text.spans(sentences)
        changes: dict[str, object] = {
            "evidence": self._text.said(sentences).replace("\n", " … "),
            "spans": [self._placed(span) for span in found],
        }
        if ruling.verdict == "distorted":
            note = f"In the opinion of {self._judge}, the source says otherwise.{reason}"
            changes |= {"verdict": "contradicted", "note": note}
            return claim.model_copy(update=decided | changes)
        around = "\n".join(
            f"{each.source.title}\n{each.passage.heading}\n{each.passage.text}"
            for each in dict.fromkeys(self._shown[span.index] for span in found)
        )
        working = working_for(claim.text, self._text.said(sentences), around, ruling.sums)
        if working is None and not (claim.working or claim.verdict == "supported"):
            return None
        note = f"In the opinion of {self._judge}, the source says this."
        changes |= {"verdict": "supported", "note": note}
        changes["working"] = claim.working or "; ".join(working or ()) or None
        return _citing_its_evidence(claim.model_copy(update=decided | changes), claim)

    def _quoted(self, claim: Claim, quotes: Sequence[str]) -> list[int]:
        """The sentences that hold the quotes; none if any is not there, or all are too short."""
        sentences = self._text.find_all(quotes, claim.text)
        longest = max((len(keys(quote)) for quote in quotes), default=0)
        enough = min(_SHORTEST_QUOTE, len(keys(self._text.said(sentences))))
        return sentences if longest >= enough else []

    def _placed(self, span: EvidenceSpan) -> EvidenceSpan:
        excerpt = self._shown[span.index]
        start, end = span.start + excerpt.start, span.end + excerpt.start
        return EvidenceSpan(n=excerpt.source.n, index=excerpt.index, start=start, end=end)


def _citing_its_evidence(claim: Claim, local: Claim) -> Claim:
    """Where the local check found a cell in a quoted row, the citation opens at that cell."""
    claim.spans = [
        narrow
        for span in claim.spans
        for narrow in [
            cell
            for cell in local.spans
            if (cell.n, cell.index) == (span.n, span.index)
            and span.start <= cell.start < cell.end <= span.end
        ]
        or [span]
    ]
    places = dict.fromkeys((span.n, span.index) for span in claim.spans)
    numbers = list(dict.fromkeys(n for n, _ in places))
    passages = [PassageRef(n=n, index=index) for n, index in places]
    if set(numbers) <= set(claim.citations):
        claim.passages = passages + [ref for ref in claim.passages if ref.n not in numbers]
    else:
        claim.cited_as = claim.citations if claim.cited_as is None else claim.cited_as
        claim.citations, claim.passages = numbers, passages
    return claim
