"""An e-mail message, or an mbox of them: headers, body and attachments, as one document.

A web page saved as one file (MHTML) is such a message too, and is read as the page.
"""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from email import message_from_bytes, policy
from email.message import Message
from email.utils import parsedate_to_datetime
from typing import cast

from core.documents.document import Block, Document, Outline
from core.documents.readers import File, html
from core.documents.readers.enclosed import add_enclosed
from core.documents.readers.html.blocks import outline_of, parse
from core.documents.readers.text import decode, from_text

_MBOX_BREAK = re.compile(rb"(?m)^From \S+ (?=.*\d\d:\d\d).*+\n(?=[\w-]+:)")
_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_TRANSFER = "Content-Transfer-Encoding"
_SIGNATURES = ("pkcs7-signature", "x-pkcs7-signature", "pgp-signature")


def read(file: File) -> Document:
    # An editor that saves a message puts its byte order mark and line ends on all of it.
    data = decode(file.data)[0].encode() if file.data.startswith(_BYTE_ORDER_MARKS) else file.data
    data = (data if b"\n" in data else data.replace(b"\r", b"\n")).lstrip()
    sources = _MBOX_BREAK.split(data) if data.startswith(b"From ") else [data]
    outline, document = Outline(), Document()
    messages = [message_from_bytes(source, policy=policy.default) for source in sources if source]
    if len(messages) == 1 and (pages := _saved_pages(messages[0])):
        return _read_saved_page(pages)
    for message in messages:
        fields = {name: _header(message, name) for name in ("From", "To", "Cc", "Date")}
        open_message(outline, _header(message, "Subject"), fields)
        attachments: list[Message] = []
        outline.include(_body(message, attachments, document.notices))
        for part in attachments:
            document.notices += _add_attachment(outline, part, file)
    document.blocks = outline.blocks
    if len(messages) == 1:
        document.title = _header(messages[0], "Subject")
        document.author = name_in(_header(messages[0], "From"))
        with suppress(ValueError):
            document.date = parsedate_to_datetime(_header(messages[0], "Date")).date().isoformat()
    return document


def open_message(outline: Outline, subject: str, fields: dict[str, str]) -> None:
    outline.close(0)
    outline.heading(subject, 0)
    outline.prose("; ".join(f"{name}: {value}" for name, value in fields.items() if value))


def name_in(sender: str) -> str:
    return re.sub(r"(?<=\S)\s*+<[^<>]*+>(?:.*>)?", "", sender).strip('"')


def plain_body(text: str) -> list[Block]:
    # Quotation marks at the start of each line would land inside the rejoined sentences.
    return from_text(re.sub(r"(?m)^(?:> ?)+", "", text)).blocks


def _saved_pages(message: Message) -> list[Message]:
    """A saved page and its frames: HTML with an address, in a message that is for no one."""
    if any(name in message for name in ("To", "Cc", "Received")):
        return []
    pages = [part for part in message.walk() if part.get_content_type() == "text/html"]
    return pages if pages and "Content-Location" in pages[0] else []


def _read_saved_page(pages: list[Message]) -> Document:
    files = [File(_content(page), charset=page.get_content_charset()) for page in pages]
    document = html.read(files[0])
    # An ordinary page's frames are advertisements, but a frameset has nothing else.
    if b"<frameset" in files[0].data.lower():
        document.blocks = [block for frame in files[1:] for block in html.read(frame).blocks]
    return document


def _header(message: Message, name: str) -> str:
    try:
        return str(message.get(name, ""))
    except Exception:  # The parser of addresses fails in many ways on malformed ones.
        return next(raw for key, raw in message.raw_items() if key.lower() == name.lower())


def _parts(part: Message) -> list[Message]:
    return cast(list[Message], part.get_payload())


def _content(part: Message) -> bytes:
    if part.is_multipart():
        return b"".join(inner.as_bytes() for inner in _parts(part))
    # Spaces that a mail server added would hide the encoding's name, and the "=" that joins lines.
    if encoding := str(part.get(_TRANSFER, "")).strip().lower():
        part.replace_header(_TRANSFER, encoding.split()[0])
    if encoding == "quoted-printable" and (raw := str(part.get_payload())).isascii():
        part.set_payload(re.sub(r"=[ \t]+(?=\r?\n)", "=", raw))
    return cast(bytes, part.get_payload(decode=True) or b"")


def _body(part: Message, attachments: list[Message], notices: list[str]) -> list[Block]:
    kind = part.get_content_type()
    if kind.startswith("multipart/") and part.is_multipart():
        bodies = [_body(inner, attachments, notices) for inner in _parts(part)]
        chosen = distinct(bodies) if kind == "multipart/alternative" else bodies
        return [block for body in chosen for block in body]
    is_text = kind in ("text/plain", "text/html") or kind.startswith("multipart/")
    if not is_text or part.get_filename() or part.get_content_disposition() == "attachment":
        attachments.append(part)
        return []
    text, doubts = decode(_content(part), part.get_content_charset())
    notices += [doubt for doubt in doubts if doubt not in notices]
    if kind == "text/html":
        return outline_of(parse(text)).blocks
    if str(part.get_param("format")).lower() == "flowed":
        joint = "" if str(part.get_param("delsp")).lower() == "yes" else " "
        text = re.sub(r"(?<!--) \n(?:>+ ?)?(?=.)", joint, text)
    return plain_body(text)


def distinct(bodies: list[list[Block]]) -> Iterator[list[Block]]:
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
