"""Read-only links to a thread, one of its answers or reports, or an explainer."""

from core.errors import Conflict, NotFound
from core.jobs.context import Context
from core.store import explainers, sharing, threads
from core.store.sharing import Share
from core.types import User
from core.types.sharing import Link

# Where `serve` listens unless it is told otherwise. A command cannot know better.
LOCAL_ORIGIN = "http://127.0.0.1:8501"


def full_address(core: Context, origin: str, path: str) -> str:
    """Under PUBLIC_URL, else under the address by which the caller reached the server."""
    return (core.settings().public_url or origin).rstrip("/") + path


class Sharing:
    def __init__(self, core: Context) -> None:
        self._core, self._db = core, core.db

    def share_thread(
        self, user: User, thread_id: str, turn_id: str | None = None, origin: str = LOCAL_ORIGIN
    ) -> Link:
        """The thread as it stands, or one turn. Asking again gives the same link, unchanged."""
        thread = threads.find(self._db, user.id, thread_id)
        if thread is None:
            raise threads.missing(thread_id)
        turns = [turn for turn in thread.turns if turn_id in (None, turn.id)]
        if turn_id is not None and not turns:
            raise NotFound("This thread has no such turn.")
        if all(turn.answer.status == "failed" for turn in turns):
            raise Conflict("There is no finished answer to share yet.")
        return self._link(sharing.create(self._db, user.id, thread.id, turn_id), origin)

    def share_explainer(self, user: User, job_id: str, origin: str = LOCAL_ORIGIN) -> Link:
        stored = explainers.owned(self._db, user.id, job_id)
        if stored.state != "approved":
            raise Conflict("Only an approved explainer can be shared.")
        return self._link(sharing.create(self._db, user.id, explainer_id=stored.id), origin)

    def links(self, user: User, origin: str = LOCAL_ORIGIN) -> list[Link]:
        return [self._link(share, origin) for share in sharing.listing(self._db, user.id)]

    def update(self, user: User, link_id: str, origin: str = LOCAL_ORIGIN) -> Link:
        """Let a link show its thread or turn as it stands now. Its address stays."""
        sharing.bring_up_to_date(self._db, sharing.owned(self._db, user.id, link_id))
        return self._link(sharing.owned(self._db, user.id, link_id), origin)

    def revoke(self, user: User, link_id: str) -> None:
        sharing.delete(self._db, sharing.owned(self._db, user.id, link_id))

    def page(self, token: str) -> bytes:
        """What a link shows, as HTML. The token stands in for the acting user."""
        from core.app.sharing.pages import shared_paper
        from core.export import export_paper

        return export_paper(shared_paper(self._db, sharing.by_token(self._db, token)), "html").data

    def dead_end(self) -> bytes:
        """The same page for every token that shows nothing, so that it tells no reason."""
        from core.export import Paper, Part, export_paper

        text = "It may have been revoked, or copied only in part. Ask its sender for a new one."
        paper = Paper("This link does not work", [Part(text=text, style="plain")], "Sourcebook")
        return export_paper(paper, "html").data

    def _link(self, share: Share, origin: str) -> Link:
        path = f"/shared/{share.token}"
        address = {"path": path, "url": full_address(self._core, origin, path)}
        return Link.model_validate(vars(share) | address | {"explainer_id": share.job_id})
