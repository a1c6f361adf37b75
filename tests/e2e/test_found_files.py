"""What a search meets: the caches of Python's GPU libraries, and files that are not what their names say."""

import gzip
import hashlib
import io
import pickle
import struct
import tarfile

import pytest
from test_containers import FIXTURES, OBJECT, PTX, logged, measured, static_library, tarred, zipped

CUBIN = (FIXTURES / "old-abi.cubin").read_bytes()
COUNTS = logged((FIXTURES / "old-abi.log").read_text())
POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 12345\n"


@pytest.fixture(params=["directory", "tar", "zip"])
def holder(request, tmp_path):
    """Puts files in a directory or an archive, and returns its path."""

    def hold(files):
        path = tmp_path / "x"
        if request.param != "directory":
            path.write_bytes(tarred(files, "gz") if request.param == "tar" else zipped(files))
        for name, content in files.items() if request.param == "directory" else ():
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            (path / name).write_bytes(content)
        return path

    return hold


def modules_of(ptxstat, path, **options):
    """By their sources within the path."""
    modules = ptxstat.json("report", path, **options)["modules"]
    return {module["source"][len(str(path)) + 1 :]: module for module in modules}


def has_ptx_metrics(module):
    return all(function["instructions"] for function in module["functions"])


def test_cupy(ptxstat, holder):
    names = b"\x93CUPYNE\0" + struct.pack("<I", 2) + (struct.pack("<I", 4) + b"tile") * 2
    payloads = {"md5": CUBIN, "sha1": CUBIN, "names": names + CUBIN, "ptx": PTX + b"\0"}
    files = {
        f"{kind}.cubin": (hashlib.md5 if kind == "md5" else hashlib.sha1)(data).hexdigest().encode() + data
        for kind, data in payloads.items()
    }
    modules = modules_of(ptxstat, holder(files | {"sha1.cubin.cu": b"__global__ void k() {}"}))
    assert modules.keys() == files.keys() and has_ptx_metrics(modules.pop("ptx.cubin"))
    assert [measured([module]) for module in modules.values()] == [COUNTS] * 3


def numba_entry(protocol, is_nested):
    library = {
        "llvm_strs": ['; ModuleID = "k"\n'],
        "ptx_cache": {(9, 0): [PTX.decode()]},
        "cubin_cache": {(9, 0): bytearray(CUBIN) if is_nested else CUBIN},
        "other": [None, True, 1.5, 300, 1 << 20, 1 << 70, {1}, frozenset([2]), range(3), Exception],
    }
    library = pickle.dumps(library, protocol) if is_nested else library
    return pickle.dumps({"name": "k", "codelibrary": library}, protocol)


@pytest.mark.parametrize("protocol", [4, 5])
@pytest.mark.parametrize("is_nested", [False, True])
def test_numba(ptxstat, holder, protocol, is_nested):
    files = {"k.1.nbc": numba_entry(protocol, is_nested), "cpu.1.nbc": pickle.dumps([OBJECT], protocol)}
    modules = modules_of(ptxstat, holder(files | {"k.nbi": pickle.dumps("0.61") * 2}))
    assert list(modules) == ["k.1.nbc!sm_90.ptx"]
    assert measured(modules.values()) == COUNTS and has_ptx_metrics(*modules.values())


def test_a_cut_pickle_keeps_what_came_before(ptxstat, holder):
    path = holder({"k.nbc": numba_entry(4, False)[:-2000]})
    assert "k.nbc: error: the pickle is cut or corrupt at offset" in ptxstat(path, status=2).stderr
    assert has_ptx_metrics(*modules_of(ptxstat, path, status=2).values())


TRITON = {"k.cubin": CUBIN, "k.json": b'{"num_warps": 4, "shared": 512}', "k.ptx": PTX}


def inductor_entry(*hashes):
    def artifacts():
        return [{"filename": name, "payload": bytes(bytearray(data))} for name, data in TRITON.items()]

    bundle = [{"kernel_hash": each, "device": 1, "artifacts": artifacts()} for each in hashes]
    source = f'ptx = """\n{PTX.decode()}"""'
    return pickle.dumps({"source_code": source, "_triton_bundle": bundle, "cubin_raw": CUBIN}, 4)


def test_inductor_gives_each_kernel_once(ptxstat, holder):
    files = {"fxgraph/ab/key/entry": inductor_entry("ON_DISK", "BUNDLED")}
    path = holder(files | {f"triton/1/ON_DISK/{name}": data for name, data in TRITON.items()})
    modules = modules_of(ptxstat, path)
    assert list(modules) == ["fxgraph/ab/key/entry!BUNDLED/k.ptx", "triton/1/ON_DISK/k.ptx"]
    for module in modules.values():
        assert measured([module]) == COUNTS and module["variant"] == "warps=4 shared=512"
    if path.is_dir():
        assert len(modules_of(ptxstat, path / "fxgraph")) == 2


BELIED = {
    "a.ptx": (b"", "is empty"),
    "b.cubin": (b"", "is empty"),
    "c.fatbin": (b"", "is empty"),
    "d.ptx": (b"<html>404</html>", "not PTX"),
    "e.cubin": (bytes(5000), "neither a cubin nor a fatbin"),
    "f.ptx.gz": (gzip.compress(b""), "no GPU code"),
    "g.cubin.gz": (gzip.compress(b"text"), "neither a cubin nor a fatbin"),
    "h.cubin": (OBJECT.replace(b"\x50\xed\x55\xba", bytes(4)).replace(b"fatbin", b"nothin"), "no PTX"),
} | {
    name: (POINTER, "Git LFS pointer; run 'git lfs pull'")
    for name in ["i.ptx", "j.cubin", "k.so", "l.so.1.2", "m.a", "n.o", "o.whl", "p.DLL", "q.tar.zst"]
}


def test_a_file_that_belies_its_name_is_an_error(ptxstat, holder):
    path = holder({name: content for name, (content, _) in BELIED.items()} | {"a.cubin": CUBIN, "b.ptx": PTX})
    errors = [line for line in ptxstat(path, status=2).stderr.splitlines() if ": error: " in line]
    assert len(errors) == len(BELIED)
    for name, (_, message) in BELIED.items():
        assert any(f"{name}: error: " in line and message in line for line in errors), name
    assert list(modules_of(ptxstat, path, status=2)) == ["a.cubin", "b.ptx"]


def test_the_gate_does_not_pass_without_such_a_file(ptxstat, holder, tmp_path):
    ptxstat("baseline", holder({"a.ptx": PTX}), "-o", tmp_path / "base")
    ptxstat("check", holder({"a.ptx": PTX, "b.so": POINTER}), "--baseline", tmp_path / "base", status=2)


def test_a_named_pointer_says_what_to_run(ptxstat, tmp_path):
    (tmp_path / "x").write_bytes(POINTER)
    (line,) = ptxstat(tmp_path / "x", status=2).stderr.splitlines()
    assert "git lfs pull" in line


def test_other_files_are_passed_over(ptxstat, holder):
    files = {
        "k.ptx": PTX,
        "._k.ptx": b"\0\5\x16\7\0\2\0\0Mac OS X",
        "a_dlink.fatbin": struct.pack("<IHHQ", 0xBA55ED50, 1, 16, 0),
        "libc.so": b"GROUP ( libc.so.6 )",
        "logo.so.png": POINTER,
        "data.pkl": pickle.dumps("text")[:-1],
        "Main.class": b"\xca\xfe\xba\xbe\0\0\0\x34",
    }
    assert ptxstat(holder(files)).stderr == ""


def test_a_hard_link_in_a_tar_file_is_not_an_empty_file(ptxstat, tmp_path):
    with tarfile.open(tmp_path / "x", "w") as archive:
        first, second = tarfile.TarInfo("a.ptx"), tarfile.TarInfo("b.ptx")
        first.size, second.type, second.linkname = len(PTX), tarfile.LNKTYPE, "a.ptx"
        archive.addfile(first, io.BytesIO(PTX))
        archive.addfile(second)
    assert list(modules_of(ptxstat, tmp_path / "x")) == ["a.ptx"]


THIN = struct.pack("<8I", 0xFEEDFACF, 0x1000007, 3, 1, 0, 0, 0, 0) + b"__NV_CUDA\0"
FAT = struct.pack(">7I", 0xCAFEBABE, 1, 0x1000007, 3, 28, len(THIN), 0) + THIN
MACH_O = {
    "thin": THIN,
    "fat": FAT,
    "32 bits": b"\xce" + THIN[1:],
    "compressed": gzip.compress(THIN),
    "static library": static_library([("a.o", THIN), ("b.o", THIN)]),
    "wheel": zipped({"a.so": FAT, "b.dylib": THIN}),
}


@pytest.mark.parametrize("kind", MACH_O)
def test_mach_o_gets_one_line(ptxstat, tmp_path, kind):
    (tmp_path / "x").write_bytes(MACH_O[kind])
    (tmp_path / "k.ptx").write_bytes(PTX)
    for path, status in ((tmp_path / "x", 2), (tmp_path, 0)):
        (line,) = ptxstat(path, status=status).stderr.splitlines()
        assert "Mach-O" in line


PATHS = {
    r"C:\\work\\src\\k.cu": r"C:\work\src\k.cu",
    r"C:\\J\303\274rgen/k.cu": r"C:\Jürgen/k.cu",
    r"/home/\344\270\255/k.cu": "/home/中/k.cu",
    r"\303\274.cu": "ü.cu",
    r"\\\\server\\new\\k.cu": r"\\server\new\k.cu",
    r'C:\\build" "D:\\k.cu': r"D:\k.cu",
} | {raw: raw for raw in (r"C:\temp\new\k.cu", r"\\server\share\k.cu", r"C:\2024.cu", r"C:\300\k.cu")}


@pytest.mark.parametrize("written", PATHS)
def test_paths_with_and_without_escapes(ptxstat, ptx_file, written):
    path = ptx_file(f'.entry k() {{ .loc 1 3 5\nmov.u32 %r9, 0; }}\n.file 1 "{written}", 1700000000, 99\n')
    (result,) = ptxstat.json("lint", path, status=1)["findings"]
    assert result["location"]["file"] == PATHS[written]
    assert f'"{written}"' in ptxstat("fmt", path).stdout
