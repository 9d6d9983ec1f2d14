"""The documents and cases of a run, and their copies in scratch collections."""

import hashlib
from dataclasses import dataclass, field, replace
from pathlib import Path

from core.app.library import Library
from core.documents import read
from core.documents.inputs import Content, Input, files_at
from core.errors import BadInput
from core.evals import datasets
from core.evals.case_files import read_cases
from core.evals.cases import SHIPPED, Cases, library_files
from core.evals.suites.base import Trial, fingerprint, sample
from core.retrieval.embedding import embed_pending, keep_for_reuse
from core.retrieval.recutting import recut
from core.store.evaluation import copies
from core.store.library import collections, documents, passages
from core.store.library.collections import Collection
from core.store.library.documents import NewDocument
from core.types.evaluation import Case, Tuning
from core.wording import counted
from core.workflows.ingest.intake import Intake, digest

_CASE_FILES = ("cases.jsonl", "cases.csv", "cases.xlsx", "questions.jsonl")


@dataclass(frozen=True)
class Material:
    """The documents are `collection`'s, or else those at `path`: records, or a folder of files."""

    name: str
    cases: list[Case]
    contents: object
    collection: Collection | None = None
    path: Path | None = None
    gains: list[dict[str, int]] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    @property
    def data_hash(self) -> str:
        return fingerprint(self.contents, [case.as_written() for case in self.cases], self.gains)


def material_for(trial: Trial, *, answerable_only: bool) -> Material:
    name, size = trial.request.collection, trial.request.size
    if trial.data is not None:
        whole = _from_folder(trial.data)
    elif name is None:
        cases = _plain(trial, None)
        whole = _with_library("The shipped fictional library", cases, SHIPPED / "library")
    else:
        whole = _from_collection(trial, name)
    if not whole.cases:
        raise BadInput(f"There are no test cases for {name or whole.name}. Add some first.")
    total, declined = len(whole.cases), sum(not case.answerable for case in whole.cases)
    usable = [
        i
        for i, case in enumerate(whole.cases)
        if not answerable_only or case.can_be_looked_for or (case.answerable and whole.gains)
    ]
    if not usable:
        why = "is unanswerable" + " or has no expected fact or document" * (declined < total)
        raise BadInput(f"Every case {why}, so there is nothing to retrieve.")
    chosen = sample(usable, size)
    declined *= answerable_only
    left_out = {
        "unanswerable, so there is nothing to find": declined,
        "with no expected fact or document to find": total - len(usable) - declined,
        "outside the sample": len(usable) - len(chosen),
    }
    cases, notices = [whole.cases[i] for i in chosen], list(whole.notices)
    if reasons := "; ".join(f"{count:,} {why}" for why, count in left_out.items() if count):
        notices.append(f"It runs {len(chosen):,} of the {total:,} cases. Left out: {reasons}.")
    # A published set judges documents, and a reference answer gets a notice of its own.
    bare = [c for c in cases if c.documents and c.answerable and not (c.facts or c.evidence)]
    if (count := sum(answerable_only or not c.answer for c in bare)) and not whole.gains:
        notices.append(
            f"With no expected fact, only the documents are scored in {counted(count, 'case')}, "
            "and not what is said."
        )
    gains = [whole.gains[i] for i in chosen] if whole.gains else []
    return replace(whole, cases=cases, gains=gains, notices=notices)


def _plain(trial: Trial, collection: str | None) -> list[Case]:
    saved = Cases(trial.core).list(trial.user, collection)
    return [Case(**case.model_dump(include=set(Case.model_fields))) for case in saved]


def _from_collection(trial: Trial, name: str) -> Material:
    collection, cases = Library(trial.core).find(trial.user, name), _plain(trial, name)
    contents = copies.contents(trial.core.db, collection.id)
    if not contents:
        raise BadInput(f"The collection '{name}' has no documents.")
    stale = sum(not contents.keys() >= set(case.documents) for case in cases)
    notices = [f"{stale} of the cases expect a document that is no longer there."] if stale else []
    return Material(f"Collection '{name}'", cases, contents, collection, notices=notices)


def _with_library(name: str, cases: list[Case], folder: Path) -> Material:
    contents = {name: _digest_of(file) for name, file in library_files(folder).items()}
    return Material(name, cases, contents, path=folder)


def _digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _from_folder(folder: Path) -> Material:
    if (folder / "library").is_dir():
        file = next((folder / name for name in _CASE_FILES if (folder / name).is_file()), None)
        if file is None:
            raise BadInput(f"{folder} holds no cases.jsonl or cases.csv, and no questions.jsonl.")
        cases, found = [], read_cases(file.read_bytes(), library_files(folder / "library"))
        for line, case in found.cases.items():
            if isinstance(case, BadInput):
                raise BadInput(f"Line {line} of {file}: {case}")
            cases.append(case)
        return replace(_with_library(folder.name, cases, folder / "library"), notices=found.notices)
    corpus, judged = datasets.file_of(folder, "corpus"), datasets.cases_of(folder)
    has_answers = not datasets.is_beir(folder)
    cases = [
        Case(
            question=each.text,
            facts=each.answers,
            any_fact=True,
            documents=[name for name, gain in each.gains.items() if gain > 0],
            answerable=bool(each.answers) or not has_answers,
        )
        for each in judged
    ]
    gains = [each.gains for each in judged]
    return Material(folder.name, cases, _digest_of(corpus), path=corpus, gains=gains)


class _WithoutOriginals(Intake):
    def prepare(self, item: Input, content: Content) -> NewDocument:
        data = content.data
        return self._new(item, read(data, item.name), digest(data), len(data), None)


class Copies:
    """One scratch collection for each way to cut and embed. Variants share them."""

    def __init__(self, trial: Trial, material: Material) -> None:
        self._trial, self._db, self._material = trial, trial.core.db, material
        self._made: dict[str, Collection] = {}

    def set_to(self, tuning: Tuning, *, of_searches: bool) -> Collection:
        """`of_searches` says what `tuning.rerank` is about."""
        index = tuning.embedding_model, tuning.chunk_size, tuning.chunk_overlap
        if (label := fingerprint(index)[:16]) not in self._made:
            empty = collections.scratch(
                self._db, self._trial.user.id, self._trial.run_id, label, *index
            )
            self._fill(empty)
            embed_pending(self._db, empty.id, self._trial.settings, self._trial.progress)
            self._made[label] = empty
        tuned = replace(
            collections.current(self._db, self._made[label].id),
            search_method=tuning.search,
            rerank_searches=tuning.rerank and of_searches,
            rerank_answers=tuning.rerank,
            repair_citations=tuning.repair,
        )
        collections.save_switches(self._db, tuned)
        return tuned

    def size_of(self, collection: Collection) -> int:
        return passages.count_after(self._db, collection.id, 0)

    def _fill(self, into: Collection) -> None:
        """After a crash, what is there already is left as it is."""
        material, core = self._material, self._trial.core
        if material.collection:
            if not self._made:
                keep_for_reuse(self._db, material.collection, self._trial.check)
            # From the first copy, so that all have the same documents though the user adds more.
            self._copy(next(iter(self._made.values()), material.collection), into)
        elif material.path:
            inputs = list(files_at(str(material.path)))
            intake = _WithoutOriginals(self._db, core.originals, into)
            skipped = intake.add(inputs, material.path.is_file(), self._trial.progress).skipped
            if skipped:
                first = f"{skipped[0].name}: {skipped[0].reason}"
                if not documents.count(self._db, into.id):
                    raise BadInput(f"No document could be read. {first}")
                self._trial.notices.append(f"{len(skipped)} could not be read, such as {first}")
            self._note_absent(into)

    def _note_absent(self, collection: Collection) -> None:
        cases, held = self._material.cases, set(documents.names(self._db, collection.id).values())
        if absent := sum(not held.issuperset(case.documents) for case in cases):
            self._trial.notices.append(f"{absent} of the cases expect a document that is missing.")

    def _copy(self, source: Collection, into: Collection) -> None:
        chunks = into.chunk_size, into.chunk_overlap
        done, total = 0, documents.count(self._db, source.id)
        for batch in copies.batches_of(self._db, source.id):
            self._trial.progress("Copying documents", done, total)
            if chunks != (source.chunk_size, source.chunk_overlap):
                batch = [replace(d, passages=recut(d.text, d.passages, *chunks)) for d in batch]
            documents.save(self._db, into.id, batch)
            done += len(batch)
