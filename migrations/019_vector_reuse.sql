-- A passage may now have its vectors before `collections.embedded_through` reaches it.

-- Of the collection, the model and what it was given: an identical passage takes the same vectors.
alter table vectors add column digest bytea;
create index vectors_digest on vectors (digest) where digest is not null;

-- When it was last searched while it waited for its vectors. Such documents are embedded first.
alter table documents add column asked_at timestamptz;
create index documents_asked on documents (collection_id) where asked_at is not null;
