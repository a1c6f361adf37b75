"""-o and --db never replace a file that the run reads, by whatever name."""

import json
import os
import re
import shutil

import pytest
from conftest import HEADER, ROOT

KERNEL = ".entry k() {\n.reg .b32 %r;\n.loc 1 1 1\nmov.u32 %r, %tid.x;\nret;\n}\n"
WRITERS = [
    "report",
    "explain",
    "cfg",
    "html",
    "fmt",
    "lint",
    "verify",
    "baseline",
    "check --baseline k.baseline",
]
TRITON = {"name": "k", "shared": 0, "num_warps": 4, "num_stages": 2, "num_ctas": 1}


@pytest.fixture
def folder(ptxstat, tmp_path):
    files = {
        "build/k.ptx": f'{HEADER}{KERNEL}.file 1 "k.cu"\n',
        "build/k.json": json.dumps(TRITON),
        "k.cu": "int my_source;\n",
        "old/k.ptx": HEADER + KERNEL,
        "dsl.ptx": f'{HEADER}{KERNEL}.file 1 "k.dsl"\n',
        "k.dsl": "source in another language\n",
        "cpp.ptx": f'{HEADER}#include "the body.txt"\n',
        "the body.txt": KERNEL,
        "k.ini": "[all]\nlimit.stack_bytes = 4096\n",
        "k.sql": "SELECT name FROM functions\n",
        "list.txt": "build\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    shutil.copy(ROOT / "tests/fixtures/containers/kernels.log", tmp_path / "k.log")
    ptxstat("baseline", "build", "-o", "k.baseline", cwd=tmp_path)
    ptxstat("index", "build", "--db", "k.db", cwd=tmp_path)
    return tmp_path


@pytest.fixture
def spares(ptxstat, folder, request):
    def check(command, name, option="-o"):
        if command.startswith("html"):
            request.getfixturevalue("page")
        file, before = folder / name, (folder / name).read_bytes()
        (folder / "soft").symlink_to(file)
        os.link(file, folder / "hard")
        # A rename over a hard link leaves the file's other names alone, so that may also succeed.
        for output, status in (name, 2), ("soft", 2), ("hard", None):
            done = ptxstat(*command.split(), option, output, cwd=folder, status=status)
            assert file.read_bytes() == before
            assert not status or re.search("overwrit|is both|not a.* database", done.stderr)

    return check


@pytest.mark.parametrize("name", ["build/k.ptx", "build/k.json", "k.cu", "k.db"])
@pytest.mark.parametrize("command", WRITERS)
def test_every_command_spares_what_a_search_leads_to(spares, command, name):
    spares(f"{command} build", name)


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("explain dsl.ptx --annotate --source-root .", "k.dsl"),
        ("cfg dsl.ptx --source-root .", "k.dsl"),
        ("html dsl.ptx --source-root .", "k.dsl"),
        ("report cpp.ptx --cpp", "the body.txt"),
        ("fmt cpp.ptx --cpp", "the body.txt"),
        ("report --ptxas-log k.log", "k.log"),
        ("baseline build --config k.ini", "k.ini"),
        ("check build --baseline k.baseline --config k.ini", "k.ini"),
        ("check build --baseline k.baseline", "k.baseline"),
        ("diff k.baseline build", "k.baseline"),
        ("diff old build", "old/k.ptx"),
        ("cfg build --diff old", "old/k.ptx"),
        ("html build --diff old", "old/k.ptx"),
        ("html build --diff k.baseline", "k.baseline"),
        ("query --db k.db summary", "k.db"),
    ],
)
def test_each_kind_of_file_is_spared(spares, tool, command, name):
    if "--cpp" in command:
        tool("cpp")
    spares(command, name)


@pytest.mark.parametrize("name", ["build/k.ptx", "build/k.json", "k.cu", "list.txt"])
def test_a_database_replaces_no_other_file(spares, name):
    spares("index --files-from list.txt", name, option="--db")


def test_standard_input_is_spared(ptxstat, folder):
    for command, name in ("query --db k.db -", "k.sql"), ("report -", "old/k.ptx"):
        with (folder / name).open() as file:
            done = ptxstat(*command.split(), "-o", name, cwd=folder, stdin=file, status=2)
        assert "is an input" in done.stderr


def test_a_graph_in_a_folder_replaces_no_input(ptxstat, folder):
    taken = folder / "build/k.sm_90.dot"
    text = HEADER + KERNEL + KERNEL.replace("k()", "other()")
    taken.write_text(text)
    done = ptxstat("cfg", taken, "--all", "--format", "dot", "-o", taken.parent, status=2)
    assert taken.read_text() == text
    assert done.stdout == f"{taken.with_name('other.sm_90.dot')}\n"


@pytest.mark.parametrize("name", ["old/report.json", "old/k.json"])
def test_an_earlier_output_among_the_inputs_is_replaced(ptxstat, folder, name):
    for _ in range(2):
        ptxstat("report", "old", "--format", "json", "-o", name, cwd=folder)
