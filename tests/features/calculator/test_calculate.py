import subprocess
import sys
from fractions import Fraction

import pytest
import time_machine
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from assistant.config.file import save_settings
from assistant.errors import BadArguments
from assistant.features.calculator.arithmetic import evaluate
from assistant.features.calculator.tools import calculate
from assistant.phrases import use_language
from tests.fakes import frankfurter

sharing_a_turn = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture
def answer(make_turn):
    save_settings({"timezone": "UTC"})
    return lambda expression: calculate.run(make_turn(), {"expression": expression}).text


@pytest.mark.parametrize(
    ("expression", "ending"),
    [
        ("15*28+17", "= 437"),
        ("0.1+0.2", "= 0.3"),
        ("2**100", "= 1267650600228229401496703205376"),
        ("1/3", "≈ 0.333333333333"),
        ("-2^2", "= -4"),
        ("2^3^2", "= 512"),
        ("2³ + 1½", "= 9.5"),
        ("2(3 + 4)", "= 14"),
        ("10 % 3", "= 1"),
        ("What is 15% of $1,200?", "= 180"),
        ("80 + 15%", "= 92"),
        ("10% + 15%", "= 0.25"),
        ("20% off 50", "= 40"),
        ("12 is what percent of 80", "= 15%"),
        ("square root of 144", "= 12"),
        ("sqrt(2)", "≈ 1.41421356237"),
        ("(-8)^(1/3)", "= -2"),
        ("two thirds of ninety", "= 60"),
        ("max(100,200)", "= 200"),
        ("sum([1, 2, 3])", "= 6"),
        ("log(1000)", "log10(1000) = 3"),
        ("math.log(10)", "ln(10) ≈ 2.30258509299"),
        ("sin(30 degrees)", "≈ 0.5"),
        ("sin(pi)", "≈ 0 (angles in radians)"),
        ("round(2.5)", "= 3"),
        ("1.0000001^10000000", "≈ 2.71828169254"),
        ("一百二十的百分之十五", "= 18"),
        ("（３＋５）×２等于多少？", "= 16"),
        ("How many km is 26.2 miles?", "26.2 miles = 42.1648128 kilometers"),
        ("2 quarts in pints", "2 US quarts = 4 US pints"),
        ("how many ounces in a cup", "= 8 US fluid ounces"),
        ("100 F to C", "100 °F ≈ 37.7778 °C"),
        ("5'10\" to cm", "= 177.8 centimeters"),
        ("12 in in cm", "= 30.48 centimeters"),
        ("60 mph * 2 hours to km", "= 193.12128 kilometers"),
        ("3.6 m to cm / 9", "3.6 meters = 360 centimeters; 360 / 9 = 40"),
        ("1 kg to lb * 3", "2.20462 × 3 ≈ 6.61387"),
        ("2 gb to mb", "= 2000 megabytes"),
        ("1 acre in sq ft", "= 43560 square feet"),
        ("三斤二两是多少克", "= 1600 克"),
    ],
)
def test_works_it_out(answer, expression, ending):
    assert answer(expression).endswith(ending)


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("today + 45 days", "= Saturday 20 February 2027"),
        ("days until 2027-03-01", "is 54 days"),
        ("2027-03-01 - 2027-01-01", "is 59 days"),
        ("2027-01-31 + 1 month", "= Sunday 28 February 2027"),
        ("weeks since 1 June", "is 31 weeks, 2 days"),
        ("days until 2027-01-01", "is 5 days before"),
        ("working days until 1 February", "is 18 working days"),
        ("now + 90 minutes", "at 13:30"),
        ("距离春节还有多少天", "is 31 days"),
    ],
)
def test_counts_dates(answer, expression, words):
    with time_machine.travel("2027-01-06T12:00:00+00:00", tick=False):
        assert words in answer(expression)


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("9**9**9", "too large"),
        ("100000!", "too large"),
        ("1e999999999", "too large"),
        ("comb(10^9, 10^8)", "too large"),
        ("round(1, 10^9)", "too large"),
        ("1/0", "division by zero"),
        ("sqrt(-1)", "no real answer"),
        ("tan(90°)", "no real answer"),
        ("sqrt(1, 2)", "wrong number"),
        ("(" * 200 + "1" + ")" * 200, "nested"),
        ("1+" * 1000 + "1", "too long"),
        ("5 kg to miles", "different things"),
        ("1 km to m**9**9**9", "could not work out"),
        ("__import__('os').getcwd()", "could not work out"),
        ("2 + 3 km to m", "could not work out"),
        ("3,5 + 1", "could not work out"),
        ("2027-02-30", "could not work out"),
        ("", "could not work out"),
    ],
    ids=lambda value: value[:20],
)
def test_says_why_it_cannot(answer, expression, words):
    with pytest.raises(BadArguments, match=words):
        answer(expression)


def test_money_goes_to_the_exchange_rate(answer, serve):
    save_settings({"services.frankfurter": serve(frankfurter.handle).url})
    assert answer("10 pounds to dollars").startswith("10 British pounds = 12.50 US dollars")


def test_answers_in_chinese(answer):
    use_language("zh")
    assert answer("2027年3月1日是星期几").endswith("（星期一）。")


def test_plain_arithmetic_loads_no_large_library():
    code = "import sys, assistant.features.calculator.questions as q; q.answer('2+2', None); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"pint", "numpy", "babel", "requests"} & set(loaded)


def _combined(left, symbol, right):
    value = {"+": left[1] + right[1], "-": left[1] - right[1], "*": left[1] * right[1]}.get(symbol)
    return f"({left[0]} {symbol} {right[0]})", left[1] / right[1] if value is None else value


FIGURES = st.decimals(-1000, 1000, places=3).map(lambda figure: (f"{figure:f}", Fraction(figure)))
SUMS = st.recursive(
    FIGURES,
    lambda inner: (
        st.tuples(inner, st.sampled_from("+-*/"), inner)
        .filter(lambda each: each[2][1])
        .map(lambda each: _combined(*each))
    ),
    max_leaves=12,
)


@sharing_a_turn
@given(SUMS)
def test_a_figure_is_exact_or_marked_as_rounded(answer, worked):
    text, value = worked
    _, sign, figure = answer(text).rsplit(" ", 2)
    assert evaluate(text).value == value
    assert Fraction(figure) == value if sign == "=" else abs(Fraction(figure) - value) <= abs(value) / 10**11


@given(st.integers(0, 10**20), st.integers(2, 9))
def test_a_root_undoes_a_power_exactly(base, degree):
    assert evaluate(f"root({base}^{degree}, {degree})") == (base, True)


PIECES = "1 0 9 2.5 999 + - * / ^ ! % ( ) , sqrt log tan comb pi of to in km F days today 的"


@sharing_a_turn
@given(st.lists(st.sampled_from(PIECES.split()), max_size=8))
def test_any_jumble_gets_an_answer_or_a_one_line_reason(answer, pieces):
    try:
        said = answer(" ".join(pieces))
    except BadArguments as error:
        said = str(error)
    assert len(said.splitlines()) == 1


@pytest.mark.parametrize(
    ("working", "shown"),
    [
        ("price = 2 * 12.5\nto_pay = price - 10% * price", "- Price: 2 × 12.5 = 25\n- To pay: 25 - 10% × 25 = 22.5"),
        ("third = 10 / 3; whole = third * 3", "- Third: 10 / 3 ≈ 3.33333\n- Whole: 3.33333 × 3 = 10"),
        ("fall = 2 - 5\nsquare = fall ^ 2", "- Fall: 2 - 5 = -3\n- Square: (-3) ^ 2 = 9"),
        ("km = 1 mile to km\ntwice = km * 2", "- Km: 1 mile = 1.609344 kilometers\n- Twice: 1.609344 × 2 = 3.218688"),
        ("milk = 500 ml / 4 cakes * 6 cakes", "Milk: 500 / 4 × 6 = 750"),
        ("瓶数 = 24瓶\n价 = 2元\n总价 = 瓶数 * 价", "- 瓶数: 24\n- 价: 2\n- 总价: 24 × 2 = 48"),
        ("fund = 2 million\nhalf_of_it = fund / 2", "- Fund: 2000000\n- Half of it: 2000000 / 2 = 1000000"),
        ("单价 = 18 / 3\n总价 = 单价 * 5", "- 单价: 18 / 3 = 6\n- 总价: 6 × 5 = 30"),
    ],
)
def test_working_names_each_step_and_carries_exact_values(answer, working, shown):
    assert answer(working) == shown


@pytest.mark.parametrize(
    "working", ["far = 2 km + 300 m", "way = 60 km/h * 30 minutes", "x = y + 1", "a = 2 km\nb = 30 cm\nc = a + b"]
)
def test_working_is_refused_where_dropping_a_word_would_change_the_result(answer, working):
    with pytest.raises(BadArguments):
        answer(working)
