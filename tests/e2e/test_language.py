"""The dialects that are read, and files as users save them."""

import csv
import json
import re

import pytest
from conftest import ROOT

UNDOCUMENTED = """\
.metadata_section {
    .metadata 1 { "a", .b32 1 }
    .metadata 2 { "b", .metadata_index 1 }
}
@@DWARF .section .debug_info, "", @progbits
@@DWARF .byte 0x01, 0x02
# 7 "x.cu" 1
.attribute(.managed) .global .u32 managed;
.proto .FORCE_INLINE .func (.reg .b32 r) declared();
.FORCE_INLINE .func (.reg .b32 r) f(.reg .b32 .allocno 4 a) .local_maxnreg 32 .abi_preserve 8
    .retaddr_allocno 2
    .scratch 3, 4
    .unique
{ mov.b32 r, a; ret; }
.entry k() .scratch 1 .reqntid WARP_SZ { tcgen05.wait ::ld.sync.aligned; ret; }
.section .debug_info { .byte 1, 2
    .4byte 3 }
"""
ISA_2 = """\
.version 2.1
.target sm_20, map_f64_to_f32, .texmode_independent
.file 1 "a.factor";
.extern .visible .align 8 .const[2] .v2.f32 bank[4];
.global .struct pair pairs[2];
.func (.reg .f32 r) add (.reg .f32 a) { mov.f32 r, a; ret; }
.entry k (.param .u32 p) {
    .maxntid 64, 2;
    .maxnctapersm 2;
    .reqntid 32;
    .reg .v2.f32 v;
    .reg .u32 a<2>;
    .loc 1 2 3;
    ld.const[2].v2.f32 v, [bank+1<<3];
    cvta.const[2].u32 a0, a1;
    here: call.uni (v.x), add, (v.y);
    call add;
    exit;
}
"""
ISA_1 = """\
.version 1.1
.target compute_10, map_f64_to_f32
.tex .u32 image;
.entry k {
    .param .u32 p;
    .reg .u32 %r<3>;
    ld.param.u32 %r01, [p];
    st.global.u32 [%r1], %r001;
    exit;
}
"""


def test_public_files_match_their_manifest(ptxstat, shared):
    public = shared / "public"
    with open(public / "MANIFEST.tsv") as manifest:
        expected = {row["file"]: int(row["kernels"]) for row in csv.DictReader(manifest, delimiter="\t")}
    found = dict.fromkeys(expected, 0)
    for module in ptxstat.json("report", *expected, cwd=public)["modules"]:
        assert all(function["instructions"] is not None for function in module["functions"])
        found[module["source"]] += sum(function["kind"] == "entry" for function in module["functions"])
    assert found == expected


@pytest.mark.parametrize("style", [None, (), ("--compact",)])
def test_undocumented_directives_are_kept(ptxstat, ptx_file, style):
    path = ptx_file(UNDOCUMENTED)
    if style is not None:
        path.write_text(ptxstat("fmt", path, *style).stdout)
    done = ptxstat("report", path, "--format", "json")
    functions = json.loads(done.stdout)["modules"][0]["functions"]
    assert [(function["name"], function["instructions"]) for function in functions] == [("f", 2), ("k", 2)]
    for word in ("metadata_section", "proto", "FORCE_INLINE", "retaddr_allocno", "scratch", "unique"):
        assert f"warning: '.{word}' is not a documented directive" in done.stderr


def test_isa_2(ptxstat, ptx_file):
    done = ptxstat("report", ptx_file(ISA_2, header=""), "--format", "json")
    assert done.stderr == ""
    add, kernel = json.loads(done.stdout)["modules"][0]["functions"]
    assert (add["name"], kernel["instructions"], kernel["const_loads"]) == ("add", 5, 1)


def test_tuning_inside_a_body_applies(ptxstat, ptx_file):
    body = ".reg .pred p; .reg .u32 y; mov.u32 y, %tid.y; setp.eq.u32 p, y, 0; @p ret; ret; }\n"
    functions = ptxstat.functions(ptx_file(f".entry a() {{ .reqntid 32, 2; {body} .entry b() {{ {body}"))
    assert [function["divergent_branches"] for function in functions] == [0, 1]


def test_isa_1_and_padded_register_numbers(ptxstat, ptx_file):
    (kernel,) = ptxstat.functions(ptx_file(ISA_1, header=""))
    assert (kernel["instructions"], kernel["live_peak"], kernel["live_peak_line"]) == (3, 1, 7)


def test_a_name_takes_the_innermost_range_that_holds_it(ptxstat, ptx_file):
    scopes = "".join(f"{{ .reg .b{64 if size == 17 else 32} r<{size}>;\n" for size in range(40, 0, -1))
    kernels = [
        f".entry k{n}() {{ {scopes} mov.b32 r{n}, 0; not.b32 r{n}, r{n}; {'}' * 41}\n" for n in range(40)
    ]
    peaks = [function["live_peak"] for function in ptxstat.functions(ptx_file("".join(kernels)))]
    assert peaks == [2 if n == 16 else 1 for n in range(40)]


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: b"\xef\xbb\xbf" + text + b"\0\0\0",
        lambda text: text.replace(b"//", "// Größe {é".encode()),
        lambda text: text.replace(b"//", '// Größe "}'.encode("latin-1")),
        lambda text: text.decode().encode("utf-16"),
    ],
)
def test_a_file_saved_again_gives_the_same_result(ptxstat, tmp_path, save):
    original = ROOT / "corpus/ptx/nvcc/dispatch.sm_86.ptx"
    copy = tmp_path / "Kopie (2) é.TXT"
    copy.write_bytes(save(original.read_bytes()))
    assert ptxstat.functions(copy) == ptxstat.functions(original)


def threaded_body(handlers):
    table = ", ".join(f"h{at}" for at in range(handlers))
    return f"table: .branchtargets {table};\n" + "".join(
        f"h{at}: brx.idx %r0, table;\n" for at in range(handlers)
    )


def early_exits_body(count):
    """Each register has a phi at the exit, and that has an input for each jump."""
    steps = "".join(f"@%p bra done;\nmov.u32 %r{at}, 1;\n" for at in range(count))
    return steps + "done:\n" + "".join(f"st.global.u32 [0], %r{at};\n" for at in range(count))


@pytest.mark.parametrize(
    ("body", "limit"),
    [(threaded_body(1001), 1_000_000), (early_exits_body(4500), 20_000_000)],
    ids=["targets", "phis"],
)
def test_a_function_past_a_limit_is_refused_and_the_next_is_reported(ptxstat, tmp_path, body, limit):
    path = tmp_path / "large.ptx"
    path.write_text(
        ".version 8.0\n.target sm_80\n"
        f".entry large() {{\n.reg .b32 %r<4500>; .reg .pred %p;\n{body}ret;\n}}\n.entry small() {{ ret; }}\n"
    )
    done = ptxstat("report", path, "--format", "json", status=2)
    assert re.search(rf"large\.ptx:3:\d+: error: .*the limit is {limit}\b", done.stderr)
    functions = json.loads(done.stdout)["modules"][0]["functions"]
    assert [function["instructions"] for function in functions] == [None, 1]
