"""The order of a merge, and what happens to each record of the source."""

import sqlite3
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np

from memory.backup.merge.audit import AuditComparison, bare_id
from memory.backup.merge.conversations import ConversationMerger
from memory.backup.merge.files import FileMerger
from memory.backup.merge.records import RecordMerger
from memory.maintenance.daily_digest import DailyDigest, day_of
from memory.models.remote.encoder import same_model
from memory.store import audit, detections, extracted, provenance
from memory.store.assets import Assets, path_of
from memory.store.database import EACH, Database, each, get_meta
from memory.store.links import link_key

RECORDS_AT_ONCE, CONVERSATIONS_AT_ONCE, ROWS_AT_ONCE = 200, 20, 5000
# Locks are not fair: without a pause the next batch would go before every waiting write.
PAUSE_SECONDS = 0.002
_DISCARD_UNLESS_STORED = f"""INSERT OR IGNORE INTO discarded_files SELECT value FROM {EACH}
    WHERE value NOT IN (SELECT path FROM assets) RETURNING path"""


@dataclass
class MergeCounts:
    added: int = 0
    known: int = 0
    updated: int = 0  # of the known
    forgotten: int = 0
    files_mended: int = 0
    readings: int = 0


@dataclass(frozen=True)
class MergeTarget:
    home: Path
    database: Database
    assets: Assets
    days: DailyDigest
    models: Collection[str]
    on_change: Callable[[], None]


class Merge:
    def __init__(
        self, target: MergeTarget, source: sqlite3.Connection, source_folder: Path, damaged: Collection[str] = ()
    ) -> None:
        """`damaged` names the local tables that lost rows to damage: what they lack was not deleted on purpose."""
        self.is_own_backup = False
        source.row_factory = sqlite3.Row
        self._target = target
        self._source = source
        self._damaged = damaged
        self._counts = MergeCounts()
        self._seqs: dict[int, int] = {}
        self._days: set[date] = set()
        self._files = FileMerger(source_folder, target.home)
        with target.database.read() as db:
            self._audit = AuditComparison(source, db)
            self._records = RecordMerger(source, self._files, _shared_models(target.models, db, source))
            erased = [
                record["seq"]
                for record in source.execute("SELECT seq, type, digits, ref, asset, ingested FROM records")
                if self._audit.was_erased(db, record, record["ref"]) and not _match(db, record, record["ref"])
            ]
        # What was made from something forgotten here may quote it.
        self._unwanted = {*erased, *provenance.derived_from(source, erased)}
        self._conversations = ConversationMerger(source, self._unwanted)

    def run(self) -> MergeCounts:
        with self._writing() as db:
            self._conversations.join_projects(db)
        for batch in self._batches("SELECT * FROM conversations ORDER BY id", CONVERSATIONS_AT_ONCE):
            with self._writing() as db:
                for row in batch:
                    self._conversations.join(db, row)
        for records in self._batches("SELECT * FROM records ORDER BY seq", RECORDS_AT_ONCE):
            self._join_records(records)
            self._target.on_change()
        self._join_readings()
        self._join_audit_logs()
        for day in sorted(self._days):
            with self._writing() as db:
                self._target.days.rewrite(db, day)
        with self._writing() as db:
            self._conversations.finish(db)
            detections.enqueue_crops(db)  # Each side's pictures may show what the other side was taught.
        self._target.on_change()
        return self._counts

    def _batches(self, query: str, size: int) -> Iterator[list[sqlite3.Row]]:
        found = self._source.execute(query)
        while batch := found.fetchmany(size):
            yield batch
            time.sleep(PAUSE_SECONDS)

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        self._target.assets.require_room()
        with self._target.database.write() as db:
            yield db
            # Otherwise a correction of the local clock would shift the merged times too.
            db.execute("DELETE FROM meta WHERE key = 'clock_span'")

    @contextmanager
    def _copying_files(self, paths: list[str], max_records: int) -> Iterator[sqlite3.Connection]:
        """A transaction that places files. They are first listed as discarded, so they go if it never commits."""
        with self._target.database.write_lock:
            if paths:
                with self._writing() as db:
                    counter = "SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'records'"
                    (last,) = db.execute(counter).fetchone()
                    paths = paths + [extracted.derived_folder(last + 1 + number) for number in range(max_records)]
                    paths = [path for (path,) in db.execute(_DISCARD_UNLESS_STORED, (each(paths),)).fetchall()]
            try:
                with self._writing() as db:
                    yield db
                    db.execute(f"DELETE FROM discarded_files WHERE path IN {EACH}", (each(paths),))
            finally:
                self._target.assets.remove_discarded()

    def _join_records(self, records: list[sqlite3.Row]) -> None:
        assets = {record["asset"]: path_of(self._source, record["asset"]) for record in records if record["asset"]}
        with self._target.database.read() as db:
            here = {sha256: path for sha256 in assets if (path := path_of(db, sha256))}
        to_repair = [key for key, path in here.items() if self._files.can_repair(assets[key] or "", path)]
        with self._copying_files(list(filter(None, assets.values())), len(records)) as db:
            self._audit.catch_up(db)
            for record in records:
                self._join_record(db, record)
            for sha256 in to_repair:
                if path := path_of(db, sha256):
                    self._files.copy(assets[sha256] or "", path)
                    self._counts.files_mended += 1
            self._files.sync()

    def _join_record(self, db: sqlite3.Connection, record: sqlite3.Row) -> None:
        old, ref = record["seq"], record["ref"] and self._conversations.ref(record["ref"])
        renamed = {"ref": ref, "project": record["project"] and self._conversations.project(record["project"])}
        match = _match(db, record, ref)
        if (day := day_of(record)) and (match["stored"] != record["stored"] if match else old in self._unwanted):
            self._days.add(day)
        if match:
            self._seqs[old] = match["seq"]
            self._counts.known += 1
            if self._damaged and match["stored"] == record["stored"]:
                self.is_own_backup = True
                self._records.complete(db, record, match["seq"], self._damaged)
                self._conversations.attach(db, old, match["seq"])
            self._counts.updated += old not in self._unwanted and self._update(db, record, match, renamed)
            if record["asset"] and match["asset"] == record["asset"] and old not in self._unwanted:
                self._records.add_examples(db, old, match["seq"])
            if record["ingested"] and match["asset"] == record["asset"] and extracted.frames(db, match["seq"]):
                self._files.copy_derived(old, match["seq"])
        elif old in self._unwanted or self._audit.was_erased(db, record, ref):
            self._unwanted |= {old, *provenance.derived_from(self._source, [old])}
            self._counts.forgotten += 1
            return
        elif self._conversations.wants(old):
            self._seqs[old] = self._records.add(db, record, renamed)
            self._conversations.attach(db, old, self._seqs[old])
            self._counts.added += 1
        else:
            self._counts.known += 1
            return
        self._relate(db, old)

    def _update(
        self, db: sqlite3.Connection, record: sqlite3.Row, match: sqlite3.Row, renamed: dict[str, str | None]
    ) -> bool:
        """Field by field. Where both sides have changed one, words and tags are joined, and else the later wins."""
        joined: set[str] = set()
        if match["stored"] != record["stored"] and not self._audit.was_merged(record):
            joined = {"tags", "pinned", *(["description"] if record["ingested"] else [])}
        elif "trail" in self._damaged:  # Without the audit log, the local version may be the later one.
            return False
        source, local = self._audit.new_changes(record)
        joined |= source.keys() & local.keys() & {"description", "tags"}
        if taken := [field for field, at in source.items() if field not in joined and at > local.get(field, 0)]:
            self._records.correct(db, dict(record) | renamed, match["seq"], taken)
        return (bool(joined) and self._records.enrich(db, record, match, joined)) or bool(taken)

    def _relate(self, db: sqlite3.Connection, old: int) -> None:
        """Copies links and provenance as soon as both ends are here, so that forgetting reaches derived records."""
        both_exist = "FROM records AS one, records AS other WHERE one.seq = ?1 AND other.seq = ?2 AND ?1 != ?2"
        for origin, relation, target in self._source.execute(
            "SELECT origin, relation, target FROM links WHERE origin = ?1 OR target = ?1", (old,)
        ):
            one, other = self._seqs.get(origin), self._seqs.get(target)
            if one and other and not audit.is_forgotten(db, link_key(db, one, relation, other)):
                db.execute(f"INSERT OR IGNORE INTO links SELECT ?1, ?3, ?2 {both_exist}", (one, other, relation))
        made = self._source.execute("SELECT record, source FROM sources WHERE record = ?1 OR source = ?1", (old,))
        db.executemany(
            f"INSERT OR IGNORE INTO sources SELECT ?1, ?2 {both_exist}",
            [(self._seqs[one], self._seqs[other]) for one, other in made if one in self._seqs and other in self._seqs],
        )

    def _join_readings(self) -> None:
        columns = "happened, temperature_c, humidity_pct, simulated"
        for readings in self._batches(f"SELECT {columns} FROM readings ORDER BY happened", ROWS_AT_ONCE):
            with self._writing() as db:
                self._counts.readings += db.executemany(
                    f"""INSERT INTO readings ({columns}) SELECT ?1, ?2, ?3, ?4 WHERE NOT EXISTS
                        (SELECT 1 FROM readings WHERE happened = ?1 AND temperature_c = ?2 AND humidity_pct = ?3)""",
                    map(tuple, readings),
                ).rowcount

    def _join_audit_logs(self) -> None:
        """Copies the audit log and tombstones, except those of records that are here: a merge erases nothing."""
        with self._target.database.read() as db:
            known = {hash(tuple(entry)) for entry in db.execute("SELECT at, action, memory FROM trail")}
            ids: set[str] = set()
            keys: set[bytes] = set()
            for record in db.execute("SELECT type, digits, ref, asset FROM records"):
                ids.add(bare_id(record))
                own = (record["ref"], record["asset"], audit.key_of("id", bare_id(record)))
                keys.update(map(audit.digest, filter(None, own)))
        for entries in self._batches("SELECT at, action, memory, fields FROM trail ORDER BY id", ROWS_AT_ONCE):
            new = [
                tuple(entry)
                for entry in entries
                if hash(tuple(entry)[:3]) not in known
                and (entry["action"] in ("stored", "changed") or entry[2] not in ids)
            ]
            with self._writing() as db:
                db.executemany("INSERT INTO trail (at, action, memory, fields) VALUES (?, ?, ?, ?)", new)
        for marks in self._batches("SELECT digest FROM forgotten", ROWS_AT_ONCE):
            absent = [(key,) for (key,) in marks if key not in keys]
            with self._writing() as db:
                db.executemany("INSERT OR IGNORE INTO forgotten VALUES (?)", absent)


def _match(db: sqlite3.Connection, record: sqlite3.Row, ref: str | None) -> sqlite3.Row | None:
    """The local row of the same memory, by ref or by id digits, which for an ingested file come from its bytes."""
    found = db.execute(
        "SELECT * FROM records WHERE ref = ?1 OR digits = ?2 ORDER BY ref IS NOT ?1", (ref, record["digits"])
    )
    row: sqlite3.Row | None = found.fetchone()
    return row


def _shared_models(models: Collection[str], local: sqlite3.Connection, source: sqlite3.Connection) -> set[str]:
    """An endpoint's vectors are taken only if the same model answered there as here."""
    here, there = (get_meta(db, "endpoint_witness", {}) for db in (local, source))
    return {
        model
        for model in models
        if model not in there or (model in here and same_model(np.array(here[model]), np.array(there[model])))
    }
