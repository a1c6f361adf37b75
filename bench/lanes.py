#!/usr/bin/env python3
"""Compares the branches proven uniform with LLVM 19's, and counts the library accesses that get a figure."""

import re
import subprocess
from collections import Counter
from pathlib import Path

from harness import check, library_ptx, need, options, output_of, parse, query, report, run, scratch

BENCH = Path(__file__).resolve().parent
SOURCES = {
    "idioms": [BENCH / "uniformity_kernels.cu"],
    "ordinary": [BENCH / "textbook_kernels.cu", *sorted((BENCH.parent / "corpus/src/clang").iterdir())],
}
LANGUAGES = {
    ".cu": [
        "--cuda-device-only",
        "--cuda-gpu-arch=sm_80",
        "--cuda-feature=+ptx80",
        "-nocudainc",
        "-nocudalib",
    ],
    ".cl": ["--target=nvptx64-nvidia-cuda", "-march=sm_80"],
}
Counts = dict[str, tuple[int, int]]  # by kernel: its uniform branches, and all its branches


def compile_kernels(source: Path, folder: Path) -> tuple[Path, Path]:
    """Switches are lowered first, so that both tools count two-way branches."""
    ir, ptx = folder / "kernels.ll", folder / "kernels.ptx"
    output_of(need("clang-19"), *LANGUAGES[source.suffix], "-O2", "-S", "-emit-llvm", source, "-o", ir)
    output_of(need("opt-19"), "-passes=lower-switch", "-S", ir, "-o", ir)
    output_of(need("llc-19"), "-mcpu=sm_80", "-mattr=+ptx80", ir, "-o", ptx)
    return ir, ptx


def llvm_counts(ir: Path) -> Counts:
    command = [need("opt-19"), "-passes=print<uniformity>", "-disable-output", str(ir)]
    printed = subprocess.run(command, check=True, capture_output=True, text=True).stderr
    bodies = dict(re.findall(r"^define .*?@(\w+)\((.*?)^}", ir.read_text(), re.M | re.S))
    counts = {}
    for section in printed.split("UniformityInfo for function '")[1:]:
        name = section.partition("'")[0]
        branches = bodies[name].count(" br i1 ")
        counts[name] = (branches - len(re.findall(r"DIVERGENT: +br i1 ", section)), branches)
    return counts


def our_counts(ptxstat: Path, ptx: Path, *arguments: str) -> Counts:
    functions = report(ptxstat, ptx, *arguments)
    return {f["name"]: (f["branches"] - f["divergent_branches"], f["branches"]) for f in functions}


def share(title: str, counts: Counts) -> float:
    uniform, branches = map(sum, zip(*counts.values(), strict=True))
    print(f"{title:<22} {uniform:>4} of {branches} branches uniform ({uniform / branches:.0%})")
    return float(uniform / branches)


def compare_set(ptxstat: Path, title: str, sources: list[Path]) -> tuple[int, bool]:
    """How many kernels there are, and whether ptxstat reaches LLVM's share of them."""
    theirs: Counts = {}
    ours: Counts = {}
    shaped: Counts = {}
    with scratch() as folder:
        for source in sources:
            ir, ptx = compile_kernels(source, folder)
            theirs |= llvm_counts(ir)
            ours |= our_counts(ptxstat, ptx)
            shaped |= our_counts(ptxstat, ptx, "--block", "256")
    behind = [name for name in theirs if ours[name][0] < theirs[name][0]]
    print(f"{title}: of {len(theirs)} kernels, ptxstat proves fewer in {len(behind)}", *behind)
    met = share("LLVM 19", theirs) <= share("ptxstat", ours)
    share("ptxstat --block 256", shaped)
    return len(theirs), met


def compare_with_llvm(ptxstat: Path) -> None:
    kernels, met = zip(*(compare_set(ptxstat, *named) for named in SOURCES.items()), strict=True)
    check("at least LLVM's share, on at least 50 kernels", all(met) and sum(kernels) >= 50)


def count_figures(ptxstat: Path, files: list[Path]) -> None:
    sql = """SELECT resolved_space AS space, count(*) AS accesses, count(pitched_rows) AS pitched,
                    count(iif(resolved_space = 'global', sectors, conflict_ways)) AS known
             FROM accesses WHERE resolved_space IN ('global', 'shared') GROUP BY 1"""
    with scratch() as folder:
        db = folder / "libraries.db"
        output_of(ptxstat, "index", *files, "--db", db)
        rows = query(ptxstat, db, sql)
    total: Counter[str] = Counter()
    for row in rows:
        total.update(accesses=row["accesses"], known=row["known"])
        known, pitched = row["known"] / row["accesses"], row["pitched"] / row["accesses"]
        print(f"{row['space']}: {row['accesses']} accesses, {known:.0%} with a figure, {pitched:.0%} pitched")
    print(f"together: {total['known'] / total['accesses']:.0%} with a figure")


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="read every Nth library file")
    arguments = parse(parser)
    compare_with_llvm(arguments.ptxstat)
    count_figures(arguments.ptxstat, library_ptx(arguments.ptx)[:: arguments.every])


if __name__ == "__main__":
    run(main)
