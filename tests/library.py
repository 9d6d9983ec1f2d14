"""Small fictional documents, and short ways to add and ask."""

from core.types import Question

FERRY = """# Skerrow ferry

## Timetable

The Skerrow ferry leaves the harbour at six every morning. It returns at nine in the evening.

## Fares

An adult ticket for the ferry costs 12 crowns. Bicycles travel free of charge.
"""
BRIDGE = """# Aldmoor Bridge

The Aldmoor Bridge opened in 1932. The engineer Tova Lindqvist designed the Aldmoor Bridge.
Its main span measures 410 metres.
"""


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return str(folder)


def stock(app, folder, files=None, collection="default"):
    files = files or {"ferry.md": FERRY, "bridge.md": BRIDGE}
    return app.library.add(app.accounts.owner(), [write(folder, files)], collection)


def ask(app, text, **more):
    return app.chat.ask(app.accounts.owner(), Question(text=text, **more))


def found(app, query, collection="default", k=10):
    return [hit.name for hit in app.library.search(app.accounts.owner(), query, collection, k)]


def misread(app):
    """Make every document look as if older readers had read it, with "zeppelin" for "ferry"."""
    db = app.context.db
    db.run("update passages set text = replace(text, 'ferry', 'zeppelin')")
    db.run("update documents set text = replace(text, 'ferry', 'zeppelin'), readers_version = 0")
    db.run("update collections set epoch = gen_random_uuid()")


def events_of(app, question):
    """The last is the result."""
    events = []
    app.chat.ask(app.accounts.owner(), question, events.append)
    return events
