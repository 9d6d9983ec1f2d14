"""Profile Q&A. A visitor is no user: the calls for visitors reach the owner's profile alone."""

import threading
import uuid
from functools import cached_property
from typing import TYPE_CHECKING

from core.app.accounts import network_of
from core.app.profile.editing import KIND, ProfileEditing
from core.errors import Forbidden
from core.jobs.context import Context
from core.store import accounts
from core.store import profile as store
from core.types import User
from core.types.profile import Asked, Overview, ProfileReply, Unanswered, Welcome

if TYPE_CHECKING:
    from core.workflows.profile.abuse import Gate
    from core.workflows.profile.contents import Snapshot


class Profile:
    def __init__(self, core: Context) -> None:
        self._core, self._db = core, core.db
        self._snapshots: dict[str, Snapshot] = {}
        self.edit = ProfileEditing(core)

    def ask(
        self,
        user: User,
        question: str,
        address: str | None = None,
        *,
        checked: bool = True,
        noted: bool = True,
    ) -> ProfileReply:
        """Ask one's own profile.

        `checked` applies the agent's abuse checks; `noted` keeps the question for the owner.
        """
        from core.workflows.profile.editing import question_key
        from core.workflows.profile.tools import Tools
        from core.workflows.profile.wording import checked_question
        from core.workflows.profile.workflow import answer

        question, profile = checked_question(question), self._snapshot(user)
        meter = self._core.meter(user.id, str(uuid.uuid4()), KIND)
        tools = Tools(self._core.settings(), self._core.retriever, profile, meter)
        reply = answer(question, self._db, tools, self._gate(user, address) if checked else None)
        if noted and not reply.defense:
            # An owner's own "does not say" needs no answer from them.
            given = None if reply.is_unknown and not reply.is_golden else reply.answer
            for asked, said in ({question: given} | dict.fromkeys(reply.unanswered or ())).items():
                store.note(self._db, profile.collection, question_key(asked), asked, said)
        return reply

    def ask_as_visitor(self, question: str, address: str | None) -> ProfileReply:
        owner = self._published()
        # The agent path has a stricter limit of its own.
        if not self._core.settings().enable_xai_reactor:
            self._gate(owner, address).pace()
        return self.ask(owner, question, address)

    def welcome(self, user: User | None = None) -> Welcome:
        """For the visitor page; the owner may see it before it is published."""
        from core.workflows.profile.contents import origin_of
        from core.workflows.profile.lookup import suggestions

        profile = self._snapshot(user if user and user.is_owner else self._published())
        return Welcome(
            name=profile.facts.name,
            headline=profile.facts.headline,
            suggestions=suggestions(profile),
            is_sample=any(origin_of(item) == "sample" for item in profile.items),
        )

    def overview(self, user: User) -> Overview:
        from core.workflows.profile.lookup import FACTS

        profile = self._snapshot(user)
        return Overview(
            **dict(self.welcome(user)),
            texts=profile.texts,
            pairs=list(profile.pairs.values()),
            topics=[
                name
                for name, fact in FACTS.items()
                if (said := fact(profile.facts)) and said.passages
            ],
            cvs=profile.facts.cvs,
            exposed=profile.exposed,
            withheld=profile.facts.withheld,
            published=self._core.settings().profile_published,
        )

    def warm_up(self) -> None:
        """In the background, if visitors may come."""
        if self._core.settings().profile_published:
            threading.Thread(target=self.edit.prepare_models, name="warm", daemon=True).start()

    def unanswered(self, user: User) -> list[Unanswered]:
        """Most asked first."""
        waiting = (Unanswered(**dict(q)) for q in self.questions(user) if q.answer is None)
        return sorted(waiting, key=lambda question: -question.times)

    def questions(self, user: User) -> list[Asked]:
        """Each with the reply that it got, latest first."""
        return store.questions(self._db, self.edit.collection(user))

    def dismiss(self, user: User, ids: list[int]) -> None:
        store.dismiss(self._db, self.edit.collection(user), ids)

    def _gate(self, user: User, address: str | None) -> "Gate":
        from core.workflows.profile.abuse import Gate

        return Gate(self._db, self._core.settings(), user.id, network_of(address))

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
