import zipfile
from datetime import date
from pathlib import Path

import pytest

from assistant.errors import Failure
from assistant.text.documents import office, sheets
from assistant.text.documents import pdf as pdf_reader
from assistant.text.documents.reading import LARGEST_FILE, read_document
from tests.fakes.documents import pdf, workbook

TABLE = 'name,note\nJosé,"tea, café"\nZoë,crème brûlée'


def saved(name, data):
    Path(name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return read_document(Path(name))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *(("The café costs €5.\nIt is “nice”.\n", each) for each in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        ("会议在周三下午。\n", "gbk"),
        ("1+1 +AGE- ~{ab~}\n", "ascii"),
    ],
)
def test_text_as_windows_saves_it(text, encoding):
    assert saved("a.txt", text.replace("\n", "\r\n").encode(encoding)).text == text


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        "name;note\r\nJosé;tea, café\r\nZoë;crème brûlée\r\n",
        "\ufeffsep=;\nname;note\nJosé;tea, café\nZoë;crème brûlée",
        "name\tnote\nJosé\ttea, café\n\nZoë\tcrème brûlée\n\t\n",
        ',name, note,,\n,"José", "tea, café",,\n,,,,\n,Zoë,crème brûlée,,\n',
    ],
)
def test_csv_as_spreadsheets_save_it(text):
    assert saved("a.CSV", text).text == TABLE


def test_invalid_csv_loses_nothing():
    assert saved("a.csv", 'a,b\n"open,2\n3,4').text == 'a,b\n"open,2\n3,4'


def test_pdf_pages_keep_their_numbers_whatever_the_file_is_called():
    assert read_document(pdf("scan.txt", ["One.", "", "Three."])).text == "[page 1]\nOne.\n\n[page 3]\nThree."


def test_word_with_a_table_and_tracked_changes():
    import docx
    from docx.oxml import OxmlElement

    document = docx.Document()
    document.add_heading("Rent", 1)
    paragraph = document.add_paragraph("It is ")
    for tag, text in (("w:del", "900"), ("w:ins", "950")):
        change = OxmlElement(tag)
        change.append(paragraph.add_run(text)._r)
        paragraph._p.append(change)
    cells = document.add_table(1, 2).rows[0].cells
    cells[0].text, cells[1].text = "Due", "Monthly"
    document.add_paragraph("Keys", "List Bullet")
    document.save("a.docx")
    assert read_document(Path("a.docx")).text == "[section “Rent”]\n# Rent\nIt is 950\nDue,Monthly\n- Keys"


def test_powerpoint_with_groups_tables_and_notes():
    import pptx

    deck = pptx.Presentation()
    deck.slides.add_slide(deck.slide_layouts[6])
    slide = deck.slides.add_slide(deck.slide_layouts[5])
    slide.shapes.title.text = "Goals"
    slide.shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "Grouped"
    slide.shapes.add_table(1, 1, 0, 0, 9, 9).table.cell(0, 0).text = "Cell"
    slide.notes_slide.notes_text_frame.text = "Smile"
    deck.save("a.pptx")
    assert read_document(Path("a.pptx")).text == "[slide 2]\nGoals\nGrouped\nCell\nNotes: Smile"


def test_excel_values_read_as_they_are_shown():
    import openpyxl

    rows = [[], [None, "day", "sum", "rate", "zip"], [None, date(2026, 3, 4), 0.1 + 0.2, 0.075, 501], [None, "=1+1"]]
    book = openpyxl.load_workbook(workbook("a.xlsx", Costs=rows, Empty=[]))
    book["Costs"]["D3"].number_format, book["Costs"]["E3"].number_format = "0.0%", "00000"
    book.save("a.xlsx")
    assert read_document(Path("a.xlsx")).text == "[sheet “Costs”]\nday,sum,rate,zip\n2026-03-04,0.3,7.5%,00501\n=1+1"


@pytest.mark.parametrize(
    "html",
    [
        "<p>Fish &amp; chips</p><script>x()</script>",
        "<html><style>x{}</style><body><h1>Menu</h1><ul><li>Fish &amp; chips</li></ul></body></html>",
        "<!DOCTYPE html><title>Menu</title><table><tr><td>Fish &amp; chips</td><td>9</td></tr></table>",
    ],
)
def test_html_is_read_as_its_text(html):
    text = saved("a.html", html).text
    assert text.count("Fish & chips") == 1
    assert not any(each in text for each in ("<", "x(", "x{"))


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.pdf", b"%PDF-1.7 cut short", "damaged"),
        ("a.docx", b"PK\x03\x04 cut short", "damaged"),
        ("a.pdf", b"Not found", "not really a .pdf"),
        ("a.xls", b"\xd0\xcf\x11\xe0" + bytes(99), "old Office"),
        ("a.txt", bytes(range(256)) * 9, "not a kind of file"),
    ],
)
def test_unreadable_files_name_the_cause(name, data, cause):
    with pytest.raises(Failure, match=cause):
        saved(name, data)


def test_locked_and_scanned_pdfs_say_so():
    with pytest.raises(Failure, match="password"):
        read_document(pdf("a.pdf", ["Hidden"], password="x"))
    with pytest.raises(Failure, match="scan"):
        read_document(pdf("b.pdf", [""]))


def test_limits(monkeypatch):
    monkeypatch.setattr(pdf_reader, "MOST_PAGES", 2)
    monkeypatch.setattr(sheets, "MOST_CELLS", 5)
    monkeypatch.setattr(office, "LARGEST_XML", 100_000)
    with Path("huge.txt").open("wb") as file:
        file.truncate(LARGEST_FILE + 1)
    with zipfile.ZipFile("bomb.docx", "w", zipfile.ZIP_DEFLATED) as bomb:
        bomb.writestr("word/document.xml", " " * 200_000)
    pdf("long.pdf", "abc")
    workbook("wide.xlsx", a=[[1] * 6])
    for name, cause in {
        "huge.txt": "100 MB",
        "bomb.docx": "unpack",
        "long.pdf": "2 pages",
        "wide.xlsx": "cells",
    }.items():
        with pytest.raises(Failure, match=cause):
            read_document(Path(name))
