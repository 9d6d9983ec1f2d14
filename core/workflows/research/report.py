"""A report as it grows: its parts, their claims, and what watchers have seen of them."""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from core.engine.citations.ledger import Ledger
from core.engine.citations.markers import literal
from core.engine.walk.quoting import Quote, claim_quoting
from core.types import Claim, ClaimChecked, Emit, Event, Reset, Token


def any_stands(claims: Sequence[Claim]) -> bool:
    return any(map(stands, claims))


def stands(claim: Claim) -> bool:
    """An unchecked claim has not failed: the checker may not read its language."""
    return claim.verdict in ("supported", "unchecked")


@dataclass
class Part:
    """Claims are only what a writer or a source said: headings and our own remarks are none."""

    text: str = ""
    claims: list[Claim] = field(default_factory=list)
    # While it is being written, watchers see nothing of the parts after it.
    is_open: bool = False

    def add(self, text: str, claims: Iterable[Claim] = ()) -> None:
        """The claims' offsets point into `text`."""
        self.claims += [_moved(claim, len(self.text)) for claim in claims]
        self.text += text

    def cite(self, words: str, claim: Claim) -> None:
        """Add words that stand for a claim, with its citations."""
        text = f"{words} {''.join(f'[{n}]' for n in claim.citations)}"
        self.add(text, [claim.model_copy(update={"start": 0, "end": len(text)})])


def _moved(claim: Claim, offset: int) -> Claim:
    return claim.model_copy(update={"start": claim.start + offset, "end": claim.end + offset})


def joined(parts: Iterable[Part]) -> Part:
    whole = Part()
    for part in parts:
        if part.text:
            whole.add("\n\n" * bool(whole.text))
            whole.add(part.text, part.claims)
    return whole


def heading(title: str, number: int | None = None) -> Part:
    """A numbered heading stands one level lower."""
    return Part(f"### {number}. {literal(title)}" if number else f"## {literal(title)}")


def quoted(quotes: Iterable[Quote], ledger: Ledger, query: str) -> Part:
    part = Part()
    for quote in quotes:
        part.add("\n\n> " if part.text else "> ")
        words = f"“{literal(quote.text)}”{literal(quote.scale)}"
        part.cite(words, claim_quoting(quote, ledger, query))
    return part


class Report:
    """Its parts may be written side by side. Watchers get them in order."""

    def __init__(self, emit: Emit) -> None:
        self.parts: list[Part] = []
        self._emit, self._shown = emit, ""
        self._marked: set[tuple[int, str]] = set()
        self._lock = threading.RLock()

    def show(self) -> None:
        """Bring watchers up to the text, also over steps that a resumed job did not run again."""
        with self._lock:
            ends = (at + 1 for at, part in enumerate(self.parts) if part.is_open)
            whole = joined(self.parts[: next(ends, None)])
            if not whole.text.startswith(self._shown):
                self._shown, self._marked = "", set()
                self._emit(Reset())
            if whole.text != self._shown:
                self._emit(Token(text=whole.text[len(self._shown) :]))
            self._shown = whole.text
            for claim in whole.claims:
                if (mark := (claim.start, claim.verdict)) not in self._marked:
                    self._marked.add(mark)
                    self._emit(ClaimChecked(claim=claim))

    def close(self, part: Part, written: Part) -> None:
        with self._lock:
            part.text, part.claims, part.is_open = written.text, list(written.claims), False
            self.show()

    def relay(self, part: Part, event: Event) -> None:
        """Take a writer's event as one of this part."""
        with self._lock:
            match event:
                case Reset():
                    part.text, part.claims = "", []
                case Token():
                    part.text += event.text
                case ClaimChecked():
                    part.claims.append(event.claim)
                case _:
                    self._emit(event)
            self.show()
