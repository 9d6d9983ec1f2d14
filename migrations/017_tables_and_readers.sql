-- The structure of tables, what a document says that it is, and reading it again.

-- Both are null for plain prose. core/store/passage_rows.py gives their form.
alter table passages add column tables jsonb, add column scale jsonb;

alter table documents
    add column organisation text not null default '',
    add column period text not null default '',
    -- Its keys are the fields that the user corrected, and its values what the readers had found.
    add column as_read jsonb not null default '{}',
    add column readers_version integer not null default 0,
    -- What a web server gave as the original's charset.
    add column charset text,
    -- The collection's version when the passages were last replaced under the same document id.
    add column rewritten_at bigint;
create index documents_rewritten on documents (collection_id, rewritten_at)
    where rewritten_at is not null;

-- Such an upload stands for a stored document that is to be read again.
alter table uploads add column document_id bigint references documents on delete cascade;
create unique index uploads_document on uploads (document_id) where document_id is not null;
