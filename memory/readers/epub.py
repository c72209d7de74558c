"""E-books: the title and authors, then the chapters in reading order."""

from pathlib import Path

from memory.errors import Unreadable
from memory.readers import limits, packages, plain, web
from memory.readers.reading import Draft


def read(path: Path, extension: str, draft: Draft) -> None:
    with packages.open_package(path) as archive:
        root = next(packages.named(packages.index(archive, "META-INF/container.xml"), "rootfile")).attrib["full-path"]
        book = packages.index(archive, root)
        items = {item.get("id"): packages.resolve(root, item.get("href", "")) for item in packages.named(book, "item")}
        chapters = list(dict.fromkeys(items.get(entry.get("idref"), "") for entry in packages.named(book, "itemref")))
        locks = packages.named(packages.index(archive, "META-INF/encryption.xml"), "CipherReference")
        if {packages.resolve("", lock.get("URI", "")) for lock in locks}.intersection(chapters):
            raise Unreadable("the book is locked by DRM")
        draft.set_title(packages.title(book))
        credits = (entry.text or "" for name in ("title", "creator") for entry in packages.named(book, name))
        draft.add_text("\n".join(credits))
        for number, name in enumerate(chapters, 1):
            if name not in archive.NameToInfo or archive.getinfo(name).file_size > limits.WHOLE_BYTES:
                draft.report(f"part {number} is missing or too large")
                continue
            with archive.open(name) as chapter:
                web.Page(draft, f"part {number}").add(plain.decode(chapter.read(limits.WHOLE_BYTES)) or "")
