"""ISA 9.1 and later. ptxas 13.2 gave the verdicts for 9.1 and 9.2; later forms follow the manual."""

import re
import subprocess

import pytest
from conftest import ROOT

REGISTERS = (
    ".reg .pred p, q; .reg .b8 c; .reg .b16 h; .reg .b32 r, s; .reg .f32 f; .reg .b64 d; .reg .b128 w;"
)
BYTES = "mbarrier::complete_tx::bytes"
FORMS = {
    "9.1/sm_120a": [
        "ld.volatile.local.u32 r, [d]",
        "cvt.rn.satfinite.e2m3x2.f16x2 h, r",
        "cvt.rn.satfinite.relu.e5m2x2.bf16x2 h, r",
        "cvt.rn.satfinite.scaled::n2::ue8m0.s2f6x2.f32 h, f, f, h",
        "cvt.rn.bf16x2.s2f6x2 r, h",
        "multimem.cp.async.bulk.global.shared::cta.bulk_group.cp_mask [d], [r], r, h",
        "multimem.cp.reduce.async.bulk.global.shared::cta.bulk_group.add.noftz.f16 [d], [r], r",
        "mma.sync.aligned.m16n8k64.row.col.kind::mxf4nvf4.block_scale.scale_vec::4X.f32.e2m1.e2m1.f32.ue8m0"
        " {f, f, f, f}, {r, r, r, r}, {r, r}, {f, f, f, f}, r, {h, h}, r, {h, h}",
    ],
    "9.2/sm_120a": [
        "add.sat.u32 r, r, r",
        "sub.sat.s8x4 r, r, r",
        "max.relu.s8x4 r, r, r",
        "neg.s8x4 r, r",
        "cvt.rn.scaled::n2::ue8m0.bf16x2.e3m2x2 r, h, h",
        f"st.async.shared::cluster.{BYTES}.b128 [r], w, [r]",
        f"cp.async.bulk.shared::cta.global.{BYTES}.ignore_oob [r], [d], r, r, r, [r]",
    ],
    "9.3/sm_100a": [
        "clmad.lo.u64 d, d, d, d",
        "mbarrier.check_layout.layout::v1.shared::cta.b64 p, [r]",
        "mbarrier.try_wait.parity.phase_type::primary.shared.b64 p|q, c, [r], r",
        "fence.proxy.generic::fabric.alias.release.sys",
    ],
    "9.4/sm_107a": [
        "add.rz.bf16x2.f32x2.f32x2 r, d, d",
        "cvt.rz.satfinite.pzo.scaled::n1::ue8m0.e4m3x2.f32 h, f, f, c",
        "cvt.rp.ue5m3x2.f32 h, f, f",
        "spdecompress.b8.b2.sp::2:4.x1 {r}, {s}, {s}",
        "prefetch.global.L1::32B.valid_addr [d]",
        f"cp.async.bulk.shared::cluster.global.{BYTES}.multicast::cluster::32b [r], [d], r, [r], r",
    ],
}


@pytest.fixture
def module(ptx_file):
    def write(header, statements, before=""):
        version, target = header.split("/")
        body = "".join(f"{statement};\n" for statement in statements)
        text = f".entry k() {before} {{ {REGISTERS}\n{body}}}\n"
        return ptx_file(text, header=f".version {version}\n.target {target}\n.address_size 64\n")

    return write


def findings(ptxstat, path, *flags):
    found = ptxstat.json("lint", path, *flags, status=None)["findings"]
    return [(finding["rule"], finding["severity"]) for finding in found]


def form_findings(ptxstat, path):
    return findings(ptxstat, path, "--allow", "uninitialized-register")


def previous(header):
    return f"9.{int(header[2]) - 1}{header[3:]}"


@pytest.mark.parametrize("header", FORMS)
def test_each_version_adds_its_forms(ptxstat, module, header):
    assert form_findings(ptxstat, module(header, FORMS[header])) == []
    refusal = ("unchecked-instruction", "note") if header[2] == "4" else ("invalid-instruction", "error")
    assert form_findings(ptxstat, module(previous(header), FORMS[header])) == [refusal] * len(FORMS[header])


@pytest.mark.parametrize("header", FORMS)
def test_ptxas_agrees(tool, module, header):
    def said(header, statements):
        command = [
            tool("ptxas"),
            "-O0",
            "-c",
            "-arch",
            header[4:],
            module(header, statements),
            "-o",
            "/dev/null",
        ]
        return subprocess.run(command, capture_output=True, text=True).stderr

    if said(header, ["ret"]):
        pytest.skip(f"needs a ptxas for {header}")
    for statement in FORMS[header]:
        assert not re.search("error|fatal", said(header, [statement])), statement
        assert "error" in said(previous(header), [statement]), statement


@pytest.mark.parametrize("header", ["9.3/sm_100a", "9.4/sm_107a", "9.9/sm_130", "10.0/sm_140a"])
def test_a_form_that_may_be_newer_is_only_noted(ptxstat, module, tmp_path, header):
    old = ["mov.u64 d, 0", "mov.u32 r, 0"]
    ptxstat("baseline", module(header, old), "-o", tmp_path / "base")
    novel = [
        "frob.b32 s, r",
        "ld.global.far.u32 r, [d]",
        "mov.u32 r, %novel",
        "add.s32 r, r, r, s",
        "addd.s32 r, r",
    ]
    path = module(header, old + novel)
    assert findings(ptxstat, path) == [("unchecked-instruction", "note")] * len(novel)
    assert ptxstat.functions(path)[0]["instructions"] == 7
    ptxstat("check", path, "--baseline", tmp_path / "base", "--tolerance", "live_peak=9")
    assert findings(ptxstat, module(header, ["mov.u32 r, %r9"])) == [("undeclared-name", "error")]


def test_new_directives_and_special_registers(ptxstat, module):
    header = '.language "ptx", "cuda c++", 0x7, 4 .minperctamemory 2048 .maxntid 64'
    path = module("9.4/sm_107", ["mov.u64 d, %perctamemoryoffset", "mov.u32 r, %perctamemorysize"], header)
    assert findings(ptxstat, path) == [] and ptxstat(path).stderr == ""
    assert ptxstat.functions(path)[0]["launch_bounds"]["maxntid"] == [64, 1, 1]


def test_spcompress_writes_two_operands(ptxstat, module):
    inputs = ["mov.f32 f, 0.0", "mov.u64 d, 0"]
    uses = ["spcompress.b8.b2.sp::2:4.x1 {r}, {s}, {f, f}, f", "st.global.v2.b32 [d], {r, s}"]
    path = module("9.4/sm_107a", inputs + uses)
    assert findings(ptxstat, path) == []


CASE = (ROOT / "tests/cases/isa-9.4.ptx").read_text()
RAW = '}}} /* " \n.version 1.0\n.entry fake() { a.source_end .source_ended\n\t#define  é \n'
LATER = ".entry later() {\nret; }\n"


def test_raw_source_may_hold_anything(ptxstat, tmp_path):
    text = CASE.replace("module @m {\n", RAW) + LATER
    path = tmp_path / "k.ptx"
    path.write_text(text)
    lines = [(function["name"], function["line"]) for function in ptxstat.functions(path)]
    assert lines == [("tile", 6), ("later", text.count("\n") - 1)] and ptxstat(path).stderr == ""
    for flags in ([], ["--compact"], ["--kernel", "later"]):
        printed = ptxstat("fmt", path, *flags).stdout
        assert RAW in printed and "k.ir" in printed
        assert ptxstat("fmt", "-", *flags, input=printed).stdout == printed


@pytest.mark.parametrize("end", [".source_end\n}\n}\n", "}\n"])
def test_an_unclosed_source_section_loses_no_function(ptxstat, tmp_path, end):
    (tmp_path / "k.ptx").write_text(CASE.removesuffix(end) + LATER)
    assert "lacks a '.source_end' or a '}'" in ptxstat(tmp_path / "k.ptx", status=2).stderr
    assert [f["instructions"] for f in ptxstat.functions(tmp_path / "k.ptx", status=2)] == [4, 1]
