-- What a thread's questions are limited to, and where a test case's evidence stands.

-- A row of the kind 'draft' holds what was chosen before the first question, and is no thread yet.
-- `collection_id` says whose documents `limits` names. It outlives the collection, for a purge.
alter table threads
    add column limits jsonb not null default '{}',
    add column collection_id uuid;

update threads t set limits = jsonb_build_object('documents', latest.documents)
from (select distinct on (thread_id) thread_id, answer -> 'documents' as documents
    from turns order by thread_id, position desc) latest
where latest.thread_id = t.id and latest.documents ->> 0 is not null;

update threads t set collection_id = c.id
from collections c join users u on u.id = c.owner_id
where t.limits <> '{}' and ((c.owner_id = t.owner_id and c.name = t.collection)
    or (c.shared and u.name || '/' || c.name = t.collection));

alter table eval_cases
    add column answer text not null default '',
    add column evidence jsonb not null default '[]';
