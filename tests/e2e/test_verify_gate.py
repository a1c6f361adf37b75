"""The findings of verify in baseline, check and diff."""

import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from conftest import HEADER
from gating import Gate, failures, kinds
from racing import BARRIER_IF_N, CALL_OUTSIDE, FIXTURES, OUTSIDE, gemm, launch_of, mirror, racy

BLOCK = "--block=64"
HARMLESS = "st.global.u32 [%at], %t;"
SECOND_RACE = "bar.sync 0; st.shared.u32 [%b], %t;"
DYNAMIC = ".extern .shared .align 4 .b8 s[];\n" + mirror(shared="")


@pytest.fixture
def gate(ptxstat, tmp_path):
    return Gate(ptxstat, tmp_path)


def races(report):
    changes = [change for change in report["changes"] if "rule" in change]
    return [(c["name"], c["rule"], c["old"], c["new"], c["regression"]) for c in changes]


def notes(report):
    return " ".join(note for note in report["notes"] if "verify" in note)


def without_findings(baseline):
    """The same runs with no findings, so that it shows if one is run again."""
    return re.sub(r" findings=.*( verified=.*) sum=\w+", r"\1 sum=edited", baseline)


@pytest.mark.parametrize("barrier", [0, 1])
@pytest.mark.parametrize("launch", [[], launch_of("gemm")], ids=["guessed", "given"])
def test_a_tiled_gemm_that_lost_a_barrier_fails(gate, barrier, launch):
    gate.record(gemm(), *launch)
    assert gate.json(gemm(), *launch)["notes"][1:] == []
    report = gate.json(gemm(barrier), *launch, status=1)
    assert races(report) == [("gemm", "shared-race", 0, 1, True)]
    (story,) = [reason for reason in report["regressions"][0]["reasons"] if reason["kind"] == "finding"]
    assert story["certainty"] == ("definite" if launch else "possible")
    (finding,) = gate.ptxstat.json("verify", gate.folder / "k.ptx", *launch, status=None)["findings"]
    assert [story[key] for key in ("rule", "message", "ptx_line", "other_ptx_line")] == [
        finding[key] for key in ("rule", "message", "line", "other_line")
    ]


@pytest.mark.parametrize("output", ["text", "markdown", "junit"])
def test_every_format_tells_the_story(gate, output):
    shutil.copy(FIXTURES / "gemm.cu", gate.folder)
    gate.record(gemm(), *launch_of("gemm"))
    text = gate.check(gemm(0), *launch_of("gemm"), f"--format={output}", status=1).stdout
    if output == "junit":
        text = ElementTree.fromstring(text).find(".//failure").text
    text = " ".join(text.replace("\\", "").split())
    assert "shared-race findings 0 → 1" in text and "put __syncthreads() after gemm.cu:11" in text
    assert "sum += left[y][i] * right[i][x];" in text and re.search(r"(left|right)\[y\]\[x\] = ", text)


def test_a_finding_that_the_baseline_has_does_not_fail_again(gate):
    gate.record(racy(), BLOCK)
    assert races(gate.json(racy(extra=HARMLESS), BLOCK)) == []
    report = gate.json(racy(extra=SECOND_RACE), BLOCK, status=1)
    assert races(report) == [("k", "shared-race", 1, 2, True)] and "older_findings" in kinds(report)


def test_a_possible_finding_that_becomes_definite_fails(gate):
    gate.record(mirror(barrier=BARRIER_IF_N), BLOCK)
    assert "a possible shared-race finding became definite" in gate.check(racy(), BLOCK, status=1).stdout


def test_a_barrier_that_a_callee_lost_fails_its_kernel(gate):
    caller = mirror(barrier="call wait;")
    gate.record(".func wait() { bar.sync 0; ret; }\n" + caller, BLOCK)
    report = gate.json(".func wait() { ret; }\n" + caller, BLOCK, status=1)
    assert races(report) == [("k", "shared-race", 0, 1, True)]


def test_a_smaller_array_fails_though_no_instruction_changed(gate):
    gate.record(mirror(), BLOCK)
    report = gate.json(mirror(shared=".shared .align 4 .b8 s[128];"), BLOCK, status=1)
    assert {change[1] for change in races(report)} == {"out-of-bounds"}


def test_unchanged_kernels_are_not_run(gate):
    gate.path.write_text(without_findings(gate.record(racy(), BLOCK)))
    moved = "// a comment\n" + racy().replace("%v", "%value")
    gate.check(moved, BLOCK, "--update")
    assert "shared-race:" not in gate.path.read_text()
    gate.check(racy(extra=HARMLESS), BLOCK, status=1)


def test_another_ptxstat_fails_no_unchanged_kernel_and_its_update_runs_all(gate):
    fresh = gate.record(racy(), BLOCK)
    older = re.sub(r"(analyser version=)\S+(.*) sum=\w+", r"\g<1>0.1.9\2 sum=edited", without_findings(fresh))
    gate.path.write_text(older)
    assert races(gate.json(racy(), BLOCK)) == []
    gate.check(racy(), BLOCK, "--update")
    assert gate.path.read_text() == fresh


def test_update_accepts_a_finding_and_writes_what_baseline_would(gate):
    gate.record(mirror("a") + racy("b"), BLOCK)
    gate.check(racy("a") + racy("b"), BLOCK, "--update")
    updated = gate.path.read_text()
    gate.check(racy("a") + racy("b"), BLOCK)
    assert updated == gate.record(racy("a") + racy("b"), BLOCK)


def test_ratchet_keeps_a_race_fixed(gate):
    gate.record(racy(), BLOCK)
    assert races(gate.json(mirror(), BLOCK, "--ratchet")) == [("k", "shared-race", 1, 0, False)]
    gate.check(racy(), BLOCK, status=1)


def test_a_race_that_is_only_out_of_sight_is_no_gain(gate):
    before = gate.record(OUTSIDE + racy(), BLOCK)
    report = gate.json(OUTSIDE + mirror(barrier=CALL_OUTSIDE), BLOCK, "--ratchet")
    assert races(report) == [] and "can no longer finish k" in notes(report)
    assert gate.path.read_text() == before


def test_a_kernel_that_became_incomplete_is_named_and_fails_only_under_a_denied_rule(gate):
    gate.record(OUTSIDE + mirror(), BLOCK)
    changed = OUTSIDE + mirror(extra=CALL_OUTSIDE)
    assert re.search("can no longer finish k .*outside has no body", notes(gate.json(changed, BLOCK)))
    done = gate.check(changed, BLOCK, config="[all]\ndeny_new_findings = shared-race\n", status=2)
    assert "can no longer finish k" in done.stderr


def test_a_changed_kernel_with_no_launch_is_not_passed_in_silence(gate):
    gate.record(mirror())
    assert "--block" in notes(gate.json(mirror(extra=HARMLESS)))


def test_a_new_kernel_fails_on_a_definite_finding_or_a_denied_one(gate):
    gate.record(mirror("old"), BLOCK)
    assert races(gate.json(mirror("old") + racy(), BLOCK, status=1)) == [("k", "shared-race", 0, 1, True)]
    suspect = mirror("old") + mirror(barrier=BARRIER_IF_N)
    assert "verify has findings in k" in notes(gate.json(suspect, BLOCK))
    gate.check(suspect, BLOCK, config="[all]\ndeny_new_findings = shared-race\n", status=1)


def test_a_new_name_neither_excuses_a_finding_nor_makes_one_new(gate):
    gate.record(mirror("kept") + racy("before"), BLOCK)
    assert notes(gate.json(mirror("kept") + racy("after"), BLOCK)) == ""
    gate.record(mirror("kept") + mirror("before", extra=HARMLESS), BLOCK)
    report = gate.json(mirror("kept") + mirror("after", BARRIER_IF_N), BLOCK, status=1)
    assert races(report) == [("after", "shared-race", 0, 1, True)]


def test_a_kernel_that_took_the_body_of_a_faulty_one_gets_its_story(gate):
    gate.record(mirror("a") + racy("b"), BLOCK)
    report = gate.json(racy("a") + racy("b"), BLOCK, status=1)
    assert races(report) == [("a", "shared-race", 0, 1, True)] and "finding" in kinds(report)


def test_a_launch_with_other_values_is_a_change(gate):
    gate.record(DYNAMIC, BLOCK, "--dynamic-shared=256")
    assert races(gate.json(DYNAMIC, config="[all]\nblock = 64\ndynamic_shared = 256\n")) == []
    report = gate.json(DYNAMIC, BLOCK, "--dynamic-shared=128", status=1)
    assert {change[1] for change in races(report)} == {"out-of-bounds"} and "launch" in kinds(report)


def test_a_fuller_launch_fails_no_unchanged_code(gate):
    gate.record(DYNAMIC, BLOCK)
    assert "finds more in the unchanged code of k" in notes(gate.json(DYNAMIC, BLOCK, "--dynamic-shared=128"))
    gate.record(racy())
    assert failures(gate.json(racy(extra=HARMLESS), BLOCK)) == []


def test_a_launch_is_judged_though_the_machine_code_is_the_same(gate, tool):
    (gate.folder / "k.ptx").write_text(HEADER + DYNAMIC)
    command = [tool("nvcc"), "-fatbin", "-gencode=arch=compute_90,code=[sm_90,compute_90]", "k.ptx"]
    subprocess.run([*command, "-Xfatbin=-compress-all"], cwd=gate.folder, check=True)
    gate.run("baseline", "k.fatbin", BLOCK, "--dynamic-shared=256", "-o", "baseline")
    for size, status in (256, 0), (128, 1):
        gate.run("check", "k.fatbin", "--baseline=baseline", BLOCK, f"--dynamic-shared={size}", status=status)


@pytest.mark.parametrize("is_format_1", [False, True])
def test_a_baseline_that_never_verified_raises_no_alarm_and_says_so(gate, is_format_1):
    baseline = gate.record(racy("same") + racy(), BLOCK, "--no-verify")
    assert "verified=" not in baseline and "shared-race" not in baseline
    if is_format_1:
        gate.path.write_text(baseline.replace("ptxstat-baseline 2", "ptxstat-baseline 1"))
    assert notes(gate.json(racy("same") + racy(), BLOCK)).count("verdict") == 0
    changed = racy("same") + racy(extra=HARMLESS)
    assert "the baseline has no verdict of verify for k (sm_90)," in notes(gate.json(changed, BLOCK))
    gate.check(changed, BLOCK, "--update")
    gate.check(racy("same") + racy(extra=SECOND_RACE), BLOCK, status=1)


def test_a_check_that_does_not_verify_says_so(gate):
    gate.record(mirror(), BLOCK)
    assert "verify did not run k" in notes(gate.json(racy(), BLOCK, "--no-verify"))
    config = "[all]\ndeny_new_findings = deadlock\n"
    assert "--no-verify" in gate.check(racy(), BLOCK, "--no-verify", config=config, status=2).stderr


def test_a_rule_can_be_allowed(gate):
    gate.record(mirror("a") + mirror("b"), BLOCK)
    both = racy("a") + racy("b")
    for rule, status in ("shared-race", 0), ("all", 0), ("deadlock", 1):
        gate.check(both, BLOCK, "--allow", rule, status=status)
    for key in "allow_new_findings = shared-race", "ignore = true":
        report = gate.json(both, BLOCK, config=f"[kernel a]\n{key}\n", status=1)
        assert races(report) == [("b", "shared-race", 0, 1, True)]


def test_a_denied_rule_needs_no_baseline(gate):
    inputs = gate.inputs(racy(), config="[all]\ndeny_new_findings = shared-race\n")
    assert "shared-race" in gate.run("check", *inputs, BLOCK, status=1).stdout
    gate.run("check", "k.ptx", BLOCK, "--limit=local_bytes=0")


def test_diff_compares_the_findings_of_inputs_baselines_and_databases(gate):
    for name, text in ("old", mirror("a") + racy("b")), ("new", racy("a") + mirror("b")):
        (gate.folder / f"{name}.ptx").write_text(HEADER + text)
        gate.run("baseline", f"{name}.ptx", BLOCK, "-o", f"{name}.baseline")
        gate.run("index", f"{name}.ptx", BLOCK, "--verify", "--db", f"{name}.db")

    def diff(*sides):
        return gate.ptxstat.json("diff", *sides, BLOCK, cwd=gate.folder)

    for sides in (
        ("old.ptx", "new.ptx", "--verify"),
        ("old.baseline", "new.ptx", "--verify"),
        ("old.baseline", "new.baseline"),
        ("old.db", "new.db"),
        ("old.baseline", "new.db"),
    ):
        assert races(diff(*sides)) == [("a", "shared-race", 0, 1, True), ("b", "shared-race", 1, 0, False)]
    assert races(diff("old.ptx", "new.ptx")) == []
    assert "only one side of 2" in notes(diff("old.baseline", "new.ptx"))
    text = gate.run("diff", "old.db", "new.db").stdout
    assert "Findings of verify that changed: 2" in text and "__sync" in text
