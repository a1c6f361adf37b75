"""The gate and `diff` on machine code. The fixtures' PTX is hidden where a test needs a build without it."""

import itertools
import json
import re
import subprocess
from collections import Counter

import pytest
from conftest import ROOT
from gating import Gate

REVISIONS = ROOT / "tests/fixtures/machine-gate"
SOURCE = REVISIONS / "revisions.cu"
WORSE = {
    ("lost_tensor", "sass_tensor_ops"),
    ("split_loads", "sass_global_loads"),
    ("scalar_copy", "sass_global_loads"),
    ("scalar_copy", "sass_global_stores"),
    ("double_in_loop", "sass_f64_ops_in_loops"),
    ("local_in_loop", "sass_local_accesses_in_loops"),
}
# Leaves what the machine code shows.
NO_COUNTS = ["--tolerance", "registers=off", "--tolerance", "stack_bytes=off"]


class Builds(Gate):
    """Has old.cubin and new.cubin with line tables but no PTX, and old-ptx.cubin and new-ptx.cubin."""

    def __init__(self, ptxstat, folder):
        super().__init__(ptxstat, folder)
        for side in ("old", "new"):
            cubin = (REVISIONS / f"{side}.cubin").read_bytes()
            (folder / f"{side}-ptx.cubin").write_bytes(cubin)
            (folder / f"{side}.cubin").write_bytes(cubin.replace(b".nv_debug_ptx_txt", b".nv_debug_ptx_off"))
        self.run("baseline", "old.cubin", "-o", "baseline")

    def report(self, *args, status):
        return json.loads(self.run(*args, "--format", "json", status=status).stdout)

    def verdict(self, build, *args, status=1):
        return self.report("check", build, "--baseline", "baseline", *NO_COUNTS, *args, status=status)

    def require(self, kernel, kind, build, *args, status):
        (self.folder / "config").write_text(f"[kernel {kernel}]\nrequire_tensor = {kind}\n")
        return self.report("check", build, "--config", "config", *args, status=status)


@pytest.fixture
def builds(ptxstat, tmp_path):
    return Builds(ptxstat, tmp_path)


def breaches(report):
    return {(change["name"], change["metric"]) for change in report["changes"] if change["regression"]}


def reasons(report, name):
    return next(each["reasons"] for each in report["regressions"] if each["name"] == name)


def cause_of(name):
    lines = SOURCE.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"cause:{name}"))


def test_each_regression_fails_with_its_line_and_nothing_else_does(builds):
    report = builds.verdict("new.cubin")
    assert breaches(report) == WORSE
    for name, _ in WORSE:
        assert [each["line"] for each in reasons(report, name) if each["kind"] == "line"] == [cause_of(name)]
    assert "were 1 × 16 bytes, and are now 4 × 4 bytes" in str(reasons(report, "split_loads"))
    assert any("coalescing, bank conflicts and most warnings" in note for note in report["notes"])


def test_the_reverse_changes_pass_and_a_ratchet_keeps_the_gains(builds):
    builds.run("baseline", "new.cubin", "-o", "baseline")
    builds.verdict("old.cubin", "--ratchet", status=0)
    assert {name for name, _ in breaches(builds.verdict("new.cubin"))} >= {"double_in_loop", "local_in_loop"}


@pytest.mark.parametrize(("old", "new"), [("old", "old"), ("old", "old-ptx"), ("old-ptx", "old")])
def test_the_same_code_passes_with_or_without_its_ptx(builds, old, new):
    builds.run("baseline", f"{old}.cubin", "-o", "baseline")
    for options in ([], ["--update"]):
        report = builds.report("check", f"{new}.cubin", "--baseline", "baseline", *options, status=0)
        assert report["changes"] == report["notes"] == []


def test_a_build_that_gains_ptx_is_still_judged_by_its_machine_code(builds):
    assert breaches(builds.verdict("new-ptx.cubin")) == WORSE


def test_ptx_and_machine_code_report_a_regression_once(builds):
    builds.run("baseline", "old-ptx.cubin", "-o", "baseline")
    found = breaches(builds.verdict("new-ptx.cubin"))
    assert {name for name, _ in found} >= {name for name, _ in WORSE}
    twice = {name for name, metric in found if metric.startswith("sass_")} & {
        name for name, metric in found if not metric.startswith("sass_")
    }
    assert not twice


@pytest.mark.parametrize(
    ("option", "passing"),
    [
        ("--tolerance=tensor_ops=off", {"lost_tensor"}),
        ("--tolerance=sass_tensor_ops=1", {"lost_tensor"}),
        ("--tolerance=global_requests=off", {"split_loads", "scalar_copy"}),
        ("--tolerance=sass_global_loads=off", {"split_loads"}),
        ("--tolerance=sass_f64_ops_in_loops=4", {"double_in_loop"}),
        ("--allow=accidental-f64", {"double_in_loop"}),
        ("--allow=local-dynamic-index", {"local_in_loop"}),
    ],
)
def test_each_check_can_be_lifted(builds, option, passing):
    failing = {name for name, _ in breaches(builds.verdict("new.cubin", option))}
    assert failing == {name for name, _ in WORSE} - passing


def test_sass_metrics_take_tolerances_and_limits(builds):
    grown = breaches(builds.verdict("new.cubin", "--tolerance", "sass_instructions=100%")) - WORSE
    assert grown == {("slow_paths", "sass_instructions")}
    over = builds.verdict("old.cubin", "--limit", "sass_f64_ops=4")
    assert breaches(over) == {("rolled_up", "sass_f64_ops")}
    unknown = builds.report("check", "old.cubin", "--measured-only", "--limit", "sass_loops=9", status=2)
    assert "no --measured-only" in unknown["errors"][0]


@pytest.mark.parametrize(
    ("kernel", "kind", "build", "status"),
    [
        ("lost_tensor", "mma m16n8k8", "old", 0),
        ("lost_tensor", "mma m16n8k16", "old", 1),
        ("lost_tensor", "wgmma", "old", 1),
        ("lost_tensor", "any", "new", 1),
        ("fragments", "wmma", "old", 0),
        ("fragments", "wmma m16n16k16", "old", 2),
        ("lost_tensor", "wmma m16n16k16", "new", 1),
    ],
)
def test_require_tensor_reads_the_machine_code(builds, kernel, kind, build, status):
    report = builds.require(kernel, kind, f"{build}.cubin", status=status)
    assert breaches(report) == ({(kernel, "sass_tensor_ops")} if status == 1 else set())


def test_code_that_only_lost_its_ptx_still_meets_a_requirement(builds):
    builds.run("baseline", "old-ptx.cubin", "-o", "baseline")
    builds.require("fragments", "wmma m16n16k16", "old.cubin", "--baseline", "baseline", status=0)


def test_a_baseline_without_machine_code_passes_and_says_so(builds):
    builds.run("baseline", "old.cubin", "--measured-only", "-o", "baseline")
    report = builds.verdict("new.cubin", status=0)
    assert any("has nothing on the machine code of 10 functions" in note for note in report["notes"])


def test_a_released_baseline_says_that_it_lacks_machine_code(builds):
    builds.path.write_bytes((REVISIONS / "format-1.baseline").read_bytes())
    report = builds.report("check", "old.cubin", "--baseline", "baseline", status=0)
    assert any("has nothing on the machine code" in note for note in report["notes"])


@pytest.mark.parametrize("field", ["sass=1,2", "sass=" + "1," * 99, "widths=ldg4", "hot=x", "hot=4,LDG"])
def test_damaged_figures_of_machine_code_are_refused(builds, field):
    builds.path.write_text(
        re.sub(r"(?m)^(entry fragments .*) sum=\w+$", rf"\1 {field} sum=edited", builds.path.read_text())
    )
    assert "cannot be read" in builds.run("check", "old.cubin", "--baseline", "baseline", status=2).stderr


def saved(builds, side, form):
    if form == "baseline":
        builds.run("baseline", f"{side}.cubin", "-o", f"{side}.baseline")
    elif form == "db":
        builds.run("index", f"{side}.cubin", "--db", f"{side}.db")
    return f"{side}.{form}"


@pytest.mark.parametrize("form", ["cubin", "baseline", "db"])
def test_diff_sees_the_same_regressions(builds, form):
    report = builds.report("diff", saved(builds, "old", form), saved(builds, "new", form), status=0)
    assert breaches(report) >= WORSE
    assert {each["name"] for each in report["changes"] if each.get("narrower")} == {
        "split_loads",
        "scalar_copy",
    }
    assert {each["name"] for each in report["regressions"]} >= {name for name, _ in WORSE}
    assert ({"opcode": "HMMA", "old": 3, "new": 2} in report["mix"]) == (form != "baseline")
    assert "Narrower accesses: 2" in builds.run("diff", f"old.{form}", f"new.{form}").stdout


def test_diff_gives_the_hot_loops_and_the_mix(builds):
    report = builds.report("diff", "old.cubin", "new.cubin", status=0)
    loops = {each["name"]: each for each in report["hot_loops"]}
    assert loops["split_loads"]["mix"][0] == {"opcode": "LDG", "old": 1, "new": 4}
    assert loops["rolled_up"]["old"] == 0 and "fragments" not in loops
    assert {"opcode": "HMMA", "old": 3, "new": 2} in report["mix"]
    text = builds.run("diff", "old.cubin", "new.cubin").stdout
    assert "Instruction mix of the machine code" in text
    assert re.search(r"split_loads +sm_80 +\d+ → \d+ +LDG 1 → 4", text)


def test_a_baseline_gives_a_bound_for_an_opcode_that_it_left_out(builds):
    report = builds.report("diff", "baseline", "new.cubin", status=0)
    (loop,) = [each for each in report["hot_loops"] if each["name"] == "slow_paths"]
    assert None in [each["old"] for each in loop["mix"]] and report["mix"] == []
    assert "IMAD at most 1 → " in builds.run("diff", "baseline", "new.cubin").stdout


def test_the_mix_is_nvdisasms(builds, tool):
    report = builds.report("diff", "old.cubin", "new.cubin", status=0)
    for side in ("old", "new"):
        listing = subprocess.check_output([tool("nvdisasm"), "-c", REVISIONS / f"{side}.cubin"], text=True)
        opcodes = Counter(re.findall(r"/\*[0-9a-f]{4}\*/\s+(?:@\S+ )?(?!NOP)([A-Z]\w+)", listing))
        assert {each["opcode"]: each[side] for each in report["mix"] if each[side]} == opcodes


@pytest.mark.parametrize("target", ["sm_75", "sm_90", "sm_120"])
def test_the_slow_paths_of_each_target_are_not_in_loops(ptxstat, tool, tmp_path, target):
    (tmp_path / "k.cu").write_text(
        """#define LOOP(name, type, step) extern "C" __global__ void name(type *x, long *y, int n) { \\
            type s = 1; _Pragma("unroll 2") for (int i = 0; i < n; i++) s += step; x[0] = s; }
        LOOP(floats, float, sinf(x[i]) / s + tanf(s) + y[i] / n)
        LOOP(doubles, double, cos(x[i]) / s)
        LOOP(alike, float, float(y[i] * 0.1))"""
    )
    subprocess.run([tool("nvcc"), "-cubin", f"-arch={target}", "k.cu"], cwd=tmp_path, check=True)
    found = {
        each["name"]: (each["sass_f64_ops_in_loops"] > 0, each["sass_local_accesses_in_loops"] > 0)
        for each in ptxstat.functions(tmp_path / "k.cubin")
    }
    assert found == {"floats": (False, False), "doubles": (True, False), "alike": (True, False)}
    assert {
        each["severity"]
        for each in ptxstat.json("lint", tmp_path / "k.cubin")["findings"]
        if each["rule"] == "local-dynamic-index"
    } <= {"note"}


def compile_fixture(tool, source, output, target, *options):
    command = [tool("nvcc"), "-cubin", f"-arch={target}", *options, source, "-o", output]
    subprocess.run(command, check=True)
    return output


def machine_breaches(ptxstat, old, new, *args):
    ptxstat("baseline", old, "-o", f"{old}.baseline")
    report = ptxstat.json("check", new, "--baseline", f"{old}.baseline", *args, status=None)
    assert report["errors"] == []
    return {each for each in breaches(report) if each[1].startswith("sass_")}


@pytest.mark.parametrize("target", ["sm_80", "sm_120"])
def test_neither_unrolling_nor_other_code_hides_a_regression(ptxstat, tool, tmp_path, target):
    source = REVISIONS / "hidden.cu"
    old, new = (compile_fixture(tool, source, tmp_path / f"{n}.cubin", target, f"-DNEW={n}") for n in (0, 1))
    metrics = {"split": "sass_global_loads", "double": "sass_f64_ops_in_loops"}
    kernels = re.findall(r"KERNEL ((split|double)_\w+)", source.read_text())
    expected = {(name, metrics[kind]) for name, kind in kernels}
    assert machine_breaches(ptxstat, old, new) == expected
    lifted = ["--allow=accidental-f64", "--tolerance=global_requests=off"]
    assert machine_breaches(ptxstat, old, new, *lifted) == set()
    ptxstat("index", old, "--db", tmp_path / "old.db")
    assert breaches(ptxstat.json("diff", tmp_path / "old.db", new)) >= expected
    assert (
        "each iteration of a loop" in ptxstat("check", new, "--baseline", f"{old}.baseline", status=1).stdout
    )


def test_unrolling_more_or_less_passes(ptxstat, tool, tmp_path):
    def build(first, second):
        output = tmp_path / f"{first}-{second}.cubin"
        return compile_fixture(
            tool, REVISIONS / "unrolled.cu", output, "sm_80", f"-DFIRST={first}", f"-DSECOND={second}"
        )

    chain = [build(*factors) for factors in [(1, 1), (4, 1), (8, 1), (8, 4)]]
    for old, new in itertools.permutations(chain, 2):
        assert machine_breaches(ptxstat, old, new) == set(), (old, new)


SEPARATELY_COMPILED = r"""
#include <cassert>
#define KERNEL extern "C" __global__ void
#define CALLEE extern "C" __device__ __noinline__
__device__ __forceinline__ void mma(float *c) {
    asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 "
                 "{%0,%1,%2,%3}, {%4,%4}, {%4}, {%0,%1,%2,%3};"
                 : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3]) : "r"(threadIdx.x));
}
CALLEE void inner(float *c) { mma(c); }
CALLEE void outer(float *c) { inner(c); c[9]++; }
KERNEL asserts(float *c) { assert(c); if (!NEW) mma(c); }
KERNEL divides(float *c) { if (!NEW) mma(c); c[9] /= c[8]; }
KERNEL moves(float *c) { NEW ? outer(c) : mma(c); }
KERNEL keeps(float *c) { outer(c); }

CALLEE float looped(float x) { return NEW ? x * 0.1 : x * 0.1f; }
CALLEE float once(float x) { return NEW ? x * 0.3 : x * 0.3f; }
KERNEL scales(float *x, int n) {
    _Pragma("unroll 1") for (int i = 0; i < n; i++) x[i] = looped(x[i]);
    x[n] = once(x[n]);
}
"""


@pytest.mark.parametrize("target", ["sm_80", "sm_120"])
def test_calls_are_followed_under_rdc(ptxstat, tool, tmp_path, target):
    (tmp_path / "k.cu").write_text(SEPARATELY_COMPILED)
    old, new = tmp_path / "old.cubin", tmp_path / "new.cubin"
    for n, linked in enumerate([old, new]):
        part = compile_fixture(
            tool, tmp_path / "k.cu", tmp_path / "part.cubin", target, "-rdc=true", f"-DNEW={n}"
        )
        subprocess.run([tool("nvcc"), "-dlink", "-cubin", f"-arch={target}", part, "-o", linked], check=True)
    in_loop = {("looped", "sass_f64_ops_in_loops")}
    lost = {("asserts", "sass_tensor_ops"), ("divides", "sass_tensor_ops")}
    assert machine_breaches(ptxstat, old, new) == in_loop | lost
    assert machine_breaches(ptxstat, old, new, "--kernel", "scales") == in_loop
    assert machine_breaches(ptxstat, old, new, "--kernel", "moves") == set()
