"""What a database has been through leaves no trace: its rows are those of a fresh index."""

import json
import os
import random
import resource
import shutil
import sqlite3
import subprocess
import tarfile
import time
from contextlib import closing

import pytest
from conftest import HEADER
from test_index import FIXTURES, analysed, contents, count
from test_store import BROKEN, CORPUS, kernel, names, rows

CONTAINERS = FIXTURES / "containers"
# A label keeps its filters, since a run under others leaves alone what they do not match.
FILTERS = {
    "all": (),
    "target": ("--target", "sm_90"),
    "source": ("--source", "[ab].*"),
    "kernel": ("--kernel", "k[01]"),
    "arch": ("--arch", "sm_90"),
}
LAUNCHES = [(), (), ("--block", "64"), ("--dynamic-shared", "40K")]


@pytest.fixture
def db(tmp_path):
    return tmp_path / "test.db"


def some_ptx(seeded):
    header = HEADER.replace("sm_90", seeded.choice(["sm_80", "sm_90"]))
    return header + kernel(f"k{seeded.randrange(4)}") + seeded.choice(["", "", kernel("more"), BROKEN])


def pack(path, seeded):
    member = path.with_name("member")
    with tarfile.open(path, "w") as archive:
        for number in range(seeded.randrange(4)):
            member.write_text(some_ptx(seeded))
            archive.add(member, f"{number}.ptx")
            member.unlink()


def change_a_file(folder, seeded):
    """Stems are few, so that files are often siblings, copies, or links to one another."""
    launch = {"num_warps": 4, "shared": seeded.choice([0, 50000])}
    extension, write = seeded.choice(
        [
            (".ptx", lambda path: path.write_text(some_ptx(seeded))),
            (".ptx", lambda path: path.write_text(some_ptx(seeded))),
            (".ptx", lambda path: path.write_text("")),
            (".ptx", lambda path: path.symlink_to(seeded.choice("abc") + ".ptx")),
            (".cubin", lambda path: shutil.copy(CONTAINERS / "lineinfo.cubin", path)),
            (".json", lambda path: path.write_text(json.dumps(launch))),
            (".bin", lambda path: shutil.copy(CONTAINERS / "zstd.fatbin", path)),
            (".bin", lambda path: pack(path, seeded)),
        ]
    )
    path = folder / (seeded.choice("abc") + extension)
    path.unlink(missing_ok=True)
    if seeded.random() < 0.8:
        write(path)


def only_label(database, label, copy):
    shutil.copy(database, copy)
    rows(copy, f"DELETE FROM file WHERE label != '{label}'")
    return contents(copy)


def merge_of_shards(ptxstat, command, seeded, scratch):
    shards = [scratch / f"{number}.db" for number in range(2)]
    for number, shard in enumerate(shards):
        ptxstat(*command, "--db", shard, "--shard", f"{number}/2", status=None)
    merged = scratch / "merged.db"
    merged.unlink(missing_ok=True)
    ptxstat("merge", *seeded.sample(shards, 2), "--db", merged)
    return merged


def check_history(ptxstat, scratch, seed, steps, settle=lambda: None):
    seeded = random.Random(seed)
    folder, kept, fresh = scratch / "inputs", scratch / "kept.db", scratch / "fresh.db"
    folder.mkdir()
    (folder / "always.ptx").write_text(HEADER + kernel("k0"))
    labels = seeded.sample(sorted(FILTERS), 2)
    for step in range(steps):
        for _ in range(seeded.randrange(6)):
            change_a_file(folder, seeded)
        settle()
        label = seeded.choice(labels)
        command = ("index", folder, "--prune", "--label", label, *FILTERS[label], *seeded.choice(LAUNCHES))
        fresh.unlink(missing_ok=True)
        ptxstat(*command, "--db", fresh, status=None)
        expected = contents(fresh)
        ptxstat(*command, "--db", kept, status=None)
        assert only_label(kept, label, scratch / "copy.db") == expected, (step, command)
        if step % 3 == 2:
            merged = merge_of_shards(ptxstat, command, seeded, scratch)
            found = only_label(merged, label, scratch / "copy.db")
            # A shard keeps a row for a file with no match, since another shard may have one.
            assert found | {"files": expected["files"]} == expected, (step, command)
    ptxstat("index", "--db", kept, *(f"--drop-label={label}" for label in labels))
    tables = {name for (name,) in rows(kept, "SELECT name FROM sqlite_schema WHERE type = 'table'")}
    assert {table for table in tables if count(kept, table)} <= {"metric", "mnemonic"}


@pytest.mark.parametrize("seed", range(3))
def test_any_history_gives_the_rows_of_a_fresh_index(ptxstat, tmp_path, seed):
    check_history(ptxstat, tmp_path, seed, steps=9)


def test_a_filter_drops_what_it_matched_before_and_nothing_else(ptxstat, ptx_file, db, tmp_path):
    older = HEADER.replace("sm_90", "sm_80")
    ptxstat("index", ptx_file(kernel("unfiltered"), "a.ptx", older), "--db", db)
    ptx_file(kernel("stays"), "b.ptx")
    for header in HEADER, older:
        ptx_file(kernel("moves"), "c.ptx", header)
        ptxstat("index", tmp_path, "--db", db, "--target", "sm_90")
    assert names(db) == ["stays", "unfiltered"]


def test_a_kernel_filter_keeps_the_same_in_any_number_of_shards(ptxstat, ptx_file, db):
    source = ptx_file(kernel("add") + kernel("add_two") + kernel("other"))
    ptxstat("index", source, "--db", db, "--kernel", "add", "--shard", "0/1")
    assert names(db) == ["add", "add_two"]


def test_a_label_is_dropped_alone(ptxstat, ptx_file, db):
    for label in "old", "new":
        ptxstat("index", "-", "--db", db, "--label", label, input=HEADER + kernel(label))
    ptxstat("index", "--db", db, "--label", "old", "--prune")
    said = ptxstat("index", "--db", db, "--drop-label", "old", "--drop-label", "typo").stderr
    assert "1 dropped" in said and "nothing under the label 'typo'" in said and names(db) == ["new"]


def test_dots_after_a_link_lead_where_the_system_takes_them(ptxstat, ptx_file, tmp_path):
    (tmp_path / "real/work").mkdir(parents=True)
    source = ptx_file(kernel("k"), "real/k.ptx")
    link = tmp_path / "link"
    link.symlink_to("real/work")
    inside = {"cwd": link, "env": os.environ | {"PWD": str(link)}}
    for spelling in "../k.ptx", f"/{source}", f"{link}/../work/..":
        ptxstat("index", spelling, "--db", "../part.db", "--prune", **inside)
    ptxstat("merge", "../part.db", "--db", tmp_path / "merged.db", **inside)
    assert rows(tmp_path / "merged.db", "SELECT path FROM files") == [(str(source),)]


def test_a_link_that_leads_nowhere_is_pruned(ptxstat, ptx_file, db, tmp_path):
    files = [ptx_file(kernel(name), name) for name in ("dangling", "circular", "kept")]
    ptxstat("index", *files, "--db", db)
    for file, target in zip(files, ("nothing", "circular"), strict=False):
        file.unlink()
        file.symlink_to(target)
    ptxstat("index", "--db", db, "--prune")
    assert names(db) == ["kept"]


def test_a_folder_that_cannot_be_listed_keeps_its_rows(ptxstat, ptx_file, db, tmp_path):
    folder = tmp_path / "inputs"
    folder.mkdir()
    ptxstat("index", ptx_file(kernel("k"), "inputs/k.ptx"), "--db", db)
    folder.chmod(0o300)
    as_others = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    if subprocess.run([*as_others, "test", "!", "-r", folder]).returncode:
        pytest.skip("needs a user to whom permissions apply")
    assert subprocess.run([*as_others, ptxstat.path, "index", folder, "--db", db]).returncode == 2
    folder.chmod(0o700)
    assert names(db) == ["k"] and count(db, "errors") == 1


def test_several_logs_are_not_pruned_as_they_are_indexed(ptxstat, db):
    logs = [f"--ptxas-log={CONTAINERS / name}" for name in ("kernels.log", "lineinfo.log")]
    ptxstat("index", *logs, "--db", db, "--prune")
    assert "tile" in names(db)


def test_a_file_of_ptxas_options_is_read_each_time(ptxstat, tool, db, tmp_path):
    options = tmp_path / "options"
    command = ("index", CORPUS / "nvcc/stencil.sm_89.ptx", "--db", db, f"--ptxas={tool('ptxas')}")
    counts = []
    for limit in 128, 24:
        options.write_text(f"-maxrregcount={limit}")
        assert analysed(ptxstat(*command, f"--ptxas-option=--options-file={options}")) == 1
        counts += rows(db, "SELECT sum(registers) FROM functions")
    assert counts[0] > counts[1]


@pytest.mark.parametrize("by_merging", [False, True])
def test_names_are_demangled_again_by_another_analyser(ptxstat, ptx_file, db, tmp_path, by_merging):
    source = ptx_file(kernel("_Z1fv"))
    ptxstat("index", source, ptx_file(kernel("left"), "left.ptx"), "--db", db)
    rows(db, "UPDATE analysis SET analyser = '0.0.1+old'")
    rows(db, "UPDATE symbol SET demangled = 'wrong', template = 'wrong'")
    ptxstat("index", source, "--db", tmp_path / "part.db" if by_merging else db)
    if by_merging:
        assert "several versions of ptxstat" in ptxstat("merge", tmp_path / "part.db", "--db", db).stderr
    assert rows(db, "SELECT demangled, template FROM functions WHERE name = '_Z1fv'") == [("f()", "f")]


def test_a_database_is_read_in_the_order_of_its_inputs(ptxstat, ptx_file, db, tmp_path):
    files = [ptx_file(kernel(f"k{number}"), f"{number}.ptx") for number in range(8)]
    for shard in 1, 0:
        ptxstat("index", *files, "--db", tmp_path / "part.db", "--shard", f"{shard}/2")
    ptxstat("merge", tmp_path / "part.db", "--db", db)
    ptxstat("index", ptx_file(kernel("changed"), "0.ptx"), "--db", db)
    assert ptxstat.functions(db) == ptxstat.functions(*files)


def test_labels_that_are_read_together_are_warned_of(ptxstat, ptx_file, db):
    ptxstat("index", ptx_file(kernel("plain")), "--db", db)
    ptxstat("index", ptx_file(kernel("labelled")), "--db", db, "--label", "v1")
    assert "labels are taken together" in ptxstat("report", db).stderr
    assert [function["name"] for function in ptxstat.functions(f"{db}@")] == ["plain"]
    difference = ptxstat.json("diff", f"{db}@", f"{db}@v1")
    assert [[each["name"] for each in difference[key]] for key in ("removed", "added")] == [
        ["plain"],
        ["labelled"],
    ]


@pytest.mark.parametrize(
    "command", ["report db@v1", "baseline db@v1", "diff --db db v1 v1", "lint db@v1", "report test.ptx"]
)
def test_no_output_replaces_a_database(ptxstat, ptx_file, tmp_path, command):
    ptxstat("index", ptx_file(kernel("k")), "--db", tmp_path / "db", "--label", "v1")
    said = ptxstat(*command.split(), "-o", "db", cwd=tmp_path, status=2).stderr
    assert "will not be overwritten" in said and names(tmp_path / "db") == ["k"]


def test_a_reader_that_stays_connected_leaves_the_one_file_whole(ptxstat, db, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    writer = subprocess.Popen([ptxstat.path, "index", tmp_path / "pipe", "--db", db])
    with open(tmp_path / "pipe", "w") as pipe:
        reader = sqlite3.connect(f"{db.as_uri()}?mode=ro", uri=True)
        assert reader.execute("SELECT * FROM functions").fetchall() == []
        pipe.write(HEADER + kernel("k"))
    assert writer.wait(60) == 0
    reader.close()
    assert names(shutil.copy(db, tmp_path / "copy.db")) == ["k"]


def test_a_writer_that_waits_for_one_reader_lets_the_others_read(ptxstat, ptx_file, db):
    source = ptx_file(kernel("k"))
    ptxstat("index", source, "--db", db)
    with closing(sqlite3.connect(db)) as slow:
        cursor = slow.execute("SELECT * FROM metrics")
        writer = subprocess.Popen([ptxstat.path, "index", source, "--db", db, "--wait", "60"])
        time.sleep(0.3)
        assert ptxstat.json("query", "--db", db, "SELECT name FROM functions") == [{"name": "k"}]
        cursor.close()
    assert writer.wait(60) == 0


def test_a_new_database_is_whole_or_absent(ptxstat, ptx_file, db, tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (8192, 8192))

    source = ptx_file(kernel("k"))
    assert "cannot write" in ptxstat("index", source, "--db", db, status=2, preexec_fn=limit_files).stderr
    assert list(tmp_path.iterdir()) == [source]


def test_the_log_of_a_deleted_database_is_not_played_into_the_next(ptxstat, ptx_file, db, tmp_path):
    ptxstat("index", ptx_file(kernel("old"), "old.ptx"), "--db", db)
    with closing(sqlite3.connect(db, isolation_level=None)) as writer:
        writer.executescript("PRAGMA journal_mode = WAL; UPDATE symbol SET name = 'logged'")
        log = (tmp_path / "test.db-wal").read_bytes()
    db.unlink()
    (tmp_path / "test.db-wal").write_bytes(log)
    ptxstat("index", ptx_file(kernel("new")), "--db", db)
    assert names(db) == ["new"] and count(db, "symbol") == 1
    assert rows(db, "PRAGMA integrity_check") == [("ok",)]
