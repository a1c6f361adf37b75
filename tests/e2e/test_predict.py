"""The outputs of predict. Counts are worked out by hand, and times are only compared with each other."""

import csv
import io
import itertools
import json
import re
import subprocess
import xml.etree.ElementTree as ElementTree

import pytest
from conftest import ROOT

CONTAINERS = ROOT / "tests/fixtures/containers"
SVG = "{http://www.w3.org/2000/svg}"
# 4 blocks of 2 warps.
LAUNCH = ("--block", 64, "--grid", 4)
WARPS, THREADS = 8, 256
# 8,000,000 warps, of which only a sample is run.
LARGE = ("--block", 256, "--grid", 1_000_000)


def module(*kernels, target="sm_80"):
    return f".version 8.5\n.target {target}\n.address_size 64\n" + "".join(kernels) + '.file 1 "k.cu"\n'


def kernel(name, body, stride=4):
    """Loads %x from element `stride` * thread, runs the body, and stores %x side by side."""
    return f""".visible .entry {name}(.param .u64 in, .param .u64 out, .param .u32 n) {{
        .reg .b32 %t, %i, %n, %s; .reg .b64 %a, %b; .reg .f32 %x; .reg .pred %p;
        .shared .align 4 .b8 tile[32768];
        .loc 1 1 1
        ld.param.u64 %a, [in]; ld.param.u64 %b, [out]; ld.param.u32 %n, [n];
        mov.u32 %t, %tid.x; mov.u32 %i, %ctaid.x; mov.u32 %s, %ntid.x; mad.lo.u32 %i, %i, %s, %t;
        mad.wide.u32 %a, %i, {stride}, %a; mad.wide.u32 %b, %i, 4, %b;
        .loc 1 2 1
        ld.global.f32 %x, [%a];
        .loc 1 3 1
        {body}
        .loc 1 4 1
        st.global.f32 [%b], %x;
        ret;
    }}\n"""


FMA = "fma.rn.f32 %x, %x, %x, %x;"
LOOP = f"mov.u32 %i, 0; again: {FMA} add.u32 %i, %i, 1; setp.lt.u32 %p, %i, %n; @%p bra again;"
DATA_LOOP = "ld.global.u32 %n, [%b]; " + LOOP
# Lanes 128 bytes apart all fall in one bank.
CONFLICT = "mov.u32 %s, tile; mad.lo.u32 %s, %t, 128, %s; st.shared.f32 [%s], %x;"


@pytest.fixture
def write(tmp_path):
    def put(text, name="k.ptx"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return put


@pytest.fixture
def predict(ptxstat):
    def run(*arguments, gpu="a100", **options):
        return ptxstat.json("predict", *arguments, "--gpu", gpu, **options)["kernels"]

    return run


def words(text):
    return " ".join(text.split())


def test_the_counts_of_a_small_launch_are_exact(predict, write):
    [k] = predict(write(module(kernel("k", FMA + CONFLICT, stride=32))), *LAUNCH)
    expected = {
        "name": "k",
        "target": "sm_80",
        "gpu": "a100",
        "error": None,
        "exact": True,
        "from_machine_code": False,
        "registers": None,
        "block": [64, 1, 1],
        "blocks": 4,
        "blocks_run": 4,
        "fp32_flops": 2 * THREADS,
        "fp64_flops": 0,
        "executed_tensor_flops": 0,
        "global_load_requests": WARPS,
        "global_load_sectors": 32 * WARPS,
        "global_store_requests": WARPS,
        "global_store_sectors": 4 * WARPS,
        "shared_load_wavefronts": 0,
        "shared_store_wavefronts": 32 * WARPS,
        "dram_bytes": 32 * THREADS + 4 * THREADS,
        "ranges": {},
        "notes": [],
    }
    assert {key: k[key] for key in expected} == expected
    # With 1 KiB reserved for each block, 164 KiB of shared memory hold 4 blocks of 32 KiB, or 8 of 64 warps.
    assert (k["resident_blocks"], k["occupancy"], k["occupancy_limiter"]) == (4, 0.125, "shared")
    assert k["roofline_us"] == pytest.approx(36 * THREADS / 2039e3)
    assert k["roofline_us"] < k["time_us"] and k["time_low_us"] < k["time_us"] < k["time_high_us"]
    assert k["bottleneck"] in k["limits"] and all(0 <= share <= 1 for share in k["limits"].values())


def test_loops_lines_and_gains_have_their_places(predict, write):
    path = write(module(kernel("k", LOOP + CONFLICT, stride=32)))
    [k] = predict(path, *LAUNCH, "--arg", "2=10")
    [loop] = k["loops"]
    assert (loop["trips"], loop["fp32_flops"], loop["location"]["line"]) == (10, 20 * THREADS, 3)
    lines = {line["location"]["line"]: line for line in k["lines"]}
    assert (lines[2]["global_load_sectors"], lines[4]["global_store_sectors"]) == (32 * WARPS, 4 * WARPS)
    assert sum(line["share"] for line in k["lines"]) == pytest.approx(1)
    assert {(g["kind"], g["location"]["line"], g["per_request"], g["needed"]) for g in k["gains"]} == {
        ("uncoalesced", 2, 32, 4),
        ("bank_conflict", 3, 32, 1),
    }


def test_json_has_ten_lines_unless_it_is_detailed(predict, write):
    path = write(module(kernel("k", "".join(f".loc 1 {line} 1\n{FMA}\n" for line in range(10, 30)))))
    [brief], [whole] = predict(path, *LAUNCH), predict(path, *LAUNCH, "--detail")
    assert len(brief["lines"]) == 10 and brief["lines_left_out"] == len(whole["lines"]) - 10 >= 12
    assert whole["lines_left_out"] == 0


def test_exact_runs_every_block(predict, write):
    path = write(module(kernel("k", FMA)))
    launch = ("--block=256", "--grid=50000")
    [sampled], [whole] = predict(path, *launch), predict(path, *launch, "--exact")
    assert not sampled["exact"] and sampled["blocks_run"] < 50000
    assert whole["exact"] and whole["blocks_run"] == 50000
    assert sampled["fp32_flops"] == whole["fp32_flops"] == 2 * 256 * 50000


def test_trips_that_depend_on_data_give_a_range(ptxstat, predict, write):
    path = write(module(kernel("k", DATA_LOOP)))
    [k] = predict(path, *LAUNCH, "--trips", "2,5,9")
    assert not k["exact"] and "depend on data" in k["notes"][0]
    assert (k["fp32_flops"], k["ranges"]["fp32_flops"]) == (10 * THREADS, [4 * THREADS, 18 * THREADS])
    [k] = predict(path, *LAUNCH, "--trips", "7")
    assert (k["fp32_flops"], k["ranges"]) == (14 * THREADS, {})
    text = words(ptxstat("predict", path, "--gpu=a100", *LAUNCH, "--trips=2,5,9").stdout)
    assert "fp32_flops ~2.56k 1.02k–4.61k" in text and "depend on data" in text


def test_other_trips_replace_the_counts_of_a_database(ptxstat, write, tmp_path):
    path, database = write(module(kernel("k", DATA_LOOP))), tmp_path / "k.db"
    for trips in 2, 7:
        ptxstat("index", path, "--db", database, *LAUNCH, "--trips", trips)
        assert ptxstat.functions(database)[0]["fp32_flops"] == 2 * trips * THREADS
    assert ptxstat.functions(database, "--trips=3")[0]["fp32_flops"] == 6 * THREADS


@pytest.mark.parametrize("trips", ["0", "1,2", "3,2,4", "1,2,3,4", "x", ""])
def test_bad_trips_are_refused(ptxstat, trips):
    assert "--trips takes" in ptxstat("predict", "k.ptx", "--gpu=a100", f"--trips={trips}", status=2).stderr


def test_the_text_of_one_kernel_answers_each_question(ptxstat, write, tmp_path):
    write("setup();\nx = in[8 * i];\nwork();\nout[i] = x;\n", "k.cu")
    write(module(kernel("k", LOOP, stride=32)))
    text = words(
        ptxstat(
            "predict", "k.ptx", "--gpu=A100", "--block=256", "--grid=2000", "--arg=2=3", cwd=tmp_path
        ).stdout
    )
    assert re.search(r"~[\d.]+ µs, with an 80% interval of [\d.]+–[\d.]+ µs The bottleneck is ", text)
    # 2,000 blocks of 8 warps, of which the GPU holds 4 * 108 at once, for their shared memory.
    for part in (
        "global_load_sectors 512,000 32.0 for each request",
        "fp32_flops 3,072,000",
        "Its 2000 blocks run in 4.63 waves on 108 SMs",
        "Every block was run, with no guess",
        "% bottleneck",
        "% x = in[8 * i];",
        "k.cu:2:1 ld.global.f32 takes 32 sectors for each request, where 4 would do. Coalesced, ",
    ):
        assert part in text
    assert re.search(r"FLOPs k\.cu:3 3 ", text)


@pytest.fixture
def ladder(write):
    """In the input, the slowest comes first."""
    return write(module(*(kernel(f"stride{bytes}", FMA, bytes) for bytes in (32, 4, 16))))


def ranked_names(text):
    return re.findall(r"^\|? ?\d+\*? +\|? ?(\S+)", text, re.MULTILINE)


@pytest.mark.parametrize("format", ["text", "markdown"])
def test_kernels_are_ranked(ptxstat, ladder, format):
    run = ("predict", ladder, "--gpu=a100", *LARGE, "--format", format)
    text = ptxstat(*run).stdout
    assert ranked_names(text) == ["stride4", "stride16", "stride32"]
    assert "1.00×" in text and "What the launch executes" not in text
    assert ptxstat(*run, "--detail").stdout.count("What the launch executes") == 3
    text = ptxstat(*run, "--top=1").stdout
    assert ranked_names(text) == ["stride4"] and "2 slower kernels" in text


def test_json_and_csv_keep_the_order_of_the_input_and_agree(ptxstat, predict, ladder):
    kernels = predict(ladder, *LARGE)
    assert [k["name"] for k in kernels] == ["stride32", "stride4", "stride16"]
    assert [k["name"] for k in predict(ladder, *LARGE, "--top=2")] == ["stride4", "stride16"]
    table = ptxstat("predict", ladder, "--gpu=a100", *LARGE, "--format=csv").stdout
    for row, k in zip(csv.DictReader(io.StringIO(table)), kernels, strict=True):
        assert (row["name"], row["registers"], row["exact"]) == (k["name"], "", "0")
        assert int(row["global_load_sectors"]) == 8_000_000 * int(k["name"].removeprefix("stride"))
        assert (float(row["time_us"]), float(row["limit_dram"])) == (k["time_us"], k["limits"]["dram"])


def test_the_best_of_two_builds_is_named_by_its_input(ptxstat, write, tmp_path):
    write(module(kernel("k", FMA, 32)), "old.ptx")
    write(module(kernel("k", FMA, 4)), "new.ptx")
    text = ptxstat("predict", "old.ptx", "new.ptx", "--gpu=a100", *LARGE, "--top=1", cwd=tmp_path).stdout
    assert ranked_names(text) == ["new.ptx"] and "Common to all: k" in text


def test_triton_configurations_fit_80_columns_with_their_tiles(ptxstat, tool, write, tmp_path):
    for key, size, stages in ("A", 128, 3), ("B", 64, 4):
        write(module(kernel("k", FMA, size // 16)), f"{key}/k.ptx")
        write(
            json.dumps({"num_warps": 8, "num_stages": stages, "shared": 98304, "name": "k"}), f"{key}/k.json"
        )
        tile = f"tensor<{size}x{size}xf16>"
        write(f"%3 = tt.dot %1, %2, %c : {tile} * {tile} -> tensor<{size}x{size}xf32>\n", f"{key}/k.ttir")
    command = (
        f"stty cols 80; {ptxstat.path} predict . --gpu a100 --block 256 --grid 999999 --color never --detail"
    )
    done = subprocess.run(
        [tool("script"), "-qec", command, "/dev/null"], cwd=tmp_path, capture_output=True, check=True
    )
    text = done.stdout.decode()
    assert max(map(len, text.splitlines())) <= 80
    table = text.split("Each time is")[0]
    assert "Common to all: k warps=8 shared=98304" in table
    assert ranked_names(table) == ["stages=4", "stages=3"]
    assert table.index("tiles=64x64") < table.index("tiles=128x128")


@pytest.mark.parametrize(
    ("launch", "message"),
    [
        (LAUNCH, "depend on parameter 2; give --arg 2=VALUE"),
        (("--block", 64), "give --grid"),
        (("--grid", 4), "give --block"),
    ],
)
def test_what_is_missing_of_the_launch_is_named(ptxstat, write, launch, message):
    path = write(module(kernel("k", LOOP)))
    done = ptxstat("predict", path, "--gpu=a100", *launch, "--format=json", status=2)
    [k] = json.loads(done.stdout)["kernels"]
    assert message in done.stderr and message in k["error"]
    assert {k[key] for key in ("time_us", "bottleneck", "fp32_flops", "blocks", "limits", "loops")} == {None}


@pytest.mark.parametrize("format", ["text", "markdown", "json", "csv", "svg"])
def test_no_kernel_is_dropped(ptxstat, write, format):
    path = write(module(kernel("endless", LOOP), kernel("fine", FMA), kernel("broken", "add.u32 %t, ;;")))
    text = ptxstat("predict", path, "--gpu=a100", *LAUNCH, "--top=1", "--format", format, status=2).stdout
    for part in "endless", "depend on parameter 2", "fine", "broken", "its PTX has an error":
        assert part in words(text)


def test_every_kernel_has_the_same_keys(predict, write):
    failed, fine = predict(write(module(kernel("a", LOOP), kernel("b", FMA))), *LAUNCH, status=2)
    assert list(failed) == list(fine) and fine["error"] is None


def test_a_block_that_does_not_fit_has_counts_but_no_time(predict, write):
    [k] = predict(write(module(kernel("k", FMA))), *LAUNCH, "--dynamic-shared=200K", status=2)
    assert "cannot launch on a100, since a block needs too much shared memory" in k["error"]
    assert (k["fp32_flops"], k["time_us"]) == (2 * THREADS, None)


# The fatbin has a cubin for sm_80, a cubin and PTX for sm_90a, and PTX for sm_100f.
@pytest.mark.parametrize(
    ("gpu", "number", "target", "warns"),
    [
        ("a100", 1, "sm_80", False),
        ("rtx4090", 1, "sm_80", False),
        ("h100", 2, "sm_90a", False),
        ("b200", 3, "sm_100f", False),
        ("t4", 2, "sm_90a", True),
        ("rtx5090", 3, "sm_100f", True),
    ],
)
def test_of_a_fatbin_only_what_the_gpu_runs_is_predicted(ptxstat, gpu, number, target, warns):
    run = ("predict", CONTAINERS / "zstd.fatbin", "--kernel=tile", "--gpu", gpu, *LAUNCH, "--format=json")
    done = ptxstat(*run, status=2 if target == "sm_80" else 0)
    [k] = json.loads(done.stdout)["kernels"]
    assert k["source"].endswith(f"#{number}") and k["target"] == target
    assert ("cannot run" in done.stderr) == ("cannot run" in "".join(k["notes"])) == warns
    assert ("machine code but no PTX" in (k["error"] or "")) == (target == "sm_80")


def test_target_chooses_another_module(predict):
    [k] = predict(CONTAINERS / "zstd.fatbin", "--kernel=tile", *LAUNCH, "--target=sm_100f", gpu="h100")
    assert k["target"] == "sm_100f" and k["time_us"]


def test_a_cubin_for_another_architecture_does_not_pass_in_silence(ptxstat):
    run = ("predict", CONTAINERS / "linked.cubin", "--kernel=tile", *LAUNCH)
    assert (
        "The machine code is for sm_80, which h100 (sm_90) cannot run" in ptxstat(*run, "--gpu=h100").stderr
    )
    assert "cannot run" not in ptxstat(*run, "--gpu=a6000").stderr


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        (["--gpu=h100"], "which h100 (sm_90) cannot run"),
        (["--gpu=a100", "--dynamic-shared=200K"], "too much shared memory"),
        (["--gpu=a100"], None),
        ([], None),
    ],
)
def test_other_commands_say_why_a_named_gpu_gives_no_time(ptxstat, tmp_path, flags, reason):
    for command in ["report"], ["index", "--db", tmp_path / "k.db"]:
        notes = ptxstat(*command, CONTAINERS / "linked.cubin", "--kernel=tile", *LAUNCH, *flags).stderr
        assert reason in notes if reason else "time_us is unknown" not in notes


def test_ptxas_assembles_for_the_gpu(predict, tool, write):
    path, ptxas = write(module(kernel("k", FMA))), f"--ptxas={tool('ptxas')}"
    [k] = predict(path, *LAUNCH, ptxas, gpu="h100")
    assert (k["target"], k["from_machine_code"], k["notes"]) == ("sm_90", True, [])
    [k] = predict(path, *LAUNCH, ptxas, "--arch=sm_86", gpu="h100")
    assert k["target"] == "sm_86" and "cannot run" in k["notes"][0]
    [k] = predict(write(module(kernel("k", FMA), target="sm_90a")), *LAUNCH, ptxas, gpu="h100")
    assert k["target"] == "sm_90a"


def test_every_gpu_is_found_by_both_names_and_cites_a_source(ptxstat, predict, write):
    gpus = ptxstat.json("predict", "--list-gpus")["gpus"]
    path = write(module(kernel("k", FMA), target="sm_70"))
    assert {"t4", "a100", "a6000", "h100", "b200", "rtx2080ti"} <= {gpu["gpu"] for gpu in gpus}
    for gpu in gpus:
        assert gpu["source"] and set((gpu["unsourced"] or "").split()) <= set(gpu)
        for name in gpu["gpu"].upper(), gpu["name"]:
            [k] = predict(path, *LAUNCH, gpu=name)
            assert k["gpu"] == gpu["gpu"] and k["time_us"] > 0


@pytest.mark.parametrize(("typed", "meant"), [("4090", "rtx4090"), ("h100-sxm", "h100"), ("b300", "b200")])
def test_an_unknown_gpu_suggests_near_ones(ptxstat, typed, meant):
    assert f"did you mean {meant}" in ptxstat("predict", "k.ptx", "--gpu", typed, status=2).stderr


def test_a_file_adds_gpus(ptxstat, predict, write):
    gpus = write(
        "\ufeff[Mine]\r\nlike = A100\r\ndram_gbps = 100\r\n[t4]\r\nlike = t4\r\nsms = 20\r\n", "gpus.ini"
    )
    listed = {gpu["gpu"]: gpu for gpu in ptxstat.json("predict", "--list-gpus", "--gpus", gpus)["gpus"]}
    assert (listed["Mine"]["sms"], listed["Mine"]["source"], listed["t4"]["sms"]) == (108, None, 20)
    [k] = predict(write(module(kernel("k", FMA))), *LARGE, "--gpus", gpus, gpu="mine")
    # 256,000,000 threads move 8 bytes each, at 100 bytes a nanosecond.
    assert k["roofline_us"] == pytest.approx(20480) and k["bottleneck"] == "dram"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[x]\nlike = a100\nsm = 4\n", ":3:1: error: in [x], the key 'sm' is unknown; did you mean 'sms'?"),
        (
            "[y]\nlike = t4\nsms = 1\n\n[x]\nlike = t4\nsms = 1.5\n",
            ":7:1: error: in [x], sms must be a whole",
        ),
        ("[x]\nlike = t4\nmhz = nan\n", ":3:1: error: in [x], mhz must be a number"),
        ("[x]\nlike = 4090\n", ":2:1: error: in [x], no GPU is named '4090'"),
        ("# mine\n[x]\ntarget = sm_80\n", ":2:1: error: in [x], it needs the key 'sms'"),
        ("[x]\nlike = t4\ntarget = sm_90a\n", ":3:1: error: in [x], target must be"),
        ("[x]\nlike = t4\nnonsense\n", ":3:1: error: expected a heading"),
        ("\nsms = 4\n", ":2:1: error: expected a heading"),
        ("", "it describes no GPU"),
        ("[x]\nlike = t4\ntarget = sm_60\n", "there is no model of time"),
    ],
)
def test_a_bad_file_of_gpus_is_refused_with_its_place(ptxstat, write, text, message):
    assert message in ptxstat("predict", "k.ptx", "--gpu=x", "--gpus", write(text, "g.ini"), status=2).stderr


def roofline(ptxstat, *arguments, **options):
    return ElementTree.fromstring(ptxstat("predict", *arguments, "--format=svg", **options).stdout)


def test_the_roofline_puts_a_point_where_its_figures_say(ptxstat, predict, write):
    arguments = (write(module(kernel("k", LOOP), kernel("copy", ""))), *LARGE, "--arg=2=40")
    chart = roofline(ptxstat, *arguments, "--gpu=a100")
    texts = {text.text: text for text in chart.iter(f"{SVG}text")}
    # 108 SMs of 64 lanes do 2 FLOPs a cycle at 1,410 MHz.
    assert {"FP32: 19.5 TFLOP/s", "tensor FP16: 312 TFLOP/s", "DRAM: 2.04 TB/s"} <= set(texts)
    assert any("copy" in text and "no FLOPs" in text for text in texts)
    [point] = chart.iter(f"{SVG}circle")
    # 80 FLOPs for 8 bytes.
    assert float(point.get("cx")) == pytest.approx(float(texts["10"].get("x")), abs=0.2)
    tera, ten_tera = (float(texts[tick].get("y")) - 4 for tick in ("1T", "10T"))
    drawn = 1e12 * 10 ** ((float(point.get("cy")) - tera) / (ten_tera - tera))
    assert drawn == pytest.approx(80 * 256e6 / predict(*arguments)[0]["time_us"] * 1e6, rel=0.01)


@pytest.mark.parametrize("count", [12, 40])
def test_the_labels_of_kernels_in_one_spot_do_not_collide(ptxstat, write, count):
    path = write(module(*(kernel(f"kernel_number_{n}", FMA) for n in range(count))))
    texts = roofline(ptxstat, path, "--gpu=a100", *LARGE).iter(f"{SVG}text")
    labels = [text for text in texts if text.get("class") in ("label", "peak")]
    assert sum(label.get("class") == "label" for label in labels) == count
    # A character of a 12-pixel monospaced font is 7.2 pixels wide.
    boxes = [(float(label.get("x")), float(label.get("y")), 7.2 * len(label.text)) for label in labels]
    for (x, y, width), (other_x, other_y, other_width) in itertools.combinations(boxes, 2):
        assert abs(y - other_y) >= 12 or x + width <= other_x or other_x + other_width <= x


def test_names_stay_text(ptxstat, write, tmp_path):
    hostile = "=<b>&|\x1b[31m"
    for name in f"{hostile}.ptx", "plain.ptx":
        write(module(kernel("k", FMA)), name)
    gpus = write("[x]\nlike = a100\nname = </text><script>\n", "gpus.ini")
    run = (f"{hostile}.ptx", "plain.ptx", "--gpus", gpus, "--gpu=x", *LAUNCH)
    shown = "".join(roofline(ptxstat, *run, cwd=tmp_path).itertext())
    assert "=<b>&|" in shown and "</text><script>" in shown
    text, markdown, table = (
        ptxstat("predict", *run, "--detail", "--format", format, cwd=tmp_path).stdout
        for format in ("text", "markdown", "csv")
    )
    assert "\x1b" not in text + markdown and "<b>" not in markdown and "<script>" not in markdown
    assert next(csv.DictReader(io.StringIO(table)))["source"].startswith("'=")


def test_estimated_registers_do_not_refuse_a_launch(predict, write):
    loads = "".join(f"ld.volatile.global.f32 %v{at}, [%a+{4 * at}];" for at in range(100))
    stores = "".join(f"st.volatile.global.f32 [%b+{4 * at}], %v{at};" for at in range(100))
    path = write(module(kernel("k", f".reg .f32 %v<100>; {loads} {stores}")))
    [k] = predict(path, "--block", 1024, "--grid", 4)
    assert k["time_us"] and k["resident_blocks"] == 1 and "would not fit" in k["notes"][0]


def test_a_gain_that_rests_on_guessed_addresses_says_so(ptxstat, predict, write):
    gather = "ld.global.u32 %n, [%b]; mad.wide.u32 %a, %n, 4, %b; ld.global.f32 %x, [%a];"
    path = write(module(kernel("k", gather, stride=128)))
    [k] = predict(path, *LARGE)
    assert {gain["location"]["line"]: gain["guessed"] for gain in k["gains"]} == {2: False, 3: True}
    assert (
        words(ptxstat("predict", path, *LARGE, "--gpu=a100").stdout).count("if its lanes lie at random") == 1
    )


def test_a_block_that_is_too_deep_for_any_gpu_is_refused(predict, write):
    [k] = predict(write(module(kernel("k", FMA))), "--block=1,1,128", "--grid=1", status=2)
    assert "no GPU allows" in k["error"]
