"""What both deliveries of the page know of a kernel's machine code, its races and its time."""

import re
import shutil
import subprocess
from contextlib import contextmanager

import pytest
import test_verify_async
from conftest import HEADER, ROOT
from test_html import Document
from test_serve import serving

CONTAINERS = ROOT / "tests/fixtures/containers"
TRANSPOSE = ROOT / "corpus/ptx/nvcc/transpose.sm_80.ptx"
LAUNCH = ("--kernel=transpose_tiled", "--block=32,8", "--grid=64,64")
# The next iteration overwrites the word that a thread of another warp has yet to read.
OVERWRITE = """.visible .entry k(.param .u64 out) {
    .reg .b32 %t, %i, %a, %b, %x; .reg .b64 %o; .reg .pred %p;
    .shared .align 4 .b8 tile[256];
    mov.u32 %t, %tid.x; mov.u32 %i, 0; ld.param.u64 %o, [out]; mad.wide.u32 %o, %t, 4, %o;
    mov.u32 %a, tile; mad.lo.u32 %a, %t, 4, %a; xor.b32 %b, %a, 128;
again:
    st.shared.u32 [%a], %i;
    bar.sync 0;
    ld.shared.u32 %x, [%b];
    bar.warp.sync -1;
    st.global.u32 [%o], %x;
    add.u32 %i, %i, 1; setp.lt.u32 %p, %i, 2; @%p bra again;
    ret;
}
"""

pytestmark = pytest.mark.usefixtures("page")


class Page:
    def __init__(self, info, row, kernel):
        self.info, self.row, self.kernel = info, row, kernel


@contextmanager
def served(ptxstat, tmp_path, arguments, *options):
    ptxstat("index", *arguments, "--db", tmp_path / "k.db")
    with serving(ptxstat, tmp_path / "k.db", *options) as server:
        yield server


@pytest.fixture(params=["html", "serve"])
def deliver(request, ptxstat, tmp_path):
    """Gives the page's data on the first function. `options` go to the command that shows it."""

    def from_file(*arguments, options=()):
        blocks = Document(ptxstat("html", *arguments, *options).stdout).blocks
        names = [metric["name"] for metric in blocks["info"]["metrics"]]
        row = dict(zip(names, blocks["rows"][0][-len(names) :], strict=True))
        return Page(blocks["info"], row, blocks["kernel-1"])

    def from_server(*arguments, options=()):
        with served(ptxstat, tmp_path, arguments, *options) as server:
            table = server.get("functions")
            row = dict(zip(table["columns"], table["rows"][0], strict=True))
            return Page(server.get("info"), row, server.get("kernel", id=row["id"])["data"])

    return from_file if request.param == "html" else from_server


def instructions(code):
    return [code["text"][begin:end] for begin, end in zip(code["begins"], code["ends"], strict=True)]


@pytest.fixture
def cubin(tool, tmp_path):
    """With no line information, it holds no PTX."""
    path, ptx = tmp_path / "k.cubin", re.sub(r"\.(loc|file)\s.*", "", TRANSPOSE.read_text())
    name = re.search(r"\.entry (\w*transpose_tiled\w*)", ptx)[1]
    subprocess.run(
        [tool("ptxas"), "-arch=sm_80", "-e", name, "-", "-o", path], input=ptx.encode(), check=True
    )
    return path


def test_machine_code_has_nvdisasms_instructions_and_live_registers(deliver, tool, cubin):
    listing = subprocess.run([tool("nvdisasm"), "-plr", "-lrm=count", cubin], capture_output=True, text=True)
    rows = re.findall(r"/\*([0-9a-f]{4})\*/\s+(.*?) ?;", listing.stdout)
    kernel = deliver(cubin).kernel
    machine = kernel["machine"]
    assert (kernel["code"], kernel["machine_gap"], machine["has_registers"]) == (None, None, True)
    ours = dict(zip(machine["instructions"]["line"], instructions(machine), strict=True))
    stores = {int(address, 16): text for address, text in rows if text.startswith("STG")}
    assert stores and all(ours[address] == text for address, text in stores.items())
    written = {name for _, text in rows for name in re.findall(r"^\S+ (R\d+),", text)}
    assert written <= {name for name, _, _, writes, _, live in machine["registers"] if writes}


def test_without_nvdisasm_there_is_still_a_graph_and_the_gap_is_named(deliver):
    kernel = deliver(CONTAINERS / "linked.cubin", options=["--no-nvdisasm"]).kernel
    assert kernel["machine"]["blocks"] and not kernel["machine"]["has_registers"]
    assert "nvdisasm" in kernel["machine_gap"]


def test_machine_code_leads_back_to_its_ptx(deliver):
    kernel = deliver(CONTAINERS / "lineinfo.cubin", options=["--no-nvdisasm"]).kernel
    ptx = dict(zip(kernel["code"]["instructions"]["line"], instructions(kernel["code"]), strict=True))
    pairs = zip(instructions(kernel["machine"]), kernel["machine"]["ptx_lines"], strict=True)
    made_stores = [ptx[line] for text, line in pairs if "STG" in text]
    assert made_stores and all("st.global" in text for text in made_stores)


def test_what_ptxas_made_is_made_again(deliver, tool):
    tool("ptxas")
    assert deliver(TRANSPOSE, "--ptxas", options=["--no-nvdisasm"]).kernel["machine"]["blocks"]


def test_the_code_of_a_file_that_has_changed_is_not_shown(ptxstat, tmp_path, cubin):
    with served(ptxstat, tmp_path, [cubin], "--no-nvdisasm") as server:
        assert server.get("kernel", id=1)["data"]["machine"]
        subprocess.run(["ptxas", "-arch=sm_80", "-O0", TRANSPOSE, "-o", cubin], check=True)
        changed = server.get("kernel", id=1)["data"]
        cubin.unlink()
        gone = server.get("kernel", id=1)["data"]
    for kernel in changed, gone:
        assert kernel["machine"] is None and str(cubin) in kernel["machine_gap"]


def test_a_race_has_the_barriers_around_both_accesses(deliver, ptx_file):
    kernel = deliver(ptx_file(HEADER + OVERWRITE), "--block=64", "--verify").kernel
    [story] = [finding["story"] for finding in kernel["findings"] if finding["rule"] == "shared-race"]
    assert kernel["verification"]["verdict"] == "faulty"

    def timeline(actor):
        events = [(event["mnemonic"], *event["iterations"]) for event in actor["history"]]
        events.insert(
            sum(event["before"] for event in actor["history"]), (actor["action"], *actor["iterations"])
        )
        return events

    block, warp = "bar.sync", "bar.warp.sync"
    assert [timeline(actor) for actor in story["actors"]] == [
        [(block, 0), (warp, 0), ("writes", 1), (block, 1), (warp, 1)],
        [(block, 0), ("reads", 0), (warp, 0), (block, 1), (warp, 1)],
    ]


def test_a_wgmma_has_its_place_among_the_barriers(deliver, ptx_file):
    text = test_verify_async.changed("wgmma", "early", "st.global.f32 [%out], %f0;")
    kernel = deliver(ptx_file(text, header=""), "--arg=2=1", "--verify").kernel
    [story] = [finding["story"] for finding in kernel["findings"] if finding["rule"] == "async-hazard"]
    events = [
        (event["mnemonic"].split(".sync")[0], event["before"]) for event in story["actors"][1]["history"]
    ]
    assert events[:4] == [
        ("fence.proxy.async", True),
        ("bar", True),
        ("wgmma.fence", True),
        ("wgmma.commit_group", False),
    ]


def test_nothing_is_verified_or_timed_unless_that_is_asked(deliver):
    page = deliver(TRANSPOSE, *LAUNCH)
    assert (page.kernel["verification"], page.kernel["prediction"]) == (None, None)
    assert (page.row["time_us"], page.info["gpus"]) == (None, [])


@pytest.mark.parametrize("is_assembled", [False, True])
def test_the_table_and_the_kernel_have_predicts_time(ptxstat, deliver, tmp_path, is_assembled):
    if is_assembled and not shutil.which("ptxas"):
        pytest.skip("needs ptxas")
    (tmp_path / "gpus.ini").write_text("[slow]\nlike = a100\nmhz = 701.5\n")
    arguments = [
        TRANSPOSE,
        *LAUNCH,
        "--gpus",
        tmp_path / "gpus.ini",
        "--gpu=slow",
        *["--ptxas"] * is_assembled,
    ]
    [truth] = ptxstat.json("predict", *arguments)["kernels"]
    page = deliver(*arguments, options=["--no-nvdisasm"])
    prediction = page.kernel["prediction"]
    for shown in page.row, prediction:
        assert shown["time_us"] == pytest.approx(truth["time_us"], rel=1e-4)
        assert shown["bottleneck"] == truth["bottleneck"]
    assert prediction["notes"] == truth["notes"] and sum(prediction["shares"]) == pytest.approx(1, abs=0.01)
    [gpu] = page.info["gpus"]
    assert (gpu["id"], gpu["fp32"]) == ("slow", pytest.approx(2 * 6912 * 701.5e6))


def test_code_that_the_gpu_cannot_run_has_no_time_in_the_table(deliver):
    page = deliver(TRANSPOSE, *LAUNCH, "--gpu=t4")
    assert page.row["time_us"] is None
    assert "cannot run" in page.kernel["prediction"]["notes"][0]


def test_a_kernel_with_no_launch_says_what_it_needs(deliver):
    assert "--grid" in deliver(TRANSPOSE, "--gpu=a100").kernel["prediction"]["failure"]


def test_another_gpu_is_indexed_afresh(ptxstat, tmp_path):
    times = {}
    for gpu in "a100", "h100":
        ptxstat("index", TRANSPOSE, *LAUNCH[1:], "--gpu", gpu, "--db", tmp_path / "k.db")
        sql = "SELECT gpu, max(time_us) AS us FROM functions"
        done = ptxstat("query", "--db", tmp_path / "k.db", sql, "--format=csv")
        name, time = done.stdout.split()[1].split(",")
        times[name] = float(time)
    assert times["h100"] < times["a100"]
