"""A profile's texts and pairs, kept as documents of its collection and read back whole."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from core.config import ROOT
from core.retrieval.terms import language_of
from core.store.library.collections import Collection
from core.store.library.documents import NewDocument
from core.store.profile import Item
from core.text.hashing import digest
from core.types import Passage
from core.types.profile import Exposed, Pair, ProfileText
from core.workflows.profile.facts import Facts, parts_of
from core.workflows.profile.privacy import details_in, details_of_others, public_answer
from core.workflows.profile.wording import same_words, to_second_person, untagged, words_in

SAMPLE = ROOT / "data" / "profile"
PAIR = "application/x-curated-pair+json"
# A question is matched against the start of its answer. The rest would only blur the vector.
_ANSWER_OPENING = 600


def pair_name(question: str) -> str:
    return f"pair/{digest(same_words(question))[:32]}"


def text_document(name: str, text: str, origin: str) -> NewDocument:
    parts = parts_of(ProfileText(id=0, name=name, text=text))
    passages: list[Passage] = [passage for part in parts for passage in part.passages]
    return _document(name, origin, "text/markdown", text, passages, language_of(text))


def pair_document(pair: Pair, person: str, origin: str) -> NewDocument:
    """Two passages: the question alone, to compare with other questions, and then its answer."""
    asked = to_second_person(untagged(pair.question), person)
    passages = [Passage(text=asked), Passage(text=pair.answer[:_ANSWER_OPENING], heading=asked)]
    text = pair.model_dump_json(exclude={"id"})
    language = language_of(f"{pair.question} {pair.answer}")
    return _document(pair_name(pair.question), origin, PAIR, text, passages, language)


def _document(
    name: str, origin: str, media_type: str, text: str, passages: list[Passage], language: str
) -> NewDocument:
    return NewDocument(
        origin=f"{origin}:{name}",
        name=name,
        sha256=digest(origin, text, *(passage.text for passage in passages)),
        original_id=None,
        title="",
        author="",
        date="",
        url=None,
        media_type=media_type,
        size=len(text),
        language=language,
        notices=[],
        text=text,
        passages=passages,
    )


def origin_of(item: Item) -> str:
    """How it came into the profile: "folder", "page" or "sample"."""
    return item.origin.partition(":")[0]


def texts_in(items: Iterable[Item]) -> list[ProfileText]:
    texts = [ProfileText(id=i.id, name=i.name, text=i.text) for i in items if i.media_type != PAIR]
    return sorted(texts, key=lambda text: text.name)


def pair_in(item: Item) -> Pair:
    return Pair.model_validate_json(item.text).model_copy(update={"id": item.id})


@dataclass(frozen=True)
class Snapshot:
    """A profile at one version of its collection. One question sees one snapshot."""

    collection: Collection
    items: Sequence[Item]

    @cached_property
    def texts(self) -> list[ProfileText]:
        return texts_in(self.items)

    @cached_property
    def pairs(self) -> dict[int, Pair]:
        return {item.id: pair_in(item) for item in self.items if item.media_type == PAIR}

    @cached_property
    def facts(self) -> Facts:
        return Facts(self.texts)

    @cached_property
    def public_pairs(self) -> dict[int, Pair]:
        """Without other people's details."""
        person, theirs = self.facts.name, details_of_others(self.facts.withheld)
        return {
            key: pair.model_copy(update={"answer": public_answer(pair, person, theirs)})
            for key, pair in self.pairs.items()
            if not any(detail in pair.question for detail in theirs)
        }

    @cached_property
    def exposed(self) -> list[Exposed]:
        """Every address and number that a visitor could get."""
        texts = [(text.name, text.text) for text in self.facts.texts]
        texts += [(p.question, f"{p.question}\n{p.answer}") for p in self.public_pairs.values()]
        found: dict[tuple[str, str], list[str]] = {}
        for place, text in texts:
            for detail in dict.fromkeys(details_in(text)):
                found.setdefault(detail, []).append(place)
        return [Exposed(kind=kind, text=text, places=at) for (kind, text), at in found.items()]

    @cached_property
    def fingerprint(self) -> str:
        return digest(*sorted(item.name + item.sha256 for item in self.items))

    @cached_property
    def words(self) -> frozenset[str]:
        """In lower case, as they are spelt."""
        pairs = (f"{pair.question} {pair.answer}" for pair in self.public_pairs.values())
        texts = [*(text.text for text in self.facts.texts), *pairs]
        return frozenset(word[0].lower() for text in texts for word in words_in(text))

    @cached_property
    def _by_question(self) -> dict[str, Pair]:
        pairs = self.public_pairs.values()
        return {same_words(self.addressed(pair.question)): pair for pair in pairs} | {
            same_words(pair.question): pair for pair in pairs
        }

    def pair_asking(self, question: str) -> Pair | None:
        """The pair with these very words. It takes no model to find."""
        pairs = self._by_question
        return pairs.get(same_words(question)) or pairs.get(same_words(self.addressed(question)))

    def addressed(self, question: str) -> str:
        return to_second_person(question, self.facts.name)
