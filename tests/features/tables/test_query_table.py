import io
from datetime import datetime
from decimal import Decimal

import docx
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assistant.core.messages import from_user
from assistant.errors import BadArguments, Failure, Refused
from assistant.features.files import hooks as files_hooks
from assistant.features.files.tools import read_file
from assistant.features.tables import loading, querying
from assistant.features.tables.cells import figures_of
from assistant.features.tables.describing import describe, describe_piped
from assistant.features.tables.tools import query_table
from assistant.phrases import use_language
from assistant.store.erasure import Forgotten, copies_folder, in_files

LEDGER = """Date,Vendor,Category,Amount
2026-02-27,Bean House,Food,0.10
2026-03-01,Citycab,Travel,0.20
2026-03-31,Café Été,food,1200.35
2026-04-01,Citycab,Travel,7.00
"""
SUM = "SELECT SUM(amount) FROM t"


@pytest.fixture
def ask(make_turn, tmp_path):
    def run(content, sql=SUM, name="a.csv", **fields):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return query_table.run(make_turn(folder=tmp_path, **fields), {"path": name, "sql": sql})

    return run


def figure(result):
    return result.text.rpartition(": ")[2]


def saved(book):
    book.save(data := io.BytesIO())
    return data.getvalue()


def test_an_answer_gives_its_rows_and_ends_with_the_figure(ask):
    result = ask(LEDGER, SUM + " WHERE MONTH(date) = 3")
    assert result.display == "From 2 of the 4 rows of a.csv.\n\nTotal Amount: **1,200.55**"
    assert result.final
    assert result.outside


def test_an_answer_in_chinese(ask):
    use_language("zh")
    result = ask("日期,金额\n2026年3月1日,￥5\n2026年3月2日,￥7\n合计,￥12\n", "SELECT SUM(金额) FROM t")
    assert result.text.endswith("金额合计：¥12")


@pytest.mark.parametrize(
    ("cells", "total"),
    [
        (["1.234,50", "2,25"], "1,236.75"),
        (["1,234.50", "2.25"], "1,236.75"),
        (["1\u00a0234,50 €", "2 €"], "€1,236.50"),
        (["1'234.50", "1"], "1,235.50"),
        (["$1,000.00", "($250.00)", "-$5", "$-5"], "$740.00"),
        (["10.00", "2.50-", "−1.00"], "6.50"),
        (["₹1,23,456", "₹4"], "₹123,460"),
        (["Rs. 5.50", "Rs. 1"], "Rs.6.50"),
        (["１２", "3", "-", "n/a", ""], "15"),
        (["12 kg", "3.5 kg"], "15.5 kg"),
        (["1.5e+03", ".5"], "1,500.5"),
        (["0.1", "0.2", "-0.3"], "0.0"),
    ],
)
def test_numbers_as_people_write_them(ask, cells, total):
    rows = "".join(f"item {at};{cell}\n" for at, cell in enumerate(cells))
    assert figure(ask("Item;Amount\n" + rows)).replace(" ", "") == total.replace(" ", "")


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.integers(-(10**11), 10**11), min_size=1), st.sampled_from([",.", ".,", " ,", "'."]))
def test_any_sum_of_money_is_read_back(cents, marks):
    cells = [f"{Decimal(each) / 100:,.2f}".translate(str.maketrans(",.", marks)) for each in cents]
    assert figures_of(cells).values == [each / 100 for each in cents]


@pytest.mark.parametrize("code", ["01234", "4111111111111111111", "+4915112345678"])
def test_codes_stay_as_written(ask, code):
    assert figure(ask(f"Name,Code\na,{code}\nb,77\n", "SELECT code FROM t WHERE name = 'a'")) == code


@pytest.mark.parametrize(
    "cells",
    [
        ("04/03/2026", "25/03/2026"),
        ("3/4/26", "3/25/26"),
        ("04.03.2026", "05.03.2026"),
        ("4 Mar 2026", "25-Mar-26"),
        ("March 4, 2026", "Wed Mar 25th, 2026"),
        ("46085", "46106"),
        ("2026/3/4", "2026年3月25日"),
        ("2026-03-04T09:00:00Z", "2026-03-31 11:30 PM"),
    ],
)
def test_dates_as_people_write_them(ask, cells):
    table = "Date;Amount\n" + "".join(f"{cell};1\n" for cell in cells)
    assert figure(ask(table, SUM + " WHERE date BETWEEN '2026-03-04' AND '2026-03-31'")) == "2"


def test_what_is_ambiguous_is_said_unless_another_column_settles_it(ask):
    assert "03/04/2026 was taken as 2026-04-03" in ask("Date,Amount\n03/04/2026,£5\n", "SELECT date FROM t").text
    assert "1.234 was taken as 1.234" in ask("Item;Amount\na;1.234\n").text
    settled = ask("Rate;Amount\n0,5;1.234\n")
    assert figure(settled) == "1234"
    assert "two ways" not in settled.text


@pytest.mark.parametrize(
    "table",
    [
        "Spending 2026\n\nItem,Note,Amount\na,x,10\nb,y,20\nc,z,5\nTotal,,35\n",
        "Spending,,\nItem,Note,Amount\na,x,10\nb,y,20\nc,z,5\n,,\n,Grand total:,35\n,,\nSource: the bank,,\n",
        "Item,Note,Amount\na,x,10\nb,y,20\nFood subtotal,,30\nc,z,5\nSubtotal,,5\nTOTAL,,35\n",
        "Item,Note,Amount\na,x,10\nb,y,20\nc,z,5\n,,35\n",
        "Item,Note,Amount\na,x,10\nb,y,20\nc,z,5\nTotal,,30\n",
        "Item,Note,Amount\nTotal,,35\na,x,10\nb,y,20\nc,z,5\n",
        "Item,Amount\nTotal,35\na,10\nb,20\nc,5\n",
        "Item,Note,Amount\nTotal,petrol,10\nb,y,20\nTotal,petrol,5\n",
        "Item,Note,Amount\na,x,10\n\nItem,Note,Amount\nb,y,20\n\nc,z,5\n",
        "Account,123\nCurrency,EUR\n\nDate,Item,Note,Amount\n2026-01-01,a,x,10\n2026-01-01,b,y,20\n2026-01-01,c,z,5\n",
        "Day,Amount\n,(EUR)\n2026-01-01,10\n2026-01-02,20\n2026-01-03,5\nExported by the bank\n",
        "Item,Amount\na,10\nb,20\nc,5\nAverage,11.67\nTotal,35\n",
        "Item,Amount\na,10\nb,20\nc,5\nTotal,35\nMax,20\nMin,5\nCount,3\n",
        "Item,Note,Amount\na,x,10\nb,y,20\nc,z,5\n\n平均,,12\n",
        "Grade,Amount\nGood,10\nPoor,20\nAverage,5\n",
        "Name,Amount\nAda,5\nBo,15\nMax,15\n",
        "Item,Amount\nRice,10\nDim sum,10\nTea,15\n",
        "sep=;\r\nItem;Amount\r\na;10\r\nb;20\r\nc;5\r\n",
    ],
)
def test_only_rows_of_data_are_counted(ask, table):
    assert ask(table, "SELECT COUNT(*), SUM(amount) FROM t").text.endswith("Count: 3\nTotal Amount: 35")


def test_a_first_row_of_data_is_not_taken_for_names(ask):
    assert figure(ask("2026-01-01,a,10.5\n2026-01-02,b,2\n", "SELECT SUM(column_3) FROM t")) == "12.5"
    assert figure(ask("Region,2025,2026\nNorth,1,2\nSouth,3,4\n", 'SELECT SUM("2026") FROM t')) == "6"
    assert figure(ask(None, "SELECT SUM(2025) FROM t")) == "4"


def test_a_second_table_below_the_first_is_its_own(ask):
    both = "Item,Amount\na,1\nb,2\n\nIncome\nPayer,Amount\nc,50\n"
    assert figure(ask(both)) == "3"
    assert figure(ask(both, "SELECT SUM(amount) FROM t2")) == "50"


def test_words_among_numbers_are_said_and_kept(ask):
    table = "Item,Amount\na,1\nb,2\nc,6\nd,pending\n"
    result = ask(table, "SELECT AVG(amount) FROM t")
    assert figure(result) == "3"
    assert "pending" in result.text
    assert figure(ask(table, "SELECT item FROM t WHERE amount_text = 'pending'")) == "d"


def test_currencies_are_not_added_to_each_other(ask):
    table = "Item,Amount\na,£5\nb,¥900\nc,£1\n"
    with pytest.raises(BadArguments, match="amount_unit"):
        ask(table)
    assert ask(table, "SELECT amount_unit, SUM(amount) FROM t GROUP BY 1").text.endswith("£,6\n¥,900")


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        (SUM + " WHERE category = 'FOOD';", "1,200.45"),
        (SUM + " WHERE vendor = 'CAFÉ ÉTÉ'", "1,200.35"),
        (SUM + " WHERE vendor ILIKE '%cab'", "7.20"),
        (SUM + " WHERE strftime('%m', date) = 4", "7.00"),
        (SUM + " WHERE EXTRACT(MONTH FROM date) = '04' AND YEAR(date) = 2026", "7.00"),
        (SUM + " WHERE date >= DATE '2026-04-01' AND QUARTER(date) = 2 AND MONTHNAME(date) = 'April'", "7.00"),
        ('SELECT TOP 1 "Vendor" FROM t ORDER BY [Amount] DESC', "Café Été"),
        (SUM + " WHERE date >= 2026-03-31", "1,207.35"),
        (SUM + " WHERE strftime('%B', date) = 'April'", "7.00"),
        ("SELECT AVG(amount) FROM t", "301.9125"),
        ("SELECT COUNT(*) / 8 FROM t", "0.5"),
        ("SELECT MEDIAN(amount) FROM t", "3.60"),
        ("SELECT SUM(amount) = 0.3 FROM t WHERE amount < 1", "1"),
        ("SELECT SUM(amount) OVER (ORDER BY date) FROM t ORDER BY date DESC LIMIT 1 OFFSET 1", "1,200.65"),
        ("SELECT AVG(amount) OVER (ORDER BY date ROWS 1 PRECEDING) FROM t LIMIT 1 OFFSET 3", "603.675"),
        ("WITH m AS (SELECT SUM(amount) s FROM t GROUP BY vendor) SELECT MAX(s) FROM m -- why not", "1,200.35"),
    ],
)
def test_sql_of_other_dialects_means_the_same(ask, sql, expected):
    assert figure(ask(LEDGER, sql)) == expected


def test_awkward_headings_get_plain_names(ask):
    table = 'Order,"Unit\nprice (€)",Order,,Share %\n1,2,3,4,5\n'
    assert figure(ask(table, "SELECT order_ + unit_price + order__2 + column_4 + share_percent FROM t")) == "15"


@pytest.mark.parametrize(
    ("sql", "hint"),
    [
        ('SELECT SUM("amonut") FROM t', "amount number"),
        ("SELECT * FROM expenses", r"t\(date date"),
        ("SELECT SUM(vendor) FROM t", "number column"),
        (SUM + " WHERE vendor = 'City cab'", "vendor = 'Citycab'"),
        (SUM + " WHERE category = 'Citycab'", "vendor = 'Citycab'"),
        (SUM + " WHERE category != 'Travle'", "category = 'Travel'"),
        (SUM + " WHERE date = 'March'", "YYYY-MM-DD"),
        (SUM + " WHERE date BETWEEN '2026-02' AND '2026-03'", "YYYY-MM-DD"),
        (SUM + " WHERE strftime('%m', date) = 'March'", "2026-02-27 to 2026-04-01"),
        (SUM + " WHERE MONTH(amount) = 3", "need a date column"),
        ("SELECT MAX(date) - MIN(date) FROM t", "DATEDIFF"),
        ("SELECT (SELECT MAX(date) FROM t) - (SELECT MIN(date) FROM t)", "DATEDIFF"),
        (SUM + " WHERE date < '2026-03-01' + 5", "DATEDIFF"),
        ("SELECT 175.34", "reads no table"),
        ("SELECT (1 FROM t", "brackets"),
        ("", "SELECT"),
    ],
)
def test_a_mistake_comes_back_with_what_would_be_right(ask, sql, hint):
    with pytest.raises(BadArguments, match=hint):
        ask(LEDGER, sql)


def test_a_sound_filter_that_matches_nothing_is_an_answer(ask):
    assert ask(LEDGER, SUM + " WHERE vendor = 'Citycab' AND MONTH(date) = 2").text.endswith("No row matches.")
    assert "No row has “Rent”" in ask(LEDGER, SUM + " WHERE category IN ('Food', 'Rent')").text


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM t",
        "WITH a AS (SELECT 1) DELETE FROM t",
        "SELECT 1 FROM t; DROP TABLE t",
        "ATTACH 'other.db' AS other",
        "SELECT load_extension('x') FROM t",
        "SELECT * FROM t, pragma_database_list",
        "SELECT zeroblob(1e9) FROM t",
    ],
)
def test_nothing_but_reading_is_possible(ask, tmp_path, sql):
    with pytest.raises(BadArguments):
        ask(LEDGER, sql)
    assert [each.name for each in tmp_path.iterdir()] == ["a.csv"]


def test_time_and_output_are_limited(ask, monkeypatch):
    endless = "WITH RECURSIVE n(i) AS (SELECT count(*) FROM t UNION ALL SELECT i + 1 FROM n) SELECT {} FROM n"
    assert ask(LEDGER, endless.format("i")).display.endswith("first 50 of 500+ rows.")
    monkeypatch.setattr(querying, "MOST_SECONDS", 0)
    with pytest.raises(BadArguments, match="stopped"):
        ask(LEDGER, endless.format("max(i)"))


def test_cells_stay_text_on_screen(ask):
    assert r"| a\|b | \[x\](y) |" in ask("One,Two\na|b,[x](y)\nc,d\n", "SELECT * FROM t").display


def test_a_workbook_is_read_as_stored_with_a_table_for_each_visible_sheet(ask):
    book = openpyxl.Workbook()
    for row in (["Trip"], [], ["Day", "Amount"], [datetime(2026, 3, 4), 1.004], [datetime(2026, 3, 5), 1.004]):
        book.active.append(row)
    book.active["B4"].number_format = book.active["B5"].number_format = "[$£-809]#,##0.00"
    book.active.row_dimensions[5].hidden = True
    book.create_sheet("Old").append(["Amount", "Note"])
    book["Old"].sheet_state = "hidden"
    for row in (["Item", "Amount"], ["a", 0.25], ["b", "=B2"]):
        (book["Rates"] if "Rates" in book else book.create_sheet("Rates")).append(row)
    book["Rates"]["B2"].number_format = "0%"
    first = ask(saved(book), SUM + " WHERE MONTH(day) = 3", "a.xlsx")
    assert figure(first) == "£2.008"
    assert "hides" in first.text
    assert "two ways" not in first.text
    second = ask(None, "SELECT SUM(amount) FROM t2", "a.xlsx")
    assert figure(second) == "25%"
    assert "no saved result" in second.text


@pytest.mark.parametrize(("name", "content"), [("a.csv", ""), ("a.xlsx", b"PK\3\4 broken"), ("a.png", b"\x89PNG\0\0")])
def test_a_file_without_a_table_is_refused_by_name(ask, name, content):
    with pytest.raises(Failure, match=name):
        ask(content, name=name)


def test_secrets_and_other_folders_need_approval(ask):
    for name in (".env", "../elsewhere.csv"):
        with pytest.raises(Refused):
            ask(LEDGER, name=name)


def test_a_slow_file_is_loaded_once_and_its_copy_does_not_outlive_it(ask, tmp_path, monkeypatch):
    monkeypatch.setattr(loading, "WORTH_KEEPING", 0)
    ask(LEDGER)
    with monkeypatch.context() as patch:
        patch.setattr(loading, "sheets_in", None)
        assert figure(ask(None)) == "1,207.65"
    assert figure(ask(LEDGER.replace("7.00", "8.00"))) == "1,208.65"
    (tmp_path / "a.csv").unlink()
    ask("Item,Amount\nx,1\n", name="b.csv")
    assert not any(b"Citycab" in each.read_bytes() for each in copies_folder().iterdir())
    for find in in_files(Forgotten(frozenset(), bool)):
        find.erase()
    assert not copies_folder().exists()


def test_a_private_conversation_leaves_no_copy(ask, monkeypatch):
    monkeypatch.setattr(loading, "WORTH_KEEPING", 0)
    ask(LEDGER, private=True)
    assert not copies_folder().exists()


def test_a_table_is_described_by_its_columns(make_turn, tmp_path):
    (path := tmp_path / "a.csv").write_text(LEDGER + "2026-04-02,Citycab,Travel,1.00\n" * 200, encoding="utf-8")
    assert describe(make_turn(), path, "a.csv").splitlines() == [
        "Table t in a.csv: 204 rows. Get figures with query_table. Columns:",
        "- date (date): 2026-02-27 to 2026-04-02",
        "- vendor (text): 'Citycab', 'Bean House', 'Café Été'",
        "- category (text): 'Travel', 'Food', 'food'",
        "- amount (number): 0.1 to 1200.35",
    ]
    path.write_text(LEDGER, encoding="utf-8")
    assert "2026-04-01 | Citycab | Travel | 7" in describe(make_turn(), path, "a.csv")


@pytest.mark.parametrize("private", [False, True])
def test_a_piped_table_can_be_queried(make_turn, ask, private):
    name = describe_piped(make_turn(private=private), "stdin", LEDGER).name
    assert figure(ask(None, name=name, private=private)) == "1,207.65"
    assert copies_folder().exists() != private


@pytest.mark.parametrize(
    "text",
    [
        "Dear all,\nwell, no.\nBest, me\n",
        "".join(f"2026-01-01 10:00:0{at},123 INFO started\n" for at in range(10)),
        '{"a": 1, "b": 2}\n' * 12,
        "def f(a, b):\n    return a, b\n" * 6,
    ],
)
def test_other_piped_text_is_left_alone(make_turn, text):
    assert describe_piped(make_turn(), "stdin", text) is None


def test_texts_that_look_alike_are_one_group(ask):
    table = "Shop,Amount\nBean House,1\nbean\u00a0house,2\nＢean House ,4\n"
    assert figure(ask(table, SUM + " WHERE shop = 'bean house'")) == "7"


def test_a_stray_quotation_mark_is_named_by_its_line(ask):
    with pytest.raises(Failure, match="line 3"):
        ask('Item,Amount\na,1\n"b"c,2\n')


def test_the_tables_of_a_document_can_be_queried(ask):
    document = docx.Document()
    for rows in ([("Item", "Amount"), ("a", "£1.50"), ("b", "£2")], [("Payer", "Amount"), ("c", "9")]):
        document.add_paragraph("Some words.")
        for row, texts in zip(document.add_table(len(rows), 2).rows, rows, strict=True):
            row.cells[0].text, row.cells[1].text = texts
    assert figure(ask(saved(document), name="a.docx")) == "£3.50"
    assert figure(ask(None, "SELECT SUM(amount) FROM t2", "a.docx")) == "9"


def test_an_attached_or_read_table_reaches_the_model_as_its_description(make_turn, tmp_path):
    (tmp_path / "a.csv").write_text(LEDGER + "2026-04-02,Citycab,Travel,1.00\n" * 200, encoding="utf-8")
    turn = make_turn(folder=tmp_path)
    (attached,) = files_hooks.HOOKS.prepare(turn, from_user("How much?"), ["a.csv"]).attachments
    assert (attached.kind, attached.text.startswith("Table t in a.csv: 204 rows")) == ("table", True)
    assert read_file.run(turn, {"path": "a.csv"}).text == attached.text


def test_a_merged_label_belongs_to_each_of_its_rows(ask):
    book = openpyxl.Workbook()
    for row in (["Kind", "Item", "Amount"], ["Food", "a", 1], [None, "b", 2], ["Rent", "c", 40], [None, "d", None]):
        book.active.append(row)
    for cells in ("A2:A3", "A4:A5", "C4:C5"):
        book.active.merge_cells(cells)
    assert ask(saved(book), "SELECT kind, SUM(amount) FROM t GROUP BY 1", "a.xlsx").text.endswith("Food,3\nRent,40")


def test_what_the_reader_left_out_of_a_document_is_said(ask):
    document = docx.Document()
    for row, texts in zip(document.add_table(3, 2).rows, [("Item", "Amount"), ("a", "1"), ("b", "")], strict=True):
        row.cells[0].text, row.cells[1].text = texts
    row.cells[1].paragraphs[0].add_run("2").font.hidden = True
    result = ask(saved(document), name="a.docx")
    assert (figure(result), "hidden or deleted are left out" in result.text) == ("1", True)


def test_either_apostrophe_matches(ask):
    assert figure(ask("Shop,Amount\nRosa’s,1\nRosa's,2\nBo,4\n", SUM + " WHERE shop = 'rosa''s'")) == "3"


@pytest.mark.parametrize(
    ("test", "total"),
    [
        ("kind != 'food'", "6"),
        ("lower(t.kind) <> 'food' AND amount > 0", "6"),
        ("kind NOT IN ('Food', 'Rent')", "2"),
        ("kind NOT LIKE 'f%'", "6"),
        ("kind NOT LIKE 'f' || '%'", "4"),
        ("kind = ''", "2"),
        ("ifnull(kind, '') = ''", "2"),
        ("kind != ''", "5"),
    ],
)
def test_an_empty_cell_is_other_than_any_text(ask, test, total):
    assert figure(ask("Item,Kind,Amount\na,Food,1\nb,,2\nc,Rent,4\n", f"{SUM} WHERE {test}")) == total


def test_numbers_within_text_sort_by_their_values(ask):
    assert figure(ask("Name,Time\na,1:30\nb,10:05\nc,2:45\n", "SELECT MAX(time) FROM t")) == "10:05"
    assert figure(ask("Code,Amount\n007,1\n7,2\n", SUM + " WHERE code = '7'")) == "2"


def test_a_comma_that_may_not_part_two_cells(ask):
    assert figure(ask("Amount\n1,50\n2,25\n3\n")) == "6.75"
    assert "a | 1 | 200" in ask("Day,Item,Amount\n2026-01-01,a,1,200\n2026-01-02,b,20\n2026-01-03,c,5\n").text
