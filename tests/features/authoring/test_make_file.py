import csv
from datetime import datetime
from pathlib import Path

import docx
import openpyxl
import pptx
import pytest
from PIL import Image

from assistant.core.approval import Verdict
from assistant.core.events import Progress
from assistant.core.messages import ToolCall
from assistant.core.recovery import execute
from assistant.features.authoring.content import Piece, Point, Section, Table
from assistant.features.authoring.tools import make_file
from assistant.system.undo.restoring import undo_last
from tests.fakes.model import ScriptedModel, ScriptedUser


@pytest.fixture
def make(make_turn):
    def run(request, *replies, path="", small=False, **turn):
        turn = {"yes": "user" not in turn, "typed": f"{request} {path}".strip()} | turn
        turn = make_turn(ScriptedModel(*replies, small=small), tools=[make_file], **turn)
        return execute(turn, ToolCall("make_file", {"request": request, "path": path}))

    return run


def piece(sections, points=3, text="Some words."):
    listed = [Point(f"Label {number}", text) for number in range(points)]
    return Piece("Title", "Subtitle", [Section(f"Heading {n}", f"Message {n}.", listed) for n in range(sections)])


def words(path):
    return [[shape.text for shape in slide.shapes if shape.text] for slide in pptx.Presentation(path).slides]


def cells(path):
    return [list(row) for row in openpyxl.load_workbook(path).active.values]


@pytest.mark.parametrize("count", [1, 2, 6, 7, 10, 30])
def test_exactly_the_slides_asked_for_each_titled_and_within_its_edges(make, count):
    assert make(f"{count} slides on bees", piece(30, points=count % 7)).status == "ok"
    deck = pptx.Presentation("bees.pptx")
    assert len(deck.slides) == count
    for slide in deck.slides:
        assert slide.shapes.title.text
        assert all(each.text for each in slide.placeholders)
        assert all(
            s.left + s.width <= deck.slide_width + 1 and s.top + s.height <= deck.slide_height for s in slide.shapes
        )


def test_long_text_is_set_smaller(make):
    def size(name):
        shape = next(each for each in pptx.Presentation(name).slides[0].shapes if each.text.startswith("word"))
        return shape.text_frame.paragraphs[0].runs[0].font.size

    make("one slide", piece(1, text="word\x00"), path="short.pptx")
    make("one slide", piece(1, text="word " * 60), path="long.pptx")
    assert size("long.pptx") < size("short.pptx")


def test_a_small_model_writes_a_slide_at_a_time_from_the_users_own_words(make, events):
    cover = {"title": "Bees", "subtitle": "A short tour"}
    topics = {"topics": ["1. Hives", "hives", "Conclusion", "Wax", "Honey"]}
    stuck = {"message": "Wax is wax.", "points": [{"label": "Wax", "text": "It is wax."}] * 4}
    cut_off = ("Bees dance. " + "and on " * 30 + "x").replace(
        "Bees dance.", "Bees dance to tell the rest where the flowers are."
    )
    slide = {
        "message": cut_off[:170],
        "points": [{"label": f"Point {n}", "text": f"they keep {n}"} for n in (1, 1, 2, 3)],
    }
    result = make(
        "slides", cover, topics, slide, stuck, slide, small=True, typed="three slides on bees, saved as b.pptx"
    )
    assert result.final
    _, hives, honey = words("b.pptx")
    assert {"Hives", "Bees dance to tell the rest where the flowers are.", "They keep 1."} <= set(hives)
    assert "Honey" in honey
    assert [each for each in hives if each.startswith("Point")] == ["Point 1", "Point 2", "Point 3"]
    assert [each.done for each in events if isinstance(each, Progress) and each.label] == [0, 1, 2, 2]


def test_it_asks_before_the_model_works_and_can_be_undone(make):
    assert make("slides on bees", yes=False).status == "denied"
    make("slides on bees", piece(5))
    undo_last(Path.cwd())
    assert not list(Path().iterdir())


def test_only_a_file_that_the_user_names_is_replaced(make):
    Path("bees.docx").write_text("mine")
    assert "bees-2.docx" in make("a report", piece(1), path="bees.docx", typed="write a report").text
    assert Path("bees.docx").read_text() == "mine"
    user = ScriptedUser(Verdict("once"))
    make("a report", piece(1), path="bees.docx", user=user)
    assert "replaces" in " ".join(user.asked[0].warnings)
    assert [each.text for each in docx.Document("bees.docx").paragraphs][2:5] == [
        "Heading 0",
        "Message 0.",
        "Label 0: Some words.",
    ]


def test_a_file_saved_meanwhile_is_not_replaced(make):
    make("a report", lambda request: (Path("a.md").write_text("mine"), piece(1))[1], path="a.md")
    assert (Path("a.md").read_text(), Path("a-2.md").read_text()[:7]) == ("mine", "# Title")


def test_the_model_cannot_choose_to_write_or_read_outside(make, tmp_path):
    (tmp_path / "a.csv").write_text("a,b\nc,1")
    assert make("a report", path=str(tmp_path / "a.docx"), typed="a report").status == "denied"
    user = ScriptedUser(Verdict("declined"))
    assert make(f"a chart of {tmp_path}/a.csv", typed="a chart", user=user).status == "denied"
    assert "a.csv" in user.asked[0].summary


def test_a_named_file_is_the_material(make):
    Path("my notes.txt").write_text("Bees sleep.")

    def reply(request):
        assert "Bees sleep." in request.messages[-1].text
        return piece(1)

    assert make("Turn my notes.txt into a report, saved as out.docx", reply).outside
    assert "no file called gone.txt" in make("a report from gone.txt").text


def test_cells_get_their_types_and_never_become_formulas(make):
    rows = [
        ["=1+1", "$1,200.50", "5%", "2026-03-01", "007"],
        ["@x", "$30", "", "soon", "12"],
        ["Total", "9", "", "", ""],
    ]
    table = Table("A/B", ["=Item", "Cost", "Tax", "Due", "Code"], rows)
    assert "come from the model" in make("a spreadsheet", table, path="a.xlsx").text
    assert cells("a.xlsx")[1:] == [
        ["=1+1", 1200.5, 0.05, datetime(2026, 3, 1), "007"],
        ["@x", 30, None, "soon", "12"],
        ["Total", "=SUM(B2:B3)", None, None, None],
    ]
    sheet = openpyxl.load_workbook("a.xlsx").active
    assert [cell.coordinate for row in sheet for cell in row if cell.data_type == "f"] == ["B4"]
    make("a spreadsheet", Table("", ["a", "b"], [["=1+1", "-5"]]), path="a.csv")
    assert list(csv.reader(Path("a.csv").read_text("utf-8-sig").splitlines()))[1] == ["'=1+1", "-5"]


@pytest.mark.parametrize(
    "saved", ["city,sales\nOslo,1200.5\nLima,3\n", "\ufeffReport;\r\n\r\ncity;sales\r\nOslo;1.200,5\r\n;\r\nLima;3\r\n"]
)
def test_a_table_in_a_file_is_copied_by_code_however_it_was_saved(make, saved):
    Path("in.csv").write_bytes(saved.encode())
    make("a spreadsheet from in.csv", path="out.xlsx")
    assert cells("out.xlsx") == [["city", "sales"], ["Oslo", 1200.5], ["Lima", 3]]


@pytest.mark.parametrize("style", ["bar", "line", "pie"])
def test_charts(make, style):
    Path("in.csv").write_text("city,sales\n$\\Oslo$,1\nLima,3\n")
    assert "sales for" in make(f"a {style} chart of in.csv", path="out.png").text
    assert len(Image.open("out.png").getcolors(10**6)) > 10


def test_a_small_model_may_not_invent_a_charts_figures(make):
    assert "needs your figures" in make("a chart of world population", small=True).text
    chart = {"title": "Pets", "measure": "Count", "items": [{"label": "cats", "value": 4}]}
    assert "needs your figures" in make("a chart: cats 3", chart, small=True).text
    assert not list(Path().iterdir())


def test_a_small_model_only_names_the_columns_of_listed_rows(make):
    make("A spreadsheet: Ann 34 Oslo, Bo 28 Lima", {"title": "People", "columns": ["Name", "Age", "City"]}, small=True)
    assert cells("sheet.xlsx") == [["Name", "Age", "City"], ["Ann", 34, "Oslo"], ["Bo", 28, "Lima"]]


def test_a_letter_has_no_headings(make):
    letter = {
        "title": "Leak",
        "greeting": "Dear Sir,",
        "paragraphs": ["The tap leaks.", "Please mend it."],
        "closing": "Yours,",
    }
    make("a letter", letter, path="a.txt", small=True)
    assert Path("a.txt").read_text() == "Leak\n\nDear Sir,\n\nThe tap leaks.\n\nPlease mend it.\n\nYours,\n"
