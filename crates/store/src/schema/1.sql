-- Times are microseconds since the Unix epoch. Ids are never reused.

CREATE TABLE sessions (
    id             INTEGER PRIMARY KEY AUTOINCREMENT,
    name           TEXT NOT NULL,
    about          TEXT NOT NULL,    -- JSON: command, folder, PATH, parent process, URL
    client         TEXT,             -- JSON: name and version
    server         TEXT,
    protocol       TEXT,
    started_at     INTEGER NOT NULL,
    last_at        INTEGER NOT NULL,
    ended_at       INTEGER,
    ending         TEXT,             -- JSON: who ended it, exit status
    notes          TEXT NOT NULL,    -- JSON array
    recorder       TEXT NOT NULL,    -- the file in live/ that the recording process keeps locked
    imported       INTEGER NOT NULL,
    only_probes    INTEGER NOT NULL, -- it held nothing but server/discover
    frames         INTEGER NOT NULL, -- the number of the last frame, stored or not
    missed_frames  INTEGER NOT NULL,
    calls          INTEGER NOT NULL,
    bytes          INTEGER NOT NULL,
    pinned         INTEGER NOT NULL DEFAULT 0,
    pruned_frames  INTEGER NOT NULL DEFAULT 0,
    pruned_calls   INTEGER NOT NULL DEFAULT 0,
    pruned_bytes   INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX open_sessions ON sessions (id) WHERE ended_at IS NULL;

-- Consecutive frames of one session. A row for each frame would cost more than forwarding it.
CREATE TABLE blocks (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    session     INTEGER NOT NULL,
    first_frame INTEGER NOT NULL,
    last_frame  INTEGER NOT NULL,
    heads       BLOB NOT NULL,       -- postcard: time, channel, length and entry of each frame
    bytes       BLOB NOT NULL        -- the frames, exact and joined
);
CREATE UNIQUE INDEX blocks_by_frame ON blocks (session, last_frame);

-- Calls, notifications, stderr lines, HTTP exchanges and stray output. No payload is kept here.
CREATE TABLE entries (
    id          INTEGER PRIMARY KEY,
    session     INTEGER NOT NULL,
    kind        INTEGER NOT NULL,    -- 0 call, 1 notification, 2 stderr, 3 http, 4 stray
    outcome     INTEGER NOT NULL,    -- 0 open, 1 ok, 2 error, 3 cancelled
    marks       INTEGER NOT NULL,
    tool        TEXT,
    method      TEXT,
    at          INTEGER NOT NULL,
    duration    INTEGER,
    frame       INTEGER NOT NULL,
    reply_frame INTEGER,
    bytes       INTEGER NOT NULL,
    reply_bytes INTEGER,
    run         INTEGER,
    from_server INTEGER NOT NULL,
    deadline    INTEGER,
    part        INTEGER NOT NULL,    -- the index in a batch
    reply_part  INTEGER,
    parent      INTEGER,
    exchange    INTEGER,
    http_status INTEGER
);
CREATE INDEX entries_by_session ON entries (session);
CREATE INDEX troubled_calls ON entries (session, outcome, marks, deadline) WHERE outcome % 2 = 0 AND kind = 0;
CREATE INDEX stderr_lines ON entries (session) WHERE kind = 2;
CREATE INDEX tool_lists ON entries (session) WHERE method = 'tools/list';
CREATE INDEX children ON entries (parent) WHERE parent IS NOT NULL;

CREATE TABLE last_entry (id INTEGER NOT NULL);
INSERT INTO last_entry VALUES (0);

CREATE TABLE runs (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    client     TEXT,
    client_pid INTEGER,
    imported   INTEGER NOT NULL,
    started_at INTEGER NOT NULL,
    last_at    INTEGER NOT NULL
);
CREATE INDEX runs_by_time ON runs (last_at);

CREATE TABLE run_sessions (
    run         INTEGER NOT NULL,
    session     INTEGER NOT NULL,
    first_entry INTEGER NOT NULL,    -- the session's entries in the run have this id or a later one
    PRIMARY KEY (run, session)
) WITHOUT ROWID;
CREATE INDEX runs_by_session ON run_sessions (session);
