#!/usr/bin/env python3
"""Prints a seeded sample of each lint rule's findings in the CUDA libraries, for a reader to judge.

With each comes the PTX that it rests on: the instructions that last wrote the registers which it names.
"""

import json
import random
import re
import subprocess
from collections import defaultdict
from pathlib import Path
from typing import Any

from harness import library_ptx, options, parse, run

REGISTER = re.compile(r"%[a-z]+\d+")
Finding = dict[str, Any]


def last_write(lines: list[str], register: str, before: int) -> int | None:
    """By the order of the text, which is right unless the register is written on several paths."""
    writes = re.compile(rf"\s*(@\S+\s+)?(?!st\.|bra)[a-z][\w.:]*\s+(\{{[^}}]*)?{register}\b")
    for number in range(before - 1, -1, -1):
        if register in lines[number] and writes.match(lines[number]):
            return number
        if ".entry" in lines[number] or ".func" in lines[number]:
            break
    return None


def backward_slice(lines: list[str], starts: list[int], most: int) -> list[int]:
    found = list(starts)
    for number in found:
        text = lines[number]
        address = re.search(r"\[.*\]", text)
        reads = address[0] if address else text if number in starts else text.partition(",")[2]
        for register in REGISTER.findall(reads):
            write = last_write(lines, register, number)
            if write is not None and write not in found and len(found) < most:
                found.append(write)
    return sorted(found)


def show(finding: Finding, most: int) -> None:
    print(f"\n{finding['source']}:{finding['line']} {finding['demangled'][:70]}\n  {finding['message']}")
    if not finding["line"] or not finding["source"].endswith(".ptx"):
        return
    lines = Path(finding["source"]).read_text(errors="replace").split("\n")
    named = [finding["line"], *map(int, re.findall(r"on line (\d+)", finding["message"]))]
    for number in backward_slice(lines, [line - 1 for line in named], most):
        print(f"  {number + 1:>8} {' '.join(lines[number].split())[:100]}")


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--findings", type=Path, help="saved output of lint --format json, to sample instead")
    parser.add_argument("--rule", action="append", help="show only this rule; may be repeated")
    parser.add_argument("--count", type=int, default=20, help="findings for each rule")
    parser.add_argument("--context", type=int, default=14, help="lines of PTX for each finding")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parse(parser, count=2)
    if arguments.findings:
        text = arguments.findings.read_bytes()
    else:
        library_ptx(arguments.ptx)
        command = [arguments.ptxstat, "lint", arguments.ptx, "--format", "json"]
        text = subprocess.run(command, stdout=subprocess.PIPE).stdout
    by_rule: dict[str, list[Finding]] = defaultdict(list)
    for finding in json.loads(text)["findings"]:
        by_rule[finding["rule"]].append(finding)
    for rule in arguments.rule or sorted(by_rule):
        findings = by_rule[rule]
        functions = {(finding["source"], finding["function"]) for finding in findings}
        print(f"\n== {rule}: {len(findings)} findings in {len(functions)} functions")
        for finding in random.Random(arguments.seed).sample(findings, min(arguments.count, len(findings))):
            show(finding, arguments.context)


if __name__ == "__main__":
    run(main)
