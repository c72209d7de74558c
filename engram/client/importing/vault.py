"""A folder of Markdown notes, such as an Obsidian vault. Each note is stored as a document, with what it embeds."""

import functools
import hashlib
import os
import posixpath
import re
import unicodedata
from collections import defaultdict
from contextlib import suppress
from datetime import datetime
from pathlib import Path, PurePath

from engram.client.capture.state import Json
from engram.client.files import origins
from engram.client.files.upload import iso_time
from engram.client.importing import plain_text
from engram.client.importing.errors import READ_ERRORS
from engram.client.importing.markdown_note import PLACE_KEYS, Link, Note
from engram.client.importing.projects import Projects
from engram.client.importing.sink import Sink, unchanged
from engram.client.importing.sources import VAULT_SETTINGS, Entry, Sources

NOTES = (".md", ".markdown")
# Where Obsidian and its Templater plugin name a template, or a folder of them.
TEMPLATE_SETTINGS = (
    ("templates.json", "folder"),
    ("daily-notes.json", "template"),
    ("plugins/templater-obsidian/data.json", "templates_folder"),
)
# Logseq's copies of earlier versions, and drawings that are kept as JSON inside a note.
NOT_NOTES = re.compile(r"(?:^|/)logseq/(?:bak|version-files)/|\.excalidraw\.md$")
# Moment.js, in which Obsidian keeps the format of a daily note's name.
DATE_TOKENS = {"YYYY": "%Y", "YY": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "DD": "%d", "Do": "%d"}
DATE_TOKENS |= {"D": "%d", "dddd": "%A", "ddd": "%a"}


def find(sources: Sources) -> list[Entry]:
    """Beside another program's data a Markdown file is only its read-me, unless Obsidian's settings are there too."""
    vaults = _vaults(sources)
    return [entry for root in vaults for entry in vaults[root]]


def read(sources: Sources, entries: list[Entry], sink: Sink) -> None:
    for root, inside in _vaults(sources, entries).items():
        _Vault(root, inside, sources, sink).read()


def _vaults(sources: Sources, entries: list[Entry] | None = None) -> dict[PurePath, list[Entry]]:
    """The files of each vault, by its top folder."""
    marked = {
        PurePath(*entry.path.parts[: entry.path.parts.index(VAULT_SETTINGS)])
        for entry in sources.entries
        if VAULT_SETTINGS in entry.path.parts
    }

    @functools.cache
    def obsidian_root(folder: PurePath) -> PurePath | None:
        is_root = folder in marked or os.path.isdir(folder / VAULT_SETTINGS)  # noqa: PTH112 - Path may raise
        return folder if is_root else None if folder == folder.parent else obsidian_root(folder.parent)

    candidates = sources.unclaimed if entries is None else entries
    taken = set(sources.entries) - set(candidates) if entries is None else set()
    # The reader of transcripts takes every .jsonl, also a data file among the notes.
    taken = {entry for entry in taken if entry.path.suffix != ".jsonl" or b'"sessionId"' in entry.head()}
    plain = [path for path in sources.named if not any(_is_within(entry, path) for entry in taken)]
    found = defaultdict(list)
    for entry in (entry for entry in candidates if not entry.hidden):
        named = next((path for path in plain if _is_within(entry, path)), None)
        top = named and (named if entry.path != named and entry.path.is_relative_to(named) else named.parent)
        if root := obsidian_root(entry.path.parent) or top:
            found[root].append(entry)
    return {root: inside for root, inside in found.items() if any(map(_is_note, inside))}


def _is_within(entry: Entry, named: Path) -> bool:
    return PurePath(entry.location).is_relative_to(named)


def _is_note(entry: Entry) -> bool:
    return entry.path.suffix.lower() in NOTES


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


class _Vault:
    def __init__(self, root: PurePath, entries: list[Entry], sources: Sources, sink: Sink) -> None:
        self._root, self._sources, self._sink = root, sources, sink
        self._paths = {entry: _folded(entry.path.relative_to(root).as_posix()) for entry in entries}
        self._by_name: dict[str, list[Entry]] = defaultdict(list)
        for entry in entries:
            self._by_name[_folded(entry.path.name)].append(entry)
        self._templates = [_folded(self._setting(*where)).strip("/") for where in TEMPLATE_SETTINGS]
        self._daily_format = self._setting("daily-notes.json", "format")
        self._is_excluded = functools.cache(lambda folder: sink.rules.excludes(Path(folder)))
        self._ids: dict[Entry, str | None] = {}
        self._aliases: dict[str, Entry] = {}
        self._links: list[tuple[Entry, Link]] = []
        self._attached: set[Entry] = set()

    def read(self) -> None:
        notes = [entry for entry in self._paths if _is_note(entry) and not self._is_passed_over(self._paths[entry])]
        self._sink.read_each(notes, self._read_note)
        for entry, link in self._links:
            target = self._resolve(entry, link.target) or self._aliases.get(_folded(link.target))
            self._sink.link(self._ids[entry], _relation(link), self._ids.get(target) if target else None)
        others = self._paths.keys() - notes
        self._sink.counts["incidental"] += len(others - self._attached)
        self._sink.progress.advance(sum(entry.size for entry in others))

    def _setting(self, file: str, key: str) -> str:
        with suppress(*READ_ERRORS, AttributeError):
            path = self._root / VAULT_SETTINGS / file
            # Above a subfolder that was named, the settings are not among the sources.
            entry = self._sources.find(path) or Entry(path, str(path), 0, 0, hidden=True)
            return str(entry.json().get(key) or "")
        return ""

    def _is_passed_over(self, path: str) -> bool:
        is_named = any(path == f"{name}.md" or f"{path}/".startswith(f"{name}/") for name in self._templates if name)
        return is_named or bool(re.search(r"(?:^|/)[\W\d_]*templates/", path) or NOT_NOTES.search(path))

    def _read_note(self, entry: Entry) -> None:
        if self._is_excluded(entry.path.parent):
            self._sink.counts["withheld"] += 1
            return
        read = plain_text.redacted(entry)
        if not read.text:
            self._sink.counts["incidental"] += 1
            return
        note, files = Note(read.text, is_unicode=read.is_unicode), {}
        if Projects(self._sink).excludes(note.label("project") or ""):
            self._sink.counts["withheld"] += 1
            return
        for link in note.links():
            if (target := self._resolve(entry, link.target)) and not _is_note(target):
                files[target] = link
            elif not target and link.is_embed and re.search(r"\.(?!md$)\w{2,5}$", link.target):
                self._sink.counts["absent"] += 1
            else:
                self._links.append((entry, link))
        self._aliases |= {_folded(alias): entry for alias in note.values("aliases", "alias")}
        self._attached.update(files)
        # An id comes from the content, so a note that is not sent again can still be linked.
        self._ids[entry] = f"document_{hashlib.sha256(read.content).hexdigest()[:12]}"
        mark, problems = [self._ids[entry], *map(unchanged, files)], len(self._sink.problems)
        if self._sink.was_read(entry.location, mark):
            self._sink.counts["unchanged"] += 1
            return
        memory_id = self._sink.file(read.content, _file_fields(entry) | self._note_fields(entry, note))
        if memory_id or self._sink.dry_run:
            for target, link in files.items():
                self._sink.link(memory_id, _relation(link), self._attach(target))
        if len(self._sink.problems) == problems:
            self._sink.note_read(entry.location, mark)

    def _note_fields(self, entry: Entry, note: Note) -> Json:
        written, daily = note.date(), self._daily_date(entry)
        lat, lon = note.position() or (None, None)
        return {
            "type": "document",
            "metadata_timestamp": written and written.isoformat(),
            "sidecar_timestamp": daily and daily.isoformat(),
            "tags": note.tags(),
            "project": note.label("project"),
            "lat": lat,
            "lon": lon,
            "place": note.label(*PLACE_KEYS[1:]) if lat is None else None,
        }

    def _daily_date(self, entry: Entry) -> datetime | None:
        """By the vault's own format, which may include folders, and may put the day before the month."""
        if self._daily_format in ("", "YYYY-MM-DD"):  # The daemon reads that from the name.
            return None
        parts = entry.path.with_suffix("").parts[-1 - self._daily_format.count("/") :]
        name = re.sub(r"(?<=\d)(?:st|nd|rd|th)\b", "", "/".join(parts))
        pattern, seen = "", []
        for literal, token, other in re.findall(rf"\[([^]]*)\]|({'|'.join(DATE_TOKENS)})|(.)", self._daily_format):
            if token:
                seen.append(DATE_TOKENS[token])
            pattern += (
                ("([^\\W\\d_]+)" if seen[-1] in "%B%b%A%a" else _digits(token))
                if token
                else re.escape(literal or other)
            )
        # strptime refuses a part that occurs twice, as the year does in YYYY/YYYY-MM-DD.
        if "%d" in seen and {"%Y", "%y"} & set(seen) and (found := re.fullmatch(pattern, name)):
            values = {code: value for code, value in zip(seen, found.groups(), strict=True) if code not in ("%A", "%a")}
            with suppress(ValueError):
                return datetime.strptime(" ".join(values.values()), " ".join(values))  # noqa: DTZ007 - the owner's zone
        return None

    def _resolve(self, note: Entry, target: str) -> Entry | None:
        """As Obsidian does: from the note's folder, from the top, or else by the end of the shortest path."""
        folder, target = posixpath.dirname(self._paths[note]), _folded(target).replace("\\", "/")
        for name in (*(target + ending for ending in NOTES), target):
            candidates = self._by_name.get(posixpath.basename(name), ())
            exact = [posixpath.normpath(posixpath.join(folder, name)), name.lstrip("/")]
            found = [entry for path in exact for entry in candidates if self._paths[entry] == path]
            ends = (entry for entry in candidates if self._paths[entry].endswith(f"/{name.lstrip('/')}"))
            if found := found or sorted(ends, key=lambda entry: len(self._paths[entry])):
                return found[0]
        return None

    def _attach(self, entry: Entry) -> str | None:
        if entry not in self._ids:
            self._sink.counts["withheld"] += (is_excluded := self._is_excluded(entry.path.parent))
            self._ids[entry] = None if is_excluded else self._sink.attachment(entry, _file_fields(entry))
        return self._ids[entry]


def _digits(token: str) -> str:
    return r"(\d{4})" if token == "YYYY" else r"(\d\d?)"


def _relation(link: Link) -> str:
    return "embeds" if link.is_embed else "links_to"


def _file_fields(entry: Entry) -> Json:
    return {
        "filename": entry.path.name,
        "original_path": entry.location,
        "source": "ingested",
        "modified": iso_time(entry.modified),
        "origin": origins.of_path(entry.location),
    }
