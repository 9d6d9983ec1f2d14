"""Profile Q&A. A visitor is no user: the calls for visitors reach the owner's profile alone."""

import uuid
from functools import cached_property, partial
from typing import TYPE_CHECKING

from core.app.accounts import network_of
from core.app.context import Context
from core.app.profile_editing import ProfileEditing
from core.errors import Forbidden
from core.store import accounts, jobs
from core.store import profile as store
from core.types import User
from core.types.profile import Overview, ProfileReply, Unanswered, Welcome

if TYPE_CHECKING:
    from core.workflows.profile.contents import Snapshot

KIND = "profile"


class Profile:
    def __init__(self, core: Context) -> None:
        self._core, self._db = core, core.db
        self._snapshots: dict[str, Snapshot] = {}
        self.edit = ProfileEditing(core)

    def ask(
        self, user: User, question: str, address: str | None = None, *, checked: bool = True
    ) -> ProfileReply:
        """Ask one's own profile. The agent's abuse checks apply unless `checked` is off."""
        return self._answer(user, question, address, checked=checked, paced=False)

    def ask_as_visitor(self, question: str, address: str | None) -> ProfileReply:
        return self._answer(self._published(), question, address, checked=True, paced=True)

    def welcome(self, user: User | None = None) -> Welcome:
        """For the visitor page; the owner may see it before it is published."""
        from core.workflows.profile.contents import origin_of
        from core.workflows.profile.grounded import suggestions

        profile = self._snapshot(user if user and user.is_owner else self._published())
        return Welcome(
            name=profile.facts.name,
            headline=profile.facts.headline,
            suggestions=suggestions(profile),
            is_sample=any(origin_of(item) == "sample" for item in profile.items),
        )

    def overview(self, user: User) -> Overview:
        from core.workflows.profile.templates import TEMPLATES

        profile = self._snapshot(user)
        return Overview(
            **dict(self.welcome(user)),
            texts=profile.texts,
            pairs=list(profile.pairs.values()),
            topics=[each.name for each in TEMPLATES if each.answer(profile.facts)],
            published=self._core.settings().profile_published,
        )

    def unanswered(self, user: User) -> list[Unanswered]:
        """Most asked first."""
        return store.unanswered(self._db, self.edit.collection(user))

    def dismiss(self, user: User, ids: list[int]) -> None:
        store.dismiss(self._db, self.edit.collection(user), ids)

    def _answer(
        self, user: User, question: str, address: str | None, *, checked: bool, paced: bool
    ) -> ProfileReply:
        from core.workflows.profile.abuse import Gate
        from core.workflows.profile.editing import question_key
        from core.workflows.profile.tools import Tools
        from core.workflows.profile.wording import checked_question
        from core.workflows.profile.workflow import answer

        question, settings = checked_question(question), self._core.settings()
        gate = Gate(self._db, settings, user.id, network_of(address))
        if paced and not settings.enable_xai_reactor:
            gate.pace()
        profile = self._snapshot(user)
        record = partial(jobs.record_call, self._db, user.id, str(uuid.uuid4()), KIND)
        tools = Tools(settings, self._core.retriever, profile, record)
        reply = answer(question, self._db, tools, gate if checked else None)
        key = question_key(question)
        if reply.is_unknown:
            store.note_unanswered(self._db, profile.collection, key, question)
        elif not (reply.cached or reply.defense):
            store.note_answered(self._db, profile.collection, [key])
        return reply

    @cached_property
    def _owner(self) -> User:
        return accounts.owner(self._db)

    def _published(self) -> User:
        if not self._core.settings().profile_published:
            raise Forbidden("This profile is not published.")
        return self._owner

    def _snapshot(self, user: User) -> "Snapshot":
        """Read again whenever any process has changed the collection."""
        from core.workflows.profile.contents import Snapshot

        now = self.edit.collection(user)
        known = self._snapshots.get(user.id)
        if known is None or known.collection != now:
            known = self._snapshots[user.id] = Snapshot(now, store.items(self._db, now.id))
        return known
