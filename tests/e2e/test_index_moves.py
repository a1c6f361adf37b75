"""One file is one file, through a linked or a moved working directory."""

import os
import shutil

import pytest
from conftest import HEADER
from test_store import kernel, names, rows


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "project"
    (folder / "build").mkdir(parents=True)
    for name in "ab":
        (folder / f"{name}.ptx").write_text(HEADER + kernel(name))
    return folder


@pytest.fixture
def run_in(ptxstat):
    """As a shell does, it sets PWD to the folder as it is spelt."""
    return lambda folder, *arguments: ptxstat(*arguments, cwd=folder, env=os.environ | {"PWD": str(folder)})


def paths(database):
    return sorted(path for (path,) in rows(database, "SELECT path FROM files"))


@pytest.mark.parametrize("order", [("project", "link"), ("link", "project")])
def test_a_linked_folder_gives_no_second_row(ptxstat, run_in, project, tmp_path, order):
    (tmp_path / "link").symlink_to(project)
    for name in order:
        (project / "b.ptx").write_text(HEADER + kernel(name))
        run_in(tmp_path / name, "index", ".", "--db", tmp_path / "test.db")
        run_in(tmp_path / name, "index", ".", "--db", tmp_path / f"{name}.db")
    ptxstat("merge", tmp_path / "link.db", tmp_path / "project.db", "--db", tmp_path / "merged.db")
    assert names(tmp_path / "test.db") == names(tmp_path / "merged.db") == ["a", order[1]]


def test_a_link_to_a_file_is_that_file_and_a_copy_is_not(ptxstat, project, tmp_path):
    (project / "link.ptx").symlink_to("a.ptx")
    shutil.copy(project / "a.ptx", project / "copy.ptx")
    for name in "a", "link", "copy":
        ptxstat("index", project / f"{name}.ptx", "--db", tmp_path / "test.db")
    assert paths(tmp_path / "test.db") == [str(project / "copy.ptx"), str(project / "link.ptx")]


def test_removing_a_link_to_the_folder_prunes_nothing(run_in, project, tmp_path):
    (tmp_path / "link").symlink_to(project)
    run_in(tmp_path / "link", "index", ".", "--db", tmp_path / "test.db")
    (tmp_path / "link").unlink()
    run_in(tmp_path, "index", "--db", "test.db", "--prune")
    assert paths(tmp_path / "test.db") == [str(project / "a.ptx"), str(project / "b.ptx")]


def test_a_link_that_moves_on_is_still_one_input(run_in, project, tmp_path):
    shutil.copytree(project, tmp_path / "next")
    (tmp_path / "next/b.ptx").unlink()
    for target in "project", "next":
        (tmp_path / "current").unlink(missing_ok=True)
        (tmp_path / "current").symlink_to(target)
        run_in(tmp_path / "current", "index", ".", "--db", tmp_path / "test.db", "--prune")
    assert names(tmp_path / "test.db") == ["a"]


def copy_and_delete(old, new):
    """As a move to another disk does, or a CI cache."""
    shutil.copytree(old, new)
    shutil.rmtree(old)


@pytest.mark.parametrize(
    ("move", "database"),
    [(os.rename, "../test.db"), (os.rename, "test.db"), (copy_and_delete, "build/test.db")],
)
def test_a_moved_folder_keeps_its_rows(run_in, project, tmp_path, move, database):
    moved = tmp_path / "moved"
    for label in "v1", "v2":
        run_in(project, "index", ".", "--db", database, "--label", label)
    move(project, moved)
    (moved / "b.ptx").write_text(HEADER + kernel("changed"))
    assert "0 added, 1 replaced" in run_in(moved, "index", "b.ptx", "--db", database, "--label=v2").stderr
    assert "0 dropped" in run_in(moved, "index", "--db", database, "--label=v1", "--prune").stderr
    assert names(moved / database) == ["a", "a", "b", "changed"]
    assert set(paths(moved / database)) == {str(moved / "a.ptx"), str(moved / "b.ptx")}


def test_a_folder_that_moved_without_a_trace_is_known_by_its_files(run_in, project, tmp_path):
    database = tmp_path / "test.db"
    run_in(project, "index", ".", "--db", database)
    copy_and_delete(project, tmp_path / "moved")
    assert "0 dropped" in run_in(tmp_path / "moved", "index", "--db", database, "--prune").stderr
    run_in(tmp_path / "moved", "index", ".", "--db", database)
    assert paths(database) == [str(tmp_path / "moved" / name) for name in ("a.ptx", "b.ptx")]


def test_another_folder_with_the_same_names_replaces_nothing(run_in, tmp_path):
    for name in "first", "second":
        (tmp_path / name).mkdir()
        (tmp_path / name / "k.ptx").write_text(HEADER + kernel(name))
        run_in(tmp_path / name, "index", ".", "--db", tmp_path / "test.db")
        shutil.rmtree(tmp_path / name)
    assert names(tmp_path / "test.db") == ["first", "second"]
