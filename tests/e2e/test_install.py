"""cmake --install, the tarball and the Debian package, from the program's build folder."""

import gzip
import subprocess
from pathlib import Path

import pytest
from conftest import HEADER, Program

COMMON = [
    "bin/ptxstat",
    "share/bash-completion/completions/ptxstat",
    "share/fish/vendor_completions.d/ptxstat.fish",
    "share/cmake/ptxstat/ptxstat-config.cmake",
    "share/doc/ptxstat/docs/sql.md",
]
PLAIN = [*COMMON, "share/man/man1/ptxstat.1", "share/zsh/site-functions/_ptxstat"]
DEBIAN = [*COMMON, "share/man/man1/ptxstat.1.gz", "share/zsh/vendor-completions/_ptxstat"]


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def build(ptxstat):
    folder = Path(ptxstat.path).parent
    return folder if (folder / "CPackConfig.cmake").exists() else pytest.skip("needs the build folder")


def pack(build, generator, folder):
    # With a Makefile generator, cpack would first rebuild the program under the other tests.
    projects = "-D", "CPACK_CMAKE_GENERATOR=Ninja"  # CMake 3.22 wants them apart
    run("cpack", "--config", build / "CPackConfig.cmake", *projects, "-G", generator, "-B", folder)
    return next(folder.glob("ptxstat*"))


def check_tree(prefix, files):
    assert [name for name in files if not (prefix / name).is_file()] == []
    kernel = HEADER + ".entry k() { ret; }"
    assert "<svg" in Program(prefix / "bin/ptxstat")("cfg", "-", "--format=svg", input=kernel).stdout


@pytest.mark.parametrize("name", ["ptxstat", "Ptxstat"])
def test_an_installed_tree_can_be_moved_and_found(build, tmp_path, name):
    run("cmake", "--install", build, "--prefix", tmp_path / "first")
    prefix = (tmp_path / "first").rename(tmp_path / "moved here")
    check_tree(prefix, PLAIN)
    (tmp_path / "CMakeLists.txt").write_text(
        f"cmake_minimum_required(VERSION 3.22)\nproject(user NONE)\nfind_package({name} 0.1 REQUIRED)\n"
        "add_custom_target(show ALL COMMAND ptxstat::ptxstat --version)\n"
        'message(STATUS "${PTXSTAT_EXECUTABLE}")\n'
    )
    found = run("cmake", "-S", tmp_path, "-B", tmp_path / "b", f"-DCMAKE_PREFIX_PATH={prefix}")
    assert str(prefix / "bin/ptxstat") in found
    assert "database format" in run("cmake", "--build", tmp_path / "b")


def test_the_tarball(build, tmp_path):
    run("tar", "-xf", pack(build, "TGZ", tmp_path / "out"), "-C", tmp_path, "--strip-components=1")
    check_tree(tmp_path, PLAIN)


def test_the_debian_package(build, tool, tmp_path):
    tool("dpkg-shlibdeps")
    package = pack(build, "DEB", tmp_path / "out")
    depends = run("dpkg-deb", "--field", package, "Depends")
    assert [name for name in ("graphviz", "libgvc", "libsqlite3", "libc6") if name not in depends] == []
    run("dpkg-deb", "--extract", package, tmp_path)
    check_tree(tmp_path / "usr", DEBIAN)
    assert gzip.decompress((tmp_path / "usr/share/man/man1/ptxstat.1.gz").read_bytes()).startswith(b".TH")
