"""Kernels with and without bugs, for the tests of verify and of the commands that use it."""

import re

from conftest import ROOT

FIXTURES = ROOT / "tests/fixtures/verify"


def launch_of(name):
    return re.search(r"^// launch: (.*)", (FIXTURES / f"{name}.cu").read_text(), re.M)[1].split()


def gemm(without_barrier=None):
    """A tiled matrix multiply, which has two barriers. It may lack the first, 0, or the second, 1."""
    text = (FIXTURES / "gemm.ptx").read_text()
    if without_barrier is None:
        return text
    barrier = list(re.finditer(r"bar\.sync\s+0;", text))[without_barrier]
    return text[: barrier.start()] + text[barrier.end() :]


def mirror(name="k", barrier="bar.sync 0;", extra="", shared=".shared .align 4 .b8 s[256];", bounds=""):
    """Each of 64 threads writes a word, and reads that of the thread at the other end."""
    return f""".visible .entry {name}(.param .u64 out, .param .u32 n) {bounds}
{{
.reg .b32 %t, %v, %n, %a, %b; .reg .b64 %at; .reg .pred %p;
{shared}
ld.param.u64 %at, [out]; ld.param.u32 %n, [n]; mov.u32 %t, %tid.x; mov.u32 %b, s;
mad.lo.u32 %a, %t, 4, %b;
st.shared.u32 [%a], %t; // write
{barrier}
xor.b32 %a, %t, 63; mad.lo.u32 %a, %a, 4, %b;
ld.shared.u32 %v, [%a]; // read
mad.wide.u32 %at, %t, 4, %at; st.global.u32 [%at], %v;
{extra}
ret;
}}
"""


def racy(name="k", **more):
    return mirror(name, barrier="", **more)


# Barriers for mirror(): one that is passed only for some arguments, and a call to a function with no body.
BARRIER_IF_N = "setp.eq.u32 %p, %n, 7; @%p bra skip; bar.sync 0; skip:"
OUTSIDE = ".extern .func outside();\n"
CALL_OUTSIDE = "call outside;"


def line_of(path, mark):
    return next(n for n, line in enumerate(path.read_text().splitlines(), 1) if line.endswith(f"// {mark}"))
