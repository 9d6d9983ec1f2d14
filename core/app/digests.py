"""Saved questions that run on a schedule, and show what is new since their last run."""

from datetime import UTC, datetime, time
from typing import TYPE_CHECKING, Any

from core.app.chat import Chat
from core.app.sharing import LOCAL_ORIGIN, full_address
from core.errors import BadInput, Conflict
from core.jobs import schedules
from core.jobs.context import Context
from core.store import digests
from core.store.digests import Saved, Timing
from core.types import Answer, Question, User
from core.types.digests import Digest, DigestHistory, DigestRequest, DigestRun
from core.wording import counted

if TYPE_CHECKING:
    from core.workflows.digest.job import DigestJob

MOST_DIGESTS = 100


class Digests:
    def __init__(self, core: Context) -> None:
        self._core, self._db = core, core.db

    def time_zones(self) -> list[str]:
        return schedules.time_zones()

    def named_schedule(self, cron: str) -> tuple[str, str, time] | None:
        return schedules.named(cron)

    def create(self, user: User, request: DigestRequest, origin: str = LOCAL_ORIGIN) -> Digest:
        """It first runs at its next tick. Workers notice it within seconds."""
        asked = Question(text=request.question, scope=request.scope, collection=request.collection)
        question = Chat(self._core).settled(user, asked)
        timing = _timing(request.schedule, request.time_zone)
        if question.scope != "documents" and self._core.settings().search_provider == "off":
            raise BadInput("Web search is off, so this digest could search only documents.")
        if len(digests.listing(self._db, user.id)) >= MOST_DIGESTS:
            raise Conflict(f"A user can have {MOST_DIGESTS} digests. Delete one first.")
        return self.digest(user, digests.create(self._db, user.id, question, timing), origin)

    def listing(self, user: User, origin: str = LOCAL_ORIGIN) -> list[Digest]:
        return [self._shown(saved, origin) for saved in digests.listing(self._db, user.id)]

    def digest(self, user: User, digest_id: str, origin: str = LOCAL_ORIGIN) -> Digest:
        return self._shown(self._owned(user, digest_id), origin)

    def history(self, user: User, digest_id: str, origin: str = LOCAL_ORIGIN) -> DigestHistory:
        return self._history(self._owned(user, digest_id), origin)

    def change(
        self,
        user: User,
        digest_id: str,
        *,
        paused: bool | None = None,
        schedule: str | None = None,
        time_zone: str | None = None,
    ) -> None:
        """What is None stays. Ticks that fell in a pause are not made up for."""
        saved = self._owned(user, digest_id)
        paused = saved.paused if paused is None else paused
        timing = _timing(
            saved.schedule if schedule is None else schedule,
            saved.time_zone if time_zone is None else time_zone,
        )
        if (paused, *timing[:2]) != (saved.paused, saved.schedule, saved.time_zone):
            digests.set_timing(self._db, saved.id, timing, paused=paused)

    def start(self, user: User, digest_id: str) -> None:
        """Have a worker run it now, paused or not, unless it is running."""
        self._runs().queue(self._owned(user, digest_id).id)

    def run(self, user: User, digest_id: str) -> DigestRun:
        """Run it now in the caller's thread."""
        if not (run_id := self._runs().directly(self._owned(user, digest_id))):
            raise Conflict("A run of this digest is under way, or is waiting for a worker.")
        for run in self.history(user, digest_id).runs:
            if run.id == run_id:
                return run
        raise Conflict("This run was interrupted. A worker will finish it.")

    def replace_feed(self, user: User, digest_id: str) -> None:
        digests.replace_token(self._db, self._owned(user, digest_id).id)

    def delete(self, user: User, digest_id: str) -> None:
        """With its runs. One that is under way starts no further step."""
        digests.delete(self._db, self._owned(user, digest_id).id)

    def feed(self, token: str, origin: str = LOCAL_ORIGIN) -> bytes:
        """A digest's news as Atom. The token stands in for the acting user."""
        from core.export.to_atom import write

        history = self._history(digests.by_token(self._db, token), origin)
        return write(history, full_address(self._core, origin, f"/digests?digest={history.id}"))

    def _history(self, saved: Saved, origin: str) -> DigestHistory:
        runs = [_run(row) for row in digests.runs(self._db, saved.id)]
        return DigestHistory(**dict(self._shown(saved, origin)), runs=runs)

    def _shown(self, saved: Saved, origin: str) -> Digest:
        path = f"/feeds/{saved.feed_token}"
        worked_out = {
            "schedule_words": schedules.in_words(saved.schedule),
            "next_run_at": None if saved.paused else saved.due_at,
            "feed_path": path,
            "feed_url": full_address(self._core, origin, path),
        }
        return Digest.model_validate(vars(saved) | worked_out)

    def _owned(self, user: User, digest_id: str) -> Saved:
        return digests.owned(self._db, user.id, digest_id)

    def _runs(self) -> "DigestJob":
        from core.workflows.digest.job import DigestJob

        return DigestJob(self._core)


def _timing(schedule: str, time_zone: str) -> Timing:
    fields, zone = schedules.cron_of(schedule), schedules.known_zone(time_zone)
    return fields, zone, schedules.next_tick(fields, zone, datetime.now(UTC))


def _run(row: dict[str, Any]) -> DigestRun:
    answer = Answer(**row["answer"])
    sources = counted(len(answer.sources), "source")
    if row["outcome"] == "failed":
        summary = "The run failed"
    elif row["outcome"] == "nothing_new":
        summary = "Nothing new" + f": {sources} only repeated old news" * bool(answer.sources)
    else:
        noun = "claim" if answer.mode == "model" else "quotation"
        claims = f"{counted(len(answer.claims), noun)} and " * bool(answer.claims)
        summary = f"New: {claims}{sources}"
    return DigestRun.model_validate(row | {"answer": answer, "summary": summary})
