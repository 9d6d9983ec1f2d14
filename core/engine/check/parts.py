"""Cuts a sentence that says several things into clauses that can be judged one by one."""

import re

from core.engine.check.statements import SUBJECT, VERB
from core.engine.check.wording import keys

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
