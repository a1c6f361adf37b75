"""Several threads give what one does. scripts/test-threads runs these under ThreadSanitizer."""

import shutil
import tarfile

import pytest
from conftest import HEADER, ROOT
from test_index import contents

CONTAINERS = ROOT / "tests/fixtures/containers"


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    """Many small modules, binaries, an archive, and one module that is large enough to be shared out."""
    folder = tmp_path_factory.mktemp("threads")
    shutil.copytree(ROOT / "corpus/ptx/clang", folder / "clang")
    shutil.copytree(CONTAINERS, folder / "containers")
    with tarfile.open(folder / "containers.tar.gz", "w:gz") as archive:
        archive.add(CONTAINERS, "containers")
    body = "".join(f"ld.global.u32 %r{i % 8}, [%a+{4 * i}]; // {'-' * 200}\n" for i in range(30))
    kernel = f"() {{\n.reg .b32 %r<8>; .reg .b64 %a;\ncall helper;\n{body}st.global.u32 [%a], %r1;\n}}\n"
    kernels = "".join(f".entry _Z4k{i:03}v{kernel}" for i in range(200))
    (folder / "large.ptx").write_text(HEADER + ".func helper() { ret; }\n" + kernels)
    return folder


@pytest.mark.parametrize(
    "command",
    [
        ("report", "--detail", "--format=json"),
        ("report", "--arch=sm_80,sm_90", "--format=csv"),
        ("report", "--kernel=k01", "--format=csv"),
        ("lint",),
        ("verify",),
        ("baseline", "-o", "-"),
    ],
    ids=" ".join,
)
def test_output_is_the_same(ptxstat, inputs, command):
    expected = ptxstat(*command, inputs, "-j1").stdout
    assert len(expected) > 1000
    assert ptxstat(*command, inputs, "-j6").stdout == expected


def test_the_gate_passes(ptxstat, inputs, tmp_path):
    ptxstat("baseline", inputs, "-j1", "-o", tmp_path / "baseline")
    assert ptxstat.json("check", inputs, "-j6", "--baseline", tmp_path / "baseline")["changes"] == []


def test_the_database_is_the_same(ptxstat, inputs, tmp_path):
    for jobs in "16":
        ptxstat("index", inputs, "-j", jobs, "--db", tmp_path / jobs)
    assert contents(tmp_path / "6") == contents(tmp_path / "1")
    reports = [ptxstat("report", tmp_path / jobs, "-j", jobs, "--source=large.ptx").stdout for jobs in "16"]
    assert reports[0] == reports[1]


def test_graphs_are_the_same(ptxstat, tmp_path):
    for jobs in "14":
        ptxstat("cfg", CONTAINERS / "kernels.ptx", "--all", "-o", tmp_path / jobs, "-j", jobs)
    drawn = [{path.name: path.read_text() for path in (tmp_path / jobs).iterdir()} for jobs in "14"]
    assert drawn[0] and drawn[0] == drawn[1]


def test_ptxas_gives_the_same(ptxstat, tool):
    command = ("report", ROOT / "corpus/ptx/clang", f"--ptxas={tool('ptxas')}", "--no-ptxas-cache")
    assert ptxstat(*command, "-j4").stdout == ptxstat(*command, "-j1").stdout
