"""Reads nvdisasm's listings and graphs, and restates them in the terms of ptxstat's report."""

import hashlib
import itertools
import mmap
import re
import struct
import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

Listing = dict[int, str]  # each instruction but NOP, by its address
Multiply = tuple[str, str | None, bool, str | None, str | None, str | None]
Access = tuple[str, str, int]  # the space, load or store, and the bytes

JUMP = re.compile(r"\b(BRA|BRXU?|JMP|JMXU?|RET|EXIT|BPT\.TRAP)\b")
SPACES = {"": "generic", "G": "global", "S": "shared", "L": "local", "AS": "shared"}
IDLE = ("@!PT ", "@!UPT ")
IMPLIED_ACCUMULATORS = {"I": "s32", "B": "s32", "D": "f64"}
IMPLIED_INPUTS = {"H": "f16", "B": "b1", "D": "f64"}


@dataclass(frozen=True)
class Graph:
    """A block is the addresses of its first and last instructions. An edge joins two first addresses."""

    blocks: frozenset[tuple[int, int]]
    edges: frozenset[tuple[int, int]]


def function_symbols(cubin: Path, most_instructions: float = float("inf")) -> dict[str, int]:
    """The index of the symbol of each function that has a section of its own."""
    with cubin.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        table, count = struct.unpack_from("<Q12xH", data, 0x28)
        sections = [struct.unpack_from("<4xI16xQQI", data, table + 64 * at) for at in range(count)]
        start, size, link = next(section[1:] for section in sections if section[0] == 2)
        found = {}
        symbols = struct.iter_unpack("<IBxHQ8x", data[start : start + size])
        for at, (name, kind, section, value) in enumerate(symbols):
            if kind & 15 == 2 and section and not value and sections[section][2] <= 16 * most_instructions:
                name += sections[link][1]
                found[data[name : data.find(b"\0", name)].decode()] = at
    return {name: at for name, at in found.items() if not name.startswith(("__cuda_", "$__internal"))}


def run_nvdisasm(
    programs: Sequence[str], cubin: Path, *options: str, cache: Path | None = None
) -> str | None:
    """From the first release that reads the cubin's architecture, or None."""
    kept = cache and cache / hashlib.sha256(cubin.read_bytes() + repr(options).encode()).hexdigest()
    if kept and kept.exists():
        return kept.read_text()
    for program in programs:
        done = subprocess.run([program, *options, cubin], capture_output=True, text=True)
        if done.returncode == 0:
            if kept:
                kept.write_text(done.stdout)
            return done.stdout
    return None


def read_listing(text: str) -> Listing:
    """nvdisasm prints nothing for an instruction that it has no name for."""
    found = re.findall(r"(?m)^\s+/\*([0-9a-f]+)\*/\s+([@A-Z].*?) *;", text)
    named = {int(address, 16): rest for address, rest in found}
    every = {address: named.get(address, "UNKNOWN") for address in range(0, max(named, default=-1) + 1, 16)}
    return {address: rest for address, rest in every.items() if not re.match(r"(@\S+ +)?NOP\b", rest)}


def read_listings(text: str) -> dict[str, Listing]:
    """From the output of -c, by function."""
    parts = re.split(r'(?m)^\s*\.section\s+\.text\.([^,]+),"ax"', text)
    return {name: read_listing(body) for name, body in zip(parts[1::2], parts[2::2], strict=True)}


def mnemonics_in(listing: Listing, *, idle_too: bool = False) -> list[str]:
    """An idle instruction has the guard @!PT, which never holds."""
    return [
        text.split()[text[0] == "@"] for text in listing.values() if idle_too or not text.startswith(IDLE)
    ]


def opcodes_in(listing: Listing) -> Counter[str]:
    return Counter(mnemonic.split(".")[0] for mnemonic in mnemonics_in(listing, idle_too=True))


def multiply_in(mnemonic: str) -> Multiply:
    """The opcode, the shape, whether it is sparse, and the types of A, B and the accumulator."""
    opcode, *words = mnemonic.split(".")
    if opcode.startswith("UTC"):
        # A descriptor in a register holds all the rest, but for what the kind settles.
        inputs, accumulator = {"I": (None, "s32"), "O": ("e2m1", "f32")}.get(opcode[3], (None, None))
        return opcode, None, False, inputs, inputs, accumulator
    sizes = next(word for word in words if word[0].isdigit())
    m, n, k = sizes.split("x") if "x" in sizes else re.findall(r"(16|8)(8)(\d+)", sizes)[0]
    types = [word.lower() for word in words if re.fullmatch(r"(B|T)?F\d+|[US]\d|E\dM\d", word)]
    accumulator = IMPLIED_ACCUMULATORS.get(opcode[0]) or types.pop(0)
    if not types or ".STEP" in mnemonic:
        types = [IMPLIED_INPUTS[opcode[0]]]
    return opcode, f"m{m}n{n}k{k}", "SP" in words, types[0], types[-1], accumulator


def multiplies_in(listing: Listing) -> Counter[Multiply]:
    return Counter(multiply_in(each) for each in mnemonics_in(listing) if re.match(r"\w+MMA\b", each))


def accesses_in(listing: Listing) -> Counter[Access]:
    """The loads and stores, but for those of constants."""
    accesses: Counter[Access] = Counter()
    for mnemonic in mnemonics_in(listing):
        kind = "load" if mnemonic[0] == "L" else "store"
        if found := re.fullmatch(r"(?:LD|ST)([GSL]?|AS)(\..*)?", mnemonic):
            bits = re.findall(r"\.[US]?(8|16|64|128|256)\b", found[2] or "") or ["32"]
            accesses[SPACES[found[1]], kind, int(bits[0]) // 8] += 1
        elif mnemonic.startswith(("LDSM", "STSM")):
            matrices = {".2": 2, ".4": 4}.get(mnemonic[-2:], 1)
            accesses["shared", kind, matrices * (8 if "1616" in mnemonic else 4)] += 1
    return accesses


@dataclass
class Drawing:
    """One section's part of the output of -bbcfg -poff."""

    nodes: dict[str, list[int]]
    successors: dict[str, list[str]]


def read_drawings(text: str, names: Iterable[str]) -> dict[str, Drawing]:
    """The cluster of each subroutine follows that of its section's function."""
    drawings = {name: Drawing({}, defaultdict(list)) for name in names}
    drawing = Drawing({}, defaultdict(list))
    for name, body in re.findall(r'(?ms)^subgraph "cluster_(.*?)" \{$(.*?)^\}$', text):
        if ".text." + name in body.replace("\\", ""):
            drawing = drawings.get(name, Drawing({}, defaultdict(list)))
        for node, label in re.findall(r'(?m)^"(.*)"\n\[label=(.*)', body):
            drawing.nodes[node] = [
                int(address, 16) for address in re.findall(r"(?:\\l|>)([0-9a-f]{4,}):\\ ", label)
            ]
        for source, target in re.findall(r'(?m)^"(.*?)":\S+ -> "(.*?)":', body):
            drawing.successors[source].append(target)
    return drawings


def graph_of(drawing: Drawing, listing: Listing) -> Graph:
    """As it is drawn, but with no NOP."""
    kept = {node: [at for at in addresses if at in listing] for node, addresses in drawing.nodes.items()}

    def starts(node: str) -> list[int]:
        return kept.get(node, [])[:1] or [at for after in drawing.successors[node] for at in starts(after)]

    nodes = [node for node in kept if kept[node]]
    return Graph(
        frozenset((kept[node][0], kept[node][-1]) for node in nodes),
        frozenset(
            (kept[node][0], at)
            for node in nodes
            for after in drawing.successors[node]
            for at in starts(after)
        ),
    )


def split_at_traps(graph: Graph, listing: Listing) -> Graph:
    """nvdisasm goes on through a trap. For ptxstat it ends its block, and only a guarded one is passed."""
    following = dict(itertools.pairwise(listing))
    blocks, edges, tail = set(), set(), {}
    for first, last in graph.blocks:
        start = first
        for address in range(first, last, 16):
            if "BPT.TRAP" in listing.get(address, ""):
                blocks.add((start, address))
                edges.add((start, following[address]))
                start = following[address]
        blocks.add((start, last))
        tail[first] = start
    edges |= {(tail[source], target) for source, target in graph.edges}
    ends = {first for first, last in blocks if listing[last].startswith("BPT.TRAP")}
    return Graph(frozenset(blocks), frozenset(edge for edge in edges if edge[0] not in ends))


def is_far_jump(listing: Listing, address: int) -> bool:
    """A call to a place with no symbol, for which no LEPC keeps a place to return to."""
    is_local_call = re.search(r"\bCALL\S* .*`\(\.L", listing[address]) is not None
    return is_local_call and not listing.get(address - 16, "").startswith("LEPC")


def ends_block(listing: Listing, address: int) -> bool:
    return bool(JUMP.search(listing[address])) or is_far_jump(listing, address)


def without_call_edges(graph: Graph, listing: Listing) -> Graph:
    """nvdisasm draws an edge to a callee that is recursive or has no symbol. For ptxstat no call is one."""
    following = dict(itertools.pairwise(listing))
    returns = {
        first: following.get(last)
        for first, last in graph.blocks
        if re.search(r"\bCALL\b", listing[last]) and not is_far_jump(listing, last)
    }
    kept = frozenset((source, to) for source, to in graph.edges if returns.get(source, to) == to)
    return Graph(graph.blocks, kept)


def defined_graph(drawn: Graph, listing: Listing) -> Graph:
    """With the blocks that the metric sass_blocks counts."""
    return joined(split_at_traps(without_call_edges(drawn, listing), listing), listing)


def joined(graph: Graph, listing: Listing) -> Graph:
    """Undoes the splits that no jump causes: after a call, and at a label that nothing branches to."""
    last_of = dict(graph.blocks)
    predecessors = defaultdict(list)
    for source, target in graph.edges:
        predecessors[target].append(source)
    head: dict[int, int] = {}
    blocks: dict[int, int] = {}
    previous = None
    for first, last in sorted(graph.blocks):
        continues = predecessors[first] == [previous] and not ends_block(listing, last_of[previous or 0])
        head[first] = head[previous or 0] if continues else first
        blocks[head[first]] = last
        previous = first
    edges = {(head[source], target) for source, target in graph.edges if head[target] == target}
    return Graph(frozenset(blocks.items()), frozenset(edges))
