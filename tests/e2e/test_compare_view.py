"""The data of the Compare view, in a file and served, against `diff`. web/tests opens it in a browser."""

import json
import shutil
import subprocess

import pytest
from conftest import HEADER, ROOT
from test_html import Document
from test_serve import serving

FIXTURES = ROOT / "tests/fixtures"
CUBINS = FIXTURES / "machine-gate/old.cubin", FIXTURES / "machine-gate/new.cubin"
KINDS = "worse", "better", "changed", "added", "removed"

pytestmark = pytest.mark.usefixtures("page")


def function(name, values, callee=None, kind="entry"):
    """It holds `values` loaded values at once, which are made on line 2 of k.cu."""
    loads = "".join(f"ld.volatile.global.u32 %r{at}, [%a+{4 * at}];\n" for at in range(values))
    stores = "".join(f"st.volatile.global.u32 [%a+{4 * at}], %r{at};\n" for at in range(values))
    call = f"call {callee};\n" if callee else ""
    return (
        f".visible .{kind} {name}() {{\n.reg .b32 %r<{values}>;\n.reg .b64 %a;\n.loc 1 1 1\n"
        f"mov.u64 %a, %clock64;\n.loc 1 2 1\n{loads}.loc 1 3 1\n{stores}{call}ret;\n}}\n"
    )


def write(path, *functions):
    path.write_text(HEADER + '.file 1 "k.cu"\n' + "".join(functions))
    return path


def build(path, size, own):
    """More functions get worse than a served list traces to their lines."""
    return write(
        path,
        function("helper", 4 * size, kind="func"),
        function("caller", 2, "helper"),
        function("shrinks", 60 // size),
        function("stays", 90),
        function(own, 3, kind="entry" if size > 1 else "func"),
        *(function(f"grows{at}", (at + 2) * size) for at in range(12)),
    )


@pytest.fixture(scope="module", params=["ptx", "cubin"])
def builds(request, ptxstat, tmp_path_factory):
    folder = tmp_path_factory.mktemp("compare")
    old, new = CUBINS
    if request.param == "ptx":
        old, new = build(folder / "old.ptx", 1, "goes"), build(folder / "new.ptx", 3, "comes")
    database, baseline = folder / "builds.db", folder / "old.baseline"
    ptxstat("index", old, "--db", database, "--label", "before")
    ptxstat("index", new, "--db", database, "--label", "after")
    ptxstat("baseline", old, "-o", baseline)
    return {"old": old, "new": new, "database": database, "baseline": baseline}


def diff(ptxstat, *sides):
    return json.loads(ptxstat("diff", *sides, "--format", "json").stdout)


def names(functions):
    return [each["name"] for each in functions]


def assert_same_reasons(reasons, truth, is_stored):
    """A database's PTX has no say in a verdict, so its machine code may give further reasons."""
    told, expected = ([(each["text"], each.get("line")) for each in side] for side in (reasons, truth))
    assert [each for each in told if each in expected or each[1] or not is_stored] == expected


def assert_same_verdicts(view, truth):
    assert names(view["worse"]["functions"]) == names(truth["regressions"]) != []
    assert view["compared"] == truth["compared"]
    assert view["notes"] == [note for note in truth["notes"] if "--source-root" not in note]
    for kind in "added", "removed":
        assert names(view[kind]["functions"]) == names(truth[kind])
    listed = [each for kind in KINDS for each in view[kind]["functions"]]
    # The estimates are shown only for builds that have no measured counts.
    is_measured = any(total["metric"] == "registers" for total in truth["totals"])
    hidden = ("registers_estimated", "spill_predicted") if is_measured else ()
    moved = any(change["metric"] == "registers_estimated" for change in truth["changes"])
    is_shown = any(total["metric"] == "registers_estimated" for total in view["totals"])
    assert is_shown == (moved and not is_measured)
    assert sorted(
        (each["name"], change["metric"], change["tone"] == "worse")
        for each in listed
        for change in each["changes"]
        if change["metric"]
    ) == sorted(
        (change["name"], change["metric"], change["worse"])
        for change in truth["changes"]
        if change["metric"] not in hidden
    )
    totals = {total["metric"]: total for total in truth["totals"]}
    for total in view["totals"]:
        for key in "old", "new", "helped", "hurt":
            assert total[key] == pytest.approx(totals[total["metric"]][key], abs=1e-3)


@pytest.mark.parametrize("side", ["old", "baseline", "database"])
def test_a_file_has_the_verdicts_and_reasons_of_diff(ptxstat, builds, side):
    old = f"{builds[side]}@before" if side == "database" else builds[side]
    document = Document(ptxstat("html", builds["new"], "--diff", old).stdout)
    view = document.blocks["comparison"]
    assert_same_verdicts(view, diff(ptxstat, old, builds["new"]))
    # The page traces a database's functions to their lines, as diff does those of inputs.
    truth = diff(ptxstat, builds["old"] if side == "database" else old, builds["new"])
    reasons = {each["name"]: each["reasons"] for each in truth["regressions"]}
    for each in view["worse"]["functions"]:
        pair = document.blocks[f"pair-{each['new']}"]
        assert each["reasons"] == pair["reasons"]
        assert_same_reasons(pair["reasons"], reasons[each["name"]], side == "database")
        assert pair["new"]["ptx"]["name"] == document.blocks[f"kernel-{each['new']}"]["name"] == each["name"]
        assert (pair["old"]["ptx"] is None) == (side == "baseline")


def test_a_server_has_the_verdicts_and_reasons_of_diff(ptxstat, builds):
    sides = {"by": "label", "old": "before", "new": "after"}
    truth = diff(ptxstat, builds["old"], builds["new"])
    reasons = {each["name"]: each["reasons"] for each in truth["regressions"]}
    with serving(ptxstat, builds["database"]) as server:
        view = server.get("compare", **sides)
        assert_same_verdicts(view, diff(ptxstat, "--db", builds["database"], "before", "after"))
        rows = {row[0]: row[1:] for row in server.truth("SELECT id, name, label FROM functions")}
        for each in view["worse"]["functions"]:
            assert (rows[each["old"]], rows[each["new"]]) == (
                [each["name"], "before"],
                [each["name"], "after"],
            )
            pair = server.get("pair", **sides, old_id=each["old"], new_id=each["new"])
            assert_same_reasons(pair["reasons"], reasons[each["name"]], True)
        first = view["worse"]["functions"][0]
        assert_same_reasons(first["reasons"], reasons[first["name"]], True)
        server.get("pair", 404, **sides, old_id=first["new"], new_id=first["old"])
        server.get("pair", 400, **sides, old_id="x", new_id=1)
        assert "no label 'befor'" in server.get("compare", 404, **{**sides, "old": "befor"})["error"]


def test_a_file_follows_the_config_and_verify_as_diff_does(ptxstat, tmp_path):
    def kernel(name, stride):
        return f""".entry {name}(.param .u64 p) .reqntid 64 {{
            .reg .b32 %t, %s; .reg .b64 %a, %b; .shared .b32 tile[4096];
            ld.param.u64 %a, [p]; mov.u32 %t, %tid.x; mov.u32 %s, tile;
            mad.wide.u32 %b, %t, {stride}, %a; st.global.u32 [%b], %t;
            mad.lo.u32 %s, %t, {4 if name == "strides" else stride % 64}, %s;
            st.shared.u32 [%s], %t; ret; }}\n"""

    old = write(tmp_path / "old.ptx", kernel("strides", 4), kernel("races", 4))
    new = write(tmp_path / "new.ptx", kernel("strides", 64), kernel("races", 0))
    config = tmp_path / "ptxstat.ini"
    config.write_text("[kernel strides]\naccept = uncoalesced-access\n")
    for options, worse in ((), ["strides"]), (("--verify", "--config", config), ["races"]):
        blocks = Document(ptxstat("html", new, "--diff", old, *options).stdout).blocks
        assert_same_verdicts(blocks["comparison"], diff(ptxstat, old, new, *options))
        assert names(blocks["comparison"]["worse"]["functions"]) == worse
        assert blocks["kernel-1"]["figures"]["wasted_sectors"][0] > 0


def test_the_functions_that_changed_come_before_the_largest(ptxstat, tmp_path):
    large = [function(f"large{at}", 9) for at in range(201)]
    old = write(tmp_path / "old.ptx", *large, function("better", 4), function("worse", 1))
    new = write(tmp_path / "new.ptx", *large, function("better", 3), function("worse", 2))

    def detailed(*options):
        done = ptxstat("html", new, "--diff", old, *options)
        return names(Document(done.stdout).named("kernel-").values()), done.stderr

    carried, _ = detailed()
    assert (carried[:3], len(carried)) == (["worse", "better", "large0"], 200)
    carried, notes = detailed("--max-kernels", 1)
    assert carried == ["worse"]
    assert "no room for the code of 1 function that changed" in notes


def test_more_than_200_functions_that_changed_are_all_carried(ptxstat, tmp_path):
    old, new = (
        write(tmp_path / f"{size}.ptx", *(function(f"k{at}", size) for at in range(205))) for size in (1, 2)
    )
    done = subprocess.run(
        [ptxstat.path, "html", new, "--diff", "-"],
        input=old.read_text(),
        text=True,
        capture_output=True,
        check=True,
    )
    document = Document(done.stdout)
    assert len(document.named("kernel-")) == 205
    assert [bool(pair["old"]["ptx"]) for pair in document.named("pair-").values()] == [True] * 205


def test_a_build_that_was_not_read_whole_says_so(ptxstat, tmp_path):
    old = write(tmp_path / "old.ptx", function("k", 1))
    new = write(tmp_path / "new.ptx", function("k", 2), ".entry broken() { ?? }\n")
    document = Document(ptxstat("html", new, "--diff", old, status=2).stdout)
    assert "not read whole" in document.blocks["comparison"]["errors"][0]
    database = tmp_path / "builds.db"
    ptxstat("index", old, "--db", database)
    ptxstat("index", new, "--db", database, "--label", "new", status=2)
    with serving(ptxstat, database) as server:
        (error,) = server.get("compare", by="label", old="", new="new")["errors"]
    assert error.startswith("on the new side, the database is incomplete")


def test_a_database_of_format_1_can_be_compared(ptxstat, tmp_path):
    database = shutil.copy(FIXTURES / "released/format-1.db", tmp_path)
    with serving(ptxstat, database) as server:
        label, _ = server.get("builds")["label"][-1]
        assert server.get("compare", by="label", old=label, new=label)["compared"] > 0
        test = f"instructions AND coalesce(label, '') = '{label}'"
        ((row, name),) = server.truth(f"SELECT id, name FROM functions WHERE {test} ORDER BY id LIMIT 1")
        pair = server.get("pair", by="label", old=label, new=label, old_id=row, new_id=row)
        assert name in pair["old"]["ptx"]["text"]


def test_diff_shows_no_estimate_beside_measured_counts(ptxstat, tool, tmp_path):
    tool("ptxas")
    sides = [write(tmp_path / f"{size}.ptx", function("k", size)) for size in (8, 40)]
    assert "registers_estimated" in ptxstat("diff", *sides).stdout
    measured = ptxstat("diff", *sides, "--ptxas").stdout
    assert "registers hurt" in measured and "registers_estimated" not in measured
