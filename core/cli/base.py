"""What commands share: `--json`, `--collection`, `--batch`, exit statuses and the open app."""

from __future__ import annotations

import json
import math
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import wraps
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar

import click

from core.cli.output import note, print_json, progress_bars, say
from core.errors import BadInput, SourcebookError

if TYPE_CHECKING:
    from core.app import App
    from core.evals.evaluation import Evaluation
    from core.types import User


FAILED = 1
WRONG_USAGE = 2
DECLINED = 3
INTERRUPTED = 130

Command = TypeVar("Command", bound=Callable[..., Any])

batch_option = click.option(
    "--batch", type=click.File("rb"), help="Read JSON Lines from this file (- for standard input)."
)


@dataclass
class Number(click.ParamType):  # type: ignore[type-arg]  # Not generic in click 8.2.
    """An option's number, read as on a page. In a fraction, 1.250 has a decimal point."""

    least: float = 0
    most: float = 10**18
    whole: bool = True
    name: str = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        from core.text.numbers import typed_number

        try:
            number = typed_number(str(value), self.least, self.most, whole=self.whole, mark=".")
        except BadInput as error:
            self.fail(str(error), param, ctx)
        return int(number) if self.whole else float(number)


@dataclass
class Options:
    json: bool = False
    collection: str | None = None

    @property
    def collection_or_default(self) -> str:
        from core.types import DEFAULT_COLLECTION

        return DEFAULT_COLLECTION if self.collection is None else self.collection

    def report(self, result: object, readable: str) -> None:
        if self.json:
            print_json(result)
        elif readable:
            say(readable)


pass_options = click.make_pass_decorator(Options, ensure=True)


def _remember(context: click.Context, parameter: click.Parameter, value: object) -> None:
    options = context.ensure_object(Options)
    if value is not None and value is not False:
        setattr(options, str(parameter.name), value)


def shared_options(command: Command) -> Command:
    """Accepted before or after the command's name."""
    shared: dict[str, Any] = {"expose_value": False, "callback": _remember}
    as_json = click.option("--json", is_flag=True, help="Print JSON alone.", **shared)
    collection = click.option(
        "--collection", metavar="NAME", help="The collection to use.  [default: default]", **shared
    )
    return as_json(collection(command))


def filter_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Hands the command `only`, the filter that these options make."""
    helps = {
        "until": "Only documents dated up to YYYY, YYYY-MM or YYYY-MM-DD.",
        "since": "Only documents dated from YYYY, YYYY-MM or YYYY-MM-DD.",
        "author": "Only documents whose author contains this.",
        "title": "Only documents whose title contains this.",
    }

    @wraps(command)
    def filtered(*arguments: Any, **given: Any) -> Any:
        from core.types import DocumentFilter

        only = DocumentFilter(**{name: given.pop(name) for name in helps})
        return command(*arguments, only=only, **given)

    decorated: Callable[..., Any] = filtered
    for name, text in helps.items():
        decorated = click.option(f"--{name}", default="", help=text)(decorated)
    return decorated


document_option = click.option(
    "--document", multiple=True, metavar="NAME", help="Only this document. Repeatable."
)

second_opinion_option = click.option(
    "--second-opinion/--no-second-opinion",
    default=None,
    help="Let the strong model judge claims. Default: CHECK_SECOND_OPINION, else CHECK_JUDGE.",
)


revoke_option = click.option("--revoke-tokens", is_flag=True, help="Also revoke the API tokens.")


def tell_of_tokens(revoked: list[str], working: list[str], whose: str = "") -> None:
    if revoked:
        note(f"Revoked API tokens: {', '.join(revoked)}.")
    if working:
        how = f"sourcebook token revoke NAME{whose and f' --user {whose}'}"
        note(f"These API tokens still work: {', '.join(working)}. To stop one: {how}")


def password_options(command: Command) -> Command:
    generate = click.option("--generate", is_flag=True, help="Generate a password and print it.")
    stdin = click.option("--password-stdin", is_flag=True, help="Read it from standard input.")
    return generate(stdin(command))


def entered_password(generate: bool, password_stdin: bool) -> str | None:
    """What `password_options` ask for; None if one is to be generated."""
    if generate and password_stdin:
        raise click.UsageError("Give --generate or --password-stdin, not both.")
    if generate:
        return None
    if password_stdin:
        return sys.stdin.readline().rstrip("\r\n")
    if not sys.stdin.isatty():
        raise click.UsageError("Without a terminal, give --generate or --password-stdin.")
    return str(click.prompt("New password", hide_input=True, confirmation_prompt=True, err=True))


@contextmanager
def open_app() -> Iterator[tuple[App, User]]:
    """The app and its owner, as whom commands act."""
    from core.app import App

    with progress_bars() as progress:
        app = App.open(progress=progress)
    with closing(app):
        yield app, app.accounts.owner()


def evaluation_of(app: App) -> Evaluation:
    from core.evals.evaluation import Evaluation

    return Evaluation(app)


def require_one(text: str | None, batch: object, name: str) -> None:
    if (text is None) == (batch is None):
        raise click.UsageError(f"Give either {name} or --batch FILE.")


def _finite(literal: str) -> float:
    """An `_id` is echoed, and JSON has no way to write infinity or NaN."""
    if not math.isfinite(number := float(literal)):
        raise ValueError(literal)
    return number


def _record(line: bytes) -> dict[str, Any]:
    try:
        record = json.loads(line.decode("utf-8-sig"), parse_constant=_finite, parse_float=_finite)
    except (ValueError, RecursionError):
        raise BadInput("It is not JSON in UTF-8.") from None
    if not isinstance(record, dict):
        raise BadInput("It is not a JSON object.")
    return record


def run_batch(lines: Iterable[bytes], field: str, handle: Callable[[str], dict[str, Any]]) -> int:
    """Hand each line's `field` to `handle`. Returns the exit status."""
    return run_batch_in_chunks(lines, [field], lambda chunk: [handle(chunk[0][0])], 1)


def run_batch_in_chunks(
    lines: Iterable[bytes],
    fields: Sequence[str],
    handle: Callable[[list[list[str]]], list[dict[str, Any]]],
    size: int,
) -> int:
    """`handle` gets the `fields` of up to `size` sound lines, and gives a result for each."""
    status = 0
    numbered = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    while chunk := dict(islice(numbered, size)):
        records: dict[int, dict[str, Any]] = {}
        sound: dict[int, list[str]] = {}
        results: dict[int, dict[str, Any]] = {}
        for number, line in chunk.items():
            try:
                records[number] = _record(line)
                sound[number] = [_string(records[number], field) for field in fields]
            except BadInput as error:
                results[number] = _failure(number, error)
        try:
            results |= zip(sound, handle(list(sound.values())) if sound else [], strict=True)
        except SourcebookError as error:
            results |= {number: _failure(number, error) for number in sound}
            status = FAILED
        if len(sound) < len(chunk):
            status = FAILED
        for number in chunk:
            print_json({"_id": records.get(number, {}).get("_id"), **results[number]})
    return status


def _string(record: dict[str, Any], field: str) -> str:
    if not isinstance(value := record.get(field), str):
        raise BadInput(f'It needs a string named "{field}".')
    return value


def _failure(number: int, error: SourcebookError) -> dict[str, Any]:
    message = f"Line {number}: {error}"
    note(message)
    return {"error": {"code": error.code, "message": message}}
