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
        ("<p>Up to 2<sup>31</sup> on the 1<sup>st</sup>", "Up to 2^31 on the 1st"),
        ("<ol start=3><li><p>Mix<li>Bake</ol>", "3. Mix\n4. Bake"),
        ("<dl><dt>Ebb<dd><p>The falling tide.</dl>", "Ebb: The falling tide."),
        ("<pre>if a:\n    <b>b</b>[1]</pre>", "if a:\n    b[1]"),
        ("<p>A tide table.<section id=cookies><p>Bake.</section>", "A tide table.\nBake."),
        ("<div class='has-nav'><p>All of the text.</div>", "All of the text."),
        ("<article>First post.</article><article>Next post.</article>", "First post.\nNext post."),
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
