"""Office files as python-docx and its kin write them, and as LibreOffice saves them in other formats."""

import shutil
import subprocess
import zipfile
from datetime import date

import docx
import openpyxl
import pptx
import pytest
from docx.oxml import OxmlElement

from assistant.text.documents.reading import read_document
from tests.fakes.documents import workbook

HIDDEN = "hidden or deleted are left out"


def lease(path):
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Reference 77"
    document.add_heading("Rent", 1)
    paragraph = document.add_paragraph("It is ")
    for tag, text in (("w:del", "900"), ("w:ins", "950")):
        change = OxmlElement(tag)
        change.append(paragraph.add_run(text)._r)
        paragraph._p.append(change)
    paragraph.add_run(" 或者 800").font.hidden = True
    paragraph = document.add_paragraph("Pets are ")
    paragraph.add_run("not").font.strike = True
    document.add_comment(paragraph.add_run(" allowed."), text="Ask the owner")
    table = document.add_table(2, 3)
    for cell, text in zip(table._cells, ("Item", "Paid", "Owed", "Total", "", "951"), strict=True):
        cell.text = text
    table.cell(1, 0).merge(table.cell(1, 1))
    control, content, last = OxmlElement("w:sdt"), OxmlElement("w:sdtContent"), table.cell(0, 1)._tc
    last.addprevious(control)
    control.append(content)
    content.append(last)
    document.save(path)


def deck(path):
    slides = pptx.Presentation()
    slides.slides.add_slide(slides.slide_layouts[6])
    slide = slides.slides.add_slide(slides.slide_layouts[5])
    slide.shapes.title.text = "Goals"
    slide.shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "Grouped"
    slide.notes_slide.notes_text_frame.text = "Smile"
    slide = slides.slides.add_slide(slides.slide_layouts[6])
    slide.shapes.add_textbox(0, 0, 9, 9).text = "Spare"
    slide._element.set("show", "0")
    slides.save(path)


def costs(path):
    rows = [
        [],
        [None, "day", "secret", "sum", "rate", "zip"],
        [None, date(2026, 3, 4), 1, 18000, 0.075, 501],
        [None, 9],
    ]
    book = openpyxl.load_workbook(workbook(path, Old=[["stale"]], Costs=rows))
    sheet = book["Costs"]
    for cell, shown in {"D3": '"¥"#,##0', "E3": "0.0%", "F3": "00000"}.items():
        sheet[cell].number_format = shown
    sheet.row_dimensions[4].hidden = sheet.column_dimensions["C"].hidden = True
    book.active, book["Old"].sheet_state = 1, "hidden"
    book.save(path)


@pytest.fixture(scope="module")
def saved_as(tmp_path_factory):
    folder = tmp_path_factory.mktemp("office")
    for make, suffix in ((lease, "docx"), (deck, "pptx"), (costs, "xlsx")):
        make(folder / f"a.{suffix}")

    def read(suffix, original):
        if suffix != original:
            if not shutil.which("soffice"):
                pytest.skip("LibreOffice is not installed")
            profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
            command = ["soffice", profile, "--headless", "--convert-to", suffix, f"a.{original}"]
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
        return read_document(folder / f"a.{suffix}")

    return read


@pytest.mark.parametrize("suffix", ["docx", "odt", "doc"])
def test_a_text_document_reads_as_it_looks(saved_as, suffix):
    document = saved_as(suffix, "docx")
    assert "[section “Rent”]\n# Rent\n\nIt is 950\n\nPets are ~~not~~ allowed." in document.text
    assert document.tables[0].rows[-1] == ["Total", "", "951"]
    assert HIDDEN in document.text
    for aside in ["not read from a .doc"] if suffix == "doc" else ["Reference 77", "Comment: Ask the owner"]:
        assert aside in document.text


def test_a_cell_in_a_content_control_keeps_its_column(saved_as):
    assert saved_as("docx", "docx").tables[0].rows[0] == ["Item", "Paid", "Owed"]


@pytest.mark.parametrize("suffix", ["pptx", "odp"])
def test_slides_keep_their_numbers(saved_as, suffix):
    second, third = saved_as(suffix, "pptx").places
    assert (second.place, third.place) == ("slide 2", "slide 3")
    assert all(each in second.text for each in ("Goals", "Grouped", "Smile"))
    assert third.text == "(This slide is hidden from the show.)\n\nSpare"


@pytest.mark.parametrize("suffix", ["xlsx", "ods", "xls"])
def test_cells_read_as_they_are_shown(saved_as, suffix):
    document = saved_as(suffix, "xlsx")
    [table] = document.tables
    assert table.title == "Costs"
    assert [[cell for cell in row if cell] for row in table.rows] == [
        ["day", "sum", "rate", "zip"],
        ["2026-03-04", "¥18,000", "7.5%", "00501"],
    ]
    assert HIDDEN in document.text


def test_a_formula_that_has_no_result_yet_is_shown():
    assert read_document(workbook("a.xlsx", Sums=[[2, "=A1*2"]])).text == "[sheet “Sums”]\n2,=A1*2"


@pytest.mark.parametrize(
    ("make", "name", "member", "kept"),
    [(deck, "a.pptx", "ppt/slides/slide2.xml", "[slide 3]"), (lease, "a.docx", "word/comments.xml", "It is 950")],
)
def test_one_damaged_part_does_not_cost_the_file(tmp_path, make, name, member, kept):
    make("whole")
    with zipfile.ZipFile("whole") as whole, zipfile.ZipFile(tmp_path / name, "w") as torn:
        for each in whole.namelist():
            torn.writestr(each, whole.read(each)[: 200 if each == member else None])
    text = read_document(tmp_path / name).text
    assert kept in text
    assert "A damaged part is left out" in text
