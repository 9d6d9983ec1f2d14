"""The two kinds of line that may pass without a quotation, and how code tells them."""

import re

from core.engine.check.judge.source_text import SourceText
from core.engine.check.wording import is_negation, keys, stems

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
