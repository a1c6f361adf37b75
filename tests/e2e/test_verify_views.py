"""The results of verify in explain and in a database."""

import pytest
from conftest import HEADER, ROOT
from racing import BARRIER_IF_N, CALL_OUTSIDE, FIXTURES, OUTSIDE, line_of, mirror, racy
from test_store import rows

BLOCK = "--block=64"
ALL = OUTSIDE + mirror("a") + mirror("b", extra=CALL_OUTSIDE) + mirror("c", BARRIER_IF_N) + racy("d")
CUBIN = ROOT / "tests/fixtures/patterns/patterns.cubin"


def of_verify(findings):
    return [finding for finding in findings if "certainty" in finding]


@pytest.mark.parametrize("kernel", "abcd")
def test_explain_says_what_verify_says(ptxstat, ptx_file, kernel):
    arguments = ptx_file(ALL), BLOCK, "--kernel", kernel
    verified = ptxstat.json("verify", *arguments, status=None)
    explained = ptxstat.json("explain", *arguments)
    assert explained["verification"].items() <= verified["kernels"][0].items()
    assert of_verify(explained["findings"]) == verified["findings"]
    text = ptxstat("explain", *arguments).stdout
    assert f"Verdict of verify: {verified['kernels'][0]['verdict']}\n" in text
    told = ptxstat("verify", *arguments, status=None).stdout.splitlines()[1:-1]
    assert text.endswith("".join(f"{line}\n" for line in told))


def test_explain_verifies_the_build_that_it_picks_from_any_input(ptxstat, ptx_file, tmp_path):
    text = HEADER + mirror() + HEADER + racy()
    path = ptx_file(text, header="")
    ptxstat("index", path, BLOCK, "--db", tmp_path / "k.db")
    for source in [path, BLOCK], ["-", BLOCK], [tmp_path / "k.db"], [path, BLOCK, "--arch=sm_80"]:
        picked = [ptxstat.json("explain", *source, "--pick", pick, input=text) for pick in (1, 2)]
        assert [each["verification"]["verdict"] for each in picked] == ["clean", "faulty"]


def test_explain_marks_a_finding_in_the_margin(ptxstat, ptx_file):
    lines = ptxstat("explain", ptx_file(racy()), BLOCK, "--annotate=ptx").stdout.splitlines()
    assert "↳ thread" in lines[1 + next(at for at, line in enumerate(lines) if "ld.shared" in line)]


def test_explain_gives_no_verdict_where_nothing_was_run(ptxstat, ptx_file):
    path = ptx_file(".func helper() { ret; }\n" + racy())
    for arguments in [path, "--no-verify"], [path, "--kernel=helper"], [CUBIN, "--pick=1", "--no-nvdisasm"]:
        explained = ptxstat.json("explain", *arguments, BLOCK)
        assert explained["verification"] is None and of_verify(explained["findings"]) == []


def test_a_kernel_that_is_analysed_twice_keeps_its_findings_once(ptxstat, ptx_file, tmp_path):
    """A callee's barrier makes lint look at its caller again."""
    path = ptx_file(".func wait() { bar.sync 0; ret; }\n" + racy(extra="call wait;"))
    ptxstat("index", path, BLOCK, "--verify", "--db", tmp_path / "k.db")
    assert stored(tmp_path / "k.db") == [("k", "faulty", 1)]


def stored(database):
    return rows(
        database,
        "SELECT name, verdict, (SELECT count(certainty) FROM findings WHERE function_id = f.id) "
        "FROM verdicts JOIN functions f ON f.id = function_id ORDER BY source, name",
    )


def test_index_stores_what_verify_says(ptxstat, tmp_path):
    database, inputs = tmp_path / "k.db", [FIXTURES, CUBIN, "--block=128"]
    ptxstat("index", *inputs, "--verify", "--db", database)
    verified = ptxstat.json("verify", *inputs, status=1)
    for view, condition, listed, keys in (
        ("verdicts", "true", "kernels", "source verdict reason reason_line blocks_run steps"),
        ("findings", "certainty NOT NULL", "findings", "source rule certainty other_line element message"),
    ):
        columns = ", ".join(keys.split())
        joined = f"{view} JOIN functions f ON f.id = function_id"
        found = rows(database, f"SELECT {columns} FROM {joined} WHERE {condition} ORDER BY f.id")
        wanted = [tuple(each[key] for key in keys.split()) for each in verified[listed]]
        assert wanted and sorted(found, key=repr) == sorted(wanted, key=repr)


def test_a_stored_finding_has_both_places(ptxstat, tmp_path):
    ptxstat("index", FIXTURES / "tiles.ptx", "--block=32,8", "--verify", "--db", tmp_path / "k.db")
    places = "source_file, source_line, other_source_file, other_source_line"
    found = rows(tmp_path / "k.db", f"SELECT {places} FROM findings WHERE element = 'tile[3][17]'")
    assert found == [("tiles.cu", 7, "tiles.cu", 6)]


def test_indexing_again_keeps_the_verdicts_right(ptxstat, ptx_file, tmp_path):
    database = tmp_path / "k.db"

    def index(*more):
        return ptxstat("index", path, "--db", database, *more).stderr, stored(database)

    path = ptx_file(racy())
    assert index(BLOCK)[1] == []
    assert "no verdict are left out: 1" in ptxstat("query", "--db", database, "verdicts").stderr
    assert index(BLOCK, "--verify")[1] == [("k", "faulty", 1)]
    assert ptxstat("query", "--db", database, "verdicts").stderr == ""
    assert "1 unchanged" in index(BLOCK, "--verify")[0]
    assert "1 replaced" in index(BLOCK, "--verify", "--steps=1")[0]
    assert index("--verify")[1][0][1] != "faulty"
    ptx_file(mirror())
    assert index(BLOCK, "--verify")[1] == [("k", "clean", 0)]
    assert index(BLOCK)[1] == []
    assert rows(database, "SELECT * FROM verification") + rows(database, "SELECT * FROM verify_finding") == []
    assert "--verify" in ptxstat("index", path, "--db", database, "--steps=1", status=2).stderr


def test_merge_keeps_each_verdict_with_its_kernel(ptxstat, ptx_file, tmp_path):
    paths = [ptx_file(racy("first"), "0.ptx"), ptx_file(ALL, "1.ptx")]
    for path in paths:
        ptxstat("index", path, BLOCK, "--verify", "--db", path.with_suffix(".db"))
    ptxstat("merge", *(path.with_suffix(".db") for path in paths), "--db", tmp_path / "all.db")
    assert stored(tmp_path / "all.db") == [
        ("first", "faulty", 1),
        ("a", "clean", 0),
        ("b", "incomplete", 0),
        ("c", "suspect", 1),
        ("d", "faulty", 1),
    ]
    listed = ptxstat.json("query", "--db", tmp_path / "all.db", "verdicts")
    assert [(row["demangled"], row["definite"], row["possible"], row["rules"]) for row in listed] == [
        ("d", 1, 0, "shared-race"),
        ("first", 1, 0, "shared-race"),
        ("c", 0, 1, "shared-race"),
        ("b", 0, 0, None),
    ]
    (clean,) = ptxstat.json("query", "--db", tmp_path / "all.db", "verdicts", "--param=verdict=clean")
    assert clean["demangled"] == "a"
    for narrowing, names in ("source=0.ptx", ["first"]), ("target=sm_80", []):
        listed = ptxstat.json("query", "--db", tmp_path / "all.db", "verdicts", "--param", narrowing)
        assert [row["demangled"] for row in listed] == names


@pytest.mark.parametrize("how", [[], ["--verify"]])
def test_a_database_is_an_input_like_its_files(ptxstat, ptx_file, tmp_path, how):
    path, database = ptx_file(ALL), tmp_path / "k.db"
    ptxstat("index", path, CUBIN, BLOCK, *how, "--db", database)
    for command in "verify", "lint":
        assert ptxstat.json(command, database, status=None) == ptxstat.json(
            command, path, CUBIN, BLOCK, status=None
        )
    (finding,) = ptxstat.json("verify", database, "--kernel=c", "--source=test.ptx", "--arg=1=7", status=1)[
        "findings"
    ]
    assert finding["certainty"] == "definite" and finding["line"] > line_of(path, "read")
    ptxstat("baseline", database, "-o", tmp_path / "baseline")
    assert (tmp_path / "baseline").read_text().count(" findings=shared-race:1") == 2
