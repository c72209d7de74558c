"""Google Photos, as Takeout exports it: pictures with JSON sidecars, in one folder or spread over several zips."""

import hashlib
from collections import defaultdict
from contextlib import suppress
from pathlib import PurePath

from engram.client.files import sidecars
from engram.client.files.sidecars import Sidecar, SidecarFolder
from engram.client.files.upload import iso_time
from engram.client.importing.errors import READ_ERRORS
from engram.client.importing.sink import Sink, unchanged
from engram.client.importing.sources import Entry, Sources

MEDIA = frozenset(
    [
        ".jpg",
        ".jpeg",
        ".png",
        ".gif",
        ".webp",
        ".heic",
        ".heif",
        ".avif",
        ".bmp",
        ".tif",
        ".tiff",
        ".dng",
        ".cr2",
        ".cr3",
        ".nef",
        ".arw",
        ".orf",
        ".raf",
        ".rw2",
        ".mp4",
        ".mov",
        ".m4v",
        ".3gp",
        ".avi",
        ".mkv",
        ".webm",
        ".mts",
        ".m2ts",
        ".mpg",
        ".mpeg",
        ".wmv",
    ]
)
# For pictures without a sidecar to say so.
TRASH = frozenset({"trash", "bin", "papierkorb", "corbeille", "papelera", "cestino", "prullenbak"})
MARKS = (b'"photoTakenTime"', '"photoTakenTime"'.encode("utf-16-le")[:-1])
MARK_WITHIN_BYTES = 16 << 10
# One of the zips often holds only the index, archive_browser.html.
EXTRAS = r"takeout-.+\.zip"


def find(sources: Sources) -> list[Entry]:
    """Each folder that has a sidecar, and all under `Google Photos`: one zip may lack every sidecar of its pictures."""
    visible = sources.where(lambda entry: not entry.hidden)
    folders: set[PurePath] = set()
    for entry in visible:
        is_json = entry.path.suffix.lower() == ".json" and entry.size <= sidecars.MAX_BYTES
        if is_json and entry.path.parent not in folders and any(map(entry.head(MARK_WITHIN_BYTES).__contains__, MARKS)):
            folders.add(entry.path.parent)
    return [entry for entry in visible if entry.path.parent in folders or _is_in_google_photos(entry.path)]


def _is_in_google_photos(path: PurePath) -> bool:
    """The name is translated: Google Fotos, Google Foto's, Google フォト."""
    product = path.parent.parent.name.casefold()
    return "google" in product and any(word in product for word in ("photo", "foto", "фото", "フォト", "포토", "相册"))


def read(sources: Sources, entries: list[Entry], sink: Sink) -> None:
    folders: dict[PurePath, list[Entry]] = defaultdict(list)
    for entry in entries:
        folders[entry.path.parent].append(entry)
    # A picture is in its year's folder and again in each album. The first upload dates it, so one with a sidecar leads.
    without_sidecar: dict[Entry, str] = {}
    for inside in folders.values():
        without_sidecar |= _read_folder(inside, sink)
    sink.read_each(
        without_sidecar,
        lambda entry: _send(entry, Sidecar(), without_sidecar[entry], sink),
        lambda entry: [*unchanged(entry), without_sidecar[entry]],
    )


def _read_folder(entries: list[Entry], sink: Sink) -> dict[Entry, str]:
    """Stores the pictures that have a sidecar, and returns the others with their album."""
    by_name = {entry.path.name: entry for entry in entries}
    folder = SidecarFolder(by_name, lambda name: _small_file(by_name[name]))
    album_file, album = folder.album() or ("", "")
    found = {entry: folder.of(entry.path.name) for entry in entries}
    media = [entry for entry in entries if entry.path.suffix.lower() in MEDIA or _is_its_own(entry, found[entry])]
    used = {album_file, *(pair[0] for pair in found.values() if pair), *(entry.path.name for entry in media)}
    for entry in (entry for entry in entries if entry.path.name not in used):
        if folder.parsed(entry.path.name):
            sink.counts["absent"] += 1
        elif folder.is_damaged(entry.path.name):
            sink.problems.append(f"{entry.location}: it is not valid JSON, so its picture has no sidecar")
        else:
            sink.counts["incidental"] += 1
    sink.progress.advance(sum(entry.size for entry in set(entries) - set(media)))

    described = {entry: pair[1] for entry in media if (pair := found[entry])}
    sink.read_each(
        described,
        lambda entry: _send(entry, described[entry], album, sink),
        lambda entry: [*unchanged(entry), hashlib.sha256(repr((described[entry], album)).encode()).hexdigest()[:16]],
    )
    return {entry: album for entry in media if entry not in described}


def _is_its_own(entry: Entry, pair: tuple[str, Sidecar] | None) -> bool:
    """Whether a file of an unusual kind has a sidecar named after it."""
    is_motion = entry.path.suffix.partition("~")[0] == ".MP"  # The still holds this video too.
    return bool(pair and pair[0].casefold().startswith(entry.path.name.casefold()) and not is_motion)


def _send(entry: Entry, sidecar: Sidecar, album: str, sink: Sink) -> None:
    if sidecar.trashed or (sidecar == Sidecar() and not album and entry.path.parent.name.casefold() in TRASH):
        sink.counts["trashed"] += 1
    else:
        sink.file(entry, {"source": "ingested", "modified": iso_time(entry.modified), **sidecar.fields(album)})


def _small_file(entry: Entry) -> bytes:
    with suppress(*READ_ERRORS):
        return entry.bytes() if entry.size <= sidecars.MAX_BYTES else b""
    return b""
