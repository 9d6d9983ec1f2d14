from datetime import UTC, datetime, timedelta

import pytest

from core.app import with_references
from core.errors import BadInput, NotFound
from core.store.library import uploads
from core.types import DocumentFilter
from tests.library import ask, stock
from tests.team import add_member


def page(title, author, date, text):
    head = f'<meta name="author" content="{author}"><meta name="date" content="{date}">'
    return f"<html><head><title>{title}</title>{head}</head><body><p>{text}</p></body></html>"


FILES = {
    "old.html": page("Old fares", "Ines Roe", "2019-06-30", "The ferry ticket costs 8 crowns."),
    "new.html": page("New fares", "Tom Vale", "2024-02-01", "The ferry ticket costs 12 crowns."),
    "undated.txt": "The ferry ticket was once a shell.",
}


def test_filters_narrow_lists_searches_and_answers(app, owner, tmp_path):
    stock(app, tmp_path, FILES)
    for given, expected in [
        ({"author": "ROE"}, ["old.html"]),
        ({"title": "new"}, ["new.html"]),
        ({"since": "2019-07"}, ["new.html"]),
        ({"until": "2019"}, ["old.html"]),
        ({"since": "2019-06-30", "until": "2024-02-01"}, ["new.html", "old.html"]),
        ({"author": "%"}, []),
    ]:
        only = DocumentFilter(**given)
        assert [each.name for each in app.library.documents(owner, only=only)] == expected
        assert sorted(hit.name for hit in app.library.search(owner, "ferry", only=only)) == expected
    with pytest.raises(BadInput, match="not a date"):
        app.library.documents(owner, only=DocumentFilter(since="2024-13"))

    question, by_roe = "What does the ferry ticket cost?", DocumentFilter(author="roe")
    answer = ask(app, question, filter=by_roe)
    assert [source.name for source in answer.sources] == ["old.html"]
    assert with_references(answer).endswith("[1] Ines Roe, Old fares, 2019-06-30, old.html")
    with pytest.raises(NotFound, match="No document matches"):
        ask(app, question, filter=by_roe, documents=["new.html"])


def test_time_left_follows_the_pace_so_far():
    start = datetime(2025, 1, 1, tzinfo=UTC)
    now = start + timedelta(seconds=10)
    job = [
        {"state": state, "size": 1000, "started_at": start, "ended_at": None, "now": now}
        for state in ("added", "reading", "waiting")
    ]
    job[0]["ended_at"] = start + timedelta(seconds=8)
    uploads._estimate(job)
    assert [round(row["seconds_left"]) for row in job[1:]] == [6, 14]


def test_no_collection_is_made_under_the_name_of_somebodys_shared_one(app, owner, db, tmp_path):
    tova, library = add_member(app, "tova"), app.library
    library.create_collection(tova, "minutes")
    app.start_worker()
    for name in ("tova/minutes", "tova/absent", "Tova/minutes", f"{owner.name}/new"):
        for make in (
            lambda name: library.create_collection(owner, name),
            lambda name: library.upload(owner, [("a.txt", b"Elms.")], name),
            lambda name: library.add(owner, [str(tmp_path)], name),
            lambda name: next(library.sync(owner, str(tmp_path), name)),
        ):
            with pytest.raises(NotFound, match="none can be made under that name"):
                make(name)
    library.create_collection(owner, "2024/minutes")
    assert [each.name for each in library.collections(owner)] == ["default", "2024/minutes"]

    db.run("update collections set name = 'tova/old' where name = '2024/minutes'")
    library.upload(owner, [("a.txt", b"Elms.")], "tova/old")
    assert library.uploads(owner, "tova/old")[0].name == "a.txt"
