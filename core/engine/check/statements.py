"""Turns a claim as it was written into plain sentences and clauses that stand on their own."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from markdown_it import MarkdownIt

from core.engine.check.sources import Sentence
from core.engine.check.wording import has_negation, keys, name_words, stems
from core.text.sentences import short_spans, split_sentences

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
_VERB = (
    r"is|are|was|were|has|have|had|will|can|may|does|did|won|made|took|became|began|wrote|built"
    r"|led|ran|grew|rose|fell|said|sold|bought|met|left|held|gave|went|came|[a-z]{2,}ed"
    r"|[a-z]{3,}s(?= (?:the|an?|\d))"
)
_SUBJECT = re.compile(
    r"(?:(?:In|On|At|By|After|Before|Since|During|From)\b[^,]{1,40}, )?"
    r"(?P<subject>(?:[\w.'’&-]+ ){0,5}?[\w.'’&-]+)"
    rf"(?:,| \(| (?:{_VERB})\b)"
)
# A heading may be a question, and "When" is not what a later "it" means.
_NAMES_NOTHING = re.compile(
    r"(?i:he|she|it|they|there|this|these|we|i|you)\b|(?:Wh(?:at|en|ere|ich|o|y)|How)\b"
)
_JOINT = re.compile(r"; |,? (?:and|but|while|whereas|yet) (?:also )?")
_OPENS_WITH_VERB = re.compile(rf"(?:later |then |\w+ly )?(?:{_VERB})\b")
_HAS_VERB = re.compile(rf"\S (?:{_VERB}|[a-z]{{3,}}s(?= to| in| for))\b")
_ENCLOSED = re.compile(r'"[^"]*"|“[^“”]*”|\([^()]*\)')
# What is said, denied or supposed reaches over "and", so its clauses assert nothing alone.
_REACHES_OVER = re.compile(
    r"\b(?:that|if|unless|whether|when|because|although|not|no|never|either|neither|both|between"
    r"|respectively|sa(?:id|ys?)|who|which)\b|n['’]t",
    re.IGNORECASE,
)
_FEWEST_WORDS = 3
# The model would not read to the end of a longer sentence, so one is judged piece by piece.
_LONGEST = 1200
_PHRASE_END = re.compile(
    r"[,;:] |[()–—，；]| (?:and|but|while|whereas|which|who|that|because|after|before|than) "
)
_AMOUNT = re.compile(r"(?!(?:19|20)\d\d$)\d[\d.]+")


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
    if "|" in claim and "|" in before and "\n" not in claim and len(claim) <= _LONGEST:
        return [Statement(claim, (_row(claim, before),))]
    found = []
    before = _antecedent(before)
    for sentence in _readable(claim):
        if keys(sentence):
            found.append(_statement(sentence, before))
            if not before.endswith(":") or sentence.endswith(":"):
                before = sentence if sentence.endswith(":") else found[-1].readings[0]
    return [each for each in found if not each.written.endswith(":")] or found


def _readable(text: str) -> Iterator[str]:
    for each in split_sentences(text):
        spans = short_spans(each, 0, len(each)) if len(each) > _LONGEST else [(0, len(each))]
        yield from (each[start:end].strip() for start, end in spans)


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
    return count <= 3 or item[0].islower() or (count <= 8 and not _SUBJECT.match(item))


def _subject(sentence: str, pronoun: str) -> str:
    match = _SUBJECT.match(sentence)
    if not match or _NAMES_NOTHING.match(match["subject"]):
        return ""
    subject = match["subject"]
    is_name = len(name_words(f"by {subject}")) == len(keys(subject))
    return subject if is_name or pronoun not in ("he", "she", "his", "her") else ""


def parts(sentence: str) -> list[str]:
    """Two clauses, each with a subject; none where the sentence cannot safely be cut."""
    masked = _ENCLOSED.sub(lambda match: "X" * len(match[0]), sentence)
    joints = sorted(_JOINT.finditer(masked), key=lambda joint: joint[0] == " and ")
    for joint in joints:
        left, right = sentence[: joint.start()], sentence[joint.end() :]
        ahead, behind = masked[: joint.start()], masked[joint.end() :]
        is_bare = joint[0].startswith(" and ")
        if min(len(keys(left)), len(keys(right))) < _FEWEST_WORDS or not _HAS_VERB.search(ahead):
            continue
        if "respectively" in behind or (is_bare and _REACHES_OVER.search(ahead)):
            continue
        if _OPENS_WITH_VERB.match(behind):
            subject = _SUBJECT.match(left)
            if subject and not _REACHES_OVER.search(ahead):
                return [f"{left}.", f"{left[: subject.end('subject')]} {right}"]
        elif _HAS_VERB.search(behind) and (not is_bare or _follows_a_clause(ahead, behind)):
            return [f"{left}.", right[0].upper() + right[1:]]
    return []


def _follows_a_clause(ahead: str, behind: str) -> bool:
    """In "Ada and Bo founded it" the "and" joins names, which a verb straight before rules out."""
    return bool(re.search(rf"\b(?:{_VERB}) \S+$", ahead) and re.match(rf"\S+ (?:{_VERB}) ", behind))


def has_a_part(claim: str, sentences: Iterable[Sentence]) -> bool:
    """Whether one sentence has the words of one of the claim's phrases, or one of its amounts."""
    own = set(stems(claim))
    names = {stem for word in name_words(claim) for stem in stems(word.key)}
    # An amount is no part of a claim that has only the one, and a name alone says nothing.
    amounts = set(re.findall(r"\d+(?:\.\d+)?", re.sub(r"(?<=\d),(?=\d{3})", "", claim)))
    amounts = set(filter(_AMOUNT.fullmatch, amounts))
    phrases = [
        (words, has_negation(phrase))
        for phrase in _PHRASE_END.split(claim)
        if len(words := set(stems(phrase))) > 1 and words - names and words != own
    ]
    for sentence in sentences:
        if len(shared := own & sentence.stems) < 2:
            continue
        if len(amounts) > 1 and shared & amounts:
            return True
        for words, is_denied in phrases:
            lacking = words - shared
            is_there = len(lacking) <= len(words) / 4 and all(map(str.isalpha, lacking - names))
            if is_there and not lacking & names and is_denied == has_negation(sentence.text):
                return True
    return False
