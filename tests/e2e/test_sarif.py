"""SARIF within the rules of GitHub's code scanning: each result has a real file, a line and an identity."""

import gzip
import json
import subprocess
import tarfile
from urllib.parse import unquote

import pytest

KERNEL = """.visible .entry strided(.param .u64 p) .reqntid 32 {
    .reg .b32 %t; .reg .b64 %at;
    ld.param.u64 %at, [p]; mov.u32 %t, %tid.x; mad.wide.u32 %at, %t, 128, %at;
    LOC
    st.global.u32 [%at], %t; ret;
}
"""
PLAIN = KERNEL.replace("LOC", "")


def compiled_from(path):
    return KERNEL.replace("LOC", ".loc 1 2 5") + f'.file 1 "{path}"\n'


def results_of(ptxstat, folder, *args, **options):
    log = json.loads(ptxstat("lint", *args, "--format", "sarif", cwd=folder, **options).stdout)
    return [result for run in log["runs"] for result in run["results"]]


def place_of(result):
    physical = result["locations"][0]["physicalLocation"]
    return unquote(physical["artifactLocation"]["uri"]), physical["region"]["startLine"]


def test_a_source_under_the_working_directory_is_relative(ptxstat, ptx_file, tmp_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "src/my k#1.cu").write_text("one\ntwo\n")
    (tmp_path / "link").symlink_to("src")
    path = ptx_file(compiled_from(tmp_path / "link/my k#1.cu"))
    (result,) = results_of(ptxstat, tmp_path, path)
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "src/my%20k%231.cu"
    assert place_of(result) == ("src/my k#1.cu", 2)
    assert result["message"]["text"].startswith("In kernel strided for sm_90: st.global.u32 touches")


def test_a_source_that_is_not_there_gives_way_to_the_ptx(ptxstat, ptx_file, tmp_path):
    (result,) = results_of(ptxstat, tmp_path, ptx_file(compiled_from("/nowhere/k.cu")))
    assert place_of(result) == ("test.ptx", 8)
    assert "/nowhere/k.cu:2" in result["message"]["text"]


def test_ptx_inside_another_file_stands_at_its_first_line(ptxstat, ptx_file, tmp_path):
    path = ptx_file(PLAIN)
    (tmp_path / "k.ptx.gz").write_bytes(gzip.compress(path.read_bytes()))
    with tarfile.open(tmp_path / "k.tar", "w") as archive:
        archive.add(path, "inner/k.ptx")
    results = results_of(ptxstat, tmp_path, "k.ptx.gz", "k.tar")
    assert [place_of(result) for result in results] == [("k.ptx.gz", 1), ("k.tar", 1)]
    assert "k.tar!inner/k.ptx, at PTX line 8" in results[1]["message"]["text"]


@pytest.mark.parametrize("kind", ["-fatbin", "-cubin"])
def test_a_binary_is_the_file_of_its_results(ptxstat, tool, ptx_file, tmp_path, kind):
    path = ptx_file(PLAIN + ".visible .entry huge() .reqntid 32, 32 { ret; }\n")
    subprocess.run([tool("nvcc"), "-arch=sm_90", kind, path, "-o", tmp_path / "k.bin"], check=True)
    results = results_of(ptxstat, tmp_path, "k.bin", "--dynamic-shared", "999999", status=1)
    assert len(results) > 1 and {place_of(result) for result in results} == {("k.bin", 1)}
    assert len({result["partialFingerprints"]["primaryLocationLineHash"] for result in results}) == len(
        results
    )


def test_a_database_stands_in_for_a_file_that_is_gone(ptxstat, ptx_file, tmp_path):
    path = ptx_file(PLAIN)
    ptxstat("index", path.name, "--db", "k.db", cwd=tmp_path)
    assert place_of(results_of(ptxstat, tmp_path, "k.db")[0]) == ("test.ptx", 8)
    path.unlink()
    assert place_of(results_of(ptxstat, tmp_path, "k.db")[0]) == ("k.db", 1)


def test_standard_input_is_the_file_that_it_comes_from(ptxstat, ptx_file, tmp_path):
    path = ptx_file(PLAIN)
    with path.open() as stream:
        assert place_of(results_of(ptxstat, tmp_path, "-", stdin=stream)[0]) == ("test.ptx", 8)
    assert "not a file" in ptxstat("lint", "-", "--format", "sarif", input=path.read_text()).stderr


def test_a_fingerprint_outlives_an_edit_above_it(ptxstat, ptx_file, tmp_path):
    before, after = (results_of(ptxstat, tmp_path, ptx_file(text))[0] for text in (PLAIN, "\n\n" + PLAIN))
    assert before["partialFingerprints"] == after["partialFingerprints"]


def test_no_run_has_more_results_than_github_takes(ptxstat, ptx_file):
    path = ptx_file("".join(f".entry k{i}() {{ call missing; }}\n" for i in range(25001)))
    runs = json.loads(ptxstat("lint", path, "--format", "sarif").stdout)["runs"]
    assert [len(run["results"]) for run in runs] == [25000, 1]
    assert runs[1]["automationDetails"]["id"].endswith("/")
