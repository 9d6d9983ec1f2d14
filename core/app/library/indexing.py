"""A collection's embedding model, and re-embedding when it changes."""

from dataclasses import dataclass

from core.app.accounts import require_owner
from core.app.library import Library
from core.config import Settings
from core.errors import BadInput
from core.jobs.context import Context
from core.store.library import collections
from core.types import DEFAULT_COLLECTION, Progress, User, no_progress

ENGLISH = Settings.model_fields["embedding_model"].default
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_SHARE_THAT_NEEDS_MULTILINGUAL = 0.2


@dataclass(frozen=True)
class EmbeddingChoice:
    name: str
    label: str


class Indexing:
    def __init__(self, core: Context, library: Library) -> None:
        self._core, self._db, self._library = core, core.db, library

    def models(self) -> list[EmbeddingChoice]:
        configured = self._core.settings().embedding_model
        labels = {ENGLISH: "English (fastest)", MULTILINGUAL: "Multilingual (50 languages)"}
        labels.setdefault(configured, configured)
        return [EmbeddingChoice(name, label) for name, label in labels.items()]

    def change_model(self, user: User, collection: str, model: str) -> None:
        """Until its new vectors are made, a passage is found by keyword."""
        from core.retrieval.embedding import change_model

        if not model.strip() or not model.isprintable():
            raise BadInput("Name the embedding model.")
        found, settings = self._library.find(user, collection), self._core.settings()
        # Any other name may be a folder on the server, a download, or a service that bills.
        if model.strip() not in (choice.name for choice in self.models()):
            require_owner(user, "choose a model that is not on the list")
        change_model(self._db, found, model.strip(), settings)
        collections.note_model_setting(self._db, found.id, settings.embedding_model)
        self._core.upkeep_due.set()

    def finish(
        self, user: User, collection: str = DEFAULT_COLLECTION, progress: Progress = no_progress
    ) -> None:
        from core.retrieval.embedding import embed_pending

        found = self._library.find(user, collection)
        embed_pending(self._db, found.id, self._core.settings(), progress)
        self._core.cache.indexes(collections.current(self._db, found.id))

    def advice(self, user: User, collection: str = DEFAULT_COLLECTION) -> str | None:
        found = self._library.find(user, collection)
        if found.embedding_error:
            return f"Some passages are found by keyword only. {found.embedding_error}"
        counts = collections.passages_by_language(self._db, found.id)
        foreign = 1 - counts.get("en", 0) / sum(counts.values()) if any(counts.values()) else 0
        if found.embedding_model == ENGLISH and foreign >= _SHARE_THAT_NEEDS_MULTILINGUAL:
            return (
                f"{foreign:.0%} of this collection is not in English, and its embedding model "
                f"reads only English. Keywords still match; to search by meaning, "
                f"use {MULTILINGUAL}."
            )
        return None
