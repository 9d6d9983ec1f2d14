"""The `sourcebook` command. Commands import the app when they run, so `--help` is instant."""

import os
import sys

import click

from core.cli import (
    admin,
    ask,
    backup,
    bench,
    check,
    deletion,
    digests,
    evaluation,
    explain,
    exports,
    library,
    mcp,
    people,
    profile,
    research,
    serve,
    sharing,
    upkeep,
    usage,
    worker,
)
from core.cli.base import FAILED, INTERRUPTED, WRONG_USAGE, shared_options
from core.cli.output import note_error, print_json
from core.errors import BadInput, BadSettings, SourcebookError

SECTIONS = {
    "Start here": ("serve", "add", "ask", "doctor"),
    "Answers": ("search", "research", "explain", "check", "digest", "export", "share", "profile"),
    "Documents": (
        "list",
        "show",
        "correct",
        "reread",
        "sync",
        "remove",
        "purge",
        "embed",
        "collection",
    ),
    "People and spending": ("user", "password", "token", "usage", "budget"),
    "Running an installation": ("worker", "mcp", "backup", "restore", "migrate", "stop"),
    "Measuring": ("eval", "bench", "smoke"),
}
_WHOLE_SENTENCE = 200


class Overview(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        placed = {name for names in SECTIONS.values() for name in names}
        others = tuple(sorted(self.commands.keys() - placed))
        width = max(map(len, self.commands))
        for title, names in (SECTIONS | {"Other commands": others}).items():
            rows = [
                (name.ljust(width), self.commands[name].get_short_help_str(_WHOLE_SENTENCE))
                for name in names
            ]
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows)
        formatter.write_paragraph()
        formatter.write_text("`sourcebook COMMAND --help` says more. Commands act as the owner.")


@click.group(
    cls=Overview, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@shared_options
def sourcebook() -> None:
    """Cited answers from the web and from your own documents."""


for _command in (
    *serve.COMMANDS,
    *library.COMMANDS,
    *upkeep.COMMANDS,
    *ask.COMMANDS,
    *check.COMMANDS,
    *admin.COMMANDS,
    *bench.COMMANDS,
    *evaluation.COMMANDS,
    *research.COMMANDS,
    *exports.COMMANDS,
    *explain.COMMANDS,
    *profile.COMMANDS,
    *worker.COMMANDS,
    *mcp.COMMANDS,
    *backup.COMMANDS,
    *deletion.COMMANDS,
    *usage.COMMANDS,
    *digests.COMMANDS,
    *sharing.COMMANDS,
    *people.COMMANDS,
):
    sourcebook.add_command(_command)


def run(arguments: list[str]) -> int:
    """Run one command and return its exit status."""
    # Read by hand, since a usage error comes before click has parsed anything.
    options = arguments[: arguments.index("--")] if "--" in arguments else arguments

    def fail(code: str, message: str, status: int) -> int:
        if "--json" in options:
            print_json({"error": {"code": code, "message": message}})
        note_error(message)
        return status

    try:
        return sourcebook.main(arguments, "sourcebook", standalone_mode=False) or 0
    except click.ClickException as error:
        if "--json" in options:
            return fail("bad_input", error.format_message(), error.exit_code)
        error.show()
        return error.exit_code
    except SourcebookError as error:
        status = WRONG_USAGE if isinstance(error, BadInput | BadSettings) else FAILED
        return fail(error.code, str(error), status)
    except (click.Abort, KeyboardInterrupt):
        return fail("interrupted", "Interrupted.", INTERRUPTED)
    except BrokenPipeError:
        raise
    except OSError as error:
        return fail("failed", str(error), FAILED)
    except Exception as error:
        fail("failed", f"Unexpected {type(error).__name__}. This is a bug.", FAILED)
        raise


def main() -> None:
    for stream, errors in ((sys.stdout, "replace"), (sys.stderr, "backslashreplace")):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors=errors)
    try:
        status = run(sys.argv[1:])
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has gone. Without this, Python's last flush would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = FAILED
    sys.exit(status)
