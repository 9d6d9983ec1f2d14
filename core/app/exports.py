"""Threads and reports as files."""

from collections.abc import Sequence
from pathlib import Path

from core.app.chat import Chat
from core.errors import Conflict, NotFound
from core.export import Paper, export_paper
from core.jobs.context import Context
from core.types import Thread, Turn, User
from core.types.exports import Download


def title_of(thread: Thread, turns: Sequence[Turn]) -> str:
    """Unless it was renamed, a thread's title is its first question cut short."""
    question = turns[0].question
    renamed = not " ".join(question.split()).startswith(thread.title.removesuffix("…"))
    return thread.title if renamed else question


class Exports:
    def __init__(self, core: Context) -> None:
        self._core = core

    def thread(
        self, user: User, thread_id: str, format: str, turn_id: str | None = None
    ) -> Download:
        """A whole thread, or one turn of it."""
        from core.export.threads import export_turns

        thread = Chat(self._core).thread(user, thread_id)
        turns = [turn for turn in thread.turns if turn_id in (None, turn.id)]
        if turn_id is not None and not turns:
            raise NotFound("This thread has no such turn.")
        if not turns:
            raise Conflict("This thread has no finished answer to export yet.")
        title = turns[0].question if turn_id else title_of(thread, turns)
        return export_turns(title, turns, format, self._fonts())

    def paper(self, paper: Paper, format: str) -> Download:
        return export_paper(paper, format, self._fonts())

    def _fonts(self) -> Path:
        return self._core.settings().sourcebook_home / "fonts"
