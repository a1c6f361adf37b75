"""Merged accesses, run-time pitches and guessed shapes: metrics, lint, report and explain must agree."""

import re
import subprocess
import sys

import pytest
from conftest import ROOT

FILL = "for (int i = threadIdx.x; i < 1024; i += 256) s[i] = x[i]; __syncthreads();"
PRODUCT = "float a = 1; for (int i = 0; i < {}; i++) a *= s[{} + i]; x[threadIdx.x] = a;"
MERGED = {
    "scalar8": PRODUCT.format(8, "threadIdx.x % 16 * 8"),
    "scalar4": PRODUCT.format(4, "threadIdx.x * 4"),
    "vector8": """float4 *at = (float4 *)s + threadIdx.x % 16 * 2, p = at[0], q = at[1];
        x[threadIdx.x] = p.x * p.y * p.z * p.w * q.x * q.y * q.z * q.w;""",
}


@pytest.fixture
def compile_cuda(tool, tmp_path):
    def run(text, *flags):
        (tmp_path / "k.cu").write_text(text)
        subprocess.run([tool("nvcc"), "-arch=sm_86", "-ptx", *flags, "k.cu"], cwd=tmp_path, check=True)
        return tmp_path / "k.ptx"

    return run


def findings(ptxstat, rule, *arguments):
    return [each for each in ptxstat.json("lint", *arguments)["findings"] if each["rule"] == rule]


def test_random_kernels_merge_as_in_the_machine_code(ptxstat, tool):
    tool("ptxas"), tool("nvdisasm")
    command = [sys.executable, ROOT / "bench/merging.py", "--ptxstat", ptxstat.path, "--show"]
    options = ["--seed=0", "--kernels=100", "--targets", "sm_80", "sm_90"]
    done = subprocess.run(command + options, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("flags", [[], ["-lineinfo"]])
def test_merged_scalars_cost_what_the_written_vector_does(ptxstat, compile_cuda, flags):
    """Both eights become two LDS.128 whose lanes are 32 bytes apart: four phases of two ways each."""
    kernel = 'extern "C" __global__ void {}(float *x) {{ __shared__ float s[1024]; {} {} }}\n'
    path = compile_cuda("".join(kernel.format(name, FILL, body) for name, body in MERGED.items()), *flags)
    functions = {each["name"]: each for each in ptxstat.functions(path)}
    assert {name: each["wasted_wavefronts"] for name, each in functions.items()} == {
        "scalar8": 8,
        "vector8": 8,
        "scalar4": 0,
    }
    assert functions["scalar8"]["shared_requests"] == functions["vector8"]["shared_requests"]
    assert functions["scalar4"]["conflicting_accesses"] == 0
    found = {each["function"]: each for each in findings(ptxstat, "bank-conflict", path)}
    assert {name: each["severity"] for name, each in found.items()} == {
        "scalar8": "warning",
        "vector8": "warning",
    }
    assert "2-way bank conflicts in the 16-byte vector" in found["scalar8"]["message"]
    assert "load merged to 16 B: 2-way bank conflict" in ptxstat("report", path, "--kernel", "scalar8").stdout
    assert "16-byte vector" in " ".join(ptxstat("explain", path, "--kernel", "scalar8").stdout.split())
    assert "-way" not in ptxstat("explain", path, "--kernel", "scalar4").stdout


def kernel(body, bounds=""):
    return f""".visible .entry k(.param .u64 p, .param .u32 n) {bounds} {{
        .shared .align 16 .b8 tile[8192]; .reg .b64 %base, %at; .reg .b32 %t, %n, %i, %s, %v; .reg .pred %p;
        ld.param.u64 %base, [p]; ld.param.u32 %n, [n]; mov.u32 %t, %tid.x; mov.u32 %s, tile; {body} ret; }}"""


@pytest.mark.parametrize(("target", "requests"), [("sm_80", 1), ("sm_80, debug", 2)])
def test_nothing_merges_in_a_debug_build(ptxstat, ptx_file, target, requests):
    text = kernel("mad.lo.u32 %s, %t, 8, %s; st.shared.u32 [%s], %t; st.shared.u32 [%s+4], %n;")
    [function] = ptxstat.functions(
        ptx_file(text, header=f".version 8.5\n.target {target}\n.address_size 64\n")
    )
    assert (function["shared_requests"], function["wasted_wavefronts"]) == (requests, 2 * requests - 2)


def test_only_the_active_lanes_waste_wavefronts(ptxstat, ptx_file):
    """Ten lanes in one bank: eight in the first phase, and two in the second."""
    body = "setp.lt.u32 %p, %t, 10; mad.lo.u32 %s, %t, 128, %s; @%p st.shared.v2.u64 [%s], {%base, %base};"
    [function] = ptxstat.functions(ptx_file(kernel(body)))
    assert function["wasted_wavefronts"] == 7 + 1


COLUMNS = [
    "r * n + k",
    "r * n / 2 + k",
    "(r * n + k) / 4",
    "r * n / 3 + k",
    "(r * n + k) / 7",
    "(r * n + 7) / 8 + k",
    "r * n / 32 * 4 + k",
    "r * n / sizeof(float4) + k",
    "(r * n >> 3) + k",
    "(r * n >> m) + k",
    "(r * n & ~3) + k",
    "(r << n) + k",
    "r % 16 * n + k",
]
NOT_COLUMNS = [
    "k * n / 4 + r",
    "(r / 16 * n + r % 16) / 2 + k",
    "r / 8 * n + k",
    "r * n % 32 + k",
    "r * n % 48 + k",
    "r * (n & 1) + k",
]


@pytest.mark.parametrize("integer", ["int", "unsigned", "long long", "size_t"])
def test_a_walk_down_a_column_in_a_loop_is_a_counted_warning(ptxstat, compile_cuda, integer):
    text = """extern "C" __global__ void k{}(float *a, float *out, I n, I m) {{
        I r = blockIdx.x * 32 + threadIdx.x; float sum = 0;
        _Pragma("unroll 1") for (I k = 0; k < m; k++) sum += a[{}];
        out[r] = sum; }}\n"""
    indices = {f"k{at}": index for at, index in enumerate(COLUMNS + NOT_COLUMNS)}
    kernels = "".join(text.format(name[1:], index) for name, index in indices.items())
    path = compile_cuda(f"typedef {integer} I;\n{kernels}")
    [module] = ptxstat.json("report", path)["modules"]
    counted = {indices[each["name"]] for each in module["functions"] if each["uncoalesced_accesses"]}
    found = findings(ptxstat, "uncoalesced-access", path)
    warned = {indices[each["function"]] for each in found if each["severity"] == "warning"}
    assert counted == warned == set(COLUMNS)


COLUMN = "mul.lo.u32 %i, %t, %n; mad.wide.u32 %at, %i, 4, %base; top: ld.global.u32 %v, [%at];"
LOOP = "add.u64 %at, %at, 4; sub.u32 %n, %n, 1; setp.ne.u32 %p, %n, 0; @%p bra top;"


@pytest.mark.parametrize(
    ("end", "severity", "count", "weight"), [(LOOP, "warning", 1, 32), ("", "note", 0, 1)]
)
def test_a_column_wastes_sectors_with_or_without_detail(ptxstat, ptx_file, end, severity, count, weight):
    path = ptx_file(kernel(COLUMN + end))
    for function in ptxstat.functions(path)[0], ptxstat.json("report", path)["modules"][0]["functions"][0]:
        assert (function["uncoalesced_accesses"], function["wasted_sectors"]) == (count, weight * (32 - 4))
    assert [each["severity"] for each in findings(ptxstat, "uncoalesced-access", path)] == [severity]
    assert ("32 rows a run-time pitch apart" in ptxstat("report", path, "--kernel", "k").stdout) == bool(
        count
    )


COSTLY = """mad.lo.u32 %s, %t, 128, %s; st.shared.u32 [%s], %t;
    mad.wide.u32 %at, %t, 128, %base; st.global.u32 [%at], %t;"""


@pytest.mark.parametrize(
    ("read", "bounds", "options", "severity", "says_so"),
    [
        ("", "", [], "warning", True),
        ("mov.u32 %v, %tid.y;", "", [], "note", True),
        ("mov.u32 %v, %tid.z;", "", [], "note", True),
        ("mov.u32 %v, %tid.y;", ".maxntid 32, 8", [], "note", True),
        ("mov.u32 %v, %tid.y;", ".reqntid 32, 8", [], "warning", False),
        ("mov.u32 %v, %tid.y;", "", ["--block", "32,8"], "warning", False),
    ],
)
def test_what_rests_on_a_guessed_shape_says_so(ptxstat, ptx_file, read, bounds, options, severity, says_so):
    path = ptx_file(kernel(read + COSTLY + COLUMN + LOOP, bounds))
    found = [
        each
        for rule in ("bank-conflict", "uncoalesced-access")
        for each in findings(ptxstat, rule, path, *options)
    ]
    assert [(each["severity"], "--block" in each["message"]) for each in found] == [(severity, says_so)] * 3
    [function] = ptxstat.functions(path, *options)
    assert (function["wasted_wavefronts"], function["wasted_sectors"]) == (31, 33 * 28)
    for command in "report", "explain":
        text = ptxstat(command, path, "--kernel", "k", *options).stdout
        assert ("taken to be at least 32 wide" in text, "A guess" in text) == (says_so, severity == "note")


def test_lane_ids_need_no_shape(ptxstat, ptx_file):
    [found] = findings(ptxstat, "bank-conflict", ptx_file(kernel(COSTLY).replace("%tid.x", "%laneid")))
    assert "--block" not in found["message"]


def test_a_narrow_block_gets_no_false_warning(ptxstat, compile_cuda):
    path = compile_cuda("""__global__ void narrow(float *x) {
        __shared__ float s[8][4][8];
        int own = threadIdx.z * 32 + threadIdx.y * 4 + threadIdx.x;
        s[threadIdx.z][threadIdx.x][threadIdx.y] = x[own];
        __syncthreads();
        x[own] = s[7 - threadIdx.z][threadIdx.x][threadIdx.y]; }""")
    assert {each["severity"] for each in findings(ptxstat, "bank-conflict", path)} == {"note"}
    assert not findings(ptxstat, "bank-conflict", path, "--block", "4,8,8")


ROWS = """extern "C" __global__ void {}(float *x, int n) {{
    __shared__ float s[32][36]; ((volatile float *)s)[threadIdx.x] = n; __syncthreads();
    float *p = (float *)s + 4 * threadIdx.x, r = 1; x += threadIdx.x; {} }}\n"""
# The ways of a load, by the bytes that each lane gets, where lanes are 16 or 144 bytes apart.
WAYS = {"": 4, ".64": 2, ".128": 1}
SKIPPED = {
    "each": "if (n > 1) x[0] = p[0]; if (n > 2) x[n] = p[1]; if (n > 3) x[2 * n] = p[2];",
    "halves": "if (n & 1) x[0] = p[0] * p[1]; if (n & 2) x[n] = p[2] * p[3];",
    "first": "if (n & 1) x[0] = p[0]; x[n] = p[1] * p[2] * p[3];",
    "later": "x[0] = p[0]; if (n & 1) x[n] = p[1] * p[2]; if (n & 2) x[2 * n] = p[3];",
    "stepped": "p = s[threadIdx.x]; for (int i = 0; i < n; i++) r *= *p++; *x = r;",
    "callee": "*x = product(n);",
}
CALLEE = """__device__ __noinline__ float product(int n) {
    __shared__ float s[128]; ((volatile float *)s)[threadIdx.x] = n; __syncthreads();
    float *p = s + 4 * threadIdx.x; return p[0] * p[1] * p[2] * p[3]; }\n"""


@pytest.mark.parametrize("flags", [[], ["-rdc=true"]])
@pytest.mark.parametrize("name", SKIPPED)
def test_loads_have_the_widths_of_the_machine_code(ptxstat, tool, tmp_path, name, flags):
    text = CALLEE if name == "callee" else ""
    (tmp_path / "k.cu").write_text(text + ROWS.format(name, SKIPPED[name]))
    subprocess.run([tool("nvcc"), "-arch=sm_86", "-fatbin", *flags, "k.cu"], cwd=tmp_path, check=True)
    code = subprocess.check_output([tool("cuobjdump"), "-sass", tmp_path / "k.fatbin"], text=True)
    functions = ptxstat.functions(tmp_path / "k.fatbin", "--detail")
    sites = [site for each in functions for site in each["access_sites"]]
    ours = {site["conflict_ways"] for site in sites if site["space"] == "shared" and site["kind"] == "load"}
    assert ours == {WAYS[width] for width in re.findall(r"\bLDS(\S*) ", code)}


def test_a_debug_build_has_no_conflict_that_a_vector_would_remove(ptxstat, compile_cuda):
    row = "for (int i = 0; i < 32; i++) r *= ((float *)s)[threadIdx.x * {} + i]; *x = r;"
    text = "".join(ROWS.format(f"pitch{pitch}", row.format(pitch)) for pitch in (32, 34, 36))
    for flags in [], ["-G"]:
        found = findings(ptxstat, "bank-conflict", compile_cuda(text, *flags))
        assert {each["function"] for each in found} == {"pitch32"}


def test_lanes_beyond_the_launch_bounds_are_not_active(ptxstat, compile_cuda):
    """Lanes that are 16 bytes apart fill the banks with eight, and so sixteen have two ways."""
    text = "".join(ROWS.format(f"__launch_bounds__({most}) most{most}", "*x = *p;") for most in (8, 16))
    [found] = findings(ptxstat, "bank-conflict", compile_cuda(text))
    assert found["function"] == "most16"
    assert "2-way" in found["message"] and "at least 16 wide" in found["message"]


@pytest.mark.parametrize(
    ("index", "rows"),
    [
        ("min(r, m - 1) * n + k", 32),
        ("max(0, min(r - 1, m)) * wide + k", 32),
        ("(r < m ? r : 0) * n + k", 32),
        ("__umul24(r, n) + k", 32),
        ("r * wide / m + k", 32),
        ("k * n + min(r, m - 1)", None),
        ("min(r, 3) * n + k", None),
        ("(r == m ? r : 0) * n + k", None),
    ],
)
def test_a_pitch_is_seen_through_a_clamp_or_a_long_division(ptxstat, compile_cuda, index, rows):
    path = compile_cuda(f"""__global__ void sum(float *x, int n, int m, long wide) {{
        int r = blockIdx.x * blockDim.x + threadIdx.x; float a = 0;
        _Pragma("unroll 1") for (int k = 0; k < n; k++) a += x[{index}];
        x[r] = a; }}""")
    [function] = ptxstat.functions(path, "--detail")
    [load, _] = [site for site in function["access_sites"] if site["space"] == "global"]
    assert (load["pitched_rows"], function["uncoalesced_accesses"]) == (rows, 1 if rows else 0)
    assert len(findings(ptxstat, "uncoalesced-access", path)) == function["uncoalesced_accesses"]
