"""Plain text, Markdown, JSON, subtitles, calendars and records."""

import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.documents import Document, read, read_record_lines
from tests.documents.making import lines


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
        ("prose", "title: Guide", ()),
        ("prose", "author: Ines, Tom", ()),
        ("prose", "date: 2024-01-31", ()),
        ("prose", "Pay $5 at the pier as <your-name>.[^1]", ("Fares",)),
        ("code", "# not a heading", ("Fares",)),
        ("row", "Who: Child | Fare: 2", ("Fares",)),
        ("prose", "[^1]: Cash", ("Notes",)),
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_records(encoding):
    text = '{"_id": 7, "title": "Café", "text": "Open\\u0000late \\ud83d."}\r\n\r\n' + (
        '{"_id": "b", "title": null, "text": "Shut."}'
    )
    records = read_record_lines(io.BytesIO(text.encode(encoding)))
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
    three = [b'{"_id": "a", "text": "x"}', line, b'{"_id": "c", "text": "x"}']
    records = dict(read_record_lines(io.BytesIO(b"\n".join(three))))
    assert words in str(records.pop("line 2"))
    assert [type(record) for record in records.values()] == [Document, Document]


def test_an_empty_records_file_says_so():
    assert [str(error) for _, error in read_record_lines([b"\n"])] == ["The file is empty."]


@pytest.mark.parametrize("heading", ["#\xa0Ferry", "\x1b[32m# Ferry\x1b[0m", "# Ferry\x00"])
def test_stray_characters_do_not_spoil_a_heading(heading):
    assert read(f"{heading}\n\nAt seven.".encode(), "a.md").title == "Ferry"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Pay ~~85~~ 92.", ["Pay [struck out: 85] 92."]),
        ("---\nsite: {town: Aird}\n---\nDry.", ["site: {town: Aird}", "Dry."]),
        ("|a|b|\n|-|-|\n|1|2|3|\n|4|5|", ["a: 1 | b: 2 | 3", "a: 4 | b: 5"]),
        (
            "| | Year | |\n|-|-|-|\n| | 2019 | 2018 |\n| Sales | 4 | 3 |",
            ["Sales | Year 2019: 4 | Year 2018: 3"],
        ),
    ],
)
def test_markdown_loses_nothing(text, expected):
    assert lines(read(text.encode(), "a.md")) == expected


@pytest.mark.parametrize("depth", [40, 80])
def test_a_deep_list_is_read_to_its_end(depth):
    items = "".join(f"{'  ' * level}- Step {level}.\n" for level in range(depth))
    document = read(f"{items}\nThe end.".encode(), "a.md")
    assert document.text.count("Step") == depth
    assert document.text.endswith("The end.")
    assert bool(document.notices) == (depth == 80)


def test_a_table_typed_in_plain_text_keeps_its_columns():
    text = "Sales rose.\n\nRegion   2023   2022\nNorth   1,200    900\nSouth             50"
    assert lines(read(text.encode(), "a.txt")) == [
        "Sales rose.",
        "Region: North | 2023: 1,200 | 2022: 900",
        "Region: South | 2022: 50",
    ]


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.dictionaries(st.sampled_from("abcd"), st.integers(0, 9)), min_size=1))
def test_json_records_make_one_table(records):
    records = [{**record, "id": index} for index, record in enumerate(records)]
    blocks = read(json.dumps(records).encode(), "a.json").blocks
    [columns] = {block.table.columns for block in blocks}
    found = [dict(zip(columns, block.cells, strict=False)) for block in blocks]
    assert [{key: int(cell) for key, cell in row.items() if cell} for row in found] == records


def cues(*texts):
    times = (f"00:{at * 20 // 60:02}:{at * 20 % 60:02}" for at in range(99))
    start = next(times)
    for number, text in enumerate(texts, start=1):
        yield f"{number}\n{start}.000 --> {(start := next(times))}.000\n{text}\n\n"


@pytest.mark.parametrize(
    ("name", "texts", "expected"),
    [
        (
            "a.srt",
            ["Ann Lee: It costs\n460", "<i>pounds.</i>", "And x < 3.", "TOM: Yes.\n- No."],
            [
                "[00:00:00] Ann Lee: It costs 460 pounds.",
                "[00:00:40] Ann Lee: And x < 3.",
                "[00:01:00] TOM: Yes.",
                "[00:01:00] No.",
            ],
        ),
        (
            "a.vtt",
            ["<v.loud Ann>Salt &amp;\npepper: both.</v><v Tom>Good.\n\nNOTE unheard"],
            ["[00:00:00] Ann: Salt & pepper: both.", "[00:00:00] Tom: Good."],
        ),
        (
            "a.vtt",
            [" \nwe<00:00:01.000><c> sail</c>", "we sail\nat nine", "at nine\non Monday"],
            ["[00:00:00] we sail at nine on Monday"],
        ),
    ],
    ids=["speakers before the words", "voices", "rolling captions"],
)
def test_subtitles_are_joined_into_turns(name, texts, expected):
    text = ("WEBVTT\n\n" if name == "a.vtt" else "") + "".join(cues(*texts))
    assert lines(read(text.encode(), name)) == expected


CALENDAR = """BEGIN:VCALENDAR
BEGIN:VEVENT
SUMMARY:Café rota
DTSTART;TZID=Europe/Oslo:20260514T093000
DURATION:PT1H30M
RRULE:FREQ=MONTHLY;INTERVAL=2;BYDAY=2TH;COUNT=4
EXDATE;TZID=Europe/Oslo:20260709T093000
CATEGORIES:Staff,Food
ATTENDEE;CN=Ann Lee:mailto:ann@example.org
ATTENDEE:mailto:tom@example.org
DESCRIPTION:Bring <b>keys</b>.<br>And a pen.
BEGIN:VALARM
DESCRIPTION:Reminder
END:VALARM
END:VEVENT
BEGIN:VEVENT
SUMMARY:Fair
DTSTART;VALUE=DATE:20260601
DTEND;VALUE=DATE:20260603
STATUS:CANCELLED
END:VEVENT
END:VCALENDAR
""".encode()


def test_a_calendar_gives_each_event_in_words():
    folded_in_a_letter = CALENDAR.replace(b"\xc3", b"\xc3\n ")
    assert lines(read(folded_in_a_letter, "a.ics")) == [
        "Café rota",
        "Event: Café rota; Starts: Thursday 2026-05-14 09:30 Europe/Oslo; Lasts: 90 minutes; "
        "Repeats: every 2 months, on the second Thursday, 4 times; "
        "Except on: Thursday 2026-07-09 09:30 Europe/Oslo; "
        "Attendees: Ann Lee <ann@example.org>, tom@example.org; Categories: Staff, Food",
        "Bring keys.",
        "And a pen.",
        "Fair",
        "Event: Fair; Starts: Monday 2026-06-01; Ends: Tuesday 2026-06-02; Status: CANCELLED",
    ]


@pytest.mark.parametrize(
    ("data", "words"),
    [(CALENDAR[:-30], "cut off"), (CALENDAR.replace(b"20260601", b"June"), "not valid")],
    ids=["cut off", "no date"],
)
def test_a_damaged_calendar_is_read_with_a_notice(data, words):
    document = read(data, "a.ics")
    assert "Fair" in document.text
    assert words in document.notices[0]


def test_the_repeated_cells_of_a_sheet_are_held_once():
    rows = "".join(f"{n},North Sea,{n * 7}.5\n" for n in range(500))
    blocks = read(f"Haul,Ground,Tonnes\n{rows}".encode(), "hauls.csv").blocks
    assert len(blocks) == 500 and len({id(block.cells[1]) for block in blocks}) == 1
