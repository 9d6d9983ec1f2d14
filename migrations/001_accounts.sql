-- People and how they prove who they are. Secrets that prove identity are stored only as hashes.

create table users (
    id uuid primary key default gen_random_uuid(),
    name text not null unique,
    is_owner boolean not null default false,
    password_hash text,
    created_at timestamptz not null default now()
);
create unique index users_one_owner on users (is_owner) where is_owner;
insert into users (name, is_owner) values ('owner', true);

create table sessions (
    token_hash text primary key,
    owner_id uuid not null references users on delete cascade,
    created_at timestamptz not null default now(),
    expires_at timestamptz not null
);

create table api_tokens (
    token_hash text primary key,
    owner_id uuid not null references users on delete cascade,
    name text not null,
    created_at timestamptz not null default now(),
    unique (owner_id, name)
);

-- What the Settings page saved, and values generated on first start.
create table settings (
    name text primary key,
    owner_id uuid not null references users,
    value text not null,
    updated_at timestamptz not null default now()
);
