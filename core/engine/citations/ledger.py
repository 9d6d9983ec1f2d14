"""The ledger alone issues citation numbers. A writer may cite only what is registered here."""

from collections.abc import Iterable
from dataclasses import replace

from core.engine.citations.table_context import notes_for
from core.retrieval.terms import terms
from core.types import Answer, Claim, Hit, Passage, PassageRef, Source


class Ledger:
    def __init__(self, hits: Iterable[Hit] = ()) -> None:
        self._sources: dict[int | str, Source] = {}
        for hit in hits:
            self.add(hit)

    def __len__(self) -> int:
        return len(self._sources)

    @property
    def sources(self) -> list[Source]:
        return list(self._sources.values())

    @property
    def numbers(self) -> range:
        return range(1, len(self) + 1)

    def add(self, hit: Hit) -> PassageRef:
        """Register a passage. All passages of one document or page share a number."""
        key = hit.document_id or hit.url or hit.name
        if key not in self._sources:
            self._sources[key] = Source(
                n=len(self) + 1,
                name=hit.name,
                title=hit.title or hit.name,
                url=hit.url,
                document_id=hit.document_id,
                passages=[],
            )
        source = self._sources[key]
        passage = passage_of(hit)
        if passage not in source.passages:
            source.passages.append(passage)
        return PassageRef(n=source.n, index=source.passages.index(passage))

    def locate(self, claims: Iterable[Claim]) -> None:
        """Point each citation at its source's passage that shares most words with the claim."""
        words = {s.n: [set(terms(passage.text)) for passage in s.passages] for s in self.sources}
        for claim in claims:
            wanted = set(terms(claim.text))
            claim.passages = []
            for n in claim.citations:
                shared = [len(wanted & passage) for passage in words[n]]
                claim.passages.append(PassageRef(n=n, index=shared.index(max(shared))))


def passage_of(hit: Passage) -> Passage:
    """Every passage of a table has all its notes, which an answer need not store each time."""
    tables = tuple(replace(table, notes=notes_for(table)) for table in hit.tables)
    return Passage(
        text=hit.text, page=hit.page, heading=hit.heading, tables=tables, scale=hit.scale
    )


def hits_of(sources: Iterable[Source]) -> list[Hit]:
    """The sources' passages as a ledger takes them. In a new one, they keep their order."""
    return [
        Hit(**dict(passage), **source.model_dump(include={"name", "title", "url", "document_id"}))
        for source in sources
        for passage in source.passages
    ]


def as_kept(answer: Answer) -> Answer:
    """What a thread stores of an answer that a model wrote: not all that it read."""
    if answer.mode != "model" or answer.kind != "answer":
        return answer
    claims = [claim.model_copy(deep=True) for claim in answer.claims]
    sources = cited_passages_only(answer.sources, claims)
    return answer.model_copy(update={"sources": sources, "claims": claims})


def cited_passages_only(sources: list[Source], claims: list[Claim]) -> list[Source]:
    """Trim each source to what `claims` point at, and renumber their pointers to match."""
    trimmed = []
    for source in sources:
        refs = (ref for c in claims for ref in (*c.passages, *c.spans, *c.operands))
        pointers = [ref for ref in refs if ref.n == source.n]
        kept = sorted({ref.index for ref in pointers}) or [0]
        for ref in {id(ref): ref for ref in pointers}.values():
            ref.index = kept.index(ref.index)
        trimmed.append(source.model_copy(update={"passages": [source.passages[i] for i in kept]}))
    return trimmed
