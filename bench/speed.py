#!/usr/bin/env python3
"""Times `report` and `index` on one thread, by CPU time: against ptxas on a sample of each CUDA library, and
against another build of ptxstat on a sample of them all."""

import argparse
import itertools
import math
import statistics
from pathlib import Path

from harness import (
    ROOT,
    assembled_sample,
    check,
    library_ptx,
    measure_afresh,
    megabytes_of,
    need,
    options,
    parse,
    ptxas_seconds,
    run,
    sample,
    scratch,
    target,
)

# For each command: how many times as fast as ptxas it must be on every library, and as release 0.1.
TIMES_PTXAS = {"report": 100, "report --format=csv": 100, "index": 60}
TIMES_PEER = {"report": 2, "report --format=csv": 1.6, "index": 1.6}
AIM = 250  # times ptxas, for `report`


def median_seconds(programs: list[Path], command: str, files: list[Path], runs: int) -> list[float]:
    """The programs take turns, so that a change in the machine's speed affects them all alike."""
    rounds = [[measure_afresh(each, command, "-j1", *files).cpu for each in programs] for _ in range(runs)]
    return [statistics.median(seconds) for seconds in zip(*rounds, strict=True)]


def compare_with_peer(arguments: argparse.Namespace) -> None:
    files = sample(library_ptx(arguments.ptx), arguments.peer_megabytes, arguments.seed)
    print(f"Against {arguments.peer}, on {len(files)} modules, {megabytes_of(files):.1f} MB:")
    for command, least in TIMES_PEER.items():
        ours, theirs = median_seconds([arguments.ptxstat, arguments.peer], command, files, arguments.runs)
        what = f"{command}: {theirs / ours:.2f} times as fast ({ours:.3f} s, {theirs:.3f} s; target {least})"
        target(what, theirs >= least * ours)


def write_copies(texts: list[bytes], count: int, folder: Path) -> list[Path]:
    """Each copy has its own label names, so that `index` cannot take it for a module that it has seen."""
    copies = []
    for (number, text), copy in itertools.product(enumerate(texts), range(count)):
        copies.append(folder / f"{number}.{copy}.ptx")
        copies[-1].write_bytes(text.replace(b"$L__", b"$L%d_" % copy) + b"// copy %d\n" % copy)
    return copies


def take_turns(ptxstat: Path, texts: list[bytes], copies: list[Path]) -> dict[str, float]:
    """The seconds of ptxas and of each command, for one reading of the texts."""
    seconds = {"ptxas": sum(map(ptxas_seconds, texts))}
    for command in TIMES_PTXAS:
        seconds[command] = measure_afresh(ptxstat, command, "-j1", *copies).cpu * len(texts) / len(copies)
    return seconds


def times_ptxas(arguments: argparse.Namespace, name: str, files: list[Path]) -> dict[str, float]:
    """Prints a row of the table. ptxstat reads the sample several times over, so that the time to start it
    does not decide the result."""
    texts = [text for text, _ in assembled_sample(files, arguments.megabytes, arguments.seed)]
    if not texts:
        has_kernels = any(b".entry" in path.read_bytes() for path in files)
        check(f"{name} has no kernel{' that ptxas accepts' if has_kernels else ''}", not has_kernels)
        return {}
    size = sum(map(len, texts)) / 1e6
    with scratch() as folder:
        copies = write_copies(texts, math.ceil(arguments.repeat_to / size), folder)
        rounds = [take_turns(arguments.ptxstat, texts, copies) for _ in range(arguments.runs)]
    ours = {program: statistics.median(each[program] for each in rounds) for program in rounds[0]}
    theirs = ours.pop("ptxas")
    cells = [f"{size / seconds:.0f} MB/s, {theirs / seconds:.0f} times" for seconds in ours.values()]
    print(
        "|",
        " | ".join([name, f"{len(texts)}, {size:.1f} MB", f"{size / theirs:.2f} MB/s", *cells]),
        "|",
        flush=True,
    )
    return {command: theirs / seconds for command, seconds in ours.items()}


def compare_with_ptxas(arguments: argparse.Namespace) -> None:
    need("ptxas")
    print("| Input | Modules | ptxas |", " | ".join(f"`{command}`" for command in TIMES_PTXAS), "|")
    print("|---" * (3 + len(TIMES_PTXAS)) + "|")
    libraries = itertools.groupby(library_ptx(arguments.ptx), key=lambda path: path.parent.name)
    ratios = {name: row for name, files in libraries if (row := times_ptxas(arguments, name, list(files)))}
    for name, folder in (("Triton", "triton"), ("nvcc with `-lineinfo`", "nvcc")):
        files = sorted((ROOT / "corpus/ptx" / folder).glob("*.ptx"))
        times_ptxas(arguments, name, [path for path in files if b".loc\t" in path.read_bytes()])
    check(f"{len(ratios)} libraries compared", bool(ratios))
    for command, least in TIMES_PTXAS.items():
        lowest, name = min((row[command], name) for name, row in ratios.items())
        aim = "" if command == "index" else f", aim {AIM}"
        target(
            f"{command}: at least {lowest:.0f} times ptxas, on {name} (target {least}{aim})", lowest >= least
        )


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--peer", type=Path, help="a build of release 0.1, to compare with")
    parser.add_argument("--peer-only", action="store_true", help="leave out the comparison with ptxas")
    parser.add_argument("--peer-megabytes", type=float, default=40, help="of PTX for the peer (default 40)")
    parser.add_argument("--megabytes", type=float, default=4, help="of each library for ptxas (default 4)")
    parser.add_argument("--repeat-to", type=float, default=20, help="megabytes for ptxstat (default 20)")
    parser.add_argument("--runs", type=int, default=5, help="of each program; the median counts (default 5)")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parse(parser, peer_megabytes=0.3, megabytes=0.02, repeat_to=0.05, runs=1)
    if arguments.quick:
        arguments.peer = arguments.peer or arguments.ptxstat
    if arguments.peer:
        compare_with_peer(arguments)
    elif arguments.peer_only:
        parser.error("--peer-only needs --peer")
    if not arguments.peer_only:
        compare_with_ptxas(arguments)


if __name__ == "__main__":
    run(main)
