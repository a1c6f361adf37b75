-- Format version 2. A file may have been read under several filters, and each reading keeps its own placements.
-- `module` and `function` then hold the rows that show, which src/store/overlay.h explains.

-- One reading of a file on disk under one label. The shards of a run share a row.
CREATE TABLE reading (
    id INTEGER PRIMARY KEY,
    label TEXT NOT NULL, -- '' for none
    path BLOB NOT NULL, -- absolute, or "-"; bytes, since a path need not be UTF-8
    path_text TEXT NOT NULL,
    stamp BLOB, -- equal as long as the file, the options and the analyser are; NULL if it must be read
    version BLOB, -- the selection and a sketch of all units; NULL if the file could not be read
    selection BLOB, -- a digest of the last five columns, which format 1 did not keep
    units INTEGER NOT NULL, -- of all shards; 0 also where the filters kept nothing, or the file is gone
    indexed_at INTEGER NOT NULL, -- microseconds since 1970
    position INTEGER NOT NULL, -- of the file among the inputs; the same in all its readings
    content BLOB, -- a digest of the file's code, the same under any filter; NULL in format 1
    shard TEXT, -- I/N, if that shard alone has filled this row
    kernel TEXT, target TEXT, source TEXT, arches TEXT, switches INTEGER -- see src/store/selection.h
);
INSERT INTO reading (id, label, path, path_text, stamp, version, selection, units, indexed_at, position)
SELECT *, id FROM file;
DROP TABLE file;
ALTER TABLE reading RENAME TO file;
CREATE INDEX file_by_path ON file (path, label);

CREATE TRIGGER file_deleted AFTER DELETE ON file BEGIN
    DELETE FROM placement WHERE file_id = old.id;
END;

-- Other readings have replaced all its modules, and so its diagnostics too.
ALTER TABLE placement ADD COLUMN is_replaced INTEGER NOT NULL DEFAULT 0;

-- Its file has changed since.
ALTER TABLE module ADD COLUMN is_stale INTEGER NOT NULL DEFAULT 0;
-- Its functions are not just those of its analysed module. So it has rows of its own in mnemonic_total, with
-- 0 for analysis_id and its own id for analysed_id.
ALTER TABLE module ADD COLUMN is_mixed INTEGER NOT NULL DEFAULT 0;

CREATE TRIGGER mixed_module_deleted AFTER DELETE ON module WHEN old.is_mixed BEGIN
    DELETE FROM mnemonic_total WHERE analysis_id = 0 AND analysed_id = old.id;
END;

-- As in ModuleResult.
ALTER TABLE analysed_module ADD COLUMN counts_are_unconfirmed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE analysed_module ADD COLUMN is_outside_usual_section INTEGER NOT NULL DEFAULT 0;

-- The ptxas options that a fatbin recorded beside the PTX.
ALTER TABLE analysis ADD COLUMN recorded_options TEXT;

-- The last run of `index` on an input. A finished one stays, so that a merge passes on that it has finished.
CREATE TABLE run (
    path BLOB NOT NULL,
    label TEXT NOT NULL,
    scope BLOB NOT NULL, -- a digest of the selection and the shard
    is_finished INTEGER NOT NULL,
    changed_at INTEGER NOT NULL,
    PRIMARY KEY (path, label, scope)
) WITHOUT ROWID;

-- The folders that writers worked in, by which one that has moved is known again.
CREATE TABLE folder (
    path BLOB PRIMARY KEY, -- absolute, and ending in a slash
    identity TEXT NOT NULL, -- its inode and time of birth
    held_database INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX folder_by_identity ON folder (identity);
