"""Counts reach only the PTX, the target and the function that they were measured of. ptxas is the oracle."""

import json
import os
import random
import re
import shutil
import subprocess

import pytest

HEADER = ".version 8.0\n.target sm_80\n.address_size 64\n"


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def kernel(floats=8, name="k", parameters="", bounds="", more=""):
    """Holds so many floats at once."""
    order = range(1, floats + 1)
    loads = [f"ld.volatile.global.f32 %f{i}, [%rd+{4 * i}];\n" for i in order]
    stores = [f"st.volatile.global.f32 [%rd+{4096 + 4 * i}], %f{i};\n" for i in reversed(order)]
    return (
        f".visible .entry {name}(.param .u64 p{parameters}) {bounds}\n{{\n.reg .f32 %f<{floats + 1}>;\n"
        f".reg .b64 %rd;\nld.param.u64 %rd, [p];\n{''.join(loads)}{more}{''.join(stores)}ret;\n}}\n"
    )


def sharing(size):
    return f".shared .align 4 .b8 s[{size}];\nst.volatile.shared.f32 [s], %f1;\n"


class Build:
    """A folder with k.ptx and k.cubin, and the log beside the folder."""

    def __init__(self, ptxas, root):
        self.ptxas, self.folder, self.log = ptxas, root / "build", root / "build.log"
        self.ptx, self.cubin = self.folder / "k.ptx", self.folder / "k.cubin"
        self.folder.mkdir()

    def write(self, text, header=HEADER):
        self.ptx.write_text(header + text)

    def assemble(self, text, *flags):
        self.write(text)
        command = [self.ptxas, "-v", "-arch=sm_80", *flags, self.ptx, "-o", self.cubin]
        self.log.write_text(subprocess.run(command, capture_output=True, text=True, check=True).stderr)

    def inputs(self, kind):
        return [self.folder] if kind == "cubin" else [self.ptx, f"--ptxas-log={self.log}"]


@pytest.fixture
def build(tool, tmp_path):
    return Build(tool("ptxas"), tmp_path)


def assert_refused(ptxstat, inputs, reason):
    done = ptxstat("report", *inputs, "--format=json", status=2)
    verdict = "touch it" if "seconds" in reason else "is not from this PTX"
    assert verdict in done.stderr and reason in done.stderr and "--ptxas" in done.stderr
    functions = [f for module in json.loads(done.stdout)["modules"] for f in module["functions"]]
    assert {f["registers"] for f in functions if f["instructions"]} == {None}
    return functions


def assert_joined(ptxstat, inputs):
    done = ptxstat("report", *inputs, "--format=json")
    (module,) = json.loads(done.stdout)["modules"]
    assert module["functions"][0]["registers"] and module["functions"][0]["instructions"]
    return done.stderr


CHANGES = {
    "other parameters": (kernel(), kernel(parameters=", .param .u32 n")),
    "shared memory": (kernel(more=sharing(256)), kernel(more=sharing(8192))),
    "8192 bytes of shared": (kernel(more=sharing(8192)), kernel()),
    "a barrier": (kernel(more="bar.sync 0;\n"), kernel()),
}
CHANGES_THAT_ONLY_A_CUBIN_SHOWS = {
    "lacks the kernel b": (kernel(), kernel() + kernel(name="b")),
    "which the PTX lacks": (kernel() + kernel(name="b"), kernel()),
    "other launch bounds": (kernel(), kernel(bounds=".reqntid 128")),
}


@pytest.mark.parametrize(
    ("kind", "reason"),
    [(kind, reason) for kind in ("cubin", "log") for reason in CHANGES]
    + [("cubin", reason) for reason in CHANGES_THAT_ONLY_A_CUBIN_SHOWS],
)
def test_counts_of_other_ptx_are_refused(ptxstat, build, kind, reason):
    old, new = (CHANGES | CHANGES_THAT_ONLY_A_CUBIN_SHOWS)[reason]
    build.assemble(old)
    assert assert_joined(ptxstat, build.inputs(kind)) == ""
    build.write(new)
    assert_refused(ptxstat, build.inputs(kind), reason)


def test_a_stale_cubin_is_a_module_of_its_own(ptxstat, build, tmp_path):
    build.assemble(kernel())
    build.write(kernel(), HEADER.replace("8.0", "9.4"))
    archive = shutil.make_archive(tmp_path / "all", "tar", build.folder)
    for source in (build.folder, archive):
        functions = assert_refused(ptxstat, [source], "cannot read ISA 9.4")
        assert [f["registers"] is None for f in functions] == [False, True]
    alone = ptxstat("report", build.folder, "--measured-only", status=2)
    assert "is not from this PTX" in alone.stderr


def test_ptxas_stands_in_for_a_stale_cubin(ptxstat, build):
    build.assemble(kernel(name="old"))
    build.write(kernel(120))
    (function,) = ptxstat.functions(build.folder, "--ptxas")
    assert function["registers"] > 120


@pytest.mark.parametrize("flag", ["-lineinfo", "-g"])
def test_the_copy_inside_a_cubin_settles_it(ptxstat, build, flag):
    text = '.file 1 "k.cu"\n' + kernel(more=".loc 1 1 0\n")
    build.assemble(text, flag)
    build.write("// a comment\n" + text.replace(", ", ",\t").replace(".loc 1 1", ".loc 1 7"))
    os.utime(build.cubin, (0, 1))
    assert assert_joined(ptxstat, [build.folder]).count("PTX") == 0
    build.assemble(text, flag)
    build.write(text.replace("+4]", "+400]"))
    assert_refused(ptxstat, [build.folder], "the copy of the PTX inside it differs")


@pytest.mark.parametrize("kind", ["cubin", "log"])
def test_times_decide_where_content_cannot(ptxstat, build, kind):
    build.assemble(kernel())

    def after(seconds):
        written = build.ptx.stat().st_mtime - seconds
        os.utime(getattr(build, kind), (written, written))
        return build.inputs(kind)

    assert assert_joined(ptxstat, after(-3600)) == assert_joined(ptxstat, after(1)) == ""
    assert "may not be from this PTX" in assert_joined(ptxstat, after(10))
    assert_refused(ptxstat, after(3600), "seconds after it")


@pytest.mark.parametrize("kind", ["cubin", "log"])
def test_old_counts_do_not_pass_the_gate(ptxstat, build, tmp_path, kind):
    build.assemble(kernel())
    ptxstat("baseline", *build.inputs(kind), "-o", tmp_path / "baseline")
    ptxstat("check", *build.inputs(kind), "--baseline", tmp_path / "baseline")
    build.write(kernel(120))
    done = ptxstat("check", *build.inputs(kind), "--baseline", tmp_path / "baseline", status=None)
    assert done.returncode in (1, 2) and "not be from this PTX" in done.stderr


def test_the_cache_follows_the_real_assembler(ptxstat, tool, build, tmp_path, monkeypatch):
    """Each stand-in gives the same version, and has the same size and time."""
    build.write(kernel(120))
    inner, link, outer = tmp_path / "inner", tmp_path / "link", tmp_path / "outer"

    def script(path, command):
        path.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        path.chmod(0o755)
        os.utime(path, (1, 1))

    def registers(program):
        return ptxstat.functions(build.ptx, f"--ptxas={program}")[0]["registers"]

    link.symlink_to(inner)
    script(outer, '"$(dirname "$0")/link"')
    for cap in (32, 48):
        script(inner, f"{tool('ptxas')} -maxrregcount={cap}")
        assert [registers(program) for program in (inner, link, outer)] == [cap] * 3
    script(inner, f"{tool('ptxas')} -maxrregcount=$CAP")
    for cap in (40, 56):
        monkeypatch.setenv("CAP", str(cap))
        assert registers(outer) == cap


def job(target, kernels, is_separate):
    """The lines of one run of ptxas. Every figure tells its own function and target."""

    def frame(name):
        spills = figure(name, target)
        return [
            f"ptxas info    : Function properties for {name}",
            f"    0 bytes stack frame, {spills} bytes spill stores, {spills} bytes spill loads",
        ]

    lines = ["ptxas info    : 0 bytes gmem"]
    if is_separate:
        lines += [
            line
            for name in sorted({c for called in kernels.values() for c in called})
            for line in frame(name)
        ]
    for name, callees in kernels.items():
        lines += [f"ptxas info    : Compiling entry function '{name}' for '{target}'", *frame(name)]
        lines += [f"ptxas info    : Used {figure(name, target)} registers, used 0 barriers"]
        lines += [line for callee in callees if not is_separate for line in frame(callee)]
    return lines


def figure(name, target):
    return "abcdfg".index(name[0]) * 4 + ["sm_80", "sm_90", "sm_100"].index(target) + 16


def random_log(chance):
    """Two files, each built for every target, by jobs that take turns."""
    is_separate = chance.random() < 0.3
    files = [
        {name: chance.sample(callees, chance.randint(0, len(callees))) for name in names}
        for names, callees in (("ab", "fg"), ("cd", "fg"))
    ]
    targets = chance.sample(["sm_80", "sm_90", "sm_100"], chance.randint(2, 3))
    jobs = [
        job(target, kernels, is_separate) for kernels in files[: chance.randint(1, 2)] for target in targets
    ]
    in_order, mixed = [line for lines in jobs for line in lines], []
    switching, width, current = chance.choice([0.03, 0.1, 0.5]), chance.randint(2, 3), 0
    while jobs:
        if current >= len(jobs) or chance.random() < switching:
            current = chance.randrange(min(width, len(jobs)))
        mixed.append(jobs[current].pop(0))
        jobs = [lines for lines in jobs if lines]
    return in_order, mixed


def logged_figures(ptxstat, path, lines):
    path.write_text("\n".join(lines))
    return [
        (f[key], figure(f["name"], module["target"]))
        for module in ptxstat.json("report", f"--ptxas-log={path}")["modules"]
        for f in module["functions"]
        for key in ("spill_store_bytes", "registers")
        if module["target"] and (key != "registers" or f["kind"] == "entry")
    ]


def test_an_interleaved_log_never_gives_anothers_figure(ptxstat, tmp_path):
    known = 0
    for seed in range(int(os.environ.get("PTXSTAT_TRIALS", "1")) * 100):
        in_order, mixed = random_log(random.Random(seed))
        assert all(got == right for got, right in logged_figures(ptxstat, tmp_path / "log", in_order)), seed
        figures = logged_figures(ptxstat, tmp_path / "log", mixed)
        assert all(got in (None, right) for got, right in figures), seed
        known += sum(got is not None for got, _ in figures)
    assert known > 500


def test_a_line_that_comes_very_late_is_not_anothers(ptxstat, tmp_path):
    late, other = job("sm_80", {"a": ""}, False), job("sm_90", {"b": ""}, False)
    lines = late[:-1] + ["make: other output"] * 100 + other[:-1] + late[-1:] + other[-1:]
    assert all(got in (None, right) for got, right in logged_figures(ptxstat, tmp_path / "log", lines))


def test_a_dangling_link_to_code_is_an_error(ptxstat, ptx_file, tmp_path):
    ptx_file(".visible .entry k()\n{\nret;\n}\n")
    (tmp_path / "notes.txt").symlink_to("gone")
    ptxstat("report", tmp_path)
    for name in ("a.ptx", "test.cubin", "liba.so"):
        (tmp_path / name).symlink_to("gone")
        done = ptxstat("report", tmp_path, "--format=json", status=2)
        assert re.search(f"{name}: error: .*link to gone", done.stderr) and json.loads(done.stdout)["modules"]
        (tmp_path / name).unlink()


def test_a_log_that_the_cubin_contradicts_is_not_used(ptxstat, build):
    build.assemble(kernel(60), "-maxrregcount=32")
    old = build.log.read_text()
    build.assemble(kernel(40), "-maxrregcount=32")
    inputs = [build.cubin, f"--ptxas-log={build.log}"]
    assert ptxstat.functions(*inputs)[0]["spill_store_bytes"] > 0
    current = build.log.read_text()
    build.log.write_text(old)
    assert ptxstat.functions(*inputs)[0]["spill_store_bytes"] is None
    build.assemble(kernel(60), "-maxrregcount=32")
    build.log.write_text(current)
    assert ptxstat.functions(*inputs)[0]["spill_store_bytes"] is None
    assert "disagrees with the cubin" in ptxstat("report", *inputs).stderr
