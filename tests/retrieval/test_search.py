import json
import shutil
from itertools import product
from pathlib import Path

from core.retrieval import cache, embedding
from core.retrieval.search import fuse
from tests.library import BRIDGE, ask, found, stock, write
from tests.servers.sourcebook import run_command


def test_meaning_and_exact_words_both_find_a_passage(app, tmp_path):
    codes = {f"code{n}.txt": f"ERR_410{n}-B means that part {n} has jammed." for n in range(6)}
    stock(app, tmp_path, codes | {"pets.txt": "Puppies must be vaccinated at eight weeks."})
    assert found(app, "ERR_4103-B")[0] == "code3.txt"
    assert found(app, "when do young dogs get their injections")[0] == "pets.txt"


def test_another_process_sees_additions_changes_and_removals(open_app, tmp_path):
    writer, reader = open_app(), open_app(SOURCEBOOK_HOME=str(tmp_path / "elsewhere"))
    stock(writer, tmp_path / "in")
    assert found(reader, "Aldmoor")[0] == "bridge.md"
    stock(writer, tmp_path / "in", {"bridge.md": BRIDGE.replace("1932", "1951")})
    texts = [hit.text for hit in reader.library.search(reader.accounts.owner(), "bridge opened")]
    assert "1951" in texts[0]
    assert "1932" not in " ".join(texts)
    writer.library.remove(writer.accounts.owner(), ["bridge.md"])
    assert found(reader, "Aldmoor", k=1) == ["ferry.md"]


HARMS = {
    "cut short": lambda data: data[: len(data) // 2],
    "zeroed": lambda data: bytes(len(data)),
    "one bit": lambda data: data[:-2] + bytes([data[-2] ^ 1]) + data[-1:],
}


def test_damage_to_any_index_file_is_logged_and_mended(open_app, env, tmp_path, caplog):
    app, folder = open_app(), Path(env["SOURCEBOOK_HOME"], "indexes")
    stock(app, tmp_path)
    owner = app.accounts.owner()
    before = app.library.search(owner, "ferry fares")
    kinds = {file.suffix or file.name for file in folder.rglob("*") if file.is_file()}
    kinds = sorted(kinds - {".lock", ".json"} | {"meta.json", "managed.json", "state.json"})
    assert {".term", ".idx", "vector", "scale"} < set(kinds)
    for number, (kind, harm) in enumerate(product(kinds, HARMS.values())):
        [file] = filter(Path.is_file, folder.rglob(f"*{kind}"))
        file.write_bytes(harm(file.read_bytes()))
        caplog.clear()
        # In turn, a process that has the files open, and one that has just started.
        if number % 2 or kind == "state.json":
            app.context.cache._open.clear()
        assert app.library.search(owner, "ferry fares") == before
        assert [(r.levelname, file.name in r.message) for r in caplog.records] == [("ERROR", True)]
    shutil.rmtree(folder)
    assert app.library.search(owner, "ferry fares") == before


def test_a_panic_in_tantivy_rebuilds_the_index(app, tmp_path, monkeypatch, caplog):
    stock(app, tmp_path)
    app.context.cache._open.clear()
    panics, real = [type("PanicException", (BaseException,), {})()], cache.KeywordIndex

    def opened(folder):
        if panics:
            raise panics.pop()
        return real(folder)

    monkeypatch.setattr(cache, "KeywordIndex", opened)
    assert found(app, "Aldmoor")[0] == "bridge.md"
    assert "PanicException" in caplog.text


def test_work_that_a_crash_left_unrecorded_is_not_counted_twice(open_app, env, tmp_path):
    first = open_app()
    stock(first, tmp_path / "a")
    [state] = Path(env["SOURCEBOOK_HOME"]).rglob("state.json")
    # As it is saved just before the files are changed.
    older = cache._State.model_validate_json(state.read_bytes())
    older.checksums = {n: c for n, c in older.checksums.items() if n not in cache._REWRITTEN}
    stock(first, tmp_path / "b", {"kiln.txt": "The kiln is fired on Fridays."})
    rows = json.loads(state.read_bytes())["vector_rows"]
    first.context.cache._save(state.parent.name, older)
    assert found(open_app(), "kiln").count("kiln.txt") == 1
    assert json.loads(state.read_bytes())["vector_rows"] == rows
    assert json.loads(state.read_bytes())["build"] == older.build


def test_passages_are_found_by_keyword_before_they_are_embedded(app, owner, tmp_path, monkeypatch):
    with monkeypatch.context() as killed:
        killed.setattr(embedding, "embed_pending", lambda *_: None)
        stock(app, tmp_path)
    answer = ask(app, "When did the Aldmoor Bridge open?")
    assert "1932" in answer.text
    assert "keyword only" in answer.notices[0]
    app.library.add(owner, [write(tmp_path, {})])
    [collection] = app.library.collections(owner)
    assert collection.embedded == collection.passages > 0


def test_collections_do_not_mix(app, tmp_path):
    stock(app, tmp_path / "a")
    stock(app, tmp_path / "b", {"kiln.txt": "The kiln is fired on Fridays."}, "pottery")
    assert found(app, "ferry kiln", "pottery") == ["kiln.txt"]
    assert "kiln.txt" not in found(app, "ferry kiln")


def test_fusion_prefers_what_both_searches_like():
    fused = fuse({1: 9.0, 2: 8.0}, {1: 0.1, 2: 0.7, 3: 0.75})
    assert next(iter(fused)) == 2
    assert set(fused) == {1, 2, 3}


def test_a_cold_search_imports_neither_torch_nor_litellm(app, env, tmp_path):
    stock(app, tmp_path)
    done = run_command(env | {"PYTHONPROFILEIMPORTTIME": "1"}, "search", "Aldmoor")
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "bridge.md" in done.stdout
    assert "onnxruntime" in imported
    assert not imported & {"torch", "litellm", "streamlit", "dbos"}
