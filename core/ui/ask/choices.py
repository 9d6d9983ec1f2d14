"""Where a question looks: its scope, collection, documents and web filters.

The thread stores them. A control saves each change at once, and is drawn from what is stored.
"""

import re
from collections.abc import Callable
from typing import Any, TypeVar

import streamlit as st
from pydantic import BaseModel

from core.app import running_app
from core.errors import SourcebookError
from core.types import CollectionInfo, DocumentFilter, Question, Scope, User
from core.types.limits import Choices, Limits, some_of
from core.ui.ask.asking import refuse
from core.ui.shell.markup import tag
from core.ui.shell.session import signed_in_user
from core.ui.shell.widgets import notice, show
from core.wording import counted

Asked = TypeVar("Asked", bound=Question)

_MOST_OFFERED = 5000
_SCOPES: dict[Scope, str] = {"documents": "Documents", "web": "Web", "both": "Both"}
_RECENCY: dict[str, str] = {
    "any": "Any time",
    "day": "Past day",
    "week": "Past week",
    "month": "Past month",
    "year": "Past year",
}


def usual_collection(offered: list[CollectionInfo]) -> str:
    return next((info for info in offered if info.documents), offered[0]).name


def collection_box(offered: list[CollectionInfo], **options: Any) -> str:
    chosen: str = st.selectbox(
        "Collection",
        [info.name for info in offered],
        label_visibility="collapsed",
        icon=":material/folder_open:",
        filter_mode=None,
        width=185 if any(info.shared_by for info in offered) else 145,
        **options,
    )
    return chosen


class Picker:
    def __init__(self, user: User, thread_id: str, *, begun: bool) -> None:
        self._user, self._id, self._begun, self._app = user, thread_id, begun, running_app()
        self._offered = self._app.library.collections(user, team=True)
        chosen, self._lost = self._stored()
        # A question goes by what its sender saw, whatever another tab has chosen since.
        self._seen: Choices = st.session_state.get(f"choices-{thread_id}", chosen)
        self._chosen = st.session_state[f"choices-{thread_id}"] = chosen
        self._removed = self._app.chat.removed_documents(user, chosen)

    def _stored(self) -> tuple[Choices, bool]:
        """And whether its collection is gone, so that the usual one stands in."""
        chat, usual = self._app.chat, usual_collection(self._offered)
        chosen = chat.choices(self._user, self._id) or Choices(
            scope=chat.default_scope(self._user, usual), collection=usual
        )
        if lost := all(info.name != chosen.collection for info in self._offered):
            chosen.collection = usual
        return chosen, lost

    @property
    def owns_collection(self) -> bool:
        own = (info.name for info in self._offered if not info.shared_by)
        return self._chosen.collection in own

    def applied_to(self, question: Asked) -> Asked:
        seen = self._seen
        place = {"thread_id": self._id, "scope": seen.scope, "collection": seen.collection}
        return question.model_copy(update=place | dict(seen.limits))

    def controls(self) -> None:
        chosen = self._chosen
        st.segmented_control(
            "Search in",
            list(_SCOPES),
            required=True,
            format_func=_SCOPES.__getitem__,
            label_visibility="collapsed",
            wrap=False,
            **self._bound("scope", chosen.scope, lambda new: self._save(scope=new)),
        )
        if self._offered[1:]:
            collection_box(self._offered, **self._bound("place", chosen.collection, self._move))
        if chosen.scope != "web":
            self._documents(chosen.limits)
        if chosen.scope != "documents":
            self._web_filters()

    def remarks(self) -> None:
        scope, names = self._chosen.scope, self._chosen.limits.documents
        if scope != "documents" and self._app.settings().search_provider == "off":
            owner = self._user.is_owner
            remedy = "Turn it on in Settings" if owner else "Ask the owner to turn it on"
            st.caption(f"Web search is off. {remedy}, or add documents and ask those.")
        if scope == "web":
            return
        if self._lost:
            st.caption(
                "This thread's collection was deleted or unshared. A follow-up asks another."
            )
        if self._removed:
            rest = [name for name in names if name not in self._removed]
            with st.container(horizontal=True, vertical_alignment="center"):
                show(notice("warning", f"Chosen, but no longer there: {some_of(self._removed)}."))
                way_out = "Keep to the rest" if rest else "Search all documents"
                st.button(way_out, on_click=self._limit, kwargs={"documents": rest})

    def _documents(self, limits: Limits) -> None:
        names, collection = limits.documents, self._chosen.collection
        listed = self._app.library.names(self._user, collection, limit=_MOST_OFFERED)
        offered = sorted({*listed, *names}, key=str.lower)
        parts = [counted(len(names), "document")] * bool(names)
        parts += ["attached files"] * bool(limits.attachments) + ["filtered"] * bool(limits.filter)
        if len(offered) < 2 and not parts:
            return
        label = ", ".join(parts).capitalize() or "All documents"
        with st.popover(
            label, icon=":material/description:", key="chosen-documents", size="medium"
        ):
            st.multiselect(
                "Ask only these documents",
                offered,
                placeholder="Add a document" if parts else "All documents",
                filter_mode="contains",
                width=320,
                **self._bound(f"only-{collection}", names, lambda new: self._limit(documents=new)),
            )
            if limits.filter:
                show(tag("p", "sb-muted", f"Only {limits.filter.in_words()}."))
                lifted = {"filter": DocumentFilter()}
                st.button("Remove the filter", on_click=self._limit, kwargs=lifted)

    def _web_filters(self) -> None:
        web = self._chosen.limits.web
        active = sum(map(bool, dict(web).values()))
        label = f"Filters ({active})" if active else "Filters"
        with st.popover(label, icon=":material/filter_list:", key="web-filters", size="medium"):
            self._domains("Only these sites", "domains", "python.org, wikipedia.org")
            self._domains("Never these sites", "exclude_domains", "example.com")
            st.selectbox(
                "Published",
                list(_RECENCY),
                format_func=_RECENCY.__getitem__,
                filter_mode=None,
                **self._bound(
                    "recency",
                    web.recency or "any",
                    lambda new: self._filter_web(recency=None if new == "any" else new),
                ),
            )
            st.toggle(
                "Show images",
                help="With Tavily. Your browser loads each image from the site that holds it.",
                **self._bound("images", web.images, lambda new: self._filter_web(images=new)),
            )

    def _domains(self, label: str, field: str, example: str) -> None:
        def typed(text: str) -> None:
            self._filter_web(**{field: re.findall(r"[^\s,;]+", text)})

        stored = ", ".join(getattr(self._chosen.limits.web, field))
        st.text_input(label, placeholder=example, **self._bound(field, stored, typed))

    def _bound(self, name: str, stored: object, changed: Callable[[Any], None]) -> dict[str, Any]:
        """A control's options, by which it shows `stored` and reports a change."""
        key = f"{name}-{self._id}"
        # Setting it needlessly would wipe out what is being typed.
        if st.session_state.get(key) != stored:
            st.session_state[key] = stored
        return {"key": key, "on_change": lambda: changed(st.session_state[key])}

    def _move(self, collection: str) -> None:
        """Chosen documents stay behind, and a scope that nobody chose follows the collection."""
        chat, scope = self._app.chat, self._chosen.scope
        if not self._begun and scope == chat.default_scope(self._user, self._chosen.collection):
            scope = chat.default_scope(self._user, collection)
        self._save(collection=collection, scope=scope)
        self._limit(documents=[], filter=DocumentFilter(), attachments=None)

    def _filter_web(self, **changes: object) -> None:
        self._save(lambda chosen: chosen.limits.web, **changes)

    def _limit(self, **changes: object) -> None:
        self._save(lambda chosen: chosen.limits, **changes)

    def _save(self, part: Callable[[Choices], BaseModel] = lambda c: c, **changes: object) -> None:
        """It runs as a callback, ahead of the script and so of its sign-in and error checks."""
        try:
            if signed_in_user() != self._user:
                return
            # The rest of what is shown may be out of date, and must not be stored again.
            stored, _ = self._stored()
            for name, value in changes.items():
                setattr(part(stored), name, value)
                setattr(part(self._chosen), name, value)
            self._app.chat.choose(self._user, self._id, stored)
        except SourcebookError as error:
            refuse(Question(text="", thread_id=self._id), error)
