"""One of everything that a user can own, each holding a word that nobody else may see."""

import json
from contextlib import contextmanager

from psycopg import sql

from core.config import ROOT
from core.evals.evaluation import Evaluation
from core.types.digests import DigestRequest
from core.types.evaluation import Case, RunRequest
from core.types.explain import ExplainConfig
from tests.waiting import eventually

PDF = (ROOT / "fixtures" / "documents" / "ferry-conditions.pdf").read_bytes()


def make_objects(app, user, client, secret):
    """The values for the table's `{names}`. Jobs go through `client`, whose server has a worker."""
    private, teams = f"kept by {user.name}", f"lent by {user.name}"
    fact = f"The {secret} ferry leaves at six."
    for name, file in (
        (private, ("ferry.txt", fact)),
        (private, (f"{secret}.txt", "The harbour opens at five.")),
        (teams, ("ferry.pdf", PDF)),
    ):
        client.post(
            "/api/ingest", files={"file": file}, data={"collection": name}
        ).raise_for_status()
    app.people.share_collection(user, teams)

    def ask(question, collection):
        reply = client.post("/api/chat", json={"question": question, "collection": collection})
        answer = json.loads(reply.text.splitlines()[-1])
        assert answer["status"] != "failed", answer
        return app.chat.thread(user, answer["thread_id"])

    question = f"When does the {secret} ferry leave?"
    thread = ask(question, private)
    # A link and a feed show their text to whoever has the address, so theirs has no secret.
    link = app.sharing.share_thread(user, ask("When does the ferry leave?", teams).id)
    feed = app.digests.create(user, DigestRequest(question="Any news?", collection=teams))
    digest = app.digests.create(user, DigestRequest(question=question, collection=private))

    explaining = app.explaining
    explainer, _ = explaining.create(user, lambda: [explaining.paste(fact)], ExplainConfig())
    explaining.run(user, explainer.job_id)
    case = Case(question=question, facts=["six"], documents=["ferry.txt"])
    saved_case = Evaluation(app).cases.add(user, case, private)
    request = RunRequest(suite="retrieval", collection=private).model_dump() | {"wait": True}
    run_id = client.post("/api/eval", json=request).json()["run_id"]
    check = client.post("/api/check", json={"text": fact, "sources": [fact], "save": True}).json()
    app.accounts.create_token(user, secret)

    def document_id(collection, name):
        return app.library.documents(user, collection, search=name)[0].id

    return {
        "private_name": private,
        "private": f"{user.name}/{private}",
        "teams": f"{user.name}/{teams}",
        "document_id": document_id(private, "ferry.txt"),
        "teams_document_id": document_id(teams, "ferry.pdf"),
        "thread_id": thread.id,
        "job_id": thread.turns[0].id,
        "turn_id": thread.turns[0].id,
        "index": 0,
        "explainer_id": explainer.job_id,
        "check_id": check["check_id"],
        "case_id": saved_case.id,
        "run_id": run_id,
        "later_id": run_id,
        "number": 1,
        "share_id": link.id,
        "token": link.path.rpartition("/")[2],
        "digest_id": digest.id,
        "feed_token": feed.feed_path.rpartition("/")[2],
        "model_id": "sourcebook",
    }


@contextmanager
def tidied(app, owner):
    """Takes away what was made inside, since other tests share the server."""
    kinds = (
        (app.people.listing, "name", app.erasing.user),
        (app.digests.listing, "id", app.digests.delete),
        (app.explaining.jobs, "job_id", app.explaining.delete),
        (Evaluation(app).history, "run_id", Evaluation(app).delete),
        (app.chat.threads, "id", app.chat.delete),
        (app.library.collections, "name", app.library.delete_collection),
    )
    before = [{getattr(each, key) for each in listing(owner)} for listing, key, _ in kinds]
    yield
    for (listing, key, delete), kept in zip(kinds, before, strict=True):
        for name in {getattr(each, key) for each in listing(owner)} - kept:
            delete(owner, name)


def rows_of(db, user):
    """All that the database holds of the user's, once their jobs have ended."""
    eventually(lambda: not db.row("select 1 from jobs where running and owner_id = %s", user.id))
    tables = db.rows(
        """select table_name as name from information_schema.columns
        where table_schema = 'sourcebook' and column_name = 'owner_id'"""
    )
    found = {}
    for table, key in [("users", "id"), *((each["name"], "owner_id") for each in tables)]:
        query = sql.SQL("select md5(t::text) as digest from {} t where {} = %s order by 1")
        found[table] = db.rows(query.format(sql.Identifier(table), sql.Identifier(key)), user.id)
    return found
