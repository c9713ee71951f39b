import pytest

from assistant.features.decisions.figures import comparable, figures_in
from assistant.features.decisions.measures import figures_by_option, measured, meets


@pytest.mark.parametrize(
    ("text", "value", "kind"),
    [
        ("$1,200.50", 1200.5, "money USD"),
        ("1.200,50 €", 1200.5, "money EUR"),
        ("1 200 EUR", 1200, "money EUR"),
        ("€1.200", 1200, "money EUR"),
        ("1.250 kg", 1250, "weight"),
        ("USD 85k", 85_000, "money USD"),
        ("１.５万元", 15_000, "money CNY"),
        ("2h30", 150, "time"),
        ("2 hours 5 min", 125, "time"),
        ("1h 45m", 105, "time"),
        ("4小时30分钟", 270, "time"),
        ("a 45-minute ride", 45, "time"),
        ("1,5 km", 1500, "distance"),
        ("3 miles", 4828.032, "distance"),
        ("55 m²", 55, "area"),
        ("1 TB", 1e6, "storage"),
        ("3 bedrooms", 3, ""),
    ],
)
def test_figures_are_read_as_people_write_them(text, value, kind):
    [figure] = figures_in(text)
    assert (figure.value, figure.kind) == (pytest.approx(value), kind)


def test_periods_are_brought_to_one_scale_and_currencies_are_not_mixed():
    assert comparable(figures_in("$10/month, $100 a year")) == [120, 100]
    assert comparable(figures_in("$10, €9")) is None


def texts(criterion, options, context=""):
    found = measured(criterion, figures_by_option(options, context))
    return found and ([figure.text for figure in found[0].values()], found[1])


@pytest.mark.parametrize(
    ("criterion", "expected"),
    [
        ("Price", (["$999", "$1,400"], False)),
        ("battery life", (["18 hours", "12h"], True)),
        ("delivery time", (["2 days", "1 week"], False)),
        ("portability", (["1.2 kg", "2 lb"], False)),
        ("ports", (["2", "4"], None)),
        ("keyboard", None),
    ],
)
def test_each_criterion_takes_its_own_figure(criterion, expected):
    options = [
        "Air 13 ($999, battery 18 hours, 1.2 kg, delivery in 2 days, 2 ports)",
        "X1: $1,400; 12h battery; 2 lb; 1 week; 4 ports",
    ]
    assert texts(criterion, options) == expected


def test_figures_in_the_context_go_to_the_option_that_they_follow():
    context = "The bus is 25 euros and takes 6 hours, while the night train costs €90 for 2h. I have €500."
    assert texts("cost", ["bus", "night train"], context) == (["25 euros", "€90"], False)
    assert texts("travel time", ["bus", "night train"], context) == (["6 hours", "2h"], False)


def test_an_option_may_be_called_by_its_first_word():
    context = "The train to Berlin is 60 euros and takes 6 hours, the plane is 140 euros"
    assert texts("cost", ["the plane to Berlin", "the train"], context) == (["140 euros", "60 euros"], False)


def test_options_named_by_their_figures_are_found_in_chinese():
    assert texts("时间", ["高铁 553元 4.5小时", "飞机 900元 2小时"]) == (["4.5小时", "2小时"], False)


@pytest.mark.parametrize(
    ("options", "context", "expected"),
    [
        (["Pixel 9 $799", "iPhone 15 USD 899"], "", ["$799", "usd 899"]),
        (["Pixel 9 price 799", "iPhone 15 costs 899"], "", ["799", "899"]),
        (["Pixel 9 799 USD", "iPhone 15 899 USD"], "", None),
        (["Pixel 9", "iPhone 15"], "", None),
        (["A", "B"], "I have a budget of $900. A is $10 and B is $20.", ["$10", "$20"]),
    ],
)
def test_a_name_is_never_taken_for_a_price(options, context, expected):
    assert texts("price", options, context) == (expected and (expected, False))


def test_a_figure_that_one_option_lacks_is_left_to_the_model():
    assert texts("price", ["bus $20", "walk"]) is None


@pytest.mark.parametrize(
    ("constraint", "expected"),
    [
        ("under $900", False),
        ("at most 900 dollars", True),
        ("no more than $899", False),
        ("budget 1000", True),
        ("must not take longer than 2 hours", False),
        ("at least 30 minutes", True),
        ("不超过1000美元", True),
        ("under €900", None),
        ("has wifi", None),
    ],
)
def test_bounds_are_checked_by_code(constraint, expected):
    assert meets(constraint, figures_in(constraint), figures_in("flight: $900, 3 hours")) is expected
