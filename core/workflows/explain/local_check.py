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
_LONGEST_LABEL = 12
_TOPIC_WORDS = frozenset(
    stems(
        """about advanced analysis answer approach area background basics beginner behind big brief
        case caveat change choice close closer comparison conclusion context cost data decision
        design detail discussion done effect evidence example explained explanation figure finding
        found glance guide happened history idea impact implication important intermediate
        introduction key know known learned limit limitation look main matter mean measured
        measurement method methodology money next number outcome overview people picture plan point
        practice problem process purpose question reason report research result review rule safety
        say scope secondary primary setting setup show side simple source story study subgroup
        summary takeaway technical term test time timeline topic understanding versus way who work
        """
    )
)
_ASKS = re.compile(r"(?i)(?:what|how|who|where|when)\b|.*\?$")
_ASSERTS = re.compile(
    r"(?i)\b(?:is|are|was|were|has|have|had|will|can|does|did|why|best|worst|most|least|only|first"
    r"|never|always|all|every|no|not|\w{3,}est|rose|fell|grew|cut|won|lost|led|made|beat)\b"
    r"|\b(?!(?:the|an?|at|in|of|for|on|and|or|with|versus) )\w+ \w{3,}ed\b"
)
# These pass a judgement even alone, as in "Safe and effective", or after "How".
_JUDGES = re.compile(
    r"(?i)\b(?:(?:un)?safer?|(?:in)?effective|(?:un)?proven|harmless|harmful|dangerous|useless"
    r"|cheap(?:er)?|better|worse|best|worst|superior|inferior|successful|breakthrough|miracle"
    r"|cure[sd]|caused|prove[sd])\b"
)
_JOINT = re.compile(r"(?i)[,:&]|\b(?:and|or|of|at|in|for|on|by|with|vs|versus)\b")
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


def only_names_a_topic(heading: str, source: SourceText, *, english: bool) -> bool:
    """Short, no statement in form, and made of the source's words and those of any heading.

    In other languages code cannot tell a label from a statement, and sees only to its length.
    """
    short = len(keys(heading)) <= _LONGEST_LABEL
    if not english:
        return short and len(heading.split()) <= 6 and not re.search(r"\d", heading)
    # A word that stands alone, as in "Costs and upkeep", can state nothing.
    phrases = [stems(phrase) for phrase in _JOINT.split(heading)]
    words = [stem for phrase in phrases if len(phrase) > 1 for stem in phrase]
    known = all(stem in _TOPIC_WORDS or source.holding(stem) for stem in words)
    if not (short and (known or not source.is_english)):
        return False
    if _JUDGES.search(heading) and not heading.endswith("?"):
        return False
    return bool(_ASKS.match(heading)) or not (_ASSERTS.search(heading) or _acts(heading, source))


def _acts(heading: str, source: SourceText) -> bool:
    """A word in -s between two others may well be a verb, as in "Shade raises boardings"."""
    words = keys(heading)
    return any(
        word.endswith("s")
        and stems(word)
        and (stems(before) and stems(after))
        and f"{word} {after}" not in source.text.lower()
        for before, word, after in zip(words, words[1:], words[2:], strict=False)
    )


def only_admits_a_gap(sentence: str, *, english: bool) -> bool:
    """Such as "The source does not say how long it lasts", with nothing asserted after it."""
    if not english:
        return bool(_NEGATION.search(sentence)) or any(map(is_negation, keys(sentence)))
    return bool(_SILENT.match(sentence)) and not _GOES_ON.search(sentence)
