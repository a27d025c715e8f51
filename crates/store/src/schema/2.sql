-- Known secrets that turned up in a session's frames, perhaps without a name. They are in its blocks already;
-- this says what to mask.
CREATE TABLE echoed_secrets (
    value   BLOB NOT NULL,
    session INTEGER NOT NULL,
    PRIMARY KEY (value, session)
) WITHOUT ROWID;
