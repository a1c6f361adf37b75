"""Kernels of any size, in shapes that invite quadratic time or memory. Each shape is a function from a size
to the lines of a module."""

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeAlias

Shape: TypeAlias = Callable[[int], Iterator[str]]
HEADER = ".version 8.5\n.target sm_90\n.address_size 64"
CARRIED = 200  # registers that are live throughout


def write(path: Path, shape: Shape, size: int) -> Path:
    with path.open("w") as file:
        file.writelines(f"{line}\n" for line in shape(size))
    return path


def kernel(registers: int, body: Iterable[str]) -> Iterator[str]:
    """The body finds the thread's index in %t and a pointer in %at. What it leaves in %sum is stored."""
    yield f'{HEADER}\n.file 1 "k.cu"'
    yield ".visible .entry k(.param .u64 out)\n{"
    yield f".reg .b32 %t, %sum, %c<{CARRIED}>, %r<{registers}>; .reg .b64 %at; .reg .pred %p;"
    yield "ld.param.u64 %at, [out]; mov.u32 %t, %tid.x; mov.u32 %sum, 0;"
    yield from body
    yield "st.global.u32 [%at], %sum;\nret;\n}"


def carrying(blocks: Shape) -> Shape:
    """Makes a kernel of the blocks, with the carried registers loaded before them and stored after them."""

    @functools.wraps(blocks)
    def shape(count: int) -> Iterator[str]:
        loads = (f"ld.global.u32 %c{i}, [%at+{4 * i}];" for i in range(CARRIED))
        stores = (f"st.global.u32 [%at+{4 * i}], %c{i};" for i in range(CARRIED))
        return kernel(8 * count, itertools.chain(loads, blocks(count), ["done:"], stores))

    return shape


def work(block: int) -> Iterator[str]:
    """Ten instructions that update a carried register and leave a divergent predicate in %p."""
    carried, own = f"%c{block % CARRIED}", [f"%r{8 * block + i}" for i in range(8)]
    yield f"add.u32 {own[0]}, {carried}, %t;"
    yield from (f"mad.lo.u32 {own[i]}, {own[i - 1]}, {i}, %t;" for i in range(1, 8))
    yield f"xor.b32 {carried}, {carried}, {own[7]};"
    yield f"setp.eq.u32 %p, {own[7]}, {block};"


@carrying
def chain(blocks: int) -> Iterator[str]:
    for block in range(0, blocks, 2):
        yield from (*work(block), f"@%p bra skip{block};", *work(block + 1), f"skip{block}:")


@carrying
def ladder(blocks: int) -> Iterator[str]:
    for block in range(blocks):
        yield from (*work(block), "@%p bra done;")


@carrying
def nested_loops(blocks: int) -> Iterator[str]:
    for block in range(blocks // 2):
        yield from (f"top{block}:", *work(block))
    for block in reversed(range(blocks // 2)):
        yield from (*work(blocks - 1 - block), f"@%p bra top{block};")


@carrying
def switch(blocks: int) -> Iterator[str]:
    yield f"ways: .branchtargets {', '.join(f'case{block}' for block in range(blocks))};"
    yield "brx.idx %t, ways;"
    for block in range(blocks):
        yield from (f"case{block}:", *work(block), "bra done;")


def growing_live_set(count: int) -> Iterator[str]:
    """Each divergent `if` changes a new value, and all the values stay live to the end."""
    body = []
    for i in range(count):
        body += [f"ld.global.u32 %r{i}, [%at+{4 * i}];", f"setp.ne.u32 %p, %t, {i};", f"@%p bra kept{i};"]
        body += [f"shl.b32 %r{i}, %r{i}, 1;", f"kept{i}:"]
    return kernel(count, body + [f"add.u32 %sum, %sum, %r{i};" for i in range(count)])


def live_across(count: int, body: Iterable[str]) -> Iterator[str]:
    """That many values are loaded before the body and stored after it."""
    loads = [f"ld.global.u32 %r{i}, [%at+{4 * i}];" for i in range(count)]
    return kernel(count, [*loads, *body, *(f"st.global.u32 [%at+{4 * i}], %r{i};" for i in range(count))])


def diamonds(count: int) -> Iterator[str]:
    diamond = """setp.eq.u32 %p, %t, {0}; @%p bra else{0}; add.u32 %sum, %sum, 1; bra join{0};
else{0}: add.u32 %sum, %sum, 2; join{0}:"""
    return live_across(count, map(diamond.format, range(count)))


def while_loops(count: int) -> Iterator[str]:
    loop = (
        "test{0}: setp.gt.u32 %p, %sum, %t; @%p bra after{0}; add.u32 %sum, %sum, 1; bra test{0}; after{0}:"
    )
    return live_across(count, map(loop.format, range(count)))


def shared_cleanup(count: int) -> Iterator[str]:
    tests = [f"setp.eq.u32 %p, %t, {i}; @%p bra cleanup;" for i in range(count)]
    return live_across(count, [*tests, "ret; cleanup:"])


def nested_counters(depth: int) -> Iterator[str]:
    """Each loop has its own counter, which is live in all the loops within it."""
    heads = [f"mov.u32 %r{i}, 0;\nloop{i}:" for i in range(depth)]
    tails = [f"add.u32 %r{i}, %r{i}, 1;\nsetp.lt.u32 %p, %r{i}, %t;\n@%p bra loop{i};" for i in range(depth)]
    return kernel(depth, heads + tails[::-1])


def bare_labels(count: int) -> Iterator[str]:
    """Labels that look like the start of a mnemonic, with no white space between them."""
    return kernel(1, ["".join(f"label{i}:" for i in range(count))])


def threaded_code(count: int) -> Iterator[str]:
    """Every handler ends in a brx.idx that can go to any handler, as in a threaded interpreter."""
    body = [f"handlers: .branchtargets {', '.join(f'handler{i}' for i in range(count))};"]
    for i in range(count):
        body += [f"handler{i}:", f"add.u32 %sum, %sum, {i};", "setp.gt.u32 %p, %sum, %t;", "@%p bra halt;"]
        body.append("brx.idx %sum, handlers;")
    return kernel(1, [*body, "halt:"])


def deep_inlining(depth: int) -> Iterator[str]:
    """Each source line is inlined at the line before it."""
    body = []
    for i in range(depth):
        body.append(f".loc 1 {i + 1} 0" + (f", function_name name, inlined_at 1 {i} 0" if i else ""))
        body += [f"ld.global.u32 %r{i}, [%at+{4 * i}];", f"add.u32 %sum, %sum, %r{i};"]
    yield from kernel(depth, body)
    yield ".section .debug_str\n{\nname:\n.b8 102, 0\n}"


def function(name: str, callees: Iterable[str] = (), mark: int = 0) -> str:
    """A kernel if its name starts with k. Its store is coalesced, and `mark` tells it from its namesakes."""
    calls = "".join(f"call {callee}, ();\n" for callee in callees)
    head = f".visible .entry {name}(.param .u64 out)" if name[0] == "k" else f".func {name}()"
    base = "ld.param.u64 %at, [out]" if name[0] == "k" else "mov.u64 %at, 0"
    return f"""{head}\n{{\n.reg .b32 %t; .reg .b64 %at, %offset;
{base}; mov.u32 %t, %tid.x; mul.wide.u32 %offset, %t, 4; add.u64 %at, %at, %offset;
{calls}st.global.u32 [%at], {mark};\nret;\n}}"""


def regressed(text: str) -> str:
    """The same module with the stores of function() uncoalesced, and with new names where they say so."""
    return text.replace("%offset, %t, 4;", "%offset, %t, 128;").replace("_old_", "_new_")


def namesakes(count: int) -> Iterator[str]:
    """Many modules, whose kernels all have one name, and so do their helpers."""
    for i in range(count):
        yield from (HEADER, function("helper", mark=i), function("k", ["helper"], mark=i))


def call_chain(length: int) -> Iterator[str]:
    yield from (HEADER, function("f0"))
    yield from (function(f"f{i}", [f"f{i - 1}"]) for i in range(1, length))
    yield function("k", [f"f{length - 1}"])


def call_hub(count: int) -> Iterator[str]:
    """Many kernels call one function, which calls many others."""
    leaves = [f"f{i}" for i in range(count)]
    yield from (HEADER, *map(function, leaves), function("hub", leaves))
    yield from (function(f"k{i}", ["hub"]) for i in range(count))


def renamed_kernels(count: int) -> Iterator[str]:
    yield from (HEADER, function("k"))
    yield from (function(f"k_old_{i}") for i in range(count))


def changed_templates(count: int) -> Iterator[str]:
    """Every instance of one template gets another type as its second argument."""
    yield from (HEADER, function("k"))
    for i in range(count):
        yield function("kernel").replace("kernel", f"_Z1tILi{i}E7a_old_aEvPf")


# The size of these is their number of blocks.
CONTROL_FLOW = (chain, ladder, nested_loops, switch)
# These have many functions, for the gate to pair and judge.
MANY_FUNCTIONS = (namesakes, call_chain, call_hub, renamed_kernels, changed_templates)
