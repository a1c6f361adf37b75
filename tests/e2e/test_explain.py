"""explain: on kernels whose culprit is known from their source, and on PTX small enough to work out."""

import os
import shutil

import pytest
from conftest import ROOT

PTX = ROOT / "corpus/ptx"
SIMT = PTX / "nvcc/gemm_simt.sm_80.ptx"
CULPRITS = PTX / "nvcc/culprits.sm_80.ptx"
CONTAINERS = ROOT / "tests/fixtures/containers"

ROLES = """.entry k(.param .u64 p) {
.reg .b64 base; .reg .b32 after, step, zero, sum, half, fresh, copy; .reg .pred more;
ld.param.u64 base, [p];
ld.global.u32 copy, [base];         // after is made
mov.b32 after, copy;
ld.global.u32 step, [base+4];
mov.b32 zero, 0;
mov.b32 sum, zero;
again:
add.u32 half, sum, step;            // half is made, step is used
ld.global.u32 fresh, [base+8];      // fresh is made
mov.b32 copy, fresh;
add.u32 sum, half, copy;            // fresh is used
add.u32 sum, sum, 1;
add.u32 sum, sum, 2;
setp.lt.u32 more, sum, 100;
@more bra again;
add.u32 sum, sum, after;            // after is used
st.global.u32 [base], sum;
ret; }
"""


def budgeted(label, budget, values):
    """Code that holds `values` words and a pointer at once."""
    loads = "".join(f"ld.global.u32 r{i}, [base+{4 * i}];\n" for i in range(values))
    stores = "".join(f"st.global.u32 [base+{4 * i}], r{i};\n" for i in range(values))
    return f"{label}:\nsetmaxnreg.{budget};\n{loads}{stores}ret;\n"


def line_with(path, words):
    return next(n for n, line in enumerate(path.read_text().splitlines(), 1) if words in line)


def source_line(name, words):
    return line_with(ROOT / "corpus/src" / name, words)


def verdict(done):
    return " ".join(done.stdout.split("\n\n")[1].split())


@pytest.mark.parametrize(
    ("ptx", "kernel", "source", "words", "registers", "role"),
    [
        (SIMT, "gemm", "nvcc/gemm_simt.cu", "sum[i][j] +=", 8 * 8, "carried"),
        (PTX / "nvcc/spill.sm_80.ptx", "covariance", "nvcc/spill.cu", "sum[i][j] +=", 55, "carried"),
        (CULPRITS, "scale_rows", "nvcc/culprits.cu", "kept[i] = rows", 40, "through"),
    ],
)
def test_the_culprit_comes_first(ptxstat, ptx, kernel, source, words, registers, role):
    group = ptxstat.json("explain", ptx, "--kernel", kernel)["peak"]["groups"][0]
    line = source_line(source, words)
    assert (group["location"]["line"], group["role"]) == (line, role)
    assert words in group["code"]
    assert sum(value["type"] == "f32" for value in group["values"]) == registers
    assert f"{os.path.basename(source)}:{line}," in verdict(ptxstat("explain", ptx, "--kernel", kernel))


@pytest.mark.parametrize("target", ["sm_80", "sm_90a"])
def test_the_accumulator_of_a_triton_matmul_comes_first(ptxstat, target):
    group = ptxstat.json("explain", PTX / f"triton/matmul.{target}.ptx")["peak"]["groups"][0]
    assert "tl.dot(" in group["code"]
    assert group["role"] == "carried"


def test_an_inlined_helper_comes_first(ptxstat):
    first = ptxstat.json("explain", CULPRITS, "--kernel", "correlate_rows")["inlined"][0]
    assert first["demangled"].startswith("correlate(")
    assert first["held"] >= 3 * 12
    call = source_line("nvcc/culprits.cu", "before + correlate")
    said = verdict(ptxstat("explain", CULPRITS, "--kernel", "correlate_rows"))
    assert "come from correlate" in said
    assert f"inlined at culprits.cu:{call}" in said


def test_a_wrapper_of_one_line_is_shown_at_its_call(ptxstat):
    group = ptxstat.json("explain", PTX / "nvcc/gemm_mma.sm_80.ptx")["peak"]["groups"][0]
    assert group["mnemonic"].startswith("mma.")
    assert "multiply(" in group["code"]


def test_accumulators_that_a_wgmma_overwrites_are_not_blamed(ptxstat):
    groups = ptxstat.json("explain", PTX / "triton/attention.sm_90a.ptx")["peak"]["groups"]
    # A 64 x 64 tile of scores, over 128 threads.
    assert sum(group["registers"] for group in groups if group["role"] == "overwritten") == 32


def test_roles_makers_and_next_uses(ptxstat, ptx_file):
    path = ptx_file(ROLES)
    result = ptxstat.json("explain", path)
    found = {
        value["name"]: (group["role"], value["made_at"]["line"], value["next_use"]["line"])
        for group in result["peak"]["groups"]
        for value in group["values"]
    }

    def at(words):
        return line_with(path, words)

    assert found == {
        "after": ("through", at("after is made"), at("after is used")),
        "step": ("invariant", at("[base+4]"), at("step is used")),
        "half": ("carried", at("half is made"), at("fresh is used")),
        "fresh": ("temporary", at("fresh is made"), at("fresh is used")),
        "base": ("fixed", at("ld.param"), at("fresh is made")),
    }
    [loop] = result["loops"]
    assert (loop["instructions"], loop["global_accesses"], loop["branches"]) == (8, 1, 1)
    assert "-lineinfo" in ptxstat("explain", path).stdout


def test_a_parameter_at_a_fixed_address_in_a_register_is_fixed(ptxstat, ptx_file):
    """ptxas reads the first from a fixed place in the constant bank, and the second by a register."""
    path = ptx_file(
        ".entry k(.param .align 8 .b8 p[64], .param .u64 out) {\n"
        ".reg .b64 start, moved, to; .reg .b32 index, direct, indexed;\n"
        "mov.b64 start, p; ld.param.u32 direct, [start+8];\n"
        "mov.u32 index, %tid.x; mad.wide.u32 moved, index, 4, start; ld.param.u32 indexed, [moved];\n"
        "ld.param.u64 to, [out]; st.global.v2.u32 [to+8], {index, indexed};\n"
        "add.u32 index, direct, indexed; st.global.u32 [to], index; }"
    )
    groups = ptxstat.json("explain", path)["peak"]["groups"]
    roles = {value["name"]: group["role"] for group in groups for value in group["values"]}
    assert (roles["direct"], roles["indexed"]) == ("fixed", "outside")


def test_each_setmaxnreg_region_has_its_own_peak(ptxstat, ptx_file, tmp_path):
    path = ptx_file(
        ".entry k(.param .u64 p) .maxnreg 168 {\n.reg .b64 base; .reg .b32 r<99>; .reg .pred q;\n"
        "ld.param.u64 base, [p];\nmov.u32 r0, %tid.x;\nsetp.lt.u32 q, r0, 128;\n@q bra consumer;\n"
        + budgeted("producer", "dec.sync.aligned.u32 24", 30)
        + budgeted("consumer", "inc.sync.aligned.u32 232", 90)
        + "}\n",
        header=".version 8.5\n.target sm_90a\n.address_size 64\n",
    )
    regions = ptxstat.json("explain", path)["regions"]
    figures = [(region["budget"], region["needed"], region["headroom"]) for region in regions]
    # The pointer is a kernel parameter, which needs no register.
    assert figures == [(168, 1, 167), (24, 30, -6), (232, 90, 142)]
    assert "must free about 6" in ptxstat("explain", path).stdout
    for spilled, advice in (0, "ptxas fitted it with no spill"), (24, "must free about 6"):
        (tmp_path / "log").write_text(
            "ptxas info    : Compiling entry function 'k' for 'sm_90a'\n"
            "ptxas info    : Function properties for k\n"
            f"    {spilled} bytes stack frame, {spilled} bytes spill stores, {spilled} bytes spill loads\n"
            "ptxas info    : Used 168 registers\n"
        )
        shown = ptxstat("explain", path, "--ptxas-log", tmp_path / "log").stdout
        assert advice in " ".join(shown.split()) and ("must free" in shown) == bool(spilled)


def test_a_region_needs_no_room_for_accumulators_that_wait_to_be_overwritten(ptxstat, ptx_file):
    def tile(name):
        multiply = "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16"
        registers = [f"{name}{i}" for i in range(4)]
        stores = "".join(f"st.global.f32 [base], {each};\n" for each in registers)
        return f"{multiply} {{{', '.join(registers)}}}, base, base, 0, 1, 1, 0, 0;\n{stores}"

    path = ptx_file(
        ".entry k(.param .u64 p) {\n.reg .b64 base; .reg .f32 a<4>, b<4>;\nld.param.u64 base, [p];\n"
        f"setmaxnreg.dec.sync.aligned.u32 24;\nagain:\n{tile('a')}{tile('b')}bra again;\n}}\n",
        header=".version 8.5\n.target sm_90a\n.address_size 64\n",
    )
    result = ptxstat.json("explain", path, "--no-verify")
    # Both tiles and the pointer are live all round the loop, but only one tile holds anything at a time.
    assert (result["peak"]["live"], result["regions"][1]["needed"]) == (10, 4)


def test_a_real_warp_specialised_kernel_that_does_not_spill_has_headroom(ptxstat, shared):
    [path] = shared.glob("public/*/*sm90___attn_fwd_ws_pipelined_pingpong.ptx")
    regions = ptxstat.json("explain", path)["regions"]
    assert min(region["headroom"] for region in regions) >= 0
    # Its consumers hold two tiles of 64 accumulators.
    assert all(region["needed"] > 128 for region in regions if region["budget"] == 232)


def test_the_hot_loop_is_the_graphs_and_loops_are_in_order(ptxstat, ptx_file):
    def loop(label, body):
        return f"{label}:\n{body}setp.lt.u32 q, r0, 99;\n@q bra {label};\n"

    wide = budgeted("x", "", 6).splitlines(keepends=True)[2:-1]
    path = ptx_file(
        ".entry k(.param .u64 p) {\n.reg .b64 base; .reg .b32 r<9>; .reg .pred q;\nld.param.u64 base, [p];\n"
        + loop("wide", "".join(wide))
        + loop("long", "add.u32 r0, r0, 1;\n" * 30 + loop("wait", ""))
        + "ret; }\n"
    )
    wide, long, wait = (f"{line_with(path, label) + 1}-" for label in ("wide:", "long:", "wait:"))
    shown = ptxstat("explain", path).stdout
    assert f"its loop is at PTX lines {wide}" in shown
    rows = shown.split("\nLoops")[1].split("\n\n")[0].splitlines()[2:]
    assert [(row.split()[2].split("-")[0] + "-", "(hot)" in row) for row in rows] == [
        (wide, False),
        (long, True),
        (wait, False),
    ]
    [hottest] = [
        line for line in ptxstat("cfg", path, "--format", "dot").stdout.splitlines() if "hottest" in line
    ]
    assert "34 instr" in hottest


def test_an_inlined_member_keeps_its_own_name(ptxstat, ptx_file):
    member = "_ZN3cub14BlockRadixSortIjLi256ELi16ENS_8NullTypeELi4ELb1ELi1000000ELi1000000EE10SortToEndsEv"
    path = ptx_file(
        '.file 1 "a.cu"\n.entry k() {\n.reg .b32 r;\n.loc 1 5 1\n'
        ".loc 1 2 1, function_name $name, inlined_at 1 5 1\nmov.u32 r, %tid.x;\n"
        ".loc 1 6 1\nst.global.u32 [0], r;\nret; }\n"
        f".section .debug_str {{\n$name:\n.b8 {','.join(map(str, member.encode()))},0\n}}\n"
    )
    assert "BlockRadixSort<…>::SortToEnds" in ptxstat("explain", path).stdout


@pytest.mark.parametrize("path", sorted(PTX.glob("*/*.ptx")), ids=lambda path: path.name)
def test_the_parts_add_up_to_the_report(ptxstat, path):
    for function in ptxstat.functions(path):
        result = ptxstat.json("explain", path, "--kernel", function["name"], "--annotate=ptx")
        assert result["function"] == function
        assert sum(group["registers"] for group in result["peak"]["groups"]) == function["live_peak"]
        assert result["peak"]["at"]["line"] == function["live_peak_line"]
        assert len(result["loops"]) == function["loops"]
        lines = result["annotation"][0]["lines"]
        assert len(lines) == function["instructions"]
        assert sum("divergent" in line["marks"] for line in lines) == function["divergent_branches"]
        ptxstat("explain", path, "--kernel", function["name"], "--detail")


def test_the_next_step_names_enough_values(ptxstat, tool):
    result = ptxstat.json("explain", SIMT, f"--ptxas={tool('ptxas')}", "--no-ptxas-cache")
    step = result["next_step"]
    # Three blocks of 256 threads leave 80 registers to each thread.
    assert step["registers_to_free"] == result["function"]["registers"] - 80
    assert (
        sum(result["peak"]["groups"][at]["registers"] for at in step["groups"]) >= step["registers_to_free"]
    )


def test_an_estimate_is_shown_as_one(ptxstat):
    arguments = ("explain", PTX / "nvcc/spill.sm_80.ptx", "--kernel", "covariance")
    shown = ptxstat(*arguments).stdout
    # Two blocks of 1024 threads leave 32 registers to each thread.
    assert "~32" in shown
    assert "By the estimate, it will spill at its limit of 32" in shown
    assert "55 from spill.cu" in shown


def test_annotated_source(ptxstat):
    [sheet] = ptxstat.json("explain", SIMT, "--annotate")["annotation"]
    culprit = max(sheet["lines"], key=lambda line: line["held"])
    assert culprit["line"] == source_line("nvcc/gemm_simt.cu", "sum[i][j] +=")
    assert "peak" in culprit["marks"]
    [shown] = [
        line for line in ptxstat("explain", SIMT, "--annotate").stdout.splitlines() if "[j] +=" in line
    ]
    assert shown.split()[0] == str(culprit["live"])


def test_where_sources_are_looked_for(ptxstat, tmp_path):
    moved = shutil.copy(SIMT, tmp_path)

    def sheet(*options):
        return ptxstat.json("explain", moved, "--annotate", *options, cwd=tmp_path)["annotation"][0]

    assert sheet()["kind"] == "ptx"
    assert "--source-root" in ptxstat("explain", moved, "--annotate", cwd=tmp_path).stdout
    clean = sheet("--source-root", ROOT / "corpus/src")
    assert clean["kind"] == "source"
    beside = tmp_path / "nvcc/gemm_simt.cu"
    beside.parent.mkdir()
    os.mkfifo(beside)
    assert sheet()["kind"] == "ptx"
    beside.unlink()
    text = (ROOT / "corpus/src/nvcc/gemm_simt.cu").read_bytes()
    beside.write_bytes(b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"))
    assert sheet()["lines"] == clean["lines"]
    beside.write_bytes(b"\x1b[2J\xff\n" * 12)
    shown = ptxstat("explain", moved, "--annotate", cwd=tmp_path).stdout
    assert "\x1b" not in shown
    assert "changed since the build" in shown
    ptxstat("explain", moved, "--source-root", beside, status=2)


def test_spills_are_marked_on_their_lines(ptxstat):
    arguments = ("explain", CONTAINERS / "lineinfo.cubin", "--kernel", "spill", "--source-root", CONTAINERS)
    assert "\nSpills and local memory\n" in ptxstat(*arguments).stdout
    assert "It spills" in ptxstat(*arguments).stdout
    spills = ptxstat.json(*arguments)["function"]["spill_sites"]
    [sheet] = ptxstat.json(*arguments, "--annotate")["annotation"]
    marked = {line["line"] for line in sheet["lines"] if "spill" in line["marks"]}
    assert spills
    assert {site["location"]["line"] for site in spills} <= marked


def test_several_builds_and_machine_code(ptxstat):
    arguments = ("explain", CONTAINERS / "plain.fatbin", "--kernel", "spill")
    result = ptxstat.json(*arguments)
    assert result["target"] == "sm_90a"  # the only one with both PTX and a cubin
    assert sorted(build["target"] for build in result["builds"]) == ["sm_100f", "sm_80", "sm_90a"]
    for build in result["builds"]:
        assert ptxstat.json(*arguments, "--pick", build["pick"])["target"] == build["target"]
    bare = ptxstat.json(*arguments, "--target", "sm_80", "--annotate")
    assert (bare["function"]["registers"], bare["peak"], bare["annotation"]) == (24, None, None)
    assert "only machine code" in ptxstat(*arguments, "--target", "sm_80", "--no-nvdisasm").stdout


def test_which_function_is_meant(ptxstat, ptx_file):
    alone = ptx_file(".func f() { ret; }\n.entry k() { }\n.func g() { ret; }\n")
    assert ptxstat.json("explain", alone)["function"]["name"] == "k"
    ptxstat("explain", alone, "--annotate")
    assert "--kernel is needed" in ptxstat("explain", CULPRITS, status=2).stderr
    assert "ambiguous" in ptxstat("explain", CULPRITS, "--kernel", "rows", status=2).stderr
