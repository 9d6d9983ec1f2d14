"""A report as it grows: its text, its claims, what watchers have seen, and its closing lines."""

from collections.abc import Sequence

from core.engine.citations.markers import literal
from core.types import Answer, Claim, ClaimChecked, Emit, Event, Reset, Scope, Token
from core.wording import counted


def any_stands(claims: Sequence[Claim]) -> bool:
    """An unchecked claim has not failed: the checker may not read its language."""
    return any(claim.verdict in ("supported", "unchecked") for claim in claims)


class Report:
    """Claims are only what a writer or a source said: headings and our own remarks are none."""

    def __init__(self, emit: Emit) -> None:
        self.text = ""
        self.claims: list[Claim] = []
        self._emit, self._shown = emit, ""
        self._marks: list[Claim] = []
        self._marks_shown = 0

    def add(self, text: str, claims: Sequence[Claim] = ()) -> None:
        """The claims' offsets point into `text`."""
        self.claims += [self._moved(claim) for claim in claims]
        self.text += text

    def paragraph(self, text: str = "", claims: Sequence[Claim] = ()) -> None:
        if self.text and not self.text.endswith("\n\n"):
            self.text += "\n\n"
        self.add(text, claims)

    def heading(self, title: str, number: int | None = None) -> None:
        """A numbered heading stands one level lower."""
        self.paragraph(f"### {number}. {literal(title)}" if number else f"## {literal(title)}")

    def mark(self, claim: Claim) -> None:
        """Note a verdict for watchers. The claim's offsets point into the whole report."""
        self._marks.append(claim)

    def show(self) -> None:
        """Bring watchers up to the text, also over steps that a resumed job did not run again."""
        shown, self._shown = self._shown, self.text
        if not self.text.startswith(shown):
            shown, self._marks_shown = "", 0
            self._emit(Reset())
        if self.text != shown:
            self._emit(Token(text=self.text[len(shown) :]))
        new, self._marks_shown = self._marks[self._marks_shown :], len(self._marks)
        for claim in new:
            self._emit(ClaimChecked(claim=claim))

    def relay(self, event: Event) -> None:
        """Pass on a writer's event as one of the part that comes next in the report."""
        match event:
            case Reset():
                self.show()
            case ClaimChecked():
                self._emit(ClaimChecked(claim=self._moved(event.claim)))
            case _:
                self._shown += event.text if isinstance(event, Token) else ""
                self._emit(event)

    def _moved(self, claim: Claim) -> Claim:
        offset = len(self.text)
        return claim.model_copy(update={"start": claim.start + offset, "end": claim.end + offset})


def closing(answer: Answer, gaps: list[str], scope: Scope, library: int) -> str:
    """Markdown to append. `library` is the number of documents that could be searched."""
    if failed := sum(bool(search.error) for search in answer.searches):
        gaps = [*gaps, f"{failed} of {len(answer.searches)} searches failed."]
    paragraphs = []
    if gaps or answer.mode == "model":
        listed = "\n".join(f"- {gap}" for gap in gaps)
        paragraphs = ["## What was not found", listed or "No sub-question was left open."]
    paragraphs.append(f"*This report draws on {_drawn_on(answer, scope, library)}.*")
    return "".join(f"\n\n{paragraph}" for paragraph in paragraphs)


def _drawn_on(answer: Answer, scope: Scope, library: int) -> str:
    cited = {n for claim in answer.claims for n in claim.citations}
    sources = [source for source in answer.sources if source.n in cited]
    pages = sum(source.document_id is None for source in sources)
    parts = []
    if scope != "web":
        parts.append(f"{len(sources) - pages} of {counted(library, 'document')}")
    if scope != "documents":
        parts.append(counted(pages, "web page"))
    return " and ".join(parts)
