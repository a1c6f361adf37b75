"""`html`: what goes into the file. web/tests opens it in a browser."""

import base64
import json
import zlib
from html.parser import HTMLParser

import pytest
from conftest import ROOT

CORPUS = ROOT / "corpus/ptx"

pytestmark = pytest.mark.usefixtures("page")


class Document(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.blocks = [], {}
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        attributes = self.tags[-1][1] if self.tags else {}
        if "id" in attributes and data.strip():
            is_plain = attributes["type"] == "application/json"
            text = data if is_plain else zlib.decompress(base64.b64decode(data))
            self.blocks[attributes["id"].removeprefix("data-")] = json.loads(text)

    def named(self, prefix):
        return {
            name.removeprefix(prefix): value for name, value in self.blocks.items() if name.startswith(prefix)
        }


def test_every_function_is_listed_and_the_largest_have_detail(ptxstat):
    done = ptxstat("html", CORPUS, "--max-kernels", 3)
    document, functions = Document(done.stdout), ptxstat.functions(CORPUS)
    metrics = [metric["name"] for metric in document.blocks["info"]["metrics"]]
    for row, function in zip(document.blocks["rows"], functions, strict=True):
        assert row[1] == function["name"]
        # A row has 0 and 1 for flags, which pytest 8 does not take to be near False and True.
        values = [function[name] for name in metrics]
        values = [int(value) if isinstance(value, bool) else value for value in values]
        assert row[-len(metrics) :] == pytest.approx(values, abs=1e-4)
    ranks = [(function["registers_estimated"] or 0, function["live_peak"]) for function in functions]
    largest = sorted(range(len(ranks)), key=ranks.__getitem__, reverse=True)[:3]
    assert set(document.named("kernel-")) == {str(at + 1) for at in largest}
    assert f"all {len(functions)} functions are listed, and the 3 with" in done.stderr


@pytest.mark.parametrize("options", [[], ["--arch", "sm_90"]])
def test_a_database_gives_its_labels(ptxstat, ptx_file, tmp_path, options):
    ptx, database = ptx_file(".entry k() {\nret;\n}\n"), tmp_path / "k.db"
    for label in "v1", "v2":
        ptxstat("index", ptx, "--db", database, "--label", label)
    blocks = Document(ptxstat("html", database, *options).stdout).blocks
    assert [row[6] for row in blocks["rows"]] == blocks["info"]["labels"] == ["v1", "v2"]


def test_half_a_per_cent_rounds_up_as_in_the_overview(ptxstat, ptx_file):
    # One block of 6 warps has nearly all the shared memory, where there is room for 48 warps.
    ptx = ptx_file(".entry k() .reqntid 192 {\nret;\n}\n")
    document = Document(ptxstat("html", ptx, "--arch", "sm_86", "--dynamic-shared", 90_000).stdout)
    value, shown = document.blocks["kernel-1"]["figures"]["occupancy"]
    assert value == 0.125 and shown.endswith("13%")


def test_the_file_is_the_same_for_any_number_of_threads(ptxstat):
    assert ptxstat("html", CORPUS / "clang", "-j1").stdout == ptxstat("html", CORPUS / "clang", "-j4").stdout


def test_sources_come_only_from_the_root(ptxstat, ptx_file, tmp_path):
    (tmp_path / "root").mkdir()
    (tmp_path / "root/a.cu").write_text("inside")
    (tmp_path / "b.cu").write_text("outside")
    body = ".reg .b32 %r;\n.loc 1 1 0\nmov.u32 %r, 0;\n.loc 2 1 0\nret;"
    ptx = ptx_file(f'.entry k() {{\n{body}\n}}\n.file 1 "{tmp_path}/root/a.cu"\n.file 2 "{tmp_path}/b.cu"\n')
    assert Document(ptxstat("html", ptx).stdout).named("file-") == {}
    assert Document(ptxstat("html", ptx, "--source-root", tmp_path / "root").stdout).named("file-") == {
        "1": "inside"
    }


def test_markup_makes_no_element_and_nothing_is_linked(ptxstat, ptx_file):
    ptx = ptx_file(".entry k() {\nret; // </script><img src=x>\n}\n", name="<!--<script><img src=x>.ptx")
    document = Document(ptxstat("html", ptx).stdout)
    assert {tag for tag, _ in document.tags} <= set(
        "html head meta title link style body noscript script".split()
    )
    assert [
        attributes[key] for _, attributes in document.tags for key in ("src", "href") if key in attributes
    ] == ["data:,"]
    assert str(ptx) in document.blocks["rows"][0]


def test_a_damaged_input_still_gives_a_page(ptxstat, ptx_file):
    ptx = ptx_file(".entry bad() {\nadd.u32 ,;\n}\n.entry good() {\nret;\n}\n")
    blocks = Document(ptxstat("html", ptx, status=2).stdout).blocks
    assert [row[1] for row in blocks["rows"]] == ["bad", "good"]
    assert blocks["info"]["errors"][0][:2] == [str(ptx), 5]


def test_errors_past_those_listed_are_counted(ptxstat, tmp_path):
    missing = [tmp_path / f"{number}.ptx" for number in range(250)]
    info = Document(ptxstat("html", CORPUS / "clang", *missing, status=2).stdout).blocks["info"]
    assert (len(info["errors"]), info["error_count"]) == (200, 250)


def test_a_failure_replaces_no_file(ptxstat, ptx_file, tmp_path):
    ptx, output = ptx_file(".entry k() {\nret;\n}\n"), tmp_path / "page.html"
    output.write_text("earlier")
    ptxstat("html", tmp_path / "missing.ptx", "-o", output, status=2)
    ptxstat("html", ptx, "--diff", tmp_path / "missing.ptx", "-o", output, status=2)
    assert output.read_text() == "earlier"
    assert "is an input" in ptxstat("html", CORPUS, "--diff", ptx, "-o", ptx, status=2).stderr
