"""Parks jobs at chosen steps from inside Postgres, so the product needs no hook for tests."""

from core.store.database import Database

SAVING = "saving the exchange"
_LOCK = 7

# DBOS takes the refusal for a lost connection, and tries the checkpoint again for ever. So the
# step's work is done and not saved. Only a sequence keeps a mark that the refusal cannot undo.
_TRIGGERS = f"""
create table parked (thread text primary key, step text, mark text);
create table checkpointed (thread text, place integer, step text);

create function park_step() returns trigger language plpgsql as $$
declare own text; found_mark text;
begin
    select thread_id into own from sourcebook.jobs where id::text = new.workflow_uuid;
    select mark into found_mark from sourcebook.parked
        where thread = own and step = new.function_name;
    if found_mark is not null then
        perform nextval(found_mark);
        raise 'parked' using errcode = 'connection_failure';
    end if;
    insert into sourcebook.checkpointed values (own, new.function_id, new.function_name);
    return new;
end $$;
create trigger park before insert on sourcebook_steps.operation_outputs
    for each row execute function park_step();

create function park_saving() returns trigger language plpgsql as $$
begin
    perform nextval(mark), pg_advisory_xact_lock_shared({_LOCK}) from sourcebook.parked
        where thread = new.thread_id and step = '{SAVING}';
    return new;
end $$;
create trigger park before insert on turns for each row execute function park_saving();
"""


class Parking:
    """DBOS must have made its tables."""

    def __init__(self, url):
        # With one connection, the lock is given up where it was taken.
        self.db, self._marks = Database(url, max_connections=1), 0
        self.db.run(_TRIGGERS)

    def close(self):
        self.db.close()

    def park(self, thread, step):
        self._marks += 1
        mark = f"sourcebook.mark_{self._marks}"
        self.db.run(f"create sequence {mark}")
        self.db.run("insert into parked values (%s, %s, %s)", thread, step, mark)
        self.db.run(f"select pg_advisory_lock({_LOCK})")

    def on_the_way(self):
        """The jobs that have not reached their step yet."""
        return self.db.rows("select * from parked where pg_sequence_last_value(mark) is null")

    def release(self):
        self.db.run("delete from parked")
        self.db.run("select pg_advisory_unlock_all()")

    def checkpointed(self, thread):
        """Every step that was saved, in the job's order, also after the job has ended."""
        sql = "select step from checkpointed where thread = %s order by place"
        return [row["step"] for row in self.db.rows(sql, thread)]
