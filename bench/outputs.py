#!/usr/bin/env python3
"""Compares what every command prints, and its exit status, with what another build gives."""

import base64
import contextlib
import difflib
import gzip
import hashlib
import json
import re
import sqlite3
import subprocess
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from harness import ROOT, check, library_files, library_ptx, options, parse, run, sample, scratch

SHOWN_LINES = 12
# These columns tell of the run, not of the input.
RUN_COLUMNS = {"indexed_at", "analyser"}

# A baseline names the build that wrote it, on a line with a checksum.
BUILD_IDENTITY = re.compile(rb"^analyser version=\S+(.*) sum=\w+$", re.MULTILINE)
# Only the equality of body hashes is promised, and not their values.
BODY_HASH = re.compile(rb"(?<=\d, ')[0-9a-f]{16}(?=', \d)")


@dataclass
class Case:
    """Commands that run in one empty folder. What they print and the files that they leave are compared."""

    name: str
    commands: list[list[str]]


def dump_views(database: Path) -> str:
    lines = []
    with contextlib.closing(sqlite3.connect(database)) as connection:
        for (view,) in connection.execute("SELECT name FROM sqlite_schema WHERE type = 'view' ORDER BY 1"):
            rows = connection.execute(f"SELECT * FROM {view}")
            kept = [at for at, column in enumerate(rows.description) if column[0] not in RUN_COLUMNS]
            lines.append(f"{view}: {[rows.description[at][0] for at in kept]}")
            lines += sorted(f"{view}: {[row[at] for at in kept]}" for row in rows)
    return "\n".join(lines)


def outputs_of(ptxstat: Path, case: Case) -> bytes:
    parts = []
    with scratch() as folder:
        for command in case.commands:
            done = subprocess.run([ptxstat, *command], cwd=folder, capture_output=True)
            # Summaries on standard error give the time taken.
            errors = re.sub(rb"\b[\d.]+ (s|MB/s|[kMG]?B)\b", rb"N \1", done.stderr)
            parts += [f"$ {command[0]}: exit {done.returncode}".encode(), done.stdout, errors]
        for path in sorted(path for path in folder.rglob("*") if path.is_file()):
            content = dump_views(path).encode() if path.suffix == ".db" else path.read_bytes()
            parts += [f"> {path.relative_to(folder)}".encode(), content]
    return b"\n".join(parts).replace(bytes(folder), b".")


def comparable(output: bytes) -> bytes:
    """Leaves out the build's identity, and numbers the body hashes in the order in which they appear."""
    numbers: dict[bytes, int] = {}
    output = BODY_HASH.sub(lambda found: b"%d" % numbers.setdefault(found[0], len(numbers)), output)
    return BUILD_IDENTITY.sub(rb"analyser\1", output)


def remembered(peer: Path, case: Case, memory: Path | None) -> bytes:
    if not memory:
        return outputs_of(peer, case)
    path = memory / hashlib.sha256(repr((peer, case.commands)).encode()).hexdigest()
    if not path.exists():
        memory.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(outputs_of(peer, case), compresslevel=1))
    return gzip.decompress(path.read_bytes())


def whole_input_cases(name: str, inputs: list[str]) -> Iterator[Case]:
    for command in (
        "report",
        "report --format=csv",
        "report --format=json --detail",
        "report --format=markdown --sort=wasted_sectors --top=40",
        "report --detail --block=32,8 --dynamic-shared=1024",
        "report --format=csv --arch=sm_75 --arch=sm_90",
        "report --format=csv --measured-only",
        "lint",
        "lint --format=json --block=96",
        "lint --format=sarif",
    ):
        yield Case(f"{name}: {command}", [[*command.split(), *inputs]])
    checks = [
        ["check", *inputs, "--baseline=b", "--block=8,8", "--tolerance=occupancy=0", f"--format={format}"]
        for format in ("text", "json", "markdown", "junit")
    ]
    diffs = [["diff", "b", "c", f"--format={format}"] for format in ("text", "json", "markdown")]
    baselines = [["baseline", *inputs, "-o", "b"], ["baseline", *inputs, "--block=8,8", "-o", "c"]]
    yield Case(f"{name}: gate", baselines + checks + diffs)
    reads = [
        ["report", "--db=i.db", "--format=json"],
        ["lint", "--db=i.db"],
        ["baseline", "--db=i.db", "-o", "b"],
    ]
    queries = [
        ["query", "--db=i.db", "SELECT * FROM tensor_ops", f"--format={format}"]
        for format in ("text", "json", "csv")
    ]
    yield Case(f"{name}: index", [["index", *inputs, "--db=i.db"], *reads, *queries])


def single_file_case(peer: Path, path: Path) -> Case:
    """The commands that take one kernel get the one with the highest peak, among those that draw quickly."""
    report = subprocess.run([peer, "report", "--format=json", path], capture_output=True).stdout
    functions = [
        function
        for module in json.loads(report or "{}").get("modules", [])
        for function in module["functions"]
    ]
    drawable = [function for function in functions if 0 < (function["blocks"] or 0) < 400]
    commands = [["fmt", str(path)], ["fmt", "--compact", str(path)]]
    if drawable:
        name = max(drawable, key=lambda function: int(function["live_peak"]))["name"]
        for command in (
            "explain",
            "explain --format=json",
            "explain --detail --annotate=ptx",
            "cfg --format=dot",
            "cfg --format=dot --color-by=divergence --all-instructions",
            "cfg --format=dot --color-by=memory --no-fold",
            "cfg --format=dot --calls",
        ):
            commands.append([*command.split(), str(path), "--kernel", name, "--pick=1"])
        commands.append(["html", str(path), "--kernel", name, "-o", "page.html"])
    return Case(f"{path.name}: one kernel", commands)


def readable_pages(output: bytes) -> bytes:
    """Inflates the data of each page. Its script and its colours are left to the page's own tests."""

    def inflate(block: re.Match[bytes]) -> bytes:
        text = zlib.decompress(base64.b64decode(block[2]))
        return block[1] + re.sub(rb'"shadings":\{.*?\]\}\},', b"", text)

    output = re.sub(rb"(?s)<script>.*?</script>\n</body>|'sha256-[^']*'", b"", output)
    return re.sub(rb'(<script type="application/zlib"[^>]*>)([^<]*)', inflate, output)


def show_difference(theirs: bytes, ours: bytes) -> None:
    old, new = (text.decode(errors="replace").splitlines() for text in (theirs, ours))
    first = next((at for at, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1]), len(old))
    nearby = slice(max(first - 1, 0), first + 200)
    for line in list(difflib.unified_diff(old[nearby], new[nearby], lineterm="", n=1))[2 : 2 + SHOWN_LINES]:
        print("   ", line[:300])


def main() -> None:
    parser = options(__doc__)
    parser.add_argument(
        "peer", type=Path, nargs="?", help="the other build's program; by default, the same one"
    )
    parser.add_argument("inputs", type=Path, nargs="*", help="more folders of inputs")
    parser.add_argument("--megabytes", type=float, default=40, help="of the libraries' PTX (default 40)")
    parser.add_argument("--libraries", action="store_true", help="also read the libraries themselves, whole")
    parser.add_argument("--every", type=int, default=1, help="run one-kernel commands on every Nth file")
    parser.add_argument("--only", default="", help="run the cases whose names match this expression")
    parser.add_argument("--root", type=Path, default=ROOT, help="the checkout whose samples are read")
    parser.add_argument("--remember", type=Path, help="a folder that keeps the peer's outputs between runs")
    parser.add_argument("--save", type=Path, help="a folder for both outputs of each case that differs")
    arguments = parse(parser, megabytes=0.1, every=1000, only="^sample|one kernel")
    ours, peer = arguments.ptxstat, (arguments.peer or arguments.ptxstat).resolve()
    folders = [
        arguments.root / "corpus/ptx",
        arguments.root / "tests/cases",
        arguments.root / "tests/fixtures/containers",
    ]
    groups = {folder.name: [folder.resolve()] for folder in folders + arguments.inputs}
    if arguments.megabytes:
        groups["sample"] = sample(library_ptx(arguments.ptx), arguments.megabytes, seed=1)
    files = [
        path for group in groups.values() for each in group for path in sorted(each.rglob("*.ptx")) or [each]
    ]
    if arguments.libraries:
        groups |= {library.name: [library] for library in library_files()}
    cases = [
        case for name, paths in groups.items() for case in whole_input_cases(name, list(map(str, paths)))
    ]
    if re.search(arguments.only, "one kernel"):
        cases += [single_file_case(peer, path) for path in files[:: arguments.every]]
    cases = [case for case in cases if re.search(arguments.only, case.name)]
    differing = 0
    for case in cases:
        outputs = remembered(peer, case, arguments.remember), outputs_of(ours, case)
        theirs, own = (comparable(readable_pages(output)) for output in outputs)
        if theirs != own:
            differing += 1
            print(f"{case.name} differs:")
            show_difference(theirs, own)
            if arguments.save:
                arguments.save.mkdir(parents=True, exist_ok=True)
                for suffix, output in (("peer", theirs), ("own", own)):
                    (arguments.save / f"{re.sub(r'[^A-Za-z0-9]+', '-', case.name)}.{suffix}").write_bytes(
                        output
                    )
    commands = sum(len(case.commands) for case in cases)
    check(
        f"{len(cases) - differing} of {len(cases)} cases ({commands} commands) equal",
        bool(cases) and not differing,
    )


if __name__ == "__main__":
    run(main)
