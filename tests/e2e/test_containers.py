"""Binaries and archives as inputs. The true counts come from the logs of ptxas and nvlink."""

import gzip
import io
import itertools
import re
import shutil
import struct
import subprocess
import tarfile
import zipfile

import pytest
from conftest import ROOT

FIXTURES = ROOT / "tests/fixtures/containers"
FATBIN = (FIXTURES / "zstd.fatbin").read_bytes()
PTX = (FIXTURES / "kernels.ptx").read_bytes()
TARGETS = ["sm_80", "sm_90a", "sm_100f"]
COUNTS = ("registers", "frame_bytes", "barriers_used", "static_shared_bytes")


def logged(log):
    """The COUNTS of each target and kernel in the output of ptxas -v."""
    pattern = (
        r"entry function '(\w+)' for '(\w+)'.*?(\d+) bytes stack frame.*?"
        r"Used (\d+) registers(?:, used (\d+) barriers)?([^\n]*)"
    )
    counts = {}
    for name, target, frame, registers, barriers, rest in re.findall(pattern, log, re.DOTALL):
        shared = re.search(r"(\d+) bytes smem", rest)
        # CUDA 12.4 does not print the barriers; only `tile` has one.
        barriers = int(barriers) if barriers else int(name == "tile")
        counts[target, name] = (int(registers), int(frame), barriers, int(shared[1]) if shared else 0)
    assert counts
    return counts


def measured(modules):
    return {
        (module["target"], function["name"]): tuple(function[count] for count in COUNTS)
        for module in modules
        for function in module["functions"]
        if function["kind"] == "entry" and function["registers"] is not None
    }


@pytest.fixture
def read(ptxstat):
    return lambda *args, **options: ptxstat.json("report", "--detail", *args, **options)["modules"]


def by_name(module):
    return {function["name"]: function for function in module["functions"]}


@pytest.mark.parametrize(
    "name", ["plain.fatbin", "lz4.fatbin", "zstd.fatbin", "arm.o", "windows.obj", "windows.dll"]
)
def test_a_fatbin_in_each_packing_and_host(read, name):
    modules = sorted(read(name, cwd=FIXTURES)[:3], key=lambda module: TARGETS.index(module["target"]))
    assert [(m["target"], m["ptx_version"], m["ptxas_version"]) for m in modules] == [
        ("sm_80", None, "13.0.88"),
        ("sm_90a", "9.0", "13.0.88"),
        ("sm_100f", "9.0", None),
    ]
    assert {m["source"] for m in modules} == {f"{name}#{number}" for number in (1, 2, 3)}
    assert measured(modules) == logged((FIXTURES / "kernels.log").read_text())
    tiles = [by_name(module)["tile"] for module in modules]
    assert [(f["barriers"], f["linked"]) for f in tiles] == [(None, True), (1, True), (1, None)]
    assert [f["launch_bounds"]["maxntid"] for f in tiles] == [[128, 1, 1]] * 3


@pytest.mark.parametrize("name", ["lineinfo.cubin", "old-abi.cubin", "relocatable.o"])
def test_counts_equal_the_log_of_ptxas(read, name):
    assert measured(read(FIXTURES / name)) == logged((FIXTURES / name).with_suffix(".log").read_text())


def test_an_old_cubin_has_no_spill_records(read):
    (module,) = read(FIXTURES / "old-abi.cubin")
    assert (module["ptxas_version"], module["ptxas_options"]) == ("12.4", None)
    assert by_name(module)["spill"]["spill_instructions"] is None


def test_what_is_off_without_ptx_is_said_once(ptxstat):
    (note,) = ptxstat("report", FIXTURES / "old-abi.cubin", FIXTURES / "zstd.fatbin").stderr.splitlines()
    assert "2 modules" in note and "-lineinfo" in note
    assert ptxstat("report", FIXTURES / "lineinfo.cubin").stderr == ""


def own_line(location):
    while location["inlined_at"]:
        location = location["inlined_at"]
    return location["file"].rsplit("/")[-1], location["line"]


def test_the_ptx_that_lineinfo_leaves_is_analysed_with_source_lines(read):
    (module,) = read(FIXTURES / "lineinfo.cubin")
    (plain,) = read(FIXTURES / "kernels.ptx")
    for metric in ("instructions", "live_peak", "loops", "shared_bytes"):
        assert [f[metric] for f in module["functions"]] == [f[metric] for f in plain["functions"]]
    shared = [s for s in by_name(module)["tile"]["access_sites"] if s["space"] == "shared"]
    assert [own_line(site["location"]) for site in shared] == [("kernels.cu", 10), ("kernels.cu", 12)]
    assert "-lineinfo" in module["ptxas_options"]


def test_spills_have_source_lines(read, ptxstat):
    spill = by_name(read(FIXTURES / "lineinfo.cubin")[0])["spill"]
    # Each of this kernel's spills moves one register.
    logged_bytes = re.findall(r"(\d+) bytes spill", (FIXTURES / "lineinfo.log").read_text())
    assert spill["spill_instructions"] == sum(map(int, logged_bytes)) // 4 > 0
    assert sum(site["count"] for site in spill["spill_sites"]) == spill["spill_instructions"]
    places = {(own_line(site["location"])[1], site["location"]["line"]) for site in spill["spill_sites"]}
    assert (25, 4) in places and all(15 <= line <= 29 for line, _ in places)
    assert "kernels.cu:25 (inlined from" in ptxstat(FIXTURES / "lineinfo.cubin", "--kernel", "spill").stdout


def test_counts_before_and_after_linking(read, ptxstat):
    (before,), (after,) = read(FIXTURES / "relocatable.o"), read(FIXTURES / "linked.cubin")
    before, after = by_name(before), by_name(after)
    pattern = r"for '(\w+)':\n.*used (\d+) registers.* (\d+) stack"
    log = {
        name: (int(r), int(s)) for name, r, s in re.findall(pattern, (FIXTURES / "linked.log").read_text())
    }
    log["recursive"] = (log["recursive"][0], None)
    assert {name: (after[name]["registers"], after[name]["stack_bytes"]) for name in log} == log
    assert all(f["linked"] and f["instructions"] for f in after.values())
    assert {own_line(f["live_peak_location"])[0] for f in after.values()} == {"kernels.cu", "far.cu"}

    assert [name for name, function in before.items() if not function["linked"]] == ["calls_far"]
    assert before["calls_near"]["stack_bytes"] == log["calls_near"][1]
    assert (before["_Z4nearfi"]["registers"], before["_Z4nearfi"]["stack_bytes"]) == (24, 24)
    assert re.search(r"calls_far +≥24 .*unlinked", ptxstat(FIXTURES / "relocatable.o").stdout)


def test_sql_has_the_measured_fields(ptxstat, tmp_path):
    database = tmp_path / "x.db"
    ptxstat("index", FIXTURES / "relocatable.o", "--db", database)
    query = """SELECT name, linked, ptxas_version,
                      (SELECT sum(count) FROM spills WHERE function_id = f.id) AS n
               FROM functions f JOIN modules m ON m.id = module_id WHERE name IN ('spill', 'calls_far')
               ORDER BY name"""
    rows = [tuple(row.values()) for row in ptxstat.json("query", "--db", database, query)]
    assert rows == [("calls_far", 0, "13.0.88", None), ("spill", 1, "13.0.88", 12)]


def test_target_only_selects_among_the_modules_of_arch(read):
    arguments = [FIXTURES / "zstd.fatbin", "--arch", "sm_100"]
    modules = read(*arguments)
    for target in ("sm_80", "sm_90a", "sm_100"):
        kept = read(*arguments, "--target", target, status=None)
        assert kept == [module for module in modules if module["target"] == target]


def test_measured_only(read, ptxstat):
    modules = read(FIXTURES / "zstd.fatbin", "--measured-only")
    assert measured(modules) == logged((FIXTURES / "kernels.log").read_text())
    assert {f["instructions"] for module in modules for f in module["functions"]} == {None}
    assert "--measured-only" in ptxstat(FIXTURES / "kernels.ptx", "--measured-only", status=2).stderr


@pytest.mark.parametrize("name", ["arm.o", "windows.dll"])
def test_a_fatbin_among_data_is_numbered_after_the_usual_ones(read, name):
    modules = read(FIXTURES / name)
    assert [m["source"] for m in modules] == [f"{FIXTURES / name}#{number}" for number in range(1, 7)]
    assert read(FIXTURES / name, "--all-sections") == modules


def test_lto_ir_is_skipped_aloud(ptxstat):
    assert "LTO IR" in ptxstat(FIXTURES / "lto.fatbin", status=2).stderr


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(files, packing=""):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{packing}") as archive:
        for name, content in files.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return buffer.getvalue()


def static_library(members):
    headers = (f"{name + '/':16}{0:<12}{0:<6}{0:<6}{644:<8}{len(data):<10}`\n" for name, data in members)
    padded = (data + b"\n" * (len(data) % 2) for _, data in members)
    return b"!<arch>\n" + b"".join(
        header.encode() + data for header, data in zip(headers, padded, strict=True)
    )


def zstd_frame(data):
    """One block, stored as it is."""
    return (
        struct.pack("<IBI", 0xFD2FB528, 0xA0, len(data)) + (len(data) << 3 | 1).to_bytes(3, "little") + data
    )


def legacy_lz4(data):
    """The form of lz4 -l, with one run of at least 15 literals."""
    full, rest = divmod(len(data) - 15, 255)
    block = b"\xf0" + b"\xff" * full + bytes([rest]) + data
    return struct.pack("<II", 0x184C2102, len(block)) + block


OBJECT = (FIXTURES / "relocatable.o").read_bytes()
TREE = {"README": b"text", "pkg/ü.so": OBJECT, "pkg/k.py": b'"""\n' + PTX, "pkg/k": PTX}
ARCHIVES = {
    "zip": (zipped(TREE), ["x!pkg/ü.so#1", "x!pkg/k"]),
    "tar": (tarred(TREE), ["x!pkg/ü.so#1", "x!pkg/k"]),
    "tar.gz": (tarred(TREE, "gz"), ["x!pkg/ü.so#1", "x!pkg/k"]),
    "tar.xz": (tarred(TREE, "xz"), ["x!pkg/ü.so#1", "x!pkg/k"]),
    "tar.zst": (zstd_frame(tarred(TREE)), ["x!pkg/ü.so#1", "x!pkg/k"]),
    "gz": (gzip.compress(PTX), ["x"]),
    "zst": (zstd_frame(OBJECT), ["x#1"]),
    "pzstd": (struct.pack("<III", 0x184D2A50, 4, len(zstd_frame(PTX))) + zstd_frame(PTX), ["x"]),
    "legacy lz4": (legacy_lz4(PTX), ["x"]),
    "ar": (static_library([("k.o", OBJECT), ("k.o", OBJECT)]), ["x!k.o#1", "x!k.o(2)#1"]),
    "nested": (
        zipped({"a.tgz": tarred({"l.a": static_library([("k.o", OBJECT)])}, "gz")}),
        ["x!a.tgz!l.a!k.o#1"],
    ),
}


@pytest.mark.parametrize("kind", ARCHIVES)
def test_archives(read, tmp_path, kind):
    content, expected = ARCHIVES[kind]
    (tmp_path / "x").write_bytes(content)
    modules = read("x", cwd=tmp_path)
    assert [module["source"] for module in modules] == expected
    assert all(by_name(module)["spill"]["loops"] == 1 for module in modules)
    assert [module["source"] for module in read(".", cwd=tmp_path)] == [f"./{name}" for name in expected]


@pytest.mark.parametrize("pack", [zipped, tarred])
@pytest.mark.parametrize("order", itertools.permutations(["k.ptx", "k.cubin", "k.json"]))
def test_members_of_one_stem_are_one_module(read, tmp_path, pack, order):
    cubin = (FIXTURES / "old-abi.cubin").read_bytes()
    files = {"k.ptx": PTX, "k.cubin": cubin, "k.json": b'{"num_warps": 4, "shared": 512}', "l.o": OBJECT}
    members = {f"a/{name}": files[name] for name in (*order[:2], "l.o", order[2])}
    (tmp_path / "x").write_bytes(pack(members | {"b/k.cubin": cubin}))
    modules = read("x", cwd=tmp_path)
    assert [(m["source"], m["variant"]) for m in modules] == [
        ("x!a/k.ptx", "warps=4 shared=512"),
        ("x!a/l.o#1", None),
        ("x!b/k.cubin", None),
    ]
    kernel = by_name(modules[0])["spill"]
    assert (kernel["registers"], kernel["dynamic_shared_bytes"], kernel["loops"]) == (24, 512, 1)


def test_source_spares_the_other_binaries_of_an_archive(ptxstat, read, tmp_path):
    cut = (FIXTURES / "windows.dll").read_bytes()[:4000]
    (tmp_path / "x").write_bytes(zipped({"p/cut.dll": cut, "p/k.o": OBJECT}))
    ptxstat("report", "x", cwd=tmp_path, status=2)
    for glob in ("k.o", "*k.o*", "x!p/k.o"):
        assert [module["source"] for module in read("x", "--source", glob, cwd=tmp_path)] == ["x!p/k.o#1"]
    for glob in ("k.o#1", "*k.o#*", "*k.o#[1]"):
        modules = read("x", "--source", glob, cwd=tmp_path, status=None)
        assert [module["source"] for module in modules] == ["x!p/k.o#1"]


def entries(fatbin):
    """The offset of each entry, by its kind and SM number."""
    found, at = {}, 16
    while at < len(fatbin):
        kind, header, size, number = struct.unpack_from("<HxxIQ12xI", fatbin, at)
        found[kind, number] = at
        at += header + size
    return found


def patched(data, at, replacement):
    return data[:at] + replacement + data[at + len(replacement) :]


LAST = max(entries(FATBIN).values())
CUBIN_80 = entries(FATBIN)[2, 80]
DAMAGE = {
    "cut": (FATBIN + FATBIN[:-40], f"offset {len(FATBIN) + LAST} is cut", 5),
    "cut between entries": (FATBIN + FATBIN[:LAST], f"offset {len(FATBIN) + LAST} is cut", 5),
    "payload": (patched(FATBIN, CUBIN_80 + 64, b"oops"), f"offset {CUBIN_80} is corrupt", 2),
    "entry size": (patched(FATBIN, 24, b"\xff" * 8) + FATBIN, "offset 16 is cut or corrupt", 3),
    "header size": (patched(FATBIN, 20, bytes(4)) + FATBIN, "offset 16 has a corrupt header", 3),
    "fatbin size": (patched(FATBIN, 8, b"\xff" * 8) + FATBIN, f"offset {len(FATBIN)} ", 6),
    "unpacked size": (patched(FATBIN, CUBIN_80 + 56, b"\xff" * 8), "limit of 2 GiB", 2),
    "garbage between": (FATBIN + b"garbage!" + FATBIN, f"offset {len(FATBIN)} is cut or corrupt", 6),
    "cut host": ((FIXTURES / "arm.o").read_bytes()[:-100], "section table at offset", 6),
    "cut dll": ((FIXTURES / "windows.dll").read_bytes()[: 0x2600 + LAST + 9], "is cut", 5),
    "cut cubin": ((FIXTURES / "linked.cubin").read_bytes()[:9000], "section table at offset", 0),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_damage_is_placed_and_the_rest_is_read(ptxstat, read, tmp_path, kind):
    content, message, left = DAMAGE[kind]
    (tmp_path / "x.whl").write_bytes(zipped({"bad": content, "good.ptx": PTX}))
    errors = ptxstat("report", "x.whl", cwd=tmp_path, status=2).stderr
    assert re.search(rf"^x.whl!bad(#\d)?: error: .*{message}", errors, re.MULTILINE), errors
    assert len(read("x.whl", cwd=tmp_path, status=2)) == left + 1


def test_filters_act_before_anything_is_unpacked(read, tmp_path):
    (tmp_path / "x").write_bytes(DAMAGE["payload"][0])
    (module,) = read(tmp_path / "x", "--target", "sm_90a")
    assert read(tmp_path / "x", "--source", module["source"]) == [module]
    assert read(tmp_path / "x", "--source", "*/x", "--target", "sm_90a") == [module]


@pytest.mark.parametrize("pack", [zipped, tarred, lambda files: tarred(files, "gz")])
def test_a_cut_archive_keeps_its_first_members(ptxstat, read, tmp_path, pack):
    padding = b"".join(b"// %d\n" % (n * n * n) for n in range(60_000))
    content = pack({"first.ptx": PTX, "second.ptx": PTX + padding})
    (tmp_path / "x").write_bytes(content[: len(content) * 3 // 4])
    assert re.match(r"x!second.ptx: error: .*offset \d+", ptxstat("x", cwd=tmp_path, status=2).stderr)
    assert [module["source"] for module in read("x", cwd=tmp_path, status=2)] == ["x!first.ptx"]


def test_nesting_is_limited(ptxstat, tmp_path):
    content = PTX
    for depth in range(1, 10):
        content = zipped({"in": content})
        (tmp_path / str(depth)).write_bytes(content)
    ptxstat(tmp_path / "8")
    assert "nested more than 8 deep" in ptxstat(tmp_path / "9", status=2).stderr


def test_expansion_is_limited(ptxstat, tmp_path):
    run_of_newlines = ((128 << 10) << 3 | 2).to_bytes(3, "little") + b"\n"
    frame = struct.pack("<IBB", 0xFD2FB528, 0, 7 << 3) + run_of_newlines * 100_000 + b"\x01\0\0"
    (tmp_path / "x.zst").write_bytes(zstd_frame(PTX) + frame)
    assert "unpacks to more than the limit" in ptxstat(tmp_path / "x.zst", status=2).stderr


def test_extract_reads_back_as_the_same_modules(ptxstat, read, tmp_path):
    written = ptxstat("extract", FIXTURES / "lz4.fatbin", FIXTURES / "linked.cubin", "-o", tmp_path / "out")
    assert sorted(written.stdout.split()) == sorted(map(str, (tmp_path / "out").iterdir()))
    before = read(FIXTURES / "linked.cubin", FIXTURES / "lz4.fatbin")
    assert [m | {"source": ""} for m in read(tmp_path / "out")] == [m | {"source": ""} for m in before]


def test_extract_gives_safe_and_distinct_names(ptxstat, tmp_path):
    names = ["../../k.ptx", "/tmp/k.ptx", "a\\K.ptx", "-rf *\n", "..", "n" * 400]
    (tmp_path / "x.zip").write_bytes(zipped(dict.fromkeys(names, PTX)))
    for _ in range(2):
        ptxstat("extract", ".", "-o", "out", cwd=tmp_path)
    files = sorted(path for path in tmp_path.rglob("*") if path.is_file())[:-1]
    assert len({file.name.lower() for file in files}) == len(files) == len(names)
    for file in files:
        assert file.parent.name == "out" and re.fullmatch(r"\w[\w.+-]*\.ptx", file.name)
        assert file.read_bytes() == PTX


def test_extract_filters_and_spares_its_inputs(ptxstat, tmp_path):
    ptxstat("extract", FIXTURES / "zstd.fatbin", "-o", tmp_path, "--target", "sm_90a", "--only", "cubin")
    (cubin,) = tmp_path.iterdir()
    assert "is an input" in ptxstat("extract", cubin, "-o", tmp_path, status=2).stderr
    assert "is an input" in ptxstat("extract", tmp_path, "-o", tmp_path, status=2).stderr
    assert "nothing" in ptxstat("extract", cubin, "-o", tmp_path, "--target", "sm_50", status=2).stderr


def run(*command, cwd):
    return subprocess.run(command, cwd=cwd, check=True, capture_output=True, text=True).stderr


@pytest.mark.parametrize("mode", ["none", "speed", "balance", "size", "default"])
def test_what_nvcc_builds_in_each_compress_mode(read, ptxstat, tool, tmp_path, mode):
    nvcc = [tool("nvcc"), f"--compress-mode={mode}", "-Xfatbin=-compress-all" * (mode != "none") or "-w"]
    flags = ["-arch=sm_90", "-Xptxas=-v", "-Xcompiler=-fPIC", "-maxrregcount=40", "--keep"]
    log = logged(run(*nvcc, *flags, "-c", FIXTURES / "kernels.cu", cwd=tmp_path))
    (tmp_path / "main.c").write_text("int main(void) { return 0; }\n")
    link = [tool("cc"), "kernels.o", "-Wl,--unresolved-symbols=ignore-all"]
    run(*link, "-shared", "-o", "lib.so", cwd=tmp_path)
    run(*link, "main.c", "-o", "program", cwd=tmp_path)
    run(tool("ar"), "rcs", "lib.a", "kernels.o", cwd=tmp_path)
    (tmp_path / "pkg.whl").write_bytes(zipped({"pkg/_ext.so": (tmp_path / "lib.so").read_bytes()}))
    for name in ["kernels.fatbin", "kernels.o", "lib.so", "program", "lib.a", "pkg.whl"]:
        (module,) = read(tmp_path / name)
        assert measured([module]) == log
        assert by_name(module)["spill"]["loops"] == 1 and "-maxrregcount 40" in module["ptxas_options"]

    if cuobjdump := shutil.which("cuobjdump"):
        (tmp_path / "theirs").mkdir()
        run(cuobjdump, "-xptx", "all", "-xelf", "all", "../lib.so", cwd=tmp_path / "theirs")
        ptxstat("extract", tmp_path / "lib.so", "-o", tmp_path / "ours")
        ours, theirs = ({f.read_bytes() for f in (tmp_path / side).iterdir()} for side in ("ours", "theirs"))
        assert ours == theirs
