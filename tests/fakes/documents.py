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
