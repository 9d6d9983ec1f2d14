-- A read-only link. It holds no text: its page is made from the rows that it points at.

-- `through` is the position of the last turn that a thread's link shows.
-- The token is kept as it is, so that its owner can copy the link again.
create table shares (
    id uuid primary key default gen_random_uuid(),
    owner_id uuid not null references users on delete cascade,
    token text not null unique,
    thread_id text references threads on delete cascade,
    turn_id uuid unique references turns on delete cascade,
    explainer_id uuid unique references explainers on delete cascade,
    through bigint,
    created_at timestamptz not null default now(),
    check ((thread_id is null) <> (explainer_id is null))
);
create index shares_owner on shares (owner_id, created_at desc);
create index shares_thread on shares (thread_id);
create unique index shares_one_a_thread on shares (thread_id) where turn_id is null;
