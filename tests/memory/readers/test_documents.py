import io
from datetime import date
from email.message import EmailMessage

import openpyxl
import pypdfium2 as pdfium
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from openpyxl.comments import Comment
from PIL import Image

from memory.errors import Unreadable
from memory.readers import limits
from tests.memory.readers.samples import RELATIONS, docx, encoded, lettered, links, places, zipped

TYPED_PDF = b"""%PDF-1.4
1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj
2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj
3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 200]/Contents 4 0 R
/Annots[<</Subtype/Widget/FT/Tx/T(name)/V(Filled in)/Rect[0 0 9 9]>>]
/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj
4 0 obj<</Length 38>>stream
BT /F 12 Tf 20 99 Td (Typed page) Tj ET
endstream endobj
trailer<</Root 1 0 R>>"""


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *(("Café in Zürich, 5 €", name) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252")),
        ("Ключ лежит под ковриком у двери", "cp1251"),
        ("鍵は玄関の下にあります", "shift_jis"),
        ("部署之后用户登录恢复正常", "gbk"),
    ],
)
def test_text_in_a_usual_encoding(reading_of, text, encoding):
    assert places(reading_of(f"{text}\r\n".encode(encoding))) == [(None, text)]


ROWS = "".join(f"{number},Customer {number},{number * 3}.50\r\n" for number in range(200))
WESTERN = {
    **{name: f"id,name,price\r\n{ROWS}200,{name},1.00" for name in ("Hélène Lefèvre", "João", "25°C", "O’Brien")},
    "prices": "item,price" + "\r\nCoffee,£3.50" * 28,
    "header": f"Nr,Empfänger,Betrag\r\n{ROWS}".strip(),
}


@pytest.mark.parametrize("encoding", ["cp1252", "utf_8", "utf_16"])
@pytest.mark.parametrize("case", WESTERN)
def test_a_table_with_few_accents_is_read_as_written(reading_of, case, encoding):
    result = reading_of(WESTERN[case].encode(encoding), "table.csv")
    assert (places(result), result.encoding) == ([(None, WESTERN[case].replace("\r", ""))], encoding)


@pytest.mark.parametrize("text", ["21°C", "├── a\n│   └── b\n└── c", "✓ ✓ ✗"])
def test_symbols_in_utf_8_are_not_taken_for_another_script(reading_of, text):
    assert places(reading_of(text.encode())) == [(None, text)]


def test_big_endian_utf_16_without_a_mark_is_read_when_listed(reading_of):
    text = "Café in Zürich, 5 €"
    assert places(reading_of(text.encode("utf-16-be"), encodings=["utf-16-be"])) == [(None, text)]


def test_a_page_is_read_in_the_encoding_that_it_declares(reading_of):
    assert places(reading_of("<meta charset=windows-1250><p>Kč".encode("cp1250"))) == [(None, "Kč")]


def test_a_cut_inside_a_character_does_not_change_the_encoding(reading_of, monkeypatch):
    monkeypatch.setattr(limits, "CHARACTERS", 100)
    assert places(reading_of(("x" + "ключ " * 200).encode()))[0][1].startswith("xключ ключ")


def test_colour_codes_and_a_stray_nul_are_dropped(reading_of):
    log = "name,city\nJosé,\x1b[32mSão Paulo\x1b[0m\0,12.50\nRenée,Köln,3"
    assert places(reading_of(log.encode())) == [(None, "name,city\nJosé,São Paulo,12.50\nRenée,Köln,3")]


@pytest.mark.parametrize("wrap", [str.encode, lambda text: docx(f"<p><t>{text}</t></p>")], ids=["txt", "docx"])
def test_text_past_the_limit_is_cut_and_says_so(reading_of, wrap):
    reading = reading_of(wrap("word " * limits.CHARACTERS))
    assert sum(len(section.text) for section in reading.sections) == limits.CHARACTERS
    assert "first 2,000,000 characters" in reading.problem


def test_a_page_gives_what_a_browser_shows(reading_of):
    reading = reading_of(
        b"<html><title>Tea &amp; cake</title><script>hidden()</script><![if x]><p>One <b>w</b>ord\nmore<p>Two"
        b"<table><tr><td>a<td>b<tr><td>c<td>d</table><img alt='A map'>"
    )
    assert reading.title == "Tea & cake"
    assert places(reading) == [(None, "Tea & cake\nOne word more\nTwo\na\tb\nc\td\nA map")]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(["<td>", "</tr>", "<![", "<!--", "&#", "<pre>", "</style>", "<a b='", "x", ">", "]"])))
def test_broken_html_keeps_what_came_before(reading_of, pieces):
    reading = reading_of(("<html><p>Kept</p>" + "".join(pieces)).encode())
    assert (reading.sections[0].text[:4], reading.problem) == ("Kept", None)


def test_word_pages_tables_and_text_boxes(reading_of):
    body = (
        "<p><t>Ro</t><t>of</t><del><t>struck</t></del><br type='page'/></p>"
        "<p><lastRenderedPageBreak/><Choice><p><t>Boxed</t></p></Choice><Fallback><p><t>Boxed</t></p></Fallback></p>"
        "<tbl><tr><tc><p><t>Tiles</t></p></tc><tc><p><t>40</t></p></tc></tr></tbl>"
    )
    assert places(reading_of(docx(body))) == [("page 1", "Roof"), ("page 2", "Boxed\nTiles\t40")]


def test_slides_come_in_the_order_shown_with_their_notes(reading_of):
    parts = {
        "[Content_Types].xml": "<Types/>",
        "ppt/presentation.xml": f'<a xmlns:r="{RELATIONS}"><sldId id="7" r:id="b"/><sldId id="8" r:id="a"/></a>',
        "ppt/_rels/presentation.xml.rels": links(a=("slide", "slides/1.xml"), b=("slide", "/ppt/slides/2.xml")),
        "ppt/slides/1.xml": "<sld><grpSp><grpSp><p><t>Last</t></p></grpSp></grpSp></sld>",
        "ppt/slides/2.xml": "<sld><p><t>First</t></p></sld>",
        "ppt/slides/_rels/1.xml.rels": links(n=("notesSlide", "../notes.xml")),
        "ppt/notes.xml": "<notes><p><t>Thank them</t></p></notes>",
    }
    assert places(reading_of(zipped(parts))) == [("slide 1", "First"), ("slide 2", "Last\nThank them")]


def test_a_workbook_gives_values_dates_and_comments(reading_of):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("Totals")
    sheet.append(["Rent", None, 0.1 + 0.2, date(2024, 3, 1)])
    sheet["A1"].comment = Comment("Goes up in May", "")
    book.save(file := io.BytesIO())
    expected = [("sheet Totals", "Rent\t\t0.3\t2024-03-01"), ("comments", "Goes up in May")]
    assert places(reading_of(file.getvalue())) == expected


def test_an_opendocument_sheet_is_named(reading_of):
    row = "<table-row><table-cell><p>Red<s/>wine</p></table-cell><table-cell><p>2</p></table-cell></table-row>"
    content = f'<a xmlns:t="urn:table"><table t:name="Cellar">{row}</table></a>'
    ods = zipped({"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "content.xml": content})
    assert places(reading_of(ods)) == [("sheet Cellar", "Red wine\t2")]


@pytest.mark.parametrize(
    ("body", "prologue", "reason"),
    [
        ("<t>&b;</t>", '<!DOCTYPE d [<!ENTITY a "ha"><!ENTITY b "&a;&a;">]>', "entities"),
        ("<a>" * 100_000, "", "nested deeper"),
    ],
    ids=["entities", "depth"],
)
def test_xml_bombs_are_not_read(reading_of, body, prologue, reason):
    with pytest.raises(Unreadable, match=reason):
        reading_of(docx(body, prologue))


def test_a_pdf_of_typed_and_scanned_pages(reading_of):
    document = pdfium.PdfDocument.new()
    for source in (TYPED_PDF, encoded(lettered("Scanned page"), "PDF")):
        document.import_pages(pdfium.PdfDocument(source))
    document.save(file := io.BytesIO())
    reading = reading_of(file.getvalue())
    assert places(reading) == [("page 1", "Typed page\nFilled in"), ("page 2", "Scanned page")]
    assert Image.open(reading.thumbnail).width == 320


def test_a_mail_with_attachments_of_which_one_is_damaged(reading_of, tmp_path):
    forwarded, mail = EmailMessage(), EmailMessage()
    forwarded["Subject"] = "Earlier"
    mail["From"], mail["Subject"], mail["Date"] = "shop@example.org", "Grüße", "Tue, 5 Mar 2024 10:00:00 +0100"
    mail.set_content("See the HTML.")
    mail.add_alternative("<p>Schöne Grüße</p>", subtype="html", charset="latin-1")
    mail.add_attachment(b"%PDF-1.4 cut", "application", "pdf", filename="cut.pdf")
    mail.add_attachment(TYPED_PDF, "application", "octet-stream", filename="../bill.pdf")
    mail.add_attachment(forwarded)
    reading = reading_of(bytes(mail))
    assert (reading.title, reading.taken_at.isoformat()) == ("Grüße", "2024-03-05T10:00:00+01:00")
    assert set(places(reading)) >= {
        (None, "Schöne Grüße"),
        ("../bill.pdf, page 1", "Typed page\nFilled in"),
        ("attachment 3", "Subject: Earlier"),
    }
    assert reading.problem == "cut.pdf: the PDF is damaged or cut off"
    assert list(tmp_path.glob("*.out/*")) == []
