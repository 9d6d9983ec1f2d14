import lxml.html

from core.types import Step
from core.ui.answer.turn import render_answer, render_trail
from core.ui.research import without_line
from tests.reports import checked


def test_a_report_of_quotations_has_chips_that_find_their_passage_and_no_verdicts():
    answer = checked("> “The bridge opened in 1932.” [1]", kind="report", mode="extractive")
    page = lxml.html.fromstring(render_answer("turn", answer))
    assert page.xpath("//blockquote//button/@data-passages") == ["1"]
    assert not page.xpath("//*[@data-mark] | //*[@data-verdict] | //*[@class='sb-tally']")


def test_steps_stand_under_their_sub_question_as_text():
    steps = [
        Step(number=1, tool="search_web", input="whole", results=1),
        Step(number=2, sub_question=1, tool="<img src=x>", error="No such tool."),
        Step(number=3, sub_question=1, tool="search_web", input="again", repeated=True),
    ]
    page = lxml.html.fromstring(render_trail(["<b>One</b>?", "Two?"], steps))
    first, second = (item.text_content() for item in page.xpath("//ol/li"))
    assert first == "<b>One</b>?"
    assert "<img src=x>" in second and "No such tool." in second and "not run again" in second
    assert page.xpath("string(ul)") == "Searched the web for whole · 1 passage"


def test_removing_a_sub_question_keeps_what_later_ones_refer_to():
    lines = [
        "Who built it?",
        "What is it?",
        "Who owns it?",
        "Did (answer 1), (answer 2) and (answer 3) meet at #4?",
    ]
    assert without_line(lines, 1)[-1] == "Did (answer 1), (What is it?) and (answer 2) meet at #4?"
