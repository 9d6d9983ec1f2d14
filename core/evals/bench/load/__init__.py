"""A team's load on real servers and workers behind PgBouncer, all on loopback."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext

from core.evals.bench.load import indexing, memory, queued, streams
from core.evals.bench.load.rig import Rig
from core.evals.bench.load.stand_in import standing_in
from core.evals.bench.loopback import pooled, pooler_program
from core.evals.bench.run import Figures, Run

# Indexing comes last, since it changes the library that the others ask about.
PARTS: dict[str, Callable[[Rig], Figures]] = {
    "jobs": queued.shared_queue,
    "streams": streams.at_once,
    "memory": memory.over_many_questions,
    "indexing": indexing.search_meanwhile,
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
