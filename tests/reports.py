"""Fictional finished turns, for tests of how they are shown and exported."""

from datetime import UTC, datetime

from core.engine.citations.claims import claims_in
from core.types import Answer, EvidenceSpan, Passage, PassageRef, Row, Source, Turn

SOURCES = [
    Source(
        n=1,
        name="bridge.pdf",
        title="Die Brücke von Aldmoor",
        author="Tova Lindqvist; Aldmoor Society of Civil Engineers",
        date="2019-06-30",
        document_id=7,
        passages=[
            Passage(text="Painting takes four years.", page=2),
            Passage(
                text="Work began in 1929. The bridge opened in 1932. Its span is 410 metres.",
                page=4,
                heading="History > Opening",
            ),
        ],
    ),
    Source(
        n=2,
        name="ferry.example",
        title="Fares & times",
        url="https://ferry.example/fares?day=1&adult=yes",
        passages=[Passage(text="An adult ticket costs 12 crowns.\nBicycles travel free.")],
    ),
    Source(n=3, name="gulls.md", title="Gulls", passages=[Passage(text="Gulls nest in May.")]),
]
REPORT = """## Summary

The bridge opened in **1932** [1]. A ticket costs *15 crowns* [2].

## Findings

3. Its span is 410 metres [1].
   - Bicycles travel free [2].
4. Penguins steer the ferry [9].

| Crossing | Fare |
|---|---|
| Ferry | 12 crowns [2] |

> ### A quoted heading

```python
if fare < 12:
    print("cheap")
```
""".replace("[9]", "[?]")
TABLE = """| Document | Finding |
|---|---|
| bridge.pdf | The bridge opened in 1932 [1] |
| ferry.example | A ticket costs 15 crowns [2] |
"""
_EVIDENCE = {
    "1932": (1, "The bridge opened in 1932.", "supported"),
    "410": (1, "Its span is 410 metres.", "supported"),
    "15 crowns": (0, "An adult ticket costs 12 crowns.", "contradicted"),
    "12 crowns": (0, "An adult ticket costs 12 crowns.", "supported"),
    "Bicycles": (0, "Bicycles travel free.", "supported"),
}


def checked(text, **more):
    claims = claims_in(text)
    for claim in claims:
        for word, (index, quote, verdict) in _EVIDENCE.items():
            if word in claim.text:
                n = claim.citations[0]
                at = SOURCES[n - 1].passages[index].text.index(quote)
                claim.passages = [PassageRef(n=n, index=index)]
                claim.spans = [EvidenceSpan(n=n, index=index, start=at, end=at + len(quote))]
                claim.verdict, claim.evidence = verdict, quote
                claim.note = "The source gives 12, not 15." if verdict != "supported" else None
    given = {"status": "answered", "mode": "model", "model": "stand-in", "sources": SOURCES}
    return Answer(text=text, claims=claims, **given | more)


def report():
    plan = ["When did the bridge open?", "What does the ferry cost?"]
    return checked(REPORT, kind="report", plan=plan, notices=["It drew on 2 of 3 documents."])


def table_report():
    rows = [
        Row(
            document="bridge.pdf", n=1, finding="The bridge opened in 1932", found=True, claims=[0]
        ),
        Row(document="=ferry", n=2, finding="A ticket costs 15 crowns", found=True, claims=[1]),
        Row(document="gulls.md", found=False),
        Row(document="lost.md"),
    ]
    return checked(TABLE, kind="report", table=rows)


def turn(answer, question="How do people cross at Aldmoor?", id="t1"):
    return Turn(
        id=id, question=question, answer=answer, created_at=datetime(2026, 3, 5, tzinfo=UTC)
    )
