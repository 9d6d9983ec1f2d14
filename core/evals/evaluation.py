"""Evaluation runs, their exports and applying their winners. `cases` and `drafts` hold cases."""

import json
import uuid
from collections.abc import Sequence
from dataclasses import replace

from core.app import App
from core.app.library import Library
from core.errors import BadInput, NotFound, SourcebookError
from core.evals.cases import Cases
from core.evals.drafts import Drafts
from core.evals.grid import METHODS, changed_parts
from core.evals.job import RunInput, RunJob
from core.evals.suites import SUITE_NAMES, suite_named
from core.evals.summary import end_run, remove_scratch, sweep_evaluations
from core.export import csv_bytes
from core.jobs.context import Context
from core.jobs.events import JobEnded
from core.llm import total_usage
from core.retrieval.embedding import change_model
from core.retrieval.recutting import recut
from core.store import jobs
from core.store.evaluation import copies, runs
from core.store.library import collections
from core.store.library.collections import Collection
from core.types import Progress, User, no_progress
from core.types.evaluation import (
    BASELINE,
    PER_QUESTION,
    AblationName,
    CaseRow,
    Comparison,
    Forecast,
    Run,
    RunRequest,
    SavedCase,
    SuiteInfo,
    SuiteName,
    Transcript,
    Tuning,
)
from core.types.exports import Download


class Evaluation:
    def __init__(self, app: App) -> None:
        core = app.context
        self._core, self._db = core, core.db
        self.cases, self.drafts = Cases(core), Drafts(core)

    def case_from_turn(self, user: User, thread_id: str, turn_id: str) -> SavedCase:
        return self.cases.from_turn(user, thread_id, turn_id)

    def suites(self) -> list[SuiteInfo]:
        return [self.suite(name) for name in SUITE_NAMES]

    def suite(self, name: SuiteName) -> SuiteInfo:
        from core.evals.grid import TITLES

        suite = suite_named(name)
        return SuiteInfo(
            name=name,
            title=suite.title,
            summary=suite.summary,
            ablations={ablation: TITLES[ablation] for ablation in suite.ablations},
            takes_collection=suite.takes_collection,
            needs_model=suite.needs_model,
        )

    def starter(self) -> RunRequest:
        """It needs no key, and takes about a minute."""
        return RunRequest(suite="retrieval", ablations=["chunks", "retriever", "reranker"])

    def estimate(self, user: User, request: RunRequest) -> Forecast:
        from core.evals.runner import Runner

        return _forecast(Runner(self._core, user, request).run)

    def start(self, user: User, request: RunRequest) -> Run:
        """Queue a job that outlives the caller."""
        from core.evals.runner import Runner

        kind, run = RunJob(self._core), Runner(self._core, user, request).run
        with self._db.transaction() as connection:
            run.run_id = kind.create(connection, user.id, RunInput(user=user))
            runs.create(connection, user.id, run, has_job=True)
        kind.begin(run.run_id)
        return self.get(user, run.run_id)

    def run(self, user: User, request: RunRequest, progress: Progress = no_progress) -> Run:
        """Run in the caller's thread. What is finished is kept, however it ends."""
        from core.evals.runner import Runner

        sweep_evaluations(self._core)
        runner = Runner(self._core, user, request, run_id := str(uuid.uuid4()), progress)
        with runs.held(self._db, run_id):
            with self._db.transaction() as connection:
                runs.create(connection, user.id, runner.run, has_job=False)
            try:
                runner.carry_out()
            except JobEnded:
                pass
            except SourcebookError as error:
                end_run(self._core, user.id, run_id, "failed", str(error))
                if isinstance(error, BadInput):
                    raise
            except Exception as error:
                end_run(
                    self._core, user.id, run_id, "failed", f"Unexpected {type(error).__name__}."
                )
                raise
            finally:
                end_run(self._core, user.id, run_id, "stopped")
                remove_scratch(self._core)
        return self.get(user, run_id)

    def get(self, user: User, run_id: str) -> Run:
        run = runs.owned(self._db, user.id, run_id)
        # A stop saves the run before the call that it broke off is on record.
        run.usage = total_usage(jobs.calls_of(self._db, run.run_id))
        return run

    def history(self, user: User, suite: SuiteName | None = None, limit: int = 50) -> list[Run]:
        if runs.abandoned(self._db):
            sweep_evaluations(self._core)
        return runs.recent(self._db, user.id, suite, limit)

    def stop(self, user: User, run_id: str) -> None:
        end_run(self._core, user.id, self._owned_id(user, run_id), "stopped")

    def delete(self, user: User, run_id: str) -> None:
        self.stop(user, run_id)
        remove_scratch(self._core)
        runs.delete(self._db, self._owned_id(user, run_id))
        copies.forget_without_runs(self._db, user.id)

    def rows(self, user: User, run_id: str) -> list[CaseRow]:
        return runs.rows(self._db, self._owned_id(user, run_id))

    def transcript(
        self, user: User, run_id: str, number: int, variant: str = BASELINE
    ) -> Transcript:
        return runs.transcript(self._db, self._owned_id(user, run_id), number, variant)

    def compare(self, user: User, before_id: str, after_id: str) -> Comparison:
        from core.evals.summary import compare

        before, after = self.get(user, before_id), self.get(user, after_id)
        if before.suite != after.suite:
            raise BadInput(f"A {before.suite} run cannot be compared with a {after.suite} run.")
        return compare(before, after, self.rows(user, before_id), self.rows(user, after_id))

    def apply(
        self, user: User, run_id: str, collection: str, variant: str | None = None
    ) -> list[str]:
        """Give the collection a variant's settings, else the winners', and say what changed."""

        run, found = self.get(user, run_id), Library(self._core).find(user, collection)
        return apply(self._core, run, variant, found)

    def export(self, user: User, run_id: str, format: str = "csv") -> Download:
        """CSV has a row for each case and variant; JSON has the run and every transcript."""

        run = self.get(user, run_id)
        name = f"evaluation-{run.suite}-{run.run_id[:8]}.{format}"
        if format == "csv":
            data = results_csv(run, runs.rows(self._db, run.run_id))
            return Download(name, "text/csv; charset=utf-8", data)
        if format != "json":
            raise BadInput("A run is exported as csv or json.")
        results = [t.model_dump(mode="json") for t in runs.transcripts(self._db, run.run_id)]
        whole = run.model_dump(mode="json") | {"results": results}
        return Download(name, "application/json", json.dumps(whole, ensure_ascii=False).encode())

    def export_url(self, run_id: str, format: str = "csv") -> str:
        return f"/api/eval/{run_id}/export?format={format}"

    def _owned_id(self, user: User, run_id: str) -> str:
        return runs.owned(self._db, user.id, run_id).run_id


def _forecast(run: Run) -> Forecast:
    return Forecast(
        dataset=run.dataset,
        cases=run.cases,
        variants=len(run.variants),
        estimate=run.estimate,
        notices=run.notices,
    )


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


def results_csv(run: Run, rows: Sequence[CaseRow]) -> bytes:
    """A score's cell is empty where it does not apply."""
    names = list(dict.fromkeys(name for row in rows for name in row.scores))
    labels = {variant.key: variant.label for variant in run.variants}

    def cells(row: CaseRow) -> list[object]:
        passed = None if row.passed is None else str(row.passed).lower()
        scores = [row.scores.get(name, "") for name in names]
        return [
            *(row.number, row.variant, labels[row.variant], row.case.question, row.case.kind),
            passed,
            *("unscored" if score is None else score for score in scores),
            *(" ".join(row.circular), row.error),
        ]

    head = ["case", "variant", "settings", "question", "kind", "passed"]
    return csv_bytes([*head, *names, "circular", "error"], map(cells, rows))
