"""The metrics of the suites that search and answer, in the order that they are shown."""

from typing import Any

from core.types.evaluation import Metric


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
