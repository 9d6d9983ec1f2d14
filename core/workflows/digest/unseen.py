"""Searches as Ask does, and keeps the sentences that no earlier run has seen."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from pydantic import Field

from core.engine.walk.gather import Gathered, candidates, most_relevant
from core.engine.walk.tools import Tools
from core.errors import SearchFailed
from core.store import digests
from core.store.digests import Saved
from core.store.library import collections, passages
from core.text.hashing import digest
from core.text.sentences import sentence_spans
from core.types import Hit, Question, Status

# Far more than an answer uses, so that what moves up a few places is not taken for new.
_DEPTH = 50
_A_SOURCE, _RERANKED = 3, 24
_KEY_LENGTH = 20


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
