"""Summaries: which documents are meant, their central sentences, and notes that fit a window."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import PurePosixPath

from pydantic import BaseModel

from core.engine.citations.delimiting import delimited
from core.engine.citations.replies import clean_reply
from core.engine.walk.quoting import Quote, sentences_of
from core.engine.walk.subjects import KINDS
from core.engine.walk.tools import Tools
from core.engine.walk.writing import Written, cost_of
from core.errors import BadInput, ModelFailed
from core.llm import Model
from core.retrieval.terms import language_of, terms
from core.store.library import documents, passages
from core.text.numbering import clause_in, pages_in
from core.types import DocumentInfo, Hit, Question, Status, Turn
from core.workflows.ask import prompt

_REQUEST = re.compile(
    r"\b(?:summari[sz]e|summary|sum up|overview|tl;?dr|gist"
    r"|(?:key|main) (?:points|takeaways|ideas|findings))\b"
    r"|^what(?:['’]s| is| are)(?= .+ about\W*$)|^what(?:['’]s| is) in\b"
    r"|^what do(?:es)?(?= .+ (?:say|cover|contain)\W*$)"
)
# How the summary should be written says nothing of its subject.
_MANNER = re.compile(
    r"\b(?:\d+|one|two|three|four|five|ten|few) (?:\w+ )?"
    r"(?:sentence|paragraph|word|bullet|point|line)s?(?: points?)?\b"
    r"|\b(?:in|as|using) (?:an? )?(?:plain|simple|layman|bullet|table|list|detail|english|german"
    r"|french|spanish|chinese)\b.*|\bfor an? .*"
)
_FILLER = frozenset(
    re.findall(
        r"\w+",
        f"{KINDS} {KINDS.replace(' ', 's ')}s please can could would you give write provide make "
        "me us i just what s is are a an the of for in from about this that these my our it its "
        "and whole entire short brief briefly quick all attached uploaded say cover contain",
    )
)
_POINTED_AT = re.compile(r"\b(?:this|that|these|attached|uploaded) (?:\w+ ){0,2}\w+\W*$")
_SEVERAL = re.compile(r"\b(?:these|documents|docs|files|papers)\b")
_MOST_DOCUMENTS = 20
_MOST_LOOKALIKES = 3

_QUOTES = 5

# Bounds what one summary can cost. Each part is one call, and fills the model's window.
MOST_PARTS = 1000
_LEAST_TOKENS_A_DOCUMENT = 200
# Each round leaves at most a quarter of the one before, so the rounds come to an end.
_NOTES_A_PART = 4


class Subject(BaseModel):
    """The documents to summarise, each as its passages, and how many were asked for."""

    documents: list[list[Hit]] = []
    asked_for: int = 0


def requested_documents(asked: Question, turns: Sequence[Turn], tools: Tools) -> Subject:
    """No documents, if the question is not a request for a summary of some."""
    question = asked.text
    if asked.scope == "web" or not tools.collection or not _REQUEST.search(question.lower()):
        return Subject()
    if pages_in(question) or clause_in(question):
        return Subject()
    rest = _MANNER.sub(" ", _REQUEST.sub(" ", question.lower(), count=1))
    listed = documents.listing(tools.db, tools.collection.id, "", "newest", None, 0)
    if tools.documents is not None:
        allowed = set(tools.documents)
        listed = [document for document in listed if document.id in allowed]
    ids = _by_file_name(question.lower(), listed)
    if not ids and not re.search(r"\b(?:this|that|these)\b", rest):
        ids = _by_words(rest, listed)
    if not ids and not _telling(_POINTED_AT.sub(" ", _REQUEST.sub(" ", rest))):
        everything = tools.documents is not None or _SEVERAL.search(rest)
        ids = [document.id for document in listed] if everything else _in_hand(listed, turns)
    found = (passages.of_document(tools.db, key) for key in ids[:_MOST_DOCUMENTS])
    return Subject(documents=[hits for hits in found if hits], asked_for=len(ids))


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.lower()))


def _telling(text: str) -> set[str]:
    return _words(text) - _FILLER


def _by_file_name(question: str, listed: Sequence[DocumentInfo]) -> list[int]:
    """Documents named in full, unless the question goes on to name a topic in them."""
    ids, rest = [], question
    for whole_path in (True, False):
        for document in sorted(listed, key=lambda each: -len(each.name)):
            name = (document.name if whole_path else PurePosixPath(document.name).name).lower()
            if "." in name and name in rest:
                rest, count = re.subn(rf"(?<![\w/.-]){re.escape(name)}(?!\w)", " ", rest)
                ids += [document.id] * bool(count)
    return [] if _telling(_MANNER.sub(" ", _REQUEST.sub(" ", rest))) else ids


def _by_words(request: str, listed: Sequence[DocumentInfo]) -> list[int]:
    """Those whose name or title has the request's words, as in "the 2023 report"."""
    wanted = _telling(request) or _words(request) & set(KINDS.split()[5:])
    names = [(PurePosixPath(d.name).with_suffix("").as_posix(), d.title) for d in listed]
    exact = [d for d, own in zip(listed, names, strict=True) if wanted in map(_telling, own)]
    near = [d for d, own in zip(listed, names, strict=True) if wanted <= _words(" ".join(own))]
    found = exact or near
    return [document.id for document in found] if wanted and len(found) <= _MOST_LOOKALIKES else []


def _in_hand(newest_first: Sequence[DocumentInfo], turns: Sequence[Turn]) -> list[int]:
    """The document that "this" means: the one last cited, unless another has been added since."""
    present = {document.id for document in newest_first}
    if turns and newest_first and newest_first[0].added_at <= turns[-1].created_at:
        for source in turns[-1].answer.sources:
            if source.document_id in present:
                return [source.document_id]
    return [document.id for document in newest_first[:1]]


def central_quotes(hits: Sequence[Hit], count: int = _QUOTES) -> list[Quote]:
    """From each stretch of the document, the sentence with most of the document's usual words."""
    language = language_of(hits[len(hits) // 2].text)
    quotes = list({quote.text: quote for hit in hits for quote in sentences_of(hit)}.values())
    words = [set(terms(quote.text, language)) for quote in quotes]
    usual = Counter(word for sentence in words for word in sentence)

    def centrality(index: int) -> tuple[bool, float]:
        weight = sum(math.log(usual[word]) for word in words[index])
        is_sentence = quotes[index].text.rstrip("\"'”)").endswith((".", "。", "!"))
        return is_sentence, weight / math.sqrt(len(words[index]) + 10)

    count = min(count, len(quotes))
    edges = [len(quotes) * part // count for part in range(count + 1)] if count else []
    return [quotes[max(range(start, end), key=centrality)] for start, end in pairwise(edges)]


def most_documents(room: int) -> int:
    return max(1, room // _LEAST_TOKENS_A_DOCUMENT)


def condense(hits: list[Hit], room: int, model: Model, tools: Tools) -> list[Hit]:
    """`hits` if they fit in `room`, else notes that draw on all of them, in the same order."""
    documents, round_ = len({hit.document_id for hit in hits}), 0
    while sum(cost_of(hit, model) for hit in hits) > room:
        parts, round_ = _in_parts(hits, room, model), round_ + 1
        if len(parts) > MOST_PARTS:
            raise BadInput(
                f"The text fills the window of {model.name} {len(parts):,} times, and a summary "
                f"reads at most {MOST_PARTS:,}. Choose a model with a larger window."
            )
        # With one part to a document, nothing more can be merged: these notes have to fit.
        share = room // (documents if len(parts) == documents else min(len(parts), _NOTES_A_PART))
        hits = []
        for number, part in enumerate(parts, 1):
            blank = (
                part[0]
                .cut(0, 0)
                .model_copy(update={"heading": "", "scale": None, "page": None, "place": None})
            )
            tokens = share - cost_of(blank, model) - 4
            if tokens < 20:
                raise ModelFailed(
                    f"The window of {model.name} is too small for a summary. "
                    "Raise LLM_CONTEXT_WINDOW, or choose fewer documents."
                )
            what = "Reading part" if round_ == 1 else f"Condensing notes, round {round_}, part"
            tools.emit(Status(text=f"{what} {number} of {len(parts)}"))
            written = tools.steps.run("notes", Written, _take_notes, part, tokens, model)
            hits.append(blank.model_copy(update={"text": written.text}))
    return hits


def _in_parts(hits: Sequence[Hit], room: int, model: Model) -> list[list[Hit]]:
    """Consecutive runs of passages, each of one document and small enough for one call."""
    parts: list[list[Hit]] = []
    left = 0
    for hit in hits:
        cost = cost_of(hit, model)
        if not parts or cost > left or parts[-1][-1].document_id != hit.document_id:
            parts.append([])
            left = room
        parts[-1].append(hit)
        left -= cost
    return parts


def _take_notes(part: Sequence[Hit], tokens: int, model: Model) -> Written:
    instruction = prompt("notes").format(words=min(tokens // 3, 400))
    reply = model.complete(
        [
            {"role": "system", "content": instruction},
            {"role": "user", "content": delimited(1, part[0].title or part[0].name, part)},
        ],
        purpose="notes",
    )
    notes = clean_reply(reply.text, ()).replace("[?]", "").strip()
    if not notes:
        raise ModelFailed("The model's notes on a part of the text were empty. Try again.")
    while notes and model.count(notes) > tokens:
        notes = notes[: len(notes) * 9 // 10]
    return Written(text=notes)
