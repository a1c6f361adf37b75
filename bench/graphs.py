#!/usr/bin/env python3
"""Times an SVG of the CUDA libraries' largest kernels, of a seeded sample of all, and of generated shapes ten
times as large. The libraries have no brx.idx, so the wide switch is among the generated ones."""

import operator
import random
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import shapes
from harness import library_ptx, measure, options, parse, report, run, scratch, target

SLOWEST_SECONDS = 10
USUAL_SECONDS = 1
USUAL_SHARE = 0.95


@dataclass(frozen=True)
class Kernel:
    source: str
    name: str
    instructions: int
    blocks: int
    edges: int  # one out of each block, and one more out of each branch


def list_kernels(ptxstat: Path, folder: Path) -> list[Kernel]:
    return [
        Kernel(
            row["source"], row["name"], row["instructions"], row["blocks"], row["blocks"] + row["branches"]
        )
        for row in report(ptxstat, folder)
    ]


def largest(kernels: Sequence[Kernel], size: Callable[[Kernel], int], count: int) -> list[Kernel]:
    """One of each size, since a template's instances are alike."""
    by_size = {size(kernel): kernel for kernel in kernels}
    return [by_size[key] for key in sorted(by_size, reverse=True)[:count]]


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--sample", type=int, default=400, help="kernels in the sample")
    parser.add_argument("--largest", type=int, default=10, help="kernels for each measure of size")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--clock", choices=("wall", "cpu"), default="wall", help="cpu suits a busy machine")
    parser.add_argument("--blocks", type=int, default=28_000, help="of each generated shape")
    arguments = parse(parser, sample=2, largest=1, blocks=20)
    library_ptx(arguments.ptx)
    kernels = list_kernels(arguments.ptxstat, arguments.ptx)

    def seconds(source: str | Path, name: str) -> float:
        with scratch() as folder:
            cost = measure([arguments.ptxstat, "cfg", source, "--kernel", name, "-o", folder / "graph.svg"])
        return cost.cpu if arguments.clock == "cpu" else cost.wall

    slowest = 0.0
    for measure_of_size in ("blocks", "edges", "instructions"):
        size = operator.attrgetter(measure_of_size)
        chosen = largest(kernels, size, arguments.largest)
        worst = max(seconds(kernel.source, kernel.name) for kernel in chosen)
        slowest = max(slowest, worst)
        print(
            f"the {len(chosen)} largest by {measure_of_size}, up to {size(chosen[0])}: at most {worst:.2f} s"
        )

    for shape in shapes.CONTROL_FLOW:
        with scratch() as folder:
            taken = seconds(shapes.write(folder / "k.ptx", shape, arguments.blocks), "k")
        slowest = max(slowest, taken)
        print(f"{shape.__name__} of {arguments.blocks} blocks: {taken:.2f} s")

    sample = random.Random(arguments.seed).sample(kernels, min(arguments.sample, len(kernels)))
    times = sorted(seconds(kernel.source, kernel.name) for kernel in sample)
    share = sum(time <= USUAL_SECONDS for time in times) / len(times)
    print(
        f"{len(times)} of {len(kernels)} functions: median {statistics.median(times):.2f} s, "
        f"95th percentile {times[int(USUAL_SHARE * (len(times) - 1))]:.2f} s, at most {times[-1]:.2f} s"
    )
    target(f"every SVG within {SLOWEST_SECONDS} s", max(slowest, times[-1]) <= SLOWEST_SECONDS)
    target(f"{USUAL_SHARE:.0%} within {USUAL_SECONDS} s: {share:.1%} are", share >= USUAL_SHARE)


if __name__ == "__main__":
    run(main)
