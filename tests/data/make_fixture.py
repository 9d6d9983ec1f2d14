"""Keeps this version's database as a fixture: `python -m tests.data.make_fixture`.

It is named after the latest migration. One that has been released is never made again.
"""

import json
import shutil
import tempfile
import zipfile
from contextlib import closing, suppress
from pathlib import Path

from core.app import App
from core.app.backup import back_up, restore
from core.config import ROOT
from core.errors import Forbidden
from core.evals.evaluation import Evaluation
from core.store.migrate import files_in
from core.types import Question, WebFilters
from core.types.evaluation import Case, Evidence
from core.types.explain import ExplainConfig
from core.types.limits import Choices, Limits
from core.types.usage import Budget
from tests.conftest import CACHE
from tests.data import team
from tests.data.reading import FIXTURES, everything
from tests.explain.scripted import RICH, Script
from tests.servers.models import ModelServer, Scripted


def fill(app, model):
    """Returns what the team would have to remember."""
    owner, ada = team.settle_in(app, model)
    app.accounts.set_password(owner, team.PASSWORDS["owner"])
    cookie = app.accounts.open_session(app.accounts.sign_in("ada", team.PASSWORDS["ada"], None))
    app.accounts.sign_in("owner", team.PASSWORDS["owner"], None)
    with suppress(Forbidden):
        app.accounts.sign_in("nobody", "wrong", "192.0.2.7")
    app.setup.save(owner, {"PROFILE_ENABLED": "true", "PROFILE_PUBLISHED": "true"})
    app.usage.set_user_budget(owner, "ada", Budget(tokens=5_000_000))
    app.usage.set_budget(owner, "total", Budget(tokens=9_000_000))

    leaver = app.people.add(owner, "leaver", "fictional leaver password")
    team.answer(app, leaver, Question(text=team.LIT, collection="ada/coast"))
    app.erasing.user(owner, "leaver")
    app.people.add(owner, "resting", "fictional resting password")
    app.people.disable(owner, "resting")

    team.upload(app, owner, [("潮汐.txt", "The tide turns at noon.\n潮汐\t\\N\n".encode())])
    team.answer(app, owner, Question(text="When does the tide turn?", thread_id="tide"))
    app.erasing.documents(owner, ["潮汐.txt"])
    app.library.wait(owner, app.library.upload(owner, [("broken.pdf", b"%PDF-1.7\n\xff")]))

    fares = "Fares in thousands of crowns\n\n| Route | 2024 |\n|---|---|\n| Skerrow | 412 |\n"
    team.upload(app, owner, [("fares.md", fares.encode())])
    app.library.correct(owner, "fares.md", {"organisation": "Skerrow Ferries"}, "default")
    limits = Limits(documents=["ferry.md"], web=WebFilters(domains=["ferry.example"]))
    for thread_id in ("limited", "not-yet-asked"):
        chosen = Choices(scope="documents", collection="default", limits=limits)
        app.chat.choose(owner, thread_id, chosen)
    team.answer(app, owner, Question(text="When does the ferry leave?", thread_id="limited"))
    [first] = app.chat.thread(owner, "limited").turns
    again = Question(text="When does the first ferry go?", thread_id="limited", replaces=first.id)
    team.answer(app, owner, again)
    evidence = [Evidence(document="fares.md", text="412")]
    case = Case(question="What did Skerrow earn?", answer="412,000 crowns", evidence=evidence)
    Evaluation(app).cases.add(owner, case, "default")

    app.profile.edit.save_text(owner, "about", "# Wren Fictional\n\nWren keeps a ferry's engines.")
    app.profile.edit.save_pair(owner, "Where do you work?", "On the Skerrow ferry.")
    for question in ("Where do you work?", "What engines does Wren keep?", "Do you like pandas?"):
        app.profile.ask_as_visitor(question, "192.0.2.7")

    model.responder = explaining = Script()
    for job_id in ("approved", "broken-off"):
        config = ExplainConfig(levels=["beginner"])
        app.explaining.create(owner, lambda: [app.explaining.paste(RICH)], config, job_id)
        state = app.explaining.run(owner, job_id).state
        assert state == ("approved" if job_id == "approved" else "error"), state
        explaining.replies["self_check"] = Scripted("The model is away.", status=400)
    app.sharing.share_explainer(owner, "approved")

    question = Question(text=team.LIT, thread_id="running", collection="coast")
    team.held_midway(app, model, ada, question)
    return {"token": app.accounts.create_token(ada, "script"), "cookie": cookie}


def main():
    folder = FIXTURES / files_in()[-1].stem[:3]
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "backup")
        first, second = ({"SOURCEBOOK_HOME": f"{scratch}/{n}", **CACHE} for n in (1, 2))
        try:
            with ModelServer() as model, closing(App.open(first | model.env())) as app:
                secrets = fill(app, model)
                back_up(file, first)
                before = everything(app)
            restore(file, second)
            with closing(App.open(second)) as app:
                seen = everything(app)
            assert seen["users"] == before["users"]
        finally:
            App.stop_database(first)
            App.stop_database(second)
        with zipfile.ZipFile(file) as archive:
            tables = json.loads(archive.read("manifest.json"))["tables"]
            assert not (empty := [name for name in tables if not tables[name]["rows"]]), empty
            whole = b"".join(map(archive.read, archive.namelist()))
            assert not any(str(path).encode() in whole for path in (scratch, ROOT, Path.home()))
            shutil.rmtree(folder, ignore_errors=True)
            archive.extractall(folder / "backup")
    expected = json.dumps(secrets | {"seen": seen}, ensure_ascii=False, separators=(",", ":"))
    (folder / "expected.json").write_text(expected + "\n", encoding="utf-8")
    print(f"Wrote {folder.relative_to(ROOT)}")


if __name__ == "__main__":
    main()
