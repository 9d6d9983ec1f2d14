"""Commands that ask a question."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from core.cli.base import (
    DECLINED,
    FAILED,
    Options,
    document_option,
    filter_options,
    open_app,
    pass_options,
    second_opinion_option,
    shared_options,
)
from core.cli.batch import batch_option, require_one, run_batch
from core.cli.output import counted, note, print_json
from core.errors import NotFound

if TYPE_CHECKING:
    from core.types import Answer, DocumentFilter, Event, Recency, Scope

_EXIT_STATUS = {"answered": 0, "declined": DECLINED, "failed": FAILED}

_scope_option = click.option(
    "--scope",
    type=click.Choice(["documents", "web", "both"]),
    help="Where to look. Default: the thread's; else documents if there are any; else web.",
)


def _deliver(options: Options, events: Iterator[Event]) -> Answer:
    from core.cli.answers import result_of, show_answer, show_notices

    if not options.json:
        return show_answer(events)
    answer = result_of(events)
    show_notices(answer)
    print_json(answer.model_dump(mode="json"))
    return answer


@click.command()
@click.argument("question", required=False)
@_scope_option
@click.option("--thread", metavar="ID", help="Follow up in this thread.")
@click.option("--model", help="One of the configured models.")
@document_option
@filter_options
@click.option("--domain", multiple=True, help="Only this site. Repeatable.")
@click.option("--exclude-domain", multiple=True, help="Never this site. Repeatable.")
@click.option(
    "--recency", type=click.Choice(["day", "week", "month", "year"]), help="Only pages this new."
)
@click.option(
    "--strict/--no-strict",
    default=None,
    help="Withhold claims that do not pass the check. Default: CHECK_STRICT.",
)
@second_opinion_option
@batch_option
@shared_options
@pass_options
def ask(
    options: Options,
    question: str | None,
    scope: Scope | None,
    thread: str | None,
    model: str | None,
    document: tuple[str, ...],
    only: DocumentFilter,
    domain: tuple[str, ...],
    exclude_domain: tuple[str, ...],
    recency: Recency | None,
    strict: bool | None,
    second_opinion: bool | None,
    batch: BinaryIO | None,
) -> int:
    """Answer a question with citations. A batch's lines are {_id, question}."""
    require_one(question, batch, "QUESTION")
    from core.cli.answers import result_of
    from core.types import Question, WebFilters

    template = Question(
        text="",
        thread_id=thread,
        scope=scope,
        collection=options.collection,
        documents=list(document),
        filter=only,
        model=model,
        strict=strict,
        second_opinion=second_opinion,
        web=WebFilters(domains=list(domain), exclude_domains=list(exclude_domain), recency=recency),
    )
    with open_app() as (app, owner):

        def events(text: str) -> Iterator[Event]:
            return app.chat.ask(owner, template.model_copy(update={"text": text}))

        def answer_line(text: str) -> dict[str, Any]:
            return result_of(events(text)).model_dump(mode="json")

        app.load_local_models()
        if batch:
            return run_batch(batch, "question", answer_line)
        answer = _deliver(options, events(question or ""))
    if not options.json:
        note(f"\nTo follow up, add --thread {answer.thread_id}")
    return _EXIT_STATUS[answer.status]


@click.command()
@click.argument("question")
@_scope_option
@shared_options
@pass_options
def smoke(options: Options, question: str, scope: Scope | None) -> int:
    """Run one question through, and keep no thread."""
    from core.types import Question

    with open_app() as (app, owner):
        app.load_local_models()
        thread_id = app.chat.new_thread_id()
        asked = Question(
            text=question, thread_id=thread_id, scope=scope, collection=options.collection
        )
        try:
            answer = _deliver(options, app.chat.ask(owner, asked))
        finally:
            with suppress(NotFound):
                app.chat.delete(owner, thread_id)
    note(
        f"{answer.status.capitalize()} in {answer.seconds:.1f} s: "
        f"{counted(len(answer.sources), 'source')}, {counted(answer.usage.calls, 'model call')}."
    )
    return _EXIT_STATUS[answer.status]


COMMANDS = (ask, smoke)
