"""Which documents a question names: by organisation, title, file name, period or kind."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import PurePosixPath

from core.retrieval.terms import terms
from core.store.library.passages import Card
from core.text.periods import YEAR, years_in

# A year is a word of its own, also in "FY2023Q1".
_WORD = re.compile(rf"{YEAR}|(?:(?!{YEAR})[^\W_])+")
_OPENS_SENTENCE = re.compile(r"(?:^|[.?!:\n])\W{0,9}$")
# The share of other documents' passages that may hold a word that is a name, or is written as one.
_RARE, _UNCOMMON = 0.004, 0.03
_MOST_GROUPS = 12
# A report repeats the figures of the year or two before it.
_YEARS_RESTATED = 2
_LESSER = 0.25

# The share of the passages outside these documents that hold these words.
ShareElsewhere = Callable[[str, Collection[int]], float]


@dataclass(frozen=True)
class Group:
    """Documents of one subject and period, and the words of the question that name the subject.

    `weight` is 1 for the best match, and less for the subject's other documents.
    """

    documents: tuple[int, ...]
    names: tuple[str, ...] = ()
    weight: float = 1.0

    def without_names(self, query: str) -> str:
        """Within its own documents, a subject's name only draws the passages that repeat it."""
        rest = query
        for name in self.names:
            rest = re.sub(rf"(?<!\w){re.escape(name)}(?:['’]s)?(?!\w)", "", rest, flags=re.I)
        return " ".join(rest.split()) if terms(rest) else query


@dataclass(frozen=True)
class _Mention:
    text: str
    documents: frozenset[int]
    is_subject: bool


def _key(*words: str) -> str:
    """The same for "Best Buy" and "BESTBUY", "GPLv2" and "GPL-2", "lease" and "leases"."""
    key = re.sub(r"(?<=[a-z])v(?=\d)", "", "".join(words).casefold())
    return key.removesuffix("s") if len(key) > 4 or not key.isalpha() else key


def _keys(words: Sequence[str]) -> list[str]:
    return [*map(_key, words), *(_key(*pair) for pair in pairwise(words))]


@dataclass
class Catalogue:
    """A collection's documents, by the words that they go by."""

    cards: dict[int, Card] = field(default_factory=dict)
    _by_key: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))
    # The first word or two of any label, of a file's name, and of an organisation's.
    _openings: set[str] = field(default_factory=set)
    _files: set[str] = field(default_factory=set)
    _organisations: set[str] = field(default_factory=set)
    _years: dict[int, list[int]] = field(default_factory=dict)

    @classmethod
    def of(cls, cards: Iterable[Card]) -> "Catalogue":
        catalogue = cls()
        for card in cards:
            catalogue._add(card)
        return catalogue

    def _add(self, card: Card) -> None:
        self.cards[card.id] = card
        *folders, file = PurePosixPath(card.name).parts or ("",)
        stem = re.sub(r"\.[^\W\d]\w{1,4}$", "", file)
        for label in (*folders, stem, card.title, card.organisation):
            words = _WORD.findall(label)
            self._openings.update(_keys(words[:2])[::2])
            for key in _keys(words):
                self._by_key[key].add(card.id)
        self._files.update(_keys(_WORD.findall(stem)[:2])[::2])
        self._organisations.update(_keys(_WORD.findall(card.organisation)[:2])[::2])
        self._years[card.id] = years_in(f"{card.name} {card.period or card.title}")

    def named(
        self, query: str, within: Sequence[int] | None, elsewhere: ShareElsewhere
    ) -> list[Group]:
        """The best matches come first. None, if the question singles out no documents."""
        allowed = set(self.cards if within is None else within) & self.cards.keys()
        mentions = self._file_names(query, allowed)
        for file in mentions:
            query = re.sub(re.escape(file.text), "…", query, flags=re.IGNORECASE)
        mentions += self._mentions(query, allowed, elsewhere)
        subjects = _subjects([mention for mention in mentions if mention.is_subject])
        if len(subjects) > _MOST_GROUPS:
            return []
        kinds = [mention.documents for mention in mentions if not mention.is_subject]
        groups = [
            group
            for documents, names in subjects or [(frozenset(allowed), ())]
            for group in self._by_period(documents, names, years_in(query), kinds)
        ]
        if len(groups) == 1 and not groups[0].names:
            return []
        return sorted(groups, key=lambda group: -group.weight)[: 2 * _MOST_GROUPS]

    def _file_names(self, query: str, allowed: set[int]) -> list[_Mention]:
        if not re.search(r"\w\.[^\W\d]", query):
            return []
        lowered, named = query.casefold(), defaultdict(set)
        for key in allowed:
            name = self.cards[key].name.rpartition("/")[2].casefold()
            is_there = "." in name and name in lowered
            if is_there and re.search(rf"(?<![\w.-]){re.escape(name)}(?!\w)", lowered):
                named[name].add(key)
        return [_Mention(name, frozenset(named[name]), True) for name in sorted(named)]

    def _mentions(self, query: str, allowed: set[int], elsewhere: ShareElsewhere) -> list[_Mention]:
        words = list(_WORD.finditer(query))
        mentions, at = [], 0
        while at < len(words):
            runs = (words[at : at + 2], words[at : at + 1])
            found = (self._mention(query, run, allowed, elsewhere) for run in runs)
            mention, start = next(filter(None, found), None), words[at].start()
            at += len(_WORD.findall(mention.text)) if mention else 1
            if mention and mention.is_subject:
                # The rest of an organisation's name, such as "International, Inc.", goes with it.
                rest = _WORD.findall(self.cards[min(mention.documents)].organisation.casefold())
                while at < len(words) and words[at][0].casefold() in rest[1:]:
                    mention, at = replace(mention, text=query[start : words[at].end()]), at + 1
            mentions += [mention] if mention else []
        return mentions

    def _mention(
        self, query: str, run: Sequence[re.Match[str]], allowed: set[int], elsewhere: ShareElsewhere
    ) -> _Mention | None:
        """A subject is a name. Other words, such as "10-K" or "annual report", tell a kind."""
        key, start = _key(*(word[0] for word in run)), run[0].start()
        text = query[start : run[-1].end()]
        documents = frozenset(self._by_key.get(key, set()) & allowed)
        if not documents or not _could_name(text):
            return None
        opens_sentence = text.istitle() and _OPENS_SENTENCE.search(query, max(start - 9, 0), start)
        is_capital = not (text.islower() or opens_sentence or query.isupper() or query.istitle())
        share, is_phrase = elsewhere(text, documents), len(run) > 1
        is_acronym = is_capital and not text.istitle()
        if key in self._organisations:
            is_subject = is_phrase or is_acronym or share < (_UNCOMMON if is_capital else _RARE)
        elif any(map(str.isdigit, text)):
            is_subject = share < _RARE or key in self._files
            is_subject &= not re.fullmatch(r"(?i)[QH]\d", text)
        elif is_capital:
            is_subject = share < _UNCOMMON or (is_acronym and key in self._files)
        else:
            is_subject = share < _RARE and (is_phrase or key in self._openings)
        is_kind = is_phrase or not text.isalpha()
        return _Mention(text, documents, is_subject) if is_subject or is_kind else None

    def _by_period(
        self,
        documents: frozenset[int],
        names: tuple[str, ...],
        years: list[int],
        kinds: list[frozenset[int]],
    ) -> list[Group]:
        groups: list[Group] = []
        taken: set[int] = set()
        latest = None
        for year in reversed(years):
            if dated := {key for key in documents if year in self._years[key]}:
                is_restated = latest is not None and latest - year <= _YEARS_RESTATED
                latest = latest if is_restated else year
                if own := _narrowed(dated, kinds) - taken:
                    groups.append(Group(tuple(sorted(own)), names, _LESSER if is_restated else 1))
                    taken |= own
        if not groups:
            taken = _narrowed(set(documents), kinds)
            groups.append(Group(tuple(sorted(taken)), names))
        if others := documents - taken:
            groups.append(Group(tuple(sorted(others)), names, _LESSER if names else 2 * _LESSER))
        return groups


def _could_name(text: str) -> bool:
    """Not a number, a year or a phrase that opens or ends with a word such as "the"."""
    words = _WORD.findall(text)
    if not any(map(str.isalpha, text)) or any(re.fullmatch(YEAR, word) for word in words):
        return False
    return len(text) > 1 and all(terms(word) for word in words)


def _narrowed(documents: set[int], kinds: Iterable[frozenset[int]]) -> set[int]:
    """Those of the kinds that the question names, such as "10-K" or "Q2", if there are any."""
    return {key for kind in kinds for key in kind & documents} or documents


def _subjects(mentions: Sequence[_Mention]) -> list[tuple[frozenset[int], tuple[str, ...]]]:
    """Documents that answer to the same names, unless others answer to those and more."""
    names_of: dict[int, dict[str, None]] = defaultdict(dict)
    for mention in mentions:
        for key in mention.documents:
            names_of[key][mention.text] = None
    alike: dict[tuple[str, ...], set[int]] = defaultdict(set)
    for key, names in names_of.items():
        alike[tuple(names)].add(key)
    kept: list[tuple[str, ...]] = []
    for each in sorted(alike, key=len, reverse=True):
        if len(kept) <= _MOST_GROUPS and not any(set(each) < set(other) for other in kept):
            kept.append(each)
    return [(frozenset(documents), each) for each, documents in alike.items() if each in kept]
