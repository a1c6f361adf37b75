"""cfg: the graph's shape, its text, and the choice of a function."""

import os
import re
from xml.etree import ElementTree

import pytest
from conftest import HEADER, ROOT
from pictures import SVG, groups, label_text, parse_dot, text_of, tooltip_of

# Blocks: 0 entry, 1 outer header, 2 inner loop, 3 divergent latch, 4 return, 5 dead.
NESTED = """.entry nested(.param .u32 n) {
  .reg .b32 %r<4>; .reg .pred %p<3>;
  ld.param.u32 %r0, [n];
  mov.u32 %r1, %tid.x;
OUTER:
  mov.u32 %r2, 0;
INNER:
  add.u32 %r2, %r2, 1;
  setp.lt.u32 %p1, %r2, %r0;
  @%p1 bra INNER;
  add.u32 %r1, %r1, 32;
  setp.lt.u32 %p2, %r1, %r0;
  @%p2 bra OUTER;
  ret;
  trap;
}
"""


def kernel(name):
    return f".entry {name}() {{\n  ret;\n}}\n"


def test_nodes_edges_and_clusters(ptxstat, ptx_file, tool):
    graph = parse_dot(tool, ptxstat("cfg", ptx_file(NESTED)).stdout)
    objects = graph["objects"]
    name = [item["name"] for item in objects]
    clusters, nodes = objects[: graph["_subgraph_cnt"]], objects[graph["_subgraph_cnt"] :]
    assert sorted(node["name"] for node in nodes) == [f"b{i}" for i in range(6)]
    outer, inner = sorted(clusters, key=lambda cluster: -len(cluster["nodes"]))
    assert {name[i] for i in outer["nodes"]} == {"b1", "b2", "b3"}
    assert [name[i] for i in inner["nodes"]] == ["b2"] and outer["subgraphs"] == [inner["_gvid"]]

    looks = {
        (name[edge["tail"]], name[edge["head"]]): (
            edge.get("style"),
            edge.get("arrowhead"),
            edge.get("arrowtail"),
        )
        for edge in graph["edges"]
    }
    assert looks == {
        ("b0", "b1"): (None, None, None),
        ("b1", "b2"): (None, None, None),
        ("b2", "b2"): (None, "normalnormal", None),
        ("b2", "b3"): ("dashed", "empty", None),
        ("b3", "b1"): (None, "normalnormal", "diamond"),
        ("b3", "b4"): ("dashed", "empty", "diamond"),
    }
    assert [node["name"] for node in nodes if "divergent branch" in node["label"]] == ["b3"]
    assert [node["name"] for node in nodes if "unreachable" in node["label"]] == ["b5"]


@pytest.mark.parametrize(
    ("file", "color_by"),
    [
        ("nvcc/reduction.sm_80.ptx", "divergence"),
        ("nvcc/dispatch.sm_86.ptx", "memory"),
        ("triton/matmul.sm_90a.ptx", "tensor"),
        ("clang/sparse.sm_80.ptx", "pressure"),
    ],
)
def test_each_block_is_one_node_and_its_shade_is_in_the_legend(ptxstat, file, color_by):
    path = ROOT / "corpus/ptx" / file
    function = max(ptxstat.functions(path), key=lambda function: function["blocks"])
    done = ptxstat("cfg", path, "--kernel", function["name"], "--format", "svg", "--color-by", color_by)
    nodes = groups(done.stdout, "node")
    assert len(nodes) == function["blocks"]
    assert len(groups(done.stdout, "cluster")) == function["loops"]
    assert sum("◆ divergent" in text_of(node) for node in nodes) == function["divergent_branches"]
    shades = {node.find(f".//{SVG}polygon").get("fill") for node in nodes}
    legend = {swatch.get("fill") for swatch in groups(done.stdout, "graph")[0].findall(SVG + "polygon")}
    assert len(shades) > 1 and shades <= legend


def test_a_long_block_keeps_its_ends_and_its_peak(ptxstat, ptx_file):
    body = [f"mov.u32 %r{i}, {1000 + i};" for i in range(30)] + [
        f"st.local.u32 [{4 * i}], %r{i};" for i in range(30)
    ]
    path = ptx_file(".entry long() {\n.reg .b32 %r<30>;\n" + "\n".join(body) + "\nret;\n}\n")
    short, whole = (label_text(ptxstat("cfg", path, *more).stdout) for more in ([], ["--all-instructions"]))
    assert all(
        part in short
        for part in ("%r0, 1000", "%r29, 1029", "[116], %r29", "… 26 more", "… 27 more · 27 memory", "▲29")
    )
    assert "1015" not in short
    assert all(line.rstrip(";") in whole for line in body) and "more" not in whole


@pytest.mark.parametrize(
    "name", ["<b>&amp;\"x'</td>", "a\\N\\G\\l\\", "]", "]]>", "--&#65;", "\udcff\x1b\uffff"]
)
def test_names_stay_text(ptxstat, ptx_file, tmp_path, name):
    name = name.replace("/", "")
    quoted = name.replace('"', "").replace("\\", "").replace("\udcff", "")
    path = ptx_file(f'.file 1 "{quoted}"\n.entry k() {{\n.loc 1 7 1\nret;\n}}\n', name)
    svg = ptxstat("cfg", os.path.join(".", path.name), "--format", "svg", cwd=tmp_path, text=False).stdout
    (node,) = groups(svg, "node")

    def shown(text):
        return text.translate(dict.fromkeys([0xDCFF, 0x1B, 0xFFFF], 0xFFFD))

    assert f"{shown(quoted)}:7" in text_of(node)
    assert f"./{shown(name)}:5" in text_of(ElementTree.fromstring(svg))


@pytest.mark.parametrize("text", ["<script>&amp;&nbsp;&#65;\"x'</td>", "a\\N\\G\\l\\n\\", "]]>-->]"])
def test_source_lines_stay_text(ptxstat, ptx_file, tmp_path, tool, text):
    (tmp_path / "k.cu").write_text(f"\t{text}\r\n")
    path = ptx_file('.file 1 "k.cu"\n.entry k() {\n.loc 1 1 1\nret; // <b>\n}\n')
    dot = ptxstat("cfg", path).stdout
    assert [node["name"] for node in parse_dot(tool, dot)["objects"]] == ["b0"]
    (node,) = groups(ptxstat("cfg", path, "--format", "svg").stdout, "node")
    assert text in text_of(node)


def test_names_stay_text_in_tooltips(ptxstat, ptx_file):
    # A Rust name can spell out any character.
    escaped = "$LT$b$GT$$RF$amp$u3b$$RF$nbsp$u3b$$u22$$u5c$N$u5c$n$u5c$"
    path = ptx_file(kernel(f"_ZN{len(escaped) + 1}a{escaped}17h0123456789abcdefE"))
    (function,) = ptxstat.functions(path)
    assert '<b>&amp;&nbsp;"\\N\\n\\' in function["demangled"]
    (node,) = groups(ptxstat("cfg", path, "--calls", "--format", "svg").stdout, "node")
    assert tooltip_of(node) == f"{function['demangled']}\n{function['name']}"


def test_divergence_is_explained_and_its_end_is_marked(ptxstat, ptx_file):
    nodes = groups(ptxstat("cfg", ptx_file(NESTED), "--format", "svg").stdout, "node")
    by_name = {node.find(SVG + "title").text: node for node in nodes}
    assert [name for name, node in by_name.items() if "reconverges from line 16" in text_of(node)] == ["b4"]
    assert "because of %tid.x at PTX line 7" in tooltip_of(by_name["b3"])


def test_bars_are_in_proportion_to_the_live_registers(ptxstat, ptx_file):
    body = [f"mov.u32 %r{i}, 1;" for i in range(4)] + [f"st.shared.u32 [0], %r{i};" for i in range(4)]
    dot = ptxstat(
        "cfg", ptx_file(".entry k() {\n.reg .b32 %r<4>;\n" + "\n".join(body) + "\nret;\n}\n")
    ).stdout
    widths = [int(width) for width in re.findall(r'fixedsize="true"[^>]* width="(\d+)"', dot)]
    assert widths == [widths[0] * live for live in (1, 2, 3, 4, 3, 2, 1)]


def test_each_finding_is_a_badge_with_its_message_in_the_tooltip(ptxstat):
    arguments = ROOT / "corpus/ptx/nvcc/transpose.sm_80.ptx", "--kernel"
    findings = ptxstat.json("lint", arguments[0])["findings"]
    assert findings
    for finding in findings:
        nodes = groups(ptxstat("cfg", *arguments, finding["function"], "--format", "svg").stdout, "node")
        (node,) = [node for node in nodes if f"Line {finding['line']}, " in tooltip_of(node)]
        assert f"⚠ {finding['rule']}" in text_of(node) and finding["message"] in tooltip_of(node)


def test_format_follows_the_extension(ptxstat, ptx_file, tmp_path):
    path = ptx_file(".entry empty() {\n}\n")
    for name, options, start in [
        ("a.SVG", [], "<?xml"),
        ("a.gv", [], "digraph"),
        ("b.svg", ["--format=dot"], "digraph"),
    ]:
        ptxstat("cfg", path, "-o", tmp_path / name, *options)
        assert (tmp_path / name).read_text().startswith(start)


def test_a_picture_format_that_is_not_written_is_refused(ptxstat, ptx_file, tmp_path):
    done = ptxstat("cfg", ptx_file(".entry empty() {\n}\n"), "-o", tmp_path / "a.png", status=2)
    assert "dot -Tpng" in done.stderr
    assert not (tmp_path / "a.png").exists()


def test_a_missed_deadline_says_what_to_try_and_keeps_the_old_file(ptxstat, ptx_file, tmp_path):
    old = tmp_path / "old.svg"
    old.write_text("old")
    said = ptxstat("cfg", ptx_file(NESTED), "-o", old, "--timeout", "0.00001", status=2).stderr
    assert "--timeout" in said and "--format dot" in said
    assert old.read_text() == "old"


def test_choosing_a_function(ptxstat, ptx_file):
    first = ptx_file(kernel("scan_a") + kernel("scan_b"), "first.ptx")
    second = ptx_file(kernel("scan") + kernel("scan_b"), "second.ptx", HEADER.replace("sm_90", "sm_80"))

    def drawn(*options):
        return ptxstat("cfg", first, second, *options).stdout

    assert "<b>scan</b>" in drawn("--kernel", "scan")
    assert "<b>scan_a</b>" in drawn("--kernel", "n_a")
    assert "second.ptx" in drawn("--kernel", "scan_b", "--target", "sm_80")
    assert "second.ptx" in drawn("--kernel", "scan_b", "--pick", "2")

    done = ptxstat("cfg", first, second, "--kernel", "scan_b", status=2)
    assert done.stdout == "" and "scan_a" not in done.stderr
    assert all(word in done.stderr for word in ("first.ptx", "second.ptx", "sm_80", "sm_90", "--target"))
    assert "--kernel is needed" in ptxstat("cfg", first, status=2).stderr
    assert "no function matches" in ptxstat("cfg", first, "--kernel", "nope", status=2).stderr
    assert "past the last" in ptxstat("cfg", first, "--pick", "3", status=2).stderr
    assert "no function" in ptxstat("cfg", ptx_file(""), status=2).stderr


def test_a_damaged_function_is_refused_and_its_neighbour_is_drawn(ptxstat, ptx_file):
    path = ptx_file(".entry broken() {\n  add.s32 %r1, , ;\n}\n" + kernel("whole"))
    done = ptxstat("cfg", path, "--kernel", "broken", status=2)
    assert done.stdout == "" and "cannot be shown" in done.stderr
    assert "<b>whole</b>" in ptxstat("cfg", path, "--kernel", "whole", status=None).stdout


def test_the_caption_does_not_give_a_ptx_line_as_one_of_another_file(ptxstat, ptx_file):
    assert "test.ptx:4 " in ptxstat("cfg", ptx_file(NESTED), "--format=dot").stdout
    fatbin = ROOT / "tests/fixtures/containers/plain.fatbin"
    assert "fatbin#2, PTX line 16 " in ptxstat("cfg", fatbin, "--pick=1", "--format=dot").stdout
