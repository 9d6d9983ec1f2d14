"""What code checks of a draft: the veto, a judge's evidence, and the lines that need none."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from core.encoders.runtime import on_all_cores
from core.engine.check import Case, Checker, Evidence
from core.engine.check.judge.source_text import SourceText
from core.engine.check.veto import Veto, entailment
from core.engine.check.wording import is_negation, keys, language, stems
from core.text.numbers import Mark, decimal_mark
from core.workflows.explain.sentences import Sentence

# In log odds.
_POSSIBLE = -3.0
# Words are alike if they begin alike, as "shady" and "shaded"; rare if few sentences have them.
_ROOT, _RARE = 4, 2
_LEANS = re.compile(r"(?i)(?:he|she|it|they|this|that|these|those|(?:the )?(?:others?|rest))\b")
_LONGEST_LABEL = 20
# These pass a judgement even alone, as in "Safe and effective", or after "How".
_JUDGES = re.compile(
    r"(?i)\b(?:(?:un)?safer?|(?:in)?effective|(?:un)?proven|harmless|harmful|dangerous|useless"
    r"|cheap(?:er)?|better|worse|best|worst|superior|inferior|successful|breakthrough|miracle"
    r"|cure[sd]|caused|prove[sd])\b"
)
# "The policy does not cover floods" is a claim, so only a text may be said not to cover something.
_NOT = r"s? (?:itself )?(?:(?:do|does|did)(?: not|n['’]t)|never) (?:\w+ly )?"
_SAYS = "say|state|tell|mention|explain|describe|specify|discuss|indicate"
_OPEN = r"(?:whether|if|how|what|why|which|who|when|where)\b"
_SILENT = re.compile(
    rf"(?i)(?:the|this) (?:study|report|trial|article|document|paper|policy){_NOT}"
    rf"(?:(?:{_SAYS})\b|(?:report|show|establish|address) {_OPEN})"
    rf"|(?:the|this) (?:source|text|material){_NOT}"
    rf"(?:(?:{_SAYS}|report|give|provide|cover|address|name|list|quantify)\b|show {_OPEN})"
    r"|(?:the|this) (?:source|text|material)s? (?:says? nothing|(?:gives?|provides?) no)\b"
    rf"|(?:it is (?:not (?:known|clear|stated)|unknown|unclear)|we do(?: not|n['’]t) know) {_OPEN}"
)
# A comma may go on with a list, or with another open question, but not with a new clause.
_GOES_ON = re.compile(
    r"(?i)\b(?:but|however|although|though|yet|because|despite|therefore|given that|so that)\b"
    r"|[;:—]| [–-] |, (?:which|who|so|as|since|while|whereas|meaning|even|only|just)\b"
    rf"|\A[^,]*, and (?!{_OPEN})|\band (?:it|they|this|that|there|so) "
)
_NEGATION = re.compile(
    r"(?i)\b(?:nicht|kein\w*|no|ne|non|não|niet|geen|inte|ikke|nie|ei|не|нет|δεν|لا|لم|नहीं|không"
    r"|tidak|nem|nu)\b|\bn['’]|[不没未无]|ない|ません|않|없"
)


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
        asserts = not (code == "en" and only_admits_a_gap(sentence.text, english=True))
        found = self._veto.objection(sentence.text, sentence.before, code, mark, asserts=asserts)
        if not found:
            return None
        places = (self._source.sentence_at(self._starts[i] + start) for i, start, _ in found.spans)
        return Objection(found.verdict, found.reason, list(dict.fromkeys(places)))


def may_be_a_label(heading: str, source: SourceText) -> bool:
    """The judge tells a topic from a statement. Code refuses only length, and praise or blame.

    A question judges nothing, nor does a term of the source's, such as "effective tax rate".
    """
    words = heading.split()

    def is_a_term(at: int) -> bool:
        pairs = (words[max(at - 1, 0) : at + 1], words[at : at + 2])
        return any(
            len(stems(" ".join(pair))) == 2 and source.find(" ".join(pair)) for pair in pairs
        )

    judges = any(_JUDGES.search(word) and not is_a_term(at) for at, word in enumerate(words))
    return len(words) <= _LONGEST_LABEL and (heading.endswith("?") or not judges)


def only_admits_a_gap(sentence: str, *, english: bool) -> bool:
    """Such as "The source does not say how long it lasts", with nothing asserted after it."""
    if not english:
        return bool(_NEGATION.search(sentence)) or any(map(is_negation, keys(sentence)))
    return bool(_SILENT.match(sentence)) and not _GOES_ON.search(sentence)
