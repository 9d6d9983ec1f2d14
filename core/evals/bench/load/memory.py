"""One server's resident memory over many questions."""

from concurrent.futures import ThreadPoolExecutor
from statistics import median

import psutil

from core.evals.bench.load.client import Client
from core.evals.bench.load.rig import LIBRARY, Rig
from core.evals.bench.loopback import Server
from core.evals.bench.run import Figures

_QUESTIONS, _AT_ONCE, _PARTS = 2000, 4, 4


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
