"""Threads and reports as files."""

from collections.abc import Sequence
from pathlib import Path

from core.app.chat import Chat
from core.errors import Conflict
from core.export import Paper, export_paper
from core.jobs.context import Context
from core.store import threads
from core.types import Thread, Turn, User
from core.types.exports import Download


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
        if not turns:
            raise Conflict("This thread has no finished answer to export yet.")
        title = turns[0].question if turn_id else title_of(thread, turns)
        return export_turns(title, turns, format, self._fonts())

    def paper(self, paper: Paper, format: str) -> Download:
        return export_paper(paper, format, self._fonts())

    def _fonts(self) -> Path:
        return self._core.settings().sourcebook_home / "fonts"
