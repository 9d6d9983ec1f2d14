"""What is connected, and what to set to get more."""

from collections.abc import Sequence

from markupsafe import Markup

from core.app import Connection
from core.ui.markup import icon, tag
from core.ui.widgets import Tone, notice

_STATES: dict[bool | None, tuple[str, str, Tone]] = {
    True: ("Ready", "check_circle", "success"),
    None: ("Not set up", "do_not_disturb_on", "info"),
    False: ("Problem", "error", "error"),
}


def render_connections(connections: Sequence[Connection]) -> Markup:
    return tag("ul", "sb-connections", map(_connection, connections))


def render_test_result(connection: Connection) -> Markup:
    text = "\n".join(line for line in (connection.summary, connection.advice) if line)
    return notice(_STATES[connection.ok][2], text)


def _connection(connection: Connection) -> Markup:
    words, symbol, tone = _STATES[connection.ok]
    return tag(
        "li",
        "",
        tag(
            "header",
            "",
            tag("h3", "", connection.part[:1].upper() + connection.part[1:]),
            tag("span", f"sb-state sb-{tone}", icon(symbol), words),
        ),
        tag("p", "", connection.summary),
        tag("p", "sb-muted", connection.advice) if connection.advice else None,
    )
