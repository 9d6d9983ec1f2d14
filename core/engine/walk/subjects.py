"""With no model to rewrite a follow-up, the subject of the question before is carried over."""

import re

from core.retrieval.terms import terms

_FUNCTION_WORDS = frozenset(
    """a an the and or but if so of in on at to for from by with about as into over than then
    after before between during under through without up out off is are was were be been being am
    do does did done has have had can could will would shall should may might must not no i me my
    we our you your he him his she her it its they them their this that these those there what
    which who whom whose when where why how many much long old often also more else any some all
    tell explain describe show give please say says use used mean means work works get s""".split()  # noqa: SIM905
)
# What people call a document.
KINDS = (
    "document doc file pdf paper report article text page book note contract agreement letter "
    "email memo manual deck slide spreadsheet attachment upload"
)
_ASKING = """quote read list summarise summarize summary contain cover state require written find
look whats i'd like want know need s d"""
_IDLE_TERMS = frozenset(terms(f"{' '.join(_FUNCTION_WORDS)} {_ASKING}"))
_WORD = re.compile(r"\w+(?:[.\-/]\w+)*(?:\+\+|#)?")
_PRONOUN = re.compile(
    r"\b(?:(?P<owner>[Ii]ts|[Tt]heir|[Hh]is|[Hh]er(?= \w))"
    r"|[Ii]t|[Tt]hey|[Tt]hem|[Hh]e|[Ss]he|him|her"
    r"|(?:[Tt]his|[Tt]hat|[Tt]hese|[Tt]hose)(?= *(?:[?.!,]|$|(?:is|are|was|were|do|does|mean|work|"
    r"cost|take|happen|in|on|for|with)\b))|one(?= *(?:[?.!]|$)))\b"
)
# "Is it possible to ..." points at nothing.
_EMPTY_IT = re.compile(
    r"\bit(?:'s| is)? (?:take|cost|possible|true|safe|ok|mean)\b.{0,200}\b(?:to|that|when) \w"
)
_OPENER = re.compile(r"(?:(?:and|but|so|ok|okay),? )?(?:what|how) about |(?:and|also),? ", re.I)
_CIRCUMSTANCE = re.compile(r"(?:in|on|at|for|from|after|before|during|with|without|since) ")
_NUMBERED = re.compile(r"(([^\W\d]{3,}) \S*\d[^\W\d]*+)\W*+")
_POINTS_BACK = re.compile(r"\b(?:the same|there\W*$|(?:this|that|these|those) \w+\W*$)", re.I)
_ASKS = re.compile(r"(?:what|which|who|when|where|why|how|is|are|was|do|does|did|can)\b", re.I)


def telling_terms(text: str) -> set[str]:
    """Its search terms, without those that any request might have."""
    return set(terms(text)) - _IDLE_TERMS


def _is_name(word: str, first: bool) -> bool:
    identifier = bool(re.search(r"[_.+#]|[a-z][A-Z]|[A-Z]{2}", word))
    return identifier or (word[0].isupper() and not first)


def _phrases(text: str) -> list[tuple[list[str], list[str], str]]:
    """Each run of content words, with the names in it and the word before it."""
    phrases: list[tuple[list[str], list[str], str]] = []
    before, open_run = "", False
    for index, word in enumerate(_WORD.findall(text)):
        if word.lower() in _FUNCTION_WORDS:
            before, open_run = word.lower(), False
            continue
        if not open_run:
            phrases.append(([], [], before))
            open_run = True
        phrases[-1][0].append(word)
        if _is_name(word, index == 0):
            phrases[-1][1].append(word)
    return phrases


def subject_of(question: str) -> str:
    """Its longest name, else the phrase that looks most like a noun's."""
    phrases = _phrases(question)
    if not phrases:
        return ""
    words, names, _ = max(
        phrases,
        key=lambda p: (len(p[1]), p[2] in ("a", "an", "the", "of", "about"), len(p[0])),
    )
    if names:
        words = words[words.index(names[0]) :]
    # In "when did the Harbour bridge open", the run ends with the question's verb.
    verb_last = re.search(r"\b(?:do|does|did|can|will)\b(?! (?:i|you|we)\b)", question, re.I)
    if verb_last and len(words) > 1 and words[-1] not in names:
        words = words[:-1]
    return " ".join(words)


def carry_subject(question: str, previous: str) -> str:
    """`question` made to stand alone, given the standalone query before it."""
    subject = subject_of(previous)
    if not subject or subject.lower() in question.lower():
        return question
    opener = _OPENER.match(question)
    rest = question[opener.end() :] if opener else question
    pronoun = None if _EMPTY_IT.search(rest) else _PRONOUN.search(rest)
    # A pronoun that follows a name, or several content words, has its subject in the question.
    if pronoun and not _has_subject(rest[: pronoun.start()]):
        stand_in = f"{subject}'s" if pronoun["owner"] else subject
        return rest[: pronoun.start()] + stand_in + rest[pronoun.end() :]
    if opener and not _ASKS.match(rest):
        # "What about order 1002?" takes the place of "order 1005".
        if numbered := _NUMBERED.fullmatch(rest):
            earlier = re.search(rf"\b{numbered[2]} \S*\d\w*", previous, re.IGNORECASE)
            if earlier:
                return previous.replace(earlier[0], numbered[1], 1)
        if added := _CIRCUMSTANCE.match(rest):
            # "And in 2025?" takes the place of a last "in 2024".
            stem = re.sub(rf" {added[0]}(?:\d+|[A-Z]\w+)$", "", previous.rstrip("?.! "))
            return f"{stem} {rest.rstrip('?.! ')}?"
        if _has_name(f"about {rest}") and _has_name(f"about {subject}") and subject in previous:
            return previous.replace(subject, rest.rstrip("?.! "), 1)
        return f"{rest.rstrip('?.! ')} ({subject})?"
    if not _has_name(rest) and (opener or _POINTS_BACK.search(rest) or not _phrases(rest)):
        return f"{rest.rstrip('?.! ')} ({subject})?" if _phrases(rest) else previous
    return question


def _has_name(text: str) -> bool:
    return any(names for _, names, _ in _phrases(text))


def _has_subject(text: str) -> bool:
    return _has_name(text) or sum(len(words) for words, _, _ in _phrases(text)) > 2
