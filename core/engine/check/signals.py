"""Everything that is measured about one sentence of a claim, before it is weighed."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from core.engine.check.exact import Finding, compare
from core.engine.check.judgement import Span
from core.engine.check.selection import Selection, Source, resting_on, select
from core.engine.check.wording import stems
from core.text.superscripts import levelled

# Given a premise and a hypothesis: the chances of entailment and of contradiction.
Entailment = Callable[[str, str], tuple[float, float]]

# Keeps a whole book from counting for more than the long web pages that the fit saw.
_MOST_UNSEEN = 3.0


@dataclass(frozen=True)
class Signals:
    selection: Selection
    findings: list[Finding]
    rounded: bool
    contradiction: float
    features: dict[str, float]
    cells: Sequence[Span] = ()


def logit(chance: float) -> float:
    chance = min(max(chance, 1e-4), 1 - 1e-4)
    return math.log(chance / (1 - chance))


def measure(claim: str, topic: str, sources: Sequence[Source], model: Entailment) -> Signals:
    selection = select(claim, topic, sources)
    comparison = compare(claim, selection, sources)
    # The model's tokeniser would read 412¹ as 4121.
    entailed, contradicted = model(levelled(selection.premise), levelled(comparison.restated))
    own = set(stems(comparison.restated))
    absent = [stem for stem in own if not any(source.counts[stem] for source in sources)]
    size = sum(len(source.text) for source in sources)
    kinds = {finding.kind for finding in comparison.findings}
    features = {
        "entailment": logit(entailed),
        "contradiction": logit(contradicted),
        "words_in_evidence": len(own & set(stems(selection.premise))) / max(len(own), 1),
        "words_in_sources": 1 - len(absent) / max(len(own), 1),
        # The more of the sources the model was not shown, the less its doubt means.
        "unseen": min(math.log(max(1, size / max(len(selection.premise), 1))), _MOST_UNSEEN),
        "length": math.log1p(len(own)),
        "figure_absent": float("figure" in kinds),
        "name_absent": float(bool(kinds & {"name", "stranger"})),
    }
    findings, rounded = comparison.findings, comparison.rounded
    selection = resting_on(selection, comparison.cells)
    return Signals(selection, findings, rounded, contradicted, features, comparison.cells)
