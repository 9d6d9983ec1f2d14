"""What a purge makes of one answer."""

from hypothesis import given, settings
from hypothesis import strategies as st

from core.engine.citations.claims import claims_in
from core.engine.citations.markers import find_markers
from core.engine.citations.purging import NOTHING_LEFT, purged
from core.types import Answer, Passage, Search, Source, Step

GONE = Source(
    n=1,
    name="q.md",
    title="Zarquon",
    document_id=1,
    passages=[Passage(text="Ozymund lit it. 灯塔")],
)
KEPT = Source(
    n=2, name="b.md", title="Bridge", document_id=2, passages=[Passage(text="The bridge opened.")]
)
PIECES = (
    *(
        "Ozymund was the keeper [1].",
        "He was Ozymund [1][2].",
        "Ozymund lit the lamp.",
        "灯塔很高 [1]。",
    ),
    *("Was it Ozymund?", "\n## Zarquon\n", "\n```\nOzymund\n```\n", "\n- Ozymund lit it [1].\n"),
    *(
        "\n| Ozymund | 1871 [1] |\n",
        "The bridge opened [2].",
        "\n## Bridge\n",
        "\n\n",
        "\nSources: [1]\n",
    ),
)


def written(text, **more):
    claims = claims_in(text)
    for claim in claims:
        claim.verdict = "supported" if claim.citations else "unsupported"
    fields = {"status": "answered", "mode": "model", "sources": [GONE, KEPT]} | more
    return Answer(text=text, claims=claims, **fields)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=8))
def test_no_word_or_citation_is_left_and_other_claims_keep_their_place(pieces):
    before = written(" ".join(pieces).replace("\n ", "\n").strip())
    after = purged(before, "What happened?", [GONE])
    assert not any(
        word in after.model_dump_json() for word in ("Ozymund", "Zarquon", "灯塔", "q.md")
    )
    assert {marker.n for marker in find_markers(after.text)} <= {2}
    assert [after.text[claim.start : claim.end] for claim in after.claims] == [
        before.text[claim.start : claim.end] for claim in before.claims if claim.citations == [2]
    ]
    assert purged(after, "What happened?", [GONE]) == after


def test_an_answer_with_nothing_left_says_so():
    after = purged(written("## Result\n\nOzymund lit it [1]."), "Who?", [GONE])
    assert (after.text, after.claims, after.sources) == (NOTHING_LEFT, [], [KEPT])
    assert after.notices == ["Purged after a document was removed: 1 source and 1 claim."]


def test_a_follow_up_loses_the_words_that_it_borrowed():
    query = "When did Ozymund die?"
    declined = Answer(
        status="declined",
        mode="extractive",
        text=f"I searched for “{query}”.",
        query=query,
        searches=[Search(where="documents", query=query)],
    )
    assert "Ozymund" not in purged(declined, "When did he die?", [GONE]).model_dump_json()
    assert purged(declined, query, [GONE]) == declined


def test_a_report_keeps_only_queries_whose_words_it_can_account_for():
    steps = [Step(number=1, tool="search", input=text) for text in ("bridge opened", "glimmerwax")]
    after = purged(written("The bridge opened [2].", kind="report", steps=steps), "Who?", [GONE])
    assert [step.input for step in after.steps] == ["bridge opened", "(purged)"]
