"""An e-mail message, or an mbox of them: headers, body and attachments, as one document."""

import re
from collections.abc import Iterator
from contextlib import suppress
from email import message_from_bytes, policy
from email.message import Message
from email.utils import parsedate_to_datetime
from typing import cast

from core.documents.document import Block, Document, Outline
from core.documents.encoding import decode, wide_encoding
from core.documents.readers import File
from core.documents.readers.enclosed import add_enclosed
from core.documents.readers.html_blocks import outline_of, parse
from core.documents.readers.text import from_text

_MBOX_BREAK = re.compile(rb"(?m)^From \S+ .*\d\d:\d\d.*\n(?=[\w-]+:)")
_SIGNATURES = ("pkcs7-signature", "x-pkcs7-signature", "pgp-signature")


def read(file: File) -> Document:
    data = decode(file.data)[0].encode() if wide_encoding(file.data) else file.data
    data = data.removeprefix(b"\xef\xbb\xbf").lstrip()
    sources = _MBOX_BREAK.split(data) if data.startswith(b"From ") else [data]
    outline, document = Outline(), Document()
    messages = [message_from_bytes(source, policy=policy.default) for source in sources if source]
    for message in messages:
        outline.close(0)
        outline.heading(_header(message, "Subject"), 0)
        names = ("From", "To", "Cc", "Date")
        outline.prose("; ".join(f"{n}: {value}" for n in names if (value := _header(message, n))))
        attachments: list[Message] = []
        outline.include(_body(message, attachments))
        for part in attachments:
            document.notices += _add_attachment(outline, part, file)
    document.blocks = outline.blocks
    if len(messages) == 1:
        document.title = _header(messages[0], "Subject")
        document.author = re.sub(r"(?<=\S)\s*<.*>", "", _header(messages[0], "From")).strip('"')
        with suppress(ValueError):
            document.date = parsedate_to_datetime(_header(messages[0], "Date")).date().isoformat()
    return document


def _header(message: Message, name: str) -> str:
    try:
        value = str(message.get(name, ""))
    except Exception:  # The parser of addresses fails in many ways on malformed ones.
        value = next(raw for key, raw in message.raw_items() if key.lower() == name.lower())
    return decode(value.encode("utf-8", "surrogateescape"))[0]


def _parts(part: Message) -> list[Message]:
    return cast(list[Message], part.get_payload())


def _content(part: Message) -> bytes:
    if part.is_multipart():
        return b"".join(inner.as_bytes() for inner in _parts(part))
    return cast(bytes, part.get_payload(decode=True) or b"")


def _body(part: Message, attachments: list[Message]) -> list[Block]:
    kind = part.get_content_type()
    if kind.startswith("multipart/") and part.is_multipart():
        bodies = [_body(inner, attachments) for inner in _parts(part)]
        chosen = _distinct(bodies) if kind == "multipart/alternative" else bodies
        return [block for body in chosen for block in body]
    is_text = kind in ("text/plain", "text/html") or kind.startswith("multipart/")
    if not is_text or part.get_filename() or part.get_content_disposition() == "attachment":
        attachments.append(part)
        return []
    text = decode(_content(part), part.get_content_charset())[0]
    if kind == "text/html":
        return outline_of(parse(text)).blocks
    if str(part.get_param("format")).lower() == "flowed":
        joint = "" if str(part.get_param("delsp")).lower() == "yes" else " "
        text = re.sub(r"(?<!--) \n(?:>+ ?)?(?=.)", joint, text)
    # Quotation marks at the start of each line would land inside the rejoined sentences.
    return from_text(re.sub(r"(?m)^(?:> ?)+", "", text)).blocks


def _distinct(bodies: list[list[Block]]) -> Iterator[list[Block]]:
    """The richest alternative comes last. Another is kept only if it says something else."""
    seen: set[str] = set()
    for body in reversed(bodies):
        text = re.sub(r"https?://\S+", "", " ".join(block.text for block in body))
        words = set(re.findall(r"[^\W_]+", text.lower()))
        if len(words - seen) * 5 > len(words):
            seen |= words
            yield body


def _add_attachment(outline: Outline, part: Message, file: File) -> list[str]:
    kind = part.get_content_type()
    is_embedded = "Content-ID" in part or "Content-Location" in part
    is_decoration = kind.startswith("image/") or kind == "text/css"
    if part.get_content_subtype() in _SIGNATURES or (
        is_embedded and is_decoration and part.get_content_disposition() != "attachment"
    ):
        return []
    name = part.get_filename() or ("message.eml" if part.is_multipart() else "attachment")
    return add_enclosed(
        outline, f"Attachment: {name}", file, _content(part), name, kind, part.get_content_charset()
    )
