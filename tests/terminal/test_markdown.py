import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from assistant.terminal.markdown import MarkdownStream, render

PIECES = [
    *("word ", "数据库", "，", "\n", "\n\n", "# ", "- ", "  ", "1. ", "> ", "**", "*", "`", "---\n", "\t", "\r\n"),
    *("```python\n", "```\n", '"""', "| a | b |\n|---|--:|\n", "| 北京 | 1 |\n", "|", "[a](b)", "\x1b[31m"),
    *("A long sentence. " * 100, "x = 1\n" * 9, "| 1 | 2 |\n" * 31),
]
documents = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


def plain(markdown, width=80):
    return [line.plain for line in render(markdown, width)]


def styled(markdown, style):
    return [
        line.plain[span.start : span.end] for line in render(markdown, 80) for span in line.spans if span.style == style
    ]


@given(documents, st.integers(1, 400), st.integers(4, 100))
def test_any_chunking_ends_in_the_same_lines(document, size, width):
    size = max(size, len(document) // 40)
    stream, lines = MarkdownStream(width), []
    for start in range(0, len(document), size):
        lines += stream.feed(document[start : start + size])
        stream.preview()
    assert lines + stream.close() == render(document, width)


@given(st.text("ab 汉字，。（é", max_size=200), st.integers(4, 40))
def test_wrapping_loses_no_character_and_fits(text, width):
    lines = plain(text, width)
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
    assert all(cell_len(line.rstrip()) <= width for line in lines)


def test_chinese_fills_its_rows_and_keeps_punctuation_off_their_starts():
    assert plain("用 Python 写一个很小的程序，然后运行它。", 26) == ["用 Python 写一个很小的程", "序，然后运行它。"]


@pytest.mark.parametrize(
    "text",
    ["[/] [/INST] [/tmp/x] [bold]", "List<String> and <div>x</div>", "2*3*4 and 2**8 + 3**2", "__init__.py", "437."],
)
def test_what_only_looks_like_markup_is_kept(text):
    assert plain(text) == [text]


def test_emphasis_code_and_links():
    assert plain("**bold** `a*b*` [docs](http://example.org/a)") == ["bold a*b* docs (http://example.org/a)"]
    assert styled("say **this** and **注意：**这里", "bold") == ["this", "注意："]


def test_no_control_character_survives_even_as_an_entity():
    assert plain("a\x1b]0;title\x07b\x1b[2Jc&#x202e;d&#13;e") == ["abcde"]


def test_lists_and_quotations_hang():
    assert plain("1. one two three\n   - four five six\n> seven eight nine", 14) == [
        *("1. one two", "   three", "   • four five", "     six", "│ seven eight", "│ nine")
    ]


def test_code_is_kept_exactly_and_highlighted():
    code = ["def f(**a):", "", "    return '| **x** |'  # " + "long " * 30 + "end"]
    lines = render("- step\n  ```python\n" + "".join(f"  {line}\n" for line in code) + "  ```\nafter", 40)
    assert [line.plain for line in lines] == ["• step", "─── python", *code, "───", "after"]
    assert lines[2].spans


def test_a_longer_fence_holds_shorter_ones():
    assert plain("````\n```\ninner\n```\n````")[1:-1] == ["```", "inner", "```"]


def test_a_long_string_keeps_its_colour_throughout():
    lines = render('```python\nx = """\n' + "if words\n" * 30 + '"""\n```', 80)
    assert len({span.style for line in lines[2:-2] for span in line.spans}) == 1


def test_chinese_tables_line_up():
    lines = plain("| 城市 | Temp |\n|---|--:|\n| 北京 | 3 |\n| Oslo 奥斯陆 | -12 |")
    assert lines == ["城市         Temp", "───────────  ────", "北京            3", "Oslo 奥斯陆   -12"]


@pytest.mark.parametrize("width", [12, 20, 40])
def test_a_narrow_table_folds_and_loses_nothing(width):
    lines = plain("| a | b | c |\n|-|-|-|\n| " + "宽" * 40 + " | " + "x" * 30 + " | y | surplus |", width)
    assert max(map(cell_len, lines)) <= width
    assert [("".join(lines)).count(each) for each in "宽xy"] == [40, 30, 1]
    assert "surplus" in "".join(lines)


@pytest.mark.parametrize(
    ("opening", "item"),
    [("", "Item {}.\n\n"), ("", "Item {}. "), ("", "- {}\n"), ("```python\n", "x = {}\n"), ("|n|\n|-|\n", "|{}|\n")],
)
def test_only_a_short_tail_is_ever_redrawn(opening, item):
    stream = MarkdownStream(80)
    lines = stream.feed(opening)
    for number in range(1000):
        lines += stream.feed(item.format(number))
        assert number % 37 or len(stream.preview()) < 40
    shown = " ".join(line.plain for line in lines + stream.close())
    assert re.findall(r"\d+", shown) == [str(number) for number in range(1000)]
