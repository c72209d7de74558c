"""The schema, as steps that only move forward. A released step never changes; add another."""

# Search works on passages: a stretch of text or a picture, kept once however many records hold it. Five thousand
# taps are thus one passage with one vector, and cannot crowd anything out. A placement joins a passage to a record.
_RECORDS = """
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE assets (sha256 TEXT PRIMARY KEY, path TEXT NOT NULL UNIQUE, size INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE discarded_files (path TEXT PRIMARY KEY) WITHOUT ROWID;

CREATE TABLE records (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    digits TEXT NOT NULL UNIQUE,
    id TEXT NOT NULL,
    type TEXT NOT NULL,
    source TEXT NOT NULL,
    happened REAL NOT NULL,
    utc_offset INTEGER,  -- seconds, where the time came with an offset of its own
    stored REAL NOT NULL,
    time_uncertain INTEGER NOT NULL,
    pinned INTEGER NOT NULL,
    simulated INTEGER NOT NULL,
    asset TEXT REFERENCES assets,
    project TEXT,
    session TEXT,
    speaker TEXT,
    lat REAL,
    lon REAL,
    place TEXT,
    ref TEXT,
    filename TEXT,
    original_path TEXT,
    details TEXT NOT NULL,  -- JSON
    source_detail TEXT,
    description TEXT NOT NULL,
    extracted_text TEXT
);
CREATE UNIQUE INDEX records_by_ref ON records (ref) WHERE ref IS NOT NULL;
CREATE INDEX records_by_time ON records (happened);
CREATE INDEX records_by_type ON records (type, happened);
CREATE INDEX records_by_project ON records (project, happened) WHERE project IS NOT NULL;
CREATE INDEX records_by_session ON records (session, project, happened) WHERE session IS NOT NULL;
CREATE INDEX records_by_asset ON records (asset) WHERE asset IS NOT NULL;

CREATE TABLE tags (
    record INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
    position INTEGER NOT NULL,
    tag TEXT NOT NULL,
    folded TEXT NOT NULL,
    PRIMARY KEY (record, position)
) WITHOUT ROWID;
CREATE INDEX tags_by_name ON tags (folded);

CREATE TABLE passages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    digest BLOB NOT NULL UNIQUE,
    kind TEXT NOT NULL,  -- text, picture, or labels (keywords only)
    text TEXT NOT NULL  -- for a picture, its file within the data folder
);
CREATE VIRTUAL TABLE passage_terms USING fts5 (terms, tokenize = 'ascii', detail = none, columnsize = 0);
CREATE TABLE placements (
    record INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
    passage INTEGER NOT NULL REFERENCES passages,
    position INTEGER NOT NULL,
    PRIMARY KEY (record, passage)
) WITHOUT ROWID;
CREATE INDEX placements_by_passage ON placements (passage);

CREATE TABLE vectors (
    id INTEGER PRIMARY KEY AUTOINCREMENT,  -- only ever grows, so one number says how far Chroma has got
    passage INTEGER NOT NULL UNIQUE REFERENCES passages ON DELETE CASCADE,
    model TEXT NOT NULL,
    data BLOB NOT NULL  -- float16
);
CREATE INDEX vectors_by_model ON vectors (model);
CREATE TABLE discarded_vectors (id INTEGER PRIMARY KEY, model TEXT NOT NULL);

CREATE TABLE jobs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    record INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
    kind TEXT NOT NULL,
    urgency INTEGER NOT NULL,
    attempts INTEGER NOT NULL DEFAULT 0,
    not_before REAL NOT NULL DEFAULT 0,
    failed INTEGER NOT NULL DEFAULT 0,
    error TEXT,
    UNIQUE (record, kind)
);
CREATE INDEX jobs_in_order ON jobs (failed, kind, urgency);

CREATE TABLE readings (
    id INTEGER PRIMARY KEY,
    happened REAL NOT NULL,
    temperature_c REAL NOT NULL,
    humidity_pct REAL NOT NULL,
    simulated INTEGER NOT NULL
);
CREATE INDEX readings_by_time ON readings (happened);

CREATE TRIGGER last_placement_gone AFTER DELETE ON placements
WHEN NOT EXISTS (SELECT 1 FROM placements WHERE passage = old.passage) BEGIN
    DELETE FROM passage_terms WHERE rowid = old.passage;
    DELETE FROM passages WHERE id = old.passage;
END;
CREATE TRIGGER vector_gone AFTER DELETE ON vectors BEGIN
    INSERT INTO discarded_vectors VALUES (old.id, old.model);
END;
CREATE TRIGGER last_record_of_asset_gone AFTER DELETE ON records
WHEN old.asset IS NOT NULL AND NOT EXISTS (SELECT 1 FROM records WHERE asset = old.asset) BEGIN
    INSERT OR IGNORE INTO discarded_files SELECT path FROM assets WHERE sha256 = old.asset;
    DELETE FROM assets WHERE sha256 = old.asset;
END;
"""

_LINKS_AND_TRAIL = """
CREATE TABLE links (
    origin INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
    relation TEXT NOT NULL,
    target INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
    PRIMARY KEY (origin, relation, target)
) WITHOUT ROWID;
CREATE INDEX links_by_target ON links (target, relation);

-- No content: an id without its stem, and the names of the fields that changed.
CREATE TABLE trail (id INTEGER PRIMARY KEY, at REAL NOT NULL, action TEXT NOT NULL, memory TEXT NOT NULL, fields TEXT);
CREATE TABLE forgotten (digest BLOB PRIMARY KEY) WITHOUT ROWID;

CREATE INDEX records_by_latitude ON records (lat, lon) WHERE lat IS NOT NULL;
CREATE INDEX records_by_speaker ON records (speaker, project) WHERE speaker IS NOT NULL;
CREATE INDEX records_by_place ON records (place) WHERE place IS NOT NULL;
"""

_CONVERSATIONS = """
-- What a summary or an observation was made from. See erasure.py.
CREATE TABLE sources (
    record INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
    source INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
    PRIMARY KEY (record, source)
) WITHOUT ROWID;
CREATE INDEX sources_by_source ON sources (source);

CREATE TABLE touched_files (
    record INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
    path TEXT NOT NULL,
    PRIMARY KEY (record, path)
) WITHOUT ROWID;
CREATE INDEX records_pinned ON records (happened) WHERE pinned;

CREATE TABLE projects (key TEXT PRIMARY KEY, name TEXT NOT NULL UNIQUE) WITHOUT ROWID;
CREATE TABLE scratchpads (project TEXT PRIMARY KEY, text TEXT NOT NULL, status TEXT, changed REAL NOT NULL);

CREATE TABLE conversations (
    id INTEGER PRIMARY KEY,
    session TEXT NOT NULL,
    project TEXT NOT NULL,
    started REAL NOT NULL,
    last_active REAL NOT NULL,
    heard REAL NOT NULL,  -- by the daemon's clock, where the two before are by the client's
    ended INTEGER NOT NULL DEFAULT 0,
    revision INTEGER NOT NULL DEFAULT 0,
    summarised INTEGER NOT NULL DEFAULT 0,  -- the revision that the summary is of
    offered INTEGER NOT NULL DEFAULT 0,  -- the revision that a model was last asked about
    UNIQUE (session, project)
);
CREATE INDEX conversations_by_project ON conversations (project, last_active);
CREATE INDEX conversations_behind ON conversations (last_active) WHERE summarised < revision;

-- A prompt and all that followed it.
CREATE TABLE turns (
    id INTEGER PRIMARY KEY,
    conversation INTEGER NOT NULL REFERENCES conversations,
    key TEXT NOT NULL,
    at REAL NOT NULL,
    stale INTEGER NOT NULL DEFAULT 0,  -- its observations are behind
    by_model INTEGER NOT NULL DEFAULT 0,
    sealed INTEGER NOT NULL DEFAULT 0,  -- its tool calls are gone, and no more are taken
    erased INTEGER NOT NULL DEFAULT 0,  -- one of its messages was forgotten
    muted INTEGER NOT NULL DEFAULT 0,  -- one of its observations was forgotten
    UNIQUE (key, conversation)
);
CREATE INDEX turns_in_order ON turns (conversation, at);
CREATE INDEX turns_stale ON turns (conversation) WHERE stale;

CREATE TABLE turn_records (
    record INTEGER PRIMARY KEY REFERENCES records ON DELETE CASCADE,
    turn INTEGER NOT NULL REFERENCES turns,
    role TEXT NOT NULL  -- prompt, reply, final, subagent or observation
);
CREATE INDEX turn_records_by_turn ON turn_records (turn);

CREATE TABLE tool_calls (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    turn INTEGER NOT NULL REFERENCES turns,
    at REAL NOT NULL,
    tool TEXT NOT NULL,
    files TEXT NOT NULL,  -- JSON
    input TEXT NOT NULL,
    output TEXT NOT NULL,
    failed INTEGER NOT NULL
);
CREATE INDEX tool_calls_by_turn ON tool_calls (turn);

-- What Claude has before it in each window: all since `since`, and what it was shown.
CREATE TABLE windows (session TEXT PRIMARY KEY, since REAL NOT NULL) WITHOUT ROWID;
CREATE TABLE shown (
    session TEXT NOT NULL,
    record INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
    at REAL NOT NULL,
    PRIMARY KEY (session, record)
) WITHOUT ROWID;
CREATE INDEX shown_by_record ON shown (record);
"""

# What was generated is kept apart from what was supplied, so that supplied text always wins.
_FINDINGS = """
ALTER TABLE records ADD COLUMN ingested INTEGER NOT NULL DEFAULT 0;
ALTER TABLE records ADD COLUMN text_is_stray INTEGER NOT NULL DEFAULT 0;  -- a few words in an ordinary photograph
ALTER TABLE records ADD COLUMN describer TEXT;
ALTER TABLE records ADD COLUMN generated_description TEXT;
ALTER TABLE tags ADD COLUMN guessed INTEGER NOT NULL DEFAULT 0;

CREATE TABLE spots (
    record INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
    start INTEGER NOT NULL,  -- a character of extracted_text
    label TEXT,
    seconds REAL,
    PRIMARY KEY (record, start)
) WITHOUT ROWID;
CREATE TABLE frames (
    record INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
    path TEXT NOT NULL,
    seconds REAL,
    PRIMARY KEY (record, path)
) WITHOUT ROWID;

-- The whole folder, so that frames which a crash left unrecorded go too.
CREATE TRIGGER derived_folder_gone AFTER DELETE ON records WHEN old.ingested BEGIN
    INSERT OR IGNORE INTO discarded_files VALUES ('derived/' || (old.seq / 1000) || '/' || old.seq);
END;

UPDATE records SET ingested = 1 WHERE digits = substr(asset, 1, 12);
INSERT INTO jobs (record, kind, urgency)
SELECT seq, iif(ingested, 'preview', 'describe'), 0 FROM records WHERE type = 'image' AND asset IS NOT NULL;
"""

_REMINDERS = """
CREATE TABLE reminders (
    record INTEGER PRIMARY KEY REFERENCES records ON DELETE CASCADE,
    kind TEXT NOT NULL,
    rule TEXT NOT NULL,
    due REAL,
    is_a_delay INTEGER NOT NULL,
    armed INTEGER NOT NULL DEFAULT 1,
    firings INTEGER NOT NULL DEFAULT 0,
    last_fired REAL
);

CREATE TABLE deliveries (
    way TEXT NOT NULL,
    record INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
    attempts INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (way, record)
) WITHOUT ROWID;
CREATE INDEX deliveries_by_record ON deliveries (record);
"""

_STATEMENTS = """
ALTER TABLE records ADD COLUMN statement TEXT;  -- the record's `kind`: decision, rule or task
ALTER TABLE records ADD COLUMN done INTEGER NOT NULL DEFAULT 0;
ALTER TABLE records ADD COLUMN edited INTEGER NOT NULL DEFAULT 0;  -- corrected, so no rule or model rewrites it
ALTER TABLE conversations ADD COLUMN title TEXT;
ALTER TABLE turns ADD COLUMN branch TEXT;
CREATE INDEX records_by_statement ON records (statement, project, happened) WHERE statement IS NOT NULL;

UPDATE records SET edited = 1 WHERE type IN ('observation', 'summary')
    AND id IN (SELECT memory FROM trail WHERE action = 'changed' AND fields != 'pinned');
UPDATE records SET statement = 'decision',
    details = json_set(details, '$.set_by', iif(edited OR pinned, 'owner', 'model'))
    WHERE type = 'observation' AND json_extract(details, '$.kind') = 'decision'
    AND (edited OR pinned OR json_extract(details, '$.writer') = 'model');
WITH RECURSIVE heirs (seq) AS (
    SELECT seq FROM records WHERE pinned
    UNION SELECT origin FROM links JOIN heirs ON target = seq WHERE relation = 'supersedes'
) UPDATE records SET pinned = 1 WHERE seq IN heirs AND NOT pinned;

-- Every turn is observed again. Its edited files move to its messages, since old tool calls may be gone.
INSERT OR IGNORE INTO touched_files
SELECT (SELECT max(record) FROM turn_records WHERE turn = own.turn AND role != 'observation'), value
FROM turn_records AS own JOIN records ON seq = own.record, json_each(details, '$.files') WHERE own.role = 'observation';
UPDATE turns SET stale = 1, sealed = erased OR muted;
UPDATE conversations SET offered = offered + (offered = revision), revision = revision + 1;
INSERT INTO meta SELECT 'keywords_outdated', 'true' WHERE EXISTS (SELECT 1 FROM passages);
INSERT INTO meta SELECT 'upgraded_at', strftime('%s') WHERE EXISTS (SELECT 1 FROM turns);
"""

# The firings of a reminder name it as their source, so that they are forgotten and corrected with it.
_REMINDER_SOURCES = """
INSERT OR IGNORE INTO sources SELECT firing.seq, reminder.seq FROM records AS firing JOIN records AS reminder
ON reminder.digits = substr(json_extract(firing.details, '$.reminder'), length('reminder_') + 1)
WHERE firing.type = 'reminder';
"""

# A repeating reminder's times as they were understood, in JSON; empty for other kinds. NULL if set by release 0.1.0.
_SCHEDULES = "ALTER TABLE reminders ADD COLUMN schedule TEXT"

# See keyword_tables.py. Chroma starts over if it holds deleted vectors that were not overwritten first.
_CHEAPER_FORGETTING = """
CREATE VIRTUAL TABLE passage_terms1 USING fts5 (terms, tokenize = 'ascii', detail = none, columnsize = 0);
CREATE VIRTUAL TABLE passage_terms2 USING fts5 (terms, tokenize = 'ascii', detail = none, columnsize = 0);
CREATE VIRTUAL TABLE passage_terms3 USING fts5 (terms, tokenize = 'ascii', detail = none, columnsize = 0);
CREATE TABLE keyword_tables_to_scrub (name TEXT PRIMARY KEY) WITHOUT ROWID;
INSERT INTO keyword_tables_to_scrub VALUES ('passage_terms');

DROP TRIGGER last_placement_gone;
CREATE TRIGGER last_placement_gone AFTER DELETE ON placements
WHEN NOT EXISTS (SELECT 1 FROM placements WHERE passage = old.passage) BEGIN
    INSERT OR IGNORE INTO keyword_tables_to_scrub
    SELECT 'passage_terms' FROM passage_terms WHERE rowid = old.passage UNION ALL
    SELECT 'passage_terms1' FROM passage_terms1 WHERE rowid = old.passage UNION ALL
    SELECT 'passage_terms2' FROM passage_terms2 WHERE rowid = old.passage UNION ALL
    SELECT 'passage_terms3' FROM passage_terms3 WHERE rowid = old.passage;
    DELETE FROM passage_terms WHERE rowid = old.passage;
    DELETE FROM passage_terms1 WHERE rowid = old.passage;
    DELETE FROM passage_terms2 WHERE rowid = old.passage;
    DELETE FROM passage_terms3 WHERE rowid = old.passage;
    DELETE FROM passages WHERE id = old.passage;
END;

INSERT OR REPLACE INTO meta SELECT 'chroma_start_over', 'true' FROM meta WHERE key = 'chroma_dead' AND value != '0'
AND NOT EXISTS (SELECT 1 FROM meta WHERE key = 'chroma_on_server' AND value = 'true');
"""

# A box is JSON: left, top, right and bottom, as shares of the picture.
_THINGS = """
CREATE TABLE examinations (
    record INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
    detector TEXT NOT NULL,
    summary BLOB NOT NULL,
    PRIMARY KEY (record, detector)
) WITHOUT ROWID;
CREATE TABLE objects (
    record INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
    position INTEGER NOT NULL,
    name TEXT NOT NULL,
    score REAL NOT NULL,
    box TEXT NOT NULL,
    PRIMARY KEY (record, position)
) WITHOUT ROWID;
CREATE INDEX objects_by_name ON objects (name, score, box);
CREATE TABLE regions (record INTEGER PRIMARY KEY REFERENCES records ON DELETE CASCADE, data BLOB NOT NULL);

-- A taught thing is its examples. `kind` is the everyday word by which the detectors propose boxes for it.
CREATE TABLE examples (
    record INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    box TEXT NOT NULL,
    wrong INTEGER NOT NULL,  -- a counter-example
    vector BLOB NOT NULL,  -- float16
    UNIQUE (record, name, box)
);
CREATE TABLE crops (
    record INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
    kind TEXT NOT NULL,
    box TEXT NOT NULL,
    vector BLOB NOT NULL
);
CREATE UNIQUE INDEX crops_by_record ON crops (record, kind, box);
CREATE INDEX crops_by_kind ON crops (kind, record, box);
CREATE TRIGGER last_example_gone AFTER DELETE ON examples
WHEN NOT EXISTS (SELECT 1 FROM examples WHERE kind = old.kind) BEGIN
    DELETE FROM crops WHERE kind = old.kind;
END;
"""

_PICTURES_BY_PROJECT = """
CREATE INDEX pictures_by_project ON records (project) WHERE type IN ('image', 'video') AND asset IS NOT NULL;
"""

# See file_dates.py. A file that still waits to be read may yet get its own date.
_DATE_FROM = """
ALTER TABLE records ADD COLUMN date_from TEXT;
UPDATE records SET date_from = 'stored' WHERE ingested AND happened = stored
    AND seq IN (SELECT record FROM jobs WHERE NOT failed AND kind IN ('preview', 'read', 'listen'));
"""

# See versions.py. `origin` is a hash, and the version with the highest `seen` is the current one.
_VERSIONS = """
CREATE TABLE versions (
    record INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
    origin BLOB NOT NULL,
    seen INTEGER NOT NULL,
    PRIMARY KEY (record, origin)
) WITHOUT ROWID;
CREATE INDEX versions_by_origin ON versions (origin);
"""

# See pipeline/recheck.py. Left out: PNGs, which seldom have a caption; text that starts as no other format does; and a
# file whose text the owner has changed, if only by emptying it.
_RECHECK_FILES = """
INSERT OR IGNORE INTO jobs (record, kind, urgency) SELECT seq, 'recheck', 0 FROM records JOIN assets ON sha256 = asset
WHERE ingested AND (describer IS NULL OR seq IN (SELECT record FROM jobs WHERE failed) OR CASE substr(path, -4)
    WHEN '.png' THEN 0
    WHEN '.txt' THEN extracted_text GLOB '[[{0-9]*'
        OR upper(substr(extracted_text, 1, 5)) IN ('BEGIN', 'WEBVT', 'FROM ')
    ELSE 1 END)
AND type || '_' || digits NOT IN
    (SELECT memory FROM trail WHERE action = 'changed' AND instr(fields, 'extracted_text'));
"""

MIGRATIONS = [
    _RECORDS,
    _LINKS_AND_TRAIL,
    _CONVERSATIONS,
    _FINDINGS,
    _REMINDERS,
    _STATEMENTS,
    _REMINDER_SOURCES,
    _SCHEDULES,
    _CHEAPER_FORGETTING,
    _THINGS,
    _PICTURES_BY_PROJECT,
    _DATE_FROM,
    _VERSIONS,
    _RECHECK_FILES,
]
