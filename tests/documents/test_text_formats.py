"""Plain text, Markdown and records."""

import io

import pytest

from core.documents import Document, read, read_record_lines


@pytest.mark.parametrize(
    ("text", "encodings"),
    [
        ("Café: 5 € – “très” bon.", "utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1252"),
        ("Grüße aus Köln.", "cp1252"),
        ("Паром отходит от пристани каждое утро в семь часов.", "cp1251 koi8_r utf-16-le"),
        ("Příliš žluťoučký kůň úpěl ďábelské ódy, když přišel večer.", "cp1250"),
        ("渡し船は毎朝七時に港を出発します。", "cp932 euc_jp iso2022_jp"),
    ],
)
def test_encodings_are_detected(text, encodings):
    for encoding in encodings.split():
        assert read(text.encode(encoding), "a.txt").text == text, encoding


@pytest.mark.parametrize(
    ("data", "charset", "text", "notice"),
    [
        ("Crème brûlée ".encode() + b"\xff", "utf-8", "Crème brûlée \ufffd", "not valid utf-8"),
        ("Crème brûlée".encode(), "iso-8859-1", "Crème brûlée", None),
        ("“40 µg” at £3".encode("cp1252"), "iso-8859-1", "“40 µg” at £3", None),
        ("Да".encode("koi8_r"), "KOI8-R", "Да", None),
        ("①番".encode("cp932"), "shift_jis", "①番", None),
        ("Grüße aus Köln.".encode("cp1252"), "no-such", "Grüße aus Köln.", "read as cp1252"),
    ],
)
def test_a_declared_charset_holds_unless_the_text_is_unicode(data, charset, text, notice):
    document = read(data, "a.txt", charset=charset)
    assert document.text == text
    assert notice in document.notices[0] if notice else not document.notices


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_wrapped_lines_are_rejoined_and_short_ones_are_not(line_end):
    text = (
        "Ferry\n=====\n\nThe ferry leaves the north pier each morning for\nSkerrow, and returns.\n"
        "Bring:\n- a coat\n- a ticket\n\nAird\nBrae\n"
    )
    document = read(text.replace("\n", line_end).encode(), "a.txt")
    assert document.title == "Ferry"
    assert document.text.split("\n")[1:] == [
        "The ferry leaves the north pier each morning for Skerrow, and returns.",
        *("Bring:", "- a coat", "- a ticket", "Aird", "Brae"),
    ]


def test_markdown():
    text = (
        "---\ntitle: Guide\nauthor: [Ines, Tom]\ndate: 2024-01-31\n---\n# Ferry\n## Fares\n"
        "Pay **$5** at\n[the pier](https://a.example) as <your-name>.[^1]\n\n"
        "```\n# not a heading\n```\n\n| Who | Fare |\n|---|---|\n| Child | 2 |\n\n"
        "## Notes\n[^1]: Cash\n"
    )
    document = read(text.encode(), "a.md")
    assert (document.title, document.author, document.date) == ("Guide", "Ines, Tom", "2024-01-31")
    assert [(b.kind, b.text, b.heading[1:]) for b in document.blocks if b.kind != "heading"] == [
        ("prose", "Pay $5 at the pier as <your-name>.[^1]", ("Fares",)),
        ("code", "# not a heading", ("Fares",)),
        ("row", "Who: Child | Fare: 2", ("Fares",)),
        ("prose", "[^1]: Cash", ("Notes",)),
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_records(encoding):
    lines = '{"_id": 7, "title": "Café", "text": "Open\\u0000late \\ud83d."}\r\n\r\n' + (
        '{"_id": "b", "title": null, "text": "Shut."}'
    )
    records = read_record_lines(io.BytesIO(lines.encode(encoding)))
    assert [(name, record.title, record.text) for name, record in records] == [
        ("7", "Café", "Open late \ufffd."),
        ("b", "", "Shut."),
    ]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (b'{"_id": "b", ', "Not valid JSON"),
        (b"[]", "object on each line"),
        (b'{"text": "x"}', 'no "_id"'),
        (b'{"_id": "b", "title": "x", "body": "y"}', 'no "text"'),
        (b'{"_id": "b", "text": " "}', "is empty"),
        (b'{"_id": "b", "text": ["x"]}', "must be a string"),
        (b'{"_id": "a", "text": "x"}', "already used on line 1"),
    ],
)
def test_a_bad_record_is_named_and_the_rest_are_read(line, words):
    lines = [b'{"_id": "a", "text": "x"}', line, b'{"_id": "c", "text": "x"}']
    records = dict(read_record_lines(io.BytesIO(b"\n".join(lines))))
    assert words in str(records.pop("line 2"))
    assert [type(record) for record in records.values()] == [Document, Document]


def test_an_empty_records_file_says_so():
    assert [str(error) for _, error in read_record_lines([b"\n"])] == ["The file is empty."]


@pytest.mark.parametrize("heading", ["#\xa0Ferry", "\x1b[32m# Ferry\x1b[0m", "# Ferry\x00"])
def test_stray_characters_do_not_spoil_a_heading(heading):
    assert read(f"{heading}\n\nAt seven.".encode(), "a.md").title == "Ferry"
