"""Databases of released versions. If this fails, mend the code: never make a fixture again."""

import json

import pytest

from core.app.backup import restore
from core.store.migrate import files_in
from core.types import Question
from tests.data import team
from tests.data.reading import FIXTURES, differences, everything, packed


@pytest.mark.parametrize("folder", sorted(FIXTURES.glob("[0-9]*")), ids=lambda folder: folder.name)
def test_it_opens_whole_and_goes_on_working(folder, env, open_app, tmp_path):
    expected = json.loads((folder / "expected.json").read_bytes())
    restore(packed(folder, tmp_path / "backup"), env)
    app = open_app()
    owner, ada = app.accounts.owner(), app.accounts.user_named("ada")

    assert differences(expected["seen"], everything(app)) == []
    assert app.accounts.user_for_token(expected["token"]) == ada
    # The session would run out a month after the fixture was made.
    app.context.db.run("update sessions set expires_at = now() + interval '1 day'")
    assert app.accounts.user_for_cookie(expected["cookie"]) == ada
    for name, password in team.PASSWORDS.items():
        assert app.accounts.sign_in(name, password, None)
    best = app.library.search(owner, "beacon for ships", "ada/coast")[0]
    assert (best.name, best.similarity > 0.1) == (team.SECRET, True)
    for user in (owner, ada):
        for link in app.sharing.links(user):
            assert b"</html>" in app.sharing.page(link.path.rpartition("/")[2])
    [digest] = app.digests.listing(ada)
    assert b"<entry" in app.digests.feed(digest.feed_path.rpartition("/")[2])
    assert app.profile.ask_as_visitor("Where do you work?", None).answer == "On the Skerrow ferry."

    app.context.db.run("update jobs set seen_at = 'epoch' where running")
    running = app.chat.thread(ada, "running").running
    app.start_worker()
    assert "1871" in list(app.chat.follow(ada, running.job_id))[-1].text
    team.upload(app, ada, [("new.md", b"The pier is 90 metres long.")], "coast")
    question = Question(text="How long is the pier?", thread_id="both")
    assert "90 metres" in team.answer(app, ada, question).text


def test_there_is_a_fixture_of_a_known_version():
    kept = {folder.name for folder in FIXTURES.glob("[0-9]*")}
    assert kept
    assert kept <= {file.stem[:3] for file in files_in()}
