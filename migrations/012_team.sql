-- Several people on one installation.

-- A disabled user keeps their data, but nothing acts in their name.
alter table users
    add column disabled boolean not null default false,
    add column full_name text not null default '';

-- Everyone who can sign in may read a shared collection. Only its owner changes it.
alter table collections add column shared boolean not null default false;

-- Attempts are counted under a digest of the name that was typed, so that a name which belongs
-- to nobody is treated like any other, and holds up nobody.
alter table sign_in_attempts
    drop constraint sign_in_attempts_pkey,
    add column unknown_name text not null default '',
    add primary key (owner_id, unknown_name, address);
