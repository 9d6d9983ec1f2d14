"""What our schema holds, as Postgres tells it, so that no list of tables has to be kept."""

from psycopg import sql

from core.store.database import SCHEMA, Connection


def named(name: str) -> sql.Identifier:
    return sql.Identifier(SCHEMA, name)


def tables(connection: Connection) -> dict[str, list[str]]:
    """Each table's columns, but for those that Postgres computes."""
    rows = connection.execute(
        """select relname, array_agg(attname::text order by attnum) as columns
        from pg_class c join pg_attribute a on a.attrelid = c.oid
        where relnamespace = to_regnamespace(%s) and relkind = 'r'
            and attnum > 0 and not attisdropped and attgenerated = ''
        group by 1 order by 1""",
        [SCHEMA],
    )
    return {row["relname"]: row["columns"] for row in rows}


def sequences(connection: Connection) -> dict[str, int]:
    """The last value of each that has given one."""
    rows = connection.execute(
        """select sequencename, last_value from pg_sequences
        where schemaname = %s and last_value is not null order by 1""",
        [SCHEMA],
    )
    return {row["sequencename"]: row["last_value"] for row in rows}


def foreign_keys(connection: Connection) -> list[tuple[str, str]]:
    """For each, the statement that drops it and the one that makes it."""
    rows = connection.execute(
        """select format('alter table %%s drop constraint %%I', conrelid::regclass, conname) as off,
            format('alter table %%s add constraint %%I %%s', conrelid::regclass, conname,
                pg_get_constraintdef(oid)) as back
        from pg_constraint where contype = 'f' and connamespace = to_regnamespace(%s)
        order by oid""",
        [SCHEMA],
    )
    return [(row["off"], row["back"]) for row in rows]


def drop_contents(connection: Connection) -> None:
    """The schema itself stays: this database user may not be allowed to make it again."""
    rows = connection.execute(
        """select format('drop %%s if exists %%s cascade', o.type, o.identity) as statement
        from pg_depend d, pg_identify_object(d.classid, d.objid, d.objsubid) o
        where d.refclassid = 'pg_namespace'::regclass and d.refobjid = to_regnamespace(%s)
        and o.type in ('table', 'view', 'materialized view', 'sequence', 'function', 'type')
        order by o.type <> 'table'""",
        [SCHEMA],
    )
    for row in rows.fetchall():
        connection.execute(row["statement"].encode())
