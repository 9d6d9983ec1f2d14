"""The checker: takes a claim apart, weighs each sentence, and reports on the weakest."""

import logging
import time
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Generic, TypeVar

from core.config import Settings
from core.encoders.embedder import local_embedder
from core.encoders.runtime import load_once, on_all_cores
from core.encoders.traffic import traffic
from core.engine.check.entailment import Signals, measure, measure_foreign
from core.engine.check.entailment.model import (
    EntailmentModel,
    Parameters,
    load_parameters,
    refitted_path,
)
from core.engine.check.figures import check_figures
from core.engine.check.judgement import Case, Evidence, Judgement
from core.engine.check.layout import laid_out
from core.engine.check.sources import Source, prepared, weak_cache
from core.engine.check.statements import Statement, has_a_part, parts, plain, statements
from core.engine.check.verbatim import find_repeat
from core.engine.check.verdicts import Observation, conclude, passes
from core.engine.check.wording import language
from core.errors import SourcebookError, Unavailable

Model = TypeVar("Model")
logger = logging.getLogger(__name__)

_RETRY_SECONDS = 60
# The check works without these, so a machine that is offline is held up less often.
_RETRY_EXTRAS_SECONDS = 900
_ENGLISH_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
_MULTILINGUAL_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_ENGLISH_ONLY = "The checker reads only English, apart from word-for-word quotations."


class OnDemand(Generic[Model]):
    """A model that loads when first needed. After a failure, not every sentence tries again."""

    def __init__(self, load: Callable[[], Model], retry_seconds: float) -> None:
        self._load, self._retry_seconds = load, retry_seconds
        self._model: Model | None = None
        self._failure, self._retry_at = "", 0.0

    @property
    def would_load(self) -> bool:
        return self._model is None and time.monotonic() >= self._retry_at

    def get(self) -> Model:
        if self._model is None:
            if not self.would_load:
                raise Unavailable(self._failure)
            try:
                self._model = self._load()
            except SourcebookError as error:
                self._failure = str(error)
                self._retry_at = time.monotonic() + self._retry_seconds
                raise
        return self._model

    def or_none(self) -> Model | None:
        try:
            return self.get()
        except SourcebookError:
            return None


class _NotYetLoaded(Exception):
    """Loading may take minutes, which must not be spent in one of the few slots for checks."""


class Checker:
    """Each model loads at the first claim that needs it; the main one also at `load`.

    `multilingual` holds the name and the parameters of the model for other languages.
    """

    def __init__(
        self,
        model: str,
        cache: Path,
        parameters: Parameters,
        multilingual: Parameters | None = None,
    ) -> None:
        self.parameters, self._multilingual = parameters, multilingual
        self._model = OnDemand(lambda: EntailmentModel(model, cache), _RETRY_SECONDS)
        self._foreign_model: OnDemand[EntailmentModel] | None = None
        if multilingual:
            load = partial(EntailmentModel, multilingual.model, cache, "CHECK_MULTILINGUAL_MODEL")
            self._foreign_model = OnDemand(load, _RETRY_EXTRAS_SECONDS)
        self._embedder, self._foreign_embedder = (
            OnDemand(partial(local_embedder, name), _RETRY_EXTRAS_SECONDS)
            for name in (_ENGLISH_EMBEDDER, _MULTILINGUAL_EMBEDDER)
        )
        # A draft's sentences are checked again when it is whole. This goes with their sources.
        self._seen: Callable[[Source], dict[Hashable, Observation]] = weak_cache(lambda _: {})

    def load(self) -> None:
        """Unlike `judge`, raises if the model cannot be loaded."""
        self._model.get()

    def judge(
        self, claim: str, sources: Sequence[Evidence], before: str = "", sums: tuple[str, ...] = ()
    ) -> Judgement:
        try:
            observed = self.observe(Case(claim, sources, before, sums))
            return conclude(observed, sources, self.parameters)
        except SourcebookError as error:
            return Judgement("unchecked", note=f"The check could not run. {error}")
        except Exception as error:
            logger.exception("The claim check failed.")
            return Judgement("unchecked", note=f"The check failed ({type(error).__name__}).")

    def judge_many(self, cases: Sequence[Case]) -> list[Judgement]:
        """Each case may also be a plain (claim, sources) or (claim, sources, before)."""
        return on_all_cores(lambda case: self.judge(*case), cases)

    def supports_part(self, claim: str, sources: Sequence[Evidence]) -> bool:
        """Whether the sources bear out some of a claim, if not all of it."""
        text = plain(_valid(claim))
        sentences = (sentence for each in sources for sentence in _source(each).sentences)
        return has_a_part(text, sentences) or any(
            self.judge(part, sources).verdict == "supported" for part in parts(text)
        )

    def observe(self, case: Case) -> list[Observation]:
        """What is known of each sentence before it is weighed; a refit starts from here."""
        sources = [_source(each) for each in case.sources]
        seen = self._seen(sources[0]) if sources else {}
        serials, observed = tuple(source.serial for source in sources), []
        for statement in statements(_valid(case.claim), _valid(case.before)):
            key = (statement, serials, case.sums)
            while key not in seen:
                try:
                    seen[key] = self._observe(statement, sources, case.sums)
                except _NotYetLoaded as waiting:
                    waiting.args[0].or_none()
            observed.append(seen[key])
        return observed

    @traffic.check()
    def _observe(
        self, statement: Statement, sources: list[Source], sums: tuple[str, ...] = ()
    ) -> Observation:
        if not _has_text(sources):
            return Observation(statement.written)
        repeat = find_repeat(statement, sources)
        if repeat and (repeat.asserted or repeat.disowned):
            return Observation(statement.written, repeat=repeat)
        by_code = check_figures(statement, sources, sums)
        if not by_code:
            return self._read(statement, sources)
        observed = Observation(statement.written)
        if by_code.facts:
            observed = self._read(statement, [*sources, Source(Evidence(by_code.facts))])
        return replace(observed, by_code=by_code)

    def _read(self, statement: Statement, sources: list[Source]) -> Observation:
        """An English sentence is read against the English sources first, then the others."""
        if self._model.would_load:
            raise _NotYetLoaded(self._model)
        model, nothing = self._model.get(), Source(Evidence(""))
        readings: list[Signals] = []
        if language(statement.readings[0]) == "en":
            english = [each if each.language == "en" else nothing for each in sources]
            sources = [nothing if each.language == "en" else each for each in sources]
            for reading in statement.readings if _has_text(english) else ():
                embedder = self._embedder.or_none
                readings.append(measure(reading, statement.topic, english, model.chances, embedder))
                if readings[-1].features["entailment"] > 0 and not readings[-1].findings:
                    break
            if not _has_text(sources) or any(passes(each, self.parameters) for each in readings):
                return Observation(statement.written, readings)
        try:
            foreign = self._read_foreign(statement.readings[0], sources, model)
        except SourcebookError as error:
            return Observation(statement.written, readings, unread=f"{_ENGLISH_ONLY} {error}")
        if foreign is None:
            return Observation(statement.written, readings, unread=_ENGLISH_ONLY)
        return Observation(statement.written, [*readings, foreign])

    def _read_foreign(
        self, claim: str, sources: list[Source], model: EntailmentModel
    ) -> Signals | None:
        parameters = None
        if not model.multilingual:
            if not self._foreign_model:
                return None
            if self._foreign_model.would_load:
                raise _NotYetLoaded(self._foreign_model)
            model, parameters = self._foreign_model.get(), self._multilingual
        # With two sentences or fewer there is nothing to choose.
        embedder = None
        if sum(len(source.sentences) for source in sources) > 2:
            if self._foreign_embedder.would_load:
                raise _NotYetLoaded(self._foreign_embedder)
            embedder = self._foreign_embedder.or_none()
        signals = measure_foreign(claim, sources, model.chances, embedder)
        return replace(signals, parameters=parameters)


def _has_text(sources: Sequence[Source]) -> bool:
    return any(source.sentences for source in sources)


@weak_cache
def _source(given: Evidence) -> Source:
    valid = Evidence(_valid(given.text), _valid(given.title), given.passages)
    return prepared(laid_out(given if valid == given else valid).evidence)


def _valid(text: str) -> str:
    """The tokenisers refuse lone surrogates. Each becomes one "?", so offsets hold."""
    return text.encode(errors="replace").decode()


@load_once
def _checker(cache: Path, *models: tuple[str, Path, float]) -> Checker:
    main, *other = (load_parameters(name, refitted) for name, refitted, _ in models)
    return Checker(main.model, cache, main, *other)


def checker(settings: Settings) -> Checker:
    """One for each model in a process. A refit takes effect without a restart."""
    names = [settings.check_model]
    if settings.check_multilingual_model.lower() != "none":
        names.append(settings.check_multilingual_model)
    models = []
    for name in names:
        refitted = refitted_path(settings, name)
        models.append((name, refitted, refitted.stat().st_mtime if refitted.is_file() else 0))
    return _checker(settings.sourcebook_cache, *models)
