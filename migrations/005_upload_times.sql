-- When each upload was read, from which the time left for the others is estimated.

alter table uploads add column started_at timestamptz, add column ended_at timestamptz;
create index uploads_collection on uploads (collection_id, id);
