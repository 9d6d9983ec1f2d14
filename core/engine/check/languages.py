"""What is measured about a sentence when it, or its source, is not in English."""

import re
from collections.abc import Sequence

from core.encoders import Embedder
from core.engine.check.exact import compare
from core.engine.check.meaning import by_meaning
from core.engine.check.selection import Source, resting_on
from core.engine.check.signals import Entailment, Signals, logit
from core.text.superscripts import levelled

_BUDGET_CHARACTERS = 900
# Across languages, words say little about where to look, so more sentences are compared.
_REACH_CHARACTERS = 20_000
_NUMBER = re.compile(r"\d+(?:[.,\s]\d{3}(?!\d))*(?:[.,]\d+)?")


def measure_foreign(
    claim: str, sources: Sequence[Source], model: Entailment, embedder: Embedder | None
) -> Signals:
    """Of the exact checks only digits survive translation: names, quotations and words do not."""
    selection = by_meaning(
        claim, sources, embedder, budget=_BUDGET_CHARACTERS, reach=_REACH_CHARACTERS
    )
    comparison = compare(claim, selection, sources)
    # A single digit is often a word, or a month's name, on the other side.
    absent = {digits for digits in _numbers(claim) if len(digits) > 1}
    for source in sources if absent else ():
        absent -= _numbers(f"{source.title.text}\n{source.text}")
    findings = [
        finding
        for finding in comparison.findings
        if finding.kind in ("figure", "computed") and absent & _numbers(finding.note)
    ]
    entailed, contradicted = model(levelled(selection.premise), levelled(claim))
    features = {
        "entailment": logit(entailed),
        "contradiction": logit(contradicted),
        "figure_absent": float(any(finding.kind == "figure" for finding in findings)),
    }
    selection = resting_on(selection, comparison.cells)
    return Signals(
        selection, findings, comparison.rounded, contradicted, features, comparison.cells
    )


def _numbers(text: str) -> set[str]:
    return {re.sub(r"\D", "", number) for number in _NUMBER.findall(text)}
