"""From a thread to material: the full text of what its answers cite."""

import uuid

import pytest

from core.errors import BadInput, NotFound
from core.store import threads
from core.types import Answer, Claim, Passage, Source
from core.types.explain import ExplainConfig
from tests.explain.scripted import RICH
from tests.library import ask, stock
from tests.servers.web import SiteServer


def answered(app, owner, urls, cited):
    sources = [
        Source(n=n, name=url, title="Page", url=url, passages=[Passage(text=f"Stored words {n}.")])
        for n, url in enumerate(urls, 1)
    ]
    answer = Answer(
        status="answered" if urls else "declined",
        mode="model",
        thread_id=str(uuid.uuid4()),
        text="Shade is magic.",
        sources=sources,
        claims=[Claim(text="Shade is magic.", citations=cited)],
    )
    with app.context.db.transaction() as connection:
        threads.open_thread(connection, owner.id, answer.thread_id, "Shade", "web", "default")
        threads.add_turn(connection, owner.id, str(uuid.uuid4()), "Does shade help?", answer, None)
    return answer.thread_id


def test_pages_come_from_extract_then_the_fetcher_then_the_stored_passages(
    open_app, owner, script, tavily
):
    with SiteServer() as site:
        app = open_app(**tavily.env(), **site.env())
        extracted = site.page("/a", "A", "Never fetched.")
        fetched = site.page("/b", "B", "The fetcher read this fictional page from end to end.")
        gone, uncited = f"{site.url}/gone", site.page("/d", "D", "Never cited.")
        tavily.pages[extracted] = RICH
        thread_id = answered(app, owner, [extracted, fetched, gone, uncited], [1, 2, 3])

        def explain():
            config = ExplainConfig(levels=["beginner"])
            job, _ = app.explaining.create(
                owner, lambda: [app.explaining.from_thread(owner, thread_id)], config
            )
            return app.explaining.run(owner, job.job_id)

        job = explain()
        (given,) = script.prompts["briefing"]
        assert (job.state, job.thread_id, len(tavily.requests)) == ("approved", thread_id, 1)
        assert all(each in given for each in ("$186,000", "end to end", "words 3", "shade help?"))
        assert not any(
            each in given for each in ("Never fetched", "Never cited", "magic", "Stored words 1")
        )
        assert gone in job.notices[0] and "404" in job.notices[0]

        tavily.fail(432)
        assert "over quota" in explain().notices[0]
        assert "/a" in [request.path for request in site.requests]


def test_a_document_is_read_whole_and_once_while_it_exists(app, owner, model, tmp_path):
    model.reply("The Skerrow ferry leaves at six [1].")
    lines = [f"The fictional depot number {n} keeps a spare ladder." for n in range(60)]
    stock(app, tmp_path, {"depots.txt": " ".join([*lines, "The Skerrow ferry leaves at six."])})
    thread_id = ask(app, "When does the Skerrow ferry leave?").thread_id
    (source,) = app.explaining.from_thread(owner, thread_id).sources
    text = " ".join(passage.text for passage in source.passages)
    assert [text.count(line) for line in lines] == [1] * 60

    app.library.remove(owner, ["depots.txt"], "default")
    material = app.explaining.from_thread(owner, thread_id)
    assert "removed" in material.notices[0] and "ferry" in material.sources[0].passages[0].text


def test_a_thread_must_exist_and_hold_an_answer(app, owner):
    with pytest.raises(NotFound):
        app.explaining.from_thread(owner, "none\0")
    with pytest.raises(BadInput, match="no answer"):
        app.explaining.from_thread(owner, answered(app, owner, [], []))
