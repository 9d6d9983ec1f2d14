"""Differences that turn a question into another one, though its vector hardly moves."""

import re
from collections.abc import Callable

from core.engine.check.wording import is_negation, keys, name_words
from core.types.profile import Pair
from core.workflows.profile.wording import keywords

# In a longer question, a "not" or a stray name is seldom the point.
_SHORT = 4
_NEAR_SYNONYMS = 0.6
# "Do you know Go?" and "Have you worked with Go?" ask the same.
_FRAMING = frozenset(
    keywords("know experience work use familiar look want like enjoy love think get job before")
)
_NEGATIVE = frozenset(keywords("dislike hate least avoid dont cant wont didnt doesnt"))
_OPPOSITES = [
    [frozenset(keywords(side)) for side in sides.split("/")]
    for sides in (
        "strength strong strongest/weakness weak weakest",
        "success achievement accomplishment/failure fail mistake",
        "first earliest oldest/last latest newest",
        "current next/last previous former",
        "join start begin/leave quit stop",
        "enable/disable",
        "add create/delete remove rid",
        "import upload/export download",
        "before/after",
        "buy/sell",
        "live base reside/work job employer/study university/born grow",
    )
]
# A question word, and the nouns with which "what" or "which" asks the same.
_ASKED_FOR = {
    "where": "city town country place location address university school college company employer"
    " office plan goal destination source",
    "when": "date time year month day period hour deadline notice",
    "why": "reason made make motivate cause purpose inspire led",
    "who": "name company employer person people",
}
_NUMBER_WORDS = "zero one two three four five six seven eight nine ten".split()  # noqa: SIM905


def asks_otherwise(question: str, pair: Pair, alike: Callable[[str, str], float]) -> bool:
    """`alike` gives the cosine of two words."""
    ours, theirs = set(keywords(question)), set(keywords(pair.question))
    said = theirs | set(keywords(pair.answer))
    numbers = _numbers(question), _numbers(pair.question)
    if numbers[0] - numbers[1] and numbers[1] - numbers[0]:
        return True
    new_names, lost_names = _names(question) - said, _names(pair.question) - ours
    if new_names and lost_names and not _may_be_short_for(new_names, lost_names):
        return True
    if any(_opposed(sides, ours, theirs) for sides in _OPPOSITES):
        return True
    if _names_a_sibling(question, ours - said, pair.question, alike):
        return True
    if len(ours) > _SHORT or len(theirs) > _SHORT:
        return False
    new_words = ours - said - _FRAMING
    if lost_names and new_words:
        return not _may_be_short_for(new_words, lost_names)
    if new_names or _negated(question) != _negated(pair.question):
        return True
    if _shares_only_a_name_with_a_why(question, pair.question):
        return True
    if _asks_for_another_thing(question, pair.question) or (
        _asks_for_another_thing(pair.question, question)
    ):
        return True
    return _ends_on_another_word(question, pair.question, alike)


def _shares_only_a_name_with_a_why(question: str, curated: str) -> bool:
    """As "Did you like Acme?" does with "Why did you leave Acme?"."""
    is_yes_or_no = re.match(r"(?i)(?:do|did|are|were|have) you\b", question)
    if not is_yes_or_no or _question_word(question) or _question_word(curated) != "why":
        return False
    shared = set(keywords(question)).intersection(keywords(curated))
    return bool(shared) and shared <= _names(curated)


def _ends_on_another_word(one: str, other: str, alike: Callable[[str, str], float]) -> bool:
    """As "your favourite film" and "your favourite book" do."""
    ours, theirs = ([s for s in keywords(text) if s not in _FRAMING] for text in (one, other))
    if len(ours) < 2 or len(theirs) < 2 or ours[:-1] != theirs[:-1] or ours == theirs:
        return False
    if ours[-1] in theirs[-1] or theirs[-1] in ours[-1]:
        return False
    return alike(_written(one, ours[-1]), _written(other, theirs[-1])) < _NEAR_SYNONYMS


def _numbers(text: str) -> set[str]:
    found = {str(_NUMBER_WORDS.index(key)) if key in _NUMBER_WORDS else key for key in keys(text)}
    return {key for key in found if key[0].isdigit()} - {"1"}


def _names(text: str) -> set[str]:
    """Where Every Word Is Capitalised, none is taken for a name."""
    named = name_words(text)
    if len(named) > 1 and len(named) >= len(keywords(text)):
        return set()
    return {stem for word in named for stem in keywords(text[word.start : word.end])}


def _names_a_sibling(
    question: str, new: set[str], curated: str, alike: Callable[[str, str], float]
) -> bool:
    """Visitors type names in lower case, where "lyft" for "Uber" shows only by being like it."""
    ours, names = set(keywords(question)), _names(curated)
    runs = (keywords(run) for run in re.findall(r"(?<=\w )[A-Z]\w+(?: [A-Z]\w+)*", curated))
    lost = [stem for run in runs if not ours.intersection(run) for stem in run if stem in names]
    return any(
        alike(_written(question, word), _written(curated, name)) >= _NEAR_SYNONYMS
        for name in lost
        for word in new
        if min(len(name), len(word)) > 3 and name not in word and word not in name
    )


def _may_be_short_for(ours: set[str], theirs: set[str]) -> bool:
    """Postgres is PostgreSQL and MS is Microsoft, but Java is not JavaScript."""
    for short, long in (sorted((a, b), key=len) for a in ours for b in theirs):
        if len(short) == 2 < len(long) and short.isalpha() and short[0] == long[0]:
            return True
        if len(short) > 4 and long.startswith(short):
            return True
    return False


def _opposed(sides: list[frozenset[str]], ours: set[str], theirs: set[str]) -> bool:
    one, other = ({side for side in sides if side & words} for words in (ours, theirs))
    return bool(one and other and not one & other)


def _negated(text: str) -> bool:
    return any(map(is_negation, keys(text))) or bool(_NEGATIVE.intersection(keywords(text)))


def _asks_for_another_thing(one: str, other: str) -> bool:
    """Asking where you studied is asking which university, but not what you studied."""
    word, another = _question_word(one), _question_word(other)
    if word not in _ASKED_FOR or another in (word, None):
        return False
    if (word, another) == ("when", "how"):
        return not re.search(r"(?i)how (?:soon|quickly|early|late)", other)
    if another in _ASKED_FOR:
        return {word, another} != {"where", "who"}
    return not set(keywords(_ASKED_FOR[word])).intersection(keywords(other))


def _question_word(text: str) -> str | None:
    found = re.search(r"\b(?:what|which|where|when|why|who|how)\b", text.lower())
    return found[0] if found else None


def _written(text: str, stem: str) -> str:
    return next((word for word in keys(text) if stem in keywords(word)), stem)
