-- A redo is another version of its turn. Versions share a `place`, the id of the first of them.
-- A turn that the thread no longer shows has `set_aside_with`: its own id if another version took
-- its place, else the id of the earlier turn that it followed out.
alter table turns
    add column version_of uuid,
    add column set_aside_with uuid;
alter table turns add column place uuid generated always as (coalesce(version_of, id)) stored;
create index turns_versions on turns (place);

-- A thread's link names the turns that it shows, so that no other version comes into view.
alter table shares add column turn_ids uuid[] not null default '{}';
update shares s set turn_ids = array(
    select id from turns where thread_id = s.thread_id and position <= s.through);
alter table shares drop column through;
