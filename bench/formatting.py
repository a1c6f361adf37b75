#!/usr/bin/env python3
"""Checks that ptxas makes the same machine code from both styles of `fmt` as from the original, and that
it accepts a kernel that `fmt --kernel` cuts out."""

import random
import re
import subprocess
from pathlib import Path

from harness import ROOT, check, library_ptx, need, options, parse, run, sample, scratch

OLDEST_TARGET = 75


def machine_code(text: bytes) -> bytes | None:
    """The instructions and constant data, or None if ptxas refuses the text."""
    target = re.search(rb"^\s*\.target\s+(sm_(\d+)\w?)", text, re.MULTILINE)
    arch = target[1].decode() if target and int(target[2]) >= OLDEST_TARGET else f"sm_{OLDEST_TARGET}"
    with scratch() as folder:
        source, cubin = folder / "a.ptx", folder / "a.cubin"
        source.write_bytes(text)
        command = [need("ptxas"), f"-arch={arch}", str(source), "-o", str(cubin)]
        attempts = (command, [*command, "-c"])
        if all(subprocess.run(attempt, capture_output=True).returncode for attempt in attempts):
            return None
        listing = subprocess.run([need("readelf"), "-SW", cubin], capture_output=True, check=True).stdout
        rows = re.findall(rb"\] \.(?:text|nv\.constant|nv\.global\.init)\S* +\S+ +\w+ (\w+) (\w+)", listing)
        image = cubin.read_bytes()
        return b"".join(image[int(start, 16) :][: int(size, 16)] for start, size in rows)


def faults(ptxstat: Path, path: Path) -> list[str] | None:
    """None if ptxas refuses the original."""

    def fmt(*flags: str) -> bytes:
        return subprocess.run([ptxstat, "fmt", path, *flags], capture_output=True).stdout

    text = path.read_bytes()
    expected = machine_code(text)
    if expected is None:
        return None
    styles = {"spaced": fmt(), "compact": fmt("--compact")}
    found = [style for style, printed in styles.items() if machine_code(printed) != expected]
    kernels = re.findall(rb"\.entry ([\w$]+)[^;{]*\{", styles["compact"])
    if kernels and not machine_code(fmt("--kernel", random.Random(1).choice(kernels).decode())):
        found.append("cut")
    return found


def check_files(ptxstat: Path, name: str, files: list[Path]) -> None:
    results = {path: found for path in files if (found := faults(ptxstat, path)) is not None}
    for path, found in results.items():
        if found:
            print(f"{path}: {', '.join(found)}")
    same = sum(not found for found in results.values())
    check(f"{name}: {same} of the {len(results)} files that ptxas accepts", 0 < same == len(results))


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--megabytes", type=float, default=5, help="the size of the libraries' sample")
    parser.add_argument(
        "--libraries-only", action="store_true", help="leave out the corpus and the public files"
    )
    arguments = parse(parser, megabytes=0.06, libraries_only=True)
    sets = {
        "corpus": sorted([*(ROOT / "corpus/ptx").rglob("*.ptx"), *(ROOT / "tests/cases").glob("*.ptx")]),
        "public": sorted((ROOT.parent / "shared/public").rglob("*.ptx")),
        "libraries": sample(library_ptx(arguments.ptx), arguments.megabytes, seed=1),
    }
    for name, files in sets.items():
        if name == "libraries" or (files and not arguments.libraries_only):
            check_files(arguments.ptxstat, name, files)


if __name__ == "__main__":
    run(main)
