"""Workbooks to test with, and ways to look inside them."""

import io
import zipfile

import openpyxl

from tests.imputelab.files.helpers import CLEAN, HEADER

RECORDS = CLEAN.astype(object).where(CLEAN.notna(), None).to_numpy().tolist()


def workbook(rows=(HEADER, *RECORDS), edit=lambda sheet: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    edit(book.active)
    output = io.BytesIO()
    book.save(output)
    return output.getvalue()


def opened(data):
    return openpyxl.load_workbook(io.BytesIO(data))


def zipped(parts):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as package:
        for name, content in parts.items():
            package.writestr(name, content)
    return output.getvalue()


def unzipped(data):
    package = zipfile.ZipFile(io.BytesIO(data))
    return {name: package.read(name) for name in package.namelist()}


def ods(*rows):
    def cell(value):
        if isinstance(value, str):
            content = f'office:value-type="string"><text:p>{value}</text:p>'
        else:
            content = ">" if value is None else f'office:value-type="float" office:value="{value}">'
        return f"<table:table-cell {content}</table:table-cell>"

    body = "".join(
        row
        if isinstance(row, str)
        else f"<table:table-row>{''.join(map(cell, row))}</table:table-row>"
        for row in rows
    )
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": "<office:document-content><office:body><office:spreadsheet>"
            f'<table:table table:name="Data">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        }
    )
