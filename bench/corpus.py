#!/usr/bin/env python3
"""Runs report, index, query and cfg on all the PTX of the CUDA libraries, with every core."""

import re
import subprocess
from pathlib import Path

from harness import (
    Cost,
    check,
    library_ptx,
    measure,
    megabytes_of,
    need,
    options,
    parse,
    query,
    run,
    scratch,
    target,
)

KERNEL = re.compile(rb"^(?:\.\w+ +)*\.entry\b", re.MULTILINE)
MOST_MEMORY = 1e9


def count(ptxstat: Path, database: Path, rows: str) -> int:
    return int(query(ptxstat, database, f"SELECT count(*) n FROM {rows}")[0]["n"])


def describe(name: str, cost: Cost, megabytes: float) -> None:
    print(
        f"{name}: {cost.wall:.1f} s, {megabytes / cost.wall:.0f} MB/s, {cost.cpu / cost.wall:.1f} cores busy"
    )
    target(f"{name} peaks at {cost.peak_bytes / 1e6:.0f} MB", cost.peak_bytes < MOST_MEMORY)


def draw_largest(ptxstat: Path, database: Path) -> None:
    sql = "SELECT name, source, blocks FROM functions ORDER BY blocks DESC LIMIT 1"
    (largest,) = query(ptxstat, database, sql)
    command = [str(ptxstat), "cfg", largest["source"], "--kernel", largest["name"], "--no-fold"]
    drawn = subprocess.run(command, check=True, capture_output=True).stdout
    nodes = subprocess.run([need("gc"), "-n"], input=drawn, check=True, capture_output=True).stdout.split()[0]
    check(
        f"cfg draws {int(nodes)} of the largest kernel's {largest['blocks']} blocks",
        int(nodes) == largest["blocks"],
    )


def main() -> None:
    arguments = parse(options(__doc__))
    ptxstat, files = arguments.ptxstat, library_ptx(arguments.ptx)
    megabytes = megabytes_of(files)
    print(f"{len(files)} modules, {megabytes:.0f} MB")
    with scratch() as folder:
        database = folder / "libraries.db"
        # A child's peak includes this process's at the fork, so these come before any file is read here.
        describe("report", measure([ptxstat, "report", arguments.ptx]), megabytes)
        describe("index", measure([ptxstat, "index", arguments.ptx, "--db", database]), megabytes)
        print(f"the database is {megabytes_of([database]) / megabytes:.1%} of the PTX")
        expected = sum(len(KERNEL.findall(path.read_bytes())) for path in files)
        kernels = count(ptxstat, database, "functions WHERE kind = 'entry' AND live_peak IS NOT NULL")
        check(f"{kernels} kernels analysed, {expected} .entry lines", kernels == expected)
        errors = count(ptxstat, database, "errors")
        check(f"{errors} errors", errors == 0)
        draw_largest(ptxstat, database)
    command = [ptxstat, "report", "--format", "csv", arguments.ptx]
    warnings = subprocess.run(command, check=True, capture_output=True).stderr.count(b"warning:")
    check(f"{warnings} warnings, such as of unknown instructions", warnings == 0)


if __name__ == "__main__":
    run(main)
