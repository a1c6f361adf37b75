"""The rules invalid-instruction and undeclared-name, against ptxas and the lists in ../shared/reference."""

import re
import subprocess
import sys

import pytest
from conftest import ROOT

RULES = ("invalid-instruction", "undeclared-name")
KERNEL = """.shared .b32 tile[8]; .func (.param .b32 out) twice(.param .b32 in) { ret; }
.entry k(.param .u64 pointer) { .reg .pred p; .reg .b16 h; .reg .b32 r, %r<4>; .reg .f32 f;
.reg .b64 d; again:
"""
FOUR = "{r, r, r, r}"
MMA = "mma.sync.aligned.row.col"

INVALID = [
    ("addd.s32 r, r, r", "unknown instruction 'addd.s32'; did you mean 'add'?"),
    ("sl.b32 r, r, 1", "did you mean 'shl'?"),
    ("again: ret", "'again' is already declared in this scope"),
    (".reg .b32 %r<4>", "'%r' is already declared"),
    ("table: .branchtargets again, nowhere", "'nowhere' is not declared"),
    ("ld.gloabl.u32 r, [d]", "did you mean '.global'?"),
    ("mbarrier.arive.b64 d, [d]", "did you mean 'mbarrier.arrive'?"),
    ("mul.s32 r, r, r", "did you mean 'mul.lo.s32'?"),
    ("div.f32 f, f, f", "without .approx, .rn, .rz, .rm or .rp was removed in PTX ISA 1.4"),
    ("fma.f32 f, f, f, f", "lacks .rn, .rz, .rm or .rp"),
    ("shf.clamp.b32 r, r, r, r", "must start with one of shf.l, shf.r"),
    ("ret;", "ends no statement"),
    ("add.sat.u64 d, d, d", "does not fit in 'add.sat.u64'"),
    ("ld.relaxed.u32 r, [d]", "'ld' with .relaxed needs .cta, .gpu, .sys or .cluster"),
    ("ld.volatile.cg.u32 r, [d]", "cannot have .cg"),
    ("add.s32 r, r", "takes 3 operands, not 2"),
    ("add.s32 r, d, r", "operand 2 of 'add.s32' must be a .s32 value, not the .b64 register 'd'"),
    ("add.s32 r, r, f", "not the .f32 register 'f'"),
    ("add.f32 f, f, 1", "not an integer constant"),
    ("add.s32 r, r, %tid.x", "copy it to a register with mov"),
    ("ld.v4.u32 {r, r}, [d]", "must be a vector of 4 .u32 registers, not a vector of 2"),
    ("ld.global.u32 r, [tile]", "the variable 'tile' is in .shared"),
    ("st.param.u64 [pointer], d", "the parameter 'pointer' cannot be written"),
    ("st.global.u32 [r], r", "has a 32-bit address, but .address_size is 64"),
    ("bar.sync 0, 33", "a multiple of 32"),
    ("@r ret", "a guard must be a predicate"),
    ("call twice", "'twice' has 1 result, but the call has 0"),
    ("call (r), twice, (d)", "does not match the parameter 'in'"),
    ("shfl.idx.b32 r, r, 0, 31", "was removed in PTX ISA 6.4 for sm_70 or later"),
    ("wgmma.fence.sync.aligned", "needs sm_90a, but the target is sm_90"),
    ("mbarrier.arrive.relaxed.cta.b64 d, [d]", "needs PTX ISA 8.6 or later, but .version is 8.5"),
    (f"ldmatrix.sync.aligned.m8n8.x2.b16 {FOUR}, [d]", "must be a vector of 2"),
    (f"{MMA}.m16n8k16.f32.f16.f16.f32 {FOUR}, {{r, r}}, {{r, r}}, {FOUR}", "operand 2 of"),
    (f"{MMA}.m16n8k4.f32.f16.f16.f32 {FOUR}, {{r}}, {{r}}, {FOUR}", "'.m16n8k4' does not fit"),
    ("bra agian", "'agian' is not declared; did you mean 'again'?"),
    ("mov.u32 r, %lanid", "did you mean '%laneid'?"),
    ("mov.u32 r, %r4", "%r<4> ends at %r3"),
    ("{ .reg .b32 inner; } mov.u32 r, inner", "is in another scope"),
    (".reg .b32 pointer", "'pointer' is already declared"),
]

VALID = [
    "{ again: .reg .b32 r, %r<2>; } { .reg .b32 r; } .reg .b32 %r",
    ".reg .pred bra; setp.eq.u32 bra, r, 1; @bra ret; @!bra exit; @bra bra again",
    "ld.u32.global r, [d]",
    "ld.global.u8 d, [d+-4]",
    "ld.shared.u32 {r}, tile[1]",
    "add.f32.rn f, r, 0d3FF0000000000000",
    "mov.u16 h, %tid.x",
    "mov.b64 {r, _}, d",
    "setp.lt.and.s32 _|p, r, WARP_SZ, !p",
    "vadd.u32.u32.s32.sat r.b0, r.h1, r, r",
    "call (r), twice, (1)",
    f"{MMA}.m16n8k16.f32.f16.f16.f32 {FOUR}, {FOUR}, {{r, r}}, {{0f00000000, f, f, f}}",
]


@pytest.fixture
def findings(ptxstat, ptx_file):
    """The validation findings of some statements in a kernel."""

    def lint(statements, **header):
        path = ptx_file(KERNEL + "".join(f"{statement};\n" for statement in statements) + "}\n", **header)
        done = ptxstat.json("lint", path, status=None)
        ours = [finding for finding in done["findings"] if finding["rule"] in RULES]
        return sorted(ours, key=lambda finding: finding["line"])

    return lint


def header_of(version, target):
    return f".version {version}\n.target {target}\n.address_size 64\n"


def test_each_mistake_is_an_error_that_says_why(findings):
    found = findings(statement for statement, _ in INVALID)
    assert [(finding["line"], finding["severity"]) for finding in found] == [
        (7 + index, "error") for index in range(len(INVALID))
    ]
    for finding, (_, expected) in zip(found, INVALID, strict=True):
        assert expected in finding["message"]


NEAR_MISSES = [
    ("add.s32 r, r, r", "add.s32 r, r, d"),
    ("add.s32 r, r, r", "add.s32 r, r"),
    ("add.s32 r, r, r", "add.s32 r, r, -r"),
    ("add.s32 r, r, r", "add.s32 r, r, r.b0"),
    ("add.s32 r, r, r", "add.s32 r+1, r, r"),
    ("add.s32 r, r, 1", "add.s32 r, r, 1.0"),
    ("@p add.s32 r, r, r", "@r add.s32 r, r, r"),
    ("@p add.s32 r, r, r", "add.s32 p, r, r, r"),
    ("bar.sync 0, 32", "bar.sync 0, 33"),
    ("mov.b32 r, 0f00000000", "mov.b32 r, 0d0000000000000000"),
    ("ld.global.u32 r, [d]", "ld.global.u32 r, [r]"),
    ("ld.shared.u32 r, [tile]", "ld.shared.u32 r, [pointer]"),
]


def test_a_valid_instruction_does_not_excuse_a_near_miss_after_it(findings):
    found = findings(statement for pair in NEAR_MISSES for statement in pair)
    assert [finding["line"] for finding in found] == [8 + 2 * index for index in range(len(NEAR_MISSES))]


def test_unusual_forms_are_valid(findings):
    assert [finding["message"] for finding in findings(VALID)] == []


def test_ptxas_agrees_with_these_examples(tool, ptx_file):
    def accepts(statements):
        path = ptx_file(KERNEL + ";\n".join(statements) + ";}")
        command = [tool("ptxas"), "-arch", "sm_90", path, "-o", path.with_suffix(".cubin")]
        return subprocess.run(command, capture_output=True).returncode == 0

    assert accepts(VALID)
    assert [statement for statement, _ in INVALID if accepts([statement])] == []


def test_a_module_with_no_header_gets_the_benefit_of_the_doubt(findings):
    found = findings(["frob.b32 r, r", "ld.far.u32 r, [d]", "mov.u32 r, %novel", "mov.u32 r, %r9"], header="")
    assert [finding["severity"] for finding in found] == ["warning", "warning", "warning", "error"]


@pytest.mark.parametrize(
    ("target", "is_valid"),
    [("sm_100a", True), ("sm_103f", True), ("sm_101a", True), ("sm_100", False), ("sm_120a", False)],
)
def test_family_features_need_a_suffix_and_the_family(findings, target, is_valid):
    assert (findings(["tcgen05.wait::ld.sync.aligned"], header=header_of("8.8", target)) == []) == is_valid


def test_what_ptxas_lets_pass_is_only_a_warning(findings):
    assert [finding["severity"] for finding in findings(["bra.uni.uni again", "or.b32.rank r, r, r"])] == [
        "warning"
    ] * 2


@pytest.mark.parametrize(
    ("statement", "status"),
    [
        ("frobnicate.b32 r, mode", 0),
        ("break", 0),
        ("addd.s32 r, r, r", 1),
        ("%r9.s32 r, r", 1),
        ("again.b32 r", 1),
    ],
)
def test_an_unknown_instruction_is_an_error_only_as_a_slip_for_one_that_fits(
    ptxstat, ptx_file, statement, status
):
    path = ptx_file(f"{KERNEL}{statement}; }}")
    done = ptxstat("lint", path, status=status)
    assert (done.stdout.count("unknown instruction"), done.stderr) == (1, "")
    assert "warning: unknown instruction" in ptxstat("report", path).stderr


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (".global .align 6 .b8 a[6];", "4:16: warning: '6' is not a power of two"),
        (".entry k(.param .u64 .ptr .align 0 p) { ret; }", "'0' is not a power of two"),
        (".entry k() { .local .align 3 .b8 a[3]; }", "'3' is not a power of two"),
        (".address_size 48", "'48' is not an address size"),
    ],
)
def test_a_directive_with_an_impossible_value(ptxstat, ptx_file, text, warning):
    assert warning in ptxstat("lint", ptx_file(text)).stderr


def ptxas_says(tool, path):
    command = [tool("ptxas"), "-arch", "sm_121", path, "-o", path.with_suffix(".cubin")]
    return subprocess.run(command, capture_output=True, text=True).stderr


TARGETS = [
    ("7.8", "sm_90, texmode_independent", None),
    ("7.0", "compute_80", None),
    ("8.8", "sm_120f", None),
    ("8.7", "sm_120f", "'sm_120f' needs PTX ISA 8.8 or later, but .version is 8.7"),
    ("7.7", "sm_90", "'sm_90' needs PTX ISA 7.8 or later, but .version is 7.7"),
    ("8.5", "sm_81", "'sm_81' is not a known target"),
    ("8.5", "sm_80a", "'sm_80a' is not a known target"),
    ("8.5", "sm80", "'sm80' is not a known target"),
    ("8.5", "sm_90, debugg", "'debugg' is not a known target"),
]
NEWER_TARGETS = [("9.0", "sm_107a", None), ("8.5", "sm_130", None), ("9.9", "sm_91, novel", None)]


@pytest.mark.parametrize(("version", "target", "warning"), TARGETS + NEWER_TARGETS)
def test_a_bad_target_gets_a_warning(ptxstat, ptx_file, version, target, warning):
    said = ptxstat("lint", ptx_file(".entry k() { ret; }", header=header_of(version, target))).stderr
    assert re.findall("warning: (.*)", said) == ([warning] if warning else [])


def test_ptxas_refuses_the_same_targets(tool, ptx_file):
    for version, target, warning in TARGETS:
        said = ptxas_says(tool, ptx_file(".entry k() { ret; }", header=header_of(version, target)))
        assert ("aborted" in said) == bool(warning), target


DEFINED_TWICE = ".weak .func f();\n.weak .func f() { ret; }\n.weak .func f() { ret; }\n"


def test_a_function_defined_twice(ptxstat, ptx_file):
    path = ptx_file(DEFINED_TWICE)
    (finding,) = ptxstat.json("lint", path, status=1)["findings"]
    assert (finding["line"], finding["message"]) == (6, "this function is already defined on line 5")
    assert len(ptxstat.functions(path)) == 2


def test_ptxas_refuses_the_second_definition(tool, ptx_file):
    assert "line 6; error   : Duplicate definition" in ptxas_says(tool, ptx_file(DEFINED_TWICE))


def test_an_invalid_instruction_stops_no_analysis(ptxstat, ptx_file):
    (_, kernel) = ptxstat.functions(ptx_file(KERNEL + "add.s32 r, d; ld.gloabl.u32 r, [d]; ret; }"))
    assert (kernel["instructions"], kernel["blocks"]) == (3, 1)


def test_old_and_simulator_forms(findings):
    eight = "{r, r, r, r, r, r, r, r}"
    old = ["div.f32 f, f, f", "mad.f32 f, f, f, f", "sin.f32 f, f", "ld.const[2].u32 r, [r]"]
    simulated = [
        f"wmma.load.a.sync.row.m16n16k16.f16 {eight}, [d], r",
        f"wmma.mma.sync.row.col.m16n16k16.f32.f32 {eight}, {eight}, {eight}, {eight}",
        f"wmma.store.d.sync.row.m16n16k16.f32 [d], {eight}, r",
        *(f"vp.load.{bits}.sync.row.m16n16k16.s32 {FOUR}, [d], r" for bits in ("b4", "b8", "b16")),
        f"vp.mma.sync.row.col.m16n16k16.s32 {eight}, {eight}, {FOUR}, {eight}",
        f"vp.store.d.sync.row.m16n16k16.s32 [d], {eight}, r",
        "callp again",
        "breakaddr again",
    ]
    assert findings(old, header=".version 1.3\n.target sm_10\n") == []
    assert findings(simulated, header=header_of("6.0", "sm_70")) == []


def test_every_form_of_ldmatrix(findings):
    packed = ["b8x16.b6x16_p32", "b8x16.b4x16_p64"]
    kinds = [("m8n8", trans, "b16", 1) for trans in ("", ".trans")]
    kinds += [("m16n16", ".trans", kind, 2) for kind in ["b8", *packed]]
    kinds += [("m8n16", "", kind, 1) for kind in packed]
    forms = [
        (f"ldmatrix.sync.aligned.{shape}.x{count}{trans}{space}.{kind}", count * each)
        for shape, trans, kind, each in kinds
        for count in (1, 2, 4)[: 4 - each]
        for space in ("", ".shared", ".shared::cta")
    ]
    for surplus in (0, 1):
        statements = [f"{form} {{{', '.join('r' * (length + surplus))}}}, [d]" for form, length in forms]
        assert len(findings(statements, header=header_of("8.8", "sm_100a"))) == surplus * len(forms)


def validation_errors(ptxstat, *paths):
    found = ptxstat.json("lint", *paths, status=None)["findings"]
    return [finding for finding in found if finding["rule"] in RULES and finding["severity"] == "error"]


def test_the_corpus_is_valid(ptxstat):
    assert validation_errors(ptxstat, ROOT / "corpus/ptx", ROOT / "tests/cases") == []


def test_the_public_files_are_valid(ptxstat, shared):
    assert validation_errors(ptxstat, shared / "public") == []


@pytest.mark.parametrize(
    ("command", "least"),
    [("mutants.py --rejected 100 --sources 8 --largest 8000", 95), ("forms.py 9.0/sm_100a --rounds 1", 93)],
)
def test_a_sample_of_mutants_against_ptxas(ptxstat, tool, command, least):
    tool("ptxas")
    script, *options = command.split()
    arguments = [
        sys.executable,
        "-B",
        ROOT / "bench/validation" / script,
        *options,
        "--ptxstat",
        ptxstat.path,
    ]
    done = subprocess.run(arguments, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert float(re.search(r"caught \((.*)%", done.stdout)[1]) >= least
