"""Hands the settings of a run's variant to a collection."""

from dataclasses import replace

from core.errors import BadInput, NotFound
from core.evals.grid import METHODS, changed_parts
from core.jobs.context import Context
from core.retrieval.embedding import change_model
from core.retrieval.recutting import recut
from core.store.evaluation import copies
from core.store.library import collections
from core.store.library.collections import Collection
from core.types.evaluation import PER_QUESTION, AblationName, Run, Tuning


def apply(core: Context, run: Run, key: str | None, collection: Collection) -> list[str]:
    """Only what the run compared is changed: it says nothing of the collection's other settings."""
    tuning, parts = _chosen(run, key)
    db, settings, done = core.db, core.settings(), []
    if "embedding" in parts and tuning.embedding_model != collection.embedding_model:
        change_model(db, collection, tuning.embedding_model, settings)
        collections.note_model_setting(db, collection.id, settings.embedding_model)
        done.append(f"It is embedded with {tuning.embedding_model}.")
    size, overlap = tuning.chunk_size, tuning.chunk_overlap
    if "chunks" in parts and (size, overlap) != (collection.chunk_size, collection.chunk_overlap):
        copies.cut_anew(
            db,
            collection.id,
            size,
            overlap,
            lambda old: recut(old.text, old.passages, size, overlap),
        )
        done.append(f"Its passages have up to {size:,} characters, and overlap by {overlap:,}.")
    tuned, reranked = collection, "are reranked" if tuning.rerank else "are not reranked"
    if "retriever" in parts and tuning.search != collection.search_method:
        tuned = replace(tuned, search_method=tuning.search)
        done.append(f"Its retriever is now: {METHODS[tuning.search]}.")
    if "reranker" in parts and run.suite == "retrieval":
        tuned = replace(tuned, rerank_searches=tuning.rerank)
        done += [f"Its search results {reranked}."] * (tuning.rerank != collection.rerank_searches)
    elif "reranker" in parts and tuning.rerank != collection.rerank_answers:
        tuned = replace(tuned, rerank_answers=tuning.rerank)
        done.append(f"Passages for its answers {reranked}.")
    if "repair" in parts and tuning.repair != collection.repair_citations:
        tuned = replace(tuned, repair_citations=tuning.repair)
        done.append(f"Citation repair is {'on' if tuning.repair else 'off'}.")
    collections.save_switches(db, tuned)
    core.upkeep_due.set()
    return done


def _chosen(run: Run, key: str | None) -> tuple[Tuning, set[AblationName]]:
    tunings = {variant.key: variant.tuning for variant in run.variants if variant.tuning}
    if not run.ablations:
        raise BadInput("This run compared no settings, so it has none to apply.")
    base = next(iter(tunings.values()))
    if key is None:
        if run.recommended is None:
            raise BadInput("No setting won beyond noise. To apply one anyway, name its variant.")
        return run.recommended, set(changed_parts(run.recommended, base))
    if key not in tunings:
        raise NotFound(f"The run has no such variant. It has: {', '.join(tunings)}.")
    rivals = [tunings[row] for table in run.ablations if key in table.rows for row in table.rows]
    parts = {part for rival in rivals for part in changed_parts(rival, base)} - PER_QUESTION
    if not parts:
        raise BadInput(
            "The agent is no setting of a collection, nor is depth: choose them as you ask."
        )
    return tunings[key], parts
