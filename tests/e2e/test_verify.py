"""verify on kernels with known bugs, and its command line."""

import json
import os
import re
import shutil

import pytest
from conftest import HEADER, ROOT
from racing import BARRIER_IF_N, CALL_OUTSIDE, FIXTURES, OUTSIDE, gemm, launch_of, line_of, mirror, racy

SOURCES = sorted(FIXTURES.glob("*.cu"))
EXPECTED = [
    (source.stem, *pair.split("="))
    for source in SOURCES
    for line in re.findall(r"^// expect: (.*)", source.read_text(), re.M)
    for pair in line.split()
]


def verify_fixture(ptxstat, name, kernel, *more):
    return ptxstat.json(
        "verify", FIXTURES / f"{name}.ptx", "--kernel", kernel, *launch_of(name), *more, status=None
    )


def verdicts(report):
    return {kernel["name"]: kernel["verdict"] for kernel in report["kernels"]}


@pytest.mark.parametrize(("name", "kernel", "rules"), EXPECTED)
def test_a_bug_is_found_under_its_rule_and_its_fix_is_clean(ptxstat, name, kernel, rules):
    report = verify_fixture(ptxstat, name, kernel)
    found = {finding["rule"] for finding in report["findings"]}
    if rules == "none":
        assert (found, verdicts(report)) == (set(), {kernel: "clean"})
    else:
        assert found and found <= set(rules.split("|"))


@pytest.mark.parametrize("source", [s for s in SOURCES if "// here" in s.read_text()], ids=lambda s: s.stem)
def test_a_finding_names_the_lines_that_are_to_blame(ptxstat, source):
    marked = {n for n, line in enumerate(source.read_text().splitlines(), 1) if line.endswith("// here")}
    (finding,) = verify_fixture(ptxstat, source.stem, "bad")["findings"]
    assert finding["certainty"] == "definite"
    assert marked <= {thread["location"]["line"] for thread in finding["threads"]} | set(
        map(int, re.findall(r"\.cu:(\d+)", finding["message"]))
    )


def test_the_shared_kernels_are_among_these(shared):
    theirs = [path for path in (shared / "kernels").glob("*.cu") if "// expect:" in path.read_text()]
    assert theirs and [path.name for path in theirs if not (FIXTURES / path.name).exists()] == []


def test_a_story_names_the_element_the_threads_and_the_lines(ptxstat):
    (finding,) = verify_fixture(ptxstat, "tiles", "transpose")["findings"]
    assert (finding["variable"], finding["element"]) == ("tile", "tile[3][17]")
    assert finding["offset"] == 4 * (3 * 32 + 17)
    assert [(each["action"], each["thread"], each["location"]["line"]) for each in finding["threads"]] == [
        ("reads", [0, 0, 0], 7),
        ("writes", [17, 3, 0], 6),
    ]
    assert [each["line"] for each in finding["threads"]] == [finding["line"], finding["other_line"]]
    assert "__syncthreads() after tiles.cu:6 and before tiles.cu:7" in finding["remedy"]


def test_the_lines_of_source_are_quoted(ptxstat, tmp_path):
    for name in "tiles.cu", "tiles.ptx":
        shutil.copy(FIXTURES / name, tmp_path)
    text = ptxstat("verify", "tiles.ptx", "--kernel=transpose", "--block=32,8", cwd=tmp_path, status=1).stdout
    assert text.startswith(
        "faulty     transpose in tiles.ptx (sm_80)\ntiles.cu:7:5: error: thread (0,0) reads"
    )
    assert text.endswith("1 kernel: 1 faulty\n") and "[shared-race]\n" in text
    assert re.findall(r"^ +(\d+) \| (\S+)", text, re.M) == [
        ("6", "tile[threadIdx.y][threadIdx.x]"),
        ("7", "if"),
    ]
    assert "note:" not in text
    os.utime(tmp_path / "tiles.cu", ((tmp_path / "tiles.ptx").stat().st_mtime + 3600,) * 2)
    text = ptxstat("verify", "tiles.ptx", "--kernel=transpose", "--block=32,8", cwd=tmp_path, status=1).stdout
    assert " | " not in text and " ".join(text.split()).count("tiles.cu is newer than the build") == 1


@pytest.mark.parametrize("has_lines", [True, False])
def test_a_bug_is_one_finding_however_often_it_is_unrolled(ptxstat, has_lines):
    text = (FIXTURES / "tiles.ptx").read_text()
    assert text.count("bar.sync") == 8
    text = text if has_lines else re.sub(r"^\s*\.loc.*\n", "", text, flags=re.M)
    report = ptxstat.json("verify", "-", "--kernel=unrolled", "--block=32,8", input=text, status=1)
    (finding,) = report["findings"]
    assert finding["copies"] > 1


@pytest.mark.parametrize("barrier", [0, 1])
def test_a_missing_barrier_is_definite_only_with_a_launch(ptxstat, barrier):
    given = ptxstat.json("verify", "-", *launch_of("gemm"), input=gemm(barrier), status=1)
    guessed = ptxstat.json("verify", "-", input=gemm(barrier))
    (definite,), (possible,) = given["findings"], guessed["findings"]
    assert (definite["certainty"], definite["severity"], definite["guess"]) == ("definite", "error", None)
    assert (possible["certainty"], possible["severity"]) == ("possible", "warning")
    assert "the block is 16,16" in possible["guess"] and possible["guess"] in possible["message"]
    assert (verdicts(given), verdicts(guessed)) == ({"gemm": "faulty"}, {"gemm": "suspect"})
    assert [report["kernels"][0]["block_is_guessed"] for report in (given, guessed)] == [False, True]


KERNELS = {
    "clean": mirror("clean"),
    "incomplete": mirror("incomplete", extra=CALL_OUTSIDE),
    "suspect": mirror("suspect", BARRIER_IF_N),
    "faulty": racy("faulty"),
}


@pytest.mark.parametrize(
    ("verdict", "statuses"),
    [("clean", [0, 0, 0]), ("incomplete", [0, 0, 1]), ("suspect", [0, 1, 0]), ("faulty", [1, 1, 1])],
)
def test_the_exit_status_follows_the_verdict_and_what_is_denied(ptxstat, ptx_file, verdict, statuses):
    path = ptx_file(OUTSIDE + KERNELS[verdict])
    for denied, status in zip([[], ["--deny=possible"], ["--deny=incomplete"]], statuses, strict=True):
        report = ptxstat.json("verify", path, "--block=64", *denied, status=status)
        assert verdicts(report) == {verdict: verdict}
        assert (report["kernels"][0]["reason"] is not None) == (verdict == "incomplete")


def test_the_json_gives_both_lines_of_ptx(ptxstat, ptx_file):
    path = ptx_file(racy())
    report = ptxstat.json("verify", path, "--block=64", status=1)
    wanted = {"rule": "shared-race", "certainty": "definite", "severity": "error", "source": str(path)}
    wanted |= {"function": "k", "line": line_of(path, "read"), "other_line": line_of(path, "write")}
    (finding,), (kernel,) = report["findings"], report["kernels"]
    assert report["format_version"] == 1 and wanted.items() <= finding.items()
    wanted = {"name": "k", "target": "sm_90", "source": str(path), "reason": None, "block": [64, 1, 1]}
    assert wanted.items() <= kernel.items()


def test_sarif_has_the_rule_and_both_places(ptxstat, ptx_file, tmp_path):
    path = ptx_file(racy())
    done = ptxstat("verify", path.name, "--block=64", "--format=sarif", cwd=tmp_path, status=1)
    (run,) = json.loads(done.stdout)["runs"]
    (result,) = run["results"]
    assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"] == "shared-race"
    assert result["level"] == "error"
    places = [place["physicalLocation"] for place in result["locations"] + result["relatedLocations"]]
    assert {(place["artifactLocation"]["uri"], place["region"]["startLine"]) for place in places} == {
        (path.name, line_of(path, "read")),
        (path.name, line_of(path, "write")),
    }


def test_lint_and_verify_have_their_own_rules(ptxstat, ptx_file):
    own, of_lint = (
        {rule["rule"] for rule in ptxstat.json(command, "--list-rules")["rules"]}
        for command in ("verify", "lint")
    )
    assert len(own) == 9 and not own & of_lint
    assert "ptxstat verify" in ptxstat("lint", ptx_file(racy()), "--deny=shared-race", status=2).stderr


@pytest.mark.parametrize("output", ["text", "json", "sarif"])
def test_the_output_is_the_same_for_any_number_of_threads(ptxstat, output):
    one, several = (
        ptxstat("verify", FIXTURES, "--block=128", f"--format={output}", "-j", jobs, status=1).stdout
        for jobs in (1, 5)
    )
    assert one == several and "shared-race" in one


@pytest.mark.parametrize(
    ("kernel", "given", "flag", "value"),
    [
        (mirror(), [], "--block", "64"),
        (
            ".extern .shared .align 4 .b8 s[];\n" + mirror(shared=""),
            ["--block=64"],
            "--dynamic-shared",
            "256",
        ),
        (mirror(extra="again: bar.sync 0; sub.u32 %n, %n, 1; setp.ne.u32 %p, %n, 0; @%p bra again;"),
         ["--block=64"], "--arg", "1=3"),
        (mirror(extra="again: bar.sync 0; sub.u32 %n, %n, 1; setp.ne.u32 %p, %n, 0; @%p bra again;"),
         ["--block=64", "--arg=1=200000", "--steps=1"], "--steps", "100"),
    ],
    ids=["block", "dynamic-shared", "arg", "steps"],
)  # fmt: skip
def test_an_incomplete_verdict_names_the_flag_that_settles_it(ptxstat, ptx_file, kernel, given, flag, value):
    path = ptx_file(kernel)
    (before,) = ptxstat.json("verify", path, *given)["kernels"]
    assert before["verdict"] == "incomplete" and flag in before["reason"]
    assert verdicts(ptxstat.json("verify", path, *given, flag, value)) == {"k": "clean"}


def test_an_incomplete_verdict_names_its_line(ptxstat, ptx_file):
    path = ptx_file(OUTSIDE + mirror(extra=CALL_OUTSIDE + " // call"))
    (kernel,) = ptxstat.json("verify", path, "--block=64")["kernels"]
    assert kernel["reason_line"] == line_of(path, "call") and "outside" in kernel["reason"]


def test_a_kernel_without_ptx_is_incomplete(ptxstat):
    cubin = ROOT / "tests/fixtures/patterns/patterns.cubin"
    kernels = ptxstat.json("verify", cubin)["kernels"]
    assert kernels and all(k["verdict"] == "incomplete" and "no PTX" in k["reason"] for k in kernels)
    ptxstat("verify", cubin, "--deny=incomplete", status=1)


def test_a_damaged_kernel_is_incomplete_and_hides_no_other(ptxstat, ptx_file):
    path = ptx_file(mirror("broken", extra="add.s32 %t, , ;") + racy("faulty"))
    report = ptxstat.json("verify", path, "--block=64", status=2)
    assert verdicts(report) == {"broken": "incomplete", "faulty": "faulty"}


def test_wrong_usage_is_status_2(ptxstat, ptx_file):
    path = ptx_file(mirror())
    for wrong in (
        [],
        [path, "--deny=all"],
        [path, "--steps=0"],
        [path, "--kernel=absent"],
        [path, "--arg=9=1"],
    ):
        assert ptxstat("verify", *wrong, status=2).stderr


def test_a_users_text_cannot_drive_the_terminal(ptxstat, tmp_path):
    path = tmp_path / "a\x1b[2J\n.ptx"
    text = racy().replace("st.shared", ".loc 1 3 1\nst.shared") + '.file 1 "b\x1b[31m%s%n.cu"\n'
    path.write_text(HEADER + text)
    for command, status in ("verify", 1), ("explain", 0):
        printed = ptxstat(command, path, "--block=64", status=status).stdout
        assert "\x1b" not in printed and "%s%n.cu:3" in printed
    (finding,) = ptxstat.json("verify", path, "--block=64", status=1)["findings"]
    assert finding["source"] == str(path)
    assert json.loads(ptxstat("verify", path, "--block=64", "--format=sarif", status=1).stdout)["runs"]


def test_a_misaligned_vector_is_no_bank_conflict(ptxstat):
    arguments = FIXTURES / "one-bug-each.ptx", "--kernel=misaligned_vector", "--block=256"
    assert ptxstat.json("lint", *arguments)["findings"] == []
    (kernel,) = ptxstat.functions(*arguments)
    shared = [
        (site["bytes"], site["conflict_ways"]) for site in kernel["access_sites"] if site["space"] == "shared"
    ]
    assert shared == [(16, None), (4, 1)]


@pytest.mark.parametrize(("guard", "is_known"), [("", False), ("@%p", True)])
def test_only_the_active_lanes_can_misalign_an_access(ptxstat, ptx_file, guard, is_known):
    """Every fourth lane is at a multiple of 16 bytes."""
    store = f"""and.b32 %v, %t, 3; setp.eq.u32 %p, %v, 0; mad.lo.u32 %a, %t, 4, %b;
                {guard} st.shared.v4.u32 [%a], {{%t, %t, %t, %t}};"""
    (kernel,) = ptxstat.functions(ptx_file(mirror(extra=store)), "--block=64")
    assert (kernel["access_sites"][-1]["conflict_ways"] is not None) == is_known


@pytest.mark.parametrize(
    ("kernel", "reason"), [("lock", "a lock or a flag"), ("flag", "a lock or a flag"), ("padded", "may use")]
)
def test_a_correct_idiom_that_is_not_followed_has_no_finding(ptxstat, kernel, reason):
    report = verify_fixture(ptxstat, "idioms", kernel)
    assert (report["findings"], verdicts(report)) == ([], {kernel: "incomplete"})
    assert reason in report["kernels"][0]["reason"]


def test_sums_of_an_unknown_length_only_possibly_differ(ptxstat):
    for arguments, certainty in ([], "possible"), (["--arg=2=8"], "definite"):
        (finding,) = verify_fixture(ptxstat, "idioms", "own_sums", *arguments)["findings"]
        assert finding["certainty"] == certainty


@pytest.mark.parametrize("kernel", ["sum_of_warps", "asserted_block"])
def test_a_guessed_block_does_not_hide_a_missing_barrier(ptxstat, kernel):
    (finding,) = ptxstat.json("verify", FIXTURES / "idioms.ptx", "--kernel", kernel)["findings"]
    assert (finding["rule"], finding["guess"]) == ("shared-race", "the block is 256")


def test_a_race_between_warps_is_not_advised_syncwarp(ptxstat, ptx_file):
    launch = ["--block=256", "--dynamic-shared=1K"]
    halving = verify_fixture(ptxstat, "idioms", "halving_sum", *launch)
    tiled = ptxstat.json("verify", ptx_file(gemm(1), header=""), *launch_of("gemm"), status=1)
    for (finding,) in halving["findings"], tiled["findings"]:
        assert "__syncthreads()" in finding["remedy"]


def test_too_little_dynamic_memory_is_one_finding(ptxstat):
    findings = verify_fixture(ptxstat, "idioms", "halving_sum", "--dynamic-shared=128")["findings"]
    (remedy,) = [finding["remedy"] for finding in findings if finding["rule"] == "out-of-bounds"]
    assert "more dynamic shared memory" in remedy


@pytest.mark.parametrize(("value", "status"), [("1.5", 2), (2**32, 2), (-(2**31) - 1, 2), (-(2**31), 0)])
def test_an_argument_must_fit_its_integer(ptxstat, ptx_file, value, status):
    done = ptxstat("verify", ptx_file(mirror()), "--block=64", f"--arg=1={value}", status=status)
    assert ("does not fit" in done.stderr) == bool(status)


@pytest.mark.parametrize("bounds", [".reqntid 262144", ".reqntid 64 .reqnctapercluster 4096"])
def test_a_shape_that_no_gpu_allows_is_not_run(ptxstat, ptx_file, bounds):
    (kernel,) = ptxstat.json("verify", ptx_file(mirror(bounds=bounds)), status=None)["kernels"]
    assert (kernel["verdict"], kernel["steps"]) == ("incomplete", 0)


def test_a_race_with_a_callee_speaks_of_no_next_iteration(ptxstat, ptx_file):
    text = """.shared .align 4 .b8 s[256];
    .func peek(.reg .b64 %out) { .reg .b32 %a, %b, %v;
        .loc 1 2 1
        mov.u32 %a, %tid.x; xor.b32 %a, %a, 63; mov.u32 %b, s; mad.lo.u32 %a, %a, 4, %b;
        ld.shared.u32 %v, [%a];
        st.global.u32 [%out], %v; ret; }
    .entry k(.param .u64 out) { .reg .b32 %t, %a; .reg .b64 %o;
        .loc 1 7 1
        mov.u32 %t, %tid.x; mov.u32 %a, s; mad.lo.u32 %a, %t, 4, %a; st.shared.u32 [%a], %t;
        ld.param.u64 %o, [out]; mad.wide.u32 %o, %t, 4, %o;
        call peek, (%o); ret; }
    .file 1 "k.cu"
    """
    said = " ".join(ptxstat("verify", ptx_file(HEADER + text), "--block=64", status=1).stdout.split())
    assert "fix: put __syncthreads() after k.cu:7 and before k.cu:2" in said


def test_a_run_with_no_kernel_warns_and_is_incomplete(ptxstat, ptx_file):
    empty, helper = ptx_file("", "empty.ptx"), ptx_file(".visible .func helper() { ret; }", "helper.ptx")
    kernel = ptx_file(".entry k() { ret; }")
    for inputs in [empty], [helper], [helper, kernel, "--kernel=helper"]:
        assert "no kernel to verify" in ptxstat("verify", *inputs).stderr
        ptxstat("verify", *inputs, "--deny=incomplete", status=1)
    assert ptxstat.json("verify", empty)["kernels"] == []
    assert not ptxstat("verify", empty, helper, kernel, "--deny=incomplete").stderr


def test_a_part_of_an_array_that_nvcc_split_has_its_name_in_the_source(ptxstat):
    kernel = """.entry k() { .reg .b32 %t; .shared .f32 _ZZ1kPfE4sums_$_2;
        mov.u32 %t, %tid.x; st.shared.u32 [_ZZ1kPfE4sums_$_2], %t; ret; }"""
    (finding,) = ptxstat.json("verify", "-", "--block=64", input=HEADER + kernel, status=1)["findings"]
    assert finding["element"] == "part 2 of sums"
