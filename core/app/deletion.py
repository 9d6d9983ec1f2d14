"""Deleting, what stays afterwards, and purging that too. After a crash, each can be repeated."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import groupby

from core.app.accounts import Accounts, require_owner
from core.errors import BadInput, NotFound
from core.jobs.context import Context
from core.jobs.kinds import kinds_of
from core.store import deletion, jobs
from core.store.database import storable
from core.store.deletion import leftovers
from core.store.deletion.leftovers import Holding
from core.store.library import collections, documents
from core.store.library.collections import Collection
from core.types import DEFAULT_COLLECTION, User
from core.types.deletion import Erased, Leftover, Place, PlaceKind
from core.wording import counted

ALWAYS_STAYS = "Spending figures and earlier backups are kept."
STAYS_OF_A_USER = "Their spending figures are kept without their name. Earlier backups are kept."

REMOVED_MEANWHILE = "A document that it was reading has been removed. Try again."
# The largest index, in passages, that a deletion waits for. A server leaves more to its upkeep.
_REBUILT_BY_A_COMMAND, _REBUILT_IN_A_REQUEST = 20_000, 2000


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
        give_up_copies(self._core, found)
        deletion.erase_documents(self._db, found.id, stored)
        wanted = {document.name for document in stored}
        if purge:
            leftovers.note_purged(self._db, user.id, [document.id for document in stored])
        return self._settle(
            user, lambda held: held.collection_id == found.id and held.name in wanted, purge, names
        )

    def collection(self, user: User, name: str, purge: bool = False) -> Erased:
        found = self._own(user, name)
        give_up_copies(self._core, found)
        deletion.erase_collection(self._db, found.id)
        return self._settle_collections(user, [found.id], purge)

    def thread(self, user: User, thread_id: str, purge: bool = False) -> Erased:
        deletion.erase_thread(self._db, user.id, thread_id)
        self._core.sweep_originals()
        deletion.forget_checkpoints(self._db)
        held = leftovers.within_reach(self._db, user.id)
        held = [each for each in held if (each.of, each.name) == ("thread", thread_id)]
        if purge:
            _purge_held(self._core, user.id, held)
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
        erased.notices[-1] = STAYS_OF_A_USER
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
        clear_jobs(self._core)
        held = list(filter(chosen, leftovers.within_reach(self._db, user.id)))
        if purge:
            _purge_held(self._core, user.id, held, names)
        notices = clear_files(self._core, thorough=purge)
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


def give_up_copies(core: Context, collection: Collection) -> None:
    for kind in kinds_of(core).values():
        kind.purge(collection, REMOVED_MEANWHILE)


def clear_jobs(core: Context, *, only_recent: bool = False) -> None:
    """A job that has read an erased document fails if it is running, and else is forgotten."""
    kinds = kinds_of(core)
    going_on = [name for name, kind in kinds.items() if kind.outlives_near_misses]
    holding = deletion.holding_erased(core.db, going_on, only_recent=only_recent)
    for job_id, owner_id in holding.items():
        if deletion.silence(core.db, job_id):
            with suppress(NotFound):
                job = jobs.owned(core.db, owner_id, job_id)
                kinds[job.kind].fail(job, REMOVED_MEANWHILE)
    deletion.forget_checkpoints(core.db, list(holding))


def clear_files(core: Context, *, thorough: bool) -> list[str]:
    """Originals and search indexes. Returns what had to be put off."""
    notices = []
    core.sweep_originals()
    if waiting := core.originals.released():
        notices.append(
            f"Supabase Storage still holds {counted(waiting, 'original file')}: it cannot be "
            "reached, or a backup is running. A server or the next deletion tries again."
        )
    most = _REBUILT_IN_A_REQUEST if core.worker else None if thorough else _REBUILT_BY_A_COMMAND
    if not _clear_indexes(core, most):
        core.upkeep_due.set()
        notices.append(
            "No search finds it, but its words are in the search index's files until a running "
            "server or `sourcebook purge --all` has rebuilt them."
        )
    return notices


def _clear_indexes(core: Context, most_passages: int | None) -> bool:
    """False if one was too large to rebuild now."""
    cached, done = core.cache.collection_ids(), True
    existing = deletion.latest_erasures(core.db, cached)
    for collection_id in cached:
        if collection_id not in existing:
            core.cache.discard(collection_id)
            continue
        version, passages = existing[collection_id]
        if not core.cache.was_built_before(collection_id, version):
            continue
        if most_passages is not None and passages > most_passages:
            done = False
            continue
        with suppress(NotFound):
            core.cache.rebuild(collections.current(core.db, collection_id))
    return done


def _purge_held(
    core: Context, user_id: str, held: Sequence[Holding], names: Sequence[str] = ()
) -> None:
    ids = [each.document_id for each in held if each.document_id is not None]
    leftovers.note_purged(core.db, user_id, ids)
    names = list({*names, *(each.name for each in held if each.of == "document")})
    naming = leftovers.threads_naming(core.db, user_id, names) if names else []
    named: dict[tuple[PlaceKind, str], list[str]] = {("thread", key): [*names] for key in naming}
    for each in held:
        # With no id, it is a name among the thread's limits.
        if (each.of, each.kind, each.document_id) == ("document", "thread", None):
            named.setdefault(("thread", each.key), []).append(each.name)
            leftovers.purge_limits(core.db, each.key, each.name)
    _purge(core, held, named)


def _purge(
    core: Context, held: Sequence[Holding], named: dict[tuple[PlaceKind, str], list[str]]
) -> None:
    from core.engine.citations.purging import purged

    holders: dict[tuple[PlaceKind, str], set[int]] = {holder: set() for holder in named}
    for each in held:
        holders.setdefault((each.kind, each.key), set()).update(filter(None, [each.document_id]))
    for (kind, key), ids in holders.items():
        if kind == "explainer":
            # Every sentence of it, and of its drafts, was made from the material.
            with suppress(NotFound):
                leftovers.delete_explainer(core.db, key)
        elif kind == "test case":
            leftovers.delete_case(core.db, key)
        else:
            leftovers.rewrite_answers(core.db, kind, key, ids, named.get((kind, key), []), purged)
    deletion.forget_checkpoints(core.db)


def finish_erasing(core: Context) -> None:
    """For the upkeep: what was under way during a deletion, and deletions on other machines."""
    clear_jobs(core, only_recent=True)
    if late := leftovers.saved_after_purge(core.db):
        _purge(core, late, {})
    _clear_indexes(core, None)
