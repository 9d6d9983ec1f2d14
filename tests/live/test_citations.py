"""How often a real, small model's citations point at the question's own paragraph.

Run with `-s` to see the figures.
"""

import pytest

from core.evals.datasets import cases_of
from tests.library import ask

pytestmark = pytest.mark.live

QUESTIONS = 40


def rightly_cited(answer, case, before_repair):
    """The share of the answer's citations that are right. An answer with none scores nothing."""
    cited = [
        n
        for claim in answer.claims
        for n in (
            claim.cited_as if before_repair and claim.cited_as is not None else claim.citations
        )
    ]
    return sum(answer.sources[n - 1].name in case.gains for n in cited) / len(cited) if cited else 0


def test_repair_points_citations_at_the_right_paragraph(open_app, live_model, shared):
    folder, app = shared / "data" / "qa" / "xquad-en", open_app(**live_model)
    app.library.add(app.accounts.owner(), [str(folder / "corpus.jsonl")], records=True)
    cases = cases_of(folder)
    asked = []
    for case in cases[:: len(cases) // QUESTIONS][:QUESTIONS]:
        asked.append((ask(app, case.text), case))
        print(case.answers[0], "|", asked[-1][0].text, [c.verdict for c in asked[-1][0].claims])
    right = [(a, c) for a, c in asked if any(t.lower() in a.text.lower() for t in c.answers)]
    shares = {
        (name, "before" if before else "after"): sum(rightly_cited(*p, before) for p in pairs)
        / len(pairs)
        for name, pairs in (("all", asked), ("right", right))
        for before in (True, False)
    }
    print(f"{len(right)} of {len(asked)} answers are right; rightly cited: {shares}")
    assert shares["right", "after"] >= 0.9
