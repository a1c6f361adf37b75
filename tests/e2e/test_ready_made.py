"""The ready-made queries, against answers worked out from the inputs or from `report`."""

import re
import shutil
from collections import Counter

import pytest
from conftest import HEADER, ROOT

CORPUS = ROOT / "corpus/ptx"
CONTAINERS = ROOT / "tests/fixtures/containers"
PATTERNS = ROOT / "tests/fixtures/patterns/patterns.cubin"
INPUTS = [
    CORPUS,
    PATTERNS,
    *(CONTAINERS / name for name in ("plain.fatbin", "lineinfo.cubin", "old-abi.cubin")),
]


@pytest.fixture(scope="module")
def database(ptxstat, tmp_path_factory):
    path = tmp_path_factory.mktemp("ready") / "db"
    ptxstat("index", *INPUTS, "--db", path, "--label", "1.10", "--grid", 1)
    return path


@pytest.fixture(scope="module")
def ask(ptxstat, database):
    def run(name, db=database, **parameters):
        return ptxstat.json("query", "--db", db, name, *(f"--param={k}={v}" for k, v in parameters.items()))

    return run


@pytest.fixture(scope="module")
def functions(ptxstat):
    modules = ptxstat.json("report", "--detail", *INPUTS)["modules"]
    return [f | {"source": m["source"], "target": m["target"]} for m in modules for f in m["functions"]]


def table(rows, *keys):
    found = Counter(tuple(row[key] for key in keys) for row in rows)
    assert found
    return found


def total(rows, *keys):
    return sum(row[key] or 0 for row in rows for key in keys)


@pytest.fixture
def two_builds(ptxstat, ptx_file, database, tmp_path):
    """The database, and a build with no label."""
    both = shutil.copy(database, tmp_path / "two.db")
    ptxstat("index", ptx_file(".entry other() { ret; }"), "--db", both)
    return both


def test_every_query_declares_what_it_uses_and_obeys_its_filters(ptxstat, ask, two_builds):
    for query in ptxstat.json("query", "--list"):
        declared = {parameter["name"] for parameter in query["parameters"]}
        assert declared == set(re.findall(r":([a-z]+)", re.sub(r"--.*", "", query["sql"])))
        labels = {"old": "", "new": "1.10"} if "old" in declared else {"label": "1.10"}
        if query["name"] not in ("duplicates", "verdicts"):
            assert ask(query["name"], two_builds, **labels), query["name"]
        for name in declared & {"target", "source"}:
            assert ask(query["name"], two_builds, **labels | {name: "no such"}) == [], query["name"]


def test_a_label_keeps_its_own_rows_and_must_exist(ptxstat, ask, ptx_file, database, tmp_path):
    both = shutil.copy(database, tmp_path / "db")
    ptxstat("index", ptx_file(".entry other() { .local .b8 a[4]; ret; }"), "--db", both, "--label", "other")
    for query in ptxstat.json("query", "--list"):
        for name in {parameter["name"] for parameter in query["parameters"]} & {"label", "old", "new"}:
            refused = ptxstat("query", "--db", both, query["name"], f"--param={name}=1.1", status=2)
            assert "no label '1.1'; it has '1.10', 'other'" in refused.stderr
            if name == "label":
                assert ask(query["name"], both, label="1.10") == ask(query["name"]), query["name"]


def test_an_edited_copy_checks_its_labels_too(ptxstat, database):
    sql = ptxstat("query", "--show", "pressure").stdout.replace("DESC", "ASC")
    refused = ptxstat("query", "--db", database, "-", "--param=label=1.1", input=sql, status=2)
    assert "no label '1.1'" in refused.stderr


def test_the_build_with_no_label_must_exist_too(ptxstat, database):
    refused = ptxstat("query", "--db", database, "label-change", "--param=old=", "--param=new=1.10", status=2)
    assert "no label ''" in refused.stderr


def test_a_row_that_names_a_function_has_its_id_out_of_sight(ptxstat, two_builds):
    for query in ptxstat.json("query", "--list"):
        labels = ("--param=old=", "--param=new=1.10") if query["name"] == "label-change" else ()
        arguments = ("query", "--db", two_builds, *labels)
        header = ptxstat(*arguments, query["name"], "--format=csv").stdout.split()[0].split(",")
        assert "link_id" not in header and ("demangled" in header) == ("AS link_id" in query["sql"])
        if "demangled" in header:
            for row in ptxstat.json(*arguments, "-", input=query["sql"].replace("link_id", "shown_id")):
                sql = f"SELECT demangled, target FROM functions WHERE id = {row['shown_id']}"
                (function,) = ptxstat.json("query", "--db", two_builds, sql)
                assert function.items() <= row.items(), query["name"]


def test_a_users_own_link_id_is_a_column_like_any_other(ptxstat, database):
    assert ptxstat.json("query", "--db", database, "SELECT 1 AS a, 2 AS link_id") == [{"a": 1, "link_id": 2}]
    (pressure,) = (each["sql"] for each in ptxstat.json("query", "--list") if each["name"] == "pressure")
    edited = pressure.replace("id AS link_id", "'mine' AS link_id")
    assert ptxstat.json("query", "--db", database, "-", input=edited)[0]["link_id"] == "mine"


@pytest.mark.parametrize(
    ("name", "metrics"),
    [
        ("pressure", ["live_peak"]),
        ("divergence", ["divergent_branches"]),
        ("local-memory", ["local_bytes"]),
        ("generic-accesses", ["generic_loads", "generic_stores"]),
    ],
)
def test_the_worst_come_first(ask, functions, name, metrics):
    expected = sorted((total([f], *metrics) for f in functions), reverse=True)
    assert [total([row], *metrics) for row in ask(name, top=3)] == [n for n in expected[:3] if n]


def test_generic_accesses_say_where_they_point(ask, functions):
    sites = [s for f in functions for s in f["access_sites"] or [] if s["kind"] in ("load", "store")]
    spaces = Counter(site["resolved_space"] for site in sites if site["space"] == "generic")
    rows = ask("generic-accesses", top=-1)
    assert [total(rows, key) for key in ("to_global", "to_shared", "to_local", "unresolved")] == [
        spaces[space] for space in ("global", "shared", "local", "generic")
    ]


def test_spills(ask, functions):
    rows = ask("spills", top=-1)
    keys = "source", "demangled", "spill_instructions"
    measured = [row for row in rows if row["evidence"] == "measured"]
    assert table(measured, *keys) == table([f for f in functions if f["spill_instructions"]], *keys)
    assert rows[: len(measured)] == measured
    assert {"evidence": "stack", "demangled": "spill"}.items() <= rows[-1].items()


def test_spills_by_template(ask, functions):
    spills = [f["spill_instructions"] for f in functions if f["spill_instructions"]]
    rows = ask("spills-by-template", top=-1)
    assert (total(rows, "functions"), rows[0]["most_spill_instructions"]) == (len(spills), max(spills))
    assert len(rows) < len(spills)


def test_occupancy_step(ask, functions):
    near = [f for f in functions if f["registers_to_free"] in range(9) and f["shared_bytes_to_free"] == 0]
    keys = "source", "demangled", "registers_to_free"
    assert table(ask("occupancy-step", registers=8, shared=0, top=-1), *keys) == table(near, *keys)


def basis_of(function):
    return "sass" if function["instructions"] is None else "ptx"


def figure(function, key):
    return function[f"sass_{key}" if basis_of(function) == "sass" else key]


def test_f64(ask, functions):
    keys = "source", "demangled", "f64_ops", "basis"
    counted = [f | {"f64_ops": figure(f, "f64_ops"), "basis": basis_of(f)} for f in functions]
    assert table(ask("f64", top=-1), *keys) == table([f for f in counted if f["f64_ops"]], *keys)


def test_tensor_shapes_are_by_library(ask, functions):
    expected = Counter()
    for function in functions:
        for use in figure(function, "tensor") or []:
            expected[function["source"].partition("#")[0], use["shape"], basis_of(function)] += use["count"]
    rows = ask("tensor-shapes")
    assert (
        Counter((r["library"], r["shape"], r["basis"]) for r in rows for _ in range(r["instructions"]))
        == expected
    )


def test_opcode_mix_counts_each_function_once(ask, functions):
    def mix(of_basis, **parameters):
        rows = [row for row in ask("opcode-mix", **parameters) if row["basis"] == of_basis]
        assert total(rows, "percent") == pytest.approx(100, abs=0.5)
        return {row["opcode"]: row["instructions"] for row in rows}

    def machine_opcodes(chosen):
        return sum((Counter(f["sass_opcodes"]) for f in chosen), Counter())

    by_function = ask("SELECT opcode, sum(count) AS n FROM opcodes GROUP BY opcode")
    assert mix("ptx") == mix("ptx", basis="ptx") == {row["opcode"]: row["n"] for row in by_function}
    assert mix("sass") == machine_opcodes(f for f in functions if basis_of(f) == "sass")
    assert mix("sass") != mix("sass", basis="sass") == machine_opcodes(functions)


def test_totals(ask, functions):
    assert total(ask("summary"), "instructions") == total(functions, "instructions")
    assert total(ask("summary"), "kernels", "device_functions") == len(functions)
    with_ptx = [f for f in functions if f["kind"] == "entry" and f["instructions"] is not None]
    assert total(ask("summary"), "kernels_with_ptx") == len(with_ptx) < total(ask("summary"), "kernels")
    for rows in ask("size-by-target"), ask("size-by-template", top=-1):
        assert total(rows, "functions") == len(functions)
        assert total(rows, "code_bytes") == total(functions, "code_bytes")


def kernel(name, label="L", parameter="a", constant="1", variable="x", note=""):
    return f""".entry {name}(.param .u32 {name}_a, .param .u32 {name}_b) {{
        .reg .u32 %r<3>; .reg .pred %p; {note}
        ld.param.u32 %r1, [{name}_{parameter}];
        {label}: add.u32 %r1, %r1, {constant}; setp.lt.u32 %p, %r1, %tid.x; @%p bra {label};
        st.global.u32 [{variable}], %r1; ret; }}\n"""


def test_duplicates_differ_only_in_their_own_names(ptxstat, ask, ptx_file, tmp_path):
    variables = ".global .u32 x; .global .u32 y;\n"
    same = kernel("k") + kernel("copy", label="M", note="/* a remark */")
    different = [
        kernel("parameter", parameter="b"),
        kernel("constant", constant="2"),
        kernel("variable", variable="y"),
        kernel("special").replace("%tid.x", "%tid.y"),
        kernel("negated").replace("@%p", "@!%p"),
        kernel("pragma", note='.pragma "nounroll";'),
        kernel("mnemonic").replace("setp.lt", "setp.le"),
        kernel("moved").replace("L: ", "").replace("setp", "L: setp"),
    ]
    ptx_file(variables + same + "".join(different), "a.ptx")
    ptx_file(variables + kernel("k"), "b.ptx")
    ptx_file(variables + kernel("k"), "other-target.ptx", HEADER.replace("90", "80"))
    db = tmp_path / "db"
    for label in "one", "two":
        ptxstat("index", tmp_path, "--db", db, "--label", label)
    body = len(kernel("k").strip()) - kernel("k").index("{")
    assert table(ask("duplicates", db), "label", "target", "copies", "wasted_ptx_bytes") == {
        (label, "sm_90", 3, 2 * body): 1 for label in ("one", "two")
    }


def test_duplicates_of_machine_code(ptxstat, ask, tmp_path):
    cubin = CONTAINERS / "old-abi.cubin"
    for name in "a", "b":
        (tmp_path / name).write_bytes(cubin.read_bytes())
    ptxstat("index", tmp_path, "--db", tmp_path / "db")
    rows = ask("duplicates", tmp_path / "db")
    assert Counter(r["wasted_code_bytes"] for r in rows) == Counter(
        f["code_bytes"] for f in ptxstat.functions(cubin)
    )


def test_label_change(ptxstat, ask, ptx_file, tmp_path):
    builds = {
        "old": kernel("same") + kernel("grown") + kernel("gone"),
        "new": kernel("same") + kernel("grown", note="membar.gl;") + kernel("fresh"),
        "other": kernel("same", note="membar.gl;") + kernel("stranger"),
    }
    for label, text in builds.items():
        ptxstat("index", ptx_file(".global .u32 x;\n" + text), "--db", tmp_path / "db", "--label", label)
    rows = ask("label-change", tmp_path / "db", old="old", new="new")
    assert [(row["change"], row["demangled"], row["instr_change"]) for row in rows] == [
        ("changed", "grown", 1),
        ("removed", "gone", None),
        ("added", "fresh", None),
    ]
    assert ask("label-change", tmp_path / "db", old="new", new="new") == []
