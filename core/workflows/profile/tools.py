"""What one question to a profile is answered with."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from core.config import Settings
from core.encoders import Embedder, embedder
from core.llm import Meter
from core.prompts import prompt_in
from core.retrieval.search import Retriever
from core.types import Hit
from core.types.profile import Detail
from core.workflows.profile.contents import Snapshot
from core.workflows.profile.curated import Candidate, as_share, candidates_among
from core.workflows.profile.templates import as_query

# Deep enough to give every passage of a usual profile its cosine.
_DEPTH = 150
_PAIR_PASSAGES = 40


@dataclass(frozen=True)
class Tools:
    """`troubles` gathers what went wrong on the way. An answer given despite any is not cached."""

    settings: Settings
    retriever: Retriever
    profile: Snapshot
    meter: Meter
    troubles: list[str] = field(default_factory=list)

    @property
    def encoder(self) -> Embedder:
        return embedder(self.settings, self.profile.collection.embedding_model, self.meter)

    def passages(self, query: str) -> list[Hit]:
        """From the texts alone: a curated pair is either the answer, or no part of it."""
        return self._search(as_query(query), _DEPTH, [text.id for text in self.profile.texts])

    def candidates(self, query: str) -> list[Candidate]:
        pairs = self.profile.pairs
        return candidates_among(self._search(query, _PAIR_PASSAGES, list(pairs)), pairs)

    def _search(self, query: str, k: int, ids: list[int]) -> list[Hit]:
        collection = self.profile.collection
        return self.retriever.search(collection, query, k, ids, self.troubles.append) if ids else []


def details_of(used: Iterable[Hit], retrieved: Iterable[Hit]) -> list[Detail]:
    """The panel: the passages that the answer used, and no others, most similar first."""
    cosines = {(hit.name, hit.text): hit.similarity for hit in retrieved}
    details = {
        (hit.name, hit.text): Detail(
            text=hit.text,
            section=hit.heading or "Profile",
            similarity=as_share(cosines.get((hit.name, hit.text), hit.similarity)),
            source=hit.name,
        )
        for hit in used
    }
    return sorted(details.values(), key=lambda detail: -detail.similarity)


prompt = prompt_in(__file__)
