"""A command computes only what it shows, for the launch that it was given."""

import csv
import io

KERNEL = """
.entry k(.param .u64 out)
{
.reg .b32 %r<3>; .reg .b64 %rd<3>; .reg .pred %p;
.shared .align 4 .b8 tile[4096];
ld.param.u64 %rd0, [out];
mov.u32 %r0, %tid.x;
mul.wide.u32 %rd1, %r0, 128;
add.u64 %rd2, %rd0, %rd1;
setp.eq.u32 %p, %r0, 0;
@%p ret;
st.global.u32 [%rd2], %r0;
ret;
}
"""


def test_the_table_shows_whichever_metric_it_is_sorted_by(ptxstat, ptx_file):
    path = ptx_file(KERNEL)
    (row,) = csv.DictReader(io.StringIO(ptxstat("report", path, "--format=csv").stdout))
    names = list(row)
    metrics = names[names.index("instructions") : names.index("total_frame_bytes") + 1]
    assert row["uncoalesced_accesses"] == "1"
    for metric in metrics:
        lines = ptxstat("report", path, "--format=markdown", "--sort", metric).stdout.splitlines()
        heading, _, cells = ([cell.strip() for cell in line.split("|")] for line in lines if "|" in line)
        shown = cells[2]
        assert heading[2].replace("\\", "") == metric
        assert (shown == "-") == (row[metric] == ""), metric


def test_a_kernel_without_ptx_has_the_launch_of_its_section(ptxstat, tmp_path):
    log, config, baseline = tmp_path / "build.log", tmp_path / "gate.ini", tmp_path / "baseline"
    log.write_text(
        "ptxas info    : Compiling entry function 'k' for 'sm_80'\n"
        "ptxas info    : Function properties for k\n"
        "    0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads\n"
        "ptxas info    : Used 8 registers, 360 bytes cmem[0]\n"
    )
    config.write_text("[all]\nblock = 128\n[kernel k]\nblock = 64\n")
    ptxstat("baseline", "--ptxas-log", log, "--config", config, "-o", baseline)
    assert {"block=64,1,1", "block_threads=64"} <= set(baseline.read_text().split())
