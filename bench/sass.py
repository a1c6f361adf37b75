#!/usr/bin/env python3
"""Compares what ptxstat reads in machine code with what nvdisasm does, and how fast."""

import argparse
import csv
import os
import random
import re
import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import nvdisasm
from harness import (
    QUICK_PTX,
    ROOT,
    Command,
    check,
    library_files,
    measure,
    need,
    options,
    output_of,
    parse,
    report,
    run,
    scratch,
    target,
)
from nvdisasm import Graph

CUBINS_FOR_TARGET = 4
PEER_LIBRARIES = ("cublas", "cusolver", "cusparse")  # in these, release 0.1 finds every cubin
PTXAS_FLAGS: list[list[str]] = [[], [], ["-c"], ["-g"]]
Function = dict[str, Any]
Sample = dict[Path, dict[str, int]]  # the symbols of some functions of each cubin


def extract_cubins(ptxstat: Path, folder: Path) -> None:
    unfinished = folder.with_suffix(".part")
    for library in library_files(["*"]):
        own = unfinished / library.name.split(".")[0].removeprefix("lib")
        # It fails on a library with no GPU code, which does no harm.
        subprocess.run([ptxstat, "extract", library, "--only=cubin", "-o", own], capture_output=True)
    unfinished.rename(folder)


def assemble_corpus(ptxas: str, folder: Path) -> Path:
    """For every target that it knows and the PTX allows: optimised, relocatable, and for debugging."""
    release = re.findall(r"release ([\d.]+)", output_of(ptxas, "--version"))[0]
    (folder := folder / f"ptxas-{release}").mkdir()
    # Its message on a version that it lacks names its own.
    refusal = subprocess.run([ptxas, "--input-as-string", ".version 99.0\n"], capture_output=True, text=True)
    version = re.findall(r"current version is '(.*)'", refusal.stderr)[0]
    known = re.findall(r"'(sm_(?:70|75|80|86|89|90a|100a|103a|110a|120a|121a))'", output_of(ptxas, "--help"))
    source = folder / "source"
    for number, arch in enumerate(sorted(set(known))):
        for at, path in enumerate(sorted(QUICK_PTX.rglob("*.ptx"))):
            text = re.sub(r"(?m)^\.version .*", f".version {version}", path.read_text())
            source.write_text(re.sub(r"(?m)^\.target \w+", f".target {arch}", text))
            flags = PTXAS_FLAGS[(number + at) % len(PTXAS_FLAGS)]
            command = [ptxas, f"-arch={arch}", *flags, str(source), "-o", f"{folder}/{at}.{arch}.cubin"]
            subprocess.run(command, capture_output=True)
    return folder


def by_target(folder: Path) -> dict[str, list[Path]]:
    cubins = defaultdict(list)
    for path in sorted(folder.glob("*.cubin")):
        cubins[re.findall(r"sm_\d+[af]?", path.name)[-1]].append(path)
    return cubins


def draw_functions(arguments: argparse.Namespace, group: str, cubins: list[Path], most_cubins: int) -> Sample:
    """Each start of nvdisasm is slow, so few cubins are drawn, each with a chance that follows its size."""
    rng = random.Random(f"{arguments.seed} {group}")
    wanted = arguments.functions
    sample = {}
    for cubin in sorted(cubins, key=lambda path: rng.expovariate(path.stat().st_size)):
        symbols = sorted(nvdisasm.function_symbols(cubin, arguments.largest).items())
        if count := min(len(symbols), wanted):
            sample[cubin] = dict(rng.sample(symbols, count))
        if not (wanted := wanted - count) or len(sample) == most_cubins:
            break
    return sample


def our_multiplies(function: Function) -> Counter[nvdisasm.Multiply]:
    counts: Counter[Any] = Counter()
    for row in function["sass_tensor"]:
        shape = row["opcode"], row["shape"], bool(row["sparse"]), row["a"], row["b"], row["accumulator"]
        counts[shape] += row["count"]
    return counts


def our_accesses(function: Function) -> Counter[nvdisasm.Access]:
    counts: Counter[Any] = Counter()
    for row in function["sass_traffic"]:
        if row["kind"] in ("load", "store") and row["space"] != "const":
            counts[row["space"], row["kind"], row["bytes"]] += row["count"]
    return counts


def our_graph(dot: str, drawn: Graph) -> Graph:
    """Without the blocks that are never reached, such as the last BRA, unless nvdisasm draws them."""
    blocks = {}
    for node, label, first, last in re.findall(r'(?s)\t(b\d+)\t\[(.*?)tooltip="(0x\w+)\S(0x\w+):', dot):
        if "· unreachable" not in label or any(low <= int(first, 16) <= high for low, high in drawn.blocks):
            blocks[node] = int(first, 16), int(last, 16)
    edges = re.findall(r"\t(b\d+)(?::\w+)? -> (b\d+)", dot)
    return Graph(
        frozenset(blocks.values()),
        frozenset((blocks[source][0], blocks[to][0]) for source, to in edges if source in blocks),
    )


def differences(ours: Any, theirs: Any) -> str:
    if isinstance(ours, Graph):
        pairs = [(ours.blocks, theirs.blocks), (ours.edges, theirs.edges)]
        return "; ".join(
            f"{whose} {what} {' '.join(f'{a:x}-{b:x}' for a, b in sorted(one - other)[:4])}"
            for what, pair in zip(("blocks", "edges"), pairs, strict=True)
            for whose, (one, other) in (("our", pair), ("their", pair[::-1]))
            if one - other
        )
    return f"ours {dict(ours - theirs)}, theirs {dict(theirs - ours)}"


def compare_cubin(arguments: argparse.Namespace, cubin: Path, symbols: dict[str, int]) -> Iterator[str]:
    """A word for each function, and one for each comparison that it passes."""
    chosen = "-fun", ",".join(map(str, symbols.values()))
    text, dot = (
        nvdisasm.run_nvdisasm(arguments.nvdisasm, cubin, *mode, *chosen, cache=arguments.cache)
        for mode in (["-c", "-ndf"], ["-bbcfg", "-poff"])
    )
    if not text or not dot:
        print(f"    no nvdisasm reads {cubin}")
        yield from ["unread"] * len(symbols)
        return
    listings, drawings = nvdisasm.read_listings(text), nvdisasm.read_drawings(dot, symbols)
    functions = {each["name"]: each for each in report(arguments.ptxstat, cubin, "--detail", "-j1")}
    for name in symbols:
        function = functions[name]
        listing = listings[name]
        drawn = nvdisasm.graph_of(drawings[name], listing)
        graph = our_graph(
            output_of(arguments.ptxstat, "cfg", cubin, "--sass", "--no-fold", "--kernel", name), drawn
        )
        yield from [
            "functions",
            *["raw graphs"] * (graph == drawn),
            *["with tensors"] * bool(function["sass_tensor"]),
        ]
        for what, ours, theirs in [
            ("opcodes", Counter(function["sass_opcodes"]), nvdisasm.opcodes_in(listing)),
            ("tensor shapes", our_multiplies(function), nvdisasm.multiplies_in(listing)),
            ("widths", our_accesses(function), nvdisasm.accesses_in(listing)),
            ("graphs", graph, nvdisasm.defined_graph(drawn, listing)),
        ]:
            if ours == theirs:
                yield what
            else:
                print(f"    {what} of {cubin} -fun {symbols[name]}: {differences(ours, theirs)}", flush=True)


def compare(arguments: argparse.Namespace, what: str, folders: list[Path], most_cubins: int) -> None:
    sample: Sample = {}
    for folder in folders:
        for arch, cubins in by_target(folder).items():
            sample |= draw_functions(arguments, f"{folder.name} {arch}", cubins, most_cubins)
    print(
        f"{what}: {sum(map(len, sample.values()))} functions are drawn from {len(sample)} cubins", flush=True
    )
    with ThreadPoolExecutor(arguments.jobs) as pool:
        counts = pool.map(lambda cubin: Counter(compare_cubin(arguments, cubin, sample[cubin])), sample)
        totals = sum(counts, Counter[str]())
    count = totals["functions"]
    summary = f"{count} functions, {totals['with tensors']} with tensor instructions"
    check(f"{what}: {summary}; nvdisasm could not read {totals['unread']} more", count > 0)
    for key in ("opcodes", "tensor shapes", "widths"):
        check(f"{what}: {key} are equal in {totals[key]}", totals[key] == count)
    raw = f"{totals['raw graphs']} as nvdisasm draws them"
    check(f"{what}: graphs are equal in {totals['graphs']}, and in {raw}", totals["graphs"] >= 0.99 * count)


def count_unknown(ptxstat: Path, folders: list[Path]) -> None:
    totals: Counter[str] = Counter()
    for folder in folders:
        counts: Counter[str] = Counter()
        for row in csv.DictReader(output_of(ptxstat, "report", "--format=csv", folder).splitlines()):
            counts.update(
                all=int(row["sass_instructions"] or 0), unknown=int(row["sass_unknown_instructions"] or 0)
            )
        print(f"    {folder.name}: {counts['unknown']} of {counts['all']}", flush=True)
        totals += counts
    what = f"{totals['unknown']} of {totals['all']} instructions are unknown (target: under 0.01%)"
    check(what, totals["unknown"] < 1e-4 * totals["all"])


def count_unknown_held_out(arguments: argparse.Namespace, folders: list[Path], table: Path) -> None:
    """With a table that has seen none of the libraries."""
    command: Command = [
        ROOT / "scripts/sass-table",
        "--table",
        table,
        *(f"--nvdisasm={each}" for each in arguments.nvdisasm),
    ]
    output_of(*command, *arguments.samples)
    counts = subprocess.run([*command, "--check", *folders], capture_output=True, text=True).stdout.strip()
    check(f"with a table from the samples alone, {counts}", bool(counts))


def time_report(arguments: argparse.Namespace, folders: list[Path]) -> None:
    """On whole cubins, none so large that it alone would decide the result."""
    rng = random.Random(arguments.seed)
    cubins = []
    for folder in folders:
        left = arguments.megabytes * 1e6
        found = [path for arch, paths in by_target(folder).items() if arch != "sm_70" for path in paths]
        for path in rng.sample(found, len(found)):
            if path.stat().st_size <= left:
                cubins.append(path)
                left -= path.stat().st_size
    theirs = sum(measure([arguments.nvdisasm[0], "-c", cubin]).cpu for cubin in cubins)
    ours = min(measure([arguments.ptxstat, "report", "-j1", *cubins]).cpu for _ in range(3))
    what = f"report -j1 takes {ours:.3f} s on {len(cubins)} cubins, and nvdisasm -c {theirs:.1f} s"
    target(f"{what}: {theirs / ours:.0f} times as fast (target: 200)", theirs >= 200 * ours)


def time_measured_only(ptxstat: Path, peer: Path, path: Path) -> None:
    """The two take turns, and the best run of each counts."""
    command: Command = ["report", "-j1", "--measured-only", path]
    runs = [[measure([each, *command]).cpu for each in (ptxstat, peer)] for _ in range(5)]
    ours, theirs = (min(times) for times in zip(*runs, strict=True))
    target(f"--measured-only takes {ours:.2f} s on {path.name}, and the peer {theirs:.2f} s", ours <= theirs)


def main() -> None:
    parser = options(__doc__)
    parser.add_argument(
        "--cubins",
        type=Path,
        default=ROOT / "build/library-cubins",
        help="holds a folder of NAME.sm_XX.cubin for each library, and is filled if it does not exist",
    )
    parser.add_argument("--functions", type=int, default=56, help="from each library for each target")
    parser.add_argument("--megabytes", type=float, default=3, help="of each library's cubins, to time")
    parser.add_argument(
        "--largest", type=int, default=4096, help="the most instructions in a function compared"
    )
    parser.add_argument("--cache", type=Path, help="a folder that keeps nvdisasm's output for the next run")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="cubins to compare at once")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--ptxas", action="append", default=[], help="also compare the corpus as it builds it"
    )
    parser.add_argument(
        "--nvdisasm", action="append", help="repeat it for an older release, which reads sm_70"
    )
    parser.add_argument(
        "--samples", type=Path, action="append", help="a folder that scripts/sass-samples filled"
    )
    parser.add_argument("--peer", type=Path, help="an earlier ptxstat, to time --measured-only against")
    parser.add_argument("--only", choices=["libraries", "builds", "unknown", "speed"], action="append")
    with scratch() as folder:
        arguments = parse(parser, cubins=folder / "cubins", functions=2)
        arguments.nvdisasm = arguments.nvdisasm or [need("nvdisasm")]
        parts = arguments.only or ["libraries", "builds", "unknown", "speed"]
        if arguments.cache:
            arguments.cache.mkdir(parents=True, exist_ok=True)
        if not arguments.cubins.exists():
            extract_cubins(arguments.ptxstat, arguments.cubins)
        libraries = sorted({path.parent for path in arguments.cubins.glob("*/*.cubin")})
        if "libraries" in parts:
            compare(arguments, "libraries", libraries, CUBINS_FOR_TARGET)
        for ptxas in arguments.ptxas if "builds" in parts else []:
            built = assemble_corpus(ptxas, folder)
            compare(arguments, built.name, [built], arguments.functions)
        if "unknown" in parts:
            count_unknown(arguments.ptxstat, libraries)
        if "unknown" in parts and arguments.samples:
            count_unknown_held_out(arguments, libraries, folder / "table.def")
        if "speed" in parts:
            time_report(arguments, libraries)
        for library in library_files(PEER_LIBRARIES) if "speed" in parts and arguments.peer else []:
            time_measured_only(arguments.ptxstat, arguments.peer, library)


if __name__ == "__main__":
    run(main)
