"""What one question to a profile is answered with."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

from core.config import Settings
from core.encoders import Embedder, embedder, pair_scorer
from core.encoders.runtime import load_once
from core.engine.check.entailment.model import EntailmentModel
from core.engine.check.local import OnDemand
from core.errors import SourcebookError
from core.llm import Meter
from core.prompts import prompt_in
from core.retrieval.relevance import relevance
from core.retrieval.search import Retriever
from core.types import Hit
from core.types.profile import UNKNOWN, Detail, ProfileReply, Strategy
from core.workflows.profile.contents import Snapshot
from core.workflows.profile.questions import Question, questions_in, understood
from core.workflows.profile.topics import Guess, classifier_for

# Deep enough to give every passage of a usual profile its cosine.
_DEPTH = 150
_RETRY_SECONDS = 60
_SECTION_OF = {
    "introduction": "summary",
    "years": "summary",
    "current job": "experience present",
    "first job": "experience",
    "previous job": "experience",
    "skill": "",
    "entry": "",
    "dates": "",
}


@dataclass(frozen=True)
class Statement:
    """An answer, with the passages that hold it."""

    text: str
    passages: Sequence[Hit]


def joined(statements: Iterable[Statement | None], between: str = "\n\n") -> Statement | None:
    made = [each for each in statements if each]
    passages = [passage for each in made for passage in each.passages]
    return Statement(between.join(each.text for each in made), passages) if made else None


@load_once
def entailment_model(name: str, cache: Path) -> OnDemand[EntailmentModel]:
    return OnDemand(partial(EntailmentModel, name, cache), _RETRY_SECONDS)


@dataclass(frozen=True)
class Tools:
    """`troubles` gathers what went wrong on the way. An answer given despite any is not cached."""

    settings: Settings
    retriever: Retriever
    profile: Snapshot
    meter: Meter
    troubles: list[str] = field(default_factory=list)

    @cached_property
    def encoder(self) -> Embedder:
        return embedder(self.settings, self.profile.collection.embedding_model, self.meter)

    def questions_in(self, message: str) -> list[Question]:
        """`message` is in the second person."""
        return questions_in(message, self.profile.words, self._classify)

    def understood(self, question: str) -> Question:
        return understood(question, self._classify)

    def _classify(self, question: str) -> list[Guess]:
        return classifier_for(self.settings, self.profile.collection).classify(question)

    def entails(self, premise: str, hypothesis: str) -> tuple[float, float]:
        """The chances of entailment and of contradiction. Either text may be a question."""
        model = entailment_model(self.settings.check_model, self.settings.sourcebook_cache)
        try:
            return model.get().chances(premise, hypothesis)
        except SourcebookError as error:
            self.troubles.append(f"What needed CHECK_MODEL was answered as unknown. {error}")
            return 0.0, 1.0

    def relevance(self, question: str, texts: Sequence[str]) -> list[float]:
        scorer = pair_scorer(self.settings.rerank_model, self.settings.sourcebook_cache)
        return relevance(scorer, question, texts, "en")

    def passages(self, query: str) -> list[Hit]:
        """From the texts alone: a curated pair is either the answer, or no part of it."""
        facts = self.profile.facts
        # "Where do you work?" holds no word of a CV, so the search is told the section.
        topic = self.understood(query).topic
        query = f"{query} {_SECTION_OF.get(topic.fact, topic.fact)}" if topic else query
        hits = self.search(query, _DEPTH, [text.id for text in facts.texts])
        if not facts.withheld:
            return hits
        # The index holds each text as it was stored.
        shown = {text.id: text.text for text in facts.texts}
        for hit in hits:
            lines = (line for line in hit.text.split("\n") if line in shown[hit.document_id or 0])
            hit.text = "\n".join(lines).strip()
        headings = {(part.passages[0].name, part.heading) for part in facts.parts}
        return [hit for hit in hits if hit.text and (hit.name, hit.heading) in headings]

    def search(self, query: str, k: int, ids: list[int]) -> list[Hit]:
        collection = self.profile.collection
        return self.retriever.search(collection, query, k, ids, self.troubles.append) if ids else []


def as_share(cosine: float | None) -> float:
    return round(min(max(cosine or 0.0, 0.0), 1.0), 3)


def reply_of(said: Statement | None, retrieved: Iterable[Hit], strategy: Strategy) -> ProfileReply:
    """The panel holds the passages that the answer used, and no others, most similar first."""
    if said is None:
        return ProfileReply(answer=UNKNOWN, strategy=strategy)
    cosines = {(hit.name, hit.text): hit.similarity for hit in retrieved}
    details = {
        (hit.name, hit.text): Detail(
            text=hit.text,
            section=hit.heading or "Profile",
            similarity=as_share(cosines.get((hit.name, hit.text), hit.similarity)),
            source=hit.name,
        )
        for hit in said.passages
    }
    panel = sorted(details.values(), key=lambda detail: -detail.similarity)
    return ProfileReply(answer=said.text, details=panel, strategy=strategy)


prompt = prompt_in(__file__)
