#!/usr/bin/env python3
"""Compares the PTX and the measured counts of every CUDA library with cuobjdump's."""

import csv
import hashlib
import re
import subprocess
from collections import Counter
from pathlib import Path

from harness import check, library_files, need, options, parse, run, scratch

Kernel = tuple[int, str, str, str]  # the SM number, the name, the registers and the stack


def digests(folder: Path) -> Counter[bytes]:
    return Counter(hashlib.sha256(path.read_bytes()).digest() for path in folder.glob("*.ptx"))


def compare_ptx(ptxstat: Path, library: Path, section: Path) -> tuple[int, int]:
    """How many PTX texts cuobjdump finds, and how many only one of the two does."""
    with scratch() as folder:
        subprocess.run([need("cuobjdump"), "-xptx", "all", library], cwd=folder, capture_output=True)
        theirs = digests(folder)
    with scratch() as folder:
        subprocess.run([ptxstat, "extract", section, "-o", folder, "--only", "ptx"], capture_output=True)
        ours = digests(folder)
    return theirs.total(), (ours - theirs).total() + (theirs - ours).total()


def sm_number(text: str) -> int:
    return int(re.findall(r"sm_(\d+)", text)[0])


def their_kernels(library: Path) -> Counter[Kernel]:
    text = subprocess.run([need("cuobjdump"), "-res-usage", library], capture_output=True, text=True).stdout
    kernels: Counter[Kernel] = Counter()
    for cubin in text.split("Fatbin elf code:")[1:]:
        number = sm_number(cubin)
        # Only a kernel has a bank of parameters.
        for name, registers, stack in re.findall(
            r"Function (.*):\n +REG:(\d+) STACK:(\w+).*CONSTANT\[0\]", cubin
        ):
            kernels[number, name, registers, "" if stack == "UNKNOWN" else stack] += 1
    return kernels


def our_kernels(ptxstat: Path, library: Path) -> Counter[Kernel]:
    command = [str(ptxstat), "report", str(library), "--measured-only", "--format", "csv"]
    rows = csv.DictReader(subprocess.run(command, capture_output=True, text=True).stdout.splitlines())
    return Counter(
        (sm_number(row["target"]), row["name"], row["registers"], row["stack_bytes"])
        for row in rows
        if row["kind"] == "entry"
    )


def usual_section(library: Path, folder: Path) -> Path:
    """cuobjdump looks in no other section of a library, and ptxstat looks in all."""
    path = folder / "section.fatbin"
    command = [need("objcopy"), "-I", "elf64-little", "-O", "binary", "-j", ".nv_fatbin"]
    subprocess.run([*command, library, path], check=True)
    return path


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("libraries", nargs="*", type=Path, help="by default, all the toolkit's shared ones")
    arguments = parse(parser)
    totals: Counter[str] = Counter()
    for library in arguments.libraries or library_files(["*"]):
        with scratch() as folder:
            section = usual_section(library, folder)
            texts, wrong_texts = compare_ptx(arguments.ptxstat, library.resolve(), section)
            theirs, ours = their_kernels(library), our_kernels(arguments.ptxstat, section)
        wrong = (ours - theirs) + (theirs - ours)
        if texts or wrong_texts or theirs or ours:
            what = (
                f"{wrong_texts} of {texts} PTX texts and {wrong.total()} of {theirs.total()} kernels differ"
            )
            check(f"{library.name}: {what}", not wrong_texts and not wrong)
            totals.update(libraries=1, texts=texts, kernels=theirs.total())
        for kernel in sorted(wrong)[:4]:
            print("   ", "ours  " if kernel in ours else "theirs", kernel)
    summary = (
        f"{totals['texts']} PTX texts and {totals['kernels']} kernels in {totals['libraries']} libraries"
    )
    check(summary, totals["libraries"] > 0)


if __name__ == "__main__":
    run(main)
