"""Three follow-up questions that the sources at hand are likely to answer."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from pydantic import BaseModel

from core.engine.delimiting import delimited
from core.engine.replies import clean_reply
from core.engine.steps import Working
from core.errors import ModelFailed
from core.llm import Model
from core.retrieval.terms import terms
from core.types import Answer, Hit, Status
from core.workflows.ask.conversation import REWRITE_TOKENS
from core.workflows.ask.tools import Tools, prompt

_WANTED = 3
_NAME = re.compile(r"(?<=[a-z,;] )[A-Z][^\W\d]+(?: (?:of )?[A-Z][^\W\d]+){0,3}")
_NOUN_PHRASE = re.compile(r"\b[Tt]he [a-z]{4,}(?: [a-z]{4,})?(?=[.,;]| (?:is|are|was|of|in|and)\b)")
_TWO_LONG_WORDS = re.compile(r"\b[^\W\d_]{5,20} [^\W\d_]{5,20}\b")
_NO_TOPIC = re.compile(r"examples?|notes?|see also|references|introduction|contents|overview", re.I)


class Suggestions(BaseModel):
    questions: list[str]


def without_model(answer: Answer, hits: Sequence[Hit], tools: Tools) -> list[str]:
    return from_topics(answer.query, hits)


def from_topics(query: str, hits: Sequence[Hit]) -> list[str]:
    """Headings, names and phrases of the passages that the question did not already name."""
    covered = set(terms(query))
    questions: list[str] = []
    for topic in _topics(hits):
        words = set(terms(topic))
        if len(questions) < _WANTED and words - covered and not _NO_TOPIC.fullmatch(topic):
            covered |= words
            questions.append(f"What do the sources say about {topic}?")
    return questions


def _topics(hits: Sequence[Hit]) -> Iterator[str]:
    for hit in hits:
        heading = re.sub(r"^[\d.]+ |\(.*", "", hit.heading.split(" > ")[-1]).strip(" ?.:")
        if 3 < len(heading) < 60 and heading != hit.title and not hit.heading.endswith("?"):
            yield heading
    text = "\n".join(hit.text for hit in hits[:3])
    names = Counter(_NAME.findall(text))
    yield from sorted(names, key=lambda name: (" " not in name, -names[name]))
    yield from (phrase.lower() for phrase in _NOUN_PHRASE.findall(text))
    yield from (hit.title for hit in hits if 0 < len(hit.title) < 80)
    yield from _TWO_LONG_WORDS.findall(text)


def from_model(query: str, hits: Sequence[Hit], model: Model) -> Working[Suggestions]:
    """The answer is already written, so a failure here only falls back on the topics."""
    yield Status(text="Suggesting follow-ups")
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
    return Suggestions(questions=list(dict.fromkeys([*asked, *from_topics(query, hits)]))[:_WANTED])
