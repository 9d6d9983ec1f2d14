from core.api.limits import Allowances
from core.config import Settings


def test_waiting_as_told_is_enough_and_idle_keys_are_forgotten():
    now = [0.0]
    allowances = Allowances(6, lambda: now[0])
    assert [allowances.take("a") for _ in range(6)] == [0] * 6
    now[0] += 0.5
    now[0] += (wait := allowances.take("a"))
    assert (wait, allowances.take("a"), allowances.take("a")) == (10, 0, 10)
    now[0] += 61
    assert allowances.take("b") == 0 and list(allowances._left) == ["b"]
    assert not any(Allowances(0).take("a") for _ in range(3))


def test_the_default_lets_a_script_send_ten_thousand_requests_at_any_speed():
    allowances = Allowances(Settings().api_requests_per_minute, lambda: 0.0)
    assert not any(allowances.take("script") for _ in range(10_000))


def test_each_user_and_each_strangers_address_has_a_limit(open_app, owner, member, clients):
    app = open_app(API_REQUESTS_PER_MINUTE="2", PUBLIC_REQUESTS_PER_MINUTE="1")
    owners, members, one, other = clients(app, owner, member, "203.0.113.7", "203.0.113.8")
    assert [members.get(path).status_code for path in ("/api/usage", "/v1/models")] == [200, 200]
    for refused in (members.get("/api/usage"), members.get("/v1/models")):
        assert (refused.status_code, refused.json()["error"]["code"]) == (429, "too_many_requests")
        assert 0 < int(refused.headers["Retry-After"]) <= 31
    assert owners.get("/api/usage").status_code == 200
    for path in ("/healthz", "/media/a.png", "/_stcore/upload_file/a", "/usage"):
        assert members.get(path).status_code != 429
    assert [one.get(path).status_code for path in ("/shared/a", "/feeds/a")] == [404, 429]
    claimed = {"X-Forwarded-For": "203.0.113.9"}
    assert one.get("/shared/a", headers=claimed).status_code == 429
    assert other.get("/shared/a").status_code == 404


def test_a_length_that_is_no_number_is_bad_input(app, owner, clients):
    [client] = clients(app, owner)
    for length, status in {"x": 400, "-1": 400, "": 400, "9" * 5000: 400, "9" * 20: 413}.items():
        reply = client.put("/api/budgets/total", json={}, headers={"Content-Length": length})
        assert (reply.status_code, set(reply.json())) == (status, {"error"})
