import pytest

from assistant.errors import BadArguments
from assistant.features.authoring.content import Table
from assistant.features.authoring.figures import figures_of
from assistant.features.authoring.listed import listed_rows
from assistant.features.authoring.order import count_in, kind_of, name_in
from assistant.features.authoring.series import series_of


@pytest.mark.parametrize(
    ("request_", "kind", "count", "name"),
    [
        ("A 12-slide deck on 5G, saved as 'my talk.pptx'.", "slides", 12, "my talk.pptx"),
        ("Twenty-five slides about graph theory", "slides", 25, ""),
        ("做一个十二页的PPT，保存为领导力.pptx", "slides", 12, "领导力.pptx"),
        ("写一份两页的报告", "document", 2, ""),
        ("a report on someone slides past in 2024", "document", None, ""),
        ("plot sales.csv and save it to out/sales.png", "chart", None, "out/sales.png"),
        ("an Excel budget", "sheet", None, ""),
    ],
)
def test_kind_count_and_name(request_, kind, count, name):
    assert (kind_of(request_, ""), count_in(request_), name_in(request_)) == (kind, count, name)


def test_what_cannot_be_made_is_refused():
    for attempt in (lambda: count_in("500 slides"), lambda: kind_of("slides", "a.pdf"), lambda: kind_of("a cake", "")):
        with pytest.raises(BadArguments):
            attempt()


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234", "5.5", "n/a"], [1234, 5.5, None]),
        (["1,234", "5,5"], [1.234, 5.5]),
        (["(12)", "-$3", "$-4"], [-12, -3, -4]),
        (["1 200,50 €"], [1200.5]),
        (["$1", "€1"], None),
        (["1.5E+03", "１２"], [1500, 12]),
        (["007"], None),
        (["4111111111111111"], None),
    ],
)
def test_figures(cells, values):
    figures = figures_of(cells)
    assert (figures and figures.values) == values


@pytest.mark.parametrize(
    ("request_", "rows"),
    [
        (
            "Chart: New York 1,200, Lima $4.5 and Oslo 3. Save it as a.png",
            [["New York", "1,200"], ["Lima", "$4.5"], ["Oslo", "3"]],
        ),
        ("A table: Ann 34 San José; Bo 28 Lima", [["Ann", "34", "San José"], ["Bo", "28", "Lima"]]),
        ("A table\nname,city\nAnn,Oslo\n", [["name", "city"], ["Ann", "Oslo"]]),
        ("Chart these: cats: 30, dogs=12", [["cats", "30"], ["dogs", "12"]]),
        ("画图：苹果3，梨5，保存为a.png", [["苹果", "3"], ["梨", "5"]]),
        ("A table with columns: first name, last name", []),
    ],
)
def test_rows_that_the_request_spells_out(request_, rows):
    assert listed_rows(request_) == rows


def test_a_chart_shows_the_named_columns_grouped_and_without_the_total():
    rows = [["1", "N", "2", "9"], ["2", "S", "3", "9"], ["3", "n", "4", "9"], ["Total", "", "9", "27"]]
    table = Table("", ["day", "Region", "units_sold", "cost"], rows)
    series = series_of(table, "chart units sold by region from cost.csv")
    assert (series.labels, series.values) == (["N", "S"], {"units_sold": [6, 3]})
    assert series_of(table, "average units sold per region").values == {"units_sold": [3, 3]}
