import csv
from datetime import datetime
from pathlib import Path

import docx
import openpyxl
import pptx
import pytest
from PIL import Image

from assistant.core.approval import Verdict
from assistant.features.authoring.canvas import fitting_size
from tests.fakes.model import ScriptedUser

SALES = "Date,Region,Amount\n2026-01-05,North,$10.10\n2026-01-09,South,$5.00\n2026-02-01,North,$1.20\n"
RICH = """# Bees

A short tour

## Yields

Honey is **up**, says [the club](https://example.org/club).

| Hive | Kilos |
|---|---|
| East | 12 |

```notes
Pause here.
```

## Trend

1. First step
   - A detail
2. Second step

```chart line By year
Year,Kilos
2025,9
2026,12
```

![A hive](hive.png)
"""
SLIDE = {"points": [{"label": f"Label {n}", "text": "Some words."} for n in range(3)], "message": "A message."}
SECTION = {"paragraphs": ["Some words of prose."], "items": []}


def outline(count):
    topics = [{"heading": f"Heading {chr(65 + n)}", "facts": "", "covers": "some of it"} for n in range(count)]
    return {"title": "Bees", "subtitle": "A short tour", "manner": "plain", "topics": topics}


def order(kind, length=0, source="", path=""):
    return {"names": [], "kind": kind, "length": length, "source": source, "path": path}


def words(path):
    return [[s.text for s in slide.shapes if s.has_text_frame and s.text] for slide in pptx.Presentation(path).slides]


def cells(path):
    return [list(row) for row in openpyxl.load_workbook(path).active.values]


def assert_within_edges(deck):
    for slide in deck.slides:
        assert slide.shapes.title.text
        assert all(each.text for each in slide.placeholders)
        assert all(s.left + s.width <= deck.slide_width + 1 for s in slide.shapes)
        assert all(s.top + s.height <= deck.slide_height for s in slide.shapes)


@pytest.mark.parametrize(("count", "written"), [(1, 1), (2, 1), (6, 5), (7, 4), (30, 27)])
def test_exactly_the_slides_asked_for(make, count, written):
    result = make(outline(written), *[SLIDE] * written, kind="slides", length=count, path="a")
    assert f"{count}-slide" in result.text
    deck = pptx.Presentation("a.pptx")
    assert len(deck.slides) == count
    assert_within_edges(deck)


@pytest.mark.parametrize(
    "wording",
    [
        "Summarise our 45 page contract in a presentation",
        "a table of contents and 100 pages of chart notes, boiled down",
        "把这份50页的报告做成幻灯片",
    ],
)
def test_no_word_of_the_request_overrules_the_arguments(make, wording):
    assert make(outline(5), *[SLIDE] * 5, request=wording, kind="slides").status == "ok"
    assert len(words("bees.pptx")) == 8


def test_a_bare_request_is_read_by_the_model_which_cannot_invent_names(make):
    Path("my notes.txt").write_text("Bees sleep.")

    def section(request):
        assert "Bees sleep." in request.messages[-1].text
        return SECTION

    read = order("document", source="my notes.txt", path="out.docx")
    assert make(read, outline(2), section, section, request="my notes.txt as out.docx").outside
    assert docx.Document("out.docx").paragraphs[2].text == "Heading A"
    invented = order("slides", 2, "secret.txt", "mine.pptx")
    assert "bees.pptx" in make(invented, outline(1), SLIDE, request="two slides on bees").text


def test_a_deck_keeps_all_that_the_model_supplied(make):
    Image.new("RGB", (40, 30)).save("hive.png")
    assert make(path="a.pptx", content=RICH).status == "ok"
    _, yields, trend, picture = (deck := pptx.Presentation("a.pptx")).slides
    assert_within_edges(deck)
    (table,) = (each.table for each in yields.shapes if each.has_table)
    assert [cell.text for cell in table.iter_cells()] == ["Hive", "Kilos", "East", "12"]
    assert yields.notes_slide.notes_text_frame.text == "Pause here."
    runs = yields.placeholders[1].text_frame.paragraphs[0].runs
    assert [run.text for run in runs if run.font.bold] == ["up"]
    assert runs[3].hyperlink.address == "https://example.org/club"
    (chart,) = (each.chart for each in trend.shapes if each.has_chart)
    assert chart.series[0].values == (9, 12)
    assert trend.placeholders[1].text == "First step\nA detail\nSecond step"
    assert any(hasattr(each, "image") for each in picture.shapes)


def test_a_document_and_a_workbook_keep_it_too(make):
    Image.new("RGB", (40, 30)).save("hive.png")
    make(path="a.docx", content=RICH)
    document = docx.Document("a.docx")
    assert {"Honey is up, says the club.", "Pause here.", "A detail"} <= {each.text for each in document.paragraphs}
    assert (document.tables[0].cell(1, 1).text, len(document.inline_shapes)) == ("12", 2)
    make(path="a.xlsx", content=RICH)
    book = openpyxl.load_workbook("a.xlsx")
    assert book.sheetnames == ["Yields", "By year", "Notes"]
    assert book["By year"]._charts
    assert ("Pause here.",) in book["Notes"].values
    assert "left out" in make(path="a.csv", content=RICH).text
    assert "not the images" in make(path="a.txt", content=RICH).text


def test_what_overflows_goes_on_to_further_slides(make):
    bullets = "".join(f"- Point {n}\n" for n in range(30))
    rows = "".join(f"| Row {n} | 1 |\n" for n in range(30))
    make(path="a.pptx", content=f"## Long\n\n{bullets}\n| A | B |\n|-|-|\n{rows}")
    assert_within_edges(deck := pptx.Presentation("a.pptx"))
    assert sum(text.count("Point") for slide in words("a.pptx") for text in slide) == 30
    assert sum(len(s.table.rows) - 1 for slide in deck.slides for s in slide.shapes if s.has_table) == 30


def test_a_long_word_shrinks_to_stay_on_one_line():
    assert fitting_size(["Trust and care"], (0, 0, 3.5, 6), 36) == 36
    assert fitting_size(["Communication"], (0, 0, 3.5, 6), 36) == 28


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"path": "a.pdf"}, ".pptx"),
        ({"kind": "slides", "length": 45}, "45"),
        ({"kind": "document", "source": "gone.txt"}, "gone.txt"),
        ({"path": "a.docx", "content": "| A |\n|-|\n| 1 | 2 |"}, "more cells"),
        ({"path": "a.pptx", "content": "```chart radar\nA,B\nx,1\n```"}, "chart bar"),
        ({"path": "a.png", "content": "| A | B |\n|-|-|\n| x | 1 |\n| y | 2 |\n| z | 3 |\n| w | lots |"}, "“B”"),
        ({"kind": "pie chart", "content": "| A | B |\n|-|-|\n| x | 1 |\n| y | -2 |"}, "negative"),
        ({"path": "a.xlsx", "content": "Only words"}, "table"),
    ],
)
def test_what_cannot_be_made_is_refused_with_the_reason(make, arguments, said):
    result = make(**arguments)
    assert (result.status, said in result.text) == ("error", True)
    assert not list(Path().iterdir())


def test_it_asks_before_the_model_works_and_can_be_undone(make, assistant):
    assert make(kind="slides", yes=False).status == "denied"
    make(kind="document", content="# Bees")
    assert Path("bees.docx").exists()
    assistant("undo")
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("wording", "name"), [("Add a total to book.xlsx", "book.xlsx"), ("fix the title of talk.pptx", "talk.pptx")]
)
def test_an_existing_file_is_replaced_only_when_that_is_asked(make, wording, name):
    Path(name).write_text("mine")
    assert "change_file" in make(order("sheet"), request=wording, path=name).text
    assert Path(name).read_text() == "mine"
    user = ScriptedUser(Verdict("once"))
    assert make(path=name, content="| A |\n|-|\n| 1 |", replace=True, user=user).status == "ok"
    assert "replaces" in " ".join(user.asked[0].warnings)


def test_a_file_saved_meanwhile_is_not_replaced(make):
    make(outline(2), SECTION, lambda _: (Path("a.md").write_text("mine"), SECTION)[1], kind="document", path="a.md")
    assert (Path("a.md").read_text(), Path("a-2.md").read_text()[:6]) == ("mine", "# Bees")


def test_the_model_cannot_choose_to_write_or_read_outside(make, tmp_path):
    (tmp_path / "a.csv").write_text(SALES)
    assert make(path=str(tmp_path / "a.docx"), content="x").status == "denied"
    for arguments in ({"kind": "sheet", "source": f"{tmp_path}/a.csv"}, {"content": f"![](<{tmp_path}/a.csv>)"}):
        user = ScriptedUser(Verdict("once"), Verdict("declined"))
        assert make(path="b.xlsx", user=user, **arguments).status == "denied"


def test_a_copied_table_keeps_every_value(make):
    rows = [
        ["Name", "Rate", "Code", "Day", "Price"],
        ["=1+1", "5%", "007", "25/03/2026", "1.234,50 €"],
        ["x" * 5000, "3", "12", "04/03/2026", "tbd"],
        ["Total", "", "", "", "1.234,50 €"],
    ]
    with Path("a.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=";").writerows(rows)
    make(kind="sheet", source="a.csv", query="SELECT * FROM t")
    assert cells("a.xlsx")[1:] == [
        ["=1+1", 0.05, "007", datetime(2026, 3, 25), 1234.5],
        ["x" * 5000, 3, "12", datetime(2026, 3, 4), "tbd"],
        ["Total", None, None, None, 1234.5],
    ]
    sheet = openpyxl.load_workbook("a.xlsx").active
    assert (sheet["A2"].data_type, sheet["B2"].number_format, sheet["B3"].number_format) == ("s", "0%", "0")
    make(path="b.csv", kind="sheet", source="a.csv", query="SELECT * FROM t")
    assert "'=1+1" in Path("b.csv").read_text(encoding="utf-8")


def test_a_cell_too_long_for_excel_is_not_cut(make):
    Path("a.csv").write_text(f"Name,Note\na,{'x' * 40_000}\n")
    assert "B2" in make(kind="sheet", source="a.csv", query="SELECT * FROM t").text
    assert not Path("a.xlsx").exists()


def test_a_sheet_takes_a_query_and_totals(make):
    Path("a.csv").write_text(SALES)
    query = "SELECT region, amount FROM t WHERE region = 'north'"
    result = make(path="b.xlsx", kind="sheet", source="a.csv", query=query, totals=["amount", "region"])
    assert cells("b.xlsx") == [["Region", "Amount"], ["North", 10.1], ["North", 1.2], ["Total", "=SUM(B2:B3)"]]
    assert "2 of the 3 rows" in result.text
    assert "“Region” got no total" in result.text


@pytest.mark.parametrize("kind", ["bar chart", "line chart", "pie chart"])
def test_the_model_writes_a_charts_query_and_may_correct_it(make, kind):
    Path("a.csv").write_text(SALES)
    sql = "SELECT region, SUM({}) FROM t WHERE MONTH(date) = 1 GROUP BY 1"
    wrong, right = ({"title": "January", "sql": sql.format(each), "totals": []} for each in ("sales", "amount"))
    assert "Total Amount ($) for North, South" in make(wrong, right, kind=kind, source="a.csv").text
    assert Image.open("january.png").width > 1000


def test_a_deck_about_a_table_shows_the_computed_figures(make):
    Path("a.csv").write_text(SALES)
    query = "SELECT region, SUM(amount) FROM t GROUP BY 1"
    make(outline(1), SLIDE, kind="slides", length=3, source="a.csv", query=query)
    (table,) = (each.table for each in pptx.Presentation("bees.pptx").slides[2].shapes if each.has_table)
    assert table.cell(1, 1).text == "$11.30"


def test_invented_figures_are_refused_in_a_chart_and_said_in_a_sheet(make):
    table = {"title": "Rain", "columns": ["Month", "mm"], "rows": [["May", "1200"], ["June", "20"]], "totals": []}
    assert make(table, kind="bar chart", request="rain: May 1,200, June twenty").status == "ok"
    assert "needs your figures" in make(table, kind="bar chart", request="rain in May and June").text
    assert "come from the model" in make(table, kind="sheet", request="rain in May and June").text


@pytest.mark.parametrize(("wording", "said"), [("bees: 1,200 hives", False), ("bees", True)])
def test_so_are_those_in_prose(make, wording, said):
    section = {"paragraphs": ["We keep 1200 hives."], "items": []}
    assert ("come from the model" in make(outline(2), section, section, kind="document", request=wording).text) == said


@pytest.mark.parametrize(("wording", "shown"), [("the roof leaks", False), ("the roof leaks. " * 60, True)])
def test_a_part_gets_its_share_of_a_short_request_and_all_of_a_long_one(make, wording, shown):
    def section(request):
        assert "Cover only: some of it" in request.messages[-1].text
        assert ("the roof leaks" in request.messages[-1].text) == shown
        return SECTION

    assert make(outline(2), section, section, kind="document", request=wording).status == "ok"


def test_facts_that_need_no_more_are_printed_as_the_outline_words_them(make):
    topics = [{"heading": each, "facts": f"{each} is off.", "covers": ""} for each in ("Water", "Power")]
    make(outline(0) | {"topics": topics}, kind="document", path="a.md")
    assert Path("a.md").read_text().endswith("## Water\n\nWater is off.\n\n## Power\n\nPower is off.\n")


def letter(facts):
    planned = {"writer": "a buyer", "reader": "a shop", "aim": "get a refund", "subject": "Chairs"}
    return planned | {
        "greeting": "Dear Sir,",
        "facts": facts,
        "wish": "Please refund them.",
        "sign_off": "Yours,",
        "signature": "Me",
    }


def test_a_letter_is_printed_whole_without_its_planning(make):
    make(letter("They came broken. I asked twice."), kind="letter")
    printed = [each.text for each in docx.Document("chairs.docx").paragraphs]
    assert printed == ["Chairs", "Dear Sir,", "They came broken. I asked twice.", "Please refund them.", "Yours,\nMe"]


@pytest.mark.parametrize(("facts", "said"), [("They cost £1200.", False), ("They cost a lot.", True)])
def test_a_figure_that_a_letter_drops_is_named(make, facts, said):
    assert ("request: 1200" in make(letter(facts), kind="letter", request="my £1,200 chairs broke").text) == said
