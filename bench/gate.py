#!/usr/bin/env python3
"""Times `check` of a library against its own baseline, and `cuobjdump -res-usage` on it, by CPU time."""

import statistics
from pathlib import Path

from harness import library_file, measure, need, options, parse, run, scratch, target


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("library", nargs="?", type=Path, help="by default, cuBLAS")
    parser.add_argument("--runs", type=int, default=5)
    arguments = parse(parser, runs=1)
    library = arguments.library or library_file("cublas")
    with scratch() as folder:
        baseline = folder / "library.baseline"
        for flags in (["--no-verify"], list[str]()):
            writing = measure([arguments.ptxstat, "baseline", *flags, library, "-o", baseline])
            size = baseline.stat().st_size / 1e6
            print(f"{' '.join(['baseline', *flags])}: {writing.cpu:.2f} s, {size:.1f} MB")
        check = [arguments.ptxstat, "check", library, "--baseline", baseline]
        runs = [
            (measure(check), measure([need("cuobjdump"), "-res-usage", library]))
            for _ in range(arguments.runs)
        ]
    ours, theirs = (statistics.median(pair[side].cpu for pair in runs) for side in (0, 1))
    print(f"check: {ours:.2f} s, {runs[0][0].peak_bytes / 1e6:.0f} MB; cuobjdump -res-usage: {theirs:.2f} s")
    target(f"check takes {ours / theirs:.2f} of cuobjdump's time", ours <= theirs)


if __name__ == "__main__":
    run(main)
