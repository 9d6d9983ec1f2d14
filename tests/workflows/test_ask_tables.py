import csv
import json
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from core.config import ROOT
from core.documents.document import Block, Outline, Section
from core.documents.older_rows import with_tables
from core.engine.walk.tables import look_at_tables, stated, with_rows
from core.engine.walk.tables.compute import compute
from core.engine.walk.tables.plan import Plan, Unclear
from core.engine.walk.tables.rules import plan_for
from core.engine.walk.tables.table import tables_in
from core.engine.walk.tools import tools_for
from core.jobs.steps import DirectSteps
from core.llm import Meter
from core.retrieval.recutting import blocks_of
from core.store.library import documents, passages
from core.text.scales import scale_of
from core.types import DocumentInfo, Question
from tests.library import ask, stock
from tests.servers.models import ModelServer, prompt_of

ORDERS = """order,customer,region,status,date,price (€),weight_kg
A1,Ines Roe,North,paid,2023-05-01,"1,200.50",3
A2,Ines Roe,South,paid,2024-01-09,100,12
A3,Tom Vale,North,late,2024-02-01,-20.25,
A4,Tom Vale,North East,paid,2024-03-15,300,12
A5,Ada Fenn,South,late,2025-01-02,50,7
Total,,,,,"1,630.25",34"""
LEDGER = """Date,Payee,Category,Amount
04/01/2026,Hall trust,Rent,"$1,200.00"
04/15/2026,Print shop,Printing,$86.50
05/01/2026,Hall trust,Rent,"$1,200.00"
05/09/2026,Print shop,Printing,($20.00)
05/20/2026,Coach firm,Travel,$430.00"""
TREES = "tree,species,girth_cm\n" + "".join(
    f"T{n},{'Oak' if n % 3 else 'Lime'},{n}\n" for n in range(1, 151)
)


def worked_out(question, text=ORDERS, name="orders.csv", *, as_released=False, scale=None):
    """`question` may be a plan instead."""
    columns, *rows = csv.reader(text.splitlines())
    outline = Outline()
    outline.table([row if len(row) > 1 else Section(row[0]) for row in rows], columns)
    blocks = [replace(block, scale=scale and scale_of(scale, 2)) for block in outline.blocks]
    if as_released:
        blocks = list(with_tables([Block(block.text) for block in blocks], "text/csv"))
    now = datetime.now(UTC)
    document = DocumentInfo(id=1, name=name, passages=1, media_type="text/csv", added_at=now)
    [table] = tables_in(document, blocks)
    is_plan = isinstance(question, dict)
    plan = Plan(**question) if is_plan else table.is_plain and plan_for(question, table)
    try:
        return plan and "\n".join(statement.text for statement in compute(table, plan))
    except Unclear:
        return None


def figures(*written):
    return [
        dict(zip(("operation", "column"), each.split(" ", 1), strict=False)) for each in written
    ]


def where(column, test, *values):
    return {"column": column, "test": test, "values": list(values)}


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
        ("Which order has the lowest price?", "in the row “A3, Tom Vale"),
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
        ("a,$3\nb,$4.50", "$7.50"),
        ("a,0.1\nb,0.2\nc,n/a", "0.3"),
        ("a,1\nb,2\nc,4\n,7", "7"),
        ("a,$3\nb,€4", None),
        ("a,3\nb,about 4", None),
        ("a,1\nb,2\nTotal for spring,3\nc,9", "12"),
        ("a,1\nb,2\nTotal Oil,4\nc,9", None),
        ("a | b,1\nc,2", "3"),
        ("a,(4.6)\nb,10\nc,−1", "4.4"),
        ("a,412¹\nb,8", "420"),
        ("a,10⁶\nb,8", None),
        ("a,1’250.50\nb,1\u202f000", "2,250.50"),
    ],
)
def test_numbers_and_totals_as_people_write_them(rows, total):
    said = worked_out("What is the total cost?", f"item,cost\n{rows}")
    assert f"is {total}, over" in said if total else not said


@pytest.mark.parametrize(
    ("rows", "total", "read_as"),
    [
        ("Büromöbel,1.250\nDruckerzubehör,980\nGebäudereinigung,2.000", "4,230", "1250"),
        ("Copper wire,1.250\nSteel sheet,2", "3.250", "1.25"),
        ("Copper wire,1.250\nSteel sheet,2.5", "3.750", None),
        ('Copper wire,"1,250"\nSteel sheet,2', "1,252", None),
    ],
)
def test_a_decimal_mark_that_no_number_shows_is_the_languages_and_is_stated(rows, total, read_as):
    said = worked_out("What is the total cost?", f"item,cost\n{rows}")
    assert f"is {total}, over" in said
    assert f"“1.250” was read as {read_as}." in said if read_as else "was read as" not in said


@pytest.mark.parametrize(
    ("question", "says"),
    [
        ("What is the total amount for Printing in the club ledger?", "is $66.50,"),
        ("How much did the club spend on printing?", "is $66.50,"),
        ("What is the net amount spent on travel and printing?", "is $496.50,"),
        ("What did printing cost us altogether, according to the ledger?", "is $66.50,"),
        ("How much have we paid the print shop in 2026?", "is $66.50,"),
        ("What does the rent come to in club-ledger.csv?", "is $2,400.00,"),
        ("What was the smallest payment in the ledger?", "is -$20.00,"),
        ("How many payments to the hall trust are there?", "2 of all 5"),
        ("How much does rent cost?", None),
        ("How much was the rent?", None),
        ("How much did we receive from the print shop?", None),
        ("What is the total for printing in the school ledger?", None),
    ],
)
def test_everyday_words_for_a_table_s_one_amount(question, says):
    said = worked_out(question, LEDGER, "club-ledger.csv")
    assert says in said if says else not said


@pytest.mark.parametrize(
    "text",
    [
        "for,way,amount\nfairs,in,$5\nfairs,out,$7\nrent,out,$9\nrent,out,$9",
        "for,unit price\nfairs,$5\nfairs,$7",
        "for,net,tax\nfairs,$5,$1\nfairs,$7,$2",
        "for,hours\nfairs,5\nfairs,7",
    ],
)
def test_spending_is_not_guessed_at(text):
    assert not worked_out("How much did we spend on fairs?", text, "accounts.csv")


BY_REGION = {"groups": [{"column": "region"}]}


@pytest.mark.parametrize(
    ("plan", "says"),
    [
        (
            BY_REGION | {"figures": figures("sum price (€)", "count")},
            "\nNorth: total of price (€) 1,180.25; 2 rows\nSouth: total of price (€) 150; 2 rows",
        ),
        (
            BY_REGION | {"figures": figures("count"), "order": "highest", "limit": 1},
            "the 2 highest of 3. Left out: 1 row of totals.\nNorth: 2 rows\nSouth: 2 rows",
        ),
        (BY_REGION | {"figures": figures("share")}, "North East: 20% (1 ÷ 5)"),
        (
            {"groups": [{"column": "date", "by": "quarter"}], "figures": figures("sum weight_kg")},
            "1 row with no weight_kg.\n2023 Q2: 3\n2024 Q1: 24\n2025 Q1: 7",
        ),
        ({"figures": figures("smallest price (€)"), "limit": 2}, "-20.25\nA5, Ada Fenn, South"),
        (
            {"figures": [{"operation": "sum", "column": "price (€)", "times": "weight_kg"}]},
            "price (€) × weight_kg is 8,751.50,",
        ),
        (
            {
                "filters": [where("date", ">=", "2024-02"), where("region", "contains", "north")],
                "figures": figures("distinct order", "share"),
            },
            "“A3”, “A4”. Left out: 1 row of totals.\nThe share of rows is 40%",
        ),
        ({"filters": [where("weight_kg", "empty")], "figures": figures("count")}, "1 of all 5"),
        ({"filters": [where("status", "=", "overdue")], "figures": figures("count")}, None),
        ({"filters": [where("region", ">", "5")], "figures": figures("count")}, None),
        ({"filters": [where("status", "=")], "figures": figures("count")}, None),
        ({"figures": figures("sum cost")}, None),
        ({"figures": figures("sum date")}, None),
        ({"figures": figures("sum price (€)"), "limit": 2}, None),
    ],
)
def test_a_plan_is_carried_out_as_it_stands_or_not_at_all(plan, says):
    said = worked_out(plan)
    assert says in said if says else not said


def test_days_and_months_that_read_either_way_give_only_a_year():
    def by(period, text):
        plan = {"groups": [{"column": "Date", "by": period}], "figures": figures("count")}
        return worked_out(plan, text)

    either_way = "\n".join(line for line in LEDGER.split("\n") if line[3:5] not in ("15", "20"))
    assert "2026-04: 2 rows\n2026-05: 3 rows" in by("month", LEDGER)
    assert "2026: 3 rows" in by("year", either_way) and not by("month", either_way)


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


def highlighted(answer):
    [source] = answer.sources
    return [
        [source.passages[span.index].text[span.start : span.end] for span in claim.spans]
        for claim in answer.claims
    ]


def test_a_model_is_never_left_to_add_up_some_rows(open_app, tmp_path):
    with ModelServer() as model:
        app = open_app(**model.env(), ANSWER_CONTEXT_TOKENS="1000")
        stock(app, tmp_path, {"trees.csv": TREES})

        def asked(question, *replies):
            model.requests.clear()
            for reply in replies:
                model.reply(json.dumps(reply) if isinstance(reply, dict) else reply)
            answer = ask(app, question, depth="quick")
            assert len(model.calls) == len(replies)
            return answer

        assert asked("How many trees are oaks?").text.startswith("100 of all 150 rows")

        plan = {"tables": [1], "groups": [{"column": "species"}], "leave_out": [1]}
        answer = asked(
            "Total girth per kind, T1 aside?", plan | {"figures": figures("sum girth_cm")}
        )
        assert answer.computed and "Left out: “T1, Oak”" in answer.text
        assert "Oak: 7,499" in answer.text and "Lime: 3,825" in answer.text

        wrong = {"tables": [1], "figures": figures("count")}
        for reply in ("Twelve.", {"tables": [1]}, wrong | {"having": 2}, wrong | {"tables": [7]}):
            answer = asked("How many oak trees need pruning?", reply, "There are 12 [1].")
            shown = prompt_of(model.calls[1])
            assert "only some of a table's rows" in shown and not answer.computed
            assert f"only {shown.count('girth_cm: ')} of the 150 rows" in " ".join(answer.notices)

        assert not asked("Is any oak named T7?", {"tables": []}, "T7 is an oak [1].").notices
        assert not asked("How much girth has T7?", "T7 has a girth of 7 cm [1].").notices


def test_a_statement_is_left_to_the_writer_unless_a_model_wants_its_rows(open_app, monkeypatch):
    with ModelServer() as model:
        app = open_app(**model.env())
        app.library.add(
            app.accounts.owner(), [str(ROOT / "fixtures/misreads/bakery-cash-flows.pdf")]
        )
        model.responder = lambda _: "The sources do not say."
        answer = ask(app, "How much did the bakery spend in total on ovens?", depth="quick")
        assert len(model.calls) == 1 and not answer.notices

        plan = {"tables": [1], "leave_out": [6], "figures": figures("sum 2025")}
        plan["filters"] = [where("(section)", "contains", "investing")]

        def as_planned(query, question, found, tools):
            found.needs_every_row = True
            return look_at_tables(query, question, found, tools)

        monkeypatch.setattr("core.engine.walk.tables.look_at_tables", as_planned)
        model.reply(json.dumps(plan))
        answer = ask(app, "What did the bakery's investing add up to in 2025?", depth="quick")
        assert "is -2,635 thousand, over the 2 of all 5 rows" in answer.text
        assert "“Net change in cash”. Scale: in thousands (stated on page 1)" in answer.text


def test_each_part_of_a_result_points_at_its_own_rows(app, tmp_path):
    stock(app, tmp_path, {"club-ledger.csv": LEDGER})
    db = app.context.db
    [document] = app.library.documents(app.accounts.owner())
    stored = passages.of_document(db, document.id)
    [table] = tables_in(document, blocks_of(documents.text(db, document.id), stored))
    plan = Plan(groups=[{"column": "Category"}], figures=figures("sum Amount"), order="lowest")
    tools = tools_for(
        app.context, app.accounts.owner().id, Question(text=""), DirectSteps(), Meter()
    )
    answer = stated(with_rows(compute(table, plan), stored), [], tools)
    every, printing, travel, rent = highlighted(answer)
    assert len(every) == 5 and len(travel) == 1 and len(rent) == 2
    assert [row.rpartition(" ")[2] for row in printing] == ["$86.50", "($20.00)"]
    assert answer.text[answer.claims[1].start : answer.claims[1].end] == "Printing: $66.50 [1]"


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
