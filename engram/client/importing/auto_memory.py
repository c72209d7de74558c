"""Claude Code's auto-memory: the Markdown files in `~/.claude/projects/SLUG/memory/`."""

import os
import re
from contextlib import suppress
from functools import cache
from itertools import chain, islice
from pathlib import Path, PurePath

from engram.client.capture import redaction
from engram.client.files import origins
from engram.client.importing import values
from engram.client.importing.errors import READ_ERRORS
from engram.client.importing.markdown_note import Note
from engram.client.importing.projects import Projects
from engram.client.importing.sink import Sink, record_id, unchanged
from engram.client.importing.sources import Entry, Sources

PROGRAM, INDEX = "auto-memory", "MEMORY.md"
TRANSCRIPTS_SEARCHED, LINES_SEARCHED = 5, 50
_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?)\n---[ \t]*(?:\n|$)", re.DOTALL)
_FIELD = re.compile(r"^[ \t]*(\w+):[ \t]*(?:[>|]-?\n)?(.*(?:\n[ \t]+(?!\w+:).*)*)", re.MULTILINE)
_NESTED_FIELD = re.compile(r"^[ \t]*(type|modified):[ \t]*[\"']?([\w:.+-]+)", re.MULTILINE)
_INDEX_LINE = re.compile(r"^[ \t]*(?:[-*+]|\d+\.)?[ \t]*\**\[[^\]\n]*\]\(([^)\n]+\.md)\).*\n?", re.MULTILINE)
_TYPE = re.compile(rb"\n\s*type: *[\"']?(?:user|feedback|project|reference)\b")


def find(sources: Sources) -> list[Entry]:
    """In its usual place, or in a folder that has the index and a file with Claude Code's fields."""
    notes = sources.where(lambda entry: entry.path.suffix == ".md")
    indexed = {entry.path.parent for entry in notes if entry.path.name == INDEX}
    folders = {entry.path.parent for entry in notes if entry.path.parent in indexed and _has_its_fields(entry)}
    folders |= {folder for folder in indexed if folder.name == "memory"}
    return [
        entry
        for entry in notes
        if entry.path.parent in folders or _slug(entry.path) or (entry.named and _has_its_fields(entry))
    ]


def _has_its_fields(entry: Entry) -> bool:
    head = entry.head().removeprefix(b"\xef\xbb\xbf")
    return head.startswith(b"---") and b"\nname:" in head and b"\ndescription:" in head and bool(_TYPE.search(head))


def _slug(path: PurePath) -> PurePath | None:
    """The project's folder under Claude Code's, named for the project's path."""
    return next(
        (up.parent for up in path.parents if up.name == "memory" and re.match(r"-|[A-Za-z]--", up.parent.name)), None
    )


def read(sources: Sources, entries: list[Entry], sink: Sink) -> None:
    projects = Projects(sink)

    @cache
    def project(slug: PurePath | None) -> str | None:
        """None if it is excluded."""
        if not slug:
            return ""
        if folder := _working_folder(slug, sources) or _existing_folder(Path("/"), slug.name):
            return None if sink.rules.excludes(folder) else projects.of_folder(folder)
        return None if projects.excludes(slug.name) else projects.of_slug(slug.name)

    ids: dict[tuple[PurePath, str], str] = {}
    links: list[tuple[str, PurePath, str]] = []

    def read_one(entry: Entry) -> None:
        if (name := project(_slug(entry.path))) is None:
            sink.counts["withheld"] += 1
            return
        text, front = _note(entry)
        place = ((_slug(entry.path) or entry.path.parent).name, entry.path.name)
        ref = f"{PROGRAM}:{values.digest(place, text)}"
        # One that has not changed may still be linked to, or link to one that has.
        for title in (entry.path.stem, front.get("name", "")):
            ids[entry.path.parent, title.casefold()] = record_id(ref)
        targets = Note(redaction.without_private(text)).links()
        links.extend((record_id(ref), entry.path.parent, link.target.removesuffix(".md")) for link in targets)
        if sink.was_read(entry.location, unchanged(entry)):
            sink.counts["unchanged"] += 1
            return
        keys = {"ref": ref, "origin": origins.of_path(str(entry.path))}
        fields = {"description": text, "tags": [PROGRAM, front.get("type")], "project": name, "source": "ingested"}
        # A copy or a checkout resets the file's own time.
        when = values.iso(values.moment(front.get("modified"), entry.modified))
        sink.record(fields | keys | {"speaker": "assistant", "timestamp": when, "original_path": entry.location})
        sink.note_read(entry.location, unchanged(entry))

    sink.read_each(entries, read_one)
    for memory_id, folder, target in links:
        sink.link(memory_id, "links_to", ids.get((folder, target.casefold())))


def _note(entry: Entry) -> tuple[str, dict[str, str]]:
    """Its text and its fields. Of the index, only what does not point at another file."""
    text, fields = entry.text().lstrip(), {}
    if front := _FRONT_MATTER.match(text):
        fields = {name: _unquoted(value) for name, value in _FIELD.findall(front[1] + "\n")}
        fields |= dict(_NESTED_FIELD.findall(front[1]))
        text = text[front.end() :].strip()
    if entry.path.name == INDEX:
        text = _INDEX_LINE.sub(lambda line: "" if entry.beside(line[1]) else line[0], text)
        if all(line.startswith("#") for line in text.split("\n") if line.strip()):
            return "", {}
    about = fields.get("description") or fields.get("name", "")
    return values.lines("" if about in text else about, text), fields


def _unquoted(value: str) -> str:
    value = " ".join(value.split())
    if not (len(value) > 1 and value[0] == value[-1] and value[0] in "\"'"):
        return value
    return re.sub(r'\\(["\\])', r"\1", value[1:-1]) if value[0] == '"' else value[1:-1].replace("''", "'")


def _working_folder(slug: PurePath, sources: Sources) -> str:
    """A slug cannot be turned back into a path, but a transcript beside the memory has that."""
    on_disk = map(Entry.on_disk, filter(Path.is_file, Path(slug).glob("*.jsonl")))
    listed = (entry for entry in sources.entries if entry.path.suffix == ".jsonl" and entry.path.parent == slug)
    with suppress(*READ_ERRORS):
        for entry in islice(chain(on_disk, listed), TRANSCRIPTS_SEARCHED):
            with entry.open() as file:
                for line in islice(file, LINES_SEARCHED):
                    if folder := values.text(values.decoded(line).get("cwd")):
                        return folder
    return ""


def _existing_folder(parent: Path, rest: str) -> str:
    """Claude Code deletes old transcripts. The folder whose flattened path is `rest` may still be on this machine."""
    if not rest:
        return str(parent)
    with suppress(OSError), os.scandir(parent) as children:
        for child in children:
            flat = "-" + re.sub(r"[^A-Za-z0-9]", "-", child.name)
            if f"{rest}-".startswith(f"{flat}-") and (found := _existing_folder(Path(child), rest[len(flat) :])):
                return found
    return ""
