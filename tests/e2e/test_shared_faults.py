"""The outside scripts that each show a fault. The other test files hold the same cases, and more."""

import subprocess

import pytest
from conftest import ROOT

# growth.sh times the program, and timings belong in bench/.
SCRIPTS = sorted(
    path for path in (ROOT.parent / "shared/faults").glob("*.sh") if path.stem not in ("common", "growth")
)


@pytest.mark.parametrize("script", SCRIPTS, ids=[path.stem for path in SCRIPTS])
def test_the_fault_is_gone(ptxstat, tool, script):
    tool("nvcc")
    done = subprocess.run(["bash", script, ptxstat.path], capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
