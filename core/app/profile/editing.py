"""Loading and editing the profile. Each call returns once the change can be searched."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from core.errors import BadInput, Conflict, Forbidden, NotFound, SourcebookError
from core.jobs.context import Context
from core.store import profile as store
from core.store.library import collections
from core.store.library.collections import Collection
from core.store.profile import Item
from core.types import Progress, User, no_progress
from core.types.profile import LoadReport


class ProfileEditing:
    def __init__(self, core: Context) -> None:
        self._core, self._db = core, core.db

    def collection(self, user: User) -> Collection:
        if not user.is_owner:
            raise Forbidden("Only the owner has a profile.")
        return store.collection(self._db, user.id, self._core.settings().embedding_model)

    def load(
        self, user: User, path: str, *, merge: bool = False, progress: Progress = no_progress
    ) -> LoadReport:
        """A folder takes the place of those loaded before. What was added on the page stays."""
        from core.workflows.profile import editing
        from core.workflows.profile.reading import read_path

        into, found = self.collection(user), Path(path).expanduser()
        if not path or not found.exists():
            raise BadInput(f"There is no folder or file at '{path}'.")
        replaces = ["sample"] if merge or not found.is_dir() else ["sample", "folder"]
        report = editing.load(self._db, into, read_path(found), "folder", replaces)
        return self._indexed(into, report, progress)

    def load_sample(self, user: User, progress: Progress = no_progress) -> LoadReport:
        from core.workflows.profile import editing
        from core.workflows.profile.contents import SAMPLE, origin_of
        from core.workflows.profile.reading import read_path

        into = self.collection(user)
        if any(origin_of(item) != "sample" for item in store.items(self._db, into.id)):
            raise Conflict("The sample would mix with your own profile. Clear that first.")
        report = editing.load(self._db, into, read_path(SAMPLE), "sample", ["sample"])
        return self._indexed(into, report, progress)

    def upload(self, user: User, files: Sequence[tuple[str, bytes]]) -> LoadReport:
        """A file takes the place of the text that has its name, and of the whole sample."""
        from core.workflows.profile import editing
        from core.workflows.profile.reading import read_uploads

        into = self.collection(user)
        report = editing.load(self._db, into, read_uploads(files), "page", ["sample"])
        return self._indexed(into, report, no_progress)

    def save_text(self, user: User, name: str, markdown: str, replaces: int | None = None) -> None:
        from core.documents.inputs import short_name
        from core.workflows.profile import editing
        from core.workflows.profile.reading import read_markdown

        into = self.collection(user)
        if not name.strip() or not markdown.strip():
            raise BadInput("A text needs a name and some words.")
        name, old = short_name(name), self._items(into, [replaces] if replaces else [])
        taken = (item for item in store.items(self._db, into.id) if item.id != replaces)
        if any(item.name == name for item in taken):
            raise Conflict(f"The profile already has a text named '{name}'.")
        text = read_markdown(markdown)
        if [(item.name, item.text) for item in old] == [(name, text)]:
            return
        renamed = [item for item in old if item.name != name]
        editing.change(self._db, into, "page", {name: text}, [], renamed)
        self._indexed(into, LoadReport(), no_progress)

    def save_pair(
        self, user: User, question: str, answer: str, replaces: int | None = None
    ) -> None:
        """The question leaves the list of unanswered ones."""
        from core.workflows.profile import editing
        from core.workflows.profile.contents import pair_name
        from core.workflows.profile.pairs import checked_pair

        into, pair = self.collection(user), checked_pair(question, answer)
        name, old = pair_name(pair.question), self._items(into, [replaces] if replaces else [])
        if any(i.name == name and i.id != replaces for i in store.items(self._db, into.id)):
            raise Conflict("Another pair already has this question. Edit that one.")
        reworded = [item for item in old if item.name != name]
        editing.change(self._db, into, "page", {}, [pair], reworded)
        self._indexed(into, LoadReport(), no_progress)

    def remove(self, user: User, ids: Sequence[int]) -> None:
        """Texts or pairs."""
        from core.workflows.profile import editing

        into = self.collection(user)
        editing.change(self._db, into, "page", {}, [], self._items(into, ids))
        self._indexed(into, LoadReport(), no_progress)

    def clear(self, user: User) -> None:
        """Also the cached answers and the unanswered questions."""
        into = self.collection(user)
        collections.delete(self._db, into.id)
        self._core.cache.forget(into.id)

    def prepare_models(self) -> None:
        """So that no visitor waits for a download. A failure shows again when one is needed."""
        from core.encoders import pair_scorer, span_reader
        from core.engine.check import checker

        settings = self._core.settings()
        with suppress(SourcebookError):
            pair_scorer(settings.rerank_model, settings.sourcebook_cache)
            span_reader(settings.reader_model, settings.sourcebook_cache)
            if settings.ollama_base_url or settings.enable_xai_reactor:
                checker(settings).load()

    def _items(self, profile: Collection, ids: Sequence[int]) -> list[Item]:
        found = [item for item in store.items(self._db, profile.id) if item.id in ids]
        if len(found) < len(set(ids)):
            raise NotFound("That is no longer in the profile. It was changed or removed meanwhile.")
        return found

    def _indexed(self, profile: Collection, report: LoadReport, progress: Progress) -> LoadReport:
        from core.retrieval.embedding import embed_pending

        try:
            embed_pending(self._db, profile.id, self._core.settings(), progress)
        except SourcebookError as error:
            report.embedding_error = str(error)
        return report
