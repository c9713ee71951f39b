import io
import struct
import zipfile
from email.message import EmailMessage
from pathlib import Path
from types import SimpleNamespace

import olefile
import pytest

from assistant.errors import Failure
from assistant.text.documents import office
from assistant.text.documents import pdf as pdf_reader
from assistant.text.documents.document import Table
from assistant.text.documents.reading import LARGEST_FILE, parse_document, read_document
from tests.fakes.documents import pdf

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
        ("a.xls", b"\xd0\xcf\x11\xe0" + bytes(99), "not a kind of file"),
        ("a.txt", bytes(range(256)) * 9, "not a kind of file"),
    ],
)
def test_unreadable_files_name_the_cause(name, data, cause):
    with pytest.raises(Failure, match=cause):
        saved(name, data)


def test_a_locked_pdf_says_so():
    with pytest.raises(Failure, match="password"):
        read_document(pdf("a.pdf", ["Hidden"], password="x"))


def test_limits(monkeypatch):
    monkeypatch.setattr(pdf_reader, "MOST_PAGES", 2)
    monkeypatch.setattr(office, "LARGEST_XML", 100_000)
    with Path("huge.txt").open("wb") as file:
        file.truncate(LARGEST_FILE + 1)
    with zipfile.ZipFile("bomb.docx", "w", zipfile.ZIP_DEFLATED) as bomb:
        bomb.writestr("word/document.xml", " " * 200_000)
    pdf("long.pdf", "abc")
    for name, cause in {
        "huge.txt": "100 MB",
        "bomb.docx": "unpack",
        "long.pdf": "2 pages",
    }.items():
        with pytest.raises(Failure, match=cause):
            read_document(Path(name))


def test_a_log_reads_without_its_colours():
    lines = "".join(f"\x1b[1;32mINFO\x1b[0m copied {number}\x1b[K\n" for number in range(50))
    assert saved("a.log", lines).text.splitlines()[-1] == "INFO copied 49"


@pytest.mark.parametrize("opening", ["<font size=2>", "<div><b>", "<ul><li>"])
@pytest.mark.parametrize("name", ["a.html", "https://site.test/a"])
def test_deep_html_is_read_to_its_end(opening, name):
    source = "".join(f"{opening}Entry {number} of the parish register. " for number in range(3000))
    assert "Entry 2999 " in parse_document(name, source.encode(), ".html").text


def test_html_tables_keep_their_columns_and_hidden_text_stays_out():
    document = saved(
        "a.html",
        "<p>Fee <s>90</s> 95<span style='display: none'>0</span></p><table><tr><th>Room<th>Paid<th>Owed"
        "<tr><td rowspan=2>Bath<td>1<td>a|b<tr><td>3<td>4<tr><td colspan=2>Total<td>6</table>",
    )
    assert document.text.startswith("Fee ~~90~~ 95\n")
    assert document.tables[0].rows[1:] == [["Bath", "1", "a|b"], ["", "3", "4"], ["Total", "", "6"]]


def test_a_pdf_keeps_its_columns_and_what_was_written_on_it():
    from fpdf import FPDF

    document = FPDF()
    document.set_font("Helvetica", size=11)
    document.add_page()
    rows = [["Date", "Details", "Out", "In"], ["2 Jan", "Shop", "120.00", ""], ["3 Jan", "Wage", "", "450.00"]]
    with document.table(rows):
        pass
    document.text(100, 285, "42")
    document.text_annotation(50, 150, "Query this")
    document.output("a.pdf")
    read = read_document(Path("a.pdf"))
    assert read.tables == (Table("page 1", rows),)
    assert read.text.endswith("42\n\nComment: Query this")


def test_a_filled_form_gives_its_values():
    form = """%PDF-1.4
    1 0 obj <</Type/Catalog/Pages 2 0 R/AcroForm<</Fields[4 0 R 5 0 R]>>>> endobj
    2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
    3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 200 200]/Annots[4 0 R 5 0 R]>> endobj
    4 0 obj <</Type/Annot/Subtype/Widget/FT/Tx/T(f1)/TU(Amount claimed)/V(1840.50)/Rect[0 0 90 20]>> endobj
    5 0 obj <</Type/Annot/Subtype/Widget/FT/Tx/T(Unfilled)/Rect[0 30 90 50]>> endobj
    trailer <</Root 1 0 R>>"""
    assert saved("a.pdf", form).text == "[page 1]\nAmount claimed: 1840.50"


def test_mail_with_headers_and_attachments():
    earlier = EmailMessage()
    earlier["Subject"] = "Earlier"
    earlier.set_content("房间已订好。", charset="gb2312", cte="base64")
    message = EmailMessage()
    message["From"], message["Subject"] = "desk@hotel.example", "Café booking"
    message.set_content("See this in a browser.")
    message.add_alternative("<p>The total is €1,250.</p>", subtype="html", cte="base64")
    message.add_attachment(pdf("b.pdf", ["Due in March."]).read_bytes(), "application", "pdf", filename="bill.pdf")
    message.add_attachment(b"%PDF-1.7 cut short", "application", "pdf", filename="torn.pdf")
    message.add_attachment(earlier)
    text = saved("a.eml", message.as_bytes()).text
    assert text.startswith(
        "[message “Café booking”]\nFrom: desk@hotel.example\nSubject: Café booking\n\nThe total is €1,250."
    )
    assert "[attachment “bill.pdf”, page 1]\nDue in March." in text
    assert "torn.pdf seems damaged" in text
    assert text.endswith("房间已订好。")


@pytest.mark.parametrize("sign", "€£")
def test_a_ledger_from_windows_keeps_its_currency(sign):
    text = "date,shop,amount\n" + "".join(f"2027-01-{day},Food,{sign}{day * 37}.50\n" for day in range(10, 29))
    assert saved("a.txt", text.encode("cp1252")).text == text


def test_outlook_mail(monkeypatch):
    streams = {
        "__substg1.0_0037001F": "订单".encode("utf-16-le"),
        "__substg1.0_1000001E": b"See the bill.\0",
        "__properties_version1.0": bytes(32) + struct.pack("<IIQ", 0x00390040, 0, 116_444_736_000_000_000),
        "__attach_version1.0_#00000000/__substg1.0_3707001F": "bill.txt".encode("utf-16-le"),
        "__attach_version1.0_#00000000/__substg1.0_37010102": b"Total 12",
    }
    container = SimpleNamespace(
        exists=streams.__contains__,
        openstream=lambda name: io.BytesIO(streams[name]),
        listdir=lambda: [name.split("/") for name in streams],
    )
    monkeypatch.setattr(olefile, "OleFileIO", lambda _: container)
    assert saved("a.msg", olefile.MAGIC).text == (
        "[message “订单”]\nDate: Thu, 01 Jan 1970 00:00:00 +0000\nSubject: 订单\n\nSee the bill."
        "\n\n[attachment “bill.txt”]\nTotal 12"
    )


def test_a_mailbox_gives_each_message():
    one = "From a@b.test Mon Jan  4 10:00:00 2027\nSubject: {}\nContent-Transfer-Encoding: base64 \n\nSGku\n\n"
    assert [part.text for part in saved("a.mbox", one.format("A") + one.format("B")).places] == [
        "Subject: A\n\nHi.",
        "Subject: B\n\nHi.",
    ]
