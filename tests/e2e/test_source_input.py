"""CUDA source as an input. A stand-in for nvcc shows what it is asked; the real compilers show the result."""

import json
import os
import re
import signal
import subprocess
import sys
import time

import pytest
from conftest import HEADER, heed_interrupts

KERNEL = 'extern "C" __global__ void scale(float *a) { a[threadIdx.x * STRIDE] *= 2; }\n'
STAND_IN = f"""#!{sys.executable} -S
import json, os, re, sys, time
words = sys.argv[1:]
if words == ["--version"]:
    sys.exit(print("Cuda compilation tools, release 13.0, V13.0.88"))
if "--dryrun" in words:
    sys.exit(print("#$ /nowhere/ptxas -arch=sm_80"))
open(os.path.join(os.environ["TMPDIR"], "litter"), "w").close()
with open(os.environ["CALLS"], "a") as calls:
    print(json.dumps({{"words": words, "directory": os.getcwd()}}), file=calls)
time.sleep(30 * ("-DSLOW" in words))
target = re.findall(r"arch=compute_(\\w+),", " ".join(words)) or ["75"]
ptx = {HEADER!r}.replace("90", target[0]) + ".entry scale() {{ ret; }}"
open(words[words.index("-o") + 1], "w").write(ptx)
"""


class Project:
    def __init__(self, ptxstat, root):
        self.ptxstat, self.root, self.folder = ptxstat, root, root / "project"
        for name in "project/src", "project/build", "project/my build", "bin", "tmp":
            (root / name).mkdir(parents=True)
        (self.folder / "src/k.cu").write_text(KERNEL)
        (root / "bin/nvcc").write_text(STAND_IN)
        (root / "bin/nvcc").chmod(0o755)
        self.environment = os.environ | {
            "PATH": str(root / "bin"),
            "CALLS": str(root / "calls"),
            "TMPDIR": str(root / "tmp"),
        }

    def run(self, *arguments, status=0):
        (self.root / "calls").write_text("")
        return self.ptxstat(*arguments, cwd=self.folder, env=self.environment, status=status)

    def calls(self):
        return [json.loads(line) for line in (self.root / "calls").read_text().splitlines()]

    def targets(self, *arguments):
        modules = json.loads(self.run("report", "--format=json", *arguments).stdout)["modules"]
        return [module["target"] for module in modules]

    def build(self, command, file="../src/k.cu", **more):
        entry = {"directory": str(self.folder / "build"), "file": file, "command": command} | more
        (self.folder / "build/compile_commands.json").write_text(json.dumps([entry]))


@pytest.fixture
def project(ptxstat, tmp_path):
    return Project(ptxstat, tmp_path)


def test_flags_are_passed_on_as_single_words(project):
    project.run("src/k.cu", "-D", "A=x y", "-Iinc", "--arch=sm_80", "--", "-std=c++20", "-DB=;")
    (call,) = project.calls()
    assert call["words"][:4] == ["-DA=x y", "-Iinc", "-std=c++20", "-DB=;"]
    assert {"-lineinfo", "-ptx", "-gencode=arch=compute_80,code=sm_80", "src/k.cu"} <= set(call["words"])
    assert not list((project.root / "tmp").iterdir())


def test_without_ptxas_the_registers_are_estimates_and_a_note_says_so(project):
    done = project.run("src/k.cu", "--format=json")
    (module,) = json.loads(done.stdout)["modules"]
    assert (module["source"], module["functions"][0]["registers"]) == ("src/k.cu", None)
    assert "there is no ptxas" in done.stderr


@pytest.mark.parametrize(
    "flags, targets",
    [
        ("", ["sm_75"]),
        ("-arch=sm_86", ["sm_86"]),
        ("-arch compute_80 -code sm_86,sm_89", ["sm_86", "sm_89"]),
        (
            "--generate-code=arch=compute_80,code=[compute_80,sm_80] -gencode arch=compute_90a,code=sm_90a",
            ["sm_80", "sm_90a"],
        ),
        ("-gencode=arch=compute_90,code=compute_90 -gencode=arch=compute_90,code=lto_90", ["sm_90"]),
        ("-Xptxas -arch=sm_120", ["sm_75"]),
    ],
)
def test_a_builds_targets_each_make_a_module(project, flags, targets):
    project.build(f"nvcc {flags} -c ../src/k.cu")
    assert project.targets("-p", "build", "src/k.cu") == targets


def test_options_choose_among_the_targets_or_replace_them(project):
    project.build(
        "nvcc -gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90 -c ../src/k.cu"
    )
    assert project.targets("-p", "build", "src/k.cu", "--target=sm_90") == ["sm_90"]
    assert len(project.calls()) == 1
    assert project.targets("-p", "build", "src/k.cu", "--arch=sm_86,sm_89") == ["sm_86", "sm_89"]
    for gpu, target in ("a6000", "sm_80"), ("t4", "sm_75"):
        done = project.run(
            "predict", "-pbuild", "src/k.cu", f"--gpu={gpu}", "--grid=1", "--block=32", "--format=json"
        )
        assert [kernel["target"] for kernel in json.loads(done.stdout)["kernels"]] == [target]


def test_a_builds_command_keeps_its_meaning_and_loses_its_outputs(project):
    (project.folder / "build/more.rsp").write_text('-I"../my inc" --keep\r\n-DFROM_FILE\r\n')
    project.build(
        "ccache /gone/nvcc -forward-unknown-to-host-compiler --options-file more.rsp -MD -MT k.o "
        "-MF k.o.d -x cu -dc ../src/k.cu -o k.o --keep-dir=kept -Xcompiler=-fPIC,-MF,h.d "
        "-Xlinker -rpath,$ORIGIN -O3 && nvcc -M"
    )
    done = project.run("-p", "build/compile_commands.json", "src/k.cu", "-Isrc")
    (call,) = project.calls()
    assert call["directory"] == str(project.folder / "build")
    assert call["words"][: call["words"].index("-x")] == [
        *("-forward-unknown-to-host-compiler", "-I../my inc", "-DFROM_FILE", "-rdc=true", "-Xcompiler=-fPIC"),
        *("-O3", "-I", str(project.folder / "src")),
    ]
    assert "/gone/nvcc is not here" in done.stderr


def test_a_file_that_the_build_compiles_as_cuda_is_source_whatever_its_name(project):
    (project.folder / "src/k.cpp").write_text('#include "k.cu"\n')
    project.build("", file="../src/k.cpp", arguments=["nvcc", "-x", "cu", "-c", "../src/k.cpp"])
    assert project.targets("-p", "build", "src/k.cpp") == ["sm_75"]


@pytest.mark.parametrize(
    "command, arguments, message",
    [
        ("nvcc -c ../src/k.cu", ["-p", "build"], "none is named"),
        ("nvcc -c ../src/k.cu", ["-p", "my build/../build"], "-p 'my build/../build' "),
        ("nvcc -c ../src/k.cu", ["-p", "build", "src"], "none is named"),
        ("nvcc -c ../src/k.cu", ["-p", "src", "src/k.cu"], "CMAKE_EXPORT_COMPILE_COMMANDS"),
        ("nvcc -c ../src/k.cu", ["-p", "build", "src/other.cu"], "has no command for it"),
        ("sh -c ../src/k.cu", ["-p", "build", "src/k.cu"], "neither nvcc nor clang"),
        ("nvcc @self.rsp ../src/k.cu", ["-p", "build", "src/k.cu"], "without end"),
        ("", ["src"], "compiled only if you name it"),
        ("", ["src/k.cu", "-DA=$(touch x)"], "let a shell expand"),
        ("", ["src/k.cu", "--compiler=none"], "none is not on PATH"),
        ("", ["src/k.cu", "-std=c++20"], "go after --"),
        ("", ["fmt", "-i", "src/k.cu"], "not PTX"),
    ],
)
def test_what_cannot_be_compiled_says_why_and_runs_nothing(project, command, arguments, message):
    (project.folder / "src/other.cu").write_text(KERNEL)
    (project.folder / "build/self.rsp").write_text("@self.rsp")
    project.build(command)
    assert message in project.run(*arguments, status=2).stderr
    assert not project.calls()
    assert (project.folder / "src/k.cu").read_text() == KERNEL


def test_ptx_is_ptx_whatever_its_name_and_may_follow_two_dashes(project):
    (project.folder / "-p.cu").write_text(HEADER + ".entry k() { ret; }")
    assert project.targets("--", "-p.cu") == ["sm_90"]
    assert not project.calls()


def test_a_slow_compiler_is_stopped_and_leaves_nothing(project, ptxstat):
    assert "--compile-timeout" in project.run("src/k.cu", "-DSLOW", "--compile-timeout=0.5", status=2).stderr
    (project.root / "calls").write_text("")
    with subprocess.Popen(
        [ptxstat.path, "src/k.cu", "-DSLOW"],
        cwd=project.folder,
        env=project.environment,
        preexec_fn=heed_interrupts,
    ) as run:
        while not project.calls() and run.poll() is None:
            time.sleep(0.01)
        run.send_signal(signal.SIGINT)
    assert run.returncode == -signal.SIGINT
    assert not list((project.root / "tmp").iterdir())


def files_under(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_cmake_build_with_no_line_information_gets_source_lines_and_its_own_counts(ptxstat, tool, tmp_path):
    (tmp_path / "include").mkdir()
    (tmp_path / "include/stride.h").write_text("#define STRIDE 32\n")
    (tmp_path / "k.cu").write_text(
        '#include "stride.h"\n' + KERNEL + 'extern "C" __global__ void wide(float *a) {\n  float v[48];\n'
        "  for (int i = 0; i < 48; i++) v[i] = a[i * 64 + threadIdx.x];\n  __syncthreads();\n"
        "  for (int i = 0; i < 48; i++) a[i * 64 + threadIdx.x] = v[47 - i];\n}\n"
    )
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.22)\nproject(k CUDA)\nadd_library(k OBJECT k.cu)\n"
        "target_include_directories(k PRIVATE include)\n"
        "target_compile_options(k PRIVATE -maxrregcount=32 -Xptxas=-v)\n"
    )
    options = ["-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", "-DCMAKE_CUDA_ARCHITECTURES=80-real"]
    options += [f"-DCMAKE_CUDA_COMPILER={tool('nvcc')}", "-DCMAKE_CUDA_COMPILER_WORKS=ON"]
    subprocess.run([tool("cmake"), "-B", "build", *options], cwd=tmp_path, check=True, capture_output=True)
    log = subprocess.run(
        ["cmake", "--build", "build"], cwd=tmp_path, check=True, capture_output=True, text=True
    )
    spilled = int(re.search(r"for wide\n.* (\d+) bytes spill stores", log.stdout + log.stderr)[1])
    before = files_under(tmp_path)
    scale, wide = sorted(
        ptxstat.functions("-p", "build", "k.cu", cwd=tmp_path), key=lambda each: each["name"]
    )
    assert (wide["registers"], wide["spill_store_bytes"]) == (32, spilled) and spilled
    assert {site["location"]["line"] for site in scale["access_sites"] if site["sectors"] == 32} == {2}
    assert files_under(tmp_path) == before


def test_errors_are_the_compilers_own_and_other_files_are_still_read(ptxstat, tool, tmp_path):
    (tmp_path / "bad.cu").write_text("__global__ void k() { missing = 1; }\n")
    odd = "a $(touch b) `touch c`.cu"
    (tmp_path / odd).write_bytes(b"\xef\xbb\xbf// \xe9\r\n" + KERNEL.encode().replace(b"\n", b"\r\n"))
    said = subprocess.run(
        [tool("nvcc"), "-ptx", "bad.cu"], cwd=tmp_path, capture_output=True, text=True
    ).stderr
    done = ptxstat("bad.cu", odd, "-DSTRIDE=1", "--format=json", cwd=tmp_path, status=2)
    assert "missing" in said and done.stderr.startswith(said)
    assert [module["source"] for module in json.loads(done.stdout)["modules"]] == [odd]
    assert sorted(path.name for path in tmp_path.iterdir()) == [odd, "bad.cu"]


def test_clang_compiles_too(ptxstat, tool, tmp_path):
    tool("ptxas")
    (tmp_path / "k.cu").write_text("\n__attribute__((global)) void k(float *a) { a[1] = a[0]; }\n")
    flags = ["--", "-nocudainc", "-nocudalib"]
    done = ptxstat(
        "--detail", "--format=json", "k.cu", f"--compiler={tool('clang-19')}", *flags, cwd=tmp_path
    )
    (module,) = json.loads(done.stdout)["modules"]
    (kernel,) = module["functions"]
    assert (module["target"], kernel["local_bytes"], kernel["spill_store_bytes"]) == ("sm_75", 0, 0)
    assert {site["location"]["line"] for site in kernel["access_sites"] if site["space"] == "global"} == {2}


def test_a_header_that_was_just_edited_is_quoted(ptxstat, tool, tmp_path):
    tool("nvcc")
    line = "s[threadIdx.x] = 1; a[threadIdx.x] = s[N - 1 - threadIdx.x];"
    (tmp_path / "k.cuh").write_text(
        f"template <int N> __global__ void k(int *a) {{\n__shared__ int s[N];\n{line}\n}}\n"
    )
    (tmp_path / "k.cu").write_text('#include "k.cuh"\nvoid run(int *a) { k<64><<<1, 64>>>(a); }\n')
    os.utime(tmp_path / "k.cu", (1_600_000_000, 1_600_000_000))
    done = ptxstat("verify", "k.cu", "--block=64", cwd=tmp_path, status=1)
    assert line in done.stdout and "no kernel" not in done.stderr
    assert "k.cuh compiles to no kernel" in ptxstat("verify", "k.cuh", cwd=tmp_path).stderr
