"""Holds model calls to the daily budgets, across processes, and puts each on record."""

import logging
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import suppress

from core import logs
from core.config import Settings
from core.errors import BudgetHeld, BudgetSpent, Forbidden, Unavailable
from core.llm.usage import Meter, Onlooker, Record
from core.store import jobs
from core.store.database import Database
from core.store.usage import budgets as usage_budgets
from core.store.usage.budgets import LAPSE_SECONDS, Rules, Spent
from core.types import Estimate, ModelCall
from core.types.usage import Budget, time_to_reset
from core.wording import counted, dollars

logger = logging.getLogger(__name__)

_FRESH_SECONDS = 1.0
_POLL_SECONDS = 0.25
# Long enough to outlast what a killed process had set aside.
_SHORTEST_PATIENCE_SECONDS = 1.5 * LAPSE_SECONDS


class DailyBudgets:
    """Another process's change of a budget shows within a second."""

    def __init__(self, db: Database, settings: Callable[[], Settings]) -> None:
        self.db, self._settings = db, settings
        self._rules: tuple[float, Rules] | None = None

    def forget(self) -> None:
        self._rules = None

    def default(self) -> Budget:
        settings = self._settings()
        return Budget(usd=settings.budget_user_usd, tokens=settings.budget_user_tokens)

    def total(self) -> Budget:
        settings = self._settings()
        return Budget(usd=settings.budget_total_usd, tokens=settings.budget_total_tokens)

    def of(self, owner_id: str) -> Budget:
        known, now = self._rules, time.monotonic()
        if known is None or now - known[0] > _FRESH_SECONDS:
            # Other threads go on with the old ones meanwhile, rather than all asking at once.
            self._rules = known and (now, known[1])
            known = self._rules = (now, usage_budgets.rules(self.db))
        if owner_id in known[1].disabled:
            raise Forbidden("This account is disabled.")
        return known[1].own.get(owner_id) or self.default()

    def check(self, owner_id: str) -> None:
        """Raises if this user's budget, or the total, is used up."""
        own, total = self.of(owner_id), self.total()
        if not (own.is_set or total.is_set):
            return
        name = usage_budgets.name_of(self.db, owner_id)
        each, together = usage_budgets.spent_today(self.db)
        if reached := _reached(own, each.get(owner_id, Spent())):
            raise _refusal(f"of “{name}”", "{} is used up ({} spent)".format(*reached))
        if reached := _reached(total, together):
            raise _refusal("of all users together", f"{reached[0]} is used up")

    def reserve(self, owner_id: str, at_most: Callable[[], Estimate]) -> str | None:
        """Set aside the most that a call may use; None if no budget applies.

        While only other calls' reservations are in the way, it waits: most use far less.
        """
        own, total = self.of(owner_id), self.total()
        if not (own.is_set or total.is_set):
            return None
        estimate, call_id = at_most(), str(uuid.uuid4())
        most = Spent(estimate.cost_usd or 0, estimate.input_tokens + estimate.output_tokens)
        until = time.monotonic() + max(self._settings().llm_timeout, _SHORTEST_PATIENCE_SECONDS)
        while not usage_budgets.reserve(self.db, call_id, owner_id, most, own, total):
            self.check(owner_id)
            if time.monotonic() > until:
                raise BudgetHeld(
                    "What is left of today's budget is set aside for model calls that are still "
                    "under way. Try again when they have ended."
                )
            time.sleep(_POLL_SECONDS)
            Onlooker.current().check()
            own, total = self.of(owner_id), self.total()
        return call_id


class BudgetMeter(Meter):
    """For one run's calls. `refusal` is its last one, which a workflow may have made a notice."""

    def __init__(self, budgets: DailyBudgets, owner_id: str, run_id: str | None, kind: str) -> None:
        super().__init__(self._save)
        self._budgets, self._db = budgets, budgets.db
        self._owner_id, self._run_id, self._kind = owner_id, run_id, kind
        self.calls: list[ModelCall] = []
        self.refusal: BudgetSpent | None = None

    def admit(self, at_most: Callable[[], Estimate], /) -> Record:
        try:
            call_id = self._budgets.reserve(self._owner_id, at_most)
        except BudgetSpent as refusal:
            self.refusal = refusal
            logger.warning("A budget refused a model call", extra=self._tags())
            raise
        return self._save if call_id is None else self._holding(call_id)

    def _holding(self, call_id: str) -> Record:
        ended = threading.Event()

        def renew() -> None:
            while not ended.wait(LAPSE_SECONDS / 3):
                with suppress(Unavailable):
                    usage_budgets.renew(self._db, call_id)

        def settle(call: ModelCall) -> None:
            ended.set()
            # In this order, so that the call is at no moment left out of the count.
            self._save(call)
            usage_budgets.release(self._db, call_id)

        threading.Thread(target=renew, name="budget", daemon=True).start()
        return settle

    def _save(self, call: ModelCall) -> None:
        self.calls.append(call)
        figures = call.model_dump() | {"seconds": round(call.seconds, 3)}
        logger.info("Model call", extra=self._tags(**figures))
        run_id = self._run_id or str(uuid.uuid4())
        jobs.record_call(self._db, self._owner_id, run_id, self._kind, call)

    def _tags(self, **more: object) -> dict[str, object]:
        run = {"run_id": self._run_id} if self._run_id else {}
        return logs.fields(**run, kind=self._kind, user_id=self._owner_id, **more)


def embedding_meter(db: Database, settings: Settings, owner_id: str) -> Meter:
    """A hosted embedder's calls are a kind of their own, and belong to no run."""
    return BudgetMeter(DailyBudgets(db, lambda: settings), owner_id, None, "embedding")


def _reached(budget: Budget, spent: Spent) -> tuple[str, str] | None:
    if budget.usd is not None and spent.usd >= budget.usd:
        return f"{dollars(budget.usd)},", dollars(spent.usd)
    if budget.tokens is not None and spent.tokens >= budget.tokens:
        return f"{counted(budget.tokens, 'token')},", f"{spent.tokens:,}"
    return None


def _refusal(whose: str, what: str) -> BudgetSpent:
    return BudgetSpent(
        f"The daily budget {whose}, {what}. It resets at {time_to_reset()}. "
        "The owner can raise it on the Usage page."
    )
