"""What one run of a workflow works with."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from core.config import Settings
from core.encoders import Embedder, PairScorer, SpanReader, embedder, pair_scorer, span_reader
from core.engine.check import Checker, checker
from core.engine.check.judge.second_opinion import Judge, is_wanted
from core.engine.check.verify import Verifier
from core.errors import NotFound
from core.jobs.context import Context
from core.jobs.steps import Steps
from core.llm import Meter, Model, configured_models
from core.prompts import prompt_in
from core.retrieval.search import Retriever
from core.store.database import Database
from core.store.library import collections, documents
from core.store.library.collections import Collection
from core.store.usage.meter import embedding_meter
from core.types import Emit, Question, Source, no_events
from core.web import Fetcher

prompt = prompt_in(__file__)


@dataclass(frozen=True)
class Tools:
    """`writer` and `small` are None with no language model; `documents` None means all."""

    settings: Settings
    db: Database
    owner_id: str
    retriever: Retriever
    fetcher: Fetcher
    steps: Steps
    emit: Emit
    collection: Collection | None
    documents: Sequence[int] | None
    writer: Model | None
    small: Model | None
    # None unless second opinions are wanted.
    judge: Judge | None
    strict: bool

    @property
    def mode(self) -> Literal["model", "extractive"]:
        return "model" if self.writer else "extractive"

    @property
    def checker(self) -> Checker:
        return checker(self.settings)

    @property
    def reranks(self) -> bool:
        return self.collection is None or self.collection.rerank_answers

    def require_documents(self) -> None:
        if self.documents is not None and not self.documents:
            raise NotFound("The documents that the question was limited to have been removed.")

    def verifier(self, sources: Sequence[Source]) -> Verifier:
        repair = self.collection is None or self.collection.repair_citations
        return Verifier(self.checker, sources, repair)

    @property
    def encoder(self) -> Embedder:
        """For web pages, which are in no collection."""
        return embedder(self.settings, None, embedding_meter(self.db, self.settings, self.owner_id))

    @property
    def reader(self) -> SpanReader:
        return span_reader(self.settings.reader_model, self.settings.sourcebook_cache)

    @property
    def reranker(self) -> PairScorer:
        return pair_scorer(self.settings.rerank_model, self.settings.sourcebook_cache)


def tools_for(
    core: Context,
    owner_id: str,
    question: Question,
    steps: Steps,
    meter: Meter,
    emit: Emit = no_events,
) -> Tools:
    settings, db = core.settings(), core.db
    name = question.collection or ""
    collection = collections.readable(db, owner_id, name)
    # It was shared when the question was asked.
    if collection is None and "/" in name and question.scope != "web":
        raise collections.missing(db, owner_id, name)
    chosen = None
    if collection:
        chosen = documents.chosen(db, collection.id, question.documents, question.filter)
    has_model = bool(configured_models(settings))
    is_judged = is_wanted(settings, question.second_opinion)
    return Tools(
        settings=settings,
        db=db,
        owner_id=owner_id,
        retriever=core.retriever.for_user(owner_id),
        fetcher=core.fetcher.for_user(owner_id),
        steps=steps,
        emit=emit,
        collection=collection,
        documents=chosen,
        writer=Model(settings, "mid", question.model, meter) if has_model else None,
        small=Model(settings, "small", None, meter) if has_model else None,
        judge=Judge(settings, meter) if is_judged else None,
        strict=settings.check_strict if question.strict is None else question.strict,
    )
