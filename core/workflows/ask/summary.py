"""A request for a summary is answered from the whole document, not from a search."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import PurePosixPath

from core.engine.replies import clean_reply
from core.engine.steps import Working
from core.llm import Model
from core.retrieval.terms import language_of, terms
from core.store import documents, passages
from core.types import Hit, Status, Turn
from core.workflows.ask.quoting import Quote, sentences_of
from core.workflows.ask.tools import Tools, prompt
from core.workflows.ask.writing import Written, cost_of, delimited

_REQUEST = re.compile(
    r"\b(?:summari[sz]e|summary|sum up|overview|tl;?dr|gist"
    r"|(?:key|main) (?:points|takeaways|ideas|findings))\b"
    r"|^what(?:['’]s| is| are)(?= .+ about\W*$)|^what(?:['’]s| is) in\b",
    re.IGNORECASE,
)
_FILLER = re.compile(
    r"\b(?:please|can|could|would|you|give|write|provide|make|me|us|i|just|what|s|is|are|a|an|the"
    r"|of|for|in|from|about|this|that|these|my|it|its|whole|entire|short|brief|briefly|quick"
    r"|attached|attachment|uploaded|documents?|docs?|files?|pdf|papers?|report|article|text|page"
    r"|book|notes|\d+|one|two|three|five|few|sentences?|paragraphs?|words|bullets?|points?)\b",
    re.IGNORECASE,
)
_MOST_DOCUMENTS = 5
_QUOTES = 5
# Bounds what one summary can cost.
MOST_PARTS = 24


def requested_documents(question: str, turns: Sequence[Turn], tools: Tools) -> list[list[Hit]]:
    """The passages of each document to summarise; none if the question is not such a request."""
    if not tools.collection or not _REQUEST.search(question):
        return []
    rest = _REQUEST.sub(" ", question)
    listed = documents.listing(tools.db, tools.collection.id, "", "newest", None, 0)
    ids: Sequence[int] = []
    if _only_filler(rest):
        newest = [d.id for d in listed]
        present = set(newest)
        last = turns[-1] if turns else None
        cited = [s.document_id for s in last.answer.sources if s.document_id] if last else []
        # A document added since the last answer is what "this" now means.
        if last and listed and listed[0].added_at > last.created_at:
            cited = []
        several = re.search(r"\b(?:these|documents|docs|files|papers)\b", rest, re.IGNORECASE)
        chosen = [key for key in cited if key in present][:1] or newest[:1]
        ids = tools.documents or (newest if several else chosen)
    else:
        lowered = rest.lower()
        for document in listed:
            path = PurePosixPath(document.name.lower())
            labels = (str(path), path.name, re.sub(r"[-_]", " ", path.stem), path.stem)
            if any(
                label and label in lowered and _only_filler(lowered.replace(label, " "))
                for label in (*labels, document.title.lower())
            ):
                ids = [document.id]
                break
    return [hits for key in ids[:_MOST_DOCUMENTS] if (hits := passages.of_document(tools.db, key))]


def _only_filler(text: str) -> bool:
    return not re.search(r"\w", _FILLER.sub(" ", text))


def central_quotes(hits: Sequence[Hit], count: int = _QUOTES) -> list[Quote]:
    """From each stretch of the document, the sentence with most of the document's usual words."""
    language = language_of(hits[len(hits) // 2].text)
    quotes = list({quote.text: quote for hit in hits for quote in sentences_of(hit)}.values())
    words = [set(terms(quote.text, language)) for quote in quotes]
    usual = Counter(word for sentence in words for word in sentence)

    def centrality(index: int) -> tuple[bool, float]:
        weight = sum(math.log(usual[word]) for word in words[index])
        is_sentence = quotes[index].text.rstrip("\"'”)").endswith((".", "。", "!"))
        return is_sentence, weight / math.sqrt(len(words[index]) + 10)

    count = min(count, len(quotes))
    edges = [len(quotes) * part // count for part in range(count + 1)] if count else []
    return [quotes[max(range(start, end), key=centrality)] for start, end in pairwise(edges)]


def in_parts(hits: Sequence[Hit], room: int, model: Model) -> list[list[Hit]]:
    """Consecutive runs of passages, each of one document and small enough for one call."""
    parts: list[list[Hit]] = []
    left = 0
    for hit in hits:
        cost = cost_of(hit, model)
        if cost > left or parts[-1][-1].document_id != hit.document_id:
            parts.append([])
            left = room
        parts[-1].append(hit)
        left -= cost
    return parts


def take_notes(part: Sequence[Hit], label: str, tokens: int, model: Model) -> Working[Written]:
    yield Status(text=f"Reading {label}")
    instruction = prompt("notes").format(words=min(tokens // 2, 400))
    reply = model.complete(
        [
            {"role": "system", "content": instruction},
            {"role": "user", "content": delimited(1, part[0].title or part[0].name, part)},
        ],
        purpose="notes",
    )
    notes = clean_reply(reply.text, ()).replace("[?]", "")
    while notes and model.count(notes) > tokens:
        notes = notes[: len(notes) * 9 // 10]
    return Written(text=notes)
