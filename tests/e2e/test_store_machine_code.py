"""Machine code in a database: its views, what keeps them, and the commands that read it back."""

import re
import shutil
import subprocess
from collections import Counter

import pytest
from conftest import ROOT
from test_index import contents
from test_store import rows

CONTAINERS = ROOT / "tests/fixtures/containers"
PATTERNS = ROOT / "tests/fixtures/patterns/patterns.cubin"
WITH_PTX = CONTAINERS / "lineinfo.cubin"
INPUTS = [PATTERNS, WITH_PTX, CONTAINERS / "plain.fatbin", CONTAINERS / "linked.cubin"]
VIEWS = "sass_opcodes", "module_sass_opcodes", "sass_tensor_ops", "sass_traffic"


@pytest.fixture(scope="module")
def database(ptxstat, tmp_path_factory):
    path = tmp_path_factory.mktemp("machine") / "db"
    ptxstat("index", *INPUTS, "--db", path)
    return path


def test_the_views_equal_the_report(ptxstat, database):
    stored = ptxstat.json("query", "--db", database, "SELECT * FROM functions ORDER BY id")
    lists = {"sass_tensor": "sass_tensor_ops", "sass_traffic": "sass_traffic", "sass_opcodes": "sass_opcodes"}
    views = {key: ptxstat.json("query", "--db", database, f"SELECT * FROM {v}") for key, v in lists.items()}
    assert all(views.values())
    for row, function in zip(stored, ptxstat.functions("--detail", *INPUTS), strict=True):
        metrics = {key: value for key, value in row.items() if key.startswith("sass_")}
        assert metrics.items() <= function.items()
        opcodes = [{"opcode": name, "count": n} for name, n in (function["sass_opcodes"] or {}).items()]
        for key, expected in (function | {"sass_opcodes": opcodes}).items():
            if key in views:
                found = [use for use in views[key] if use["function_id"] == row["id"]]
                assert len(found) == len(expected or [])
                assert all(use | {"function_id": row["id"]} in found for use in expected or [])


def test_opcodes_equal_nvdisasms(tool, database):
    listing = subprocess.run([tool("nvdisasm"), "-c", PATTERNS], capture_output=True, text=True, check=True)
    expected = Counter(re.findall(r"/\*[0-9a-f]{4}\*/\s+(?:@\S+ )?(\w+)", listing.stdout))
    del expected["NOP"]
    for view in (
        "sass_opcodes JOIN functions ON id = function_id",
        "module_sass_opcodes JOIN modules ON id = module_id",
    ):
        sums = rows(
            database, f"SELECT opcode, sum(count) FROM {view} WHERE source LIKE '%patterns%' GROUP BY 1"
        )
        assert dict(sums) == expected


def test_only_a_finding_in_machine_code_has_an_address(database):
    """nvdisasm lists the generic load at 0x150."""
    found = rows(
        database, "SELECT name, rule, n.line, address FROM findings n JOIN functions ON id = function_id"
    )
    assert ("generic", "generic-access", None, 0x150) in found
    assert {address for _, rule, line, address in found if line or rule == "register-spill"} == {None}


def test_tensor_shapes_lists_multiplies_that_have_no_ptx(ptxstat, database):
    (row,) = ptxstat.json("query", "--db", database, "tensor-shapes")
    expected = {"family": "wgmma", "shape": "m64n8k16", "functions": 2, "basis": "sass", "opcode": "HGMMA"}
    assert expected.items() <= row.items()
    assert ptxstat.json("query", "--db", database, "tensor-shapes", "--param=basis=ptx") == []
    assert "ptx or sass" in ptxstat("query", "--db", database, "f64", "--param=basis=SASS", status=2).stderr


def test_a_function_with_both_kinds_of_code_counts_once(ptxstat, tool, tmp_path):
    cubin, db = tmp_path / "both.cubin", tmp_path / "db"
    build = [tool("nvcc"), "-cubin", "-arch=sm_90a", "-lineinfo", PATTERNS.with_suffix(".cu"), "-o", cubin]
    subprocess.run(build, check=True)
    ptxstat("index", cubin, "--db", db)
    for query in "tensor-shapes", "opcode-mix", "f64":
        usual, ptx, sass = (
            ptxstat.json("query", "--db", db, query, *basis)
            for basis in ([], ["--param=basis=ptx"], ["--param=basis=sass"])
        )
        assert usual == ptx
        assert [{row["basis"] for row in each} for each in (ptx, sass)] == [{"ptx"}, {"sass"}]


@pytest.mark.parametrize(
    "command",
    [
        "report --detail --format=json",
        "report --detail",
        "lint --format=json",
        "lint --deny=generic-access --kernel=sine",
        "baseline -o -",
    ],
)
def test_a_database_gives_what_its_inputs_gave(ptxstat, database, command):
    assert ptxstat(*command.split(), database).stdout == ptxstat(*command.split(), *INPUTS).stdout


def test_source_lines_of_machine_code_are_kept(ptxstat, tmp_path):
    """Renaming the section of the PTX leaves machine code with a line table."""
    cubin = tmp_path / "lines.cubin"
    cubin.write_bytes(
        (CONTAINERS / "linked.cubin").read_bytes().replace(b".nv_debug_ptx_txt", b".nv_debug_ptx_off")
    )
    ptxstat("index", cubin, "--db", tmp_path / "db")
    assert rows(tmp_path / "db", "SELECT 1 FROM findings WHERE address AND source_line")
    for command in ("lint", "--format=json"), ("baseline", "-o", "-"):
        assert ptxstat(*command, tmp_path / "db").stdout == ptxstat(*command, cubin).stdout


@pytest.mark.parametrize("form", ["json", "text"])
def test_a_diff_of_databases_equals_that_of_their_inputs(ptxstat, tmp_path, form):
    """The kernels swap names, so each changes into one of another kind."""
    swaps = {b"overlapped": b"serialised", b"widened": b"indexed", b"spilling": b"printing"}
    swaps |= {new: old for old, new in swaps.items()}
    swapped = re.sub(b"|".join(swaps), lambda name: swaps[name[0]], PATTERNS.read_bytes())
    for side, code in ("old", PATTERNS.read_bytes()), ("new", swapped):
        (tmp_path / side).write_bytes(code)
        ptxstat("index", side, "--db", f"{side}.db", cwd=tmp_path)
    expected = ptxstat("diff", "old", "new", "--format", form, cwd=tmp_path).stdout
    assert "sass_" in expected
    assert ptxstat("diff", "old.db", "new.db", "--format", form, cwd=tmp_path).stdout == expected


def test_what_needs_the_code_says_that_a_database_lacks_it(ptxstat, database):
    explained = ptxstat("explain", database, "--kernel=serialised")
    assert "give the binary itself" in explained.stderr
    assert "m64n8k16" in explained.stdout and "wgmma-serialized" in explained.stdout
    assert ptxstat.json("explain", database, "--kernel=serialised")["machine_code"] is None
    assert "give the binary itself" in ptxstat("cfg", database, "--kernel=serialised", status=2).stderr
    assert "binary" not in ptxstat("cfg", database, "--kernel=tile", "--source=*lineinfo*").stderr


def test_measured_only_shows_no_machine_code(ptxstat, database):
    (function,) = ptxstat.functions(database, "--measured-only", "--kernel=serialised")
    assert {value for key, value in function.items() if key.startswith("sass_")} == {None}


def test_shards_merge_to_the_same_rows(ptxstat, database, tmp_path):
    for shard in range(3):
        ptxstat("index", *INPUTS, "--db", tmp_path / f"{shard}.db", "--shard", f"{shard}/3")
    ptxstat("merge", *sorted(tmp_path.glob("*.db"), reverse=True), "--db", tmp_path / "merged")
    assert contents(tmp_path / "merged") == contents(database)
    assert (
        ptxstat("baseline", tmp_path / "merged", "-o-").stdout == ptxstat("baseline", database, "-o-").stdout
    )


def test_filters_add_up_in_a_modules_totals(ptxstat, tmp_path):
    for kernel in "sine", "widened":
        ptxstat("index", PATTERNS, "--db", tmp_path / "db", "--kernel", kernel)
    totals = rows(tmp_path / "db", "SELECT opcode, count, count_without_ptx FROM module_sass_opcodes")
    sums = rows(tmp_path / "db", "SELECT opcode, sum(count), sum(count) FROM sass_opcodes GROUP BY 1")
    assert rows(tmp_path / "db", "SELECT count(*) FROM functions") == [(2,)]
    assert sums and sorted(totals) == sums


def test_pruning_drops_a_files_rows_and_no_others(ptxstat, tmp_path):
    db = tmp_path / "db"
    gone, kept = shutil.copy(PATTERNS, tmp_path / "gone"), shutil.copy(WITH_PTX, tmp_path / "kept")
    ptxstat("index", gone, kept, "--db", db)
    ptxstat("index", kept, "--db", tmp_path / "alone")
    gone.unlink()
    ptxstat("index", "--db", db, "--prune")
    assert contents(db) == contents(tmp_path / "alone")
    kept.unlink()
    ptxstat("index", "--db", db, "--prune")
    tables = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name GLOB 'sass_*'"
    assert {
        len(rows(db, f"SELECT * FROM {table}")) for (table,) in [*rows(db, tables), ["machine_code"]]
    } == {0}


def test_a_released_database_gains_machine_code_when_it_is_indexed_again(ptxstat, tmp_path):
    db = shutil.copy(ROOT / "tests/fixtures/released/format-1.db", tmp_path / "db")
    decoded = "SELECT count(sass_instructions) AS n FROM functions"
    assert ptxstat.json("query", "--db", db, decoded) == [{"n": 0}]
    assert all(ptxstat.json("query", "--db", db, f"SELECT * FROM {view}") == [] for view in VIEWS)
    ptxstat("index", WITH_PTX, "--db", db, "--label=again")
    assert rows(db, decoded) == [(2,)]
    assert rows(db, "SELECT sum(count) FROM sass_opcodes") == rows(
        db, "SELECT sum(sass_instructions) FROM functions"
    )


def test_a_query_warns_of_modules_whose_code_was_not_read(ptxstat, tmp_path):
    ptxstat("index", PATTERNS, "--db", tmp_path / "db", "--measured-only")
    assert "were not read: 1 " in ptxstat("query", "--db", tmp_path / "db", "tensor-shapes").stderr
    ptxstat("index", PATTERNS, "--db", tmp_path / "db")
    answer = ptxstat("query", "--db", tmp_path / "db", "tensor-shapes")
    assert "HGMMA" in answer.stdout and not answer.stderr


def test_live_registers_from_nvdisasm_are_kept(ptxstat, tool, tmp_path):
    option = f"--nvdisasm={tool('nvdisasm')}"
    ptxstat("index", PATTERNS, "--db", tmp_path / "db")
    assert rows(tmp_path / "db", "SELECT count(sass_live_peak) FROM functions") == [(0,)]
    ptxstat("index", PATTERNS, "--db", tmp_path / "db", option)
    ptxstat("merge", tmp_path / "db", "--db", tmp_path / "merged")
    expected = [function["sass_live_peak"] for function in ptxstat.functions(PATTERNS, option)]
    assert all(expected)
    assert [function["sass_live_peak"] for function in ptxstat.functions(tmp_path / "merged")] == expected
