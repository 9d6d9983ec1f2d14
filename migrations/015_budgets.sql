-- Daily budgets. The default for each user and the total are settings.

-- Replaces the default for one user. Null is no limit.
create table budgets (
    owner_id uuid primary key references users on delete cascade,
    usd double precision check (usd >= 0),
    tokens bigint check (tokens >= 0)
);

-- The most that a call may come to. Its process renews seen_at, so a killed one's lapses.
create table calls_under_way (
    id uuid primary key,
    owner_id uuid not null references users on delete cascade,
    usd double precision not null,
    tokens bigint not null,
    seen_at timestamptz not null default now()
);

create index model_calls_by_time on model_calls (created_at);

-- What deleted users spent on the day of their deletion, which still counts towards that day's
-- total. It names nobody; owner_id is the installation's owner.
create table spending_of_deleted (
    owner_id uuid not null references users on delete cascade,
    day date not null,
    usd double precision not null,
    tokens bigint not null
);

create function keep_spending_of_deleted() returns trigger
language plpgsql set search_path from current as $$
begin
    delete from spending_of_deleted where day < (now() at time zone 'UTC')::date;
    insert into spending_of_deleted (owner_id, day, usd, tokens)
    select u.id, (now() at time zone 'UTC')::date, coalesce(sum(c.cost_usd), 0),
        sum(c.input_tokens + c.output_tokens)
    from model_calls c, users u
    where u.is_owner and c.owner_id = old.id and c.created_at >= date_trunc('day', now(), 'UTC')
    group by u.id;
    return old;
end $$;

create trigger keep_spending before delete on users
for each row when (not old.is_owner) execute function keep_spending_of_deleted();
