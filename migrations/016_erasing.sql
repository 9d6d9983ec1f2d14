-- What a deletion leaves behind, so that it can be listed and purged later.

-- A row holds no word of its document, and now outlives the collection: it says who may purge the
-- passages that answers still hold. `erased_at` is null for a document that was only replaced.
alter table removed_documents
    drop constraint removed_documents_collection_id_fkey,
    add foreign key (owner_id) references users on delete cascade,
    add column erased_at timestamptz,
    add column purged_at timestamptz;
create index removed_documents_document on removed_documents (document_id);
create index removed_documents_erased on removed_documents (erased_at) where erased_at is not null;
create index removed_documents_purged on removed_documents (purged_at) where purged_at is not null;

-- So that finding who holds a document's passages does not unpack every answer.
alter table turns add column document_ids jsonb generated always as
    (jsonb_path_query_array(answer, '$.sources[*].document_id ? (@ != null)')) stored;
alter table explainers
    add column document_ids jsonb generated always as
        (jsonb_path_query_array(material, '$.sources[*].document_id ? (@ != null)')) stored,
    add column thread_id text generated always as (material ->> 'thread_id') stored;

-- The thread that a case was saved from. The case outlives it.
alter table eval_cases add column thread_id text;
update eval_cases c set thread_id = t.thread_id from turns t
where c.origin = 'chat' and t.owner_id = c.owner_id
    and c.question in (t.question, t.answer ->> 'query');

-- An unpacked archive or a cleared upload gives up its file at once, unless something else holds it.
create function release_original() returns trigger
language plpgsql set search_path from current as $$
begin
    update originals set used_at = '-infinity' where id = old.original_id;
    return null;
end $$;

create trigger release_original after delete on uploads
for each row when (old.original_id is not null) execute function release_original();
