"""Loading and editing the profile. Each call returns once the change can be searched."""

import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from core.errors import BadInput, Conflict, Forbidden, NotFound, SourcebookError
from core.jobs.context import Context
from core.store import accounts
from core.store import profile as store
from core.store.library import collections
from core.store.library.collections import Collection
from core.store.profile import Item
from core.types import Progress, Skipped, User, no_progress
from core.types.profile import UNKNOWN, LoadReport

if TYPE_CHECKING:
    from core.workflows.profile.reading import Contents

KIND = "profile"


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
        from core.workflows.profile.reading import read_path

        into, found = self.collection(user), Path(path).expanduser()
        if not path or not found.exists():
            raise BadInput(f"There is no folder or file at '{path}'.")
        replaces = ["sample"] if merge or not found.is_dir() else ["sample", "folder"]
        return self._load(into, read_path(found), "folder", replaces, progress)

    def load_sample(self, user: User, progress: Progress = no_progress) -> LoadReport:
        from core.workflows.profile.contents import SAMPLE, origin_of
        from core.workflows.profile.reading import read_path

        into = self.collection(user)
        if any(origin_of(item) != "sample" for item in store.items(self._db, into.id)):
            raise Conflict("The sample would mix with your own profile. Clear that first.")
        return self._load(into, read_path(SAMPLE), "sample", ["sample"], progress)

    def upload(self, user: User, files: Sequence[tuple[str, bytes]]) -> LoadReport:
        """A file takes the place of all that came under its name, and of the whole sample."""
        from core.workflows.profile.reading import read_uploads

        return self._load(self.collection(user), read_uploads(files), "page", ["sample"])

    def save_text(
        self, user: User, name: str, markdown: str, replaces: int | None = None
    ) -> list[str]:
        """Returns notices of what was left out."""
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
        read = read_markdown(markdown)
        if [(item.name, item.text) for item in old] != [(name, read.text)]:
            renamed = [item for item in old if item.name != name]
            with self._changing(into):
                editing.change(self._db, into, "page", {name: read.text}, [], renamed)
        return read.notices

    def save_pair(
        self, user: User, question: str, answer: str, replaces: int | None = None
    ) -> None:
        """The questions that it answers leave the list of unanswered ones."""
        from core.workflows.profile import editing
        from core.workflows.profile.contents import pair_name
        from core.workflows.profile.pairs import checked_pair

        into, pair = self.collection(user), checked_pair(question, answer)
        name, old = pair_name(pair.question), self._items(into, [replaces] if replaces else [])
        if any(i.name == name and i.id != replaces for i in store.items(self._db, into.id)):
            raise Conflict("Another pair already has this question. Edit that one.")
        reworded = [item for item in old if item.name != name]
        with self._changing(into):
            editing.change(self._db, into, "page", {}, [pair], reworded)

    def mend(self, user: User, question: str, answer: str) -> None:
        """From now on the question gets this answer. Another question's pair stays as it is."""
        from core.workflows.profile.contents import pair_name

        items, name = store.items(self._db, self.collection(user).id), pair_name(question)
        own = next((item.id for item in items if item.name == name), None)
        if own and answer == UNKNOWN:
            raise Conflict("That is your own answer to this very question. Rewrite or remove it.")
        self.save_pair(user, question, answer, own)

    def remove(self, user: User, ids: Sequence[int]) -> None:
        """Texts or pairs."""
        from core.workflows.profile import editing

        into = self.collection(user)
        with self._changing(into):
            editing.change(self._db, into, "page", {}, [], self._items(into, ids))

    def clear(self, user: User) -> None:
        """Also the cached answers and the visitors' questions."""
        into = self.collection(user)
        collections.delete(self._db, into.id)
        self._core.cache.forget(into.id)

    def prepare_models(self) -> None:
        """So that no visitor waits for a download. A failure shows again when one is needed."""
        from core.encoders import pair_scorer, span_reader
        from core.engine.check import checker
        from core.workflows.profile.questions import dictionary
        from core.workflows.profile.topics import classifier_for

        settings = self._core.settings()
        with suppress(SourcebookError):
            dictionary()
            classifier_for(settings, self.collection(accounts.owner(self._db)))
            checker(settings).load()
            pair_scorer(settings.rerank_model, settings.sourcebook_cache)
            span_reader(settings.reader_model, settings.sourcebook_cache)

    def _items(self, profile: Collection, ids: Sequence[int]) -> list[Item]:
        found = [item for item in store.items(self._db, profile.id) if item.id in ids]
        if len(found) < len(set(ids)):
            raise NotFound("That is no longer in the profile. It was changed or removed meanwhile.")
        return found

    def _load(
        self,
        into: Collection,
        files: Sequence["Contents | Skipped"],
        origin: str,
        replaces: Sequence[str],
        progress: Progress = no_progress,
    ) -> LoadReport:
        from core.workflows.profile import editing

        with self._changing(into, progress) as errors:
            report = editing.load(self._db, into, files, origin, replaces)
        report.embedding_error = next(iter(errors), None)
        return report

    @contextmanager
    def _changing(self, into: Collection, progress: Progress = no_progress) -> Iterator[list[str]]:
        """Then embeds what is new, and settles the questions that it answers. Yields the errors."""
        from core.retrieval.embedding import embed_pending
        from core.workflows.profile.contents import Snapshot
        from core.workflows.profile.editing import settle
        from core.workflows.profile.tools import Tools

        db, settings = self._db, self._core.settings()
        before, errors = {item.id for item in store.items(db, into.id)}, list[str]()
        yield errors
        try:
            embed_pending(db, into.id, settings, progress)
            profile = Snapshot(collections.current(db, into.id), store.items(db, into.id))
            meter = self._core.meter(into.owner_id, str(uuid.uuid4()), KIND)
            settle(db, Tools(settings, self._core.retriever, profile, meter), before)
        except SourcebookError as error:
            errors.append(str(error))
