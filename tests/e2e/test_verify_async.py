"""verify on correct kernels that synchronise in the newer ways, and on each with one line changed.

What a change breaks is read from the PTX ISA. ptxas checks that every text is valid."""

import re
import subprocess

import pytest
from racing import line_of

START = """.version 8.7
.target sm_{target}
.address_size 64
.visible .entry k(.param .align 64 .b8 map[128], .param .u64 out, .param .u32 n) .reqntid 128 {bounds}
{{
.shared .align 1024 .b8 tile[8192];
.shared .align 8 .b8 signals[32];
.reg .pred %first, %p; .reg .b32 %t, %tile, %own, %bar, %n, %i, %a, %b, %v; .reg .b64 %out, %map, %d;
.reg .f32 %f<4>;
mov.u32 %t, %tid.x; mov.u32 %tile, tile; mov.u32 %bar, signals; mad.lo.u32 %own, %t, 4, %tile;
ld.param.u64 %out, [out]; ld.param.u32 %n, [n]; mov.u64 %map, map; cvta.param.u64 %map, %map;
mov.u32 %a, %ctaid.x; mad.lo.u32 %a, %a, 128, %t; mad.wide.u32 %out, %a, 4, %out;
setp.eq.u32 %first, %t, 0; mov.u32 %i, 0;
"""
INITIALISE = """@%first mbarrier.init.shared.b64 [%bar], 1; // init
bar.sync 0; // initialised
"""
DESCRIBE_TILE = "shr.u32 %a, %tile, 4; cvt.u64.u32 %d, %a; or.b64 %d, %d, 0x1000080000;\n"
FILL_TILE = "".join(f"st.shared.u32 [%own+{512 * row}], %t;\n" for row in range(16))
REPACK = "{ .reg .b16 %h<2>; mov.b32 {%h0, %h1}, %f1; mov.b32 %v, {%h1, %h0}; }"
PACKS = [
    "mov.b64 %d, {%b, %t};",
    "cvt.u64.u32 %d, %b; cvt.u64.u32 %e, %t; shl.b64 %e, %e, 32; or.b64 %d, %d, %e;",
    "cvt.u64.u32 %d, %b; cvt.u64.u32 %e, %t; shl.b64 %e, %e, 32; or.b64 %d, %e, %d;",
]
REPEAT = "add.u32 %i, %i, 1; setp.lt.u32 %p, %i, %n; @%p bra LOOP;\n"


def wait(parity, barrier="%bar", mark="wait"):
    attempt = f"mbarrier.try_wait.parity.shared.b64 %p, [{barrier}], {parity};"
    return f"{{ AGAIN: {attempt} @!%p bra AGAIN; }} // {mark}\n"


def kernel(body, target="90a", bounds=""):
    return START.format(target=target, bounds=bounds) + body + "ret;\n}\n"


KERNELS = {
    "tensor load": kernel(f"""{INITIALISE}LOOP:
@%first mbarrier.arrive.expect_tx.shared.b64 _, [%bar], 512; // expect
@%first cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes
    [%tile], [%map, {{%i}}], [%bar];
and.b32 %a, %i, 1; // parity
{wait("%a")}ld.shared.u32 %v, [%own]; // read
st.global.u32 [%out], %v;
bar.sync 0; // consumed
{REPEAT}"""),
    "bulk store": kernel(
        """LOOP:
st.shared.u32 [%own], %i;
fence.proxy.async; // fence
bar.sync 0; // written
@%first cp.async.bulk.global.shared::cta.bulk_group [%out], [%tile], 512;
cp.async.bulk.commit_group; // commit
cp.async.bulk.wait_group.read 0; // wait
bar.sync 0; // sent
"""
        + REPEAT
    ),
    "producer": kernel(f"""@%first mbarrier.init.shared.b64 [%bar], 64;
@%first mbarrier.init.shared.b64 [%bar+8], 64; // init
bar.sync 0;
setp.lt.u32 %p, %t, 64; @%p bra PRODUCE;
LOOP: and.b32 %a, %i, 1;
{wait("%a", mark="full")}ld.shared.u32 %v, [%own+-256]; st.global.u32 [%out], %v;
mbarrier.arrive.shared.b64 _, [%bar+8]; // release
{REPEAT}ret;
PRODUCE: not.b32 %a, %i; and.b32 %a, %a, 1;
{wait("%a", "%bar+8", "empty")}cp.async.ca.shared.global [%own], [%out], 4;
cp.async.mbarrier.arrive.noinc.shared.b64 [%bar]; // publish
{REPEAT.replace("LOOP", "PRODUCE")}"""),
    "wgmma": kernel(f"""{DESCRIBE_TILE}LOOP:
{FILL_TILE}fence.proxy.async; // fence
bar.sync 0; // written
wgmma.fence.sync.aligned;
wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {{%f0, %f1, %f2, %f3}}, %d, %d, 0, 1, 1, 0, 0;
wgmma.commit_group.sync.aligned; // commit
// early
wgmma.wait_group.sync.aligned 0; // wait
st.global.f32 [%out], %f0;
bar.sync 0;
{REPEAT}"""),
    "tcgen05": kernel(
        f"""{INITIALISE}{DESCRIBE_TILE}{FILL_TILE}fence.proxy.async; // fence
setp.lt.u32 %p, %t, 32;
@%p tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [%bar+16], 32;
bar.sync 0;
ld.shared.u32 %b, [%bar+16];
shr.u32 %a, %t, 5; mad.lo.u32 %a, %a, 0x200000, %b;
tcgen05.st.sync.aligned.32x32b.x1.b32 [%a], {{%t}};
tcgen05.wait::st.sync.aligned; // stored
bar.sync 0;
@%first tcgen05.mma.cta_group::1.kind::f16 [%b], %d, %d, 0x8040010, %first;
@%first tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 [%bar]; // commit
{wait(0)}tcgen05.ld.sync.aligned.32x32b.x1.b32 {{%v}}, [%a];
tcgen05.wait::ld.sync.aligned;
st.global.u32 [%out], %v;
bar.sync 0;
setp.lt.u32 %p, %t, 32;
@%p tcgen05.dealloc.cta_group::1.sync.aligned.b32 %b, 32;
""",
        "100a",
    ),
    "cluster": kernel(
        """st.shared.u32 [%own], %t;
barrier.cluster.arrive; barrier.cluster.wait; // written
mov.u32 %a, %cluster_ctarank; xor.b32 %a, %a, 1; mapa.shared::cluster.u32 %a, %own, %a;
ld.shared::cluster.u32 %v, [%a]; st.global.u32 [%out], %v;
barrier.cluster.arrive; // arrive
barrier.cluster.wait; // wait
st.shared.u32 [%own], %n; // overwrite
""",
        bounds=".reqnctapercluster 2",
    ),
    "named barrier": kernel("""setp.lt.u32 %p, %t, 64; @%p bra PRODUCE;
bar.sync 1, 128; // consume
ld.shared.u32 %v, [%own+-256]; st.global.u32 [%out], %v; ret;
PRODUCE: st.shared.u32 [%own], %t;
bar.arrive 1, 128; // produce
"""),
    "histogram": kernel("""st.shared.u32 [%own], 0;
bar.sync 0; // cleared
ld.global.u32 %a, [%out]; and.b32 %a, %a, 127; mad.lo.u32 %a, %a, 4, %tile;
red.shared.add.u32 [%a], 1; // count
bar.sync 0; // counted
ld.shared.u32 %v, [%own]; st.global.u32 [%out], %v;
"""),
}
HAZARD, RACE, DEADLOCK = "async-hazard", "shared-race", "deadlock"
# The kernel, the mark of a line, what takes the line's place, and a finding that it must then have.
CHANGES = [
    ("tensor load", "initialised", "", RACE, "definite"),
    ("tensor load", "init", "", DEADLOCK, "definite"),
    ("tensor load", "init", "@%first mbarrier.init.shared.b64 [%bar], 2;", DEADLOCK, "definite"),
    (
        "tensor load",
        "expect",
        "@%first mbarrier.arrive.expect_tx.shared.b64 _, [%bar], 1024;",
        DEADLOCK,
        "definite",
    ),
    ("tensor load", "parity", "mov.u32 %a, 0;", HAZARD, "definite"),
    ("tensor load", "wait", "", HAZARD, "definite"),
    ("tensor load", "consumed", "", HAZARD, "definite"),
    ("tensor load", "read", "ld.shared.u32 %v, [%own+512];", "uninitialized-shared", "definite"),
    ("bulk store", "fence", "", HAZARD, "definite"),
    ("bulk store", "written", "", HAZARD, "definite"),
    ("bulk store", "commit", "", HAZARD, "definite"),
    ("bulk store", "wait", "cp.async.bulk.wait_group.read 1;", HAZARD, "definite"),
    ("bulk store", "sent", "", HAZARD, "definite"),
    # A consumer that does not wait gets two phases ahead, and the producer then waits for the wrong parity.
    ("producer", "full", "", DEADLOCK, "definite"),
    ("producer", "empty", "", HAZARD, "definite"),
    ("producer", "release", "", DEADLOCK, "definite"),
    ("producer", "publish", "mbarrier.arrive.shared.b64 _, [%bar];", HAZARD, "definite"),
    ("producer", "init", "@%first mbarrier.init.shared.b64 [%bar+8], 32;", DEADLOCK, "definite"),
    ("wgmma", "fence", "", HAZARD, "definite"),
    ("wgmma", "written", "", HAZARD, "definite"),
    ("wgmma", "commit", "", HAZARD, "definite"),
    ("wgmma", "wait", "wgmma.wait_group.sync.aligned 1;", HAZARD, "definite"),
    ("wgmma", "early", "st.global.f32 [%out], %f0;", HAZARD, "definite"),
    ("wgmma", "early", "st.global.f32 [%out], %f3;", HAZARD, "definite"),
    ("wgmma", "early", f"{REPACK} st.global.u32 [%out], %v;", HAZARD, "definite"),
    ("tcgen05", "fence", "", HAZARD, "definite"),
    ("tcgen05", "stored", "", HAZARD, "definite"),
    ("tcgen05", "commit", "", DEADLOCK, "definite"),
    ("tcgen05", "wait", "", HAZARD, "definite"),
    ("cluster", "written", "bar.sync 0;", RACE, "definite"),
    ("cluster", "wait", "", RACE, "definite"),
    ("named barrier", "produce", "bar.arrive 1, 96;", DEADLOCK, "definite"),
    ("named barrier", "produce", "bar.arrive 2, 128;", DEADLOCK, "definite"),
    ("named barrier", "consume", "bar.arrive 1, 128;", RACE, "definite"),
    ("histogram", "cleared", "", RACE, "possible"),
    ("histogram", "counted", "", RACE, "possible"),
    (
        "histogram",
        "count",
        "ld.shared.u32 %v, [%a]; add.u32 %v, %v, 1; st.shared.u32 [%a], %v;",
        RACE,
        "possible",
    ),
]


def changed(name, mark, line):
    text, count = re.subn(rf"^.*// {mark}$", f"{line} // {mark}", KERNELS[name], flags=re.M)
    assert count == 1
    return text


@pytest.fixture
def verify(ptxstat, ptx_file):
    def run(text, *flags, trips=3, box=512):
        launch = [f"--arg=2={trips}"] * bool(trips) + [f"--box=0={box}"] * bool(box)
        return ptxstat.json("verify", ptx_file(text, header=""), *launch, *flags, status=None)

    return run


def found(report):
    return {(finding["rule"], finding["certainty"]) for finding in report["findings"]}


@pytest.mark.parametrize("name", KERNELS)
def test_ptxas_takes_each_kernel_and_each_change(tool, ptx_file, name):
    for text in [KERNELS[name], *(changed(*change[:3]) for change in CHANGES if change[0] == name)]:
        target = re.search(r"sm_\w+", text)[0]
        subprocess.run(
            [tool("ptxas"), "-arch", target, ptx_file(text, header=""), "-o", "/dev/null"], check=True
        )


@pytest.mark.parametrize("name", KERNELS)
def test_a_correct_kernel_is_clean(verify, name):
    report = verify(KERNELS[name])
    assert (report["findings"], report["kernels"][0]["verdict"]) == ([], "clean")
    assert verify(KERNELS[name], trips=None, box=None)["findings"] == []


@pytest.mark.parametrize(("name", "mark", "line", "rule", "certainty"), CHANGES)
def test_one_changed_line_is_found(verify, name, mark, line, rule, certainty):
    assert (rule, certainty) in found(verify(changed(name, mark, line)))


@pytest.mark.parametrize(
    ("name", "mark"), [("tensor load", "consumed"), ("bulk store", "sent"), ("producer", "empty")]
)
def test_a_hazard_between_iterations_is_found_with_no_arguments(verify, name, mark):
    assert (HAZARD, "possible") in found(verify(changed(name, mark, ""), trips=None, box=None))


def test_an_accumulator_may_be_repacked_before_the_wait(verify):
    text = changed("wgmma", "early", REPACK).replace("st.global.f32 [%out], %f0", "st.global.u32 [%out], %v")
    assert verify(text)["findings"] == []


@pytest.mark.parametrize(
    "stores",
    [
        "st.shared.f32 [%bar], %f1;",
        "setp.eq.u32 %p, %t, 32; @%first st.shared.f32 [%bar], %f1; @%p st.shared.f32 [%bar], %f1;",
    ],
)
def test_the_threads_of_a_warpgroup_hold_different_accumulators(verify, stores):
    report = verify(KERNELS["wgmma"].replace("st.global.f32 [%out], %f0;", stores))
    assert found(report) == {(RACE, "definite")}


@pytest.mark.parametrize("pack", PACKS)
@pytest.mark.parametrize(("halves", "verdict"), [("{%v, %i}", "clean"), ("{%i, %v}", "faulty")])
def test_a_shuffled_word_is_the_same_after_packing(verify, pack, halves, verdict):
    """Each pair of lanes stores one sum, unless it unpacks the wrong half."""
    body = f""".reg .b64 %e; ld.global.u32 %a, [%out]; shfl.sync.bfly.b32 %b, %a, 1, 31, -1;
{pack}
mov.b64 {halves}, %d; add.f32 %v, %a, %v;
and.b32 %own, %own, -8; st.shared.u32 [%own], %v;
"""
    assert verify(kernel(body))["kernels"][0]["verdict"] == verdict


def test_two_warpgroups_may_store_the_same_product(verify):
    store = "and.b32 %a, %t, 127; mad.lo.u32 %a, %a, 4, %tile; st.shared.f32 [%a+4096], %f0;"
    text = KERNELS["wgmma"].replace(".reqntid 128", ".reqntid 256")
    text = text.replace(
        FILL_TILE, "".join(f"st.shared.u32 [%own+{at}], %t;\n" for at in range(0, 4096, 1024))
    )
    report = verify(text.replace("st.global.f32 [%out], %f0;", store))
    assert (report["findings"], report["kernels"][0]["verdict"]) == ([], "clean")


def test_a_box_is_inferred_from_the_bytes_that_are_expected(verify):
    (result,) = verify(KERNELS["tensor load"], box=None)["kernels"]
    assert result["verdict"] == "clean"
    assert result["assumptions"] == [
        "the box of parameter 0 was inferred to hold 512 bytes, from the bytes that its mbarrier expects"
    ]


def test_a_block_must_not_end_while_a_copy_reads_its_memory(verify):
    report = verify(changed("bulk store", "wait", ""), trips=1)
    assert found(report) == {(HAZARD, "possible")}
    assert "when the block ends" in report["findings"][0]["message"]


def test_a_block_must_not_end_while_another_reads_its_memory(verify, tmp_path):
    text = re.sub(r"^.*// (arrive|wait|overwrite)\n", "", KERNELS["cluster"], flags=re.M)
    report = verify(text)
    assert found(report) == {(RACE, "definite")}
    assert report["findings"][0]["line"] == line_of(tmp_path / "test.ptx", "written") + 2


def test_a_barrier_that_half_a_warp_goes_past_is_a_possible_deadlock(verify):
    body = """setp.lt.u32 %p, %t, 16; @%p bra PAST;
bar.sync 0;
PAST: add.u32 %v, %t, 1; st.global.u32 [%out], %v;
"""
    assert found(verify(kernel(body))) == {(DEADLOCK, "possible")}


def test_a_barrier_with_arrivals_alone_is_a_possible_deadlock(verify):
    assert found(verify(kernel("bar.arrive 1, 128;\n"))) == {(DEADLOCK, "possible")}
