"""The fault run's checks. Each yields a sentence for each fault, and none changes the folder."""

import hashlib
import re
import sqlite3
from collections import Counter, defaultdict
from contextlib import closing

from bench.writers import MARK, record

KEPT_AT_THE_TOP = {"metadata.db", "metadata.db-wal", "metadata.db-shm", "lock", "token", "address.json", "spare-room"}
MARKS_A_QUERY = 40


def reading(home):
    """Read-only, so that the log which a kill left is the next daemon's to recover."""
    return closing(sqlite3.connect(f"file:{home / 'metadata.db'}?mode=ro", uri=True))


class Contents:
    """The facts that the database holds, how often each, and the id of each description."""

    def __init__(self, home):
        self.facts, self.ids, self.touches = Counter(), {}, set()
        with reading(home) as db:
            tags = defaultdict(list)
            for seq, tag in db.execute("SELECT record, tag FROM tags WHERE NOT guessed ORDER BY record, position"):
                tags[seq].append(tag)
            for seq, memory_id, kind, text, ingested, asset, standing in db.execute(
                """SELECT seq, id, type, description, ingested, asset, seq IN (SELECT record FROM reminders WHERE armed)
                   FROM records WHERE type NOT IN ('summary', 'observation', 'climate')"""
            ):
                if kind == "touch":
                    self.touches.add(memory_id)
                elif text.startswith("Reminder: "):
                    self.facts["firing", re.sub(r"^Reminder: | \(late.*", "", text)] += 1
                else:
                    self.ids[text] = memory_id
                    self.facts[record(kind, text, tags[seq])] += 1
                    self.facts.update([("file", MARK.search(text)[0], asset)] if ingested else [])
                    self.facts.update([("reminder", text)] if standing else [])
            self.facts.update(("tool call", text) for (text,) in db.execute("SELECT input FROM tool_calls"))
            links = """SELECT 'link', a.id, b.id FROM links JOIN records a ON a.seq = origin
                       JOIN records b ON b.seq = target WHERE relation = 'led_to'"""
            self.facts.update(db.execute(links))
        for fact in [fact for fact in self.facts if fact[0] == "firing"]:
            self.facts["reminder", fact[1]] = self.facts.pop(fact)


def cut_writes(contents, writers, tally):
    """Finds out what became of each write that was never acknowledged, and tells its writer."""
    for writer in writers:
        if not (write := writer.in_flight):
            continue
        done = [fact in contents.facts for fact in write.adds - writer.facts]
        done += [fact not in contents.facts for fact in write.removes]
        writer.in_flight, writer.to_repeat = None, write if write.repeatable else None
        if done and all(done):
            writer.accept(write, {fact[2]: contents.ids[fact[2]] for fact in write.adds if fact[0] == "record"})
            tally["whole"] += 1
        elif any(done):
            writer.facts = (writer.facts - write.removes) | ((write.adds | write.removes) & contents.facts.keys())
            yield f"half written: an unacknowledged {write.kind} left {sum(done)} of its {len(done)} changes"
        elif done:
            tally["absent"] += 1


def acknowledged(contents, writers):
    expected = set().union(*(writer.facts for writer in writers))
    yield from (f"lost: {fact}" for fact in expected - contents.facts.keys())
    yield from (f"never written, or back again: {fact}" for fact in contents.facts.keys() - expected)
    yield from (f"doubled: {fact}" for fact, count in contents.facts.items() if count > 1)
    for writer in writers:
        yield from (f"lost: {touch}" for touch in writer.touches - contents.touches)
        moved = (text for text, memory_id in writer.ids.items() if contents.ids.get(text, memory_id) != memory_id)
        yield from (f"under another id: {text}" for text in moved)


def files(home, verified):
    """Each file that a record names is there and has its hash. `verified` spares reading an unchanged one again."""
    with reading(home) as db:
        assets = db.execute("SELECT path, sha256 FROM assets").fetchall()
        frames = db.execute("SELECT path FROM frames").fetchall()
        bare = db.execute("SELECT id FROM records WHERE type = 'image' AND asset IS NULL").fetchall()
    yield from (f"lost: the file of {memory_id}" for (memory_id,) in bare)
    for path, sha256 in [*assets, *((path, None) for (path,) in frames)]:
        try:
            found = (home / path).stat()
        except FileNotFoundError:
            yield f"lost: the file {path}"
            continue
        if sha256 and (state := (path, found.st_size, found.st_mtime_ns)) not in verified:
            verified.add(state)
            if hashlib.sha256((home / path).read_bytes()).hexdigest() != sha256:
                yield f"half written: the file {path}"


def integrity(home):
    with reading(home) as db:
        try:
            yield from (f"damaged: {line}" for (line,) in db.execute("PRAGMA integrity_check") if line != "ok")
            yield from (f"damaged: a dangling row of {row[0]}" for row in db.execute("PRAGMA foreign_key_check"))
        except sqlite3.DatabaseError as error:
            yield f"damaged: {error}"


def strays(home, temporary):
    """For a folder whose daemon has recovered and stopped. `temporary` was that daemon's TMPDIR."""
    with reading(home) as db:
        known = KEPT_AT_THE_TOP | {path for (path,) in db.execute("SELECT path FROM assets")}
        derived = {f"derived/{seq // 1000}/{seq}" for (seq,) in db.execute("SELECT seq FROM records")}
    for path in (path.relative_to(home) for path in home.rglob("*") if not path.is_dir()):
        if str(path) not in known and str(path.parent) not in derived and path.parts[0] != "chroma":
            yield f"stray: {path}"
    yield from (f"stray: {path}" for path in temporary.iterdir())


def traces(home, writers):
    forgotten = set().union(*(writer.forgotten for writer in writers))
    for path in filter(lambda path: path.is_file(), home.rglob("*")):
        if left := forgotten.intersection(MARK.findall(path.read_bytes().decode("latin-1"))):
            yield f"not erased: {len(left)} forgotten words are in {path.relative_to(home)}"


def unfound(daemon, ids):
    """Asks for each of these descriptions: by its own word with no model, and by meaning alone without that word."""
    texts = list(ids)
    for start in range(0, len(texts), MARKS_A_QUERY):
        asked = texts[start : start + MARKS_A_QUERY]
        hits = daemon.search(" ".join(MARK.search(text)[0] for text in asked), mode="metadata", limit=1000)
        found = {hit["id"] for hit in hits}
        yield from (f"not found by keyword: {text}" for text in asked if ids[text] not in found)
    for text, memory_id in ids.items():
        hits = daemon.search(MARK.sub("", text), mode="semantic", type=memory_id.partition("_")[0])
        if not any(hit["id"] == memory_id and hit["embedded"] for hit in hits):
            yield f"not found by meaning: {text}"
