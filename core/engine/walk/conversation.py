"""Earlier turns: as messages for a model, and as the subject of a follow-up."""

import re
from collections.abc import Collection, Sequence

from core.engine.agent.transcript import shortened
from core.engine.citations.ledger import hits_of
from core.engine.citations.markers import find_markers
from core.engine.citations.replies import clean_reply
from core.engine.walk.subjects import carry_subject
from core.engine.walk.tools import Tools, prompt
from core.errors import ModelFailed
from core.llm import Message, Model
from core.retrieval.terms import terms
from core.store.database import Database
from core.store.library import documents
from core.types import Emit, Hit, Notice, Noticed, Question, Status, Turn
from core.web.urls import is_wanted, with_bare_domains

REWRITE_TOKENS = 1024
_TURNS = 6
_LONGEST_QUERY = 400
# A request for a topic is a search for the topic.
_LEAD_IN = re.compile(
    r"(?:please )?(?:(?:can|could) you )?(?:tell me (?:more )?about"
    r"|what do(?:es)? (?:the|my) (?:sources?|documents?) say about) (?=\S)",
    re.IGNORECASE,
)
_STILL_POINTS = re.compile(r"\b(?:it|its|this|that|these|those|they|them)\b", re.IGNORECASE)


class Query(Noticed):
    text: str


def searched_turns(turns: Sequence[Turn], db: Database) -> list[Turn]:
    """The last few exchanges that a follow-up could refer to, less what has been removed since."""
    turns = [t for t in turns if t.answer.query and t.answer.status != "failed"][-_TURNS:]
    ids = {s.document_id for turn in turns for s in turn.answer.sources if s.document_id}
    gone = ids - documents.by_id(db, list(ids)).keys() if ids else set()
    if not gone:
        return turns
    # A later answer or query may repeat an earlier one's words without citing their source.
    first = next(
        at for at, t in enumerate(turns) if gone & {s.document_id for s in t.answer.sources}
    )
    return turns[:first] + [_without_documents(turn, gone) for turn in turns[first:]]


def _without_documents(turn: Turn, gone: set[int]) -> Turn:
    """Only the sentences that the remaining sources were found to support are kept."""
    answer = turn.answer
    sources = [source for source in answer.sources if source.document_id not in gone]
    numbers = {source.n for source in sources}
    claims = [
        claim
        for claim in answer.claims
        if claim.verdict == "supported" and claim.citations and set(claim.citations) <= numbers
    ]
    text = " ".join(answer.text[claim.start : claim.end] for claim in claims)
    left = {"text": text, "claims": claims, "sources": sources, "query": turn.question}
    return turn.model_copy(update={"answer": answer.model_copy(update=left)})


def cited_earlier(turns: Sequence[Turn], question: Question, tools: Tools) -> list[Hit]:
    """The passages that earlier turns cited, latest first, as far as this question may read."""
    hits = []
    for answer in (turn.answer for turn in reversed(turns)):
        cited = {(ref.n, ref.index) for claim in answer.claims for ref in claim.passages}
        for source in answer.sources:
            hits += [hit for at, hit in enumerate(hits_of([source])) if (source.n, at) in cited]
    allowed: Collection[int] = ()
    if hits and tools.collection and question.scope != "web":
        allowed = tools.documents or tools.retriever.cards(tools.collection)
    filters = with_bare_domains(question.web)
    # A stored page does not say how old it is.
    reads_old_pages = question.scope != "documents" and not filters.recency
    return [
        hit
        for hit in hits
        if (
            hit.document_id in allowed
            if hit.document_id
            else reads_old_pages and is_wanted(hit.url or "", filters)
        )
    ]


def as_messages(turns: Sequence[Turn], model: Model, tokens: int) -> list[Message]:
    """The latest turns that fit. Their markers are dropped, since each turn numbers afresh."""
    messages: list[Message] = []
    for turn in reversed(turns):
        answer = turn.answer.text
        for marker in reversed(find_markers(answer)):
            answer = answer[: marker.start].rstrip(" ") + answer[marker.end :]
        tokens -= model.count(turn.question) + 16
        if turn.answer.kind == "report":
            # Its summary comes first, so the opening of a long report stands for the whole.
            answer = shortened(answer, tokens, model)
        tokens -= model.count(answer)
        if tokens < 0:
            break
        exchange = {"user": turn.question, "assistant": answer or "(no answer)"}
        messages[:0] = [{"role": role, "content": text} for role, text in exchange.items()]
    return messages


def standalone_query(
    question: str, turns: Sequence[Turn], model: Model | None, emit: Emit
) -> Query:
    plain = _LEAD_IN.sub("", question, count=1) if _LEAD_IN.match(question) else question
    if not turns:
        return Query(text=plain)
    carried = carry_subject(plain, turns[-1].answer.query)
    if model is None or len(question) > _LONGEST_QUERY:
        return Query(text=carried)
    emit(Status(text="Reading the conversation"))
    try:
        rewritten = _rewrite(question, turns, model)
    except ModelFailed as error:
        return Query(
            text=carried, notices=[Notice("query", f"The follow-up was not rewritten. {error}")]
        )
    # A follow-up that needed a subject, rewritten with none from the conversation, was misread.
    earlier = " ".join(f"{turn.answer.query} {turn.answer.text}" for turn in turns)
    gained = set(terms(rewritten or "")) - set(terms(plain))
    if (
        carried != plain
        and _STILL_POINTS.search(rewritten or "")
        and gained.isdisjoint(terms(earlier))
    ):
        return Query(text=carried)
    return Query(text=rewritten or carried)


def _rewrite(question: str, turns: Sequence[Turn], model: Model) -> str | None:
    lines = [f"User: {t.answer.query[:300]}\nAssistant: {t.answer.text[:300]}" for t in turns[-3:]]
    while len(lines) > 1 and model.count("".join(lines)) > model.prompt_budget(REWRITE_TOKENS) / 2:
        del lines[0]
    request = "\n".join([*lines, f"\nLast message: {question}\nStandalone question:"])
    reply = model.complete(
        [{"role": "system", "content": prompt("rewrite")}, {"role": "user", "content": request}],
        purpose="rewrite",
        max_output=REWRITE_TOKENS,
    )
    written = [line for line in clean_reply(reply.text, ()).splitlines() if line.strip()]
    if reply.cut_off or not written:
        return None
    line = next((line for line in written if line.rstrip("\"'*” ").endswith("?")), written[0])
    query = re.sub(r"^[\w *]*(?:question|query)\**:", "", line, flags=re.I).strip("\"'*“” ")
    # A model that answers instead of rewriting leaves citations, or far more than a question.
    return query if query and "[?]" not in query and len(query) <= _LONGEST_QUERY else None
