"""Cuts a sentence that says several things into clauses that can be judged one by one."""

import re
from collections.abc import Iterable

from core.engine.check.selection import Sentence
from core.engine.check.statements import SUBJECT, VERB
from core.engine.check.wording import is_negation, keys, name_words, stems

_JOINT = re.compile(r"; |,? (?:and|but|while|whereas|yet) (?:also )?")
_OPENS_WITH_VERB = re.compile(rf"(?:later |then |\w+ly )?(?:{VERB})\b")
_HAS_VERB = re.compile(rf"\S (?:{VERB}|[a-z]{{3,}}s(?= to| in| for))\b")
_ENCLOSED = re.compile(r'"[^"]*"|“[^“”]*”|\([^()]*\)')
# What is said, denied or supposed reaches over "and", so its clauses assert nothing alone.
_REACHES_OVER = re.compile(
    r"\b(?:that|if|unless|whether|when|because|although|not|no|never|either|neither|both|between"
    r"|respectively|sa(?:id|ys?)|who|which)\b|n['’]t",
    re.IGNORECASE,
)
_FEWEST_WORDS = 3
_PHRASE_END = re.compile(
    r"[,;:] |[()–—，；]| (?:and|but|while|whereas|which|who|that|because|after|before|than) "
)
_AMOUNT = re.compile(r"(?!(?:19|20)\d\d$)\d[\d.]+")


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
            subject = SUBJECT.match(left)
            if subject and not _REACHES_OVER.search(ahead):
                return [f"{left}.", f"{left[: subject.end('subject')]} {right}"]
        elif _HAS_VERB.search(behind) and (not is_bare or _follows_a_clause(ahead, behind)):
            return [f"{left}.", right[0].upper() + right[1:]]
    return []


def _follows_a_clause(ahead: str, behind: str) -> bool:
    """In "Ada and Bo founded it" the "and" joins names, which a verb straight before rules out."""
    return bool(re.search(rf"\b(?:{VERB}) \S+$", ahead) and re.match(rf"\S+ (?:{VERB}) ", behind))


def has_a_part(claim: str, sentences: Iterable[Sentence]) -> bool:
    """Whether one sentence has the words of one of the claim's phrases, or one of its amounts."""
    own = set(stems(claim))
    names = {stem for word in name_words(claim) for stem in stems(word.key)}
    # An amount is no part of a claim that has only the one, and a name alone says nothing.
    amounts = set(re.findall(r"\d+(?:\.\d+)?", re.sub(r"(?<=\d),(?=\d{3})", "", claim)))
    amounts = set(filter(_AMOUNT.fullmatch, amounts))
    phrases = [
        (words, _is_denied(phrase))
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
            if is_there and not lacking & names and is_denied == _is_denied(sentence.text):
                return True
    return False


def _is_denied(text: str) -> bool:
    return any(map(is_negation, keys(text)))
