#!/usr/bin/env python3
"""Times `report -j1` and `index -j1` against ptxas on the same modules, by CPU time."""

import contextlib
import math
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import ROOT, library_ptx, measure, need, options, sample, verdict

TARGETS = {"report": 100, "index": 60}


def ptxas_seconds(path: Path) -> float | None:
    """None if ptxas refuses the module, as it does one of a newer ISA version than its own."""
    target = re.findall(rb"^\.target (\w+)", path.read_bytes(), re.MULTILINE)[0].decode()
    with tempfile.TemporaryDirectory() as folder, contextlib.suppress(subprocess.CalledProcessError):
        return measure([need("ptxas"), f"-arch={target}", path, "-o", f"{folder}/bench.cubin"]).cpu
    return None


def our_seconds(ptxstat: Path, command: str, files: list[Path]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        extra = ["--db", f"{folder}/bench.db"] if command == "index" else []
        return measure([ptxstat, command, "-j1", *extra, *files]).cpu


def megabytes_of(files: list[Path]) -> float:
    return sum(path.stat().st_size for path in files) / 1e6


def distinct_copies(files: list[Path], count: int, folder: Path) -> list[Path]:
    """Each copy numbers its labels anew, so that `index` cannot take it for a module that it has seen."""
    copies = []
    for number, path in enumerate(files):
        text = path.read_bytes()
        for copy in range(count):
            copies.append(folder / f"{number}.{copy}.ptx")
            copies[-1].write_bytes(text.replace(b"$L__", b"$L%d_" % copy) + b"// copy %d\n" % copy)
    return copies


def compare(ptxstat: Path, title: str, files: list[Path], least_megabytes: float = 0) -> dict[str, float]:
    """Input smaller than `least_megabytes` is repeated, so that starting the program is not what is timed."""
    assembled = {path: seconds for path in files if (seconds := ptxas_seconds(path)) is not None}
    if len(assembled) < len(files):
        print(f"{title}: leaving out {len(files) - len(assembled)} modules that ptxas refuses")
    files = list(assembled)
    repeats = max(1, math.ceil(least_megabytes / megabytes_of(files)))
    theirs, megabytes = repeats * sum(assembled.values()), repeats * megabytes_of(files)
    print(f"{title}: {repeats * len(files)} modules, {megabytes:.1f} MB; ptxas {megabytes / theirs:.2f} MB/s")
    ratios = {}
    with tempfile.TemporaryDirectory() as folder:
        if repeats > 1:
            files = distinct_copies(files, repeats, Path(folder))
        for command in TARGETS:
            ours = sorted(our_seconds(ptxstat, command, files) for _ in range(5))[2]
            ratios[command] = theirs / ours
            print(f"  {command} -j1: {megabytes / ours:.1f} MB/s, {ratios[command]:.0f} times ptxas")
    return ratios


def with_line_info(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.glob("*.ptx")) if b".loc\t" in path.read_bytes()]


def main() -> int:
    parser = options(__doc__)
    parser.add_argument("--megabytes", type=float, default=40, help="the size of the sample (default 40)")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    ratios = compare(args.ptxstat, "CUDA libraries", sample(library_ptx(args.ptx), args.megabytes, args.seed))
    # These have no target.
    compare(args.ptxstat, "Triton", with_line_info(ROOT / "corpus/ptx/triton"), args.megabytes / 2)
    compare(args.ptxstat, "nvcc -lineinfo", with_line_info(ROOT / "corpus/ptx/nvcc"), args.megabytes / 2)
    met = [
        verdict(f"{name} at least {least} times ptxas", ratios[name] >= least)
        for name, least in TARGETS.items()
    ]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
