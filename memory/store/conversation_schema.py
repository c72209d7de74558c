"""This package's step of the schema."""

CONVERSATIONS = """
-- What a summary or an observation was made from. See eraser.py.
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
