"""What a function takes from its callers and callees: barriers, the guessed shape, and shared memory."""

import re
import subprocess

import pytest

PRELUDE = """#include <mma.h>
using namespace nvcuda;
#define KERNEL extern "C" __global__ void
#define DEVICE extern "C" __device__ __noinline__
"""


@pytest.fixture
def build(tool, tmp_path):
    def run(text, *flags):
        (tmp_path / "k.cu").write_text(PRELUDE + text)
        subprocess.run([tool("nvcc"), "-arch=sm_86", "-ptx", *flags, "k.cu"], cwd=tmp_path, check=True)
        return tmp_path / "k.ptx"

    return run


def severities(ptxstat, rule, *arguments):
    found = ptxstat.json("lint", *arguments)["findings"]
    return {each["function"]: each["severity"] for each in found if each["rule"] == rule}


WAITS = """
DEVICE void multiply(float *c) {
    wmma::fragment<wmma::accumulator, 16, 16, 16, float> sum;
    wmma::fill_fragment(sum, 0);
    wmma::store_matrix_sync(c, sum, 16, wmma::mem_row_major);
}
DEVICE void forward(float *c) { multiply(c); c[999] = 0; }
DEVICE void meet(float *c) { c[0] = 1; __syncthreads(); }
DEVICE void alone(float *c) { c[0] = 1; __syncwarp(1); }
KERNEL exit_before(float *c, int n) { if (threadIdx.x >= n) return; multiply(c); }
KERNEL exit_far_before(float *c, int n) { if (threadIdx.x >= n) return; forward(c); }
KERNEL some_meet(float *c) { if (threadIdx.x < 7) meet(c); c[threadIdx.x] = 2; }
KERNEL warps_exit(float *c, int n) { if (threadIdx.x / 32 >= n) return; forward(c); }
KERNEL exit_before_barrier(float *c, int n) { if (threadIdx.x >= n) return; meet(c); }
KERNEL no_barrier(float *c) { if (threadIdx.x < 1) alone(c); c[threadIdx.x] = 2; }
KERNEL warps_meet(float *c) { if (threadIdx.x < 32) meet(c); else __syncthreads(); c[threadIdx.x] = 2; }
"""


@pytest.mark.parametrize("flags", [[], ["-G"]])
def test_a_call_needs_the_threads_that_its_callee_does(ptxstat, build, flags):
    path = build(WAITS, *flags)
    expected = dict.fromkeys(["exit_before", "exit_far_before", "some_meet"], "warning")
    assert severities(ptxstat, "divergent-barrier", path, "--block", "128") == expected
    assert list(severities(ptxstat, "divergent-barrier", path, "--kernel", "exit_far")) == ["exit_far_before"]


def test_the_guess_is_doubtful_if_any_part_of_the_kernel_reads_tid_y(ptxstat, build):
    path = build("""
        __device__ int table[65536];
        DEVICE int row() { return threadIdx.y; }
        DEVICE void of_plane(int value) { table[threadIdx.x * 64] = value; }
        DEVICE void of_line() { table[threadIdx.x * 64] = 2; }
        DEVICE void beside_row() { table[threadIdx.x * 64] = 3; }
        KERNEL plane() { of_plane(threadIdx.y); }
        KERNEL line() { of_line(); }
        KERNEL asks_row() { table[threadIdx.x * 64] = row(); beside_row(); }""")
    expected = {"of_plane": "note", "of_line": "warning", "beside_row": "note", "asks_row": "note"}
    assert severities(ptxstat, "uncoalesced-access", path) == expected
    assert severities(ptxstat, "uncoalesced-access", path, "--kernel", "of_plane") == {"of_plane": "note"}


def test_a_pointer_reaches_the_shared_memory_that_ptxas_counts(ptxstat, build, tool):
    stage = """DEVICE float {}(float v) {{
        __shared__ float s[{}]; s[threadIdx.x] = v; __syncthreads(); return s[1]; }}\n"""
    sizes = {"listed": 2000, "chosen": 2400, "called": 3000, "unused": 400}
    path = build(
        "".join(stage.format(*each) for each in sizes.items())
        + """__device__ float (*table[])(float) = {listed, 0};
        KERNEL choose() { table[1] = chosen; }
        KERNEL by_pointer(float *x, int i) { *x = table[i](*x); }
        KERNEL by_both(float *x, int i) { *x = table[i](*x) + called(x[1]) + listed(x[2]); }
        KERNEL by_name(float *x) { *x = unused(*x); }"""
    )
    command = [tool("ptxas"), "-v", "-arch=sm_86", path, "-o", path.with_suffix(".cubin")]
    log = subprocess.run(command, check=True, capture_output=True, text=True).stderr
    truth = dict(re.findall(r"entry function '(by_\w+)'.*?(\d+) bytes smem", log, re.S))
    assert len(truth) == 3
    for name, size in truth.items():
        [alone] = ptxstat.functions(path, "--kernel", name)
        [among_all] = [each for each in ptxstat.functions(path) if each["name"] == name]
        [measured] = ptxstat.functions(path.with_suffix(".cubin"), "--kernel", name)
        assert alone["total_shared_bytes"] == among_all["total_shared_bytes"] == int(size)
        assert alone["occupancy"] == measured["occupancy"]


def test_a_callee_with_a_syntax_error_keeps_its_barrier(ptxstat, ptx_file):
    path = ptx_file("""
.func meet() { .reg .b32 %r; add.s32 %r, , ; bar.sync 0; ret; }
.entry k() { .reg .b32 %r; .reg .pred %p; .shared .b32 word; mov.u32 %r, %tid.x; setp.lt.u32 %p, %r, 9;
@%p bra done; call meet; done: st.shared.u32 [word], %r; ret; }
""")
    assert "[divergent-barrier]" in ptxstat("lint", path, status=2).stdout


def test_a_pointer_reaches_what_a_body_with_a_syntax_error_points_to(ptxstat, ptx_file):
    path = ptx_file("""
.func tiled() { .reg .b32 %r; .shared .b32 tile[64]; st.shared.u32 [tile], %r; ret; }
.func broken() { .reg .b64 %a; .reg .pred %p; add.s64 %a, , ; @%p mov.u64 %a, tiled; ret; }
.entry k(.param .u64 to) { .reg .b64 %a; ld.param.u64 %a, [to];
shape: .callprototype _ (); call %a, shape; ret; }
""")
    (module,) = ptxstat.json("report", path, status=2)["modules"]
    assert module["functions"][-1]["total_shared_bytes"] == 256
