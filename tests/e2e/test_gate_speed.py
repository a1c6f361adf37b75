"""The gate on memory patterns and lint warnings. The right figures follow from interface.md's model."""

import subprocess

import pytest
from gating import CONTAINERS, Gate, failures, kinds, log, names, places


@pytest.fixture
def gate(ptxstat, tmp_path):
    return Gate(ptxstat, tmp_path)


FILES = '.file 1 "k.cu"\n'
COUNTS = log(k=32)


def access(space, stride, line=5, form="f32", offset=0):
    """A load whose lanes are `stride` bytes apart. It is volatile, so ptxas merges it with no other."""
    base = "%tile" if space == "shared" else "%rd"
    into = {"v4": "{%f0,%f1,%f2,%f3}", "v2": "{%f0,%f1}"}.get(form[:2], "%f0")
    return (
        f".loc 1 {line} 3\nmad.wide.u32 %at, %lane, {stride}, {base};\n"
        f"ld.volatile.{space}.{form} {into}, [%at+{offset}];\n"
    )


def loop(body, name="L"):
    test = ".loc 1 2 1\nld.volatile.global.u32 %n, [%rd];\nsetp.ne.u32 %p, %n, 0;\n"
    return f"{name}:\n{body}{test}@%p bra {name};\n"


def counted(trips, body, step=1):
    """A loop that counts to a constant."""
    count = f"add.s32 %i, %i, {step};\nsetp.lt.s32 %p, %i, {trips * step};\n"
    return f"{{ .reg .b32 %i;\nmov.u32 %i, 0;\nC:\n{body}.loc 1 2 1\n{count}@%p bra C;\n}}\n"


def function(body, name="k", kind=".entry", bounds=".reqntid 128"):
    return (
        f".visible {kind} {name}(.param .u64 p) {bounds}\n{{\n.shared .align 16 .b8 tile[16384];\n"
        ".reg .f32 %f<4>;\n.reg .f64 %d;\n.reg .b64 %rd, %at, %tile;\n.reg .b32 %lane, %n;\n.reg .pred %p;\n"
        f".loc 1 1 1\nld.param.u64 %rd, [p];\nmov.u64 %tile, tile;\nmov.u32 %lane, %tid.x;\n{body}ret;\n}}\n"
    )


def program(body, **options):
    return function(body, **options) + FILES


def without_lines(ptx):
    return "".join(line for line in ptx.splitlines(keepends=True) if not line.startswith((".loc", ".file")))


def verdict(gate, old, new, *options, **more):
    gate.record(old, counts=COUNTS)
    done = gate.check(new, *options, counts=COUNTS, status=None, **more)
    assert done.returncode in (0, 1), done.stderr
    return "worse" if done.returncode else "better" if "1 improved" in done.stdout else "same"


def shared(ways, line=5):
    return access("shared", 4 * ways, line)


WORSE = {
    "lost coalescing": (access("global", 4), access("global", 128)),
    "a wider stride": (access("global", 8), access("global", 16)),
    "a new conflict": (shared(1), shared(2)),
    "more ways": (shared(2), shared(32)),
    "one bad conflict for two mild ones": (shared(2) + shared(2, 6), shared(8) + shared(1, 6)),
    "a second conflict like the first": (shared(8), shared(8) + shared(8, 6)),
    "a conflict moves into a loop": (shared(4) + loop(""), loop(shared(4))),
    "a hot conflict for a worse cold one": (shared(8) + loop(shared(1, 6)), shared(1) + loop(shared(2, 6))),
    "many mild conflicts for one bad one": (shared(8) + shared(1, 6) * 64, shared(1) + shared(4, 6) * 64),
    "the same, beside a further access": (shared(8) + shared(1, 6) * 64, shared(1) + shared(4, 6) * 65),
    "good accesses on its line do not dilute it": (shared(8), shared(16) + shared(1) * 3),
}


@pytest.mark.parametrize("has_lines", [True, False])
@pytest.mark.parametrize("case", WORSE)
def test_a_costlier_pattern_fails_and_its_undoing_is_a_gain(gate, case, has_lines):
    cheap, costly = (program(body) if has_lines else without_lines(program(body)) for body in WORSE[case])
    assert verdict(gate, cheap, costly) == "worse"
    assert verdict(gate, costly, cheap) == "better"


def test_the_figures_weigh_sectors_ways_and_loops(gate):
    gate.record(program(loop(access("global", 4) + shared(1))), counts=COUNTS)
    report = gate.json(program(loop(access("global", 128) + shared(4))), counts=COUNTS, status=1)
    assert failures(report) == [
        ("k", "wasted_sectors", 0, 32 * (32 - 4)),
        ("k", "wasted_wavefronts", 0, 32 * 3),
    ]


@pytest.mark.parametrize("has_lines", [True, False])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        (loop(shared(4)), loop(shared(4) * 4)),
        (loop(shared(4)), loop(shared(4) * 4) + loop(shared(4), "REST")),
        (counted(4, shared(4)), shared(4) * 4),
        (shared(4) * 4, counted(4, shared(4))),
        (counted(16, shared(4)), counted(4, shared(4) * 4)),
        (shared(4) + shared(1), shared(4)),
        (access("global", 4), access("global", 4) + access("global", 4, 6, offset=4)),
        (access("global", 16, form="v4.f32"), access("global", 16, form="v4.f32") + access("global", 4, 6)),
        (access("global", 8, form="f64").replace("%f0", "%d"), access("global", 4)),
    ],
)
def test_unrolling_and_more_good_accesses_are_no_worse_a_pattern(gate, old, new, has_lines):
    old, new = (program(body) if has_lines else without_lines(program(body)) for body in (old, new))
    assert verdict(gate, old, new) == "same"


@pytest.mark.parametrize(
    ("body", "runs"),
    [
        (counted(5, shared(2)), 5),
        (counted(5, shared(2), step=256), 5),
        (counted(1, shared(2)), 1),
        (
            counted(2, shared(2))
            .replace("add.s32 %i, %i, 1;", "add.s32 %n, %i, 1; mov.u32 %i, 1;")
            .replace("%p, %i", "%p, %n"),
            2,
        ),
        (counted(4, shared(2), step=128).replace("%i, 0;", "%i, %tid.x;"), 4),
        (counted(1, shared(2), step=-1).replace("lt", "gt").replace("%i, 0;", "%i, %n;"), 32),
        (counted(2, shared(2)).replace("%i, 0;", "%i, %n;"), 32),
        (counted(1000, shared(2)), 32),
        (counted(3, counted(7, shared(2))), 21),
        (loop(counted(3, shared(2))), 96),
        (counted(6, shared(2)).replace("%i, 0;", "%i, 2;"), 4),
        (counted(6, shared(2), step=-1).replace("lt", "gt"), 6),
        (counted(6, shared(2)).replace("%i, %i, 1", "%i, %i, %lane"), 32),
    ],
)
def test_a_loop_that_counts_to_a_constant_has_its_own_trips(ptxstat, ptx_file, body, runs):
    assert ptxstat.functions(ptx_file(program(body)))[0]["wasted_wavefronts"] == runs


def test_a_tolerance_that_names_the_total_holds_it(gate):
    old, new = program(loop(shared(4))), program(loop(shared(4) * 4))
    assert verdict(gate, old, new, "--tolerance=wasted_wavefronts=0") == "worse"


def test_a_small_gain_does_not_pay_for_lost_vectors(gate):
    old = program(access("global", 8, 3) + loop(access("global", 16, form="v4.f32")))
    assert verdict(gate, old, program(access("global", 4, 3) + loop(access("global", 4) * 4))) == "worse"


def test_another_shape_of_block_is_a_change(gate):
    body = "mov.u32 %n, %tid.y;\nmad.lo.u32 %lane, %n, 32, %lane;\n" + shared(1)
    assert (
        verdict(gate, program(body, bounds=".reqntid 32,8"), program(body, bounds=".reqntid 2,128"))
        == "worse"
    )


@pytest.mark.parametrize("has_lines", [True, False])
def test_less_unrolling_does_not_hide_a_worse_pattern(gate, has_lines):
    bodies = loop(shared(2) * 4), loop(shared(4))
    old, new = (program(body) if has_lines else without_lines(program(body)) for body in bodies)
    assert verdict(gate, old, new) == "worse"
    assert "costlier accesses to shared" in gate.check(new, counts=COUNTS, status=1).stdout
    assert verdict(gate, new, old) == "same"


@pytest.mark.parametrize("space", ["global", "shared"])
@pytest.mark.parametrize(
    "narrow", [lambda s: access(s, 4), lambda s: access(s, 4) * 4, lambda s: access(s, 8, form="v2.f32") * 2]
)
def test_lost_vectors_fail_even_where_no_sector_is_wasted(gate, space, narrow):
    wide = program(access(space, 16, form="v4.f32"))
    assert verdict(gate, wide, program(narrow(space))) == "worse"
    report = gate.json(program(narrow(space)), counts=COUNTS, status=1)
    assert [each[1] for each in failures(report)] == [f"{space}_requests"] and places(report) == ["k.cu:5"]
    gate.check(program(narrow(space)), f"--tolerance={space}_requests=off", counts=COUNTS)
    assert verdict(gate, program(narrow(space)), wide) == "same"


def test_the_hottest_line_is_named_first(gate):
    def body(stride):
        return (
            access("global", stride, 3) * 2 + loop(access("global", stride, 7)) + access("global", stride, 9)
        )

    gate.record(program(body(4)), counts=COUNTS)
    assert places(gate.json(program(body(128)), counts=COUNTS, status=1)) == ["k.cu:7", "k.cu:3", "k.cu:9"]
    bare = without_lines(program(body(128)))
    hot = bare.splitlines().index("L:") + 3 + 3
    reasons = gate.json(bare, counts=COUNTS, status=1)["regressions"][0]["reasons"]
    assert next(each for each in reasons if each["kind"] == "finding")["text"].startswith(f"PTX line {hot}:")


def test_what_got_worse_is_never_listed_as_improved(gate):
    gate.record(program(shared(2)), counts=COUNTS)
    assert "improved" not in gate.check(program(shared(4)), counts=log(k=24), status=1).stdout
    assert (
        "improved"
        not in gate.check(program(shared(4)), "--tolerance=wasted_wavefronts=2", counts=log(k=24)).stdout
    )
    assert "1 improved" in gate.check(program(shared(2)), counts=log(k=24)).stdout


def test_waste_that_goes_out_of_sight_is_no_gain(gate):
    gathered = "ld.global.u32 %lane, [%at];\n" + access("global", 128, 6)
    gate.record(program(access("global", 4) + access("global", 128, 6)), counts=COUNTS)
    text = gate.check(program(access("global", 4) + gathered), counts=COUNTS).stdout
    assert "improved" not in text and "could not be followed" in text


@pytest.mark.parametrize(
    ("options", "config", "expected"),
    [
        ("--tolerance wasted_wavefronts=off", None, "same"),
        ("--tolerance wasted_wavefronts=6", None, "same"),
        ("--tolerance wasted_wavefronts=5", None, "worse"),
        ("--allow bank-conflict", None, "same"),
        ("--allow all", None, "same"),
        ("--allow uncoalesced-access", None, "worse"),
        ("", "[kernel k]\nallow_new_findings = bank-conflict\n", "same"),
        ("--allow all", "[kernel k]\nallow_new_findings = off\n", "worse"),
    ],
)
def test_the_ways_to_let_a_pattern_pass(gate, options, config, expected):
    assert verdict(gate, program(shared(2)), program(shared(8)), *options.split(), config=config) == expected


def test_a_denied_memory_rule_is_weighed_too(gate):
    config = "[all]\ndeny_new_findings = all\n"
    assert verdict(gate, program(shared(8)), program(shared(2) + shared(2, 6)), config=config) == "better"


def test_a_guessed_shape_is_named_and_the_configs_shape_is_used(gate):
    def rows(pitch):
        index = f"mov.u32 %n, %tid.y;\nmad.lo.u32 %lane, %lane, {pitch}, %n;\n"
        return program(index + shared(1), bounds="")

    gate.record(rows(1), counts=COUNTS)
    assert "guessed_shape" in kinds(gate.json(rows(8), counts=COUNTS, status=1))
    config = "[kernel k]\nblock = 4,8\n"
    gate.record(rows(1), counts=COUNTS, config=config)
    gate.check(rows(8), counts=COUNTS, config=config)


DIVISION = ".loc 1 8 3\nld.global.u64 %at, [%rd];\ndiv.u64 %at, %rd, %at;\nst.global.u64 [%rd], %at;\n"
BARRIER = ".loc 1 9 3\nsetp.lt.u32 %p, %lane, 7;\n@%p bar.sync 0;\n"


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [
        ("", BARRIER, "divergent-barrier"),
        (BARRIER, BARRIER + BARRIER.replace("1 9", "1 10"), "divergent-barrier"),
        (loop(""), loop(DIVISION), "slow-division"),
        ("", "add.f32.s32 %f0, %f0, %f0;\n", "invalid-instruction"),
    ],
)
def test_a_gained_warning_fails(gate, old, new, rule):
    assert verdict(gate, program(old), program(new)) == "worse"
    report = gate.json(program(new), counts=COUNTS, status=1)
    assert rule in [change["rule"] for change in report["changes"] if change["regression"]]
    assert any(f"[{rule}]" in reason["text"] for reason in report["regressions"][0]["reasons"])
    assert verdict(gate, program(old), program(new), "--allow=all") == "same"
    assert verdict(gate, program(new), program(old)) == "better"


def test_a_gained_note_does_not(gate):
    assert verdict(gate, program(""), program("ld.u32 %n, [%rd];\n")) == "same"


def calling(own, callee):
    return function(callee, "f", ".func", "") + program(own + "call f, (%rd);\n")


@pytest.mark.parametrize("costly", [shared(8), loop(DIVISION)])
def test_a_new_callee_hides_nothing_and_code_may_move_into_one(gate, costly):
    gate.record(program(""), counts=COUNTS)
    assert names(gate.json(calling("", costly), counts=COUNTS, status=1)["regressions"]) == ["k"]
    assert verdict(gate, program(costly), calling("", costly)) == "same"
    assert verdict(gate, calling("", costly), program(costly)) == "same"


def test_a_callees_waste_counts_as_often_as_it_is_called(gate):
    call = "call f, (%rd);\n"
    callee = function(shared(8), "f", ".func", "")
    assert verdict(gate, program(loop(shared(8))), callee + program(loop(call * 3 + shared(1)))) != "better"
    assert verdict(gate, callee + program(call + loop("")), callee + program(loop(call))) == "worse"


def test_a_filter_on_kernels_takes_in_their_callees(gate):
    other = function("", "k2")
    gate.record(other + calling("", shared(1)), counts=COUNTS)
    worse = other + calling("", shared(8))
    assert names(gate.json(worse, "--kernel=k", counts=COUNTS, status=1)["regressions"]) == ["f"]
    gate.check(worse, "--kernel=k2", counts=COUNTS)
    gate.record(calling("", shared(8)), counts=COUNTS)
    gate.check(program(shared(8)), "--kernel=k", counts=COUNTS)


def test_a_renamed_kernel_is_judged_with_its_new_callee(gate):
    stays = function("", "stays")
    gate.record(stays + program(shared(1), name="old"))
    report = gate.json(stays + calling("", shared(8)), "--tolerance=live_peak=off", status=1)
    assert failures(report) == [("k", "wasted_wavefronts", 0, 7)]


def test_a_ratchet_does_not_adopt_code_that_only_an_option_let_pass(gate):
    gate.record(program(shared(1)), counts=COUNTS)
    gate.check(program(shared(8)), "--allow=all", "--ratchet", counts=log(k=24))
    assert " registers=24 " in gate.path.read_text()
    gate.check(program(shared(8)), counts=log(k=24), status=1)


@pytest.mark.parametrize(
    ("option", "config"), [("--dynamic-shared=300K", None), ("-j1", "[all]\ndynamic_shared = 300K\n")]
)
def test_a_launch_that_no_longer_fits_fails_though_the_code_is_the_same(gate, option, config):
    fatbin = CONTAINERS / "zstd.fatbin"
    (gate.folder / "config").write_text(config or "")
    gate.run("baseline", fatbin, "-o", "baseline")
    done = gate.run("check", fatbin, "--baseline=baseline", "--config=config", option, status=1)
    assert "unlaunchable warnings 0 → 1" in done.stdout


def test_a_linked_library_is_judged_by_the_ptx_that_it_carries(gate, tool):
    (gate.folder / "k.cu").write_text(
        "__global__ void k(float *o, float *a) { o[threadIdx.x] = a[threadIdx.x * S]; }\n"
        "__device__ float unused(float x) { return x * x; }\n"
    )
    for stride in (1, 32):
        options = ("-arch=sm_80", "-rdc=true", "-shared", "-Xcompiler=-fPIC", f"-DS={stride}")
        subprocess.run([tool("nvcc"), *options, "k.cu", "-o", f"{stride}.so"], cwd=gate.folder, check=True)
    gate.run("baseline", "1.so", "-o", "baseline")
    assert "in 1 function." in gate.run("check", "1.so", "--baseline=baseline").stdout
    assert "wasted_sectors 0 → 28" in gate.run("check", "32.so", "--baseline=baseline", status=1).stdout


SOURCE = """
extern "C" __global__ void __launch_bounds__(256) add(float *o, const float *a) {
    int i = (blockIdx.x * 256 + threadIdx.x) * 4;
#ifdef BAD
    for (int k = 0; k < 4; k++) o[i + k] = a[i + k] + 1;
#else
    float4 v = *(const float4 *)(a + i);
    *(float4 *)(o + i) = {v.x + 1, v.y + 1, v.z + 1, v.w + 1};
#endif
}
extern "C" __global__ void __launch_bounds__(1024) product(float *c, const float *a, const float *b, int n) {
    int r = threadIdx.x / 32, q = threadIdx.x % 32;
#ifdef BAD
    r = threadIdx.x % 32, q = threadIdx.x / 32;
#endif
    float sum = 0;
    for (int k = 0; k < n; k++)
        sum += a[r * n + k] * b[k * n + q];
    c[r * n + q] += sum;
}
extern "C" __global__ void __launch_bounds__(256) stride(float *o, const float *a) {
#ifdef BAD
    o[threadIdx.x] = a[threadIdx.x * 32];
#else
    o[threadIdx.x] = a[threadIdx.x * 2];
#endif
}
"""


def test_slower_kernels_as_nvcc_builds_them(gate, tool):
    """`stride` keeps all its counts and the size of its code, and must not be passed over for that."""
    (gate.folder / "k.cu").write_text(SOURCE)
    for name, define in (("good", "-DGOOD"), ("bad", "-DBAD")):
        command = [tool("nvcc"), "-arch=sm_80", "-lineinfo", "-fatbin", define, "k.cu", "-o", name]
        subprocess.run(command, cwd=gate.folder, check=True)
    gate.run("baseline", "good", "-o", "baseline")
    gate.run("check", "good", "--baseline", "baseline")
    check = ("check", "bad", "--baseline", "baseline", "--tolerance=registers=off")
    report = gate.ptxstat.json(*check, status=1, cwd=gate.folder)
    first_lines = {
        each["name"]: next(reason["line"] for reason in each["reasons"] if reason["kind"] == "line")
        for each in report["regressions"]
    }
    assert first_lines == {"add": 5, "product": 18, "stride": 23}
    counts = ("registers", "code_bytes")
    assert not [each for each in report["changes"] if each["name"] == "stride" and each["metric"] in counts]
