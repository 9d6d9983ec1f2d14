"""Collections, and who may read or change which."""

from core.app.deletion import Erasing
from core.errors import BadInput, Conflict, Forbidden, NotFound
from core.jobs.context import Context
from core.store import accounts
from core.store.database import storable
from core.store.library import collections
from core.store.library.collections import Collection
from core.types import DEFAULT_COLLECTION, CollectionInfo, User
from core.types.deletion import Erased

_LONGEST_COLLECTION_NAME = 80


class Collections:
    """A bare name is the user's own collection; `OWNER/NAME` is one that is shared."""

    def __init__(self, core: Context) -> None:
        self._core, self._db = core, core.db

    def collections(self, user: User, *, team: bool = False) -> list[CollectionInfo]:
        """The user's own, the default first; with `team`, then those that others share."""
        self.find(user, DEFAULT_COLLECTION)
        described = collections.describe(self._db, user.id)
        listed = [info for info in described if team or not info.shared_by]
        return sorted(listed, key=lambda info: info.name != DEFAULT_COLLECTION)

    def info(self, user: User, name: str) -> CollectionInfo:
        for info in self.collections(user, team=True):
            if info.name == name:
                return info
        raise collections.missing(self._db, user.id, storable(name))

    def create_collection(self, user: User, name: str) -> None:
        if not self._create(user, name):
            raise Conflict(f"There is already a collection named '{name}'.")

    def delete_collection(self, user: User, name: str, purge: bool = False) -> Erased:
        return Erasing(self._core).collection(user, self.find(user, name).name, purge)

    def readable(self, user: User, name: str) -> Collection:
        """A collection to read. The default one always exists."""
        if collection := collections.readable(self._db, user.id, storable(name)):
            return collection
        if name != DEFAULT_COLLECTION:
            raise collections.missing(self._db, user.id, storable(name))
        return self._made(user, name)

    def find(self, user: User, name: str) -> Collection:
        """A collection to change."""
        collection = self.readable(user, name)
        if collection.owner_id != user.id:
            raise Forbidden(
                f"'{name}' is shared for reading. "
                f"Only {name.partition('/')[0]} can change or evaluate it."
            )
        return collection

    def _made(self, user: User, name: str) -> Collection:
        self._create(user, name)
        return self.find(user, name)

    def _create(self, user: User, name: str) -> bool:
        """False when the name already means a collection, the team's included."""
        if collections.readable(self._db, user.id, storable(name)):
            return False
        if not (0 < len(name) <= _LONGEST_COLLECTION_NAME and name.isprintable()) or (
            name != name.strip()
        ):
            raise BadInput(
                f"A collection's name is 1 to {_LONGEST_COLLECTION_NAME} printable characters, "
                "with no space at either end."
            )
        person, slash, _ = name.partition("/")
        if slash and accounts.user_named(self._db, person.strip().lower()):
            raise NotFound(
                f"There is no shared collection named '{name}', and none can be made under that "
                f"name: '{person}/' stands for the collections that {person} shares."
            )
        settings = self._core.settings()
        chunks = settings.chunk_size, settings.chunk_overlap
        return collections.create(self._db, user.id, name, settings.embedding_model, *chunks)
