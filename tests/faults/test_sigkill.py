"""SIGKILL of a server or a worker at 30 seeded moments, with one of each kind of work in flight."""

import hashlib
import random
import signal
import time
from collections import Counter

import pytest

from tests.faults.site import Site, own_postgres
from tests.servers.pooler import pooled

pytestmark = pytest.mark.live

_seeded = random.Random(9)
AIMS = [
    *[("server", "index")] * 8,
    *[("server", "ask")] * 8,
    *[("server", "research"), ("server", "explain")] * 3,
    *[("worker", "research"), ("worker", "explain")] * 4,
]
# Who is killed, in what, and how much of that is done by then.
MOMENTS = [(*aim, _seeded.random()) for aim in _seeded.sample(AIMS, len(AIMS))]
ROOM = 2
# How far a piece of work has come, counted in what it has stored, and who runs it.
_EXCHANGE = """select running, worker, (select coalesce(sum(case event ->> 'type' when 'token'
        then regexp_count(event ->> 'text', '\\S+') else 1 end), 0)
    from job_events where job_id = j.id) as marks from jobs j where thread_id = %s"""
_EXPLAINER = """select running, worker,
    (select count(*) from job_events where job_id = j.id and event ->> 'type' = 'step') - 1
    + (select count(*) from model_calls where job_id = e.id) as marks
    from explainers e join jobs j on j.id = e.run_id where e.job_id = %s"""
_UPLOAD = """select '' as worker,
    not exists (select from uploads u join jobs j on j.id = u.job_id
        where name = any(%s) and not running) as running,
    (select count(*) from originals where sha256 = any(%s))
    + (select count(*) + count(started_at) + count(ended_at) from uploads where name = any(%s))
    / 2 + (select count(*) from documents where name = any(%s)) as marks"""


def position(db, receipt):
    if receipt.kind == "index":
        names = list(receipt.files)
        digests = [hashlib.sha256(data).hexdigest() for data in receipt.files.values()]
        return db.row(_UPLOAD, names, digests, names, names)
    row = db.row(_EXPLAINER if receipt.kind == "explain" else _EXCHANGE, receipt.key)
    return row or {"running": True, "worker": "", "marks": -1}


def kill_at(site, victim, receipts, marks, is_victims):
    """False if the work ended first. The victim is frozen while that is made sure of."""

    def under_way():
        places = [position(site.db, receipt) for receipt in receipts]
        return [place for place in places if place["running"]]

    def due(places):
        return any(place["marks"] >= marks and is_victims(place["worker"]) for place in places)

    while places := under_way():
        assert not any(receipt.refusal for receipt in receipts)
        if due(places):
            victim.process.send_signal(signal.SIGSTOP)
            if due(under_way()):
                return victim.stop(kill=True) == -signal.SIGKILL
            victim.process.send_signal(signal.SIGCONT)
        time.sleep(0.02)
    return False


def kill_server(site, server, kind, marks):
    aimed = [each for each in site.traffic.one_of_each() if each.kind == kind]
    return kill_at(site, server, aimed, marks, lambda _: True)


def kill_worker(site, worker, kind, marks):
    """The server has no room for the last job, so the worker gets it."""
    ours = position(site.db, site.traffic.ask().wait())["worker"].partition("/")[0]
    sent = [site.traffic.send(kind) for _ in range(ROOM + 1)]
    return kill_at(site, worker, sent, marks, lambda hold: hold and not hold.startswith(ours))


@pytest.mark.parametrize("first", [0, 10, 20])
def test_ten_kills_lose_nothing(stack, tmp_path_factory, first):
    _, url = own_postgres(stack, tmp_path_factory.mktemp("pg"))
    env = {"DATABASE_URL": stack.enter_context(pooled(url)), "WORKER_JOBS": str(ROOM)}
    site = Site(stack, tmp_path_factory, env, delay=0.05)
    server, undisturbed = site.serve(), site.traffic.one_of_each()
    site.assert_nothing_lost()
    lengths = {each.kind: position(site.db, each)["marks"] for each in undisturbed}
    for number, (victim, kind, share) in enumerate(MOMENTS[first : first + 10], first + 1):
        marks = int(share * (lengths[kind] + (kind == "index")))
        kill, process = (kill_server, server) if victim == "server" else (kill_worker, site.work())
        earlier = len(site.traffic.receipts)
        while not kill(site, process, kind, marks):
            marks = max(marks - 1, 0)
        killed_at = time.monotonic()
        if victim == "server":
            server.start()
        site.assert_nothing_lost()
        if victim == "worker":
            streams = [each.events for each in site.traffic.receipts[earlier:] if each.events]
            assert {events[-1]["status"] for events in streams} == {"answered"}
        assert "traceback" not in server.output.lower()
        seconds = time.monotonic() - killed_at
        print(f"{number}: {victim} in {kind} at {marks}/{lengths[kind]}, whole in {seconds:.0f} s")
    site.assert_nothing_lost(from_the_start=True)
    resumed = Counter(row["kind"] for row in site.db.rows("select * from jobs where attempts > 1"))
    acknowledged = Counter(each.kind for each in site.traffic.receipts if each.acknowledged)
    print(f"Acknowledged: {dict(acknowledged)}\nResumed: {dict(resumed)}")
    # An upload begins by storing its files, before there is a job to resume.
    late = any(kind == "index" and share > 0.5 for _, kind, share in MOMENTS[first : first + 10])
    assert resumed.keys() >= lengths.keys() - (set() if late else {"index"})
