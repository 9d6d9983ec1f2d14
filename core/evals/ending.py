"""Ends runs, and clears what they leave behind, after a crash too."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from core.errors import NotFound
from core.jobs.context import Context
from core.llm import total_usage
from core.store import jobs
from core.store.evaluation import embeddings, runs
from core.store.library import collections
from core.types.evaluation import CaseRow, Run, RunState


def end_run(
    core: Context,
    owner_id: str,
    run_id: str,
    state: RunState,
    error: str | None = None,
    finish: Callable[[Run, Sequence[CaseRow]], None] | None = None,
) -> None:
    """Sum up the cases that are finished. A run that has ended or is gone stays so."""
    from core.evals.summary import list_metrics, sum_up

    try:
        run = runs.owned(core.db, owner_id, run_id)
    except NotFound:
        return
    if run.state != "running":
        return
    rows, wanted = runs.rows(core.db, run_id), run.cases * len(run.variants)
    sum_up(run, rows)
    if finish:
        finish(run, rows)
        list_metrics(run)
    if len(rows) < wanted:
        run.notices.append(f"Only {len(rows):,} of {wanted:,} results were finished.")
    run.error, run.usage = error, total_usage(jobs.calls_of(core.db, run_id))
    with core.db.transaction() as connection:
        # A worker that has lost its job leaves the run to the one that has it now.
        if jobs.end(connection, run_id) or not runs.has_running_job(connection, run_id):
            runs.end(connection, run, state)


def remove_scratch(core: Context) -> None:
    for collection_id in collections.spent_scratch(core.db):
        core.cache.discard(collection_id)
        collections.delete(core.db, collection_id)


def sweep_evaluations(core: Context) -> None:
    for owner_id, run_id in runs.abandoned(core.db):
        with suppress(NotFound):
            end_run(core, owner_id, run_id, "failed", "The process that ran it was ended.")
    remove_scratch(core)
    embeddings.forget_old(core.db)
