"""What an explainer works on: pasted text, files, or the full text of a thread's sources."""

import re
import textwrap
from collections.abc import Sequence
from functools import partial

from core.documents import Document, read, split_passages
from core.documents.readers.markdown import from_markdown
from core.documents.readers.text import from_text
from core.engine.citations.ledger import Ledger, passage_of
from core.errors import BadInput, NotFound, SearchFailed, Unreadable
from core.jobs.context import Context
from core.jobs.steps import Pool
from core.store import threads
from core.store.library import collections, documents, passages
from core.types import Hit, Passage, Source, Thread, User
from core.types.explain import Material
from core.web import Fetcher, tavily

LONGEST_MATERIAL = 1_000_000
MOST_FILES = 50
_PASSAGE_CHARACTERS = 1500
_LONGEST_FOCUS = 600
_TITLE_LENGTH = 80
_PASTED = "Pasted text"
_MARKDOWN = re.compile(r"^(?:#{1,6} |\|.*\|\s*$)", re.MULTILINE)


def pasted(text: str) -> Material:
    _check_length(len(text))
    document = from_markdown(text) if _MARKDOWN.search(text) else from_text(text)
    if not document.text.strip():
        raise BadInput("There is no text to explain.")
    material = _material(_PASTED, document, document.title or document.blocks[0].text)
    return material.model_copy(update={"pasted": text})


def from_file(name: str, data: bytes, password: str | None) -> Material:
    try:
        document = read(data, name, password=password)
    except Unreadable as error:
        raise type(error)(f"{name}: {error}") from None
    return _material(name, document, document.title or name)


def joined(materials: Sequence[Material]) -> Material:
    """As one, its sources numbered in order."""
    if not materials:
        raise BadInput("There is nothing to explain. Give text, a file or a thread.")
    if len(materials) > MOST_FILES:
        raise BadInput(f"Explain takes at most {MOST_FILES} files at a time.")
    whole = materials[0].model_copy(update={"sources": [], "notices": [], "unread": []})
    for material in materials:
        offset = len(whole.sources)
        whole.sources += [s.model_copy(update={"n": s.n + offset}) for s in material.sources]
        whole.unread += [n + offset for n in material.unread]
        whole.notices += material.notices
        whole.focus = whole.focus or material.focus
        whole.thread_id = whole.thread_id or material.thread_id
    _check_length(_size(whole.sources))
    return whole


def taken_apart(material: Material) -> tuple[str, list[Material]]:
    """The pasted text, and each other source as material of its own."""
    text, others = material.pasted, []
    for source in material.sources:
        if source.name == _PASTED:
            text = text or "\n\n".join(passage.text for passage in source.passages)
            continue
        others.append(
            Material(
                sources=[source.model_copy(update={"n": 1})],
                title=material.title if material.thread_id else source.title[:_TITLE_LENGTH],
                focus=material.focus,
                thread_id=material.thread_id,
                unread=[1] if source.n in material.unread else [],
            )
        )
    return text, others


def from_thread(core: Context, user: User, thread_id: str) -> Material:
    """The sources that its answers cite. The answers are a model's words, and so no source."""
    thread = threads.find(core.db, user.id, thread_id)
    if thread is None:
        raise threads.missing(thread_id)
    questions, sources = _cited(thread)
    if not sources:
        raise BadInput("This thread has no answer with sources to explain.")
    material = Material(
        sources=sources,
        title=thread.title,
        focus=_shortened(" ".join(questions), _LONGEST_FOCUS),
        thread_id=thread.id,
    )
    for source in sources:
        if source.document_id is not None:
            try:
                _take_whole(material, source, _stored(core, user, source.document_id))
            except NotFound:
                why = "The document was removed or replaced, or is no longer shared."
                _keep_passages(material, source, why)
        elif source.url:
            material.unread.append(source.n)
    return material


def with_full_pages(core: Context, owner_id: str, material: Material) -> Material:
    """Each web page from Tavily Extract, else from our fetcher, else as its stored passages."""
    material, settings = material.model_copy(deep=True), core.settings()
    pages = [source for source in material.sources if source.n in material.unread]
    extracted: dict[str, str] = {}
    if settings.search_provider == "tavily":
        try:
            extracted = tavily.extract(settings, [source.url or "" for source in pages])
        except SearchFailed as error:
            material.notices.append(f"Tavily Extract was not used. {error}")
    with Pool(8, "page") as pool:
        read_pages = list(
            pool.map(partial(_page, core.fetcher.for_user(owner_id), extracted), pages)
        )
    for source, page in zip(pages, read_pages, strict=True):
        if isinstance(page, str):
            _keep_passages(material, source, page)
        else:
            _take_whole(material, source, _passages(page))
    material.unread = []
    return material


def _page(fetcher: Fetcher, extracted: dict[str, str], source: Source) -> Document | str:
    """The page, or why it could not be read."""
    try:
        document = from_markdown(extracted.get(source.url or "", ""))
        return document if document.blocks else fetcher.read(source.url or "")
    except Unreadable as error:
        return str(error)
    except Exception as error:
        # Pages are anybody's bytes: one that trips a parser must not cost the others.
        return f"The page could not be parsed ({type(error).__name__})."


def _cited(thread: Thread) -> tuple[list[str], list[Source]]:
    ledger, questions = Ledger(), []
    described: dict[int, Source] = {}
    for turn in thread.turns:
        answer = turn.answer
        if answer.status != "answered" or not answer.sources:
            continue
        questions.append(turn.question)
        cited = {n for claim in answer.claims for n in claim.citations}
        for source in answer.sources:
            about = source.model_dump(include={"name", "title", "url", "document_id"})
            for passage in source.passages if source.n in cited or not cited else []:
                described[ledger.add(Hit(**dict(passage), **about)).n] = source
    return questions, [
        described[each.n].model_copy(update={"n": each.n, "passages": each.passages})
        for each in ledger.sources
    ]


def _stored(core: Context, user: User, document_id: int) -> list[Passage]:
    """The library's passages overlap, so each loses what the one before it has."""
    if not collections.owner_of_readable(core.db, user.id, document_id):
        raise NotFound("The document was removed, or is no longer shared.")
    whole, position, kept = documents.text(core.db, document_id), 0, []
    for hit in passages.of_document(core.db, document_id):
        start = whole.find(hit.text, max(0, position - len(hit.text) + 1))
        fresh = hit.text[max(0, position - start) :] if start >= 0 else hit.text
        position = start + len(hit.text) if start >= 0 else position
        kept.append(passage_of(hit.cut(len(hit.text) - len(fresh.lstrip()), len(hit.text))))
    return [passage for passage in kept if passage.text]


def _take_whole(material: Material, source: Source, whole: list[Passage]) -> None:
    grown = sum(len(passage.text) for passage in whole) - _size([source])
    if _size(material.sources) + grown > LONGEST_MATERIAL:
        why = f"With all of it, the material would pass {LONGEST_MATERIAL:,} characters."
        _keep_passages(material, source, why)
    elif grown < -_size([source]) / 2:
        _keep_passages(material, source, "It now holds less text than they do.")
    else:
        source.passages = whole


def _keep_passages(material: Material, source: Source, why: str) -> None:
    name = source.url or source.name
    material.notices.append(f"Only the stored passages of {name} were read. {why}")


def _material(name: str, document: Document, title: str) -> Material:
    about = {field: getattr(document, field) for field in ("author", "date", "media_type")}
    source = Source(
        n=1, name=name, title=document.title or name, passages=_passages(document), **about
    )
    notices = [f"{name}: {notice}" for notice in document.notices]
    return Material(sources=[source], title=_shortened(title, _TITLE_LENGTH), notices=notices)


def _passages(document: Document) -> list[Passage]:
    return list(map(passage_of, split_passages(document, _PASSAGE_CHARACTERS, 0)))


def _shortened(text: str, length: int) -> str:
    text = " ".join(text[: 4 * length].split())
    short = textwrap.shorten(text, length, placeholder="…")
    return short if len(short) >= min(len(text), length // 2) else text[: length - 1] + "…"


def _size(sources: Sequence[Source]) -> int:
    return sum(len(passage.text) for source in sources for passage in source.passages)


def _check_length(characters: int) -> None:
    if characters > LONGEST_MATERIAL:
        raise BadInput(
            f"The material has {characters:,} characters; the limit is {LONGEST_MATERIAL:,}. "
            "Explain it a part at a time."
        )
