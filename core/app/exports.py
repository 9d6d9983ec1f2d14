"""Threads, reports and checks as files."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from core.app.chat import Chat
from core.errors import Conflict
from core.export import Paper, export_paper, known_format
from core.jobs.context import Context
from core.store import checks, threads
from core.types import Thread, Turn, User
from core.types.exports import CHECK_FORMATS, Download


def title_of(thread: Thread, turns: Sequence[Turn]) -> str:
    return thread.title if threads.is_named(thread) else turns[0].question


class Exports:
    def __init__(self, core: Context) -> None:
        self._core = core

    def thread(
        self, user: User, thread_id: str, format: str, turn_id: str | None = None
    ) -> Download:
        """A whole thread, or one turn of it in any version."""
        from core.export.threads import export_turns

        chat = Chat(self._core)
        thread = chat.thread(user, thread_id)
        turns = thread.turns if turn_id is None else chat.version(user, thread_id, turn_id)[:1]
        if thread.kind == "check":
            return self._check(user, thread, turns, format)
        if not turns:
            raise Conflict("This thread has no finished answer to export yet.")
        title = turns[0].question if turn_id else title_of(thread, turns)
        return export_turns(title, turns, format, self._fonts())

    def _check(self, user: User, thread: Thread, runs: Sequence[Turn], format: str) -> Download:
        """The last of the runs that finished. In Word, that is the draft itself with comments."""
        from core.export.comments import commented_draft
        from core.export.public import as_reviewed
        from core.export.threads import export_turns

        format = known_format(format, CHECK_FORMATS)
        run = next((run for run in reversed(runs) if run.answer.status != "failed"), None)
        if run is None:
            raise Conflict("This check has no finished run to export yet.")
        if format == "docx":
            draft, original = checks.draft(self._core.db, thread.id, run.id)
            word = self._core.originals.get(user.id, original) if original else None
            return commented_draft(
                draft.name or thread.title, replace(draft, word=word), run.answer
            )
        run = run.model_copy(update={"question": thread.title, "answer": as_reviewed(run.answer)})
        return export_turns(thread.title, [run], format, self._fonts())

    def paper(self, paper: Paper, format: str) -> Download:
        return export_paper(paper, format, self._fonts())

    def _fonts(self) -> Path:
        return self._core.settings().sourcebook_home / "fonts"
