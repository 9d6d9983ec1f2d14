"""An Outlook message (MSG), laid out as `mail` lays out any other."""

import io
from contextlib import suppress
from email.utils import format_datetime

import compressed_rtf
from olefile import OleFileIO
from oxmsg.domain import constants as tags
from oxmsg.properties import Properties
from oxmsg.recipient import Recipient
from oxmsg.storage import Storage

from core.documents import limits
from core.documents.document import Block, Document, Outline
from core.documents.readers import File
from core.documents.readers.enclosed import add_document, add_enclosed, read_enclosed
from core.documents.readers.html.blocks import outline_of, parse
from core.documents.readers.mail import distinct, name_in, open_message, plain_body
from core.documents.readers.text import decode
from core.errors import Unreadable

# The bytes before the properties of a message, of one attached to another, and of an attachment.
_TOP_HEADER, _INNER_HEADER, _ATTACHMENT_HEADER = 32, 24, 8
_INNER_MESSAGE = "__substg1.0_3701000D"
_RECIPIENT_TYPE, _COMPRESSED_RTF, _SHORT_NAME, _FLAGS = 0x0C15, 0x1009, 0x3704, 0x3714
_SHOWN_IN_BODY = 0x4
# The field, its type of recipient, and the property that has its names alone.
_RECIPIENTS = (("To", 1, 0x0E04), ("Cc", 2, 0x0E03))


def read(file: File) -> Document:
    with OleFileIO(io.BytesIO(file.data)) as container:
        return _message(Storage.from_ole(container), file, depth=0)


def _message(storage: Storage, file: File, depth: int) -> Document:
    message = Properties(storage, _INNER_HEADER if depth else _TOP_HEADER)
    subject = _text(message, tags.PID_SUBJECT)
    sender = _address(
        _text(message, tags.PID_SENDER_NAME, tags.PID_SENT_REPRESENTING_NAME),
        _text(message, tags.PID_SENDER_SMTP_ADDRESS, tags.PID_SENDER_EMAIL_ADDRESS),
    )
    sent = message.date_prop_value(tags.PID_CLIENT_SUBMIT_TIME)
    fields = {"From": sender}
    recipients = list(map(Recipient, storage.iter_recipient_storages()))
    for field, kind, names in _RECIPIENTS:
        people = (r for r in recipients if r.properties.int_prop_value(_RECIPIENT_TYPE) == kind)
        addresses = (_address(person.name, person.email_address) for person in people)
        fields[field] = ", ".join(addresses) or _text(message, names)
    outline, notices = Outline(), []
    open_message(outline, subject, fields | {"Date": format_datetime(sent) if sent else ""})
    outline.include(_body(message, file))
    for attachment in storage.iter_attachment_storages():
        notices += _add_attachment(outline, attachment, file, depth)
    date = sent.date().isoformat() if sent else ""
    return Document(subject, name_in(sender), date, blocks=outline.blocks, notices=notices)


def _text(properties: Properties, *names: int) -> str:
    values = (properties.str_prop_value(name) for name in names)
    return next(filter(None, values), "").rstrip("\x00")


def _address(name: str, address: str) -> str:
    # Within one Exchange server an address is a directory path, which tells a reader nothing.
    if "@" not in address or address == name:
        return name
    return f"{name} <{address}>" if name else address


def _body(message: Properties, file: File) -> list[Block]:
    page = _text(message, tags.PID_BODY_HTML)
    if data := message.binary_prop_value(tags.PID_HTML):
        page = decode(data, message.body_encoding)[0]
    plain = _text(message, tags.PID_BODY).replace("\r\n", "\n")
    bodies = distinct([plain_body(plain), outline_of(parse(page)).blocks])
    blocks = [block for body in bodies for block in body]
    if not blocks and (data := message.binary_prop_value(_COMPRESSED_RTF)):
        with suppress(Unreadable):  # A message may well be empty.
            return read_enclosed(file, compressed_rtf.decompress(data), "body.rtf").blocks
    return blocks


def _add_attachment(outline: Outline, storage: Storage, file: File, depth: int) -> list[str]:
    attachment = Properties(storage, _ATTACHMENT_HEADER)
    names = tags.PID_ATTACH_LONG_FILENAME, tags.PID_DISPLAY_NAME, _SHORT_NAME
    name = _text(attachment, *names) or "attachment"
    inner = next((part for part in storage.storages if part.name == _INNER_MESSAGE), None)
    if inner and any(stream.name.startswith("__substg") for stream in inner.streams):
        if file.depth + depth >= limits.MAX_NESTING:
            return [f"{name} was not read: Files are nested more than {limits.MAX_NESTING} deep."]
        return add_document(outline, f"Attachment: {name}", _message(inner, file, depth + 1), name)
    data = None if inner else attachment.binary_prop_value(tags.PID_ATTACH_DATA_BINARY)
    if data is None:
        return [f"{name} was not read: It is a link or an embedded object, not a file."]
    kind = _text(attachment, tags.PID_ATTACH_MIME_TAG)
    if kind.startswith("image/") and (attachment.int_prop_value(_FLAGS) or 0) & _SHOWN_IN_BODY:
        return []
    return add_enclosed(outline, f"Attachment: {name}", file, data, name, kind)
