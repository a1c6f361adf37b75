"""Stacks with no bound, and the frames of callees. ptxas's own -v lines are the oracle."""

import re
import subprocess

import pytest

SOURCE = """
#define FRAME(size) int a[size]; for (int i = 0; i < n; i++) a[i & (size - 1)] = x[i]
__device__ __noinline__ int walk(int *x, int n)
{
    FRAME(SIZE);
    return n < 2 ? n : walk(x, n - 1) + walk(x, n - 2) + a[x[0] & (SIZE - 1)];
}
__device__ __noinline__ int leaf(int *x, int n) { FRAME(32); return a[x[0] & 31]; }
__device__ int hop(int *x, int n);
__device__ int (*table[2])(int *, int) = {leaf, hop};
__device__ __noinline__ int hop(int *x, int n) { FRAME(16); return table[n & 1](x, n - 1) + a[x[0] & 15]; }
extern "C" __global__ void recurses(int *x, int n) { x[0] = walk(x, n); }
extern "C" __global__ void roomy(int *x, int n) { FRAME(8192); x[0] = walk(x, n) + a[x[1] & 8191]; }
extern "C" __global__ void hops(int *x, int n) { x[0] = table[n & 1](x, n); }
extern "C" __global__ void bounded(int *x, int n) { FRAME(8); x[0] = leaf(x, n) + a[x[1] & 7]; }
"""
WALK, LEAF = "_Z4walkPii", "_Z4leafPii"


@pytest.fixture
def compiled(tool, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def compile_to(name, *flags, size=64):
        (tmp_path / "r.cu").write_text(SOURCE)
        command = [tool("nvcc"), f"-DSIZE={size}", "-Xptxas=-v", *flags, "r.cu", "-o", name]
        log = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stderr
        (tmp_path / f"{name}.log").write_text(log)
        return tmp_path / name, {
            name: int(size) for name, size in re.findall(r"for (\S+)\n +(\d+) bytes", log)
        }

    return compile_to


def by_name(functions):
    return {function["name"]: function for function in functions}


@pytest.mark.parametrize("target", ["sm_80", "sm_90", "sm_120"])
def test_every_source_of_counts_agrees(ptxstat, compiled, target):
    cubin, frames = compiled("r.cubin", f"-arch={target}", "-cubin")
    ptx, _ = compiled("r.ptx", f"-arch={target}", "-ptx")
    log = f"--ptxas-log={cubin}.log"
    for inputs in ([cubin], [log], [ptx, log], [ptx, "--ptxas"], [cubin, log]):
        found = by_name(ptxstat.functions(*inputs))
        for name in ("recurses", "roomy", "hops"):
            assert (found[name]["stack_bytes"], found[name]["stack_is_unbounded"]) == (None, True), inputs
        assert found[WALK]["frame_bytes"] == found["recurses"]["total_frame_bytes"] == frames[WALK]
        assert found["roomy"]["total_frame_bytes"] == frames["roomy"] + frames[WALK]
        assert found["bounded"]["stack_bytes"] == frames["bounded"] + frames[LEAF]
        assert found["bounded"]["stack_is_unbounded"] is False


@pytest.mark.parametrize("flags", [["-dc"], ["-G", "-cubin"], ["-rdc=true", "-dlink", "-cubin"]])
def test_callees_with_code_of_their_own(ptxstat, compiled, flags):
    binary, frames = compiled("r.out", "-arch=sm_80", *flags)
    kernel = by_name(ptxstat.functions(binary))["recurses"]
    assert (kernel["stack_bytes"], kernel["total_frame_bytes"]) == (None, frames[WALK])
    assert by_name(ptxstat.functions(f"--ptxas-log={binary}.log"))["recurses"]["stack_bytes"] is None


@pytest.mark.parametrize("flags", [["-arch=sm_80", "-lineinfo", "-c"], ["-arch=sm_90", "-cubin"]])
def test_a_recursive_frame_that_grows_fails_the_gate(ptxstat, compiled, tmp_path, flags):
    old, _ = compiled("old", *flags)
    new, _ = compiled("new", *flags, size=4096)
    ptxstat("baseline", old, "-o", tmp_path / "baseline")
    ptxstat("check", old, "--baseline", tmp_path / "baseline")
    ptxstat("check", new, "--baseline", tmp_path / "baseline", status=1)


def test_a_callees_alloca_leaves_no_bound(ptxstat, ptx_file):
    callee = ".func f()\n{\n.reg .b64 %rd;\nalloca.u64 %rd, 64;\nret;\n}\n"
    path = ptx_file(callee + ".entry k()\n{\ncall f;\nret;\n}\n.entry other()\n{\nret;\n}\n")
    assert [f["stack_is_unbounded"] for f in ptxstat.functions(path)] == [None, True, None]
    assert ptxstat.functions(path, "--kernel=k")[0]["stack_is_unbounded"] is True


ALLOCAS = """
#include <alloca.h>
__device__ __noinline__ int grow(int *x, int n)
{
    int *a = (int *)alloca(n);
    for (int i = 0; i < n / 4; i++) a[i] = x[i];
    return a[x[0]];
}
extern "C" __global__ void calls(int *x, int n) { x[0] = grow(x, n); }
extern "C" __global__ void own(int *x, int n) { int *a = (int *)alloca(n); a[x[1]] = n; x[0] = a[x[2]]; }
extern "C" __global__ void aligned(int *x, int n) { alignas(128) int a[64]; a[x[1]] = n; x[0] = a[x[2]]; }
"""


@pytest.mark.parametrize(
    "flags",
    ["-arch=sm_80 -cubin", "-arch=sm_120 -cubin", "-arch=sm_90 -dc", "-arch=sm_80 -G -cubin"],
)
def test_machine_code_alone_shows_alloca(ptxstat, tool, tmp_path, flags):
    (tmp_path / "a.cu").write_text(ALLOCAS)
    subprocess.run([tool("nvcc"), *flags.split(), "a.cu", "-o", "a.out"], cwd=tmp_path, check=True)
    found = by_name(ptxstat.functions(tmp_path / "a.out", "--measured-only"))
    for name in ("calls", "own"):
        assert (found[name]["stack_bytes"], found[name]["stack_is_unbounded"]) == (None, True)
    assert found["aligned"]["stack_bytes"] >= 256


def test_a_kernel_that_keeps_other_things_in_r1_has_no_alloca(ptxstat, cuda_libraries):
    """cuobjdump gives each of these a stack of 0, and their code counts down in R1."""
    library = next(cuda_libraries.glob("libcudnn_engines_precompiled.so*"), None) or pytest.skip(
        "needs cuDNN"
    )
    found = ptxstat.functions(library, "--measured-only", "--target=sm_75", "--kernel=wgrad_idx_exp_interior")
    assert {each["stack_bytes"] for each in found} == {0}
