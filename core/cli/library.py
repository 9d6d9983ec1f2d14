"""Commands for documents."""

from __future__ import annotations

import textwrap
import time
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from core.cli.base import (
    FAILED,
    Options,
    document_option,
    filter_options,
    open_app,
    pass_options,
    shared_options,
)
from core.cli.batch import batch_option, require_one, run_batch
from core.cli.erasing import purge_option, told
from core.cli.output import note, progress_bars
from core.wording import counted

if TYPE_CHECKING:
    from core.types import AddReport, DocumentFilter, DocumentInfo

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
    for added in report.added:
        for notice in added.notices:
            note(f"{added.name}: {notice}")
    for skipped in report.skipped:
        note(f"Skipped {skipped.name}: {skipped.reason}")
    if report.embedding_error:
        note(f"Embedding failed. {report.embedding_error}")
    listed = report.added if len(report.added) <= _MOST_NAMES_LISTED else []
    lines = [f"Added {added.name} ({counted(added.passages, 'passage')})" for added in listed]
    lines += [f"Removed {name}" for name in removed or []]
    gone = "" if removed is None else f"{len(removed):,} removed, "
    lines.append(
        f"{len(report.added):,} added, {len(report.unchanged):,} unchanged, {gone}"
        f"{len(report.skipped):,} skipped."
    )
    return "\n".join(lines)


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
    options.report(
        [document.model_dump(mode="json") for document in documents],
        "\n".join(map(_listed, documents)),
    )


def _listed(document: DocumentInfo) -> str:
    title = "" if document.title == document.name else document.title
    facts = ", ".join(filter(None, (title, document.author, document.date)))
    return f"{document.name}  ({counted(document.passages, 'passage')})  {facts}".rstrip()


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
        text = app.library.text(owner, name, options.collection_or_default)
    options.report({"name": name, "text": text}, text)


@click.command()
@click.argument("query", required=False)
@click.option("-k", type=click.IntRange(min=1), default=10, show_default=True, help="Most hits.")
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


COMMANDS = (add, list_documents, remove, show, search)
