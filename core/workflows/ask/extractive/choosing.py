"""Chooses what to quote. It tries the most exact reading of a question first."""

import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from itertools import pairwise

from core.engine.walk import quoting
from core.engine.walk.gather import Gathered, without_copies
from core.engine.walk.quoting import Quote
from core.engine.walk.subjects import telling_terms
from core.retrieval.relevance import rerank
from core.retrieval.terms import language_of, terms
from core.text import numbering
from core.types import Hit, Question
from core.workflows.ask.extractive import facts, places, topics
from core.workflows.ask.extractive.library import Library
from core.workflows.ask.extractive.lines import Quoted, Unanswered
from core.workflows.ask.extractive.lists import Lists
from core.workflows.ask.extractive.named import Subject, passages_on, subjects_in
from core.workflows.ask.extractive.rows import Rows

_NEAREST = 3
_MOST_SUBJECTS = 3
_BY_KEYWORD = 12
# A passage is on the subject by the reranker's score, or by its cosine with the question.
_RELEVANT, _SIMILAR = -5.0, 0.45
_PLAINLY_RELEVANT = 2.0

_WORD = re.compile(r"[^\W_]+(?:-[^\W_]+)*|[^\w\s]")
_OWNER = re.compile(r"(?<= )([A-Z]\w+)['’]s\b")
# A name is often misspelt, or written without its accents.
_ALIKE = 0.8


def choose(
    query: str, question: Question, found: Gathered, library: Library
) -> Quoted | Unanswered:
    hits, nearby = found.hits, found.nearby
    if (topic := topics.asked_in(query, library)) and (said := topics.quote_topic(*topic, library)):
        return said
    if pages := numbering.pages_in(query):
        if placed := places.quote_pages(pages, question, hits, library):
            return placed
    elif clause := numbering.clause_in(query):
        if quoted := places.quote_clause(clause, question, hits + nearby, library):
            return quoted
        # The clause beside it reads much the same to the reranker.
        number = re.compile(rf"(?<![\w.]){re.escape(clause.number)}(?!\w|\.\d)", re.IGNORECASE)
        if not any(number.search(f"{hit.heading}\n{hit.text}") for hit in hits + nearby):
            return Unanswered(hits[:_NEAREST], reason=f"I found no {clause.text}.")
    chosen = _Choice(query, hits, nearby, library).made()
    if isinstance(chosen, Quoted):
        if owner := missing_owner(query, [quote.hit for quote in chosen.quotes], library):
            return Unanswered(hits[:_NEAREST], reason=f"The nearest sources do not name {owner}.")
        chosen.more += hits
    return chosen


class _Choice:
    def __init__(self, query: str, hits: list[Hit], nearby: list[Hit], library: Library) -> None:
        self.query, self.library, self.tools = query, library, library.tools
        subjects = subjects_in(query, library)[:_MOST_SUBJECTS]
        # One word of a title is a coincidence, if the answer plainly lies elsewhere.
        if hits and hits[0].score >= _PLAINLY_RELEVANT:
            subjects = [s for s in subjects if " " in s.name or any(map(s.is_in, hits))]
        named = {subject: passages_on(subject, query, library) for subject in subjects}
        for subject, own in named.items():
            found = [hit for hit in hits[:_NEAREST] if hit.document_id in subject.documents]
            own[:] = without_copies(own + found)
        self.all = [*hits, *nearby, *(hit for own in named.values() for hit in own)]
        self.namesakes = namesakes(query, self.all, library)
        self.named = {s: kept for s, own in named.items() if (kept := self._own(own))}
        self.hits, self.nearby = self._own(hits), self._own(nearby)
        if proper := [subject for subject in self.named if subject.is_proper]:
            # The web may know a subject by another name.
            self.hits = [
                h for h in self.hits if not h.document_id or any(s.is_in(h) for s in proper)
            ]
        self.on_subject = [hit for own in self.named.values() for hit in own]

    def _own(self, hits: Sequence[Hit]) -> list[Hit]:
        return [hit for hit in hits if hit.title not in self.namesakes]

    def made(self) -> Quoted | Unanswered:
        if unknown := self._unknown_name():
            alike = {hit.name: hit for hit in self.all if self.namesakes.get(hit.title) == unknown}
            near = list(alike.values())[:_NEAREST]
            notice = f"These have names like it: {', '.join(hit.name for hit in near)}."
            return Unanswered(near, reason=f"No document mentions “{unknown}”.", notices=[notice])
        query, leading = self.query, without_copies(self.hits[:_NEAREST] + self.on_subject)
        rows = Rows(query, self._with_rows(), self.tools)
        lists = Lists(query, leading + self.nearby[:1], self.tools)
        if quoted := rows.exactly() or lists.named():
            return quoted
        is_unnamed = not any(subject.is_proper for subject in self.named)
        if is_unnamed and (quoted := facts.as_described(query, self.library)):
            return quoted
        quoted, closest = self._sentences()
        if quoted and quoted.quotes[0].row:
            return rows.loosely() or quoted
        if quoted and quoting.is_statement(quoted.quotes[0]):
            return lists.around(quoted.quotes[0]) or quoted
        if quoted:
            return lists.around(quoted.quotes[0]) or lists.in_other_words() or quoted
        return rows.loosely() or lists.in_other_words() or self._unanswered(closest)

    def _with_rows(self) -> list[Hit]:
        """A row is found by its exact words, and may be far down in a search by meaning."""
        proper = [subject for subject in self.named if subject.is_proper]
        hits = self.on_subject + self.hits + self.nearby
        words = " ".join(filter(telling_terms, self.query.split()))
        hits += self._own(self.library.with_words(words, _BY_KEYWORD))
        for subject in proper:
            rest = subject.left_out_of(self.query)
            hits += self.library.with_words(rest, _BY_KEYWORD, subject.documents)
        return [hit for hit in hits if not proper or any(s.is_in(hit) for s in proper)]

    def _unknown_name(self) -> str:
        for name in dict.fromkeys(self.namesakes.values()):
            holders = [*self.all, *self.library.with_words(name, 4 * _NEAREST)]
            if not any(Subject(name, ()).is_in(hit) for hit in holders):
                return name
        return ""

    def _sentences(self) -> tuple[Quoted | None, list[Quote]]:
        """An answer in prose, or else the sentences of named documents that come closest."""
        query, tools, hits = self.query, self.tools, self.hits
        quotes: list[Quote] = []
        closest: list[Quote] = []
        if self._can_be_read_without_names():
            for subject, own in self.named.items():
                asked = query
                for other in self.named.keys() - {subject}:
                    asked = other.left_out_of(asked)
                answer = facts.about(subject, asked, own, self.library)
                if isinstance(answer, Quoted):
                    if len(self.named) == 1:
                        return answer, []
                    quotes.append(answer.quotes[0])
                else:
                    closest += answer
            # What was unsure without the name would only seem sure with it. But one word, such as
            # "French", may not have been a name at all.
            firm = [subject for subject in self.named if subject.is_proper and " " in subject.name]
            done = {key for subject in firm for key in subject.documents}
            read = {hit.text for hit in self.on_subject if done}
            hits = [hit for hit in hits if hit.document_id not in done and hit.text not in read]
        elif self.named:
            more = [hit for hit in self.on_subject if hit.text not in {h.text for h in hits}]
            hits = sorted(hits + rerank(tools.reranker, query, more), key=lambda hit: -hit.score)
        quotes = quotes or quoting.best_quotes(tools.reranker, tools.reader, query, hits)
        return Quoted(quotes) if quotes else None, closest

    def _can_be_read_without_names(self) -> bool:
        rest = self.query
        for subject in self.named:
            rest = subject.left_out_of(rest)
        return bool(
            self.named
            and telling_terms(rest)
            and quoting.asks_for_facts(self.query)
            and language_of(self.on_subject[0].text) == "en"
        )

    def _unanswered(self, closest: list[Quote]) -> Unanswered:
        if not any(subject.is_proper for subject in self.named) or not closest:
            near = [
                hit
                for hit in self.hits + self.nearby
                if (hit in self.hits and hit.score >= _RELEVANT)
                or (hit.similarity or 0) >= _SIMILAR
            ]
            near = near or [h for s, own in self.named.items() if s.is_proper for h in own]
            closest = quoting.ranked_sentences(self.tools.reranker, self.query, near[:_NEAREST])
        best: dict[str, Quote] = {}
        for quote in closest:
            best.setdefault(quote.hit.text, quote)
        closest = list(best.values())[:_NEAREST]
        return Unanswered([quote.hit for quote in closest] or self.hits[:_NEAREST], closest)


def _shape(word: str) -> str:
    """The same for K45 and R5, but not for FY2023 or 10-K."""
    if re.search(r"\d", word):
        return re.sub(r"\d+", "9", re.sub(r"[^\W\d]", "A", word))
    return "name" if word.istitle() else ""


def _pairs(text: str) -> Iterator[tuple[int, str, str]]:
    """Neighbouring words of a name: the side that is kept, its word, and the other word."""
    words = [word for word in _WORD.findall(text) if terms(word) or not word.isalpha()]
    for left, right in pairwise(words):
        if _shape(left) and _shape(right):
            yield 0, left, right
            yield 1, right, left


def namesakes(query: str, hits: Sequence[Hit], library: Library) -> dict[str, str]:
    """For each title that has a name like one in the question, but not that one, the name asked.

    Two titles must vary in the same word, unless it is a number: "Apache Licence" is no other
    licence than the "Apache License".
    """
    documents = {hit.title: hit.document_id for hit in hits if hit.title and hit.document_id}
    names = {title: list(_pairs(title)) for title in documents}
    found = {}
    for side, kept, word in _pairs(query):
        rivals = {
            title: other
            for title, pairs in names.items()
            for at, same, other in pairs
            if (at, same, _shape(other)) == (side, kept, _shape(word))
        }
        if _shape(word) == "name" and len(set(rivals.values())) < 2:
            continue
        for title, other in rivals.items():
            if other != word and not library.with_words(word, 1, [documents[title]]):
                found[title] = f"{word} {kept}" if side else f"{kept} {word}"
    return found


def missing_owner(query: str, hits: Sequence[Hit], library: Library) -> str:
    """The name in "What were Acme's sales?", if the documents of these passages all lack it."""
    documents = [hit.document_id for hit in hits if hit.document_id]
    named = (key for group in library.named(query) if group.names for key in group.documents)
    if len(documents) < len(hits) or not set(documents).isdisjoint(named):
        return ""
    said = terms(" ".join(f"{hit.name} {hit.title} {hit.text}" for hit in hits))
    owners = [n for n in _OWNER.findall(query) if not get_close_matches(n.lower(), said, 1, _ALIKE)]
    return next((name for name in owners if not library.with_words(name, 1, documents)), "")
