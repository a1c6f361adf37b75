"""Asks ptxas and ptxstat about many single instructions at once."""

import re
from collections import Counter
from pathlib import Path

from harness import scratch
from instances import DECLARATIONS
from mutate import assemble, lint_errors, verdict_of

BATCH = 400
FIRST_LINE = 4 + DECLARATIONS.count("\n")


def header_lines(header: str) -> str:
    version, target = header.split("/")
    return f".version {version}\n.target {target}\n{'.address_size 64' * (float(version) >= 2.3)}\n"


def declarations_for(header: str) -> str:
    """Without the types that are newer than the header."""
    version, number = map(float, re.findall(r"[\d.]+", header))
    text = DECLARATIONS if version >= 8.3 and number >= 70 else DECLARATIONS.replace(".reg .b128 b128;", "")
    return text if version >= 4.2 and number >= 53 else text.replace(".reg .f16x2 f16x2;", "")


def write_module(path: Path, header: str, lines: list[str]) -> None:
    path.write_text(header_lines(header) + declarations_for(header) + "\n".join(lines) + "\n}\n")


def ptxas_errors(path: Path, header: str, lines: list[str]) -> dict[str, str]:
    """By instruction. A last, invalid line shows that ptxas read that far, and spares it the compiling."""
    errors: dict[str, str] = {}
    while lines:
        write_module(path, header, [*lines, "add.s32 b32;"])
        output = assemble(path, header.split("/")[1]).stderr
        found = re.findall(r"\.ptx, line (\d+); (?:error|fatal) *: (.*)", output)
        by_index = {int(line) - FIRST_LINE: message for line, message in reversed(found)}
        if min(by_index, default=0) < 0:
            raise RuntimeError(output)
        if not by_index and len(lines) > 1:
            half = len(lines) // 2
            errors |= ptxas_errors(path, header, lines[:half])
            lines = lines[half:]
            continue
        by_index = by_index or {0: "ptxas crashed"}
        errors |= {lines[index]: message for index, message in by_index.items() if index < len(lines)}
        lines = lines[max(by_index) + 1 :]
    return errors


def ptxstat_errors(ptxstat: Path, path: Path, header: str, lines: list[str]) -> dict[str, str]:
    """Each instruction gets a kernel of its own, as a syntax error spoils the whole function."""
    shared, kernel = declarations_for(header).split("\n", 1)
    start = kernel.replace("\n", " ")
    kernels = (f"{start.replace('kernel', f'kernel{index}')} {line} }}\n" for index, line in enumerate(lines))
    path.write_text(f"{header_lines(header)}{shared}\n" + "".join(kernels))
    return {lines[line - 5]: message for line, message in lint_errors(ptxstat, path).items()}


def ptxas_errors_alone(path: Path, header: str, line: str) -> dict[str, str]:
    """Some errors show only when ptxas goes on to compile."""
    write_module(path, header, [line])
    done = assemble(path, header.split("/")[1])
    return {line: done.stderr.strip()} if done.returncode else {}


def compare(ptxstat: Path, header: str, lines: list[str], show_missed: bool = False) -> Counter[str]:
    """Counts the verdicts on the lines under a header such as 8.5/sm_90, and prints the disagreements."""
    with scratch() as folder:
        path = folder / "forms.ptx"
        ours = ptxstat_errors(ptxstat, path, header, lines)
        theirs: dict[str, str] = {}
        for start in range(0, len(lines), BATCH):
            theirs |= ptxas_errors(path, header, lines[start : start + BATCH])
        for line in ours.keys() - theirs.keys():
            theirs |= ptxas_errors_alone(path, header, line)
    verdicts = {line: verdict_of(line in theirs, line in ours) for line in lines}
    for line, verdict in verdicts.items():
        if verdict == "false error" or (verdict == "missed" and show_missed):
            print(f"{verdict}: {header}: {line} // {ours.get(line) or theirs[line]}", flush=True)
    return Counter(verdicts.values())
