#!/usr/bin/env python3
"""Checks the model of merged shared accesses against ptxas and nvdisasm, on random kernels.

All the accesses of a kernel share one pattern of lanes, so the widths in the machine code give its true
requests and wasted wavefronts by brute force. A kernel agrees if ptxstat gives both exactly."""

import random
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from harness import check, need, options, output_of, parse, report, run, scratch

LANES = range(32)
INDICES = {
    "mov.u32 %i, %t;": list(LANES),
    "and.b32 %i, %t, 15;": [lane & 15 for lane in LANES],
    "shr.u32 %i, %t, 1;": [lane >> 1 for lane in LANES],
    "and.b32 %i, %t, 1021;": [lane & ~2 for lane in LANES],
    "shr.u32 %i, %t, 3;": [lane >> 3 for lane in LANES],
    "xor.b32 %i, %t, 5;": [lane ^ 5 for lane in LANES],
}
# For each type: its bytes, and the letter and number of the registers that hold it.
TYPES = {
    "f32": (4, "r", 1),
    "u32": (4, "r", 1),
    "f64": (8, "d", 1),
    "v2.f32": (8, "r", 2),
    "u16": (2, "h", 1),
    "v2.u16": (4, "h", 2),
    "u8": (1, "h", 1),
}
BITS = {"r": "b32", "d": "b64", "h": "b16"}
BETWEEN = [
    "bar.sync 0;",
    "bar.warp.sync -1;",
    "membar.cta;",
    "st.global.u32 [%out+8], %t;",
    "red.global.add.u32 [%out+16], 1;",
    "red.shared.add.u32 [%a+2048], %t;",
    "@%p st.global.u32 [%out+24], %t;",
    "@%p ret;",
]


@dataclass
class Kernel:
    text: str
    addresses: list[int]


class Body:
    """Every value comes from, or goes to, volatile global memory, so that ptxas removes no access."""

    def __init__(self) -> None:
        self.before: list[str] = []
        self.accesses: list[str] = []
        self.after: list[str] = []

    def add(self, opcode: str, kind: str, address: str) -> None:
        _, letter, count = TYPES[kind]
        names = [f"%{letter}{len(self.before) + len(self.after) + at}" for at in range(count)]
        value = "{" + ", ".join(names) + "}" if count > 1 else names[0]
        if opcode.startswith("ld"):
            self.accesses.append(f"{opcode}.shared.{kind} {value}, {address};")
            self.after += [f"st.volatile.global.{BITS[letter]} [%out], {name};" for name in names]
        else:
            self.accesses.append(f"{opcode}.shared.{kind} {address}, {value};")
            self.before += [f"ld.volatile.global.{BITS[letter]} {name}, [%out];" for name in names]


def add_neighbours(rng: random.Random, body: Body, kind: str, start: int) -> None:
    size, opcode = TYPES[kind][0], rng.choice(["ld", "ld", "st"])
    first = rng.choice([0, 0, 0, 1, 2, 3])
    slots = [slot for slot in range(first, first + rng.choice([2, 3, 4, 4, 8, 8])) if rng.random() < 0.9]
    if rng.random() < 0.25:
        rng.shuffle(slots)
    for slot in slots:
        address = f"[%a+{start + slot * size}]"
        if rng.random() < 0.1:
            body.accesses.append(f"add.u32 %b, %a, {start + slot * size};")
            address = "[%b]"
        body.add(opcode + (".volatile" if rng.random() < 0.03 else ""), kind, address)
        if rng.random() < 0.1:
            body.accesses.append(rng.choice(BETWEEN))
        elif rng.random() < 0.05:
            body.add(rng.choice(["ld", "st"]), kind, f"[%a+{512 + 32 * len(body.accesses)}]")


def random_kernel(rng: random.Random, name: str) -> Kernel:
    kinds = rng.choices(list(TYPES), [8, 2, 2, 2, 2, 1, 1], k=rng.randint(1, 3))
    unit = max(4, *(TYPES[kind][0] for kind in kinds))
    stride = unit * rng.choice([1, 2, 3, 4, 4, 6, 8, 8, 12, 16, 32])
    index = rng.choice(list(INDICES))
    body = Body()
    for at, kind in enumerate(kinds):
        add_neighbours(rng, body, kind, 128 * at)
    lines = "\n".join(body.before + body.accesses + body.after)
    text = f""".visible .entry {name}(.param .u64 out, .param .u32 n) {{
.shared .align 4 .b8 other[{rng.choice([4, 8, 12, 16, 32, 64, 64, 64])}];
.shared .align {rng.choice([unit, unit, 16])} .b8 tile[16384];
.reg .b32 %t, %n, %i, %a, %b, %r<99>; .reg .b64 %out, %d<99>; .reg .b16 %h<99>; .reg .pred %p;
ld.param.u64 %out, [out]; ld.param.u32 %n, [n]; mov.u32 %t, %tid.x; setp.lt.u32 %p, %t, %n;
{rng.choice(["", "red.shared.add.u32 [other], %n;"])}
{index} mov.u32 %a, tile; mad.lo.u32 %a, %i, {stride}, %a;
mad.lo.u32 %a, %n, {rng.choice([0, 0, 0, unit, 16, 128])}, %a;
{lines}
ret;
}}
"""
    return Kernel(text, [stride * each for each in INDICES[index]])


def wasted_wavefronts(addresses: list[int], size: int, is_load: bool) -> int:
    phase = 128 // max(size, 4)
    if is_load and any(all(addresses[lane] == addresses[lane ^ bit] for lane in LANES) for bit in (1, 2)):
        phase = min(2 * phase, 32)
    wasted = 0
    for first in range(0, 32, phase):
        words = {(each + byte) // 4 for each in addresses[first : first + phase] for byte in range(size)}
        wasted += max(Counter(word % 32 for word in words).values()) - 1
    return wasted


def true_cost(kernel: Kernel, code: str) -> tuple[int, int]:
    """The requests and wasted wavefronts of a kernel's machine code."""
    accesses = re.findall(r"\b(LDS|STS|ATOMS)\b(\S*) ([^;]*);", code)
    wasted = 0
    for opcode, modifiers, _ in accesses:
        bits = re.search(r"\.[US]?(\d+)", modifiers)
        wasted += wasted_wavefronts(kernel.addresses, int(bits[1]) // 8 if bits else 4, opcode == "LDS")
    # The one atomic on `other` has an address of its own.
    wasted -= kernel.text.count("[other]") * wasted_wavefronts(kernel.addresses, 4, False)
    return len(accesses), wasted


def disagreements(ptxstat: Path, kernels: dict[str, Kernel], target: str, folder: Path) -> list[str]:
    ptx, cubin = folder / "random.ptx", folder / "random.cubin"
    header = f".version 8.8\n.target {target}\n.address_size 64\n"
    ptx.write_text(header + "".join(kernel.text for kernel in kernels.values()))
    output_of(need("ptxas"), f"-arch={target}", ptx, "-o", cubin)
    listing = output_of(need("nvdisasm"), "-c", cubin)
    code = dict(re.findall(r"^\.text\.(\w+):(.*?)(?=^\.text\.|\Z)", listing, re.S | re.M))
    ours = {f["name"]: (f["shared_requests"], f["wasted_wavefronts"]) for f in report(ptxstat, ptx)}
    truth = {name: true_cost(kernel, code[name]) for name, kernel in kernels.items()}
    return [
        f"{target}: ptxstat {ours[name]}, ptxas {truth[name]}\n{kernel.text}"
        for name, kernel in kernels.items()
        if ours[name] != truth[name]
    ]


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--seed", type=int, default=1000, help="that of the first target's kernels")
    parser.add_argument("--kernels", type=int, default=500, metavar="N", help="for each target")
    parser.add_argument(
        "--targets", nargs="+", default=["sm_75", "sm_80", "sm_86", "sm_90", "sm_100", "sm_120"]
    )
    parser.add_argument("--show", action="store_true", help="print each kernel that disagrees")
    arguments = parse(parser, kernels=300, targets=["sm_80"])
    count, wrong = arguments.kernels, 0
    for seed, target in enumerate(arguments.targets, arguments.seed):
        rng = random.Random(seed)
        kernels = {f"k{at}": random_kernel(rng, f"k{at}") for at in range(count)}
        with scratch() as folder:
            found = disagreements(arguments.ptxstat, kernels, target, folder)
        print(*found if arguments.show else [], f"{target}: {count - len(found)} of {count} agree", sep="\n")
        wrong += len(found)
    share = 1 - wrong / (count * len(arguments.targets))
    check(f"at least 95% of kernels agree: {share:.1%}", share >= 0.95)


if __name__ == "__main__":
    run(main)
