"""Turns a claim as it was written into plain sentences that stand on their own."""

import re
from dataclasses import dataclass

from markdown_it import MarkdownIt

from core.engine.check.wording import keys, name_words
from core.text.sentences import split_sentences

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("strikethrough")
_LINE_START = re.compile(r"^[ \t>]*(?:#{1,6} )?(?:[-*+•] |\d{1,2}[.)] )?", re.MULTILINE)
_CITATION = re.compile(r" ?(?<![\w\\`])\[(?:\d{1,3}|\?)\](?!\()")
_SOURCE = r"(?:the|this|these|your) (?:provided |given )?(?:source|document|passage|text|context)s?"
_CONNECTIVE = re.compile(
    r"(?:(?:however|additionally|furthermore|moreover|also|therefore|thus|finally|lastly|overall"
    r"|similarly|meanwhile|consequently|notably|specifically|firstly|secondly|yes|no"
    r"|in (?:addition|summary|conclusion|short|contrast|fact)|for (?:example|instance)"
    rf"|on the other hand|as a result|(?:according to|based on) {_SOURCE}),"
    rf"|{_SOURCE} (?:(?:say|state|note|mention|show)s? that"
    r"|says?(?= (?:you|the|an?|it) ))) +(?=\S+ \S)",
    re.IGNORECASE,
)
_PRONOUN = re.compile(
    r"(?:[^,]{1,40}, )?(?P<word>he|she|they|his|her|their|its"
    r"|it(?! (?:is|was|can be|should be) (?:\w+ ){1,2}(?:to|that)\b))\b(?!['’])",
    re.IGNORECASE,
)
VERB = (
    r"is|are|was|were|has|have|had|will|can|may|does|did|won|made|took|became|began|wrote|built"
    r"|led|ran|grew|rose|fell|said|sold|bought|met|left|held|gave|went|came|[a-z]{2,}ed"
    r"|[a-z]{3,}s(?= (?:the|an?|\d))"
)
SUBJECT = re.compile(
    r"(?:(?:In|On|At|By|After|Before|Since|During|From)\b[^,]{1,40}, )?"
    r"(?P<subject>(?:[\w.'’&-]+ ){0,5}?[\w.'’&-]+)"
    rf"(?:,| \(| (?:{VERB})\b)"
)
# A heading may be a question, and "When" is not what a later "it" means.
_NAMES_NOTHING = re.compile(
    r"(?i:he|she|it|they|there|this|these|we|i|you)\b|(?:Wh(?:at|en|ere|ich|o|y)|How)\b"
)


@dataclass(frozen=True)
class Statement:
    """One sentence. It is supported if any of its `readings` is; `topic` helps find evidence."""

    written: str
    readings: tuple[str, ...]
    topic: str = ""


def plain(markdown: str) -> str:
    text = _LINE_START.sub("", _CITATION.sub("", markdown))
    tokens = _MARKDOWN.parseInline(text)[0].children or [] if text else []
    kept = ("text", "code_inline")
    return "".join(
        token.content if token.type in kept else "\n" * token.type.endswith("break")
        for token in tokens
    ).strip()


def statements(claim: str, before: str = "") -> list[Statement]:
    claim, before = plain(claim), plain(before)
    if "|" in claim and "|" in before and "\n" not in claim:
        return [Statement(claim, (_row(claim, before),))]
    found = []
    before = _antecedent(before)
    for sentence in split_sentences(claim):
        if keys(sentence):
            found.append(_statement(sentence, before))
            if not before.endswith(":") or sentence.endswith(":"):
                before = sentence if sentence.endswith(":") else found[-1].readings[0]
    return [each for each in found if not each.written.endswith(":")] or found


def _antecedent(before: str) -> str:
    """Of several sentences: a lead-in, else the last that names its own subject."""
    sentences = split_sentences(before) or [""]
    named = (each for each in sentences[::-1] if each.endswith(":") or not _PRONOUN.match(each))
    return next(named, sentences[-1])


def _row(row: str, header: str) -> str:
    cells, columns = (
        [cell.strip() for cell in line.strip("| ").split("|")]
        for line in (row, header.split("\n")[0])
    )
    # A header's capitals would pass for names.
    columns = [re.sub(r"\b[A-Z][a-z]+\b", lambda word: word[0].lower(), each) for each in columns]
    named = zip(columns[1:], cells[1:], strict=False)
    facts = [f"{column} is {cell}" if column else cell for column, cell in named if keys(cell)]
    return f"For {cells[0]}, {' and '.join(facts)}."


def _statement(written: str, before: str) -> Statement:
    sentence = written
    if connective := _CONNECTIVE.match(sentence):
        sentence = sentence[connective.end() :]
        sentence = sentence[0].upper() + sentence[1:]
    if before.endswith(":") and _is_fragment(sentence):
        lead_in = re.sub(r"(?: the following| as follows)?:$", "", before)
        runs_on = re.search(r"\b(?:are|is|were|was|includes?|including|to|of|by|in|for)$", lead_in)
        joined = f"{lead_in}{' ' if runs_on else ': '}{sentence}"
        # A lead-in counts the items, which the source need not do.
        uncounted = re.sub(r"\b(?:two|three|four|five|six|following) ", "", lead_in, count=1)
        return Statement(written, (joined.replace(lead_in, uncounted, 1),), before)
    pronoun = _PRONOUN.match(sentence)
    if pronoun and (subject := _subject(before, pronoun["word"].lower())):
        if pronoun["word"].lower() in ("his", "her", "their", "its"):
            subject += "'s"
        resolved = sentence[: pronoun.start("word")] + subject + sentence[pronoun.end("word") :]
        # If the pronoun means something else, the two sentences still hold when read together.
        return Statement(written, (resolved, f"{before} {sentence}"), before)
    leans = pronoun or re.match(r"(?:This|These|That|Those|Such|Both)\b", sentence)
    return Statement(written, (sentence,), before if leans or before.endswith(":") else "")


def _is_fragment(item: str) -> bool:
    count = len(keys(item))
    return count <= 3 or item[0].islower() or (count <= 8 and not SUBJECT.match(item))


def _subject(sentence: str, pronoun: str) -> str:
    match = SUBJECT.match(sentence)
    if not match or _NAMES_NOTHING.match(match["subject"]):
        return ""
    subject = match["subject"]
    is_name = len(name_words(f"by {subject}")) == len(keys(subject))
    return subject if is_name or pronoun not in ("he", "she", "his", "her") else ""
