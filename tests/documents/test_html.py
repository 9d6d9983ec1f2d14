import pytest

from core.documents import read


def page(html):
    return read(html.encode(), "page.html")


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<p>Hi.", "Hi."),
        pytest.param("<font>a " * 800, " ".join("a" * 800), id="unclosed tags"),
        ("<title>T</title><main>No body tag.</main>", "No body tag."),
        ("Just <b>wo</b>rds", "Just words"),
        ("<p>One\n  line<br>Two</p></html><p>Three", "One line\nTwo\nThree"),
        ("<nav><a href=a>Only links</a></nav>", "Only links"),
        ("<p>Up to 2<sup>31</sup> on the 1<sup>st</sup>", "Up to 2³¹ on the 1st"),
        ("<ol start=3><li><p>Mix<li>Bake</ol>", "3. Mix\n4. Bake"),
        ("<dl><dt>Ebb<dd><p>The falling tide.</dl>", "Ebb: The falling tide."),
        ("<pre>if a:\n    <b>b</b>[1]</pre>", "if a:\n    b[1]"),
        ("<p>A tide table.<section id=cookies><p>Bake.</section>", "A tide table.\nBake."),
        ("<div class='has-nav'><p>All of the text.</div>", "All of the text."),
        ("<article>First post.</article><article>Next post.</article>", "First post.\nNext post."),
        ("CO<sub>2</sub> fell<sup><a href=#n>[1]</a></sup>", "CO₂ fell[1]"),
        ("<style>.c3{vertical-align:super}</style><p>10<span class=c3>-6</span>", "10⁻⁶"),
        ("Net<span style='font-size:6pt;position:relative;top:-3pt'>(1)</span>", "Net⁽¹⁾"),
        ("<p>Fee <s>8<b>5</b></s>92", "Fee [struck out: 85]92"),
        ("<del><p>Old.</p></del><p>New.", "[struck out: Old.]\nNew."),
        ("<p style='text-decoration: line-through'>Old.", "[struck out: Old.]"),
        ("40 <font face=Symbol>m</font>g", "40 μg"),
        ("2<math><mfrac><mn>1</mn><mn>2</mn></mfrac><annotation>x</annotation></math>", "2 1/2"),
        ("<math><mi>f</mi><mfenced><mi>x</mi><mi>y</mi></mfenced></math>", "f(x, y)"),
        ("<math><a0<>x</math>", "x"),
        ("<math><math><mi>x", "x"),
        ("<p>So <script type='math/tex'>a^2</script>.", "So a^2."),
        ("<ol type=a><li>Rent<li value=5>Fees</ol>", "a. Rent\ne. Fees"),
        ("<ol style='list-style-type:upper-roman' start=4><li>Term</ol>", "IV. Term"),
        ("<table><tr><td><td>(1)<td>Includes leases.</table>", "(1) Includes leases."),
        ("<table><tr><td><h1>Laid out</h1><td><p>Text.</table>", "Laid out\nText."),
    ],
)
def test_text(html, text):
    assert page(html).text == text


def test_a_news_page_gives_its_story_and_byline():
    document = page("""<html><head><title>Weir reopens</title>
        <script type="application/ld+json">
        {"@graph": [{"datePublished": "2025-03-04T09:00", "author": [{"name": "Ines Roe"}]}]}
        </script></head><body>
        <div><a href=/>Home</a> <a href=/s>Sport</a> <a href=/w>Weather</a></div>
        <div><h1>Weir reopens</h1><div class="share-bar">Share this</div>
        <div class="story-body"><p>The weir reopened on Monday after two years of repairs to its
        gates, the river trust said.</p>
        <ul><li><a href=1>Plan</a><li><a href=2>Cost</a><li><a href=3>Map</a></ul></div></div>
        <aside>Most read</aside><div id="comments">First!</div><footer>Contact us</footer>""")
    assert (document.author, document.date) == ("Ines Roe", "2025-03-04")
    starts = [block.text[:8] for block in document.blocks]
    assert starts == ["Weir reo", "The weir", "Plan", "Cost", "Map"]


def test_a_signature_heads_its_description_and_nothing_after():
    document = page("""<h1>tides<a class="headerlink" href="#">¶</a></h1>
        <dl><dt id="Port">class Port(name)</dt><dd><p>A port.</p>
          <dl><dt id="Port.low">low(day)</dt><dd>Low water.
            <div class="note"><h3>Note</h3><p>In UTC.</p></div></dd></dl>
        </dd></dl><p>That is all.</p>""")
    assert [(block.text, block.heading) for block in document.blocks if block.kind == "prose"] == [
        ("A port.", ("tides", "class Port(name)")),
        ("Low water.", ("tides", "class Port(name)", "low(day)")),
        ("Note: In UTC.", ("tides", "class Port(name)", "low(day)")),
        ("That is all.", ("tides",)),
    ]


def test_rows_carry_their_column_names_through_merged_cells():
    document = page("""<table>
        <tr><th rowspan=2>Port<th colspan=2>Water<tr><th>Low<th>High
        <tr><td rowspan=2>Aird<td>6<td>12<tr><td><td>13</table>""")
    assert [(block.kind, block.text) for block in document.blocks] == [
        ("row", "Port: Aird | Water Low: 6 | Water High: 12"),
        ("row", "Port: Aird | Water High: 13"),
    ]


def test_a_function_table_keeps_signature_and_meaning_in_one_row():
    document = page("""<table><thead><tr><th>Function</thead>
        <tbody><tr><td><p>abs ( x )</p><p>Absolute value</p></table>""")
    assert document.blocks[-1].text == "abs ( x ) | Absolute value"


def test_the_heading_that_repeats_the_title_heads_the_whole_page():
    document = page("<title>VACUUM</title><h2>VACUUM</h2><h2>Parameters</h2><p>FULL")
    assert document.blocks[-1].heading == ("VACUUM", "Parameters")


STORY = "<p>" + "The inn has stood beside the lock since the canal opened. " * 12 + "</p>"
LINKS = "<a href=/a>Otters return</a> <a href=/b>Lock shut</a> <a href=/c>New pilot</a>"


@pytest.mark.parametrize(
    ("html", "is_kept"),
    [
        ("<div class=menu><p>Marker pie, £13.00</div>", True),
        ("<div id=share-capital><h2>Marker</h2><p>Four hundred issued.</div>", True),
        ("<table class=related-parties><tr><td>Marker<td>Loan</table>", True),
        (
            "<div class=table-footer>Marker: all amounts are before tax.</div>",
            True,
        ),
        (
            "<aside><p>Marker: the lock is the deepest on the canal.</aside>",
            True,
        ),
        (f"<div class=menu>Marker {LINKS}</div>", False),
        ("<div class=share>Share Marker</div>", False),
        ("<div class=market-share>Marker leads in Wales</div>", True),
        ("<ul class=menu><li>Marker roll<li>Soup</ul>", True),
        (f"<div id=cookies>Marker {'We use them. ' * 9}<button>Accept</button></div>", False),
        (f"<div><h3>Marker</h3>{LINKS}</div>", False),
        ("<div><h3><a href=/a>Marker</a></h3><p>They were seen at the weir.</div>", False),
    ],
)
def test_what_a_part_holds_counts_for_more_than_its_name(html, is_kept):
    assert ("Marker" in page(f"<main><div>{STORY}</div>{html}</main>").text) == is_kept


def test_a_filing_gives_headings_and_figures_under_their_periods():
    bold = "<span style='font-weight:700'>{}</span>".format
    top = "<div><a href=#toc>Table of Contents</a></div>"
    document = page(f"""{top * 3}<div>{bold("STATEMENTS OF INCOME")}</div>
        <div>{bold("(In millions)")}</div><ix:nonNumeric><table>
        <tr><td><td colspan=6>{bold("Year ended June 30,")}
        <tr><td><td colspan=3>{bold(2023)}<td colspan=3>{bold(2022)}
        <tr><td>Revenues:<td colspan=3><td colspan=3>
        <tr><td><p>Products</p><td>$<td>3,891&nbsp;<td><td>$<td>3,500<td>
        <tr><td>Other<td colspan=2>(46<td>)<td style='display:none'><td colspan=2>12<td>
        </table></ix:nonNumeric>""")
    *_, products, other = document.blocks
    assert products.table.columns[1:] == ("Year ended June 30, 2023", "Year ended June 30, 2022")
    assert products.cells == ("Products", "$3,891", "$3,500")
    assert (other.cells, other.section) == (("Other", "(46)", "12"), "Revenues:")
    assert (other.heading, other.scale.unit) == (("STATEMENTS OF INCOME",), "millions")
    assert "Contents" not in document.text


def test_a_table_keeps_its_caption_its_foot_and_the_table_inside_it():
    document = page("""<table><caption>Rooms</caption>
        <thead><tr><td>Room<td>Rates</thead><tfoot><tr><td>Yard<td>2</tfoot>
        <tbody><tr><td>Hall<td><table><tr><th>Day<th>Night<tr><td>10<td>20</table></table>""")
    assert document.text.split("\n") == [
        "Rooms",
        "Room: Hall | Rates: Day: 10, Night: 20",
        "Room: Yard | Rates: 2",
    ]
    assert document.blocks[-1].table.caption == "Rooms"


def test_labels_down_the_side_are_not_taken_for_column_names():
    document = page("<table><tr><th>Born<td>Aird<tr><th>Died<td>Brae<tr><th>Buried<td>Cove</table>")
    assert [block.cells for block in document.blocks] == [
        ("Born", "Aird"),
        ("Died", "Brae"),
        ("Buried", "Cove"),
    ]
