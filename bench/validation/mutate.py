"""One-token mutations of PTX, and the verdicts of ptxas and ptxstat on them."""

import json
import random
import re
import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from harness import check, need

TOKEN = re.compile(r'//.*|/\*[\s\S]*?\*/|"[^"\n]*"|\d[\w]*(?:\.\d+)?|\.[\w:]+|[%$a-zA-Z_][\w$]*|\S')
Vocabulary = dict[str, list[str]]


def kind_of(token: str) -> str:
    if re.fullmatch(r"\.([bsuf]\d+(x\d)?|pred|[bt]f\d+(x2)?|u?e\dm\d(x\d)?)", token):
        return "type"
    if token[0] == ".":
        return "modifier"
    if token[0].isdigit():
        return "number"
    return "name" if token[0].isalpha() or token[0] in "%$_" else "punctuation"


def tokens_of(text: str) -> list[re.Match[str]]:
    return [token for token in TOKEN.finditer(text) if not token[0].startswith(("//", "/*", '"'))]


def vocabulary_of(texts: Iterable[str]) -> Vocabulary:
    """The distinct tokens of each kind."""
    kinds = defaultdict(set)
    for text in texts:
        for token in set(TOKEN.findall(text)):
            if not token.startswith(("//", "/*", '"')):
                kinds[kind_of(token)].add(token)
    return {kind: sorted(tokens) for kind, tokens in kinds.items()}


def mutate(rng: random.Random, text: str, token: re.Match[str], vocabulary: Vocabulary) -> str:
    """Drops, doubles, misspells or replaces the token, or puts another modifier after it."""
    old = token[0]
    kind = kind_of(old)
    other = rng.choice(vocabulary[kind])
    choices = ["", other, other, other, old + old if old[0] == "." else f"{old} {old}"]
    if kind != "punctuation":
        choices += [old + rng.choice("qz7"), rng.choice(vocabulary[rng.choice(["name", "number"])])]
    if old[0] == ".":
        choices[-1] = old + rng.choice(vocabulary["modifier"])
    return text[: token.start()] + rng.choice(choices) + text[token.end() :]


def assemble(path: Path, target: str) -> subprocess.CompletedProcess[str]:
    """Runs ptxas, which checks a module against its own .target even if it cannot compile for it."""
    number = int(re.sub(r"\D", "", target))
    arch = target.replace("101", "110") if number >= 75 else "sm_75"
    command = [need("ptxas"), "-O0", "-c", "-arch", arch, str(path), "-o", "/dev/null"]
    return subprocess.run(command, capture_output=True, text=True, errors="replace")


def lint_errors(ptxstat: Path, path: Path) -> dict[int, str]:
    """The syntax errors and validation errors, by line."""
    command = [str(ptxstat), "lint", str(path), "--format", "json", "-j1"]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode not in (0, 1, 2):
        raise RuntimeError(f"ptxstat crashed on {path}: {done.stderr}")
    errors = {
        finding["line"]: finding["message"]
        for finding in json.loads(done.stdout)["findings"]
        if finding["severity"] == "error" and finding["rule"] in ("invalid-instruction", "undeclared-name")
    }
    for line, message in re.findall(r"^[^\n:]*:(?:(\d+):\d+:)? error: (.*)", done.stderr, re.MULTILINE):
        errors[int(line or 0)] = message
    return errors


def verdict_of(ptxas_rejects: bool, we_reject: bool) -> str:
    return ("agreed", "false error", "missed", "caught")[2 * ptxas_rejects + we_reject]


def judge_totals(totals: Counter[str], least_share_caught: float = 0) -> None:
    accepted, rejected = totals["agreed"] + totals["false error"], totals["caught"] + totals["missed"]
    share = totals["caught"] / max(rejected, 1)
    check(f"ptxas accepts {accepted}: {totals['false error']} false errors", not totals["false error"])
    check(f"ptxas rejects {rejected}: {totals['caught']} caught ({share:.1%})", share >= least_share_caught)
