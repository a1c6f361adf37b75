"""What the benchmarks share: their options, the CUDA libraries' PTX, and measuring a command."""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
LIBRARIES = ("cublas", "cublasLt", "curand", "cusolver", "cusparse", "cudnn_*", "nccl")


@dataclass
class Cost:
    cpu: float  # seconds, user and system
    wall: float
    peak_bytes: int


def options(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--ptxstat", type=Path, default=ROOT / "build/ptxstat", help="the program to measure")
    parser.add_argument(
        "--ptx",
        type=Path,
        default=ROOT / "build/library-ptx",
        help="the folder for the libraries' PTX, which is extracted if the folder does not exist",
    )
    return parser


def need(tool: str) -> str:
    return shutil.which(tool) or sys.exit(f"this benchmark needs {tool} on PATH")


def cuda_libraries() -> Path:
    return Path(need("nvcc")).resolve().parents[1] / "lib64"


def library_files() -> list[Path]:
    return sorted({path.resolve() for name in LIBRARIES for path in cuda_libraries().glob(f"lib{name}.so*")})


def linked_libraries(folder: Path) -> Path:
    """A folder of links to the libraries. A search of it passes over those that hold no GPU code."""
    folder.mkdir(exist_ok=True)
    for library in library_files():
        (folder / library.name).symlink_to(library)
    return folder


def index_libraries(ptxstat: Path, database: Path) -> None:
    """Does nothing if the database exists."""
    if not database.exists():
        with tempfile.TemporaryDirectory() as folder:
            measure([ptxstat, "index", linked_libraries(Path(folder)), "--db", database])


def query(ptxstat: Path, database: Path, *arguments: str) -> list[dict[str, Any]]:
    command: list[str | Path] = [ptxstat, "query", "--db", database, "--format=json", *arguments]
    return list(json.loads(subprocess.check_output(command)))


def library_ptx(folder: Path) -> list[Path]:
    """Every PTX file of the CUDA libraries, as cuobjdump extracts them."""
    if not folder.exists():
        unfinished = folder.with_suffix(".part")
        for library in library_files():
            own = unfinished / library.name.split(".")[0]
            own.mkdir(parents=True, exist_ok=True)
            # It fails on a library with no GPU code, which is no loss.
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


def measure(command: Sequence[str | Path]) -> Cost:
    """Runs a command that must succeed, with its output thrown away."""
    start = time.monotonic()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command[:3])
    return Cost(usage.ru_utime + usage.ru_stime, time.monotonic() - start, usage.ru_maxrss * 1024)


def verdict(what: str, met: bool) -> bool:
    print(f"{'ok    ' if met else 'MISSED'} {what}")
    return met
