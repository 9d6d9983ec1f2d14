import csv
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from core.config import ROOT
from core.documents.document import Block, Outline, Section
from core.documents.older_rows import with_tables
from core.text.scales import scale_of
from core.types import DocumentInfo
from core.workflows.ask.tables.compute import compute
from core.workflows.ask.tables.plan import plan_for
from core.workflows.ask.tables.table import tables_in
from tests.library import ask, stock
from tests.servers.models import ModelServer, prompt_of

ORDERS = """order,customer,region,status,date,price (€),weight_kg
A1,Ines Roe,North,paid,2023-05-01,"1,200.50",3
A2,Ines Roe,South,paid,2024-01-09,100,12
A3,Tom Vale,North,late,2024-02-01,-20.25,
A4,Tom Vale,North East,paid,2024-03-15,300,12
A5,Ada Fenn,South,late,2025-01-02,50,7
Total,,,,,"1,630.25",34"""
TREES = "tree,species,girth_cm\n" + "".join(
    f"T{n},{'Oak' if n % 3 else 'Lime'},{n}\n" for n in range(1, 151)
)


def worked_out(question, text=ORDERS, name="orders.csv", *, as_released=False, scale=None):
    columns, *rows = csv.reader(text.splitlines())
    outline = Outline()
    outline.table([row if len(row) > 1 else Section(row[0]) for row in rows], columns)
    blocks = [replace(block, scale=scale and scale_of(scale, 2)) for block in outline.blocks]
    if as_released:
        blocks = list(with_tables([Block(block.text) for block in blocks], "text/csv"))
    now = datetime.now(UTC)
    document = DocumentInfo(id=1, name=name, passages=1, media_type="text/csv", added_at=now)
    [table] = tables_in(document, blocks)
    plan = plan_for(question, table)
    outcome = plan and table.is_whole and compute(table, plan)
    return outcome and outcome[0]


@pytest.mark.parametrize(
    ("question", "says"),
    [
        ("How many orders are there?", "There are 5 rows of orders.csv. Left out: 1 row of totals"),
        ("How many rows does orders.csv have?", "There are 5 rows"),
        ("How many orders are late?", "2 of all 5"),
        ("How many orders are not paid?", "2 of all 5"),
        ("How many paid orders are from Ines Roe or Ada Fenn?", "2 of all 5"),
        ("How many orders have a price over 100?", "2 of all 5"),
        ("How many orders have a price of at least 1,000?", "1 of all 5"),
        ("How many orders have a price below -5?", "1 of all 5"),
        ("How many orders are over 5 kg?", "3 of all 5"),
        ("How many orders in the North region?", "2 of all 5"),
        ("How many different customers are there?", "3 different"),
        ("What is the total price?", "is 1,630.25, over all 5 rows"),
        ("What's the total price in 2024?", "is 379.75, over the 3 of all 5"),
        ("Sum of price for Tom Vale", "is 279.75"),
        ("What is the average weight?", "is 8.5, over all 5 rows of orders.csv (34 ÷ 4)."),
        ("What is the median price?", "is 100,"),
        ("Which order has the lowest price?", "order: A3"),
        ("What is the largest weight?", "2 rows have it"),
    ],
)
def test_what_is_understood_is_computed(question, says):
    assert says in worked_out(question)
    assert says in worked_out(question, as_released=True)


@pytest.mark.parametrize(
    "question",
    [
        "How many customers are there?",
        "How many orders were cancelled?",
        "How many orders are in the North?",
        "How many orders are late or from the South?",
        "How many orders are paid and late?",
        "How many orders are over 100?",
        "How many orders have a weight over 5 g?",
        "How many orders have a price over $100 million?",
        "How many orders have no weight?",
        "How many orders have a price above the average?",
        "How many orders have a price between 10 and 200?",
        "How many of them are late?",
        "Which customer has the highest price?",
        "What is the total price per region?",
        "What is the second largest price?",
        "What is the total price in March 2024?",
        "What is the total price and weight?",
        "What is the average status?",
    ],
)
def test_what_is_in_any_doubt_is_not(question):
    assert not worked_out(question)


@pytest.mark.parametrize(
    ("rows", "total"),
    [
        ('a,"34,65"\nb,"1.000,10"', "1,034.75"),
        ("a,$3\nb,$4.50", "7.50 $"),
        ("a,0.1\nb,0.2\nc,n/a", "0.3"),
        ("a,1\nb,2\nc,4\n,7", "7"),
        ("a,$3\nb,€4", None),
        ("a,3\nb,about 4", None),
        ("a,1\nb,2\nTotal for spring,3\nc,9", None),
        ("a | b,1\nc,2", "3"),
        ("a,(4.6)\nb,10\nc,−1", "4.4"),
        ("a,412¹\nb,8", "420"),
        ("a,10⁶\nb,8", None),
    ],
)
def test_numbers_and_totals_as_people_write_them(rows, total):
    said = worked_out("What is the total cost?", f"item,cost\n{rows}")
    assert f"is {total}, over" in said if total else not said


def test_a_released_row_that_may_have_been_parted_wrongly_is_not_added_up():
    assert not worked_out("What is the total cost?", "item,cost\na | b,1\nc,2", as_released=True)


def test_a_computed_figure_states_its_scale_and_never_mixes_two():
    sales, scale = "shop,sales\nCoast\nQuay,3\nPier,4\nInland\nMill,5", "In millions"
    said = worked_out("What is the total sales?", sales, scale=scale)
    assert "is 12 million, over all 3 rows" in said and "In millions (stated on page 2)" in said
    assert not worked_out("What is the total sales?", f"{sales}\nPer share,2", scale=scale)


def test_a_released_document_and_rows_longer_than_a_passage_are_computed(app, db, tmp_path):
    story = "It stands by the pond. " * 70
    rows = "".join(f"T{n},{story * (n % 2)},{n}\n" for n in range(1, 5))
    stock(app, tmp_path, {"trees.csv": f"tree,history,girth\n{rows}"})
    assert "is 10, over all 4 rows" in ask(app, "What is the total girth?").text

    stock(app, tmp_path, {"limes.csv": TREES}, "old")
    db.run("update passages set tables = null")
    db.run("update documents set readers_version = 0")
    answer = ask(app, "What is the total girth of the species lime?", collection="old")
    assert "is 3,825, over the 50 of all 150 rows" in answer.text


def test_rows_with_quantities_are_not_counted_as_things():
    table = "kind,quantity\nhex,40\nwing,2"
    assert not worked_out("How many bolts are there?", table, "bolts.csv")


def test_without_a_model_a_figure_is_whole_or_flagged(app, owner, tmp_path):
    stock(app, tmp_path, {"trees.csv": TREES})
    answer = ask(app, "What is the total girth of the limes?")
    assert answer.computed and "is 3,825, over the 50 of all 150 rows" in answer.text
    assert answer.claims[0].citations == [1] and "Lime" in answer.sources[0].passages[0].text

    unsure = ask(app, "What is the total girth of the healthy limes?")
    assert not unsure.computed and "of the 150 rows" in " ".join(unsure.notices)

    stock(app, tmp_path, {"park/trees.csv": TREES.replace("Oak", "Elm")})
    assert not ask(app, "What is the total girth of the limes?").computed
    assert ask(app, "What is the total girth of the limes?", documents=["trees.csv"]).computed

    app.library.add(owner, [str(ROOT / "fixtures/documents/honey-harvest.xlsx")], "honey")
    honey = ask(app, "What is the total honey?", collection="honey")
    assert "173" in honey.text and "346" not in honey.text


def test_a_model_is_never_left_to_add_up_some_rows(open_app, tmp_path):
    with ModelServer() as model:
        app = open_app(**model.env(), LLM_CONTEXT_WINDOW="2048")
        stock(app, tmp_path, {"trees.csv": TREES})
        assert ask(app, "How many trees are oaks?").text.startswith("100 of all 150 rows")
        assert not model.calls

        model.reply("There are 12 [1].")
        answer = ask(app, "How many oak trees need pruning?")
        shown = prompt_of(model.calls[0])
        assert "only some of a table's rows" in shown
        assert f"only {shown.count('girth_cm: ')} of the 150 rows" in " ".join(answer.notices)


@pytest.mark.parametrize(
    ("question", "text", "name"),
    [
        (
            "How many bolts are in the inventory?",
            "item,on_hand\nbolts,500\nnuts,9",
            "inventory.csv",
        ),
        ("How many apples in 2024?", "fruit,year,sold\napples,2024,40\napples,2024,45", "s.csv"),
        ("How many flights are from Paris?", "code,destination\nA1,Paris\nA2,Rome", "flights.csv"),
    ],
)
def test_rows_are_not_counted_where_that_is_another_question(question, text, name):
    assert not worked_out(question, text, name)


def test_a_count_that_the_text_states_beats_the_length_of_a_table(app, tmp_path):
    table = "## Members\n\n| Name | Role |\n|-|-|\n| Ada | Chair |\n| Tom | Clerk |"
    stock(app, tmp_path, {"club.md": f"# Club\n\nThe club has 450 members.\n\n{table}"})
    assert "450" in ask(app, "How many members are there?").text
