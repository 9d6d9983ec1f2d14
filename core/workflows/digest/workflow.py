"""Searches as Ask does, keeps what no earlier run has seen, and finds the news in it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from pydantic import BaseModel, Field

from core.engine.check import Evidence
from core.engine.citations.ledger import Ledger, hits_of
from core.engine.citations.revise import without
from core.engine.walk import quoting
from core.engine.walk.answering import written_answer
from core.engine.walk.gather import Gathered, candidates, most_relevant
from core.engine.walk.outcome import described, merged, opening, updated
from core.engine.walk.tools import Tools
from core.errors import SearchFailed
from core.store import digests
from core.store.digests import Saved
from core.store.library import collections, passages
from core.text.hashing import digest
from core.text.sentences import sentence_spans
from core.types import Answer, Claim, Hit, Notice, Question, Source, Status
from core.types.digests import Outcome
from core.wording import counted

# Far more than an answer uses, so that what moves up a few places is not taken for new.
_DEPTH = 50
_A_SOURCE, _RERANKED = 3, 24
_KEY_LENGTH = 20

# On the reranker's scale: a source that scores this is news even if no claim cites it.
_RELEVANT = -2.5
_CLAIMS_REMEMBERED = 300
_ALL_THAT_ASK_KEEPS = 16
_MORE = "Many new passages matched, and these are the best. Ask the question to go further."


class Unseen(Gathered):
    """With what the baseline moves by, if the run succeeds and `baseline` is still the last."""

    keys: list[str] = Field(default_factory=list)
    read_through: int = 0
    baseline: str | None = None


def gather_unseen(saved: Saved, question: Question, tools: Tools) -> Unseen:
    tools.emit(Status(text="Looking for what is new"))
    found, returned, recent = Gathered(), list[Hit](), list[list[Hit]]()
    read_through = saved.read_through
    if saved.scope != "web" and tools.collection:
        collection = collections.current(tools.db, tools.collection.id)
        added = digests.documents_after(tools.db, collection.id, read_through)
        # Passages without vectors can be missed, so their documents count as new once more.
        if added and not passages.count_after(tools.db, collection.id, collection.embedded_through):
            read_through = added[-1]
        if added:
            returned = candidates(question.text, "documents", question, tools, found, _DEPTH)
            only = replace(tools, documents=added)
            recent.append(
                candidates(question.text, "documents", question, only, Gathered(), _DEPTH)
                if saved.read_through
                else returned
            )
    if saved.scope != "documents":
        recent.append(candidates(question.text, "web", question, tools, found, _DEPTH))
    # With a search missing, "nothing new" would claim more than is known.
    if failed := next((search.error for search in found.searches if search.error), None):
        raise SearchFailed(failed)
    everything = [*returned, *(hit for hits in recent for hit in hits)]
    keys = {_key(hit.text[a:b]) for hit in everything for a, b in sentence_spans(hit.text)}
    seen = digests.seen_among(tools.db, saved.id, list(keys))
    found.hits = [hit for hits in recent for hit in _leading(list(new_stretches(hits, seen)))]
    found.nearby = []
    # Only the reranker's score says whether a passage bears on the question at all.
    reranking = tools.collection and replace(tools.collection, rerank_answers=True)
    found = most_relevant(question.text, replace(tools, collection=reranking), found)
    return Unseen(
        **dict(found), keys=sorted(keys - seen), read_through=read_through, baseline=saved.baseline
    )


def new_stretches(hits: Sequence[Hit], seen: set[str]) -> Iterator[Hit]:
    """Sentences are compared, not passages, since an edit moves every later passage's edges."""
    for hit in hits:
        spans = []
        for start, end, _, row in hit.stretches():
            own = [(start + a, start + b) for a, b in sentence_spans(hit.text[start:end])]
            known = [(_key(hit.text[a:b]) in seen, a, b) for a, b in own]
            # A table row is new as a whole.
            spans += [(all(is_old for is_old, _, _ in known), start, end)] if row else known
        for is_old, run in groupby(spans, key=lambda span: span[0]):
            stretch = list(run)
            new = hit.cut(stretch[0][1], stretch[-1][2])
            if not is_old and new.text not in (hit.title, *hit.heading.split(" > ")):
                yield new


def _key(sentence: str) -> str:
    return digest(" ".join(sentence.casefold().split()))[:_KEY_LENGTH]


def _leading(hits: Sequence[Hit]) -> list[Hit]:
    """The best few of each source, so that one long document does not hide the others."""
    taken, kept = Counter[str](), []
    for hit in hits:
        taken[hit.name] += 1
        if taken[hit.name] <= _A_SOURCE:
            kept.append(hit)
    return kept[:_RERANKED]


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
