"""Two servers and two workers share one database and one queue."""

import time
from concurrent.futures import ThreadPoolExecutor

from core.evals.bench.load.client import Client
from core.evals.bench.load.rig import Rig
from core.evals.bench.loopback import Server, Worker
from core.evals.bench.run import Figures
from core.store import job_counts, jobs

_JOBS, _QUEUING_AT_ONCE = 200, 8
_NOTES = "notes"
_SECONDS_WITHOUT_PROGRESS = 120


def shared_queue(rig: Rig) -> Figures:
    count, db = rig.run.size or _JOBS, rig.run.app.context.db
    with rig.started(Server, 2) as servers, rig.started(Worker, 2):
        clients = [Client(server.port, rig.owner_token) for server in servers]
        found = _found_through_the_other(*clients) + _found_through_the_other(*clients[::-1])

        def queue(number: int) -> str:
            question = f"When does the ferry leave, as asked in request {number}?"
            return clients[number % 2].queue_report(
                question=question, plan=[question], collection=_NOTES, threadId=f"job-{number}"
            )

        rig.model.requests.clear()
        began = time.perf_counter()
        with ThreadPoolExecutor(_QUEUING_AT_ONCE) as pool:
            ids = list(pool.map(queue, range(count)))
        left, moved = count, time.monotonic()
        while left and time.monotonic() - moved < _SECONDS_WITHOUT_PROGRESS:
            time.sleep(0.5)
            if (running := len(jobs.still_running(db, ids))) < left:
                left, moved = running, time.monotonic()
            rig.run.progress("Queued reports", count - left, count)
        seconds = time.perf_counter() - began
    threads = [rig.run.app.chat.thread(rig.run.owner, f"job-{n}") for n in range(count)]
    outcomes = [[turn.answer.status for turn in thread.turns] for thread in threads]
    restarted, processes = job_counts.spread(db, ids)
    return {
        "found_through_the_other_of_2": found,
        "jobs": count,
        "jobs_finished_once": outcomes.count(["answered"]),
        "jobs_restarted": restarted,
        "model_calls": rig.model.requests.total(),
        "model_calls_repeated": rig.model.requests.total() - len(rig.model.requests),
        "processes_that_ran_jobs": processes,
        "jobs_seconds": seconds,
    }


def _found_through_the_other(adding: Client, searching: Client) -> bool:
    name = f"pier-{adding.port}.txt"
    adding.upload({name: f"The ferry leaves pier {adding.port} at six every morning."}, _NOTES)
    reply = searching.call("POST", "/api/search", query=f"pier {adding.port}", collection=_NOTES)
    return [hit["name"] for hit in reply["hits"][:1]] == [name]
