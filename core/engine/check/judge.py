"""The checker: takes a claim apart, weighs each sentence, and reports on the weakest."""

import logging
import threading
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from core.config import Settings
from core.encoders.runtime import load_once, on_all_cores
from core.encoders.traffic import traffic
from core.engine.check.judgement import Case, Evidence, Judgement
from core.engine.check.layout import laid_out
from core.engine.check.model import EntailmentModel
from core.engine.check.parameters import Parameters, load_parameters, refitted_path
from core.engine.check.selection import Source, prepared
from core.engine.check.settling import settle
from core.engine.check.signals import measure
from core.engine.check.statements import Statement, statements
from core.engine.check.verbatim import find_repeat
from core.engine.check.verdicts import Observation, conclude
from core.engine.check.wording import language
from core.errors import SourcebookError, Unavailable

logger = logging.getLogger(__name__)

_REMEMBERED = 2048
_RETRY_SECONDS = 60


class Checker:
    """The model loads at the first claim that needs it, or at `load`."""

    def __init__(self, model: str, cache: Path, parameters: Parameters) -> None:
        self.parameters = parameters
        self._model = load_once(lambda: EntailmentModel(model, cache))
        self._failure: SourcebookError | None = None
        self._failed_at = 0.0
        self._loading = threading.Lock()
        self._observed = lru_cache(_REMEMBERED)(self._observe)

    def load(self) -> None:
        """Unlike `judge`, raises if the model cannot be loaded."""
        self._loaded()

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

    def observe(self, case: Case) -> list[Observation]:
        """What is known of each sentence before it is weighed; a refit starts from here."""
        sources = tuple(
            Evidence(_valid(each.text), _valid(each.title), each.passages) for each in case.sources
        )
        return [
            self._observed(statement, sources, case.sums)
            for statement in statements(_valid(case.claim), _valid(case.before))
        ]

    @traffic.check()
    def _observe(
        self, statement: Statement, evidence: tuple[Evidence, ...], sums: tuple[str, ...] = ()
    ) -> Observation:
        sources = [prepared(laid_out(each).evidence) for each in evidence]
        if not any(source.sentences for source in sources):
            return Observation(statement.written)
        repeat = find_repeat(statement, sources)
        if repeat and (repeat.asserted or repeat.disowned):
            return Observation(statement.written, repeat=repeat)
        settled = settle(statement, sources, sums)
        if not settled:
            return self._read(statement, sources)
        observed = Observation(statement.written)
        if settled.facts:
            observed = self._read(statement, [*sources, Source(Evidence(settled.facts))])
        return replace(observed, settled=settled)

    def _read(self, statement: Statement, sources: list[Source]) -> Observation:
        foreign = [source.language != "en" for source in sources if source.sentences]
        foreign_claim = language(statement.readings[0]) != "en"
        if (foreign_claim or any(foreign)) and not self._loaded().multilingual:
            if foreign_claim or all(foreign):
                return Observation(statement.written, unread=True)
            sources = [each if each.language == "en" else Source(Evidence("")) for each in sources]
        else:
            foreign = []
        readings = []
        for reading in statement.readings:
            readings.append(measure(reading, statement.topic, sources, self._loaded().chances))
            if readings[-1].features["entailment"] > 0 and not readings[-1].findings:
                break
        return Observation(statement.written, readings, unread=any(foreign))

    def _loaded(self) -> EntailmentModel:
        """A model that would not load is not tried again for every sentence."""
        with self._loading:
            if self._failure and time.monotonic() - self._failed_at < _RETRY_SECONDS:
                raise Unavailable(str(self._failure))
            try:
                return self._model()
            except SourcebookError as error:
                self._failure, self._failed_at = error, time.monotonic()
                raise


def _valid(text: str) -> str:
    """The tokenisers refuse lone surrogates. Each becomes one "?", so offsets hold."""
    return text.encode(errors="replace").decode()


@load_once
def _checker(model: str, cache: Path, refitted: Path, _changed_at: float) -> Checker:
    return Checker(model, cache, load_parameters(model, refitted))


def checker(settings: Settings) -> Checker:
    """One for each model in a process. A refit takes effect without a restart."""
    refitted = refitted_path(settings)
    changed_at = refitted.stat().st_mtime if refitted.is_file() else 0
    return _checker(settings.check_model, settings.sourcebook_cache, refitted, changed_at)
