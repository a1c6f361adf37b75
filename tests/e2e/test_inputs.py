"""Text files, pipes and directories as inputs."""

import os
import shutil
import subprocess

import pytest
from conftest import HEADER, ROOT

FIXTURES = ROOT / "tests/fixtures/containers"
TEXT = HEADER + "// é\n.visible .entry k()\n{\n\t.reg .b32 %r;\n\tmov.u32 %r, 1;\n\tret;\n}\n"


def sources(ptxstat, *args, **options):
    return [module["source"] for module in ptxstat.json("report", *args, **options)["modules"]]


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)


SAVED_AS = {
    "crlf": TEXT.replace("\n", "\r\n").encode(),
    "cr": TEXT.replace("\n", "\r").encode(),
    "stray cr in a comment": TEXT.replace("é", "a\rb").encode(),
    "bom": TEXT.encode("utf-8-sig"),
    "utf-16le": ("\ufeff" + TEXT.replace("\n", "\r\n")).encode("utf-16-le"),
    "utf-16be": ("\ufeff" + TEXT).encode("utf-16-be"),
    "latin-1": TEXT.encode("latin-1"),
    "nul padding": TEXT.encode() + bytes(9),
}


@pytest.mark.parametrize("how", SAVED_AS)
def test_how_a_file_was_saved_changes_nothing(ptxstat, tmp_path, how):
    write(tmp_path, {"clean.ptx": TEXT, "folder/saved.txt": SAVED_AS[how]})
    expected = ptxstat.functions(tmp_path / "clean.ptx")
    assert [(f["line"], f["instructions"]) for f in expected] == [(5, 2)]
    assert ptxstat.functions(tmp_path / "folder/saved.txt") == expected
    assert ptxstat.functions(tmp_path / "folder") == expected


def test_pipes(ptxstat):
    assert sources(ptxstat, "-", input=TEXT) == ["-"]
    command = ["bash", "-c", '"$0" report --format csv <(cat)', ptxstat.path]
    assert ",k,k,entry," in subprocess.run(command, input=TEXT, capture_output=True, text=True).stdout


def test_a_long_pipe_goes_through_a_file_that_is_not_left_behind(ptxstat, tmp_path):
    text = TEXT + "\n" * (17 << 20) + ".entry last() { ret; }\n"
    functions = ptxstat.functions("-", input=text, env=os.environ | {"TMPDIR": str(tmp_path)})
    assert [f["name"] for f in functions] == ["k", "last"]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "the file is empty"),
        (b"Dear reader,\nthis is prose.\n", "the text is not PTX"),
        (b"struct s x = {\n    .version = 1,\n    .entry = main,\n};\n", "the text is not PTX"),
        (b"map\n    .entry(key)\n    .func(x)\n", "the text is not PTX"),
        (b"\t.text\n\t.global main\nmain:\n\tret\n", "the text is not PTX"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "a binary file"),
        (b"!<thin>\n", "thin archive"),
    ],
)
def test_a_named_file_with_no_code_gets_one_line(ptxstat, tmp_path, content, reason):
    write(tmp_path, {"x.ptx": content, "good.ptx": TEXT})
    done = ptxstat("report", tmp_path / "x.ptx", tmp_path / "good.ptx", status=2)
    (line,) = done.stderr.splitlines()
    assert line.startswith(f"{tmp_path}/x.ptx: error: no GPU code") and reason in line
    assert "1 kernel" in done.stdout


def test_missing_files_plain_programs_and_empty_directories(ptxstat, tmp_path):
    errors = ptxstat("report", tmp_path / "gone", shutil.which("sh"), tmp_path, status=2).stderr.splitlines()
    assert ["No such file" in errors[0], "binary" in errors[1], "directory" in errors[2]] == [True] * 3
    assert len(errors) == 3


def test_ptx_over_the_limit_is_refused(ptxstat, tmp_path):
    with (tmp_path / "huge.ptx").open("w") as file:
        file.write(TEXT)
        file.truncate((2 << 30) + 1)
    assert "limit of 2 GiB" in ptxstat("report", tmp_path / "huge.ptx", status=2).stderr


def test_a_directory_is_sorted_and_each_file_read_once(ptxstat, tmp_path):
    write(tmp_path, dict.fromkeys(["b.ptx", "B.ptx", "a/z.ptx", "c"], TEXT))
    (tmp_path / "a/loop").symlink_to(tmp_path)
    (tmp_path / "d.ptx").symlink_to("b.ptx")
    (tmp_path / "dangling.txt").symlink_to("nowhere")
    os.mkfifo(tmp_path / "fifo.ptx")
    os.mkfifo(tmp_path / "b.cubin")
    os.mkfifo(tmp_path / "b.json")
    assert sources(ptxstat, ".", "a", cwd=tmp_path) == ["./B.ptx", "./a/z.ptx", "./b.ptx", "./c"]


def test_files_that_only_embed_ptx_are_passed_over(ptxstat, tmp_path):
    files = {
        "a.cpp": f'#include <string>\nauto ptx = R"(\n{TEXT})";\n',
        "a.py": f"# A kernel.\nPTX = '''\n{TEXT}'''\n",
        "a.md": f"# Title\n\n```\n{TEXT}```\n",
        "b.md": "Title\n\n" + "".join(f"    {line}\n" for line in TEXT.splitlines()),
        "a.ll": f'; ModuleID = x\nsource_filename = "x"\n{TEXT}',
        "a.sh": f"cat <<END\n{TEXT}END\n",
        "a.bin": bytes(range(256)),
        "empty": "",
        "dump.txt": f"\nFatbin ptx code:\n================\narch = sm_90\n\n{TEXT}",
        "headless.txt": "/* no header */ .entry k() { ret; }\n",
    }
    write(tmp_path, files)
    shutil.copy(shutil.which("sh"), tmp_path)
    assert sources(ptxstat, ".", cwd=tmp_path) == ["./dump.txt", "./headless.txt"]
    assert ptxstat("report", tmp_path).stderr == ""


def test_a_triton_cache(ptxstat, tmp_path):
    for warps in (4, 8):
        files = {
            "k.ptx": (FIXTURES / "kernels.ptx").read_bytes(),
            "k.cubin": (FIXTURES / "old-abi.cubin").read_bytes(),
            "k.json": f'{{"num_warps": {warps}, "num_stages": 3, "shared": {warps * 1024}}}',
            "__grp__k.json": '{"child_paths": {}}',
        }
        write(tmp_path / str(warps), files)
    modules = ptxstat.json("report", ".", "--kernel", "spill", cwd=tmp_path)["modules"]
    assert [(m["source"], m["variant"]) for m in modules] == [
        ("./4/k.ptx", "warps=4 stages=3 shared=4096"),
        ("./8/k.ptx", "warps=8 stages=3 shared=8192"),
    ]
    (kernel,) = modules[1]["functions"]
    assert (kernel["registers"], kernel["dynamic_shared_bytes"], kernel["loops"]) == (24, 8192, 1)
    assert "warps=8" in ptxstat("report", tmp_path).stdout
    ptxstat("extract", "4", "8", "-o", "out", cwd=tmp_path)
    extracted = ptxstat.json("report", tmp_path / "out", "--kernel", "spill")["modules"]
    assert {m["variant"]: m["functions"] for m in extracted} == {
        m["variant"]: m["functions"] for m in modules
    }


def test_neighbours_for_different_targets_stay_apart(ptxstat, tmp_path):
    write(tmp_path, {"k.ptx": TEXT, "k.cubin": (FIXTURES / "linked.cubin").read_bytes(), "k.json": "[1]"})
    modules = ptxstat.json("report", tmp_path)["modules"]
    assert [(m["target"], m["variant"]) for m in modules] == [("sm_80", None), ("sm_90", None)]
