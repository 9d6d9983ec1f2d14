"""What `search` finds for each case."""

from typing import ClassVar

from core.errors import Unavailable
from core.evals.scoring import RANKING, scored_ranking
from core.evals.suites.base import Loaded, Suite
from core.evals.suites.material import Copies, material_for
from core.retrieval.relevance import search_as_set
from core.types import Hit
from core.types.evaluation import AblationName, Transcript, Tuning, Variant

# Enough passages, as a rule, to hold ten documents.
_DEPTH = 50


class RetrievalSuite(Suite):
    title = "Retrieval"
    summary = "Whether a search finds the expected passages. It needs no language model."
    metrics = RANKING
    ablations: ClassVar[tuple[AblationName, ...]] = ("chunks", "retriever", "reranker", "embedding")
    takes_collection = True
    of_searches = True

    def load(self) -> Loaded:
        self.material = material = material_for(self.trial, answerable_only=self.of_searches)
        self._copies, settings = Copies(self.trial, material), self.trial.settings
        tuning = Tuning(
            chunk_size=settings.chunk_size,
            chunk_overlap=settings.chunk_overlap,
            embedding_model=settings.embedding_model,
            rerank=not self.of_searches,
        )
        if own := material.collection:
            tuning = Tuning(
                chunk_size=own.chunk_size,
                chunk_overlap=own.chunk_overlap,
                embedding_model=own.embedding_model,
                search=own.search_method,
                rerank=own.rerank_searches if self.of_searches else own.rerank_answers,
                repair=own.repair_citations,
            )
        return Loaded(
            dataset=material.name,
            cases=material.cases,
            data_hash=material.data_hash,
            models={"embedder": tuning.embedding_model, "reranker": settings.rerank_model},
            notices=material.notices,
            tuning=tuning,
        )

    def prepare(self, variant: Variant) -> None:
        assert variant.tuning
        self.tuning = variant.tuning
        self.collection = self._copies.set_to(variant.tuning, of_searches=self.of_searches)
        variant.passages = self._copies.size_of(self.collection)
        self._search("ready")

    def run_case(self, index: int) -> Transcript:
        case = self.material.cases[index]
        return scored_ranking(case, self._search(case.question), self.gains_of(index))

    def scores_of_failure(self, index: int) -> dict[str, float | None]:
        return scored_ranking(self.material.cases[index], [], self.gains_of(index)).scores

    def gains_of(self, index: int) -> dict[str, int] | None:
        return self.material.gains[index] if self.material.gains else None

    def _search(self, query: str) -> list[Hit]:
        retriever, settings = self.trial.core.retriever, self.trial.settings
        return search_as_set(retriever, settings, self.collection, query, _DEPTH, warn=_refuse)


def _refuse(warning: str) -> None:
    """A search that fell back on keywords must not be scored as the variant's."""
    raise Unavailable(warning)


SUITE = RetrievalSuite
