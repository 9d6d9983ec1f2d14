"""How jobs were spread over workers, for the load benchmark."""

from core.store.database import Database


def spread(db: Database, job_ids: list[str]) -> tuple[int, int]:
    """How many of the jobs were begun more than once, and how many processes ran them."""
    [row] = db.rows(
        """select count(*) filter (where attempts > 1) as restarted,
            count(distinct split_part(worker, '/', 1)) as processes
        from jobs where id = any(%s::uuid[])""",
        job_ids,
    )
    return row["restarted"], row["processes"]
