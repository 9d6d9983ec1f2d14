import numpy as np
import pytest
import pytrec_eval
from hypothesis import given, settings
from hypothesis import strategies as st

from core.evals import metrics
from core.evals.metrics import figure_of, paired
from core.evals.scoring import score_answer, scored_ranking
from core.types import Answer, Claim, Hit, Source
from core.types.evaluation import Case

NAMES = st.sampled_from([f"d{number}" for number in range(16)])
CASE = Case(question="Is it red or blue?", facts=["red", "12 crowns"], documents=["a", "b"])


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.lists(NAMES, min_size=1, max_size=30), st.dictionaries(NAMES, st.integers(0, 3), min_size=1)
)
def test_ranking_metrics_agree_with_trec_eval(ranked, gains):
    relevant = [name for name, gain in gains.items() if gain]
    documents = list(dict.fromkeys(ranked))
    judge = pytrec_eval.RelevanceEvaluator({"q": gains}, {"ndcg_cut.10", "recip_rank", "recall.5"})
    theirs = judge.evaluate({"q": {name: -float(n) for n, name in enumerate(documents[:10])}})["q"]
    assert metrics.ndcg(ranked, gains) == pytest.approx(theirs["ndcg_cut_10"])
    assert metrics.reciprocal_rank(ranked, relevant) == pytest.approx(theirs["recip_rank"])
    assert metrics.recall(documents[:5], relevant) == pytest.approx(theirs["recall_5"])


@pytest.mark.parametrize(
    ("text", "fact", "held"),
    [
        ("It cost **12  Crowns**.", "12 crowns", True),
        ("the pilots’ exam", "pilots' exam", True),
        ("It has 35.", "35", True),
        ("1,350 or 35.5 or A35 or 0.35", "35", False),
        ("The hundred", "red", False),
        ("大桥于1932年通车", "1932年", True),
        ("大桥于1932年通车", "通车", True),
        ("written in C++.", "C++", True),
        ("anything", " ", False),
    ],
)
def test_a_fact_is_matched_by_whole_words(text, fact, held):
    assert metrics.holds(text, fact) is held


def test_recall_counts_facts_in_five_passages_only():
    hits = [Hit(name="x", text="Grey.")] * 4 + [
        Hit(name="a", text="Red."),
        Hit(name="b", text="12 crowns"),
    ]
    result = scored_ranking(CASE, hits)
    assert (result.scores["recall@5"], result.scores["recall@10"]) == (0.5, 1)
    assert (result.scores["mrr"], result.passed) == (0.5, False)
    assert scored_ranking(CASE.model_copy(update={"any_fact": True}), hits).passed
    assert scored_ranking(Case(question="?", answerable=False), hits).scores == {}


def scores_of(case, status, text, citations=(), **more):
    sources = [Source(n=n, name=name, title="", passages=[]) for n, name in enumerate("axb", 1)]
    claims = [Claim(text="It is 12 crowns.", citations=citations)]
    answer = Answer(status=status, mode="model", text=text, sources=sources, claims=claims, **more)
    score_answer(result := scored_ranking(case, []), answer)
    return result.scores


def test_answers_are_scored_on_what_they_assert():
    right = scores_of(CASE, "answered", "Red [1], at 12 crowns [2].", [1, 2])
    assert (right["correct"], right["citation_precision"], right["citation_recall"]) == (
        1,
        0.5,
        0.5,
    )
    assert right["document_recall"] == 1
    declined = scores_of(CASE, "declined", "I searched for “Is it red or blue?”")
    assert (declined["fact_coverage"], declined["wrong_declines"]) == (0, 1)
    report = scores_of(CASE, "answered", "## Is it red or blue?\n\nIt is 12 crowns.", kind="report")
    assert (report["fact_coverage"], report["citation_precision"]) == (0.5, 0)
    assert scores_of(Case(question="?", facts=["1"]), "answered", "No [1].", [1])["correct"] == 0
    unanswerable = Case(question="?", answerable=False)
    assert scores_of(unanswerable, "declined", "")["right_declines"] == 1
    assert scores_of(unanswerable, "failed", "")["right_declines"] == 0


def test_declining_or_failing_flatters_no_figure():
    assert scores_of(CASE, "declined", "", [1])["citation_recall"] == 0
    failed = scores_of(CASE, "failed", "")
    assert (failed["correct"], failed["citation_recall"]) == (0, 0)
    for name in ("wrong_declines", "citation_precision", "faithfulness"):
        assert failed[name] is None


def test_a_query_with_only_zero_judgments_counts_as_in_trec_eval():
    theirs = pytrec_eval.RelevanceEvaluator({"q": {"a": 0}}, {"ndcg_cut.10"})
    ours = scored_ranking(Case(question="?"), [Hit(name="a", text="")], {"a": 0})
    assert ours.scores["ndcg@10"] == theirs.evaluate({"q": {"a": 1.0}})["q"]["ndcg_cut_10"]


def test_an_unscored_case_is_counted_and_left_out():
    figure = figure_of([1, 0, None, 1])
    assert (figure.value, figure.cases, figure.unscored) == (pytest.approx(2 / 3), 3, 1)
    assert figure_of([None]).value is None


def test_an_interval_is_as_wide_as_theory_says():
    figure = figure_of([1.0] * 280 + [0.0] * 120)
    assert figure.high - figure.low == pytest.approx(2 * 1.96 * (0.7 * 0.3 / 400) ** 0.5, rel=0.1)


def test_pairing_finds_a_small_steady_gain_and_no_gain_in_noise():
    chance = np.random.default_rng(1)
    before = chance.random(50)
    assert not paired(list(zip(before, before + 0.02, strict=True))).within_noise
    alarms = [not paired(chance.random((50, 2)).tolist()).within_noise for _ in range(60)]
    assert sum(alarms) <= 7
    assert paired([(0, 1)] * 3).within_noise
    assert paired([(None, 1)]) is None
