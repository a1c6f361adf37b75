#!/usr/bin/env python3
"""Times --measured-only against cuobjdump -res-usage, and finds the peak memory of a full report."""

from pathlib import Path

from harness import library_file, measure, need, options, parse, run, target

LEAST_SPEEDUP = 3
MOST_MEMORY = 1e9
RUNS = 3


def compare_speed(ptxstat: Path, path: Path) -> None:
    ours = min(measure([ptxstat, "report", "--measured-only", "-j1", path]).cpu for _ in range(RUNS))
    theirs = min(measure([need("cuobjdump"), "-res-usage", path]).cpu for _ in range(RUNS))
    what = f"{path.name}: {theirs / ours:.1f} times as fast as cuobjdump ({ours:.2f} s, {theirs:.2f} s)"
    target(what, theirs >= LEAST_SPEEDUP * ours)


def main() -> None:
    ptxstat = parse(options(__doc__)).ptxstat
    for name in ("cublas", "cublasLt"):
        compare_speed(ptxstat, library_file(name))
    largest = library_file("cublasLt")
    peak = measure([ptxstat, "report", largest]).peak_bytes
    target(f"a full report of {largest.name} peaks at {peak / 1e6:.0f} MB", peak < MOST_MEMORY)


if __name__ == "__main__":
    run(main)
