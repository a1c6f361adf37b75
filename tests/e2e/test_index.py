"""index again, labels, shards and merge, and a database as the input of other commands."""

import os
import pty
import random
import re
import shutil
import signal
import sqlite3
import subprocess
import tarfile
import time
from collections import Counter
from contextlib import closing

import pytest
from conftest import HEADER, ROOT, heed_interrupts
from test_store import BROKEN, CORPUS, kernel, names, rows

FIXTURES = ROOT / "tests/fixtures"


def contents(database):
    """The rows of every view, with each id replaced by what it stands for."""
    with closing(sqlite3.connect(database)) as connection:
        functions = {
            row[0]: row[1:]
            for row in connection.execute("SELECT id, label, source, target, name, line FROM functions")
        }
        found = {}
        for (view,) in connection.execute("SELECT name FROM sqlite_schema WHERE type = 'view'").fetchall():
            cursor = connection.execute(f"SELECT * FROM {view}")
            columns = [column[0] for column in cursor.description]
            found[view] = Counter(
                tuple(
                    functions[value] if column == "function_id" else value
                    for column, value in zip(columns, row, strict=True)
                    if column not in ("id", "module_id", "name_id", "indexed_at")
                )
                for row in cursor
            )
    return found


def analysed(done):
    """How many modules a run of index says that it analysed."""
    return int(re.search(r"of (\d+) module", done.stderr)[1])


def count(database, table):
    return rows(database, f"SELECT count(*) FROM {table}")[0][0]


@pytest.fixture
def db(tmp_path):
    return tmp_path / "test.db"


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    """Loose PTX, an archive of many modules, binaries, a copy and a broken file."""
    folder = tmp_path_factory.mktemp("tree")
    small = sorted(CORPUS.rglob("*.ptx"), key=lambda path: path.stat().st_size)[:14]
    for number, path in enumerate(small):
        shutil.copy(path, folder / f"{number}.ptx")
    shutil.copy(small[0], folder / "copy.ptx")
    (folder / "broken.ptx").write_text(HEADER + kernel("fine") + BROKEN)
    with tarfile.open(folder / "many.tar", "w") as archive:
        for number in range(12):
            member = folder / "member"
            member.write_text(HEADER + kernel(f"member{number}"))
            archive.add(member, f"{number}.ptx")
        member.unlink()
    binaries = [path for path in FIXTURES.rglob("*") if path.suffix in (".fatbin", ".cubin")]
    assert binaries
    for number, path in enumerate(sorted(binaries)[:6]):
        shutil.copy(path, folder / f"binary{number}")
    return folder


@pytest.fixture(scope="module")
def whole(ptxstat, tree, tmp_path_factory):
    path = tmp_path_factory.mktemp("whole") / "whole.db"
    ptxstat("index", tree, "--db", path, status=2)
    return path


@pytest.fixture(scope="module")
def shards(ptxstat, tree, tmp_path_factory):
    paths = [tmp_path_factory.mktemp("shards") / f"part {i}?.db" for i in range(3)]
    for i, path in enumerate(paths):
        ptxstat("index", tree, "--db", path, "--shard", f"{i}/3", status=None)
    return paths


def test_unchanged_files_are_skipped_and_keep_their_ids(ptxstat, ptx_file, db, tmp_path):
    a, b = ptx_file(kernel("a"), "a.ptx"), ptx_file(kernel("b"), "b.ptx")
    assert analysed(ptxstat("index", a, b, "--db", db)) == 2
    before = rows(db, "SELECT id FROM functions WHERE name = 'a'")
    a.touch()
    assert "2 unchanged" in ptxstat("index", a, b, "--db", db).stderr
    ptx_file(kernel("c"), "b.ptx")
    done = ptxstat("index", a, b, "--db", db)
    assert analysed(done) == 1 and "1 replaced, 1 unchanged" in done.stderr
    assert names(db) == ["a", "c"] and rows(db, "SELECT id FROM functions WHERE name = 'a'") == before
    assert (count(db, "result"), count(db, "ptx"), count(db, "symbol")) == (2, 2, 2)


def test_a_settled_file_is_not_read_but_no_edit_is_missed(ptxstat, ptx_file, db, tmp_path):
    source = ptx_file(kernel("a"))
    shutil.copy(next(CORPUS.rglob("*.ptx")), tmp_path / "other.ptx")
    time.sleep(3.1)
    ptxstat("index", tmp_path, "--db", db)
    again = ptxstat("index", tmp_path, "--db", db).stderr
    assert "2 unchanged" in again and "had already" not in again
    assert analysed(ptxstat("index", tmp_path, "--db", db, "--block", "64")) == 2
    times = source.stat()
    ptx_file(kernel("b"))
    os.utime(source, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert analysed(ptxstat("index", tmp_path, "--db", db, "--block", "64")) == 1
    assert "b" in names(db) and "a" not in names(db)


def test_results_of_another_analyser_are_redone(ptxstat, ptx_file, db):
    a, b = ptx_file(kernel("a"), "a.ptx"), ptx_file(kernel("b"), "b.ptx")
    ptxstat("index", a, b, "--db", db)
    rows(db, "UPDATE analysis SET analyser = '0.0.1+old'")
    rows(db, "UPDATE result SET instructions = 99")
    done = ptxstat("index", a, "--db", db)
    assert analysed(done) == 1 and "another version of ptxstat analysed 1 module" in done.stderr
    assert rows(db, "SELECT name, instructions FROM functions ORDER BY 1") == [("a", 1), ("b", 99)]


@pytest.mark.parametrize("jobs", ["-j1", "-j4"])
def test_identical_ptx_is_analysed_and_stored_once(ptxstat, ptx_file, db, tmp_path, jobs):
    for number in range(5):
        ptx_file(kernel("same"), f"{number}.ptx")
    assert analysed(ptxstat("index", tmp_path, "--db", db, jobs)) == 1
    assert analysed(ptxstat("index", tmp_path, "--db", db, "--label", "next", jobs)) == 0
    assert (count(db, "functions"), count(db, "blocks")) == (10, 10)
    assert (count(db, "result"), count(db, "block"), count(db, "ptx")) == (1, 1, 1)
    assert rows(db, "SELECT count(DISTINCT ptx_hash), count(DISTINCT source) FROM modules") == [(1, 5)]


def test_each_copy_of_a_broken_file_is_told_each_time(ptxstat, ptx_file, db):
    copies = [ptx_file(BROKEN, f"{number}.ptx") for number in range(2)]
    for _ in range(2):
        said = ptxstat("index", *copies, "--db", db, "-j4", status=2).stderr
        assert all(f"{copy}:5" in said for copy in copies) and count(db, "errors") == 2


def test_prune_drops_what_is_gone_from_its_label(ptxstat, ptx_file, db, tmp_path):
    gone, _ = ptx_file(kernel("gone"), "gone.ptx"), ptx_file(kernel("kept"), "kept.ptx")
    ptxstat("index", tmp_path, "--db", db)
    ptxstat("index", tmp_path, "--db", db, "--label", "v1")
    gone.unlink()
    assert "1 dropped" in ptxstat("index", tmp_path, "--db", db, "--prune").stderr
    found = rows(db, "SELECT label, name FROM functions ORDER BY 1, 2")
    assert found == [(None, "kept"), ("v1", "gone"), ("v1", "kept")]
    ptxstat("index", "--db", db, "--prune", "--label", "v1")
    assert names(db) == ["kept", "kept"] and count(db, "ptx") == 1


@pytest.mark.parametrize(
    ("start", "end", "encoding"),
    [("", "\n", "utf-8"), ("\ufeff", "\r\n\r\n", "utf-8"), ("", "\0", "utf-8"), ("", "\r\n", "utf-16")],
)
def test_files_from_takes_a_list(ptxstat, ptx_file, db, start, end, encoding):
    files = [ptx_file(kernel(name), f"{name} é.ptx") for name in "abc"]
    listed = (start + "".join(f"{file}{end}" for file in files[1:])).encode(encoding)
    ptxstat("index", files[0], "--files-from", "-", "--db", db, input=listed, text=False)
    assert names(db) == ["a", "b", "c"]


def test_labels_are_compared_by_diff(ptxstat, ptx_file, db):
    for label, body in ("v1", "ret;"), ("it's @2", "membar.gl; ret;"):
        ptxstat("index", ptx_file(f".entry k() {{ {body} }}"), "--db", db, "--label", label)
    for sides in ("--db", db, "v1", "it's @2"), (f"{db}@v1", f"{db}@it's @2"):
        changes = ptxstat.json("diff", *sides)["changes"]
        assert [(each["old"], each["new"]) for each in changes if each["metric"] == "instructions"] == [
            (1, 2)
        ]
    assert "it has 'it''s @2', 'v1'" in ptxstat("diff", "--db", db, "v1", "v3", status=2).stderr
    assert [each["instructions"] for each in ptxstat.functions("--db", db, "--label", "v1")] == [1]


def test_shards_split_the_work_even_within_one_file(shards, whole):
    assert sum(count(shard, "functions") for shard in shards) == count(whole, "functions")
    assert sum(count(shard, "result") for shard in shards) == count(whole, "result")
    for shard in shards:
        assert 0 < count(shard, "modules WHERE source LIKE '%many.tar!%'") < 12


def test_a_shard_is_the_same_under_any_path_and_order(ptxstat, tree, shards, db, tmp_path):
    shutil.copytree(tree, tmp_path / "elsewhere")
    files = sorted(tmp_path.glob("elsewhere/*"), reverse=True)
    ptxstat("index", *files, "--db", db, "--shard", "1/3", "-j3", status=None)
    assert names(db) == names(shards[1])


@pytest.mark.parametrize("seed", range(3))
def test_shards_merged_in_any_order_give_the_rows_of_one_run(ptxstat, shards, whole, db, seed):
    order = [*shards, *([], shards, [whole])[seed]]
    random.Random(seed).shuffle(order)
    ptxstat("merge", *order[:2], "--db", db)
    assert "missing" not in ptxstat("merge", *order[2:], db, "--db", db).stderr
    expected = contents(whole)
    assert contents(db) == expected and all(expected[view] for view in ("accesses", "findings", "errors"))
    ids = rows(db, "SELECT id, name FROM functions")
    ptxstat("merge", *order, "--db", db)
    assert contents(db) == expected and rows(db, "SELECT id, name FROM functions") == ids
    for table in "analysis", "block", "ptx":
        assert count(db, table) == count(whole, table)


def test_shards_add_up_in_one_database_too(ptxstat, tree, whole, db):
    for shard in "0/2", "1/2":
        ptxstat("index", tree, "--db", db, "--shard", shard, status=None)
    assert contents(db) == contents(whole)


def test_merge_tells_of_missing_shards_and_bad_ones(ptxstat, shards, db, tmp_path):
    (tmp_path / "cut.db").write_bytes(shards[2].read_bytes()[:200000])
    before = shards[0].read_bytes()
    said = ptxstat(
        "merge", tmp_path / "cut.db", tmp_path / "none.db", *shards[:2], "--db", db, status=2
    ).stderr
    assert "cut.db" in said and "none.db" in said and "shards are missing" in said
    assert count(db, "functions") == count(shards[0], "functions") + count(shards[1], "functions")
    assert count(db, "files WHERE NOT complete") > 0 and shards[0].read_bytes() == before


@pytest.mark.parametrize("order", [("old", "new"), ("new", "old")])
def test_of_two_versions_the_later_stays(ptxstat, ptx_file, db, tmp_path, order):
    for name in "old", "new":
        ptxstat("index", ptx_file(kernel(name)), "--db", tmp_path / name)
    ptxstat("merge", *(tmp_path / name for name in order), "--db", db)
    assert names(db) == ["new"] and count(db, "result") == 1


@pytest.mark.parametrize("shard", ["2/2", "1", "-1/2", "0/0", "a/b", "0/2/3"])
def test_a_wrong_shard_is_refused(ptxstat, db, shard):
    assert "I/N" in ptxstat("index", CORPUS, "--db", db, "--shard", shard, status=2).stderr
    assert not db.exists()


@pytest.mark.parametrize("options", [(), ("--block", "64"), ("--arch", "sm_90"), ("--kernel", "member1")])
def test_a_database_reports_what_its_inputs_did(ptxstat, tree, whole, options):
    def report(source):
        found = ptxstat.json("report", "--detail", source, *options, status=None)["modules"]
        return [module for module in found if module["ptx_version"] or "--arch" not in options]

    expected = report(tree)
    if "--arch" in options:
        expected = [module for module in expected if "binary" not in module["source"]]
        assert [module for module in report(whole) if "binary" not in module["source"]] == expected
    else:
        assert report(whole) == expected
    assert expected


@pytest.mark.parametrize(
    "command", [("explain", "--annotate"), ("explain", "--format=json"), ("cfg",), ("lint",)]
)
def test_a_database_is_enough_to_draw_and_explain(ptxstat, db, tmp_path, command):
    folder = tmp_path / "gone"
    shutil.copytree(next(CORPUS.rglob("*matmul*.ptx")).parent, folder)
    source = next(folder.glob("*matmul*.ptx"))
    choice = ("--source", source.name, "--dynamic-shared", "8K")
    expected = ptxstat(*command, folder, *choice, "--block", "128").stdout
    ptxstat("index", folder, "--db", db, *choice, "--block", "128")
    shutil.rmtree(folder)
    assert ptxstat(*command, db).stdout == expected
    assert ptxstat(*command, "--db", db).stdout == expected


def test_ctrl_c_keeps_the_work_that_was_done(ptxstat, ptx_file, db, tmp_path):
    first = ptx_file(kernel("first"), "first.ptx")
    os.mkfifo(tmp_path / "pipe")
    writer = subprocess.Popen(
        [ptxstat.path, "index", "-j1", first, tmp_path / "pipe", "--db", db],
        preexec_fn=heed_interrupts,
    )
    with open(tmp_path / "pipe", "w"):
        writer.send_signal(signal.SIGINT)
    assert writer.wait(60) == -signal.SIGINT
    assert sorted(path.name for path in tmp_path.glob("test.db*")) == ["test.db"]
    assert analysed(ptxstat("index", first, "--db", db)) == 0 and names(db) == ["first"]


def test_a_terminal_gets_a_progress_bar(ptxstat, ptx_file, db, tmp_path):
    os.mkfifo(tmp_path / "slow")
    files = [ptx_file(kernel(name), f"{name}.ptx") for name in "ab"]
    controller, terminal = pty.openpty()
    command = [ptxstat.path, "index", "-j1", files[0], tmp_path / "slow", "--db", db]
    writer = subprocess.Popen([*command, files[1]], stderr=terminal, env={**os.environ, "TERM": "xterm"})
    with open(tmp_path / "slow", "w") as pipe:
        time.sleep(0.7)
        pipe.write(HEADER + kernel("slow"))
    assert writer.wait(60) == 0
    shown = os.read(controller, 4096).decode()
    assert re.search(r"\[#+-+\] 50%  .*/s  .* s left  2 functions\r\x1b\[K", shown), shown
    os.close(controller)
    os.close(terminal)
