-- A deleted user's model calls stay, with no owner, so that every total still has them.

alter table model_calls
    alter column owner_id drop not null,
    drop constraint model_calls_owner_id_fkey,
    add foreign key (owner_id) references users on delete set null;

-- Of those deleted before, only one day's sum is known. It counts as a call.
insert into model_calls
    (job_kind, purpose, model, input_tokens, output_tokens, cost_usd, seconds, failed, created_at)
select 'unknown', 'unknown', 'unknown', least(tokens, 2147483647), 0, usd, 0, false,
    day::timestamp at time zone 'UTC'
from spending_of_deleted;

drop trigger keep_spending on users;
drop function keep_spending_of_deleted;
drop table spending_of_deleted;
