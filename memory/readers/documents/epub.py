"""E-books: the title and authors, then the chapters in reading order."""

from pathlib import Path

from memory.errors import Unreadable
from memory.readers import limits
from memory.readers.documents import html, plain, zip_xml
from memory.readers.result import ResultBuilder


def read(path: Path, extension: str, builder: ResultBuilder) -> None:
    with zip_xml.open_package(path) as archive:
        root = next(zip_xml.named(zip_xml.index(archive, "META-INF/container.xml"), "rootfile")).attrib["full-path"]
        book = zip_xml.index(archive, root)
        items = {item.get("id"): zip_xml.resolve(root, item.get("href", "")) for item in zip_xml.named(book, "item")}
        chapters = list(dict.fromkeys(items.get(entry.get("idref"), "") for entry in zip_xml.named(book, "itemref")))
        locks = zip_xml.named(zip_xml.index(archive, "META-INF/encryption.xml"), "CipherReference")
        if {zip_xml.resolve("", lock.get("URI", "")) for lock in locks}.intersection(chapters):
            raise Unreadable("the book is locked by DRM")
        zip_xml.set_title_and_date(builder, book)
        credits = (entry.text or "" for name in ("title", "creator") for entry in zip_xml.named(book, name))
        builder.add_text("\n".join(credits))
        for number, name in enumerate(chapters, 1):
            if name not in archive.NameToInfo or archive.getinfo(name).file_size > limits.WHOLE_BYTES:
                builder.report(f"part {number} is missing or too large")
                continue
            with archive.open(name) as chapter:
                text, builder.result.encoding = plain.decode(chapter.read(limits.WHOLE_BYTES), builder.encodings)
            html.PageText(builder, f"part {number}").add(text)
