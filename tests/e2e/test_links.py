"""Links that are named as code, in folders and in archives."""

import shutil

import pytest
from conftest import HEADER


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "build").mkdir()
    (tmp_path / "build/k.ptx").write_text(HEADER + ".entry k()\n{\nret;\n}\n")
    return tmp_path / "build"


def as_found_and_packed(folder):
    return folder, shutil.make_archive(folder, "gztar", folder)


@pytest.mark.parametrize("name", ["lost.ptx", "lost.cubin"])
def test_a_dangling_link_is_an_error(ptxstat, folder, name):
    (folder / name).symlink_to(f"../cache/{name}")
    for source in as_found_and_packed(folder):
        done = ptxstat("check", source, "--limit", "live_peak=10", status=2)
        assert f"{name}: error: cannot read: it is a link" in done.stderr


def test_other_links_are_no_error(ptxstat, folder):
    (folder / "a.ptx").symlink_to("k.ptx")
    (folder / "z.ptx").symlink_to(folder / "k.ptx")
    (folder / ".#k.ptx").symlink_to("user@host.1234")
    for source in as_found_and_packed(folder):
        assert len(ptxstat.functions(source)) == 1
