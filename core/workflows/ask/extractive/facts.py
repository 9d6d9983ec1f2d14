"""Answers a question of fact about a subject that it names, describes or leads to."""

import re
from collections.abc import Sequence

from core.engine.walk.quoting import LONGEST_ANSWER, Quote, quoted_length, sentences_of
from core.engine.walk.subjects import telling_terms
from core.types import Hit
from core.workflows.ask.extractive.library import Library
from core.workflows.ask.extractive.lines import Quoted
from core.workflows.ask.extractive.named import Reading, Subject, passages_on, read, subjects_in

_SECOND_QUESTION = re.compile(r",? and (?=(?:what|which|who|when|where|why|how) \w+ \w)", re.I)
# After "did", the question's own verb would follow the description.
_DESCRIBED = re.compile(
    r"(?<!\bdid )(?<!\bdoes )\bthe (?P<noun>\w+) (?:whose|that|which|who|with) (?P<how>[^,?]+)"
)
_NAME = re.compile(r"[A-Z][\w'’-]*(?: (?:of )?[A-Z\d][\w'’-]*)*")
# In the units of `read`.
_CLOSE_SECOND = 6.0
_PASSAGES = 8
_FEW_DOCUMENTS = 2


def about(
    subject: Subject, query: str, hits: Sequence[Hit], library: Library
) -> Quoted | list[Quote]:
    """The answer, or else the sentences that come closest."""
    if onward := _through_a_link(subject, query, hits, library):
        return onward
    first, *more = [f"{part.rstrip('?')}?" for part in _SECOND_QUESTION.split(query)[:3]]
    readings = read(subject, first, hits, library)
    if not readings or not readings[0].is_sure:
        return [reading.quote for reading in readings]
    quotes, notices = [readings[0].quote], []
    for part in more:
        later = [each.quote for each in read(subject, part, hits, library) if each.is_sure]
        quotes += later[:1]
        notices += [] if later else [f"No sentence is sure to answer “{part}”"]
    return Quoted(_with_a_second(quotes, readings), [], notices)


def _with_a_second(quotes: list[Quote], readings: Sequence[Reading]) -> list[Quote]:
    """Another document's answer comes before a second sentence: it may be a correction."""
    best = quotes[0]
    others = [r.quote for r in readings if r.is_sure and r.quote.hit.name != best.hit.name]
    close = [r.quote for r in readings[1:2] if best.score - r.quote.score < _CLOSE_SECOND]
    kept: dict[str, Quote] = {}
    for quote in [*quotes, *(others[:1] or close)]:
        if not kept or quoted_length([*kept.values(), quote]) <= LONGEST_ANSWER:
            kept.setdefault(quote.text, quote)
    hits = [id(quote.hit) for quote in kept.values()]
    return sorted(kept.values(), key=lambda quote: (hits.index(id(quote.hit)), quote.start))


def _sure(subject: Subject, query: str, library: Library) -> Reading | None:
    """From its own documents alone."""
    hits = library.search(subject.left_out_of(query), _PASSAGES, subject.documents)
    return next((each for each in read(subject, query, hits, library) if each.is_sure), None)


def _through_a_link(
    subject: Subject, query: str, hits: Sequence[Hit], library: Library
) -> Quoted | None:
    """In "the weight of the pump at the tannery", the pump may have a document of its own."""
    link = re.search(
        rf"\bthe (\w+(?: \w+)?) (?:of|at|on|in|for) (?:the )?{re.escape(subject.name)}", query
    )
    if not link or not subject.is_proper or not telling_terms(query.replace(link[0], "")):
        return None
    if not any(_leads_on(subject, hit.text, library) for hit in hits):
        return None
    bridges = (_sure(subject, f"{asking} is {link[0]}?", library) for asking in ("Who", "What"))
    for bridge in filter(None, bridges):
        for other in _leads_on(subject, bridge.marked, library):
            onward = query.replace(link[0], other.name)
            found = read(other, onward, passages_on(other, onward, library), library)
            if sure := [r.quote for r in found if r.is_sure and r.quote.text != bridge.quote.text]:
                return Quoted([bridge.quote, sure[0]])
    return None


def _leads_on(subject: Subject, text: str, library: Library) -> list[Subject]:
    """The subjects of other documents that the text names."""
    names = [name for name in dict.fromkeys(_NAME.findall(text)) if " " in name]
    named = (other for name in names for other in subjects_in(f"about {name}", library))
    return [o for o in named if o.is_proper and set(o.documents).isdisjoint(subject.documents)]


def as_described(query: str, library: Library) -> Quoted | None:
    """In "the weight of the pump with a ceramic impeller", the description picks the document."""
    described = _DESCRIBED.search(query)
    asked = telling_terms(query.replace(described[0], "")) - {"name"} if described else set()
    if not described or not asked or not (sign := _only_sentence(described["how"], library)):
        return None
    name = max(reversed(_NAME.findall(sign.hit.title)), key=lambda n: n.count(" "), default="")
    own = [s for s in subjects_in(f"about {name}", library) if len(s.documents) <= _FEW_DOCUMENTS]
    if not own or sign.hit.document_id not in own[0].documents or asked <= telling_terms(sign.text):
        return None
    subject, onward = own[0], query.replace(described[0], own[0].name)
    trails: list[tuple[list[Quote], Reading | None]] = [([], _sure(subject, onward, library))]
    mentions = {
        hit.document_id: quote
        for hit in library.with_words(subject.name, _PASSAGES)
        for quote in reversed(sentences_of(hit))
        if hit.document_id and hit.document_id not in subject.documents and name in quote.text
    }
    for key, mention in mentions.items() if len(mentions) <= _FEW_DOCUMENTS else ():
        trails.append(([mention], _sure(Subject(subject.name, (key,)), onward, library)))
    found = [[*steps, end.quote] for steps, end in trails if end and end.quote.text != sign.text]
    best = max(found, key=lambda quotes: quotes[-1].score, default=None)
    return Quoted(list({quote.text: quote for quote in [sign, *best]}.values())) if best else None


def _only_sentence(description: str, library: Library) -> Quote | None:
    """The sentence with most of its words and all of its names, if no other document ties."""
    wanted, names = telling_terms(description), telling_terms(" ".join(_NAME.findall(description)))
    shared = [
        (len(wanted & words), quote)
        for hit in library.with_words(description, _PASSAGES)
        for quote in sentences_of(hit)
        if names <= (words := telling_terms(quote.text))
    ]
    most = max((count for count, _ in shared), default=0)
    best = [quote for count, quote in shared if count == most]
    is_enough = most >= max(2, len(wanted) / 2)
    return best[0] if is_enough and len({quote.hit.name for quote in best}) == 1 else None
