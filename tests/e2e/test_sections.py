"""Fatbins in any section of a host binary, and in each packing. The truth is what went into the build."""

import struct
import zlib

import pytest
from conftest import HEADER
from test_containers import FATBIN, FIXTURES, PTX, patched, run

SOURCES = {
    "caller": 'extern "C" { __device__ int far(int); __global__ void caller(int *p) { *p = far(*p); } }',
    "far": 'extern "C" __device__ int far(int x) { return x * x; }',
    "unlinked": 'extern "C" __global__ void unlinked(int *p) { *p = 1; }',
    "whole": 'extern "C" __global__ void whole(int *p) { *p = 2; }',
}


def fatbin(payload, kind=1, flags=0x11, sizes=(0, 0), number=90):
    payload += bytes(-len(payload) % 8)
    fields = (kind, 0x101, 64, len(payload), sizes[0], 5, 8, number, flags, sizes[1])
    entry = struct.pack("<HHIQI4xHHI8xQ8xQ", *fields) + payload
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entry)) + entry


def named_kernel(name):
    return fatbin(f"{HEADER}.entry {name}() {{ ret; }}\n".encode())


def contents(ptxstat, *args, **options):
    """The number, the target and the functions' names of each module."""
    return [
        (int(m["source"].split("#")[1]), m["target"], sorted(f["name"] for f in m["functions"]))
        for m in ptxstat.json("report", *args, **options)["modules"]
    ]


@pytest.fixture
def host(tool, tmp_path):
    """Assembles an object from pairs of a section and its bytes."""

    def assemble(*sections):
        for number, (_, data) in enumerate(sections):
            (tmp_path / str(number)).write_bytes(data)
        lines = (f'.section {name}\n.incbin "{number}"\n' for number, (name, _) in enumerate(sections))
        (tmp_path / "host.s").write_text("".join(lines))
        run(tool("cc"), "-c", "host.s", cwd=tmp_path)
        return tmp_path / "host.o"

    return assemble


def test_every_section_is_read_after_the_usual_one(ptxstat, host):
    path = host(
        (".text", named_kernel("code")),
        ('.ldata,"aw"', b"odd" + named_kernel("data") + b"between" + named_kernel("more")),
        ('.note.gpu,"",@note', named_kernel("note")),
        ('.nv_fatbin,"a"', named_kernel("usual")),
    )
    names = ["usual", "data", "more", "code", "note"]
    assert contents(ptxstat, path) == [(number, "sm_90", [name]) for number, name in enumerate(names, 1)]
    assert contents(ptxstat, path, "--all-sections") == contents(ptxstat, path)


STRAYS = {
    "magic": FATBIN[:4] + b"text" * 40,
    "header": FATBIN[:16] + bytes(len(FATBIN)),
    "empty": FATBIN[:8] + bytes(8),
    "template": fatbin(b""),
    "start of a fatbin": FATBIN[:100],
    "numbers": FATBIN[:8] + struct.pack("<Q", 200) + struct.pack("<IIQ", 1, 64, 8) + bytes(200),
}


@pytest.mark.parametrize("kind", STRAYS)
def test_stray_magic_is_no_fatbin(ptxstat, host, kind):
    path = host((".rodata", named_kernel("k") + STRAYS[kind]))
    assert ptxstat(path).stderr == ""
    assert contents(ptxstat, path) == [(1, "sm_90", ["k"])]


@pytest.fixture(scope="module")
def objects(tool, tmp_path_factory):
    """Each has a cubin for sm_80 and PTX for sm_90. `linked.o` is linked from `caller.o` and `far.o`."""
    folder = tmp_path_factory.mktemp("objects")
    targets = ["-gencode=arch=compute_80,code=sm_80", "-gencode=arch=compute_90,code=compute_90"]
    nvcc = [tool("nvcc"), *targets, "-Xcompiler=-fPIC"]
    for name, source in SOURCES.items():
        (folder / f"{name}.cu").write_text(source)
        run(*nvcc, "-c" if name == "whole" else "-dc", f"{name}.cu", cwd=folder)
    run(*nvcc, "-dlink", "caller.o", "far.o", "-o", "linked.o", cwd=folder)
    return folder


@pytest.mark.parametrize("link", [["-r"], ["-shared", "-s", "--gc-sections"]])
def test_linked_code_is_read_once_and_unlinked_code_is_not_lost(ptxstat, tool, objects, link):
    inputs = ["caller.o", "unlinked.o", "linked.o", "whole.o", "far.o"]
    run(
        tool("cc"),
        "-nostdlib",
        link[0],
        *(f"-Wl,{flag}" for flag in link[1:]),
        *inputs,
        "-o",
        "x",
        cwd=objects,
    )
    once = [
        (1, "sm_80", ["caller", "far"]),
        (2, "sm_80", ["whole"]),
        (3, "sm_90", ["whole"]),
        (5, "sm_90", ["caller"]),
        (6, "sm_80", ["unlinked"]),
        (7, "sm_90", ["unlinked"]),
        (9, "sm_90", ["far"]),
    ]
    copies = [(4, "sm_80", ["caller"]), (8, "sm_80", ["far"])]
    assert contents(ptxstat, objects / "x") == once
    assert "left out 2 relocatable modules" in ptxstat(objects / "x").stderr
    assert contents(ptxstat, objects / "x", "--all-sections") == sorted(once + copies)


def test_relocatable_code_beside_ordinary_code(ptxstat, tool, objects):
    run(tool("ld"), "-r", "unlinked.o", "whole.o", "-o", "y", cwd=objects)
    names = [names for _, _, names in contents(ptxstat, objects / "y")]
    assert names == [["whole"], ["whole"], ["unlinked"], ["unlinked"]]


def test_cufft_is_read(ptxstat, cuda_libraries):
    (library, *_) = cuda_libraries.glob("libcufft.so*")
    assert ptxstat.functions(library, "--source", "*#100")


LONG_PTX = PTX + b"// the same again\n" * 100_000


@pytest.mark.parametrize("is_sized", [False, True])
@pytest.mark.parametrize(
    ("kind", "data"), [(1, PTX), (1, LONG_PTX), (2, (FIXTURES / "old-abi.cubin").read_bytes())], ids="abc"
)
def test_zlib_entries(ptxstat, tmp_path, kind, data, is_sized):
    packed = zlib.compress(data)
    (tmp_path / "x").write_bytes(fatbin(packed, kind, 0x1015, (len(packed) * is_sized, len(data) * is_sized)))
    assert "spill" in [function["name"] for function in ptxstat.functions(tmp_path / "x")]
    (written,) = ptxstat("extract", "x", "-o", "out", cwd=tmp_path).stdout.split()
    assert (tmp_path / written).read_bytes() == data


PACKED = zlib.compress(PTX)
UNREADABLE = {
    "cut zlib": (fatbin(PACKED[:-200], flags=0x1011), "zlib stream does not unpack"),
    "corrupt zlib": (fatbin(patched(PACKED, 99, b"oops"), flags=0x1011), "zlib stream does not unpack"),
    "sized": (fatbin(b"\xf0\n" + PTX, flags=0x11 | 1 << 40, sizes=(9, 99)), "does not know"),
    "unsized PTX": (fatbin(PACKED, flags=0x11 | 1 << 40), "does not know"),
    "unsized cubin": (fatbin(PACKED, 2, flags=0x11 | 1 << 40), "does not know"),
}


@pytest.mark.parametrize("kind", UNREADABLE)
def test_an_entry_that_cannot_be_unpacked_is_an_error(ptxstat, tmp_path, kind):
    entry, message = UNREADABLE[kind]
    (tmp_path / "x").write_bytes(entry + named_kernel("k"))
    assert contents(ptxstat, tmp_path / "x", status=2) == [(2, "sm_90", ["k"])]
    done = ptxstat("extract", "x", "-o", "out", cwd=tmp_path, status=2)
    assert message in done.stderr and done.stdout.split() == ["out/x.2.sm_90.ptx"]
