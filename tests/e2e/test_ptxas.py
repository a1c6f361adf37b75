"""--ptxas, --arch and --ptxas-log, and the occupancy that follows. ptxas's own -v lines are the oracle."""

import os
import re
import signal
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from conftest import heed_interrupts

CORPUS = Path(__file__).resolve().parents[2] / "corpus"
SPILL = CORPUS / "ptx/nvcc/spill.sm_80.ptx"
KERNEL = ".visible .entry k()\n{\nret;\n}\n"
COUNTS = ("registers", "frame_bytes", "spill_store_bytes", "spill_load_bytes")


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache/ptxstat/ptxas"


@pytest.fixture
def stand_in(tmp_path):
    """Makes a script that answers --version, notes its other calls, and then runs `body`."""

    def make(body, version="1.2.3"):
        path = tmp_path / "stand in"
        answer = f'[ "$1" = --version ] && echo "Cuda compilation tools, release 1.2, V{version}" && exit'
        path.write_text(f'#!/bin/sh\n{answer}\necho "$*" >> "{tmp_path}/calls"\n{body}\n')
        path.chmod(0o755)
        return f"--ptxas={path}"

    make.calls = lambda: (tmp_path / "calls").read_text().splitlines()
    return make


def verbose(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stderr


def printed_counts(log):
    pattern = r"for (\S+)\n +(\d+) bytes stack frame, (\d+) bytes spill stores, (\d+) .*\n.*Used (\d+)"
    return {name: tuple(map(int, (used, *rest))) for name, *rest, used in re.findall(pattern, log)}


def kernel_counts(functions):
    return {f["name"]: tuple(f[key] for key in COUNTS) for f in functions if f["kind"] == "entry"}


def entry(name, target="sm_90", registers=40, spills=0, more=""):
    return [
        f"ptxas info    : Compiling entry function '{name}' for '{target}'",
        f"ptxas info    : Function properties for {name}",
        f"    8 bytes stack frame, {spills} bytes spill stores, {2 * spills} bytes spill loads",
        f"ptxas info    : Used {registers} registers{more}",
    ]


@pytest.fixture
def log_option(tmp_path):
    def write(lines, encoding="utf-8"):
        (tmp_path / "build.log").write_bytes("\n".join(lines).encode(encoding))
        return f"--ptxas-log={tmp_path}/build.log"

    return write


@pytest.mark.parametrize("name", ["nvcc/spill.sm_80", "nvcc/recursive.sm_80", "triton/softmax.sm_80"])
def test_a_run_and_a_log_give_what_ptxas_prints(ptxstat, tool, tmp_path, log_option, name):
    path = CORPUS / f"ptx/{name}.ptx"
    arches = ["sm_90", "sm_80"]
    logs = [verbose(tool("ptxas"), "-v", "-arch", arch, path, "-o", tmp_path / "out") for arch in arches]
    for option in ("--ptxas", log_option(logs)):
        modules = ptxstat.json("report", path, option, "--arch", "sm_90", "--arch=sm_80,sm_90")["modules"]
        assert [module["target"] for module in modules] == arches
        assert [kernel_counts(module["functions"]) for module in modules] == list(map(printed_counts, logs))


def test_recorded_options_are_reused_and_can_be_overridden(ptxstat, tool, tmp_path):
    built = tmp_path / "built.fatbin"
    nvcc = [tool("nvcc"), "-arch=sm_80", "-fatbin", "-Xptxas=-v", CORPUS / "ptx/nvcc/gemm_simt.sm_80.ptx"]
    capped = printed_counts(
        verbose(*nvcc, "-Xptxas=-maxrregcount=32,-override-directive-values", "-o", built)
    )
    assert kernel_counts(ptxstat.functions(built, "--ptxas")) == capped
    wider = ptxstat.functions(built, "--ptxas", "--ptxas-option=-maxrregcount=48")
    assert max(f["registers"] for f in wider) == 48
    modules = ptxstat.json("report", built, "--arch=sm_89,sm_80")["modules"]
    assert [(m["target"], m["functions"][0]["registers"]) for m in modules] == [
        ("sm_89", None),
        ("sm_80", 32),
    ]


def test_recorded_options_that_name_files_never_reach_ptxas(ptxstat, tool, tmp_path, ptx_file, stand_in):
    options = "--cmdline=-o elsewhere --options-file=more -O1 -maxrregcount ../x --fmad false"
    image = f"--image3=kind=ptx,sm=90,file={ptx_file(KERNEL)}"
    verbose(tool("fatbinary"), f"--create={tmp_path}/k.fatbin", "-64", options, image)
    ptxstat("report", tmp_path / "k.fatbin", stand_in("exit 1"), status=2)
    assert stand_in.calls()[0].startswith("-arch=sm_90 --fmad=false --opt-level=1 -v -o ")


def test_relocatable_ptx(ptxstat, tool, ptx_file):
    tool("ptxas")
    path = ptx_file(".extern .func far();\n" + KERNEL.replace("ret;", "call far;\nret;"))
    (kernel,) = ptxstat.functions(path, "--ptxas")
    assert (
        kernel["linked"] is False and kernel["registers"] > 0 and kernel["occupancy_is_upper_bound"] is True
    )
    (alone,) = ptxstat.functions(ptx_file(KERNEL.replace(".entry", ".func")), "--ptxas")
    assert alone["registers"] > 0


def test_text_is_cleaned_and_errors_are_at_the_users_line(ptxstat, tool, tmp_path):
    tool("ptxas")
    good = b"\r\nFatbin ptx code:\r\n====\r\n.version 8.0\r\n.target sm_80\r\n.address_size 64\r\n// \xe9\r\n"
    good += b'# 70 "k.cu"\r\n' + KERNEL.encode()
    text = b"\xef\xbb\xbf" + good + good.replace(b"ret;", b"  mov.u32 %none, 1;") + b"\0\0"
    (tmp_path / "dump.ptx").write_bytes(text)
    done = ptxstat("report", tmp_path / "dump.ptx", "--ptxas", status=2, errors="replace")
    line = text[: text.index(b"%none")].count(b"\n") + 1
    assert f"dump.ptx:{line}:3: error: ptxas: " in done.stderr
    found = ptxstat.functions(tmp_path / "dump.ptx", "--ptxas", status=2, errors="replace")
    assert [function["registers"] is None for function in found] == [False, True]


def test_notes_stay_with_their_kernel(ptxstat, tool, tmp_path):
    tool("ptxas")
    arguments = [CORPUS / "ptx/nvcc/gemm_wgmma.sm_90a.ptx", "--ptxas", "--ptxas-option=-g"]
    (kernel,) = ptxstat.functions(*arguments)
    lines = arguments[0].read_text().splitlines()
    placed = [note for note in kernel["ptxas_notes"] if note["line"]]
    assert placed and all("wgmma" in lines[note["line"] - 1] for note in placed)
    assert any("serialized" in note["message"] for note in kernel["ptxas_notes"])
    ptxstat("index", *arguments, "--db", tmp_path / "db")
    rows = sqlite3.connect(tmp_path / "db").execute("SELECT code, message, line FROM ptxas_notes").fetchall()
    assert rows == [(note["code"], note["message"], note["line"]) for note in kernel["ptxas_notes"]]


def test_the_cache(ptxstat, tool, ptx_file, stand_in, cache):
    body = f'exec {tool("ptxas")} "$@"'
    option, path = stand_in(body), ptx_file(KERNEL)
    with ThreadPoolExecutor() as pool:
        first, *others = pool.map(lambda _: ptxstat.json("report", path, option), range(4))
    assert others == [first] * 3 and first["modules"][0]["ptxas_version"] == "1.2.3"

    def runs(*arguments):
        before = len(stand_in.calls())
        report = ptxstat.json("report", path, option, *arguments)
        assert report["modules"][0]["functions"][0]["registers"]
        return len(stand_in.calls()) - before

    (stored,) = cache.iterdir()
    whole = stored.read_bytes()
    for damaged in (b"", whole[:-9], whole.replace(b"0 bytes spill", b"7 bytes spill")):
        stored.write_bytes(damaged)
        assert (runs(), runs()) == (1, 0)
    assert (runs("--no-ptxas-cache"), runs("--arch=sm_100"), runs("--ptxas-option=-O1")) == (1, 1, 1)
    stand_in(body, version="1.2.4")
    assert (runs(), runs()) == (1, 0)
    ptx_file(KERNEL + KERNEL.replace(" k(", " other("))
    assert runs() == 1


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("echo no licence; exit 3", "status 3: no licence"),
        ("kill -TERM $$", "signal"),
        ("exec sleep 60", "--ptxas-timeout"),
        ("true", "no cubin"),
    ],
)
def test_a_failing_ptxas_is_an_error(ptxstat, ptx_file, stand_in, body, said):
    arguments = [ptx_file(KERNEL), stand_in(body), f"--ptxas-timeout={1 if 'sleep' in body else 60}"]
    assert said in ptxstat("report", *arguments, status=2).stderr
    (kernel,) = ptxstat.functions(*arguments, status=2)
    assert (kernel["instructions"], kernel["registers"]) == (1, None)


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_running(process_id):
    try:
        return Path(f"/proc/{process_id}/stat").read_text().split()[2] != "Z"
    except OSError:
        return False


@pytest.mark.parametrize("ending", [None, signal.SIGINT, signal.SIGTERM])
def test_a_deadline_or_an_interrupt_leaves_nothing(ptxstat, ptx_file, stand_in, tmp_path, ending):
    noted, temporary = tmp_path / "child", tmp_path / "temporary"
    temporary.mkdir()
    wrapper = stand_in(f'sleep 100 & echo $! > "{noted}"; wait')
    command = [ptxstat.path, ptx_file(KERNEL), wrapper, f"--ptxas-timeout={60 if ending else 2}"]
    with subprocess.Popen(
        command,
        env=os.environ | {"TMPDIR": str(temporary)},
        preexec_fn=heed_interrupts,
    ) as process:
        wait_until(lambda: noted.exists() and noted.read_text())
        if ending:
            process.send_signal(ending)
    assert process.returncode == (-ending if ending else 2)
    assert not list(temporary.iterdir())
    wait_until(lambda: not is_running(int(noted.read_text())))


def test_a_fault_is_told_once_for_all_targets(ptxstat, ptx_file):
    path = ptx_file(".entry k() {\nfrobnicate;\nret;\n}\n")
    once = ptxstat("report", path, "--arch", "sm_90").stderr
    assert "frobnicate" in once
    assert ptxstat("report", path, "--arch", "sm_90", "--arch", "sm_100").stderr == once


def test_mistakes_end_the_command_before_it_writes(ptxstat, tmp_path, log_option):
    for option, said in [
        (f"--ptxas={tmp_path}/absent", "--ptxas=PATH"),
        ("--ptxas-option=-O1", "needs --ptxas"),
        (f"--ptxas-log={tmp_path}/absent", "cannot read"),
        (log_option(["[1/1] Linking"]), "-Xptxas -v"),
        ("--dynamic-shared=1e3", "number of bytes"),
    ]:
        assert said in ptxstat("index", SPILL, option, "--db", tmp_path / "db", status=2).stderr
    assert not (tmp_path / "db").exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_log_as_builds_really_write_it(ptxstat, ptx_file, log_option, encoding):
    usage = ", used 2 barriers, 3 widgets, 24 bytes cumulative stack size, 512 bytes smem"
    lines = ["ptxas info    : (C7510) Potential Performance Loss: slow in the function 'k'"]
    lines += entry("k", registers=65, spills=4, more=usage) + entry("k", "sm_100", 99)
    noisy = [
        f"\x1b[1m2>\x1b[0m {line.replace('Used', chr(27) + '[32mUsed')}\r\n[7/9] Building" for line in lines
    ]
    path = ptx_file(KERNEL.replace("ret;", ".shared .b8 s[512];\nbar.sync 1;\nret;"))
    (kernel,) = ptxstat.functions(path, log_option(noisy, encoding))
    assert kernel_counts([kernel]) == {"k": (65, 8, 4, 8)}
    assert (kernel["stack_bytes"], kernel["static_shared_bytes"], kernel["barriers_used"]) == (24, 512, 2)
    assert kernel["ptxas_notes"] == [
        {"code": "C7510", "message": "Potential Performance Loss: slow", "line": None}
    ]


def test_a_log_pasted_from_a_web_page(ptxstat, ptx_file, log_option):
    lines = [line.replace(" ", "\N{NO-BREAK SPACE}") for line in entry("k", registers=65, spills=4)]
    functions = ptxstat.functions(ptx_file(KERNEL), log_option(lines))
    assert kernel_counts(functions) == {"k": (65, 8, 4, 8)}


def test_a_log_is_never_guessed_at(ptxstat, log_option):
    mixed = [
        line for pair in zip(entry("a", registers=10), entry("b", registers=20), strict=True) for line in pair
    ]
    cut_short = entry("cut")[:3] + ["make: other output"] * 100
    lines = mixed + cut_short + entry("clean") * 2 + entry("twice") + entry("twice", registers=41)
    found = {f["name"]: f["registers"] for f in ptxstat.functions(log_option(lines))}
    assert found == {"a": None, "b": None, "cut": None, "clean": 40, "twice": None}
    said = ptxstat("report", log_option(lines)).stderr
    assert "parallel jobs" in said and "different counts" in said


def test_a_log_supplies_targets_and_linked_counts(ptxstat, ptx_file, log_option):
    linker = ["nvlink info    : Function properties for 'k': (target: sm_120)"]
    linker += ["nvlink info    : used 212 registers, 64 stack, 0 bytes smem (target: sm_120)"]
    option = log_option(entry("k", "sm_80", 1) + entry("k", "sm_100", 30) + entry("k", "sm_120", 24) + linker)
    modules = ptxstat.json("report", ptx_file(KERNEL), option)["modules"]
    assert [(m["target"], m["functions"][0]["registers"]) for m in modules] == [
        ("sm_100", 30),
        ("sm_120", 212),
    ]
    assert "no counts for k on sm_103" in ptxstat("report", ptx_file(KERNEL), option, "--arch=sm_103").stderr


def test_occupancy_reaches_every_format(ptxstat, ptx_file, log_option, tmp_path):
    arguments = [ptx_file(KERNEL), log_option(entry("k", registers=65))]
    expected = {"occupancy": 0.375, "occupancy_basis": "measured", "occupancy_limiter": "registers"}
    (kernel,) = ptxstat.functions(*arguments)
    assert {key: kernel[key] for key in expected} == expected
    assert ",0.375,measured,registers,0," in ptxstat("report", *arguments, "--format=csv").stdout
    assert "Give up 1 register to reach 50%" in ptxstat("report", *arguments, "--detail").stdout
    ptxstat("index", *arguments, "--db", tmp_path / "db")
    assert ptxstat.json("query", "--db", tmp_path / "db", f"SELECT {', '.join(expected)} FROM functions") == [
        expected
    ]


def test_a_callees_dynamic_shared_memory_makes_a_bound(ptxstat, ptx_file, log_option):
    callee = ".extern .shared .b8 d[];\n.func f()\n{\n.reg .b32 %r;\nld.shared.b32 %r, [d];\nret;\n}\n"
    path = ptx_file(callee + KERNEL.replace("ret;", "call f;\nret;"))
    arguments = [path, "--kernel=k", log_option(entry("k", registers=65))]
    (bound,) = ptxstat.functions(*arguments)
    assert (bound["occupancy_is_partial"], bound["registers_to_free"]) == (True, None)
    (exact,) = ptxstat.functions(*arguments, "--dynamic-shared=113K", "--block=128")
    assert (exact["occupancy_is_partial"], exact["resident_blocks"]) == (False, 2)


def test_the_reserved_kilobyte_counts_once(ptxstat, tool, ptx_file, tmp_path):
    body = f".shared .b8 s[{37 * 1024}];\n.reg .b32 %r;\nld.volatile.shared.u8 %r, [s];\nret;"
    path = ptx_file(KERNEL.replace("ret;", body))
    verbose(tool("ptxas"), "-arch=sm_90", path, "-o", tmp_path / "k.cubin")
    for arguments in ([tmp_path / "k.cubin"], [path, "--ptxas"], [path, "--ptxas", "--measured-only"]):
        (kernel,) = ptxstat.functions(*arguments)
        assert (kernel["resident_blocks"], kernel["occupancy_is_upper_bound"]) == (228 // 38, False)
