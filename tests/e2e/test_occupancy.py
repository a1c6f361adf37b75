"""What occupancy counts beyond a kernel's own body, and when it is a bound. ptxas is the oracle."""

import random
import re
import subprocess

import pytest


def header(target):
    return f".version 9.0\n.target {target}\n.address_size 64\n"


def by_name(ptxstat, *args):
    return {function["name"]: function for function in ptxstat.functions(*args)}


def random_module(seed):
    """Functions that call earlier ones, and name their own and the module's variables."""
    chance = random.Random(seed)
    text = "".join(f".shared .align 4 .b8 g{i}[{4 * chance.randint(1, 60)}];\n" for i in range(80))
    for i in range(30):
        body = f".shared .align 4 .b8 own[{4 * chance.randint(1, 200)}]; st.volatile.shared.u32 [own], 1;"
        body += "".join(f"st.volatile.shared.u32 [g{at}], 1;" for at in chance.choices(range(80), k=12))
        body += "".join(f"call f{at};" for at in chance.sample(range(min(i, 20)), min(i, 2)))
        text += f"{'.func f' if i < 20 else '.visible .entry k'}{i}() {{ {body} ret; }}\n"
    return text


@pytest.mark.parametrize("seed", range(3))
def test_shared_memory_with_callees_is_what_ptxas_allocates(ptxstat, tool, ptx_file, seed):
    path = ptx_file(random_module(seed))
    command = [tool("ptxas"), "-v", "-arch=sm_90", path, "-o", path.with_name("k.cubin")]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    truth = {
        name: int(size) for name, size in re.findall(r"entry function '(\w+)'.*?(\d+) bytes smem", log, re.S)
    }
    functions = by_name(ptxstat, path)
    assert len(truth) == 10 and {name: functions[name]["total_shared_bytes"] for name in truth} == truth
    assert by_name(ptxstat, path, "--kernel", "k29")["k29"]["total_shared_bytes"] == truth["k29"]


def test_a_callees_shared_memory_limits_occupancy_in_a_database_too(ptxstat, ptx_file, tmp_path):
    path = ptx_file(
        ".func f() { .shared .align 4 .b8 big[40000]; st.volatile.shared.u32 [big], 1; ret; }\n"
        ".entry k() { call f; ret; }\n"
    )
    ptxstat("index", path, "--db", tmp_path / "k.db")
    for each in (path, tmp_path / "k.db"):
        assert by_name(ptxstat, each, "--block", "128")["k"]["occupancy"] == 0.3125


@pytest.mark.parametrize("target", ["sm_75", "sm_80", "sm_90", "sm_90a", "sm_100f", "sm_100a", "sm_120a"])
def test_static_shared_memory_is_unlaunchable_where_ptxas_refuses_it(ptxstat, tool, ptx_file, target):
    for size in (kilobytes * 1024 + more for kilobytes in (48, 99, 227) for more in (0, 4)):
        path = ptx_file(
            f".func f() {{ .shared .align 4 .b8 s[{size - 64}]; st.volatile.shared.u32 [s], 1; ret; }}\n"
            ".visible .entry k() { .shared .align 4 .b8 s[64]; st.volatile.shared.u32 [s], 1;\n"
            "call f; ret; }\n",
            header=header(target),
        )
        command = [tool("ptxas"), f"-arch={target}", path, "-o", path.with_name("k.cubin")]
        is_refused = subprocess.run(command, capture_output=True).returncode != 0
        findings = ptxstat.json("lint", path, status=int(is_refused))["findings"]
        assert [finding["rule"] for finding in findings] == ["unlaunchable"] * is_refused


def alloc(columns):
    return f"tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [slot], {columns};"


def free(columns):
    return f"tcgen05.dealloc.cta_group::1.sync.aligned.b32 %n, {columns};"


@pytest.mark.parametrize(
    ("body", "columns"),
    [
        (alloc(512), 512),
        ("mov.u32 %c, 32; shl.b32 %c, %c, 2;" + alloc("%c"), 128),
        (alloc(128) + alloc(64), 192),
        (f"@%p bra a; {alloc(256)} a: @%p bra b; {free(256)} b: @%p bra c; {alloc(256)} c:", 256),
        (f"@%p bra a; {alloc(256)} bra b; a: {alloc(128)} b:", 256),
        (alloc(64) + "call f;", 128),
        (alloc("%n"), None),
    ],
)
def test_tensor_memory_limits_the_resident_blocks(ptxstat, ptx_file, body, columns):
    path = ptx_file(
        f".shared .align 4 .b32 slot;\n.func f() {{ {alloc(64)} ret; }}\n"
        ".entry k(.param .u32 n) .reqntid 32 { .reg .b32 %n, %c; .reg .pred %p;\n"
        f"ld.param.u32 %n, [n]; setp.eq.u32 %p, %n, 0; {body} ret; }}\n",
        header=header("sm_100a"),
    )
    kernel = by_name(ptxstat, path)["k"]
    assert kernel["tensor_memory_columns"] == columns and kernel["occupancy_is_partial"] == (not columns)
    assert kernel["registers_to_free"] is None
    if columns:
        assert (kernel["resident_blocks"], kernel["occupancy_limiter"]) == (512 // columns, "tensor_memory")


def test_only_a_true_bound_is_marked_as_one(ptxstat, tool, ptx_file):
    tool("ptxas")
    path = ptx_file(
        ".extern .shared .align 16 .b8 more[];\n.visible .entry k() { .shared .align 4 .b8 s[40000];\n"
        "st.volatile.shared.u32 [s], 1; st.volatile.shared.u32 [more], 1; ret; }\n"
    )
    measured = ["--ptxas", "--no-ptxas-cache"]
    assumed, larger = (by_name(ptxstat, path, *measured, *block)["k"] for block in ([], ["--block", "1024"]))
    assert assumed["occupancy"] < larger["occupancy"]
    for options, is_bound in (
        (["--block", "256"], False),
        (measured, False),
        ([*measured, "--block", "256"], True),
    ):
        assert by_name(ptxstat, path, *options)["k"]["occupancy_is_upper_bound"] is ("--ptxas" in options)
        for command in (["report"], ["report", "--format", "markdown"], ["explain", "--kernel", "k"]):
            assert ("≤" if is_bound else "~") + "63%" in ptxstat(*command, path, *options).stdout
