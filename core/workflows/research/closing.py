"""The end of a report, which no model writes: what was not found, and what it drew on."""

from core.types import Answer, Scope
from core.wording import counted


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
