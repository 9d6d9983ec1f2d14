"""Quotes the page or the clause that a question gives by its number."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from core.engine.walk.named_cells import lacks_a_name
from core.engine.walk.quoting import Quote, best_quotes
from core.engine.walk.subjects import KINDS, telling_terms
from core.retrieval.relevance import rerank
from core.store import threads
from core.store.library import passages
from core.store.library.passages import Card
from core.text import numbering
from core.text.numbering import Clause, Pages
from core.types import Hit, Question
from core.wording import counted
from core.workflows.ask.extractive.library import Library
from core.workflows.ask.extractive.lines import (
    LONGEST_RUN,
    Quoted,
    Unanswered,
    is_heading,
    length,
    lines_of,
    whole,
)
from core.workflows.ask.summary import central_quotes

_LABEL = re.compile(
    rf"[#* ]{{0,4}}(?:(?P<kind>{numbering.KIND})\.? ?)?(?P<number>{numbering.NUMBER})"
    r"(?P<stop>[.):])?(?=$|[\s(–—]|(?<=[.):])[^\W\d])",
    re.IGNORECASE,
)
_PART = re.compile(r"\(?(\w{1,4})\) |([a-z])\. ")
_MOST_DOCUMENTS, _MOST_QUOTED, _MOST_TRIED = 8, 3, 200
_PASSAGES_SEARCHED, _PASSAGES_READ = 60, 12
_LAST_PAGE = 10**6


def _topic(rest: str, card: Card) -> set[str]:
    """What is asked about the place, beyond which document it is in."""
    known = f"{card.name} {card.title} {card.organisation} {card.period} {KINDS}"
    return telling_terms(rest) - telling_terms(known)


def _named(rest: str, library: Library) -> list[int]:
    """A kind alone, such as "10-K", does not name them if the question has a name they lack."""
    cards, groups = library.cards(), library.named(rest)
    names = telling_terms(" ".join(word for word in rest.split()[1:] if word[0].isupper()))
    return [
        key
        for group in groups
        for key in group.documents
        if group.names or (key in cards and names.isdisjoint(_topic(rest, cards[key])))
    ]


def _last_cited(question: Question, library: Library) -> list[int]:
    tools = library.tools
    thread = question.thread_id and threads.find(tools.db, tools.owner_id, question.thread_id)
    turns = list(takewhile(lambda t: t.id != question.replaces, thread.turns if thread else []))
    answers = [turn.answer for turn in turns if turn.answer.claims][-1:]
    cited = [s for a in answers for s in a.sources if s.n in a.claims[0].citations]
    return [s.document_id for s in cited if s.document_id and s.document_id in library.cards()]


def _answer_within(rest: str, hits: Sequence[Hit], library: Library) -> list[Quote]:
    tools = library.tools
    ranked = rerank(tools.reranker, rest, hits[:_PASSAGES_READ])
    return best_quotes(tools.reranker, tools.reader, rest, ranked)


def quote_pages(
    pages: Pages, question: Question, found: Sequence[Hit], library: Library
) -> Quoted | Unanswered | None:
    """None, if the question may be about pages in general, or is answered elsewhere."""
    cards = library.cards()
    meant = _named(pages.rest, library) or _last_cited(question, library)
    if not meant and telling_terms(pages.rest) - telling_terms(KINDS):
        paged = [hit for hit in found if hit.page and not lacks_a_name(pages.rest, hit, hit.text)]
        meant = [hit.document_id for hit in paged if hit.document_id][:1]
        meant = meant or [k for k, card in cards.items() if not _topic(pages.rest, card)]
        if not meant:
            return None
    tried = [key for key in meant or list(cards)[:_MOST_TRIED] if key in cards]
    holding = {key: hits for key in tried if (hits := _on_pages(pages, key, library))}
    if not holding:
        is_plain = tried and (pages.is_numbered or not _topic(pages.rest, cards[tried[0]]))
        return Unanswered(reason=_no_such_page(pages, tried, library)) if is_plain else None
    if len(holding) > 1 or (not meant and len(cards) > _MOST_TRIED):
        some = [hits[0] for hits in holding.values()][:_MOST_DOCUMENTS]
        notice = f"Among those with that page: {', '.join(hit.name for hit in some)}."
        reason = "Which document do you mean? Ask again with its name."
        return Unanswered(some, reason=reason, notices=[notice])
    [(key, hits)] = holding.items()
    lines, topic = lines_of(hits), _topic(pages.rest, cards[key])
    is_long = length(lines) > LONGEST_RUN / 3
    if topic and is_long and (quotes := _answer_within(pages.rest, hits, library)):
        return Quoted(quotes)
    if topic and not pages.is_numbered and topic.isdisjoint(_terms_of(lines)):
        return None
    if length(lines) > LONGEST_RUN and not any(hit.tables for hit in hits):
        notice = "These sentences are from across the page. Open the source to read all of it."
        return Quoted(central_quotes(hits), hits[:_PASSAGES_READ], [notice])
    return whole(lines, "the page")


def _text_of(lines: Sequence[Quote]) -> str:
    return " ".join(f"{line.hit.heading} {line.text}" for line in lines)


def _terms_of(lines: Sequence[Quote]) -> set[str]:
    return telling_terms(_text_of(lines))


def _last_page(document: int, library: Library) -> int:
    hits = passages.on_pages(library.tools.db, document, 1, _LAST_PAGE)
    return max((hit.page or 0 for hit in hits), default=0)


def _on_pages(pages: Pages, document: int, library: Library) -> list[Hit]:
    if pages.first == numbering.LAST:
        last = _last_page(document, library)
        return passages.on_pages(library.tools.db, document, last, last)
    return passages.on_pages(library.tools.db, document, pages.first, pages.last)


def _no_such_page(pages: Pages, tried: Sequence[int], library: Library) -> str:
    if len(tried) > 1:
        return "None of the documents has text on that page."
    last = _last_page(tried[0], library)
    if not last:
        return "That document is not divided into pages. Ask for a heading or a subject in it."
    if pages.first > last:
        return f"The text of that document ends on page {last}."
    return f"Page {pages.first} of that document has no text."


def quote_clause(
    clause: Clause, question: Question, found: Sequence[Hit], library: Library
) -> Quoted | None:
    cards, named = library.cards(), _named(clause.rest, library)
    keys = named
    if not 0 < len(named) <= _MOST_DOCUMENTS:
        words = f"{clause.kind} {clause.number} {clause.rest}"
        likely = [*found, *library.with_words(words, _PASSAGES_SEARCHED, named)]
        opening = [h for h in likely if any(_opens(clause, line) for line in lines_of([h]))]
        keys = [*_last_cited(question, library), *(hit.document_id or 0 for hit in opening)]
        keys += cards if len(cards) <= _MOST_DOCUMENTS else []
    options = {}
    for key in [key for key in dict.fromkeys(keys) if key in cards][:_MOST_DOCUMENTS]:
        topic = _topic(clause.rest, cards[key])
        runs = _runs(clause, lines_of(passages.of_document(library.tools.db, key)))
        # A table of contents has the number too, with nothing under it.
        run = max(runs, key=lambda run: _fit(clause, topic, run), default=None)
        if run and (named or not lacks_a_name(clause.rest, run[0].hit, _text_of(run))):
            options[key] = run, len(topic - _terms_of(run))
    least = min((unmet for _, unmet in options.values()), default=0)
    if not options or (not named and least > len(telling_terms(clause.rest)) / 2):
        return None
    best = {key: run for key, (run, unmet) in options.items() if unmet == least}
    if in_hand := [key for key in _last_cited(question, library) if key in best and not named]:
        best = {key: best[key] for key in in_hand}
    if len(best) > 1:
        return _from_each(clause, list(best.values()))
    [(key, run)] = best.items()
    if length(run) > LONGEST_RUN and _topic(clause.rest, cards[key]):
        hits = list({id(line.hit): line.hit for line in run}.values())
        if quotes := _answer_within(clause.rest, hits, library):
            return Quoted(quotes)
    return whole(run, clause.text)


def _fit(clause: Clause, topic: set[str], run: list[Quote]) -> tuple[int, ...]:
    label = _LABEL.match(run[0].text)
    has_word = bool(label and label["kind"])
    is_row = bool(run[0].row) and len(run) < 3
    return len(topic & _terms_of(run[:3])), not is_row, has_word, is_heading(run[0]), length(run)


def _from_each(clause: Clause, runs: list[list[Quote]]) -> Quoted:
    each = [whole(run, clause.text, LONGEST_RUN // _MOST_QUOTED) for run in runs[:_MOST_QUOTED]]
    names = ", ".join(run[0].hit.name for run in runs)
    notice = f"{counted(len(runs), 'document')} have {clause.text}: {names}. Name the one you mean."
    cut = dict.fromkeys(notice for one in each for notice in one.notices)
    return Quoted(
        [quote for one in each for quote in one.quotes],
        [run[0].hit for run in runs],
        [notice, *cut],
    )


def _label(line: Quote) -> re.Match[str] | None:
    """Not the quantity that opens a line such as "225 g flour"."""
    label = _LABEL.match(" ".join(line.row.cells) if line.row else line.text)
    if label is None:
        return None
    following = label.string[label.end() :].lstrip()[:1]
    if label["kind"]:
        return None if following.islower() else label
    is_dotted = "." in label["number"] and following and not following.islower()
    is_title = is_heading(line) and label["number"].isdigit()
    return label if is_dotted or is_title or (label["stop"] and following) else None


def _opens(clause: Clause, line: Quote) -> bool:
    label = _label(line)
    if label is None or label["number"].upper() != clause.number:
        return False
    if not label["kind"]:
        return clause.kind not in numbering.LABELLED.split()
    kinds = {clause.kind, label["kind"].lower()}
    return len(kinds) == 1 or kinds <= set(numbering.DIVISIONS.split())


def _runs(clause: Clause, lines: list[Quote]) -> Iterator[list[Quote]]:
    for at, first in enumerate(lines):
        if _opens(clause, first):
            run = [first]
            for line in lines[at + 1 :]:
                if _ends(first, line):
                    break
                run.append(line)
            for part in clause.parts:
                run = _part(part, run)
            yield run


def _ends(first: Quote, line: Quote) -> bool:
    own, label = _label(first), _label(line)
    if own and label and label["number"].startswith(f"{own['number']}."):
        return False
    if own and label and own["kind"] and own["kind"].lower() == (label["kind"] or "").lower():
        return label["number"] != own["number"]
    if own and label and not own["kind"] and label["number"][0].isdigit():
        return not is_heading(first) or is_heading(line)
    if is_heading(first):
        return first.text not in line.hit.heading.split(" > ")
    return line.hit.heading != first.hit.heading


def _part(name: str, run: list[Quote]) -> list[Quote]:
    """The whole run, if the part has no line of its own."""
    marks = [(m[1] or m[2]).lower() if (m := _PART.match(line.text)) else "" for line in run]
    if name.lower() not in marks:
        return run
    start = marks.index(name.lower())
    after = str(int(name) + 1) if name.isdecimal() else chr(ord(name.lower()[0]) + 1)
    end = marks.index(after, start) if after in marks[start:] else start + 1
    return run[start:end]
