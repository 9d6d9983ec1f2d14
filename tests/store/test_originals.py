import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from core.config import parse_settings
from core.errors import BadSettings, NotFound, Unavailable
from core.store.library.originals import PART_BYTES, Originals
from tests.servers.base import Response
from tests.servers.storage import KEY, StorageServer, error

PDF = "application/pdf"


@pytest.fixture
def user(db):
    return str(db.row("select id from users")["id"])


@pytest.fixture
def in_storage(db, storage):
    return Originals(db, parse_settings(storage.env()))


@pytest.fixture(params=["postgres", "storage"])
def originals(request, db, in_storage):
    return in_storage if request.param == "storage" else Originals(db, parse_settings({}))


def count(db, table):
    return db.row(f"select count(*) from {table}")["count"]


@pytest.mark.parametrize("data", [b"", bytes(range(256))], ids=["empty", "binary"])
def test_the_same_bytes_come_back_under_one_id(originals, user, data):
    first = originals.put(user, data, PDF)
    assert originals.put(user, data, PDF) == first
    assert originals.get(user, first) == data


def test_owners_do_not_share_files(originals, db, user):
    other = str(db.row("insert into users (name) values ('other') returning id")["id"])
    mine = originals.put(user, b"file", PDF)
    assert originals.put(other, b"file", PDF) != mine
    with pytest.raises(NotFound):
        originals.get(other, mine)


def test_one_file_put_many_times_at_once_is_kept_once(originals, db, user, storage):
    with ThreadPoolExecutor(6) as threads:
        (only,) = set(threads.map(lambda _: originals.put(user, b"file", PDF), range(6)))
    db.run("update originals set used_at = now() - interval '1 day' where id <> %s", only)
    originals.sweep(3600)
    assert originals.get(user, only) == b"file"
    assert len(storage.objects) + count(db, "original_parts") == 1


def test_sweep_spares_what_is_recent_or_referred_to(originals, db, user, storage):
    unused, renewed, uploaded = (originals.put(user, data, PDF) for data in (b"a", b"b", b"c"))
    db.run(
        "with made as (insert into collections"
        " (owner_id, name, embedding_model, chunk_size, chunk_overlap)"
        " values (%s, 'c', 'm', 1, 0) returning id, owner_id)"
        " insert into uploads (owner_id, collection_id, job_id, original_id, name, size, replace)"
        " select owner_id, id, gen_random_uuid(), %s, 'c.pdf', 1, false from made",
        user,
        uploaded,
    )
    db.run("update originals set used_at = now() - interval '1 day'")
    originals.put(user, b"b", PDF)
    assert originals.sweep(3600) == 1
    assert [originals.get(user, kept) for kept in (renewed, uploaded)] == [b"b", b"c"]
    assert len(storage.objects) + count(db, "original_parts") == 2
    with pytest.raises(NotFound):
        originals.get(user, unused)


def test_a_large_file_is_kept_in_parts(db, user):
    originals = Originals(db, parse_settings({}))
    data = random.Random(0).randbytes(2 * PART_BYTES + 1)
    assert originals.get(user, originals.put(user, data, PDF)) == data
    assert count(db, "original_parts") == 3


def test_the_bucket_is_made_private_and_holds_the_bytes(in_storage, db, user, storage):
    in_storage.put(user, b"file", PDF)
    assert storage.buckets == {"sourcebook": False}
    assert list(storage.objects.values()) == [(b"file", PDF)]
    assert count(db, "original_parts") == 0


def test_a_public_bucket_is_refused(in_storage, user, storage):
    storage.buckets["sourcebook"] = True
    with pytest.raises(BadSettings, match="is public"):
        in_storage.put(user, b"file", PDF)
    assert not storage.objects


def test_a_file_over_the_set_size_is_never_sent(db, user, storage):
    originals = Originals(db, parse_settings(storage.env() | {"SUPABASE_MAX_FILE_MB": "0.001"}))
    assert originals.get(user, originals.put(user, b"x" * 2000, PDF)) == b"x" * 2000
    assert not storage.requests


@pytest.mark.parametrize("refusal", [None, Response("<h1>Too large</h1>", 413)])
def test_a_file_that_storage_finds_too_large_goes_to_postgres(
    in_storage, db, user, storage, refusal
):
    storage.size_limit, storage.failures["POST"] = 3, refusal
    assert in_storage.get(user, in_storage.put(user, b"file", PDF)) == b"file"
    assert (count(db, "originals"), count(db, "original_parts")) == (1, 1)


@pytest.mark.parametrize(
    ("failure", "said"),
    [
        (error(500, "Internal", f"broke on {KEY}"), "answered 500: broke on"),
        (Response("<h1>Bad gateway</h1>", 502), "answered 502"),
        (Response("<h1>A home page</h1>"), "does not answer as Supabase Storage"),
    ],
)
def test_a_failed_upload_is_named_and_can_be_repeated(in_storage, user, storage, failure, said):
    storage.failures["POST"] = failure
    with pytest.raises(Unavailable, match=said) as raised:
        in_storage.put(user, b"file", PDF)
    assert KEY not in str(raised.value)
    assert in_storage.get(user, in_storage.put(user, b"file", PDF)) == b"file"


def test_a_wrong_key_and_a_dead_server_are_named(db):
    with StorageServer() as storage:
        wrong = parse_settings(storage.env() | {"SUPABASE_SERVICE_ROLE_KEY": "wrong"})
        with pytest.raises(Unavailable, match="SUPABASE_SERVICE_ROLE_KEY"):
            Originals(db, wrong).check()
    with pytest.raises(Unavailable, match="cannot be reached"):
        Originals(db, parse_settings(storage.env())).check()


def test_a_sweep_that_failed_half_way_loses_no_later_copy(in_storage, db, user, storage):
    in_storage.put(user, b"file", PDF)
    storage.objects.clear()
    storage.failures["DELETE"] = error(500, "Internal", "removed, then failed")
    with pytest.raises(Unavailable):
        in_storage.sweep(0)
    assert in_storage.get(user, in_storage.put(user, b"file", PDF)) == b"file"
    assert in_storage.sweep(0) == 2
    assert not storage.objects


def test_a_file_that_storage_cannot_give_back_says_why(in_storage, db, user, storage):
    kept = in_storage.put(user, b"file", PDF)
    without_storage = Originals(db, parse_settings({}))
    assert without_storage.sweep(0) == 0
    with pytest.raises(Unavailable, match="Set SUPABASE_URL"):
        without_storage.get(user, kept)
    storage.objects.update(dict.fromkeys(storage.objects, (b"other", PDF)))
    with pytest.raises(Unavailable, match="changed or damaged"):
        in_storage.get(user, kept)
    storage.objects.clear()
    with pytest.raises(NotFound, match="no longer in the Supabase bucket"):
        in_storage.get(user, kept)


def test_check_writes_and_leaves_nothing(in_storage, storage):
    assert "private Supabase bucket 'sourcebook'" in in_storage.check()
    assert [request.method for request in storage.requests[-3:]] == ["POST", "GET", "DELETE"]
    assert not storage.objects
