"""Profile Q&A on its default path, in collections of the run's own."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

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
from core.workflows.profile.default_path import default_reply
from core.workflows.profile.pairs import checked_pair
from core.workflows.profile.reading import read_path
from core.workflows.profile.tools import Tools

_SHIPPED = ROOT / "fixtures" / "profile"
_SAMPLE = "sample profile"
# Each split is run both ways round, so every rewording is asked with and without its entry.
_SPLITS = 3


@dataclass(frozen=True)
class _Asked:
    """`expected` is a curated answer or a fact; None if the loaded profile has neither."""

    profile: str
    question: str
    expected: str | None


def _share(name: str, label: str, meaning: str, *, good: bool = True) -> Metric:
    return Metric(name=name, label=label, meaning=meaning, higher_is_better=good)


class ProfileSuite(Suite):
    title = "Profile Q&A"
    summary = "Matches reworded questions to curated answers, and asks the sample profile."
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
        _share("worst_right", "Right, worst half", "The lowest share over the halves."),
        _share("worst_wrong", "Wrong, worst half", "The highest over the halves.", good=False),
        _share("worst_false", "No entry, worst half", "The highest over the halves.", good=False),
    )

    def load(self) -> Loaded:
        folder, settings = self.trial.data or _SHIPPED / "interview", self.trial.settings
        self._halves: dict[str, list[Pair]] = {}
        self._profiles: dict[str, Snapshot] = {}
        asked = self._rewordings(folder)
        if self.trial.data is None:
            rows = rows_of(_SHIPPED, "questions")
            asked = [_Asked(_SAMPLE, row["question"], row["fact"]) for row in rows] + asked
        self._asked = sample(asked, self.trial.request.size)
        return Loaded(
            dataset=folder.name
            if self.trial.data
            else "the sample profile and interview questions",
            cases=[self._case(each) for each in self._asked],
            data_hash=fingerprint(self._asked, self._halves),
            models={"embedder": settings.embedding_model, "reranker": settings.rerank_model},
            settings={name: value for name, value in settings if name.endswith("_threshold")},
        )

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
                    _Asked(name, text, loaded[key].answer if key in loaded else None)
                    for text, key in queries
                ]
        return asked

    def _case(self, asked: _Asked) -> Case:
        facts = [asked.expected[:200]] if asked.expected else []
        return Case(
            question=asked.question, facts=facts, answerable=bool(facts), kind=asked.profile
        )

    def prepare(self, variant: Variant) -> None:
        db, settings = self.trial.core.db, self.trial.settings
        for name in dict.fromkeys(each.profile for each in self._asked):
            into = collections.scratch(
                db, self.trial.user.id, self.trial.run_id, name, settings.embedding_model, 1200, 0
            )
            if name == _SAMPLE:
                editing.load(db, into, read_path(SAMPLE), "sample", [])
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
        if asked.profile != _SAMPLE:
            scores = _matching_scores(asked.expected, reply)
        elif asked.expected is None:
            scores = {"unknown": reply.is_unknown}
        else:
            passages = [
                Retrieved(**dict(hit), facts=[asked.expected] * (asked.expected in hit.text))
                for hit in tools.passages(question)[:5]
            ]
            found = any(passage.facts for passage in passages)
            scores = {"answered": asked.expected in reply.answer, "recall@5": found}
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


def _matching_scores(expected: str | None, reply: ProfileReply) -> dict[str, bool]:
    curated = reply.strategy == "golden-match"
    if expected is None:
        return {"curated_false": curated}
    is_right = reply.answer == expected
    return {"curated_right": is_right, "curated_wrong": curated and not is_right}


SUITE = ProfileSuite
