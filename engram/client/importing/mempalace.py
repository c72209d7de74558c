"""A MemPalace store: the drawers of its Chroma or SQLite back end, put together again, and its knowledge graph."""

import re
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from itertools import groupby, pairwise

from engram.client.capture.privacy import CaptureFilter
from engram.client.capture.state import Json
from engram.client.importing import chats, databases, values
from engram.client.importing.errors import Unreadable
from engram.client.importing.projects import Projects
from engram.client.importing.sink import Sink
from engram.client.importing.sources import Entry, Sources

PROGRAM = "mempalace"
GRAPH = "knowledge_graph.sqlite3"
FILES = ("chroma.sqlite3", "sqlite_exact.sqlite3", GRAPH)
ON_A_SERVER = (
    "this palace keeps its drawers in a server, which the import cannot read; write it out with `export_palace` of "
    "`mempalace.exporter`, and import that folder"
)
# Mined chunks overlap by 100 characters, less the white space at their edges, unless a setting says otherwise.
OVERLAPS = (*range(100, 19, -1), *range(101, 401))
# A fact that begins this soon after another of its subject and predicate has ended takes its place.
SUCCESSION = timedelta(days=31)
_SESSION = re.compile(r"([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\.jsonl")
_CHROMA = """
SELECT e.embedding_id AS id, c.name AS collection, max(iif(key = 'chroma:document', string_value, NULL)) AS document,
    json_group_object(key, coalesce(string_value, int_value, float_value, bool_value))
        FILTER (WHERE key != 'chroma:document') AS fields
FROM embeddings e JOIN embedding_metadata m ON m.id = e.id
JOIN segments s ON s.id = e.segment_id JOIN collections c ON c.id = s.collection GROUP BY e.id"""
_EXACT = """
SELECT d.id, c.name AS collection, document, iif(json_valid(metadata_json), metadata_json, '{}') AS fields
FROM documents d JOIN collections c ON c.id = collection_id"""
# Closets and compressed drawers only index the drawers. `whole` is the note or the file that a drawer is a piece of.
_IN_ORDER = """
SELECT id, document, fields, json_array(
    collection, json_extract(fields, '$.wing'), json_extract(fields, '$.extract_mode'),
    coalesce(json_extract(fields, '$.parent_drawer_id'), json_extract(fields, '$.parent_entry_id'), iif(
        json_extract(fields, '$.added_by') IS 'mcp', NULL, nullif(json_extract(fields, '$.source_file'), '')), id)
) AS whole
FROM ({}) WHERE collection NOT LIKE '%closets' AND collection NOT LIKE '%compressed'
ORDER BY whole, json_extract(fields, '$.chunk_index'), id"""


@dataclass(frozen=True)
class Drawer:
    id: str
    text: str
    fields: Json

    def field(self, name: str) -> str:
        return values.text(self.fields.get(name))


def find(sources: Sources) -> list[Entry]:
    found = databases.find(sources, FILES, _is_a_palace)
    # On older installs the graph is beside the palace's folder, which may be all that was named.
    for entry in [entry for entry in found if not entry.archive and entry.path.name != GRAPH]:
        graph = entry.beside(GRAPH) or (entry.path.parent.name == "palace" and entry.beside(f"../{GRAPH}"))
        if graph and all(graph.path != other.path for other in found):
            found.append(graph)
    return found + sources.where(
        lambda entry: re.fullmatch(r"(?:qdrant|pgvector|milvus)_backend\.json", entry.path.name)
    )


def _is_a_palace(db: sqlite3.Connection) -> bool:
    """Other programs, claude-mem among them, have a chroma.sqlite3 too."""
    tables = databases.tables(db)
    if {"triples", "entities"} <= tables:
        return True
    if "collections" not in tables or not tables & {"embedding_metadata", "documents"}:
        return False
    wing = (
        "embedding_metadata WHERE key = 'wing'"
        if "embedding_metadata" in tables
        else """documents WHERE metadata_json LIKE '%"wing"%'"""
    )
    return bool(
        db.execute(
            f"SELECT 1 FROM collections WHERE name LIKE 'mempalace%' UNION ALL SELECT 1 FROM {wing} LIMIT 1"
        ).fetchone()
    )


def read(sources: Sources, entries: list[Entry], sink: Sink) -> None:
    def read_one(entry: Entry) -> None:
        if entry.path.suffix == ".json":
            raise Unreadable(ON_A_SERVER)
        with databases.opened(entry) as db:
            if "triples" in (tables := databases.tables(db)):
                _read_graph(db, sink)
            else:
                _Palace(entry, sink).read(db, _CHROMA if "embedding_metadata" in tables else _EXACT)

    sink.read_each(entries, read_one, databases.mark)


class _Palace:
    def __init__(self, entry: Entry, sink: Sink) -> None:
        self._entry, self._sink, self._projects = entry, sink, Projects(sink)
        self._names: dict[str, str] = {}  # of the wings whose mined files show how their project is spelt

    def read(self, db: sqlite3.Connection, query: str) -> None:
        mined = f"SELECT DISTINCT json_extract(fields, '$.wing'), json_extract(fields, '$.source_file') FROM ({query})"
        for wing, path in db.execute(mined):
            if (
                name := self._projects.named(wing := values.text(wing).removeprefix("wing_"), values.text(path))
            ) != wing:
                self._names.setdefault(wing, name)
        (total,) = db.execute(f"SELECT count(*) FROM {'embeddings' if query == _CHROMA else 'documents'}").fetchone()
        for _, rows in groupby(db.execute(_IN_ORDER.format(query)), key=lambda row: row["whole"]):
            found = [Drawer(row["id"], str(row["document"] or ""), values.decoded(row["fields"])) for row in rows]
            self._sink.progress.advance(len(found) * self._entry.size // total)
            drawers = [one for one in found if one.field("room") != "_registry" and not one.fields.get("is_sentinel")]
            places = {
                one.fields.get("chunk_index") for one in drawers if isinstance(one.fields.get("chunk_index"), int)
            }
            if len(places) == len(drawers) > 0 and drawers[0].field("extract_mode") != "general":
                self._store(drawers, is_whole=True)
            else:
                for drawer in drawers:
                    self._store([drawer], is_whole=False)

    def _store(self, drawers: list[Drawer], *, is_whole: bool) -> None:
        first = drawers[0]
        wing, path = first.field("wing").removeprefix("wing_"), first.field("source_file")
        name = re.split(r"[/\\]", path)[-1]
        if self._projects.excludes(wing, path):
            self._sink.counts["withheld"] += len(drawers)
            return
        fields = {
            "project": self._names.get(wing, wing),
            "tags": [PROGRAM, *(drawer.field(label) for drawer in drawers for label in ("room", "topic"))],
            "timestamp": self._time(first),
            "source": "ingested",
            "original_path": path,
        }
        parent = first.field("parent_drawer_id") or first.field("parent_entry_id")
        is_mined = is_whole and path and not parent and first.field("added_by") != "mcp"
        if first.field("ingest_mode") == "convos" and first.field("extract_mode") != "general":
            self._conversation(drawers, wing, name, fields)
        elif is_mined and (len(drawers) > 1 or "source_mtime" in first.fields):
            text = _without_overlaps([drawer.text for drawer in drawers])
            keys = {"ref": f"{PROGRAM}:{values.digest(wing, text)}", "origin": f"{PROGRAM}:{wing}:{path}"}
            self._sink.document(name, text, fields | keys | {"filename": name})
        else:
            text = "".join(drawer.text for drawer in drawers)
            keys = {"ref": f"{PROGRAM}:{values.digest(wing, text)}", "origin": f"{PROGRAM}:{parent or first.id}"}
            self._sink.record(fields | keys | {"description": text})

    def _conversation(self, drawers: list[Drawer], wing: str, name: str, fields: Json) -> None:
        """A Claude Code transcript is named for its session, by which Engram may have captured it too."""
        transcript, at = _SESSION.fullmatch(name), values.moment(fields["timestamp"])
        session = transcript[1] if transcript else values.digest(wing, fields["original_path"])
        privacy, repeats = CaptureFilter(), chats.Repeats()
        paused = bool(transcript and at and self._sink.rules.paused_at(at.timestamp()))
        for prompt, reply in _exchanges(drawers):
            privacy.begin("", prompt, by_owner=True, blocked=paused)
            if privacy.now:
                self._sink.counts["withheld"] += 1
                continue
            # A prompt that plainly goes on has its other lines in the reply, whose speaker is then unknown.
            is_complete = prompt and not prompt.endswith((":", ",", "```"))
            for speaker, text in (("user", prompt), ("assistant" if is_complete else "", reply)):
                # Not by the file's name, since each newer export that was mined repeats the older ones.
                ref = f"{PROGRAM}:{values.digest(wing, speaker, text, prompt, reply[:100])}"
                said = {"type": "message", "source": "session", "session": session, "speaker": speaker, "ref": ref}
                overlap = {"claude_code": "transcript", "repeat": repeats.number(session, speaker, text)}
                self._sink.record(fields | said | {"description": text} | (overlap if transcript else {}))
        self._sink.counts["conversations"] += 1

    def _time(self, drawer: Drawer) -> str | None:
        """`filed_at` is only when it was filed, in local time. Other fields may be copies of it, or of the file's."""
        fields = drawer.fields
        written = fields.get("authored_at") if fields.get("authored_at") != fields.get("filed_at") else None
        # A date in the body of a file may be any that it mentions.
        dated = fields.get("content_date") if fields.get("content_date_source") not in ("mtime", "body") else None
        times = (
            written,
            dated,
            fields.get("source_mtime"),
            fields.get("timestamp"),
            fields.get("filed_at"),
            fields.get("date"),
        )
        return values.iso(values.moment(*times, self._entry.modified, zone=None))


def _without_overlaps(chunks: list[str]) -> str:
    parts = chunks[:1]
    for before, chunk in pairwise(chunks):
        shared = next((size for size in OVERLAPS if len(chunk) >= size and before.endswith(chunk[:size])), 0)
        parts.append(chunk[shared:] if shared else f"\n{chunk}")
    return "".join(parts)


def _exchanges(drawers: list[Drawer]) -> Iterator[tuple[str, str]]:
    """Only the first line of a prompt is marked, with `> `, so its other lines count as the reply."""
    texts: list[str] = []
    for drawer in drawers:
        if drawer.text.startswith("> ") or not texts or (not texts[-1].startswith("> ") and texts[-1][-1:].strip()):
            texts.append(drawer.text)
        else:
            texts[-1] += drawer.text
    for text in texts:
        # A short exchange is filed with the one before it.
        for exchange in re.split(r"\n\n(?=> )", text):
            prompt, _, reply = exchange[2:].partition("\n") if exchange.startswith("> ") else ("", "", exchange)
            yield prompt.strip(), reply.strip()


def _read_graph(db: sqlite3.Connection, sink: Sink) -> None:
    """Each fact becomes a sentence with its period, so that one which has ended never reads as current."""
    names, projects = dict(map(tuple, db.execute("SELECT id, name FROM entities"))), Projects(sink)
    triples = map(dict, db.execute("SELECT * FROM triples ORDER BY subject, predicate, valid_from"))
    for (subject, predicate), facts in groupby(triples, key=lambda row: (row["subject"], row["predicate"])):
        stored = []
        for fact in facts:
            if projects.excludes("", values.text(fact.get("source_file"))):
                sink.counts["withheld"] += 1
                continue
            began, ended = values.key(fact.get("valid_from")), values.key(fact.get("valid_to"))
            period = (
                f" (no longer: {f'from {began} ' if began else ''}until {ended})"
                if ended
                else began and f" (since {began})"
            )
            words = (
                names.get(subject, subject),
                str(predicate).replace("_", " "),
                names.get(fact["object"], fact["object"]),
            )
            text = " ".join(map(str, words)) + period
            at = values.moment(began, zone=None) or values.moment(fact.get("extracted_at"))
            keys = {
                "ref": f"{PROGRAM}:{values.digest(text)}",
                "origin": f"{PROGRAM}:{fact.get('id')}" if fact.get("id") else None,
            }
            fields = {"description": text, "timestamp": values.iso(at), "source": "ingested", "tags": [PROGRAM, "fact"]}
            stored.append((sink.record(fields | keys), values.moment(began), values.moment(ended)))
        for old, _, end in (fact for fact in stored if fact[2]):
            for new, start, _ in stored:
                if start and end and end <= start <= end + SUCCESSION:
                    sink.link(new, "supersedes", old)
