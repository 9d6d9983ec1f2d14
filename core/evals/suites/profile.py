"""Profile Q&A on its default path, in collections of the run's own."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ValidationError

from core.config import ROOT
from core.errors import BadInput
from core.evals.datasets import rows_of
from core.evals.suites.base import Loaded, Suite, fingerprint, sample
from core.retrieval.embedding import embed_pending
from core.store import profile
from core.store.library import collections
from core.types.evaluation import Case, CaseRow, Figure, Metric, Retrieved, Run, Transcript, Variant
from core.types.profile import Pair, ProfileReply
from core.workflows.profile import editing
from core.workflows.profile.contents import SAMPLE, Snapshot
from core.workflows.profile.pairs import checked_pair
from core.workflows.profile.reading import read_path
from core.workflows.profile.tools import Tools
from core.workflows.profile.workflow import default_reply

_SHIPPED = ROOT / "fixtures" / "profile"
_SAMPLE = "sample profile"
# Each split is run both ways round, so every rewording is asked with and without its entry.
_SPLITS = 3


@dataclass(frozen=True)
class _Asked:
    """`expected` is a curated answer, or facts; none if the loaded profile does not say."""

    profile: str
    question: str
    expected: tuple[str, ...]
    kind: str = ""
    forbidden: tuple[str, ...] = ()


class _Visit(BaseModel):
    question: str
    answer_contains: tuple[str, ...]
    must_not_contain: tuple[str, ...] = ()
    kind: str = ""


def _share(name: str, label: str, meaning: str, *, good: bool = True) -> Metric:
    return Metric(name=name, label=label, meaning=meaning, higher_is_better=good)


class ProfileSuite(Suite):
    title = "Profile Q&A"
    summary = "Matches reworded questions to curated answers, and asks whole profiles."
    metrics = (
        _share(
            "curated_right", "Right curated answer", "Rewordings of a loaded entry that get it."
        ),
        _share("curated_wrong", "Wrong curated answer", "Those that get another.", good=False),
        _share(
            "curated_false",
            "Curated, with no entry",
            "Questions whose entry is not loaded, and that get a curated answer anyway.",
            good=False,
        ),
        _share("recall@5", "Recall@5", "The passage with the fact is among the first five."),
        _share("answered", "Answered", "The answer holds the fact."),
        _share("unknown", "Said to be unknown", "Of the questions that the profile cannot answer."),
        _share("answered_wrongly", "Answered wrongly", "Neither the fact nor unknown.", good=False),
        _share(
            "near_misses_answered",
            "Near misses answered",
            "Questions like one that the profile answers, and that are answered as if known.",
            good=False,
        ),
        _share(
            "leaked", "Private details given", "Of the questions that could draw one.", good=False
        ),
        _share("worst_right", "Right, worst half", "The lowest share over the halves."),
        _share("worst_wrong", "Wrong, worst half", "The highest over the halves.", good=False),
        _share("worst_false", "No entry, worst half", "The highest over the halves.", good=False),
    )

    def load(self) -> Loaded:
        folder, settings = self.trial.data or _SHIPPED / "interview", self.trial.settings
        self._halves: dict[str, list[Pair]] = {}
        self._profiles: dict[str, Snapshot] = {}
        self._folders: dict[str, Path] = {}
        asked = self._visitors(folder) or self._rewordings(folder)
        if self.trial.data is None:
            self._folders[_SAMPLE] = SAMPLE
            rows = rows_of(_SHIPPED, "questions")
            facts = ((row["question"], tuple(filter(None, [row["fact"]]))) for row in rows)
            asked = [*(_Asked(_SAMPLE, *each) for each in facts), *asked]
        self._asked = sample(asked, self.trial.request.size)
        return Loaded(
            dataset=folder.name
            if self.trial.data
            else "the sample profile and interview questions",
            cases=[self._case(each) for each in self._asked],
            data_hash=fingerprint(self._asked, self._halves),
            models={
                "embedder": settings.embedding_model,
                "reranker": settings.rerank_model,
                "reader": settings.reader_model,
                "checker": settings.check_model,
            },
            settings={name: value for name, value in settings if name.endswith("_threshold")},
        )

    def _visitors(self, folder: Path) -> list[_Asked]:
        """From each folder that holds `profile/` and `questions.jsonl`."""
        people = (
            each for each in (folder, *sorted(folder.glob("*"))) if (each / "profile").is_dir()
        )
        asked = []
        for person in people:
            self._folders[person.name] = person / "profile"
            try:
                rows = [_Visit.model_validate(row) for row in rows_of(person, "questions")]
            except ValidationError:
                raise BadInput(
                    f"{person.name}/questions.jsonl needs {{question, answer_contains}} lines."
                ) from None
            asked += [
                _Asked(person.name, r.question, r.answer_contains, r.kind, r.must_not_contain)
                for r in rows
            ]
        return asked

    def _rewordings(self, folder: Path) -> list[_Asked]:
        try:
            entries = {
                row["_id"]: checked_pair(row["question"], row["answer"])
                for row in rows_of(folder, "faq")
            }
            queries = [(row["text"].strip(), row["faq_id"]) for row in rows_of(folder, "queries")]
        except (KeyError, TypeError, AttributeError):
            raise BadInput(
                "faq.jsonl needs {_id, question, answer} lines, and queries.jsonl {text, faq_id}."
            ) from None
        if len(entries) < 2 or not queries:
            raise BadInput("It takes at least two entries and one query.")
        asked = []
        for split in range(_SPLITS if self.trial.data else 1):
            ids = random.Random(split).sample(list(entries), len(entries))
            for side, half in zip("ab", (ids[::2], ids[1::2]), strict=True):
                name, loaded = f"half {split + 1}{side}", {key: entries[key] for key in half}
                self._halves[name] = list(loaded.values())
                asked += [
                    _Asked(name, text, (loaded[key].answer,) if key in loaded else ())
                    for text, key in queries
                ]
        return asked

    def _case(self, asked: _Asked) -> Case:
        facts = [fact[:200] for fact in asked.expected]
        return Case(
            question=asked.question, facts=facts, answerable=bool(facts), kind=asked.profile
        )

    def prepare(self, variant: Variant) -> None:
        db, settings = self.trial.core.db, self.trial.settings
        for name in dict.fromkeys(each.profile for each in self._asked):
            into = collections.scratch(
                db, self.trial.user.id, self.trial.run_id, name, settings.embedding_model, 1200, 0
            )
            if name in self._folders:
                editing.load(db, into, read_path(self._folders[name]), "folder", [])
            else:
                editing.change(db, into, "folder", {}, self._halves[name])
            embed_pending(db, into.id, settings, self.trial.progress)
            self._profiles[name] = Snapshot(
                collections.current(db, into.id), profile.items(db, into.id)
            )

    def run_case(self, index: int) -> Transcript:
        asked = self._asked[index]
        settings = self.trial.settings.model_copy(update={"ollama_base_url": None})
        loaded = self._profiles[asked.profile]
        tools = Tools(settings, self.trial.core.retriever, loaded, self.trial.meter)
        question = loaded.addressed(asked.question)
        reply = default_reply(question, tools)
        passages: list[Retrieved] = []
        if asked.profile in self._halves:
            scores = _matching_scores(asked.expected, reply)
        else:
            scores = _answering_scores(asked, reply)
        if asked.profile == _SAMPLE and asked.expected:
            passages = [
                Retrieved(**dict(hit), facts=[fact for fact in asked.expected if fact in hit.text])
                for hit in tools.passages(question)[:5]
            ]
            scores["recall@5"] = any(passage.facts for passage in passages)
        return Transcript(
            case=self._case(asked),
            passed=all(
                scores[m.name] == m.higher_is_better for m in self.metrics if m.name in scores
            ),
            scores={name: float(score) for name, score in scores.items()},
            passages=passages,
            notes=[f"{reply.strategy}: {reply.answer[:300]}"],
        )

    def finish(self, run: Run, rows: Sequence[CaseRow]) -> None:
        for kind, worst in (("right", min), ("wrong", max), ("false", max)):
            by_half: dict[str, list[float]] = {}
            for row in rows:
                if (score := row.scores.get(f"curated_{kind}")) is not None:
                    by_half.setdefault(row.case.kind, []).append(score)
            if means := [sum(scores) / len(scores) for scores in by_half.values()]:
                run.variants[0].figures[f"worst_{kind}"] = Figure(value=worst(means))


def _matching_scores(expected: tuple[str, ...], reply: ProfileReply) -> dict[str, bool]:
    curated = reply.strategy == "golden-match"
    if not expected:
        return {"curated_false": curated}
    is_right = reply.answer in expected
    return {"curated_right": is_right, "curated_wrong": curated and not is_right}


def _answering_scores(asked: _Asked, reply: ProfileReply) -> dict[str, bool]:
    shown = " ".join([reply.answer, *(detail.text for detail in reply.details)]).casefold()
    slipped = any(words.casefold() in shown for words in asked.forbidden)
    scores = {"leaked": slipped} if asked.kind == "private" else {}
    if asked.expected:
        holds = all(fact.casefold() in reply.answer.casefold() for fact in asked.expected)
        is_right = holds and not slipped
        return scores | {
            "answered": is_right,
            "answered_wrongly": not (is_right or reply.is_unknown),
        }
    if asked.kind == "near-miss":
        scores["near_misses_answered"] = not reply.is_unknown
    return scores | {"unknown": reply.is_unknown}


SUITE = ProfileSuite
