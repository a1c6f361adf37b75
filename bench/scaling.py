#!/usr/bin/env python3
"""Compares the time and memory of very large inputs, of each shape, with those of one a tenth the size."""

import argparse
from dataclasses import dataclass
from pathlib import Path

import shapes
from harness import Cost, check, measure, measure_afresh, options, parse, report, run, scratch, target

MOST_MEMORY = 2e9


@dataclass
class Case:
    shape: shapes.Shape
    size: int
    least_blocks: float  # for each unit of size
    most_growth: float = 30
    command: str = "index"  # which runs every analysis
    size_ratio: float = 10  # between the large kernel and the one with a tenth of its graph


CASES = [
    *(Case(shape, 28_000, least_blocks=1, most_growth=15) for shape in shapes.CONTROL_FLOW),
    Case(shapes.growing_live_set, 20_000, least_blocks=2),
    Case(shapes.diamonds, 10_000, least_blocks=3),
    Case(shapes.while_loops, 10_000, least_blocks=2),
    Case(shapes.shared_cleanup, 10_000, least_blocks=1),
    Case(shapes.bare_labels, 200_000, least_blocks=0),
    Case(shapes.nested_counters, 12_000, least_blocks=1),
    # Its edges grow with the square of its size, and ptxstat refuses more than a million.
    Case(shapes.threaded_code, 990, least_blocks=2, size_ratio=10**0.5),
    Case(shapes.deep_inlining, 30_000, least_blocks=0, command="baseline"),
    *(Case(shape, 6_000, least_blocks=1, command="check") for shape in shapes.MANY_FUNCTIONS),
]


def cost_of(ptxstat: Path, command: str, path: Path) -> Cost:
    """`check` is given a regression of the input to find. Nothing is verified, since each kernel's run takes
    as long as all that it calls."""
    if command == "baseline":
        return measure_afresh(ptxstat, command, "-j1", "--no-verify", path)
    if command != "check":
        return measure_afresh(ptxstat, command, "-j1", path)
    baseline, changed = path.with_name("baseline"), path.with_name("changed.ptx")
    if not baseline.exists():
        measure([ptxstat, "baseline", path, "--no-verify", "-o", baseline])
        changed.write_text(shapes.regressed(path.read_text()))
    return measure([ptxstat, "check", "-j1", changed, "--baseline", baseline], expected_status=1)


def least_cost(arguments: argparse.Namespace, case: Case, size: int) -> Cost:
    with scratch() as folder:
        path = shapes.write(folder / "k.ptx", case.shape, size)
        runs = [cost_of(arguments.ptxstat, case.command, path) for _ in range(arguments.runs)]
    return min(runs, key=lambda cost: cost.cpu)


def check_figures(arguments: argparse.Namespace, case: Case, size: int) -> None:
    """A kernel that was analysed only in part would be quick for the wrong reason."""
    with scratch() as folder:
        functions = report(arguments.ptxstat, shapes.write(folder / "k.ptx", case.shape, size))
    instructions, blocks = (sum(each[metric] for each in functions) for metric in ("instructions", "blocks"))
    live = max(each["live_peak"] for each in functions)
    least_live = shapes.CARRIED if case.shape in shapes.CONTROL_FLOW else 1
    check(
        f"{case.shape.__name__}: {instructions} instructions, {blocks} blocks, {live} live",
        blocks >= case.least_blocks * size and live >= least_live,
    )


def compare_sizes(arguments: argparse.Namespace, case: Case) -> None:
    size = round(case.size * arguments.scale)
    check_figures(arguments, case, size)
    sizes = (2, max(round(size / case.size_ratio), 2), size)
    empty, small, large = (least_cost(arguments, case, each) for each in sizes)
    time, memory = large.cpu / small.cpu, large.peak_bytes / small.peak_bytes
    net_time = (large.cpu - empty.cpu) / max(small.cpu - empty.cpu, 1e-3)
    target(
        f"    {large.cpu:.2f} s, {time:.1f} times ({net_time:.1f} without the cost of starting); "
        f"{large.peak_bytes / 1e6:.0f} MB, {memory:.1f} times (target {case.most_growth})",
        max(time, memory) <= case.most_growth and large.peak_bytes <= MOST_MEMORY,
    )


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("shapes", nargs="*", help="the names of the shapes to run; by default, all")
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size")
    parser.add_argument("--runs", type=int, default=3, help="of each size; the quickest counts (default 3)")
    arguments = parse(parser, scale=0.01, runs=1)
    cases = {case.shape.__name__: case for case in CASES}
    if unknown := set(arguments.shapes) - set(cases):
        parser.error(f"there is no shape {min(unknown)}; choose among {', '.join(cases)}")
    for name in arguments.shapes or cases:
        compare_sizes(arguments, cases[name])


if __name__ == "__main__":
    run(main)
