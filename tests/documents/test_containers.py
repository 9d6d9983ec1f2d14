"""Mail, books and archives."""

from email.message import EmailMessage

import pytest

from core.config import ROOT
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


@pytest.mark.parametrize(
    "saved",
    [
        lambda data: data.replace(b"\n", b"\r"),
        lambda data: data.replace(b"=\n", b"= \n").replace(b"printable", b"printable "),
        lambda data: data.decode().encode("utf-16"),
    ],
    ids=["returns", "trailing spaces", "UTF-16"],
)
def test_a_message_reads_the_same_however_it_was_saved(saved):
    mail, text = message("Kiln", ""), " ".join(["Crème brûlée at £4."] * 9)
    mail.set_content(text, charset="cp1252", cte="quoted-printable")
    assert lines(read(saved(mail.as_bytes()), "a.eml"))[-1] == text


def test_an_outlook_message_gives_its_people_its_table_and_its_attachments():
    document = read((ROOT / "fixtures/documents/slate-order.msg").read_bytes(), "saved")
    assert (document.title, document.author) == ("Slate order", "Zoë Roe")
    assert lines(document)[1:] == [
        "From: Zoë Roe; To: Tom Lea <tom@example.org>; Cc: yard@example.org; "
        "Date: Mon, 09 Mar 2026 10:12:00 +0000",
        *("Prices:", "Slate: Blue | Each: £4", "Slate: Grey | Each: £3"),
        *("Attachment: stock.csv", "slate: Blue | left: 40"),
        *("Attachment: Earlier", "Roof", "The roof leaks."),
    ]
    [notice] = document.notices
    assert notice.startswith("plan.docx was not read")


@pytest.mark.parametrize(
    ("page", "text"),
    [("<p>Tides.<iframe src=b></iframe>", "Tides."), ("<frameset><frame src=b>", "Framed.")],
)
def test_a_saved_page_is_read_as_a_page(page, text):
    saved = EmailMessage()
    for address, html in (("a", page), ("b", "<p>Framed.")):
        saved.add_related(html, subtype="html", headers=[f"Content-Location: {address}"])
    assert read(saved.as_bytes(), "a.mht").text == text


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
