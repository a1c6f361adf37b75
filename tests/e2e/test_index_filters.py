"""A filter changes only the rows that it takes, and the others are stale once their file changes."""

import json
import random
import shutil
import tarfile
from collections import Counter
from fnmatch import fnmatch

import pytest
from conftest import HEADER
from test_index import FIXTURES, contents, count
from test_store import BROKEN, kernel, names, rows

OLDER = HEADER.replace("sm_90", "sm_80")
CUBIN = FIXTURES / "containers/lineinfo.cubin"


@pytest.fixture
def db(tmp_path):
    return tmp_path / "test.db"


@pytest.fixture
def both(ptx_file):
    """Writes a file with the same kernels for two targets."""
    return lambda *names: ptx_file((body := "".join(map(kernel, names))) + OLDER + body)


def shown(database):
    return rows(database, "SELECT target, name, stale FROM functions ORDER BY 1, 2")


@pytest.mark.parametrize(
    "runs",
    [
        ["--target=sm_80", "--target=sm_90"],
        ["--kernel=a", "--kernel=b"],
        ["--kernel=a", "--target=sm_80", "--kernel=b --target=sm_90"],
        ["", "--kernel=a"],
        ["", "--target=sm_90"],
        ["--kernel=a", ""],
        ["", "--shard=0/2", "--shard=1/2", "--source=*.ptx"],
    ],
    ids=" then ".join,
)
def test_filters_add_up_to_the_rows_of_one_run(ptxstat, both, db, tmp_path, runs):
    source = both("a", "b")
    ptxstat("index", source, "--db", tmp_path / "whole.db")
    parts = [tmp_path / f"{number}.db" for number in range(len(runs))]
    for options, part in zip(runs, parts, strict=True):
        assert "0 dropped" in ptxstat("index", source, "--db", db, *options.split()).stderr
        ptxstat("index", source, "--db", part, *options.split())
    ptxstat("merge", *reversed(parts), "--db", tmp_path / "merged.db")
    assert contents(db) == contents(tmp_path / "merged.db") == contents(tmp_path / "whole.db")
    ptxstat("baseline", source, "-o", tmp_path / "baseline")
    ptxstat("check", db, "--baseline", tmp_path / "baseline")


def test_each_arch_keeps_its_rows(ptxstat, ptx_file, db):
    source = ptx_file(kernel("k"), header=OLDER)
    for options in (), ("--arch=sm_89",), ("--arch=sm_90",):
        ptxstat("index", source, "--db", db, *options)
    assert shown(db) == [(target, "k", 0) for target in ("sm_80", "sm_89", "sm_90")]


def test_each_kernel_keeps_the_launch_that_it_was_indexed_with(ptxstat, ptx_file, db):
    source = ptx_file(kernel("a") + kernel("b"))
    expected = {}
    for name, block in ("a", 32), ("b", 1024), ("a", 96):
        ptxstat("index", source, "--db", db, "--kernel", name, "--block", block)
        expected[name] = ptxstat.functions(source, "--kernel", name, "--block", block)[0]
        assert {function["name"]: function for function in ptxstat.functions(db)} == expected


def test_measured_only_loses_neither_ptx_nor_its_figures(ptxstat, ptx_file, db, tmp_path):
    ptx_file(kernel("k"))
    with tarfile.open(tmp_path / "both.tar", "w") as archive:
        for path in CUBIN, tmp_path / "test.ptx":
            archive.add(path, path.name)
    ptxstat("index", tmp_path / "both.tar", "--db", db)
    before = contents(db)
    ptxstat("index", tmp_path / "both.tar", "--db", db, "--measured-only")
    assert contents(db) == before


def test_members_of_an_archive_add_up(ptxstat, db, tmp_path):
    with tarfile.open(tmp_path / "two.tar", "w") as archive:
        for name in "a.fatbin", "b.fatbin":
            archive.add(FIXTURES / "containers/zstd.fatbin", name)
    ptxstat("index", tmp_path / "two.tar", "--db", tmp_path / "whole.db")
    for name in "a.fatbin", "b.fatbin":
        ptxstat("index", tmp_path / "two.tar", "--db", db, "--source", f"*!{name}")
    assert contents(db) == contents(tmp_path / "whole.db")


def test_rows_outside_the_filter_are_stale_once_the_file_changes(ptxstat, both, db):
    ptxstat("index", both("stays", "goes"), "--db", db)
    source = both("stays", "comes")
    said = ptxstat("index", source, "--db", db, "--target=sm_90").stderr
    assert "1 replaced" in said and "are stale" in said
    assert shown(db) == [
        ("sm_80", "goes", 1),
        ("sm_80", "stays", 1),
        ("sm_90", "comes", 0),
        ("sm_90", "stays", 0),
    ]
    assert rows(db, "SELECT stale FROM files") == [(1,)]
    assert "are stale" not in ptxstat("index", source, "--db", db, "--target=sm_80").stderr
    assert shown(db) == [(target, name, 0) for target in ("sm_80", "sm_90") for name in ("comes", "stays")]
    assert count(db, "result") == 4


def test_a_change_in_the_middle_of_a_long_file_is_seen(ptxstat, ptx_file, db):
    padding = "// " + "x" * 5000 + "\n"
    for name, options in ("old", ()), ("new", ("--kernel=k",)):
        ptxstat("index", ptx_file(padding + kernel(name) + kernel("k") + padding), "--db", db, *options)
    assert shown(db) == [("sm_90", "k", 0), ("sm_90", "old", 1)]


def test_an_exact_name_in_one_file_leaves_a_longer_name_in_another(ptxstat, ptx_file, db, tmp_path):
    ptx_file(kernel("add_two"), "a.ptx")
    ptx_file(kernel("add"), "b.ptx")
    ptxstat("index", tmp_path, "--db", db)
    ptx_file(kernel("add_two") + "\n", "a.ptx")
    ptxstat("index", tmp_path, "--db", db, "--kernel=add")
    assert shown(db) == [("sm_90", "add", 0), ("sm_90", "add_two", 1)]


def test_prune_drops_only_what_the_filter_takes(ptxstat, both, db):
    source = both("k")
    ptxstat("index", source, "--db", db)
    ptxstat("index", source, "--db", db, "--label=other")
    source.unlink()
    ptxstat("index", "--db", db, "--prune", "--target=sm_90", status=None)
    assert rows(db, "SELECT target, stale FROM functions WHERE label IS NULL") == [("sm_80", 1)]
    assert "1 dropped" in ptxstat("index", "--db", db, "--prune").stderr
    assert "0 dropped" in ptxstat("index", "--db", db, "--prune").stderr
    assert rows(db, "SELECT label, stale FROM functions") == [("other", 0)] * 2


def test_an_error_shows_once_and_goes_with_its_module(ptxstat, ptx_file, db):
    source = ptx_file(kernel("k") + BROKEN)
    for options in (), ("--kernel=broken",):
        ptxstat("index", source, "--db", db, *options, status=2)
    assert count(db, "errors") == 1
    ptxstat("index", ptx_file(kernel("k")), "--db", db, "--target=sm_90")
    assert count(db, "errors") == 0 and names(db) == ["k"]


def test_a_shard_of_a_changed_file_leaves_the_other_shards_rows(ptxstat, db, tmp_path):
    def pack(first):
        with tarfile.open(tmp_path / "many.tar", "w") as archive:
            for number in range(12):
                (tmp_path / "member").write_text(HEADER + kernel(f"k{number}" if number else first))
                archive.add(tmp_path / "member", f"{number}.ptx")
        return tmp_path / "many.tar"

    ptxstat("index", pack("old"), "--db", db)
    ptxstat("index", pack("new"), "--db", db, "--shard=0/2")
    assert set(names(db)) >= {f"k{number}" for number in range(1, 12)}
    assert rows(db, "SELECT complete, stale FROM files") == [(0, 1)]
    ptxstat("index", tmp_path / "many.tar", "--db", db, "--shard=1/2")
    assert rows(db, "SELECT complete, stale FROM files") == [(1, 0)]
    assert len(names(db)) == 12 and "new" in names(db)


def test_a_merge_drops_what_was_pruned_since(ptxstat, ptx_file, db, tmp_path):
    folder = tmp_path / "inputs"
    folder.mkdir()
    files = [ptx_file(kernel(name), f"inputs/{name}.ptx") for name in ("kept", "gone")]
    parts = [tmp_path / f"{shard}.db" for shard in range(2)]
    for expected in ["gone", "kept"], ["kept"]:
        for shard, part in enumerate(parts):
            ptxstat("index", folder, "--db", part, "--prune", "--shard", f"{shard}/2")
        said = ptxstat("merge", *parts, "--db", db).stderr
        assert names(db) == expected and f"{2 - len(expected)} dropped" in said
        files[1].unlink(missing_ok=True)


class Model:
    """The rows to expect: (file, target, name) to its size and the content that it is from."""

    def __init__(self):
        self.rows, self.latest = {}, {}

    def index(self, files, filters):
        def is_taken(key):
            return all(fnmatch(part, glob or "*") for part, glob in zip(key, filters, strict=True))

        self.rows = {key: row for key, row in self.rows.items() if not is_taken(key)}
        self.latest = {file: json.dumps(functions) for file, functions in files.items()}
        for file, functions in files.items():
            for target, name, size in functions:
                if is_taken((file, target, name)):
                    self.rows[file, target, name] = size, self.latest[file]

    def shown(self):
        return Counter(
            (*key, size, int(content != self.latest.get(key[0])))
            for key, (size, content) in self.rows.items()
        )


def write_functions(path, functions):
    modules = {target: HEADER.replace("sm_90", target) for target, _, _ in functions}
    for target, name, size in functions:
        modules[target] += f".entry {name}() {{ {'membar.gl; ' * (size - 1)} ret; }}\n"
    path.write_text("".join(modules.values()))


@pytest.mark.parametrize("seed", [2, 8, 11])
def test_any_filters_in_any_order_give_the_rows_of_a_model(ptxstat, tmp_path, seed):
    seeded, model, files = random.Random(seed), Model(), {}
    folder, database = tmp_path / "inputs", tmp_path / "kept.db"
    folder.mkdir()
    copies = []
    for step in range(20):
        for file in "a.ptx", "b.ptx":
            if file not in files or seeded.random() < 0.25:
                pairs = [(target, f"k{number}") for target in ("sm_80", "sm_90") for number in range(3)]
                files[file] = [(*pair, seeded.randrange(1, 4)) for pair in sorted(seeded.sample(pairs, 4))]
                write_functions(folder / file, files[file])
        if seeded.random() < 0.15:
            del files["b.ptx"]
            (folder / "b.ptx").unlink()
        filters = [
            seeded.choice(choices)
            for choices in ([None, None, "a.ptx", "b.ptx"], [None, "sm_80", "sm_90"], [None, "k0", "k[12]"])
        ]
        options = [
            f"--{flag}={value}"
            for flag, value in zip(("source", "target", "kernel"), filters, strict=True)
            if value
        ]
        ptxstat("index", folder, "--db", database, "--prune", *options, status=None)
        model.index(files, filters)
        found = rows(database, "SELECT substr(source, -5), target, name, instructions, stale FROM functions")
        assert Counter(found) == model.shown(), (step, options)
        totals = "SELECT module_id, mnemonic, sum(count) FROM {} GROUP BY 1, 2"
        assert rows(database, totals.format("module_opcodes")) == rows(
            database, totals.format("opcodes JOIN functions f ON f.id = function_id")
        )
        copies.append(shutil.copy(database, tmp_path / f"{step}.db"))
    ptxstat("merge", *seeded.sample(copies, len(copies)), "--db", tmp_path / "merged.db")
    assert contents(tmp_path / "merged.db") == contents(database)
