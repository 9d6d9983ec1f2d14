"""Takes a run through its variants and cases. A case that is stored is never run again."""

import time
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from core.app.library.indexing import ENGLISH, MULTILINGUAL
from core.errors import BadInput, Conflict, Forbidden, SourcebookError
from core.evals import grid
from core.evals.scoring import SPENDING
from core.evals.suites import Loaded, Suite, Trial, suite_named
from core.evals.summary import end_run, remove_scratch
from core.jobs.context import Context
from core.jobs.events import JobEnded
from core.llm import total_estimate, total_usage
from core.llm.embeddings import is_hosted_embedder
from core.store import jobs
from core.store.evaluation import runs
from core.types import Progress, User, no_progress
from core.types.evaluation import BASELINE, AblationName, Run, RunRequest, Transcript, Variant

if TYPE_CHECKING:
    from core.jobs.events import EventLog

_SECONDS_BETWEEN_NEWS = 0.3
# So many errors in a row are not the cases' fault: a key is wrong, or a server is away.
_MOST_ERRORS_IN_A_ROW = 5
_NEED_A_MODEL: dict[AblationName, str] = {
    "repair": "it mends only a model's answers",
    "depth": "it sets how much a model reads",
}


class Runner:
    """With a `log`, it runs as that job."""

    def __init__(
        self,
        core: Context,
        user: User,
        request: RunRequest,
        run_id: str = "",
        progress: Progress = no_progress,
        log: "EventLog | None" = None,
    ) -> None:
        self._core, self._db, self._shown, self._log = core, core.db, progress, log
        self._trial = Trial(core, user, request, run_id, self._progress, self._check)
        self._suite = suite_named(request.suite)(self._trial)
        self._task, self._told_at, self._calls_then = ("Starting", 0, 0), 0.0, 0
        _check_request(self._trial, self._suite)
        try:
            self._loaded = self._suite.load()
        except OSError as error:
            raise BadInput(f"The data cannot be read: {error}") from None
        self.run = _planned(self._trial, self._suite, self._loaded)

    def carry_out(self) -> None:
        """Returns when the run is done. After any error, the caller ends it."""
        run, user = self.run, self._trial.user
        stored = runs.owned(self._db, user.id, run.run_id)
        finished = {(row.variant, row.number) for row in runs.rows(self._db, run.run_id)}
        if finished:
            _check_same(stored, run)
            run.variants, run.notices = stored.variants, stored.notices
        runs.save(self._db, run)
        try:
            for place, variant in enumerate(run.variants):
                numbers = [n for n in range(1, run.cases + 1) if (variant.key, n) not in finished]
                if numbers:
                    self._run_variant(place, variant, numbers)
            end_run(self._core, user.id, run.run_id, "done", finish=self._suite.finish)
        finally:
            self._suite.close()
            remove_scratch(self._core)

    def _run_variant(self, place: int, variant: Variant, numbers: Sequence[int]) -> None:
        run, errors = self.run, 0
        self._suite.prepare(variant)
        self._suite.prepared = True
        run.notices = list(dict.fromkeys(run.notices + self._trial.notices))
        runs.save(self._db, run)
        for number in numbers:
            done, total = place * run.cases + number - 1, len(run.variants) * run.cases
            self._progress("Running cases", done, total)
            result = self._run_case(number - 1)
            # Scored as a failure or left ungraded, the case would make the figures wrong.
            if refusal := self._trial.meter.refusal:
                raise refusal
            result.variant, result.number = variant.key, number
            runs.add_result(self._db, run.run_id, result)
            if self._log:
                self._log.progressed()
            errors = errors + 1 if result.error else 0
            if errors == min(_MOST_ERRORS_IN_A_ROW, run.cases):
                raise SourcebookError(f"One case after another failed. {result.error}")

    def _run_case(self, index: int) -> Transcript:
        began, first_call = time.perf_counter(), len(self._trial.calls)
        try:
            result = self._suite.run_case(index)
        except SourcebookError as error:
            if jobs.database_was_away(error):
                raise
            result = Transcript(case=self._loaded.cases[index], passed=False, error=str(error))
            result.scores = self._suite.scores_of_failure(index)
        if self._suite.timed:
            result.scores.setdefault("seconds", time.perf_counter() - began)
        if calls := self._trial.calls[first_call:]:
            result.scores.setdefault("cost_usd", total_usage(calls).cost_usd)
        return result

    def _progress(self, task: str, done: int, total: int) -> None:
        self._shown(task, done, total)
        if task != self._task[0]:
            self._told_at = 0.0
        self._task = task, done, total
        self._check()

    def _check(self) -> None:
        # After a billed call, a stop must be seen before the next one is made.
        calls, now = len(self._trial.calls), time.monotonic()
        if calls > self._calls_then or now - self._told_at >= _SECONDS_BETWEEN_NEWS:
            self._told_at, self._calls_then = now, calls
            if self._log:
                self._log.check()
            if not runs.advance(self._db, self._trial.run_id, *self._task):
                raise JobEnded


def _check_request(trial: Trial, suite: Suite) -> None:
    request, name = trial.request, trial.request.suite
    if not trial.user.is_owner and (request.data is not None or request.refit):
        raise Forbidden("Only the owner may use the server's files, or refit the check.")
    if request.data is not None and request.collection is not None:
        raise BadInput("Give either a data folder or a collection.")
    if request.data is not None and not _exists(trial):
        raise BadInput(f"There is no file or folder at {request.data[:300]!r}.")
    if request.collection is not None and not suite.takes_collection:
        raise BadInput(f"The {name} suite does not run on a collection.")
    if request.refit and (name != "claims" or request.data is None):
        raise BadInput("Only the claims suite refits, and only on data that you give it.")
    if other := [each for each in _ablations(request) if each not in suite.ablations]:
        offered = ", ".join(suite.ablations) or "none"
        raise BadInput(f"The {name} suite has no {other[0]} ablation. It has: {offered}.")
    if not all(model.strip() and model.isprintable() for model in request.embedding_models):
        raise BadInput("Name each embedding model.")
    # Any other name may be a folder on the server, a download, or a service that bills the owner.
    usual = {ENGLISH, MULTILINGUAL, trial.settings.embedding_model}
    if not trial.user.is_owner and not usual.issuperset(request.embedding_models):
        raise Forbidden(f"Only the owner may try other models than {', '.join(sorted(usual))}.")
    if suite.needs_model and not trial.has_model:
        raise BadInput(f"The {name} suite needs a language model. Connect one in Settings.")


def _exists(trial: Trial) -> bool:
    try:
        return bool(trial.request.data and trial.data and trial.data.exists())
    except OSError:
        return False


def _ablations(request: RunRequest) -> list[AblationName]:
    implied: list[AblationName] = ["embedding"] if request.embedding_models else []
    return list(dict.fromkeys([*request.ablations, *implied]))


def _planned(trial: Trial, suite: Suite, loaded: Loaded) -> Run:
    request, settings, headline = trial.request, trial.settings, suite.metrics[0].name
    if not loaded.cases:
        raise BadInput(f"{loaded.dataset} holds no cases.")
    run = Run(
        run_id=trial.run_id,
        suite=request.suite,
        request=request,
        dataset=loaded.dataset,
        data_hash=loaded.data_hash,
        models=loaded.models,
        settings=loaded.settings,
        cases=len(loaded.cases),
        headline=headline,
        about=list({metric.name: metric for metric in (*suite.metrics, *SPENDING)}.values()),
        variants=[Variant(key=BASELINE, label="Current settings")],
        task="Waiting to start",
        notices=list(loaded.notices),
        created_at=datetime.now(UTC),
    )
    if loaded.tuning:
        names = _ablations(request)
        for name, reason in _NEED_A_MODEL.items():
            if name in names and not trial.has_model:
                names.remove(name)
                run.notices.append(f"{grid.TITLES[name]} is not compared: {reason}.")
        choices = grid.Choices(
            chunks=[(settings.chunk_size, settings.chunk_overlap)],
            embedding_models=request.embedding_models or [ENGLISH, MULTILINGUAL],
        )
        run.variants, run.ablations = grid.lay_out(
            loaded.tuning, names, request.cross, choices, headline
        )
        if any(v.tuning and is_hosted_embedder(v.tuning.embedding_model) for v in run.variants):
            run.notices.append(
                "A hosted embedder is sent the passages. Its bill is on the Usage page."
            )
    run.estimate = total_estimate(suite.estimate(variant) for variant in run.variants)
    return run


def _check_same(stored: Run, now: Run) -> None:
    def basis(run: Run) -> object:
        return run.data_hash, run.models, run.settings, [each.tuning for each in run.variants]

    if basis(stored) != basis(Run.model_validate_json(now.model_dump_json())):
        raise Conflict("The run was interrupted, and its data or settings have changed since.")
