#!/usr/bin/env python3
"""How often verify is right, how much it decides, what it catches, and how its time compares with ptxas's.

A folder of cases holds NAME.ptx, with one kernel, beside NAME.launch, with its flags on one line."""

import argparse
import csv
import json
import random
import re
import statistics
import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness import (
    QUICK_PTX,
    assembled_sample,
    check,
    library_ptx,
    measure,
    options,
    parse,
    ptxas_seconds,
    run,
    scratch,
    target,
)

SYNCHRONISATION_RULES = {"shared-race", "global-race", "async-hazard", "deadlock", "warp-mask"}
FAULTY_LABELS = {"racy", "deadlock", "barrier-misuse", "barrier-divergence"}
# A wait on an mbarrier is a loop, so it is made to succeed at once.
DELETIONS = {
    "barrier": (r"\bbar(?:rier)?(?:\.cta)?\.sync\b[^;]*;|\bbarrier\.cluster\.wait[^;]*;", "{}"),
    "warp barrier": (r"\bbar\.warp\.sync\b[^;]*;", "{}"),
    "group wait": (r"\b(?:cp\.async(?:\.bulk)?|wgmma)\.wait_(?:group|all)\b[^;]*;", "{}"),
    "mbarrier wait": (r"\bmbarrier\.(?:try|test)_wait\S*\s+([^,\s]+)\s*,[^;]*;", r"setp.eq.u32 \1, 0, 0;"),
    "tcgen05 wait": (r"\btcgen05\.wait::[^;]*;", "{}"),
    "proxy fence": (r"\bfence\.proxy\.async\b[^;]*;", "{}"),
}


def flags_of(case: Path) -> list[str]:
    launch = case.with_suffix(".launch")
    return launch.read_text().split() if launch.exists() else []


def verify(ptxstat: Path, file: Path, flags: list[str]) -> dict[str, Any]:
    done = subprocess.run(
        [ptxstat, "verify", "-j1", "--format=json", file, *flags], capture_output=True, text=True
    )
    if done.returncode not in (0, 1):
        check(f"verify reads {file.name}: {done.stderr.strip()}", False)
        return {"kernels": [], "findings": []}
    return dict(json.loads(done.stdout))


def share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / max(whole, 1):.1%})"


def judge_labels(arguments: argparse.Namespace) -> None:
    """The labels speak only of races and synchronisation, so other rules are left out."""
    outcomes: dict[bool, Counter[str]] = defaultdict(Counter)
    with arguments.truth.open() as table:
        rows = [
            row for row in csv.DictReader(table, delimiter="\t") if row["carries"] in ("yes", "unchecked")
        ]
    for row in rows:
        is_faulty = row["label"] in FAULTY_LABELS
        if not is_faulty and row["label"] != "clean":
            continue
        case = arguments.labelled / f"{row['case'].replace('/', '-')}.ptx"
        findings = verify(arguments.ptxstat, case, flags_of(case))["findings"]
        found = [each for each in findings if each["rule"] in SYNCHRONISATION_RULES]
        outcome = min((each["certainty"] for each in found), default="none")
        outcomes[is_faulty][outcome] += 1
        if is_faulty != bool(found):
            message = found[0]["message"] if found else "no finding"
            print(f"  {row['case']} is labelled {row['label']}: {message}")
    faulty, clean = outcomes[True], outcomes[False]
    caught = faulty.total() - faulty["none"]
    target(f"faulty kernels found: {share(caught, faulty.total())}", caught >= 0.95 * faulty.total())
    target(f"clean ones with a definite finding: {clean['definite']}", not clean["definite"])
    target(
        f"clean ones with a possible one: {share(clean['possible'], clean.total())}",
        clean["possible"] < 0.1 * clean.total(),
    )


def verify_seconds(ptxstat: Path, file: Path, flags: list[str], result: dict[str, Any]) -> float:
    is_faulty = any(kernel["verdict"] == "faulty" for kernel in result["kernels"])
    return measure([ptxstat, "verify", "-j1", file, *flags], int(is_faulty)).cpu


def judge_times(what: str, times: list[tuple[float, float]]) -> None:
    ours, theirs = (sum(column) for column in zip(*times, strict=True))
    ratios = sorted(own / other for own, other in times)
    target(
        f"{what}: {ours:.1f} s against ptxas's {theirs:.1f} s, or {ours / theirs:.2f}; the median is "
        f"{statistics.median(ratios):.2f}, {sum(ratio > 1 for ratio in ratios)} of {len(ratios)} "
        f"are above 1, and the worst is {ratios[-1]:.1f}",
        ours < theirs,
    )


def print_definite(name: str, result: dict[str, Any]) -> None:
    for finding in result["findings"]:
        if finding["certainty"] == "definite":
            print(f"  {name}: {finding['message']}")


def judge_kernels(arguments: argparse.Namespace, cases: list[Path]) -> None:
    verdicts: Counter[str] = Counter()
    times = []
    for case in cases:
        result = verify(arguments.ptxstat, case, flags_of(case))
        verdicts.update(kernel["verdict"] for kernel in result["kernels"])
        print_definite(case.stem, result)
        seconds = verify_seconds(arguments.ptxstat, case, flags_of(case), result)
        times.append((seconds, ptxas_seconds(case.read_bytes())))
    decided = verdicts["clean"] + verdicts["faulty"]
    target(
        f"decided: {share(decided, verdicts.total())}, {dict(verdicts)}", decided >= 0.8 * verdicts.total()
    )
    judge_times("kernels with their launches", times)


def mutants(text: str) -> Iterator[tuple[str, int, str, str]]:
    """The kind and the line of each barrier, wait and fence, and the text without it and with a trap."""
    for kind, (pattern, replacement) in DELETIONS.items():
        for match in re.finditer(rf"(?:@!?%?\w+\s+)?(?:{pattern})", text):
            line = text.count("\n", 0, match.start()) + 1
            before, after = text[: match.start()], text[match.end() :]
            yield kind, line, before + match.expand(replacement) + after, f"{before}trap;{after}"


def judge_mutant(ptxstat: Path, file: Path, flags: list[str], text: str, trapped: str) -> str:
    """A trap in the instruction's place tells whether the launch runs it at all."""
    file.write_text(text)
    result = verify(ptxstat, file, flags)
    if result["findings"]:
        return "caught"
    file.write_text(trapped)
    if verify(ptxstat, file, flags)["kernels"][0]["verdict"] == "clean":
        return "not run"
    return str(result["kernels"][0]["verdict"])


def judge_mutants(arguments: argparse.Namespace, cases: list[Path]) -> None:
    """Only clean kernels are changed, so that any finding is one of the change."""
    outcomes: dict[str, Counter[str]] = defaultdict(Counter)
    dice = random.Random(arguments.seed)
    with scratch() as folder:
        for case in cases:
            flags = flags_of(case)
            result = verify(arguments.ptxstat, case, flags)
            changes = list(mutants(case.read_text()))
            if result["findings"] or (flags and result["kernels"][0]["verdict"] != "clean"):
                continue
            for kind, line, text, trapped in dice.sample(
                changes, min(len(changes), arguments.most_mutants or len(changes))
            ):
                outcome = judge_mutant(arguments.ptxstat, folder / "mutant.ptx", flags, text, trapped)
                outcomes[kind][outcome] += 1
                if arguments.list_passed and outcome not in ("caught", "not run"):
                    print(f"  {outcome} without the {kind} at {case.name}:{line}")
    for kind, counts in {**outcomes, "any": sum(outcomes.values(), Counter[str]())}.items():
        caught = share(counts["caught"], counts.total() - counts["not run"])
        print(f"       {kind} deleted: caught {caught} of those that run; {dict(counts)}")
    check("some deletion is caught", any(counts["caught"] for counts in outcomes.values()))


def judge_libraries(arguments: argparse.Namespace) -> None:
    libraries = defaultdict(list)
    for path in library_ptx(arguments.ptx):
        libraries[path.parent].append(path)
    verdicts: Counter[str] = Counter()
    times = []
    with scratch() as folder:
        for library, files in libraries.items():
            for text, seconds in assembled_sample(files, arguments.megabytes, arguments.seed):
                (folder / "module.ptx").write_bytes(text)
                result = verify(arguments.ptxstat, folder / "module.ptx", [])
                verdicts.update(kernel["verdict"] for kernel in result["kernels"])
                print_definite(library.name, result)
                times.append((verify_seconds(arguments.ptxstat, folder / "module.ptx", [], result), seconds))
    print(f"       library kernels with no launch: {dict(verdicts)}")
    judge_times("library modules", times)


def main() -> None:
    parts = ["labels", "kernels", "mutants", "libraries"]
    parser = options(__doc__)
    parser.add_argument("--only", choices=parts, action="append", help="run this part; may be repeated")
    parser.add_argument("--truth", type=Path, help="a table with the columns case, label and carries")
    parser.add_argument("--labelled", type=Path, help="the folder of its cases, named with - for /")
    parser.add_argument("--kernels", type=Path, help="a folder of real kernels with their launches")
    parser.add_argument("--most-mutants", type=int, default=0, help="for each kernel (default: all)")
    parser.add_argument("--list-passed", action="store_true", help="name each deletion that is not caught")
    parser.add_argument("--megabytes", type=float, default=1.5, help="of each library")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parse(parser, kernels=QUICK_PTX, megabytes=0.01, most_mutants=2)
    wanted = arguments.only or parts
    cases = sorted(arguments.kernels.rglob("*.ptx")) if arguments.kernels else []
    cases = [case for case in cases if not arguments.quick or "bar.sync" in case.read_text()][
        : 2 if arguments.quick else None
    ]
    if "labels" in wanted and arguments.truth and arguments.labelled:
        judge_labels(arguments)
    if "mutants" in wanted and cases:
        judge_mutants(arguments, cases)
    if "kernels" in wanted and cases:
        judge_kernels(arguments, cases)
    if "libraries" in wanted:
        judge_libraries(arguments)


if __name__ == "__main__":
    run(main)
