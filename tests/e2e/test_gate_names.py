"""No regression hides behind a name, a target or a file."""

import json
import shutil

import pytest
from conftest import HEADER
from gating import CONTAINERS, MMA, Gate, failures, kernel, kinds, names


@pytest.fixture
def gate(ptxstat, tmp_path):
    return Gate(ptxstat, tmp_path)


def for_target(target, *functions):
    return HEADER.replace("sm_90", target) + "".join(functions)


@pytest.mark.parametrize(("old", "new"), [("sm_90", "sm_90a"), ("sm_90a", "sm_90"), ("sm_100a", "sm_100f")])
def test_a_targets_suffix_does_not_part_a_pair(gate, old, new):
    gate.record(for_target("sm_80", kernel()) + for_target(old, kernel(), kernel("big", 90)))
    report = gate.json(
        for_target("sm_80", kernel()) + for_target(new, kernel(held=9), kernel("big", 90)), status=1
    )
    assert failures(report) == [("k", "live_peak", 6, 11)] and report["lost_targets"] == []
    assert {each["old_target"] for each in report["renamed"]} == {old}


def test_equal_suffixes_pair_first(gate):
    both = for_target("sm_90", kernel()) + for_target("sm_90a", kernel(held=9))
    gate.record(both)
    assert gate.json(both)["renamed"] == []


@pytest.mark.parametrize("lost", ["sm_80", "sm_90a"])
def test_losing_a_whole_target_fails(gate, lost):
    kept = for_target("sm_90", kernel())
    gate.record(kept + for_target(lost, kernel(), kernel("other")))
    assert gate.json(kept, status=1)["lost_targets"] == [{"target": lost, "functions": 2}]
    for form in ("text", "markdown", "junit"):
        assert f"no longer any code for {lost}" in gate.check(
            kept, "--format", form, status=1
        ).stdout.replace("\\", "")
    gate.check(kept, "--target", "sm_90")
    gate.check(kept, "--ratchet", status=1)
    gate.check(kept, "--update")
    gate.check(kept)


# Each instance, before and after. gemm<float> and gemm<int> start each list but the last two.
TEMPLATES = {
    "appended": (["If", "Ii"], ["IfLb0E", "IiLb0E"]),
    "prepended": (["If", "Ii"], ["ILi4Ef", "ILi4Ei"]),
    "dropped": (["IfLb0E", "IiLb0E"], ["If", "Ii"]),
    "nested": (["I1SIfE", "I1SIiE"], ["I1SIfLb0EE", "I1SIiLb0EE"]),
    "one a prefix of the other": (["Iff", "If"], ["IffLb0E", "IfLb0E"]),
    "the same words": (["ILi1ELi2E", "ILi2ELi1E"], ["ILi1ELi2ELi1E", "ILi2ELi1ELi1E"]),
}


@pytest.mark.parametrize("case", TEMPLATES)
def test_added_template_arguments_do_not_part_a_pair(gate, case):
    old, new = ([f"_Z4gemm{arguments}EvPv" for arguments in side] for side in TEMPLATES[case])
    gate.record(kernel(old[0], 4) + kernel(old[1], 60))
    report = gate.json(kernel(new[0], 9) + kernel(new[1], 59), status=1)
    assert failures(report) == [(new[0], "live_peak", 6, 11)] and report["added"] == report["removed"] == []


def test_of_two_instances_for_one_that_with_the_old_body_is_the_old_one_or_else_the_costlier(gate):
    gate.record(kernel("_Z4gemmIfEvPv", 5))
    report = gate.json(kernel("_Z4gemmIfLb0EEvPv", 5) + kernel("_Z4gemmIfLb1EEvPv", 60))
    assert names(report["added"]) == ["_Z4gemmIfLb1EEvPv"]
    gate.check(kernel("_Z4gemmIfLb0EEvPv", 60) + kernel("_Z4gemmIfLb1EEvPv", 4), status=1)


def test_functions_that_were_only_renamed_pass(gate):
    def functions(prefix):
        capped = kernel(prefix + "capped", 60).replace("p)\n", "p) .maxnreg 24\n")
        return kernel("stays") + kernel(prefix + "large", 90) + capped

    gate.record(functions("old_"))
    gate.check(functions("new_"))


def test_a_filter_finds_the_baselines_target_under_another_suffix(gate):
    gate.record(for_target("sm_90", kernel()))
    gate.check(for_target("sm_90a", kernel(held=9)), "--target=sm_90a", status=1)


@pytest.mark.parametrize(
    ("added", "expected"),
    [
        (kernel("c", 21), [("c", "live_peak", 22, 23)]),
        (kernel("c", 20), []),
        (kernel("c", 2, extra=".local .b8 a[8];"), [("c", "local_bytes", 0, 8)]),
        (kernel("c", 90, kind=".func"), []),
        (for_target("sm_100", kernel("c", 90)), []),
    ],
)
def test_an_added_function_that_is_worse_than_all_the_removed_fails(gate, added, expected):
    gate.record(kernel("stays") + kernel("a", 4) + kernel("b", 20))
    report = gate.json(HEADER + kernel("stays") + added, status=len(expected))
    assert failures(report) == expected and names(report["added"]) == ["c"]
    assert not expected or "replaces_removed" in kinds(report)
    gate.check(HEADER + kernel("stays") + added, "--update")


def test_a_renamed_kernel_may_not_lose_its_tensor_instructions(gate):
    gate.record(kernel("stays") + kernel("gemm", extra=MMA))
    assert failures(gate.json(kernel("stays") + kernel("gemm_v2"), status=1)) == [
        ("gemm_v2", "tensor_ops", 1, 0)
    ]


class Tree:
    """A folder with a kernel `k` in each file."""

    def __init__(self, gate, folder="build"):
        self.gate, self.folder = gate, folder

    def write(self, files):
        shutil.rmtree(self.gate.folder / self.folder, ignore_errors=True)
        for name, held in files.items():
            path = self.gate.folder / self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(HEADER + kernel(held=held))
        return self.folder

    def record(self, files):
        self.gate.run("baseline", self.write(files), "-o", "baseline")
        return self.gate.path.read_text()

    def grown(self, files, *options):
        done = self.gate.run(
            "check", self.write(files), "--baseline=baseline", "--format=json", *options, status=None
        )
        report = json.loads(done.stdout)
        assert report["errors"] == []
        return [
            (c["source"].removeprefix(self.folder + "/"), c["old"] - 2)
            for c in report["changes"]
            if c["regression"]
        ]


@pytest.mark.parametrize(
    ("old", "new", "grown"),
    [
        ({"a.ptx": 60, "b.ptx": 4}, {"a.ptx": 60, "b.ptx": 9}, [("b.ptx", 4)]),
        ({"a.ptx": 60, "b.ptx": 4}, {"a.ptx": 4, "b.ptx": 60}, [("b.ptx", 4)]),
        ({"a.ptx": 60, "b.ptx": 4}, {"a.ptx": 60, "b.ptx": 60}, [("a.ptx", 4)]),
        ({"a.ptx": 60, "b.ptx": 4}, {"b.ptx": 9}, [("b.ptx", 4)]),
        ({"a/k.ptx": 60, "b/k.ptx": 4}, {"b/k.ptx": 9}, [("b/k.ptx", 4)]),
        ({"k.ptx": 4, "b/k.ptx": 60}, {"k.ptx": 9, "b/k.ptx": 5}, [("k.ptx", 4)]),
        ({"a.ptx": 60, "b.ptx": 4}, {"c.ptx": 59, "d.ptx": 9}, [("d.ptx", 4)]),
        ({"a.ptx": 4, "b.ptx": 4}, {"a.ptx": 4, "b.ptx": 9}, [("b.ptx", 4)]),
        ({"1/k.ptx": 4}, {"1/k.ptx": 4, "2/k.ptx": 9}, [("2/k.ptx", 4)]),
        ({"a.ptx": 60, "b.ptx": 4}, {"c.ptx": 4, "d.ptx": 60}, []),
        ({"a.ptx": 60, "b.ptx": 4}, {"a.ptx": 60}, []),
        ({"a.ptx": 4}, {"a.ptx": 4, "b.ptx": 60}, []),
    ],
)
def test_kernels_of_one_name_in_different_files_are_kept_apart(gate, old, new, grown):
    assert Tree(gate, "elsewhere").record(old) == Tree(gate).record(old)
    assert Tree(gate).grown(new) == grown


def test_updating_one_file_keeps_its_namesake(gate):
    tree = Tree(gate)
    tree.record({"a/k.ptx": 60, "b/k.ptx": 4})
    tree.grown({"a/k.ptx": 70, "b/k.ptx": 9}, "--source", "*b/k.ptx", "--update")
    assert gate.path.read_text() == tree.record({"a/k.ptx": 60, "b/k.ptx": 9})


@pytest.mark.parametrize("option", ["--update", "--ratchet"])
def test_a_gain_in_one_file_leaves_the_same_code_in_another_gated(gate, option):
    tree = Tree(gate)
    tree.record({"a.ptx": 8, "b.ptx": 8})
    tree.grown({"a.ptx": 4, "b.ptx": 8}, "--source", "*a.ptx", option)
    assert tree.grown({"a.ptx": 4, "b.ptx": 8}) == []
    assert tree.grown({"a.ptx": 4, "b.ptx": 9}) == [("b.ptx", 8)]


@pytest.mark.parametrize("option", ["--update", "--ratchet"])
def test_a_new_file_under_a_filter_does_not_replace_another_files_record(gate, option):
    tree = Tree(gate)
    tree.record({"a.ptx": 60, "b.ptx": 8})
    now = {"a.ptx": 60, "b.ptx": 8, "n.ptx": 4}
    tree.grown(now, "--source", "*n.ptx", option)
    assert tree.grown(now) == [] and tree.grown(now | {"a.ptx": 61}) == [("a.ptx", 60)]


def test_a_file_is_known_from_any_working_directory(gate):
    tree = Tree(gate)
    tree.record({"x/k.ptx": 8, "y/k.ptx": 99})
    tree.write({"x/k.ptx": 90})
    gate.ptxstat("check", "k.ptx", "--baseline", gate.path, cwd=gate.folder / "build/x", status=1)


def test_the_same_code_in_two_files_is_one_function(gate):
    shutil.copy(CONTAINERS / "zstd.fatbin", gate.folder / "copy.fatbin")
    one, two = (
        gate.ptxstat.json(
            "check", *inputs, "--limit=registers=255", "--baseline=-", input=baseline, cwd=gate.folder
        )
        for baseline in [gate.run("baseline", "copy.fatbin", "-o", "-").stdout]
        for inputs in (["copy.fatbin"], ["copy.fatbin", CONTAINERS / "plain.fatbin"])
    )
    assert one == two and one["compared"] > 0


def triton_cache(gate, sizes):
    shutil.rmtree(gate.folder / "cache", ignore_errors=True)
    for tile, held in sizes.items():
        folder = gate.folder / f"cache/{tile}-{held}"
        folder.mkdir(parents=True)
        (folder / "k.ptx").write_text(HEADER + kernel(held=held))
        (folder / "k.json").write_text(
            json.dumps({"num_warps": 4, "num_stages": 3, "shared": 0, "name": "k"})
        )
        (folder / "k.ttir").write_text(f"%0 = tt.load %p : tensor<{tile}x!tt.ptr<f32>>\n")
    return "cache"


def test_triton_configurations_that_differ_only_in_tile_size(gate):
    gate.run("baseline", triton_cache(gate, {128: 4, 1024: 60}), "-o", "baseline")
    done = gate.run("check", triton_cache(gate, {128: 9, 1024: 60}), "--baseline", "baseline", status=1)
    assert "tiles=128)" in done.stdout and "live_peak 6 → 11" in done.stdout
    gate.run("check", triton_cache(gate, {128: 4, 1024: 60, 4096: 90}), "--baseline", "baseline")


def test_a_stale_triton_entry_does_not_hide_its_successor(gate):
    gate.run("baseline", triton_cache(gate, {128: 4}), "-o", "baseline")
    edited = shutil.copytree(gate.folder / "cache/128-4", gate.folder / "cache/edited")
    (edited / "k.ptx").write_text(HEADER + kernel(held=90))
    (edited / "k.json").write_text(json.dumps({"num_warps": 4, "num_stages": 3, "shared": 512, "name": "k"}))
    assert "live_peak 6 → 92" in gate.run("check", "cache", "--baseline", "baseline", status=1).stdout


def test_triton_configurations_pair_when_an_edit_adds_a_shape(gate):
    gate.run("baseline", triton_cache(gate, {128: 4, 1024: 60}), "-o", "baseline")
    triton_cache(gate, {128: 9, 1024: 60})
    for path in gate.folder.glob("cache/*/k.ttir"):
        path.write_text(path.read_text() + "%1 = tt.load %q : tensor<16x!tt.ptr<f32>>\n")
    assert "live_peak 6 → 11" in gate.run("check", "cache", "--baseline", "baseline", status=1).stdout
