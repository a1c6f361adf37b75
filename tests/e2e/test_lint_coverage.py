"""What lint does where it cannot check a rule: with no PTX, no counts, a -G build or too few steps."""

import json
import subprocess

import pytest

STRIDED = """.visible .entry strided(.param .u64 p) .reqntid 32 {
    .reg .b32 %t; .reg .b64 %at;
    ld.param.u64 %at, [p]; mov.u32 %t, %tid.x; mad.wide.u32 %at, %t, 128, %at;
    st.global.u32 [%at], %t; ret;
}
"""

# Only `real` has anything that an optimised build keeps.
SOURCE = """
struct Pair { float a, b; };
__device__ size_t share(size_t a, size_t b) { return a / b; }
__device__ float sum(Pair pair) { pair.a += 1; return pair.a + pair.b; }
extern "C" __global__ void fine(float2 *x, size_t *y) {
    __shared__ __align__(16) float tile[1024];
    float few[4];
    tile[threadIdx.x] = x[0].x * 0.5;
    __syncthreads();
    for (int i = 0; i < 4; i++) few[i] = tile[threadIdx.x * 4 + i];
    float2 both = {sum({few[0], few[1]}), few[2] + few[3]};
    x[threadIdx.x] = both;
    y[threadIdx.x] = share(y[0], 16);
}
extern "C" __global__ void real(float *x, size_t *y, size_t n) {
    x[threadIdx.x * 1024] *= 0.1;
    y[0] /= n;
}
"""


def found(ptxstat, *args):
    return {(each["function"], each["rule"]) for each in ptxstat.json("lint", *args)["findings"]}


@pytest.fixture
def cubin(tool, ptx_file):
    path = ptx_file(STRIDED)
    subprocess.run([tool("ptxas"), "-arch=sm_90", path, "-o", path.with_name("k.cubin")], check=True)
    return path.with_name("k.cubin")


@pytest.mark.parametrize("rule", ["all", "uncoalesced-access"])
def test_a_denied_rule_does_not_pass_without_ptx(ptxstat, cubin, rule):
    done = ptxstat("lint", cubin, "--deny", rule, "--format", "json", status=2)
    assert "could not be checked in 1 function (strided in" in done.stderr and "-lineinfo" in done.stderr
    (gap,) = json.loads(done.stdout)["unchecked"]
    assert gap["cause"] == "no_ptx" and "uncoalesced-access" in gap["rules"]
    assert "register-spill" not in gap["rules"]


def test_rules_that_need_only_counts_pass_without_ptx(ptxstat, cubin):
    ptxstat("lint", cubin)
    ptxstat("lint", cubin, "--deny", "register-spill", "--deny", "unlaunchable")


def test_a_database_of_a_cubin_is_no_better(ptxstat, cubin):
    ptxstat("index", cubin, "--db", cubin.with_name("k.db"))
    ptxstat("lint", cubin.with_name("k.db"), "--deny", "all", status=2)


def test_spills_that_the_estimate_leaves_open_need_counts(ptxstat, ptx_file):
    path = ptx_file(".entry k() .reqntid 128 { setmaxnreg.dec.sync.aligned.u32 40; ret; }\n")
    assert "--ptxas" in ptxstat("lint", path, "--arch", "sm_90a", "--deny", "register-spill", status=2).stderr


def test_a_launch_is_not_checked_for_an_unknown_target(ptxstat, ptx_file):
    path = ptx_file(".entry k() { ret; }\n", header=".version 6.0\n.target sm_30\n")
    assert "--arch" in ptxstat("lint", path, "--deny", "unlaunchable", status=2).stderr
    ptxstat("lint", path, "--deny", "all", "--allow", "unlaunchable")
    ptxstat("lint", path, "--deny", "all", "--arch", "sm_80")


def test_a_rule_that_runs_out_of_budget_says_so(ptxstat, ptx_file):
    """Each multiply is followed to the end of the function, since no wait retires it."""
    multiply = (
        "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%f0, %f1, %f2, %f3}, %d, %d, 0, 1, 1, 0, 0;\n"
    )
    path = ptx_file(
        ".entry long() { .reg .f32 %f<4>; .reg .b64 %d; mov.b64 %d, 0;\n" + multiply * 4000 + "ret; }\n",
        header=".version 8.5\n.target sm_90a\n.address_size 64\n",
    )
    done = ptxstat("lint", path, "--format", "json")
    assert "long may lack findings of wgmma-serialized" in done.stderr
    assert [gap["rules"] for gap in json.loads(done.stdout)["unchecked"]] == [["wgmma-serialized"]]
    assert "budget" in ptxstat("lint", path, "--deny", "wgmma-serialized", status=2).stderr
    ptxstat("lint", path, "--deny", "divergent-barrier")


@pytest.mark.parametrize("kind", ["ptx", "cubin", "fatbin"])
def test_a_debug_build_has_the_findings_of_an_optimised_one(ptxstat, tool, tmp_path, kind):
    source, debug, optimised = tmp_path / "k.cu", tmp_path / f"debug.{kind}", tmp_path / "optimised.ptx"
    source.write_text(SOURCE)
    subprocess.run([tool("nvcc"), "-arch=sm_90", "-G", f"-{kind}", source, "-o", debug], check=True)
    subprocess.run([tool("nvcc"), "-arch=sm_90", "-ptx", source, "-o", optimised], check=True)
    expected = {("real", rule) for rule in ("uncoalesced-access", "accidental-f64", "slow-division")}
    assert found(ptxstat, debug) == found(ptxstat, optimised) == expected
    for command in (["lint"], ["report", "--detail"], ["explain", "--kernel", "fine"]):
        done = ptxstat(*command, debug)
        assert (done.stdout + done.stderr).count("-G") == 1
        assert "What to change" not in done.stdout and "Give up" not in done.stdout
        assert "-G" not in ptxstat(*command, optimised).stderr
    assert all(module["debug_build"] for module in ptxstat.json("report", debug)["modules"])
    assert "debug build" in ptxstat("lint", debug, "--deny", "local-dynamic-index", status=2).stderr
    ptxstat("lint", debug, "--deny", "divergent-barrier")


def test_an_unknown_instruction_may_write_any_register_that_it_names(ptxstat, ptx_file):
    path = ptx_file(
        ".entry k() { .reg .b32 %r, %s, %t; .shared .b32 d;\nfrob.b32 %r, %s, 1;\n"
        "st.shared.b32 [d], %s;\nst.shared.b32 [d], %t; ret; }\n",
        header=".version 9.9\n.target sm_90\n",
    )
    findings = ptxstat.json("lint", path)["findings"]
    assert [each["line"] for each in findings if each["rule"] == "uninitialized-register"] == [6]
