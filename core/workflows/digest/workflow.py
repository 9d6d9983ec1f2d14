"""From the unseen passages to the news in them."""

from pydantic import BaseModel

from core.engine.check import Evidence
from core.engine.citations.ledger import Ledger, hits_of
from core.engine.citations.revise import without
from core.engine.walk import quoting
from core.engine.walk.answering import written_answer
from core.engine.walk.gather import Gathered
from core.engine.walk.outcome import described, merged, opening, updated
from core.engine.walk.tools import Tools
from core.store import digests
from core.store.digests import Saved
from core.types import Answer, Claim, Hit, Notice, Question, Source
from core.types.digests import Outcome
from core.wording import counted
from core.workflows.digest.unseen import Unseen, gather_unseen

# On the reranker's scale: a source that scores this is news even if no claim cites it.
_RELEVANT = -2.5
_CLAIMS_REMEMBERED = 300
_ALL_THAT_ASK_KEEPS = 16
_MORE = "Many new passages matched, and these are the best. Ask the question to go further."


class News(BaseModel):
    """`found` is what a run that is saved moves the baseline by."""

    outcome: Outcome
    answer: Answer
    found: Unseen = Unseen()


class _Repeats(BaseModel):
    claims: list[int]
    sources: list[int]


def find_news(saved: Saved, question: Question, tools: Tools) -> News:
    """A language model is called only when an unseen passage bears on the question."""
    found = tools.steps.run("unseen", Unseen, gather_unseen, saved, question, tools)
    if tools.writer and found.hits:
        known = updated(opening(question, tools), found.notices, query=question.text)
        known.searches, known.images = found.searches, found.images
        answer = merged(
            known, written_answer(known.query, question, [], found, tools, tools.writer)
        )
    else:
        answer = tools.steps.run("quote", Answer, _quote, saved, found, tools)
    ledger = Ledger(hits_of(answer.sources))
    matches = [hit for hit in found.hits + found.nearby if hit.score >= _RELEVANT]
    relevant = {ledger.add(hit).n for hit in matches}
    uncited = [s for s in ledger.sources if s.n in relevant - _cited(answer.claims)]
    old = tools.steps.run("compare", _Repeats, _repeats, saved, answer.claims, uncited, tools)
    repeats = [answer.claims[place] for place in old.claims]
    # A sentence that cites nothing and that nothing supports is no news from the sources.
    answer.text, answer.claims = without(
        answer.text, answer.claims, lambda claim: claim in repeats or not claim.citations
    )
    cited = _cited(answer.claims)
    repeating = (_cited(repeats) - cited) | set(old.sources)
    relevant -= repeating
    shown = cited | relevant | repeating
    answer.sources = described(tools.db, [s for s in ledger.sources if s.n in shown])
    answer.status = "answered"
    answer.text = answer.text if answer.claims else ""
    if repeats:
        left_out = counted(len(repeats), "statement")
        words = f"Left out, since an earlier run said the same: {left_out}."
        answer.notices.append(Notice("repeats", words))
    if len(matches) >= _ALL_THAT_ASK_KEEPS:
        answer.notices.append(Notice("partial", _MORE))
    return News(outcome="news" if cited or relevant else "nothing_new", answer=answer, found=found)


def _quote(saved: Saved, found: Gathered, tools: Tools) -> Answer:
    """Ask quotes the best source alone. Here each new one has its say."""
    by_source: dict[str, list[Hit]] = {}
    for hit in found.hits:
        by_source.setdefault(hit.name, []).append(hit)
    quotes = [
        quote
        for hits in by_source.values()
        for quote in quoting.best_quotes(tools.reranker, tools.reader, saved.question, hits)
    ]
    ledger = Ledger()
    text, claims = quoting.as_text(quotes, ledger, saved.question)
    return Answer(
        status="answered",
        mode="extractive",
        query=saved.question,
        text=text,
        claims=claims,
        sources=ledger.sources,
        searches=found.searches,
        notices=found.notices,
    )


def _cited(claims: list[Claim]) -> set[int]:
    return {n for claim in claims for n in claim.citations}


def _repeats(saved: Saved, claims: list[Claim], uncited: list[Source], tools: Tools) -> _Repeats:
    """What the claims of earlier runs surely support. In doubt, it is news."""
    earlier = [Evidence(text) for text in digests.reported(tools.db, saved.id, _CLAIMS_REMEMBERED)]

    def is_old(text: str) -> bool:
        judgement = tools.checker.judge(text, earlier) if earlier else None
        return bool(judgement and judgement.verdict == "supported" and not judgement.uncertain)

    def says_nothing_else(source: Source) -> bool:
        sentences = (q.text for hit in hits_of([source]) for q in quoting.sentences_of(hit))
        return all(map(is_old, sentences))

    return _Repeats(
        claims=[place for place, claim in enumerate(claims) if is_old(claim.text)],
        sources=[source.n for source in uncited if says_nothing_else(source)],
    )
