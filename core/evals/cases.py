"""A user's test cases. A `collection` of None stands for the shipped fictional library."""

import builtins
import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlencode

from pydantic import BaseModel

from core.app.library import Library
from core.config import ROOT
from core.engine.citations.delimiting import delimited
from core.errors import BadInput, NotFound, UnusableReply
from core.evals.judging import prompt
from core.evals.metrics import holds
from core.jobs.context import Context
from core.llm import Model
from core.store import threads
from core.store.evaluation import cases as eval_cases
from core.store.library import documents
from core.types import Answer, Hit, User
from core.types.evaluation import Case, CaseOrigin, CasesAdded, SavedCase
from core.types.exports import Download

SHIPPED = ROOT / "fixtures" / "evaluation"

LONGEST_PASSAGE = 2400
_REPLY_TOKENS = 2048
_LONGEST_FACT = 120
_MOST_FACTS = 3
_FIGURE_OR_NAME = re.compile(
    r"\b\d+(?:[.,:]\d+)*%?|(?<=[a-z,] )[A-Z]\w{2,30}(?: [A-Z]\w{1,30}){0,3}"
)


def library_files(folder: Path) -> dict[str, Path]:
    """A folder's files under the names that `add` would give them."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path for path in files}


class Cases:
    def __init__(self, core: Context) -> None:
        self._db, self._library = core.db, Library(core)

    def list(self, user: User, collection: str | None = None) -> builtins.list[SavedCase]:
        """With no case left for the shipped library, the shipped ones are put there."""
        found = eval_cases.listing(self._db, user.id, self._id_of(user, collection))
        if found or collection is not None:
            return found
        self.seed(user)
        return eval_cases.listing(self._db, user.id, None)

    def seed(self, user: User) -> int:
        data = (SHIPPED / "cases.jsonl").read_bytes()
        return self._import(user, "cases.jsonl", data, None, "model-written").added

    def documents(self, user: User, collection: str | None = None) -> builtins.list[str]:
        if collection_id := self._id_of(user, collection):
            return sorted(documents.names(self._db, collection_id).values())
        return [*library_files(SHIPPED / "library")]

    def add(
        self, user: User, case: Case, collection: str | None = None, origin: CaseOrigin = "user"
    ) -> SavedCase:
        case, into = self._checked(user, case, collection), self._seeded(user, collection)
        [saved] = eval_cases.add(self._db, user.id, into, [case], origin)
        if saved is None:
            raise eval_cases.same_question()
        return saved

    def update(self, user: User, case_id: int, case: Case) -> SavedCase:
        collection = eval_cases.owned(self._db, user.id, case_id).collection
        eval_cases.update(self._db, user.id, case_id, self._checked(user, case, collection))
        return eval_cases.owned(self._db, user.id, case_id)

    def remove(self, user: User, case_ids: Sequence[int]) -> None:
        """All of them or, if one is unknown, none."""
        for case_id in case_ids:
            eval_cases.owned(self._db, user.id, case_id)
        eval_cases.remove(self._db, user.id, case_ids)

    def import_file(
        self, user: User, name: str, data: bytes, collection: str | None = None
    ) -> CasesAdded:
        """A bad line is reported, and does not stop the rest."""
        self._seeded(user, collection)
        return self._import(user, name, data, collection, "imported")

    def from_turn(self, user: User, thread_id: str, turn_id: str) -> SavedCase:

        thread = threads.find(self._db, user.id, thread_id)
        turn = next((turn for turn in thread.turns if turn.id == turn_id), None) if thread else None
        if thread is None or turn is None:
            raise NotFound("There is no such answer.")
        # A follow-up makes no sense without its thread, but the query made of it does.
        first = turn is thread.turns[0]
        case = case_from_answer(
            turn.question if first else turn.answer.query or turn.question, turn.answer
        )
        case = self._checked(user, case, thread.collection)
        into = self._id_of(user, thread.collection)
        eval_cases.add(self._db, user.id, into, [case], "chat", thread.id)
        return next(c for c in self.list(user, thread.collection) if c.question == case.question)

    def export(self, user: User, collection: str | None = None, format: str = "csv") -> Download:
        from core.evals.case_files import as_csv, as_json_lines

        cases = self.list(user, collection)
        if format == "csv":
            return Download("cases.csv", "text/csv; charset=utf-8", as_csv(cases))
        if format == "jsonl":
            return Download("cases.jsonl", "application/x-ndjson", as_json_lines(cases))
        raise BadInput("Cases are exported as csv or jsonl.")

    def export_url(self, collection: str | None = None, format: str = "csv") -> str:
        chosen = {} if collection is None else {"collection": collection}
        return f"/api/eval/cases/export?{urlencode({'format': format} | chosen)}"

    def _id_of(self, user: User, collection: str | None) -> str | None:
        return None if collection is None else self._library.find(user, collection).id

    def _seeded(self, user: User, collection: str | None) -> str | None:
        if collection is None:
            self.list(user)
        return self._id_of(user, collection)

    def _checked(self, user: User, case: Case, collection: str | None) -> Case:
        from core.evals.case_files import DocumentNames, checked

        return checked(case, DocumentNames(self.documents(user, collection)))

    def _import(
        self, user: User, name: str, data: bytes, collection: str | None, origin: CaseOrigin
    ) -> CasesAdded:
        from core.evals.case_files import read_cases

        try:
            file = read_cases(data, self.documents(user, collection))
            if not file.cases:
                raise BadInput("It has a header, but no cases below it.")
        except BadInput as error:
            raise BadInput(f"{name}: {error}") from None
        read = file.cases
        cases = {line: case for line, case in read.items() if isinstance(case, Case)}
        into = self._id_of(user, collection)
        saved = eval_cases.add(self._db, user.id, into, [*cases.values()], origin)
        problems = {line: str(error) for line, error in read.items() if line not in cases}
        repeated = [line for line, case in zip(cases, saved, strict=True) if case is None]
        problems |= dict.fromkeys(repeated, str(eval_cases.same_question()))
        return CasesAdded(
            added=len(cases) - len(repeated),
            skipped=[f"Line {line}: {problems[line]}" for line in sorted(problems)],
            notices=file.notices,
        )


class _Draft(BaseModel):
    question: str
    facts: list[str]


def case_from_passage(hit: Hit, model: Model) -> Case:
    """A fact stays only if the passage has its words and the question does not."""
    hit = hit.cut(0, LONGEST_PASSAGE)
    draft = model.structured(
        [
            {"role": "system", "content": prompt("draft")},
            {"role": "user", "content": delimited(1, hit.title or hit.name, [hit])},
        ],
        _Draft,
        purpose="draft case",
        max_output=_REPLY_TOKENS,
    )
    facts = [
        fact
        for fact in (each.strip(' ."“”') for each in draft.facts)
        if len(fact) <= _LONGEST_FACT and holds(hit.text, fact) and not holds(draft.question, fact)
    ]
    if not facts:
        raise UnusableReply("Its facts were not in the passage, or the question gave them away.")
    return Case(question=draft.question, facts=facts[:_MOST_FACTS], documents=[hit.name])


def case_from_answer(question: str, answer: Answer) -> Case:
    """It expects the documents that supported claims cite, and their figures and names."""
    if answer.status == "failed":
        raise BadInput("This answer failed, so it shows nothing to expect.")
    if answer.status == "declined":
        return Case(question=question, answerable=False)
    names = {source.n: source.name for source in answer.sources if source.document_id}
    sound = [
        claim
        for claim in answer.claims
        if (claim.verdict == "supported" or answer.computed) and names.keys() & claim.citations
    ]
    if not sound:
        raise BadInput(
            "Test cases are about your documents, and no supported claim of this answer cites one. "
            "Write the case on the Evaluation page."
        )
    facts = [
        words
        for claim in sound
        for words in _FIGURE_OR_NAME.findall(claim.text)
        if holds(claim.evidence or "", words)
        and not any(holds(question, word) for word in words.split())
    ]
    return Case(
        question=question,
        facts=list(dict.fromkeys(facts))[:_MOST_FACTS],
        documents=list(dict.fromkeys(names[n] for c in sound for n in c.citations if n in names)),
    )
