"""An answer's events, shown in a terminal."""

import sys
import textwrap

from core.cli.output import note, say
from core.cli.verdicts import show_verdicts
from core.types import Answer, Event, Reset, Source, Token


class Terminal:
    """Streams an answer's text to a terminal. A pipe gets only the final text, which may differ."""

    def __init__(self) -> None:
        self.shown = ""

    def emit(self, event: Event) -> None:
        if isinstance(event, Token) and sys.stdout.isatty():
            say(event.text, end="")
            self.shown += event.text
        elif self.shown and isinstance(event, Reset):
            say("\n\n(Starting again.)\n")
            self.shown = ""


def show_answer(answer: Answer, shown: str = "") -> None:
    """`shown` is the text that has been streamed."""
    shown = shown.strip()
    if shown and not answer.text.startswith(shown):
        say("\n\nFinal answer:\n" if answer.text else "")
        shown = ""
    if answer.text:
        say(answer.text.removeprefix(shown))
    show_verdicts(answer)
    _show_sources(answer)
    show_notices(answer)


def show_notices(answer: Answer) -> None:
    for search in answer.searches:
        # With web search off, the search is named "web" and nothing was sent.
        if search.where not in ("documents", "web"):
            note(f"Sent to {search.where}: {search.query}")
    for notice in answer.notices:
        note(f"Note: {notice}")
    if answer.error:
        note(f"Error: {answer.error}")


def _show_sources(answer: Answer) -> None:
    if not answer.sources or not (answer.status == "answered" or answer.closest):
        return
    cited = {(ref.n, ref.index) for claim in answer.claims for ref in claim.passages}
    quoted = answer.mode == "extractive" and not answer.computed
    say("\nClosest passages:" if answer.closest else "\nQuoted from:" if quoted else "\nSources:")
    for source in answer.sources:
        say(f"[{source.n}] {_label(source)}")
        for index, passage in enumerate(source.passages):
            if (source.n, index) in cited or answer.closest:
                page = f" (page {passage.page})" if passage.page else ""
                scale = f" Scale: {passage.scale}" if passage.scale else ""
                quotation = f'"{passage.text}"{page}{scale}'
                say(textwrap.indent(textwrap.fill(quotation, 96), "    "))


def _label(source: Source) -> str:
    place = source.url or source.name
    label = f"{source.title} ({place})" if source.title and source.title != place else place
    return ", ".join(filter(None, (label, source.author, source.date)))
