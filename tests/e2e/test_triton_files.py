"""The JSON and the IR that Triton keeps beside a kernel. The IR's lines have the form of Triton 3.6's."""

import json
import shutil
import subprocess

import pytest

PTX = ".version 8.0\n.target sm_80\n.address_size 64\n.visible .entry k()\n{\nret;\n}\n"
METADATA = '{"hash": "1f", "num_warps": 4, "num_stages": 3, "shared": 98304, "name": "k"}'
WORDS = "warps=4 stages=3 shared=98304"


def dot(m, n, k):
    return (
        '#loc = loc("/home/<2x2x/k.py":15:0)\n'
        f"%0 = tt.make_range {{end = {m} : i32, start = 0 : i32}} : tensor<{m}xi32> loc(#loc)\n"
        + "// filler\n" * 10_000
        + f"%3 = tt.dot %1, %2, %c : tensor<{m}x{k}xf16> * tensor<{k}x{n}xf16> -> tensor<{m}x{n}xf32>\n"
    )


def rows(m, n):
    return (
        f"%1 = tt.expand_dims %0 : tensor<{m}xi32> -> tensor<{m}x1xi32>\n"
        f"%2 = tt.broadcast %1 : tensor<{m}x1x!tt.ptr<f32>> -> tensor<{m}x{n}x!tt.ptr<f32>>\n"
    )


@pytest.fixture
def entry(tmp_path):
    """Writes a kernel's folder, where TorchInductor keeps it."""

    def write(key="A", **files):
        folder = tmp_path / "inductor/triton/0" / key
        folder.mkdir(parents=True, exist_ok=True)
        for extension, content in ({"ptx": PTX, "json": METADATA} | files).items():
            (folder / f"k.{extension}").write_bytes(
                content if isinstance(content, bytes) else content.encode()
            )
        return folder

    return write


def variants(ptxstat, *inputs, **options):
    return [module["variant"] for module in ptxstat.json("report", *inputs, **options)["modules"]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_json_beside_a_named_file_is_used(ptxstat, entry, encoding):
    folder = entry(json=METADATA.encode(encoding))
    for source in (folder, folder / "k.ptx"):
        assert variants(ptxstat, source) == [WORDS]
        ptxstat("check", source, "--limit", "occupancy=50%", status=1)


@pytest.mark.parametrize(
    "text",
    [
        *(METADATA[:length] for length in (0, 4, 18, 55)),
        METADATA.replace("98304", '"98304"'),
        METADATA.replace("98304", "-1"),
        "\0" * 100,
        "version https://git-lfs.github.com/spec/v1\n",
    ],
)
def test_a_damaged_json_is_an_error(ptxstat, entry, tmp_path, text):
    folder = entry(json=text)
    for source in (folder, folder / "k.ptx", shutil.make_archive(tmp_path / "all", "zip", folder)):
        assert "Triton's .json" in ptxstat("report", source, status=2).stderr
    assert variants(ptxstat, folder, status=2) == [None]


def test_a_huge_json_is_an_error_only_beside_tritons_ir(ptxstat, entry):
    assert variants(ptxstat, entry(json="x" * 70_000)) == [None]
    assert "Triton's .json" in ptxstat("report", entry(json="x" * 70_000, ttir=rows(8, 8)), status=2).stderr


def test_an_unreadable_json_is_an_error(ptxstat, entry):
    path = entry() / "k.json"
    path.unlink()
    path.symlink_to("gone")
    assert "k.json" in ptxstat("report", path.parent, status=2).stderr


@pytest.mark.parametrize(
    "text", ["{}", "[1, 2]", "3", '{"shared": true}', '// settings\n{"a": 1,}', '{"a": 1}\n{"a": 2}\n']
)
def test_another_json_is_passed_over(ptxstat, entry, text):
    assert variants(ptxstat, entry(json=text) / "k.ptx") == [None]


def test_tiles_keep_configurations_apart(ptxstat, entry, tmp_path):
    entry("A", ttir=dot(128, 64, 32), ttgir=rows(2, 2))
    entry("B", ttir=dot(64, 128, 32) + rows(64, 256))
    entry("C", ttgir=rows(1, 128))
    entry("D", ttir=rows(128, 1))
    entry("E", ttir="tt.return\n")
    tiles = ["128x64x32", "64x128x32,64x256", "1x128", "128x1"]
    expected = [f"{WORDS} tiles={each}" for each in tiles] + [WORDS]
    cache = tmp_path / "inductor"
    ptxstat("extract", cache, "-o", tmp_path / "out")
    ptxstat("index", cache, "--db", tmp_path / "db")
    for source in (
        cache,
        tmp_path / "out",
        tmp_path / "db",
        shutil.make_archive(tmp_path / "all", "gztar", cache),
    ):
        assert sorted(variants(ptxstat, source)) == sorted(expected)


def test_an_index_follows_the_json_and_the_ir(ptxstat, entry, tmp_path):
    for shared, m in ((0, 64), (0, 128), (16, 128)):
        folder = entry(json=json.dumps({"num_warps": 4, "shared": shared}), ttir=dot(m, 64, 32))
        ptxstat("index", folder / "k.ptx", "--db", tmp_path / "db")
        assert variants(ptxstat, tmp_path / "db") == [f"warps=4 shared={shared} tiles={m}x64x32"]


@pytest.mark.parametrize("name", ["k.json", "k.ttir"])
def test_no_output_replaces_them(ptxstat, entry, name):
    path = entry(ttir=rows(8, 8)) / name
    before = path.read_bytes()
    ptxstat("report", path.with_suffix(".ptx"), "-o", path, status=2)
    assert path.read_bytes() == before


@pytest.mark.parametrize("name", ["k.json", "all.ptx"])
def test_the_file_that_the_shell_made_for_the_output_is_no_input(ptxstat, tmp_path, name):
    (tmp_path / "k.ptx").write_text(PTX)
    for source in (tmp_path, tmp_path / "k.ptx"):
        with open(tmp_path / name, "w") as output:
            subprocess.run([ptxstat.path, "report", source, "--format=json"], stdout=output, check=True)


def test_an_empty_json_beside_nvccs_ptx_is_passed_over(ptxstat, entry):
    folder = entry(ptx="//\n// Generated by NVIDIA NVVM Compiler\n//\n" + PTX, json="")
    assert variants(ptxstat, folder) == [None]
