"""Sums over the record of model calls. It holds figures, and none of what was asked or said."""

from collections.abc import Sequence
from datetime import date

from core.store.database import Database
from core.types.usage import DELETED_USERS, Figures, Grouping, Row

_GROUPS: dict[Grouping, str] = {
    "day": "(c.created_at at time zone 'UTC')::date",
    "user": f"coalesce(u.name, '{DELETED_USERS}')",
    "model": "c.model",
    "kind": "c.job_kind",
}
_FIGURES = """count(*) calls, count(*) filter (where failed) failed,
    coalesce(sum(input_tokens), 0) input_tokens, coalesce(sum(output_tokens), 0) output_tokens,
    sum(cost_usd) known_cost_usd,
    count(*) filter (where cost_usd is null and input_tokens + output_tokens > 0) unpriced,
    percentile_cont(0.5) within group (order by seconds) filter (where not failed) median_seconds,
    percentile_cont(0.95) within group (order by seconds) filter (where not failed) p95_seconds"""


def summed(
    db: Database, owner_id: str | None, since: date, by: Sequence[Grouping]
) -> tuple[list[Row], Figures]:
    """A row for each group, and the sum of all. With no `owner_id`, everyone's calls."""
    groups = ", ".join(_GROUPS[name] for name in by)
    named = ", ".join(f'{_GROUPS[name]} "{name}"' for name in by)
    found = db.rows(
        f"""select {named}, {_FIGURES} from model_calls c left join users u on u.id = c.owner_id
        where c.created_at >= %s::timestamp at time zone 'UTC'
            and c.owner_id is not distinct from coalesce(%s, c.owner_id)
        group by grouping sets (({groups}), ()) order by grouping({groups}), {groups}""",
        *(since, owner_id),
    )
    for row in found:
        row["cost_usd"] = None if row["unpriced"] else row["known_cost_usd"]
    return [Row(**row) for row in found[:-1]], Figures(**found[-1])
