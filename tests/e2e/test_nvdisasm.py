"""--nvdisasm, and explain on real registers. nvdisasm's own listing is the oracle, and a stand-in is the
means to test its failures with no CUDA."""

import functools
import json
import os
import re
import shutil
import subprocess

import pytest
from assembling import sections
from conftest import ROOT

CORPUS = ROOT / "corpus"
PATTERNS = ROOT / "tests/fixtures/patterns/patterns.cubin"
WITH_PTX = ROOT / "tests/fixtures/containers/lineinfo.cubin"
SINE = (PATTERNS, "--kernel", "sine")
# R0, R2 and R3 are written, then read one by one. R1 is the stack pointer.
MARKS = [" ^", "^:", "::^", ":::^", "v:::", " :v:", " : v"]


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    """The real nvdisasm's listings are shared. A stand-in has a cache of its own."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "listings"))


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """Makes an nvdisasm that answers --version, notes its other calls, and then runs `body`."""
    path = tmp_path / "a b;c/nvdisasm"
    path.parent.mkdir()
    (tmp_path / "calls").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def make(body):
        answer = '[ "$1" = --version ] && echo "Cuda compilation tools, release 1.2, V1.2.3" && exit'
        path.write_text(f'#!/bin/sh\nPATH={os.defpath}\n{answer}\necho "$*" >> "{tmp_path}/calls"\n{body}\n')
        path.chmod(0o755)
        return f"--nvdisasm={path}"

    make.calls = lambda: (tmp_path / "calls").read_text().splitlines()
    make.on_path = {**os.environ, "PATH": str(path.parent)}
    return make


@pytest.fixture
def listing(ptxstat, tmp_path):
    """A made-up listing of `sine`, in the form that nvdisasm prints."""
    (sine,) = ptxstat.functions(*SINE)
    marks = MARKS + [" :"] * (sine["code_bytes"] // 16 - len(MARKS))
    rows = [
        f"    /*{16 * at:04x}*/   MADE.UP R{at} ;   // | {len(row.replace(' ', ''))} {row}  |"
        for at, row in enumerate(marks)
    ]
    path = tmp_path / "listing"
    path.write_text("\n".join(["sine:", *rows, "   // +-----+", ""]))
    return path


def words(text):
    return " ".join(text.split())


def test_a_listing_gives_the_peak_and_is_cached(ptxstat, stand_in, listing):
    option = stand_in(f"cat '{listing}'")
    for _ in range(2):
        assert [each["sass_live_peak"] for each in ptxstat.functions(*SINE, option)] == [4]
    (call,) = stand_in.calls()
    assert re.search(r"-fun \d+ /", call), "only one function is asked for"
    ptxstat("report", *SINE, option, "--format=json", "--no-nvdisasm-cache")
    assert len(stand_in.calls()) == 2
    assert [each["sass_live_peak"] for each in ptxstat.functions(*SINE, env=stand_in.on_path)] == [None]


def test_explain_runs_it_unasked_and_says_so(ptxstat, stand_in, listing):
    stand_in(f"cat '{listing}'")
    assert "a b;c/nvdisasm 1.2.3" in words(ptxstat("explain", *SINE, env=stand_in.on_path).stdout)
    code = ptxstat.json("explain", *SINE, env=stand_in.on_path)["machine_code"]
    assert (code["nvdisasm"]["version"], code["nvdisasm"]["error"]) == ("1.2.3", None)
    assert (code["peak"]["live"], code["peak"]["at"]["address"]) == (4, 0x30)
    held = {value["name"]: value for group in code["peak"]["groups"] for value in group["values"]}
    assert sorted(held) == ["R0", "R1", "R2", "R3"]
    assert (held["R2"]["made_at"]["address"], held["R2"]["next_use"]["address"]) == (0x20, 0x50)


def test_explain_runs_it_only_where_it_is_of_use(ptxstat, stand_in):
    option = stand_in("exit 1")
    code = ptxstat.json("explain", *SINE, "--no-nvdisasm", env=stand_in.on_path)["machine_code"]
    assert (code["nvdisasm"], code["peak"], code["allocation"]) == (None, None, None)
    assert "--kernel is needed" in ptxstat("explain", PATTERNS, option, status=2).stderr
    assert "--ptxas" in ptxstat("explain", CORPUS / "ptx/triton/softmax.sm_80.ptx", option).stderr
    ptxstat("explain", *SINE, option, "--no-nvdisasm", status=2)
    assert not stand_in.calls()


FAILURES = {
    "refuses": ("echo 'nvdisasm fatal   : Bad \x1b[2Jthing' >&2; exit 1", "thing"),
    "crashes": ("kill -SEGV $$", "nvdisasm was"),
    "hangs": ("sleep 60", "--nvdisasm-timeout"),
    "is too old": ("echo 'nvdisasm fatal : no, switching to Std format' >&2; exit 1", "too old"),
    "prints nothing": ("", "lacks the code"),
    "stops early": ("head -n 4 LISTING", "cut short"),
    "miscounts": ("sed 's/| 4 /| 5 /' LISTING", "no live ranges"),
    "repeats a line": ("sed 3p LISTING", "unexpected address"),
}


@pytest.mark.parametrize("failure", FAILURES)
def test_a_failure_loses_nothing_else(ptxstat, stand_in, listing, failure):
    body, message = FAILURES[failure]
    option = stand_in(body.replace("LISTING", str(listing)))
    limit = ["--nvdisasm-timeout=0.5"] if failure == "hangs" else []
    done = ptxstat("report", *SINE, "--format=json", option, *limit, status=2)
    assert message in done.stderr and "\x1b" not in done.stderr
    assert done.stdout == ptxstat("report", *SINE, "--format=json").stdout
    asked = ptxstat("explain", *SINE, option, *limit, status=2)
    unasked = ptxstat("explain", *SINE, *limit, env=stand_in.on_path)
    assert re.search(f"error: .*{message}", asked.stderr)
    assert re.search(f"warning: .*{message}", unasked.stderr)
    assert asked.stdout == unasked.stdout
    assert "\nOccupancy\n" in asked.stdout and "could not read the real ones" in words(asked.stdout)


def test_a_program_that_cannot_be_run(ptxstat, stand_in, tmp_path):
    assert "no program at" in ptxstat("explain", *SINE, f"--nvdisasm={tmp_path}/none", status=2).stderr
    path = stand_in("").partition("=")[2]
    with open(path, "w") as script:
        script.write("#!/bin/sh\nexit 3\n")
    assert "warning: cannot run nvdisasm" in ptxstat("explain", *SINE, env=stand_in.on_path).stderr


def test_machine_code_is_annotated_without_nvdisasm(ptxstat):
    arguments = ("explain", WITH_PTX, "--kernel", "spill", "--annotate=sass", "--no-nvdisasm")
    (sheet,) = ptxstat.json(*arguments)["machine_code"]["annotation"]
    assert sheet["kind"] == "sass"
    assert {line["live"] for line in sheet["lines"]} == {None}
    assert any(line["text"] == "EXIT" and line["ptx"] == "ret;" for line in sheet["lines"])
    assert "need nvdisasm" in ptxstat(*arguments).stdout
    ptx = CORPUS / "ptx/triton/softmax.sm_80.ptx"
    assert "needs machine code" in ptxstat("explain", ptx, "--annotate=sass", status=2).stderr


@pytest.fixture(scope="session")
def assembled(tool, tmp_path_factory):
    """The cubin of a file of the corpus, beside a copy of its PTX."""
    tool("nvdisasm")
    folder = tmp_path_factory.mktemp("assembled")

    def assemble(name):
        cubin = folder / name / "k.cubin"
        if not cubin.exists():
            cubin.parent.mkdir(parents=True)
            ptx = shutil.copy(CORPUS / f"ptx/{name}.ptx", cubin.with_suffix(".ptx"))
            target = name.rpartition(".")[2]
            subprocess.run([tool("ptxas"), "-lineinfo", "-arch", target, ptx, "-o", cubin], check=True)
        return cubin

    return assemble


@functools.cache
def printed_counts(cubin):
    """By function, the count that nvdisasm prints at each address. It is asked for another form of table."""
    printed = subprocess.run(
        ["nvdisasm", "-c", "-plr", "-lrm", "count", cubin], capture_output=True, text=True, check=True
    ).stdout
    return {
        section.split()[0]: {
            int(address, 16): int(count)
            for address, count in re.findall(r"/\*(\w{4,})\*/.*// \| *(\d+)", section)
        }
        for section in re.split(r"//-+ \.text\.", printed)[1:]
    }


# Each generation, and calls of every kind. The culprits' test covers more, and bench/live_registers.py any.
@pytest.mark.parametrize(
    "name",
    [
        "nvcc/debug.sm_75",
        "nvcc/recursive.sm_80",
        "nvcc/dispatch.sm_86",
        "nvcc/gemm_tcgen05.sm_100a",
        "nvcc/scan.sm_120",
    ],
)
def test_the_peak_is_nvdisasms_count(ptxstat, assembled, name):
    cubin = assembled(name)
    found = {each["name"]: each["sass_live_peak"] for each in ptxstat.functions(cubin, "--nvdisasm")}
    expected = {name: max(counts.values()) for name, counts in printed_counts(cubin).items()}
    assert {name: peak for name, peak in found.items() if peak is not None} == expected


@pytest.mark.parametrize(
    ("name", "kernel", "line", "least", "role", "use"),
    [
        ("nvcc/culprits.sm_80", "scale_rows", "kept[i] = rows", 40, "through", None),
        ("nvcc/gemm_simt.sm_80", "gemm", "sum[i][j] +=", 8 * 8, "carried", None),
        ("nvcc/spill.sm_80", "covariance_spilling", "sum[i][j] +=", 55, "carried", None),
        ("nvcc/gemm_mma.sm_80", "gemm", "multiply(", 64, "carried", "accumulator"),
        ("nvcc/gemm_wgmma.sm_90a", "gemm", "multiply(", 64, "carried", "accumulator"),
        ("triton/matmul.sm_80", "matmul", "tl.dot(", 128, "carried", "accumulator"),
        ("triton/matmul.sm_100a", "matmul", "tl.dot(", 128, "outside", "accumulator"),
    ],
)
def test_the_culprit_comes_first(ptxstat, assembled, name, kernel, line, least, role, use):
    arguments = ("explain", assembled(name).parent, "--kernel", kernel, "--source-root", ROOT)
    result = ptxstat.json(*arguments)
    peak, allocation = result["machine_code"]["peak"], result["machine_code"]["allocation"]
    group = peak["groups"][0]
    assert line in group["code"]
    assert group["registers"] >= least and (group["role"], group["use"]) == (role, use)
    assert sum(each["registers"] for each in peak["groups"]) == peak["live"] + peak["spilled"]
    assert bool(group["spilled"]) == ("spill" in name)
    assert allocation["live"] == peak["live"] == result["function"]["sass_live_peak"]
    assert peak["live"] == max(printed_counts(assembled(name))[result["function"]["name"]].values())
    assert (allocation["reserved"], allocation["unexplained"]) == (2, 0)
    verdict = words(ptxstat(*arguments).stdout.split("\n\n")[1])
    assert verdict.startswith(f"{group['registers']} of the {peak['live'] + peak['spilled']} live ")


def test_it_reads_the_cubin_that_ptxas_makes(ptxstat, assembled):
    cubin = assembled("triton/softmax.sm_80")
    (peak,) = (max(counts.values()) for counts in printed_counts(cubin).values())
    ptx = CORPUS / "ptx/triton/softmax.sm_80.ptx"
    assert ptxstat.functions(ptx, "--ptxas", "--nvdisasm")[0]["sass_live_peak"] == peak
    assert ptxstat.json("explain", ptx, "--ptxas")["machine_code"]["peak"]["live"] == peak


def test_what_a_call_may_overwrite_is_not_blamed(ptxstat, assembled):
    arguments = ("explain", assembled("nvcc/culprits.sm_80"), "--kernel", "correlate_rows")
    result = ptxstat.json(*arguments)
    code = result["machine_code"]
    assert code["peak"]["live"] < result["function"]["sass_live_peak"]
    assert code["inlined"][0]["demangled"].startswith("correlate(") and code["inlined"][0]["held"] >= 3 * 12
    assert code["allocation"]["callees"] > 0
    assert "guesses at calls" in words(ptxstat(*arguments).stdout)


EXTERNAL_CALL = """extern __device__ float other(float);
__global__ void k(volatile float *p)
{
    float argument = p[threadIdx.x];
    float result = other(argument);
    float kept[12];
    for (int i = 0; i < 12; i++) kept[i] = p[i];
    for (int i = 0; i < 12; i++) p[32 + i] = kept[11 - i];
    p[64] = result;
}
"""


def test_a_callee_that_is_not_linked_yet_makes_its_result(ptxstat, tool, tmp_path):
    source, cubin = tmp_path / "k.cu", tmp_path / "k.cubin"
    source.write_text(EXTERNAL_CALL)
    flags = ("-arch=sm_80", "-rdc=true", "-lineinfo", "-cubin")
    subprocess.run([tool("nvcc"), *flags, source, "-o", cubin], check=True)
    result = ptxstat.json("explain", cubin, f"--nvdisasm={tool('nvdisasm')}")
    lines = " ".join(group["code"] or "" for group in result["machine_code"]["peak"]["groups"])
    assert "other(argument)" in lines and "argument = " not in lines


def test_budgets_and_the_registers_that_a_wgmma_skips(ptxstat, assembled):
    code = ptxstat.json("explain", assembled("nvcc/gemm_wgmma.sm_90a"))["machine_code"]
    assert sorted(region["budget"] for region in code["regions"]) == [40, 168, 232]
    allocation = code["allocation"]
    assert allocation.pop("rounded_up") == sum(allocation.values()) == 168
    assert allocation["wgmma"] > 0 and allocation["setmaxnreg"] > 0


WRAPPERS = """#define WRAPPER __device__ __forceinline__ void
WRAPPER load(unsigned *f, unsigned at, int count)
{
    for (int i = 0; i < count; i += 4)
        asm volatile("ldmatrix.sync.aligned.x4.m8n8.shared.b16 {%0,%1,%2,%3}, [%4];"
                     : "=r"(f[i]), "=r"(f[i + 1]), "=r"(f[i + 2]), "=r"(f[i + 3]) : "r"(at + 128 * i));
}
WRAPPER mma(float *d, const unsigned *a, const unsigned *b)
{
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
                 "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
                 : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}
WRAPPER multiply(float *sum, const unsigned *a, const unsigned *b)
{
    for (int i = 0; i < 16; i++)
        mma(sum + 4 * i, a + 4 * (i / 4), b + 2 * (i % 4));
}
WRAPPER body(float *out, int n)
{
    float sum[64] = {};
    unsigned left[16], right[8];
#pragma unroll 1
    for (int k = 0; k < n; k++) {
        load(left, 16 * threadIdx.x + k, 16);
        load(right, 16 * threadIdx.x + 2 * k, 8);
        multiply(sum, left, right);
    }
    for (int i = 0; i < 64; i++)
        out[32 * i + threadIdx.x] = sum[i];
}
__global__ void kernel(float *out, int n) { body(out, n); }
"""


def test_a_librarys_matrices_are_named_where_they_are_variables(ptxstat, tool, tmp_path):
    tool("nvdisasm")
    header = tmp_path / "include/cutlass/gemm.cu"
    header.parent.mkdir(parents=True)
    header.write_text(WRAPPERS)
    cubin = tmp_path / "k.cubin"
    subprocess.run([tool("nvcc"), "-cubin", "-lineinfo", "-arch=sm_80", header, "-o", cubin], check=True)
    result = ptxstat.json("explain", cubin, "--source-root", tmp_path)
    groups = result["machine_code"]["peak"]["groups"]
    assert (groups[0]["use"], groups[0]["registers"]) == ("accumulator", 64)
    assert groups[0]["code"] == "multiply(sum, left, right);"
    fragments = {group["use"]: group["code"] for group in groups if "fragment" in (group["use"] or "")}
    assert sorted(fragments) == ["a_fragment", "b_fragment"]
    assert all(code.startswith("load(") for code in fragments.values())
    virtual = {group["use"]: group["registers"] for group in result["peak"]["groups"] if group["use"]}
    assert virtual == {"accumulator": 64, "a_fragment": 16, "b_fragment": 8}
    for code in [], ["--sass"]:
        assert "k &lt; n; k++" in ptxstat("cfg", cubin, "--source-root", tmp_path, *code).stdout


def test_source_ptx_and_machine_code_stand_together(ptxstat, assembled):
    cubin = assembled("nvcc/culprits.sm_80")
    arguments = ("explain", cubin.parent, "--kernel", "scale_rows", "--source-root", ROOT)
    shown = ptxstat(*arguments, "--annotate=sass").stdout
    assert re.search(r"culprits.cu:11  kept\[i\].*\n.*// PTX \d+ .*\n.* 0x\w{4} │ +\w+.* R\d", shown)
    (sheet,) = ptxstat.json(*arguments, "--annotate=sass")["machine_code"]["annotation"]
    counts = printed_counts(cubin)["_Z10scale_rowsPfPKfi"]
    ptx = cubin.with_suffix(".ptx").read_text().splitlines()
    for line in sheet["lines"][:-1]:
        assert line["live"] == counts[line["address"]]
        assert line["ptx"] == words(ptx[line["ptx_line"] - 1])
    (source,) = ptxstat.json(*arguments, "--annotate")["machine_code"]["annotation"]
    assert "kept[i] = rows" in max(source["lines"], key=lambda line: line["held"])["text"]
    assert re.search(rf"\n +{max(counts.values())} █.*\^.*sum \+=", ptxstat(*arguments, "--annotate").stdout)


def test_a_graph_has_operands_and_pressure(ptxstat, tool):
    tool("nvdisasm")
    dot = ptxstat("cfg", PATTERNS, "--kernel", "spilling", "--nvdisasm", "--color-by", "pressure").stdout
    assert "desc[UR4][R2.64]" in dot and "peak of 30 live registers" in dot


def test_a_damaged_cubin_is_an_error_and_the_rest_is_reported(ptxstat, tool, tmp_path):
    tool("nvdisasm")
    code = sections(PATTERNS.read_bytes())[".text.sine"]
    damaged = tmp_path / "damaged.cubin"
    damaged.write_bytes(PATTERNS.read_bytes().replace(code, b"\xff" * 32 + code[32:]))
    done = ptxstat("report", damaged, WITH_PTX, "--nvdisasm", "--format=json", status=2)
    assert "damaged.cubin: error: no live registers for" in done.stderr
    first, second = (module["functions"] for module in json.loads(done.stdout)["modules"])
    assert all(each["registers"] for each in first)
    assert all(each["sass_live_peak"] for each in second if each["kind"] == "entry")


def test_a_damaged_function_is_not_asked_for(ptxstat, tool, tmp_path):
    cubin = bytearray(PATTERNS.read_bytes())
    code = bytes(sections(cubin)[".text.sine"])
    at = cubin.index(code)
    cubin[at : at + len(code)] = bytes(len(code))
    (tmp_path / "k.cubin").write_bytes(cubin)
    functions = ptxstat.functions(tmp_path / "k.cubin", f"--nvdisasm={tool('nvdisasm')}", status=2)
    assert [each["name"] for each in functions if each["sass_live_peak"] is None] == ["sine"]
    assert "code is damaged" in ptxstat("explain", tmp_path / "k.cubin", "--kernel", "sine", status=2).stdout


def test_the_picture_says_what_its_counts_are_and_why_it_has_none(ptxstat, stand_in, listing):
    dot = ptxstat("cfg", *SINE, stand_in(f"cat {listing}"), "--format", "dot").stdout
    assert "with its result" in dot and "live before it" not in dot
    failed = ptxstat(
        "cfg", *SINE, stand_in("exit 1"), "--no-nvdisasm-cache", "--color-by", "pressure", status=2
    )
    assert "a successful --nvdisasm" in failed.stderr
