#!/usr/bin/env python3
"""Compares ptxstat with ptxas on the inline PTX in the toolkit's cuda/__ptx headers.

Exits with 1 on any false error.
"""

import re
from collections import Counter
from collections.abc import Iterator

from compare import compare
from harness import options, parse, run, skip, toolkit_folder
from mutate import judge_totals

HEADERS = ["9.0/sm_100a", "9.0/sm_110f", "9.0/sm_120a", "8.6/sm_100a", "8.3/sm_90a", "8.0/sm_90", "7.4/sm_80"]
REGISTERS = {"h": "b16", "r": "b32", "l": "b64", "f": "f32", "d": "f64"}
STRING = r'"((?:[^"\\]|\\.)*)"'


def instructions_in(header: str) -> Iterator[str]:
    """Each asm statement on one line, once for each of a few values of its constants."""
    for strings, operands in re.findall(r'asm(?: volatile)?\s*\(((?:\s*"(?:[^"\\]|\\.)*")+)([^;]*);', header):
        template = re.sub(r"//.*?(\\n|$)|\\[nt]", " ", "".join(re.findall(STRING, strings)))
        constraints = re.findall(r'"[=+]?(\w)"\s*\(', operands)
        for constant in ("0", "1", "128"):
            line = template
            for index, constraint in reversed(list(enumerate(constraints))):
                line = line.replace(f"%{index}", REGISTERS.get(constraint, constant))
            yield line.replace("%%", "%")


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("headers", nargs="*", default=HEADERS, help="such as 8.5/sm_90a")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth instruction")
    arguments = parse(parser, headers=HEADERS[:1], every=10)
    include = toolkit_folder() / "include"
    paths = sorted(include.glob("**/cuda/__ptx/instructions/**/*.h")) or skip("the CCCL headers")
    lines = sorted({line for path in paths for line in instructions_in(path.read_text())})
    totals: Counter[str] = Counter()
    for header in arguments.headers:
        totals += compare(arguments.ptxstat, header, lines[:: arguments.every])
    judge_totals(totals)


if __name__ == "__main__":
    run(main)
