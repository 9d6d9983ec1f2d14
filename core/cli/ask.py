"""Commands that ask a question."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import partial, wraps
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from core.cli.base import (
    DECLINED,
    FAILED,
    Options,
    batch_option,
    document_option,
    filter_options,
    open_app,
    pass_options,
    require_one,
    run_batch,
    second_opinion_option,
    shared_options,
)
from core.cli.output import note, print_json
from core.errors import LimitGone, NotFound
from core.wording import counted

if TYPE_CHECKING:
    from core.types import Answer, Depth, Emit, Question, Scope

_EXIT_STATUS = {"answered": 0, "declined": DECLINED, "failed": FAILED}

_scope_option = click.option(
    "--scope",
    type=click.Choice(["documents", "web", "both"]),
    help="Where to look. Default: the thread's; else documents if there are any; else web.",
)


def _deliver(options: Options, answering: Callable[[Emit], Answer]) -> Answer:
    from core.cli.answers import Terminal, show_answer, show_notices
    from core.types import no_events

    if not options.json:
        terminal = Terminal()
        answer = answering(terminal.emit)
        show_answer(answer, terminal.shown)
    else:
        answer = answering(no_events)
        show_notices(answer)
        print_json(answer.model_dump(mode="json"))
    if limited := answer.limited_to():
        note(limited)
    return answer


def question_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Hands the command `asked`: a question with no text yet, as these options describe it."""

    @wraps(command)
    def described(options: Options, **given: Any) -> Any:
        from core.types import Question, WebFilters

        asked = Question(
            text="",
            thread_id=given.pop("thread"),
            collection=options.collection,
            **{name: given.pop(name) for name in ("scope", "model", "strict", "second_opinion")},
        )
        names, only, anew = list(given.pop("document")), given.pop("only"), given.pop("no_limits")
        web = WebFilters(
            domains=list(given.pop("domain")),
            exclude_domains=list(given.pop("exclude_domain")),
            recency=given.pop("recency"),
        )
        # What is left unset is the thread's.
        if anew or names or only:
            asked.documents, asked.filter = names, only
        if anew or web != WebFilters():
            asked.web = web
        try:
            return command(options, asked=asked, **given)
        except LimitGone as error:
            raise LimitGone(f"{error} Give --document NAME, or --no-limits.") from None

    decorators: list[Callable[[Any], Any]] = [
        click.argument("question", required=False),
        _scope_option,
        click.option("--thread", metavar="ID", help="Follow up in this thread."),
        click.option("--model", help="One of the configured models."),
        document_option,
        filter_options,
        click.option("--domain", multiple=True, help="Only this site. Repeatable."),
        click.option("--exclude-domain", multiple=True, help="Never this site. Repeatable."),
        click.option(
            "--recency",
            type=click.Choice(["day", "week", "month", "year"]),
            help="Only pages this new.",
        ),
        click.option(
            "--no-limits",
            is_flag=True,
            help="Drop the documents and filters that the thread keeps.",
        ),
        click.option(
            "--strict/--no-strict",
            default=None,
            help="Withhold claims that do not pass the check. Default: CHECK_STRICT.",
        ),
        second_opinion_option,
        batch_option,
        shared_options,
        pass_options,
    ]
    decorated: Callable[..., Any] = described
    for decorator in reversed(decorators):
        decorated = decorator(decorated)
    return decorated


def answer_all(
    options: Options,
    question: str | None,
    batch: BinaryIO | None,
    answering: Callable[[str, Emit], Answer],
) -> int:
    """Deliver the answer to one question or to each of a batch. Returns the exit status."""
    from core.types import no_events

    if batch:
        return run_batch(
            batch, "question", lambda text: answering(text, no_events).model_dump(mode="json")
        )
    answer = _deliver(options, partial(answering, question or ""))
    if not options.json:
        note(f"\nTo follow up: sourcebook ask --thread {answer.thread_id} QUESTION")
        if answer.limited_to():
            note("A follow-up keeps these limits, unless it has --no-limits.")
    return _EXIT_STATUS[answer.status]


@click.command()
@click.option(
    "--depth",
    type=click.Choice(["quick", "thorough"]),
    default="thorough",
    help="With a model, quick makes one search and reads few passages. Default: thorough.",
)
@question_options
def ask(
    options: Options, question: str | None, asked: Question, batch: BinaryIO | None, depth: Depth
) -> int:
    """Answer a question with citations. A batch's lines are {_id, question}."""
    require_one(question, batch, "QUESTION")
    with open_app() as (app, owner):
        app.load_local_models()
        return answer_all(
            options,
            question,
            batch,
            lambda text, emit: app.chat.ask(
                owner, asked.model_copy(update={"text": text, "depth": depth}), emit
            ),
        )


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
            answer = _deliver(options, partial(app.chat.ask, owner, asked))
        finally:
            with suppress(NotFound):
                app.chat.delete(owner, thread_id)
    note(
        f"{answer.status.capitalize()} in {answer.seconds:.1f} s: "
        f"{counted(len(answer.sources), 'source')}, {counted(answer.usage.calls, 'model call')}."
    )
    return _EXIT_STATUS[answer.status]


COMMANDS = (ask, smoke)
