"""Draws instructions from the table of forms, so that ptxas can be asked about every row of it."""

import math
import random
import re
from dataclasses import dataclass

from harness import ROOT

DECLARATIONS = """.global .align 8 .b32 in_global[8]; .shared .align 8 .b32 in_shared[8];
.entry kernel(.param .u64 in_param) { .local .b32 in_local[4]; .reg .pred p, q; .reg .b8 b8; .reg .b16 b16;
.reg .b32 b32; .reg .b64 b64; .reg .b128 b128; .reg .u16 u16; .reg .u32 u32; .reg .s32 s32; .reg .u64 u64;
.reg .s64 s64; .reg .f16 f16; .reg .f16x2 f16x2; .reg .f32 f32; .reg .f64 f64; here:
"""
TYPE = re.compile(
    r"[bsuf]\d+(x\d+)?(_p\d+)?|pred|[bt]f\d+(x2)?|u?e\dm\d(p\d)?(x\d)?|s2f6x2|texref|samplerref|surfref"
)


@dataclass
class Row:
    names: list[str]
    groups: list[str]
    operands: list[str]


def read_rows() -> list[Row]:
    """The forms that ptxas should know and whose operands the table describes."""
    macros: dict[str, str] = {}
    rows = []
    for path in sorted((ROOT / "src/ptx/forms/table").glob("*.forms")):
        for line in re.findall(r"^[^#*\n].*", path.read_text().replace("\\\n", " "), re.MULTILINE):
            macro = re.match(r"\$(\w+) += (.*)", line)
            text = re.sub(r"\$(\w+)", lambda name: macros[name[1]], macro[2] if macro else line)
            if macro:
                macros[macro[1]] = text
            elif not re.search(r" then | ignores |\.\.\.", text):
                head, operands = re.split(r" :(?: |$)", text)
                names, *groups = (piece for piece in head.split() if piece[0] != "@")
                rows.append(Row(names.split("|"), groups, re.findall(r"[^, ][^,]*", operands)))
    return rows


def draw_number(rng: random.Random, ranges: str) -> str:
    low, high, step = re.findall(r"(-?\d+)(?:\.\.(\d+))?(?:/(\d+))?", rng.choice(ranges.split("|")))[0]
    return str(rng.randrange(int(low), int(high or low) + 1, int(step or 1)))


def draw_words(rng: random.Random, groups: list[str]) -> list[str]:
    chance = rng.choice([0.15, 0.5])
    chosen = [group.strip("{}") for group in groups if group[0] != "{" or rng.random() < chance]
    words = [rng.choice(group.split("|")).split("@")[0] for group in chosen]
    return [re.sub(r"\((.*)\)", lambda inner: draw_number(rng, str(inner[1])), word) for word in words]


def length_of(formula: str, mnemonic: str) -> int:
    sources = {"v": r"\.v(\d)", "x": r"\.x(\d+)", "d": r"\.(\d)d", "g": r"cta_group::(\d)"}
    sources |= {"m": r"\.m(\d+)", "n": r"\.m\d+n(\d+)", "k": r"n\d+k(\d+)"}
    factor, letters, divisor, less = re.findall(r"(\d*)([a-z]*)(?:/(\d+))?(?:-(\d+))?", formula)[0]
    values = (int([*re.findall(sources[letter], mnemonic), 0][0]) for letter in letters)
    return int(factor or 1) * math.prod(values) // int(divisor or 1) - int(less or 0)


def register_for(kind: str) -> str:
    if f" {kind};" in DECLARATIONS:
        return kind
    element, count = re.findall(r"(.*?)(?:x(\d))?$", kind)[0]
    bits = (
        4
        if element == "e2m1"
        else 8
        if "m" in element or element == "s2f6"
        else int(re.sub(r"\D", "", element) or 0)
    )
    return f"b{bits * int(count or 1)}" if bits else "p"


def vector_of(element: str, length: int) -> str:
    return "{" + ", ".join([element] * length) + "}" if length else element


def draw_address(pattern: str, mnemonic: str) -> str:
    if "map" in pattern:
        return f"[b64, {vector_of('s32', length_of(pattern.split('*')[1], mnemonic))}]"
    if "image" in pattern:
        length = 1 if ".1d" in mnemonic else 2 if re.search(r"\.(2d|a1d)\b", mnemonic) else 4
        return f"[b64, {vector_of('b32', length)}]"
    return "[b32]" if mnemonic.startswith("tcgen05") else "[b64]"


def draw_operand(rng: random.Random, pattern: str, mnemonic: str) -> str:
    if pattern[0] == "[":
        return draw_address(pattern, mnemonic)
    name, formula, pair, ranges = re.findall(r"[=~_%&.-]*(\w*)(?:\*([\w/-]+))?(\|p)?(#.*)?", pattern)[0]
    if ranges and (not name or rng.random() < 0.5):
        return draw_number(rng, ranges[1:] or "1")
    if name in ("", "label", "pointer", "any"):
        return {"": "_", "label": "here", "pointer": "b64", "any": "{b32, b32}"}[name]
    types = [word for word in mnemonic.split(".") if TYPE.fullmatch(word)]
    register = register_for(types["TUVW".index(name)] if len(name) == 1 else name)
    operand = vector_of(register, length_of(formula, mnemonic) if formula else 0)
    return (
        operand + "|q" if pair and (rng.random() < 0.5 or mnemonic.startswith(("elect", "lop3"))) else operand
    )


def draw_instruction(rng: random.Random, row: Row) -> str:
    words = draw_words(rng, row.groups)
    mnemonic = ".".join([rng.choice(row.names), *words])
    operands = []
    for text in row.operands:
        pattern, optional, condition = text.partition("?")
        if set(condition.split("|")) & set(words) if condition else not optional or rng.random() < 0.5:
            operands.append(draw_operand(rng, rng.choice(pattern.split(" or ")), mnemonic))
    return f"{mnemonic} {', '.join(operands)};"
