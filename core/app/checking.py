"""Checks of the user's own drafts. A saved one is a thread, which `Chat` follows and stops."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace

from core import errors
from core.app.deletion import Erasing
from core.engine.citations.markers import without_markers
from core.errors import BadInput, NotFound, SourcebookError
from core.jobs import events
from core.jobs.context import Context
from core.jobs.steps import DirectSteps
from core.llm import total_usage
from core.store import checks, jobs, threads
from core.store.database import Connection, storable
from core.store.library import collections, documents
from core.types import DEFAULT_COLLECTION, CheckReport, Claim, Finished, PassageRef, Thread, User
from core.types.checks import (
    MOST_SOURCES,
    Attached,
    CheckInput,
    CheckQuestion,
    CheckRequest,
    CheckSetup,
    CheckSummary,
    Manuscript,
    SavedCheck,
)
from core.types.deletion import Erased
from core.types.exports import FORMATS, Download
from core.types.limits import Limits, some_of


@dataclass
class _Run:
    """A request that has passed every limit, with what a saved check adds to it."""

    question: CheckQuestion
    draft: Manuscript
    sources: list[CheckInput]
    # By name, the files that are not yet stored.
    unread: dict[str, bytes]
    collection_id: str | None
    earlier: Thread | None


class Checking:
    def __init__(self, core: Context) -> None:
        self._core, self._db = core, core.db

    def check(
        self, user: User, text: str, sources: Sequence[str], *, second_opinion: bool | None = None
    ) -> CheckReport:
        """Sources are numbered in their order, which is what a [2] in the text refers to."""
        request = CheckRequest(text, list(sources), second_opinion=second_opinion)
        return self.run(user, request)[0]

    def run(
        self, user: User, request: CheckRequest, *, save: bool = False
    ) -> tuple[CheckReport, Manuscript]:
        """Check in the caller's thread. Nothing is saved unless it runs to its result."""
        from core.engine.walk.tools import tools_for
        from core.workflows.check.inputs import numbered, read_source
        from core.workflows.check.job import as_turn
        from core.workflows.check.workflow import review

        run, run_id = self._prepared(user, request), str(uuid.uuid4())
        question, sources = run.question, []
        for at, each in enumerate(run.sources):
            if (source := each.source) is None:
                data = run.unread.get(each.name)
                if data is None:
                    data = self._core.originals.get(user.id, each.original_id or 0)
                source = read_source(Attached(each.name, data), request.password)
                run.sources[at] = CheckInput(each.name, source)
            sources.append(source)
        meter = self._core.meter(user.id, run_id, "check")
        tools = tools_for(self._core, user.id, question, DirectSteps(), meter)
        report = review(question, numbered(sources), tools)
        report.usage = total_usage(jobs.calls_of(self._db, run_id))
        if save or run.earlier:
            answer = as_turn(report, question, run.earlier.turns if run.earlier else [])
            word = self._stored(user, run.draft.word, FORMATS["docx"].media_type)
            with self._db.transaction() as connection:
                _open(connection, user, run)
                checks.add_draft(connection, user.id, answer.thread_id, run_id, run.draft, word)
                threads.add_turn(connection, user.id, run_id, question.text, answer, None)
            report.check_id = answer.thread_id
        return report, run.draft

    def start(self, user: User, request: CheckRequest, new_id: str | None = None) -> str:
        """Begin a saved run as a job, and return the job's id. `new_id` names a new check."""
        from core.workflows.check.job import CheckJob, passwords

        run, kind = self._prepared(user, request, new_id), CheckJob(self._core)
        check_id = run.question.thread_id or ""
        word = self._stored(user, run.draft.word, FORMATS["docx"].media_type)
        for at, each in enumerate(run.sources):
            if each.name in run.unread:
                original = self._stored(user, run.unread[each.name], "application/octet-stream")
                run.sources[at] = replace(each, original_id=original)
        with self._db.transaction() as connection:
            _open(connection, user, run)
            job_id = kind.create(connection, user.id, run.question, check_id)
            checks.add_draft(connection, user.id, check_id, job_id, run.draft, word)
        passwords[check_id] = request.password
        kind.begin(job_id)
        return job_id

    def wait(self, user: User, job_id: str) -> CheckReport:
        """If the run failed or was stopped, its error is raised."""
        *_, last = (None, *events.follow(self._db, jobs.owned(self._db, user.id, job_id)))
        if not isinstance(last, Finished):
            raise NotFound("The check was deleted before it was finished.")
        if last.error:
            known = (each for each in vars(errors).values() if isinstance(each, type))
            coded = (each for each in known if getattr(each, "code", "") == last.error_code)
            raise next(coded, SourcebookError)(last.error)
        return CheckReport(**dict(last), check_id=last.thread_id)

    def listing(self, user: User, limit: int = 50) -> list[CheckSummary]:
        """Newest first."""
        return checks.recent(self._db, user.id, limit)

    def thread(self, user: User, check_id: str) -> Thread:
        thread = threads.find(self._db, user.id, check_id)
        if thread is None or thread.kind != "check":
            raise NotFound(f"There is no check with the id '{storable(check_id)[:80]}'.")
        return thread

    def setup(self, user: User, check_id: str) -> CheckSetup:
        return self._setup(self.thread(user, check_id))

    def saved(self, user: User, check_id: str) -> SavedCheck:
        thread = self.thread(user, check_id)
        turn = next((t for t in reversed(thread.turns) if t.answer.status != "failed"), None)
        report = turn.answer if turn else CheckReport(claims=[], text="", sources=[])
        return SavedCheck(
            **{name: getattr(report, name) for name in ("claims", "text", "sources", "usage")},
            notices=report.notices,
            check_id=thread.id,
            title=thread.title,
            turn_id=turn.id if turn else None,
            checked_at=turn.created_at if turn else None,
            job_id=thread.running.job_id if thread.running else None,
            error=thread.turns[-1].answer.error if thread.turns else None,
            setup=self._setup(thread),
        )

    def delete(self, user: User, check_id: str) -> Erased:
        return Erasing(self._core).thread(user, self.thread(user, check_id).id)

    def commented(self, report: CheckReport, draft: Manuscript) -> Download:
        """The draft in Word, with a comment on each doubtful sentence."""
        from core.export.comments import commented_draft

        return commented_draft(_title(draft), draft, report)

    def second_opinions(self) -> tuple[bool, bool]:
        """Whether they are asked for by default, and whether they cover more than close calls."""
        from core.engine.check.judge.second_opinion import is_wanted, judges_every_claim

        return is_wanted(self._core.settings()), judges_every_claim(self._core.settings())

    def judge(self, user: User, pairs: Sequence[tuple[str, str]]) -> list[Claim]:
        """Each (claim, source) as a whole, however many sentences it has, on all cores."""
        from core.engine.check import Case, Evidence, checker
        from core.engine.check.verify import judged

        cases = [Case(storable(claim), [Evidence(storable(source))]) for claim, source in pairs]
        judgements = checker(self._core.settings()).judge_many(cases)
        return [
            judged(Claim(text=case.claim), judgement, [PassageRef(n=1, index=0)])
            for case, judgement in zip(cases, judgements, strict=True)
        ]

    def _setup(self, thread: Thread) -> CheckSetup:
        draft, _ = checks.draft(self._db, thread.id)
        sources = checks.sources(self._db, thread.id, with_files_text=False)
        return CheckSetup(
            draft=draft.text,
            draft_name=draft.name,
            pasted=[each.source.passages[0].text for each in sources if each.source],
            files=[each.name for each in sources if each.name],
            collection=thread.collection or None,
            documents=thread.limits.documents,
        )

    def _stored(self, user: User, data: bytes | None, media_type: str) -> int | None:
        return None if data is None else self._core.originals.put(user.id, data, media_type)

    def _prepared(self, user: User, request: CheckRequest, new_id: str | None = None) -> _Run:
        """What can be refused at once is refused here, before anything is stored."""
        from core.workflows.check.inputs import claims_of

        earlier = None if request.check_id is None else self.thread(user, request.check_id)
        if earlier and earlier.running:
            raise errors.Conflict("This check is still running. Wait for it, or stop it.")
        sources, unread = self._sources(request, earlier)
        name, chosen = _library(request, earlier)
        if len(sources) > MOST_SOURCES or not (sources or name):
            raise BadInput(
                f"Give from 1 to {MOST_SOURCES} sources to check against, or choose a collection."
            )
        collection_id = self._readable(user, name, chosen) if name else None
        draft = self._draft(user, request, earlier)
        claims_of(draft.text, len(sources), with_library=bool(name))
        question = CheckQuestion(
            text=earlier.title if earlier else _title(draft),
            draft=draft.text,
            thread_id=earlier.id if earlier else new_id or str(uuid.uuid4()),
            scope="documents",
            collection=name,
            documents=chosen,
            second_opinion=request.second_opinion,
        )
        return _Run(question, draft, sources, unread, collection_id, earlier)

    def _draft(self, user: User, request: CheckRequest, earlier: Thread | None) -> Manuscript:
        from core.workflows.check.inputs import read_draft

        if isinstance(request.draft, Attached):
            return read_draft(request.draft, request.password)
        if earlier:
            draft, original = checks.draft(self._db, earlier.id)
            if request.draft in (None, draft.text):
                word = self._core.originals.get(user.id, original) if original else None
                return replace(draft, word=word)
        return Manuscript(storable(request.draft or ""))

    def _sources(
        self, request: CheckRequest, earlier: Thread | None
    ) -> tuple[list[CheckInput], dict[str, bytes]]:
        from core.workflows.check.inputs import numbered, pasted_source

        held = checks.sources(self._db, earlier.id) if earlier else []
        pasted = [each for each in held if not each.name]
        if request.pasted is not None:
            pasted = [CheckInput("", pasted_source(text)) for text in request.pasted]
            numbered([each.source for each in pasted if each.source])
        wanted = request.kept_files
        files = {e.name: e for e in held if e.name and (wanted is None or e.name in wanted)}
        unread: dict[str, bytes] = {}
        for file in request.files:
            name = given = storable(file.name) or "file"
            # Files from two folders may share a name.
            for n in range(2, len(unread) + 2):
                name = f"{given} ({n})" if name in unread else name
            files[name], unread[name] = CheckInput(name), file.data
        return [*pasted, *files.values()], unread

    def _readable(self, user: User, name: str, chosen: list[str]) -> str:
        collection = collections.readable(self._db, user.id, name)
        if collection is None and name != DEFAULT_COLLECTION:
            raise collections.missing(self._db, user.id, name)
        if collection is None or not documents.count(self._db, collection.id):
            raise BadInput(f"The collection '{name}' has no documents to check against.")
        held = documents.by_name(self._db, collection.id, chosen)
        if gone := [each for each in chosen if each not in held]:
            raise NotFound(f"The collection '{name}' does not hold {some_of(gone)}.")
        return collection.id


def _library(request: CheckRequest, earlier: Thread | None) -> tuple[str, list[str]]:
    """The collection's name, empty for none, and its chosen documents."""
    name, chosen = (earlier.collection, earlier.limits.documents) if earlier else ("", [])
    if request.collection not in (None, name):
        name, chosen = storable(request.collection or ""), []
    if request.documents is not None:
        chosen = list(map(storable, request.documents))
    return name or (DEFAULT_COLLECTION if chosen else ""), chosen


def _title(draft: Manuscript) -> str:
    """The file's name, or the draft's opening words."""
    from core.export.reading import inline_text

    opening = next((line for line in draft.text.splitlines() if any(map(str.isalnum, line))), "")
    words = inline_text(without_markers(opening[:1000]).lstrip("#>-| \t"))
    return threads.title_for(draft.name or words) or "A draft"


def _open(connection: Connection, user: User, run: _Run) -> None:
    """Make the check or lock it, and note what it is checked against from now on."""
    asked, check_id = run.question, run.question.thread_id or ""
    if run.earlier and not threads.hold(connection, check_id):
        raise NotFound("The check has been deleted.")
    threads.open_thread(
        connection,
        *(user.id, check_id, asked.text, "documents", asked.collection or ""),
        *("check", Limits(documents=asked.documents), run.collection_id),
    )
    checks.set_sources(connection, user.id, check_id, run.sources)
