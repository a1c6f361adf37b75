"""Fixtures for tests that run the built program, whose path is in $PTXSTAT."""

import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
HEADER = ".version 8.5\n.target sm_90\n.address_size 64\n"

# The tests expect the width of a pipe. Readline sets this variable where os.environ does not see it.
os.environ.pop("COLUMNS", None)
os.unsetenv("COLUMNS")


class Program:
    def __init__(self, path):
        self.path = path

    def __call__(self, *args, status=0, text=True, timeout=120, **options):
        """Runs ptxstat and checks its exit status, unless that is None."""
        command = [self.path, *map(str, args)]
        done = subprocess.run(command, capture_output=True, text=text, timeout=timeout, **options)
        assert status in (None, done.returncode), done.stderr
        return done

    def json(self, *args, **options):
        return json.loads(self(*args, "--format", "json", **options).stdout)

    def functions(self, *args, **options):
        """Every function of a detailed report."""
        report = self.json("report", "--detail", *args, **options)
        return [function for module in report["modules"] for function in module["functions"]]


@pytest.fixture(scope="session")
def ptxstat():
    return Program(str(Path(os.environ.get("PTXSTAT", ROOT / "build/ptxstat")).resolve()))


@pytest.fixture(scope="session")
def shared():
    """The outside files, which a checkout need not have."""
    folder = ROOT.parent / "shared"
    if not (folder / "public").is_dir():
        pytest.skip("needs ../shared")
    return folder


@pytest.fixture(scope="session")
def tool():
    """Finds a program such as nvcc, ptxas or cuobjdump, or skips the test."""
    return lambda name: shutil.which(name) or pytest.skip(f"needs {name}")


@pytest.fixture(scope="session")
def cuda_libraries(tool):
    """The folder of the CUDA toolkit's libraries. The nvcc on PATH may be a script, so it is asked."""
    plan = subprocess.run(
        [tool("nvcc"), "--dryrun", "-E", "x.cu"], capture_output=True, text=True, check=True
    )
    folder = Path(re.search(r"^#\$ TOP=(.*)", plan.stderr, re.MULTILINE)[1]).resolve() / "lib64"
    if not any(folder.glob("libcublas.so*")):
        pytest.skip("needs the CUDA libraries")
    return folder


@pytest.fixture
def ptx_file(tmp_path):
    """Writes PTX under a standard header of three lines."""

    def write(text, name="test.ptx", header=HEADER):
        path = tmp_path / name
        path.write_text(header + text)
        return path

    return write


@pytest.fixture(scope="session")
def page(ptxstat):
    """Skips the test in a build that has no page."""
    if "PTXSTAT_WEB=OFF" in ptxstat("serve", status=2).stderr:
        pytest.skip("needs a build with the page")


@pytest.fixture
def config(tmp_path):
    def write(text):
        (tmp_path / "launch.ini").write_text(text)
        return f"--config={tmp_path / 'launch.ini'}"

    return write


def heed_interrupts():
    """A preexec_fn. A shell's background job ignores SIGINT, and so would the programs that it starts."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
