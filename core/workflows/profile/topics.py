"""What a question is about, learnt from the examples in data/profile-topics.yaml."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from core.config import Settings
from core.encoders.embedder import Embedder, local_embedder
from core.encoders.runtime import Floats, load_once
from core.llm.embeddings import is_hosted_embedder
from core.store.library.collections import Collection
from core.text.hashing import digest
from core.workflows.profile.wording import LEXICON, keywords, names_in, stem, stems, words_in

_SLOT = re.compile(r"\{([^{}]*)\}")
_SOMETHING = "x"
_POSSIBLE = 0.08
_REMEMBERED = 10_000
# Chosen by leaving each example out in turn.
_SHARPNESS, _WORDING_WEIGHT, _RIDGE = 2.5, 0.3, 0.08


@dataclass(frozen=True)
class Topic:
    """The data file explains the fields."""

    name: str
    examples: str
    fact: str = ""
    sections: str = ""
    cues: str = ""
    number: bool = False
    open: bool = False
    suggest: bool = False

    @property
    def is_in_a_cv(self) -> bool:
        return bool(self.fact or self.sections or self.cues)

    @cached_property
    def questions(self) -> list[str]:
        return re.split(r"(?<=[?.!]) ", self.examples)

    @cached_property
    def usual_specifics(self) -> frozenset[str]:
        return keywords(" of ".join(_SLOT.findall(self.examples)))

    @cached_property
    def words(self) -> frozenset[str]:
        return keywords(_SLOT.sub("something", self.examples))


class Guess(NamedTuple):
    """`score` is about 1 for an example of the topic, and about 0 for a question unlike all."""

    topic: Topic
    score: float
    nearest_example: str


TOPICS = {name: Topic(name, **fields) for name, fields in LEXICON["topics"].items()}
_EXAMPLES = [(topic, question) for topic in TOPICS.values() for question in topic.questions]
_FRAMES = _SLOT.sub("something", " ".join(topic.examples for topic in TOPICS.values()))
FRAME_STEMS = frozenset(stems(_FRAMES))
# Such as DBS, GPA and "current", which some topic accounts for.
COMMON_NAMES = names_in(_FRAMES)
EXAMPLE_WORDS = frozenset(word[0].lower() for _, text in _EXAMPLES for word in words_in(text))


def _without_names(question: str) -> str:
    """A rare name would outweigh all the rest of a question."""
    names = names_in(question) - COMMON_NAMES
    for word in reversed(words_in(question)):
        if not word[0].islower() and stem(word[0]) in names:
            question = f"{question[: word.start()]}X{question[word.end() :]}"
    return re.sub(r"\bX(?:(?: &|-)? ?X\b)+", "X", question)


def _wording(question: str) -> list[str]:
    """Its words and pairs of words, small ones too: they hold the tense and the kind of asking."""
    words = [w[0].lower() if stem(w[0]) in FRAME_STEMS else _SOMETHING for w in words_in(question)]
    words = [word for word, _ in groupby(words)]
    return [*map(stem, words), *(f"{a} {b}" for a, b in pairwise(["^", *words, "$"]))]


class Classifier:
    """Kernel ridge regression on a question's vector and its wording."""

    def __init__(self, model: str, cache: Path) -> None:
        from sklearn.feature_extraction.text import TfidfVectorizer

        self._encoder = encoder = local_embedder(model)
        self.classify = lru_cache(_REMEMBERED)(self._classify)
        self._examples = [_SLOT.sub(r"\1", question) for _, question in _EXAMPLES]
        texts = [_without_names(example) for example in self._examples]
        self._vectors = _kept_vectors(texts, encoder, cache / "topics" / digest(model, *texts)[:16])
        self._tfidf = TfidfVectorizer(analyzer=_wording, dtype=np.float32)
        self._wordings = self._tfidf.fit_transform([_SLOT.sub("X", q) for _, q in _EXAMPLES])
        kernel = self._kernel(self._vectors, self._wordings) + _RIDGE * np.eye(len(texts))
        labels = np.array([[topic is each for each in TOPICS.values()] for topic, _ in _EXAMPLES])
        self._labels, self._weights = labels, np.linalg.solve(kernel, labels.astype(np.float32))

    def _kernel(self, vectors: Floats, wordings: Floats) -> Floats:
        meaning = np.exp(_SHARPNESS * (vectors @ self._vectors.T - 1))
        kernel: Floats = meaning + _WORDING_WEIGHT * (wordings @ self._wordings.T).toarray()
        return kernel

    def _classify(self, question: str) -> list[Guess]:
        """The topics that it may have, likeliest first."""
        text = _without_names(question)
        likeness = self._kernel(self._encoder.query(text)[None], self._tfidf.transform([text]))[0]
        scores = likeness @ self._weights
        found = []
        for column in np.argsort(-scores)[: max(1, int((scores >= _POSSIBLE).sum()))]:
            nearest = int((likeness * self._labels[:, column]).argmax())
            score, example = float(scores[column]), self._examples[nearest]
            found.append(Guess(_EXAMPLES[nearest][0], score, example))
        return found


_fitted = load_once(Classifier)


def classifier_for(settings: Settings, profile: Collection) -> Classifier:
    """Always local: a provider would be paid for every example and every pair."""
    name = profile.embedding_model
    if is_hosted_embedder(name) and not Path(name).is_dir():
        name = Settings.model_fields["embedding_model"].default
    return _fitted(name, settings.sourcebook_cache)


def _kept_vectors(texts: list[str], encoder: Embedder, path: Path) -> Floats:
    with suppress(OSError, ValueError, EOFError):
        kept: Floats = np.load(path.with_suffix(".npy"))
        return kept
    vectors = np.stack([rows[0] for rows in encoder.passages([("", text) for text in texts])])
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(path, vectors)
    return vectors
