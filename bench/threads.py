#!/usr/bin/env python3
"""Compares two threads with one, on the CUDA libraries and on their largest module alone.

It goes by the clock, so the machine must be idle. What two threads lose is split in two: the time in which a
core had no work, which is the program's doing, and the slowing of each core by the other, for which two
separate one-thread runs at once are the yardstick.
"""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import Cost, library_ptx, measure_afresh, options, parse, run, target

LEAST_SPEEDUP = 1.7


def quickest(ptxstat: Path, command: str, threads: int, path: Path, runs: int) -> Cost:
    costs = (measure_afresh(ptxstat, command, f"-j{threads}", path) for _ in range(runs))
    return min(costs, key=lambda cost: cost.wall)


def machine_limit(ptxstat: Path, path: Path, runs: int) -> float:
    """How much more two cores get done than one, with nothing shared between the two runs."""
    alone = quickest(ptxstat, "report", 1, path, runs)
    with ThreadPoolExecutor(2) as pool:
        pair = list(pool.map(lambda _: quickest(ptxstat, "report", 1, path, runs), range(2)))
    return sum(alone.wall / cost.wall for cost in pair)


def compare(ptxstat: Path, command: str, title: str, path: Path, runs: int) -> None:
    # They take turns, since the machine's speed drifts.
    costs = [measure_afresh(ptxstat, command, f"-j{1 + turn % 2}", path) for turn in range(2 * runs)]
    one, two = (min(costs[first::2], key=lambda cost: cost.wall) for first in (0, 1))
    # For 2 * wall - cpu seconds, only one of the two cores was at work.
    serial = max(0, 2 * two.wall - two.cpu) / two.cpu
    speedup = one.wall / two.wall
    target(
        f"{command}, {title}: {speedup:.2f} times ({one.wall:.2f} s, {two.wall:.2f} s); "
        f"{serial:.0%} of the work is serial, and two threads take {two.cpu / one.cpu:.2f} times the CPU",
        speedup >= LEAST_SPEEDUP,
    )


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--runs", type=int, default=5, help="of the largest module (default 5)")
    parser.add_argument("--largest-only", action="store_true", help="leave out the whole of the libraries")
    arguments = parse(parser, runs=1, largest_only=True)
    largest = max(library_ptx(arguments.ptx), key=lambda path: path.stat().st_size)
    inputs = [(f"the largest module ({largest.stat().st_size / 1e6:.1f} MB)", largest, arguments.runs)]
    if not arguments.largest_only:
        inputs.append(("all the libraries", arguments.ptx, 1))
    limit = machine_limit(arguments.ptxstat, largest, arguments.runs)
    print(f"two separate runs at once do {limit:.2f} times the work")
    for each in inputs:
        for command in ("report", "index"):
            compare(arguments.ptxstat, command, *each)


if __name__ == "__main__":
    run(main)
