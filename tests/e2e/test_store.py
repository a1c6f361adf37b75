"""index and query: what the views hold, replacement, and files that must stay whole."""

import csv
import io
import json
import os
import resource
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing

import pytest
from conftest import HEADER, ROOT

CORPUS = ROOT / "corpus/ptx"
BROKEN = ".entry broken() {\n  add.s32 %r1, , ;\n}\n"


def kernel(name):
    return f".entry {name}() {{\n  ret;\n}}\n"


def rows(database, sql):
    with closing(sqlite3.connect(database)) as connection, connection:
        return connection.execute(sql).fetchall()


def names(database):
    return [name for (name,) in rows(database, "SELECT name FROM functions ORDER BY name")]


@pytest.fixture(scope="module")
def corpus_db(ptxstat, tmp_path_factory):
    path = tmp_path_factory.mktemp("store") / "corpus.db"
    ptxstat("index", CORPUS, "--db", path)
    return path


@pytest.fixture
def db(tmp_path):
    return tmp_path / "test.db"


def test_functions_and_tensor_ops_equal_the_report(ptxstat, corpus_db):
    reported = ptxstat.functions(CORPUS)
    stored = ptxstat.json("query", "--db", corpus_db, "SELECT * FROM functions ORDER BY id")
    tensor = ptxstat.json("query", "--db", corpus_db, "SELECT * FROM tensor_ops")
    keys = [name for (name,) in rows(corpus_db, "SELECT name FROM metrics")] + [
        "name",
        "demangled",
        "kind",
        "line",
    ]
    assert "live_peak" in keys and tensor
    for row, function in zip(stored, reported, strict=True):
        assert {key: row[key] for key in keys} == {key: function[key] for key in keys}
        uses = [use for use in tensor if use["function_id"] == row["id"]]
        for use, expected in zip(uses, function["tensor"], strict=True):
            for key in "family", "shape", "a", "b", "accumulator", "sparse", "count":
                assert use[key] == expected[key]


@pytest.mark.parametrize(
    ("metric", "total"),
    [
        ("blocks", "count(*) FROM blocks WHERE 1"),
        ("instructions", "sum(instructions) FROM blocks WHERE 1"),
        ("live_peak", "max(live_peak) FROM blocks WHERE 1"),
        ("instructions", "sum(count) FROM opcodes WHERE 1"),
        ("atomics", "total(count) FROM opcodes WHERE opcode IN ('atom', 'red')"),
        ("calls", "total(count) FROM calls WHERE 1"),
        ("uncoalesced_accesses", "total(uncoalesced) FROM accesses WHERE 1"),
        ("conflicting_accesses", "total(conflicting) FROM accesses WHERE 1"),
        ("global_loads", "total(count) FROM traffic WHERE space = 'global' AND kind = 'load'"),
    ],
)
def test_details_add_up_to_the_metrics(corpus_db, metric, total):
    pairs = rows(corpus_db, f"SELECT f.{metric}, (SELECT {total} AND function_id = f.id) FROM functions f")
    assert any(expected for expected, _ in pairs)
    assert all(expected == found for expected, found in pairs)


@pytest.mark.parametrize(
    "view",
    [
        "blocks",
        "accesses",
        "opcodes",
        "tensor_ops",
        "traffic",
        "calls",
        "findings",
        "sass_opcodes",
        "sass_tensor_ops",
        "sass_traffic",
    ],
)
def test_one_functions_rows_are_found_with_no_scan(corpus_db, view):
    plan = rows(corpus_db, f"EXPLAIN QUERY PLAN SELECT * FROM {view} WHERE function_id = 3")
    assert all(step[-1].startswith("SEARCH") for step in plan)


def test_indexing_again_replaces_modules_and_errors(ptxstat, ptx_file, db, tmp_path):
    dump = ptx_file(kernel("a") + HEADER + kernel("b") + BROKEN, "dump.ptx")
    other = ptx_file(kernel("other"), "dump.ptx#1")
    for _ in range(2):
        ptxstat("index", dump, other, "--db", db, status=2)
        assert names(db) == ["a", "b", "broken", "other"]
        assert rows(db, "SELECT source, line FROM errors") == [(str(dump), 14)]
    assert rows(db, "SELECT instructions, live_peak FROM functions WHERE name = 'broken'") == [(None, None)]

    ptx_file(kernel("c"), "dump.ptx")
    ptxstat("index", "./dump.ptx", "--db", db, cwd=tmp_path)
    assert names(db) == ["c", "other"]
    assert rows(db, "SELECT (SELECT count(*) FROM modules), (SELECT count(*) FROM errors)") == [(2, 0)]


def test_a_file_that_is_gone_keeps_its_rows_and_one_that_is_emptied_does_not(ptxstat, ptx_file, db, tmp_path):
    # With the extension .ptx, an empty file would be an error as well.
    gone, emptied, _ = (ptx_file(kernel(name), name) for name in ("gone", "emptied", "kept"))
    ptxstat("index", tmp_path, "--db", db)
    gone.unlink()
    emptied.write_text("")
    ptxstat("index", tmp_path, "--db", db)
    assert names(db) == ["gone", "kept"]
    for _ in range(2):
        ptxstat("index", gone, "--db", db, status=2)
    assert names(db) == ["gone", "kept"]
    assert rows(db, "SELECT source, line FROM errors") == [(str(gone), None)]


def test_a_database_with_fewer_metrics_gains_the_others(ptxstat, ptx_file, db):
    ptxstat("index", ptx_file(kernel("old"), "old.ptx"), "--db", db)
    rows(db, "DROP VIEW functions")
    rows(db, "ALTER TABLE result DROP COLUMN barriers")
    rows(db, "ALTER TABLE result ADD COLUMN from_a_later_release INTEGER")
    rows(db, "INSERT INTO metric VALUES ('from_a_later_release', NULL, '')")
    rows(db, "CREATE VIEW mine AS SELECT * FROM a_table_that_is_gone")
    ptxstat("index", ptx_file(kernel("new"), "new.ptx"), "--db", db)
    found = rows(db, "SELECT name, barriers, from_a_later_release FROM functions ORDER BY id")
    assert found == [("old", None, None), ("new", 0, None)]


@pytest.mark.parametrize("kind", ["text", "foreign", "foreign-wal", "newer"])
def test_other_files_are_refused_and_untouched(ptxstat, ptx_file, corpus_db, db, kind):
    source = ptx_file(kernel("k"))
    if kind == "text":
        db.write_text("notes\n" * 100)
    elif kind == "newer":
        shutil.copy(corpus_db, db)
        rows(db, "PRAGMA user_version = 9999")
    else:
        rows(db, f"PRAGMA journal_mode = {'wal' if kind == 'foreign-wal' else 'delete'}")
        rows(db, "CREATE TABLE functions (x)")
    before = {path: path.read_bytes() for path in db.parent.iterdir()}
    for command in ("index", source), ("query", "SELECT 1"):
        said = ptxstat(*command, "--db", db, status=2).stderr
        assert ("newer ptxstat" if kind == "newer" else "not a ptxstat database") in said
    assert {path: path.read_bytes() for path in db.parent.iterdir()} == before


def test_a_second_writer_is_told_or_waits(ptxstat, ptx_file, db):
    source = ptx_file(kernel("k"))
    ptxstat("index", ptx_file(kernel("first"), "first.ptx"), "--db", db)
    with closing(sqlite3.connect(db, isolation_level=None)) as holder:
        holder.execute("BEGIN IMMEDIATE")
        assert "locked" in ptxstat("index", source, "--db", db, "--wait", "0.05", status=2).stderr
        waiting = subprocess.Popen([ptxstat.path, "index", source, "--db", db])
        time.sleep(0.3)
        assert waiting.poll() is None
    assert waiting.wait(60) == 0
    assert names(db) == ["first", "k"]


def test_writers_that_start_together_all_finish(ptxstat, ptx_file, db):
    files = [ptx_file(kernel(f"k{i}"), f"{i}.ptx") for i in range(6)]
    writers = [subprocess.Popen([ptxstat.path, "index", file, "--db", db]) for file in files]
    assert [writer.wait(120) for writer in writers] == [0] * 6
    assert names(db) == [f"k{i}" for i in range(6)]


def test_during_and_after_a_killed_run_the_old_rows_are_read(ptxstat, ptx_file, db, tmp_path):
    source = ptx_file(kernel("old"))
    ptxstat("index", source, "--db", db)
    ptx_file(kernel("new"))
    os.mkfifo(tmp_path / "pipe")
    writer = subprocess.Popen([ptxstat.path, "index", "-j1", source, tmp_path / "pipe", "--db", db])
    with open(tmp_path / "pipe", "w"):
        assert ptxstat.json("query", "--db", db, "SELECT name FROM functions") == [{"name": "old"}]
        writer.kill()
        writer.wait()
    assert names(db) == ["old"]
    ptxstat("index", source, "--db", db)
    assert names(db) == ["new"]


def test_a_full_disk_loses_nothing(ptxstat, ptx_file, db):
    source = ptx_file(kernel("old"))
    ptxstat("index", source, "--db", db)
    ptx_file("".join(kernel(f"k{i}") for i in range(5000)))
    limit = db.stat().st_size + 65536

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    assert str(db) in ptxstat("index", source, "--db", db, status=2, preexec_fn=limit_files).stderr
    assert rows(db, "PRAGMA integrity_check") == [("ok",)]
    assert names(db) == ["old"]


def test_odd_paths_stay_text(ptxstat, ptx_file, tmp_path):
    ptx_file(kernel("k"), os.fsdecode(b'it\'s "a",\xff.ptx'))
    ptxstat("index", ".", "--db", "file:x?mode=memory", cwd=tmp_path)
    database = tmp_path / "file:x?mode=memory"
    expected = './it\'s "a",\ufffd.ptx'
    assert rows(database, "SELECT source FROM modules") == [(expected,)]
    written = ptxstat("query", "--db", database, "SELECT source FROM modules", "--format", "csv").stdout
    assert list(csv.reader(io.StringIO(written))) == [["source"], [expected]]


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM module",
        "DROP VIEW functions",
        "PRAGMA user_version = 7",
        "PRAGMA journal_mode = wal",
        "ATTACH 'made.db' AS made",
        "VACUUM INTO 'made.db'",
        "SELECT 1; DELETE FROM module",
        "-- nothing",
    ],
)
def test_query_only_reads(ptxstat, corpus_db, sql):
    before = corpus_db.read_bytes()
    done = ptxstat("query", "--db", corpus_db, "--", sql, status=2, cwd=corpus_db.parent)
    assert done.stdout == "" and "error" in done.stderr
    assert corpus_db.read_bytes() == before
    assert list(corpus_db.parent.iterdir()) == [corpus_db]


def test_query_creates_and_overwrites_nothing(ptxstat, corpus_db, db):
    assert "No such file" in ptxstat("query", "--db", db, "SELECT 1", status=2).stderr
    assert not db.exists()
    ptxstat("query", "--db", corpus_db, "SELECT 1", "-o", corpus_db, status=2)
    assert names(corpus_db)


def test_query_formats(ptxstat, corpus_db):
    sql = "SELECT 9007199254740993 AS n, 0.25 AS n, NULL AS z, 'a,b' AS t, x'00ff' AS b; -- done"

    def answer(*options, sql=sql):
        return ptxstat("query", "--db", corpus_db, sql, *options).stdout

    assert json.loads(answer("--format=json")) == [
        {"n": 9007199254740993, "n:1": 0.25, "z": None, "t": "a,b", "b": "00ff"}
    ]
    assert answer("--format=csv") == 'n,n,z,t,b\n9007199254740993,0.25,,"a,b",00ff\n'
    assert answer() == "               n     n  z  t    b\n9007199254740993  0.25  -  a,b  00ff\n"
    assert answer("--format=json", sql="SELECT 1 WHERE 0") == "[]\n"
    assert answer("--format=csv", sql="SELECT NULL AS z") == 'z\n""\n'


def test_sql_errors_say_what_is_wrong(ptxstat, corpus_db):
    assert (
        "no such column: nope"
        in ptxstat("query", "--db", corpus_db, "SELECT nope FROM blocks", status=2).stderr
    )
    overflow = "SELECT abs(-9223372036854775806 - id) FROM modules ORDER BY id"
    assert "overflow" in ptxstat("query", "--db", corpus_db, overflow, status=2).stderr
    assert "did you mean 'pressure'" in ptxstat("query", "--db", corpus_db, "presure", status=2).stderr


def test_the_manual_names_every_view_and_column(corpus_db):
    manual = (ROOT / "docs/sql.md").read_text().splitlines()
    metrics = {name for (name,) in rows(corpus_db, "SELECT name FROM metrics")}
    for (view,) in rows(corpus_db, "SELECT name FROM sqlite_schema WHERE type = 'view'"):
        (line,) = (line for line in manual if line.startswith(f"| `{view}` |"))
        columns = {column[1] for column in rows(corpus_db, f"PRAGMA table_info({view})")}
        assert [column for column in columns - metrics if f"`{column}`" not in line] == []


@pytest.mark.parametrize("comment", ["-- how many\n", "--\n", "--db = none\n"])
def test_a_query_may_open_with_a_comment(ptxstat, ptx_file, tmp_path, comment):
    ptxstat("index", ptx_file(".entry k() { ret; }"), "--db", tmp_path / "db")
    sql = comment + "SELECT count(*) AS n FROM functions"
    assert ptxstat.json("query", "--db", tmp_path / "db", sql) == [{"n": 1}]
