"""Commands for documents."""

from __future__ import annotations

import textwrap
import time
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from core.cli.base import (
    FAILED,
    Number,
    Options,
    batch_option,
    document_option,
    filter_options,
    open_app,
    pass_options,
    require_one,
    run_batch,
    shared_options,
)
from core.cli.deletion import purge_option, told
from core.cli.output import note, progress_bars
from core.errors import SourcebookError
from core.wording import counted

if TYPE_CHECKING:
    from core.types import Added, AddReport, DocumentFilter, DocumentInfo, Skipped

_MOST_NAMES_LISTED = 50


@click.command()
@click.argument("targets", metavar="PATH_OR_URL...", nargs=-1, required=True)
@click.option("--password", help="For encrypted files.")
@click.option("--records", is_flag=True, help="Read each line {_id, title, text} as a document.")
@shared_options
@pass_options
def add(options: Options, targets: tuple[str, ...], password: str | None, records: bool) -> int:
    """Add files, folders or web pages."""
    with open_app() as (app, owner), progress_bars() as progress:
        report = app.library.add(
            owner,
            list(targets),
            options.collection_or_default,
            password=password,
            records=records,
            progress=progress,
        )
        advice = app.indexing.advice(owner, options.collection_or_default)
    options.report(report.model_dump(mode="json"), tell(report))
    if advice:
        note(f"Note: {advice}")
    return FAILED if report.skipped or report.embedding_error else 0


def tell(report: AddReport, removed: list[str] | None = None) -> str:
    """Note what went wrong, and return the readable result."""
    _note_troubles(report.added, report.skipped, report.embedding_error)
    lines = _counted_passages("Added", report.added)
    lines += [f"Removed {name}" for name in removed or []]
    gone = "" if removed is None else f"{len(removed):,} removed, "
    lines.append(
        f"{len(report.added):,} added, {len(report.unchanged):,} unchanged, {gone}"
        f"{len(report.skipped):,} skipped."
    )
    return "\n".join(lines)


def _note_troubles(read: list[Added], skipped: list[Skipped], embedding_error: str | None) -> None:
    for document in read:
        for notice in document.notices:
            note(f"{document.name}: {notice}")
    for file in skipped:
        note(f"Skipped {file.name}: {file.reason}")
    if embedding_error:
        note(f"Embedding failed. {embedding_error}")


def _counted_passages(verb: str, read: list[Added]) -> list[str]:
    listed = read if len(read) <= _MOST_NAMES_LISTED else []
    return [f"{verb} {each.name} ({counted(each.passages, 'passage')})" for each in listed]


@click.command("list")
@filter_options
@shared_options
@pass_options
def list_documents(options: Options, only: DocumentFilter) -> None:
    """List the documents."""
    with open_app() as (app, owner):
        documents = app.library.documents(owner, options.collection_or_default, only=only)
    if not documents and only:
        note("No document matches.")
    elif not documents:
        note("No documents yet. Add some with `sourcebook add PATH`.")
    elif older := sum(document.read_by_older_readers for document in documents):
        note(
            f"Note: {counted(older, 'document')} read by older readers. "
            "`sourcebook reread --older` reads them again."
        )
    options.report(
        [document.model_dump(mode="json") for document in documents],
        "\n".join(map(_listed, documents)),
    )


def _listed(document: DocumentInfo) -> str:
    title = "" if document.title == document.name else document.title
    facts = ", ".join(filter(None, (title, *document.beyond_title(), document.date)))
    size = (
        counted(document.passages, "passage") + ", older readers" * document.read_by_older_readers
    )
    return f"{document.name}  ({size})  {facts}".rstrip()


@click.command()
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option("--older", is_flag=True, help="Only those that older readers read.")
@click.option("--password", help="For encrypted files.")
@shared_options
@pass_options
def reread(options: Options, names: tuple[str, ...], older: bool, password: str | None) -> int:
    """Read stored originals again with today's readers: all, or those named."""
    collection = options.collection_or_default
    with open_app() as (app, owner), progress_bars() as progress:
        report = app.library.reread(
            owner, names, collection, older=older, password=password, progress=progress
        )
    _note_troubles(report.reread, report.skipped, report.embedding_error)
    if report.without_original:
        note(f"Left out {counted(report.without_original, 'document')} with no original file.")
    lines = _counted_passages("Read again", report.reread)
    lines.append(f"{len(report.reread):,} read again, {len(report.skipped):,} left as they were.")
    options.report(report.model_dump(mode="json"), "\n".join(lines))
    return FAILED if report.skipped or report.embedding_error else 0


@click.command()
@click.argument("name")
@click.option("--title", help="Its title.")
@click.option("--organisation", "--organization", help="Whose document it is.")
@click.option("--period", help="The time that it reports on.")
@click.option("--reset", is_flag=True, help="Bring back what was read, for the others.")
@shared_options
@pass_options
def correct(options: Options, /, name: str, reset: bool, **given: str | None) -> None:
    """Correct a document's title, organisation or period."""
    from core.types.library import CORRECTABLE

    wanted = {field: given[field] for field in CORRECTABLE if reset or given[field] is not None}
    if not wanted:
        raise click.UsageError("Give --title, --organisation, --period or --reset.")
    with open_app() as (app, owner), progress_bars() as progress:
        document = app.library.correct(owner, name, wanted, options.collection_or_default)
        try:
            app.indexing.finish(owner, options.collection_or_default, progress)
        except SourcebookError as error:
            note(f"Embedding failed. {error}")
    options.report(document.model_dump(mode="json"), _listed(document))


@click.command()
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
@purge_option
@shared_options
@pass_options
def remove(options: Options, names: tuple[str, ...], purge: bool) -> None:
    """Remove documents. If one is unknown, none is removed."""
    unique = list(dict.fromkeys(names))
    with open_app() as (app, owner):
        erased = app.library.remove(owner, unique, options.collection_or_default, purge)
    readable = told(f"Removed {counted(len(unique), 'document')}.", erased)
    options.report({"removed": unique} | erased.model_dump(mode="json"), readable)


@click.command()
@click.argument("name")
@shared_options
@pass_options
def show(options: Options, name: str) -> None:
    """Print a document's text as it was read."""
    with open_app() as (app, owner):
        collection = options.collection_or_default
        if options.json:
            options.report(app.library.as_read(owner, name, collection).model_dump(mode="json"), "")
        else:
            options.report(None, app.library.text(owner, name, collection))


@click.command()
@click.argument("query", required=False)
@click.option("-k", type=Number(1), default=10, show_default=True, help="Most hits.")
@document_option
@filter_options
@batch_option
@shared_options
@pass_options
def search(
    options: Options,
    query: str | None,
    k: int,
    document: tuple[str, ...],
    only: DocumentFilter,
    batch: BinaryIO | None,
) -> int:
    """Find passages, best first. A batch's lines are {_id, text}."""
    require_one(query, batch, "QUERY")
    with open_app() as (app, owner):

        def find(text: str) -> dict[str, Any]:
            started = time.perf_counter()
            hits = app.library.search(
                owner, text, options.collection_or_default, k=k, names=document, only=only
            )
            ms = round((time.perf_counter() - started) * 1000, 2)
            return {"hits": [hit.model_dump(mode="json") for hit in hits], "ms": ms}

        # Loading models is not part of a search's own time.
        app.load_search_models()
        if batch:
            return run_batch(batch, "text", find)
        result = find(query or "")
    if not result["hits"]:
        note("Nothing found.")
    options.report(result, "\n\n".join(_readable(*each) for each in enumerate(result["hits"], 1)))
    return 0


def _readable(rank: int, hit: dict[str, Any]) -> str:
    page = f", page {hit['page']}" if hit["page"] else ""
    text = textwrap.indent(textwrap.fill(textwrap.shorten(hit["text"], 600), 96), "   ")
    return f"{rank}. {hit['name']}{page}  (score {hit['score']:.2f})\n{text}"


COMMANDS = (add, list_documents, reread, correct, remove, show, search)
