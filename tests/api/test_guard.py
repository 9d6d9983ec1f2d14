import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect


def test_health_and_the_sign_in_page_are_open(stranger):
    for path in ("/healthz", "/", "/_stcore/health", "/_stcore/host-config"):
        assert stranger.get(path).status_code == 200, path


def test_the_cookie_is_private_and_dies_at_sign_out(stranger, ticket):
    header = stranger.post("/auth/session", json={"ticket": ticket}).headers["set-cookie"]
    assert {"HttpOnly", "SameSite=lax", "Max-Age=2592000"} <= set(header.split("; "))
    assert stranger.get("/api/threads").status_code == 200
    assert stranger.get("/media/file.png").status_code == 404
    assert stranger.post("/auth/session", json={"ticket": ticket}).status_code == 403
    assert stranger.post("/auth/sign-out").status_code == 204
    kept = {"Cookie": header.partition(";")[0]}
    assert stranger.get("/api/threads", headers=kept).status_code == 401


def test_the_cookie_is_secure_behind_an_https_proxy(stranger, server, ticket):
    headers = {"Origin": server.env["PUBLIC_URL"]}
    reply = stranger.post("/auth/session", json={"ticket": ticket}, headers=headers)
    assert "Secure" in reply.headers["set-cookie"]


def test_cookie_writes_refuse_other_origins(signed_in, client, server):
    for headers in (
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Origin": "http://["},
        {"Referer": "https://other.example/page"},
        {"Sec-Fetch-Site": "same-site"},
    ):
        assert signed_in.delete("/api/threads/none", headers=headers).status_code == 403
        assert signed_in.post("/auth/sign-out", headers=headers).status_code == 403
        assert client.delete("/api/threads/none", headers=headers).status_code == 404
    for origin in (server.url, server.env["PUBLIC_URL"]):
        assert signed_in.delete("/api/threads/none", headers={"Origin": origin}).status_code == 404


def test_the_pages_socket_refuses_other_origins(server):
    url = server.url.replace("http", "ws") + "/_stcore/stream"
    for origin in (server.url, server.env["PUBLIC_URL"]):
        with connect(url, origin=origin, subprotocols=["streamlit"], proxy=None) as socket:
            assert socket.subprotocol == "streamlit"
    with pytest.raises(InvalidStatus, match="403"):
        connect(url, origin="http://127.0.0.1:1", proxy=None)


def test_a_link_that_fails_shows_a_browser_a_page_and_a_client_json(signed_in, client, server):
    browser = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8"}
    for path in (
        "/api/documents/987654/original",
        "/api/documents/x/original",
        "/api/threads/%3Cscript%3E/export?format=pdf",
        "/api/explainer/jobs/none/export?format=pdf",
        "/feeds/none",
        "/shared/cut/short",
    ):
        page, plain = signed_in.get(path, headers=browser), signed_in.get(path)
        assert page.status_code == plain.status_code >= 400
        assert "<h1" in page.text and "<script" not in page.text
        assert plain.json() == client.get(path, headers=browser).json()
    signed_in.cookies.clear()
    expired = signed_in.get("/api/usage.csv", headers=browser)
    assert expired.status_code == 401 and "Sign in, then open" in expired.text
