"""The commands in `sourcebook --help`, under headings."""

import click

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
