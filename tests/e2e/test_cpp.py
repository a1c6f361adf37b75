"""--cpp: the system's preprocessor, with lines that stay those of the file."""

import pytest
from conftest import HEADER

MACROS = f"""\
#include "common.h"
#line 500 "elsewhere.cu"
#define TWICE(r) \\
    add.u32 r, r, r; \\
    add.u32 r, r, r
.file 1 "C:\\work\\new\\"
#if WIDE
.entry wide() {{ ret; }}
#endif
{chr(10) * 12}
.entry linux() {{
    .reg .b32 unix, $x; .reg .pred p;
    mov.u32 unix, %tid.x; // see C:\\work\\
    TWICE(
        unix);
    setp.eq.TYPE p, unix, 0;
    @p bra $L__end;
    mov.u32 $x, 0f3F800000;
$L__end:
    ret;
}}
"""


@pytest.fixture
def source(tool, tmp_path):
    tool("cpp")
    (tmp_path / "common.h").write_text(HEADER + "#include <deep.h>\n.func helper() {\nret;\n}\n")
    (tmp_path / "in c").mkdir()
    (tmp_path / "in c/deep.h").write_text("#pragma once\n#define TYPE u32\n")
    path = tmp_path / 'k "$(x)".ptx'
    path.write_text(MACROS)
    return path


def line_of(part):
    return MACROS[: MACROS.index(part)].count("\n") + 1


def test_ptx_survives_and_lines_are_physical(ptxstat, source):
    helper, kernel = ptxstat.functions(source, "--cpp", "-I", source.parent / "in c")
    assert (helper["name"], helper["line"]) == ("helper", 1)
    assert (kernel["name"], kernel["line"], kernel["instructions"]) == ("linux", line_of(".entry linux"), 7)
    assert [(site["line"], site["divergent"]) for site in kernel["branch_sites"]] == [
        (line_of("@p bra"), True)
    ]


def test_definitions_reach_fmt(ptxstat, source):
    text = ptxstat("fmt", source, "-DWIDE=1", f"-I{source.parent}/in c").stdout
    assert ".entry wide()" in text and '"C:\\work\\new\\"' in text and "%tid.x" in text


def test_without_the_flag_the_error_names_it(ptxstat, source):
    assert "--cpp" in ptxstat(source, status=2).stderr.splitlines()[0]


def test_failures_have_their_place(ptxstat, source, ptx_file):
    message = ptxstat(source, "--cpp", status=2).stderr
    assert ".ptx:1: error: the preprocessor failed" in message and "deep.h" in message
    message = ptxstat(ptx_file("\n#error stop here\n"), "--cpp", status=2).stderr
    assert "test.ptx:5: error:" in message and "stop here" in message
    assert "needs cpp" in ptxstat(source, "--cpp", env={"PATH": str(source.parent)}, status=2).stderr


@pytest.mark.parametrize("command", ["report", "lint", "fmt", "explain"])
@pytest.mark.parametrize("name", ["private/notes.h", "work/.token", "work/settings.json"])
@pytest.mark.parametrize("text", ["hunter2\n", "#hunter2\n", '#line 1 "k.h"\nhunter2\n'])
def test_a_private_file_is_not_included(ptxstat, tool, tmp_path, command, name, text):
    tool("cpp")
    for folder in ("private", "work"):
        (tmp_path / folder).mkdir()
    (tmp_path / name).write_text(text)
    (tmp_path / "work/k.ptx").write_text(f'{HEADER}#include "../{name}"\n.entry k() {{ ret; }}\n')
    done = ptxstat(command, "k.ptx", "--cpp", cwd=tmp_path / "work", status=2)
    assert "-I DIR" in done.stderr and "hunter2" not in done.stdout + done.stderr


def test_a_file_may_leave_every_directive_to_another(ptxstat, tool, tmp_path):
    tool("cpp")
    for folder in ("elsewhere", "work"):
        (tmp_path / folder).mkdir()
    (tmp_path / "elsewhere/body.txt").write_text(HEADER + ".entry NAME() { ret; }\n")
    (tmp_path / "work/names.ptx").write_text("#define NAME k\n")
    (tmp_path / "work/k.ptx").write_text('#include "names.ptx"\n#include <body.txt>\n')
    assert [f["name"] for f in ptxstat.functions(tmp_path / "work", "-I", tmp_path / "elsewhere")] == ["k"]
