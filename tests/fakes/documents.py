"""Real documents of each kind, made on the spot."""

from pathlib import Path


def pdf(path, pages, password=None):
    from fpdf import FPDF

    document = FPDF()
    document.set_font("Helvetica", size=11)
    for text in pages:
        document.add_page()
        document.multi_cell(0, 6, text)
    if password:
        document.set_encryption(owner_password=password, user_password=password)
    document.output(str(path))
    return Path(path)


def scanned_pdf(path, typed, scanned):
    """A typed page, then one that is only a picture."""
    from fpdf import FPDF
    from PIL import Image, ImageDraw

    picture = Image.new("RGB", (900, 200), "white")
    ImageDraw.Draw(picture).text((40, 70), scanned, "black", font_size=44)
    document = FPDF(format=(210, 50))
    document.set_font("Helvetica", size=11)
    document.add_page()
    document.text(10, 20, typed)
    document.add_page()
    document.image(picture, 0, 0, 210)
    document.output(str(path))
    return Path(path)


def workbook(path, **sheets):
    import openpyxl

    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return Path(path)


def long_pages(count, facts):
    """Pages of routine text, with `facts[number]` in the middle of those pages."""
    routine = "Routine inspection {} found the premises in ordinary condition and needed no further action. "
    return [
        routine.format(number) * 6 + facts.get(number, "") + " " + routine.format(number) * 6
        for number in range(1, count + 1)
    ]
