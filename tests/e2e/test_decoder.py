"""The decoder of machine code, against what nvdisasm read in the same cubins."""

import json
import re
import struct
import subprocess
import sys
from collections import Counter

import pytest
from conftest import ROOT

FOLDER = ROOT / "tests/fixtures/decoder"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())
TARGETS = sorted({row["target"] for row in EXPECTED})
KERNELS = {"memory", "images", "control", "tensor"}
SECTION_SIZE = 32  # its place in a section's header
SYMBOL_BYTES, FUNCTION_SYMBOL = 24, 2
BRA, CALL, LEPC = 0x947, 0x944, 0x94E


def expected(target, name):
    return next(row for row in EXPECTED if (row["target"], row["name"]) == (target, name))


def totals(rows, *keys):
    counts = Counter()
    for row in rows:
        counts[tuple(row[key] for key in keys)] += row["count"]
    return counts


def counted(pairs):
    return {tuple(key): count for key, count in pairs}


@pytest.mark.parametrize("target", TARGETS)
def test_opcodes_shapes_and_widths_are_nvdisasms(ptxstat, target):
    functions = ptxstat.functions(FOLDER / f"{target}.cubin")
    assert {function["name"] for function in functions} >= KERNELS
    for function in functions:
        theirs = expected(target, function["name"])
        assert function["sass_opcodes"] == theirs["opcodes"]
        assert function["sass_instructions"] == sum(theirs["opcodes"].values())
        assert function["sass_unknown_instructions"] == 0
        multiplies = [{**row, "sparse": bool(row["sparse"])} for row in function["sass_tensor"]]
        keys = "opcode", "shape", "sparse", "a", "b", "accumulator"
        assert totals(multiplies, *keys) == counted(theirs["multiplies"])
        accesses = [
            row for row in function["sass_traffic"] if row["kind"] != "atomic" and row["space"] != "const"
        ]
        assert totals(accesses, "space", "kind", "bytes") == counted(theirs["accesses"])


@pytest.mark.parametrize("target", TARGETS)
def test_blocks_and_edges_are_nvdisasms(ptxstat, target):
    dot = ptxstat("cfg", FOLDER / f"{target}.cubin", "--kernel", "control", "--no-fold").stdout
    theirs = expected(target, "control")
    blocks = {
        node: [int(first, 16), int(last, 16)]
        for node, label, first, last in re.findall(r'(?s)\t(b\d+)\t\[(.*?)tooltip="(0x\w+)\S(0x\w+):', dot)
        # nvdisasm draws no dead code, but it takes a trap to go on.
        if "· unreachable" not in label or [int(first, 16), int(last, 16)] in theirs["blocks"]
    }
    edges = re.findall(r"\t(b\d+)(?::\w+)? -> (b\d+)", dot)
    assert sorted(blocks.values()) == theirs["blocks"]
    assert sorted([blocks[a][0], blocks[b][0]] for a, b in edges if a in blocks) == theirs["edges"]


def test_an_older_architecture_keeps_its_measured_counts(ptxstat):
    done = ptxstat("report", FOLDER / "sm_61.cubin", "--detail", "--format=json")
    functions = json.loads(done.stdout)["modules"][0]["functions"]
    assert {function["name"] for function in functions} == KERNELS
    for function in functions:
        assert function["registers"] > 0
        assert {value for key, value in function.items() if key.startswith("sass_")} == {None}
    assert "error" not in done.stderr


class Copy:
    """The sm_90a cubin, with the code of `control` open to change."""

    def __init__(self, folder):
        self.path = folder / "changed.cubin"
        self.data = bytearray((FOLDER / "sm_90a.cubin").read_bytes())
        table, count, names = struct.unpack_from("<Q12xHH", self.data, 0x28)
        sections = [struct.unpack_from("<I20xQQ", self.data, table + 64 * at) for at in range(count)]
        for at, (name, start, size) in enumerate(sections):
            if self.data.startswith(b".text.control\0", sections[names][1] + name):
                self.header, self.start, self.size = table + 64 * at, start, size
            elif self.data.startswith(b".symtab\0", sections[names][1] + name):
                self.symbols = range(start, start + size, SYMBOL_BYTES)

    def saved(self):
        self.path.write_bytes(self.data)
        return self.path


def test_an_unknown_encoding_is_counted_and_not_guessed(ptxstat, tmp_path):
    copy = Copy(tmp_path)
    # The first instruction is the LDC of the stack pointer. No instruction has the code 0xfff.
    struct.pack_into("<H", copy.data, copy.start, 0x7FFF)
    (function,) = ptxstat.functions(copy.saved(), "--kernel", "control")
    opcodes = Counter(expected("sm_90a", "control")["opcodes"])
    assert function["sass_opcodes"] == opcodes - Counter(LDC=1) + Counter(UNKNOWN=1)
    assert (function["sass_unknown_instructions"], function["sass_instructions"]) == (1, opcodes.total())


def test_an_unknown_width_is_not_guessed(ptxstat, tmp_path):
    copy = Copy(tmp_path)
    copy.data[copy.start + 9] |= 0x0E
    (function,) = ptxstat.functions(copy.saved(), "--kernel", "control")
    assert function["sass_opcodes"]["UNKNOWN"] == 1


def test_a_subroutine_with_no_symbol_is_called_and_returns(ptxstat, tmp_path):
    copy = Copy(tmp_path)
    keys = "sass_blocks", "sass_loops", "sass_branches"
    (named,) = ptxstat.functions(copy.saved(), "--kernel", "control")
    slots = range(copy.start, copy.start + copy.size, 16)
    (call,) = (at for at in slots if struct.unpack_from("<H", copy.data, at)[0] & 0xFFF == CALL)
    struct.pack_into("<H", copy.data, call - 16, 0x7000 | LEPC)
    for at in copy.symbols:
        kind, value = struct.unpack_from("<4xB3xQ", copy.data, at)
        if kind & 15 == FUNCTION_SYMBOL and value:
            copy.data[at : at + SYMBOL_BYTES] = bytes(SYMBOL_BYTES)
    (unnamed,) = ptxstat.functions(copy.saved(), "--kernel", "control")
    assert [unnamed[key] for key in keys] == [named[key] for key in keys]
    dot = ptxstat("cfg", copy.path, "--kernel", "control", "--no-fold").stdout
    assert "cluster_subroutine" in dot
    assert "halve_until_odd" not in dot


def lengthen(copy):
    struct.pack_into("<Q", copy.data, copy.header + SECTION_SIZE, 1 << 20)


def shorten(copy):
    struct.pack_into("<Q", copy.data, copy.header + SECTION_SIZE, copy.size - 3)


def overwrite(copy):
    copy.data[copy.start : copy.start + copy.size] = b"\xff" * copy.size


def branch_away(copy):
    struct.pack_into("<HxxIQ", copy.data, copy.start + 32, 0x7000 | BRA, 1 << 20, 7 << 23)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lengthen, r"its section, at offset \d+, ends beyond the cubin"),
        (shorten, r"its section, at offset \d+, ends within an instruction"),
        (overwrite, r"(\d+) of its \1 instructions have no known encoding"),
        (branch_away, "the branch at 0x0020 leads to no instruction"),
    ],
)
def test_damaged_code_is_an_error_and_the_rest_is_reported(ptxstat, tmp_path, damage, message):
    copy = Copy(tmp_path)
    damage(copy)
    done = ptxstat("report", copy.saved(), "--detail", "--format=json", status=2)
    assert re.search(
        f"changed.cubin: error: cannot read the machine code of 'control': {message}", done.stderr
    )
    functions = {
        function["name"]: function for function in json.loads(done.stdout)["modules"][0]["functions"]
    }
    assert functions["control"]["sass_instructions"] is None
    assert functions["control"]["registers"] > 0
    for name in KERNELS - {"control"}:
        assert functions[name]["sass_opcodes"] == expected("sm_90a", name)["opcodes"]


def test_the_tables_check_passes_and_names_a_row_that_is_taken_out(tool, tmp_path):
    pytest.importorskip("numpy")
    (tmp_path / "one.cubin").symlink_to(FOLDER / "sm_120a.cubin")
    command = [
        sys.executable,
        ROOT / "scripts/sass-table",
        tmp_path,
        "--check",
        "--nvdisasm",
        tool("nvdisasm"),
    ]
    subprocess.run(command, check=True)
    table = tmp_path / "table.def"
    table.write_text((ROOT / "src/sass/table.def").read_text().replace('"SHFL"', '"VOTE"'))
    done = subprocess.run([*command, "--table", table], capture_output=True, text=True)
    assert done.returncode == 1
    assert '"SHFL"' in done.stderr
