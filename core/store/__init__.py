"""All SQL, the local Postgres server, migrations and original files."""
