#!/usr/bin/env python3
"""Checks that ptxas makes the same machine code from both styles of `fmt` as from the original, and that
it accepts a kernel that `fmt --kernel` cuts out."""

import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import ROOT, library_ptx, need, options, sample, verdict

OLDEST_TARGET = 75


def machine_code(text: bytes) -> bytes | None:
    """The instructions and constant data, or None if ptxas refuses the text."""
    target = re.search(rb"^\s*\.target\s+(sm_(\d+)\w?)", text, re.MULTILINE)
    arch = target[1].decode() if target and int(target[2]) >= OLDEST_TARGET else f"sm_{OLDEST_TARGET}"
    with tempfile.TemporaryDirectory() as folder:
        source, cubin = Path(folder, "a.ptx"), Path(folder, "a.cubin")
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


def check(ptxstat: Path, name: str, files: list[Path]) -> bool:
    results = {path: found for path in files if (found := faults(ptxstat, path)) is not None}
    for path, found in results.items():
        if found:
            print(f"{path}: {', '.join(found)}")
    same = sum(not found for found in results.values())
    return verdict(f"{name}: {same} of the {len(results)} files that ptxas accepts", 0 < same == len(results))


def main() -> int:
    parser = options(__doc__)
    parser.add_argument("--megabytes", type=float, default=5, help="the size of the libraries' sample")
    arguments = parser.parse_args()
    sets = {
        "corpus": sorted([*(ROOT / "corpus/ptx").rglob("*.ptx"), *(ROOT / "tests/cases").glob("*.ptx")]),
        "public": sorted((ROOT.parent / "shared/public").rglob("*.ptx")),
        "libraries": sample(library_ptx(arguments.ptx), arguments.megabytes, seed=1),
    }
    met = [check(arguments.ptxstat, name, files) for name, files in sets.items() if files]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
