"""The local model reads a sentence beside its evidence.

`evidence` chooses what it reads, `exact` compares figures, names and quotations, and `model` holds
the network and the weights. Together they give the `Signals` that a verdict is weighed from.
"""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from core.encoders import Embedder
from core.engine.check.entailment.evidence import Selection, by_meaning, resting_on, select
from core.engine.check.entailment.exact import Finding, compare
from core.engine.check.entailment.model import Parameters
from core.engine.check.judgement import Span
from core.engine.check.sources import Source
from core.engine.check.statements import parts
from core.engine.check.wording import count_names, stems
from core.text.superscripts import levelled

# Given a premise and a hypothesis: the chances of entailment and of contradiction.
Entailment = Callable[[str, str], tuple[float, float]]

# Keeps a whole book from counting for more than the long web pages that the fit saw.
_MOST_UNSEEN = 3.0
_SURE, _BEYOND_DOUBT, _NO = 0.95, 0.995, 0.05
# How many characters the second look reads, and among how many it chooses.
_WIDER_CHARACTERS, _REACH = 900, 4000
# A longer claim costs most to read again, and was hardly ever confirmed by it.
_MOST_WORDS = 18
# No further evidence can undo these.
_DECISIVE = ("swapped", "figure", "quotation", "stranger")
_FOREIGN_CHARACTERS = 900
# Across languages, words say little about where to look, so more sentences are compared.
_FOREIGN_REACH = 20_000
_NUMBER = re.compile(r"\d+(?:[.,\s]\d{3}(?!\d))*(?:[.,]\d+)?")


@dataclass(frozen=True)
class Signals:
    """`doubted` is a clause that fails by itself; `outvoted`, that the model is not sure enough.

    `parameters` are set where a second model did the reading.
    """

    selection: Selection
    findings: list[Finding]
    rounded: bool
    contradiction: float
    features: dict[str, float]
    cells: Sequence[Span] = ()
    doubted: str = ""
    outvoted: bool = False
    parameters: Parameters | None = None

    @property
    def is_foreign(self) -> bool:
        return "words_in_evidence" not in self.features


def logit(chance: float) -> float:
    chance = min(max(chance, 1e-4), 1 - 1e-4)
    return math.log(chance / (1 - chance))


def _least_entailment(claim: str, size: int) -> float:
    """Shared words cannot outvote a model that had a fair view of `size` characters of sources.

    Otherwise "sells bread and cheese" would pass on a source that has only the bread. Words say
    least about a claim that relates two names: they are all there, whichever did what.
    """
    if size < _REACH and count_names(claim) > 1:
        return 0.82
    length = len(set(stems(claim)))
    return 0.02 if length <= 6 or size < 1000 or (length <= 10 and size < _REACH) else 0


def measure(
    claim: str,
    topic: str,
    sources: Sequence[Source],
    model: Entailment,
    embedder: Callable[[], Embedder | None],
) -> Signals:
    """Evidence is chosen by words. If that leaves the model in doubt, more is added by meaning."""

    def read(selection: Selection, hypothesis: str) -> tuple[float, float]:
        # The model's tokeniser would read 412¹ as 4121.
        return model(levelled(selection.premise), levelled(hypothesis))

    first = selection = select(claim, topic, sources)
    comparison = compare(claim, selection, sources)
    entailed, contradicted = read(selection, comparison.restated)
    at_first = entailed
    is_open = not any(finding.kind in _DECISIVE for finding in comparison.findings)
    if is_open and max(at_first, contradicted) < _SURE and len(set(stems(claim))) <= _MOST_WORDS:
        wider = by_meaning(
            claim, sources, embedder(), budget=_WIDER_CHARACTERS, reach=_REACH, beside=first
        )
        if any(pair not in first.chosen for pair in wider.chosen):
            entailed, contradicted = read(wider, comparison.restated)
            selection = wider if entailed > at_first else first
    doubted = ""
    if is_open and 0.5 < entailed < _BEYOND_DOUBT:
        clauses = zip(parts(claim), parts(comparison.restated), strict=False)
        doubted = next((part for part, as_read in clauses if read(selection, as_read)[0] < _NO), "")
    own = set(stems(comparison.restated))
    absent = [stem for stem in own if not any(source.counts[stem] for source in sources)]
    size = sum(len(source.text) for source in sources)
    kinds = {finding.kind for finding in comparison.findings}
    features = {
        "entailment": logit(entailed),
        "entailment_at_first": logit(at_first),
        "contradiction": logit(contradicted),
        "words_in_evidence": len(own & set(stems(first.premise))) / max(len(own), 1),
        "words_in_sources": 1 - len(absent) / max(len(own), 1),
        # The more of the sources the model was not shown, the less its doubt means.
        "unseen": min(math.log(max(1, size / max(len(first.premise), 1))), _MOST_UNSEEN),
        "length": math.log1p(len(own)),
        "figure_absent": float("figure" in kinds),
        "name_absent": float(bool(kinds & {"name", "stranger"})),
    }
    outvoted = entailed < _least_entailment(claim, size)
    findings, rounded = comparison.findings, comparison.rounded
    selection = resting_on(selection, comparison.cells)
    return Signals(
        selection, findings, rounded, contradicted, features, comparison.cells, doubted, outvoted
    )


def measure_foreign(
    claim: str, sources: Sequence[Source], model: Entailment, embedder: Embedder | None
) -> Signals:
    """Of the exact checks only digits survive translation: names, quotations and words do not."""
    selection = by_meaning(
        claim, sources, embedder, budget=_FOREIGN_CHARACTERS, reach=_FOREIGN_REACH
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
