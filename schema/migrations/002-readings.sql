-- Format version 2: a file may have several readings, and runs and folders are recorded.
-- ../tables.sql explains the tables and columns.

CREATE TABLE reading (
    id INTEGER PRIMARY KEY,
    label TEXT NOT NULL,
    path BLOB NOT NULL,
    path_text TEXT NOT NULL,
    stamp BLOB,
    version BLOB,
    selection BLOB,
    units INTEGER NOT NULL,
    indexed_at INTEGER NOT NULL,
    position INTEGER NOT NULL,
    content BLOB,
    shard TEXT,
    kernel TEXT, target TEXT, source TEXT, arches TEXT, switches INTEGER
);
INSERT INTO reading (id, label, path, path_text, stamp, version, selection, units, indexed_at, position)
SELECT *, id FROM file;
DROP TABLE file;
ALTER TABLE reading RENAME TO file;
CREATE INDEX file_by_path ON file (path, label);

CREATE TRIGGER file_deleted AFTER DELETE ON file BEGIN
    DELETE FROM placement WHERE file_id = old.id;
END;

ALTER TABLE placement ADD COLUMN is_replaced INTEGER NOT NULL DEFAULT 0;

ALTER TABLE module ADD COLUMN is_stale INTEGER NOT NULL DEFAULT 0;
ALTER TABLE module ADD COLUMN is_mixed INTEGER NOT NULL DEFAULT 0;

CREATE TRIGGER mixed_module_deleted AFTER DELETE ON module WHEN old.is_mixed BEGIN
    DELETE FROM mnemonic_total WHERE analysis_id = 0 AND analysed_id = old.id;
END;

ALTER TABLE analysed_module ADD COLUMN counts_are_unconfirmed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE analysed_module ADD COLUMN is_outside_usual_section INTEGER NOT NULL DEFAULT 0;

ALTER TABLE analysis ADD COLUMN recorded_options TEXT;

CREATE TABLE run (
    path BLOB NOT NULL,
    label TEXT NOT NULL,
    scope BLOB NOT NULL,
    is_finished INTEGER NOT NULL,
    changed_at INTEGER NOT NULL,
    PRIMARY KEY (path, label, scope)
) WITHOUT ROWID;

CREATE TABLE folder (
    path BLOB PRIMARY KEY,
    identity TEXT NOT NULL,
    held_database INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX folder_by_identity ON folder (identity);
