"""A summary with no language model: sentences quoted from across the document."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from core.engine.walk.quoting import Quote, sentences_of
from core.retrieval.terms import language_of, terms
from core.types import Hit

_QUOTES = 5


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
