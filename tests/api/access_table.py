"""Every route and page, and what each of three callers gets from it.

The holder owns the objects that `{names}` stand for (see access_objects.py), and the other is any
other user. A new route or page needs a row here before test_access.py passes again.
"""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Row:
    """`shows`: the holder's reply holds their secret, so its absence elsewhere means something."""

    route: str
    holder: int = 200
    other: int = 404
    nobody: int = 401
    shows: bool = False
    owner_only: bool = False
    # For httpx: json, params, data, files.
    sends: dict = field(default_factory=dict)
    # The names to use for the path's own.
    path: dict = field(default_factory=dict)


def held(route, holder=200, *, shows=False, other=404, path=None, **sends):
    """About an object of the holder's, which does not exist for the other."""
    return Row(route, holder, other, shows=shows, sends=sends, path=path or {})


def own(route, status=200, *, shows=False, **sends):
    """Each user gets their own."""
    return Row(route, status, status, shows=shows, sends=sends)


def owners(route, status=200, **sends):
    """For the installation's owner; a member gets 403."""
    return Row(route, status, 403, owner_only=True, sends=sends, path={"name": "{spare}"})


def public(route, status=200, **sends):
    return Row(route, status, status, status, sends=sends)


PRIVATE, TEAMS = {"collection": "{private}"}, {"collection": "{teams}"}
ASKED = {"question": "When does the ferry leave?"}
CHAT = {"model": "sourcebook", "messages": [{"role": "user", "content": "When is the ferry?"}]}
CASE = {"question": "Who rows?", "facts": ["Ada"]}
FILE = {"file": ("more.txt", b"The quay is closed on Sundays.")}
SHEET = {"file": ("cases.csv", b"question,facts\nWho steers?,Bo\n")}
EXPLAINER, TEAMS_PDF = {"job_id": "{explainer_id}"}, {"document_id": "{teams_document_id}"}

# In order: what ends an object comes last.
ROUTES = [
    public("GET /healthz"),
    public("HEAD /healthz"),
    public("GET /auth/session"),
    public("POST /auth/session", 403, json={"ticket": "spent"}),
    public("POST /auth/sign-out", 204),
    public("GET /shared/{token}"),
    public("HEAD /shared/{token}"),
    Row("GET /feeds/{token}", 200, 200, 200, path={"token": "{feed_token}"}),
    Row("HEAD /feeds/{token}", 200, 200, 200, path={"token": "{feed_token}"}),
    own("GET /api/openapi.json"),
    own("HEAD /api/openapi.json"),
    # The profile is the owner's, and is not published.
    owners("GET /cv"),
    owners("HEAD /cv"),
    owners("POST /api/cv/qa", json={"question": "Who are you?"}),
    # Documents
    own("GET /api/collections"),
    own("GET /api/documents"),
    held("GET /api/documents", shows=True, params=PRIVATE),
    own("GET /api/documents", params=TEAMS),
    own("POST /api/search", json={"query": "ferry"}),
    held("POST /api/search", shows=True, json={"query": "ferry"} | PRIVATE),
    own("POST /api/search", json={"query": "ferry"} | TEAMS),
    held("GET /api/documents/{document_id}/original", shows=True),
    held("GET /api/documents/{document_id}/original", other=200, path=TEAMS_PDF),
    held("POST /api/documents/{document_id}/page", 400, json={"page": 1}),
    held("POST /api/documents/{document_id}/page", other=200, path=TEAMS_PDF, json={"page": 1}),
    own("POST /api/ingest", files=FILE, data={"collection": "{private_name}"}),
    held("POST /api/ingest", other=403, files=FILE, data=TEAMS),
    held("POST /api/reread", json=PRIVATE),
    held("POST /api/reread", other=403, json=TEAMS),
    held("DELETE /api/reread", params=PRIVATE),
    held("DELETE /api/reread", other=403, params=TEAMS),
    held("PATCH /api/documents", json=PRIVATE | {"name": "ferry.txt", "period": "2024"}),
    held("PATCH /api/documents", other=403, json=TEAMS | {"name": "ferry.pdf", "period": "2024"}),
    # Threads and their jobs
    own("GET /api/threads", shows=True),
    held("GET /api/threads/{thread_id}", shows=True),
    held("GET /api/threads/{thread_id}/export", shows=True),
    held("GET /api/threads/{thread_id}/versions/{turn_id}", shows=True),
    held("POST /api/threads/{thread_id}/versions/{turn_id}/restore", shows=True),
    held("DELETE /api/threads/{thread_id}/versions/{turn_id}", 409),
    held("GET /api/jobs/{job_id}/events", shows=True),
    held("POST /api/jobs/{job_id}/stop", 204),
    held("PATCH /api/turns/{turn_id}/claims/{index}", 204, json={"reviewed": True}),
    held("POST /api/chat", shows=True, json=ASKED | {"threadId": "{thread_id}"}),
    held("POST /api/chat", shows=True, json=ASKED | PRIVATE),
    own("POST /api/chat", json=ASKED | TEAMS),
    held("POST /api/plan", json=ASKED | PRIVATE),
    held("POST /api/research", json=ASKED | PRIVATE | {"plan": [ASKED["question"]]}),
    own("POST /api/check", json={"text": "It is six.", "sources": ["It is six."]}),
    held("POST /api/check", shows=True, json={"text": "The ferry leaves at six."} | PRIVATE),
    own("POST /api/check", json={"text": "The ferry leaves at six."} | TEAMS),
    held("POST /api/check", shows=True, json={"checkId": "{check_id}"}),
    own("GET /api/checks", shows=True),
    held("GET /api/checks/{check_id}", shows=True),
    held("GET /api/checks/{check_id}/export", shows=True),
    own("GET /v1/models"),
    own("GET /v1/models/{model_id}"),
    held("POST /v1/chat/completions", shows=True, json=CHAT | PRIVATE),
    held("POST /v1/chat/completions", json=CHAT | {"thread_id": "{thread_id}"}),
    # Explainers
    own("GET /api/explainer/schema"),
    own("GET /api/explainer/jobs", shows=True),
    held("POST /api/explainer/jobs", shows=True, json={"threadId": "{thread_id}"}),
    # The id finds the caller's own job; for anyone else it is a new job that lacks its material.
    held("POST /api/explainer/jobs", shows=True, other=400, json={"jobId": "{explainer_id}"}),
    held("GET /api/explainer/jobs/{job_id}", shows=True, path=EXPLAINER),
    held("POST /api/explainer/jobs/{job_id}/advance", shows=True, path=EXPLAINER),
    held("POST /api/explainer/jobs/{job_id}/revise", 409, path=EXPLAINER),
    held("GET /api/explainer/jobs/{job_id}/export", shows=True, path=EXPLAINER),
    # Evaluation
    own("GET /api/eval"),
    held("POST /api/eval/estimate", json={"suite": "retrieval"} | PRIVATE),
    owners("POST /api/eval/estimate", 400, json={"suite": "retrieval", "data": "{no_folder}"}),
    owners("POST /api/eval", 400, json={"suite": "retrieval", "data": "{no_folder}"}),
    held("POST /api/eval", json={"suite": "retrieval", "wait": True} | PRIVATE),
    held("GET /api/eval/{run_id}"),
    held("GET /api/eval/{run_id}/results", shows=True),
    held("GET /api/eval/{run_id}/results/{number}", shows=True),
    held("GET /api/eval/{run_id}/compare/{later_id}"),
    held("GET /api/eval/{run_id}/export", shows=True),
    held("POST /api/eval/{run_id}/apply", 400, json=PRIVATE),
    held("POST /api/eval/{run_id}/stop"),
    held("GET /api/eval/cases", shows=True, params=PRIVATE),
    held("GET /api/eval/cases/export", shows=True, params=PRIVATE),
    held("POST /api/eval/cases", 201, json=CASE, params=PRIVATE),
    held("POST /api/eval/cases/import", files=SHEET, data=PRIVATE),
    held("PUT /api/eval/cases/{case_id}", json=CASE | {"question": "Who bails?"}),
    # Links and digests
    own("GET /api/shares"),
    held("POST /api/shares", json={"threadId": "{thread_id}"}),
    held("POST /api/shares", 409, json={"explainerId": "{explainer_id}"}),
    held("POST /api/shares/{share_id}/update"),
    own("GET /api/digests", shows=True),
    held("POST /api/digests", json=ASKED | PRIVATE),
    held("GET /api/digests/{digest_id}", shows=True),
    held("PATCH /api/digests/{digest_id}", shows=True, json={"paused": True}),
    held("POST /api/digests/{digest_id}/run", 202, shows=True),
    held("POST /api/digests/{digest_id}/feed", shows=True),
    # Spending and people
    own("GET /api/usage"),
    own("GET /api/usage.csv"),
    own("GET /api/budgets"),
    owners("PUT /api/budgets/default", json={}),
    owners("PUT /api/budgets/total", json={}),
    owners("PUT /api/budgets/users/{name}", json={}),
    owners("DELETE /api/budgets/users/{name}"),
    owners("GET /api/users"),
    owners("POST /api/users", 201, json={"name": "{spare}2", "password": "long enough"}),
    owners("PATCH /api/users/{name}", json={"disabled": True}),
    owners("POST /api/users/{name}/reset"),
    owners("GET /api/users/{name}/tokens"),
    owners("DELETE /api/users/{name}/tokens"),
    owners("DELETE /api/users/{name}"),
    # Changing and deleting
    held("PATCH /api/threads/{thread_id}", json={"title": "Renamed"}),
    held("PATCH /api/collections", json={"name": "{private}", "shared": True}),
    held("DELETE /api/documents", other=403, params=TEAMS | {"name": "ferry.pdf"}),
    held("PATCH /api/collections", other=403, json={"name": "{teams}", "shared": False}),
    held("DELETE /api/shares/{share_id}"),
    held("DELETE /api/digests/{digest_id}"),
    held("DELETE /api/checks/{check_id}"),
    held("DELETE /api/eval/cases/{case_id}", 204),
    held("DELETE /api/eval/{run_id}", 204),
    held("DELETE /api/explainer/jobs/{job_id}", 204, path=EXPLAINER),
    held("DELETE /api/documents", params=PRIVATE | {"name": "ferry.txt"}),
    own("GET /api/leftovers", shows=True),
    held("POST /api/purge", json={"documents": ["ferry.txt"]}),
    held("DELETE /api/threads/{thread_id}"),
]

# Streamlit's own, and paths that no route takes. Each refuses nobody.
OTHER_GUARDED = [
    "GET /api",
    "GET /api/unknown",
    "GET /v1/unknown",
    "GET /media/file.png",
    "PUT /_stcore/upload_file/session/file",
    "DELETE /_stcore/upload_file/session/file",
    "GET /_stcore/metrics",
]


@dataclass(frozen=True)
class Visit:
    """A file of pages/, and its address's query. `shows` is as for a row, without the sidebar."""

    page: str
    query: dict = field(default_factory=dict)
    shows: bool = False
    # Words that the installation's owner sees there, and no member.
    for_owner: str = ""


PAGES = [
    Visit("home", for_owner="Postgres"),
    Visit("ask", {"thread": "{thread_id}"}, shows=True),
    Visit("research", {"thread": "{thread_id}"}, shows=True),
    Visit("research", {"plan": "{job_id}"}),
    Visit("explain", shows=True),
    Visit("explain", {"job": "{explainer_id}"}, shows=True),
    Visit("check", shows=True),
    Visit("check", {"thread": "{check_id}"}, shows=True),
    Visit("claim_check"),
    Visit("digests", shows=True),
    Visit("digests", {"digest": "{digest_id}"}, shows=True),
    Visit("documents", {"collection": "{private_name}"}, shows=True),
    Visit("documents", {"collection": "{private}"}),
    Visit("documents", {"collection": "{teams}"}),
    Visit("evaluation", {"run": "{run_id}", "case": "1"}, shows=True),
    Visit("evaluation", {"view": "cases", "collection": "{private_name}"}, shows=True),
    Visit("evaluation", {"view": "new"}, for_owner="A data set on the server"),
    Visit("usage"),
    Visit("profile", for_owner="Curated answers"),
    Visit("settings", shows=True, for_owner="LLM_API_KEY"),
]
