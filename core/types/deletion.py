"""What a deletion leaves behind."""

from typing import Literal

from pydantic import BaseModel, Field

from core.wording import counted

PlaceKind = Literal["thread", "explainer", "digest", "test case"]


class Place(BaseModel):
    """Something of the acting user's that holds words of what was deleted."""

    kind: PlaceKind
    id: str
    title: str


class Leftover(BaseModel):
    """A removed document or a deleted thread, and where words of it remain."""

    kind: Literal["document", "thread"]
    name: str = Field(description="The document's name, or the thread's id.")
    replaced: bool = Field(False, description="It is an earlier version of a document still there.")
    places: list[Place] = []
    others: int = Field(0, description="Other users' threads, explainers and digests.")

    @property
    def label(self) -> str:
        if self.kind == "thread":
            return f"Deleted thread {self.name}"
        return f"{self.name} (earlier version)" if self.replaced else self.name

    @property
    def whereabouts(self) -> list[str]:
        own = [f"{place.kind} “{place.title}”" for place in self.places]
        return own + [f"{counted(self.others, 'item')} of other users"] * bool(self.others)


class Erased(BaseModel):
    stays: list[Leftover] = Field([], description="What a purge would still remove.")
    purged: list[Leftover] = []
    notices: list[str] = Field([], description="What no purge removes, and what is still to go.")


class RemovedDocuments(Erased):
    removed: list[str]


class DeletedThread(Erased):
    deleted: str
