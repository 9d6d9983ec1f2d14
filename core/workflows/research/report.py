"""A report as it grows: its text, the claims in it, and the tokens that watchers have seen."""

from collections.abc import Iterator, Sequence
from contextlib import closing

from core.engine.citations.markers import literal
from core.jobs.steps import Result, Working
from core.types import Claim, ClaimChecked, Event, Reset, Token


def any_stands(claims: Sequence[Claim]) -> bool:
    """An unchecked claim has not failed: the checker may not read its language."""
    return any(claim.verdict in ("supported", "unchecked") for claim in claims)


class Report:
    """Claims are only what a writer or a source said: headings and our own remarks are none."""

    def __init__(self, *, streamed: bool = True) -> None:
        self.text = ""
        self.claims: list[Claim] = []
        self._streamed, self._shown = streamed, ""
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

    def show(self) -> Iterator[Event]:
        """Bring watchers up to the text, also over steps that a resumed job did not run again."""
        if not self._streamed:
            return
        shown, self._shown = self._shown, self.text
        if not self.text.startswith(shown):
            shown, self._marks_shown = "", 0
            yield Reset()
        if self.text != shown:
            yield Token(text=self.text[len(shown) :])
        new, self._marks_shown = self._marks[self._marks_shown :], len(self._marks)
        yield from (ClaimChecked(claim=claim) for claim in new)

    def relayed(self, writing: Working[Result]) -> Working[Result]:
        """Pass on a writer's events as those of the part that comes next in the report."""
        with closing(writing):
            try:
                while True:
                    match event := next(writing):
                        case Reset():
                            yield from self.show()
                        case ClaimChecked():
                            yield ClaimChecked(claim=self._moved(event.claim))
                        case _:
                            self._shown += event.text if isinstance(event, Token) else ""
                            yield event
            except StopIteration as end:
                result: Result = end.value
                return result

    def _moved(self, claim: Claim) -> Claim:
        offset = len(self.text)
        return claim.model_copy(update={"start": claim.start + offset, "end": claim.end + offset})
