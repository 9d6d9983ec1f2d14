"""Up to three follow-up questions that the cited sources answer."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from pydantic import BaseModel

from core.engine.citations.delimiting import delimited
from core.engine.citations.replies import clean_reply
from core.engine.walk.conversation import REWRITE_TOKENS
from core.engine.walk.subjects import telling_terms
from core.engine.walk.tools import Tools
from core.errors import ModelFailed
from core.llm import Model
from core.store.library import passages
from core.types import Answer, Emit, Hit, Status
from core.workflows.ask import prompt
from core.workflows.ask.extractive import topics
from core.workflows.ask.extractive.library import Library

_WANTED = 3
_CITED, _NEIGHBOURS = 3, 3
_LONGEST_NAME = 60
_ENOUGH_TO_FIND = 600


class Suggestions(BaseModel):
    questions: list[str]


def without_model(answer: Answer, hits: Sequence[Hit], tools: Tools) -> list[str]:
    """Each names a cited source and a topic in it, which is how `topics` finds the answer."""
    refs = {(ref.n, ref.index) for claim in answer.claims for ref in claim.passages}
    cited = [source for source in answer.sources if any(n == source.n for n, _ in refs)]
    quoted = "\n".join(claim.evidence or claim.text for claim in answer.claims)
    library, each = Library(tools), []
    for source in cited[:_CITED]:
        texts = [p.text for index, p in enumerate(source.passages) if (source.n, index) in refs]
        own = [hit for hit in hits if hit.name == source.name]
        if source.document_id:
            own = _near(texts[0], source.document_id, library)
        if own:
            each.append(_questions(own, _label(own[0], library), answer.query, quoted))
    mixed = (question for turn in zip_longest(*each) for question in turn if question)
    return list(dict.fromkeys(mixed))[:_WANTED]


def _near(text: str, document: int, library: Library) -> list[Hit]:
    """The stored passages around a cited one, nearest first."""
    cited = library.with_words(text[:_ENOUGH_TO_FIND], 1, [document])
    near = passages.around(library.tools.db, cited, _NEIGHBOURS)
    return sorted(near, key=lambda hit: abs((hit.place or 0) - (cited[0].place or 0)))


def _label(hit: Hit, library: Library) -> str:
    """Its title, unless another document has the same."""
    is_its_own = not hit.document_id or topics.documents_called(hit.title, library) == [
        hit.document_id
    ]
    return hit.title if is_its_own and 0 < len(hit.title) <= _LONGEST_NAME else hit.name


def _questions(hits: Sequence[Hit], label: str, query: str, quoted: str = "") -> Iterator[str]:
    covered, count = telling_terms(f"{query} {hits[0].title}"), 0
    for topic, says in topics.in_passages(hits):
        words = telling_terms(topic)
        if count < _WANTED and words - covered and says not in quoted:
            covered, count = covered | words, count + 1
            yield topics.question(label, topic)


def from_model(query: str, hits: Sequence[Hit], model: Model, emit: Emit) -> Suggestions:
    """The answer is already written, so a failure here only falls back on the topics."""
    emit(Status(text="Suggesting follow-ups"))
    excerpts = [delimited(n, hit.title, [hit.cut(0, 500)]) for n, hit in enumerate(hits[:3], 1)]
    request = "\n\n".join([*excerpts, f"Question: {query[:400]}\nThree follow-up questions:"])
    try:
        reply = model.complete(
            [
                {"role": "system", "content": prompt("suggest")},
                {"role": "user", "content": request},
            ],
            purpose="suggest",
            max_output=REWRITE_TOKENS,
        ).text
    except ModelFailed:
        reply = ""
    lines = [
        re.sub(r"^\s*(?:[-*•]|\d+[.)])\s*", "", line).strip('*" ')
        for line in clean_reply(reply, ()).replace("[?]", "").splitlines()
    ]
    asked = [q for q in lines if q.endswith(("?", "？")) and len(q) < 200 and q != query]
    own = [hit for hit in hits[:3] if hit.name == hits[0].name]
    asked += (
        _questions(own, own[0].name if own[0].document_id else own[0].title, query) if own else ()
    )
    return Suggestions(questions=list(dict.fromkeys(asked))[:_WANTED])
