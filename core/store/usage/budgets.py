"""Users' own budgets, today's spending, and what is set aside for calls under way."""

from dataclasses import dataclass
from typing import Any

from psycopg import sql

from core.errors import NotFound
from core.store.database import Database
from core.types.usage import Budget

LAPSE_SECONDS = 30
_LOCK = int.from_bytes(b"srcbudg")

_TODAY = """
    select owner_id, coalesce(cost_usd, 0) usd, input_tokens + output_tokens tokens,
        cost_usd is null and input_tokens + output_tokens > 0 unpriced
    from model_calls where created_at >= date_trunc('day', now(), 'UTC')"""

# Sent as one message, which is one transaction: the lock is never held while Python is busy.
_RESERVE = f"""
    set transaction isolation level read committed;
    select pg_advisory_xact_lock({_LOCK});
    delete from calls_under_way where seen_at < now() - interval '{LAPSE_SECONDS} seconds';
    with taken as (
        select owner_id, usd, tokens from ({_TODAY}) today
        union all select owner_id, usd, tokens from calls_under_way
    ), room as (
        select coalesce(sum(usd) filter (where owner_id = {{owner}}), 0) < {{own_usd}}
            and coalesce(sum(tokens) filter (where owner_id = {{owner}}), 0) < {{own_tokens}}
            and coalesce(sum(usd), 0) < {{all_usd}}
            and coalesce(sum(tokens), 0) < {{all_tokens}} is_left
        from taken
    )
    insert into calls_under_way (id, owner_id, usd, tokens)
    select {{id}}, id, {{usd}}, {{tokens}} from users, room
    where id = {{owner}} and is_left is not false"""


@dataclass(frozen=True)
class Spent:
    usd: float = 0
    tokens: int = 0
    unpriced: int = 0


@dataclass(frozen=True)
class Rules:
    """By user id: the budgets that replace the default, and who may make no call at all."""

    own: dict[str, Budget]
    disabled: set[str]


def rules(db: Database) -> Rules:
    rows = db.rows(
        """select id::text, disabled, usd, tokens, owner_id is not null has_own
        from users left join budgets on owner_id = id where disabled or owner_id is not null"""
    )
    own = {r["id"]: Budget(usd=r["usd"], tokens=r["tokens"]) for r in rows if r["has_own"]}
    return Rules(own, {row["id"] for row in rows if row["disabled"]})


def set_own(db: Database, owner_id: str, budget: Budget | None) -> None:
    if budget is None:
        db.run("delete from budgets where owner_id = %s", owner_id)
        return
    db.run(
        """insert into budgets (owner_id, usd, tokens) select id, %s, %s from users where id = %s
        on conflict (owner_id) do update set usd = excluded.usd, tokens = excluded.tokens""",
        *(budget.usd, budget.tokens, owner_id),
    )


def spent_today(db: Database) -> tuple[dict[str | None, Spent], Spent]:
    """By each user, with deleted ones under None, and by all together."""
    rows = db.rows(
        f"""select owner_id::text, grouping(owner_id) = 1 is_total, coalesce(sum(usd), 0) usd,
            coalesce(sum(tokens), 0)::bigint tokens, count(*) filter (where unpriced) unpriced
        from ({_TODAY}) today group by rollup (today.owner_id) order by is_total"""
    )
    *each, total = (Spent(row["usd"], row["tokens"], row["unpriced"]) for row in rows)
    return {row["owner_id"]: spent for row, spent in zip(rows, each, strict=False)}, total


def names(db: Database) -> dict[str, str]:
    """Every user's, by id; the owner comes first."""
    rows = db.rows("select id::text, name from users order by not is_owner, name")
    return {row["id"]: row["name"] for row in rows}


def name_of(db: Database, owner_id: str) -> str:
    if (name := names(db).get(owner_id)) is None:
        raise NotFound("This user has been deleted.")
    return name


def reserve(
    db: Database, call_id: str, owner_id: str, at_most: Spent, own: Budget, total: Budget
) -> bool:
    """False if what is spent and set aside already reaches a budget. A null limit never does."""
    values: dict[str, Any] = {
        "id": call_id,
        "owner": owner_id,
        "usd": at_most.usd,
        "tokens": at_most.tokens,
        "own_usd": own.usd,
        "own_tokens": own.tokens,
        "all_usd": total.usd,
        "all_tokens": total.tokens,
    }
    with db.connection() as connection:
        cursor = connection.execute(sql.SQL(_RESERVE).format(**values))
        while cursor.nextset():
            pass
        return cursor.rowcount > 0


def renew(db: Database, call_id: str) -> None:
    db.run("update calls_under_way set seen_at = now() where id = %s", call_id)


def release(db: Database, call_id: str) -> None:
    db.run("delete from calls_under_way where id = %s", call_id)
