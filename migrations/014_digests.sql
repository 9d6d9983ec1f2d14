-- Saved questions that run on a schedule. DBOS's schedules are copies of these rows' times.

-- `due_at` is the next tick; whoever moves it on starts the run.
-- `read_through` is the id of the last document that a run has looked at.
create table digests (
    id uuid primary key default gen_random_uuid(),
    owner_id uuid not null references users on delete cascade,
    question text not null,
    scope text not null,
    collection text not null,
    schedule text not null,
    time_zone text not null,
    paused boolean not null default false,
    due_at timestamptz not null,
    feed_token text not null unique,
    read_through bigint not null default 0,
    job_id uuid references jobs on delete set null,
    created_at timestamptz not null default now()
);
create index digests_owner on digests (owner_id, created_at desc);
create index digests_job on digests (job_id);

-- `answer` has the shape of a turn's, and holds only what was new.
create table digest_runs (
    id uuid primary key,
    owner_id uuid not null references users on delete cascade,
    digest_id uuid not null references digests on delete cascade,
    outcome text not null,
    answer jsonb not null,
    created_at timestamptz not null default clock_timestamp()
);
create index digest_runs_recent on digest_runs (digest_id, created_at desc);

-- Hashes of the sentences that a digest's searches have returned.
create table digest_sentences (
    digest_id uuid not null references digests on delete cascade,
    owner_id uuid not null references users on delete cascade,
    key text not null,
    primary key (digest_id, key)
);
