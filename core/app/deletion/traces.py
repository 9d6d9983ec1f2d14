"""Clears what a deletion leaves outside its own rows. Each step can be repeated after a crash."""

from collections.abc import Sequence
from contextlib import suppress

from core.errors import NotFound
from core.jobs.context import Context
from core.jobs.kinds import kinds_of
from core.store import deletion, jobs
from core.store.deletion import jobs as jobs_to_delete
from core.store.deletion import leftovers
from core.store.deletion.leftovers import Holding
from core.store.library import collections
from core.store.library.collections import Collection
from core.types.deletion import PlaceKind
from core.wording import counted

REMOVED_MEANWHILE = "A document that it was reading has been removed. Try again."
# The largest index, in passages, that a deletion waits for. A server leaves more to its upkeep.
_REBUILT_BY_A_COMMAND, _REBUILT_IN_A_REQUEST = 20_000, 2000


def give_up_copies(core: Context, collection: Collection) -> None:
    for kind in kinds_of(core).values():
        kind.purge(collection, REMOVED_MEANWHILE)


def clear_jobs(core: Context, *, only_recent: bool = False) -> None:
    """A job that has read an erased document fails if it is running, and else is forgotten."""
    kinds = kinds_of(core)
    going_on = [name for name, kind in kinds.items() if kind.outlives_near_misses]
    holding = jobs_to_delete.holding_erased(core.db, going_on, only_recent=only_recent)
    for job_id, owner_id in holding.items():
        if jobs_to_delete.silence(core.db, job_id):
            with suppress(NotFound):
                job = jobs.owned(core.db, owner_id, job_id)
                kinds[job.kind].fail(job, REMOVED_MEANWHILE)
    jobs_to_delete.forget_checkpoints(core.db, list(holding))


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


def purge(core: Context, user_id: str, held: Sequence[Holding], names: Sequence[str] = ()) -> None:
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
    jobs_to_delete.forget_checkpoints(core.db)


def finish_erasing(core: Context) -> None:
    """For the upkeep: what was under way during a deletion, and deletions on other machines."""
    clear_jobs(core, only_recent=True)
    if late := leftovers.saved_after_purge(core.db):
        _purge(core, late, {})
    _clear_indexes(core, None)
