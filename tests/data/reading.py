"""Reads an installation whole: through the facade, and row by row from the catalogue."""

import hashlib
import json
import zipfile
from pathlib import Path

import tantivy
from psycopg import sql
from pydantic_core import to_jsonable_python

from core.evals.evaluation import Evaluation
from core.retrieval.terms import terms

FIXTURES = Path(__file__).parent / "fixtures"


def packed(folder, file, **changes):
    """A fixture is an unpacked backup. `changes` replace fields of its manifest."""
    members = folder / "backup"
    with zipfile.ZipFile(file, "w") as archive:
        for path in sorted(members.glob("*/*"), reverse=True):
            archive.write(path, path.relative_to(members).as_posix())
        manifest = json.loads((members / "manifest.json").read_bytes())
        archive.writestr("manifest.json", json.dumps(manifest | changes))
    return file


def every_row(db):
    """Each table of both schemas, with its rows as text."""
    tables = db.rows(
        "select schemaname, tablename from pg_tables where schemaname like 'sourcebook%'"
    )
    rows = {}
    with db.connection() as connection:
        for table in tables:
            select = sql.SQL("select t::text from {} t order by 1").format(
                sql.Identifier(*table.values())
            )
            rows[".".join(table.values())] = [row["t"] for row in connection.execute(select)]
    return rows


def traces(app, words, storage=None):
    """The tables, files of the home and objects in Storage that hold one of the words."""
    places = {name: "\n".join(rows).encode() for name, rows in every_row(app.context.db).items()}
    home = app.settings().sourcebook_home
    places |= {str(p.relative_to(home)): p.read_bytes() for p in home.rglob("*") if p.is_file()}
    places |= {
        f"storage/{key}": data for key, (data, _) in (storage.objects if storage else {}).items()
    }
    # An index stores its terms compressed, so it is asked. It counts those it has only masked too.
    for meta in home.rglob("meta.json"):
        searcher = tantivy.Index.open(str(meta.parent)).searcher()
        held = [w for w in words if searcher.doc_freq("terms", terms(w)[0])]
        places[str(meta.parent.relative_to(home))] = " ".join(
            w for w in held if w.isalpha()
        ).encode()
    # A bytea column reads as hexadecimal.
    wanted = [
        form
        for w in words
        for each in (w, w.title())
        for form in (each.encode(), each.encode().hex().encode())
    ]
    return {name for name, data in places.items() if any(form in data for form in wanted)}


def everything(app):
    """All that users can see, but for what moves with the clock."""
    owner = app.accounts.owner()
    accounts = app.people.listing(owner)
    overview = app.profile.overview(owner)
    return to_jsonable_python(
        {
            "accounts": accounts,
            "users": {a.name: _of_user(app, app.accounts.user_named(a.name)) for a in accounts},
            "profile": [overview.texts, overview.pairs, app.profile.unanswered(owner)],
            "settings": {
                field.name: field.value for field in app.setup.fields(owner) if field.value
            },
            "budgets": {each.user: each.budget for each in app.usage.budgets(owner).users},
        }
    )


def _of_user(app, user):
    collections = app.library.collections(user)
    runs = Evaluation(app).history(user)
    return {
        "tokens": app.accounts.tokens(user),
        "collections": collections,
        "documents": {
            f"{c.name}/{d.name}": [
                d,
                app.library.text(user, d.name, c.name),
                hashlib.sha256(app.library.original(user, d.id)[2]).hexdigest(),
            ]
            for c in collections
            for d in app.library.documents(user, c.name)
        },
        "uploads": [app.library.uploads(user, c.name) for c in collections],
        "threads": {t.id: app.chat.thread(user, t.id) for t in app.chat.threads(user)},
        "explainers": [app.explaining.job(user, job.job_id) for job in app.explaining.jobs(user)],
        "cases": [Evaluation(app).cases.list(user, c.name) for c in collections],
        "runs": runs,
        "transcripts": [
            Evaluation(app).transcript(user, run.run_id, row.number, row.variant)
            for run in runs
            for row in Evaluation(app).rows(user, run.run_id)
        ],
        "links": app.sharing.links(user),
        "digests": [
            app.digests.history(user, digest.id).model_dump(exclude={"next_run_at"})
            for digest in app.digests.listing(user)
        ],
        "leftovers": app.erasing.leftovers(user),
    }


def differences(then, now, path=""):
    """Where `now` has lost or changed something. It may have more fields."""
    if isinstance(then, dict) and isinstance(now, dict):
        pairs = [(key, value, now.get(key, "<missing>")) for key, value in then.items()]
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        pairs = list(zip(range(len(then)), then, now, strict=True))
    else:
        return [] if then == now else [f"{path}: {then!r:.200} became {now!r:.200}"]
    return [found for key, a, b in pairs for found in differences(a, b, f"{path}/{key}")]
