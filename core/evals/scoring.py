"""Scores what was retrieved and answered against a case, with no model."""

from collections.abc import Mapping, Sequence

from core.engine.citations.ledger import hits_of
from core.engine.citations.markers import find_markers
from core.evals import metrics
from core.text.sentences import split_sentences
from core.types import Answer, Hit
from core.types.evaluation import Case, Evidence, FactVerdict, Retrieved, Transcript

_SHOWN = 10
_TOP = 5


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
    if not case.answerable:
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
        # Only a judge can say whether it is right. Till then, it passes on what it could read.
        result.passed = bool(text) and scores.get("reach", scores.get("citation_recall")) == 1
        return
    result.passed = scores.get("fact_coverage" if case.facts else "citation_recall") == 1
    scores["correct"] = float(result.passed)
