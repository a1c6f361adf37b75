"""The manual's examples of verify's rules, compiled and verified."""

import re
import subprocess

import pytest
from conftest import ROOT

MANUAL = (ROOT / "docs/verify.md").read_text()
EXAMPLES = dict(re.findall(r"^### ([a-z0-9-]+)\n(?:(?!^##).)*?```cuda\n(.*?)```", MANUAL, re.M | re.S))


def namespace(rule):
    return rule.replace("-", "_")


@pytest.fixture(scope="module")
def examples(tool, tmp_path_factory):
    """Each rule's examples in a namespace of its own."""
    source = tmp_path_factory.mktemp("examples") / "examples.cu"
    source.write_text(
        "#include <cuda_pipeline.h>\n"
        + "".join(f"namespace {namespace(rule)} {{\n{code}}}\n" for rule, code in EXAMPLES.items())
    )
    subprocess.run([tool("nvcc"), "-lineinfo", "-ptx", "-arch=sm_80", source], cwd=source.parent, check=True)
    return source.with_suffix(".ptx")


def test_the_manual_has_an_example_of_every_rule(ptxstat):
    assert [rule["rule"] for rule in ptxstat.json("verify", "--list-rules")["rules"]] == list(EXAMPLES)


def test_the_manuals_first_run_is_what_the_program_prints(ptxstat):
    command, output = re.search(r"^\$ ptxstat (.*?)\n(.*?)```", MANUAL, re.M | re.S).groups()
    assert ptxstat(*command.split(), cwd=ROOT / "tests/fixtures/verify", status=1).stdout == output


@pytest.mark.parametrize("rule", EXAMPLES)
def test_the_bad_example_has_one_definite_finding_and_the_good_one_is_clean(ptxstat, examples, rule):
    launch = re.match(r"// (--.*)", EXAMPLES[rule])[1].split()
    bad, good = (
        ptxstat.json("verify", examples, "--kernel", f"{namespace(rule)}::{kernel}", *launch, status=status)
        for kernel, status in (("bad", 1), ("good", 0))
    )
    assert [(finding["rule"], finding["certainty"]) for finding in bad["findings"]] == [(rule, "definite")]
    assert [kernel["verdict"] for kernel in good["kernels"]] == ["clean"]
