"""Tells a question across a library from others, and finds what it asks of each document."""

import re
from dataclasses import dataclass

_KINDS = (
    "document|doc|file|paper|report|pdf|source|article|contract|agreement|note|polic(?:y|ie)"
    "|stud(?:y|ie)|lease|manual|proposal|memo|record|text|upload|cv|resume|invoice|minute"
)
_ALL = r"(?:all |each |any )?(?:of )?"
# "These" alone means the documents only where nothing else follows that it could point at.
_NAMED = rf"{_ALL}(?:these|those|the|my|our|all|all the)(?: [\w-]+){{0,2}}? (?:{_KINDS})s"
_THESE = rf"(?:{_NAMED}|{_ALL}(?:these|those|them))"
_EACH = rf"(?:each|every) (?:of {_THESE}|(?:[\w-]+ )?(?:{_KINDS}))"
_MENTION = (
    r"(?:mentions?|discuss(?:es)?|covers?|contains?|includes?|names?|cites?|describes?"
    r"|address(?:es)?|references?|refers? to|talks? about|deals? with|(?:is|are) about"
    r"|says? (?:anything|something) about)"
)
_WITHIN = "(?:in|across|between|among|for|of)"
# "What policies reduce inflation?" is not about the library, so few nouns may stand bare.
_BARE = "(?:document|doc|pdf|upload|contract|lease|agreement|cv|resume|invoice)s"
_WHICH = rf"(?:which|what|how many|list(?: all| the)?) (?:(?:of )?{_NAMED}|{_BARE})"
# Bounded: a question of over 600 characters is not tried.
_FORMS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"(?:{_WHICH}|which (?:{_KINDS})s|(?:which|how many) of {_THESE}"
        rf"|do any of {_THESE}|does {_EACH})"
        rf"(?: that| which)?(?: do not| don['’]t)? (?P<mention>{_MENTION}) (?P<topic>.+)",
        rf"{_WHICH} (?!(?:do|does|did|should|must|to|of)\b|(?:is|are) (?:needed|required)\b)"
        r"(?P<topic>.+)",
        r"which of (?:these|them) (?P<topic>(?:has|have|allow|require|use|say|state)s? [^:]+)",
        rf"(?:compare|contrast|tabulate|list|what (?:is|are)) (?P<topic>.+?) "
        rf"{_WITHIN} {_EACH}",
        rf"(?:compare|contrast|tabulate) (?P<topic>.+?) {_WITHIN} {_THESE}(?:,? and .+)?",
        rf"(?:compare|contrast) {_THESE} (?:on|by|for|regarding|in terms of) (?P<topic>.+)",
        rf"(?:compare|contrast|how do) (?P<topic>what {_THESE} say about .+)",
        rf"how (?:do|does) (?P<topic>.+?) (?:differ|compare|vary) {_WITHIN} {_THESE}",
        rf"what does {_EACH} say (?:about|on) (?P<topic>.+)",
        rf"(?P<topic>(?:compare|contrast) {_THESE})",
        rf"(?:for|in) {_EACH},? (?P<topic>.+)",
    )
]
_WHAT_THEY_SAY = re.compile(rf"^what {_THESE} say about ", re.IGNORECASE)
_LONGEST = 600


@dataclass(frozen=True)
class TableRequest:
    question: str
    topic: str
    mentions: bool = False

    @property
    def alternatives(self) -> list[str]:
        return re.split(r",? or ", self.topic)


def table_request(question: str, forced: bool | None = None) -> TableRequest | None:
    """The wording is read by English rules. `forced` settles it for any language."""
    if forced is False:
        return None
    words = re.sub(r"(?i)^please ", "", " ".join(question.split())).rstrip("?.! ")
    for form in _FORMS if len(words) <= _LONGEST else []:
        if found := form.fullmatch(words):
            topic = _WHAT_THEY_SAY.sub("", found["topic"]).strip('"“”')
            return TableRequest(question, topic, bool(found.groupdict().get("mention")))
    return TableRequest(question, question) if forced else None
