#!/usr/bin/env python3
"""Changes one token of a real PTX file at a time, and compares `ptxstat lint` with ptxas on each mutant.

Exits with 1 on any error in a file that ptxas accepts, or if it caught under 95% of those that ptxas rejects.
"""

import random
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from harness import ROOT, options, parse, run, scratch
from mutate import (
    Vocabulary,
    assemble,
    judge_totals,
    lint_errors,
    mutate,
    tokens_of,
    verdict_of,
    vocabulary_of,
)

GOAL = 0.95
# ptxas passes over debug information, and it would otherwise be most of the tokens of some files.
DEBUG_LINE = re.compile(r"\s*\.(loc|file|b8|b16|b32|b64|section)\s")


@dataclass
class Source:
    path: Path
    text: str
    target: str
    tokens: list[re.Match[str]]
    vocabulary: Vocabulary


def line_at(text: str, offset: int) -> str:
    return text[text.rfind("\n", 0, offset) + 1 :].split("\n", 1)[0]


def read_source(path: Path) -> Source | None:
    """None unless ptxas accepts the file."""
    text = path.read_text(errors="replace")
    target = re.search(r"^\s*\.target\s+(sm_\w+)", text, re.MULTILINE)
    if not target or "{" not in text or assemble(path, target[1]).returncode:
        return None
    tokens = [token for token in tokens_of(text) if not DEBUG_LINE.match(line_at(text, token.start()))]
    return Source(path, text, target[1], tokens, vocabulary_of([text]))


def choose_sources(rng: random.Random, folders: list[Path], count: int, largest: int) -> list[Source]:
    """About as many from each folder."""
    sources: list[Source] = []
    for folder in folders:
        paths = sorted(path for path in folder.rglob("*.ptx") if path.stat().st_size <= largest)
        rng.shuffle(paths)
        accepted = filter(None, map(read_source, paths))
        sources += (source for _, source in zip(range(count // len(folders)), accepted, strict=False))
    return sources


def try_mutant(rng: random.Random, source: Source, everywhere: Vocabulary, ptxstat: Path, path: Path) -> str:
    token = rng.choice(source.tokens)
    vocabulary = everywhere if token[0][0] == "." else everywhere | source.vocabulary
    text = mutate(rng, source.text, token, vocabulary)
    path.write_text(text)
    theirs, ours = assemble(path, source.target), lint_errors(ptxstat, path)
    verdict = verdict_of(bool(theirs.returncode), bool(ours))
    if verdict in ("false error", "missed"):
        reason = (
            next(iter(ours.values())) if ours else re.sub(r".*?: ", "", theirs.stderr.split("\n")[0], count=1)
        )
        print(
            f"{verdict}: {source.path.name}: {line_at(text, token.start()).strip()[:160]} // {reason}",
            flush=True,
        )
    return verdict


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("folders", nargs="*", type=Path, default=[ROOT / "corpus/ptx"])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rejected", type=int, default=2000, help="stop when ptxas has rejected this many")
    parser.add_argument("--sources", type=int, default=90, help="how many files to mutate")
    parser.add_argument("--largest", type=int, default=40_000, help="the largest of them, in bytes")
    arguments = parse(parser, rejected=40, sources=4, largest=8000)
    rng = random.Random(arguments.seed)
    sources = choose_sources(rng, arguments.folders, arguments.sources, arguments.largest)
    everywhere = vocabulary_of(source.text for source in sources)
    totals: Counter[str] = Counter()
    with scratch() as folder:
        while totals["caught"] + totals["missed"] < arguments.rejected:
            totals[try_mutant(rng, rng.choice(sources), everywhere, arguments.ptxstat, folder / "m.ptx")] += 1
    print(f"{len(sources)} files")
    judge_totals(totals, GOAL)


if __name__ == "__main__":
    run(main)
