#!/usr/bin/env python3
"""Compares sass_live_peak with nvdisasm's count, and sees how explain accounts for the registers, on a sample
of the functions in a folder of cubins."""

import json
import random
import re
import subprocess
from collections import Counter
from pathlib import Path
from typing import Any

from harness import ROOT, check, need, options, parse, report, run


def their_peak(cubin: Path, name: str) -> int | None:
    """None if nvdisasm refuses. It is asked for another form of table than the one that ptxstat reads."""
    symbols = subprocess.run([need("readelf"), "-sW", cubin], capture_output=True, text=True).stdout
    symbol = re.findall(rf"(\d+):.* FUNC .* {re.escape(name)}$", symbols, re.MULTILINE)[0]
    command = [need("nvdisasm"), "-c", "-plr", "-lrm", "count", "-fun", symbol, str(cubin)]
    listing = subprocess.run(command, capture_output=True, text=True).stdout
    sections = [each for each in re.split(r"//-+ \.text\.", listing) if each.startswith(f"{name} ")]
    counts = re.findall(r"/\*\w{4,}\*/.*// \| *(\d+)", "".join(sections))
    return max(map(int, counts), default=None)


def judge(explained: dict[str, Any], theirs: int | None) -> Counter[str]:
    code = explained["machine_code"]
    peak, ours = code["peak"], explained["function"]["sass_live_peak"]
    if not peak:
        return Counter({"refused by nvdisasm": 1, "unequal": theirs is not None})
    return Counter(
        {
            "compared": 1,
            "unequal": ours != theirs,
            "not adding up": sum(group["registers"] for group in peak["groups"])
            != peak["live"] + (peak["spilled"] or 0),
            "explained at another peak": peak["live"] != ours,
            "with unexplained registers": code["allocation"]["unexplained"] != 0,
        }
    )


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("cubins", type=Path, nargs="?", help="a folder that `ptxstat extract` has filled")
    parser.add_argument("--functions", type=int, default=200, help="how many to try, one from each cubin")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parse(parser, cubins=ROOT / "tests/fixtures/patterns", functions=1)
    if not arguments.cubins:
        parser.error("name a folder of cubins")
    need("nvdisasm")
    chance = random.Random(arguments.seed)
    cubins = sorted(arguments.cubins.rglob("*.cubin"))
    totals: Counter[str] = Counter()
    for cubin in chance.sample(cubins, min(arguments.functions, len(cubins))):
        functions = report(arguments.ptxstat, cubin, "--measured-only")
        names = [each["name"] for each in functions if each["kind"] == "entry"]
        if not names:
            continue
        name = chance.choice(names)
        command = [arguments.ptxstat, "explain", cubin, "--kernel", name, "--nvdisasm", "--format", "json"]
        explained = json.loads(subprocess.run(command, capture_output=True).stdout)
        verdict = +judge(explained, their_peak(cubin, name))
        if set(verdict) != {"compared"}:
            print(cubin, name[:60], *verdict, sep="; ", flush=True)
        totals += verdict
    print(", ".join(f"{count} {what}" for what, count in totals.items()))
    check("sass_live_peak is nvdisasm's count", totals["compared"] > 0 and not totals["unequal"])
    check("the groups add up to the peak", not totals["not adding up"])


if __name__ == "__main__":
    run(main)
