"""Finds the sentences that no earlier run has dealt with, and reports each or sets it aside."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from pydantic import BaseModel, Field

from core.engine.check import Evidence
from core.engine.check.judge.rulings import ClaimNumber, Text
from core.engine.citations.delimiting import delimited
from core.engine.citations.ledger import Ledger
from core.engine.citations.markers import without_live_markers
from core.engine.walk import checking, quoting
from core.engine.walk.gather import DocumentSearch, Gathered, candidates
from core.engine.walk.outcome import described, opening, updated
from core.engine.walk.quoting import Quote
from core.engine.walk.tools import Tools
from core.errors import SearchFailed, UnusableReply
from core.llm import Model
from core.prompts import prompt_in
from core.retrieval.relevance import relevance
from core.retrieval.search import context_of
from core.retrieval.terms import language_of
from core.store import digests
from core.store.digests import Saved
from core.store.library import collections, passages
from core.text.hashing import digest
from core.text.sentences import sentence_spans, split_sentences
from core.types import Answer, Claim, Hit, Notice, Passage, Question, Search, Status
from core.types.digests import Outcome
from core.wording import counted

prompt = prompt_in(__file__)

MOST_SENTENCES = 40
# A search is read until so many new passages in a row are beside the point, or so many bear on it.
_BARREN, _MOST_PASSAGES = 25, 200
_DEPTH = 100
_KEY_LENGTH = 20
_CLAIMS_REMEMBERED = 300
# The reranker's score and the likeness in meaning, either of which will do. A language model can
# tell a near miss by itself, so it is given more.
_BEARS, _MAY_BEAR = (-7.0, 0.27), (-9.5, 0.17)
# Embedding models differ in how alike they find unrelated texts.
_UNRELATED = ("The soup needs more salt.", "She tuned her violin.", "Seven is a prime number.")


class Unseen(Gathered):
    """`hits` are this run's new text. The baseline moves by the rest, if the run succeeds."""

    keys: list[str] = Field(default_factory=list)
    read_through: int = 0
    carried: list[Hit] = Field(default_factory=list)


class News(BaseModel):
    outcome: Outcome
    answer: Answer
    found: Unseen = Unseen()


@dataclass(frozen=True)
class Stretch:
    """New sentences in a row, or a table's new row, with the paragraph and passage around them."""

    new: Hit
    keys: list[str]
    paragraph: str
    passage: Hit


def new_stretches(hit: Hit, seen: set[str]) -> Iterator[Stretch]:
    """Sentences are compared, not passages, since an edit moves every later passage's edges."""
    headings = (hit.title, *hit.heading.split(" > "))
    for start, end, _, row in hit.stretches():
        spans = [(start + a, start + b) for a, b in sentence_spans(hit.text[start:end])]
        paragraphs: list[list[tuple[int, int]]] = []
        for a, b in spans:
            if not paragraphs or (not row and "\n" in hit.text[paragraphs[-1][-1][1] : a]):
                paragraphs.append([])
            paragraphs[-1].append((a, b))
        for own in paragraphs:
            keys = {(a, b): _key(hit.text[a:b]) for a, b in own}
            is_new = {span: key not in seen for span, key in keys.items()}
            if row:
                is_new = dict.fromkeys(own, any(is_new.values()))
            for run in (list(run) for wanted, run in groupby(own, is_new.get) if wanted):
                new = hit.cut(start, end) if row else hit.cut(run[0][0], run[-1][1])
                if new.text not in headings:
                    paragraph = hit.text[own[0][0] : own[-1][1]]
                    yield Stretch(new, [keys[span] for span in run], paragraph, hit)


def _key(sentence: str) -> str:
    return digest(" ".join(sentence.casefold().split()))[:_KEY_LENGTH]


class Sieve:
    """Parts new text into what bears on the question and what does not.

    A reranker asks whether a text answers, and "the pump was cancelled" is no answer to it. So
    likeness in meaning counts too.
    """

    def __init__(self, saved: Saved, tools: Tools) -> None:
        self._saved, self._tools = saved, tools
        self._taken: set[str] = set()
        self.bearing: list[Stretch] = []
        self.beside: set[str] = set()

    def read(self, hits: Iterable[Hit], most: int | None = None) -> bool:
        """Best first. Returns whether it broke off at `most` passages that bear on the question."""
        barren = fruitful = 0
        for hit in hits:
            keys = [key for each in new_stretches(hit, set()) for key in each.keys]
            seen = digests.seen_among(self._tools.db, self._saved.id, keys)
            if not (new := list(new_stretches(hit, seen | self._taken.intersection(keys)))):
                continue
            verdicts = self._bear(new)
            for stretch, bears in zip(new, verdicts, strict=True):
                (self._taken if bears else self.beside).update(stretch.keys)
                self.bearing += [stretch] * bears
            barren, fruitful = 0 if any(verdicts) else barren + 1, fruitful + any(verdicts)
            if barren == _BARREN or fruitful == most:
                break
        return fruitful == most

    def _bear(self, stretches: Sequence[Stretch]) -> list[bool]:
        tools, hit = self._tools, stretches[0].passage
        least, least_likeness = _MAY_BEAR if tools.writer else _BEARS
        texts = [f"{context_of(hit)}\n{each.paragraph}" for each in stretches]
        scores = relevance(tools.reranker, self._saved.question, texts, language_of(hit.text))
        verdicts = [
            score >= least or self._likeness(each) >= least_likeness
            for each, score in zip(stretches, scores, strict=True)
        ]
        return [any(verdicts)] * len(verdicts) if tools.writer else verdicts

    def _likeness(self, stretch: Stretch) -> float:
        """From 0 for unrelated text to 1."""
        best = max(self._cosines({stretch.paragraph, *split_sentences(stretch.new.text)}))
        return (best - self._floor) / (1 - self._floor)

    @cached_property
    def _floor(self) -> float:
        return max(0.0, sum(self._cosines(_UNRELATED)) / len(_UNRELATED))

    @cached_property
    def _wanted(self) -> list[float]:
        return list(self._tools.encoder.query(self._saved.question))

    def _cosines(self, texts: Iterable[str]) -> list[float]:
        vectors = self._tools.encoder.passages([("", text) for text in texts])
        return [float((rows @ self._wanted).max()) for rows in vectors]


def gather_unseen(saved: Saved, question: Question, tools: Tools) -> Unseen:
    """Marks as seen only what this run will report on, and what is beside the point."""
    tools.emit(Status(text="Looking for what is new"))
    found = Unseen(read_through=saved.read_through)
    sieve, is_cut = Sieve(saved, tools), False
    if saved.scope != "documents":
        pages = candidates(question.text, "web", question, tools, found, _DEPTH)
        # With a search missing, "nothing new" would claim more than is known.
        if failed := next((search.error for search in found.searches if search.error), None):
            raise SearchFailed(failed)
        sieve.read(pages)
        sieve.read(digests.carried(tools.db, saved.id))
    if saved.scope != "web" and tools.collection:
        collection = collections.current(tools.db, tools.collection.id)
        if added := digests.documents_after(tools.db, collection.id, saved.read_through):
            # Passages without vectors can be missed, so their documents count as new once more.
            if not passages.count_after(tools.db, collection.id, collection.embedded_through):
                found.read_through = added[-1]
            is_cut = sieve.read(_ranked(question.text, added, tools, found), _MOST_PASSAGES)
    taken, left = _fitted(sieve.bearing, tools.writer)
    found.hits, found.nearby = [each.new for each in taken], []
    waiting = {key for each in left for key in each.keys}
    found.keys = sorted(sieve.beside.union(*(each.keys for each in taken)) - waiting)
    if is_cut or any(each.new.document_id for each in left):
        found.read_through = saved.read_through
    of_pages = {each.passage.text: each.passage for each in left if not each.new.document_id}
    found.carried = list(of_pages.values())[:_MOST_PASSAGES]
    if left:
        count = f"{'at least ' * is_cut}{counted(len(waiting), 'more new sentence')}"
        words = f"Not everything fitted. The next run goes on with {count}."
        found.notices.append(Notice("partial", words))
    return found


def _ranked(query: str, documents: list[int], tools: Tools, found: Gathered) -> Iterator[Hit]:
    """The documents' passages, best first, for as long as they are asked for."""
    search, given = DocumentSearch(tools), set[tuple[int | None, str]]()
    found.searches.append(record := Search(where="documents", query=query))
    depth = _DEPTH
    while True:
        hits = search.search(query, depth, documents, found)
        record.results = len(hits)
        yield from [hit for hit in hits if (hit.document_id, hit.text) not in given]
        if len(hits) < depth:
            return
        given.update((hit.document_id, hit.text) for hit in hits)
        depth *= 4


def _fitted(bearing: list[Stretch], model: Model | None) -> tuple[list[Stretch], list[Stretch]]:
    """What fits into a run, and what is left. Sources take turns, so that none hides the others."""
    had, turns = Counter[str](), []
    for place, each in enumerate(bearing):
        turns.append((had[each.new.name], place))
        had[each.new.name] += len(each.keys)
    order = [place for _, place in sorted(turns)]
    sentences = tokens = fits = 0
    for each in (bearing[place] for place in order):
        sentences += len(each.keys)
        tokens += model.count(f"{context_of(each.new)} {each.new.text}") if model else 0
        if fits and (sentences > MOST_SENTENCES or (model and tokens > model.prompt_budget() // 3)):
            break
        fits += 1
    sources = list(had)
    taken = [bearing[place] for place in sorted(order[:fits])]
    taken.sort(key=lambda each: (sources.index(each.new.name), each.new.place or 0))
    return taken, [bearing[place] for place in order[fits:]]


class Item(BaseModel):
    sentences: list[ClaimNumber]
    text: Text


class Report(BaseModel):
    news: list[Item]
    beside_the_point: list[ClaimNumber] = []


class _Repeats(BaseModel):
    entries: list[int]


@dataclass(frozen=True)
class _Entry:
    """A paragraph of a run's text. Its claims' offsets count from `start`."""

    text: str
    claims: list[Claim]
    start: int = 0


def find_news(saved: Saved, question: Question, tools: Tools) -> News:
    """A new sentence is quoted, unless a model has set it aside or a checked claim reports it."""
    found = tools.steps.run("new sentences", Unseen, gather_unseen, saved, question, tools)
    answer = updated(opening(question, tools), found.notices, query=question.text)
    answer.searches, answer.images = found.searches, found.images
    quotes = dict(enumerate((q for hit in found.hits for q in quoting.sentences_of(hit)), 1))
    ledger, entries = Ledger(), list[_Entry]()
    if tools.writer and quotes:
        try:
            report = tools.steps.run("report", Report, _report, question.text, quotes, tools.writer)
        except UnusableReply as error:
            words = f"The new sentences are quoted, as the model wrote no report. {error}"
            answer.notices.append(Notice("incomplete", words))
        else:
            entries, dealt_with, notices = _checked(report, quotes, ledger, tools)
            quotes = {n: quote for n, quote in quotes.items() if n not in dealt_with}
            answer.notices += notices
    entries += [_Entry(*quoting.as_text([each], ledger, question.text)) for each in quotes.values()]
    old = tools.steps.run("compare", _Repeats, _repeats, saved, entries, tools).entries
    for entry in (each for place, each in enumerate(entries) if place not in old):
        answer.text += "\n\n" * bool(answer.text)
        for claim in entry.claims:
            shift = len(answer.text) - entry.start
            claim.start, claim.end = claim.start + shift, claim.end + shift
        answer.text, answer.claims = answer.text + entry.text, answer.claims + entry.claims
    cited = {n for entry in entries for claim in entry.claims for n in claim.citations}
    answer.sources = described(tools.db, [each for each in ledger.sources if each.n in cited])
    if old:
        words = f"Left out, since an earlier run said the same: {counted(len(old), 'statement')}."
        answer.notices.append(Notice("repeats", words))
    return News(outcome="news" if answer.claims else "nothing_new", answer=answer, found=found)


def _report(question: str, quotes: dict[int, Quote], model: Model) -> Report:
    def numbered(n: int) -> Passage:
        hit = quotes[n].hit
        heading = " > ".join(filter(None, (hit.heading, *hit.captions, hit.section)))
        return Passage(text=f"{n}. {quotes[n].text}{quotes[n].scale}", heading=heading)

    by_source = groupby(quotes, lambda n: quotes[n].hit.title or quotes[n].hit.name)
    sources = [
        delimited(n, title, [*map(numbered, run)]) for n, (title, run) in enumerate(by_source, 1)
    ]
    messages = [
        {"role": "system", "content": prompt("news")},
        {"role": "user", "content": "\n\n".join([*sources, f"Question: {question}"])},
    ]
    return model.structured(messages, Report, purpose="answer")


def _checked(
    report: Report, quotes: dict[int, Quote], ledger: Ledger, tools: Tools
) -> tuple[list[_Entry], set[int], list[Notice]]:
    """The items that pass the claim check, the sentences that need no quoting, and notices."""
    items = [each for each in report.news if each.text and quotes.keys() & set(each.sentences)]
    paragraphs = []
    for item in items:
        cited = dict.fromkeys(ledger.add(quotes[n].hit).n for n in item.sentences if n in quotes)
        marks = "".join(f"[{n}]" for n in cited)
        sentences = split_sentences(without_live_markers(" ".join(item.text.split())))
        marked = (f"{s[:-1]} {marks}." if s.endswith(".") else f"{s} {marks}" for s in sentences)
        paragraphs.append(" ".join(marked))
    written = checking.checked(checking.unchecked("\n\n".join(paragraphs), ledger), ledger, tools)
    entries, reported, doubted, start = [], set(), set(), 0
    for item, text in zip(items, written.text.split("\n\n"), strict=False):
        claims = [claim for claim in written.claims if start <= claim.start < start + len(text)]
        if claims and all(claim.verdict == "supported" and claim.citations for claim in claims):
            entries.append(_Entry(text, claims, start))
            reported.update(item.sentences)
        else:
            doubted.update(item.sentences)
        start += len(text) + 2
    return entries, (reported | set(report.beside_the_point)) - doubted, written.notices


def _repeats(saved: Saved, entries: list[_Entry], tools: Tools) -> _Repeats:
    """What the claims of earlier runs surely support. In doubt, it is news."""
    earlier = [Evidence(text) for text in digests.reported(tools.db, saved.id, _CLAIMS_REMEMBERED)]

    def is_old(claim: Claim) -> bool:
        judgement = tools.checker.judge(claim.text, earlier) if earlier else None
        return bool(judgement and judgement.verdict == "supported" and not judgement.uncertain)

    return _Repeats(entries=[n for n, each in enumerate(entries) if all(map(is_old, each.claims))])
