"""PDFs, a page at a time: the text layer, and OCR for the pages that are scans."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pypdfium2 as pdfium
from PIL import Image

from memory.errors import Unreadable
from memory.readers import limits, xmp
from memory.readers.documents import pdf_letters
from memory.readers.images import ocr
from memory.readers.metadata_dates import first_date
from memory.readers.result import ResultBuilder

# PDFium keeps every object that it has parsed, pictures included, until the document is closed.
PAGES_PER_OPENING = 10
# A scan may bear a stamp or a page number as real text.
STAMP_CHARACTERS = 200
SCAN_SHARE = 0.25
XMP_SEARCH_BYTES = 2_000_000
LOCKED = (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY)


def read(path: Path, extension: str, builder: ResultBuilder) -> None:
    scans = 0
    for number, page in _pages(path, builder):
        if number == 1:
            builder.set_thumbnail(_render(page, (limits.THUMBNAIL_SIDE * 2,) * 2))
        text = _text_layer(page)
        if builder.ocr and _needs_ocr(page, text):
            scans += 1
            if scans > limits.OCR_PAGES:
                builder.report(f"only the first {limits.OCR_PAGES} scanned pages were read")
            else:
                text = _joined(text, ocr.text_in(_render(page, ocr.bounds(page.get_size())), builder))
        builder.add_text(text, f"page {number}")


def _pages(path: Path, builder: ResultBuilder) -> Iterator[tuple[int, Any]]:
    with _open(path) as document:
        count = len(document)
        with contextlib.suppress(UnicodeError):
            builder.set_title(document.get_metadata_value("Title"))
        with contextlib.suppress(UnicodeError):
            builder.result.taken_at = first_date(_dates(document, path))
    if count > limits.PAGES:
        builder.report(f"only the first {limits.PAGES:,} of {count:,} pages were read")
        count = limits.PAGES
    for first in range(0, count, PAGES_PER_OPENING):
        with _open(path) as document:
            for index in range(first, min(count, first + PAGES_PER_OPENING)):
                try:
                    page = document[index]
                except pdfium.PdfiumError:
                    builder.report(f"page {index + 1} is damaged")
                    continue
                yield index + 1, page
                page.close()


def _dates(document: Any, path: Path) -> Iterator[str]:
    yield document.get_metadata_value("CreationDate")
    # PDFium does not give the XMP. The standard advises storing it uncompressed, and it is mostly near either end.
    with path.open("rb") as file:
        ends = file.read(XMP_SEARCH_BYTES)
        file.seek(max(len(ends), path.stat().st_size - XMP_SEARCH_BYTES))
        ends += file.read()
    packets = [piece.partition(b"<?xpacket end")[0] for piece in ends.split(b"/Metadata")[1:] if b"RDF" in piece]
    # A picture in the document may have XMP too.
    for packet in reversed([packet for packet in packets if not re.search(rb"ns.adobe.com/(exif|photoshop)", packet)]):
        yield from xmp.dates(xmp.properties(packet))
    yield document.get_metadata_value("ModDate")


def _open(path: Path) -> contextlib.closing[Any]:
    try:
        document = pdfium.PdfDocument(path)
    except pdfium.PdfiumError as error:
        reason = "locked with a password" if error.err_code in LOCKED else "damaged or cut off"
        raise Unreadable(f"the PDF is {reason}") from error
    return contextlib.closing(document)


def _text_layer(page: Any) -> str:
    """With what was typed into forms and notes."""
    with contextlib.closing(page.get_textpage()) as layer:
        # PDFium marks a hyphen that only breaks a word across lines.
        text = re.sub("[\x02\ufffe]", "", pdf_letters.text_of(layer))
    return "\n".join([text, *_annotations(page)])


def _annotations(page: Any) -> Iterator[str]:
    raw = pdfium.raw
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        for key in (b"V", b"Contents"):
            size = raw.FPDFAnnot_GetStringValue(annotation, key, None, 0)
            buffer = (raw.FPDF_WCHAR * (size // 2))()
            raw.FPDFAnnot_GetStringValue(annotation, key, buffer, size)
            if (value := bytes(buffer)[:-2].decode("utf-16-le", "ignore")) not in ("", "Off"):
                yield value
        raw.FPDFPage_CloseAnnot(annotation)


def _needs_ocr(page: Any, text: str) -> bool:
    letters = sum(map(str.isalnum, text))
    if letters >= STAMP_CHARACTERS:
        return False
    if sum(not (character.isprintable() or character.isspace()) for character in text) > letters:
        return True  # a font that does not say which letters its shapes are
    if not letters:
        return bool(pdfium.raw.FPDFPage_CountObjects(page))
    boxes = (picture.get_bounds() for picture in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE]))
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(covered > SCAN_SHARE * page.get_width() * page.get_height())


def _joined(layer: str, ocr_text: str) -> str:
    """The text layer, and the lines that only OCR found."""
    known = re.sub(r"\W", "", layer).casefold()
    new_lines = (line for line in ocr_text.split("\n") if re.sub(r"\W", "", line).casefold() not in known)
    return "\n".join([layer, *new_lines])


def _render(page: Any, box: tuple[int, int]) -> Image.Image:
    scale = min(box[0] / page.get_width(), box[1] / page.get_height())
    with contextlib.closing(page.render(scale=scale * 0.9999)) as bitmap:  # it rounds up
        image: Image.Image = bitmap.to_pil().convert("RGB")
    return image
