"""An answer as Markdown to paste elsewhere. The reference list comes from the ledger's sources."""

from core.types import Answer, Source


def with_references(answer: Answer) -> str:
    cited = {n for claim in answer.claims for n in claim.citations}
    lines = [_reference(source, answer) for source in answer.sources if source.n in cited]
    return "\n\n".join([answer.text, *(["References", *lines] if lines else [])])


def _reference(source: Source, answer: Answer) -> str:
    pages = {
        source.passages[ref.index].page
        for claim in answer.claims
        for ref in claim.passages
        if ref.n == source.n
    }
    numbers = sorted(page for page in pages if page)
    facts = source.author, source.title, source.date, source.url or source.name
    parts = list(dict.fromkeys(filter(None, facts)))
    if numbers:
        parts.append(("p. " if len(numbers) == 1 else "pp. ") + ", ".join(map(str, numbers)))
    return f"[{source.n}] " + ", ".join(parts)
