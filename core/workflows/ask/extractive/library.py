"""Look-ups among the documents that a question may use."""

from collections.abc import Sequence
from dataclasses import replace

from core.engine.walk.tools import Tools
from core.retrieval.naming import Group
from core.store.library import collections
from core.store.library.passages import Card
from core.types import Hit


class Library:
    """It finds nothing when there is no collection, or when only the web is searched."""

    def __init__(self, tools: Tools, *, is_searched: bool = True) -> None:
        self.tools, self._collection = tools, None
        if is_searched and tools.collection:
            self._collection = collections.current(tools.db, tools.collection.id)

    def cards(self) -> dict[int, Card]:
        cards = self.tools.retriever.cards(self._collection) if self._collection else {}
        chosen = self.tools.documents
        return cards if chosen is None else {key: cards[key] for key in chosen if key in cards}

    def named(self, query: str) -> list[Group]:
        """Only the best matches."""
        if self._collection is None:
            return []
        groups = self.tools.retriever.named(self._collection, query, self.tools.documents)
        return [group for group in groups if group.weight == 1]

    def search(self, query: str, k: int, within: Sequence[int] | None = None) -> list[Hit]:
        if self._collection is None:
            return []
        return self.tools.retriever.search(
            self._collection, query, k, within or self.tools.documents
        )

    def with_words(self, words: str, k: int, within: Sequence[int] | None = None) -> list[Hit]:
        """By keyword alone: the meaning of a number or a name says little."""
        if self._collection is None:
            return []
        by_keyword = replace(self._collection, search_method="bm25")
        return self.tools.retriever.search(by_keyword, words, k, within or self.tools.documents)
