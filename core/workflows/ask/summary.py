"""A request for a summary is answered from the whole document, not from a search."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import PurePosixPath

from pydantic import BaseModel

from core.retrieval.terms import language_of, terms
from core.store import documents, passages
from core.types import Hit, Turn
from core.workflows.ask.quoting import Quote, sentences_of
from core.workflows.ask.tools import Tools

_REQUEST = re.compile(
    r"\b(?:summari[sz]e|summary|sum up|overview|tl;?dr|gist"
    r"|(?:key|main) (?:points|takeaways|ideas|findings))\b"
    r"|^what(?:['’]s| is| are)(?= .+ about\W*$)|^what(?:['’]s| is) in\b",
    re.IGNORECASE,
)
_FILLER = re.compile(
    r"\b(?:please|can|could|would|you|give|write|provide|make|me|us|i|just|what|s|is|are|a|an|the"
    r"|of|for|in|from|about|this|that|these|my|it|its|whole|entire|short|brief|briefly|quick|all"
    r"|attached|attachment|uploaded|documents?|docs?|files?|pdf|papers?|report|article|text|page"
    r"|book|notes|\d+|one|two|three|five|few|sentences?|paragraphs?|words|bullets?|points?)\b",
    re.IGNORECASE,
)
_MOST_DOCUMENTS = 20
_QUOTES = 5


class Subject(BaseModel):
    """The documents to summarise, each as its passages, and how many were asked for."""

    documents: list[list[Hit]] = []
    asked_for: int = 0


def requested_documents(question: str, turns: Sequence[Turn], tools: Tools) -> Subject:
    """No documents, if the question is not a request for a summary."""
    if not tools.collection or not _REQUEST.search(question):
        return Subject()
    rest = _REQUEST.sub(" ", question)
    listed = documents.listing(tools.db, tools.collection.id, "", "newest", None, 0)
    if tools.documents is not None:
        allowed = set(tools.documents)
        listed = [document for document in listed if document.id in allowed]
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
    found = (passages.of_document(tools.db, key) for key in ids[:_MOST_DOCUMENTS])
    return Subject(documents=[hits for hits in found if hits], asked_for=len(ids))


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
