"""What narrows a search: chosen documents, attached files and filters."""

from collections.abc import Sequence

from pydantic import BaseModel, Field

from core.types.basics import Recency, Scope

# Takes a purged name's place, so that the limit does not widen unseen.
PURGED = "(purged)"
_MOST_NAMED = 3


def some_of(names: Sequence[str]) -> str:
    named = ", ".join("a purged document" if n == PURGED else n for n in names[:_MOST_NAMED])
    return named + (f" and {more:,} more" if (more := len(names) - _MOST_NAMED) > 0 else "")


def _in_words(subject: str, conditions: dict[str, str | None]) -> str:
    given = [form.format(value) for form, value in conditions.items() if value]
    return f"{subject} {', '.join(given)}" if given else ""


class WebFilters(BaseModel):
    domains: list[str] = []
    exclude_domains: list[str] = []
    recency: Recency | None = None
    images: bool = False

    def in_words(self) -> str:
        conditions = {
            "from {}": some_of(self.domains),
            "not from {}": some_of(self.exclude_domains),
            "of the past {}": self.recency,
        }
        return _in_words("web pages", conditions)


class DocumentFilter(BaseModel):
    """Narrows a collection by what its documents say of themselves. Blank parts match all."""

    title: str = Field("", description="Part of the title, in any case.")
    author: str = Field("", description="Part of the author's name, in any case.")
    since: str = Field("", description="The first date: YYYY, YYYY-MM or YYYY-MM-DD.")
    until: str = Field("", description="The last date, in the same forms.")

    def __bool__(self) -> bool:
        return any((self.title, self.author, self.since, self.until))

    def in_words(self) -> str:
        conditions: dict[str, str | None] = {
            "with “{}” in the title": self.title,
            "by “{}”": self.author,
            "dated from {}": self.since,
            "dated up to {}": self.until,
        }
        return _in_words("documents", conditions)


class Limits(BaseModel):
    documents: list[str] = Field([], description="Names of the only documents to search.")
    filter: DocumentFilter = DocumentFilter()
    attachments: str | None = Field(
        None, description="An upload job, whose files join `documents` once they are read."
    )
    web: WebFilters = WebFilters()

    def within(self, scope: Scope | None) -> "Limits":
        """Those that bear on a search there."""
        if scope == "web":
            return Limits(web=self.web)
        limits = Limits(**{name: getattr(self, name) for name in Limits.model_fields})
        return limits.model_copy(update={"web": WebFilters()}) if scope == "documents" else limits

    def sentence(self) -> str:
        """Empty when nothing is limited."""
        attached = "the attached files" if self.attachments else ""
        parts = some_of(self.documents), attached, self.filter.in_words(), self.web.in_words()
        return f"Limited to {'; '.join(filter(None, parts))}." if any(parts) else ""


class Choices(BaseModel):
    """Where a thread's next question looks, unless it says otherwise."""

    scope: Scope
    collection: str
    limits: Limits = Limits()
