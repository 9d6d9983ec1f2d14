"""Tells a request for a summary from a question, and which documents it means."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from pydantic import BaseModel

from core.engine.walk.numbering import clause_in, pages_in
from core.engine.walk.subjects import KINDS
from core.engine.walk.tools import Tools
from core.store.library import documents, passages
from core.types import DocumentInfo, Hit, Question, Turn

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
