"""Turns a question into searches: by the small tier, or sentence by sentence."""

from collections.abc import Sequence

from pydantic import BaseModel, Field

from core.engine.citations.delimiting import label_line
from core.engine.walk.conversation import REWRITE_TOKENS
from core.engine.walk.tools import prompt
from core.errors import ModelFailed, UnusableReply
from core.llm import Message, Model
from core.retrieval.terms import terms
from core.store.database import storable
from core.store.library.passages import Card
from core.text.sentences import sentence_spans
from core.types import Notice, Noticed

MOST_LISTED = 40
_MOST_SEARCHES, _LONGEST_QUERY = 8, 300
_MOST_SENTENCES = 4
_ASIDE = 0.35


class Wanted(BaseModel):
    query: str
    documents: list[int] = Field([], description="Numbers from the list. Empty means all.")


class Searches(BaseModel):
    searches: list[Wanted]
    every_row: bool = False


class Planned(Noticed, BaseModel):
    """Its searches name documents by id. With none, the model gave no help."""

    searches: list[Wanted] = []
    # Never False: a model that overlooks the need must not switch off the rules that see it.
    every_row: bool | None = None


def sentences_to_search(question: str) -> list[tuple[str, float]]:
    """Each with its weight. Searched apart, "Round to two places." cannot drown the question."""
    sentences = [question[start:end] for start, end in sentence_spans(question)]
    sentences = [sentence for sentence in sentences if terms(sentence)]
    if not 1 < len(sentences) <= _MOST_SENTENCES:
        return [(question, 1.0)]
    asking = [s for s in sentences if s.rstrip("\"'”’)").endswith(("?", "？", "؟"))] or sentences[
        :1
    ]
    # A question of a few words, such as "Why?", has its subject in the sentences around it.
    if min(len(terms(sentence)) for sentence in asking) < 3:
        return [(question, 1.0)]
    return [(s, 1.0) for s in asking] + [(s, _ASIDE) for s in sentences if s not in asking]


def plan_searches(
    question: str, cards: Sequence[Card], languages: Sequence[str], model: Model
) -> Planned:
    """`cards` has the likeliest documents first. One call, whatever comes of it."""
    listed = list(cards[:MOST_LISTED])
    while True:
        messages = _request(question, listed, len(cards), languages)
        size = sum(model.count(message["content"]) for message in messages)
        if size + 400 <= model.prompt_budget(REWRITE_TOKENS):
            break
        if not listed:
            return Planned()
        listed = listed[: len(listed) // 2]
    try:
        plan = model.structured(
            messages, Searches, purpose="queries", max_output=REWRITE_TOKENS, second_try=False
        )
    except UnusableReply:
        return Planned()
    except ModelFailed as error:
        words = f"Only the question's own words were searched for. {error}"
        return Planned(notices=[Notice("query", words)])
    searches = [
        Wanted(
            query=" ".join(storable(wanted.query).split())[:_LONGEST_QUERY],
            documents=[listed[n - 1].id for n in wanted.documents if 0 < n <= len(listed)],
        )
        for wanted in plan.searches
        if terms(storable(wanted.query))
    ]
    return Planned(searches=searches[:_MOST_SEARCHES], every_row=plan.every_row or None)


def _request(
    question: str, cards: Sequence[Card], total: int, languages: Sequence[str]
) -> list[Message]:
    lines = [
        f"{n}. {label_line(card.title, card.name, card.organisation, card.period)}"
        for n, card in enumerate(cards, 1)
    ]
    if total > len(cards):
        lines.append(f"({total - len(cards):,} more are not listed.)")
    request = "\n".join(["<source>", *lines, "</source>"])
    request += f"\n\nLanguages of the documents: {', '.join(languages)}\n\nQuestion: {question}"
    return [{"role": "system", "content": prompt("queries")}, {"role": "user", "content": request}]
