"""Deleting, what stays afterwards, and purging that too."""

from collections.abc import Callable, Sequence
from itertools import groupby

from core.app.accounts import Accounts, require_owner
from core.app.deletion import traces
from core.errors import BadInput, NotFound
from core.jobs.context import Context
from core.store import deletion
from core.store.database import storable
from core.store.deletion import jobs, leftovers
from core.store.deletion.leftovers import Holding
from core.store.library import collections, documents
from core.store.library.collections import Collection
from core.types import DEFAULT_COLLECTION, User
from core.types.deletion import Erased, Leftover, Place

ALWAYS_STAYS = "Spending figures and earlier backups are kept."
_OF_A_USER = "What they spent today still counts towards today's total. Earlier backups are kept."


class Erasing:
    """With `purge`, a deletion also takes what would otherwise stay."""

    def __init__(self, core: Context) -> None:
        self._core, self._db = core, core.db

    def documents(
        self,
        user: User,
        names: Sequence[str],
        collection: str = DEFAULT_COLLECTION,
        purge: bool = False,
    ) -> Erased:
        """Remove all of the documents or, if one is unknown, none."""
        found = self._own(user, collection)
        stored = documents.named(self._db, found, names)
        traces.give_up_copies(self._core, found)
        deletion.erase_documents(self._db, found.id, stored)
        wanted = {document.name for document in stored}
        if purge:
            leftovers.note_purged(self._db, user.id, [document.id for document in stored])
        return self._settle(
            user, lambda held: held.collection_id == found.id and held.name in wanted, purge, names
        )

    def collection(self, user: User, name: str, purge: bool = False) -> Erased:
        found = self._own(user, name)
        traces.give_up_copies(self._core, found)
        deletion.erase_collection(self._db, found.id)
        return self._settle_collections(user, [found.id], purge)

    def thread(self, user: User, thread_id: str, purge: bool = False) -> Erased:
        deletion.erase_thread(self._db, user.id, thread_id)
        jobs.forget_checkpoints(self._db)
        held = leftovers.within_reach(self._db, user.id)
        held = [each for each in held if (each.of, each.name) == ("thread", thread_id)]
        if purge:
            traces.purge(self._core, user.id, held)
        return _report(user, held, purge, [ALWAYS_STAYS])

    def user(self, owner: User, name: str, purge: bool = False) -> Erased:
        """If this is interrupted, the user is left disabled, and deleting again finishes it."""
        require_owner(owner, "delete users")
        user = Accounts(self._core).user_named(name)
        if user.is_owner:
            raise BadInput("The owner cannot be deleted.")
        for collection_id in deletion.halt_user(self._db, user.id):
            deletion.erase_collection(self._db, collection_id)
        ids = deletion.erase_user(self._db, user.id, owner.id)
        erased = self._settle_collections(owner, ids, purge)
        erased.notices[-1] = _OF_A_USER
        return erased

    def leftovers(self, user: User) -> list[Leftover]:
        return _summary(user, leftovers.within_reach(self._db, user.id))

    def purge(
        self,
        user: User,
        documents: Sequence[str] = (),
        threads: Sequence[str] = (),
        everything: bool = False,
    ) -> Erased:
        """An earlier version of a document that is still there goes only when it is named."""
        if not (documents or threads or everything):
            raise BadInput("Name the documents or threads to purge, or ask for all of them.")
        wanted = {("document", name) for name in documents} | {("thread", t) for t in threads}
        held = {(each.of, each.name) for each in leftovers.within_reach(self._db, user.id)}
        if unknown := sorted(wanted - held):
            listed = ", ".join(f"{kind} '{storable(name)[:200]}'" for kind, name in unknown)
            raise NotFound(f"Nothing is left to purge of the {listed}.")
        erased = self._settle(
            user, lambda h: (h.of, h.name) in wanted or (everything and not h.replaced), True
        )
        erased.stays = self.leftovers(user)
        return erased

    def _own(self, user: User, name: str) -> Collection:
        if found := collections.find(self._db, user.id, storable(name)):
            return found
        raise NotFound(f"There is no collection named '{storable(name)}'.")

    def _settle_collections(self, user: User, ids: list[str], purge: bool) -> Erased:
        if purge:
            leftovers.note_purged(self._db, user.id, leftovers.erased_in(self._db, ids))
        return self._settle(user, lambda held: held.collection_id in ids, purge)

    def _settle(
        self, user: User, chosen: Callable[[Holding], bool], purge: bool, names: Sequence[str] = ()
    ) -> Erased:
        # Jobs first, so that an answer which one saves meanwhile is in the list.
        traces.clear_jobs(self._core)
        held = list(filter(chosen, leftovers.within_reach(self._db, user.id)))
        if purge:
            traces.purge(self._core, user.id, held, names)
        notices = traces.clear_files(self._core, thorough=purge)
        return _report(user, held, purge, [*notices, ALWAYS_STAYS])


def _report(user: User, held: list[Holding], purged: bool, notices: list[str]) -> Erased:
    found = _summary(user, held)
    return Erased(stays=[] if purged else found, purged=found if purged else [], notices=notices)


def _summary(user: User, held: list[Holding]) -> list[Leftover]:
    """Other users' things are counted, never named."""
    found = []
    for (kind, name, replaced), group in groupby(held, lambda h: (h.of, h.name, h.replaced)):
        holders = {(each.kind, each.key): each for each in group}.values()
        own = [Place(kind=h.kind, id=h.id, title=h.title) for h in holders if h.owner_id == user.id]
        others = len(holders) - len(own)
        found.append(Leftover(kind=kind, name=name, replaced=replaced, places=own, others=others))
    return found
