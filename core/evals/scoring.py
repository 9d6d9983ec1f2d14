"""The metrics of the suites that search and answer, and scoring a case by them with no model."""

from collections.abc import Mapping, Sequence
from typing import Any

from core.engine.citations.ledger import hits_of
from core.engine.citations.markers import find_markers
from core.evals import metrics
from core.text.sentences import split_sentences
from core.types import Answer, Hit
from core.types.evaluation import Case, Evidence, FactVerdict, Metric, Retrieved, Transcript

_SHOWN = 10
_TOP = 5


def _metric(name: str, label: str, meaning: str, **more: Any) -> Metric:
    return Metric(name=name, label=label, meaning=meaning, **more)


def _less_is_better(name: str, label: str, meaning: str, unit: str = "share") -> Metric:
    return _metric(name, label, meaning, unit=unit, higher_is_better=False)


_FOUND = "The share of expected facts, or else documents, in the top {} passages."
RANKING: tuple[Metric, ...] = (
    _metric("recall@5", "Recall@5", _FOUND.format("five")),
    _metric("ndcg@10", "nDCG@10", "How near the top the expected documents are.", unit="score"),
    _metric("mrr", "MRR", "One over the rank of the first expected document.", unit="score"),
    _metric("recall@10", "Recall@10", _FOUND.format("ten")),
    _metric("reach@10", "Reach@10", "All of a case's evidence is in the top ten passages."),
)
ANSWERS: tuple[Metric, ...] = (
    _metric("correct", "Right", "The answer has every expected fact, or is rightly declined."),
    _metric(
        "correct_judged",
        "Right, judged",
        "A model judge finds that it agrees with the reference answer.",
    ),
    _metric("reach", "Reach", "All of a case's evidence is among the answer's sources."),
    _metric("fact_coverage", "Fact coverage", "The share of expected facts that it has verbatim."),
    _metric(
        "fact_coverage_judged",
        "Fact coverage, judged",
        "The share of expected facts that a model judge finds in it, in any wording.",
    ),
    _metric(
        "faithfulness",
        "Faithfulness",
        "The share of claims that the local checker finds in the sources they cite.",
    ),
    _metric(
        "faithfulness_judged",
        "Faithfulness, judged",
        "The share of claims that a model judge finds in the sources.",
    ),
    _metric(
        "citation_precision",
        "Citation precision",
        "The share of citations that point at an expected document.",
    ),
    _metric("citation_recall", "Citation recall", "The share of expected documents it cites."),
    _metric("right_declines", "Right declines", "The share of unanswerable cases declined."),
    _less_is_better("wrong_declines", "Wrong declines", "The share of answerable cases declined."),
    _metric(
        "document_recall",
        "Needed documents found",
        "The share of expected documents that are among the sources.",
    ),
    *RANKING,
    _less_is_better("sources", "Sources", "How many sources an answer lists.", "count"),
    _less_is_better("characters", "Length", "The characters that an answer states.", "count"),
    _less_is_better(
        "characters_read", "Characters read", "The source text that the writer is given.", "count"
    ),
    _less_is_better("failed", "Failed", "The share of cases that ended in an error."),
)
SPENDING = (
    _less_is_better("seconds", "Time", "Seconds for one case, grading left out.", "seconds"),
    _less_is_better("cost_usd", "Cost", "US dollars for one case, grading left out.", "usd"),
)


def _facts_in(hit: Hit, case: Case) -> list[str]:
    text = f"{hit.title}\n{hit.heading}\n{hit.text}"
    return [fact for fact in case.facts if metrics.holds(text, fact)]


def is_reached(place: Evidence, hits: Sequence[Hit]) -> bool:
    """By its page; with none, by each sentence of its text; with neither, by its document."""
    own = [hit for hit in hits if hit.name == place.document]
    if place.page:
        return any(hit.page == place.page for hit in own)
    return bool(own) and all(
        any(metrics.holds(hit.text, sentence) for hit in own)
        for sentence in split_sentences(place.text)
    )


def scored_ranking(
    case: Case, hits: Sequence[Hit], gains: Mapping[str, int] | None = None
) -> Transcript:
    """Recall goes by facts, or by documents for a case with none. nDCG and MRR rank documents."""
    shown = [
        Retrieved(**dict(hit), expected=hit.name in case.documents, facts=_facts_in(hit, case))
        for hit in hits[:_SHOWN]
    ]
    result = Transcript(case=case, passages=shown)
    if not (case.can_be_looked_for or (case.answerable and gains)):
        return result
    for k in (_TOP, _SHOWN):
        found = [any(fact in hit.facts for hit in shown[:k]) for fact in case.facts]
        result.scores[f"recall@{k}"] = (
            metrics.coverage(found, case.any_fact)
            if case.facts
            else metrics.recall([hit.name for hit in shown[:k]], case.documents)
        )
    # As in trec_eval, a query whose judgments are all zero counts, and scores zero.
    if case.documents or gains:
        names = [hit.name for hit in hits]
        result.scores["ndcg@10"] = metrics.ndcg(names, gains or dict.fromkeys(case.documents, 1))
        result.scores["mrr"] = metrics.reciprocal_rank(names, case.documents)
    else:
        ranks = [rank for rank, hit in enumerate(shown, 1) if hit.facts]
        result.scores["mrr"] = 1 / ranks[0] if ranks else 0.0
    result.facts = [
        FactVerdict(fact=fact, retrieved=any(fact in hit.facts for hit in shown[:_TOP]))
        for fact in case.facts
    ]
    result.passed = result.scores["recall@5"] == 1
    if case.evidence:
        result.reached = [is_reached(place, shown) for place in case.evidence]
        result.passed = all(result.reached)
        result.scores["reach@10"] = float(result.passed)
    return result


def stated(answer: Answer) -> str:
    """What an answer asserts. A decline or a report's heading may only repeat the question."""
    if answer.status != "answered":
        return ""
    if answer.kind == "report":
        return "\n".join(claim.text for claim in answer.claims)
    text = answer.text
    for marker in reversed(find_markers(text)):
        text = text[: marker.start] + text[marker.end :]
    return text


def score_answer(result: Transcript, answer: Answer) -> None:
    """A failed answer is a wrong one: leaving it out would flatter a model that often fails."""
    case, scores, text = result.case, result.scores, stated(answer)
    declined, failed = answer.status == "declined", answer.status == "failed"
    result.answer, result.error = answer, answer.error
    scores |= {"failed": float(failed), "sources": len(answer.sources)}
    if failed:
        scores["faithfulness"] = None
    if answer.status == "answered":
        scores["characters"] = len(text)
    # A report keeps only a part of what its writer read.
    if answer.mode == "model" and answer.kind == "answer" and not failed:
        scores["characters_read"] = sum(len(hit.text) for hit in hits_of(answer.sources))
    if not case.answerable:
        result.passed = declined
        scores["correct"] = scores["right_declines"] = float(declined)
        return
    scores["wrong_declines"] = None if failed else float(declined)
    names = {source.n: source.name for source in answer.sources}
    claims = answer.claims if answer.status == "answered" else []
    cited = [names.get(n, "") for claim in claims for n in claim.citations]
    if case.documents:
        scores["document_recall"] = metrics.recall(list(names.values()), case.documents)
        scores["citation_recall"] = metrics.recall(cited, case.documents)
        if not declined:
            precision = metrics.precision(cited, case.documents)
            scores["citation_precision"] = None if failed else precision
    for verdict in result.facts:
        verdict.stated = metrics.holds(text, verdict.fact)
    if case.facts:
        found = [bool(verdict.stated) for verdict in result.facts]
        scores["fact_coverage"] = metrics.coverage(found, case.any_fact)
    if case.evidence:
        result.reached = [is_reached(place, hits_of(answer.sources)) for place in case.evidence]
        scores["reach"] = float(all(result.reached))
    if case.answer and not case.facts:
        # Only a judge can say that it is right. Without one, it can at most be seen to fail.
        missed = not text or scores.get("reach", scores.get("citation_recall", 1)) != 1
        result.passed = False if missed else None
        return
    result.passed = scores.get("fact_coverage" if case.facts else "citation_recall") == 1
    scores["correct"] = float(result.passed)
