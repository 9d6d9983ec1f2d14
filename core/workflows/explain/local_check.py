"""The checker's veto on a draft, which no judge can overrule, and tests of a judge's evidence."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from core.encoders.runtime import on_all_cores
from core.engine.check import Case, Checker, Evidence
from core.engine.check.judge.source_text import SourceText
from core.engine.check.veto import Veto, entailment
from core.engine.check.wording import language, stems
from core.text.numbers import Mark, decimal_mark
from core.workflows.explain import labels
from core.workflows.explain.sentences import Sentence

# In log odds.
_POSSIBLE = -3.0
# Words are alike if they begin alike, as "shady" and "shaded"; rare if few sentences have them.
_ROOT, _RARE = 4, 2
_LEANS = re.compile(r"(?i)(?:he|she|it|they|this|that|these|those|(?:the )?(?:others?|rest))\b")


@dataclass(frozen=True)
class Objection:
    """`sentences` are the source's that show it."""

    verdict: Literal["unsupported", "distorted"]
    reason: str
    sentences: Sequence[int] = ()


def style_of_draft(sentences: Sequence[Sentence]) -> tuple[str, Mark]:
    """Its language and its decimal mark."""
    text = " ".join(each.text for each in sentences)
    code = language(text)
    return code, decimal_mark(text, code)


class LocalCheck:
    def __init__(self, source: SourceText, checker: Checker) -> None:
        self._source, self._checker = source, checker
        self._starts = [start for start, _ in source.by_source]
        self._veto = Veto([evidence for _, evidence in source.by_source], checker)

    def objections(self, sentences: Sequence[Sentence]) -> list[Objection | None]:
        code, mark = style_of_draft(sentences)
        return on_all_cores(lambda each: self._objection(each, code, mark), sentences)

    def lacking(self, sentence: Sentence, mark: Mark, quoted: Sequence[int]) -> str | None:
        """A figure of the sentence that the quoted evidence does not give."""
        spans = [
            (index, each.start - start, each.start - start + len(each.text))
            for each in (self._source.sentences[place] for place in quoted)
            for index, start in enumerate(self._starts)
        ]
        return self._veto.lacking(sentence.text, sentence.before, mark, spans)

    def bears_on(self, sentence: Sentence, quoted: Sequence[int]) -> bool:
        """Whether evidence in the claim's own language is about the same thing."""
        said = self._source.said(quoted)
        claim = (
            f"{sentence.before} {sentence.text}" if _LEANS.match(sentence.text) else sentence.text
        )
        roots = {stem[:_ROOT] for stem in stems(said)}
        shared = {stem for stem in stems(claim) if stem[:_ROOT] in roots}
        if len(shared) > 1 or any(self._source.holding(stem) <= _RARE for stem in shared):
            return True
        # A beginner's words may share nothing with the source's.
        return entailment(self._checker.observe(Case(claim, [Evidence(said)]))) > _POSSIBLE

    def _objection(self, sentence: Sentence, code: str, mark: Mark) -> Objection | None:
        asserts = not (code == "en" and labels.only_admits_a_gap(sentence.text, english=True))
        found = self._veto.objection(sentence.text, sentence.before, code, mark, asserts=asserts)
        if not found:
            return None
        places = (self._source.sentence_at(self._starts[i] + start) for i, start, _ in found.spans)
        return Objection(found.verdict, found.reason, list(dict.fromkeys(places)))
