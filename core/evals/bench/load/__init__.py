"""A team's load on real servers and workers behind PgBouncer, all on loopback."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from itertools import cycle
from statistics import median
from threading import Barrier

import numpy as np
import psutil

from core.engine.citations.ledger import as_kept
from core.errors import SourcebookError
from core.evals.bench.load.rig import LIBRARY, SHARED_LIBRARY, Client, Exchange, Rig
from core.evals.bench.load.stand_in import standing_in
from core.evals.bench.loopback import Running, Server, Worker, pooled, pooler_program
from core.evals.bench.run import Figures, Run
from core.store import jobs
from core.types import Answer

_USERS, _ALONE, _ROUNDS = 50, 10, 2

_JOBS, _QUEUING_AT_ONCE = 200, 8
_NOTES = "notes"
_SECONDS_WITHOUT_PROGRESS = 120


_QUESTIONS, _AT_ONCE, _PARTS = 2000, 4, 4


_FILES, _IDLE_SEARCHES = 800, 200
# A person or a script, not a flood: the indexing must get on meanwhile.
_SECONDS_BETWEEN_SEARCHES = 0.05


def at_once(rig: Rig) -> Figures:
    users, figures = rig.run.size or _USERS, Figures()
    questions = rig.questions(1 + _ALONE)
    with rig.started(Server, 2) as servers:
        for client in rig.team(len(servers), servers):
            client.ask(questions[0], SHARED_LIBRARY)
        rig.model.seconds_to_first_token = 1.0
        [first] = rig.team(1, servers)
        alone = [first.ask(text, SHARED_LIBRARY) for text in questions[1:]]
        one_user = median(each.first_token or 0 for each in alone)
        figures["one_user_first_token_s"] = one_user
        for name, serving in (("one_server", servers[:1]), ("two_servers", servers)):
            clients = rig.team(users, serving)
            pairs: list[tuple[Client, Exchange]] = []
            for done in range(_ROUNDS):
                rig.run.progress(f"{users} streams, {name.replace('_', ' ')}", done, _ROUNDS)
                pairs += zip(clients, _burst(rig, clients), strict=True)
            found = _summary(pairs)
            waits = [exchange.first_token or exchange.seconds for _, exchange in pairs]
            # The worst round's, so that warm rounds cannot hide a cold one.
            by_round = np.percentile(np.reshape(waits, (_ROUNDS, users)), 95, axis=1)
            found["first_token_p95_s"] = float(by_round.max())
            found["first_token_ratio"] = found["first_token_p95_s"] / one_user
            figures |= {f"{name}_{key}": value for key, value in found.items()}
    rig.model.seconds_to_first_token = 0.0
    return figures


def _burst(rig: Rig, clients: list[Client]) -> list[Exchange]:
    start = Barrier(len(clients))

    def ask(client: Client, question: str) -> Exchange:
        start.wait()
        return client.ask(question, SHARED_LIBRARY)

    with ThreadPoolExecutor(len(clients)) as pool:
        return list(pool.map(ask, clients, rig.questions(len(clients))))


def _summary(pairs: list[tuple[Client, Exchange]]) -> Figures:
    exchanges = [exchange for _, exchange in pairs]
    claims = [claim for each in exchanges for claim in each.result.get("claims", [])]
    return {
        "streams": len(pairs),
        "errors": sum(each.failed for each in exchanges),
        "saved_whole": sum(is_saved(client, exchange) for client, exchange in pairs),
        "unchecked_claims": sum(claim["verdict"] == "unchecked" for claim in claims),
        # A model's passages are never reranked.
        "not_reranked": len(pairs),
        "checked_p95_s": float(np.percentile([each.seconds for each in exchanges], 95)),
    }


def is_saved(client: Client, exchange: Exchange) -> bool:
    if exchange.failed:
        return False
    turns = client.call("GET", f"/api/threads/{exchange.result['thread_id']}")["turns"]
    kept = as_kept(Answer(**exchange.result)).model_dump(mode="json")
    parts = ("text", "sources", "claims")
    saved = [[turn["answer"][part] for part in parts] for turn in turns]
    return saved == [[kept[part] for part in parts]]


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
    restarted, processes = jobs.spread(db, ids)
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


def over_many_questions(rig: Rig) -> Figures:
    questions = rig.questions(max(rig.run.size or _QUESTIONS, _PARTS))
    sizes, errors = [], 0
    with rig.started(Server, 1) as [server], ThreadPoolExecutor(_AT_ONCE) as pool:
        client, process = Client(server.port, rig.owner_token), psutil.Process(server.process.pid)
        for exchange in pool.map(lambda text: client.ask(text, LIBRARY), questions):
            sizes.append(process.memory_info().rss / 2**20)
            errors += exchange.failed
            rig.run.progress("Asking", len(sizes), len(questions))
        threads = process.num_threads()
    share = len(sizes) // _PARTS
    levels = [median(sizes[part * share : (part + 1) * share]) for part in range(_PARTS)]
    return {
        "questions": len(questions),
        "question_errors": errors,
        **{f"memory_quarter_{n}_mb": level for n, level in enumerate(levels, 1)},
        # In the first quarter, bounded caches fill and the models' buffers reach their size.
        "memory_last_to_second_quarter": levels[-1] / levels[1],
        "threads_at_the_end": threads,
    }


def search_meanwhile(rig: Rig) -> Figures:
    count, questions = rig.run.size or _FILES, cycle(rig.questions(100))
    with rig.started(Server, 1) as [server]:
        client = Client(server.port, rig.owner_token)

        def search() -> float:
            time.sleep(_SECONDS_BETWEEN_SEARCHES)
            began = time.perf_counter()
            client.call("POST", "/api/search", query=next(questions), collection=LIBRARY)
            return 1000 * (time.perf_counter() - began)

        client.ask(next(questions), LIBRARY)
        idle = np.percentile([search() for _ in range(min(count, _IDLE_SEARCHES))], [50, 95])
        figures = {"idle_search_ms": float(idle[0]), "idle_search_p95_ms": float(idle[1])}
        ways: dict[str, Callable[[], None]] = {
            "upload": lambda: client.upload(_files(rig, 0, count), LIBRARY),
            "add": lambda: _add_by_command(rig, server, _files(rig, count, count)),
        }
        for done, (name, way) in enumerate(ways.items()):
            rig.run.progress("Searching while indexing", done, len(ways))
            with ThreadPoolExecutor(1) as pool:
                began, indexing = time.perf_counter(), pool.submit(way)
                times = [search()]
                while not indexing.done():
                    times.append(search())
            indexing.result()
            ratios = np.percentile(times, [50, 95]) / idle
            figures[f"{name}_seconds"] = time.perf_counter() - began
            figures[f"{name}_search_ratio"], figures[f"{name}_search_p95_ratio"] = ratios.tolist()
    return figures


def _files(rig: Rig, first: int, count: int) -> dict[str, str]:
    rows = ((n, rig.corpus[-1 - n % len(rig.corpus)]) for n in range(first, first + count))
    return {
        f"file-{n}.txt": f"File {n}. {row.get('title', '')}\n\n{row['text']}" for n, row in rows
    }


def _add_by_command(rig: Rig, server: Server, files: dict[str, str]) -> None:
    folder = rig.run.folder / "large"
    folder.mkdir()
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    with Running(server.env, "add", str(folder), "--collection", LIBRARY) as adding:
        if adding.process.wait():
            raise SourcebookError(f"`add` failed:\n{adding.output}")


# Indexing comes last, since it changes the library that the others ask about.
PARTS: dict[str, Callable[[Rig], Figures]] = {
    "jobs": shared_queue,
    "streams": at_once,
    "memory": over_many_questions,
    "indexing": search_meanwhile,
}


def measure(run: Run, parts: Sequence[str] = ()) -> Figures:
    """Every part, unless some are named. Without PgBouncer, it connects directly and says so."""
    url, has_pooler = run.app.context.db.url, bool(pooler_program())
    figures: Figures = {"behind_pgbouncer": has_pooler * 1}
    with standing_in() as model, pooled(url) if has_pooler else nullcontext(url) as database_url:
        rig = Rig(run, model, database_url)
        for name, part in PARTS.items():
            if name in parts or not parts:
                figures |= part(rig)
    return figures
