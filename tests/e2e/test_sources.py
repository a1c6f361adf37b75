"""Which source files are quoted, how they are found, and what is said of doubtful ones."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import HEADER
from test_html import Document
from test_serve import serving

TEXT = "first\nquoted_line\n"
HOUR = 3600


def put(path, content=TEXT):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def build(path, named, details=""):
    """PTX whose values at the peak come from line 2 of the named file."""
    body = """.reg .b32 %r<2>; .reg .b64 %a;
        .loc 1 2 1
        ld.param.u64 %a, [p]; ld.global.u32 %r0, [%a]; ld.global.u32 %r1, [%a+64];
        st.global.v2.u32 [%a], {%r1, %r0}; ret;"""
    return put(path, f'{HEADER}.entry k(.param .u64 p) {{\n{body}\n}}\n.file 1 "{named}"{details}\n')


def make_newer(path, than):
    os.utime(path, (than.stat().st_mtime + HOUR,) * 2)


def outputs(ptxstat, *arguments, **options):
    """All that quotes source with no --source-root."""
    commands = "explain", "explain --annotate", "explain --annotate=ptx", "explain --format json", "cfg"
    runs = [ptxstat(*command.split(), *arguments, **options) for command in commands]
    return [" ".join((done.stdout + done.stderr).split()) for done in runs]


def found(ptxstat, *arguments, **options):
    [file] = ptxstat.json("explain", *arguments, **options)["sources"]
    return file


@pytest.fixture
def work(tmp_path):
    (tmp_path / "work").mkdir()
    return tmp_path / "work"


@pytest.mark.parametrize("name", ["credentials", "other.cu"])
@pytest.mark.parametrize("way", ["absolute", "dots", "link", "linked folder"])
def test_a_file_outside_is_not_quoted_until_its_folder_is_named(ptxstat, tmp_path, work, name, way):
    private = put(tmp_path / "private" / name)
    (work / "link.cu").symlink_to(private)
    (work / "folder").symlink_to(private.parent)
    names = {"absolute": private, "dots": f"../private/{name}", "link": "link.cu"}
    build(work / "k.ptx", names.get(way, f"folder/{name}"))
    for output in outputs(ptxstat, "k.ptx", cwd=work):
        assert "quoted_line" not in output and "--source-root" in output
    for output in outputs(ptxstat, "k.ptx", "--source-root", private.parent, cwd=work):
        assert "quoted_line" in output and "guess at" not in output


@pytest.mark.parametrize(
    ("name", "by_default", "with_root"),
    [
        (".env", "hidden", "hidden"),
        (".git/config", "hidden", "hidden"),
        (".secrets/settings.py", "hidden", "hidden"),
        ("deploy/key.pem", "not_source", "not_source"),
        ("id_rsa", "not_source", "not_source"),
        ("k.dsl", "not_source", "found"),
        ("src/k.F90", "found", "found"),
        (".venv/lib/site-packages/kernels/k.py", "found", "found"),
    ],
)
def test_only_what_looks_like_source_is_quoted(ptxstat, work, name, by_default, with_root):
    ptx = build(work / "k.ptx", put(work / name))
    assert found(ptxstat, ptx, cwd=work)["status"] == by_default
    assert found(ptxstat, ptx, "--source-root", work)["status"] == with_root


def test_a_link_does_not_make_a_file_source(ptxstat, work):
    (work / "k.cu").symlink_to(put(work / ".env"))
    assert found(ptxstat, build(work / "k.ptx", "k.cu"), cwd=work)["status"] == "hidden"


def test_a_pipe_is_never_opened(ptxstat, work):
    os.mkfifo(work / "k.cu")
    assert found(ptxstat, build(work / "k.ptx", "k.cu"), "--source-root", work)["status"] == "missing"


@pytest.mark.parametrize("marker", [".git/HEAD", "CMakeLists.txt", None])
def test_the_inputs_project_is_quoted_from_anywhere(ptxstat, tmp_path, work, marker):
    project = tmp_path / "project"
    ptx = build(project / "build/cuda/k.ptx", put(project / "src/k.cu"))
    if marker:
        put(project / marker)
    assert found(ptxstat, ptx, cwd=work)["status"] == ("found" if marker else "outside")


def test_a_home_folder_is_no_project(ptxstat, tmp_path):
    home = tmp_path / "home"
    put(home / ".git/HEAD")
    elsewhere = build(home / "downloads/k.ptx", put(home / "other/settings.py"))
    beside = build(home / "k.ptx", put(home / "k.cu"))
    environment = {**os.environ, "HOME": str(home)}
    for cwd in home, tmp_path, "/":
        assert found(ptxstat, elsewhere, cwd=cwd, env=environment)["status"] == "outside"
        assert found(ptxstat, beside, cwd=cwd, env=environment)["status"] == "found"


def test_a_database_does_not_choose_the_project(ptxstat, tmp_path, work):
    ptx = build(tmp_path / "private/k.ptx", put(tmp_path / "private/k.cu"))
    ptxstat("index", ptx, "--db", work / "k.db")
    assert found(ptxstat, "k.db", cwd=work)["status"] == "outside"


def test_the_toolkits_headers_are_quoted(ptxstat, tool, work):
    put(work / "k.cu", "__global__ void k(int *p) { *p = __shfl_sync(~0u, *p, 1); }\n")
    subprocess.run([tool("nvcc"), "-lineinfo", "-ptx", "k.cu"], cwd=work, check=True)
    sources = ptxstat.json("explain", "k.ptx", cwd=work)["sources"]
    assert {Path(file["path"]).suffix for file in sources} == {".cu", ".hpp"}
    assert not any(file["note"] for file in sources)


def test_a_base_name_alone_is_not_enough(ptxstat, work):
    put(work / "kernel.cu")
    build(work / "kernel.ptx", "/build/third_party/foo/kernel.cu")
    for output in outputs(ptxstat, "kernel.ptx", cwd=work):
        assert "quoted_line" not in output and "--source-root" in output
    for output in outputs(ptxstat, "kernel.ptx", "--source-root", ".", cwd=work):
        assert "quoted_line" in output and "only a guess" in output


def test_a_namesake_does_not_stand_in_for_a_file_that_is_there(ptxstat, tmp_path, work):
    put(work / "k.cu", "another\nfile\n")
    ptx = build(work / "k.ptx", put(tmp_path / "third_party/k.cu"))
    assert found(ptxstat, ptx, "--source-root", work, cwd=work)["status"] == "outside"
    put(work / "src/k.cu", "another\nfile\n")
    build(ptx, put(work / "third_party/src/k.cu"))
    assert found(ptxstat, ptx, "--source-root", "src", cwd=work)["path"] == "third_party/src/k.cu"
    build(ptx, put(work / "third_party/k.cu"))
    assert found(ptxstat, ptx, "--source-root", work, cwd=work)["path"] == "third_party/k.cu"


def test_a_root_can_give_the_version_that_was_built(ptxstat, work):
    ptx = build(work / "k.ptx", put(work / "src/k.cu", "edited\nsince\nthen\n"))
    make_newer(work / "src/k.cu", ptx)
    put(work / "old/src/k.cu")
    for root in "old", "old/src":
        assert found(ptxstat, ptx, "--source-root", root, cwd=work)["path"] == "old/src/k.cu"


@pytest.mark.parametrize(
    ("late", "more_bytes", "expected"),
    [(0, 0, ("found", False)), (9, 0, ("found", True)), (0, 1, ("missing", None))],
)
def test_a_recorded_time_and_size_are_evidence(ptxstat, work, late, more_bytes, expected):
    time = 1_600_000_000
    os.utime(put(work / "k.cu"), (time + late, time + late))
    file = found(ptxstat, build(work / "k.ptx", "/build/k.cu", f", {time}, {len(TEXT) + more_bytes}"))
    assert (file["status"], file["newer_than_build"]) == expected
    assert not file["guessed"]


@pytest.mark.parametrize("named", ["/build/x/src/k.cu", r"C:\build\x\src\k.cu"])
def test_a_moved_tree(ptxstat, work, named):
    put(work / "k.cu", "another\nfile\n")
    put(work / "src/k.cu")
    ptx = build(work / "out/k.ptx", named)
    for options, guessed in ([], True), (["--source-root", "."], False), (["--source-root", "src"], False):
        file = found(ptxstat, ptx, *options, cwd=work)
        assert (file["path"], file["guessed"]) == ("src/k.cu", guessed)


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbffirst\r\nquoted_line\r\n",
        TEXT.encode("utf-16"),
        b"first\rquoted_line\r",
        b"\0\xff\nquoted_line",
    ],
)
def test_encodings_and_line_ends_read_the_same(ptxstat, work, content):
    ptx = build(work / "k.ptx", put(work / "k.cu", content))
    [sheet] = ptxstat.json("explain", ptx, "--annotate")["annotation"]
    assert [line["text"] for line in sheet["lines"]][1:] == ["quoted_line"]


def test_a_source_that_is_newer_than_the_build_is_marked(ptxstat, work):
    source = put(work / "k.cu")
    ptx = build(work / "k.ptx", source)
    assert not any("is newer" in output for output in outputs(ptxstat, ptx))
    ptxstat("index", ptx, "--db", work / "k.db")
    archive = shutil.make_archive(work / "k", "zip", work, "k.ptx")
    make_newer(source, ptx)
    for name in ptx, archive:
        assert all("k.cu is newer than the build" in output for output in outputs(ptxstat, name))
    make_newer(ptx, source)
    assert not found(ptxstat, ptx)["newer_than_build"]
    assert found(ptxstat, work / "k.db")["newer_than_build"]


@pytest.mark.usefixtures("page")
def test_each_kernel_of_a_page_gets_its_own_file_and_its_marks(ptxstat, work):
    for name in "a", "b":
        put(work / name / "k.cu", name)
        build(work / name / "k.ptx", "k.cu")
    make_newer(work / "b/k.cu", work / "b/k.ptx")
    document = Document(ptxstat("html", work, "--source-root", work).stdout)
    files = [document.blocks["files"][id]["k.cu"] for id in "12"]
    assert [document.blocks[f"file-{file['block']}"] for file in files] == ["a", "b"]
    assert [file["isNewer"] for file in files] == [False, True]
    ptxstat("index", work, "--db", work / "k.db")
    with serving(ptxstat, work / "k.db", "--source-root", work) as server:
        kernels = [server.get("kernel", id=id) for id in server.ids()]
    marks = {kernel["sources"]["k.cu"]: kernel["caveats"]["k.cu"]["isNewer"] for kernel in kernels}
    assert marks == {"a": False, "b": True}


@pytest.mark.usefixtures("page")
@pytest.mark.parametrize("name", [".env", ".git/config", "secrets.json"])
def test_a_page_takes_no_private_file_from_its_root(ptxstat, work, name):
    done = ptxstat("html", build(work / "k.ptx", put(work / name)), "--source-root", work)
    assert Document(done.stdout).named("file-") == {}
    assert name in done.stderr


@pytest.mark.parametrize("name", ["k.cu", "./k.cu"])
def test_a_base_name_is_not_looked_for_above_the_input(ptxstat, work, name):
    put(work / "Makefile")
    put(work / "k.cu")
    ptx = build(work / "other/build/k.ptx", name)
    assert found(ptxstat, ptx, cwd=ptx.parent)["status"] == "missing"
    assert found(ptxstat, ptx, cwd=work)["status"] == "found"


@pytest.mark.parametrize("name", ["/gone/./k.cu", "/gone/build/../k.cu", "/gone//k.cu"])
def test_dots_are_no_matching_folder(ptxstat, work, name):
    put(work / "k.cu")
    put(work / "build/k.cu")
    ptx = build(work / "build/k.ptx", name)
    assert found(ptxstat, ptx, cwd=work)["status"] == "missing"
    assert found(ptxstat, ptx, "--source-root", ".", cwd=work)["guessed"] is True
