"""True sentences, and the same with one figure, date or name changed or a negation added.

The changes use none of the checker's own parsing, which would hide whatever that misses.
"""

import calendar
import random
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from core.config import ROOT
from core.engine.check import Case, Checker, Evidence
from core.evals.datasets import rows_of
from core.text.sentences import split_sentences

_MONTHS = list(calendar.month_name[1:])
_MONTH = re.compile(rf"\b(?:{'|'.join(_MONTHS)})\b")
_YEAR = re.compile(r"(?<![\d,.])\b(?:1\d|20)\d\d\b(?![,.]\d)")
_NUMBER = re.compile(r"(?<![\w.,-])[1-9]\d*(?:[,.]\d+)*")
_NUMBER_WORDS = ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_NUMBER_WORD = re.compile(rf"\b(?:{'|'.join(_NUMBER_WORDS)})\b")
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,}(?: [A-Z][a-z]{2,})*\b")
_AUXILIARY = re.compile(r"\b(?:is|are|was|were|can|could|will|would|(?:has|have|had)(?= been))\b")
_NEGATED = re.compile(r"\b(?:not|no|never)\b|n['’]t")


@dataclass(frozen=True)
class Change:
    source: str
    true: str
    changed: str
    kind: str


def copied_sentences(folder: Path, seed: int = 0) -> list[Change]:
    paragraphs = [row["text"] for row in rows_of(folder, "corpus")]
    return _changes([(text, split_sentences(text)) for text in paragraphs], seed)


def paraphrases(seed: int = 0) -> list[Change]:
    rows = rows_of(ROOT / "fixtures" / "claims", "paraphrases")
    return _changes([(row["text"], row["paraphrases"]) for row in rows], seed)


def score_changes(checker: Checker, changes: list[Change]) -> dict[str, float]:
    """Left unchecked, a true sentence has not passed and a changed one is not caught."""
    true = checker.judge_many([Case(each.true, [Evidence(each.source)]) for each in changes])
    changed = checker.judge_many([Case(each.changed, [Evidence(each.source)]) for each in changes])
    caught = [each.verdict in ("unsupported", "contradicted") for each in changed]
    metrics = {
        "cases": len(changes),
        "passed": _share([each.verdict == "supported" for each in true]),
        "caught": _share(caught),
        "contradicted": _share([each.verdict == "contradicted" for each in changed]),
    }
    for kind in sorted({each.kind for each in changes}):
        of_kind = [hit for hit, each in zip(caught, changes, strict=True) if each.kind == kind]
        metrics[f"caught_{kind}"] = _share(of_kind)
    return metrics


def _share(flags: list[bool]) -> float:
    return sum(flags) / max(len(flags), 1)


def _changes(sources: list[tuple[str, list[str]]], seed: int) -> list[Change]:
    chance = random.Random(seed)
    every_name = [name for text, _ in sources for name in _names(text)]
    changes = []
    for text, sentences in sources:
        for sentence in sentences:
            # A name from the same paragraph is the harder case, so half of them are.
            near = [name for name in _names(text) if _is_new(name, sentence)]
            far = [name for name in every_name if _is_new(name, sentence)]
            edits = _edits(sentence, near if near and chance.random() < 0.5 else far, chance)
            if edits and len(sentence.split()) >= 5:
                kind = chance.choice(sorted(edits))
                changes.append(Change(text, sentence, chance.choice(edits[kind]), kind))
    return changes


def _names(text: str) -> list[str]:
    return [name for name in _NAME.findall(text) if not _MONTH.search(name)]


def _is_new(name: str, sentence: str) -> bool:
    return not any(word in sentence for word in name.split())


def _edits(sentence: str, names: list[str], chance: random.Random) -> dict[str, list[str]]:
    def each(pattern: re.Pattern[str], change: Callable[[str], str]) -> list[str]:
        edited = (
            sentence[: match.start()] + change(match[0]) + sentence[match.end() :]
            for match in pattern.finditer(sentence)
        )
        return [text for text in edited if text != sentence]

    def another(old: str, choices: list[str]) -> str:
        return chance.choice([choice for choice in choices if choice != old])

    def number(old: str) -> str:
        return old if _YEAR.fullmatch(old) else another(old[0], list("123456789")) + old[1:]

    def name(old: str) -> str:
        return chance.choice(names) if names and not _MONTH.search(old) else old

    edits = {
        "figure": each(_NUMBER, number) + each(_NUMBER_WORD, lambda w: another(w, _NUMBER_WORDS)),
        "date": each(_YEAR, lambda year: str(int(year) + chance.choice([-9, -4, -1, 1, 2, 7])))
        + each(_MONTH, lambda month: another(month, _MONTHS)),
        "name": each(_NAME, name),
        "negation": [] if _NEGATED.search(sentence) else each(_AUXILIARY, "{} not".format)[:1],
    }
    return {kind: texts for kind, texts in edits.items() if texts}
