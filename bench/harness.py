"""What the benchmarks share: their options, the CUDA libraries, measuring a command, and judging a result.

Every benchmark takes --quick, with which scripts/test-benchmarks runs them all. Files of the repository then
stand in for the CUDA libraries. A wrong result still fails the run, but a missed target does not.
"""

import argparse
import contextlib
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn, TypeAlias

ROOT = Path(__file__).resolve().parents[1]
LIBRARIES = ("cublas", "cublasLt", "curand", "cusolver", "cusparse", "cudnn_*", "nccl")
QUICK_LIBRARY = ROOT / "tests/fixtures/containers/arm.o"
QUICK_PTX = ROOT / "corpus/ptx"
SKIPPED = 77  # the exit status of a benchmark that lacks a tool

Command: TypeAlias = Sequence[str | Path]
is_quick = False
failures: list[str] = []


def options(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--ptxstat", type=Path, default=ROOT / "build/ptxstat", help="the program to measure")
    parser.add_argument(
        "--ptx",
        type=Path,
        default=ROOT / "build/library-ptx",
        help="the folder for the libraries' PTX, which is extracted if the folder does not exist",
    )
    parser.add_argument(
        "--quick", action="store_true", help="only see that the benchmark works, on tiny inputs"
    )
    return parser


def parse(parser: argparse.ArgumentParser, **quick_defaults: Any) -> argparse.Namespace:
    """Parses the command line. With --quick, the given defaults replace the parser's."""
    global is_quick
    is_quick = parser.parse_args().quick
    if is_quick:
        parser.set_defaults(ptx=QUICK_PTX, **quick_defaults)
    arguments = parser.parse_args()
    arguments.ptxstat = arguments.ptxstat.resolve()
    return arguments


def run(main: Callable[[], None]) -> NoReturn:
    """Runs a benchmark, and exits with 1 if a check failed or a target was missed."""
    main()
    sys.exit(1 if failures else 0)


def check(what: str, is_right: bool) -> None:
    """Judges a result that does not depend on the machine's speed."""
    print(f"{'ok    ' if is_right else 'WRONG '} {what}", flush=True)
    if not is_right:
        failures.append(what)


def target(what: str, is_met: bool) -> None:
    """Judges a time or a size. Those of a quick run mean nothing, so they are only printed."""
    print(f"{'      ' if is_quick else 'ok    ' if is_met else 'MISSED'} {what}", flush=True)
    if not is_met and not is_quick:
        failures.append(what)


def skip(missing: str) -> NoReturn:
    print(f"this benchmark needs {missing}", file=sys.stderr)
    sys.exit(1 if failures else SKIPPED)


def need(tool: str) -> str:
    return shutil.which(tool) or skip(f"{tool} on PATH")


@contextlib.contextmanager
def scratch(parent: Path | None = None) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        yield Path(folder)


@dataclass
class Cost:
    cpu: float  # seconds, user and system
    wall: float
    peak_bytes: int


def measure(command: Command, expected_status: int = 0) -> Cost:
    """Runs a command, with its output thrown away."""
    start = time.monotonic()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != expected_status:
        raise subprocess.CalledProcessError(process.returncode, command[:3])
    return Cost(usage.ru_utime + usage.ru_stime, time.monotonic() - start, usage.ru_maxrss * 1024)


def measure_afresh(ptxstat: Path, command: str, *arguments: str | Path) -> Cost:
    """Measures a command such as "report --format=csv". `index` and `baseline` write to a new file."""
    with scratch() as folder:
        output = {"index": [f"--db={folder}/new.db"], "baseline": ["-o", f"{folder}/new"]}.get(command, [])
        return measure([ptxstat, *command.split(), *output, *arguments])


def output_of(*command: str | Path) -> str:
    """What a command that must succeed prints."""
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode:
        sys.exit(f"{command[0]} {command[1]} exited with {done.returncode}:\n{done.stderr}")
    return done.stdout


def report(ptxstat: Path, *arguments: str | Path) -> list[dict[str, Any]]:
    """Each function of the JSON report, with its module's source."""
    modules = json.loads(output_of(ptxstat, "report", "--format=json", *arguments))["modules"]
    return [
        {"source": module["source"], **function} for module in modules for function in module["functions"]
    ]


def query(ptxstat: Path, database: Path, *arguments: str) -> list[dict[str, Any]]:
    return list(json.loads(output_of(ptxstat, "query", "--db", database, "--format=json", *arguments)))


def toolkit_folder() -> Path:
    """nvcc is asked where its toolkit is, since the nvcc on PATH may be a script that starts the real one."""
    plan = subprocess.run(
        [need("nvcc"), "--dryrun", "-E", "x.cu"], capture_output=True, text=True, check=True
    )
    return Path(re.findall(r"^#\$ TOP=(.*)", plan.stderr, re.MULTILINE)[0]).resolve()


def library_files(names: Sequence[str] = LIBRARIES) -> list[Path]:
    """The toolkit's shared libraries whose names match these globs."""
    if is_quick:
        return [QUICK_LIBRARY]
    folder = toolkit_folder() / "lib64"
    return sorted({path.resolve() for name in names for path in folder.glob(f"lib{name}.so*")})


def library_file(name: str) -> Path:
    return max(library_files([name]) or skip(f"the CUDA library {name}"))


def linked_libraries(folder: Path) -> Path:
    """A folder of links to the libraries. A search of it skips those that hold no GPU code."""
    folder.mkdir(exist_ok=True)
    for library in library_files():
        (folder / library.name).symlink_to(library)
    return folder


@contextlib.contextmanager
def libraries_database(ptxstat: Path, kept: Path | None) -> Iterator[Path]:
    """An index of the libraries. It is temporary unless it is given a path, where it is made only once."""
    with scratch() as folder:
        database = kept or folder / "libraries.db"
        if not database.exists():
            inputs = QUICK_PTX if is_quick else linked_libraries(folder / "libraries")
            measure([ptxstat, "index", inputs, "--db", database])
        yield database


def library_ptx(folder: Path) -> list[Path]:
    """Every PTX file of the libraries, as cuobjdump extracts them, in a subfolder for each library."""
    if not folder.exists():
        unfinished = folder.with_suffix(".part")
        for library in library_files():
            own = unfinished / library.name.split(".")[0]
            own.mkdir(parents=True, exist_ok=True)
            # It fails on a library with no GPU code, which does no harm.
            subprocess.run([need("cuobjdump"), "-xptx", "all", library], cwd=own, capture_output=True)
        unfinished.rename(folder)
    return sorted(folder.rglob("*.ptx"))


def sample(files: list[Path], megabytes: float, seed: int) -> list[Path]:
    """Random modules, none so large that it alone would decide the result."""
    left = megabytes * 1e6
    chosen = []
    for path in random.Random(seed).sample(files, len(files)):
        if path.stat().st_size <= min(left, megabytes * 1e6 / 5) and b".entry" in path.read_bytes():
            chosen.append(path)
            left -= path.stat().st_size
    return chosen


def megabytes_of(files: Sequence[Path]) -> float:
    return sum(path.stat().st_size for path in files) / 1e6


def newest_isa_version() -> float:
    """ptxas names it when it refuses a newer one."""
    with scratch() as folder:
        (folder / "future.ptx").write_text(".version 99.0\n.target sm_90\n")
        done = subprocess.run([need("ptxas"), "future.ptx"], cwd=folder, capture_output=True, text=True)
    return float(re.findall(r"current version is '([\d.]+)'", done.stderr)[0])


def ptxas_seconds(text: bytes) -> float:
    """The CPU time that ptxas takes on a module, for the target that it names."""
    with scratch() as folder:
        (folder / "a.ptx").write_bytes(text)
        arch = re.findall(rb"^\s*\.target\s+(\w+)", text, re.MULTILINE)[0].decode()
        return measure([need("ptxas"), "-arch", arch, folder / "a.ptx", "-o", folder / "a"]).cpu


def assembled_sample(files: list[Path], megabytes: float, seed: int) -> Iterator[tuple[bytes, float]]:
    """Random modules that ptxas accepts, each with the CPU time that it takes, up to about that size in all.

    A module that claims a newer ISA version than ptxas knows is relabelled, as it seldom uses anything new.
    Those that are over half the size are taken only if the others do not fill it, and smallest first."""
    left = megabytes * 1e6
    shuffled = random.Random(seed).sample(files, len(files))
    shuffled.sort(key=lambda path: max(path.stat().st_size, left / 2))
    newest = newest_isa_version()
    for path in shuffled:
        if left <= 0:
            return
        text = path.read_bytes()
        header = re.search(rb"^\.version ([\d.]+)\s+\.target (\w+)", text, re.MULTILINE)
        if not header or b".entry" not in text:
            continue
        text = text.replace(b".version " + header[1], b".version %.1f" % min(float(header[1]), newest), 1)
        try:
            seconds = ptxas_seconds(text)
        except subprocess.CalledProcessError:
            print(f"leaving out {path.name}, which ptxas refuses")
            continue
        left -= len(text)
        yield text, seconds
