-- `waiting`: the job's watchers were told that it waits for a free worker.
-- `fruitless`: attempts begun since the job last made progress.

alter table jobs
    add column waiting boolean not null default false,
    add column fruitless integer not null default 0;
