"""What must hold after any fault: in the tables, and as a client of the server sees it."""

from contextlib import suppress

import httpx

from core.errors import Unavailable
from tests.faults.provider import SENTENCES
from tests.faults.traffic import UPLOADS, keyword_of
from tests.waiting import eventually

_BROKEN_ROWS = {
    "a document lacks passages": """select name from documents d where passages = 0
        or passages <> (select count(*) from passages where document_id = d.id)""",
    "a passage lacks its vectors": """select id from passages p
        where not exists (select from vectors where passage_id = p.id)""",
    "an original is cut short": """select id from originals o where size <>
        (select coalesce(sum(length(bytes)), 0) from original_parts where original_id = o.id)""",
    "a document was stored twice": """select sha256 from documents
        group by collection_id, sha256 having count(*) > 1""",
    "an upload was not read": """select name, state, reason from uploads
        where state not in ('added', 'unchanged')""",
    "a job has not ended": "select id, kind from jobs where running",
    "a thread has not one exchange": """select id from threads t
        where (select count(*) from turns where thread_id = t.id) <> 1""",
    "a job has not one result": """select id from jobs j where kind in ('ask', 'research') and
        (select count(*) from job_events where job_id = j.id and event ->> 'type' = 'result') <> 1
        """,
}
_UNDER_WAY = """select from jobs where running union all select from passages p
    join collections c on c.id = p.collection_id where p.id > c.embedded_through limit 1"""


def assert_nothing_lost(db, traffic, since=0):
    """Waits for the service to return by itself. Earlier receipts are checked only in the rows."""
    for receipt in traffic.receipts:
        receipt.wait()
    eventually(lambda: _is_at_rest(db, traffic.client), 300)
    assert traffic.ask().wait().acknowledged, traffic.receipts[-1].refusal
    assert violations(db, traffic.client, traffic.receipts[since:]) == []


def _is_at_rest(db, client):
    with suppress(Unavailable, httpx.TransportError):
        return not db.rows(_UNDER_WAY) and client.get("/healthz").is_success


def violations(db, client, receipts):
    found = [f"{what}: {rows}" for what, sql in _BROKEN_ROWS.items() if (rows := db.rows(sql))]
    for receipt in receipts:
        check = {"index": _of_upload, "explain": _of_explainer}.get(receipt.kind, _of_exchange)
        found += [f"{what} ({receipt.kind} {receipt.key})" for what in check(db, client, receipt)]
    return found


def _of_upload(db, client, receipt):
    """A file that was not acknowledged may be absent, but never half there."""
    for name, data in receipt.files.items():
        stored = db.row("select id, text from documents where name = %s", name)
        if stored is None:
            yield from ["an acknowledged file is lost"] * receipt.acknowledged
            continue
        if stored["text"].split() != data.decode().split():
            yield "a document's text is not the file's"
        if client.get(f"/api/documents/{stored['id']}/original").content != data:
            yield "a document's original is not the file"
        query = {"query": f"The last word is {keyword_of(name)}", "collection": UPLOADS}
        hits = client.post("/api/search", json=query).json().get("hits", [])
        ends = [hit for hit in hits if hit["name"] == name and "last word" in hit["text"]]
        if not ends or ends[0]["similarity"] is None:
            yield "a document is not found by keyword and by meaning"


def _of_exchange(_db, client, receipt):
    turns = client.get(f"/api/threads/{receipt.key}").json().get("turns")
    if not turns:
        yield from ["an acknowledged question is lost"] * receipt.acknowledged
        return
    answer = turns[0]["answer"]
    if answer["status"] == "answered":
        whole = [answer["text"].count(sentence) for sentence in SENTENCES] == [1, 1, 1]
        if not (whole and answer["sources"] and len(answer["claims"]) >= len(SENTENCES)):
            yield f"an answer is not whole: {answer['text']!r}"
    elif not receipt.may_fail:
        yield f"a question was not answered: {answer['error']}"
    elif answer["status"] == "failed" and (answer["text"] or not answer["error"]):
        yield "a failed answer keeps half a text, or gives no reason"
    shown = [event for event in receipt.events if event.get("status") == "answered"]
    if shown and shown[-1]["text"] != answer["text"]:
        yield "the saved answer is not the one that was sent"


def _of_explainer(_db, client, receipt):
    job = client.get(f"/api/explainer/jobs/{receipt.key}").json()
    state = job.get("state")
    if state is None:
        yield from ["an acknowledged explainer is lost"] * receipt.acknowledged
    elif (state == "approved") != bool(job["levels"]):
        yield "an explainer's levels do not match its state"
    elif state == "error" and receipt.may_fail:
        yield from ["a failed explainer gives no reason"] * (not job["error"])
    elif state != "approved" and (receipt.acknowledged or state != "received"):
        yield f"an explainer stopped at {state}: {job['error']}"
