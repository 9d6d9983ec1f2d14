"""Mail, books and archives."""

from email.message import EmailMessage

import pytest

from core.documents import archive, limits, read
from core.errors import Unreadable
from tests.documents.making import lines, zipped


def message(subject, text):
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "Zoë Roe <zoe@example.org>", subject
    mail.set_content(text)
    return mail


def test_attachments_are_read_or_reported():
    mail = message("Kiln", "See below.")
    mail.add_alternative("<p>See <b>below</b>.</p>", subtype="html")
    mail.add_attachment(message("Earlier", "It is hot."))
    mail.add_attachment(zipped({"t.csv": "a,b\n1,2"}), "application", "zip", filename="z.zip")
    mail.add_attachment(bytes(range(256)), "application", "octet-stream", filename="x.bin")
    document = read(mail.as_bytes(), "saved")
    assert (document.title, document.author) == ("Kiln", "Zoë Roe")
    assert lines(document).count("See below.") == 1
    assert "It is hot." in lines(document)
    assert document.blocks[-1].text == "a: 1 | b: 2"
    assert document.blocks[-1].heading[:2] == ("Kiln", "Attachment: z.zip")
    [notice] = document.notices
    assert notice.startswith("x.bin was not read: Unsupported")


def test_a_mailbox_with_raw_headers():
    one = "From a@example.org Mon Mar  9 10:12:00 2026\nFrom: a\nSubject: {}\n\nText.\n\n"
    document = read((one.format("Café") + one.format("Two")).encode(), "a.mbox")
    assert [block.text for block in document.blocks if block.kind == "heading"] == ["Café", "Two"]


def test_a_book_follows_its_spine():
    items = "<item id='a' href='a%20a.xhtml'/><item id='b' href='b.xhtml'/><item id='c' href='c'/>"
    spine = "".join(f"<itemref idref='{key}'/>" for key in "bac")
    parts = {
        "META-INF/container.xml": "<c><rootfile full-path='o/p.opf'/></c>",
        "o/p.opf": f"<p><metadata><title>Tides</title></metadata>{items}{spine}</p>",
        "o/a a.xhtml": "<html><head><title/></head><body><p>Second.</p></body></html>",
        "o/b.xhtml": "<h1>One</h1><p>Fir<span epub:type='pagebreak'>7</span>st.</p>",
    }
    document = read(zipped(parts), "a.zip")
    assert (document.title, lines(document)) == ("Tides", ["One", "First.", "Second."])
    assert "missing" in document.notices[0]
    parts["META-INF/encryption.xml"] = "<e><CipherReference URI='o/b.xhtml'/></e>"
    with pytest.raises(Unreadable, match="DRM"):
        read(zipped(parts), "a.epub")


def test_member_paths_are_tidied_and_clutter_is_left_out():
    data = zipped({"../a.txt": "a", "d\\b.txt": "b", "__MACOSX/._a.txt": "x", "d/": ""})
    assert list(archive.members(data)) == [(("a.txt",), b"a"), (("d/b.txt",), b"b")]


def test_nesting_is_bounded():
    data = zipped({"a.txt": "a"})
    for _ in range(limits.MAX_NESTING):
        data = zipped({"in.zip": data})
    [(_, error)] = archive.members(data)
    assert "nested more than" in str(error)


def test_nested_archives_share_one_limit_on_size(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_MB", 1)
    inner = zipped({"a.txt": "a" * 700_000})
    first, second = archive.members(zipped({"1.zip": inner, "2.zip": inner}))
    assert isinstance(first[1], bytes)
    assert "unpacks to more than 1 MB" in str(second[1])


def test_a_member_that_understates_its_size_is_refused():
    size = (100_000).to_bytes(4, "little")
    data = zipped({"a.txt": "a" * 100_000}).replace(size, (9).to_bytes(4, "little"))
    [(_, error)] = archive.members(data)
    assert "damaged" in str(error)
