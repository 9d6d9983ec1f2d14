"""Asks the strong tier about doubtful claims. It must quote the source to pass one."""

import re
from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel

from core.engine.delimiting import delimited
from core.engine.verify import text_before
from core.errors import ModelFailed
from core.llm import Model
from core.prompts import prompt_in
from core.types import Claim, EvidenceSpan, PassageRef, Source

MOST_OPINIONS = 10
_SHORTEST_QUOTE = 15
_REACH = 700


class _Opinion(BaseModel):
    verdict: Literal["supported", "unsupported", "contradicted"]
    quote: str = ""


def with_second_opinions(
    text: str, claims: Sequence[Claim], sources: Sequence[Source], model: Model
) -> tuple[list[Claim], list[str]]:
    """The claims, and notices. The local score stays as it was."""
    revised, notices = list(claims), []
    doubtful = [index for index, claim in enumerate(claims) if claim.uncertain and claim.spans]
    if len(doubtful) > MOST_OPINIONS:
        notices.append(
            f"Only {MOST_OPINIONS} of {len(doubtful)} doubtful claims got a second opinion."
        )
    for index in doubtful[:MOST_OPINIONS]:
        try:
            revised[index] = _reconsidered(text, claims[index], sources, model)
        except ModelFailed as error:
            notices.append(f"There is no second opinion. {error}")
            break
    return revised, notices


def _reconsidered(text: str, claim: Claim, sources: Sequence[Source], model: Model) -> Claim:
    by_number = {source.n: source for source in sources}
    shown = []
    for span in claim.spans[:3]:
        whole = by_number[span.n].passages[span.index]
        around = whole.cut(*whole.widened(max(0, span.start - _REACH), span.end + _REACH))
        shown.append(delimited(span.n, by_number[span.n].title, [around]))
    request = [*dict.fromkeys(shown), f"Text before the claim: {text_before(text, claim)[-300:]}"]
    instruction = prompt_in(__file__)("second_opinion")
    opinion = model.structured(
        [
            {"role": "system", "content": instruction},
            {"role": "user", "content": "\n\n".join([*request, f"Claim: {claim.text}"])},
        ],
        _Opinion,
        purpose="second opinion",
    )
    changes = {"verdict": opinion.verdict, "uncertain": False, "second_opinion": model.name}
    if opinion.verdict == "unsupported":
        note = f"In the second opinion of {model.name}, the source does not say this."
        return claim.model_copy(update=changes | {"note": note})
    found = _find(opinion.quote, claim, by_number)
    if found is None:
        return claim
    passage = by_number[found.n].passages[found.index].text
    # A model may not wave through a figure that the passage lacks.
    figures = set(re.findall(r"\d+", claim.text)) - set(re.findall(r"\d+", passage))
    if opinion.verdict == "supported" and figures and claim.verdict != "supported":
        return claim
    says = "this" if opinion.verdict == "supported" else "otherwise"
    claim = claim.model_copy(update=changes)
    claim.note = f"In the second opinion of {model.name}, the source says {says}."
    claim.evidence, claim.spans = passage[found.start : found.end], [found]
    if opinion.verdict == "supported":
        if claim.citations != [found.n] and claim.cited_as is None:
            claim.cited_as = claim.citations
        claim.citations, claim.passages = [found.n], [PassageRef(n=found.n, index=found.index)]
    return claim


def _find(quote: str, claim: Claim, sources: dict[int, Source]) -> EvidenceSpan | None:
    words = quote.strip('"“” ').split()
    if len(" ".join(words)) < _SHORTEST_QUOTE:
        return None
    pattern = re.compile(r"\s+".join(map(re.escape, words)))
    for span in claim.spans:
        if found := pattern.search(sources[span.n].passages[span.index].text):
            return EvidenceSpan(n=span.n, index=span.index, start=found.start(), end=found.end())
    return None
