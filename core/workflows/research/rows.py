"""One document's row of a table: the model's checked finding, or a quotation."""

import re

from pydantic import Field

from core.engine.agent.caps import Metered
from core.engine.check.judge.second_opinion import with_second_opinions
from core.engine.citations.claims import claims_in
from core.engine.citations.ledger import Ledger, cited_passages_only
from core.engine.citations.replies import clean_reply
from core.engine.walk.quoting import Quote, claim_quoting, sentences_of
from core.engine.walk.tools import Tools
from core.errors import BudgetSpent, ModelFailed
from core.llm import Model
from core.retrieval.relevance import relevance, rerank
from core.retrieval.terms import language_of, query_terms, terms
from core.store.library import documents, passages
from core.types import Claim, Hit, Notice, Noticed, Source, coded
from core.workflows.research.planning import prompt
from core.workflows.research.table_requests import TableRequest
from core.workflows.research.writing import contained, fitting, messages_for, output_for

ROW_TOKENS = 2000
_PASSAGES = 6
_SENTENCES_RANKED = 8
# On the reranker's scale.
_PLAINLY_RELEVANT, _LEAST_RELEVANCE = 2.0, -7.0
_BARE_REPLY = re.compile(r"\W*(?:yes|no|none|n/a)\W*", re.IGNORECASE)
# "It does not allow pets" is a finding. These say only that the document is silent.
_SILENCE = re.compile(
    r"(?:\bnot|n['’]t|\bnever) (?:\w+ly )?(?:mention|say|state|discuss|specif|address|refer)"
    r"|\bno (?:\w+ )?(?:mention|reference|information)\b|\bsays? nothing\b"
    r"|(?:\bnot|n['’]t) \w+ (?:any )?(?:\w+ )?(?:information|mention|reference)"
    r"|^\W*(?:no\W+)?it does(?: not|n['’]t)\W*$",
    re.IGNORECASE,
)
_GOES_ON = re.compile(r".\b(?:but|although|though|while|yet)\b|;", re.IGNORECASE)
_REMOVED = "A document was removed while the table was being made."


class Visit(Metered, Noticed):
    """The document is source 1 of its claims. A visit that a cap prevented is not `made`."""

    made: bool = False
    source: Source | None = None
    claims: list[Claim] = Field(default_factory=list)
    error: str | None = None
    over_budget: bool = False


def visit(document_id: int, request: TableRequest, tools: Tools) -> Visit:
    hits = _passages(document_id, request.topic, tools)
    if not (hits or documents.by_id(tools.db, [document_id])):
        return Visit(notices=[Notice("document", _REMOVED)])
    ledger, notices = Ledger(), list[Notice]()
    try:
        if hits and tools.writer:
            claims = _written(request, hits, ledger, tools, tools.writer, notices)
        else:
            claims = [
                claim_quoting(q, ledger, request.topic) for q in _quoted(request, hits, tools)
            ]
    except ModelFailed as error:
        return Visit(error=str(error), over_budget=isinstance(error, BudgetSpent))
    source = cited_passages_only(ledger.sources, claims)[0] if claims else None
    return Visit(made=True, source=source, claims=claims, notices=notices)


def _passages(document_id: int, topic: str, tools: Tools) -> list[Hit]:
    """A model gets a short document whole, and a longer one's opening after its best passages."""
    if tools.collection is None:
        return []
    hits = tools.retriever.search(tools.collection, topic, _PASSAGES, [document_id])
    if not tools.writer:
        return hits
    opening = passages.of_document(tools.db, document_id)[: _PASSAGES - len(hits) + 1]
    ranked = rerank(tools.reranker, topic, hits) if len(hits) == _PASSAGES else hits
    return ranked + [hit for hit in opening if all(hit.text != other.text for other in hits)]


def _written(
    request: TableRequest,
    hits: list[Hit],
    ledger: Ledger,
    tools: Tools,
    model: Model,
    notices: list[Notice],
) -> list[Claim]:
    asking = prompt("row").format(question=request.question)
    messages = messages_for(asking, fitting(hits, asking, ROW_TOKENS, model), ledger)
    reply = model.complete(messages, purpose="row", max_output=output_for(model))
    if reply.cut_off:
        notices.append(Notice("cut_off", "A row is cut off at the model's output limit."))
    text = contained(clean_reply(reply.text, ledger.numbers))
    claims = [claim for claim in claims_in(text) if states_something(claim)]
    ledger.locate(claims)
    # Only its own document may support a row, or a finding could stand beside the wrong name.
    verifier = tools.verifier(ledger.sources)
    claims = [verifier.check(text, claim) for claim in claims]
    if tools.judge:
        claims, more = with_second_opinions(
            text, claims, ledger.sources, tools.judge, tools.judges_all
        )
        notices += coded("second_opinion", more)
    return claims


def states_something(claim: Claim) -> bool:
    """In a row, "the document does not mention it" is the lack of a finding, cited or not."""
    silent = _SILENCE.search(claim.text) and not _GOES_ON.search(claim.text)
    return not (silent or _BARE_REPLY.fullmatch(claim.text))


def _quoted(request: TableRequest, hits: list[Hit], tools: Tools) -> list[Quote]:
    if not hits:
        return []
    language = language_of(hits[0].text)
    topics = [set(query_terms(each, [language])) for each in request.alternatives]

    def share(quote: Quote) -> float:
        words = set(terms(f"{quote.hit.heading.split(' > ')[-1]} {quote.text}", language))
        return max(len(topic & words) / max(len(topic), 1) for topic in topics)

    quotes = sorted((q for hit in hits for q in sentences_of(hit)), key=share, reverse=True)
    quotes = quotes[:_SENTENCES_RANKED]
    scores = relevance(tools.reranker, request.topic, [quote.text for quote in quotes], language)
    # A mention has all the words. A comparison's wording is seldom the document's own.
    enough = 1.0 if request.mentions else 0.5
    fitting_quotes = [
        (score + 6 * share(quote), quote)
        for quote, score in zip(quotes, scores, strict=True)
        if share(quote) == 1
        or score >= _PLAINLY_RELEVANT
        or (share(quote) >= enough and score >= _LEAST_RELEVANCE)
    ]
    return [max(fitting_quotes, key=lambda pair: pair[0])[1]] if fitting_quotes else []
