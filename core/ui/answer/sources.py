"""The sources of an answer: a row of tiles, and the cards that the sources panel shows."""

from collections.abc import Sequence

from markupsafe import Markup

from core.app import running_app
from core.config import SEARCH_NAMES
from core.types import Claim, Passage, Search, Source
from core.types.library import MissingOriginal
from core.ui.answer.evidence import highlights_in
from core.ui.answer.tables import render_passage
from core.ui.shell.markup import (
    button,
    dotted,
    icon,
    join,
    new_tab_link,
    original_url,
    site_of,
    tag,
)
from core.ui.shell.session import require_user
from core.ui.shell.widgets import notice
from core.wording import counted

_TILES = 4
_MOST_PAGES = 8
_UNFOLDED = 3
_PROVIDER_NAMES = {"documents": "your documents", **SEARCH_NAMES}
_MISSING = {
    "replaced": "This passage is from an earlier version of the document, which may now differ.",
    "removed": "This passage is from an earlier version. Its document has since been removed.",
    "unshared": "This passage is from a collection that is no longer shared with you.",
}


def render_searches(searches: Sequence[Search]) -> Markup:
    return tag("ul", "sb-searches", map(_search, searches)) if searches else Markup()


def render_tiles(answer_id: str, sources: Sequence[Source], claims: Sequence[Claim] = ()) -> Markup:
    if not sources:
        return Markup()
    shown = sources if len(sources) <= _TILES else sources[: _TILES - 1]
    tiles = [_tile(answer_id, source, claims) for source in shown]
    if rest := sources[len(shown) :]:
        more = counted(len(rest), "more source")
        tiles.append(button("sb-tile sb-more", more, data_answer=answer_id, data_source=rest[0].n))
    return tag("div", "sb-tiles", tiles, role="group", aria_label="Sources of this answer")


def render_cards(
    answer_id: str,
    sources: Sequence[Source],
    claims: Sequence[Claim] = (),
    verdicts: Markup | None = None,
    *,
    excerpts: bool = False,
    missing: Sequence[MissingOriginal] = (),
) -> Markup:
    """Hidden until page.js copies them into the panel. `excerpts` is for whole documents."""
    by_id: dict[int | None, MissingOriginal] = {each.document_id: each for each in missing}
    cards = (_card(source, claims, excerpts, by_id.get(source.document_id)) for source in sources)
    return tag("div", "", cards, verdicts, hidden=True, data_cards=answer_id)


def missing_originals(sources: Sequence[Source]) -> list[MissingOriginal]:
    """For `render_cards`, where an answer may have outlived its documents."""
    if not any(source.document_id for source in sources):
        return []
    return running_app().chat.missing_originals(require_user(), sources)


def _search(search: Search) -> Markup:
    where = _PROVIDER_NAMES.get(search.where.lower(), search.where)
    outcome = "failed" if search.error else counted(search.results, "result")
    if search.page:
        read = tag("span", "", f"Read page {search.page} of ", tag("bdi", "", search.query))
        return tag("li", "", icon("description"), read)
    return tag(
        "li",
        "",
        icon("description" if search.where == "documents" else "language"),
        tag("span", "", f"Searched {where} for ", tag("q", "", search.query), f" · {outcome}"),
        title=search.error,
    )


def _cited(source: Source, claims: Sequence[Claim]) -> list[int]:
    indexes = (ref.index for claim in claims for ref in claim.passages if ref.n == source.n)
    return [index for index in dict.fromkeys(indexes) if index < len(source.passages)]


def whereabouts(source: Source, cited: Sequence[int] = ()) -> str:
    """The site of a web page, or the name of a document, with the pages that were used."""
    passages = [source.passages[index] for index in cited] or source.passages
    pages = sorted({passage.page for passage in passages if passage.page})
    if len(pages) > _MOST_PAGES:
        return dotted(counted(len(pages), "page"), site_of(source.url) or source.name)
    numbers = f"page{'s' * (len(pages) > 1)} {', '.join(map(str, pages))}" if pages else None
    return dotted(numbers, site_of(source.url) or source.name)


def _label(source: Source, claims: Sequence[Claim]) -> Markup:
    return join(
        tag("span", "sb-source-title", source.title or source.name),
        tag(
            "span",
            "sb-source-place",
            tag("span", "sb-number", str(source.n)),
            tag("span", "", whereabouts(source, _cited(source, claims))),
        ),
    )


def _tile(answer_id: str, source: Source, claims: Sequence[Claim]) -> Markup:
    return button("sb-tile", _label(source, claims), data_answer=answer_id, data_source=source.n)


def _card(
    source: Source, claims: Sequence[Claim], excerpts: bool, missing: MissingOriginal | None
) -> Markup:
    if missing:
        # So that neither its file nor a page of it is offered.
        source = source.model_copy(update={"document_id": None})
    cited = _cited(source, claims)
    quoted = {
        span.index
        for claim in claims
        for span in (*claim.spans, *claim.operands)
        if span.n == source.n
    }
    others = [index for index in range(len(source.passages)) if index not in cited]
    shown = cited + [index for index in others if index in quoted]
    if excerpts:
        shown, others = shown or others[:1], []
    elif len(others) <= _UNFOLDED:
        shown, others = cited + others, []
    else:
        shown = shown or others[:_UNFOLDED]
    passages = (_passage(source, i, i in cited, claims, excerpts) for i in shown)
    folded = [_passage(source, i, False, claims, False) for i in others if i not in shown]
    more = tag("summary", "", counted(len(folded), "more passage"))
    byline = dotted(source.author, source.date)
    return tag(
        "details",
        "sb-card",
        tag("summary", "", _label(source, claims), byline and tag("span", "sb-byline", byline)),
        missing and _what_became_of(missing),
        _link(source, source.passages[shown[0]].page if shown else None),
        tag("div", "sb-passages", passages),
        tag("details", "sb-folded", more, folded) if folded else None,
        data_card=source.n,
    )


def _what_became_of(missing: MissingOriginal) -> Markup:
    words, newer = _MISSING.get(missing.reason), missing.current_id
    link = "Open the current version", icon("open_in_new")
    return join(
        words and notice("info", words),
        new_tab_link("sb-card-link", original_url(newer), link) if newer else None,
    )


def _link(source: Source, page: int | None) -> Markup:
    if source.url and site_of(source.url):
        href, words = source.url, "Open the page"
    elif source.document_id is not None:
        href = original_url(source.document_id) + (f"#page={page}" if page else "")
        words = "Open the original"
    else:
        return Markup()
    return new_tab_link("sb-card-link", href, words, icon("open_in_new"))


def _pdf_page(source: Source, passage: Passage) -> Markup | None:
    """pdf.js draws the page here."""
    if source.media_type != "application/pdf" or not passage.page or not source.document_id:
        return None
    show = button("sb-tool sb-outlined", icon("article"), "Show the page", data_show_page=True)
    route = f"/api/documents/{source.document_id}/page"
    return tag("div", "", show, data_pdf=route, data_page=passage.page)


def _passage(
    source: Source, index: int, cited: bool, claims: Sequence[Claim], shorten: bool
) -> Markup:
    passage = source.passages[index]
    heading = passage.heading.replace(" > ", " › ")
    place = dotted(f"Page {passage.page}" if passage.page else None, heading)
    return tag(
        "figure",
        "sb-passage sb-cited" if cited else "sb-passage",
        tag("figcaption", "", tag("b", "", "Cited passage"), place),
        _pdf_page(source, passage),
        render_passage(passage, highlights_in(source, index, claims), shorten=shorten),
        data_passage=index,
    )
