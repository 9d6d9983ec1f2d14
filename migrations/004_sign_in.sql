-- Signing in, and what keeps a saved key with the service that it was entered for.

alter table users add column password_source text
    check (password_source in ('environment', 'generated', 'chosen'));

-- A page cannot set an httpOnly cookie, so it gets a ticket that the browser trades for one.
create table sign_in_tickets (
    token_hash text primary key,
    owner_id uuid not null references users on delete cascade,
    expires_at timestamptz not null
);

create table sign_in_attempts (
    owner_id uuid not null references users on delete cascade,
    address text not null,
    attempts integer not null default 1,
    next_at timestamptz not null default now(),
    primary key (owner_id, address)
);

-- A saved value applies only while these other settings keep these values.
alter table settings add column saved_for jsonb not null default '{}';
