"""report, explain, cfg and lint on machine code. Addresses and counts are from nvdisasm's listings."""

import subprocess

import pytest
from conftest import ROOT
from pictures import nodes_and_edges, parse_dot

PATTERNS = ROOT / "tests/fixtures/patterns/patterns.cubin"
WITH_PTX = ROOT / "tests/fixtures/containers/lineinfo.cubin"
SPILLING_LOOP = {
    "FFMA": 40,
    "LDL": 38,
    "STL": 32,
    **dict.fromkeys(["BRA", "IADD3", "IMAD", "ISETP", "LDC", "LDC.64", "LDG", "LDL.64", "STL.64"], 1),
}


def compile_patterns(tool, path, *options):
    source = PATTERNS.with_suffix(".cu")
    subprocess.run([tool("nvcc"), "-cubin", "-arch=sm_90a", *options, source, "-o", path], check=True)
    return path


def rules_by_kernel(ptxstat, path):
    return {(each["function"], each["rule"]) for each in ptxstat.json("lint", path)["findings"]}


def test_each_pattern_is_found_and_no_twin_is(ptxstat):
    assert rules_by_kernel(ptxstat, PATTERNS) == {
        ("indexed", "local-dynamic-index"),
        ("widened", "accidental-f64"),
        ("generic", "generic-access"),
        ("long_division", "slow-division"),
        ("serialised", "wgmma-serialized"),
        ("spilling", "register-spill"),
    }


def test_a_finding_has_an_address_and_no_line(ptxstat):
    (finding,) = ptxstat.json("lint", PATTERNS, "--kernel", "generic")["findings"]
    assert (finding["line"], finding["address"]) == (None, 0x150)
    assert "patterns.cubin:0x0150: note: LD " in ptxstat("lint", PATTERNS).stdout
    assert "at address 0x0150" in ptxstat("lint", PATTERNS, "--format", "sarif").stdout


@pytest.mark.parametrize(
    ("rule", "status"),
    [("generic-access", 0), ("local-dynamic-index", 0), ("accidental-f64", 2), ("bank-conflict", 2)],
)
def test_only_rules_that_machine_code_settles_count_as_checked(ptxstat, rule, status):
    ptxstat("lint", PATTERNS, "--kernel", "calling", "--deny", rule, status=status)


def test_ptx_gives_the_same_findings_once(ptxstat, tool, tmp_path):
    cubin = compile_patterns(tool, tmp_path / "lines.cubin", "-lineinfo")
    assert rules_by_kernel(ptxstat, cubin) >= rules_by_kernel(ptxstat, PATTERNS)
    assert all(each["address"] is None for each in ptxstat.json("lint", cubin)["findings"])


@pytest.mark.parametrize("real", ["float", "double"])
def test_the_slow_path_of_a_sine_is_only_a_note(ptxstat, tool, tmp_path, real):
    source = tmp_path / "sine.cu"
    source.write_text(
        f"__global__ void sine({real} *x) {{ x[threadIdx.x] = sin(x[0]) * cos(x[1]) + tan(x[2]); }}"
    )
    subprocess.run([tool("nvcc"), "-cubin", "-arch=sm_80", source, "-o", tmp_path / "a.cubin"], check=True)
    findings = ptxstat.json("lint", tmp_path / "a.cubin")["findings"]
    assert {(each["rule"], each["severity"]) for each in findings} == {("local-dynamic-index", "note")}


def test_the_table_shows_machine_code_only_for_lack_of_ptx(ptxstat):
    assert {"sass", "s-loops", "s-tensor", "s-f64"} <= set(ptxstat(PATTERNS).stdout.split("\n")[0].split())
    assert "sass" not in ptxstat(WITH_PTX).stdout.split("\n")[0].split()


def test_measured_only_leaves_machine_code_unknown(ptxstat):
    for function in ptxstat.functions(PATTERNS, "--measured-only"):
        assert {value for key, value in function.items() if key.startswith("sass_")} == {None}


def test_explain_gives_the_hot_loop_and_its_spills(ptxstat):
    code = ptxstat.json("explain", PATTERNS, "--kernel", "spilling")["machine_code"]
    loop = code["loops"][code["hot_loop"]]
    assert (loop["address"], loop["last_address"], loop["spill_instructions"]) == (0xC30, 0x1390, 72)
    assert loop["divergent_branches"] is loop["divergent_exit"] is None
    assert {each["mnemonic"]: each["count"] for each in code["hot_loop_mix"]} == SPILLING_LOOP
    assert sum(each["spill"] for each in code["local_accesses"]) == 248
    assert "0x0c30-0x1390" in ptxstat("explain", PATTERNS, "--kernel", "spilling").stdout


def test_a_graph_has_every_block_and_claims_no_registers(ptxstat, tool):
    dot = ptxstat("cfg", PATTERNS, "--kernel", "spilling").stdout
    nodes, edges = nodes_and_edges(tool, dot)
    assert sorted(edges) == [
        ("b0", "b1"),
        ("b0", "b3"),
        ("b1", "b2"),
        ("b2", "b2"),
        ("b2", "b3"),
        ("b4", "b4"),
    ]
    assert "0x0c30" in nodes["b2"] and "spill" in nodes["b2"] and "unreachable" in nodes["b4"]
    assert "live" not in dot


def test_a_callee_is_a_named_box_that_can_be_folded(ptxstat, tool):
    graph = parse_dot(tool, ptxstat("cfg", PATTERNS, "--kernel", "calling").stdout)
    (box,) = [each for each in graph["objects"] if each["name"].startswith("cluster_subroutine")]
    assert "square_often(float, int)" in box["label"]
    folded = ptxstat("cfg", PATTERNS, "--kernel", "long_division", "--max-nodes", "2").stdout
    assert "__cuda_sm20_div_s64" in folded


def test_focus_takes_an_address(ptxstat):
    assert "▶ 0x0000" in ptxstat("cfg", PATTERNS, "--kernel", "spilling", "--focus", "0x0").stdout
    assert "past the" in ptxstat("cfg", PATTERNS, "--kernel", "sine", "--focus", "0xffff0", status=2).stderr


@pytest.mark.parametrize("shading", ["pressure", "divergence"])
def test_a_shading_that_machine_code_lacks_is_refused(ptxstat, shading):
    assert "needs PTX" in ptxstat("cfg", PATTERNS, "--kernel", "sine", "--color-by", shading, status=2).stderr


def test_ptx_is_drawn_unless_machine_code_is_asked_for(ptxstat):
    assert "machine code" not in ptxstat("cfg", WITH_PTX, "--pick", "1").stdout
    dot = ptxstat("cfg", WITH_PTX, "--pick", "1", "--sass").stdout
    assert "machine code" in dot and "kernels.cu:" in dot
    ptx = ROOT / "corpus/ptx/nvcc/attention.sm_80.ptx"
    assert "no machine code" in ptxstat("cfg", ptx, "--sass", status=2).stderr


def test_a_build_with_ptx_wins_over_those_without(ptxstat):
    old = WITH_PTX.with_name("old-abi.cubin")
    name = next(each["name"] for each in ptxstat.functions(old) if each["kind"] == "entry")
    for inputs in ([old, WITH_PTX], [WITH_PTX, old]):
        assert "lineinfo.cubin" in ptxstat("cfg", *inputs, "--kernel", name).stdout


def test_every_function_of_a_cubin_is_drawn(ptxstat, tmp_path):
    listed = ptxstat("cfg", PATTERNS, "--all", "--format", "dot", "-o", tmp_path).stdout.split()
    assert len(listed) == PATTERNS.with_suffix(".cu").read_text().count("\nKERNEL ")


def test_changes_in_machine_code_are_marked(ptxstat, tool, tmp_path):
    same = ptxstat("cfg", PATTERNS, "--kernel", "spilling", "--diff", PATTERNS).stdout
    assert "0 changed, 0 new, 0 removed" in same
    old = compile_patterns(tool, tmp_path / "old.cubin", "-Xptxas", "-O1")
    assert "registers: " in (dot := ptxstat("cfg", PATTERNS, "--kernel", "spilling", "--diff", old).stdout)
    assert "0 changed, 0 new" not in dot
