#!/usr/bin/env python3
"""Compares the table of forms with ptxas, row by row, under several headers.

Each row is drawn several times, as it is and with a modifier or an operand changed.
Exits with 1 on any false error.
"""

import random
import re
from collections import Counter

from compare import compare
from harness import options, parse, run
from instances import DECLARATIONS, draw_instruction, read_rows
from mutate import judge_totals, kind_of, mutate, tokens_of, vocabulary_of

HEADERS = """9.0/sm_100a 9.0/sm_120a 9.0/sm_90a 9.0/sm_103f 9.0/sm_110a 8.8/sm_121f 8.8/sm_100f 8.7/sm_120a
8.6/sm_100a 8.6/sm_100 8.5/sm_90 8.3/sm_90a 8.1/sm_90 8.0/sm_90a 7.8/sm_90 8.7/sm_89 7.8/sm_89 9.0/sm_80
7.4/sm_86 7.1/sm_80 7.0/sm_80 9.0/sm_75 6.5/sm_75 6.3/sm_75 6.4/sm_72 6.0/sm_70 8.0/sm_61 5.0/sm_60
4.2/sm_53 8.0/sm_50 3.2/sm_35 3.0/sm_30 2.3/sm_20 2.0/sm_20 1.4/sm_13"""


def draw_lines(rng: random.Random, rounds: int, every: int) -> list[str]:
    drawn = [draw_instruction(rng, row) for row in read_rows()[::every] for _ in range(rounds)]
    vocabulary = vocabulary_of(drawn)
    declared = re.findall(r"(\w+)(?:\[\d\])?[;,:)]", DECLARATIONS)
    vocabulary["name"] = [*declared, "1", "1.5", "0f3F800000", "_", "%laneid", "!p"]
    mutants = []
    for line in drawn:
        tokens = tokens_of(line)
        modifiers = [token for token in tokens if token[0][0] == "."]
        operands = [token for token in tokens[1:] if kind_of(token[0]) in ("name", "number")]
        if modifiers:
            mutants.append(mutate(rng, line, rng.choice(modifiers), vocabulary))
        if operands:
            token = rng.choice(operands)
            mutants.append(line[: token.start()] + rng.choice(vocabulary["name"]) + line[token.end() :])
        if vectors := re.findall(r"{.*?}", line):
            vector = rng.choice(vectors)
            mutants.append(
                line.replace(vector, re.sub(r"\w+", rng.choice(["f32", "u32", "f16x2", "0"]), vector), 1)
            )
    return sorted({*drawn, *mutants})


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("headers", nargs="*", default=HEADERS.split(), help="such as 8.5/sm_90a")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=4, help="draws of each row under each header")
    parser.add_argument("--show-missed", action="store_true")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="draw from every Nth row")
    arguments = parse(parser, headers=["9.0/sm_90a"], rounds=1, every=4)
    totals: Counter[str] = Counter()
    for header in arguments.headers:
        lines = draw_lines(random.Random(f"{arguments.seed} {header}"), arguments.rounds, arguments.every)
        totals += compare(arguments.ptxstat, header, lines, arguments.show_missed)
    judge_totals(totals)


if __name__ == "__main__":
    run(main)
